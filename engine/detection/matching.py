"""Which of one model's boxes is which of another's, and what became of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.kernels.boxes import iou

Fate = Literal["kept", "shifted", "relabelled", "lost", "new"]
FATES: tuple[Fate, ...] = ("lost", "new", "relabelled", "shifted", "kept")
"""Worst first."""

KEPT_IOU = 0.75
SAME_OBJECT_IOU = 0.3
_RELABELLED_IOU = 0.5


@dataclass(frozen=True)
class Match:
    fate: Fate
    reference: Detection | None
    candidate: Detection | None
    iou: float = 0.0

    @property
    def either(self) -> Detection:
        found = self.reference or self.candidate
        assert found is not None
        return found

    @property
    def cost(self) -> float:
        """How much this box disagrees: a lost or new one costs more than any that only moved or changed score."""
        if self.reference is None or self.candidate is None or self.fate == "relabelled":
            return 1 + self.either.score
        return (1 - self.iou + abs(self.reference.score - self.candidate.score)) / 2


def match_boxes(reference: Sequence[Detection], candidate: Sequence[Detection]) -> list[Match]:
    """Worst first. Pairs of one class are made before pairs across classes, each by falling overlap."""
    overlaps = iou(*(np.array([found.box for found in side]).reshape(-1, 4) for side in (reference, candidate)))
    same = np.equal.outer(*([found.class_index for found in side] for side in (reference, candidate)))
    left, right, matches = dict(enumerate(reference)), dict(enumerate(candidate)), []
    for allowed in (same & (overlaps >= SAME_OBJECT_IOU), overlaps >= _RELABELLED_IOU):
        for one, other in np.argwhere(allowed)[np.argsort(-overlaps[allowed], kind="stable")].tolist():
            if one in left and other in right:
                overlap = float(overlaps[one, other])
                placed: Fate = "kept" if overlap >= KEPT_IOU else "shifted"
                fate: Fate = placed if same[one, other] else "relabelled"
                matches.append(Match(fate, left.pop(one), right.pop(other), overlap))
    matches += [Match("lost", found, None) for found in left.values()]
    matches += [Match("new", None, found) for found in right.values()]
    return sorted(matches, key=lambda match: (FATES.index(match.fate), -match.either.score))


def count_fates(matches: Sequence[Match]) -> dict[Fate, int]:
    counts = Counter(match.fate for match in matches)
    return {fate: counts[fate] for fate in FATES}
