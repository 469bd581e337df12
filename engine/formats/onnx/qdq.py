"""Putting quantizers and quantized weights into an ONNX graph, under the names that onnxruntime's quantizer uses."""

from typing import Any

import numpy as np
from onnx import NodeProto, helper

from ruyi.engine.formats.onnx.editable import EditableGraph, layer_name
from ruyi.engine.formats.onnx.quantizers import Codes, without_tool_suffix
from ruyi.engine.formats.onnx.steps import DEQUANTIZE, FLOAT_GUARD, QUANTIZE
from ruyi.engine.graph import Array, Quantization, Tensor

PER_CHANNEL_OPSET = 13
INT16_OPSET = 21
WITH_WEIGHTS = frozenset({"Conv", "ConvTranspose", "Gemm", "MatMul"})
CLAMP_OPS = frozenset({"Clip", "Relu"})


def attribute(node: NodeProto, name: str, default: Any) -> Any:
    return next((helper.get_attribute_value(entry) for entry in node.attribute if entry.name == name), default)


def producer_of_type(graph: EditableGraph, name: str, *ops: str) -> NodeProto | None:
    node = graph.producer(name)
    return node if node is not None and node.op_type in ops else None


def codes_at(graph: EditableGraph, quantizer: NodeProto) -> Codes | None:
    """The scale and zero point of a QuantizeLinear or DequantizeLinear node, if the file stores them."""
    scale = graph.value(quantizer.input[1])
    given = len(quantizer.input) > 2 and quantizer.input[2]
    zero_point = graph.value(quantizer.input[2]) if given else np.zeros((), np.uint8)
    if scale is None or zero_point is None:
        return None
    return Codes(Quantization.of(scale, zero_point, attribute(quantizer, "axis", 1)), zero_point.dtype)


def stored_parameters(graph: EditableGraph, stem: str, codes: Codes) -> list[str]:
    quantization = codes.quantization
    shape = (-1,) if quantization.per_channel else ()
    return [
        graph.constant(f"{stem}_scale", quantization.scales.reshape(shape)),
        graph.constant(f"{stem}_zero_point", quantization.zero_points.astype(codes.dtype).reshape(shape)),
    ]


def add_quantizer(graph: EditableGraph, source: str, codes: Codes) -> str:
    """A QuantizeLinear and its DequantizeLinear. Returns the name of the rounded values."""
    stem = without_tool_suffix(source)
    parameters = stored_parameters(graph, stem, codes)
    for op in (QUANTIZE, DEQUANTIZE):
        name = graph.fresh(f"{stem}_{op}")
        source = graph.add(op, [source, *parameters], [graph.fresh(f"{name}_Output")], name).output[0]
    return source


def add_integers(graph: EditableGraph, stem: str, integers: Array, quantization: Quantization) -> str:
    """A quantized constant and its DequantizeLinear. Returns the name of the real values."""
    inputs = [graph.constant(f"{stem}_quantized", integers)]
    inputs += stored_parameters(graph, stem, Codes(quantization, integers.dtype))
    name, attrs = graph.fresh(f"{stem}_{DEQUANTIZE}"), {"axis": quantization.axis} if quantization.per_channel else {}
    graph.add(DEQUANTIZE, inputs, [real := graph.fresh(f"{name}_Output")], name, **attrs)
    return real


def make_output(graph: EditableGraph, output: str, name: str) -> None:
    """The tensor `name` takes the name of this output of the graph, and what had that name gets another."""
    if name != output:
        graph.rename(output, graph.fresh(f"{output}_{QUANTIZE}_Input"))
        graph.rename(name, output)


def add_clamp(graph: EditableGraph, name: str, low: float, high: float) -> None:
    """Between a tensor's producer and its readers. The clamped values keep the name."""
    producer = graph.producer(name)
    assert producer is not None
    graph.set_output(producer, name, unclamped := graph.fresh(f"{name}_unclamped"))
    if (low, high) == (0, np.inf):
        graph.add("Relu", [unclamped], [name], graph.fresh(f"{layer_name(producer)}/Relu"))
    else:
        bounds = [graph.constant(f"{name}_bound", np.float32(bound)) for bound in (low, high)]
        graph.add("Clip", [unclamped, *bounds], [name], graph.fresh(f"{layer_name(producer)}/Clip"))


def set_weights(graph: EditableGraph, node: NodeProto, weights: Tensor, depthwise: bool, flat: bool) -> None:
    """`weights` are float or quantized, in the engine's layout. A `flat` convolution has one spatial axis."""
    assert weights.data is not None
    data, axis = _in_file_layout(node, weights.data, depthwise)
    data = np.ascontiguousarray(data[:, :, 0] if flat and data.ndim == 4 else data)
    stem = _constant_stem(graph, node, 1, "weights")
    if (given := weights.quantization) is None:
        graph.set_input(node, 1, graph.constant(stem, data))
    else:
        graph.set_input(node, 1, add_integers(graph, stem, data, Quantization(given.scales, given.zero_points, axis)))
    for place in [place for place, entry in enumerate(node.attribute) if entry.name in {"alpha", "beta"}][::-1]:
        del node.attribute[place]


def set_bias(graph: EditableGraph, node: NodeProto, bias: Array) -> None:
    """Counted in the input's scale times the weights', as integer kernels take it, where both are quantized."""
    bias = np.asarray(bias, np.float64).reshape(-1)
    if not bias.any() and not any(node.input[2:]):
        return
    stem = _constant_stem(graph, node, 2, "bias")
    if node.op_type == "MatMul":
        result = node.output[0]
        graph.set_output(node, result, product := graph.fresh(f"{result}_product"))
        inputs = [product, graph.constant(stem, bias.astype(np.float32))]
        graph.add("Add", inputs, [result], graph.fresh(f"{layer_name(node)}/bias"))
        return
    quantizers = (producer_of_type(graph, name, DEQUANTIZE) for name in node.input[:2])
    source, weights = (quantizer and codes_at(graph, quantizer) for quantizer in quantizers)
    if source and weights:
        steps = Quantization.of(weights.quantization.scales * np.float32(source.quantization.scale))
        if (np.abs(bias) < steps.scales * 2.0**31).all():
            graph.set_input(node, 2, add_integers(graph, stem, steps.quantize(bias, np.dtype(np.int32)), steps))
            return
    graph.set_input(node, 2, graph.constant(stem, bias.astype(np.float32)))


def guard_float_weights(graph: EditableGraph, node: NodeProto) -> None:
    """onnxruntime itself quantizes float weights that lie between two quantizers, with one scale for the layer.

    A Sum of one input changes no value, and hides that pattern.
    """
    if producer_of_type(graph, node.input[1], DEQUANTIZE) or not producer_of_type(graph, node.input[0], DEQUANTIZE):
        return
    readers = graph.readers(node.output[0])
    while len(readers) == 1 and readers[0].op_type in {"Add", *CLAMP_OPS}:
        readers = graph.readers(readers[0].output[0])
    if any(reader.op_type == QUANTIZE for reader in readers):
        name = graph.fresh(f"{layer_name(node)}{FLOAT_GUARD}")
        graph.set_input(node, 0, graph.add("Sum", node.input[:1], [graph.fresh(f"{name}_input")], name).output[0])


def _constant_stem(graph: EditableGraph, node: NodeProto, slot: int, role: str) -> str:
    name = node.input[slot] if slot < len(node.input) else ""
    quantizer = producer_of_type(graph, name, DEQUANTIZE)
    return without_tool_suffix(quantizer.input[0] if quantizer else name) or f"{layer_name(node)}/{role}"


def _in_file_layout(node: NodeProto, weights: Array, depthwise: bool) -> tuple[Array, int]:
    """With the axis of the output's channels."""
    if node.op_type == "Conv":
        return weights.transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2)), 0
    if node.op_type == "ConvTranspose":
        groups, (filters, rows, columns, _) = attribute(node, "group", 1), weights.shape
        grouped = weights.reshape(groups, filters // groups, rows, columns, -1).transpose(0, 4, 1, 2, 3)
        return grouped.reshape(-1, filters // groups, rows, columns), 1
    return (weights, 0) if attribute(node, "transB", 0) else (weights.T, 1)
