"""What several heads compute."""

import numpy as np

from ruyi.engine.detection.outputs import Level, Size, box_count
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.traits import CONVERSIONS, RESHAPING

XYWH = ("x", "y", "w", "h")
_PASSING = CONVERSIONS | RESHAPING | {"TRANSPOSE", "CONCATENATION", "SLICE", "STRIDED_SLICE", "ai.onnx.ml.ZipMap"}


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def growth(logarithms: Array) -> Array:
    return np.asarray(np.exp(np.minimum(logarithms, 20)))


def corners(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def shifted(priors: Array, offsets: Array) -> Array:
    """Corners from priors and their offsets, both as centre x, y, width and height."""
    return corners(priors[..., :2] + offsets[..., :2] * priors[..., 2:], priors[..., 2:] * growth(offsets[..., 2:4]))


def cells_and_strides(size: Size, strides: list[float], count: int) -> tuple[tuple[Level, ...], Array, Array]:
    """For `count` rows with one box a cell: the levels, and each row's cell and stride."""
    levels = tuple(Level.at_stride(size, stride) for stride in strides)
    if box_count(levels) != count:
        raise ValueError(f"the strides {strides} give {box_count(levels)} cells, not {count}")
    steps = np.repeat(strides, [level.count for level in levels])[:, None]
    return levels, np.concatenate([level.cells() for level in levels]), steps


def last_ops(graph: Graph, tensor: int) -> set[str]:
    """The ops that computed a tensor's values, behind those that only move or convert them."""
    found, waiting, seen = set(), [tensor], {tensor}
    while waiting:
        if (index := graph.producers.get(waiting.pop())) is None:
            continue
        node = graph.nodes[index]
        idle = node.op == "MEAN" and graph.tensors[node.inputs[0]].size == graph.tensors[node.outputs[0]].size
        if node.op in _PASSING or idle:
            waiting += [source for source in graph.activation_inputs(node) if source not in seen]
            seen.update(waiting)
        else:
            found.add(node.op)
    return found


def are_logits(graph: Graph, tensor: int, values: Array) -> bool:
    """The graph tells; for dumps without one, the values do."""
    if ops := last_ops(graph, tensor):
        return ops.isdisjoint({"LOGISTIC", "SOFTMAX", "DIV", "MUL"})
    return bool(values.min() < -0.01 or values.max() > 1.01)
