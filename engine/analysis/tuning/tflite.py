"""The steps for TFLite targets. Each changes the prepared float model or the plan that quantizes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ruyi.engine.analysis.result import joins_of, results_of
from ruyi.engine.analysis.tuning.job import Goal, Tuned
from ruyi.engine.analysis.tuning.judge import Judge
from ruyi.engine.analysis.tuning.probe import probe, rounding_perturbation
from ruyi.engine.analysis.tuning.refit import refit
from ruyi.engine.analysis.tuning.rounding import can_fit
from ruyi.engine.analysis.tuning.samples import split_samples
from ruyi.engine.analysis.tuning.search import NO_GAINS, Search
from ruyi.engine.analysis.tuning.widening import Noisy, share_of, widening_order
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.gains import with_gains
from ruyi.engine.mapper.calibrate import calibrate
from ruyi.engine.mapper.distribution import Distribution, Range
from ruyi.engine.mapper.equalize import Equalized, equalize
from ruyi.engine.mapper.job import MapOptions, Precision
from ruyi.engine.mapper.rewriter import Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite import Plan, finish, make_plan, prepare, quantize
from ruyi.engine.mapper.tflite.codes import activation_quantization
from ruyi.engine.mapper.tflite.integer_ops import fixed_scale, has_kernel, shares_scale
from ruyi.engine.mapper.tflite.overrides import check_options, override_of, ranged_tensors
from ruyi.engine.mapper.tflite.plan import float_notes
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_MOST_OF_THE_NOISE = 0.95
_CLEARLY_LESS = 0.95
_WORTH_THE_HELD_OUT_DB = 0.25
"""A plain mapping is calibrated on the held-out samples too, which is worth about as much."""
_ROOM_IN_16_BITS = 4
"""A range that was narrowed for 8 bits need not clip in 16."""
_PERCENTILES = (99.999, 99.99, 99.9)


@dataclass(frozen=True, eq=False)
class _Choice:
    model: Model
    plan: Plan
    gains: Mapping[str, Array] = field(default_factory=dict)


_Proposals = list[tuple[_Choice, str]] | str


class TfliteTuner:
    def __init__(
        self, model: Model, target: Target, samples: SampleSet, options: MapOptions, progress: Progress
    ) -> None:
        check_options(model, options)
        self._source, self._target, self._options, self._progress = model, target, options, progress
        self._ranged = ranged_tensors(model, options)
        prepared, self._warnings = prepare(model, target, Keep(self._ranged))
        self._split = split = split_samples(prepared, samples, progress)
        self._stimuli = split.views.stimuli
        start = _Choice(prepared, self._plan(prepared, split.fitting))
        judge = Judge(prepared, split.held_out.stimuli, progress)
        self._search = Search(judge, lambda choice: quantize(choice.model, choice.plan), start)

    def run(self, goal: Goal) -> Tuned:
        search, samples = self._search, self._split.usable
        search.step("split-outputs", self._split_outputs)
        search.step("equalization", self._equalized)
        search.step("range-search", self._searched_ranges)
        search.step("bias-correction", lambda: self._refitted(rounding=False))
        search.step("weight-rounding", lambda: self._refitted(rounding=True))
        search.undo_unless(_WORTH_THE_HELD_OUT_DB)
        search.step("16-bit", lambda: self._widened(*goal.limits()))
        model, plan = search.best.model, search.best.plan
        calibration = calibrate(model, samples, self._progress, histograms=self._needs_histograms)
        if not search.improved:
            plan = make_plan(model, calibration, self._target, self._options, samples)
        mapped = finish(quantize(model, plan, self._progress))
        notes = float_notes(model, plan, self._options, self._source)
        problems = (*self._warnings, *self._split.warnings, *calibration.warnings(model), *notes, *mapped.problems)
        wide = _wide_nodes(_Choice(model, plan))
        nodes = [model.graph.nodes[index] for index in sorted(wide)]
        return Tuned(
            replace(mapped, model=with_gains(mapped.model, search.best.gains), problems=problems),
            search.before,
            search.quality.sqnr_db,
            tuple(search.steps),
            share_of(model.graph, wide),
            tuple(dict.fromkeys(node.name for node in nodes if not shares_scale(node, self._target))),
            len(self._split.fitting),
            self._split.held_count,
        )

    @property
    def _needs_histograms(self) -> bool:
        options = self._options
        return not {options.method, *(override.method for override in options.overrides.values())} <= {"minmax", None}

    def _plan(self, model: Model, samples: SampleSet) -> Plan:
        calibration = calibrate(model, samples, self._progress, histograms=self._needs_histograms)
        return make_plan(model, calibration, self._target, self._options, samples)

    def _split_outputs(self) -> _Proposals:
        """Each part keeps its own scale, and they are joined in a type that has room for all of them."""
        best = self._search.best
        graph = best.model.graph
        joins = frozenset(index for result in results_of(graph) for index in joins_of(graph, result))
        if not joins:
            return phrase("no output is joined from parts")
        narrow = frozenset(index for index in joins if best.plan.wanted(graph.nodes[index]) == "int8")
        return [
            (_with_precision(best, narrow, "int16"), phrase("each part keeps its own scale, and the output is int16")),
            (_with_precision(best, joins, "float"), phrase("each part keeps its own scale, and the output is float")),
        ][0 if narrow else 1 :]

    def _equalized(self) -> _Proposals:
        best = self._search.best
        if self._ranged:
            return phrase("it would change what the ranges in the project mean")
        inputs = (stimulus.inputs(best.model) for stimulus in self._stimuli)
        results = equalize(best.model, inputs, self._options.per_channel, self._progress)
        return [
            (self._adopted(one), phrase("channels rescaled in {0} layers", one.layers)) for one in results
        ] or NO_GAINS

    def _adopted(self, equalized: Equalized) -> _Choice:
        """Calibrated afresh, with the precisions chosen so far."""
        best = self._search.best
        choice = _Choice(equalized.model, self._plan(equalized.model, self._split.views), equalized.gains)
        for precision in ("int16", "float"):
            nodes = (index for index, node in enumerate(best.model.graph.nodes) if best.plan.wanted(node) == precision)
            choice = _with_precision(choice, frozenset(nodes), precision)
        return choice

    def _quantizers(self, choice: _Choice) -> list[int]:
        """The 8-bit tensors that round values, as opposed to those that hand codes on."""
        graph, plan = choice.model.graph, choice.plan
        found: list[int] = []
        for node in graph.nodes:
            moves = shares_scale(node, self._target) and len(graph.activation_inputs(node)) == 1
            if not moves or node.op == "AVERAGE_POOL_2D":
                found += [tensor for tensor in node.outputs if tensor in plan.tensors]
        return [tensor for tensor in found if plan.tensors[tensor].precision == "int8"]

    def _costs(self, choice: _Choice, tensors: list[int], effort: float) -> dict[int, float]:
        scales = Scales(choice.model.graph, choice.plan)
        perturbations = [rounding_perturbation(tensor, scales.of(tensor, "int8")) for tensor in tensors]
        what = phrase("Measuring each layer's effect")
        costs = probe(choice.model, perturbations, self._stimuli, self._search.quality, what, self._progress, effort)
        return dict(zip(tensors, costs.tolist(), strict=True))

    def _searched_ranges(self) -> _Proposals:
        best = self._search.best
        graph, plan = best.model.graph, best.plan

        def is_free(tensor: int) -> bool:
            node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
            fixed = node is not None and (fixed_scale(node, "int8", self._target) or node.op == "AVERAGE_POOL_2D")
            return not fixed and (node is None or not plan.tensors[tensor].pinned)

        costs = self._costs(best, [tensor for tensor in self._quantizers(best) if is_free(tensor)], effort=0.15)
        if not costs:
            return phrase("there is no 8-bit range to choose")
        ranked = sorted(costs, key=lambda tensor: -costs[tensor])
        count = np.searchsorted(np.cumsum([costs[t] for t in ranked]), _MOST_OF_THE_NOISE * sum(costs.values())) + 1
        distributions = calibrate(best.model, self._split.views, self._progress).distributions
        options = {t: _ranges_to_try(plan.tensors[t].range, distributions[t]) for t in ranked[:count]}
        tried = [(tensor, limits) for tensor, ranges in options.items() if len(ranges) > 1 for limits in ranges]
        perturbations = [
            rounding_perturbation(tensor, activation_quantization(limits, "int8")) for tensor, limits in tried
        ]
        noise = probe(
            best.model, perturbations, self._stimuli, self._search.quality, phrase("Searching ranges"), self._progress
        )
        found = dict(zip(tried, noise.tolist(), strict=True))
        changed = 0
        for tensor in dict(tried):
            limits = min(options[tensor], key=lambda limits: found[tensor, limits])
            if found[tensor, limits] < _CLEARLY_LESS * found[tensor, options[tensor][0]]:
                plan, changed = plan.with_tensor(tensor, replace(plan.tensors[tensor], range=limits)), changed + 1
        if not changed:
            return phrase("the calibrated ranges are the best of those tried")
        return [(replace(best, plan=plan), phrase("new ranges for {0} of {1} tensors", changed, len(costs)))]

    def _refit(self, choice: _Choice, rounding: bool) -> _Choice:
        what = phrase("Rounding weights") if rounding else phrase("Correcting biases")
        return replace(choice, plan=refit(choice.model, choice.plan, self._stimuli, rounding, what, self._progress))

    def _refitted(self, rounding: bool) -> _Proposals:
        graph = self._search.best.model.graph
        if not any(can_fit(graph, node) for node in graph.nodes):
            return phrase("there is no convolution or fully connected layer to fit")
        choice = self._refit(self._search.best, rounding)
        return [
            (
                choice,
                phrase(
                    "{0} of {1} layers",
                    phrase("weights and biases") if rounding else phrase("biases"),
                    len(choice.plan.biases),
                ),
            )
        ]

    def _widened(self, share: float, target_db: float) -> _Proposals:
        search = self._search
        best, graph = search.best, search.best.model.graph
        if search.quality.sqnr_db >= target_db:
            return phrase("not needed: {0:g} dB is reached", target_db)
        reach = {tensor: self._reach(best, tensor) for tensor in self._quantizers(best)} if share else {}
        costs = self._costs(best, [tensor for tensor, nodes in reach.items() if nodes], effort=0.5)
        sources = [Noisy(reach[tensor], cost) for tensor, cost in costs.items()]
        if not (order := widening_order(graph, sources, _wide_nodes(best), share)):
            return phrase("no layer is left that the share allows")
        nodes = search.fewest(order, lambda nodes: _with_precision(best, nodes, "int16"), target_db)
        choice = _with_precision(best, nodes, "int16")
        count = len({graph.nodes[index].name for index in nodes if not shares_scale(graph.nodes[index], self._target)})
        detail = phrase("{0} layers, with {1:.1%} of the MACs", count, share_of(graph, nodes))
        # The weights were fitted to noise that has now gone.
        again = [(self._refit(choice, rounding=True), detail)] if best.plan.weights else []
        return [(choice, detail), *again]

    def _reach(self, choice: _Choice, tensor: int) -> frozenset[int]:
        """The nodes that must be 16-bit for a tensor never to be rounded to 8. Empty if one of them cannot."""
        graph = choice.model.graph
        nodes, waiting = {graph.producers[tensor]} if tensor in graph.producers else set(), [tensor]
        while waiting:
            for index in graph.consumers[waiting.pop()]:
                node = graph.nodes[index]
                if choice.plan.precision_of(graph, node) == "int8" and index not in nodes:
                    nodes.add(index)
                    if shares_scale(node, self._target) and len(graph.activation_inputs(node)) == 1:
                        waiting += node.outputs
        members = [graph.nodes[index] for index in nodes]
        free = all(override_of(node, self._options).precision is None for node in members)
        able = all(has_kernel(graph, node, "int16", self._target) for node in members)
        return frozenset(nodes if free and able else ())


def _wide_nodes(choice: _Choice) -> frozenset[int]:
    graph = choice.model.graph
    return frozenset(i for i, node in enumerate(graph.nodes) if choice.plan.precision_of(graph, node) == "int16")


def _with_precision(choice: _Choice, nodes: frozenset[int], precision: Precision) -> _Choice:
    graph, tensors = choice.model.graph, dict(choice.plan.tensors)
    written = [tensor for index in nodes for tensor in graph.nodes[index].outputs]
    for tensor in tensors.keys() & set(written):
        tensors[tensor] = replace(tensors[tensor], precision=precision, room=_ROOM_IN_16_BITS)
    return replace(choice, plan=replace(choice.plan, tensors=tensors))


def _ranges_to_try(current: Range, values: Distribution) -> list[Range]:
    """The current one first. Those that differ by less than a twentieth count as one."""
    ranges = [current]
    for low, high in (values.range(), values.range("mse"), *(values.range("percentile", p) for p in _PERCENTILES)):
        if all(abs(low - other[0]) + abs(high - other[1]) > (high - low) / 20 for other in ranges):
            ranges.append((low, high))
    return ranges
