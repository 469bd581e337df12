"""What the ground truth says of a model's boxes, and of each difference between two models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.analysis.evaluation.precision import match_truth
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.matching import Fate, Match
from ruyi.engine.formats.annotations import Mark

Standing = Fate | Literal["new false", "false", "false gone", "found", "missed"]
"""A box's fate, unless the labels tell otherwise. `missed` is an object that no model finds."""
STANDINGS: tuple[Standing, ...] = (
    "lost", "new false", "new", "relabelled", "false", "missed", "shifted", "found", "false gone", "kept",
)  # fmt: skip
"""Worst first."""
HARMFUL: frozenset[Standing] = frozenset({"lost", "new false", "new", "relabelled"})


@dataclass(frozen=True)
class Judged:
    """One model's boxes. Those of a class that is not labelled, or inside a crowd, are neither true nor false."""

    true: tuple[Detection, ...]
    false: tuple[Detection, ...]
    missed: tuple[Detection, ...]
    """The true boxes that it does not find."""


@dataclass(frozen=True, eq=False)
class Labels:
    """One picture's."""

    marks: Sequence[Mark]
    boxes: Sequence[Detection]
    """The same, for drawing."""
    categories: Mapping[int, int]
    """The model's class -> the truth's category."""
    names: Mapping[int, str]
    """By category."""

    def judge(self, found: Sequence[Detection]) -> Judged:
        known = [one for one in found if one.class_index in self.categories]
        rows = np.array([(*one.box, one.score, self.categories[one.class_index]) for one in known]).reshape(-1, 6)
        matched = match_truth(rows, self.marks, set(self.categories.values()))
        return Judged(
            tuple(known[row] for row in matched.true),
            tuple(known[row] for row in matched.false),
            tuple(self.boxes[row] for row in matched.missed),
        )

    def name_of(self, found: Detection) -> str:
        """What the truth calls a model's class."""
        return self.names.get(self.categories.get(found.class_index, -1), found.label)


def standing_of(match: Match, first: Judged, second: Judged | None) -> Standing:
    """Without a `second`, the match is one model's box alone."""
    was_true, was_false = match.reference in first.true, match.reference in first.false
    if second is None:
        return "false" if was_false else match.fate
    is_true, is_false = match.candidate in second.true, match.candidate in second.false
    if was_true and not is_true:
        return "relabelled" if match.fate == "relabelled" else "lost"
    if is_false:
        return "false" if was_false else "new false"
    if is_true and not was_true:
        return "found"
    return "false gone" if was_false else match.fate
