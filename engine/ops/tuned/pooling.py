"""Ops that combine many values: over windows, along axes, and in products of matrices."""

import math
from collections.abc import Sequence

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.pooling import window_counts
from ruyi.engine.kernels.routines import pools
from ruyi.engine.kernels.routines.elementwise import apply_formula
from ruyi.engine.kernels.routines.products import Factor, plan_product
from ruyi.engine.kernels.routines.rescaling import suits_vectors
from ruyi.engine.kernels.routines.softmax import ROWS_AT_A_TIME, fixed_point_softmax, float_softmax
from ruyi.engine.ops.activation import float_range, quantized_range, zero_point_of
from ruyi.engine.ops.builtin.fully_connected import product_requantization
from ruyi.engine.ops.builtin.pooling import NO_PADS, divisors, source_and_window
from ruyi.engine.ops.builtin.reductions import sum_multiplier
from ruyi.engine.ops.builtin.softmax import SUM_BITS, Exponentials
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.tuned.formats import Planner, dequantizer, is_affine, is_float, quantizer
from ruyi.engine.ops.unary import rescaling

_MOST_COUNTED = 2**15


def _windows(ctx: OpContext, _: Kernel) -> Plan | None:
    source, window = source_and_window(ctx)
    how: pools.Combination | None
    if ctx.node.op == "MAX_POOL_2D":
        bounds = float_range(ctx.attrs) if source.dtype.kind == "f" else quantized_range(ctx.attrs, ctx.output)
        how = pools.Largest(_lowest(source), *bounds)
    else:
        counts = divisors(source, window, tuple(map(int, ctx.attrs.get("counted_pads", NO_PADS))))
        how = _float_mean(ctx, counts, float_range(ctx.attrs))
        if how is None and is_affine(source, ctx.output, most_bytes=1) and counts.max() < _MOST_COUNTED:
            padding = zero_point_of(source) * (
                counts - window_counts(window, (source.shape[1], source.shape[2]), NO_PADS)
            )
            tables = counts.astype(np.int32), padding.astype(np.int32)
            how = pools.IntegerSum(pools.RoundedMean(*tables, *quantized_range(ctx.attrs, ctx.output)))
    if how is None or len(ctx.inputs) != 1:
        return None
    plan = Plan()
    image, result = plan.input(0, source), plan.output((source.shape[0], *window.output, source.shape[3]), source.dtype)
    return plan.add(pools.pool_windows(image, source.shape, window, how, result))


def _lowest(tensor: Tensor) -> float:
    return float(np.finfo(np.float32).min) if tensor.dtype.kind == "f" else np.iinfo(tensor.dtype).min


def _float_mean(ctx: OpContext, counts: Array, bounds: tuple[float, float]) -> pools.FloatMean | None:
    source, output = ctx.input(0), ctx.output
    if is_float(source, output):
        return pools.FloatMean(counts.astype(np.float32), *bounds)
    if ctx.profile.in_float and is_affine(source, output):
        return pools.FloatMean(counts.astype(np.float32), *bounds, dequantizer(source), quantizer(output))
    return None


def _axes(ctx: OpContext, _: Kernel) -> Plan | None:
    source, output, listed, op = ctx.input(0), ctx.output, ctx.input(1).data, ctx.node.op
    if listed is None or not source.shape:
        return None
    axes = sorted({axis % len(source.shape) for axis in listed.ravel().tolist()})
    count = math.prod(source.shape[axis] for axis in axes)
    how: pools.Combination | None = None
    if op == "ARG_MAX":
        if source.dtype.name in ("int8", "uint8") and axes == [len(source.shape) - 1] and count < _MOST_COUNTED:
            how = pools.FirstLargest()
    elif op == "REDUCE_MAX":
        if is_float(source, output):
            how = pools.Largest(-math.inf if ctx.profile.in_float else _lowest(source), -math.inf, math.inf)
        elif is_affine(source, output) and not rescaling(source, output):
            how = pools.Largest(_lowest(source), _lowest(source), np.iinfo(source.dtype).max)
    else:
        how = _float_mean(ctx, np.array([count if op == "MEAN" else 1]), (-math.inf, math.inf))
        if how is None and is_affine(source, output, most_bytes=1) and count < 2**23:
            limits, addend = np.iinfo(output.dtype), -zero_point_of(source) * count
            scaled = pools.ScaledSum(addend, *sum_multiplier(ctx, count), zero_point_of(output), limits.min, limits.max)
            how = pools.IntegerSum(scaled)
    keeps = op != "ARG_MAX" and bool(ctx.attrs.get("keep_dims"))
    return None if how is None else _along(source, axes, keeps, how, output)


def _along(source: Tensor, axes: Sequence[int], keeps: bool, how: pools.Combination, output: Tensor) -> Plan | None:
    if not axes or axes[-1] - axes[0] != len(axes) - 1:
        return None
    before, after = source.shape[: axes[0]], source.shape[axes[-1] + 1 :]
    outer, inner, plan = math.prod(before), math.prod(after), Plan()
    values, result = plan.input(0, source), plan.output((*before, *[1] * (len(axes) * keeps), *after), output.dtype)
    return plan.add(pools.pool_axis(values, outer, source.size // (outer * inner), inner, how, result))


def _softmax(ctx: OpContext, _: Kernel) -> Plan | None:
    source, output, beta = ctx.input(0), ctx.output, float(ctx.attrs.get("beta", 1.0))
    length, plan = source.shape[-1], Plan()
    values, result, rows = plan.input(0, source), plan.output(source.shape, output.dtype), source.size // length
    if is_float(source, output):
        return plan.add(float_softmax(values, result, plan.scratch(ROWS_AT_A_TIME, np.float32), rows, length, beta))
    if not is_affine(source, output):
        return None
    if ctx.profile.in_float:
        real, by_row = plan.scratch(source.size, np.float32), plan.scratch(ROWS_AT_A_TIME, np.float32)
        return plan.add(
            apply_formula(dequantizer(source), [values], [source.shape], real),
            float_softmax(real, real, by_row, rows, length, beta),
            apply_formula(quantizer(output), [real], [source.shape], result),
        )
    if source.dtype.itemsize > 1 or length >= 2**SUM_BITS:  # A longer row's sum can overflow.
        return None
    table = Exponentials.of(beta * dequantizer(source).scale).values.astype(np.int32)
    by_row, powers = plan.scratch(2 * ROWS_AT_A_TIME, np.int64), plan.scratch(2**SUM_BITS, np.int32)
    return plan.add(fixed_point_softmax(values, result, by_row, powers, table, rows, length, SUM_BITS))


def _product(ctx: OpContext, _: Kernel) -> Plan | None:
    left, right, output = ctx.input(0), ctx.input(1), ctx.output
    flips = bool(ctx.attrs.get("adj_x", False)), bool(ctx.attrs.get("adj_y", False))
    if is_float(left, right, output):
        return plan_product(Factor(left, flips[0]), Factor(right, flips[1]), output.dtype, None)
    if not is_affine(left, right, output, most_bytes=1):
        return None
    to_codes = product_requantization(ctx)
    factors = Factor(left, flips[0], zero_point_of(left)), Factor(right, flips[1], zero_point_of(right))
    return plan_product(*factors, output.dtype, to_codes) if suits_vectors(to_codes, output.dtype) else None


PLANNERS: dict[str, Planner] = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D"), _windows),
    **dict.fromkeys(("ARG_MAX", "MEAN", "REDUCE_MAX", "SUM"), _axes),
    "BATCH_MATMUL": _product,
    "SOFTMAX": _softmax,
}
