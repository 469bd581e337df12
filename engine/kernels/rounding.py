"""Scaling an integer accumulator by a real multiplier, as each runtime rounds it.

Everything broadcasts and gives int64. What overflows in the runtimes wraps here as it does there on x86-64.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1


class Rounding(IntEnum):
    """How an accumulator is scaled to the output's steps. `docs/runtimes.md` defines each rule."""

    DOUBLE = 0
    DOUBLE_UP = 1
    SINGLE = 2
    F64 = 3
    F32 = 4
    Q15 = 5


def quantize_multiplier(real: float) -> tuple[int, int]:
    """(multiplier, shift) such that real = multiplier * 2**(shift - 31). Zeros for what is tiny or not finite."""
    if not math.isfinite(real):
        return 0, 0
    fraction, shift = math.frexp(real)
    multiplier = int(math.copysign(math.floor(abs(fraction) * 2**31 + 0.5), fraction))
    if multiplier == 2**31:
        multiplier, shift = multiplier // 2, shift + 1
    return (0, 0) if shift < -31 else (multiplier, shift)


def quantize_multipliers(real: ArrayLike) -> tuple[Integers, Integers]:
    """`quantize_multiplier` of each value."""
    values = np.asarray(real, np.float64)
    fractions, exponents = np.frexp(np.where(np.isfinite(values), values, 0))
    multipliers = round_half_away(fractions * 2**31).astype(np.int64)
    carried = multipliers == 2**31
    shifts = exponents.astype(np.int64) + carried
    return np.where(shifts < -31, 0, multipliers >> carried), np.where(shifts < -31, 0, shifts)


def round_half_away(values: ArrayLike) -> NDArray[np.floating]:
    """C's `round`, in the type given."""
    whole = np.trunc(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(whole + np.copysign(np.abs(values - whole) >= 0.5, values).astype(whole.dtype))


def wrap_int32(values: ArrayLike) -> Integers:
    return _wide(values).astype(np.int32).astype(np.int64)


def truncate_to_int32(values: ArrayLike) -> Integers:
    """C's cast from floating point. NaN and whatever does not fit become the lowest int32."""
    real = np.asarray(values, np.float64)
    return np.where(np.abs(real) < 2**31, real, INT32_MIN).astype(np.int64)


def doubling_high_multiply(a: ArrayLike, b: ArrayLike) -> Integers:
    """gemmlowp's SaturatingRoundingDoublingHighMul of two int32 values."""
    return _wide(np.minimum((_wide(a) * _wide(b) + 2**30) >> 31, INT32_MAX))


def rounding_shift_right(values: ArrayLike, exponent: ArrayLike) -> Integers:
    """gemmlowp's RoundingDivideByPOT: values / 2**exponent, ties away from zero."""
    values, exponent = _wide(values), _wide(exponent)
    return _wide((values + ((1 << exponent) >> 1) - ((values < 0) & (exponent > 0))) >> exponent)


def scale_double(values: ArrayLike, multiplier: ArrayLike, shift: ArrayLike) -> Integers:
    """TFLite's MultiplyByQuantizedMultiplier of an int32."""
    return rounding_shift_right(_high_half(values, multiplier, shift), np.maximum(-_wide(shift), 0))


def scale_double_up(values: ArrayLike, multiplier: ArrayLike, shift: ArrayLike) -> Integers:
    right = np.maximum(-_wide(shift), 0)
    return _wide((_high_half(values, multiplier, shift) + ((1 << right) >> 1)) >> right)


def scale_single(values: ArrayLike, multiplier: ArrayLike, shift: ArrayLike) -> Integers:
    right = 31 - np.minimum(_wide(shift), 30)
    return wrap_int32((_wide(values) * _wide(multiplier) + (1 << (right - 1))) >> right)


def scale_q15(values: ArrayLike, multiplier: ArrayLike, shift: ArrayLike) -> Integers:
    """TFLite's MultiplyByQuantizedMultiplier of an int64."""
    reduced, half, right = q15_constants(multiplier, shift)
    return wrap_int32((_wide(values) * reduced + half) >> right)


def q15_constants(multiplier: ArrayLike, shift: ArrayLike) -> tuple[Integers, Integers, Integers]:
    """What `scale_q15` multiplies by, adds, and shifts right by."""
    right = 15 - _wide(shift)
    return np.minimum((_wide(multiplier) + 2**15) >> 16, 2**15 - 1), 1 << ((right - 1) & 63), right & 63


def scale_f64(values: ArrayLike, real: ArrayLike) -> Integers:
    with np.errstate(all="ignore"):
        return truncate_to_int32(round_half_away(_wide(values) * np.asarray(real, np.float64)))


def scale_f32(values: ArrayLike, real: ArrayLike) -> Integers:
    """Saturates well inside int32, so that adding a zero point cannot wrap."""
    with np.errstate(all="ignore"):
        scaled = _wide(values).astype(np.float32) * np.asarray(real, np.float32)
    return _wide(np.rint(np.fmin(np.fmax(scaled, -(2**30)), 2**30)))


_FIXED_POINT_RULES = {
    Rounding.DOUBLE: scale_double,
    Rounding.DOUBLE_UP: scale_double_up,
    Rounding.SINGLE: scale_single,
    Rounding.Q15: scale_q15,
}


def rescale(values: ArrayLike, real: ArrayLike, rule: Rounding = Rounding.DOUBLE) -> Integers:
    """values * real, rounded by the rule."""
    if rule in _FIXED_POINT_RULES:
        return _FIXED_POINT_RULES[rule](values, *quantize_multipliers(real))
    return scale_f64(values, real) if rule is Rounding.F64 else scale_f32(values, real)


@dataclass(frozen=True, eq=False)
class Requantization:
    """The way from accumulators to output codes."""

    rule: Rounding
    real: NDArray[np.float64]
    """One multiplier for each channel, which is the accumulators' last axis."""
    zero_point: int
    low: int
    high: int
    leftover: int = 0
    """This many last channels take DOUBLE instead, where a runtime finishes them outside its vector loop."""

    def apply(self, accumulators: ArrayLike) -> Integers:
        scaled = rescale(accumulators, self.real, self.rule)
        if self.leftover:
            last = slice(-self.leftover, None)
            scaled[..., last] = rescale(_wide(accumulators)[..., last], self.real[last])
        codes = wrap_int32(scaled + self.zero_point)
        return _wide(np.minimum(np.maximum(codes, self.low), self.high))


def _high_half(values: ArrayLike, multiplier: ArrayLike, shift: ArrayLike) -> Integers:
    # The processor takes a 32-bit shift's count modulo 32.
    left = np.maximum(_wide(shift), 0) & 31
    return doubling_high_multiply(wrap_int32(_wide(values) << left), multiplier)


def _wide(values: ArrayLike) -> Integers:
    return np.asarray(values).astype(np.int64, copy=False)
