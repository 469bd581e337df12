"""Finding the nodes in which an exporter spells out one activation, normalization, attention or quantized product."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph.curves import FUNCTIONS, applied, limits_of
from ruyi.engine.graph.model import Graph, Node
from ruyi.engine.graph.tensor import Array
from ruyi.engine.graph.traits import ARITHMETIC, CONVERSIONS, RESHAPING, WEIGHTED

_POINTS = np.linspace(-6, 6, 49)
_EXACT_GELU = FUNCTIONS["GELU"](_POINTS)
_TANH_GELU = _POINTS * (1 + np.tanh(math.sqrt(2 / math.pi) * (_POINTS + 0.044715 * _POINTS**3))) / 2
_ACTIVATIONS = {
    "GELU": _EXACT_GELU,
    "APPROXIMATE_GELU": _TANH_GELU,
    "QUICK_GELU": _POINTS * FUNCTIONS["LOGISTIC"](1.702 * _POINTS),
    "HARD_SWISH": FUNCTIONS["HARD_SWISH"](_POINTS),
    "SILU": _POINTS * FUNCTIONS["LOGISTIC"](_POINTS),
}
_CURVE_TOLERANCE = 0.005
"""Room for constants in float16, and for 0.1667 in place of a sixth."""
_MOST_NODES = 48
_STORING = CONVERSIONS | {"CAST"}
_HANDING_ON = _STORING | RESHAPING | {"BROADCAST_TO", "TRANSPOSE"}
_MASKING = ARITHMETIC | {"SELECT", "SELECT_V2"}
_DYNAMIC_QUANTIZER = "DynamicQuantizeLinear"


@dataclass(frozen=True)
class Spelling:
    op: str
    nodes: frozenset[int]
    main: int
    """The node that marks it: an attention's softmax, a quantized product's multiplication, otherwise the last."""
    source: int | None = None
    """The one tensor that it is a function of, if there is one."""
    error: float = 0.0
    """How far an activation's curve is from that of `op`, at most."""


def spellings_in(graph: Graph) -> Iterator[Spelling]:
    """Last to first. They may overlap, and then the one that comes sooner is the larger."""
    finders: dict[str, list[Callable[[Graph, int], Spelling | None]]] = {
        "DIV": [_activation],
        "MUL": [_activation, _rescaling],
        "RSQRT": [_normalization],
        "SOFTMAX": [_attention],
        "SQRT": [_normalization],
    }
    for index in reversed(range(len(graph.nodes))):
        node = graph.nodes[index]
        if node.inputs and len(node.outputs) == 1 and not graph.is_constant(node):
            yield from filter(None, (find(graph, index) for find in finders.get(node.op, ())))
    for source, nodes in _dynamic_quantizers(graph).items():
        yield Spelling("DYNAMIC_QUANTIZE", frozenset(nodes), max(nodes), source)


def _activation(graph: Graph, last: int) -> Spelling | None:
    """Goes back through element-wise nodes to where they depend on one tensor, and looks at their curve."""
    nodes, sources = set[int](), {graph.nodes[last].outputs[0]}
    while sources and len(nodes) < _MOST_NODES:
        index = max(graph.producers.get(tensor, -1) for tensor in sources)
        if index < 0 or not _is_elementwise(graph, node := graph.nodes[index]):
            return None
        nodes.add(index)
        sources = sources - set(node.outputs) | set(graph.activation_inputs(node))
        if len(sources) == 1 and len(nodes) > 1 and _ends_of(graph, nodes) == {last}:
            curve = _curve(graph, nodes, source := min(sources))
            low, high = limits_of(graph.tensors[source])
            reached = (min(low, -1) <= _POINTS) & (max(high, 1) >= _POINTS)
            errors = {op: float(np.abs(curve - known)[reached].max()) for op, known in _ACTIVATIONS.items()}
            if errors[op := min(errors, key=errors.__getitem__)] < _CURVE_TOLERANCE:
                return Spelling(op, frozenset(nodes), last, source, errors[op])
    return None


def _is_elementwise(graph: Graph, node: Node) -> bool:
    if node.op in _STORING:
        return len(node.inputs) == 1
    function, varying = FUNCTIONS.get(node.op), graph.activation_inputs(node)
    return (
        function is not None
        and len(node.inputs) == getattr(function, "nin", 1)
        and len(node.outputs) == 1
        and all(tensor in varying or _scalar(graph, tensor) is not None for tensor in node.inputs)
    )


def _scalar(graph: Graph, index: int) -> Array | None:
    while index in graph.constants and (node := _producer(graph, index)) and node.op in _HANDING_ON:
        index = node.inputs[0]
    if index not in graph.constants or (tensor := graph.tensors[index]).data is None or tensor.size != 1:
        return None
    return tensor.to_real(tensor.data).reshape(1).astype(np.float64) if tensor.dtype.kind in "fiu" else None


def _curve(graph: Graph, nodes: Collection[int], source: int) -> Array:
    values = {source: _POINTS}
    for node in (graph.nodes[index] for index in sorted(nodes)):
        operands = [np.asarray(values.get(tensor, _scalar(graph, tensor))) for tensor in node.inputs]
        with np.errstate(all="ignore"):
            result = operands[0] if node.op in _STORING else applied(node, operands)
        # A quantizer drops a ReLU6 where the tensor's range does its work. The last range may only be too coarse.
        low, high = limits_of(graph.tensors[node.outputs[0]])
        if low == 0 and node is not graph.nodes[max(nodes)]:
            result = np.clip(result, 0, high if math.isclose(high, 6, rel_tol=1e-3) else None)
        values[node.outputs[0]] = result
    return values[graph.nodes[max(nodes)].outputs[0]]


def _normalization(graph: Graph, root: int) -> Spelling | None:
    """The root of a mean square along one axis, and what divides by it."""
    mean = _back(graph, graph.nodes[root].inputs[0], _HANDING_ON | ARITHMETIC | {"MAXIMUM", "RELU"})
    # Keras and Flax take the square of a mean off it.
    less = _producer(graph, mean)
    is_variance = less is not None and less.op == "SUB"
    mean = _back(graph, less.inputs[0], _HANDING_ON) if less and is_variance else mean
    if (average := _producer(graph, mean)) is None or average.op not in {"MEAN", "SUM"}:
        return None
    square = _producer(graph, _back(graph, average.inputs[0], _HANDING_ON))
    if square is None or square.op not in {"MUL", "POW", "SQUARE", "SQUARED_DIFFERENCE"}:
        return None
    factors = [_back(graph, tensor, _STORING) for tensor in graph.activation_inputs(square)]
    if not factors or (square.op == "MUL" and factors != [factors[0]] * 2):
        return None
    if graph.tensors[average.inputs[0]].size not in {
        length * graph.tensors[mean].size for length in graph.tensors[average.inputs[0]].shape
    }:
        return None
    centring = square if square.op == "SQUARED_DIFFERENCE" else _producer(graph, _back(graph, factors[0], _HANDING_ON))
    source = _uncentred(graph, centring) if centring else None
    op = "LAYER_NORM" if is_variance or source is not None else "RMS_NORM"
    source = factors[0] if source is None else source
    nodes = _between(graph, source, root)
    if nodes is None or (nodes := _until_closed(graph, nodes, source)) is None:
        return None
    for step in ("MUL", "ADD"):
        nodes |= _by_channel(graph, max(nodes), step)
    return Spelling(op, frozenset(nodes), max(nodes), source)


def _uncentred(graph: Graph, node: Node) -> int | None:
    """The x of a node that takes x less its mean."""
    if node.op not in {"ADD", "SQUARED_DIFFERENCE", "SUB"} or len(graph.activation_inputs(node)) != 2:
        return None
    mean = _producer(graph, _back(graph, node.inputs[1], _HANDING_ON | {"MUL", "NEG"}))
    if mean is None or mean.op not in {"MEAN", "SUM"}:
        return None
    # The two may read x in different layouts.
    for through in (_STORING, _STORING | {"TRANSPOSE"}, _HANDING_ON):
        if (source := _back(graph, node.inputs[0], through)) == _back(graph, mean.inputs[0], through):
            return source
    return None


def _until_closed(graph: Graph, nodes: set[int], source: int) -> set[int] | None:
    """With the arithmetic that reads them, up to where one tensor like the source is all that is left."""
    while len(nodes) < _MOST_NODES:
        ends = _ends_of(graph, nodes)
        if len(ends) == 1 and graph.tensors[graph.nodes[max(ends)].outputs[0]].size == graph.tensors[source].size:
            return nodes
        readers = {reader for end in ends for reader in graph.consumers[graph.nodes[end].outputs[0]]} - nodes
        if not readers or graph.nodes[min(readers)].op not in ARITHMETIC | _HANDING_ON | {"NEG"}:
            return None
        if (more := _between(graph, source, min(readers))) is None:
            return None
        nodes = nodes | more
    return None


def _by_channel(graph: Graph, last: int, op: str) -> set[int]:
    """The nodes up to a following gain or offset for each channel, if there is one."""
    nodes = _onward(graph, last, _STORING)
    node = graph.nodes[nodes[-1]] if nodes else None
    if node is None or node.op != op or len(graph.activation_inputs(node)) != 1:
        return set()
    constants = (graph.tensors[tensor] for tensor in node.inputs if tensor in graph.constants)
    return set(nodes) if all(1 < tensor.size == max(tensor.shape) for tensor in constants) else set()


def _attention(graph: Graph, softmax: int) -> Spelling | None:
    """Queries times keys, scaled and masked; their softmax; and that times the values."""
    before, tensor = list[int](), graph.nodes[softmax].inputs[0]
    while (node := _producer(graph, tensor)) and node.op in _HANDING_ON | _MASKING and len(before) < _MOST_NODES:
        before.append(graph.producers[tensor])
        if not (sources := graph.activation_inputs(node)):
            return None
        tensor = max(sources, key=lambda source: _is_scores(graph, source))
    guard = _nan_guard(graph, softmax)
    after = _onward(graph, max(guard, default=softmax), _HANDING_ON)
    if not after or not all(_is_product(graph, index) for index in (graph.producers.get(tensor), after[-1])):
        return None
    nodes = frozenset({graph.producers[tensor], *before, softmax, *guard, *after})
    return Spelling("ATTENTION", nodes, softmax)


def _nan_guard(graph: Graph, softmax: int) -> set[int]:
    """The nodes with which torch makes zeros of a row that is wholly masked."""
    nodes, waiting = set[int](), [softmax]
    while waiting and len(nodes) < _MOST_NODES:
        for reader in graph.consumers[graph.nodes[waiting.pop()].outputs[0]]:
            nodes.add(reader)
            if (op := graph.nodes[reader].op) in _STORING | {"NOT_EQUAL", "TRANSPOSE"}:
                waiting.append(reader)
            elif op not in {"SELECT", "SELECT_V2"}:
                return set()
    return nodes if any(graph.nodes[index].op == "NOT_EQUAL" for index in nodes) else set()


def _is_scores(graph: Graph, tensor: int) -> bool:
    return _is_product(graph, graph.producers.get(_back(graph, tensor, _HANDING_ON | _MASKING, first=True)))


def _is_product(graph: Graph, index: int | None) -> bool:
    return index is not None and graph.nodes[index].op == "BATCH_MATMUL"


def _rescaling(graph: Graph, last: int) -> Spelling | None:
    """Quantizing by the input's own range, an integer product, and scaling that back. Products may share the first."""
    cast = _producer(graph, _back(graph, graph.nodes[last].inputs[0], RESHAPING | {"TRANSPOSE"}))
    if cast is None or cast.op != "CAST" or graph.tensors[cast.inputs[0]].dtype != np.int32:
        return None
    nodes, quantizers, waiting = set[int](), set[int](), [last]
    while waiting and len(nodes) < _MOST_NODES:
        index = waiting.pop()
        if graph.nodes[index].source_op == _DYNAMIC_QUANTIZER:
            quantizers.add(index)
        elif index not in nodes:
            nodes.add(index)
            sources = graph.activation_inputs(graph.nodes[index])
            waiting += [graph.producers[tensor] for tensor in sources if tensor in graph.producers]
    products = [index for index in nodes if graph.nodes[index].op in WEIGHTED]
    owners = [(source, own) for source, own in _dynamic_quantizers(graph).items() if quantizers & own]
    if waiting or len(products) != 1 or len(owners) != 1:
        return None
    source, own = owners[0]
    unshared = _ends_of(graph, nodes | own) == {last}
    return Spelling("DYNAMIC_PRODUCT", frozenset(nodes | own if unshared else nodes), products[0], source)


def _dynamic_quantizers(graph: Graph) -> dict[int, set[int]]:
    """A tensor -> the nodes that quantize it."""
    named: dict[str, set[int]] = {}
    for index, node in enumerate(graph.nodes):
        if node.source_op == _DYNAMIC_QUANTIZER and not graph.is_constant(node):
            named.setdefault(node.name, set()).add(index)
    return {graph.nodes[min(nodes)].inputs[0]: nodes for nodes in named.values()}


def _producer(graph: Graph, tensor: int) -> Node | None:
    node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
    return node if node and node.inputs else None


def _back(graph: Graph, tensor: int, through: Collection[str], *, first: bool = False) -> int:
    """Past such nodes while they read one tensor; or with `first`, by the first of several."""
    while (node := _producer(graph, tensor)) and node.op in through:
        sources = graph.activation_inputs(node)
        if not sources or (len(sources) > 1 and not first):
            break
        tensor = sources[0]
    return tensor


def _onward(graph: Graph, index: int, through: Collection[str]) -> list[int]:
    """Each node's only reader, up to the first that is not of these ops."""
    nodes = []
    while len(outputs := graph.nodes[index].outputs) == 1 and len(readers := graph.consumers[outputs[0]]) == 1:
        nodes.append(index := readers[0])
        if graph.nodes[index].op not in through:
            break
    return nodes


def _between(graph: Graph, source: int, last: int) -> set[int] | None:
    """None unless `last` depends on nothing but the source, by a few nodes."""
    nodes, waiting = set[int](), [last]
    while waiting:
        if (index := waiting.pop()) < 0 or len(nodes) > _MOST_NODES or len(graph.nodes[index].outputs) != 1:
            return None
        if index not in nodes:
            nodes.add(index)
            read = graph.activation_inputs(graph.nodes[index])
            waiting += [graph.producers.get(tensor, -1) for tensor in read if tensor != source]
    return nodes


def _ends_of(graph: Graph, nodes: set[int]) -> set[int]:
    """Those whose results are needed elsewhere. A conversion that others share is not counted."""

    def leaves(tensor: int) -> bool:
        return tensor in graph.outputs or not graph.consumers[tensor] or not nodes.issuperset(graph.consumers[tensor])

    ends = {index for index in nodes if any(map(leaves, graph.nodes[index].outputs))}
    return {index for index in ends if graph.nodes[index].op not in CONVERSIONS or index == max(nodes)}
