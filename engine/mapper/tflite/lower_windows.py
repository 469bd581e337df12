"""Padding that is neither SAME nor VALID becomes a PAD before the layer."""

from dataclasses import replace
from typing import Any

import numpy as np

from ruyi.engine.graph import Node
from ruyi.engine.graph.windows import Window, sliding_window
from ruyi.engine.kernels.pooling import window_counts
from ruyi.engine.mapper.optimize.activations import FUSED, has_activation
from ruyi.engine.mapper.optimize.padding import standard_padding, with_padding
from ruyi.engine.mapper.rewriter import Rewriter

_Pads = tuple[int, ...]
"""Top, left, bottom and right."""
_NO_PADS = (0, 0, 0, 0)
_LARGEST_MEAN = 2**15
"""More 16-bit values could overflow its 32-bit sum."""


def padded_convolution(graph: Rewriter, node: Node) -> bool:
    if node.op not in {"CONV_2D", "DEPTHWISE_CONV_2D"}:
        return False
    source, weights = (graph.tensors[tensor].shape for tensor in node.inputs[:2])
    attrs = _complete(node, dilation_h_factor=1, dilation_w_factor=1)
    if node.op == "DEPTHWISE_CONV_2D":
        attrs["depth_multiplier"] = weights[3] // source[3]
    window = sliding_window(attrs, (source[1], source[2]), (weights[1], weights[2]))
    _emit_padded(graph, node, attrs, window)
    return True


def padded_pool(graph: Rewriter, node: Node) -> bool:
    if node.op not in {"AVERAGE_POOL_2D", "MAX_POOL_2D"}:
        return False
    attrs, plane = _complete(node), _plane(graph, node.inputs[0])
    window = sliding_window(attrs, plane, (attrs["filter_height"], attrs["filter_width"]))
    if node.op == "MAX_POOL_2D":
        _emit_padded(graph, node, attrs, window, float(np.finfo(np.float32).min))
    else:
        _emit_average(graph, node, attrs, window)
    return True


def _complete(node: Node, **defaults: int) -> dict[str, Any]:
    """A stride that is left out is 1 to the interpreter, but 0 in a file."""
    return {"padding": "SAME", "stride_h": 1, "stride_w": 1, **defaults, **node.attrs}


def _plane(graph: Rewriter, tensor: int) -> tuple[int, int]:
    return graph.tensors[tensor].shape[1], graph.tensors[tensor].shape[2]


def _pad(graph: Rewriter, node: Node, pads: _Pads, filler: float = 0) -> int:
    """The node's first input, padded."""
    if not any(pads):
        return node.inputs[0]
    amounts = np.array([(0, 0), pads[::2], pads[1::2], (0, 0)], np.int32)
    inputs = [node.inputs[0], graph.constant(f"{node.name}/paddings", amounts)]
    if filler:
        inputs.append(graph.constant(f"{node.name}/filler", np.array([filler], np.float32)))
    shape = (amounts.sum(axis=1) + graph.tensors[node.inputs[0]].shape).tolist()
    return graph.emit_part(node, "PADV2" if filler else "PAD", inputs, shape)


def _emit_padded(graph: Rewriter, node: Node, attrs: dict[str, Any], window: Window, filler: float = 0) -> None:
    standard = (
        attrs if attrs["padding"] != "EXPLICIT" else standard_padding(attrs, _plane(graph, node.inputs[0]), window)
    )
    source = node.inputs[0] if standard else _pad(graph, node, window.before + window.after, filler)
    standard = standard or with_padding(attrs, "VALID")
    graph.emit(replace(node, inputs=(source, *node.inputs[1:]), attrs=with_padding(standard, standard["padding"])))


def _emit_average(graph: Rewriter, node: Node, attrs: dict[str, Any], window: Window) -> None:
    """TFLite never counts padding in the divisor, and always counts a PAD's zeros."""
    plane, pads = _plane(graph, node.inputs[0]), window.before + window.after
    divisors = window_counts(window, plane, tuple(attrs.get("counted_pads", _NO_PADS)))
    uncounted = np.array_equal(divisors, window_counts(window, plane, _NO_PADS))
    whole = window.size == plane and window.output == (1, 1) and not any(pads)
    if whole and plane[0] * plane[1] <= _LARGEST_MEAN and not has_activation(node):
        # A pool must keep its input's scale, which is far too coarse for the mean of a whole plane.
        graph.emit_part(
            node, "MEAN", (node.inputs[0], graph.indices(node, "axes", (1, 2))), node.outputs[0], keep_dims=True
        )
        return
    if uncounted and standard_padding(attrs, plane, window):
        _emit_padded(graph, node, attrs, window)
        return
    source, attrs = _pad(graph, node, pads), with_padding(attrs, "VALID")
    correction = (window.size[0] * window.size[1] / np.maximum(divisors, 1)).astype(np.float32)
    if (correction == 1).all():
        graph.emit(replace(node, inputs=(source,), attrs=attrs))
        return
    fused = {FUSED: attrs.pop(FUSED, "NONE")}
    means = graph.emit_part(node, node.op, (source,), graph.tensors[node.outputs[0]].shape, **attrs)
    factors = graph.constant(f"{node.name}/correction", correction.reshape(1, *window.output, 1))
    graph.emit_part(node, "MUL", (means, factors), node.outputs[0], **fused)
