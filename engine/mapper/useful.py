"""The part of a tensor's range that makes a difference to its readers.

A hard swish gives 0 for all that is below -3, and a SiLU or a sigmoid nearly so further out. Integers that are spent
there are lost to the values that matter. The activation is found by evaluating it, so it may be spelled out in any ops.
"""

import math
from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.curves import FUNCTIONS, applied
from ruyi.engine.graph.traits import CLAMPS, JOINING, PADDING, REARRANGING, SELECTING
from ruyi.engine.mapper.distribution import Range

_POINTS = 1024
_UNNOTICED = 1 / 255 / 8
"""Of the activation's own range: an eighth of an 8-bit step."""
_MOST_NODES = 24
_SENTINEL = 9e3
_MASKED_LOGIT = 16
"""So far below the others, a softmax gives it a ten-millionth."""
_HANDING_ON = (REARRANGING | JOINING | SELECTING) - {"REDUCE_MIN"}


def is_sentinel(limits: Range) -> bool:
    """Whether its low end is a value such as -10000, which stands for minus infinity."""
    return -limits[0] > max(_SENTINEL, 20 * limits[1])


def useful_range(graph: Graph, tensor: int, limits: Range) -> Range:
    """Within `limits`, and holding zero."""
    low, high = limits
    readers = {graph.nodes[index].op for index in graph.consumers[tensor]}
    if readers == {"SOFTMAX"} and is_sentinel(limits) and tensor not in graph.outputs:
        return -2 * high - _MASKED_LOGIT, high
    # Finer near zero, where activations bend, so that a range which a mask stretches to -10000 is still resolved.
    points = np.sinh(np.linspace(math.asinh(low), math.asinh(high), _POINTS))
    with np.errstate(all="ignore"):
        curves = _curves(graph, tensor, points[:, None])
    if not curves or not all(np.isfinite(curve).all() for curve in curves):
        return limits
    first, last = _POINTS - 1, 0
    for curve in curves:
        slack = _UNNOTICED * np.ptp(curve)
        first = min(first, _flat_length(curve, slack) - 1)
        last = max(last, _POINTS - _flat_length(curve[::-1], slack))
    if first >= last:
        return limits
    return min(float(points[first]), 0) if first else low, max(float(points[last]), 0) if last < _POINTS - 1 else high


def activation_slopes(graph: Graph, node: Node, limits: Range) -> Callable[[Array], Array]:
    """How steep all that follows a layer is, at rows of its values before its fused activation.

    Beyond `limits` the values are clipped, so nothing gets through.
    """
    low, high = CLAMPS.get(node.attrs.get("fused_activation_function", ""), (-math.inf, math.inf))
    low, high, depth = max(low, limits[0]), min(high, limits[1]), graph.tensors[node.outputs[0]].shape[-1]
    if not low < high:
        return np.zeros_like
    points = np.linspace(low, high, _POINTS)
    with np.errstate(all="ignore"):
        curves = _curves(graph, node.outputs[0], points[:, None])
    if len(curves) != 1 or curves[0].shape[1] not in {1, depth} or not np.isfinite(curves[0]).all():
        return lambda values: (values > low) & (values < high)
    table = np.pad(np.gradient(curves[0], points, axis=0), ((1, 1), (0, 0))).astype(np.float32)

    def slopes(values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            places = ((values - low) * ((_POINTS - 1) / (high - low)) + 1).clip(0, _POINTS + 1).astype(np.int32)
        return table.take(places if table.shape[1] == 1 else places * depth + np.arange(depth), mode="clip")

    return slopes


def _flat_length(curve: Array, slack: float) -> int:
    """How many points from the start lie within `slack` of each other, in every channel."""
    if curve.shape[1] > 1:  # One channel tells where to stop looking.
        curve = curve[: _flat_length(curve[:, :1], slack)]
    spread = np.maximum.accumulate(curve) - np.minimum.accumulate(curve)
    return int(np.count_nonzero((spread <= slack).all(axis=1)))


def _curves(graph: Graph, tensor: int, points: Array) -> list[Array]:
    """What becomes of the points by where they leave the element-wise ops. None of them if any leave unchanged."""
    values, leaving = {tensor: points}, set(graph.outputs)
    waiting = set(graph.consumers[tensor])
    for _ in range(_MOST_NODES):
        if not waiting:
            break
        waiting.remove(index := min(waiting))
        node = graph.nodes[index]
        if (result := _applied(graph, node, values)) is None:
            leaving.update(node.inputs)
            continue
        values.update(dict.fromkeys(node.outputs, result))
        waiting.update(reader for output in node.outputs for reader in graph.consumers[output])
    leaving.update(source for index in waiting for source in graph.nodes[index].inputs)
    curves = [curve for place, curve in values.items() if place in leaving]
    return [] if any(curve is points for curve in curves) else curves


def _applied(graph: Graph, node: Node, values: dict[int, Array]) -> Array | None:
    known = [values[source] for source in node.inputs if source in values]
    if node.op in _HANDING_ON | PADDING:
        return known[0] if all(curve is known[0] for curve in known) else None
    operands = [values.get(source, graph.tensors[source].data) for source in node.inputs]
    if node.op not in FUNCTIONS or any(operand is None for operand in operands):
        return None
    rows = [
        values[source] if source in values else np.ravel(np.asarray(operand, np.float64))
        for source, operand in zip(node.inputs, operands, strict=True)
    ]
    if len({row.shape[-1] for row in rows} - {1}) > 1 or max(row.shape[-1] for row in rows) > _POINTS:
        return None
    return applied(node, rows)
