"""The logistic function and tanh: in float, and for int16 from the one table that both runtimes use."""

from functools import cache

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.rounding import Integers


def logistic(values: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-values)))


@cache
def _table() -> Integers:
    """Samples 1/24 apart in Q0.16, each raised to halve the error in the middle of its segment."""
    start, middle, end = (65536 * logistic((np.arange(255) + part) / 24) for part in (0, 0.5, 1))
    return np.append(np.rint(start + (middle - (start + end) / 2) / 2), 65535).astype(np.int64)


def logistic_int16(values: Integers) -> Integers:
    """From steps of 1 / (3 * 4096) to Q0.15."""
    upper = _interpolated(np.abs(values), 9, beyond=0x7FFF << 10)
    return np.asarray((np.where(values >= 0, upper, (1 << 25) - upper - 1) + (1 << 9)) >> 10)


def tanh_int16(values: Integers) -> Integers:
    """From steps of 1 / (3 * 4096) to Q0.15, as 2 * logistic(2x) - 1."""
    upper = _interpolated(np.abs(values), 8, beyond=0xFFFF << 8) - (1 << 23)
    return np.asarray((np.where(values >= 0, upper, -upper - 1) + (1 << 7)) >> 8)


def _interpolated(values: Integers, bits: int, beyond: int) -> Integers:
    segment = np.minimum(values >> bits, 254)
    start, end = _table()[segment], _table()[segment + 1]
    return np.where(values >> bits > 254, beyond, (start << bits) + (values & ((1 << bits) - 1)) * (end - start))
