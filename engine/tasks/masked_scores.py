"""Scores that a model rules out with a huge negative value, which would otherwise be nearly all of its signal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Graph

LEAST_MASK = 100.0
LOGIT_MARGIN = 20.0
"""A logit this far below the others has no chance to speak of."""
_LEAST_FACTOR = 1e4
_ANY_MASK = 1e8
"""A mask that is an input has no constant to show for it. No quantity is this far below the others."""
_MOST_VALUES = 2**20
_GAP = 5
"""How many times the largest score a mask is at least."""
_KEPT = 0.02


class Lifted(NamedTuple):
    expected: Array
    actual: Array
    is_doubtful: bool = False
    """What was taken for a mask may be a quantity."""


@dataclass(frozen=True)
class ScoreMasks:
    """The magnitudes of a graph's constants that may be masks."""

    chosen: frozenset[float]
    """Put in by a condition, or multiplied by one."""
    added: frozenset[float]
    """These may be offsets or units, so the candidate has to keep their size."""

    @classmethod
    def of(cls, graph: Graph) -> "ScoreMasks":
        chosen = _sizes(graph, {"SELECT", "SELECT_V2"}, LEAST_MASK) | _sizes(graph, {"MUL"}, _LEAST_FACTOR)
        return cls(chosen, _sizes(graph, {"ADD", "MUL", "SUB"}, LEAST_MASK))

    @np.errstate(all="ignore")
    def lifted(self, expected: Array, actual: Array, margin: float) -> Lifted:
        """Masked scores come to lie so far below the least of the others. Any lower value masks as well."""
        lowest = float(expected.min(initial=0))
        if not lowest <= -LEAST_MASK or np.isneginf(expected).all():
            return Lifted(expected, actual)
        masked = expected <= max(lowest / 2, -_ANY_MASK)
        scores, masks = expected[~masked], expected[masked]
        reach = float(np.abs(scores).max(initial=0))

        def is_among(sizes: frozenset[float]) -> bool:
            return any(np.abs(masks + size).max() <= 2 * reach + size / 1000 for size in sizes)

        is_sure = masks.max() <= -_ANY_MASK or is_among(self.chosen)
        is_kept = scores.size and is_among(self.added) and np.allclose(actual[masked], masks, _KEPT)
        if not (_GAP * reach <= -masks.max() and (is_sure or is_kept)):
            return Lifted(expected, actual)
        if not scores.size:
            return Lifted(np.zeros_like(expected), np.maximum(actual + np.float32(LEAST_MASK / 2), 0))
        floor = scores.min() - np.float32(margin)
        return Lifted(
            np.where(masked, floor, expected), np.where(masked, np.maximum(actual, floor), actual), not is_sure
        )


def _sizes(graph: Graph, ops: set[str], least: float) -> frozenset[float]:
    read = {tensor for node in graph.nodes if node.op in ops for tensor in node.inputs}
    found = set()
    for tensor in (graph.tensors[index] for index in read & graph.constants):
        if tensor.dtype.kind == "f" and tensor.size <= _MOST_VALUES and tensor.data is not None:
            sizes = np.abs(tensor.data)
            if (size := float(sizes.max(initial=0))) >= least and ((sizes == size) | (sizes <= 1)).all():
                found.add(size)
    return frozenset(found)
