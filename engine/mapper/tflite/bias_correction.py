"""Rounded weights shift a layer's average result. Its bias can take the shift back at no cost."""

from functools import lru_cache

import numpy as np

from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.graph.windows import Window, sliding_window


def mean_shift(graph: Graph, node: Node, errors: Array, means: Array) -> Array:
    """For each output channel, from the errors of the weights and the average of each input channel."""
    if node.op == "FULLY_CONNECTED":
        return np.asarray(errors @ means.astype(np.float32))
    summed = np.einsum("oyxc,yx->oc", errors, _tap_shares(graph, node, (errors.shape[1], errors.shape[2])))
    if node.op == "DEPTHWISE_CONV_2D":
        return np.asarray(summed[0] * np.repeat(means, summed.size // means.size))
    if (groups := means.size // summed.shape[1]) > 1:
        return np.asarray((summed * np.repeat(means.reshape(groups, -1), len(summed) // groups, axis=0)).sum(axis=1))
    return np.asarray(summed @ means)


def _tap_shares(graph: Graph, node: Node, size: tuple[int, int]) -> Array:
    """How often each place of the window lies on the input rather than on padding."""
    source, result = graph.tensors[node.inputs[WEIGHTED[node.op].source]].shape, graph.tensors[node.outputs[0]].shape
    if node.op == "TRANSPOSE_CONV":
        return np.full(size, source[1] * source[2] / (result[1] * result[2]), np.float32)
    return _shares_inside(sliding_window(node.attrs, (source[1], source[2]), size), (source[1], source[2]))


@lru_cache(maxsize=256)
def _shares_inside(window: Window, image: tuple[int, int]) -> Array:
    shares = []
    for axis in (0, 1):
        starts = np.arange(window.output[axis]) * window.strides[axis] - window.before[axis]
        places = np.add.outer(np.arange(window.size[axis]) * window.dilations[axis], starts)
        shares.append(np.mean((places >= 0) & (places < image[axis]), axis=1, dtype=np.float32))
    return np.outer(shares[0], shares[1])
