"""Assembling a graph, for readers, passes and tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ruyi.engine.graph.model import Graph, Node
from ruyi.engine.graph.quantization import Quantization
from ruyi.engine.graph.tensor import Tensor


class GraphBuilder:
    """Each method returns the index of the tensor that it adds. Extra keywords are `Tensor` fields."""

    def __init__(self) -> None:
        self.tensors: list[Tensor] = []
        self.nodes: list[Node] = []
        self.inputs: list[int] = []

    def add(self, tensor: Tensor) -> int:
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def tensor(
        self,
        name: str,
        shape: Sequence[int],
        dtype: DTypeLike = np.float32,
        quantization: Quantization | None = None,
        **fields: Any,
    ) -> int:
        return self.add(Tensor(name, tuple(map(int, shape)), np.dtype(dtype), quantization, **fields))

    def input(
        self,
        name: str,
        shape: Sequence[int],
        dtype: DTypeLike = np.float32,
        quantization: Quantization | None = None,
        **fields: Any,
    ) -> int:
        self.inputs.append(self.tensor(name, shape, dtype, quantization, **fields))
        return self.inputs[-1]

    def constant(self, name: str, data: ArrayLike, quantization: Quantization | None = None, **fields: Any) -> int:
        array = np.asarray(data, order="C")
        return self.tensor(name, array.shape, array.dtype, quantization, data=array, **fields)

    def node(self, op: str, inputs: Sequence[int], outputs: Sequence[int], **attrs: Any) -> None:
        """Add a node named after its first output. For the other `Node` fields, append to `nodes`."""
        name = self.tensors[outputs[0]].name if outputs else op
        self.nodes.append(Node(op, tuple(inputs), tuple(outputs), attrs, name))

    def build(self, outputs: Sequence[int], name: str = "main") -> Graph:
        return Graph(tuple(self.tensors), tuple(self.nodes), tuple(self.inputs), tuple(outputs), name)
