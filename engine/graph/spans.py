"""Parts of a graph: what computes a tensor, what depends on it, and which tensors share one scale."""

import math
from collections.abc import Collection, Container
from dataclasses import dataclass

from ruyi.engine.graph import Graph, Node
from ruyi.engine.graph.traits import CONVERSIONS, LSTMS, MOVING, SCALE_KEEPING

_HANDING_ON = MOVING | CONVERSIONS


@dataclass(frozen=True)
class Span:
    """Nodes in running order, and the tensors that they must be given."""

    nodes: tuple[int, ...]
    sources: tuple[int, ...]


def span_to(graph: Graph, tensor: int, known: Container[int], most_nodes: float = math.inf) -> Span | None:
    """What computes a tensor from known ones. None where that needs an unknown graph input, or too many nodes."""
    nodes: set[int] = set()
    sources: set[int] = set()
    waiting = [tensor]
    while waiting:
        node = graph.producers.get(waiting.pop())
        if node is None or len(nodes) > most_nodes:
            return None
        if node not in nodes:
            nodes.add(node)
            read = graph.activation_inputs(graph.nodes[node])
            sources.update(source for source in read if source in known)
            waiting.extend(source for source in read if source not in known)
    return Span(tuple(sorted(nodes)), tuple(sorted(sources)))


def span_from(graph: Graph, changed: Collection[int]) -> Span:
    """What must run again when these tensors change."""
    stale, nodes, sources = set(changed), [], set[int]()
    for index in range(min((graph.producers.get(tensor, -1) for tensor in changed), default=-1) + 1, len(graph.nodes)):
        node = graph.nodes[index]
        if not stale.isdisjoint(node.inputs):
            nodes.append(index)
            sources.update(tensor for tensor in graph.activation_inputs(node) if tensor not in stale)
            stale.update(node.outputs)
    return Span(tuple(nodes), tuple(sorted(sources)))


def inherits_codes(graph: Graph, tensor: int) -> bool:
    """Its values were already rounded and clipped in this very way, so it loses nothing itself."""
    quantization, waiting = graph.tensors[tensor].quantization, [tensor]
    while quantization is not None and waiting:
        producer = graph.producers.get(waiting.pop())
        if producer is None or graph.nodes[producer].op not in _HANDING_ON:
            return False
        for source in graph.activation_inputs(graph.nodes[producer]):
            if graph.tensors[source].quantization is None:
                waiting.append(source)
            elif not quantization.same_as(graph.tensors[source].quantization):
                return False
    return quantization is not None


def sharing_scale(graph: Graph, tensor: int) -> set[int]:
    """The tensors, constants included, whose scale must change with this one's, also beyond a move in float."""
    quantization, found, waiting = graph.tensors[tensor].quantization, {tensor}, [tensor]
    while quantization is not None and waiting:
        member = waiting.pop()
        for index in (*graph.consumers[member], graph.producers.get(member)):
            if index is not None and member in (ends := _of_one_scale(graph, graph.nodes[index])):
                ends -= found
                tied = {end for end in ends if quantization.same_as(graph.tensors[end].quantization)}
                tied |= {end for end in ends if _is_moved_in_float(graph, graph.nodes[index], end)}
                found |= tied
                waiting += tied
    return {member for member in found if member == tensor or graph.tensors[member].quantization}


def _is_moved_in_float(graph: Graph, node: Node, end: int) -> bool:
    is_float = graph.tensors[end].dtype.kind == "f" and end not in graph.constants
    return is_float and node.op in _HANDING_ON and len(graph.activation_inputs(node)) == 1


def _of_one_scale(graph: Graph, node: Node) -> set[int]:
    ends = {end for end in (*node.inputs, *node.outputs) if end >= 0}
    if node.op in LSTMS:  # Its result is also its next state.
        return {*node.outputs, *node.intermediates, *(end for end in ends if graph.tensors[end].is_variable)}
    return ends if node.op in SCALE_KEEPING or node.op in CONVERSIONS else set()


def dequantized_from(graph: Graph, tensor: int) -> int:
    """The tensor of which this one is the mere dequantization; otherwise itself."""
    node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
    return node.inputs[0] if node and node.op == "DEQUANTIZE" else tensor
