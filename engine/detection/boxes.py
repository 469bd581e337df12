"""Boxes before and after thresholds and suppression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.detection.outputs import Level, Table
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.labels import label_of
from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import non_max_suppression

Box = tuple[float, float, float, float]

_MOST_CONSIDERED = 3000
_MOST_KEPT = 300


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    """x0, y0, x1, y1 in the original image's pixels."""
    score: float
    class_index: int
    label: str
    keypoints: tuple[tuple[float, float], ...] = ()
    row: int = -1
    """Its place among the model's proposals."""


@dataclass(frozen=True)
class Thresholds:
    score: float = 0.25
    iou: float = 0.45
    agnostic: bool = False
    """A box suppresses those of other classes too."""


@dataclass(frozen=True, eq=False)
class Source:
    """Where consecutive proposals were read."""

    count: int
    tables: tuple[Table, ...]
    levels: tuple[Level, ...] = ()
    anchors: Array | None = None
    """Each row's anchor as width and height in input pixels."""
    repeats: int = 1
    """Proposals for each row of the tables: one, or one for each class."""


@dataclass(frozen=True, eq=False)
class InstanceMasks:
    """Each proposal's mask is a mix of a few maps that all of them share."""

    coefficients: Array
    """N x maps."""
    prototypes: Array
    """Rows x columns x maps, as logits."""
    stride: float
    """Input pixels to a cell."""

    def chances(self, row: int, box: Box) -> Array:
        """For the cells in this box, which is in input pixels."""
        x0, y0 = (max(int(edge / self.stride), 0) for edge in box[:2])
        x1, y1 = (math.ceil(edge / self.stride) for edge in box[2:])
        return np.asarray(0.5 + 0.5 * np.tanh(self.prototypes[y0:y1, x0:x1] @ self.coefficients[row] / 2))


@dataclass(frozen=True, eq=False)
class Proposals:
    """Every box that a model's outputs describe, so that a threshold can change without another run."""

    boxes: Array
    """N x (x0, y0, x1, y1), in the pixels of the network's input."""
    scores: Array
    """From 0 to 1."""
    classes: Array
    class_count: int = 0
    """With the background, if that has an index. 0 is unknown."""
    background: bool = False
    """Class 0 is the background."""
    keypoints: Array | None = None
    """N x points x (x, y); NaN for a point that the model does not see."""
    sources: tuple[Source, ...] = ()
    fixed_rows: bool = True
    """A row is the same cell and anchor on every run, and so in the model's twin."""
    merge_touching: bool = False
    """The boxes are cells, and neighbours of one class are one object."""
    class_scores: Array | None = None
    """N x classes, where the head gives more than the best one."""
    masks: InstanceMasks | None = None

    @classmethod
    def best_class(
        cls, boxes: Array, class_scores: Array, source: Source, keypoints: Array | None = None, background: bool = False
    ) -> "Proposals":
        if class_scores.shape[1] <= background or len(boxes) != len(class_scores):
            raise ValueError("each box needs a score for at least one class")
        objects = class_scores[:, int(background) :]
        classes = objects.argmax(axis=1) + background
        scores = class_scores[np.arange(len(classes)), classes]
        count = class_scores.shape[1]
        return cls(boxes, scores, classes, count, background, keypoints, (source,), class_scores=class_scores)

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        if len({part.class_count for part in parts}) != 1:
            raise ValueError("its heads would have different numbers of classes")
        points = [part.keypoints for part in parts if part.keypoints is not None]
        tables = [part.class_scores for part in parts if part.class_scores is not None]
        return replace(
            parts[0],
            class_scores=np.concatenate(tables) if len(tables) == len(parts) else None,
            boxes=np.concatenate([part.boxes for part in parts]),
            scores=np.concatenate([part.scores for part in parts]),
            classes=np.concatenate([part.classes for part in parts]),
            keypoints=np.concatenate(points) if len(points) == len(parts) else None,
            sources=tuple(source for part in parts for source in part.sources),
        )

    def select(self, placement: Placement, labels: Sequence[str], thresholds: Thresholds) -> list[Detection]:
        """Best first, clipped to the image."""
        rows, boxes = self.selected_rows(placement, thresholds)
        points = [()] * len(rows) if self.keypoints is None else placement.to_image(self.keypoints[rows]).tolist()
        columns = (boxes.tolist(), self.scores[rows].tolist(), self.classes[rows].tolist(), points, rows.tolist())
        return [
            Detection(tuple(box), score, index, label_of(labels, index), tuple(map(tuple, own)), row)
            for box, score, index, own, row in zip(*columns, strict=True)
        ]

    def selected_rows(self, placement: Placement, thresholds: Thresholds) -> tuple[Array, Array]:
        """Those of `select`, and their boxes."""
        (rows,) = np.nonzero((self.scores >= thresholds.score) & np.isfinite(self.boxes).all(axis=1))
        rows = rows[np.argsort(-self.scores[rows], kind="stable")[:_MOST_CONSIDERED]]
        if self.merge_touching:
            rows, boxes = self._merged(rows)
        else:
            classes = None if thresholds.agnostic else self.classes[rows]
            rows = rows[non_max_suppression(self.boxes[rows], self.scores[rows], thresholds.iou, _MOST_KEPT, classes)]
            boxes = self.boxes[rows]
        boxes = np.clip(placement.to_image(boxes), 0, placement.image_size * 2)
        visible = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        return rows[visible], boxes[visible]

    def _merged(self, rows: Array) -> tuple[Array, Array]:
        """The best cell of each group of touching ones, and the group's outline."""
        boxes, classes = self.boxes[rows], self.classes[rows]
        free, best, outlines = np.ones(len(rows), bool), [], []
        for first in range(len(rows)):
            if not free[first]:
                continue
            free[first], group = False, [first]
            for member in group:
                touching = (boxes[:, :2] <= boxes[member, 2:] + 1e-3) & (boxes[:, 2:] >= boxes[member, :2] - 1e-3)
                joining = np.flatnonzero(free & touching.all(axis=1) & (classes == classes[first]))
                free[joining] = False
                group.extend(joining.tolist())
            best.append(first)
            outlines.append([*boxes[group, :2].min(axis=0), *boxes[group, 2:].max(axis=0)])
        return rows[best], np.array(outlines).reshape(-1, 4)
