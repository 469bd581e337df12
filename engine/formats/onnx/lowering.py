"""Turning a layer that was translated in float into TFLite's integer ops, where those give the same result.

The layer's nodes read quantized tensors already. Its float constants go back to the codes that they came from.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.onnx.quantizers import Codes, Ending
from ruyi.engine.formats.translation.emitter import Emitter, UnsupportedError, require_support
from ruyi.engine.graph import OMITTED, Array, Node, Quantization, Tensor
from ruyi.engine.graph.traits import FIXED_RANGE, MOVING, WEIGHTED

_MOVERS = MOVING - {"PADV2"}  # Its fill value need not be one that the input can hold.
_FUSING = frozenset({*WEIGHTED, "ADD", "SUB", "MUL"})
_RESCALING = _FUSING | {"BATCH_MATMUL", "LEAKY_RELU", "MEAN", "PRELU", "RELU", "SUM", "TANH", "LOGISTIC", "SOFTMAX"}
_LARGEST_PRODUCT = 255 * 255
_LARGEST_BIAS_ERROR = 0.25
"""In steps of the output."""


def stored_codes(tensor: Tensor) -> Codes | None:
    return None if tensor.quantization is None else Codes(tensor.quantization, tensor.dtype)


def lower(out: Emitter, ending: Ending, constant_codes: Sequence[Codes]) -> None:
    """Raises UnsupportedError where the layer has no integer form; it must then be undone."""
    nodes = out.nodes[out.first_node :]
    computing = [node for node in nodes if node.op not in _MOVERS and node.op != "QUANTIZE"]
    require_support(len(computing) <= 1, "several roundings")
    require_support(ending.clamp is None or (computing and computing[0].op in _FUSING), "a separate activation")
    for index, node in enumerate(nodes, out.first_node):
        if node.op == "QUANTIZE":
            continue
        source = _source_codes(out, node)
        if node.op in WEIGHTED:
            _lower_weights(out, node, source, ending.codes, constant_codes)
        else:
            _lower_constants(out, node, [source] if node.op in _MOVERS else constant_codes, source)
        result = source if node.op in _MOVERS else _result_codes(node, source, ending.codes)
        for tensor in node.outputs:
            out.tensors[tensor] = replace(out.tensors[tensor], dtype=result.dtype, quantization=result.quantization)
        if node.op in _FUSING:
            out.nodes[index] = replace(node, attrs={**node.attrs, "fused_activation_function": ending.activation})


def _source_codes(out: Emitter, node: Node) -> Codes:
    given = [out.tensors[tensor] for tensor in node.inputs if tensor != OMITTED and out.tensors[tensor].data is None]
    found = [codes for tensor in given if (codes := stored_codes(tensor))]
    require_support(found and len(found) == len(given), "a float input")
    require_support(all(codes.dtype == found[0].dtype and codes.dtype.itemsize == 1 for codes in found), "mixed types")
    require_support(node.op not in _MOVERS or all(map(found[0].same_as, found)), "mixed scales")
    return found[0]


def _result_codes(node: Node, source: Codes, wanted: Codes) -> Codes:
    require_support(source.dtype == wanted.dtype, "a change of type")
    if node.op in FIXED_RANGE and node.op in _RESCALING:
        int8 = FIXED_RANGE[node.op]
        fixed = Quantization.of(int8.scale, int8.zero_point + 128 + np.iinfo(wanted.dtype).min)
        require_support(fixed.same_as(wanted.quantization), "an output scale of its own")
    elif node.op not in _RESCALING:
        keeps_scale = node.op in {"AVERAGE_POOL_2D", "RELU6", "RELU_N1_TO_1"} and source.same_as(wanted)
        require_support(keeps_scale, "no integer op")
    return wanted


def _recovered(real: Array, candidates: Sequence[Codes], axis: int | None = None) -> tuple[Array, Quantization]:
    """The codes that give exactly these values. Per-channel ones are tried only along `axis`."""
    for codes in candidates:
        quantization = replace(codes.quantization, axis=axis or 0)
        if not quantization.per_channel or (axis is not None and quantization.scales.size == real.shape[axis]):
            stored = quantization.quantize(real, codes.dtype)
            if np.array_equal(quantization.dequantize(stored), real):
                return stored, quantization
    raise UnsupportedError("a float constant")


def _lower_constants(out: Emitter, node: Node, candidates: Sequence[Codes], source: Codes) -> None:
    alike = [codes for codes in candidates if codes.dtype == source.dtype]
    for index in node.inputs:
        tensor = out.tensors[index]
        if tensor.data is not None and tensor.dtype.kind == "f":
            out.tensors[index] = tensor.with_data(*_recovered(tensor.data, alike))


def _lower_weights(out: Emitter, node: Node, source: Codes, result: Codes, candidates: Sequence[Codes]) -> None:
    slots = WEIGHTED[node.op]
    weights, bias = out.tensors[node.inputs[slots.weights]], out.tensors[node.inputs[slots.bias]]
    assert weights.data is not None and bias.data is not None
    narrow = [codes for codes in candidates if codes.dtype.itemsize == 1]
    stored, quantization = _recovered(weights.data, narrow, slots.channel_axis)
    require_support(stored.dtype in (np.int8, source.dtype), "uint8 weights on int8 values")
    scales = quantization.scales * np.float32(source.quantization.scale)
    require_support(scales.all(), "scales too small for float32")
    # A dead channel's bias often sits at the end of int32, where the sums would wrap. Leave them room, if that is free.
    room = max(np.iinfo(np.int32).max - _LARGEST_PRODUCT * (weights.size // bias.size), 0)
    steps = np.rint(bias.data / scales.astype(np.float64)).clip(-room, room)
    error = np.abs(steps * scales - bias.data).max() / result.quantization.scale
    require_support(room and error < _LARGEST_BIAS_ERROR, "a bias that int32 cannot hold")
    out.tensors[node.inputs[slots.weights]] = weights.with_data(stored, quantization)
    out.tensors[node.inputs[slots.bias]] = bias.with_data(steps.astype(np.int32), Quantization.of(scales))
