"""Signal and error as sums of squares, which add up over samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.routines.summaries import energies

_LARGEST_ERROR = 1e30


@dataclass(frozen=True, eq=False)
class Noise:
    """Sums of squares, one for each tensor that was measured. Adding merges samples."""

    signal: Array
    error: Array

    @classmethod
    def of(cls, expected: Iterable[Array], actual: Iterable[Array]) -> "Noise":
        with np.errstate(all="ignore"):
            sums = [whole_energies(one, other) for one, other in zip(expected, actual, strict=True)]
        signal, error = bounded(np.array(sums, np.float64)).reshape(-1, 2).T
        return cls(signal, error)

    def __add__(self, other: "Noise") -> "Noise":
        return Noise(self.signal + other.signal, self.error + other.error)

    @property
    def ratio(self) -> float:
        """Error power over signal power. Each tensor counts alike, so that boxes cannot drown scores."""
        alive = self.signal > 0
        return float(np.mean(self.error[alive] / self.signal[alive])) if alive.any() else 0.0

    @property
    def sqnr_db(self) -> float:
        return decibels(self.ratio)


def decibels(ratio: float) -> float:
    """The SQNR for a ratio of error power to signal power."""
    return -10 * math.log10(ratio) + 0.0 if ratio > 0 else math.inf


def bounded(sums: Array) -> Array:
    return np.where(np.isfinite(sums), sums, _LARGEST_ERROR)


def whole_energies(expected: Array, actual: Array) -> tuple[float, float]:
    """Where the shapes differ, all of the signal is error."""
    one = np.asarray(expected, np.float32)
    return energies(one, np.asarray(actual, np.float32) if actual.shape == one.shape else np.zeros_like(one))
