"""Mending a finished model, without converting it again. Tensors and nodes keep their indices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ruyi.engine.analysis.pairing.parameters import Parameters, WeightedLayer
from ruyi.engine.graph import OMITTED, Array, Graph, Model, Quantization, Tensor
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.graph.traits import LSTMS, SELF_QUANTIZING
from ruyi.engine.mapper.target import DEFAULT_TARGET, load_target
from ruyi.engine.mapper.tflite.codes import (
    activation_quantization,
    quantized_bias,
    safe_scales,
    weight_codes,
    weight_scales,
)
from ruyi.engine.mapper.tflite.versions import op_version
from ruyi.engine.ops.lstm.layout import CELL_GATE, FORGET_GATE, INPUT_GATE, OUTPUT_GATE


@dataclass(frozen=True, eq=False)
class Reweight:
    """Quantize a layer's weights and bias again, with scales at which the bias fits."""

    node: int
    parameters: Parameters
    channels: tuple[int, ...] | None = None
    """Only these get new weights, and the others keep their codes. None is all of them."""
    per_channel: bool = False
    """Give each channel its own scale, even if they share one now."""


@dataclass(frozen=True, eq=False)
class Requantize:
    """Give an activation another scale and zero point, along with all that must share them."""

    tensor: int
    quantization: Quantization


@dataclass(frozen=True, eq=False)
class Reconfigure:
    node: int
    op: str
    attrs: Mapping[str, Any]


@dataclass(frozen=True)
class Resave:
    """Reading the file has put it right already, so writing it is the whole repair."""


Repair = Reweight | Requantize | Reconfigure | Resave


def apply_repairs(model: Model, repairs: Iterable[Repair]) -> Model:
    graph = model.graph
    # Scales come first, since a bias is counted in its input's.
    for repair in sorted(repairs, key=lambda repair: not isinstance(repair, Requantize)):
        if isinstance(repair, Requantize):
            graph = _requantized(graph, repair)
        elif isinstance(repair, Reweight):
            graph = _reweighted(graph, repair)
        elif isinstance(repair, Reconfigure):
            graph = _with_node(graph, repair.node, op=repair.op, attrs=repair.attrs)
    return model.with_graph(graph)


def can_reweight(layer: WeightedLayer) -> bool:
    """Integer layers with weights of up to 8 bits, and float layers with plain ones."""
    direct = layer.graph.tensors[layer.node.inputs[layer.slots.weights]] is layer.weights
    if layer.accumulator_scales is None:
        return direct and layer.weights.type_name == "float32" and layer.node.source_op not in SELF_QUANTIZING
    return direct and layer.weights.type_name in {"int4", "int8", "uint8"} and layer.output.quantization is not None


def has_only_weights_quantized(layer: WeightedLayer) -> bool:
    """As TFLite's dynamic-range and weight-only layers have."""
    is_coded = layer.weights.is_blockwise or (layer.weights.dtype == np.int8 and layer.weights.quantization is not None)
    maker = layer.graph.producers.get(given := layer.node.inputs[layer.slots.weights])
    is_own = maker is None or (layer.graph.nodes[maker].op == "DEQUANTIZE" and len(layer.graph.consumers[given]) == 1)
    return is_coded and is_own and layer.source.dtype == np.float32 and layer.node.op != "TRANSPOSE_CONV"


def covering(tensor: Tensor, low: float, high: float) -> Quantization:
    """The tensor's own number format, over this range."""
    old = tensor.quantization
    if isinstance(old, LogQuantization):
        return LogQuantization.covering(max(-low, high), old.bits)
    if tensor.dtype.itemsize > 1:
        return activation_quantization((low, high), "int16")
    signed = activation_quantization((low, high), "int8")
    return Quantization.of(signed.scale, signed.zero_point + (128 if tensor.dtype == np.uint8 else 0))


def _requantized(graph: Graph, repair: Requantize) -> Graph:
    tensors, tied = list(graph.tensors), sharing_scale(graph, repair.tensor)
    for index in tied:
        old = tensors[index]
        tensors[index] = replace(old, quantization=repair.quantization)
        if old.data is not None:
            tensors[index] = replace(tensors[index], data=tensors[index].from_real(old.to_real(old.data)))
    changed = replace(graph, tensors=tuple(tensors))
    readers = sorted({reader for index in tied for reader in graph.consumers[index]})
    for layer in filter(None, (WeightedLayer.at(graph, reader) for reader in readers)):
        reads_it = layer.node.inputs[layer.slots.source] in tied
        if reads_it and layer.bias is not None and layer.bias.data is not None and can_reweight(layer):
            bias = layer.bias.to_real(layer.bias.data) if layer.bias.quantization else layer.parameters.bias
            changed = _reweighted(changed, Reweight(layer.index, replace(layer.parameters, bias=bias.reshape(-1)), ()))
    for reader in readers:
        if graph.nodes[reader].op in LSTMS and (source := graph.nodes[reader].inputs[0]) in tied:
            changed = _with_gates_recounted(changed, reader, graph.tensors[source])
    return changed


def _with_gates_recounted(graph: Graph, index: int, old: Tensor) -> Graph:
    """An integer LSTM counts each gate's bias in its input's scale, unless the gate is normalized."""
    inputs, new = graph.nodes[index].inputs, graph.tensors[graph.nodes[index].inputs[0]]
    assert old.quantization is not None and new.quantization is not None
    for gate in (INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE):
        is_normalized = gate.norm < len(inputs) and inputs[gate.norm] != OMITTED
        if inputs[gate.bias] == OMITTED or is_normalized:
            continue
        bias, weights = graph.tensors[inputs[gate.bias]], graph.tensors[inputs[gate.weights]].quantization
        if bias.data is not None and weights is not None:
            real, wide = bias.data * (old.quantization.scale * weights.scale), bias.dtype == np.int64
            recounted = quantized_bias(bias, real, new.quantization.scale, weights, "int16" if wide else "int8")
            graph = _with_constant(graph, index, gate.bias, recounted)
    return graph


def _reweighted(graph: Graph, repair: Reweight) -> Graph:
    layer = WeightedLayer.at(graph, repair.node)
    if layer is not None and has_only_weights_quantized(layer):
        return _with_int8_weights(layer, repair.parameters)
    if layer is None or not can_reweight(layer):
        raise ValueError(f"node {repair.node} has no weights that can be quantized again")
    real, bias = np.moveaxis(repair.parameters.weights, 0, layer.slots.channel_axis), repair.parameters.bias
    if layer.accumulator_scales is None:
        weights = layer.weights.with_data(np.ascontiguousarray(real, np.float32))
    else:
        weights = _int8_weights(layer, repair) if layer.weights.dtype == np.int8 else _uint8_weights(layer, repair)
    graph = _with_constant(graph, layer.index, layer.slots.weights, weights)
    mended = WeightedLayer.at(graph, layer.index)
    if layer.bias is not None and mended is not None and layer.slots.bias_of(layer.node) != OMITTED:
        stored = layer.bias.with_data(bias.astype(np.float32))
        if mended.accumulator_scales is not None and weights.quantization is not None:
            scales = Quantization.of(mended.accumulator_scales[: weights.quantization.scales.size])
            stored = layer.bias.with_data(scales.quantize(bias, layer.bias.dtype), scales)
        graph = _with_constant(graph, layer.index, layer.slots.bias, stored)
    return _with_version(graph, layer.index)


def _with_int8_weights(layer: WeightedLayer, parameters: Parameters) -> Graph:
    """For a layer that computes in float. Each channel gets a scale, since LiteRT's depthwise kernel needs that."""
    graph, axis = layer.graph, layer.slots.channel_axis
    quantization = Quantization.of(weight_scales(parameters.weights, 0, True), 0, axis)
    codes = np.ascontiguousarray(weight_codes(np.moveaxis(parameters.weights, 0, axis), quantization))
    dequantizer = graph.producers.get(layer.node.inputs[layer.slots.weights])
    reader, slot = (layer.index, layer.slots.weights) if dequantizer is None else (dequantizer, 0)
    graph = _with_constant(graph, reader, slot, layer.weights.with_data(codes, quantization))
    if layer.bias is not None:
        bias = layer.bias.with_data(parameters.bias.astype(np.float32))
        graph = _with_constant(graph, layer.index, layer.slots.bias, bias)
    return _with_version(graph, reader)


def _with_version(graph: Graph, index: int) -> Graph:
    return _with_node(graph, index, version=op_version(graph.nodes[index], graph.tensors, load_target(DEFAULT_TARGET)))


def _lowest_scales(layer: WeightedLayer, parameters: Parameters, scales: Array) -> Array:
    source, result = layer.source.quantization, layer.output.quantization
    assert source is not None and result is not None
    wide = layer.bias is not None and layer.bias.dtype == np.int64
    return safe_scales(
        scales, parameters.weights, 0, parameters.bias, source.scale, result.scale, "int16" if wide else "int8"
    )


def _int8_weights(layer: WeightedLayer, repair: Reweight) -> Tensor:
    old, axis, parameters = layer.weights.quantization, layer.slots.channel_axis, repair.parameters
    assert old is not None and layer.weights.data is not None
    per_channel = old.per_channel or repair.per_channel
    scales = _lowest_scales(layer, parameters, weight_scales(parameters.weights, 0, per_channel))
    renewed = np.ones(layer.channels, bool)
    if repair.channels is not None:
        renewed = np.abs(parameters.bias) >= (2.0**31 - 2.0**24) * np.asarray(layer.accumulator_scales)
        renewed &= layer.bias is not None and layer.bias.dtype == np.int32
        renewed[list(repair.channels)] = True
        if not renewed.any():
            return layer.weights
        renewed |= not per_channel
        scales = np.where(renewed, scales, old.scales) if per_channel else scales
    quantization = Quantization.of(scales, 0, axis)
    codes = weight_codes(np.moveaxis(parameters.weights, 0, axis), quantization)
    kept = np.where(renewed.reshape(layer.slots.channel_shape(codes.ndim)), codes, layer.weights.data)
    return layer.weights.with_data(np.ascontiguousarray(kept), quantization)


def _uint8_weights(layer: WeightedLayer, repair: Reweight) -> Tensor:
    if repair.channels == ():
        return layer.weights
    real = np.moveaxis(repair.parameters.weights, 0, layer.slots.channel_axis)
    if repair.per_channel:  # As ONNX allows. onnxruntime wants one zero point for all channels.
        scales = _lowest_scales(layer, repair.parameters, weight_scales(repair.parameters.weights, 0, True))
        steps = Quantization.of(scales, 128, layer.slots.channel_axis)
        return layer.weights.with_data(np.ascontiguousarray(steps.quantize(real, layer.weights.dtype)), steps)
    fitting = covering(layer.weights, float(real.min()), float(real.max()))
    quantization = Quantization.of(_lowest_scales(layer, repair.parameters, fitting.scales), fitting.zero_point)
    return layer.weights.with_data(np.ascontiguousarray(quantization.quantize(real, layer.weights.dtype)), quantization)


def _with_constant(graph: Graph, node: int, slot: int, constant: Tensor) -> Graph:
    """Converters share equal constants between layers, so one that others read is copied."""
    inputs, tensors = list(graph.nodes[node].inputs), list(graph.tensors)
    if constant is tensors[inputs[slot]]:
        return graph
    if graph.consumers[inputs[slot]] == (node,):
        tensors[inputs[slot]] = constant
    else:
        inputs[slot] = len(tensors)
        tensors.append(replace(constant, name=f"{constant.name}_{len(tensors)}"))
    return _with_node(replace(graph, tensors=tuple(tensors)), node, inputs=tuple(inputs))


def _with_node(graph: Graph, index: int, **changes: Any) -> Graph:
    nodes = list(graph.nodes)
    nodes[index] = replace(nodes[index], **changes)
    return replace(graph, nodes=tuple(nodes))
