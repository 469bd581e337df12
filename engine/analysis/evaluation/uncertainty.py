"""How far a difference between two models on the same samples might be from that on all such samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.evaluation.precision import RECALLS, Precision, Ranking
from ruyi.engine.graph import Array

_Z_95, _Z_ONE_SIDED = 1.96, 1.645
_DRAWS = 200
_FEWEST_IMAGES = 5


@dataclass(frozen=True)
class Difference:
    value: float
    margin: float | None
    """Half of the 95% interval. None where too few samples hold the class."""

    @property
    def is_clear(self) -> bool:
        return self.margin is not None and abs(self.value) > self.margin

    @property
    def luck(self) -> float:
        """The loss that equal models would show one time in twenty."""
        return math.inf if self.margin is None else self.margin * _Z_ONE_SIDED / _Z_95


def accuracy_difference(first: Sequence[bool], second: Sequence[bool]) -> Difference:
    """Each says which samples a model has right. The interval is Agresti and Min's for paired proportions."""
    pairs = list(zip(first, second, strict=True))
    lost, won, count = pairs.count((True, False)), pairs.count((False, True)), len(pairs) + 2
    margin = _Z_95 * math.sqrt(lost + won + 1 - (won - lost) ** 2 / count) / count
    return Difference((won - lost) / len(pairs), margin if len(pairs) >= _FEWEST_IMAGES else None)


def precision_differences(first: Precision, second: Precision, images: int) -> dict[int | None, Difference]:
    """In AP@0.5, by category, and under None in its mean. The images are drawn again, the same for both models."""
    weights = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), _DRAWS).astype(np.float32)
    found: dict[int | None, Difference] = {}
    drawn, holding = [], set[int]()
    for key in first.classes.keys() & second.classes.keys():
        drawn.append(resampled_ap(second.rankings[key], weights) - resampled_ap(first.rankings[key], weights))
        own = set(first.rankings[key].object_images.tolist())
        holding |= own
        found[key] = Difference(second.classes[key].ap50 - first.classes[key].ap50, _margin(drawn[-1], len(own)))
    if drawn and first.classes.keys() == second.classes.keys():
        present = np.isfinite(drawn).sum(axis=0)
        means = np.nansum(drawn, axis=0)[present > 0] / present[present > 0]
        found[None] = Difference(second.mean.ap50 - first.mean.ap50, _margin(means, len(holding)))
    return found


def resampled_ap(ranking: Ranking, weights: Array) -> Array:
    """AP@0.5 for each row of `weights`, which says how often each image counts. NaN where no object is left."""
    objects = weights[:, ranking.object_images].sum(axis=1)
    hits = np.flatnonzero(ranking.right)
    counted = weights[:, ranking.images[: hits.max(initial=-1) + 1]]
    right = counted[:, hits].cumsum(axis=1, dtype=np.float64)
    precision = right / np.maximum(counted.cumsum(axis=1)[:, hits], 1)
    best_ahead = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    reached = np.searchsorted(RECALLS, right / np.maximum(objects, 1)[:, None], side="right")
    areas = (best_ahead * np.diff(reached, axis=1, prepend=0)).sum(axis=1) / len(RECALLS)
    return np.where(objects > 0, areas, np.nan)


def _margin(drawn: Array, images: int) -> float | None:
    return _Z_95 * float(np.nanstd(drawn)) if images >= _FEWEST_IMAGES else None
