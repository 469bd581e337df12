"""How often a classifier is right, and what it takes each class for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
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

    @property
    def kappa(self) -> float:
        """Cohen's: 1 if every answer is right, and 0 for answers that have nothing to do with the labels."""
        true, predicted = Counter[int](), Counter[int]()
        for (one, other), count in self.confusion.items():
            true[one] += count
            predicted[other] += count
        chance = sum(count * predicted[index] for index, count in true.items()) / true.total() ** 2
        return (self.top1 - chance) / (1 - chance) if chance < 1 else 1.0

    def matrix(self, classes: Sequence[int]) -> Array:
        """True classes down, predicted ones across."""
        return np.array(list(self.rows(classes)), int).reshape(len(classes), len(classes))

    def rows(self, classes: Sequence[int]) -> Iterator[list[int]]:
        places, cells = {index: place for place, index in enumerate(classes)}, defaultdict[int, dict[int, int]](dict)
        for (true, predicted), count in self.confusion.items():
            if predicted in places:
                cells[true][places[predicted]] = count
        for true in classes:
            row = [0] * len(classes)
            for place, count in cells[true].items():
                row[place] = count
            yield row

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
