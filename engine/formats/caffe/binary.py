"""The blobs of `.caffemodel` and `.binaryproto` files. Other fields are skipped unread: forks reuse their numbers."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}

# The field of NetParameter that holds layers -> the fields of their name and blobs.
_LAYER_FIELDS = {100: (1, 7), 2: (4, 6)}
_V0_LAYER, _V0_FIELDS = 1, (1, 50)
_LEGACY_DIMENSIONS, _FLOATS, _SHAPE, _DOUBLES = (1, 2, 3, 4), 5, 7, 8


def read_caffemodel(path: Path) -> dict[str, list[list[Array]]]:
    """Layer name -> the blobs of each layer of that name that has any."""
    data = read_bytes(path)
    if data.startswith(b"\x89HDF"):
        raise RuyiError("this snapshot is in HDF5 format", "Load it in Caffe and save it as a .caffemodel.", path)
    layers: dict[str, list[list[Array]]] = {}
    try:
        for number, payload in _fields(memoryview(data)):
            if number in _LAYER_FIELDS and isinstance(payload, memoryview):
                name, blobs = _layer(payload, *_LAYER_FIELDS[number])
                layers.setdefault(name, []).extend([blobs] if blobs else [])
        if not layers:
            raise ValueError("it holds no layers")
    except ValueError as error:
        hint = "Check that it is the weights file, and that it was copied whole."
        raise RuyiError(f"this is not a valid .caffemodel: {error}", hint, path) from None
    return layers


def read_binaryproto(path: Path) -> Array:
    """The file's one blob as float32, in its own shape: 1 x C x H x W for a mean image."""
    try:
        blob = _blob(memoryview(read_bytes(path)))
        if not blob.size:
            raise ValueError("it holds no values")
    except ValueError as error:
        hint = "Check that it is the mean file, and that it was copied whole."
        raise RuyiError(f"this is not a valid .binaryproto: {error}", hint, path) from None
    return blob.copy()


def _layer(message: memoryview, name_field: int, blob_field: int) -> tuple[str, list[Array]]:
    name, blobs = "", []
    for number, payload in _fields(message):
        if not isinstance(payload, memoryview):
            continue
        if number == name_field:
            name = bytes(payload).decode("utf-8", "replace")
        elif number == blob_field:
            blobs.append(_blob(payload))
        elif number == _V0_LAYER:
            return _layer(payload, *_V0_FIELDS)
    return name, blobs


def _blob(message: memoryview) -> Array:
    legacy: dict[int, int] = {}
    shape: list[int] | None = None
    chunks: dict[int, list[memoryview]] = {_FLOATS: [], _DOUBLES: []}
    for number, payload in _fields(message):
        if isinstance(payload, int):
            legacy[number] = payload
        elif number in chunks:
            chunks[number].append(payload)
        elif number == _SHAPE:
            shape = [length for field, packed in _fields(payload) if field == 1 for length in _varints(packed)]
    pieces, kind = (chunks[_DOUBLES], "<f8") if chunks[_DOUBLES] else (chunks[_FLOATS], "<f4")
    with np.errstate(all="ignore"):
        values = np.frombuffer(pieces[0] if len(pieces) == 1 else b"".join(pieces), kind).astype(np.float32, copy=False)
    if shape is None:
        shape = [legacy.get(number, 1) for number in _LEGACY_DIMENSIONS] if legacy else [values.size]
    if fault := shape_fault(shape):
        raise ValueError(f"a blob {fault}")
    if math.prod(shape) != values.size:
        raise ValueError(f"a blob holds {values.size} values, but its shape is {format_shape(shape)}")
    return values.reshape(shape)


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        number, wire_type = key >> 3, key & 7
        if number == 0 or wire_type not in {_VARINT, _DELIMITED, *_FIXED_SIZES}:
            raise ValueError("it is not a binary protobuf message")
        if wire_type in _FIXED_SIZES:
            size = _FIXED_SIZES[wire_type]
        else:
            size, position = _varint(message, position)
        if wire_type == _VARINT:
            yield number, size
            continue
        if position + size > len(message):
            raise ValueError("it is cut off")
        yield number, message[position : position + size]
        position += size


def _varint(message: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("it is cut off")


def _varints(payload: int | memoryview) -> Iterator[int]:
    """A repeated number may be packed or stand alone."""
    if isinstance(payload, int):
        yield payload
        return
    position = 0
    while position < len(payload):
        value, position = _varint(payload, position)
        yield value
