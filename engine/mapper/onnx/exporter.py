"""Building an ONNX graph from the engine's nodes. ONNX wants a feature map's channels first."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import NodeProto, helper

from ruyi.engine.formats.onnx import qdq
from ruyi.engine.formats.onnx.editable import EditableGraph
from ruyi.engine.graph import NCHW, Array, Model, Node, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import CLAMPS

OPSET = 17
Order = tuple[int, ...]
"""The ONNX value is the engine's array, transposed by this."""


@dataclass(frozen=True)
class Held:
    name: str
    order: Order


def plain(rank: int) -> Order:
    return tuple(range(rank))


class Exporter:
    """A tensor stays in the order that its op wrote, and is transposed only for a reader that needs another."""

    def __init__(self, model: Model) -> None:
        self.source = source = model.graph
        inputs, outputs = (list(map(_described, tensors)) for tensors in (model.inputs, model.outputs))
        empty = helper.make_graph([], source.name or "main", inputs, outputs)
        file = helper.make_model(empty, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)
        self.graph = EditableGraph(file, model.path or Path())
        self._mains = {source.nodes[layer.node]: layer.name for layer in layers_of(source).layers}
        self._names: set[str] = set()
        self._held: dict[int, Held] = {}
        self._copies: dict[tuple[int, Order], str] = {}
        for tensor in source.producers:
            self.graph.fresh(source.tensors[tensor].name)
        for index, given in zip(source.inputs, model.inputs, strict=True):
            self._held[index] = Held(given.name, given.source_axes or plain(len(given.shape)))
            if len(given.shape) == 4:  # Readers tell a channels-last image by the Transpose that it begins with.
                self._held[index] = Held(self.read(index, NCHW), NCHW)

    def finish(self) -> onnx.ModelProto:
        for index in self.source.outputs:
            tensor = self.source.tensors[index]
            name = self.read(index, tensor.source_axes or plain(len(tensor.shape)))
            if self.graph.producer(tensor.name) is None:
                self.graph.add("Identity", [name], [tensor.name], self.graph.fresh(f"{tensor.name}/Identity"))
            else:
                qdq.make_output(self.graph, tensor.name, name)
        return self.graph.finish()

    def shape(self, tensor: int) -> tuple[int, ...]:
        return self.source.tensors[tensor].shape

    def value(self, tensor: int) -> Array:
        if (data := self.source.tensors[tensor].data) is None:
            raise ValueError(f"'{self.source.tensors[tensor].name}' is computed at run time")
        return data

    def order_of(self, node: Node, tensors: Sequence[int] = ()) -> Order:
        """That of the first computed input which has the result's rank."""
        rank = len(self.shape((tensors or node.outputs)[0]))
        held = (self._held[tensor].order for tensor in tensors or node.inputs if tensor in self._held)
        return next((order for order in held if len(order) == rank), plain(rank))

    def read(self, index: int, order: Order | None = None) -> str:
        """By default in the engine's order. An operand of lower rank is given the leading axes that it lacks."""
        tensor = self.source.tensors[index]
        order = plain(len(tensor.shape)) if order is None else order
        shape = (1,) * (len(order) - len(tensor.shape)) + tensor.shape
        if index not in self._held:
            data = self.value(index)
            return self.graph.constant(tensor.name, data.reshape(shape).transpose(order) if data.ndim else data)
        held = self._held[index]
        if held.order == order:
            return held.name
        if (index, order) not in self._copies:
            if len(held.order) < len(order):
                held = Held(
                    self._part(tensor.name, "Reshape", [self.read(index), self.integers(shape)]), plain(len(order))
                )
            perm = [held.order.index(axis) for axis in order]
            moved = held.name if held.order == order else self._part(tensor.name, "Transpose", [held.name], perm=perm)
            self._copies[index, order] = moved
        return self._copies[index, order]

    def integers(self, values: ArrayLike) -> str:
        return self.graph.constant("integers", np.array(values, np.int64))

    def number(self, value: float) -> str:
        return self.graph.constant("number", np.float32(value))

    def part(self, node: Node, op: str, inputs: Sequence[str], /, **attrs: Any) -> str:
        """A step on the way to the node's result."""
        return self._part(node.name, op, inputs, **attrs)

    def write(
        self, node: Node, op: str, inputs: Sequence[str], order: Order | None = None, /, **attrs: Any
    ) -> NodeProto:
        """The op that gives the node's results, in this order, with its activation after it."""
        names = [self.source.tensors[tensor].name for tensor in node.outputs]
        own = self._mains.get(node, "")
        name = own if own and own not in self._names else self.graph.fresh(f"{node.name}/{op}")
        self._names.add(name)
        written = self.graph.add(op, inputs, names, name, **attrs)
        for tensor, held in zip(node.outputs, names, strict=True):
            self._held[tensor] = Held(held, plain(len(self.shape(tensor))) if order is None else order)
        if (activation := node.attrs.get("fused_activation_function", "NONE")) != "NONE":
            qdq.add_clamp(self.graph, names[0], *CLAMPS[activation])
        return written

    def _part(self, stem: str, op: str, inputs: Sequence[str], /, **attrs: Any) -> str:
        name = self.graph.fresh(f"{stem}/{op}")
        self.graph.add(op, inputs, [result := self.graph.fresh(f"{name}_output")], name, **attrs)
        return result


def _described(tensor: Tensor) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        tensor.name, helper.np_dtype_to_tensor_dtype(tensor.dtype), tensor.source_shape
    )
