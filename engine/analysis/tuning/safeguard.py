"""Mapping that ruins no model in silence: where the plain result is not sound, a fragile part is kept wider."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from ruyi.engine.analysis.tuning import parts
from ruyi.engine.analysis.tuning.judge import Judge, Score
from ruyi.engine.analysis.tuning.sites import Costs, measure_costs, noise_sources, sites_of
from ruyi.engine.analysis.tuning.widening import share_of, widening_order
from ruyi.engine.analysis.work import run_work
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.cost import node_macs
from ruyi.engine.mapper.calibrate import Calibration, Remembering
from ruyi.engine.mapper.job import PRECISIONS, LayerOverride, MapOptions, Mapped, Precision
from ruyi.engine.mapper.pipeline import linear_family, map_model
from ruyi.engine.mapper.rewriter import Keep
from ruyi.engine.mapper.target import Target
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.mapper.tflite.overrides import needs_histograms, override_of, ranged_tensors
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import joined, phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks import Task

_NOTE = "kept_wider"
_CAUSE = "kept-wider"
_SAMPLES = (16, 32)
_WORK_ON_SAMPLES = 3e9
_WORTH_A_PART_DB = 0.3
_NEARLY_SOUND = 1.5
"""Of what a sound model may lose. So little is not worth taking layers off the integer kernels."""
_NEARLY_AS_GOOD_DB = 1.0
_MOST_UNEVEN_IN_16_BITS = 64
"""Beyond this ratio of ranges, a part has under 8 bits: scores beside pixels would move in steps of 1/32."""
_EFFORT = 0.2
_MOST_PROBED_NODES = 400_000
"""Each site is tried on the rest of the graph, so a very deep model is left to `tune`."""
_WORTH_A_LAYER = 0.02
"""The least share of the noise that a layer must remove."""


@dataclass(frozen=True)
class _Need:
    """What a result of some status is worth to put right."""

    least_gain_db: float
    """How far the loss must fall for the file to be another."""
    most_share: float
    """Of the MACs, that may be wider."""


_NEEDS = {"broken": _Need(1.0, 0.5), "degraded": _Need(2.0, 0.1), "inconclusive": _Need(6.0, 0.1)}


@dataclass(frozen=True, eq=False)
class Remedy:
    words: str
    layers: Mapping[str, Precision] = field(default_factory=dict)
    useful_ranges: bool = False


@dataclass(frozen=True)
class Ladders:
    """For each kind of trouble that a graph may have, its remedies from the cheapest to the strongest."""

    inner: list[list[Remedy]]
    tail: list[Remedy]


def safely_mapped(
    model: Model, target: Target, samples: SampleSet, options: MapOptions, task: Task, progress: Progress
) -> Mapped:
    calibrator = Remembering()
    plain = map_model(model, target, samples, options, progress, calibrator)
    family = linear_family(target)
    if family is None or not options.keep_wider:
        return plain
    with skipping("keeping fragile parts wider", RuyiError):
        count = int(np.clip(_WORK_ON_SAMPLES / run_work(model), *_SAMPLES))
        spread = np.unique(np.linspace(0, len(samples) - 1, count).round().astype(int)).tolist()
        stimuli = list(samples.subset(spread).readable([], phrase("Reading samples"), progress))
        judge = Judge(model, task, stimuli, progress)
        before = judge.measure(plain.model, progress)
        if before.figures.verdict.status == "sound":
            return plain
        if any(override.range for override in options.overrides.values()):
            # What the user's own range costs is not made up for, so a what-if that is kept stays as it was tried.
            free = {name: replace(override, range=None) for name, override in options.overrides.items()}
            usual = safely_mapped(model, target, samples, replace(options, overrides=free), task, progress)
            if not (chosen := noted_remedies(usual.model)):
                return plain
            mapped = map_model(model, target, samples, with_remedies(options, chosen), progress, calibrator)
            notices = (problem for problem in usual.problems if problem.cause == _CAUSE)
            return replace(mapped, model=noted(mapped.model, chosen), problems=(*notices, *mapped.problems))
        prepared = family.prepare(model, target, Keep(ranged_tensors(model, options)))[0]
        calibration = calibrator(prepared, samples, progress, histograms=needs_histograms(options))

        def plan_with(remedies: Sequence[Remedy]) -> Plan:
            return family.make_plan(prepared, calibration, target, with_remedies(options, remedies), samples)

        @cache
        def measured(*remedies: Remedy) -> Score:
            if not remedies:
                return before
            return judge.measure(family.quantize(prepared, plan_with(remedies), progress), progress)

        need = _NEEDS[before.figures.verdict.at_worst]
        found = remedy_ladders(model, prepared, plan := plan_with([]), calibration, options, need.most_share)
        useful = [Remedy(phrase("ranges without what the next activation discards"), useful_ranges=True)]
        ladders = [*found.inner, found.tail, useful if plan_with(useful).tensors != plan.tensors else []]
        chosen = fewest_remedies(list(filter(None, ladders)), lambda some: measured(*some), before, need.least_gain_db)
        status = (score := measured(*chosen)).figures.verdict.at_worst
        tolerated = 1 if chosen else _NEARLY_SOUND
        is_quick = len(sites_of(prepared.graph, plan)) * len(prepared.graph.nodes) <= _MOST_PROBED_NODES
        if status != "sound" and score.figures.lost is not None and not score.loses_at_most(tolerated) and is_quick:
            # No known part explains the rest, so experiments must find where it arises.
            with skipping("measuring each layer's sensitivity", RuyiError):
                widener = _Widener(model, prepared, plan_with(chosen), with_remedies(options, chosen))
                costs = measure_costs(prepared, widener.plan, task, stimuli, progress, progress, _EFFORT)
                ladder = widener.most_sensitive(costs, _NEEDS[status].most_share)
                chosen += _first_enough(ladder, partial(measured, *chosen), score, _NEEDS[status].least_gain_db)
        if chosen:
            mapped = map_model(model, target, samples, with_remedies(options, chosen), progress, calibrator)
            notice = _notice(plain.model, mapped.model, chosen, before)
            return replace(mapped, model=noted(mapped.model, chosen), problems=(notice, *mapped.problems))
    return plain


@dataclass(frozen=True, eq=False)
class _Widener:
    """Makes remedies, which name layers as the user would."""

    source: Model
    prepared: Model
    plan: Plan
    options: MapOptions

    @property
    def widths(self) -> tuple[Precision, ...]:
        """onnxruntime has no 16-bit kernels, so float costs it less."""
        return ("float",) if self.plan.target.family == "onnx" else ("int16", "float")

    def layers(self, nodes: Iterable[int], precision: Precision) -> dict[str, Precision]:
        """Those that are narrower so far, and whose precision nobody has set."""
        graph = self.prepared.graph
        known = {name for node in self.source.graph.nodes for name in (node.name, *node.sources)}
        return {
            node.name: precision
            for node in (graph.nodes[index] for index in sorted(nodes))
            if node.name in known and override_of(node, self.options).precision is None
            if PRECISIONS.index(self.plan.precision_of(graph, node)) < PRECISIONS.index(precision)
        }

    def most_sensitive(self, costs: Costs, most_share: float) -> list[Remedy]:
        graph, width = self.prepared.graph, self.widths[0]
        sources = noise_sources(graph, self.plan, self.options, replace(costs, groups=[]))
        wide = frozenset(at for at, node in enumerate(graph.nodes) if override_of(node, self.options).precision)
        ladder = []
        for nodes in (one - wide for one in widening_order(graph, sources, wide, most_share, _WORTH_A_LAYER)):
            if layers := self.layers(nodes, width):
                words = phrase(
                    "its most sensitive layers ({0}, with {1:.1%} of the MACs)", len(layers), share_of(graph, nodes)
                )
                ladder.append(Remedy(phrase("{0} in {1}", words, width), layers))
        return ladder


def remedy_ladders(
    source: Model, prepared: Model, plan: Plan, calibration: Calibration, options: MapOptions, most_share: float
) -> Ladders:
    """Layers that multiply matrices are widened only if they have less than `most_share` of the MACs."""
    graph, widener = prepared.graph, _Widener(source, prepared, plan, options)

    def wider(nodes: frozenset[int], precision: Precision, words: str) -> list[Remedy]:
        affordable = share_of(graph, nodes) <= most_share
        layers = widener.layers((at for at in nodes if affordable or not node_macs(graph, graph.nodes[at])), precision)
        return [Remedy(phrase("{0} in {1}", words, precision), layers)] if layers else []

    tail, joins, widths = parts.decoding_tail(graph), parts.output_joins(graph), widener.widths
    ending, softmaxes = _tail_words(graph, tail), parts.softmaxes(graph) - tail
    inner = [
        wider(parts.between_layers(graph) - tail, "float", phrase("the normalizations and the sums between layers")),
        [remedy for width in widths for remedy in wider(softmaxes, width, phrase("the softmaxes"))],
        wider(parts.masks(graph, calibration.distributions), "float", phrase("the masks")),
    ]
    uneven = parts.unevenness(graph, joins, calibration.distributions) > _MOST_UNEVEN_IN_16_BITS
    joining = wider(joins, "float" if uneven else widths[0], phrase("the joining of the output's parts"))
    last = list(joining) if joins < tail else []
    for width in widths:
        for remedy in wider(tail | joins, width, ending):
            if uneven and width == "int16" and joining:
                words = remedy_words([remedy, *joining])
                last.append(Remedy(words, {**remedy.layers, **joining[0].layers}))
            else:
                last.append(remedy)
    return Ladders([ladder for ladder in inner if ladder], last)


def _first_enough(
    ladder: Sequence[Remedy], measure: Callable[[Remedy], Score], start: Score, least_gain_db: float
) -> list[Remedy]:
    """The lowest rung that is sound with room to spare, or nearly as good as the highest."""
    if not ladder or (best := measure(ladder[-1])).gain_over(start) < least_gain_db:
        return []

    def is_enough(remedy: Remedy) -> bool:
        score = measure(remedy)
        good = score.loses_at_most(1 / 2) or best.gain_over(score) <= _NEARLY_AS_GOOD_DB
        return good and score.gain_over(start) >= least_gain_db

    return [ladder[bisect_left(ladder, True, hi=len(ladder) - 1, key=is_enough)]]


def fewest_remedies(
    ladders: Sequence[Sequence[Remedy]],
    measure: Callable[[Sequence[Remedy]], Score],
    plain: Score,
    least_gain_db: float,
) -> list[Remedy]:
    """It starts from all the strongest, since one fault hides another, and goes back down where that costs little."""
    chosen = [[ladder[-1]] for ladder in ladders]

    def flat(rungs: Sequence[Sequence[Remedy]]) -> list[Remedy]:
        return [remedy for rung in rungs for remedy in rung]

    if not ladders or (best := measure(flat(chosen))).gain_over(plain) < least_gain_db:
        return []
    for place, ladder in enumerate(ladders):
        allowance = 0 if ladder[0].useful_ranges else _WORTH_A_PART_DB  # They cost the device nothing.
        for rung in ([], *([remedy] for remedy in ladder[:-1])):
            trial = flat([*chosen[:place], rung, *chosen[place + 1 :]])
            score = measure(trial) if trial else plain
            if trial and best.gain_over(score) <= allowance:
                chosen[place], best = rung, score
                break
    return flat(chosen)


def with_remedies(options: MapOptions, remedies: Sequence[Remedy]) -> MapOptions:
    """The user's own precisions stand."""
    overrides = dict(options.overrides)
    layers = [entry for remedy in remedies for entry in remedy.layers.items()]
    for name, precision in sorted(layers, key=lambda entry: PRECISIONS.index(entry[1])):
        own = options.overrides.get(name, LayerOverride())
        overrides[name] = replace(own, precision=own.precision or precision)
    useful = options.useful_ranges or any(remedy.useful_ranges for remedy in remedies)
    return replace(options, overrides=overrides, useful_ranges=useful)


def noted(model: Model, remedies: Sequence[Remedy]) -> Model:
    made = with_remedies(MapOptions(), remedies)
    layers = {name: override.precision for name, override in made.overrides.items()}
    return replace(model, notes={**model.notes, _NOTE: {"layers": layers, "useful_ranges": made.useful_ranges}})


def noted_remedies(model: Model) -> list[Remedy]:
    """What mapping chose by itself for this model, so that it can be mapped again in the same way."""
    note = model.notes.get(_NOTE)
    if not isinstance(note, dict) or not isinstance(layers := note.get("layers"), dict):
        return []
    usable = {name: precision for name, precision in layers.items() if precision in PRECISIONS}
    return [Remedy("", usable, bool(note.get("useful_ranges")))]


def remedy_words(remedies: Sequence[Remedy]) -> str:
    return joined(phrase(", and "), (remedy.words for remedy in remedies))


def _tail_words(graph: Graph, tail: frozenset[int]) -> str:
    names = list(dict.fromkeys(graph.nodes[index].name for index in sorted(tail)))
    if len(names) <= 1:
        return phrase("the last layer")
    return phrase("the last {0} layers, from '{1}' on,", len(names), names[0])


def _notice(plain: Model, mapped: Model, remedies: Sequence[Remedy], before: Score) -> Problem:
    ends = zip(plain.outputs, mapped.outputs, strict=True)
    changes = [
        phrase("the output '{0}' is {1}, not {2}. ", new.name, new.dtype.name, old.dtype.name)
        for old, new in ends
        if old.dtype != new.dtype
    ]
    message = phrase(
        "{0}Plain quantization would give “{1}”, so the model has {2}",
        joined("", changes),
        before.figures.verdict.summary,
        remedy_words(remedies),
    )
    hint = phrase(
        "To forbid this, pass --no-keep-wider, or turn off Keep fragile parts wider in the project's settings."
    )
    return Problem("warning", message, hint, cause=_CAUSE)
