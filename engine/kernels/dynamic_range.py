"""Quantizing a float input on the fly, as LiteRT does before it meets 8-bit weights."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.rounding import round_half_away


def quantize_rows(values: Array, *, asymmetric: bool) -> tuple[Array, Array]:
    """Codes less their zero point, and their scales: one for each index of the first axis. Both are float32."""
    axes = tuple(range(1, values.ndim))
    low, high = values.min(axes, keepdims=True, initial=0), values.max(axes, keepdims=True, initial=0)
    if not asymmetric:
        reach = np.where(low == high, np.float32(127), np.maximum(-low, high))
        return np.clip(round_half_away(values * (127 / reach)), -127, 127), reach / 127
    scales = np.where(low == high, 1, (high - low).astype(np.float64) / 255)
    from_low = 128 - low / scales < 127 + high / scales
    zero_points = round_half_away(np.where(from_low, -128 - low / scales, 127 - high / scales))
    zero_points, scales = np.clip(zero_points, -128, 127).astype(np.float32), scales.astype(np.float32)
    # The zero point is added after rounding: before it, the sum would lose the bits that decide a near tie.
    return np.clip(round_half_away(values * (1 / scales)), -128 - zero_points, 127 - zero_points), scales
