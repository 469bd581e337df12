"""Damage that leaves a model's file well formed and its graph wrong. Random bytes seldom get that far."""

import struct
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import Any, TypeVar

import numpy as np
import onnx

from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.graph import OMITTED, Graph, Node, Quantization, Tensor
from ruyi.engine.support.errors import RuyiError
from tools.fuzz.mutations import damage_binary

T = TypeVar("T")

_NUMBERS = (0, 1, 2, 3, 5, -1, -7, 9, 100, 70_000, 2**31 - 1)
_SCALES = (0.0, -1.0, 1e-38, 1e38, float("inf"), float("nan"))
_DTYPES = ("bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32")


def _resized(items: tuple[T, ...], extra: T, random: Random) -> tuple[T, ...]:
    """With one item changed, dropped or added, or cut off."""
    at = random.randrange(len(items) or 1)
    before, after = items[:at], items[at + 1 :]
    return random.choice(((*before, extra, *after), (*before, extra, *after), before + after, (*items, extra), before))


def damage_tflite(data: bytes, random: Random) -> bytes:
    model = parse_tflite(data)
    graphs = list(model.graphs)
    for _ in range(random.choice((1, 1, 2, 3))):
        at = random.randrange(len(graphs))
        graphs[at] = _damaged_graph(graphs[at], random)
    # The writer refuses some damage, as the reader would.
    with suppress(RuyiError, TypeError, OverflowError, ValueError, struct.error):
        if random.random() < 0.8:
            return serialize_tflite(replace(model, graphs=tuple(graphs)))
    return damage_binary(data, random)


def _damaged_graph(graph: Graph, random: Random) -> Graph:
    nodes, tensors, kind = list(graph.nodes), list(graph.tensors), random.random()
    if kind < 0.05:
        side = random.choice(("inputs", "outputs"))
        return replace(graph, **{side: _resized(getattr(graph, side), random.randrange(len(tensors)), random)})  # type: ignore[arg-type]
    if kind < 0.45 and nodes:
        at = random.randrange(len(nodes))
        nodes[at] = _damaged_node(nodes[at], len(tensors), random)
    else:
        at = random.randrange(len(tensors))
        tensors[at] = _damaged_tensor(tensors[at], random)
    return replace(graph, nodes=tuple(nodes), tensors=tuple(tensors))


def _damaged_node(node: Node, tensors: int, random: Random) -> Node:
    kind = random.random()
    if kind < 0.4 and node.attrs:
        name, number = random.choice(sorted(node.attrs)), random.choice(_NUMBERS)
        value = _resized(old, number, random) if isinstance(old := node.attrs[name], tuple) else number
        return replace(node, attrs={**node.attrs, name: value})
    if kind < 0.85:
        return replace(node, inputs=_resized(node.inputs, random.choice((OMITTED, random.randrange(tensors))), random))
    return replace(node, outputs=_resized(node.outputs, random.randrange(tensors), random))


def _damaged_tensor(tensor: Tensor, random: Random) -> Tensor:
    kind, shape, dtype, quantization = random.random(), tensor.shape, tensor.dtype, tensor.quantization
    values = tensor.data
    if kind < 0.45:
        shape = _resized(shape, random.choice((0, 1, 2, 3, 7)), random)
    elif kind < 0.6:
        dtype = np.dtype(random.choice(_DTYPES))
    elif kind < 0.75:
        quantization = random.choice((None, Quantization.of(random.choice((*_SCALES, 0.1)), random.choice(_NUMBERS))))
    elif kind < 0.85:
        values = np.ones(shape) if values is None else None
    elif values is not None:
        values = np.full(shape, random.choice(_SCALES if dtype.kind == "f" else _NUMBERS))
    with np.errstate(all="ignore"):
        values = None if values is None else np.resize(values.real, shape).astype(dtype)
    return Tensor(tensor.name, shape, dtype, quantization if dtype.kind in "iu" else None, values)


def damage_onnx(data: bytes, random: Random) -> bytes:
    if random.random() < 0.2:
        return damage_binary(data, random)
    model = onnx.load_from_string(data)
    graph = model.graph
    for _ in range(random.choice((1, 1, 2, 3))):
        node, kind = random.choice(graph.node), random.random()
        if kind < 0.35 and node.attribute:
            _damage_attribute(random.choice(node.attribute), random)
        elif kind < 0.5:
            names = random.choice((node.input, node.input, node.output))
            _resize(names, random.choice(("", *node.input)), random)
        elif kind < 0.75 and graph.initializer:
            stored = random.choice(graph.initializer)
            values = onnx.numpy_helper.to_array(stored)
            changed = _damaged_tensor(Tensor(stored.name, values.shape, values.dtype, data=values), random).data
            stored.CopyFrom(onnx.numpy_helper.from_array(values if changed is None else changed, stored.name))
        elif graph.input:
            declared = random.choice(graph.input).type.tensor_type
            sizes = _resized(tuple(size.dim_value for size in declared.shape.dim), random.choice((1, 2, 3, 7)), random)
            element = declared.elem_type if kind < 0.95 else random.randrange(20)
            declared.CopyFrom(onnx.helper.make_tensor_type_proto(element, sizes).tensor_type)
    return bytes(model.SerializeToString())


def _resize(repeated: Any, extra: object, random: Random) -> None:
    repeated[:] = _resized(tuple(repeated), extra, random)


def _damage_attribute(attribute: onnx.AttributeProto, random: Random) -> None:
    attribute.i, attribute.f = random.choice(_NUMBERS), random.choice(_SCALES)
    _resize(attribute.ints, random.choice(_NUMBERS), random)
    if random.random() < 0.15:
        attribute.type = random.choice((attribute.INT, attribute.INTS, attribute.FLOAT, attribute.STRING))
