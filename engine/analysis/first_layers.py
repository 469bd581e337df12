"""How a float model's first layers respond to pictures. Training has fitted them to one scaling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.traits import ARITHMETIC, WEIGHTED
from ruyi.engine.runners import InterpreterRunner

_LAYERS = 3
_USUAL_CONTRAST = 64
"""The standard deviation of a photograph's pixels."""


class Response(NamedTuple):
    drive: float
    """How large pixels of usual contrast make the first layer's sums. Trained models have 0.1 to 5."""
    balance: float
    """The entropy in bits of a value's sign, by channel. Batch normalization brings it near 1 on the training data."""


def response_to(pictures: Sequence[Stimulus], reference: InterpreterRunner) -> Response | None:
    graph = reference.model.graph
    layers = [node for node in graph.nodes if node.op in WEIGHTED and not graph.is_constant(node)][:_LAYERS]
    contrast = np.mean([np.std(np.asarray(one.image), dtype=np.float32) for one in pictures])
    if not layers or not contrast:
        return None
    slots = WEIGHTED[layers[0].op]
    source, weights = layers[0].inputs[slots.source], layers[0].inputs[slots.weights]
    ends = [[node, *_normalization_after(graph, node)][-1].outputs[0] for node in layers]
    multiplying = (node for node in _normalization_after(graph, layers[0]) if node.op == "MUL")
    factors = [tensor for node in multiplying for tensor in node.inputs if tensor in graph.constants]
    spreads, positive = [], []
    for picture in pictures:
        found = reference.run_for(picture, [source, weights, *factors, *ends])
        spreads.append(np.std(found[source], dtype=np.float64))
        positive.append([_positive_shares(found[end]) for end in ends])
    filters = np.moveaxis(found[weights], slots.channel_axis, 0)
    gain = np.median(np.linalg.norm(filters.reshape(len(filters), -1).astype(np.float64), axis=1))
    gain *= np.prod([np.median(np.abs(found[factor])) for factor in factors])
    balance = np.mean([_entropy(np.mean(shares, axis=0)) for shares in zip(*positive, strict=True)])
    drive = gain * np.mean(spreads) / contrast * _USUAL_CONTRAST
    # One or two layers are balanced by any input that is centred on zero.
    return Response(float(drive), float(balance) if len(layers) == _LAYERS else 0.0)


def _normalization_after(graph: Graph, node: Node) -> list[Node]:
    """A bias or a batch normalization that was not folded into the layer."""
    readers = [graph.nodes[index] for index in graph.consumers[node.outputs[0]]]
    if len(readers) != 1 or readers[0].op not in ARITHMETIC or graph.constants.isdisjoint(readers[0].inputs):
        return []
    return [readers[0], *_normalization_after(graph, readers[0])]


def _positive_shares(values: Array) -> Array:
    """By channel. A mean over the pixels of so few channels would take longer than the layer."""
    signs = (values > 0).reshape(-1, values.shape[-1]).astype(np.float32)
    return np.asarray(np.ones(len(signs), np.float32) @ signs / len(signs), np.float64)


def _entropy(shares: Array) -> float:
    both = np.clip([shares, 1 - shares], 1e-9, 1)
    return float(-(both * np.log2(both)).sum(axis=0).mean())
