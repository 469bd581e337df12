"""Overlap and non-maximum suppression. A box is two corners, low then high, with x and y in either order."""

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph import Array
from ruyi.engine.kernels.routines.suppression import survivors

_PAIRS_AT_ONCE = 4096


def areas(boxes: Array) -> Array:
    """An inverted box has none."""
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def intersections(first: Array, second: Array) -> Array:
    """The area that each of N boxes shares with each of M, as NxM."""
    rows, columns = first.T[:, :, None], second.T
    one = np.minimum(rows[2], columns[2]) - np.maximum(rows[0], columns[0])
    other = np.minimum(rows[3], columns[3]) - np.maximum(rows[1], columns[1])
    return np.asarray(np.maximum(one, 0) * np.maximum(other, 0))


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of each of N boxes with each of M, as NxM. It is 0 for an empty box."""
    shared = intersections(first, second)
    union = areas(first)[:, None] + areas(second) - shared
    return np.asarray(shared / np.where(union > 0, union, 1))


def non_max_suppression(
    boxes: Array, scores: Array, iou_threshold: float, limit: int | None = None, classes: Array | None = None
) -> NDArray[np.intp]:
    """The indices of the boxes to keep, best first, the earlier of equals first.

    A box is dropped when it overlaps a kept one by more than the threshold; with `classes`, one of its own class.
    """
    waiting = np.argsort(-scores.astype(np.float64), kind="stable")
    is_real = boxes.dtype in (np.float32, np.float64) and np.result_type(boxes, iou_threshold) == boxes.dtype
    if waiting.size**2 <= _PAIRS_AT_ONCE or not (is_real and boxes.shape[1:] == (4,) and np.isfinite(boxes).all()):
        return _suppressed_plainly(boxes, waiting, iou_threshold, limit, classes)
    ranked, kinds = boxes[waiting], np.zeros_like(waiting) if classes is None else classes[waiting]
    return waiting[survivors(ranked, areas(ranked), kinds, iou_threshold, waiting.size if limit is None else limit)]


def _suppressed_plainly(
    boxes: Array, waiting: Array, iou_threshold: float, limit: int | None, classes: Array | None
) -> NDArray[np.intp]:
    kept: list[int] = []
    while waiting.size and (limit is None or len(kept) < limit):
        leaders = waiting[: max(_PAIRS_AT_ONCE // waiting.size, 1)]
        spared = ~(iou(boxes[leaders], boxes[waiting]) > iou_threshold)
        if classes is not None:
            spared |= classes[leaders, None] != classes[waiting]
        left = np.ones(waiting.size, bool)
        for place, leader in enumerate(leaders.tolist()):
            if left[place]:
                kept.append(leader)
                left &= spared[place]
        waiting = waiting[leaders.size :][left[leaders.size :]]
    return np.array(kept[:limit], np.intp)
