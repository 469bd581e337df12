"""Transcendental functions in fixed point, rounding step for step as gemmlowp and TFLite do.

A Qn number has n integer bits, a sign, and a fraction in the rest of its `bits`. Arrays hold them as int64.
"""

import math
from typing import TypeVar

import numpy as np

from ruyi.engine.kernels.rounding import INT32_MAX, Integers, rounding_shift_right

Raw = TypeVar("Raw", int, Integers)

_SQRT_HALF = round(math.sqrt(0.5) * 2**31)


def multiply(a: Raw, b: Raw | int, bits: int = 32) -> Raw:
    """Qm times Qn, as Q(m+n)."""
    return (a * b + (1 << (bits - 2))) >> (bits - 1)


def shift_left(values: Integers | int, count: Integers | int, bits: int = 32) -> Integers:
    """Saturates."""
    return np.asarray(np.minimum(np.maximum(values << count, -(1 << (bits - 1))), (1 << (bits - 1)) - 1))


def leading_zeros(values: Integers) -> Integers:
    """Of a 32-bit word."""
    return 32 - np.frexp(values)[1].astype(np.int64)


def _constant(real: float, integer_bits: int, bits: int) -> int:
    return round(real * (1 << (bits - 1 - integer_bits)))


def exp_of_negative(values: Integers, integer_bits: int, bits: int = 32) -> Integers:
    """Gives Q0: a Taylor series within a quarter, times a factor for each bit of what remains."""
    fraction_bits, one = bits - 1 - integer_bits, (1 << (bits - 1)) - 1
    quarter = 1 << (fraction_bits - 2)
    within = (values & (quarter - 1)) - quarter
    x = (within << integer_bits) + _constant(1 / 8, 0, bits)
    x2 = multiply(x, x, bits)
    higher = rounding_shift_right(multiply(x2, x2, bits), 2) + multiply(x2, x, bits)
    series = x + rounding_shift_right(multiply(higher, _constant(1 / 3, 0, bits), bits) + x2, 1)
    centre = _constant(math.exp(-1 / 8), 0, bits)
    result = np.minimum(centre + multiply(series, centre, bits), one)
    for exponent in range(-2, min(integer_bits, 5)):
        scaled = multiply(result, _constant(math.exp(-(2.0**exponent)), 0, bits), bits)
        result = np.where((within - values) >> (fraction_bits + exponent) & 1, scaled, result)
    return np.where(values == 0, one, np.where(values < -32 << fraction_bits, 0, result))


def _two_over_one_plus(values: Raw, bits: int) -> Raw:
    """From Q0 in [0, 1) to Q2, by three Newton steps."""
    half = (values + (1 << (bits - 1))) >> 1
    x = _constant(48 / 17, 2, bits) + multiply(half, _constant(-32 / 17, 2, bits), bits)
    for _ in range(3):
        x = x + (multiply(x, (1 << (bits - 3)) - multiply(half, x, bits), bits) << 2)
    return x


def one_over_one_plus(values: Integers, bits: int = 32) -> Integers:
    return shift_left(_two_over_one_plus(values, bits), 1, bits)


def reciprocal(values: Integers, integer_bits: int) -> tuple[Integers, Integers]:
    """(r, n) such that 1 / value = r / 2**n, with r in Q0."""
    zeros = leading_zeros(values)
    fraction = (values << zeros) - 2**31
    if values.size == 1:  # A classifier's one row: plain integers are many times faster than arrays.
        only = min(_two_over_one_plus(int(fraction.item()), 32) << 1, INT32_MAX)
        return np.full(values.shape, only, np.int64), integer_bits - zeros
    return one_over_one_plus(fraction), integer_bits - zeros


def logistic(values: Integers, integer_bits: int, bits: int = 32) -> Integers:
    """Gives Q0."""
    upper = one_over_one_plus(exp_of_negative(-np.abs(values), integer_bits, bits), bits)
    return np.where(values == 0, 1 << (bits - 2), np.where(values > 0, upper, (1 << (bits - 1)) - 1 - upper))


def tanh(values: Integers, integer_bits: int, bits: int = 32) -> Integers:
    """Gives Q0."""
    doubled = _two_over_one_plus(exp_of_negative(-np.abs(values), integer_bits + 1, bits), bits)
    return np.asarray(np.sign(values) * shift_left(doubled - (1 << (bits - 3)), 2, bits))


def inverse_sqrt(values: Integers) -> tuple[Integers, Integers]:
    """1 / sqrt(integer) as a multiplier and a shift, by five Newton steps in Q3."""
    safe = np.maximum(values, 2)
    pairs = (leading_zeros(safe) - 1) // 2 - 1
    normalized = np.where(pairs < 0, safe >> 2, safe << 2 * np.maximum(pairs, 0))
    half, x = rounding_shift_right(normalized >> 1, 1), np.full(values.shape, 1 << 28, np.int64)
    for _ in range(5):
        cube = shift_left(multiply(multiply(x, x), x), 6)
        x = shift_left(multiply(x, 3 << 27) - multiply(half, cube), 3)
    multiplier, shift = multiply(x, _SQRT_HALF) << np.maximum(pairs - 11, 0), np.minimum(pairs - 11, 0)
    return np.where(values <= 1, INT32_MAX, multiplier), np.where(values <= 1, 0, shift)


def log_of_at_least_one(values: Integers, integer_bits: int, result_bits: int) -> Integers:
    """Splits off a power of two, and takes a rational approximation around the fourth root of a half."""
    fraction_bits = 30 - result_bits
    quarter, root = 1 << (fraction_bits - 2), _constant(0.5**0.25, 0, 32)
    zeros, lower_zeros = leading_zeros(values), leading_zeros(multiply(values, _SQRT_HALF)) - 1
    r = np.minimum(shift_left(multiply(shift_left(values, zeros - 1), _SQRT_HALF), 1), shift_left(values, lower_zeros))
    power = np.maximum(
        ((integer_bits - zeros) << fraction_bits) + quarter, ((integer_bits - lower_zeros) << fraction_bits) - quarter
    )
    p, q = (r + root + 1) >> 1, 2 * (r - root)
    q2 = multiply(q, q)
    numerator = multiply(q, r) + multiply(multiply(q, q2), 117049297)
    denominator = multiply(p, 1057819769 + q + multiply(q2, 127690142)) + multiply(q, 638450708)
    ratio = multiply(rounding_shift_right(numerator, result_bits + 1), one_over_one_plus(denominator))
    return shift_left(multiply(power, _constant(math.log(2), 0, 32)) + ratio, 1)
