"""Cross-layer equalization: each channel gets a gain in the layer that makes it, which its readers take back.

The results stay as they were, while the weights and activations that share a scale become more alike in size.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Graph, Model, Node
from ruyi.engine.graph.gains import storable
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.equalize.channels import FIXED, Channels, Link, trace_channels
from ruyi.engine.mapper.equalize.gains import choose_gains, measure_activity, measured_tensors, reach_of
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.support.progress import Progress, no_progress

__all__ = ["Equalized", "equalize"]

_UNSEEN = (0.25, 0.05, 0.01)
"""How much room quiet channels keep for inputs that the samples did not show."""


@dataclass(frozen=True, eq=False)
class Equalized:
    model: Model
    """It is ready to be mapped."""
    gains: Mapping[str, Array]
    """By the name of each tensor whose values have changed: what they are multiplied by."""
    layers: int
    """How many have new weights."""
    floors: Mapping[str, float] = field(default_factory=dict)
    """By tensor: its activation discards what is lower. A range that is taken over all channels cannot tell that."""


def equalize(
    model: Model,
    inputs: Iterable[Sequence[Array]],
    per_channel: bool = True,
    progress: Progress = no_progress,
    sensitive: Container[str] = (),
) -> list[Equalized]:
    """`model` is float and optimized, and `inputs` are typical of it. Gives up to three results, the cautious first.

    Of its gates, only those stay that the channels of the `sensitive` tensors pass.
    """
    channels = _without_idle_gates(model.graph, trace_channels(model), sensitive)
    if not any(link.outputs.any() for link in channels.links):
        return []
    activity = measure_activity(model, inputs, measured_tensors(model.graph), progress)
    results = []
    for unseen in _UNSEEN:
        gains = storable(choose_gains(model.graph, channels, activity, per_channel, unseen, progress))
        floors = {}
        for gate, numbers in channels.gates.items():
            tensor = model.graph.nodes[gate].inputs[0]
            depths = reach_of(model.graph, tensor, activity[tensor], _UNSEEN[0])[0] * gains[numbers]
            floors[model.graph.tensors[tensor].name] = -float(depths.max())
        results.append(replace(_rescaled(model, channels, gains), floors=floors))
    return [result for result in results if result.gains]


def _without_idle_gates(graph: Graph, channels: Channels, sensitive: Container[str]) -> Channels:
    """Their channels become fixed."""
    wanted, kept = np.zeros(channels.count, bool), np.arange(channels.count)
    for tensor, numbers in channels.of_tensor.items():
        wanted[numbers] |= graph.tensors[tensor].name in sensitive
    wanted[FIXED] = False
    for numbers in channels.gates.values():
        if not wanted[numbers].any():
            kept[numbers] = FIXED
    return channels.renumbered(kept)


def _rescaled(model: Model, channels: Channels, gains: Array) -> Equalized:
    links = {link.node: link for link in channels.links if link.inputs.any() or link.outputs.any()}
    graph = Rewriter(model)
    for index, node in enumerate(graph):
        if index in channels.gates:
            factors = (1 / gains[channels.gates[index]]).astype(np.float32)
            if (factors == 1).all() and graph.bypass(node, node.inputs[0]):
                continue
            graph.tensors[node.inputs[1]] = graph.tensors[node.inputs[1]].with_data(factors)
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
