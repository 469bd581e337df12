"""Matrix products: FULLY_CONNECTED and BATCH_MATMUL."""

import math

import numpy as np

from ruyi.engine.graph import Array, Tensor, format_shape
from ruyi.engine.graph.tensor import BLOCKS
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.kernels.dynamic_range import quantize_rows
from ruyi.engine.kernels.rounding import Requantization, Rounding, wrap_int32
from ruyi.engine.kernels.threads import matmul
from ruyi.engine.ops.activation import float_range, zero_point_of
from ruyi.engine.ops.context import Kernel, OpContext, Planned, per_tensor, require, require_shape
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.weighted import Weighted, has_wide_accumulator, prepare_weighted, rebound, requantization


@op("FULLY_CONNECTED")
def fully_connected(ctx: OpContext) -> Kernel:
    source, weights, bias = ctx.input(0), ctx.input(1, rank=2), ctx.optional(2)
    units, depth = weights.shape
    keeps_rank = ctx.attrs.get("keep_num_dims", False)
    require(
        depth and (source.shape[-1:] == (depth,) if keeps_rank else source.size % depth == 0),
        f"its {format_shape(weights.shape)} weights do not fit its {format_shape(source.shape)} input",
    )
    layout = ctx.attrs.get("weights_format", "DEFAULT")
    require(layout == "DEFAULT", f"its weights are in the {layout} layout, which is not supported")
    rows = source.size // depth
    # Each row is an image of one pixel, so that a float input is quantized row by row.
    images = rows, 1, 1, depth
    shape = (*source.shape[:-1], units) if keeps_rank else (rows, units)
    window = sliding_window({}, (1, 1), (1, 1))
    asymmetric = bool(ctx.attrs.get("asymmetric_quantize_inputs", False))
    if weights.is_blockwise:
        # LiteRT's kernel for the older form, which has no block shape, ignores the option.
        product = _blockwise_product(ctx, asymmetric or not weights.extras[BLOCKS].shape)
        return lambda values, weights, bias=None: np.reshape(product(values.reshape(rows, depth), weights, bias), shape)
    layer = Weighted(source, weights, bias, images, window, _rule(ctx, source, bias), asymmetric=asymmetric)
    kernel = prepare_weighted(ctx, layer)
    return Planned(
        lambda values, weights, bias=None: np.reshape(kernel(values.reshape(images), weights, bias), shape),
        lambda: rebound(kernel, 0, source.shape, shape),
    )


def _blockwise_product(ctx: OpContext, asymmetric: bool) -> Kernel:
    """The weights are held as their real values. A float input is quantized row by row."""
    source, offsets, bounds = ctx.input(0), ctx.optional(2), float_range(ctx.attrs)
    if source.dtype != ctx.output.dtype or not (source.dtype == np.float32 or source.quantization):
        raise ctx.unsupported_types()

    def run(rows: Array, weights: Array, bias: Array | None) -> Array:
        if source.quantization is None:
            real = np.multiply(*quantize_rows(rows, asymmetric=asymmetric))
        else:
            real, weights = source.to_real(rows).astype(np.float64), weights.astype(np.float64)
        sums = matmul(real, weights.T, ctx.runtime.threads)
        if offsets is not None and bias is not None:
            sums = sums + offsets.to_real(bias)
        return ctx.output.from_real(sums.clip(*bounds))

    return run


def _rule(ctx: OpContext, source: Tensor, bias: Tensor | None) -> Rounding:
    profile = ctx.profile
    if source.dtype != np.int16:
        return profile.fully_connected
    if profile.fallback is Rounding.DOUBLE_UP and (bias is None or bias.dtype == np.int32):
        return profile.fallback
    return profile.fully_connected_int16 if has_wide_accumulator(source, bias) else profile.fully_connected


@op("BATCH_MATMUL")
def batch_matmul(ctx: OpContext) -> Kernel:
    left, right = ctx.input(0), ctx.input(1)
    shapes = f"{format_shape(left.shape)} and {format_shape(right.shape)}"
    require(min(len(left.shape), len(right.shape)) >= 2, f"its inputs, {shapes}, must have two dimensions or more")
    flip_left, flip_right = ctx.attrs.get("adj_x", False), ctx.attrs.get("adj_y", False)
    rows, depth = left.shape[:-3:-1] if flip_left else left.shape[-2:]
    other_depth, columns = right.shape[:-3:-1] if flip_right else right.shape[-2:]
    require(depth == other_depth, f"its inputs, {shapes}, cannot be multiplied")
    require_shape((*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), rows, columns))
    multiply = _matrix_product(ctx, left, right, depth)
    return lambda a, b: multiply(a.mT if flip_left else a, b.mT if flip_right else b)


def _matrix_product(ctx: OpContext, left: Tensor, right: Tensor, depth: int) -> Kernel:
    types, threads = (left.dtype.name, right.dtype.name, ctx.output.dtype.name), ctx.runtime.threads
    if types == ("float32", "float32", "float32"):
        return lambda a, b: matmul(a, b, threads)
    if types == ("float32", "int8", "float32"):
        return _dynamic_range_product(ctx, right)
    if not (types[0] in ("int8", "uint8", "int16") and types[1] in ("int8", "uint8", "int16")):
        raise ctx.unsupported_types()
    wide = left.dtype == np.int16
    largest_product = 2 ** (8 * (left.dtype.itemsize + right.dtype.itemsize))
    exact = np.float32 if depth * largest_product <= 2**24 else np.float64
    zero_points = [0 if tensor.quantization is None else zero_point_of(tensor) for tensor in (left, right)]

    def accumulate(a: Array, b: Array) -> Array:
        sums = matmul(np.subtract(a, zero_points[0], dtype=exact), np.subtract(b, zero_points[1], dtype=exact), threads)
        return sums.astype(np.int64) if wide else wrap_int32(sums)

    if types[2] == "int32" and not wide:
        return lambda a, b: accumulate(a, b).astype(np.int32)
    if types[2] != types[0]:
        raise ctx.unsupported_types()
    to_codes = product_requantization(ctx)
    return lambda a, b: to_codes.apply(accumulate(a, b)).astype(ctx.output.dtype)


def product_requantization(ctx: OpContext) -> Requantization:
    left, scale = ctx.input(0), np.array([per_tensor(ctx.input(1)).scale], np.float32)
    rule = Rounding.Q15 if left.dtype == np.int16 else Rounding.DOUBLE
    return requantization(ctx, left, scale, Rounding.F32 if ctx.profile.in_float else rule)


def _dynamic_range_product(ctx: OpContext, right: Tensor) -> Kernel:
    scale, asymmetric = per_tensor(right).scale, bool(ctx.attrs.get("asymmetric_quantize_inputs", False))

    def run(a: Array, b: Array) -> Array:
        steps, scales = quantize_rows(a.reshape(math.prod(a.shape[:-1]), a.shape[-1]), asymmetric=asymmetric)
        sums = matmul(steps.reshape(a.shape).astype(np.float64), b.astype(np.float64), ctx.runtime.threads)
        result: Array = sums.astype(np.float32) * (scales.reshape(*a.shape[:-1], 1) * scale)
        return result

    return run
