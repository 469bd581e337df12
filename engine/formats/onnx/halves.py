"""Which tensors of an ONNX file are float16. Ruyi computes them in float32."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from onnx import GraphProto, TensorProto, numpy_helper

from ruyi.engine.formats.onnx.file import text
from ruyi.engine.formats.onnx.reader import FILE, OnnxFile
from ruyi.engine.graph import Array, Model

_HALF_NAMES: WeakKeyDictionary[OnnxFile, set[str]] = WeakKeyDictionary()
"""Every interpreter asks, also for a model of one layer that was cut out of the file."""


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
    if file not in _HALF_NAMES:
        _HALF_NAMES[file] = _half_names(file.stored.outline.graph)
    graph = model.graph
    found = {graph.names[name] for name in _HALF_NAMES[file] if name in graph.names}
    computed = (tensor for node in graph.nodes for tensor in node.outputs if tensor in found)
    return tuple(t for t in computed if t not in graph.constants and graph.tensors[t].dtype.kind == "f")


def _half_names(source: GraphProto) -> set[str]:
    halves = {value.name for value in source.input if value.type.tensor_type.elem_type == TensorProto.FLOAT16}
    halves |= {tensor.name for tensor in source.initializer if tensor.data_type == TensorProto.FLOAT16}
    for node in source.node:
        if node.op_type == "Cast":
            is_half = any(each.name == "to" and each.i == TensorProto.FLOAT16 for each in node.attribute)
        else:
            is_half = bool(halves) and not halves.isdisjoint(node.input)
        if is_half:
            halves.update(node.output)
    return set(map(text, halves))
