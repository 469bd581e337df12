"""Formulas of float32 values. Each is within a few last bits of its function, and keeps NaN."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import Number
from ruyi.engine.kernels.native.lanes import LANES, Value, instruction
from ruyi.engine.kernels.native.processor import processor

_ROUNDER = 1.5 * 2**23
"""Adding it rounds a small float32 to a whole number, which its low bits then hold."""
_LOG_2_HIGH = 0.693359375
_LOWEST_EXPONENT = -87.0
"""Below it a power is taken for 0: it would soon be subnormal, which the processor is very slow to make."""

_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(8))
_TANH_SERIES = 1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835, -1382 / 155925
_ERF_SERIES = tuple((-1) ** n * 2 / math.sqrt(math.pi) / math.factorial(n) / (2 * n + 1) for n in range(7))


def _erfc_fit() -> list[float]:
    """erfc(x) * exp(x * x) / t as a polynomial in t - 0.6, where t = 2 / (2 + x), for x from 0 to 10."""
    places = 7 / 12 + 5 / 12 * np.cos(np.pi * (np.arange(11) + 0.5) / 11)
    values = [math.erfc(2 / t - 2) * math.exp((2 / t - 2) ** 2) / t for t in places]
    return list(np.linalg.solve(np.vander(places - 0.6, increasing=True), values))


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """The constant term comes first."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.times_plus(x, coefficient)
    return total


def exp(x: Value) -> Value:
    """2**n times a series in what is left."""
    bounded = x.clamp(_LOWEST_EXPONENT, 89)
    rounded = bounded.times_plus(math.log2(math.e), _ROUNDER)
    n = rounded - _ROUNDER
    series = polynomial(n.times_plus(_LOG_2_HIGH - math.log(2), n.times_plus(-_LOG_2_HIGH, bounded)), _EXP_SERIES)
    if processor().avx512 and x.lanes == LANES:
        every_lane, as_set = Value.of(-1, np.int16), Value.of(4, np.int32)
        power = instruction("x86.avx512.mask.scalef.ps.512", np.float32, LANES, series, n, n, every_lane, as_set)
    else:
        whole = rounded.view(np.int32) - int(np.float32(_ROUNDER).view(np.int32))
        # In two factors, because 2**128 is no float32.
        first, second = ((part + 127 << 23).view(np.float32) for part in (whole >> 1, whole - (whole >> 1)))
        power = series * first * second
    return (x < _LOWEST_EXPONENT).choose(x.like(0), power)


def logistic(x: Value) -> Value:
    return x.like(1) / (exp(-x) + 1)


def tanh(x: Value) -> Value:
    far = (x.like(1) - x.like(2) / (exp(abs(x).minimum(20) * 2) + 1)).call("copysign", x)
    return (abs(x) < 0.35).choose(x * polynomial(x * x, _TANH_SERIES), far)


def _tail(distance: Value) -> Value:
    """erfc, of a value that is not negative."""
    t = distance.like(2) / (distance + 2)
    return t * polynomial(t - 0.6, _erfc_fit()) * exp((distance > 9).choose(distance.like(-99), -distance * distance))


def erf(x: Value) -> Value:
    return (abs(x) < 0.5).choose(x * polynomial(x * x, _ERF_SERIES), (-_tail(abs(x)) + 1).call("copysign", x))


def gelu(x: Value) -> Value:
    tail = _tail(abs(x) * math.sqrt(0.5))
    return x * 0.5 * (x < 0).choose(tail, -tail + 2)


def approximate_gelu(x: Value) -> Value:
    return x * 0.5 * (tanh((x * x * x).times_plus(0.044715, x) * math.sqrt(2 / math.pi)) + 1)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "ABS": abs,
    "ADD": Value.__add__,
    "APPROXIMATE_GELU": approximate_gelu,
    "DIV": Value.__truediv__,
    "ERF": erf,
    "EXP": exp,
    "GELU": gelu,
    "HARD_SWISH": lambda x: x * (x + 3).clamp(0, 6) / 6,
    "IDENTITY": lambda x: x,
    "LOGISTIC": logistic,
    "MAXIMUM": lambda a, b: a.call("maximum", b),
    "MINIMUM": lambda a, b: a.call("minimum", b),
    "MUL": Value.__mul__,
    "NEG": Value.__neg__,
    "PRELU": lambda x, slope: x.maximum(0) + x.minimum(0) * slope,
    "RSQRT": lambda x: x.like(1) / x.call("sqrt"),
    "SQRT": lambda x: x.call("sqrt"),
    "SQUARE": lambda x: x * x,
    "SQUARED_DIFFERENCE": lambda a, b: (a - b) * (a - b),
    "SUB": Value.__sub__,
    "TANH": tanh,
}


class Function(NamedTuple):
    """One of `FUNCTIONS`, and the bounds of its result."""

    name: str
    low: Number = -math.inf
    high: Number = math.inf

    def __call__(self, *operands: Value) -> Value:
        return FUNCTIONS[self.name](*operands).clamp(self.low, self.high)


class LeakyRelu(NamedTuple):
    slope: Number

    def __call__(self, x: Value) -> Value:
        return (x > 0).choose(x, x * self.slope)
