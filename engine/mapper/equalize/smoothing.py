"""Moving outlier channels from a layer's input into its weights (SmoothQuant: Xiao and others, 2022).

Equalization stops at a SiLU, a GELU or a normalization. Where such an op gives floats, a multiplication after it can
even the channels out before they are rounded, and the weights take the gains back.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.gains import storable
from ruyi.engine.graph.traits import DOT_PRODUCTS
from ruyi.engine.mapper.equalize import Equalized
from ruyi.engine.mapper.equalize.gains import Activity, measure_activity
from ruyi.engine.mapper.equalize.gates import emit_factors
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.support.progress import Progress

_STRENGTHS = (0.25, 0.5, 0.75, 1.0)
_WORTH_AN_OP = 0.6
"""Of the layer's noise, the most that may be left."""
_LEFT_BY_ROUNDING = 0.5
"""Of the weights' noise, once they are rounded so that their errors cancel."""
_LARGEST_GAIN = 64


def smoothed(
    start: Equalized, plan: Plan, inputs: Iterable[Sequence[Array]], sensitive: Container[str], progress: Progress
) -> Equalized | None:
    """Of the `sensitive` tensors. None where no layer would gain enough."""
    model, graph, gains = start.model, start.model.graph, start.gains
    wanted = (tensor for tensor in graph.producers if graph.tensors[tensor].name in sensitive)
    readers = {tensor: found for tensor in wanted if (found := _readers(graph, plan, tensor))}
    activity = measure_activity(model, inputs, readers, progress) if readers else {}
    choices = {t: _best_gains(graph, nodes, activity[t], plan.per_channel) for t, nodes in readers.items()}
    chosen = {tensor: found for tensor, found in choices.items() if found is not None}
    if not chosen:
        return None
    out, named, evened = Rewriter(model), dict(gains), dict[int, int]()
    for original, node in zip(graph.nodes, out, strict=True):
        source = node.inputs[0] if node.inputs else -1
        if source not in chosen or original not in readers[source]:
            out.emit(node)
            continue
        if source not in evened:
            evened[source] = emit_factors(out, source, chosen[source])
            earlier = gains.get(graph.tensors[source].name, 1.0)
            named[out.tensors[evened[source]].name] = np.clip(earlier * chosen[source], 1 / 256, 256)
        weights = out.tensors[node.inputs[1]]
        scaled = np.asarray(weights.data) / np.repeat(chosen[source], weights.shape[-1] // chosen[source].size)
        kernel = out.add(replace(weights, data=scaled.astype(np.float32)))
        out.emit(replace(node, inputs=(evened[source], kernel, *node.inputs[2:])))
    return Equalized(out.finish(), named, sum(len(readers[tensor]) for tensor in chosen), start.floors)


def can_smooth(graph: Graph, plan: Plan) -> bool:
    return any(_readers(graph, plan, tensor) for tensor in graph.producers)


def _readers(graph: Graph, plan: Plan, tensor: int) -> list[Node]:
    """The 8-bit layers that round this float tensor, if they can all take gains on its last axis."""
    given = graph.tensors[tensor]
    if given.internal or tensor not in plan.tensors or plan.written_in(graph, tensor) != "float" or not given.shape:
        return []
    nodes = [graph.nodes[index] for index in graph.consumers[tensor]]
    nodes = [node for node in nodes if node.op in DOT_PRODUCTS and plan.precision_of(graph, node) == "int8"]
    depths = (graph.tensors[node.inputs[1]].shape[-1] for node in nodes if node.op != "DEPTHWISE_CONV_2D")
    return nodes if all(depth == given.shape[-1] for depth in depths) else []


def _best_gains(graph: Graph, readers: list[Node], values: Activity, per_channel: bool) -> Array | None:
    peaks = np.maximum(-values.low, values.high).astype(np.float64)
    # Other samples may take a quiet channel as far as the usual one goes.
    peaks += np.median(peaks) + peaks.max() / _LARGEST_GAIN + 1e-30

    def noise(gains: Array) -> float:
        step = (np.max(values.high * gains, initial=0) - np.min(values.low * gains, initial=0)) / 255
        return sum(_layer_noise(graph, node, values, gains, step, per_channel) for node in readers)

    best = min((storable((peaks.max() / peaks) ** strength) for strength in _STRENGTHS), key=noise)
    return best if noise(best) < _WORTH_AN_OP * noise(np.ones(peaks.size)) else None


def _layer_noise(graph: Graph, node: Node, values: Activity, gains: Array, step: float, per_channel: bool) -> float:
    """The power that rounding its input and its weights adds to the layer's output, times twelve."""
    weights, depthwise = np.asarray(graph.tensors[node.inputs[1]].data), node.op == "DEPTHWISE_CONV_2D"
    repeats = weights.shape[-1] // gains.size
    taps = weights.reshape(1 if depthwise else len(weights), -1, weights.shape[-1]) / np.repeat(gains, repeats)
    fed = np.repeat(values.power * gains**2, repeats) * taps.shape[1]
    largest = np.abs(taps).max(axis=(0, 1) if depthwise else (1, 2))
    steps = np.square((largest if per_channel else np.full_like(largest, largest.max())) / 127)
    of_weights = steps @ fed if depthwise else steps.sum() * fed.sum()
    return float(step**2 * np.square(taps).sum() + _LEFT_BY_ROUNDING * of_weights)
