"""Making each pixel of a resized image from the four that lie around it."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import Memory, Number, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import routine

_ONE = 1 << 10


class Blend(Enum):
    NEAREST = 0
    FLOAT = 1
    FIXED_POINT = 2
    CORNER_BY_CORNER = 3
    """uint8 in float32, added in LiteRT's order."""


class Neighbours(NamedTuple):
    """For each new row or column: the offsets of the old ones before and after it, and the weight of the one after."""

    length: Number
    before: Any
    after: Any
    weights: Any


@routine
def resize(
    images: Memory, result: Memory, batch: Value, size: Value, down: Neighbours, across: Neighbours, channels: Value,
    blend: Blend,
) -> None:  # fmt: skip
    lanes = max(processor().widest_bytes // images.dtype.itemsize, LANES) if blend is Blend.NEAREST else LANES
    for index in loop(batch):
        for row in loop(down.length):
            lines, lower = [images + index * size + side[row] for side in (down.before, down.after)], down.weights[row]
            for column in loop(across.length):
                left, right, weight = across.before[column], across.after[column], across.weights[column]
                target = result + ((index * down.length + row) * across.length + column) * channels
                for part in vectors(channels, lanes):
                    corners = [[part.load(line + side) for side in (left, right)] for line in lines]
                    part.store(target, _blended(corners, lower, weight, blend))


def _blended(corners: list[list[Value]], lower: Value, right: Value, blend: Blend) -> Value:
    if blend is Blend.NEAREST:
        return corners[0][0]
    dtype, one = corners[0][0].dtype, _ONE if blend is Blend.FIXED_POINT else 1
    rows, columns = (-lower + one, lower), (-right + one, right)
    wide = [[corner.astype(lower.dtype) for corner in line] for line in corners]
    if blend is Blend.CORNER_BY_CORNER:
        a, b, c, d = (wide[y][x] * rows[y] * columns[x] for x in (0, 1) for y in (0, 1))
        return (a + b + c + d + 0.5).astype(np.int32).astype(dtype)
    top, bottom = (line[0] * columns[0] + line[1] * columns[1] for line in wide)
    total = top * rows[0] + bottom * rows[1]
    return total if blend is Blend.FLOAT else (total + (total >> 31) + 2**19 >> 20).astype(dtype)
