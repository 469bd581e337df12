"""The sums from which every comparison metric follows, in one pass over two tensors."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.compiled import compiled

COUNT, REFERENCE, CANDIDATE, REFERENCE_SQUARED, CANDIDATE_SQUARED, ERROR_SQUARED, LARGEST_ERROR = range(7)
ROWS = 7
_LEAST_WIDTH = 64


@compiled(
    *(
        f"int64(const(float32[:, ::1]), const({stored}[:, ::1]), float32, float32, float32, float32, float64[:, ::1])"
        for stored in ("float32", "int8")
    )
)
def add_channel_sums(
    reference: Array, candidate: Array, scale: float, zero_point: float, low: float, high: float, sums: Array
) -> int:
    """Both are positions x channels, and `sums` is ROWS x channels. NaN or infinity on a side skips the value.

    The candidate is dequantized on the way. Returns how many of its stored values are `low` or `high`.
    """
    # A short loop is not vectorized, so few channels are summed several positions abreast.
    channels = reference.shape[1]
    width = channels * -(-_LEAST_WIDTH // channels)
    wide = np.zeros((ROWS, width))
    count, largest = wide[COUNT], wide[LARGEST_ERROR]
    left, right = wide[REFERENCE], wide[CANDIDATE]
    left_squared, right_squared, error_squared = wide[REFERENCE_SQUARED], wide[CANDIDATE_SQUARED], wide[ERROR_SQUARED]
    expected, actual = reference.reshape(reference.size), candidate.reshape(candidate.size)
    at_ends = 0
    for start in range(0, expected.size, width):
        one, other = expected[start : start + width], actual[start : start + width]
        for lane in range(one.size):
            stored = np.float32(other[lane])
            at_ends += (stored == low) | (stored == high)
            a, b = np.float64(one[lane]), np.float64((stored - zero_point) * scale)
            finite = abs(a) + abs(b) < np.inf
            a, b = (a, b) if finite else (np.float64(0), np.float64(0))
            count[lane] += 1.0 if finite else 0.0
            left[lane] += a
            right[lane] += b
            left_squared[lane] += a * a
            right_squared[lane] += b * b
            error_squared[lane] += (a - b) * (a - b)
            largest[lane] = max(largest[lane], abs(a - b))
    for first in range(0, width, channels):
        for channel in range(channels):
            for row in range(LARGEST_ERROR):
                sums[row, channel] += wide[row, first + channel]
            sums[LARGEST_ERROR, channel] = max(sums[LARGEST_ERROR, channel], largest[first + channel])
    return at_ends


@compiled("void(const(float32[::1]), float32, float32, int8[::1])")
def quantize_int8(real: Array, scale: float, zero_point: float, codes: Array) -> None:
    """`Quantization.quantize` in one pass."""
    nearly_half = np.nextafter(np.float32(0.5), np.float32(0))
    for index in range(real.size):
        steps = real[index] / scale
        steps = steps if steps == steps else np.float32(0)
        code = np.trunc(steps + np.copysign(nearly_half, steps)) + zero_point
        codes[index] = np.int8(min(max(code, np.float32(-128)), np.float32(127)))
