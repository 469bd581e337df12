"""The working memory that TFLite Micro's portable kernels ask for while an op runs."""

import math
from collections.abc import Callable, Sequence

from ruyi.engine.graph import OMITTED, Graph, Node, Tensor

POINTER = 8
_INT = 4

_Rule = Callable[[Node, Sequence[Tensor], Tensor], list[int]]
"""Takes the node, the inputs that it has and its first output."""


def _unpacked_weights(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    return [inputs[1].size] if inputs[1].storage == "INT4" else []


def _reduction(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    summed = node.op in {"MEAN", "SUM"} and output.dtype.name in {"int8", "int16"}
    return [output.size * _INT] * summed + [len(inputs[0].shape) * _INT, inputs[1].size * _INT]


def _transposed(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    if output.dtype.name == "int16":
        return [output.size * 8, *(bias.size * 8 for bias in inputs[3:] if bias.dtype.name == "int16")]
    return [output.size * _INT] if output.dtype.name == "int8" else []


def _svdf(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    by_filter = inputs[0].shape[0] * inputs[1].shape[0] * _INT
    return [by_filter] if output.dtype.kind == "f" else [by_filter, output.size * _INT]


def _lstm(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    cell_state = [tensor for tensor in inputs if tensor.is_variable][1]
    return [cell_state.nbytes] * 4


def _detection(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    boxes, most, classes = inputs[0].shape[1], int(node.attrs["max_detections"]), int(node.attrs["num_classes"])
    columns = (4, math.prod(inputs[1].shape[2:]), 1, 1, most, most, 1, most, max(classes, most), min(boxes, most))
    return [boxes, *(boxes * count * _INT for count in columns)]


def _fft(node: Node, inputs: Sequence[Tensor], output: Tensor) -> list[int]:
    return [int(node.attrs["fft_length"]) * inputs[0].dtype.itemsize]


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"), _unpacked_weights),
    **dict.fromkeys(("MEAN", "REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN", "SUM"), _reduction),
    "ADD_N": lambda node, inputs, output: [len(inputs) * POINTER],
    "MIRROR_PAD": lambda node, inputs, output: [len(output.shape) * _INT] * 2,
    "SVDF": _svdf,
    "SignalRfft": _fft,
    "TFLite_Detection_PostProcess": _detection,
    "TRANSPOSE_CONV": _transposed,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm,
}


def scratch_sizes(graph: Graph, node: Node) -> list[int]:
    """In the order in which the kernel asks, which breaks ties in the plan."""
    if node.op not in _RULES:
        return []
    inputs = [graph.tensors[tensor] for tensor in node.inputs if tensor != OMITTED]
    try:
        sizes = _RULES[node.op](node, inputs, graph.tensors[node.outputs[0]])
    except (IndexError, KeyError, ValueError, OverflowError):  # A malformed node, which preparing it reports.
        return []
    return [size for size in sizes if size > 0]
