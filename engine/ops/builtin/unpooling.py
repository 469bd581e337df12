"""Pooling that remembers its winners, and its inverse. A mask holds row * width + column, as floats."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op


@op("MAX_POOL_WITH_MASK")
def max_pool_with_mask(ctx: OpContext) -> Kernel:
    """The first of equal values wins. A window that covers nothing has the mask -1."""
    batch, height, width, channels = ctx.input(0, rank=4).shape
    require_types(ctx, ctx.input(0).dtype == np.float32)
    window = ctx.window((height, width), (ctx.attrs["filter_height"], ctx.attrs["filter_width"]))
    shape = (batch, *window.output, channels)
    require_shape(shape)

    def taps(axis: int, length: int) -> list[Array]:
        """For each step into the window, its place in every window; -1 in windows that have run out of input."""
        starts = np.arange(window.output[axis]) * window.strides[axis] - window.before[axis]
        firsts, ends = np.maximum(starts, 0), np.minimum(starts + window.size[axis], length)
        return [np.where(firsts + step < ends, firsts + step, -1) for step in range(min(window.size[axis], length))]

    row_taps, column_taps = taps(0, height), taps(1, width)

    def kernel(image: Array) -> list[Array]:
        best, mask = np.full(shape, np.finfo(np.float32).min), np.full(shape, -1, np.float32)
        for rows in row_taps:
            band = image[:, rows]
            for columns in column_taps:
                values = band[:, :, columns]
                better = (values > best) & ((rows >= 0)[:, None] & (columns >= 0))[..., None]
                np.copyto(best, values, where=better)
                np.copyto(mask, (rows[:, None] * width + columns)[..., None], where=better)
        return [best, mask]

    return kernel


@op("MAX_UNPOOL")
def max_unpool(ctx: OpContext) -> Kernel:
    source, height, width = ctx.input(0, rank=4), ctx.attrs["height"], ctx.attrs["width"]
    require_types(ctx, source.dtype == np.float32)
    require(ctx.input(1).shape == source.shape, "its mask must have the shape of its values")
    batch, channels = source.shape[0], source.shape[3]
    require_shape((batch, height, width, channels))

    def kernel(values: Array, mask: Array) -> Array:
        fits = ((mask >= 0) & (mask < height * width)).all()
        require(fits, f"its mask points outside its {height}x{width} result, which must have the pooled map's size")
        planes = np.zeros((batch, height * width, channels), np.float32)
        places = mask.astype(np.intp).reshape(batch, -1, channels)
        np.put_along_axis(planes, places, values.reshape(places.shape), 1)
        return planes.reshape(batch, height, width, channels)

    return kernel
