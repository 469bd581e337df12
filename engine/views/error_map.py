"""Every layer's SQNR on every sample, as one picture."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison
from ruyi.engine.analysis.comparison.layer_verdict import CUMULATIVE_DB, ISOLATED_DB
from ruyi.engine.graph import Array

Measure = Literal["isolated", "cumulative"]
CALM_DB = 40.0


@dataclass(frozen=True, eq=False)
class ErrorMap:
    layers: tuple[LayerComparison, ...]
    samples: tuple[int, ...]
    """The index of each row's sample."""
    sqnrs: Array
    """Samples x layers, in dB. NaN where there is none."""
    noisy_db: float
    """Below this, a layer is in trouble."""

    def worst_in(self, rows: slice, columns: slice) -> tuple[int, int]:
        """The row and column of the lowest SQNR."""
        part = self.sqnrs[rows, columns]
        row, column = np.unravel_index(np.where(np.isnan(part), np.inf, part).argmin(), part.shape)
        return rows.start + int(row), columns.start + int(column)

    def pooled(self, height: int, width: int) -> Array:
        """No larger than this. Cells that share a pixel give the worst of them, so that one bad sample still shows."""
        pooled = self.sqnrs
        for axis, room in enumerate((height, width)):
            if (count := pooled.shape[axis]) > room:
                pooled = np.fmin.reduceat(pooled, np.arange(room) * count // room, axis)
        return pooled


def error_map(comparison: Comparison, measure: Measure, *, worst_first: bool = False) -> ErrorMap | None:
    """The worst sample is the one with the lowest cumulative SQNR in the last layer."""
    if not comparison.by_sample or not comparison.layers:
        return None
    places = {pair.candidate: place for place, pair in enumerate(comparison.pairing.pairs)}
    columns = [places[row.pair.candidate] for row in comparison.layers]
    rows = sorted(
        comparison.by_sample, key=lambda row: float(row.cumulative[columns[-1]]) if worst_first else row.index
    )
    sqnrs = np.array([getattr(row, measure)[columns] for row in rows], np.float32)
    limits = ISOLATED_DB if measure == "isolated" else CUMULATIVE_DB
    return ErrorMap(comparison.layers, tuple(row.index for row in rows), sqnrs, limits["warning"])
