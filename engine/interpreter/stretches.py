"""Cutting a run into stretches, after each of which the tensors that no later node reads can go."""

from typing import NamedTuple

from ruyi.engine.graph import Graph

_BYTES = 2**24
"""What a stretch writes. Shorter ones save little more memory, and each takes some Python."""


class Stretch(NamedTuple):
    stop: int
    """How many nodes have run at its end."""
    written: list[int]
    """The first has the model's inputs too. None has constants."""
    dead: list[int]


def stretches_of(graph: Graph) -> list[Stretch]:
    stretches, live, size = list[Stretch](), set[int](), 0
    written = [tensor for tensor in graph.inputs if tensor not in graph.constants]
    for stop, node in enumerate(graph.nodes, 1):
        results = [tensor for tensor in node.outputs if tensor not in graph.constants]
        written += results
        size += sum(graph.tensors[tensor].nbytes for tensor in results)
        if size >= _BYTES and stop < len(graph.nodes):
            live.update(written)
            dead = [tensor for tensor in live if max(graph.consumers[tensor], default=-1) < stop]
            stretches.append(Stretch(stop, written, dead))
            written, live, size = [], live.difference(dead), 0
    return [*stretches, Stretch(len(graph.nodes), written, [])]
