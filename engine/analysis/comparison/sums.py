"""A comparison while its samples are added up. Most layers' sums lie in one array, and add without a step for each."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.comparison.comparison import WORST_SAMPLES, Comparison, LayerComparison
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.graph import Array
from ruyi.engine.kernels.routines.statistics import LARGEST_ERROR, ROWS

ABSENT = -1


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where each layer's tables lie. Each has the form of a `summing_plan`'s result."""

    rows: tuple[LayerComparison, ...]
    """With no figures."""
    starts: Array
    """Of the cumulative tables, then of the isolated ones or `ABSENT`."""
    columns: Array
    sizes: Array
    length: int

    @cached_property
    def key(self) -> bytes:
        """Equal for those that other threads and machines have made alike."""
        return np.vstack([[row.pair.candidate for row in self.rows], self.starts, self.columns, self.sizes]).tobytes()

    @cached_property
    def peaks(self) -> Array:
        """The places that merge by their maximum."""
        found = np.zeros(self.length, bool)
        for layer in range(len(self.rows)):
            for table in self.tables(found, layer):
                table[LARGEST_ERROR] = True
        return np.flatnonzero(found)

    def tables(self, sums: Array, layer: int) -> list[Array]:
        size = ROWS * int(self.columns[layer])
        return [sums[at : at + size].reshape(ROWS, -1) for at in self.starts[:, layer].tolist() if at != ABSENT]

    def totals(self, sums: Array, row: int) -> Array:
        """From samples x length to samples x 2 x layers. What is `ABSENT` means nothing."""
        return sums[:, self.starts + (row + 1) * self.columns - 1]


@dataclass(frozen=True, eq=False)
class LayerSums:
    arrangement: Arrangement
    sums: Array
    samples: Array
    """How many each layer has."""
    worst: Array
    """For each layer, SQNR + 1j * sample, since NumPy sorts those as pairs. NaN fills up."""

    @classmethod
    def of(cls, arrangement: Arrangement, sums: Array, sqnrs: Array, samples: Array) -> "LayerSums":
        """From a row for each sample. Where its cumulative SQNR is NaN, a layer is left out and its sums are 0."""
        worst = sqnrs.T.astype(np.complex128)
        worst.imag = samples
        total = sums[0]
        if len(sums) > 1:
            total = sums.sum(axis=0)
            total[arrangement.peaks] = sums[:, arrangement.peaks].max(axis=0)
        return cls(arrangement, total, np.count_nonzero(~np.isnan(sqnrs), axis=0), np.sort(worst)[:, :WORST_SAMPLES])

    def __add__(self, other: "LayerSums") -> "LayerSums":
        with np.errstate(all="ignore"):
            sums = self.sums + other.sums
        peaks = self.arrangement.peaks
        sums[peaks] = np.maximum(self.sums.take(peaks), other.sums.take(peaks))
        worst = np.sort(np.hstack([self.worst, other.worst]))[:, :WORST_SAMPLES]
        return LayerSums(self.arrangement, sums, self.samples + other.samples, worst)

    def layers(self) -> tuple[LayerComparison, ...]:
        found, arrangement = [], self.arrangement
        for layer in np.flatnonzero(self.samples).tolist():
            row, count = arrangement.rows[layer], int(self.samples[layer])
            size, quantized = count * int(arrangement.sizes[layer]), row.tensor.quantization is not None
            stats = (Stats.of_sums(table, size, quantized=quantized) for table in arrangement.tables(self.sums, layer))
            worst = tuple((one.real, int(one.imag)) for one in self.worst[layer, :count].tolist())
            found.append(replace(row, cumulative=next(stats), isolated=next(stats, None), worst_samples=worst))
        return tuple(found)


@dataclass(frozen=True, eq=False)
class RunningComparison:
    rest: Comparison
    """Without the layers that are in `sums`."""
    sums: LayerSums | None = None
    own_losses: dict[int, float] = field(default_factory=dict)
    """By output."""

    def __add__(self, other: "RunningComparison") -> "RunningComparison":
        rest, sums = self.rest, self.sums or other.sums
        if self.sums and other.sums:
            if self.sums.arrangement.key == other.sums.arrangement.key:
                sums = self.sums + other.sums
            else:  # The samples have other sizes.
                rest, sums = self._with_sums(), other.sums
        losses = {tensor: self.own_losses.get(tensor, 0.0) + loss for tensor, loss in other.own_losses.items()}
        return RunningComparison(rest + other.rest, sums, self.own_losses | losses)

    def whole(self) -> Comparison:
        found, losses = self._with_sums(), self.own_losses
        layers = (
            replace(row, own_loss=losses[row.pair.candidate]) if row.pair.candidate in losses else row
            for row in found.layers
        )
        return replace(found, layers=tuple(layers))

    def _with_sums(self) -> Comparison:
        return self.rest + Comparison(self.rest.pairing, self.sums.layers(), (), samples=0) if self.sums else self.rest
