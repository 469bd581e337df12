"""Average precision as the COCO benchmark defines it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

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
class Ranking:
    """One category's boxes that count at an IoU of 0.5, best first."""

    scores: Array
    images: Array
    right: Array
    object_images: Array
    """The image of each of its objects."""


@dataclass(frozen=True)
class TruthMatch:
    """Places among one image's boxes; `missed` are places among its marks."""

    true: list[int]
    false: list[int]
    missed: list[int]


class _Judged(NamedTuple):
    verdicts: Array
    """For each threshold and box: 1 is right, 0 is wrong and -1 does not count."""
    missed: Array
    """For each mark, at the first threshold."""


class _Outcome(NamedTuple):
    image: int
    scores: Array
    verdicts: Array


@dataclass(frozen=True, eq=False)
class Precision:
    classes: Mapping[int, ClassPrecision]
    """By category, for those that have objects."""
    rankings: Mapping[int, Ranking] = field(default_factory=dict)
    """Also for those that have only boxes."""

    @property
    def mean(self) -> ClassPrecision:
        each = list(self.classes.values())
        return ClassPrecision(sum(one.objects for one in each), np.mean([one.curves for one in each], axis=0))


def average_precision(images: Sequence[tuple[Array, Sequence[Mark]]], categories: Collection[int]) -> Precision:
    """Each image is its detections, as rows of x0, y0, x1, y1, score and category, and its true boxes.

    Of equal scores, the earlier image's comes first.
    """
    outcomes: dict[int, list[_Outcome]] = {category: [] for category in categories}
    objects: dict[int, list[int]] = {category: [] for category in sorted(categories)}
    for image, (found, marks) in enumerate(images):
        for category in {*found[:, 5].astype(int).tolist(), *(mark.category for mark in marks)} & objects.keys():
            own, true = found[found[:, 5] == category], [mark for mark in marks if mark.category == category]
            own = own[np.argsort(-own[:, 4], kind="stable")[:MOST_PER_CLASS]]
            objects[category] += [image for mark in true if not (mark.crowd or mark.difficult)]
            outcomes[category].append(_Outcome(image, own[:, 4], _judge(own[:, :4], true).verdicts))
    classes, rankings = {}, {}
    for category, held in objects.items():
        if not (each := outcomes[category]):
            continue
        scores = np.concatenate([one.scores for one in each])
        order = np.argsort(-scores, kind="stable")
        ranked = np.concatenate([one.verdicts for one in each], axis=1)[:, order]
        places = np.repeat([one.image for one in each], [len(one.scores) for one in each])[order]
        counts = ranked[0] >= 0
        rankings[category] = Ranking(scores[order][counts], places[counts], ranked[0, counts] > 0, np.array(held, int))
        if held:
            classes[category] = _curves(ranked, len(held))
    return Precision(classes, rankings)


def match_truth(found: Array, marks: Sequence[Mark], categories: Collection[int]) -> TruthMatch:
    """One image as `average_precision` judges it at an IoU of 0.5."""
    matched = TruthMatch([], [], [])
    for category in sorted({*found[:, 5].astype(int).tolist(), *(mark.category for mark in marks)} & {*categories}):
        own = np.flatnonzero(found[:, 5] == category)
        own = own[np.argsort(-found[own, 4], kind="stable")]
        true = [place for place, mark in enumerate(marks) if mark.category == category]
        verdicts, missed = _judge(found[own, :4], [marks[place] for place in true])
        matched.true.extend(own[verdicts[0] > 0].tolist())
        matched.false.extend(own[verdicts[0] == 0].tolist())
        matched.missed.extend(true[place] for place in np.flatnonzero(missed))
    return matched


def _judge(boxes: Array, marks: Sequence[Mark]) -> _Judged:
    """The best box comes first."""
    verdicts = np.zeros((len(IOU_THRESHOLDS), len(boxes)), np.int8)
    if not marks or not len(boxes):
        return _Judged(verdicts, np.array([not (mark.crowd or mark.difficult) for mark in marks], bool))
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
    return _Judged(verdicts, free[0] & ~ignored)


def _curves(ranked: Array, objects: int) -> ClassPrecision:
    curves = []
    for verdicts in ranked:
        right = np.cumsum(verdicts[verdicts >= 0], dtype=np.int64)
        best_ahead = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
        curves.append(np.append(best_ahead, 0)[np.searchsorted(right / objects, RECALLS)])
    return ClassPrecision(objects, np.array(curves))
