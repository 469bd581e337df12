"""The ways in which a file's values may be a tensor's: in its own form or as floats, and padded or not."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ruyi.engine.formats.dumps.entries import Entry
from ruyi.engine.formats.dumps.packing import Packing, packings
from ruyi.engine.formats.dumps.trace import Reading
from ruyi.engine.formats.inputs.stimulus import fit_shape
from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.tensor import squeezed

_FLOAT32, _FLOAT16 = np.dtype(np.float32), np.dtype(np.float16)
_SMALLEST, _LARGEST = 1e-12, 1e6
"""Other bytes that are read as float32 soon leave this range."""
_Type = np.dtype[Any]


def fits_tightly(entry: Entry, tensor: Tensor) -> bool:
    if entry.untyped:
        return entry.tensor.nbytes in {tensor.nbytes, _FLOAT32.itemsize * tensor.size}
    return entry.tensor.size == tensor.size


def are_floats(values: Array) -> bool:
    """Whether bytes that are taken for float32 look like it."""
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values)
        return bool(np.all((sizes == 0) | ((sizes > _SMALLEST) & (sizes < _LARGEST))))


def readings_of(entry: Entry, graph: Graph, tensor: Tensor, *, native: bool = False) -> list[Reading]:
    """The likeliest first; none if the file cannot hold the tensor.

    In a `native` dump, even a file of the right size may be in the accelerator's own order.
    """
    if entry.model_name or entry.blob:
        return [Reading(partial(_load, entry, graph, tensor))] if fits_tightly(entry, tensor) else []
    found: list[Reading] = []
    numbers = None if entry.untyped or entry.tensor.quantization else entry.read
    for dtype in _types(entry, tensor):
        count = entry.tensor.nbytes // dtype.itemsize if dtype else entry.tensor.size
        ways = _ways(entry, tensor, count, native=native or entry.any_layout)
        found += (Reading(partial(_load, entry, graph, tensor, dtype, way), way, numbers) for way in ways)
    if len(found) > 1 and not (native or entry.any_layout):
        found.sort(key=lambda reading: reading.packing is not None)
        # Four times the bytes are floats, or channels that are padded fourfold.
        if found[0].packing is None:
            values = found[0].load()
            is_sure = entry.tensor.nbytes == tensor.nbytes or (values.dtype == _FLOAT32 and are_floats(values))
            return found[:1] if is_sure else [*found[1:], found[0]]
    return found


def _types(entry: Entry, tensor: Tensor) -> Iterator[_Type | None]:
    if not entry.untyped:
        yield None
        return
    size = entry.tensor.nbytes
    if size % tensor.dtype.itemsize == 0:
        yield tensor.dtype
    if tensor.dtype != _FLOAT32 and size == _FLOAT32.itemsize * tensor.size:
        yield _FLOAT32
    if tensor.dtype == _FLOAT32 and size == _FLOAT16.itemsize * tensor.size:
        yield _FLOAT16


def _ways(entry: Entry, tensor: Tensor, count: int, *, native: bool) -> Sequence[Packing | None]:
    shape = squeezed(entry.tensor.source_shape)
    if count == tensor.size and not native and len(shape) <= len(squeezed(tensor.shape)):
        return [None]
    others = list(packings(tensor, count))
    if len(shape) > 1:  # The file's own shape says how it is packed.
        shaped = [way for way in others if shape == squeezed(way.stored)]
        if count == tensor.size:
            return [way for way in shaped if way.in_blocks] or [None]
        return shaped or [way for way in others if shape[-1] == way.stored[-1] and not way.in_blocks]
    return [None, *others] if count == tensor.size else others


def _load(
    entry: Entry, graph: Graph, tensor: Tensor, dtype: _Type | None = None, packing: Packing | None = None
) -> Array:
    held, values = entry.tensor, entry.load()
    if dtype is not None:
        values = values.reshape(-1).view(dtype)
    if held.quantization is not None:
        if not (held.dtype == tensor.dtype and held.quantization.same_as(tensor.quantization)):
            values = held.to_real(values)
    elif values.dtype.kind in "iu" and tensor.dtype.kind in "iu":
        values = values.astype(tensor.dtype, copy=False)
    if entry.model_name and values.shape == tensor.shape:
        return values
    values = held.to_source(values)
    if packing is not None:
        return packing.unpack(values.reshape(-1))
    if entry.channels_last and squeezed(values.shape) == squeezed(tensor.shape):
        return values.reshape(tensor.shape)
    axes = planar_axes(graph, tensor) if entry.blob else tensor.source_axes or tuple(range(len(tensor.shape)))
    shape = tuple(tensor.shape[axis] for axis in axes)
    fitted = fit_shape(values, shape)
    return np.asarray((values.reshape(shape) if fitted is None else fitted).transpose(np.argsort(axes)), order="C")
