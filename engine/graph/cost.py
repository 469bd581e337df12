"""What a node or a layer costs on any device: its multiply-accumulates and its parameters.

Both come from declared shapes, so a model without weights has them too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ruyi.engine.graph.layers import Layer
from ruyi.engine.graph.model import OMITTED, Graph, Node
from ruyi.engine.graph.tensor import Shape
from ruyi.engine.graph.traits import LSTMS

_Counter = Callable[[Node, Sequence[Shape], int], int]
"""Takes the node, its inputs' shapes (empty where omitted) and the size of its first output."""


@dataclass(frozen=True)
class Cost:
    macs: int = 0
    """Of convolutions and matrix products, as papers count them. Element-wise ops and pooling have none."""
    parameters: int = 0
    """Weights and biases; not axes, shapes or paddings."""
    parameter_bytes: int = 0
    """As the file stores them."""


def _convolution(node: Node, shapes: Sequence[Shape], size: int) -> int:
    return size * math.prod(shapes[1][1:])


def _depthwise(node: Node, shapes: Sequence[Shape], size: int) -> int:
    return size * math.prod(shapes[1][1:3])


def _transposed(source: int) -> _Counter:
    return lambda node, shapes, size: math.prod(shapes[source][:-1]) * math.prod(shapes[1])


def _matrix_product(node: Node, shapes: Sequence[Shape], size: int) -> int:
    return size * shapes[0][-2 if node.attrs.get("adj_x") else -1]


def _recurrent(*slots: int) -> _Counter:
    """Each step of each sequence passes once through these weight matrices."""

    def count(node: Node, shapes: Sequence[Shape], size: int) -> int:
        weights = sum(math.prod(shapes[slot]) for slot in slots if slot < len(shapes) and shapes[slot])
        return math.prod(shapes[0][:-1]) * weights

    return count


_COUNTERS: dict[str, _Counter] = {
    "CONV_2D": _convolution,
    "FULLY_CONNECTED": _convolution,
    "CONV_3D": lambda node, shapes, size: size * math.prod(shapes[1][:-1]),
    "DEPTHWISE_CONV_2D": _depthwise,
    "TRANSPOSE_CONV": _transposed(2),
    "Convolution2DTransposeBias": _transposed(0),
    "BATCH_MATMUL": _matrix_product,
    **dict.fromkeys(LSTMS, _recurrent(*range(1, 9), 16)),
    "BIDIRECTIONAL_SEQUENCE_LSTM": _recurrent(*range(1, 9), 16, *range(18, 26), 33, *range(40, 48)),
    "BIDIRECTIONAL_SEQUENCE_RNN": _recurrent(1, 2, 5, 6, 10, 11),
    **dict.fromkeys(("RNN", "SVDF", "UNIDIRECTIONAL_SEQUENCE_RNN"), _recurrent(1, 2)),
    **dict.fromkeys(("SEQUENCE_GRU", "SEQUENCE_LSTM", "SEQUENCE_RNN"), _recurrent(1, 2)),
}


def node_macs(graph: Graph, node: Node) -> int:
    if node.op not in _COUNTERS or not node.outputs or graph.is_constant(node):
        return 0
    shapes = [() if tensor == OMITTED else graph.tensors[tensor].shape for tensor in node.inputs]
    try:
        return _COUNTERS[node.op](node, shapes, graph.tensors[node.outputs[0]].size)
    except IndexError:  # A malformed node, which preparing it reports.
        return 0


def layer_cost(graph: Graph, layer: Layer) -> Cost:
    return _cost(graph, [graph.nodes[index] for index in layer.nodes])


def graph_cost(graph: Graph) -> Cost:
    """Weights that several nodes share count once."""
    return _cost(graph, graph.nodes)


def _cost(graph: Graph, nodes: Sequence[Node]) -> Cost:
    running = [node for node in nodes if not graph.is_constant(node)]
    weights = {tensor for node in running for tensor in node.inputs if _is_parameter(graph, tensor)}
    return Cost(
        macs=sum(node_macs(graph, node) for node in running),
        parameters=sum(graph.tensors[tensor].size for tensor in weights),
        parameter_bytes=sum(_stored_bytes(graph, tensor) for tensor in _origins(graph, weights)),
    )


def _is_parameter(graph: Graph, index: int) -> bool:
    if index == OMITTED:
        return False
    tensor = graph.tensors[index]
    # A model without its weights has tensors that nothing writes.
    unwritten = index not in graph.producers and index not in graph.inputs and not tensor.is_variable
    return (index in graph.constants or unwritten) and (tensor.dtype.kind == "f" or tensor.quantization is not None)


def _origins(graph: Graph, weights: Iterable[int]) -> set[int]:
    """The stored tensors behind weights that the graph unpacks, as it does fp16 and sparse ones."""
    pending, seen = list(weights), set()
    while pending:
        if (tensor := pending.pop()) not in seen and tensor != OMITTED:
            seen.add(tensor)
            pending.extend(graph.nodes[graph.producers[tensor]].inputs if tensor in graph.producers else ())
    return seen - graph.producers.keys()


def _stored_bytes(graph: Graph, index: int) -> int:
    tensor = graph.tensors[index]
    return int(tensor.extras["sparsity"].values.nbytes) if "sparsity" in tensor.extras else tensor.nbytes
