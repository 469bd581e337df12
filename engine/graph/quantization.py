"""How a tensor's stored codes stand for real values."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Quantization:
    """real = scale * (code - zero_point), with one pair for the tensor or one for each index of `axis`.

    Other number formats subclass this and override the conversions.
    """

    scales: NDArray[np.float32]
    zero_points: NDArray[np.int64]
    axis: int = 0

    @classmethod
    def of(cls, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int = 0) -> "Quantization":
        with np.errstate(over="ignore"):
            scales = np.array(scale, np.float32).reshape(-1)
        zero_points = np.empty(scales.shape, np.int64)
        zero_points[...] = np.array(zero_point, np.int64).reshape(-1)
        return cls(scales, zero_points, axis)

    @property
    def per_channel(self) -> bool:
        return self.scales.size > 1

    @property
    def scale(self) -> float:
        return float(self.scales[0])

    @property
    def zero_point(self) -> int:
        return int(self.zero_points[0])

    def dequantize(self, codes: NDArray[Any]) -> NDArray[np.float32]:
        scales, zero_points = self._broadcast(codes.ndim, codes.dtype)
        real = np.array(codes, _working_type(codes.dtype))
        with np.errstate(over="ignore", invalid="ignore"):
            real -= zero_points
            real *= scales
            return real.astype(np.float32, copy=False)

    def quantize(self, real: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """The nearest codes, ties away from zero, clamped to the type. NaN becomes the zero point."""
        scales, zero_points = self._broadcast(real.ndim, dtype)
        wide, (lowest, highest) = _working_type(dtype), _code_range(dtype)
        with np.errstate(all="ignore"):
            steps = np.array(real, wide)
            steps /= scales
            steps[np.isnan(steps)] = 0
            # Adding a whole half would carry the value just under a tie over it.
            steps += np.copysign(np.nextafter(wide(0.5), wide(0)), steps)
            np.trunc(steps, out=steps)
            steps += zero_points
        # float64 rounds the highest int64 up, out of range.
        highest_held = highest if highest < 2**53 else math.nextafter(highest, 0)
        return np.asarray(steps.clip(wide(lowest), wide(highest_held), out=steps).astype(dtype))

    def limits(self, dtype: np.dtype[Any]) -> tuple[float, float]:
        """The lowest and highest real values that the codes reach."""
        codes = np.iinfo(dtype)
        scales, zero_points = self.scales.astype(np.float64), self.zero_points.astype(np.float64)
        return float(((codes.min - zero_points) * scales).min()), float(((codes.max - zero_points) * scales).max())

    def saturated(self, codes: NDArray[Any]) -> NDArray[np.bool_]:
        """Where values sit at an end of the range. An end code that means zero, as after a ReLU, does not count."""
        lowest, highest = _code_range(codes.dtype)
        if not self.per_channel and self.zero_point in (lowest, highest):
            return np.asarray(codes == lowest + highest - self.zero_point)
        at_an_end = (codes == lowest) | (codes == highest)
        return np.asarray(
            at_an_end & (codes != self._broadcast(codes.ndim, codes.dtype)[1]) if self.per_channel else at_an_end
        )

    def describe(self) -> str:
        if self.per_channel:
            return phrase("{0} scales from {1:.4g} to {2:.4g}", self.scales.size, self.scales.min(), self.scales.max())
        return phrase("scale {0:.6g}, zero point {1}", self.scale, self.zero_point)

    def same_as(self, other: "Quantization | None") -> bool:
        return (
            other is not None
            and type(other) is type(self)
            and self.scales.tolist() == other.scales.tolist()
            and self.zero_points.tolist() == other.zero_points.tolist()
            and (not self.per_channel or self.axis == other.axis)
        )

    def _broadcast(self, rank: int, dtype: np.dtype[Any]) -> tuple[Any, Any]:
        """In types with which NumPy keeps the other operand's, which is quicker: plain numbers for one pair."""
        if not self.per_channel:
            return self.scale, self.zero_point
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return self.scales.reshape(shape), self.zero_points.astype(_working_type(dtype)).reshape(shape)


def flip_sign(codes: NDArray[Any]) -> NDArray[Any]:
    """Bytes of int8 as the uint8 for the same values, or the reverse, without changing their type."""
    return (codes.view(np.uint8) ^ 0x80).view(codes.dtype)


def are_codes(values: NDArray[Any]) -> bool:
    """Whole numbers that 16 bits can hold."""
    return bool(values.size and np.array_equal(values, np.rint(values)) and np.abs(values).max() < 2**16)


def _working_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """float32 holds every 8- and 16-bit code exactly."""
    return np.float32 if np.dtype(dtype).itemsize <= 2 else np.float64


@cache
def _code_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    limits = np.iinfo(dtype)
    return limits.min, limits.max
