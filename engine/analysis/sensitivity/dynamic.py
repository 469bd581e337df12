"""Layers that quantize by themselves. No tensor of theirs has a scale that an experiment could take off."""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array, Graph, Node, Tensor
from ruyi.engine.graph.spans import Span
from ruyi.engine.graph.traits import MOVING, SELF_QUANTIZING

_ROUNDING_INPUTS = frozenset({"DynamicQuantizeLinear", "DynamicQuantizeMatMul"})
_INTEGER_PRODUCTS = frozenset({"ConvInteger", "DynamicQuantizeMatMul", "MatMulInteger", "MatMulIntegerToFloat"})
_STEPS = 255


def quantizes_itself(graph: Graph, span: Span) -> bool:
    return any(graph.nodes[index].source_op in SELF_QUANTIZING for index in span.nodes)


def gives_bare_codes(graph: Graph, node: Node) -> bool:
    """It moves integers that get their scale only afterwards, as onnxruntime looks up a quantized table."""
    inputs = [graph.tensors[tensor] for tensor in node.inputs if tensor >= 0]
    is_bare = all(tensor.quantization is None and tensor.dtype.kind in "iu" for tensor in inputs)
    return node.op in MOVING and is_bare and any(graph.tensors[tensor].quantization for tensor in node.outputs)


def looked_up_codes(graph: Graph) -> frozenset[int]:
    """No quantizer has made them, so they lose nothing themselves."""
    return frozenset(tensor for node in graph.nodes if gives_bare_codes(graph, node) for tensor in node.outputs)


def constants_of(graph: Graph, span: Span) -> list[Tensor]:
    """A table of bare codes comes with the scale that they get afterwards."""
    nodes = [graph.nodes[index] for index in span.nodes]
    found = [one for node in nodes for tensor in node.inputs for one in _constants_behind(graph, tensor)]
    for codes in (graph.tensors[node.outputs[0]] for node in nodes if gives_bare_codes(graph, node)):
        found = [replace(one, quantization=codes.quantization) if one.dtype == codes.dtype else one for one in found]
    return found


def _constants_behind(graph: Graph, tensor: int) -> list[Tensor]:
    """With the table that it is looked up in, as positions are."""
    if tensor not in graph.constants:
        return []
    maker = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
    tables = maker.inputs[:1] if maker and maker.op in MOVING else ()
    return [graph.tensors[tensor], *(one for table in tables for one in _constants_behind(graph, table))]


def rounds_its_input(graph: Graph, span: Span) -> bool:
    """By the range of the values that it is given, as ONNX's dynamic quantization does."""
    working = (node for index in span.nodes if (node := graph.nodes[index]).op not in MOVING)
    is_first = (first := next(working, None)) is not None and first.source_op in _ROUNDING_INPUTS
    return is_first and len(span.sources) == 1


def holds_codes(node: Node) -> bool:
    """Its weights are integers, less their zero point, and are scaled only after the product."""
    return node.source_op in _INTEGER_PRODUCTS


def steps_of_codes(codes: Array, real: Array) -> Array:
    """A column of the steps that bring rows of codes nearest to these rows. With a step each, all fill their range."""
    products, squares = (np.einsum("ij,ij->i", codes, side, dtype=np.float64) for side in (real, codes))
    peaks = np.abs(codes).max(axis=1)
    steps = np.abs(products / np.maximum(squares, 1))
    if np.median(peaks) < peaks.max() and np.median(np.ptp(codes, axis=1)) < _STEPS - 1:
        steps = np.full(len(codes), np.median(steps[peaks >= peaks.max() / 4]))
    return np.asarray(steps[:, None])


def dynamic_step(values: Array) -> float:
    return float(values.max(initial=0) - values.min(initial=0)) / _STEPS


def dynamically_rounded(values: Array) -> Array:
    step = np.float32(dynamic_step(values) or 1)
    zero_point = np.rint(-values.min(initial=0) / step)
    return np.asarray(((np.rint(values / step) + zero_point).clip(0, _STEPS) - zero_point) * step)
