"""Formulas that turn real values into quantized ones and back."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import Number
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.rounding import INT32_MIN
from ruyi.engine.kernels.routines.rescaling import nearest_even

# Adding this and truncating is C's round. A whole half would also carry 0.49999997 up to 1.
_JUST_UNDER_HALF = float(np.nextafter(np.float32(0.5), np.float32(0)))


class Convention(Enum):
    TFLITE = 0
    """Ties go away from zero. NaN and what overflows an int32 wrap."""
    ONNX = 1
    """Ties go to even. NaN gives the lowest value."""
    NEAREST = 2
    """As `Quantization.quantize`: ties go away from zero, and NaN gives the zero point."""


def nearest_away(real: Value) -> Value:
    """float32 to int32, for values that fit."""
    return (real + real.like(_JUST_UNDER_HALF).call("copysign", real)).astype(np.int32)


class Dequantize(NamedTuple):
    scale: Number
    zero_point: Number

    def __call__(self, codes: Value) -> Value:
        real: Value = (codes.astype(np.float32) - self.zero_point) * self.scale
        return real


class Quantize(NamedTuple):
    """To 8 or 16 bits."""

    scale: Number
    zero_point: Number
    dtype: np.dtype[Any]
    convention: Convention

    def __call__(self, real: Value) -> Value:
        steps: Value = real / self.scale
        zero_point, limits = Value.of(self.zero_point), np.iinfo(self.dtype)
        if self.convention is Convention.TFLITE:
            whole: Value = (abs(steps) < 2.0**31).choose(nearest_away(steps), INT32_MIN)
            return (whole + zero_point).clamp(limits.min, limits.max).astype(self.dtype)
        low, high = (Value.of(limit) - zero_point for limit in (limits.min, limits.max))
        if self.convention is Convention.ONNX:
            whole = nearest_even((steps > low).choose(steps, low).minimum(high))
        else:
            whole = nearest_away(steps.equals(steps).choose(steps, 0).clamp(low, high))
        return (whole + zero_point).astype(self.dtype)


class Stored(NamedTuple):
    """The real values that quantizing leaves."""

    quantize: Quantize

    def __call__(self, real: Value) -> Value:
        return Dequantize(self.quantize.scale, self.quantize.zero_point)(self.quantize(real))


class Rounded(NamedTuple):
    """The same, as if the range from `low` to `high` had no ends."""

    stored: Stored
    low: Number
    high: Number

    def __call__(self, real: Value) -> Value:
        return real + (self.stored(real) - real.clamp(self.low, self.high))


class ThroughFloat(NamedTuple):
    """A float formula between quantized operands and a quantized result."""

    operands: tuple[Dequantize, ...]
    formula: Any
    result: Quantize

    def __call__(self, *codes: Value) -> Value:
        return self.result(self.formula(*(real(values) for real, values in zip(self.operands, codes, strict=True))))


class Cast(NamedTuple):
    """Of integers, or between floats."""

    dtype: np.dtype[Any]

    def __call__(self, values: Value) -> Value:
        return values.astype(self.dtype)
