"""The parts that an output is joined from, such as boxes in pixels beside scores from 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.traits import CONVERSIONS, JOINING, RESHAPING

_MOST_PARTS = 64
_MOST_STEPS = 32


@dataclass(frozen=True, eq=False)
class Parts:
    sources: tuple[int, ...]
    """The tensors that are joined."""
    numbers: Array
    """For each value of the output, the place of its source among them."""


def parts_of(graph: Graph, output: int) -> Parts | None:
    """None for an output that is all of one piece."""
    sources: list[int] = []

    def numbered(tensor: int, steps: int) -> Array:
        shape, index = graph.tensors[tensor].shape, graph.producers.get(tensor)
        node = None if index is None or steps > _MOST_STEPS or len(sources) > _MOST_PARTS else graph.nodes[index]
        if node and node.op in CONVERSIONS | RESHAPING:
            return numbered(node.inputs[0], steps + 1).reshape(shape)
        if node and node.op == "TRANSPOSE" and (order := graph.tensors[node.inputs[1]].data) is not None:
            return numbered(node.inputs[0], steps + 1).transpose(order.tolist())
        if node and node.op in JOINING:
            pieces, axis = [numbered(piece, steps + 1) for piece in node.inputs], node.attrs.get("axis", 0)
            return np.stack(pieces, axis) if node.op == "PACK" else np.concatenate(pieces, axis)
        sources.append(tensor)
        return np.broadcast_to(np.int16(len(sources) - 1), shape)

    try:
        numbers = numbered(output, 0)
    except ValueError:  # The file leaves its shapes to the run.
        return None
    whole = numbers.size == math.prod(graph.tensors[output].shape)
    return Parts(tuple(sources), numbers.ravel()) if len(sources) > 1 and whole else None
