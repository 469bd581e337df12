"""Cross-layer equalization: each channel gets a gain in the layer that makes it, which its readers take back.

The results stay as they were, while the weights and activations that share a scale become more alike in size.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Model, Node
from ruyi.engine.graph.gains import storable
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.equalize.channels import Channels, Link, trace_channels
from ruyi.engine.mapper.equalize.gains import choose_gains, measure_activity
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.support.progress import Progress, no_progress

__all__ = ["Equalized", "equalize"]

_UNSEEN = (0.25, 0.05)
"""How much room quiet channels keep for inputs that the samples did not show."""


@dataclass(frozen=True, eq=False)
class Equalized:
    model: Model
    """It has the same nodes, and is ready to be mapped."""
    gains: Mapping[str, Array]
    """By the name of each tensor whose values have changed: what they are multiplied by."""
    layers: int
    """How many have new weights."""


def equalize(
    model: Model, inputs: Iterable[Sequence[Array]], per_channel: bool = True, progress: Progress = no_progress
) -> list[Equalized]:
    """`model` is float and optimized, and `inputs` are typical of it. Gives up to two results, the cautious first."""
    channels = trace_channels(model)
    if not any(link.outputs.any() for link in channels.links):
        return []
    activity = measure_activity(model, inputs)
    choices = (choose_gains(model.graph, channels, activity, per_channel, unseen, progress) for unseen in _UNSEEN)
    return [result for gains in choices if (result := _rescaled(model, channels, storable(gains))).gains]


def _rescaled(model: Model, channels: Channels, gains: Array) -> Equalized:
    links = {link.node: link for link in channels.links if link.inputs.any() or link.outputs.any()}
    graph = Rewriter(model)
    for index, node in enumerate(graph):
        graph.emit(_scaled(graph, model, node, links[index], gains) if index in links else node)
    changed = {tensor: numbers for tensor, numbers in channels.of_tensor.items() if (gains[numbers] != 1).any()}
    named = {model.graph.tensors[tensor].name: gains[numbers].astype(np.float32) for tensor, numbers in changed.items()}
    return Equalized(graph.finish(), named, len(links))


def _scaled(graph: Rewriter, model: Model, node: Node, link: Link, gains: Array) -> Node:
    slots, inputs, outer = WEIGHTED[node.op], list(node.inputs), gains[link.outputs]
    rank = len(graph.tensors[inputs[slots.weights]].shape)
    factors = {slots.weights: outer.reshape(slots.channel_shape(rank)) / gains[link.inputs]}
    if slots.bias_of(node) != OMITTED:
        factors[slots.bias] = outer
    for slot, factor in factors.items():
        old = graph.tensors[inputs[slot]]
        scaled = replace(old, data=(np.asarray(old.data) * factor).astype(np.float32))
        if len(model.graph.consumers[inputs[slot]]) > 1:
            inputs[slot] = graph.add(scaled)
        else:
            graph.tensors[inputs[slot]] = scaled
    return replace(node, inputs=tuple(inputs))
