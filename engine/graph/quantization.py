"""How a tensor's stored codes stand for real values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
        scales = np.array(scale, np.float32).reshape(-1)
        zero_points = np.broadcast_to(np.array(zero_point, np.int64).reshape(-1), scales.shape).copy()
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
        scales, zero_points = self._broadcast(codes.ndim)
        # float32 holds every 8- and 16-bit code exactly; wider codes need float64.
        wide = np.float32 if codes.itemsize <= 2 else np.float64
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray((codes.astype(wide) - zero_points.astype(wide)) * scales, np.float32)

    def quantize(self, real: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
        """The nearest codes, ties away from zero, clamped to the type. NaN becomes the zero point."""
        scales, zero_points = self._broadcast(real.ndim)
        limits = np.iinfo(dtype)
        wide = np.float32 if limits.bits <= 16 else np.float64
        with np.errstate(all="ignore"):
            steps = np.nan_to_num(np.asarray(real, wide) / scales.astype(wide)).astype(np.float64)
        codes = np.trunc(steps + np.copysign(0.5, steps)) + zero_points
        highest = limits.max if limits.bits < 64 else np.nextafter(float(limits.max), 0)
        return np.asarray(np.clip(codes, limits.min, highest)).astype(dtype)

    def limits(self, dtype: np.dtype[Any]) -> tuple[float, float]:
        """The lowest and highest real values that the codes reach."""
        codes = np.iinfo(dtype)
        scales, zero_points = self.scales.astype(np.float64), self.zero_points.astype(np.float64)
        return float(((codes.min - zero_points) * scales).min()), float(((codes.max - zero_points) * scales).max())

    def saturated(self, codes: NDArray[Any]) -> NDArray[np.bool_]:
        """Where values sit on an end code. An end code that means zero, as after a ReLU, does not count."""
        limits = np.iinfo(codes.dtype)
        _, zero_points = self._broadcast(codes.ndim)
        return np.asarray(((codes == limits.min) | (codes == limits.max)) & (codes != zero_points))

    def describe(self) -> str:
        if self.per_channel:
            return f"{self.scales.size} scales from {self.scales.min():.4g} to {self.scales.max():.4g}"
        return f"scale {self.scale:.6g}, zero point {self.zero_point}"

    def same_as(self, other: "Quantization | None") -> bool:
        return (
            other is not None
            and type(other) is type(self)
            and np.array_equal(self.scales, other.scales)
            and np.array_equal(self.zero_points, other.zero_points)
            and (not self.per_channel or self.axis == other.axis)
        )

    def _broadcast(self, rank: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)] if self.per_channel else []
        return self.scales.reshape(shape), self.zero_points.reshape(shape)
