"""PAD and PADV2."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.ops.activation import zero_point_of
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.registry import op


@op("PAD", "PADV2")
def pad(ctx: OpContext) -> Kernel:
    source, amounts, filler = ctx.input(0), ctx.input(1), ctx.optional(2)
    rank = len(source.shape)
    if ctx.output.dtype != source.dtype or amounts.dtype.kind != "i" or (filler and filler.dtype != source.dtype):
        raise ctx.unsupported_types()
    require(amounts.shape == (rank, 2), f"its paddings are {amounts.describe()} and must be {rank}x2")
    require(filler is None or filler.size == 1, "its padding value must be one number")
    zero = zero_point_of(ctx.output) if ctx.output.quantization else 0

    @lru_cache(maxsize=1)
    def prepared(stored: bytes) -> Callable[[Array, object], Array]:
        return _padding(source.shape, np.frombuffer(stored, amounts.dtype).reshape(rank, 2).tolist())

    if amounts.data is not None:
        prepared(amounts.data.tobytes())

    def run(values: Array, pads: Array, fill: Array | None = None) -> Array:
        return prepared(pads.tobytes())(values, zero if fill is None else fill.flat[0])

    return run


def _padding(inner: Shape, pads: list[list[int]]) -> Callable[[Array, object], Array]:
    require(all(min(pair) >= 0 for pair in pads), f"its paddings {pads} must not be negative")
    shape = tuple(length + sum(pair) for length, pair in zip(inner, pads, strict=True))
    require_shape(shape)
    middle = tuple(slice(before, before + length) for length, (before, _) in zip(inner, pads, strict=True))
    borders = [
        (*middle[:axis], side)
        for axis, (before, after) in enumerate(pads)
        for side, width in ((slice(before), before), (slice(shape[axis] - after, None), after))
        if width
    ]

    def run(values: Array, fill: object) -> Array:
        result = np.empty(shape, values.dtype)
        result[middle] = values
        for border in borders:
            result[border] = fill
        return result

    return run
