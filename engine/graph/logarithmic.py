"""NNIE's number formats: logarithmic codes inside the engine, and 20.12 fixed point at its edges."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph.quantization import Quantization
from ruyi.engine.support.phrases import phrase

DELTA_STEPS = 128
"""A delta counts this many steps to the octave, whatever the width of the codes."""

_STEPS_PER_OCTAVE = {8: 16, 16: 128}
_LARGEST_MAGNITUDE = {8: 127, 16: 1407}
_OCTAVE_LIMIT = 100  # Keeps every code's value a normal float32.


@dataclass(frozen=True, eq=False)
class LogQuantization(Quantization):
    """A sign bit and a magnitude m, which stand for ±2^(m / steps + delta / 128). The sign bit alone is zero.

    `scale` is the smallest magnitude and `zero_point` the code of zero. Codes are unsigned.
    """

    bits: int = 8
    delta: int = 0
    """The vendor's `data_delta`."""

    @classmethod
    def from_delta(cls, delta: int, bits: int = 8) -> "LogQuantization":
        if bits not in _STEPS_PER_OCTAVE or abs(delta) > (_OCTAVE_LIMIT + 12) * DELTA_STEPS:
            raise ValueError(f"there are no {bits}-bit logarithmic values with the delta {delta}")
        smallest = np.array([2.0 ** (delta / DELTA_STEPS)], np.float32)
        return cls(smallest, np.array([1 << (bits - 1)], np.int64), bits=bits, delta=delta)

    @classmethod
    def covering(cls, peak: float, bits: int = 8) -> "LogQuantization":
        """The codes that the vendor's mapper picks for values up to this magnitude."""
        steps = _STEPS_PER_OCTAVE[bits]
        octaves = min(max(math.log2(peak), -_OCTAVE_LIMIT), _OCTAVE_LIMIT) if peak > 0 else 0.0
        # A peak that is itself a decoded code may have been rounded to just below its step.
        top = math.floor(steps * (octaves + 2e-7))
        return cls.from_delta((top - _LARGEST_MAGNITUDE[bits]) * (DELTA_STEPS // steps), bits)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"uint{self.bits}")

    @property
    def peak(self) -> float:
        return float(self.values[_LARGEST_MAGNITUDE[self.bits]])

    @cached_property
    def values(self) -> NDArray[np.float32]:
        """What each code stands for."""
        magnitudes = np.minimum(np.arange(self.zero_point), _LARGEST_MAGNITUDE[self.bits])
        positive = np.exp2(magnitudes / _STEPS_PER_OCTAVE[self.bits] + self.delta / DELTA_STEPS)
        return np.concatenate([positive, [0.0], -positive[1:]]).astype(np.float32)

    def dequantize(self, codes: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(self.values.take(codes, mode="wrap"))

    def quantize(self, real: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """The nearest code on the logarithmic scale. What is under half the smallest value, or NaN, becomes zero."""
        steps, flat = _STEPS_PER_OCTAVE[self.bits], np.ravel(real)
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN, which damaged weights can hold.
            exponent = np.abs(flat, dtype=np.float64)
        # Also keeps zeros and NaN from the logarithm, which is slow on them.
        np.fmax(exponent, self.scale / 4, out=exponent)
        np.log2(exponent, out=exponent)
        exponent *= steps
        exponent -= self.delta * steps / DELTA_STEPS
        # A negative value has no magnitude 0, since that code is zero: its scale starts one step higher.
        negative = flat < 0
        kept = exponent >= negative.astype(np.int16) - steps
        np.clip(np.rint(exponent, out=exponent), 0, _LARGEST_MAGNITUDE[self.bits], out=exponent)
        codes = np.maximum(exponent.astype(self.dtype), negative) * kept
        codes |= (negative | ~kept) * self.dtype.type(self.zero_point)
        return np.asarray(codes.astype(dtype, copy=False).reshape(np.shape(real)))

    def limits(self, dtype: np.dtype[Any]) -> tuple[float, float]:
        return -self.peak, self.peak

    def saturated(self, codes: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray((codes & (self.zero_point - 1)) >= _LARGEST_MAGNITUDE[self.bits])

    def describe(self) -> str:
        return phrase(
            "{0}-bit logarithmic, {1:.4g} to {2:.4g} (delta {3})", self.bits, self.scale, self.peak, self.delta
        )


@dataclass(frozen=True, eq=False)
class FixedPoint(Quantization):
    """int32 with a binary point. Values are cut toward zero, not rounded."""

    def dequantize(self, codes: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(np.multiply(codes, self.scales[0], dtype=np.float32))

    def quantize(self, real: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        counts = np.asarray(np.multiply(real, 1 / self.scale, dtype=np.float64))
        np.copyto(counts, 0, where=np.isnan(counts))
        return np.asarray(np.clip(counts, np.iinfo(dtype).min, np.iinfo(dtype).max, out=counts).astype(dtype))

    def describe(self) -> str:
        return phrase("20.12 fixed point")


FIXED_20_12 = FixedPoint(np.array([1 / 4096], np.float32), np.zeros(1, np.int64))


def quantization_record(quantization: Quantization) -> dict[str, Any]:
    """Any number format as JSON values, for the files that Ruyi stores."""
    if isinstance(quantization, LogQuantization):
        return {"kind": "logarithmic", "bits": quantization.bits, "delta": quantization.delta}
    if isinstance(quantization, FixedPoint):
        return {"kind": "20.12"}
    scales, zero_points = quantization.scales.tolist(), quantization.zero_points.tolist()
    return {"kind": "affine", "scales": scales, "zero_points": zero_points, "axis": quantization.axis}


def quantization_from_record(record: dict[str, Any]) -> Quantization:
    """Raises KeyError, TypeError or ValueError on a damaged record."""
    if record["kind"] == "logarithmic":
        return LogQuantization.from_delta(int(record["delta"]), int(record["bits"]))
    if record["kind"] == "20.12":
        return FIXED_20_12
    if record["kind"] == "affine":
        return Quantization.of(record["scales"], record["zero_points"], int(record["axis"]))
    raise ValueError(f"there is no number format '{record['kind']}'")
