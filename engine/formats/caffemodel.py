"""Encodes weights as a `.caffemodel`: the few fields of Caffe's NetParameter that a deployed net needs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

# Field numbers from caffe.proto.
_NET_NAME, _NET_LAYER = 1, 100
_LAYER_NAME, _LAYER_TYPE, _LAYER_BLOB = 1, 2, 7
_BLOB_DATA, _BLOB_SHAPE = 5, 7
_SHAPE_DIMENSIONS = 1


class Layer(NamedTuple):
    name: str
    type: str
    blobs: Sequence[NDArray[Any]]


def encode_caffemodel(name: str, layers: Iterable[Layer]) -> bytes:
    return _field(_NET_NAME, name.encode()) + b"".join(_field(_NET_LAYER, _layer(layer)) for layer in layers)


def _layer(layer: Layer) -> bytes:
    blobs = b"".join(_field(_LAYER_BLOB, _blob(blob)) for blob in layer.blobs)
    return _field(_LAYER_NAME, layer.name.encode()) + _field(_LAYER_TYPE, layer.type.encode()) + blobs


def _blob(values: NDArray[Any]) -> bytes:
    shape = _field(_SHAPE_DIMENSIONS, b"".join(map(_varint, values.shape)))
    return _field(_BLOB_DATA, values.astype("<f4").tobytes()) + _field(_BLOB_SHAPE, shape)


def _field(number: int, payload: bytes) -> bytes:
    """Strings, messages and packed arrays all use protobuf's length-delimited wire type, 2."""
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
