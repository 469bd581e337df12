"""Files that a runtime accepts and then computes wrongly. Ruyi computes what they mean, so no sample would show it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ruyi.engine.graph import Array, Graph, Node, Quantization
from ruyi.engine.graph.tensor import name_of
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

ONE_SCALE = phrase("LiteRT gives NaN or wrong values for dynamic-range depthwise layers that have only one scale")
SHIFTED = phrase("a layer's int8 weights have a zero point, which TFLite Micro ignores and LiteRT ignores or refuses")
_CAUSE = "invalid-quantization"
_INT32_STEPS = 2.0**31
_SAME_SCALE = 1.001


def miscomputed(graphs: Sequence[Graph]) -> Iterator[Problem]:
    """One problem for each kind, at its first node."""
    for is_hazard, message, hint in _HAZARDS:
        for graph in graphs:
            if (node := next((at for at, one in enumerate(graph.nodes) if is_hazard(graph, one)), None)) is not None:
                yield Problem("warning", message, hint, node=node if graph is graphs[0] else None, cause=_CAUSE)


def lacks_scales(graph: Graph, node: Node) -> bool:
    """LiteRT's hybrid depthwise kernel reads a scale for each channel, however many the file has."""
    if node.op != "DEPTHWISE_CONV_2D" or _types(graph, node.inputs[:2]) != ["float32", "int8"]:
        return False
    weights = graph.tensors[node.inputs[1]]
    return weights.quantization is not None and weights.quantization.scales.size < max(weights.shape[-1:], default=0)


def has_shifted_weights(graph: Graph, node: Node) -> bool:
    """The kernels that go by channel take no zero point off the weights."""
    if (slots := WEIGHTED.get(node.op)) is None:
        return False
    operands = [*node.inputs[slots.source :][:1], *node.inputs[slots.weights :][:1]]
    if _types(graph, operands) not in (["int8", "int8"], ["int16", "int8"]):
        return False
    steps = graph.tensors[operands[1]].quantization
    return steps is not None and bool(steps.zero_points.any()) and (node.op != "FULLY_CONNECTED" or steps.per_channel)


def _has_a_narrow_bias(graph: Graph, node: Node) -> bool:
    return node.op == "DEPTHWISE_CONV_2D" and _types(graph, node.inputs) == ["int16", "int8", "int32"]


def _joins_other_scales(graph: Graph, node: Node) -> bool:
    """In int8 the runtimes refuse that."""
    if node.op != "CONCATENATION" or set(_types(graph, ends := (*node.inputs, *node.outputs))) != {"int16"}:
        return False
    scales = [steps.scale for end in ends if (steps := graph.tensors[end].quantization)]
    return max(scales, default=0) > _SAME_SCALE * min(scales, default=0)


def _types(graph: Graph, tensors: Sequence[int]) -> list[str]:
    return [name_of(graph.tensors[at].dtype) if 0 <= at < len(graph.tensors) else "" for at in tensors]


_HAZARDS = (
    (lacks_scales, ONE_SCALE, phrase("Quantize the weights by channel.")),
    (has_shifted_weights, SHIFTED, phrase("Quantize the weights symmetrically.")),
    (
        _has_a_narrow_bias,
        phrase("an int16 depthwise layer has an int32 bias, which TFLite Micro misreads and LiteRT refuses"),
        phrase("Store the bias as int64."),
    ),
    (
        _joins_other_scales,
        phrase("an int16 concatenation joins tensors of other scales, and the runtimes copy them without rescaling"),
        phrase("Give its inputs and its output one scale."),
    ),
)


def quantized_floats(graph: Graph) -> dict[int, Quantization]:
    """The float results that are quantized again, and how."""
    ends = (
        (node.inputs[0], graph.tensors[node.outputs[0]].quantization)
        for node in graph.nodes
        if node.op == "QUANTIZE" and node.inputs and node.outputs and node.inputs[0] in graph.producers
    )
    return {at: steps for at, steps in ends if steps and graph.tensors[at].dtype == np.float32}


def unquantizable(graph: Graph, quantized: Mapping[int, Quantization], arrays: Mapping[int, Array]) -> str:
    """LiteRT's own kernels clamp after casting to int32 and adding the zero point, and either may wrap."""
    for tensor, steps in quantized.items():
        high = steps.scale * _INT32_STEPS
        low = -high if steps.zero_point < 0 else -np.inf
        values = arrays.get(tensor, np.zeros(0))
        if not low <= float(values.min(initial=0)) <= float(values.max(initial=0)) <= high:
            text = phrase(
                "'{0}' is infinite, NaN or huge where it is quantized, and runtimes differ in what they make of that",
                graph.tensors[tensor].name,
            )
            return phrase("{0}; choose yours as the runner", text)
    return ""
