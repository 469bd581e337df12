"""Files that LiteRT accepts and then computes wrongly. Ruyi computes what they mean, so no sample would show it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ruyi.engine.graph import Array, Graph, Node, Quantization
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

ONE_SCALE = phrase("LiteRT gives NaN or wrong values for dynamic-range depthwise layers that have only one scale")
_CAUSE = "invalid-quantization"
_INT32_STEPS = 2.0**31


def missing_scales(graphs: Sequence[Graph]) -> Iterator[Problem]:
    """LiteRT's hybrid depthwise kernel reads a scale for each channel, however many the file has."""
    hint = phrase("Quantize the weights by channel.")
    for graph in graphs:
        if (node := next((at for at, one in enumerate(graph.nodes) if lacks_scales(graph, one)), None)) is not None:
            yield Problem("warning", ONE_SCALE, hint, node=node if graph is graphs[0] else None, cause=_CAUSE)


def lacks_scales(graph: Graph, node: Node) -> bool:
    ends = [graph.tensors[tensor] for tensor in node.inputs[:2] if 0 <= tensor < len(graph.tensors)]
    if node.op != "DEPTHWISE_CONV_2D" or [end.dtype for end in ends] != [np.float32, np.int8]:
        return False
    steps = ends[1].quantization
    return steps is not None and steps.scales.size < max(ends[1].shape[-1:], default=0)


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
