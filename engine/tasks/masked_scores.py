"""Scores that a model rules out with a huge negative value, which would otherwise be nearly all of its signal."""

from collections.abc import Collection, Iterator

import numpy as np

from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.traits import WEIGHTED

LEAST_MASK = 100.0
_ANY_MASK = 1e8
"""A mask that is an input has no constant to show for it. No quantity is this far below the others."""
_MOST_VALUES = 2**20
_GAP = 5
"""How many times the largest score a mask is at least."""


def mask_sizes(graph: Graph) -> frozenset[float]:
    """The magnitudes of the constants that may be masks."""
    return frozenset(_sizes(graph))


def _sizes(graph: Graph) -> Iterator[float]:
    read = {tensor for node in graph.nodes if node.op not in WEIGHTED for tensor in node.inputs}
    for tensor in (graph.tensors[index] for index in read & graph.constants):
        if tensor.dtype.kind == "f" and tensor.size <= _MOST_VALUES and tensor.data is not None:
            sizes = np.abs(tensor.data)
            if (size := float(sizes.max(initial=0))) >= LEAST_MASK and ((sizes == size) | (sizes <= 1)).all():
                yield size


@np.errstate(all="ignore")
def unmasked(expected: Array, actual: Array, sizes: Collection[float]) -> tuple[Array, Array]:
    """A masked score becomes the least of the others. The candidate may mask it with any value below that."""
    lowest = float(expected.min(initial=0))
    if not lowest <= -LEAST_MASK:
        return expected, actual
    masked = expected <= max(lowest / 2, -_ANY_MASK)
    if np.isneginf(expected).all():
        return expected, actual
    scores, masks = expected[~masked], expected[masked]
    reach = float(np.abs(scores).max(initial=0))
    is_constant = any(np.abs(masks + size).max() <= 2 * reach + size / 1000 for size in sizes)
    if not _GAP * reach <= -masks.max() or not (is_constant or masks.max() <= -_ANY_MASK):
        return expected, actual
    floor = scores.min() if scores.size else np.float32(0)
    return np.where(masked, floor, expected), np.where(masked, np.maximum(actual, floor), actual)
