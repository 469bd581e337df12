"""What comes before and after the convolution of an int16 image's high and low bytes."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop, vectors
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.rounding import q15_constants, quantize_multipliers

LARGEST_HALF = 256


def q15_table(bias: Array, real: Array) -> Array:
    """The bias and the constants of the Q15 rule, a row each."""
    return np.stack([bias, *q15_constants(*quantize_multipliers(real))]).astype(np.int64)


@routine
def split_halves(image: Memory, halves: Memory, size: Value, zero_point: Value) -> None:
    for part in vectors(size):
        steps = part.load(image).astype(np.int32) - zero_point
        part.store(halves, (steps >> 8).astype(np.int16))
        part.store(halves + size, (steps & 255).astype(np.int16))


@routine
def join_halves(
    sums: Memory, result: Memory, pixels: Value, channels: Value, table: Memory, zero_point: Value, low: Value,
    high: Value,
) -> None:  # fmt: skip
    for pixel in loop(pixels):
        for part in vectors(channels, 8):
            upper, lower = (part.load(sums + row * channels).astype(np.int64) for row in (pixel, pixel + pixels))
            bias, multiplier, half, right = (part.load(table + channels * row) for row in range(4))
            scaled = (((upper << 8) + lower + bias) * multiplier + half) >> right
            codes = (scaled.astype(np.int32) + zero_point).clamp(low, high)
            part.store(result + pixel * channels, codes.astype(np.int16))
