"""Ops that cut tensors up and join them."""

from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from types import EllipsisType
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Tensor, format_shape
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import checked_axis, common_type, planned, single
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import rescaling

_Index = tuple[slice | int | EllipsisType | None, ...]


def _all_inputs(context: OpContext) -> list[Tensor]:
    slots = range(max(len(context.inputs), 1))
    common_type(context, *slots)
    return [context.input(slot) for slot in slots]


def _joined(context: OpContext, join: Callable[[list[Array]], Array]) -> Kernel:
    changes = [rescaling(part, context.output) for part in _all_inputs(context)]
    return lambda *parts: join([change(part) if change else part for change, part in zip(changes, parts, strict=True)])


@op("CONCATENATION")
def concatenation(context: OpContext) -> Kernel:
    shapes = [part.shape for part in _all_inputs(context)]
    require(context.attrs.get("fused_activation_function", "NONE") == "NONE", "it cannot have a fused activation")
    if not any(shapes):
        return _joined(context, np.stack)
    axis = checked_axis(context.attrs.get("axis", 0), len(shapes[0]))
    others = {(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}
    require(len(others) == 1, f"{', '.join(map(format_shape, shapes))} cannot be joined along axis {axis}")
    require_shape([*shapes[0][:axis], sum(shape[axis] for shape in shapes), *shapes[0][axis + 1 :]])
    return _joined(context, lambda parts: np.concatenate(parts, axis))


@op("PACK")
def pack(context: OpContext) -> Kernel:
    shapes = [part.shape for part in _all_inputs(context)]
    require(len(set(shapes)) == 1, f"its inputs {', '.join(map(format_shape, shapes))} must have one shape")
    axis = checked_axis(context.attrs.get("axis", 0), len(shapes[0]) + 1)
    require_shape([len(shapes), *shapes[0]])
    return _joined(context, lambda parts: np.stack(parts, axis))


@op("UNPACK")
def unpack(context: OpContext) -> Kernel:
    shape, count = context.input(0).shape, len(context.outputs)
    axis = checked_axis(context.attrs.get("axis", 0), len(shape))
    require(shape[axis] == count, f"axis {axis} of {format_shape(shape)} does not make its {count} outputs")
    return lambda values: list(np.moveaxis(values, axis, 0))


def _pieces(axis: int, lengths: list[int]) -> list[_Index]:
    edges = pairwise(accumulate(lengths, initial=0))
    return [(*[slice(None)] * axis, slice(start, stop)) for start, stop in edges]


@op("SPLIT")
def split(context: OpContext) -> Kernel:
    shape, count = context.input(1).shape, len(context.outputs)

    def pieces(axes: list[int]) -> list[_Index]:
        axis = checked_axis(single(axes, "axis"), len(shape))
        require(count and shape[axis] % count == 0, f"{shape[axis]} does not split into {count} equal parts")
        return _pieces(axis, [shape[axis] // count] * count)

    plan = planned(context, [0], pieces)
    return lambda *inputs: [inputs[1][piece] for piece in plan(inputs)]


@op("SPLIT_V")
def split_unevenly(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def pieces(wanted: list[int], axes: list[int]) -> list[_Index]:
        axis = checked_axis(single(axes, "axis"), len(shape))
        lengths = list(wanted)
        if lengths.count(-1) == 1:
            lengths[lengths.index(-1)] = shape[axis] - sum(lengths) - 1
        fits = sum(lengths) == shape[axis] and min(lengths, default=0) >= 0
        require(fits, f"{shape[axis]} does not split into parts of {wanted}")
        return _pieces(axis, lengths)

    plan = planned(context, [1, 2], pieces)
    return lambda *inputs: [inputs[0][piece] for piece in plan(inputs)]


@op("SLICE")
def block_slice(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def block(starts: list[int], sizes: list[int]) -> _Index:
        require(len(starts) == len(sizes) == len(shape), f"it needs {len(shape)} starts and sizes")
        index = []
        for start, size, length in zip(starts, sizes, shape, strict=True):
            stop = length if size == -1 else start + size
            require(0 <= start <= stop <= length, f"{sizes} values from {starts} leave {format_shape(shape)}")
            index.append(slice(start, stop))
        return tuple(index)

    plan = planned(context, [1, 2], block)
    return lambda *inputs: inputs[0][plan(inputs)]


def strided_entries(
    attrs: Mapping[str, Any], begins: list[int], ends: list[int], strides: list[int]
) -> tuple[slice | int | EllipsisType | None, ...]:
    """A STRIDED_SLICE as NumPy would write it."""

    def flagged(mask: str, position: int) -> bool:
        return bool(attrs.get(f"{mask}_mask", 0) >> position & 1)

    def entry(position: int, begin: int, end: int, stride: int) -> slice | int | EllipsisType | None:
        if flagged("ellipsis", position):
            return ...
        if flagged("new_axis", position):
            return None
        require(stride != 0, "its strides must not be 0")
        if flagged("shrink_axis", position):
            return 0 if flagged("begin", position) else begin
        stop = begin + end if attrs.get("offset") else end
        return slice(None if flagged("begin", position) else begin, None if flagged("end", position) else stop, stride)

    require(len(begins) == len(ends) == len(strides), "it needs as many ends and strides as beginnings")
    return tuple(entry(at, *limits) for at, limits in enumerate(zip(begins, ends, strides, strict=True)))


@op("STRIDED_SLICE")
def strided_slice(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def index(begins: list[int], ends: list[int], strides: list[int]) -> _Index:
        entries = strided_entries(context.attrs, begins, ends, strides)
        # Trying it on a tensor that takes no memory finds an index out of range before the run.
        require_shape(np.broadcast_to(np.False_, shape)[entries].shape)
        return entries

    plan = planned(context, [1, 2, 3], index)
    return lambda *inputs: inputs[0][plan(inputs)]


@op("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(context: OpContext) -> Kernel:
    common_type(context, 0, 1)
    shape = context.input(0).shape
    patch = context.input(1, len(shape)).shape
    room = [length - size for length, size in zip(shape, patch, strict=True)]
    require(min(room, default=0) >= 0, f"an update of {format_shape(patch)} does not fit {format_shape(shape)}")

    def block(starts: list[int]) -> _Index:
        require(len(starts) == len(shape), f"it needs {len(shape)} starts")
        moved = [min(max(start, 0), last) for start, last in zip(starts, room, strict=True)]
        return tuple(slice(start, start + size) for start, size in zip(moved, patch, strict=True))

    plan = planned(context, [2], block)

    def kernel(*inputs: Array) -> Array:
        updated = inputs[0].copy()
        updated[plan(inputs)] = inputs[1]
        return updated

    return kernel
