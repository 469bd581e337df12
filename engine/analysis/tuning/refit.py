"""Fitting each layer of a plan in turn to the inputs that the layers before it, already quantized, give it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.probe import through_codes
from ruyi.engine.analysis.tuning.rounding import Moments, as_rows, best_rounding, can_fit, from_rows
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.traits import CLAMPS, WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.optimize.activations import FUSED
from ruyi.engine.mapper.tflite import Plan, WeightCodes
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.mapper.tflite.weights import rounded_parameters, usable_scales
from ruyi.engine.mapper.useful import activation_slopes
from ruyi.engine.support.progress import Progress

_PLACES = 40_000
"""Of a layer's output, over all samples, from which its bias is corrected."""
_FEWEST_PASSING = 16
"""A channel whose activation lets fewer values through is corrected by half or less."""

_Values = dict[int, Array]


def can_correct(graph: Graph, plan: Plan, node: Node) -> bool:
    return node.op in WEIGHTED and plan.precision_of(graph, node) != "float"


def refit(model: Model, plan: Plan, stimuli: Sequence[Stimulus], rounding: bool, what: str, progress: Progress) -> Plan:
    """With corrected biases, and with `rounding` also with newly rounded weights."""
    start = replace(plan, weights={}, biases={})
    return _Sweep(model, start, stimuli, rounding).run(lambda done: progress(what, done, len(model.graph.nodes)))


def bias_shift(exact: Array, actual: Array, slopes: Array) -> Array:
    """For each column, the mean error of the values that the next activation lets through.

    The plain mean would be ruled by the values far below zero, which a ReLU or a SiLU discards. Quantizing shrinks
    those, so correcting for them pushes the values that matter down, which shrinks the next layer's further.
    """
    weights = np.square(slopes, dtype=np.float32)
    passing = weights.sum(axis=0, dtype=np.float64) + _FEWEST_PASSING * weights.max(initial=0) + 1e-30
    return np.asarray(np.einsum("ij,ij->j", weights, np.nan_to_num(exact - actual, posinf=0, neginf=0)) / passing)


class _Sweep:
    """Takes all samples through the graph together, in float and as the integer model would compute them."""

    def __init__(self, model: Model, plan: Plan, stimuli: Sequence[Stimulus], rounding: bool) -> None:
        self._model, self._graph, self._plan, self._rounding = model, model.graph, plan, rounding
        self._scales, self._runner = Scales(model.graph, plan), runner_for(model)
        self._weights: dict[int, WeightCodes] = {}
        self._biases: dict[int, Array] = {}
        self._exact = [self._inputs(stimulus) for stimulus in stimuli]
        self._actual = [{t: self._stored(t, array) for t, array in values.items()} for values in self._exact]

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

    def _stored(self, tensor: int, values: Array) -> Array:
        return self._held(tensor, values, self._plan.written_in(self._graph, tensor))

    def _advance(self, index: int, node: Node) -> None:
        graph, plan = self._graph, self._plan
        precision, sources = plan.precision_of(graph, node), graph.activation_inputs(node)
        converted = {tensor for tensor in sources if plan.written_in(graph, tensor) != precision}

        def read(values: _Values) -> _Values:
            return {t: self._held(t, values[t], precision) if t in converted else values[t] for t in sources}

        if can_correct(graph, plan, node):
            self._fit(index, node, [read(values)[sources[0]] for values in self._actual])
            return
        for exact, actual in zip(self._exact, self._actual, strict=True):
            exact.update(self._runner.run_span([index], {tensor: exact[tensor] for tensor in sources}))
            results = self._runner.run_span([index], read(actual))
            actual.update({tensor: self._stored(tensor, results[tensor]) for tensor in node.outputs})

    def _fit(self, index: int, node: Node, given: list[Array]) -> None:
        graph, slots, result = self._graph, WEIGHTED[node.op], node.outputs[0]
        source, precision = node.inputs[slots.source], self._plan.precision_of(graph, node)
        ends = self._scales.of(source, precision).scale, self._scales.of(result, precision).scale
        weights, bias = (np.asarray(graph.tensors[node.inputs[slot]].data) for slot in (slots.weights, slots.bias))
        wanted = [values[source] for values in self._exact]
        if self._rounding and can_fit(graph, node):
            rounded, start = self._round(index, node, wanted, given, ends)
        else:
            stored, start = rounded_parameters(self._model, self._plan, index, *ends)
            rounded = stored.to_real(np.asarray(stored.data))
        exact, actual = self._unclamped(node, weights, bias, wanted), self._unclamped(node, rounded, start, given)
        stride = max(len(exact) * exact[0].size // exact[0].shape[-1] // _PLACES, 1) | 1
        rows = [np.concatenate([one.reshape(-1, one.shape[-1])[::stride] for one in side]) for side in (exact, actual)]
        shift = bias_shift(rows[0], rows[1], activation_slopes(graph, node, rows[0])).astype(np.float32)
        self._biases[index] = start.ravel() + shift
        low, high = CLAMPS.get(node.attrs.get(FUSED, ""), (-np.inf, np.inf))
        for exact_values, actual_values in zip(self._exact[::-1], self._actual[::-1], strict=True):
            exact_values[result] = exact.pop().clip(low, high)
            actual_values[result] = self._stored(result, (actual.pop() + shift).clip(low, high))

    def _round(
        self, index: int, node: Node, wanted: list[Array], given: list[Array], ends: tuple[float, float]
    ) -> tuple[Array, Array]:
        """The rounded weights as real values, and the bias that keeps the layer's mean."""
        plan, precision = self._plan, self._plan.precision_of(self._graph, node)
        weights, bias = (np.asarray(self._graph.tensors[tensor].data) for tensor in node.inputs[1:3])
        moments, rows = Moments.of(node, weights.shape, wanted, given), as_rows(node, weights).astype(np.float64)

        def safe(scales: Array) -> Array:
            # With room for the bias to move, since the mapper would raise a scale under the finished integers.
            flat = rows.reshape(-1, rows.shape[2])
            raised = usable_scales(plan, scales.ravel(), 2 * flat, 0, 2 * bias.ravel(), ends, precision)
            return raised.astype(np.float64).reshape(scales.shape)

        rounded, scales = best_rounding(moments.aimed(rows), moments, plan.per_channel, safe)
        codes = np.rint(rounded / scales[..., None]).astype(np.int8)
        self._weights[index] = WeightCodes(from_rows(node, codes, weights.shape), scales.ravel())
        return from_rows(node, rounded, weights.shape), bias.ravel() + moments.bias_shift(rows, rounded)

    def _unclamped(self, node: Node, weights: Array, bias: Array, inputs: list[Array]) -> list[Array]:
        """The layer's results with these parameters, before its fused activation."""
        slots, tensors = WEIGHTED[node.op], list(self._graph.tensors)
        for slot, data in ((slots.weights, weights), (slots.bias, bias)):
            tensors[node.inputs[slot]] = tensors[node.inputs[slot]].with_data(np.asarray(data, np.float32))
        source, bare = node.inputs[slots.source], replace(node, attrs={**node.attrs, FUSED: "NONE"})
        runner = self._runner.with_model(
            self._model.with_graph(Graph(tuple(tensors), (bare,), (source,), node.outputs))
        )
        return [runner.run_span([0], {source: values})[node.outputs[0]] for values in inputs]
