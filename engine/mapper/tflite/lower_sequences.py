"""Caffe's and ONNX's LSTM and RNN, unrolled into fully connected and element-wise ops."""

import numpy as np

from ruyi.engine.graph import OMITTED, Node, Tensor
from ruyi.engine.mapper.rewriter import Rewriter

_ACTIVATIONS = {"SEQUENCE_LSTM": ("SIGMOID", "TANH", "TANH"), "SEQUENCE_RNN": ("TANH",)}
_INPUTS = 9
_MOST_STEPS = 256


def can_unroll(node: Node, tensors: tuple[Tensor, ...] | list[Tensor]) -> bool:
    """One direction, forwards, with the usual activations and neither lengths nor peepholes."""
    if node.op not in _ACTIVATIONS or any(node.attrs.get(name) for name in ("clip", "reverse", "input_forget")):
        return False
    usual = tuple(node.attrs.get("activations") or ()) in {(), _ACTIVATIONS[node.op]}
    source, weights = (tensors[tensor] for tensor in node.inputs[:2])
    stored = all(tensors[tensor].data is not None for tensor in node.inputs[1:4] if tensor != OMITTED)
    small = weights.shape[0] == 1 and source.shape[0] <= _MOST_STEPS
    return usual and stored and small and set(node.inputs[7:]) <= {OMITTED}


def unrolled(graph: Rewriter, node: Node) -> bool:
    if not can_unroll(node, graph.tensors):
        return False
    _Unroller(graph, node).run()
    return True


class _Unroller:
    def __init__(self, graph: Rewriter, node: Node) -> None:
        self._graph, self._node = graph, node
        self._inputs = (*node.inputs, *[OMITTED] * _INPUTS)
        self._steps, self._batch, self._features = graph.tensors[node.inputs[0]].shape
        _, self._rows, self._units = graph.tensors[node.inputs[2]].shape
        self._state = self._batch, self._units

    def run(self) -> None:
        graph, node, steps, batch = self._graph, self._node, self._steps, self._batch
        source, weights, recurrent, bias, flags, hidden, cell = self._inputs[:7]
        weights, recurrent = self._matrix(weights, "weights"), self._matrix(recurrent, "recurrent")
        zeros = np.zeros(self._rows, np.float32)
        offsets = zeros if (given := graph.value(bias)) is None else given.reshape(-1, self._rows).sum(axis=0)
        bias, no_bias = (graph.constant(f"{node.name}/bias", values) for values in (offsets, zeros))
        source = graph.emit_reshape(node, source, (steps * batch, self._features))
        drives = graph.emit_part(node, "FULLY_CONNECTED", (source, weights, bias), (steps * batch, self._rows))
        flags = OMITTED if flags == OMITTED else graph.emit_reshape(node, flags, (steps * batch, 1))
        states = [graph.emit_reshape(node, state, self._state) for state in (hidden, cell) if state != OMITTED]
        hiddens = []
        for step in range(steps):
            gates = self._at(drives, step)
            if states and flags != OMITTED:
                kept = self._at(flags, step)
                states = [self._apply("MUL", state, kept) for state in states]
            if states:
                memory = graph.emit_part(node, "FULLY_CONNECTED", (states[0], recurrent, no_bias), (batch, self._rows))
                gates = self._apply("ADD", gates, memory)
            states = self._lstm(gates, states[1:]) if node.op == "SEQUENCE_LSTM" else [self._apply("TANH", gates)]
            hiddens.append(states[0])
        every = graph.emit_part(node, "CONCATENATION", hiddens, (steps * batch, self._units), axis=0)
        for output, value in zip(node.outputs, (every, *states), strict=False):
            graph.emit_reshape(node, value, output)

    def _lstm(self, gates: int, cells: list[int]) -> list[int]:
        entry, outlet, forget, candidate = self._graph.emit_split(self._node, gates, 4)
        cell = self._apply("MUL", self._apply("LOGISTIC", entry), self._apply("TANH", candidate))
        for earlier in cells:
            cell = self._apply("ADD", cell, self._apply("MUL", self._apply("LOGISTIC", forget), earlier))
        return [self._apply("MUL", self._apply("LOGISTIC", outlet), self._apply("TANH", cell)), cell]

    def _apply(self, op: str, *inputs: int) -> int:
        return self._graph.emit_part(self._node, op, inputs, self._graph.tensors[inputs[0]].shape)

    def _matrix(self, tensor: int, role: str) -> int:
        return self._graph.constant(f"{self._node.name}/{role}", np.asarray(self._graph.value(tensor))[0])

    def _at(self, tensor: int, step: int) -> int:
        graph, node = self._graph, self._node
        size = (self._batch, graph.tensors[tensor].shape[1])
        bounds = graph.indices(node, "begin", (step * self._batch, 0)), graph.indices(node, "size", size)
        return graph.emit_part(node, "SLICE", (tensor, *bounds), size)
