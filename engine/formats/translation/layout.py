"""Ops that only move data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ruyi.engine.formats.translation.emitter import (
    CHANNELS_LAST,
    Emitter,
    Operand,
    Order,
    Value,
    checked_shape,
    integers,
    plain_order,
    require,
    usual_order,
)
from ruyi.engine.graph import Shape, format_shape


def axis_of(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"it names axis {axis} of a tensor with {rank} dimensions")
    return int(axis) % rank


def _long_axes(shape: Shape, order: Order) -> list[int]:
    """Axes of length 1 can stand anywhere without moving data."""
    return [axis for axis in order if shape[axis] != 1]


def arrange(out: Emitter, x: Operand, order: Order) -> Value:
    """The same value, stored in this order."""
    if not isinstance(x, Value):
        return out.weights(x, order=order)
    wanted = replace(x, order=order)
    if _long_axes(x.shape, x.order) == _long_axes(x.shape, order):
        return wanted
    return out.emit("TRANSPOSE", [x, integers(map(x.order.index, order))], wanted)


def feature_map(out: Emitter, x: Operand) -> Value:
    require(x.ndim == 4, f"its input is {format_shape(x.shape)} and must have 4 dimensions")
    return arrange(out, x, CHANNELS_LAST)


def as_in_source(out: Emitter, x: Operand) -> Value:
    return arrange(out, x, plain_order(x.ndim))


def conventional(out: Emitter, x: Value) -> Value:
    """In a layout that code outside the model expects: the source's, or a channels-last feature map."""
    return x if x.order == CHANNELS_LAST else as_in_source(out, x)


def with_last(out: Emitter, x: Value, axis: int) -> Value:
    return arrange(out, x, (*(other for other in x.order if other != axis), axis))


def transpose(x: Value, axes: Sequence[int]) -> Value:
    require(sorted(axes) == list(range(x.ndim)), f"{list(axes)} is not an order of {x.ndim} axes")
    order = tuple(list(axes).index(axis) for axis in x.order)
    return replace(x, shape=tuple(x.shape[axis] for axis in axes), order=order)


def resolve_shape(shape: Sequence[int], old: Shape) -> Shape:
    """The shape with its -1 worked out."""
    size, known = math.prod(old), math.prod(length for length in shape if length != -1)
    lengths = tuple(size // known if length == -1 and known else int(length) for length in shape)
    fits = math.prod(lengths) == size and min(lengths, default=0) >= 0 and list(shape).count(-1) <= 1
    require(fits, f"it cannot reshape {format_shape(old)} to {format_shape(shape)}")
    return checked_shape(lengths)


def reshape(out: Emitter, x: Value, shape: Sequence[int]) -> Value:
    """Moves data only where axes that merge are not stored side by side."""
    new = resolve_shape(shape, x.shape)
    if new == x.shape:
        return x
    if x.size == 0:
        return replace(x, shape=new, order=plain_order(len(new)))
    runs = sorted(_matching_runs(x.shape, new), key=lambda run: min(map(x.order.index, run[0])))
    x = arrange(out, x, _complete([axis for before, _ in runs for axis in before], x.shape))
    return replace(x, shape=new, order=_complete([axis for _, after in runs for axis in after], new))


def _matching_runs(old: Shape, new: Shape) -> list[tuple[list[int], list[int]]]:
    """The shortest runs of old and new axes that hold the same elements."""
    ends = [list(accumulate(shape, lambda size, length: size * length)) for shape in (old, new)]
    runs, done = [], 1
    for end in sorted((set(ends[0]) & set(ends[1])) - {1}):
        before, after = (
            [axis for axis, size in enumerate(sizes) if done < size <= end and shape[axis] != 1]
            for shape, sizes in zip((old, new), ends, strict=True)
        )
        runs.append((before, after))
        done = end
    return runs


def _complete(long_axes: list[int], shape: Shape) -> Order:
    """An order of all axes with the long ones in this order: a familiar one, if any fits."""
    rank = len(shape)
    for order in (usual_order(rank), plain_order(rank)):
        if _long_axes(shape, order) == long_axes:
            return order
    return (*(axis for axis in range(rank) if shape[axis] == 1), *long_axes)


def shared_order(operands: Sequence[Operand], rank: int) -> Order:
    """The order that leaves the most elements where they are."""
    values = [x for x in operands if isinstance(x, Value) and x.ndim == rank]

    def merit(order: Order) -> tuple[int, bool]:
        kept = sum(x.size for x in values if _long_axes(x.shape, x.order) == _long_axes(x.shape, order))
        return kept, order == CHANNELS_LAST

    return max(dict.fromkeys(x.order for x in values), key=merit, default=plain_order(rank))


def _with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def concatenate(out: Emitter, parts: Sequence[Operand], axis: int) -> Value:
    axis = axis_of(axis, parts[0].ndim)
    parts = [part for part in parts if part.size] or parts[:1]
    shapes = ", ".join(format_shape(part.shape) for part in parts[:8])
    others = {(part.ndim, _with_length(part.shape, axis, 0)) for part in parts}
    require(len(others) == 1, f"it cannot join {shapes} along axis {axis}")
    order = shared_order(parts, parts[0].ndim)
    values = [arrange(out, part, order) for part in parts]
    if len(values) == 1:
        return values[0]
    shape = _with_length(values[0].shape, axis, sum(value.shape[axis] for value in values))
    return out.emit("CONCATENATION", values, values[0], shape, axis=order.index(axis))


def split(out: Emitter, x: Value, axis: int, lengths: Sequence[int]) -> list[Value]:
    fits = sum(lengths) == x.shape[axis] and min(lengths) >= 0
    require(fits, f"it cannot cut axis {axis} of {format_shape(x.shape)} into {list(lengths)}")
    parts = [out.result(_with_length(x.shape, axis, n), x.order, x.dtype, out.quantization(x)) for n in lengths]
    stored_axis = np.array(x.order.index(axis), np.int32)
    if len(set(lengths)) == 1:
        out.connect("SPLIT", [stored_axis, x], parts, num_splits=len(parts))
    else:
        out.connect("SPLIT_V", [x, integers(lengths), stored_axis], parts, num_splits=len(parts))
    return parts


def crop(out: Emitter, x: Value, kept: Sequence[range]) -> Value:
    """Keep a range of indices on each axis."""
    shape = tuple(map(len, kept))
    if all(indices == range(length) for indices, length in zip(kept, x.shape, strict=True)):
        return x
    stored = x.stored([_canonical(indices) for indices in kept])
    begin = integers(indices.start for indices in stored)
    if all(indices.step == 1 for indices in stored):
        return out.emit("SLICE", [x, begin, integers(x.stored(shape))], x, shape)
    # A backward range that reaches index 0 has no end that can be written down.
    open_ends = sum(1 << axis for axis, indices in enumerate(stored) if indices.stop < 0)
    ends, steps = integers(max(r.stop, 0) for r in stored), integers(r.step for r in stored)
    return out.emit("STRIDED_SLICE", [x, begin, ends, steps], x, shape, begin_mask=0, end_mask=open_ends)


def _canonical(indices: range) -> range:
    """The same indices, with a start, stop and step that fit 32 bits."""
    if not indices:
        return range(0)
    step = indices.step if len(indices) > 1 else 1
    return range(indices[0], indices[-1] + (1 if step > 0 else -1), step)


def crop_axis(out: Emitter, x: Value, axis: int, kept: range) -> Value:
    return crop(out, x, [kept if other == axis else range(length) for other, length in enumerate(x.shape)])


def gather(out: Emitter, x: Value, axis: int, indices: Operand) -> Value:
    """Constant indices may be negative."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if isinstance(indices, Value):
        flat: Operand = reshape(out, indices, [indices.size])
    else:
        length = x.shape[axis]
        require(((indices >= -length) & (indices < length)).all(), f"its indices pass the end of an axis of {length}")
        flat = np.where(indices < 0, indices + length, indices).astype(np.int32).reshape(-1)
        if flat.size == 1:
            return reshape(out, crop_axis(out, x, axis, range(flat[0], flat[0] + 1)), shape)
    taken = out.emit("GATHER", [x, flat], x, _with_length(x.shape, axis, flat.size), axis=x.order.index(axis))
    return reshape(out, taken, shape)


def tile(out: Emitter, x: Value, repeats: Sequence[int]) -> Value:
    shape = checked_shape(length * int(count) for length, count in zip(x.shape, repeats, strict=True))
    return x if shape == x.shape else out.emit("TILE", [x, integers(x.stored(repeats))], x, shape)


def pad(out: Emitter, x: Value, pads: Sequence[tuple[int, int]], fill: float = 0, mirror: bool = False) -> Value:
    shape = checked_shape(length + sum(pair) for length, pair in zip(x.shape, pads, strict=True))
    if shape == x.shape:
        return x
    amounts = integers(x.stored(pads))
    if mirror:
        return out.emit("MIRROR_PAD", [x, amounts], x, shape, mode="REFLECT")
    if fill == 0:
        return out.emit("PAD", [x, amounts], x, shape)
    return out.emit("PADV2", [x, amounts, np.array(fill, x.dtype)], x, shape)


def shuffle(out: Emitter, x: Value, view: Sequence[int], axes: Sequence[int], shape: Sequence[int]) -> Value:
    """`x.reshape(view).transpose(axes).reshape(shape)`."""
    return reshape(out, transpose(reshape(out, x, view), axes), shape)


def space_to_depth(out: Emitter, x: Value, block: int) -> Value:
    x = feature_map(out, x)
    batch, channels, height, width = x.shape
    require(block > 0 and height % block == width % block == 0, f"{height}x{width} is not made of blocks of {block}")
    shape = (batch, channels * block**2, height // block, width // block)
    return out.emit("SPACE_TO_DEPTH", [x], x, shape, block_size=block)


def depth_to_space(out: Emitter, x: Value, block: int, channels_first: bool = False) -> Value:
    """With `channels_first` each output channel's block comes from adjacent channels, as in a pixel shuffle."""
    x = feature_map(out, x)
    batch, channels, height, width = x.shape
    require(block > 0 and channels % block**2 == 0, f"{channels} channels do not fill blocks of {block}x{block}")
    depth = channels // block**2
    if channels_first:
        x = feature_map(out, shuffle(out, x, (batch, depth, block**2, height, width), (0, 2, 1, 3, 4), x.shape))
    return out.emit("DEPTH_TO_SPACE", [x], x, (batch, depth, height * block, width * block), block_size=block)
