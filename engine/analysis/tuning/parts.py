"""The parts of a float graph that one 8-bit scale is known to ruin. Whether it does is measured elsewhere."""

from collections.abc import Mapping

from ruyi.engine.analysis.result import joins_of, results_of
from ruyi.engine.graph import Graph, Node
from ruyi.engine.graph.traits import MOVING, PADDING, WEIGHTED
from ruyi.engine.mapper.distribution import Distribution
from ruyi.engine.mapper.useful import is_sentinel

_FEWEST_LEARNED_WEIGHTS = 65
"""A layer with fewer only adds up, as the one that turns YOLO's distribution of distances into their mean."""


def output_joins(graph: Graph) -> frozenset[int]:
    """The nodes that put an output together from several parts."""
    return frozenset(index for result in results_of(graph) for index in joins_of(graph, result))


def unevenness(graph: Graph, joins: frozenset[int], distributions: Mapping[int, Distribution]) -> float:
    """How many times as far the largest of the joined parts reaches as the smallest."""
    read = {tensor for index in joins for tensor in graph.nodes[index].inputs if tensor in distributions}
    sizes = [size for tensor in read if (size := distributions[tensor].magnitude())]
    return max(sizes) / min(sizes) if sizes else 1.0


def decoding_tail(graph: Graph) -> frozenset[int]:
    """The nodes after the last learned layers, without those that only hand such a layer's values on."""
    feeding: set[int] = set()
    tail = []
    for index, node in reversed(list(enumerate(graph.nodes))):
        if _has_learned(graph, node) or not feeding.isdisjoint(node.outputs):
            feeding.update(node.inputs)
        elif not graph.is_constant(node):
            tail.append(index)
    found: set[int] = set()
    for index in reversed(tail):
        sources = graph.activation_inputs(graph.nodes[index])
        hands_on = graph.nodes[index].op in MOVING and len(sources) == 1
        if not hands_on or graph.producers.get(sources[0]) in found:
            found.add(index)
    return frozenset(found if len(tail) < len(graph.nodes) else ())


def masks(graph: Graph, distributions: Mapping[int, Distribution]) -> frozenset[int]:
    """The nodes that write or read a value such as -10000, which stands for minus infinity."""
    # A softmax takes a mask in. What reaches from an input to an output is a damaged sample.
    is_damaged = all(
        any(distributions[end].not_finite for end in ends if end in distributions)
        for ends in (graph.inputs, graph.outputs)
    )

    def holds_sentinel(tensor: int) -> bool:
        data = graph.tensors[tensor].data
        values = distributions.get(tensor)
        if data is not None and data.dtype.kind == "f":
            values = Distribution.of(data, histogram=False)
        if values is None:
            return False
        return (values.not_finite > 0 and not is_damaged) or is_sentinel((values.low, values.high))

    def is_masking(node: Node) -> bool:
        before_pool = node.op in PADDING or node.op == "MAX_POOL_2D"  # The plan makes that harmless.
        ends = (tensor for tensor in (*node.inputs, *node.outputs) if tensor >= 0)
        return not before_pool and any(map(holds_sentinel, ends))

    return frozenset(index for index, node in enumerate(graph.nodes) if is_masking(node))


def softmaxes(graph: Graph) -> frozenset[int]:
    """With the products that they weigh, which would round them again: a long row lies below the first 8-bit step."""
    found = {index for index, node in enumerate(graph.nodes) if node.op == "SOFTMAX"}
    waiting = list(found)
    while waiting:
        readers = {index for tensor in graph.nodes[waiting.pop()].outputs for index in graph.consumers[tensor]} - found
        moving = {index for index in readers if graph.nodes[index].op in MOVING}
        found |= moving | {index for index in readers if graph.nodes[index].op == "BATCH_MATMUL"}
        waiting += moving
    return frozenset(found)


def between_layers(graph: Graph) -> frozenset[int]:
    """In a graph that normalizes, every node that multiplies no matrices: its residual sums hold huge outliers."""
    if not any(node.op in {"RSQRT", "SQRT"} or "NORM" in node.op for node in graph.nodes):
        return frozenset()
    others = (index for index, node in enumerate(graph.nodes) if node.op not in WEIGHTED and node.op != "BATCH_MATMUL")
    return frozenset(index for index in others if graph.nodes[index].op not in MOVING)


def _has_learned(graph: Graph, node: Node) -> bool:
    if node.op not in WEIGHTED:
        return node.op == "BATCH_MATMUL" or "LSTM" in node.op
    return graph.tensors[node.inputs[WEIGHTED[node.op].weights]].size >= _FEWEST_LEARNED_WEIGHTS or (
        node.op == "DEPTHWISE_CONV_2D" or graph.tensors[node.outputs[0]].shape[-1] > 1
    )
