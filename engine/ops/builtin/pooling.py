"""Average, maximum and L2 pooling. As in TFLite, codes are pooled as they are and never rescaled."""

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.layer import clamp
from ruyi.engine.kernels.pooling import pool, window_counts
from ruyi.engine.ops.activation import float_range, quantized_range, zero_point_of
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.registry import op

NO_PADS = (0, 0, 0, 0)


@op("MAX_POOL_2D")
def max_pool_2d(ctx: OpContext) -> Kernel:
    source, window = source_and_window(ctx)
    if source.dtype.kind == "f":
        bounds, lowest = float_range(ctx.attrs), np.finfo(np.float32).min
        return lambda image: clamp(pool(image, window, np.maximum, lowest), bounds)
    low, high = (source.dtype.type(code) for code in _code_range(ctx))
    if high == np.iinfo(source.dtype).max:
        return lambda image: pool(image, window, np.maximum, low)
    return lambda image: np.minimum(pool(image, window, np.maximum, low), high)


@op("AVERAGE_POOL_2D")
def average_pool_2d(ctx: OpContext) -> Kernel:
    """`counted_pads` (top, left, bottom, right) is how much of the padding counts in the divisor, as real zeros."""
    source, window = source_and_window(ctx)
    pads = tuple(int(pad) for pad in ctx.attrs.get("counted_pads", NO_PADS))
    require(len(pads) == 4 and min(pads) >= 0, f"its counted pads {pads} are not valid")
    counts = divisors(source, window, pads)
    if source.dtype.kind == "f":
        bounds, sizes = float_range(ctx.attrs), counts.astype(np.float32)
        return lambda image: clamp(pool(image, window, np.add, np.float32(0)) / sizes, bounds)
    low, high = _code_range(ctx)
    zero_point = zero_point_of(source) if source.quantization else 0
    padding = zero_point * (counts - window_counts(window, (source.shape[1], source.shape[2]), NO_PADS))
    start = np.int32(0) if counts.max() < 2**15 else np.int64(0)

    def run(image: Array) -> Array:
        sums = pool(image, window, np.add, start) + padding
        means = np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)
        return clamp(means, (low, high)).astype(source.dtype)

    return run


@op("L2_POOL_2D")
def l2_pool_2d(ctx: OpContext) -> Kernel:
    source, window = source_and_window(ctx)
    if source.dtype.kind != "f":
        raise ctx.unsupported_types()
    bounds, sizes = float_range(ctx.attrs), divisors(source, window, NO_PADS).astype(np.float32)
    return lambda image: clamp(np.sqrt(pool(image * image, window, np.add, np.float32(0)) / sizes), bounds)


def source_and_window(ctx: OpContext) -> tuple[Tensor, Window]:
    source = ctx.input(0, rank=4)
    if source.dtype.name not in ("float32", "int8", "uint8", "int16") or ctx.output.dtype != source.dtype:
        raise ctx.unsupported_types()
    batch, height, width, channels = source.shape
    size = int(ctx.attrs.get("filter_height", 0)), int(ctx.attrs.get("filter_width", 0))
    window = ctx.window((height, width), size)
    require_shape((batch, window.output[0], max(width, window.output[1]), channels))
    return source, window


def _code_range(ctx: OpContext) -> tuple[int, int]:
    low, high = quantized_range(ctx.attrs, ctx.output)
    require(low <= high, f"the scale of '{ctx.output.name}' leaves its activation no values")
    return low, high


def divisors(source: Tensor, window: Window, pads: tuple[int, ...]) -> Array:
    """A window that covers nothing averages to zero."""
    counts: Array = np.maximum(window_counts(window, (source.shape[1], source.shape[2]), pads), 1)
    return counts
