"""Following each channel from the layer that makes it to the layers that read it.

A channel may be multiplied by a gain if every op on the way passes that gain on, and every reader has weights that can
take it back. Channels go by number. Those that meet in a sum become one, and those that must stay as they are become 0.
"""

from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node
from ruyi.engine.graph.traits import PADDING, RESHAPING, SLICING, WEIGHTED
from ruyi.engine.mapper.equalize.gates import is_gate
from ruyi.engine.mapper.plugins import interpreter_for

FIXED = 0

_MOVING = RESHAPING | SLICING | {"CONCATENATION", "DEPTH_TO_SPACE", "GATHER", "SPACE_TO_DEPTH", "TRANSPOSE"}
_BY_PLANE = frozenset({"AVERAGE_POOL_2D", "MAX_POOL_2D", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"})
_BY_VALUE = frozenset({"LEAKY_RELU", "PRELU", "RELU"})
_ENDLESS = 1e30


@dataclass(frozen=True, eq=False)
class Link:
    """A layer whose weights can take gains."""

    node: int
    inputs: Array
    """The channel that each output reads, for a depthwise layer; otherwise the channel at each place of its input."""
    outputs: Array


@dataclass(frozen=True, eq=False)
class Channels:
    count: int
    of_tensor: dict[int, Array]
    """The channel of each value, in a shape that broadcasts to the tensor's."""
    links: tuple[Link, ...]
    gates: dict[int, Array]
    """By node: the channels whose gains it takes back."""

    def renumbered(self, numbers: Array) -> "Channels":
        return Channels(
            self.count,
            {tensor: numbers[old] for tensor, old in self.of_tensor.items()},
            tuple(Link(link.node, numbers[link.inputs], numbers[link.outputs]) for link in self.links),
            {node: numbers[old] for node, old in self.gates.items()},
        )


def trace_channels(model: Model) -> Channels:
    return _Tracer(model).run()


def _activation(node: Node) -> str:
    return str(node.attrs.get("fused_activation_function", "NONE"))


def _compact(numbers: Array) -> Array:
    for axis in range(numbers.ndim):
        first = numbers.take([0], axis) if numbers.shape[axis] else numbers
        if (numbers == first).all():
            numbers = first
    return numbers


def _is_link(graph: Graph, node: Node) -> bool:
    if node.op not in WEIGHTED:
        return False
    slots = WEIGHTED[node.op]
    constants = [tensor for tensor in (node.inputs[slots.weights], slots.bias_of(node)) if tensor != OMITTED]
    if any(graph.tensors[tensor].data is None for tensor in constants):
        return False
    source, weights = (graph.tensors[node.inputs[slot]].shape for slot in (slots.source, slots.weights))
    grouped = node.op in {"CONV_2D", "TRANSPOSE_CONV"} and source[-1:] != weights[-1:]
    return bool(source) and not grouped and graph.tensors[node.outputs[0]].shape[-1:] == (weights[slots.channel_axis],)


class _Tracer:
    def __init__(self, model: Model) -> None:
        self._graph, self._interpreter = model.graph, interpreter_for(model)
        self._numbers: dict[int, Array] = {}
        self._parents = [FIXED]
        self._links: list[Link] = []

    def run(self) -> Channels:
        graph = self._graph
        for index, node in enumerate(graph.nodes):
            if not graph.is_constant(node) and not self._follow(index, node):
                for tensor in node.inputs:
                    self._fix(tensor)
        for tensor in graph.outputs:
            self._fix(tensor)
        roots = np.array([self._root(channel) for channel in range(len(self._parents))])
        gates = {i: self._of(node.inputs[0]).ravel() for i, node in enumerate(graph.nodes) if is_gate(node)}
        return Channels(len(roots), self._numbers, tuple(self._links), gates).renumbered(roots)

    def _follow(self, index: int, node: Node) -> bool:
        graph = self._graph
        if _is_link(graph, node):
            self._link(index, node)
            return True
        if is_gate(node):
            return True
        sources = graph.activation_inputs(node)
        if self._numbers.keys().isdisjoint(sources) or _activation(node) not in {"NONE", "RELU"}:
            return False
        if any(graph.tensors[tensor].dtype != np.float32 or not graph.tensors[tensor].size for tensor in sources):
            return False
        if node.op in _MOVING:
            return self._move(index, node, sources)
        first, shape = self._of(sources[0]), graph.tensors[node.outputs[0]].shape
        if node.op in {"ADD", "SUB"} and len(sources) == 2:
            second = self._of(sources[1])
            if first.ndim != second.ndim:
                return False
            for pair in zip(*(numbers.ravel() for numbers in np.broadcast_arrays(first, second)), strict=True):
                self._join(*pair)
            self._numbers[node.outputs[0]] = first
            return True
        if node.op == "MUL":
            return self._multiply(node, sources)
        if sources != node.inputs[:1] or not shape:
            return False
        if node.op in _BY_VALUE:
            self._numbers[node.outputs[0]] = first
        elif first.size == first.shape[-1] and self._keeps_channels(node):
            self._numbers[node.outputs[0]] = first.reshape(*[1] * (len(shape) - 1), -1)
        return node.outputs[0] in self._numbers

    def _multiply(self, node: Node, sources: tuple[int, ...]) -> bool:
        """A product has the gains of one factor, if the other has none."""
        tensors = self._graph.tensors
        whole = [t for t in sources if t in self._numbers and tensors[t].shape == tensors[node.outputs[0]].shape]
        if not whole or node.inputs[0] == node.inputs[1]:
            return False
        for other in set(sources) - {whole[0]}:
            self._fix(other)
        self._numbers[node.outputs[0]] = self._numbers[whole[0]]
        return True

    def _keeps_channels(self, node: Node) -> bool:
        source = self._graph.tensors[node.inputs[0]]
        given = [np.asarray(self._graph.tensors[tensor].data) for tensor in node.inputs[1:]]
        if any(values.dtype == object for values in given):
            return False
        if node.op == "MEAN":
            return len(source.shape) - 1 not in given[0].ravel() % len(source.shape)
        if node.op in PADDING:
            neutral = len(given) < 2 or not 0 < abs(given[1].item()) < _ENDLESS
            return neutral and not given[0][-1].any()
        return node.op in _BY_PLANE

    def _move(self, index: int, node: Node, sources: tuple[int, ...]) -> bool:
        """Runs the op on the channels' numbers."""
        tensors = self._graph.tensors
        if any(tensors[tensor].dtype.kind == "f" for tensor in set(node.inputs) - {OMITTED, *sources}):
            return False
        given = {t: np.broadcast_to(self._of(t), tensors[t].shape).astype(np.float32) for t in sources}
        moved = self._interpreter.evaluate([index], given)
        self._numbers.update({tensor: _compact(moved[tensor]).astype(np.intp) for tensor in node.outputs})
        return True

    def _link(self, index: int, node: Node) -> None:
        slots, tensors = WEIGHTED[node.op], self._graph.tensors
        source, weights = node.inputs[slots.source], tensors[node.inputs[slots.weights]].shape
        width = weights[1] if node.op == "FULLY_CONNECTED" else tensors[source].shape[-1]
        rows = _compact(np.broadcast_to(self._of(source), tensors[source].shape).reshape(-1, width))
        if len(rows) > 1:
            self._fix(source)
        inputs, count = np.broadcast_to(rows[0], width), weights[slots.channel_axis]
        outputs = np.arange(len(self._parents), len(self._parents) + count)
        self._parents += outputs.tolist()
        self._numbers[node.outputs[0]] = outputs.reshape(*[1] * (len(tensors[node.outputs[0]].shape) - 1), -1)
        if _activation(node) not in {"NONE", "RELU", "RELU6"}:
            self._fix(node.outputs[0])
        depthwise = node.op == "DEPTHWISE_CONV_2D"
        self._links.append(Link(index, np.repeat(inputs, count // width) if depthwise else inputs, outputs))

    def _of(self, tensor: int) -> Array:
        return self._numbers.get(tensor, np.full([1] * len(self._graph.tensors[tensor].shape), FIXED))

    def _fix(self, tensor: int) -> None:
        for channel in np.unique(self._numbers.get(tensor, FIXED)):
            self._join(channel, FIXED)

    def _join(self, one: int, other: int) -> None:
        low, high = sorted((self._root(one), self._root(other)))
        self._parents[high] = low

    def _root(self, channel: int) -> int:
        while (parent := self._parents[channel]) != channel:
            channel = parent
        return int(channel)
