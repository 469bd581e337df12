"""The steps for TFLite and ONNX targets. Each changes the prepared float model or the plan that quantizes it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ruyi.engine.analysis.tuning import safeguard
from ruyi.engine.analysis.tuning.job import Figures, Goal, Point, Tuned
from ruyi.engine.analysis.tuning.pace import Pace
from ruyi.engine.analysis.tuning.ranges import can_refine, range_options, refined_ranges
from ruyi.engine.analysis.tuning.refit import with_corrected_biases
from ruyi.engine.analysis.tuning.rounding import with_rounded_weights
from ruyi.engine.analysis.tuning.safeguard import Remedy
from ruyi.engine.analysis.tuning.samples import split_samples
from ruyi.engine.analysis.tuning.search import NO_GAINS, Proposal, Search
from ruyi.engine.analysis.tuning.sites import Costs, measure_costs, noise_sources, share_of_inputs, sites_of, widened
from ruyi.engine.analysis.tuning.widening import share_of, spread_orders, widening_order
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.save import file_size
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.gains import with_gains
from ruyi.engine.mapper.calibrate import Calibration, calibrate
from ruyi.engine.mapper.equalize import Equalized, equalize
from ruyi.engine.mapper.equalize.gates import with_gates
from ruyi.engine.mapper.equalize.smoothing import can_smooth, smoothed
from ruyi.engine.mapper.job import MapOptions, Mapped
from ruyi.engine.mapper.optimize.spelled import hard_swish_results
from ruyi.engine.mapper.pipeline import LinearFamily, with_notes
from ruyi.engine.mapper.rewriter import Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.mapper.tflite.integer_ops import shares_scale
from ruyi.engine.mapper.tflite.overrides import check_options, needs_histograms, override_of, ranged_tensors
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Task, choose_task

_WORTH_THE_HELD_OUT_DB = 0.25
"""A plain mapping is calibrated on the held-out samples too, which is worth about as much."""
_WORTH_A_WIDER_PART_DB = 0.3
_WORTH_IT_IN_8_BITS_ONLY_DB = 3.0
_CLIPPING_RISK_DB = 2.5
_COSTLY_INPUT = 0.3
_ROUGHLY, _THOROUGHLY = 0.2, 0.5
"""Efforts at measuring sensitivity."""
_WEIGHTS = {
    "start": 9,
    "wider-parts": 1,
    "split-outputs": 3,
    "equalization": 8,
    "gains": 18,
    "range-search": 12,
    "refining": 0,
    "bias-correction": 7,
    "weight-rounding": 12,
    "16-bit": 14,
    "widened": 9,
    "end": 10,
}
"""About the share of the time that each stage takes."""
_WEIGHTS_WITH_REFINING = _WEIGHTS | {"equalization": 2, "range-search": 65, "refining": 45, "16-bit": 1}
"""A small model has its sensitivity measured for the ranges already."""


@dataclass(frozen=True, eq=False)
class _Choice:
    equalized: Equalized
    options: MapOptions
    calibration: Calibration
    plan: Plan

    @property
    def model(self) -> Model:
        return self.equalized.model


_Proposals = Iterator[Proposal[_Choice]] | list[Proposal[_Choice]] | str | None


class LinearTuner:
    def __init__(
        self,
        model: Model,
        target: Target,
        family: LinearFamily,
        samples: SampleSet,
        options: MapOptions,
        task: Task,
        goal: Goal,
        progress: Progress,
    ) -> None:
        check_options(model, options)
        self._source, self._target, self._family, self._options, self._goal = model, target, family, options, goal
        self._samples, self._ranged = samples, ranged_tensors(model, options)
        self.pace = pace = Pace(progress, _WEIGHTS_WITH_REFINING if can_refine(model) else _WEIGHTS)
        pace.begin("start")
        whole = hard_swish_results(model) if target.family == "tflite" else frozenset()
        prepared, self._warnings = family.prepare(model, target, Keep(self._ranged | whole))
        same_outputs = [tensor.shape for tensor in prepared.outputs] == [tensor.shape for tensor in model.outputs]
        self._task = task if same_outputs else choose_task(prepared)
        self._split = split = split_samples(prepared, samples, pace.aside)
        self._stimuli = split.views.stimuli
        calibration = self._calibrated(prepared, split.fitting, needs_histograms(options))
        start = self._planned(Equalized(prepared, {}, 0), options, calibration)
        self.search = Search(prepared, self._task, split, self._quantized, start, goal, pace)
        self._rough: Costs | None = None
        self._costs: Costs | None = None
        self._narrow = start
        self._order: list[frozenset[int]] = []

    def run(self) -> None:
        search = self.search
        search.step("wider-parts", self._wider_parts)
        search.step("split-outputs", self._wider_tail)
        search.step("equalization", self._equalized)
        search.step("range-search", self._searched_ranges)
        search.step("bias-correction", self._corrected)
        search.step("weight-rounding", self._rounded)
        search.undo_unless(_WORTH_THE_HELD_OUT_DB)
        search.step("16-bit", self._widened)
        search.reach_goal([partial(self._wider, self._narrow, nodes) for nodes in self._order], self._share)

    def result(self, with_points: bool) -> Tuned:
        search, pace, best = self.search, self.pace, self.search.best
        pace.begin("end")
        warned = best.calibration
        if with_points:
            warned = self._calibrated(
                best.model, self._split.usable, not search.improved and needs_histograms(best.options)
            )
            best = best if search.improved else self._planned(best.equalized, best.options, warned)
        problems = (*self._warnings, *self._split.warnings, *warned.warnings(best.model), *search.problems)
        make = partial(self._finished, problems=problems)
        mapped = make(best)
        points = [chosen := self._point(best, search.figures, mapped, make)]
        others = spread_orders(best.model.graph, [self._wide(self._narrow), *self._order], chosen.share_16bit)
        choices = [self._wider(self._narrow, nodes) for nodes in others] if with_points and self._order else []
        for done, choice in enumerate(choices):
            pace.main(phrase("Measuring other shares"), done, len(choices))
            other = make(choice)
            points.append(self._point(choice, search.report(other.model), other, make))
        points.sort(key=lambda point: point.share_16bit)
        steps, fitted = tuple(search.steps), len(self._split.usable) - self._split.held_count
        return Tuned(mapped, search.before, chosen, tuple(points), steps, fitted, self._split.held_count)

    def _finished(self, choice: _Choice, problems: Sequence[Problem]) -> Mapped:
        mapped = self._family.finish(self._quantized(choice))
        notes = self._family.float_notes(choice.model, choice.plan, choice.options, self._source)
        found = tuple(dict.fromkeys((*problems, *notes, *mapped.problems)))
        mapped = replace(mapped, model=with_gains(mapped.model, choice.equalized.gains), problems=found)
        return with_notes(mapped, self._target, self._samples)

    def _point(self, choice: _Choice, figures: Figures, mapped: Mapped, make: Callable[[_Choice], Mapped]) -> Point:
        graph = choice.model.graph
        nodes = (graph.nodes[index] for index in sorted(self._wide(choice)))
        wide = (node for node in nodes if choice.plan.precision_of(graph, node) == "int16")
        names = tuple(dict.fromkeys(node.name for node in wide if not shares_scale(node, self._target)))
        return Point(self._share(choice), names, file_size(mapped.model), figures, partial(make, choice))

    def _wide(self, choice: _Choice) -> frozenset[int]:
        """The nodes in 16-bit, and those that tuning itself left in float."""
        graph = choice.model.graph
        return frozenset(
            index
            for index, node in enumerate(graph.nodes)
            if choice.plan.precision_of(graph, node) == "int16"
            or override_of(node, choice.options).precision != override_of(node, self._options).precision
        )

    def _share(self, choice: _Choice) -> float:
        return share_of(choice.model.graph, self._wide(choice))

    def _quantized(self, choice: _Choice) -> Model:
        return self._family.quantize(choice.model, choice.plan, no_progress)

    def _calibrated(self, model: Model, samples: SampleSet, histograms: bool) -> Calibration:
        return calibrate(model, samples, self.pace.aside, histograms=histograms)

    def _planned(self, equalized: Equalized, options: MapOptions, calibration: Calibration) -> _Choice:
        model = equalized.model
        plan = self._family.make_plan(model, calibration, self._target, options, self._samples)
        for name, floor in equalized.floors.items():
            planned = plan.tensors[tensor := model.graph.names[name]]
            plan = plan.with_tensor(tensor, replace(planned, range=(max(planned.range[0], floor), planned.range[1])))
        return _Choice(equalized, options, calibration, replace(plan, whole_activations=True))

    def _with_options(self, options: MapOptions) -> _Choice:
        return self._planned(self.search.best.equalized, options, self.search.best.calibration)

    def _with_remedies(self, remedies: Sequence[Remedy]) -> _Choice:
        return self._with_options(safeguard.with_remedies(self.search.best.options, remedies))

    def _ladders(self) -> safeguard.Ladders:
        best = self.search.best
        return safeguard.remedy_ladders(
            self._source, best.model, best.plan, best.calibration, best.options, self._goal.share
        )

    @property
    def _worth_widening_db(self) -> float:
        return _WORTH_A_WIDER_PART_DB if self._goal.share else _WORTH_IT_IN_8_BITS_ONLY_DB

    def _wider_parts(self) -> _Proposals:
        """The tail is tried with them, since a ruined output would hide what they gain."""
        search, ladders = self.search, self._ladders()
        if not ladders.inner or not self._options.keep_wider:
            return None
        every = [*ladders.inner, *([ladders.tail] if ladders.tail else [])]
        chosen = safeguard.fewest_remedies(
            every, lambda remedies: search.measure(self._with_remedies(remedies)), search.score, self._worth_widening_db
        )
        if all(remedy in ladders.tail for remedy in chosen):
            return phrase("not needed for {0}", safeguard.remedy_words([ladder[-1] for ladder in ladders.inner]))
        return [Proposal(self._with_remedies(chosen), safeguard.remedy_words(chosen))]

    def _wider_tail(self) -> _Proposals:
        if not self._options.keep_wider:
            return phrase("keeping parts wider is forbidden")
        proposals = [
            Proposal(self._with_remedies([one]), one.words, self._worth_widening_db) for one in self._ladders().tail
        ]
        return proposals or phrase("nothing after the last layers is left in 8 bits")

    def _equalized(self) -> _Proposals:
        search, best, pace = self.search, self.search.best, self.pace
        if self._ranged:
            return phrase("it would change what the ranges in the project mean")
        options = replace(best.options, useful_ranges=True)

        def inputs() -> Iterator[list[Array]]:
            return (stimulus.inputs(best.model) for stimulus in self._stimuli)

        def adopted(one: Equalized) -> _Choice:
            return self._planned(
                one, options, self._calibrated(one.model, self._split.calibrating, needs_histograms(options))
            )

        # A further multiplication takes time, so only the tensors that matter get one.
        gated = with_gates(best.model, best.plan) if options.keep_wider else best.model
        sensitive: set[str] = set()
        if gated is not best.model or can_smooth(best.model.graph, best.plan):
            self._rough = self._measure_costs(self._with_options(options), _ROUGHLY)
            sensitive = self._rough.most_sensitive()
        pace.begin("gains")
        results = equalize(gated, inputs(), options.per_channel, pace.aside, sensitive)
        proposals: list[Proposal[_Choice]] = []
        for one in results:
            pace.main(phrase("Equalizing channels"), len(proposals) + 1, len(results) + 2)
            if len(proposals) > 1 and search.first_of(proposals) is not proposals[-1]:
                break  # Boldness has stopped paying.
            detail = phrase("channels rescaled in {0} layers", one.layers)
            proposals.append(Proposal(adopted(one), detail, likely=not proposals, risky=bool(proposals)))
        first = search.first_of(proposals)
        base = first.choice if first else best
        if smooth := smoothed(base.equalized, base.plan, inputs(), sensitive, pace.aside):
            detail = phrase("outlier channels moved into the weights of {0} layers", smooth.layers)
            detail = phrase("{0}, and {1}", first.detail, detail) if first else detail
            proposals.append(Proposal(adopted(smooth), detail, likely=True))
        return proposals or NO_GAINS

    def _searched_ranges(self) -> _Proposals:
        search, best = self.search, self.search.best
        if not sites_of(best.model.graph, best.plan):
            return phrase("there is no 8-bit range to choose")
        # The judging samples have shown whether equalization makes other inputs clip. Now they widen the ranges too.
        sides = (self._split.calibrating, self._split.judging)
        calibration = Calibration.merged(*(self._calibrated(best.model, side, histograms=True) for side in sides))
        # Narrower ranges may clip other inputs, which few samples cannot rule out.
        risk_db = _CLIPPING_RISK_DB / math.sqrt(self._split.held_count)
        proposals = [
            Proposal(
                self._planned(best.equalized, options, calibration), words, risk_db * bool(place), risky=bool(place)
            )
            for place, (options, words) in enumerate(range_options(best.options))
        ]
        if not can_refine(best.model):
            return proposals
        first = max(proposals, key=lambda one: search.measure(one.choice).gain_over(search.score) - one.least_gain_db)
        choice = first.choice
        costs = self._costs_of(choice)
        self.pace.begin("refining")
        plan, count = refined_ranges(
            choice.model, choice.plan, calibration, self._task, costs, self._stimuli, self.pace.main
        )
        refined = Proposal(
            replace(choice, plan=plan), phrase("{0}, and others for {1} tensors", first.detail, count), risk_db
        )
        return [first, refined] if count else [first]

    def _measure_costs(self, choice: _Choice, effort: float) -> Costs:
        pace = self.pace
        return measure_costs(
            choice.model, choice.plan, self._task, self._stimuli, pace.aside, pace.main, effort, self._rough
        )

    def _costs_of(self, choice: _Choice) -> Costs:
        """Measured once: later steps change the costs little."""
        if self._costs is None or self._costs.model is not choice.model:
            self._costs = self._measure_costs(choice, _THOROUGHLY)
        return self._costs

    def _rounded(self) -> _Proposals:
        best = self.search.best
        plan = with_rounded_weights(best.model, best.plan, self._stimuli, self.pace.main)
        if not plan.weights:
            return phrase("there is no convolution or fully connected layer to fit")
        choice = replace(best, plan=plan)
        if best.plan.biases:  # They were fitted to the old weights.
            choice = self._with_biases(choice, self.pace.aside)
        return [Proposal(choice, phrase("weights of {0} layers", len(plan.weights)), safe=True)]

    def _with_biases(self, choice: _Choice, progress: Progress) -> _Choice:
        return replace(choice, plan=with_corrected_biases(choice.model, choice.plan, self._stimuli, progress))

    def _corrected(self) -> _Proposals:
        choice = self._with_biases(self.search.best, self.pace.main)
        if not choice.plan.biases:
            return phrase("there is no convolution or fully connected layer to fit")
        return [Proposal(choice, phrase("biases of {0} layers", len(choice.plan.biases)))]

    def _wider(self, choice: _Choice, nodes: frozenset[int]) -> _Choice:
        """Corrected biases make up for noise that would then be gone."""
        if nodes <= self._wide(choice):
            return choice
        return replace(choice, plan=replace(widened(choice.model.graph, choice.plan, nodes), biases={}))

    def _coarse_inputs(self, choice: _Choice) -> Iterator[Problem]:
        share = share_of_inputs(choice.model, choice.plan, self._task, self._stimuli, self.pace.aside)
        if share > _COSTLY_INPUT:
            message = phrase("rounding the input to 8 bits causes {0:.0%} of the error, which no layer can mend", share)
            hint = phrase("Normalize each feature before the model, or choose a target with 16-bit activations.")
            yield Problem("warning", message, hint)

    def _widened(self) -> _Proposals:
        search, share = self.search, self._goal.share
        self._narrow = best = search.best
        graph, enough = best.model.graph, search.is_enough(search.score)
        costs = self._costs_of(best)
        search.problems += self._coarse_inputs(best) if search.figures.verdict.status != "sound" else ()
        self.pace.begin("widened")
        sources = noise_sources(graph, best.plan, best.options, costs)
        allowed = widening_order(graph, sources, self._wide(best), share) if share else []
        self._order = allowed + widening_order(graph, sources, allowed[-1] if allowed else self._wide(best), 1)
        if enough:
            return phrase("not needed: the goal is reached")
        if not allowed:
            return phrase("no layer is left that the share allows")
        nodes = allowed[search.fewest([partial(self._wider, best, nodes) for nodes in allowed])]
        choice = self._wider(best, nodes)
        count = len({graph.nodes[index].name for index in nodes if not shares_scale(graph.nodes[index], self._target)})
        detail = phrase("{0} layers, with {1:.1%} of the MACs", count, share_of(graph, nodes))
        return [Proposal(choice, detail, safe=True), Proposal(self._with_biases(choice, self.pace.main), detail)]
