"""Correcting the bias of each layer in turn, for the inputs that the layers before it, already quantized, give it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.probe import through_codes
from ruyi.engine.analysis.work import run_work
from ruyi.engine.dataset.cores import map_on_cores, shares
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.traits import CLAMPS, WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.optimize.activations import FUSED
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.mapper.tflite.weights import rounded_parameters
from ruyi.engine.mapper.useful import activation_slopes
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_PLACES = 40_000
"""Of a layer's output, over all samples, from which its bias is corrected."""
_FEWEST_PASSING = 16
"""A channel whose activation lets fewer values through is corrected by half or less."""
_WORTH_THREADS = 15e6
"""Of a run's work. Each layer is a call of its own here, so threads gain only where layers are large."""

_Values = dict[int, Array]
_Function = Callable[[Array], Array]


def can_correct(graph: Graph, plan: Plan, node: Node) -> bool:
    return node.op in WEIGHTED and plan.precision_of(graph, node) != "float"


def with_corrected_biases(model: Model, plan: Plan, stimuli: Sequence[Stimulus], progress: Progress) -> Plan:
    """Takes all samples through the graph together, in float and as the integer model would compute them."""
    plan, graph = replace(plan, biases={}), model.graph
    scales, biases = Scales(graph, plan), {}
    parts = shares(stimuli) if run_work(model) >= _WORTH_THREADS else [stimuli]
    roundings = _Roundings(graph, plan, scales)
    sweeps = [_Sweep(model, roundings, part) for part in parts]

    def on_all(work: Callable[["_Sweep"], list[ErrorSums]]) -> list[ErrorSums]:
        return [sums for part in map_on_cores(lambda: work, sweeps) for sums in part]

    for index, node in enumerate(graph.nodes):
        if not can_correct(graph, plan, node):
            continue
        progress(phrase("Correcting biases"), index, len(graph.nodes))
        ends = node.inputs[WEIGHTED[node.op].source], node.outputs[0]
        steps = (scales.of(end, plan.precision_of(graph, node)).scale for end in ends)
        weights, bias = rounded_parameters(model, plan, index, *steps)
        layers = _unclamped(model, node), _unclamped(model, node, weights.to_real(np.asarray(weights.data)), bias)
        stride = max(len(stimuli) * math.prod(graph.tensors[ends[1]].shape[:-1]) // _PLACES, 1) | 1
        slopes = activation_slopes(graph, node, plan.tensors[ends[1]].range)
        shift = bias_shift(on_all(partial(_Sweep.errors_at, index=index, layers=layers, stride=stride, slopes=slopes)))
        biases[index] = bias.ravel() + shift
        for sweep in sweeps:
            sweep.shift = shift
    return replace(plan, biases=biases)


@dataclass(frozen=True, eq=False)
class ErrorSums:
    """Of one sample, for each channel. A value weighs as much as the next activation lets it through."""

    errors: Array
    weights: Array
    steepest: float

    @classmethod
    def of(cls, exact: Array, actual: Array, slopes: Array) -> "ErrorSums":
        weights = np.square(slopes, dtype=np.float32)
        # In a plain area, such as a letterbox's bars, one rounding error repeats. It tells nothing about the others.
        weights[1:][(exact[1:] == exact[:-1]).all(axis=1)] = 0
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(np.einsum("ij,ij->j", weights, exact - actual), posinf=0, neginf=0)
        return cls(errors, weights.sum(axis=0), float(weights.max(initial=0)))


def bias_shift(samples: Sequence[ErrorSums]) -> Array:
    """For each channel, the mean error of the values that the next activation lets through.

    The plain mean would be ruled by the values far below zero, which a ReLU or a SiLU discards. Quantizing shrinks
    those, so correcting for them pushes the values that matter down, which shrinks the next layer's further.
    """
    errors, weights = np.array([one.errors for one in samples], np.float64), np.array([one.weights for one in samples])
    passing = weights.sum(axis=0) + _FEWEST_PASSING * max(one.steepest for one in samples) + 1e-30
    mean = errors.sum(axis=0) / passing
    # As far as the samples disagree, the error depends on what they show, and no bias takes it back.
    doubt = np.square(errors - mean * weights).sum(axis=0) / passing**2
    return np.asarray(mean**3 / (mean**2 + doubt + 1e-300), np.float32)


def _unclamped(model: Model, node: Node, *parameters: Array) -> Model:
    """The layer alone, before its fused activation, and with other weights and another bias if they are given."""
    slots, tensors = WEIGHTED[node.op], [model.graph.tensors[tensor] for tensor in (*node.inputs, *node.outputs)]
    for slot, data in zip((slots.weights, slots.bias), parameters, strict=False):
        tensors[slot] = tensors[slot].with_data(np.asarray(data, np.float32))
    *inputs, output = range(len(tensors))
    bare = replace(node, inputs=tuple(inputs), outputs=(output,), attrs={**node.attrs, FUSED: "NONE"})
    return model.with_graph(Graph(tuple(tensors), (bare,), (slots.source,), (output,)))


class _Roundings:
    """What the integer model does to real values. It is worked out once for all samples."""

    def __init__(self, graph: Graph, plan: Plan, scales: Scales) -> None:
        def held(tensor: int, precision: Precision) -> _Function:
            if precision == "float" or tensor not in plan.tensors:
                return np.asarray
            return through_codes(scales.of(tensor, precision), np.dtype(precision))

        def read(node: Node, tensor: int) -> _Function:
            precision = plan.precision_of(graph, node)
            return np.asarray if plan.written_in(graph, tensor) == precision else held(tensor, precision)

        self.on_writing = cache(lambda tensor: held(tensor, plan.written_in(graph, tensor)))
        self.on_reading = cache(lambda node: {tensor: read(node, tensor) for tensor in graph.activation_inputs(node)})


class _Sweep:
    """Some of the samples, on one thread at a time. They wait at a layer until its bias is known."""

    def __init__(self, model: Model, roundings: _Roundings, stimuli: Sequence[Stimulus]) -> None:
        self._graph, self._roundings, self._runner = model.graph, roundings, runner_for(model)
        ends = [(tensor, model.graph.tensors[tensor]) for tensor in model.graph.inputs]
        given = (zip(ends, stimulus.inputs(model), strict=True) for stimulus in stimuli)
        self._exact = [{at: tensor.from_source(array) for (at, tensor), array in arrays} for arrays in given]
        self._actual = [{t: self._stored(t, array) for t, array in values.items()} for values in self._exact]
        self._waiting_at = -1
        self.shift: Array = np.zeros(0, np.float32)
        """Of the bias of the layer at which they wait."""

    def errors_at(self, index: int, layers: tuple[Model, Model], stride: int, slopes: _Function) -> list[ErrorSums]:
        """Goes on to this layer. `layers` are its float and its rounded form."""
        graph, node, found = self._graph, self._graph.nodes[index], []
        source, result = node.inputs[WEIGHTED[node.op].source], node.outputs[0]
        runners = [self._runner.with_model(layer) for layer in layers]
        (given,), (written,) = layers[0].graph.inputs, layers[0].graph.outputs
        for exact, actual in zip(self._exact, self._actual, strict=True):
            self._advance(exact, actual, index)
            inputs = exact[source], self._read(node, actual)[source]
            for values, runner, array in zip((exact, actual), runners, inputs, strict=True):
                values[result] = runner.run_span([0], {given: array})[written]
                for tensor in [tensor for tensor in values if max(graph.consumers[tensor], default=-1) <= index]:
                    if tensor != result:
                        del values[tensor]
            one, other = (side[result].reshape(-1, side[result].shape[-1])[::stride] for side in (exact, actual))
            found.append(ErrorSums.of(one, other, slopes(one)))
        self._waiting_at = index
        return found

    def _advance(self, exact: _Values, actual: _Values, stop: int) -> None:
        graph = self._graph
        if self._waiting_at >= 0:
            node = graph.nodes[self._waiting_at]
            result, values = node.outputs[0], actual[node.outputs[0]] + self.shift
            if limits := CLAMPS.get(node.attrs.get(FUSED, "")):
                exact[result], values = exact[result].clip(*limits), values.clip(*limits)
            actual[result] = self._stored(result, values)
        nodes = [index for index in range(self._waiting_at + 1, stop) if not graph.is_constant(graph.nodes[index])]
        exact.update(self._runner.run_span(nodes, exact))
        for index in nodes:
            results = self._runner.run_span([index], self._read(node := graph.nodes[index], actual))
            actual.update({tensor: self._stored(tensor, results[tensor]) for tensor in node.outputs})

    def _read(self, node: Node, values: _Values) -> _Values:
        return {tensor: held(values[tensor]) for tensor, held in self._roundings.on_reading(node).items()}

    def _stored(self, tensor: int, values: Array) -> Array:
        return self._roundings.on_writing(tensor)(values)
