"""Ops that combine the values along some axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.kernels.rounding import quantize_multiplier, scale_double, scale_q15
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.operands import affine, checked_axis, common_type, is_quantized, planned, require_types, single
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import rescaling

_Axes = tuple[int, ...]
_Reducer = Callable[[Array], Array]


def _reduction(context: OpContext, reducer_for: Callable[[_Axes, int], _Reducer]) -> Kernel:
    """`reducer_for` takes the axes, and the number of values that make each result."""
    shape, keep = context.input(0).shape, context.attrs.get("keep_dims", False)

    def prepare(listed: list[int]) -> tuple[_Reducer, Shape]:
        axes = tuple(sorted({checked_axis(axis, len(shape)) for axis in listed})) if shape else ()
        result = tuple(1 if axis in axes else length for axis, length in enumerate(shape) if keep or axis not in axes)
        return reducer_for(axes, math.prod(shape[axis] for axis in axes)), result

    plan = planned(context, [1], prepare)

    def kernel(*inputs: Array) -> Array:
        reduce, result = plan(inputs)
        return reduce(inputs[0]).reshape(result)

    return kernel


@op("MEAN", "SUM")
def mean_or_sum(context: OpContext) -> Kernel:
    dtype, is_mean = common_type(context, 0), context.node.op == "MEAN"
    if dtype == np.bool_ and not is_mean:
        return all_or_any(context)
    require_types(context, dtype.kind in "fiu")

    def plain(axes: _Axes, count: int) -> _Reducer:
        divisor = max(count, 1) if is_mean else 1
        if dtype.kind == "f":
            return lambda values: values.sum(axes) / divisor

        def truncated(values: Array) -> Array:
            total = values.sum(axes, np.int64)
            return np.asarray(np.sign(total) * (np.abs(total) // divisor)).astype(dtype)

        return truncated

    def quantized(axes: _Axes, count: int) -> _Reducer:
        zero_point, output_zero_point = affine(context.input(0))[1], affine(context.output)[1]
        multiplier, shift = sum_multiplier(context, count)

        def reduce(codes: Array) -> Array:
            steps = codes.astype(np.int32).sum(axes, np.int32) - zero_point * count
            return saturate(scale_double(steps, multiplier, shift) + output_zero_point, dtype)

        return reduce

    return _reduction(context, quantized if is_quantized(context.input(0)) else plain)


def sum_multiplier(context: OpContext, count: int) -> tuple[int, int]:
    """From a quantized sum of this many values to the output's steps."""
    multiplier, shift = quantize_multiplier(float(affine(context.input(0))[0]) / float(affine(context.output)[0]))
    if context.node.op != "MEAN" or not count:
        return multiplier, shift
    spare = min(count.bit_length() - 1, 32, 31 + shift)
    return (multiplier << spare) // count, shift - spare


@op("REDUCE_MAX", "REDUCE_MIN")
def extreme(context: OpContext) -> Kernel:
    dtype = common_type(context, 0)
    if dtype == np.bool_:
        return all_or_any(context)
    require_types(context, dtype.kind in "fiu")
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    pick, start = (np.maximum, limits.min) if context.node.op == "REDUCE_MAX" else (np.minimum, limits.max)
    if dtype.kind == "f" and context.profile.in_float:  # TFLite starts from the furthest finite value.
        start = math.copysign(math.inf, start)
    rescale = rescaling(context.input(0), context.output) or np.asarray
    return _reduction(context, lambda axes, _: lambda values: rescale(pick.reduce(values, axes, initial=start)))


@op("REDUCE_ALL", "REDUCE_ANY")
def all_or_any(context: OpContext) -> Kernel:
    require_types(context, common_type(context, 0) == np.bool_)
    combine = np.logical_and if context.node.op in {"REDUCE_ALL", "REDUCE_MIN"} else np.logical_or
    return _reduction(context, lambda axes, _: lambda values: combine.reduce(values, axes))


@op("REDUCE_PROD")
def product(context: OpContext) -> Kernel:
    dtype = common_type(context, 0)
    if not is_quantized(context.input(0)):
        return _reduction(context, lambda axes, _: lambda values: values.prod(axes, dtype))
    (scale, zero_point), (output_scale, output_zero_point) = affine(context.input(0)), affine(context.output)

    def quantized(axes: _Axes, count: int) -> _Reducer:
        require(count, "its input is empty")
        # Each factor takes an equal share of the rescaling, so that the running product stays in range.
        multiplier, shift = quantize_multiplier(float(scale) / float(output_scale) ** (1 / count))

        def reduce(codes: Array) -> Array:
            factors = np.moveaxis(codes, axes, range(len(axes))).reshape(count, -1).astype(np.int64) - zero_point
            running = factors[0]
            for factor in factors[1:]:
                running = scale_q15(running * factor, multiplier, shift)
            return saturate(scale_q15(running, multiplier, shift) + output_zero_point, dtype)

        return reduce

    return _reduction(context, quantized)


@op("ARG_MAX", "ARG_MIN")
def index_of_extreme(context: OpContext) -> Kernel:
    rank, dtype = len(context.input(0).shape), context.output.dtype
    require_types(context, dtype.kind == "i")
    find = np.argmax if context.node.op == "ARG_MAX" else np.argmin
    plan = planned(context, [1], lambda axes: checked_axis(single(axes, "axis"), rank))
    return lambda *inputs: find(inputs[0], plan(inputs)).astype(dtype)
