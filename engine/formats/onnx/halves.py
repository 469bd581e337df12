"""Which tensors of an ONNX file are float16. Ruyi computes them in float32."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, numpy_helper

from ruyi.engine.formats.onnx.file import text
from ruyi.engine.formats.onnx.reader import FILE
from ruyi.engine.graph import Array, Model


class HalfConstant(NamedTuple):
    name: str
    values: Array
    result: int
    """What the node that reads it gives."""


def half_constants(model: Model) -> Iterator[HalfConstant]:
    """As the file has them, since the reader folds those of a batch norm into others."""
    if (file := model.extras.get(FILE)) is None:
        return
    source, names = file.stored.outline.graph, model.graph.names
    stored = {
        tensor.name: tensor
        for tensor in source.initializer
        if tensor.data_type == TensorProto.FLOAT16 and tensor.data_location != TensorProto.EXTERNAL
    }
    for node in source.node:
        for name in (name for name in node.input if name in stored and text(node.output[0]) in names):
            yield HalfConstant(text(name), np.asarray(numpy_helper.to_array(stored[name])), names[text(node.output[0])])


def half_tensors(model: Model) -> tuple[int, ...]:
    """Those that its nodes compute, in running order."""
    if (file := model.extras.get(FILE)) is None:
        return ()
    source, graph = file.stored.outline.graph, model.graph
    halves = {value.name for value in source.input if value.type.tensor_type.elem_type == TensorProto.FLOAT16}
    halves |= {tensor.name for tensor in source.initializer if tensor.data_type == TensorProto.FLOAT16}
    for node in source.node:
        if node.op_type == "Cast":
            is_half = any(each.name == "to" and each.i == TensorProto.FLOAT16 for each in node.attribute)
        else:
            is_half = not halves.isdisjoint(node.input)
        halves.update(node.output if is_half else ())
    found = {graph.names[name] for name in map(text, halves) if name in graph.names}
    computed = (tensor for node in graph.nodes for tensor in node.outputs if tensor not in graph.constants)
    return tuple(tensor for tensor in computed if tensor in found and graph.tensors[tensor].dtype.kind == "f")
