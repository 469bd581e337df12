"""Following one value of an output back through the ops that only move or rescale it, to where it was computed."""

import numpy as np

from ruyi.engine.graph import Graph, Node, Shape
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS, CONVERSIONS, FIXED_RANGE, RESHAPING

_Index = tuple[int, ...]
_KEEP_THE_ORDER = RESHAPING | ARITHMETIC | CONVERSIONS | {*FIXED_RANGE, *CLAMPS, "CAST", "EXP", "POW", "SQUARE"}


def computed_at(graph: Graph, tensor: int, place: int) -> tuple[int, int]:
    """The tensor and the flat place that a value comes from. In a detector that is a cell of a head's convolution."""
    while (node := graph.producers.get(tensor)) is not None:
        if (source := _step_back(graph, graph.nodes[node], tensor, place)) is None:
            break
        tensor, place = source
    return tensor, place


def _step_back(graph: Graph, node: Node, tensor: int, place: int) -> tuple[int, int] | None:
    sources, result = list(dict.fromkeys(graph.activation_inputs(node))), graph.tensors[tensor]
    if not sources or place >= result.size:
        return None
    if node.op in _KEEP_THE_ORDER:
        return (sources[0], place) if len(sources) == 1 and graph.tensors[sources[0]].size == result.size else None
    source, index = sources[0], tuple(map(int, np.unravel_index(place, result.shape)))
    if node.op == "CONCATENATION":
        source, index = _in_part(graph, node, index)
    elif len(sources) == 1 and len(graph.tensors[source].shape) == len(index):
        index = _before_moving(graph, node, tensor, index, graph.tensors[source].shape)
    else:
        return None
    shape = graph.tensors[source].shape
    if len(index) != len(shape) or not all(0 <= at < length for at, length in zip(index, shape, strict=True)):
        return None
    return source, int(np.ravel_multi_index(index, shape))


def _in_part(graph: Graph, node: Node, index: _Index) -> tuple[int, _Index]:
    axis, inner = node.attrs.get("axis", 0), list(index)
    for part in node.inputs:
        shape = graph.tensors[part].shape
        if len(shape) != len(index) or inner[axis] < shape[axis]:
            break
        inner[axis] -= shape[axis]
    return part, tuple(inner)


def _before_moving(graph: Graph, node: Node, tensor: int, index: _Index, shape: Shape) -> _Index:
    """Nothing for an op that does more than move values, or whose settings are not constant."""
    if node.op in {"SPLIT", "SPLIT_V"}:
        earlier = [graph.tensors[part].shape for part in node.outputs[: node.outputs.index(tensor)]]
        cut = np.not_equal(graph.tensors[tensor].shape, shape)
        return tuple((index + cut * np.sum(np.reshape(earlier, (-1, len(shape))), axis=0, dtype=int)).tolist())
    settings = [graph.tensors[each].data for each in node.inputs[1:] if each >= 0]
    lists = [data for data in settings if data is not None and data.shape == (len(index),)]
    if not lists or len(lists) != len(settings):
        return ()
    if node.op == "TRANSPOSE":
        return tuple(index[axis] for axis in np.argsort(lists[0] % len(index)).tolist())
    if node.op == "SLICE":
        return tuple((lists[0] + index).tolist())
    if node.op == "STRIDED_SLICE" and len(lists) == 3 and (lists[2] > 0).all():
        from_start = node.attrs.get("begin_mask", 0) >> np.arange(len(index)) & 1
        return tuple((np.where(from_start, 0, lists[0] % shape) + lists[2] * index).tolist())
    return ()
