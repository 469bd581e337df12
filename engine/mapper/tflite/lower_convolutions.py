"""Convolutions as every TFLite runtime takes them: with a bias, without groups, and transposed ones plain."""

import struct
from dataclasses import replace

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Node
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.mapper.optimize.activations import FUSED
from ruyi.engine.mapper.rewriter import Rewriter

MEDIAPIPE_TRANSPOSED = "Convolution2DTransposeBias"
_MOST_PARTS = 8


def from_mediapipe(graph: Rewriter, node: Node) -> bool:
    if node.op != MEDIAPIPE_TRANSPOSED:
        return False
    _, stride_w, stride_h = struct.unpack_from("<3i", node.custom_options or b"")
    source, weights, result = (graph.tensors[tensor].shape for tensor in (*node.inputs[:2], node.outputs[0]))
    cut = [
        (source[axis] - 1) * stride + weights[axis] - result[axis] for axis, stride in ((1, stride_h), (2, stride_w))
    ]
    pads = (cut[0] // 2, cut[1] // 2, cut[0] - cut[0] // 2, cut[1] - cut[1] // 2)
    inputs = (graph.indices(node, "shape", result), node.inputs[1], node.inputs[0], *node.inputs[2:])
    attrs = {"padding": "EXPLICIT", "pads": pads, "stride_h": stride_h, "stride_w": stride_w}
    graph.emit_part(node, "TRANSPOSE_CONV", inputs, node.outputs[0], **attrs)
    return True


def with_bias(graph: Rewriter, node: Node) -> bool:
    slots = WEIGHTED.get(node.op)
    if slots is None or slots.bias_of(node) != OMITTED:
        return False
    weights = node.inputs[slots.weights]
    zeros = np.zeros(graph.tensors[weights].shape[slots.channel_axis], np.float32)
    graph.emit(replace(node, inputs=slots.inputs(node, weights, graph.constant(f"{node.name}/bias", zeros))))
    return True


def cropped_transposed(graph: Rewriter, node: Node) -> bool:
    """Dilation becomes zeros in the weights; a crop that SAME does not make becomes a SLICE."""
    if node.op != "TRANSPOSE_CONV" or (weights := graph.value(node.inputs[1])) is None:
        return False
    source, result = graph.tensors[node.inputs[2]].shape, graph.tensors[node.outputs[0]].shape
    attrs = {"stride_h": 1, "stride_w": 1} | {
        n: v for n, v in node.attrs.items() if n in {"stride_h", "stride_w", FUSED}
    }
    plane, padding = (result[1], result[2]), node.attrs.get("padding", "SAME")
    spread = _dilated(weights, node.attrs.get("dilation_h_factor", 1), node.attrs.get("dilation_w_factor", 1))
    same = sliding_window(attrs, plane, (spread.shape[1], spread.shape[2]))
    implied = same.before if padding == "SAME" else (0, 0)
    crop = tuple(node.attrs["pads"][:2]) if padding == "EXPLICIT" else implied
    shape, attrs["padding"] = result, "SAME"
    if (same.before, same.output) != (crop, source[1:3]):
        starts = (np.array(source[1:3]) - 1) * same.strides
        missing = np.maximum(np.add(crop, plane) - starts - spread.shape[1:3], 0)
        spread = np.pad(spread, [(0, 0), (0, missing[0]), (0, missing[1]), (0, 0)])
        shape, attrs["padding"] = (result[0], *(starts + spread.shape[1:3]).tolist(), result[3]), "VALID"
    kernel = node.inputs[1] if spread.shape == weights.shape else graph.constant(f"{node.name}/weights", spread)
    inputs = (graph.indices(node, "shape", shape), kernel, *node.inputs[2:])
    whole = graph.emit_part(node, node.op, inputs, node.outputs[0] if shape == result else shape, **attrs)
    if shape != result:
        bounds = graph.indices(node, "begin", (0, *crop, 0)), graph.indices(node, "size", result)
        graph.emit_part(node, "SLICE", (whole, *bounds), node.outputs[0])
    return True


def ungrouped(graph: Rewriter, node: Node) -> bool:
    """A few plain convolutions side by side. Where one stands for several groups, zeros keep them apart."""
    if node.op not in {"CONV_2D", "TRANSPOSE_CONV"}:
        return False
    slots = WEIGHTED[node.op]
    weights, bias = graph.value(node.inputs[slots.weights]), graph.value(slots.bias_of(node))
    source, result = graph.tensors[node.inputs[slots.source]].shape, graph.tensors[node.outputs[0]].shape
    if weights is None or bias is None or (groups := source[3] // weights.shape[3]) == 1:
        return False
    if node.op == "CONV_2D" and weights.shape[3] == 1:
        inputs = (node.inputs[0], graph.constant(f"{node.name}/weights", weights.transpose(3, 1, 2, 0)), node.inputs[2])
        multiplier = len(weights) // groups
        attrs = {name: value for name, value in node.attrs.items() if name != "quantized_bias_type"}
        graph.emit_part(node, "DEPTHWISE_CONV_2D", inputs, node.outputs[0], **attrs, depth_multiplier=multiplier)
        return True
    count = max(parts for parts in range(1, _MOST_PARTS + 1) if groups % parts == 0)
    shape = (*result[:3], result[3] // count)
    parts = []
    for part, filters, offsets in zip(
        graph.emit_split(node, node.inputs[slots.source], count),
        np.split(weights, count),
        np.split(bias, count),
        strict=True,
    ):
        kernel = graph.constant(f"{node.name}/weights", _block_diagonal(filters, groups // count))
        given = list(slots.inputs(node, kernel, graph.constant(f"{node.name}/bias", offsets)))
        given[slots.source] = part
        if node.op == "TRANSPOSE_CONV":
            given[0] = graph.indices(node, "shape", shape)
        parts.append(graph.emit_part(node, node.op, given, node.outputs[0] if count == 1 else shape, **node.attrs))
    if count > 1:
        graph.emit_part(node, "CONCATENATION", parts, node.outputs[0], axis=3)
    return True


def _dilated(weights: Array, down: int, across: int) -> Array:
    filters, rows, columns, depth = weights.shape
    spread = np.zeros((filters, (rows - 1) * down + 1, (columns - 1) * across + 1, depth), weights.dtype)
    spread[:, ::down, ::across] = weights
    return spread


def _block_diagonal(weights: Array, groups: int) -> Array:
    depth = weights.shape[3]
    blocks = [
        np.pad(block, [(0, 0), (0, 0), (0, 0), (group * depth, (groups - 1 - group) * depth)])
        for group, block in enumerate(np.split(weights, groups))
    ]
    return np.concatenate(blocks)
