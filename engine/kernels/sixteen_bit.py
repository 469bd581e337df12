"""int16 convolution by way of float32. The high and the low bytes are convolved apart, which keeps each sum exact."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.compiled import compiled
from ruyi.engine.kernels.layer import Codes, Convolution, Layer
from ruyi.engine.kernels.rounding import q15_constants, quantize_multipliers

LARGEST_HALF = 256


def split_layer(convolution: Convolution, codes: Codes, make_sums: Callable[[Convolution], Layer]) -> Layer:
    """For int16 in and out, rounded by Q15. `make_sums` must be exact for inputs up to `LARGEST_HALF`."""
    batch, *rest = convolution.input_shape
    both = 2 * batch, *rest
    sums, to_codes = make_sums(replace(convolution, input_shape=both)), codes.requantization
    constants = np.stack([convolution.bias, *q15_constants(*quantize_multipliers(to_codes.real))])

    def run(image: Array) -> Array:
        halves = sums(_split(image.reshape(-1), codes.input_zero_point).reshape(both))
        result = _join(
            halves.reshape(2, -1, halves.shape[3]), constants, to_codes.zero_point, to_codes.low, to_codes.high
        )
        return result.reshape(convolution.output_shape)

    return run


@compiled("float32[:, ::1](const(int16[::1]), int64)")
def _split(codes: Array, zero_point: int) -> Array:
    halves = np.empty((2, codes.size), np.float32)
    for index in range(codes.size):
        steps = np.int32(codes[index] - zero_point)
        halves[0, index], halves[1, index] = np.int32(steps >> 8), np.int32(steps & 255)
    return halves


@compiled("int16[:, ::1](float32[:, :, ::1], int64[:, ::1], int64, int64, int64)")
def _join(halves: Array, constants: Array, zero_point: int, low: int, high: int) -> Array:
    _, pixels, channels = halves.shape
    bias, multiplier, half, right = constants[0], constants[1], constants[2], constants[3]
    result = np.empty((pixels, channels), np.int16)
    for pixel in range(pixels):
        for channel in range(channels):
            total = np.int32(halves[0, pixel, channel]) * 256 + np.int32(halves[1, pixel, channel]) + bias[channel]
            code = int(np.int32(((total * multiplier[channel] + half[channel]) >> right[channel]) + zero_point))
            result[pixel, channel] = min(max(code, low), high)
    return result
