"""Fitting each layer of a plan in turn to the inputs that the layers before it, already quantized, give it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.probe import through_codes
from ruyi.engine.analysis.tuning.rounding import Moments, as_rows, can_fit, from_rows, round_compensating
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.tflite import Plan, WeightCodes
from ruyi.engine.mapper.tflite.codes import LARGEST_WEIGHT, safe_scales
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.support.progress import Progress

_NARROWER = (1.0, 0.96, 0.9)
"""Shares of a channel's scale to try."""
_MUCH_NARROWER = 2 ** (-np.arange(29) / 4)
"""For a layer with one scale, which a few weights that hardly matter may have stretched."""

_Values = dict[int, Array]


def refit(model: Model, plan: Plan, stimuli: Sequence[Stimulus], rounding: bool, what: str, progress: Progress) -> Plan:
    """With corrected biases, and with `rounding` also new weight codes."""
    return _Sweep(model, plan, stimuli, rounding).run(lambda done: progress(what, done, len(model.graph.nodes)))


class _Sweep:
    """Takes all samples through the graph together, in float and as the integer model would compute them."""

    def __init__(self, model: Model, plan: Plan, stimuli: Sequence[Stimulus], rounding: bool) -> None:
        self._model, self._graph, self._plan, self._rounding = model, model.graph, plan, rounding
        self._scales, self._runner = Scales(model.graph, plan), runner_for(model)
        self._weights: dict[int, WeightCodes] = {}
        self._biases: dict[int, Array] = {}
        self._exact = [self._inputs(stimulus) for stimulus in stimuli]
        self._actual = [dict(values) for values in self._exact]
        for tensor in plan.tensors.keys() & set(model.graph.inputs):
            for values in self._actual:
                values[tensor] = self._held(tensor, values[tensor], plan.tensors[tensor].precision)

    def run(self, progress: Callable[[int], None]) -> Plan:
        graph = self._graph
        for index, node in enumerate(graph.nodes):
            progress(index)
            if not graph.is_constant(node):
                self._advance(index, node)
            for tensor in (*graph.activation_inputs(node), *node.outputs):
                if max(graph.consumers[tensor], default=index) == index:
                    for values in (*self._exact, *self._actual):
                        values.pop(tensor, None)
        return replace(self._plan, weights=self._weights, biases=self._biases)

    def _inputs(self, stimulus: Stimulus) -> _Values:
        given = zip(self._graph.inputs, stimulus.inputs(self._model), strict=True)
        return {tensor: self._graph.tensors[tensor].from_source(array) for tensor, array in given}

    def _held(self, tensor: int, values: Array, precision: Precision) -> Array:
        if precision == "float" or tensor not in self._plan.tensors:
            return values
        return through_codes(values, self._scales.of(tensor, precision), np.dtype(precision))

    def _advance(self, index: int, node: Node) -> None:
        graph, plan = self._graph, self._plan
        precision, sources = plan.precision_of(graph, node), graph.activation_inputs(node)
        narrowed = {t for t in sources if t in plan.tensors and plan.tensors[t].precision != precision}
        given = [
            {t: self._held(t, values[t], precision) if t in narrowed else values[t] for t in sources}
            for values in self._actual
        ]
        runner, nodes = self._runner, [index]
        if precision != "float" and can_fit(graph, node):
            weights, bias = self._fit(index, node, precision, [values[node.inputs[0]] for values in given])
            runner, nodes = runner.with_model(self._model.with_graph(_alone(graph, node, weights, bias))), [0]
        for exact, actual, read in zip(self._exact, self._actual, given, strict=True):
            exact.update(self._runner.run_span([index], {tensor: exact[tensor] for tensor in sources}))
            results = runner.run_span(nodes, read)
            actual.update({tensor: self._held(tensor, results[tensor], precision) for tensor in node.outputs})

    def _fit(self, index: int, node: Node, precision: Precision, actual: list[Array]) -> tuple[Array, Array]:
        source, result = node.inputs[0], node.outputs[0]
        weights, bias = (np.asarray(self._graph.tensors[tensor].data) for tensor in node.inputs[1:3])
        moments = Moments.of(node, weights.shape, [values[source] for values in self._exact], actual)
        rows = as_rows(node, weights).astype(np.float64)
        steps = [self._scales.of(tensor, precision).scale for tensor in (source, result)]

        def safe(scales: Array) -> Array:
            # With room for the bias to move, since the mapper would raise a scale under the finished codes.
            flat = rows.reshape(-1, rows.shape[2])
            raised = safe_scales(scales.ravel(), 2 * flat, 0, 2 * bias.ravel(), steps[0], steps[1], precision)
            return raised.astype(np.float64).reshape(scales.shape)

        if self._rounding:
            rounded, scales = _best_rounding(moments.aimed(rows), moments, self._plan.per_channel, safe)
        else:
            scales = safe(_covering(rows, self._plan.per_channel))
            rounded = _nearest(rows, scales[..., None])
        codes = np.rint(rounded / scales[..., None]).astype(np.int8)
        self._weights[index] = WeightCodes(from_rows(node, codes, weights.shape), scales.ravel())
        self._biases[index] = (bias.ravel() + moments.bias_shift(rows, rounded)).astype(np.float32)
        return from_rows(node, rounded, weights.shape).astype(np.float32), self._biases[index]


def _covering(rows: Array, per_channel: bool) -> Array:
    largest = np.abs(rows).max(axis=2)
    return np.asarray((largest if per_channel else largest.max(keepdims=True)) / LARGEST_WEIGHT)


def _nearest(values: Array, scales: Array) -> Array:
    return np.asarray(np.rint(values / scales).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT) * scales)


def _best_rounding(
    rows: Array, moments: Moments, per_channel: bool, safe: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The rounded weights and their scales."""
    widest = _covering(rows, per_channel)
    if not per_channel:
        errors = [moments.error(_nearest(rows, safe(widest * share)) - rows).sum() for share in _MUCH_NARROWER]
        widest = widest * min(_MUCH_NARROWER[np.argmin(errors)] * 1.1, 1)
    # All choices of scale are rounded in one go, as if they were further outputs.
    scales = np.stack([np.broadcast_to(safe(widest * share), rows.shape[:2]) for share in _NARROWER], axis=1)
    stacked, flat = np.tile(rows, (1, len(_NARROWER), 1)), scales.reshape(len(rows), -1)
    rounded = round_compensating(stacked, moments, lambda values: _nearest(values, flat))
    error = moments.error(rounded - stacked).reshape(scales.shape)
    best = error.argmin(axis=1) if per_channel else np.full(rows.shape[:2], error.sum(axis=(0, 2)).argmin())
    groups, outputs = np.indices(best.shape)
    chosen = scales[groups, best, outputs]
    return rounded.reshape(*scales.shape, -1)[groups, best, outputs], chosen if per_channel else chosen[:1, :1]


def _alone(graph: Graph, node: Node, weights: Array, bias: Array) -> Graph:
    tensors = list(graph.tensors)
    for tensor, data in zip(node.inputs[1:3], (weights, bias), strict=True):
        tensors[tensor] = tensors[tensor].with_data(data)
    return Graph(tuple(tensors), (node,), node.inputs[:1], node.outputs)
