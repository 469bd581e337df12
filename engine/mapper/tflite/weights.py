"""A layer's quantized weights and its corrected bias, as a plan has them."""

import numpy as np

from ruyi.engine.graph import Array, Model, Quantization, Tensor, format_shape
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.tflite import codes
from ruyi.engine.mapper.tflite.bias_correction import mean_shift
from ruyi.engine.mapper.tflite.plan import Plan
from ruyi.engine.support.errors import RuyiError

_INT32_BIAS_LIMIT = 2.0**30


def finite_data(model: Model, tensor: int) -> Array:
    constant = model.graph.tensors[tensor]
    if constant.data is None or not np.isfinite(constant.data).all():
        cause = f"the weights '{constant.name}' are missing, or hold NaN or infinite values"
        raise RuyiError(cause, "Check that training converged, and export the model again.", model.path)
    return constant.data


def rounded_parameters(model: Model, plan: Plan, index: int, source: float, result: float) -> tuple[Tensor, Array]:
    """The int8 weights and the real bias of a node whose input and output have these scales."""
    graph, node = model.graph, model.graph.nodes[index]
    slots = WEIGHTED[node.op]
    kernel, axis = node.inputs[slots.weights], slots.channel_axis
    weights, scales = _real_weights(model, plan, index)
    bias = np.reshape(plan.biases[index] if index in plan.biases else finite_data(model, slots.bias_of(node)), -1)
    scales = usable_scales(plan, scales, weights, axis, bias, (source, result), plan.precision_of(graph, node))
    quantization = Quantization.of(scales, 0, axis if scales.size > 1 else 0)
    rounded = codes.weight_codes(weights, quantization)
    if index in plan.input_means and index not in plan.biases:
        errors = quantization.dequantize(rounded) - finite_data(model, kernel)
        bias = bias - mean_shift(graph, node, errors, plan.input_means[index])
    return graph.tensors[kernel].with_data(rounded, quantization), bias


def usable_scales(
    plan: Plan, scales: Array, weights: Array, axis: int, bias: Array, ends: tuple[float, float], precision: Precision
) -> Array:
    """Raised so that nothing overflows, and to the plan's grid. `ends` are the input's and the output's scales."""
    scales = codes.safe_scales(scales, weights, axis, bias, *ends, precision)
    if plan.target.settings.get("int32_biases"):
        lowest = np.abs(bias) / ends[0] / _INT32_BIAS_LIMIT
        scales = np.maximum(scales, lowest if scales.size > 1 else lowest.max())
    return np.asarray(plan.grid.raised(scales), np.float32)


def _real_weights(model: Model, plan: Plan, index: int) -> tuple[Array, Array]:
    """With the scales that they would best have."""
    node, given = model.graph.nodes[index], plan.weights.get(index)
    slots = WEIGHTED[node.op]
    weights = finite_data(model, node.inputs[slots.weights])
    if given is None:
        # ONNX stores a grouped transposed convolution so that no axis runs over its output channels.
        depth = model.graph.tensors[node.inputs[slots.source]].shape[-1:]
        grouped = node.op == "TRANSPOSE_CONV" and depth != weights.shape[-1:]
        return weights, codes.weight_scales(weights, slots.channel_axis, plan.per_channel and not grouped)
    scales = np.asarray(given.scales, np.float32).reshape(-1)
    if given.codes.shape != weights.shape or scales.size not in {1, weights.shape[slots.channel_axis]}:
        cause = f"the quantized weights given for '{node.name}' do not fit its {format_shape(weights.shape)} weights"
        raise RuyiError(cause, "Make them for the prepared model.", model.path)
    return given.codes * scales.reshape(slots.channel_shape(weights.ndim)), scales
