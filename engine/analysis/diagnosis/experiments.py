"""Changing one thing in the candidate, and measuring what that does to the task's result."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ruyi.engine.analysis.diagnosis.finding import Remedy
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.result import Quality
from ruyi.engine.analysis.sensitivity.mixing import Mixer
from ruyi.engine.analysis.sensitivity.repair import Repair, apply_repairs
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded
from ruyi.engine.analysis.verdict import Status, judge
from ruyi.engine.analysis.work import sharing_for
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.dataset.trials import map_trials
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Expected, Record

NOTHING = Remedy("")
_LOGITS_WEIGHT = 0.1
"""A confident answer hides the error in its logits, which other samples would show."""


class Example(NamedTuple):
    """A sample that is kept for running again, with the reference's run of it."""

    stimulus: Stimulus
    reference: Trace


@dataclass(frozen=True, eq=False)
class Measured:
    loss: float
    """The task's smooth loss."""
    status: Status
    quality: Quality


class _Trial(NamedTuple):
    repairs: tuple[Repair, ...]
    replaced: frozenset[int]
    unrounded: frozenset[int]


class _Result(NamedTuple):
    """The reference's, for one example."""

    values: dict[int, Array]
    expected: Expected

    @classmethod
    def of(cls, pair: Pair, reference: Trace) -> "_Result":
        outputs = reference.graph.outputs
        values = {tensor: reference[tensor].values for tensor in {*outputs, *pair.meter.tensors}}
        return cls(values, pair.task.expecting([values[tensor] for tensor in outputs]))


class _Member:
    """One thread's runners."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self._copies: dict[Mixer, Mixer] = {}

    def copy_of(self, mixer: Mixer, kept: Collection[Mixer]) -> Mixer:
        if mixer not in self._copies:
            self._copies = {one: own for one, own in self._copies.items() if one in kept}
            self._copies[mixer] = mixer.with_pair(self.pair)
        return self._copies[mixer]


class Experiments:
    def __init__(
        self,
        pair: Pair,
        examples: Sequence[Example],
        progress: Progress = no_progress,
        unrounded: Unrounded | None = None,
    ) -> None:
        """Raises where the candidate's result cannot be held against the reference's."""
        self._pair, self._examples, self._progress = pair, examples, progress
        self.models = pair.reference.model, pair.candidate.model
        self._results = [_Result.of(pair, example.reference) for example in examples]
        self._plain = self._repaired = Mixer(pair, pair.candidate.simulation, unrounded)
        self._crew = Crew[_Member](lambda first: _Member(first.pair.fresh()))
        self._sharing = sharing_for(pair.reference.model)
        self._repairs: tuple[Repair, ...] = ()
        self._known: dict[_Trial, Measured] = {}
        self.layers = list(self._plain.counterparts)
        """The tensors that can be given the reference's values, in running order."""
        self.whole = self.measure()
        """The candidate as it is, in Ruyi's interpreter."""
        self.unsimulated = 0.0
        """The further loss in the real runtime, where the candidate runs in one."""
        if not pair.candidate.runs_spans:
            losses = pair.task.losses(
                [pair.record(one.reference, pair.candidate.run(one.stimulus)) for one in examples]
            )
            self.unsimulated = max(sum(losses) / len(losses) - self.whole.loss, 0.0)

    def measure(self, remedy: Remedy = NOTHING, only: Collection[int] | None = None) -> Measured:
        """With this remedy; and, if `only` names some, with all other layers as the reference has them."""
        return self.measure_each([(remedy, only)])[0]

    def measure_each(self, trials: Sequence[tuple[Remedy, Collection[int] | None]]) -> list[Measured]:
        """As `measure` for each. Together they keep the cores busier."""
        layers = frozenset(self.layers)
        keys = [
            _Trial(
                remedy.repairs, remedy.replaced | layers.difference(layers if only is None else only), remedy.unrounded
            )
            for remedy, only in trials
        ]
        if new := [key for key in dict.fromkeys(keys) if key not in self._known]:
            self._known.update(zip(new, self._run(new), strict=True))
        return [self._known[key] for key in keys]

    def share(self, loss: float) -> float:
        whole = self.whole.loss + self.unsimulated
        return loss / whole if whole else 0.0

    def _mixer(self, repairs: tuple[Repair, ...]) -> Mixer:
        """The last repaired model is kept, since several experiments in a row use it."""
        if not repairs:
            return self._plain
        if repairs != self._repairs:
            candidate = self._pair.candidate.simulation
            self._repaired = Mixer(self._pair, candidate.with_model(apply_repairs(candidate.model, repairs)))
            self._repairs = repairs
        return self._repaired

    def _run(self, trials: Sequence[_Trial]) -> list[Measured]:
        mixers = {trial: self._mixer(trial.repairs) for trial in trials}
        pair, what = self._pair, phrase("Trying what brings the result back")
        graph, meter = pair.reference.model.graph, pair.meter

        def judged(_: _Member, item: tuple[int, _Trial], actual: dict[int, Array]) -> tuple[Record, Quality]:
            values, expected = self._results[item[0]]
            found = [actual.get(tensor, values[tensor]) for tensor in graph.outputs]
            return pair.task.record(expected, found), meter.quality(values, actual)

        def run(member: _Member, item: tuple[int, _Trial]) -> dict[int, Array]:
            number, trial = item
            own = mixers[trial] if member.pair is pair else member.copy_of(mixers[trial], kept)
            return own.run(*self._examples[number], trial.replaced, trial.unrounded)

        items, kept = list(product(range(len(self._examples)), trials)), {self._plain, *mixers.values()}
        runs = map_trials(
            self._crew, _Member(pair), run, judged, items, self._sharing, lambda *_: self._progress(what, 0, 0)
        )
        return [self._summed(runs[trial :: len(trials)]) for trial in range(len(trials))]

    def _summed(self, examples: Iterable[tuple[Record, Quality]]) -> Measured:
        pair, (records, parts) = self._pair, zip(*examples, strict=True)
        quality, verdict = sum(parts[1:], parts[0]), judge(pair.task, records)
        hidden = quality.logits.ratio if quality.logits and pair.task.name == "classes" else 0.0
        return Measured(verdict.loss + _LOGITS_WEIGHT * math.log1p(math.log1p(hidden)), verdict.status, quality)
