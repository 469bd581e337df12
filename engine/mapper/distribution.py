"""What is known of a tensor's values after any number of samples, and the range to quantize it with."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    """Of finite values only."""

    low: float = math.inf
    high: float = -math.inf
    count: int = 0
    not_finite: int = 0
    histogram: NDArray[np.int64] | None = None
    """Equal bins across -2**exponent to 2**exponent. Zeros, which every scale holds exactly, are left out."""

    @classmethod
    def of(cls, array: Array, *, histogram: bool = True) -> "Distribution":
        limits = (float(array.min()), float(array.max())) if array.size else (math.inf, -math.inf)
        if all(map(math.isfinite, limits)):
            return cls(*limits, array.size, 0, _binned([array], [limits])[0] if histogram else None)
        finite = array[np.isfinite(array)]
        return replace(
            cls.of(finite, histogram=histogram) if finite.size else cls(), not_finite=array.size - finite.size
        )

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
        return math.ldexp(1 / _SIDE, int(_exponents((self.low, self.high))))

    def _counts(self) -> NDArray[np.int64]:
        if self.histogram is None and self.count:
            raise ValueError("only min-max works without a histogram")
        return np.zeros(2 * _SIDE, np.int64) if self.histogram is None else self.histogram

    def _sides(self) -> tuple[Array, Array]:
        """The negative and the positive bins, each counted from zero outwards."""
        return self._counts()[:_SIDE][::-1], self._counts()[_SIDE:]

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


@dataclass(frozen=True, eq=False)
class Distributions(Mapping[int, Distribution]):
    """By tensor index. They lie in columns, so that measuring and merging take no Python for each tensor."""

    tensors: tuple[int, ...]
    limits: Array
    """The least and the greatest value of each."""
    counts: Array
    """Of its finite values, and of the others."""
    histograms: Array | None = None

    @classmethod
    def of(cls, tensors: Sequence[int], values: Sequence[Array], *, histograms: bool) -> "Distributions":
        """As `Distribution.of`, for float32 arrays. Threads would queue for the GIL between NumPy's calls."""
        finite, counts = list(values), np.zeros((len(values), 2), np.int64)
        limits = ranges(values).astype(np.float64) if values else np.zeros((0, 2))
        for row in np.flatnonzero(np.isnan(limits[:, 0])).tolist():
            finite[row] = values[row][np.isfinite(values[row])]
            limits[row], counts[row, 1] = ranges([finite[row]])[0], values[row].size - finite[row].size
        counts[:, 0] = [array.size for array in finite]
        return cls(tuple(tensors), limits, counts, _binned(finite, limits) if histograms else None)

    @classmethod
    def joined(cls, parts: Sequence["Distributions"]) -> "Distributions":
        """Each is of other tensors."""
        if len(parts) == 1:
            return parts[0]
        limits, counts = np.vstack([part.limits for part in parts]), np.vstack([part.counts for part in parts])
        bins = [part.histograms for part in parts if part.histograms is not None]
        return cls(sum((part.tensors for part in parts), ()), limits, counts, np.vstack(bins) if bins else None)

    def merged(self, other: "Distributions") -> "Distributions":
        """Both are of the same tensors, or one is of none. It is exact, so the order of the samples never matters."""
        if not (self and other):
            return self or other
        assert self.tensors == other.tensors
        limits, histograms = np.maximum(self.limits, other.limits), None
        limits[:, 0] = np.minimum(self.limits[:, 0], other.limits[:, 0])
        if (ours := self.histograms) is not None and (theirs := other.histograms) is not None:
            histograms, gaps = ours + theirs, _exponents(self.limits) - _exponents(other.limits)
            for row in np.flatnonzero(gaps).tolist():
                wide, narrow = (ours, theirs) if gaps[row] > 0 else (theirs, ours)
                histograms[row] = wide[row] + _widened(narrow[row], abs(int(gaps[row])))
        return Distributions(self.tensors, limits, self.counts + other.counts, histograms)

    def __getitem__(self, tensor: int) -> Distribution:
        return self._each[tensor]

    def __iter__(self) -> Iterator[int]:
        return iter(self.tensors)

    def __len__(self) -> int:
        return len(self.tensors)

    @cached_property
    def _each(self) -> dict[int, Distribution]:
        bins = [None] * len(self) if self.histograms is None else self.histograms
        rows = zip(self.tensors, self.limits.tolist(), self.counts.tolist(), bins, strict=True)
        return {
            tensor: Distribution(low, high, finite, others, own if finite else None)
            for tensor, (low, high), (finite, others), own in rows
        }


def _exponents(limits: ArrayLike) -> Array:
    """For each pair of a least and a greatest value."""
    largest = np.multiply(limits, (-1.0, 1.0)).max(axis=-1)
    return np.where(largest > 0, np.maximum(np.frexp(largest)[1], _LOWEST_EXPONENT), _LOWEST_EXPONENT)


def _binned(arrays: Sequence[Array], limits: ArrayLike) -> Array:
    if not arrays:
        return np.zeros((0, 2 * _SIDE), np.int64)
    return count_bins(arrays, np.ldexp(float(_SIDE), -_exponents(limits)).tolist(), _SIDE)


def _widened(histogram: Array, doublings: int) -> Array:
    factor = min(2**doublings, _SIDE)
    counts, half = np.zeros(2 * _SIDE, np.int64), _SIDE // factor
    counts[_SIDE - half : _SIDE + half] = np.einsum("ij->i", histogram.reshape(-1, factor))
    return counts


def _divergence(counts: Array, end: int, levels: int) -> float:
    """Kullback-Leibler, from the histogram clipped at bin `end` to what is left of it in `levels` codes."""
    clipped = counts[:end].copy()
    clipped[-1] += counts[end:].sum()
    filled = clipped > 0
    codes = (np.arange(end) * levels // end)[filled]
    coarse = np.bincount(codes, counts[:end][filled])[codes] / np.bincount(codes)[codes]
    # Both are shares of all values, so that a limit which clips nearly everything into one bin cannot look perfect.
    return float(np.sum(clipped[filled] * np.log(clipped[filled] / np.maximum(coarse, 1e-4))))
