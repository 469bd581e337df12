"""Strided slices in the form that TFLite Micro takes: at most four axes, each named, and none added."""

import math

import numpy as np

from ruyi.engine.graph import Node
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.ops.builtin.slicing import strided_entries

_MOST_DIMENSIONS = 4


def plain_slices(graph: Rewriter, node: Node) -> bool:
    """One slice for each axis that is cut, with the axes before it merged into one, and those after it too."""
    if node.op != "STRIDED_SLICE" or graph.tensors[node.outputs[0]].dtype != np.float32:
        return False
    tensor, result = node.inputs[0], graph.tensors[node.outputs[0]]
    shape, limits = list(graph.tensors[tensor].shape), [graph.value(index) for index in node.inputs[1:]]
    is_plain = len(shape) <= _MOST_DIMENSIONS and not any(map(node.attrs.get, ("ellipsis_mask", "new_axis_mask")))
    if is_plain or not result.size or len(known := [one.tolist() for one in limits if one is not None]) != 3:
        return False
    entries = [entry for entry in strided_entries(node.attrs, *known) if entry is not None]
    gap = entries.index(...) if ... in entries else len(entries)
    for place, entry in enumerate(entries):
        if entry is ...:
            continue
        axis = place if place < gap else place - len(entries)
        whole = range(shape[axis])
        kept = whole[entry] if isinstance(entry, slice) else range(whole[entry], whole[entry] + 1)
        if kept == whole:
            continue
        axis %= len(shape)
        before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        tensor = graph.emit_reshape(node, tensor, (before, shape[axis], after))
        bounds = {"begin": (0, kept.start, 0), "end": (before, kept.stop, after), "strides": (1, kept.step, 1)}
        inputs = (tensor, *(graph.indices(node, role, values) for role, values in bounds.items()))
        # A backward slice that reaches the first value has no index to stop at.
        tensor = graph.emit_part(node, node.op, inputs, (before, len(kept), after), end_mask=2 * (kept.stop < 0))
        shape[axis] = len(kept)
    graph.emit_reshape(node, tensor, node.outputs[0])
    return True
