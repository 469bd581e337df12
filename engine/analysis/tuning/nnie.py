"""The steps for NNIE targets. A Caffe model gets only what the vendor's mapper can be told: `_hp` marks."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.tuning.job import Figures, Goal, Point, StepName, Tuned
from ruyi.engine.analysis.tuning.judge import Judge, runner_for
from ruyi.engine.analysis.tuning.pace import Pace
from ruyi.engine.analysis.tuning.probe import Perturbation, probe
from ruyi.engine.analysis.tuning.samples import split_samples
from ruyi.engine.analysis.tuning.search import NO_GAINS, Proposal, Search
from ruyi.engine.analysis.tuning.widening import Noisy, share_of, spread_orders, widening_order
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.cost import graph_cost
from ruyi.engine.graph.gains import with_gains
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.interpreter import Trace
from ruyi.engine.mapper.calibrate import Remembering
from ruyi.engine.mapper.equalize import equalize
from ruyi.engine.mapper.job import LayerOverride, MapOptions, Mapped
from ruyi.engine.mapper.nnie.checking import check
from ruyi.engine.mapper.nnie.mapping import refuse_errors
from ruyi.engine.mapper.nnie.placement import place, reported_tensors, source_names
from ruyi.engine.mapper.nnie.quantize import input_codes
from ruyi.engine.mapper.optimize import Keep, optimize
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Task

_KEEPS_WEIGHTS = phrase("the vendor's mapper is to read the caffemodel as it is")
_NOT_HERE: Mapping[StepName, str] = {
    "range-search": phrase("logarithmic values follow the peak that the mapper measures"),
    "bias-correction": phrase("not done for logarithmic quantization"),
    "weight-rounding": phrase("not done for logarithmic quantization"),
}
_WEIGHTS = {"start": 3, "equalization": 2, "16-bit": 8, "end": 3}


@dataclass(frozen=True, eq=False)
class _Choice:
    model: Model
    options: MapOptions
    gains: Mapping[str, Array] = field(default_factory=dict)
    calibrator: Remembering = field(default_factory=Remembering)
    """Of this model on the samples for fitting."""
    on_all: Remembering = field(default_factory=Remembering)


_Proposals = list[Proposal[_Choice]] | str


class NnieTuner:
    def __init__(
        self,
        model: Model,
        target: Target,
        samples: SampleSet,
        options: MapOptions,
        task: Task,
        goal: Goal,
        progress: Progress,
    ) -> None:
        refuse_errors([*model.problems, *check(model, target, options)], model, target)
        self.pace = pace = Pace(progress, _WEIGHTS)
        pace.begin("start")
        self._split = split = split_samples(model, samples, pace.main)
        self._target, self._samples, self._task, self._share = target, samples, task, goal.share
        self._search = Search(model, task, split, self._fitted, _Choice(model, options), goal, pace)
        self._wider: list[Callable[[], _Choice]] = []
        self._shown: list[Callable[[], _Choice]] = []

    def run(self) -> None:
        search = self._search
        search.step("split-outputs", lambda: phrase("outputs are 20.12 fixed point, which needs no scale"))
        search.step("equalization", self._equalized)
        for name, reason in _NOT_HERE.items():
            search.step(name, partial(str, reason))
        search.step("16-bit", self._widened)
        search.reach_goal(self._wider, lambda choice: _wide_share(self._fitted(choice).graph))

    def result(self, with_points: bool) -> Tuned:
        search, split = self._search, self._split
        self.pace.begin("end")
        points = [chosen := self._point(search.best, search.figures)]
        for done, make in enumerate(self._shown if with_points else ()):
            self.pace.main(phrase("Measuring other shares"), done, len(self._shown))
            points.append(self._point(make(), None))
        points.sort(key=lambda point: point.share_16bit)
        mapped, steps = self._finished(search.best, self.pace.aside), tuple(search.steps)
        return Tuned(
            mapped, search.before, chosen, tuple(points), steps, len(split.usable) - split.held_count, split.held_count
        )

    def _point(self, choice: _Choice, figures: Figures | None) -> Point:
        model = self._fitted(choice)
        names = tuple(_first_name(model.graph, layer) for layer in _layers_of_width(model.graph, 16))
        figures, make = figures or self._search.report(model), partial(self._finished, choice, no_progress)
        return Point(_wide_share(model.graph), names, graph_cost(model.graph).parameter_bytes, figures, make)

    def _finished(self, choice: _Choice, progress: Progress) -> Mapped:
        """The package is calibrated on all samples, as the vendor's mapper will be."""
        mapped = map_model(choice.model, self._target, self._samples, choice.options, progress, choice.on_all)
        problems = tuple(dict.fromkeys((*self._split.warnings, *self._search.problems, *mapped.problems)))
        return replace(mapped, model=with_gains(mapped.model, choice.gains), problems=problems)

    def _fitted(self, choice: _Choice) -> Model:
        samples = self._split.fitting
        return map_model(choice.model, self._target, samples, choice.options, self.pace.aside, choice.calibrator).model

    def _equalized(self) -> _Proposals:
        model, options = self._search.best.model, self._search.best.options
        if model.format == "caffe":
            return _KEEPS_WEIGHTS
        if any(override.range for override in options.overrides.values()):
            return phrase("it would change what the ranges in the project mean")
        placement = place(model, self._target, options)
        outputs = tuple(dict.fromkeys((*model.graph.outputs, *reported_tensors(model.graph, placement))))
        simple = optimize(model.with_graph(replace(model.graph, outputs=outputs)), Keep(nodes=placement.cpu))
        inputs = (stimulus.inputs(simple) for stimulus in self._split.views.stimuli)
        results = equalize(simple, inputs, False, self.pace.aside)
        return [
            Proposal(_Choice(one.model, options, one.gains), phrase("channels rescaled in {0} layers", one.layers))
            for one in results
        ] or NO_GAINS

    def _widened(self) -> _Proposals:
        search, best = self._search, self._search.best
        mapped = self._fitted(best)
        graph = mapped.graph
        chosen = {name for name, override in best.options.overrides.items() if override.precision}
        narrow = [layer for layer in _layers_of_width(graph, 8) if chosen.isdisjoint(source_names(graph, layer))]
        perturbations = self._perturbations(best.model, mapped, narrow)
        what, stimuli = phrase("Measuring each layer's sensitivity"), self._split.views.stimuli
        costs = probe(
            runner_for(best.model), self._task, list(perturbations.values()), stimuli, what, self.pace.main, effort=0.2
        )
        sources = [Noisy(frozenset({node}), float(cost)) for node, cost in zip(perturbations, costs, strict=True)]
        wide = frozenset(layer.node for layer in _layers_of_width(graph, 16))
        # The chip quantizes the pixels before any layer sees them, which no probe shows. It is often the largest error.
        first = (layer for layer in narrow if not set(layer.inputs).isdisjoint(graph.inputs))
        if pixels := frozenset(layer.node for layer in first if "pixel_levels" in mapped.notes):
            sources.append(Noisy(pixels, self._pixel_cost(best.model, mapped)))

        def choose(nodes: frozenset[int]) -> _Choice:
            overrides = dict(best.options.overrides)
            for node in sorted(nodes - wide):
                name = _first_name(graph, layers_of(graph).of_node[node])
                overrides[name] = replace(overrides.get(name, LayerOverride()), precision="int16")
            return replace(best, options=replace(best.options, overrides=overrides))

        allowed = widening_order(graph, sources, wide, self._share) if self._share else []
        order = [wide, *allowed, *widening_order(graph, sources, allowed[-1] if allowed else wide, 1)]
        self._wider, enough = [partial(choose, nodes) for nodes in allowed], search.is_enough(search.score)
        nodes = allowed[search.fewest(self._wider)] if allowed and not enough else wide
        self._shown = [partial(choose, others) for others in spread_orders(graph, order, share_of(graph, nodes))]
        if nodes == wide:
            return (
                phrase("not needed: the goal is reached")
                if enough
                else phrase("no layer is left that the share allows")
            )
        return [
            Proposal(choose(nodes), phrase("{0} layers, with {1:.1%} of the MACs", len(nodes), share_of(graph, nodes)))
        ]

    def _pixel_cost(self, model: Model, mapped: Model) -> float:
        coded = replace(model, notes={**model.notes, "pixel_levels": mapped.notes["pixel_levels"]})
        judge = Judge(model, self._task, self._split.views.stimuli[:16], self.pace.aside)
        score = judge.measure(coded, self.pace.aside)
        return math.sqrt(score.loss * score.noise)

    def _perturbations(self, model: Model, mapped: Model, layers: list[Layer]) -> dict[int, Perturbation]:
        """By node: the mapped layer alone, fed the float model's values."""
        reference, graph = runner_for(model), mapped.graph
        pair = Pair.of(reference, reference.with_model(mapped), task=self._task)
        paired, one_at_a_time = pair.pairing.reference_of, threading.Lock()

        def alone(tensor: int, arrays: Mapping[int, Array], _: Array) -> Array:
            with one_at_a_time:
                stored = pair.run_alone(Trace(model.graph, arrays), tensor)
            return arrays[paired[tensor]] if stored is None else graph.tensors[tensor].to_real(stored[tensor])

        outputs = {layer.node: layer.outputs[0] for layer in layers if layer.outputs[0] in paired}
        return {node: {paired[tensor]: partial(alone, tensor)} for node, tensor in outputs.items()}


def _wide_share(graph: Graph) -> float:
    return share_of(graph, frozenset(layer.node for layer in _layers_of_width(graph, 16)))


def _layers_of_width(graph: Graph, bits: int) -> list[Layer]:
    def has_width(layer: Layer) -> bool:
        formats = (graph.tensors[tensor].quantization for tensor in input_codes(graph, layer))
        return any(isinstance(codes, LogQuantization) and codes.bits == bits for codes in formats)

    return [layer for layer in layers_of(graph).layers if has_width(layer)]


def _first_name(graph: Graph, layer: Layer) -> str:
    """The source layer that reads the codes, as opposed to a batch norm or an activation that was merged into it."""
    node = graph.nodes[layer.node]
    return node.sources[0] if node.sources else node.name
