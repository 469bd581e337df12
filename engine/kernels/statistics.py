"""The sums from which every comparison metric follows, in one pass over two tensors."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.compiled import compiled

COUNT, REFERENCE, CANDIDATE, REFERENCE_SQUARED, CANDIDATE_SQUARED, ERROR_SQUARED, LARGEST_ERROR = range(7)
ROWS = 7


@compiled("void(const(float32[:, ::1]), const(float32[:, ::1]), float64[:, ::1])")
def add_channel_sums(reference: Array, candidate: Array, sums: Array) -> None:
    """Both are positions x channels, and `sums` is ROWS x channels. NaN or infinity on a side skips the value."""
    count, largest = sums[COUNT], sums[LARGEST_ERROR]
    left, right = sums[REFERENCE], sums[CANDIDATE]
    left_squared, right_squared, error_squared = sums[REFERENCE_SQUARED], sums[CANDIDATE_SQUARED], sums[ERROR_SQUARED]
    for position in range(reference.shape[0]):
        for channel in range(reference.shape[1]):
            a, b = np.float64(reference[position, channel]), np.float64(candidate[position, channel])
            finite = abs(a) + abs(b) < np.inf
            a, b = (a, b) if finite else (np.float64(0), np.float64(0))
            count[channel] += 1.0 if finite else 0.0
            left[channel] += a
            right[channel] += b
            left_squared[channel] += a * a
            right_squared[channel] += b * b
            error_squared[channel] += (a - b) * (a - b)
            largest[channel] = max(largest[channel], abs(a - b))
