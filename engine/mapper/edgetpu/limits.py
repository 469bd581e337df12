"""Why the compiler would leave a node on the CPU. Each rule gives its reason, or None."""

from collections.abc import Callable

import numpy as np

from ruyi.engine.formats.tflite.schema import OP_CODES
from ruyi.engine.graph import OMITTED, Graph, Node, Shape
from ruyi.engine.mapper.target_settings import EdgeTpuSettings
from ruyi.engine.support.phrases import phrase

Rule = Callable[[Graph, Node, EdgeTpuSettings], str | None]


def _large(shape: Shape) -> int:
    return sum(length > 1 for length in shape)


def _no_activation(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    activation = node.attrs.get("fused_activation_function", "NONE")
    return None if activation == "NONE" else phrase("has a fused {0}", activation)


def _only_zero_padding(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    for tensor in (graph.tensors[index] for index in node.inputs if index in graph.constants):
        if len(node.inputs) > 2 or tensor.data is None or tensor.to_real(tensor.data).any():
            return phrase("joins a constant that is not plain zero padding")
    return None


def _constant_weights(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    return phrase("has weights that are computed at run time") if len(graph.activation_inputs(node)) > 1 else None


def _equal_dilation(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    equal = node.attrs.get("dilation_h_factor", 1) == node.attrs.get("dilation_w_factor", 1)
    return None if equal else phrase("has different dilations in x and y")


def _vector_output(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    return (
        phrase("has an output that is not one-dimensional")
        if _large(graph.tensors[node.outputs[0]].shape) > 1
        else None
    )


def _vector_alpha(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    return (
        phrase("has slopes that differ along more than one axis")
        if _large(graph.tensors[node.inputs[1]].shape) > 1
        else None
    )


def _short_vector(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    tensor, most = graph.tensors[node.inputs[0]], settings["softmax_elements"]
    fits = _large(tensor.shape) <= 1 and tensor.size <= most
    return None if fits else phrase("works on more than one vector of up to {0:,} values", most)


def _keeps_batch(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    source = graph.tensors[node.inputs[1 if node.op == "SPLIT" else 0]].shape
    result = graph.tensors[node.outputs[0]].shape
    if node.op == "PACK":
        changed = len(node.inputs) > 1 and node.attrs.get("axis", 0) % len(result) == 0
    elif node.op in {"PAD", "SPLIT"}:
        changed = len(source) > 1 and source[0] != result[0]
    else:
        axes = graph.tensors[node.inputs[1]].data
        changed = len(source) > 1 and axes is not None and bool(np.any(axes % len(source) == 0))
    return phrase("works along the batch axis") if changed else None


def _whole_channel_groups(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    shape, axes = graph.tensors[node.inputs[0]].shape, graph.tensors[node.inputs[1]].data
    multiple = settings["reduced_channel_multiple"]
    if shape and axes is not None and np.any(axes % len(shape) == len(shape) - 1) and shape[-1] % multiple:
        return phrase("averages over {0} channels, which is no multiple of {1}", shape[-1], multiple)
    return None


def _plain_slice(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    strides = graph.tensors[node.inputs[3]].data
    if strides is None or np.any(strides != 1):
        return phrase("has strides other than 1")
    return (
        phrase("has an ellipsis or a new axis")
        if node.attrs.get("ellipsis_mask") or node.attrs.get("new_axis_mask")
        else None
    )


_RULES: dict[str, Rule] = {
    "constant_weights": _constant_weights,
    "equal_dilation": _equal_dilation,
    "keeps_batch": _keeps_batch,
    "no_activation": _no_activation,
    "only_zero_padding": _only_zero_padding,
    "plain_slice": _plain_slice,
    "short_vector": _short_vector,
    "vector_alpha": _vector_alpha,
    "vector_output": _vector_output,
    "whole_channel_groups": _whole_channel_groups,
}


def op_limit(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    """What is wrong with the op, its shapes or its attributes, whatever its types."""
    if node.op not in settings["op_rules"]:
        return phrase("is not among Coral's supported ops")
    innermost = settings["large_dimensions"]
    if any(_large(graph.tensors[t].shape[:-innermost]) for t in (*graph.activation_inputs(node), *node.outputs)):
        return phrase("has a size above 1 outside its {0} innermost dimensions", innermost)
    try:
        return next(filter(None, (_RULES[name](graph, node, settings) for name in settings["op_rules"][node.op])), None)
    except (IndexError, ZeroDivisionError):
        return phrase("lacks an input or an output")


def too_new(node: Node, settings: EdgeTpuSettings) -> str | None:
    """Why the compiler cannot even read the node."""
    if OP_CODES.get(node.op, 0) > OP_CODES[settings["newest_op"]]:
        return phrase("is newer than the compiler")
    if node.version > (newest := settings["newest_versions"].get(node.op, node.version)):
        return phrase("has version {0}, and the compiler reads up to {1}", node.version, newest)
    return None


def foreign_type(graph: Graph, node: Node, settings: EdgeTpuSettings) -> str | None:
    """The first type of the node's values or weights that the device lacks. Biases and indices may be wider."""
    given = (graph.tensors[index] for index in node.inputs if index != OMITTED and index in graph.constants)
    values = [graph.tensors[index] for index in (*graph.activation_inputs(node), *node.outputs)]
    values += [tensor for tensor in given if tensor.dtype.kind == "f" or tensor.storage]
    return next((tensor.type_name for tensor in values if tensor.type_name not in settings["types"]), None)
