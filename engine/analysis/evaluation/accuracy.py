"""How often a classifier is right, and what it takes each class for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array


@dataclass(frozen=True, eq=False)
class Accuracy:
    top1: float
    top5: float
    confusion: Mapping[tuple[int, int], int]
    """(true class, predicted class) -> samples."""

    @property
    def classes(self) -> list[int]:
        return sorted({index for pair in self.confusion for index in pair})

    def matrix(self, classes: Sequence[int]) -> Array:
        """True classes down, predicted ones across."""
        places, counts = {index: place for place, index in enumerate(classes)}, np.zeros((len(classes),) * 2, int)
        for (true, predicted), count in self.confusion.items():
            if true in places and predicted in places:
                counts[places[true], places[predicted]] = count
        return counts

    def by_class(self) -> dict[int, tuple[int, int]]:
        """True class -> how many were right, of how many."""
        totals = Counter[int]()
        for (true, _), count in self.confusion.items():
            totals[true] += count
        return {true: (self.confusion.get((true, true), 0), totals[true]) for true in sorted(totals)}


def accuracy_of(ranked: Sequence[Sequence[int]], truth: Sequence[int]) -> Accuracy:
    """`ranked` is each sample's classes, best first."""
    pairs = list(zip(ranked, truth, strict=True))
    top1, top5 = (sum(true in best[:count] for best, true in pairs) / len(pairs) for count in (1, 5))
    return Accuracy(top1, top5, Counter((true, best[0]) for best, true in pairs))
