"""Boxes before and after thresholds and suppression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.formats.inputs import Placement
from ruyi.engine.formats.labels import label_of
from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import non_max_suppression

_MOST_CONSIDERED = 3000
_MOST_KEPT = 300


@dataclass(frozen=True)
class Detection:
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in the original image's pixels."""
    score: float
    class_index: int
    label: str


@dataclass(frozen=True, eq=False)
class Proposals:
    """Every box that a model's outputs describe, so that a threshold can change without another run."""

    boxes: Array
    """N x (x0, y0, x1, y1), in the pixels of the network's input."""
    scores: Array
    """From 0 to 1."""
    classes: Array
    suppressed: bool = False
    """The model has done its own non-maximum suppression."""

    @classmethod
    def from_centres(cls, centres: Array, sizes: Array, class_scores: Array) -> "Proposals":
        """Each box takes its best class."""
        boxes = np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1).reshape(-1, 4)
        class_scores = class_scores.reshape(len(boxes), -1)
        return cls(boxes, class_scores.max(axis=1), class_scores.argmax(axis=1))

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        boxes, scores = np.concatenate([part.boxes for part in parts]), np.concatenate([part.scores for part in parts])
        return cls(boxes, scores, np.concatenate([part.classes for part in parts]))

    def select(self, placement: Placement, labels: Sequence[str], score: float, iou: float) -> list[Detection]:
        """Best first, clipped to the image."""
        (kept,) = np.nonzero((self.scores >= score) & np.isfinite(self.boxes).all(axis=1))
        kept = kept[np.argsort(-self.scores[kept], kind="stable")[:_MOST_CONSIDERED]]
        if not self.suppressed:
            kept = kept[non_max_suppression(self.boxes[kept], self.scores[kept], iou, _MOST_KEPT, self.classes[kept])]
        boxes = np.clip(placement.to_image(self.boxes[kept]), 0, placement.image_size * 2).tolist()
        return [
            Detection((x0, y0, x1, y1), found, index, label_of(labels, index))
            for (x0, y0, x1, y1), found, index in zip(
                boxes, self.scores[kept].tolist(), self.classes[kept].tolist(), strict=True
            )
        ]
