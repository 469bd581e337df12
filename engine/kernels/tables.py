"""Functions of one integer code, by table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.graph import Array
from ruyi.engine.kernels.rounding import Integers, round_half_away

Unary = Callable[[Array], Array]
Affine = tuple[np.float32, int]
"""A scale and a zero point."""

_INT16 = np.dtype(np.int16)
_SEGMENTS = 512


def saturate(values: ArrayLike, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    return np.asarray(np.fmin(np.fmax(values, limits.min), limits.max)).astype(dtype)


def tabulated(dtype: np.dtype[Any], function: Unary) -> Unary:
    """`function` takes codes as int64. For an 8-bit type it is called once, now, on all 256."""
    if dtype.itemsize > 1:
        return lambda codes: function(codes.astype(np.int64))
    table = function(np.arange(256, dtype=np.uint8).view(dtype).astype(np.int64))
    return lambda codes: table.take(codes.view(np.uint8))


def as_in_c(function: Unary) -> Unary:
    """The function rounded once from float64, as C libraries give it. NumPy's float32 can be a last bit off."""
    return lambda values: function(values.astype(np.float64)).astype(values.dtype)


def interpolation_table(function: Unary, source: Affine, output: Affine, real: type[np.floating]) -> Integers:
    """513 int16 samples, each moved to halve the error in the middle of its segment."""
    low, high = (real(source[0]) * (code - source[1]) for code in (-32768, 32767))
    lowest, highest = (real(output[0]) * (code - output[1]) for code in (-32768, 32767))
    step, gain = (high - low) / _SEGMENTS, 65536 / (highest - lowest)
    starts = low + np.arange(_SEGMENTS + 1, dtype=real) * step
    exact = function(starts) * gain
    samples = round_half_away(exact[:-1])
    error = round_half_away((exact[1:] + samples) / 2) - round_half_away(function(starts[:-1] + step / 2) * gain)
    last = round_half_away(function(np.array([high])) * gain)
    return saturate(np.append(samples - round_half_away(error / 2), last), _INT16).astype(np.int64)


def interpolate(table: Integers, codes: Integers) -> Integers:
    segment = 256 + (codes >> 7)
    slope = (table[segment + 1] - table[segment]).astype(np.int16)
    return np.asarray(table[segment] + ((slope * (codes & 127) + 64) >> 7))
