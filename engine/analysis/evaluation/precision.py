"""Average precision as the COCO benchmark defines it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.formats.annotations import Mark
from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import areas, intersections

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
MOST_PER_CLASS = 100
"""In one image."""


@dataclass(frozen=True, eq=False)
class ClassPrecision:
    objects: int
    curves: Array
    """The best precision at each of `RECALLS` or beyond, for each of `IOU_THRESHOLDS`."""

    @property
    def ap50(self) -> float:
        return float(self.curves[0].mean())

    @property
    def ap(self) -> float:
        return float(self.curves.mean())


@dataclass(frozen=True, eq=False)
class Precision:
    classes: Mapping[int, ClassPrecision]
    """By category, for those that have objects."""

    @property
    def mean(self) -> ClassPrecision:
        each = list(self.classes.values())
        return ClassPrecision(sum(one.objects for one in each), np.mean([one.curves for one in each], axis=0))


def average_precision(images: Sequence[tuple[Array, Sequence[Mark]]], categories: Collection[int]) -> Precision:
    """Each image is its detections, as rows of x0, y0, x1, y1, score and category, and its true boxes.

    Of equal scores, the earlier image's comes first.
    """
    outcomes: dict[int, list[tuple[Array, Array]]] = {category: [] for category in categories}
    objects = dict.fromkeys(categories, 0)
    for found, marks in images:
        for category in {*found[:, 5].astype(int).tolist(), *(mark.category for mark in marks)} & objects.keys():
            own, true = found[found[:, 5] == category], [mark for mark in marks if mark.category == category]
            own = own[np.argsort(-own[:, 4], kind="stable")[:MOST_PER_CLASS]]
            objects[category] += sum(not (mark.crowd or mark.difficult) for mark in true)
            outcomes[category].append((own[:, 4], _judge(own[:, :4], true)))
    return Precision({key: _curves(outcomes[key], count) for key, count in sorted(objects.items()) if count})


def _judge(boxes: Array, marks: Sequence[Mark]) -> Array:
    """For each threshold and box, best box first: 1 is right, 0 is wrong and -1 does not count."""
    verdicts = np.zeros((len(IOU_THRESHOLDS), len(boxes)), np.int8)
    if not marks or not len(boxes):
        return verdicts
    true, crowd = np.array([mark.box for mark in marks], np.float64), np.array([mark.crowd for mark in marks])
    ignored = crowd | np.array([mark.difficult for mark in marks])
    shared, own = intersections(boxes, true), areas(boxes)[:, None]
    whole = np.where(crowd, own, own + areas(true) - shared)
    overlaps = shared / np.where(whole > 0, whole, 1)
    free, levels = np.ones((len(IOU_THRESHOLDS), len(marks)), bool), np.arange(len(IOU_THRESHOLDS))
    for index in np.flatnonzero(overlaps.max(axis=1) >= IOU_THRESHOLDS[0]):
        # An object that counts beats one that does not; then the larger overlap; then the later object.
        ranks = np.where(free & (overlaps[index] >= IOU_THRESHOLDS[:, None]), overlaps[index] + 2 * ~ignored, 0)
        best = len(marks) - 1 - ranks[:, ::-1].argmax(axis=1)
        hit = ranks[levels, best] > 0
        verdicts[hit, index] = np.where(ignored[best[hit]], -1, 1)
        free[levels[hit], best[hit]] = ignored[best[hit]]
    return verdicts


def _curves(outcomes: list[tuple[Array, Array]], objects: int) -> ClassPrecision:
    order = np.argsort(-np.concatenate([scores for scores, _ in outcomes]), kind="stable")
    curves = []
    for verdicts in np.concatenate([verdicts for _, verdicts in outcomes], axis=1)[:, order]:
        right = np.cumsum(verdicts[verdicts >= 0], dtype=np.int64)
        best_ahead = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
        curves.append(np.append(best_ahead, 0)[np.searchsorted(right / objects, RECALLS)])
    return ClassPrecision(objects, np.array(curves))
