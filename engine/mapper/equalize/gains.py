"""Choosing each channel's gain.

The step of a set of values that share a scale follows the largest of them, and its noise reaches the result through
each of them. Summed over all weights and activations, that noise is convex in the logarithms of the gains, so plain
descent finds the best. Channels are taken as independent, which makes it an estimate: measure before trusting it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.dataset.cores import MOST_THREADS, Crew
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.equalize.channels import FIXED, Channels, Link
from ruyi.engine.mapper.plugins import interpreter_for
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_POWER = 12
"""A norm of this order stands in for the largest value, and has a slope."""
_STEPS = np.geomspace(4, 1, 60) / _POWER
"""How far a gain's logarithm may move in each round."""
_FOLD = 64
_ROUNDING = frozenset({"ADD", "CONCATENATION", "MUL"})
"""Beside the layers with weights, these give their result a scale of its own."""
_LARGEST_GAIN = 256.0
_NEARLY_SIX = 5.0
_LEAKING = 0.01
"""Of the noise in the values that an activation discards."""
_TINY = 1e-200


@dataclass(frozen=True, eq=False)
class Activity:
    """Of a tensor, by its last axis."""

    low: Array
    high: Array
    power: Array
    """The mean square."""
    positive: Array
    """The share of values above zero: a rectifier stops the noise in the others."""


def measure_activity(
    model: Model, inputs: Iterable[Sequence[Array]], tensors: Iterable[int], progress: Progress = no_progress
) -> dict[int, Activity]:
    graph = model.graph
    wanted = sorted(t for t in set(tensors) - graph.constants if graph.tensors[t].shape and graph.tensors[t].size)

    def measured(interpreter: Interpreter, arrays: Sequence[Array]) -> list[Array]:
        interpreter.reset()
        trace = interpreter.run(*arrays)
        return [_summary(trace.arrays[tensor]) for tensor in wanted]

    def report(done: int) -> None:
        progress(phrase("Measuring the channels"), done, 0)

    crew = Crew[Interpreter](lambda _: interpreter_for(model))
    by_tensor = zip(*crew.each(interpreter_for(model), measured, inputs, report, MOST_THREADS), strict=True)
    stacks = {tensor: np.stack(parts, axis=1) for tensor, parts in zip(wanted, by_tensor, strict=True)}
    return {t: Activity(s[0].min(0), s[1].max(0), s[2].mean(0), s[3].mean(0)) for t, s in stacks.items()}


def _summary(values: Array) -> Array:
    depth = values.shape[-1]
    places = values.size // depth
    fold = math.gcd(places, _FOLD)  # NumPy reduces few long rows far faster than many short ones.
    rows = values.reshape(-1, fold * depth)
    with np.errstate(all="ignore"):
        parts = np.stack([rows.min(0), rows.max(0), np.einsum("ij,ij->j", rows, rows)])
        parts = parts if np.isfinite(parts).all() else np.nan_to_num(parts)
        low, high, power = parts.astype(np.float64).reshape(3, fold, depth)
        positive = (rows > 0).sum(0, np.int32).reshape(fold, depth)
    return np.stack([low.min(0), high.max(0), power.sum(0) / places, positive.sum(0) / places])


def measured_tensors(graph: Graph) -> set[int]:
    """Those whose activity `choose_gains` needs."""
    read = {node.inputs[WEIGHTED[node.op].source] for node in graph.nodes if node.op in WEIGHTED}
    return read | {node.outputs[0] for node in graph.nodes if node.op in WEIGHTED or node.op in _ROUNDING}


def reach_of(graph: Graph, tensor: int, values: Activity, unseen: float) -> Array:
    """How far below zero and above each channel may matter, on these samples and on others."""
    lowest = useful_range(graph, tensor, (min(values.low.min(), 0), max(values.high.max(), 0)))[0]
    ends = np.maximum([-np.maximum(values.low, lowest), values.high], 0)
    ends += unseen * ends.max(axis=1, keepdims=True)
    if lowest > values.low.min():
        ends[0] = np.minimum(ends[0], -lowest)
    return np.asarray(ends)


@dataclass(frozen=True, eq=False)
class _Weights:
    """The noise of one layer's weight codes."""

    link: Link
    sizes: Array
    """Outputs by inputs, or one for each output of a depthwise layer: the largest weight, to `_POWER`."""
    fed: Array
    """The power that each input brings."""
    harm: Array
    """What a unit of noise in each output costs."""
    per_channel: bool

    def add_slope(self, gains: Array, slope: Array, weight: Array) -> None:
        inner, outer = gains[self.link.inputs], gains[self.link.outputs]
        depthwise = self.sizes.ndim == 1
        shrink, grow = inner**-_POWER, outer**_POWER
        rows = (self.sizes * shrink if depthwise else self.sizes @ shrink) * grow + _TINY
        fed = self.fed * inner**2
        steps = (rows if self.per_channel else rows.sum()) ** (2 / _POWER)
        noise = steps * (fed if depthwise else fed.sum()) * self.harm / outer**2
        by_size = noise if self.per_channel else noise.sum() * rows / rows.sum()
        if depthwise:
            size_in, fed_in = by_size, noise
        else:
            size_in, fed_in = (by_size * grow / rows) @ self.sizes * shrink, noise.sum() * fed / (fed.sum() + _TINY)
        _push(slope, weight, self.link.outputs, by_size, noise)
        _push(slope, weight, self.link.inputs, fed_in, size_in)


@dataclass(frozen=True, eq=False)
class _Values:
    """The noise of one activation's codes."""

    channels: Array
    ends: Array
    """How far each channel reaches below zero, and above."""
    harm: Array

    def add_slope(self, gains: Array, slope: Array, weight: Array) -> None:
        own = gains[self.channels]
        powers = (self.ends * own) ** _POWER
        totals = powers.sum(axis=1, keepdims=True) + _TINY
        sides = totals ** (1 / _POWER)
        noise = sides.sum() ** 2 * self.harm / own**2
        _push(slope, weight, self.channels, noise.sum() * (powers / totals * sides).sum(axis=0) / sides.sum(), noise)


def _push(slope: Array, weight: Array, channels: Array, rising: Array, falling: Array) -> None:
    np.add.at(slope, channels, rising - falling)
    np.add.at(weight, channels, rising + falling)


def choose_gains(
    graph: Graph,
    channels: Channels,
    activity: dict[int, Activity],
    per_channel: bool,
    unseen: float,
    progress: Progress,
) -> Array:
    """Other samples may take a quiet channel further than these did, by the share `unseen` of its tensor's range."""
    terms = _noise_terms(graph, channels, activity, per_channel, unseen)
    lowest, highest = _bounds(graph, channels, activity, unseen)
    gains = np.ones(channels.count)
    for done, step in enumerate(_STEPS):
        progress(phrase("Equalizing channels"), done, len(_STEPS))
        slope, weight = np.zeros(channels.count), np.full(channels.count, _TINY)
        with np.errstate(all="ignore"):
            for term in terms:
                term.add_slope(gains, slope, weight)
            gains = np.clip(gains * np.exp(-np.nan_to_num(slope / weight) * step), lowest, highest)
    return gains


def _bounds(graph: Graph, channels: Channels, activity: dict[int, Activity], unseen: float) -> tuple[Array, Array]:
    """ReLU6 clamps at 6 whatever the gain. A channel that gets there keeps its gain, and no other may get there."""
    lowest, highest = np.full(channels.count, 1 / _LARGEST_GAIN), np.full(channels.count, _LARGEST_GAIN)
    for link in channels.links:
        node = graph.nodes[link.node]
        if node.attrs.get("fused_activation_function") == "RELU6":
            high = activity[node.outputs[0]].high
            np.minimum.at(highest, link.outputs, np.maximum(_NEARLY_SIX / (high + 6 * unseen), 1))
            lowest[link.outputs[high > _NEARLY_SIX]] = 1
    lowest[FIXED] = highest[FIXED] = 1
    return lowest, highest


def _noise_terms(
    graph: Graph, channels: Channels, activity: dict[int, Activity], per_channel: bool, unseen: float
) -> list[_Weights | _Values]:
    """Goes backwards, to learn from each channel's readers what noise in it costs."""
    terms: list[_Weights | _Values] = []
    links, harms = {link.node: link for link in channels.links}, np.zeros(channels.count)
    for index, node in reversed(list(enumerate(graph.nodes))):
        result = node.outputs[0] if node.outputs else -1
        if (
            (index not in links and node.op not in _ROUNDING)
            or result not in channels.of_tensor
            or result not in activity
        ):
            continue
        values, numbers = activity[result], channels.of_tensor[result]
        if numbers.size != numbers.shape[-1]:
            continue
        own = np.broadcast_to(numbers.ravel(), values.power.shape)
        unknown = (own == FIXED) | (not harms[own].any())
        harm = np.where(unknown, 1 / (values.power.sum() + 1e-30), harms[own])
        if values.low.min() >= 0 or not channels.gates.keys().isdisjoint(graph.consumers[result]):
            harm *= values.positive + _LEAKING
        if own.any():
            terms.append(_Values(own, reach_of(graph, result, values, unseen), harm / 255**2))
        if index in links:
            link, slots = links[index], WEIGHTED[node.op]
            taps: Array
            weights = np.asarray(graph.tensors[node.inputs[slots.weights]].data, np.float64)
            power = activity[node.inputs[slots.source]].power
            if node.op == "DEPTHWISE_CONV_2D":
                taps, fed = weights.reshape(-1, len(own)), np.repeat(power, len(own) // len(power))
                np.add.at(harms, link.inputs, np.square(taps).sum(axis=0) * harm)
            else:
                taps = weights.reshape(len(own), -1, len(link.inputs)).swapaxes(0, 1)
                fed = np.resize(power, len(link.inputs))
                np.add.at(harms, link.inputs, harm @ np.square(taps).sum(axis=0))
            sizes = np.abs(taps).max(axis=0) ** _POWER
            if link.inputs.any() or own.any():
                terms.append(_Weights(link, sizes, (fed + 1e-4 * fed.mean()) * len(taps), harm / 127**2, per_channel))
    return terms
