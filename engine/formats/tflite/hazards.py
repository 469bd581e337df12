"""Files that LiteRT accepts and then computes wrongly. Ruyi computes what they mean, so no sample would show it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruyi.engine.graph import Graph, Node
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

ONE_SCALE = phrase("LiteRT gives NaN or wrong values for dynamic-range depthwise layers that have only one scale")
_CAUSE = "invalid-quantization"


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
