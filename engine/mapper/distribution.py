"""What is known of a tensor's values after any number of samples, and the range to quantize it with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph import Array
from ruyi.engine.kernels.routines.histogram import count_bins
from ruyi.engine.kernels.routines.summaries import ranges
from ruyi.engine.mapper.job import METHODS, Method
from ruyi.engine.support.errors import RuyiError

Range = tuple[float, float]

_SIDE = 2048
"""Histogram bins on each side of zero."""
_LOWEST_EXPONENT = -100
_CANDIDATES = 128


def check_method(method: str, percentile: float) -> None:
    if method not in METHODS:
        raise RuyiError(f"there is no calibration method '{method}'", f"Choose one of {', '.join(METHODS)}.")
    if not 50 < percentile <= 100:
        raise RuyiError(f"the percentile is {percentile:g}", "Give one above 50 and up to 100, such as 99.99.")


@dataclass(frozen=True, eq=False)
class Distribution:
    """Of finite values only. Merging is exact, so the order of the samples never matters."""

    low: float = math.inf
    high: float = -math.inf
    count: int = 0
    not_finite: int = 0
    histogram: NDArray[np.int64] | None = None
    """Equal bins across -2**exponent to 2**exponent. Zeros, which every scale holds exactly, are left out."""

    @classmethod
    def of(cls, array: Array, *, histogram: bool = True) -> "Distribution":
        limits = (float(array.min()), float(array.max())) if array.size else (math.inf, -math.inf)
        return cls._within([array], [limits], histogram)[0]

    @classmethod
    def of_each(cls, arrays: Sequence[Array], *, histogram: bool) -> list["Distribution"]:
        """As `of`, for float32 arrays. Threads would queue for the GIL between NumPy's calls."""
        return cls._within(arrays, ranges(arrays).tolist() if arrays else (), histogram)

    @classmethod
    def _within(cls, arrays: Sequence[Array], limits: Sequence[Range], histogram: bool) -> list["Distribution"]:
        plain = {at: ends for at, ends in enumerate(limits) if math.isfinite(ends[0]) and math.isfinite(ends[1])}
        counts: dict[int, Array] = {}
        if histogram and plain:
            gains = [math.ldexp(_SIDE, -_exponent(*ends)) for ends in plain.values()]
            counts.update(zip(plain, count_bins([arrays[at] for at in plain], gains, _SIDE), strict=True))
        return [
            cls(*plain[at], array.size, 0, counts.get(at)) if at in plain else cls._of_finite(array, histogram)
            for at, array in enumerate(arrays)
        ]

    @classmethod
    def _of_finite(cls, values: Array, histogram: bool) -> "Distribution":
        finite = values[np.isfinite(values)]
        found = cls.of(finite, histogram=histogram) if finite.size else cls()
        return replace(found, not_finite=values.size - finite.size)

    def merged(self, other: "Distribution") -> "Distribution":
        low, high, histogram = min(self.low, other.low), max(self.high, other.high), None
        if not (self.count and other.count):
            histogram = self.histogram if self.count else other.histogram
        elif self.histogram is not None and other.histogram is not None:
            histogram = self._widened(exponent := _exponent(low, high)) + other._widened(exponent)
        return Distribution(low, high, self.count + other.count, self.not_finite + other.not_finite, histogram)

    def range(self, method: Method = "minmax", percentile: float = 99.99, bits: int = 8) -> Range:
        """For codes with a zero point. It always includes zero."""
        low, high = min(self.low, 0.0), max(self.high, 0.0)
        if method == "minmax" or not self._counts().any():
            return low, high
        if method == "kl":
            limit = self._least_divergence(2**bits if low == 0 or high == 0 else 2 ** (bits - 1))
            return max(low, -limit), min(high, limit)
        below, above = self._sides()
        if method == "percentile":
            spare = self.count * (1 - percentile / 100)
            return max(low, -self._leaving(below, spare)), min(high, self._leaving(above, spare))
        lows, low_errors = self._clipping_errors(below, -low)
        highs, high_errors = self._clipping_errors(above, high)
        steps = np.add.outer(lows, highs) / (2**bits - 1)
        errors = np.add.outer(low_errors, high_errors) + steps**2 / 12 * self._counts().sum()
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        return -float(lows[row]), float(highs[column])

    def magnitude(self, method: Method = "minmax", percentile: float = 99.99, bits: int = 8) -> float:
        """The largest absolute value to keep, for codes that are symmetric around zero."""
        largest = max(-self.low, self.high, 0.0)
        if method == "minmax" or not self._counts().any():
            return largest
        if method == "kl":
            return min(largest, self._least_divergence(2 ** (bits - 1)))
        folded = np.add(*self._sides())
        if method == "percentile":
            return min(largest, self._leaving(folded, self.count * (1 - percentile / 100)))
        limits, errors = self._clipping_errors(folded, largest)
        return float(limits[np.argmin(errors + (limits / (2 ** (bits - 1) - 1)) ** 2 / 12 * folded.sum())])

    @property
    def _bin_width(self) -> float:
        return math.ldexp(1 / _SIDE, _exponent(self.low, self.high))

    def _counts(self) -> NDArray[np.int64]:
        if self.histogram is None and self.count:
            raise ValueError("only min-max works without a histogram")
        return np.zeros(2 * _SIDE, np.int64) if self.histogram is None else self.histogram

    def _sides(self) -> tuple[Array, Array]:
        """The negative and the positive bins, each counted from zero outwards."""
        return self._counts()[:_SIDE][::-1], self._counts()[_SIDE:]

    def _widened(self, exponent: int) -> Array:
        factor = min(2 ** (exponent - _exponent(self.low, self.high)), _SIDE)
        if factor == 1:
            return self._counts()
        counts, half = np.zeros(2 * _SIDE, np.int64), _SIDE // factor
        counts[_SIDE - half : _SIDE + half] = np.einsum("ij->i", self._counts().reshape(-1, factor))
        return counts

    def _leaving(self, side: Array, spare: float) -> float:
        """The nearest bin edge with at most `spare` values beyond it. A side with values is never cut away whole."""
        bins = int(np.count_nonzero(np.cumsum(side[::-1]) > spare))
        return max(bins, 1) * self._bin_width

    def _clipping_errors(self, side: Array, end: float) -> tuple[Array, Array]:
        """Limits to try up to `end`, each with the squared error of clipping there."""
        limits = np.linspace(end, end / _CANDIDATES, _CANDIDATES)
        filled = np.flatnonzero(side)
        centres = np.minimum((filled + 0.5) * self._bin_width, end)
        return limits, np.maximum(centres - limits[:, None], 0) ** 2 @ side[filled]

    def _least_divergence(self, levels: int) -> float:
        """The limit at which `levels` codes lose the least information about the clipped magnitudes."""
        counts: Array = np.trim_zeros(np.add(*self._sides()).astype(np.float64), "b")
        if counts.size <= levels:
            return float(counts.size * self._bin_width)
        ends = np.linspace(counts.size, levels, _CANDIDATES).astype(int)
        return float(ends[np.argmin([_divergence(counts, end, levels) for end in ends])] * self._bin_width)


def _exponent(low: float, high: float) -> int:
    largest = max(-low, high)
    return max(math.frexp(largest)[1], _LOWEST_EXPONENT) if largest else _LOWEST_EXPONENT


def _divergence(counts: Array, end: int, levels: int) -> float:
    """Kullback-Leibler, from the histogram clipped at bin `end` to what is left of it in `levels` codes."""
    clipped = counts[:end].copy()
    clipped[-1] += counts[end:].sum()
    filled = clipped > 0
    codes = (np.arange(end) * levels // end)[filled]
    coarse = np.bincount(codes, counts[:end][filled])[codes] / np.bincount(codes)[codes]
    # Both are shares of all values, so that a limit which clips nearly everything into one bin cannot look perfect.
    return float(np.sum(clipped[filled] * np.log(clipped[filled] / np.maximum(coarse, 1e-4))))
