"""The ends of a graph: what counts as its result, and the parts that an output is joined from."""

from collections.abc import Iterable

import numpy as np

from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.traits import CHOOSING, JOINING, PROBABILITIES, REARRANGING
from ruyi.engine.interpreter import Interpreter


def walk_back(graph: Graph, ends: Iterable[int], ops: frozenset[str]) -> tuple[list[int], list[int]]:
    """Goes back from the tensors through these ops. Returns the float tensors where it stops, and the nodes passed."""
    stops, nodes, waiting = {}, set(), list(ends)
    while waiting:
        tensor = waiting.pop(0)
        index = graph.producers.get(tensor)
        if index is None or graph.nodes[index].op not in ops:
            stops[tensor] = graph.tensors[tensor].dtype == np.float32 and tensor not in graph.constants
        elif index not in nodes:
            nodes.add(index)
            waiting += graph.activation_inputs(graph.nodes[index])
    return [tensor for tensor, counts in stops.items() if counts], sorted(nodes)


def results_of(graph: Graph) -> list[int]:
    """The outputs. A list of boxes or an index has no SQNR, so what it is chosen from stands in for it."""
    return walk_back(graph, graph.outputs, CHOOSING)[0]


def logits_of(graph: Graph) -> list[int]:
    """What the last softmaxes and sigmoids read. A confident answer hides their error, and a close call blows it up."""
    _, nodes = walk_back(graph, results_of(graph), REARRANGING | JOINING | PROBABILITIES)
    return [graph.nodes[index].inputs[0] for index in nodes if graph.nodes[index].op in PROBABILITIES]


def joins_of(graph: Graph, result: int) -> list[int]:
    """The nodes that put a result together from several parts; none if it is all of one piece."""
    parts, nodes = walk_back(graph, [result], REARRANGING | JOINING)
    if len(parts) < 2:
        return []
    joined: set[int] = set()
    for index in nodes:
        read = graph.activation_inputs(graph.nodes[index])
        if len(read) > 1 or any(graph.producers.get(tensor) in joined for tensor in read):
            joined.add(index)
    return sorted(joined)


def part_numbers(model: Model, interpreter: Interpreter, result: int) -> Array | None:
    """For each value of a joined result, the number of the part that it comes from."""
    graph, nodes = model.graph, joins_of(model.graph, result)
    written = {tensor for index in nodes for tensor in graph.nodes[index].outputs}
    parts = sorted({tensor for index in nodes for tensor in graph.activation_inputs(graph.nodes[index])} - written)
    if not nodes or any(graph.tensors[part].dtype != np.float32 for part in parts):
        return None
    given = {part: np.full(graph.tensors[part].shape, number, np.float32) for number, part in enumerate(parts)}
    numbers = interpreter.evaluate(nodes, given)[result]
    return np.asarray(np.nan_to_num(numbers).clip(0, len(parts)), np.intp).ravel()
