"""Ops that read a shape, give values another one, or fill one."""

import math

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.graph.validity import MAX_TENSOR_ELEMENTS
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import broadcast_shape, checked_axis, common_type, planned, require_types, single
from ruyi.engine.ops.registry import op


@op("RESHAPE")
def reshape(context: OpContext) -> Kernel:
    source, sizes = context.input(0), context.optional(1)

    def resolve(wanted: list[int]) -> Shape:
        # Old converters wrote a scalar's shape as [0].
        shape = [] if wanted == [0] and source.size == 1 else list(wanted)
        if shape.count(-1) == 1 and (rest := -math.prod(shape)) > 0:
            shape[shape.index(-1)] = source.size // rest
        fits = math.prod(shape) == source.size and min(shape, default=0) >= 0
        require(fits, f"{format_shape(source.shape)} cannot be reshaped to {format_shape(wanted)}")
        require_shape(shape)
        return tuple(shape)

    if sizes is not None and len(sizes.shape) == 1 and sizes.dtype.kind == "i":
        plan = planned(context, [1], resolve)
        return lambda *inputs: inputs[0].reshape(plan(inputs))
    shape = resolve(list(context.attrs.get("new_shape") or context.output.shape))
    return lambda values, *_: values.reshape(shape)


@op("SQUEEZE")
def squeeze(context: OpContext) -> Kernel:
    shape = context.input(0).shape
    axes = {checked_axis(axis, len(shape)) for axis in context.attrs.get("squeeze_dims", ())}
    require(all(shape[axis] == 1 for axis in axes), f"axes {sorted(axes)} of {format_shape(shape)} must have length 1")
    squeezed = [length for axis, length in enumerate(shape) if (axis not in axes if axes else length != 1)]
    return lambda values: values.reshape(squeezed)


@op("EXPAND_DIMS")
def expand_dims(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def expanded(axes: list[int]) -> Shape:
        axis = checked_axis(single(axes, "axis"), len(shape) + 1)
        require_shape((1, *shape))
        return (*shape[:axis], 1, *shape[axis:])

    plan = planned(context, [1], expanded)
    return lambda *inputs: inputs[0].reshape(plan(inputs))


@op("SHAPE")
def shape_of(context: OpContext) -> Kernel:
    shape = np.array(context.input(0).shape, context.output.dtype)
    return lambda _: shape


@op("RANK")
def rank_of(context: OpContext) -> Kernel:
    rank = np.array(len(context.input(0).shape), np.int32)
    return lambda _: rank


@op("BROADCAST_ARGS")
def broadcast_args(context: OpContext) -> Kernel:
    plan = planned(context, [0, 1], broadcast_shape)
    return lambda *inputs: np.array(plan(inputs), context.output.dtype)


@op("BROADCAST_TO")
def broadcast_to(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def checked(wanted: list[int]) -> list[int]:
        fits = broadcast_shape(shape, tuple(wanted)) == tuple(wanted)
        require(fits, f"{format_shape(shape)} does not broadcast to {format_shape(wanted)}")
        return wanted

    plan = planned(context, [1], checked)
    return lambda *inputs: np.broadcast_to(inputs[0], plan(inputs)).copy()


@op("TILE")
def tile(context: OpContext) -> Kernel:
    shape = context.input(0).shape

    def checked(counts: list[int]) -> list[int]:
        require(len(counts) == len(shape), f"it has {len(counts)} repeat counts for {len(shape)} dimensions")
        require_shape([length * count for length, count in zip(shape, counts, strict=True)])
        return counts

    plan = planned(context, [1], checked)
    return lambda *inputs: np.tile(inputs[0], plan(inputs))


@op("FILL")
def fill(context: OpContext) -> Kernel:
    require(context.input(1).size == 1, "it needs one value to fill with")

    def checked(shape: list[int]) -> list[int]:
        require_shape(shape)
        return shape

    plan = planned(context, [0], checked)
    return lambda *inputs: np.full(plan(inputs), inputs[1].reshape(()))


@op("ZEROS_LIKE")
def zeros_like(context: OpContext) -> Kernel:
    """Both runtimes write the code 0, whatever the zero point."""
    common_type(context, 0)
    return lambda values: np.zeros_like(values)


@op("RANGE")
def number_range(context: OpContext) -> Kernel:
    dtype = common_type(context, 0, 1, 2)
    require_types(context, dtype.kind in "if")
    require(all(context.input(slot).size == 1 for slot in range(3)), "its start, limit and step must be scalars")

    def kernel(*inputs: Array) -> Array:
        start, limit, step = (array.ravel()[0] for array in inputs)
        require(start <= limit if step > 0 else step < 0 and start >= limit, f"steps of {step} never reach {limit}")
        count = np.ceil((limit - start) / step) if dtype.kind == "f" else -((int(start) - int(limit)) // int(step))
        require(count <= MAX_TENSOR_ELEMENTS, f"its result has {count:,} values, which is too many")
        # A running sum, as in the runtime, whose float steps drift.
        steps = np.full(int(count), step, dtype)
        steps[:1] = start
        return np.cumsum(steps, dtype=dtype)

    return kernel


@op("BITCAST")
def bitcast(context: OpContext) -> Kernel:
    source, dtype = context.input(0), context.output.dtype
    shape = source.shape
    if dtype.itemsize < source.dtype.itemsize:
        shape = (*shape, source.dtype.itemsize // dtype.itemsize)
    elif dtype.itemsize > source.dtype.itemsize:
        parts = dtype.itemsize // source.dtype.itemsize
        require(shape[-1:] == (parts,), f"its input's last dimension must be {parts} to make {dtype}")
        shape = shape[:-1]
    return lambda values: values.reshape(-1).view(dtype).reshape(shape)


@op("DENSIFY")
def densify(context: OpContext) -> Kernel:
    """The reader has already unpacked the constant."""
    common_type(context, 0)
    return lambda values: values
