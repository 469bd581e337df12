"""How close a candidate's results are to the float model's, as its task sees them."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ruyi.engine.analysis.comparison.noise import decibels
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.analysis.referee import expecting, sample_checksum
from ruyi.engine.analysis.result import Quality, ResultMeter, results_of
from ruyi.engine.analysis.tuning.job import Figures
from ruyi.engine.analysis.work import sharing_for
from ruyi.engine.dataset.cores import Crew, map_on_cores
from ruyi.engine.dataset.trials import map_trials
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks import Record, Task
from ruyi.engine.tasks.measures import measure_named

Item = TypeVar("Item")
Result = TypeVar("Result")

_EXACT = 1e-20
_FAINT = 1e-4
"""Of the noisiest part: how a part with less noise changes tells nothing."""
_QUIET_DB = 30
_LEAST_GAIN_DB = 0.15
_WORST_ONE_IN = 8
_SMALL = 0.05
"""Of the mean loss: how a sample with less changes tells nothing."""
_WORST_MAY_RISE = 2.0
"""The loss of a few samples moves this much with any change of rounding."""


@dataclass(frozen=True, eq=False)
class Score:
    figures: Figures
    losses: Array
    """The task's, for each sample."""
    noise: float
    """In the outputs, with each part of a joined one counting alike."""

    @property
    def loss(self) -> float:
        return float(self.losses.mean()) + _EXACT

    @property
    def worst(self) -> float:
        return float(np.sort(self.losses)[-math.ceil(len(self.losses) / _WORST_ONE_IN) :].mean()) + _EXACT

    def gain_over(self, other: "Score") -> float:
        """In dB. One close call can rule the task's mean loss, so each sample's gain and the noise have a say too."""
        return (decibels(self.loss / other.loss) + float(self._gains(other).mean()) + self.quieter_than(other)) / 3

    def quieter_than(self, other: "Score") -> float:
        """In dB. This is steady, but blind to what happens to a few values that matter."""
        return decibels(self.noise / other.noise)

    def luck_against(self, other: "Score") -> float:
        """About the standard error of the gain, in dB."""
        return float(self._gains(other).std() / math.sqrt(len(self.losses)))

    def _gains(self, other: "Score") -> Array:
        floor = _SMALL * min(self.loss, other.loss)
        return np.asarray(10 * np.log10((other.losses + floor) / (self.losses + floor)))

    def beats(self, other: "Score", likely: bool = False) -> bool:
        """On average, and not at the cost of the worst samples.

        For a change that is `likely` to help, less noise is enough, unless the loss rises by more than luck explains.
        """
        gain = self.gain_over(other)
        quieter = likely and self.quieter_than(other) >= _LEAST_GAIN_DB and gain > -2 * self.luck_against(other)
        return (gain >= _LEAST_GAIN_DB or quieter) and self.worst <= _WORST_MAY_RISE * other.worst

    def loses_at_most(self, share: float) -> bool:
        """Of what a sound model may lose."""
        verdict = self.figures.verdict
        if verdict.value is None or verdict.at_worst == "broken":
            return False
        measure = measure_named(verdict.metric)
        return measure.lost(verdict.value) <= measure.sound * share

    @property
    def is_clearly_sound(self) -> bool:
        """With room to spare, and with little noise: a few samples may be easy ones."""
        quiet = self.figures.sqnr_db >= _QUIET_DB
        return self.figures.verdict.status == "sound" and quiet and self.loses_at_most(1 / 2)


class _Sample(NamedTuple):
    record: Record
    quality: Quality


@dataclass(frozen=True, eq=False)
class Trial:
    """A mapped model with its interpreters, so that a second judge finds it compiled."""

    pair: Pair
    wanted: frozenset[int]
    crew: Crew[Pair] = field(default_factory=lambda: Crew(Pair.fresh))


class Judge:
    """Holds the float model's results on some samples, and measures mapped models against them."""

    def __init__(self, model: Model, task: Task, stimuli: Sequence[Stimulus], progress: Progress) -> None:
        self._reference, self._task, self._stimuli = runner_for(model), task, stimuli
        graph = model.graph
        if not results_of(graph):
            raise RuyiError("it has no real-valued output to measure", "Cut it before its last layer.", model.path)
        self._meter, self._sharing = ResultMeter(self._reference), sharing_for(model)
        masks = (tensor for tensor in graph.inputs if len(graph.tensors[tensor].shape) == 2)  # They hide padding.
        self._wanted = {*self._meter.tensors, *graph.outputs, *masks}

        def expected(runner: InterpreterRunner, stimulus: Stimulus) -> tuple[Trace, int | None]:
            arrays = runner.run_for(stimulus, {*self._wanted, *graph.inputs})
            kept = {tensor: arrays[tensor] for tensor in self._wanted & arrays.keys()}
            return Trace(graph, kept), sample_checksum(Trace(graph, arrays))

        runs = on_each(model, expected, stimuli, phrase("Running the float model"), progress)
        self._expected, self._sources = [trace for trace, _ in runs], [source for _, source in runs]
        self._pairings: dict[Hashable, Pairing] = {}
        self._results = [expecting(task, trace) for trace in self._expected]

    def trial(self, candidate: Model) -> Trial:
        runner = replace(self._reference, model=candidate, profile="litert" if candidate.format == "tflite" else "")
        known = self._pairings.get(wiring := _wiring(candidate.graph))
        pair = Pair.of(self._reference.fresh(), runner, task=self._task, meter=self._meter, pairing=known)
        self._pairings[wiring] = pair.pairing
        counterparts = (ours for theirs, ours in pair.pairing.candidate_of.items() if theirs in self._wanted)
        return Trial(pair, frozenset({*counterparts, *candidate.graph.outputs}))

    def _measured(self, own: Pair, index: int, arrays: dict[int, Array]) -> _Sample:
        expected, trace = self._expected[index], Trace(own.comparator.candidate, arrays)
        record = replace(own.record(expected, trace, self._results[index]), source=self._sources[index])
        return _Sample(record, own.measure(expected, trace))

    def measure(self, candidate: Model | Trial, progress: Progress) -> Score:
        """The trial may be another judge's of the same model."""
        trial = candidate if isinstance(candidate, Trial) else self.trial(candidate)
        pair, what = trial.pair, phrase("Measuring")

        def run(own: Pair, index: int) -> dict[int, Array]:
            return own.candidate.simulation.run_for(self._stimuli[index], trial.wanted)

        indices = range(len(self._stimuli))
        samples = map_trials(
            trial.crew, pair, run, self._measured, indices, self._sharing, lambda _, *done: progress(what, *done)
        )
        records, qualities = [sample.record for sample in samples], [sample.quality for sample in samples]
        verdict = pair.referee.verdict(records)
        lost = None if verdict.value is None else measure_named(verdict.metric).share_lost(verdict.value)
        total, worst_db = sum(qualities[1:], qualities[0]), min(quality.sqnr_db for quality in qualities)
        losses = np.where([record.bad_reference for record in records], 0.0, self._task.losses(records))
        return Score(Figures(verdict, lost, total.sqnr_db, worst_db), losses, output_noise(total))


def _wiring(graph: Graph) -> Hashable:
    """Most trials differ only in their scales and weights, and so pair alike."""
    tensors = tuple((tensor.name, tensor.origin, tensor.shape) for tensor in graph.tensors)
    return tensors, tuple((node.op, node.inputs, node.outputs) for node in graph.nodes), graph.outputs


def output_noise(quality: Quality) -> float:
    """The geometric mean over the parts, since a few high scores would rule the plain one, and make it unsteady."""
    noise = quality.parts or quality.outputs
    ratios = noise.error[alive] / noise.signal[alive] if (alive := noise.signal > 0).any() else np.zeros(1)
    return float(np.exp(np.log(ratios.clip(_FAINT * ratios.max() + _EXACT, 1 / _EXACT)).mean()))


def on_each(
    model: Model,
    work: Callable[[InterpreterRunner, Item], Result],
    items: Sequence[Item],
    what: str,
    progress: Progress,
) -> list[Result]:
    """On every core, each with a runner of its own, which is let go with its last trace."""
    return map_on_cores(lambda: partial(work, runner_for(model)), items, what, progress)


def runner_for(model: Model) -> InterpreterRunner:
    return InterpreterRunner(model, resolver=resolver_of(model))
