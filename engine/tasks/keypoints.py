"""Points on one object: rows of two coordinates and perhaps a score, a flat list of coordinates, or heat maps."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.tasks.measures import KEYPOINTS
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_TOLERANCE = 0.15
"""Of the object's size. COCO's keypoint similarity allows from 0.05 for an eye to 0.21 for a hip."""
_SMALLEST = 0.25
"""Of the frame. A model places points no better on an object that is smaller."""
_SEEN = 0.3
_MARGIN = 0.15


class Keypoints(Task):
    name = "keypoints"
    measure = KEYPOINTS

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        place = max(range(len(reference)), key=lambda at: reference[at].size)
        expected, actual = _points(reference[place]), _points(candidate[place])
        if not len(expected):
            return Record()
        scored = bool(((expected[:, 2] >= 0) & (expected[:, 2] <= 1.01)).all())
        scores, found = (side[:, 2] if scored else np.ones(len(side)) for side in (expected, actual))
        # A single-pose model answers even where nobody is there, and then any point may jump.
        weights = np.clip((scores - _SEEN) / _MARGIN, 0, 1) * np.clip((scores.mean() - _SEEN) / _MARGIN + 0.5, 0, 1)
        size = float(np.sqrt(np.square(np.ptp(expected[:, :2], axis=0)).mean()))
        size = max(size, _SMALLEST * max(float(np.abs(expected[:, :2]).max()), 1))
        misses = point_misses(expected[:, :2], actual[:, :2], size)
        faded = np.clip((_SEEN - found) / _MARGIN * 2, 0, 1)
        tally = Tally(KEYPOINTS, float(weights @ np.maximum(misses, faded)), float(weights.sum()))
        return Record((tally,), float(np.mean(scores * misses + np.square(scores - found))))


def point_misses(expected: Array, actual: Array, size: float) -> Array:
    """One minus each point's keypoint similarity."""
    distances = np.square(expected - actual).sum(axis=-1)
    return np.asarray(1 - np.exp(-distances / (2 * max(_TOLERANCE * size, 1e-9) ** 2)))


def _points(array: Array) -> Array:
    """Rows of two coordinates and a score. A third coordinate takes the score's place."""
    shape = squeezed(array.shape)
    if len(shape) == 3 and shape[-1] > 3 and min(shape) > 3:
        maps = array.reshape(shape)
        maps = maps if shape[0] == shape[1] or shape[2] < shape[0] else maps.transpose(1, 2, 0)
        flat = maps.reshape(-1, maps.shape[2])
        return np.column_stack([*np.unravel_index(flat.argmax(axis=0), maps.shape[:2]), flat.max(axis=0)])
    width = shape[-1] if len(shape) > 1 and shape[-1] in {2, 3} else 2 + array.size % 2
    rows = array.ravel()[: array.size // width * width].reshape(-1, width).astype(np.float64)
    return rows if width == 3 else np.column_stack([rows, np.ones(len(rows))])
