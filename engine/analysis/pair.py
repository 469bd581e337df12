"""A reference and a candidate, and the three experiments that every analysis is made of."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ruyi.engine.analysis.board.judge import Judgement, judge_board, judge_dumps
from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.comparison.comparison import Comparator, Comparison
from ruyi.engine.analysis.comparison.conclusion import concluded
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict
from ruyi.engine.analysis.comparison.metrics import as_stored
from ruyi.engine.analysis.comparison.sums import RunningComparison
from ruyi.engine.analysis.pairing.alignment import aligned
from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.analysis.referee import Referee, expecting
from ruyi.engine.analysis.result import Quality, ResultMeter
from ruyi.engine.analysis.tokens import TokenMask
from ruyi.engine.analysis.verdict import without_unread
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.spans import Span, span_to
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners import Runner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.tasks import Expected, Record, Task, choose_task

_MOST_ISOLATED_NODES = 64
_RUNTIME_AT_FAULT = 4
"""How many times its simulation's loss a runtime must have before its kernels are examined."""


@dataclass(frozen=True, eq=False)
class Pair:
    """One thread at a time may run it. Tensors are the candidate's unless they are said to be the reference's."""

    reference: Runner
    candidate: Runner
    comparator: Comparator
    referee: Referee
    _meter: ResultMeter | None = None
    _spans: dict[int, Span | None] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        reference: Runner,
        candidate: Runner,
        *,
        task: Task | None = None,
        meter: ResultMeter | None = None,
        pairing: Pairing | None = None,
    ) -> "Pair":
        """Without a `task`, it is recognised. `meter` and `pairing` are those of another pair with this reference."""
        comparator = Comparator(reference.model.graph, candidate.model.graph, pairing)
        task = task or choose_task(reference.model)
        referee = Referee(task, reference.model, candidate.model, comparator.pairing, simulated=candidate.runs_spans)
        return cls(reference, candidate, comparator, referee, meter)

    @property
    def task(self) -> Task:
        return self.referee.task

    @property
    def pairing(self) -> Pairing:
        return self.comparator.pairing

    def fresh(self) -> "Pair":
        """With runners of its own, for another thread."""
        return replace(self, reference=self.reference.fresh(), candidate=self.candidate.fresh())

    def with_candidate(self, model: Model) -> "Pair":
        return Pair.of(self.reference, self.candidate.with_model(model), task=self.task, meter=self.meter)

    def run_alone(self, reference: Trace, tensor: int) -> dict[int, Array] | None:
        """The stored values in a tensor's layer when that is fed the reference's. None where it cannot be."""
        graph = self.comparator.candidate
        if (span := self.span_of(tensor)) is None:
            return None
        given = {}
        for source in span.sources:
            if (real := self.comparator.expected(reference, source)) is None:
                return None
            given[source] = as_stored(graph.tensors[source], real)
        try:
            return self.candidate.simulation.run_span(span.nodes, given)
        except RuyiError as error:  # Another model's values may be out of an op's domain, as an index can be.
            logging.getLogger(__name__).info(
                "'%s' cannot run on the reference's values: %s", graph.tensors[tensor].name, error.cause
            )
            return None

    def span_of(self, tensor: int) -> Span | None:
        if tensor not in self._spans:
            graph, known = self.comparator.candidate, self.sources
            # A spelled-out layer runs as a whole.
            whole = composites_of(graph).of_output.get(tensor)
            steps = {step for part in whole.parts for step in part.outputs} if whole else None
            span = span_to(graph, tensor, known - steps if steps else known, _MOST_ISOLATED_NODES)
            self._spans[tensor] = span if self.pairing.related else None
        return self._spans[tensor]

    @cached_property
    def sources(self) -> set[int]:
        """Those that can take the reference's real values, which a complex tensor's phases are not among."""
        return {at for at in self.pairing.reference_of if self.comparator.candidate.tensors[at].dtype.kind != "c"}

    def run_reference_on(self, reference: Trace, values: Mapping[int, Array], wanted: list[int]) -> dict[int, Array]:
        """Put real values of the candidate's tensors into the reference's run, and go on to its `wanted` tensors.

        Returns the real values of those that this reaches.
        """
        ours, theirs, changed = self.comparator.candidate.tensors, self.comparator.reference.tensors, {}
        for tensor, real in values.items():
            place = self.pairing.reference_of[tensor]
            if (moved := aligned(real, ours[tensor], theirs[place])) is not None:
                changed[place] = theirs[place].from_real(moved)
        arrays = self.reference.simulation.run_on(reference.arrays, changed, wanted, only=True) if changed else {}
        return {tensor: theirs[tensor].to_real(arrays[tensor]) for tensor in wanted if tensor in arrays}

    @cached_property
    def meter(self) -> ResultMeter:
        return self._meter or ResultMeter(self.reference.simulation)

    def as_reference(self, candidate: Trace, wanted: list[int]) -> dict[int, Array]:
        """For those of these tensors of the reference that it has: the candidate's real values, in their layout."""
        return self.referee.as_reference(candidate.arrays, wanted)

    def record(self, reference: Trace, candidate: Trace, expected: Expected | None = None) -> Record:
        """How the two results agree, as the task sees them. `referee.verdict` takes a list of these."""
        record = self.referee.record(reference, candidate, self.reference, expected)
        # A board has to give the values themselves, whatever they mean.
        is_excused = record.as_logits and (self.reference.recorded or self.candidate.recorded)
        return replace(record, as_logits=()) if is_excused else record

    def measure(self, reference: Trace, candidate: Trace) -> Quality:
        """How far the candidate's result is from the reference's."""
        wanted = self.meter.tensors
        if not (actual := self.as_reference(candidate, wanted)):
            raise RuyiError("the two models have no output in common", "Open a float model and its quantized form.")
        return self.meter.quality({tensor: reference[tensor].values for tensor in wanted}, actual)

    def judge_board(self, stimulus: Stimulus | None) -> Judgement:
        """For two runners of one model, of which the dump, or else the candidate, is taken for a board."""
        if self.reference.recorded and self.candidate.recorded:
            return judge_dumps(self.comparator, self.reference.run(stimulus), self.candidate.run(stimulus))
        if self.reference.recorded:
            return judge_board(self.candidate.simulation, self.reference.run(stimulus), stimulus)
        return judge_board(self.reference.simulation, self.candidate.run(stimulus), stimulus)

    def judge_runtime(self, reference: Trace, candidate: Trace, stimulus: Stimulus | None) -> Judgement:
        """Where a real runtime's kernels lose what its simulation keeps. A layer that runs alone cannot show that."""
        runner, graph = self.candidate, candidate.graph
        if runner.recorded or runner.runs_spans or not runner.simulation.can_run:
            return Judgement(graph)
        simulated = self.record(reference, runner.simulation.run(stimulus))
        if self.record(reference, candidate).loss <= _RUNTIME_AT_FAULT * simulated.loss:
            return Judgement(graph)
        if any(problem.cause == "tapped-run" for problem in runner.run_problems):
            # Its outputs are of another run than the tensors before them.
            candidate = Trace(graph, {at: candidate.arrays[at] for at in candidate.arrays if at not in graph.outputs})
        return judge_board(runner.simulation, candidate, stimulus)

    def compare(self, reference: Trace, candidate: Trace, stimulus: Stimulus | None) -> Comparison:
        """One sample, layer by layer."""
        return self.concluded(self.running_comparison(reference, candidate, stimulus).whole())

    def concluded(self, comparison: Comparison) -> Comparison:
        return concluded(comparison, without_unread(self.referee.verdict(comparison.records), comparison.skipped))

    def running_comparison(self, reference: Trace, candidate: Trace, stimulus: Stimulus | None) -> RunningComparison:
        index, dumped = stimulus.index if stimulus else 0, self.reference.recorded or self.candidate.recorded
        if self.candidate.runs_spans and not dumped and not TokenMask.of(reference.graph, reference.arrays):
            sums, (known,) = self.batch_meter.measure(reference, candidate, [index])
            running = replace(self.compare_rest(reference, candidate, index, known), sums=sums)
        else:
            running = self.compare_rest(reference, candidate, index, None)
        in_sequence = stimulus is not None and stimulus.past is not None
        if self.candidate.runs_spans and not dumped and not in_sequence:
            return running
        found = running.whole()
        if stimulus is not None and in_sequence:
            # A state input's error was made in earlier steps, and is none of its own.
            state = {self.comparator.reference.inputs[slot] for slot in stimulus.wiring.links}
            layers = (replace(row, isolated=None) if row.pair.reference in state else row for row in found.layers)
            found = replace(found, layers=tuple(layers))
        return RunningComparison(self._with_faults(found, reference, candidate, stimulus))

    def compare_rest(self, reference: Trace, candidate: Trace, index: int, known: Array | None) -> RunningComparison:
        """The result, and the layers that are not `known`."""
        dumped = self.reference.recorded or self.candidate.recorded
        alone = partial(self.run_alone, reference) if self._isolates else None
        found = self.comparator.compare(reference, candidate, alone, index, dumped=dumped, known=known)
        record = self.record(reference, candidate, expected := expecting(self.task, reference))
        problems = (*found.problems, *self.reference.run_problems, *self.candidate.run_problems)
        found = replace(found, problems=problems, records=(record,), mismatches=self.referee.mismatches)
        return RunningComparison(found, None, self._own_losses(reference, expected) if alone and record.loss else {})

    def _own_losses(self, reference: Trace, expected: Expected | None) -> dict[int, float]:
        """An output that joins boxes and scores under one scale has a fine SQNR, and only the task sees the harm."""
        return {
            tensor: self.referee.loss_with(reference, {tensor: alone[tensor]}, expected)
            for tensor in self.comparator.candidate.outputs
            if tensor in self.pairing.reference_of and (alone := self.run_alone(reference, tensor)) is not None
        }

    def _with_faults(
        self, found: Comparison, reference: Trace, candidate: Trace, stimulus: Stimulus | None
    ) -> Comparison:
        """Those of a runtime's kernels, or of a board."""
        if self._isolates and (faults := self.judge_runtime(reference, candidate, stimulus).faults):
            layers = (replace(row, on_board=faults.get(row.pair.candidate)) for row in found.layers)
            return replace(found, layers=tuple(layers))
        if not (self.reference.recorded or self.candidate.recorded):
            return found
        judgement = self.judge_board(stimulus)
        found = replace(found, records=(judgement.marked(found.records[0]),))
        if not (faults := judgement.faults):
            return found
        if (fit := judgement.sent) and fit.matters and fit.index not in found.of_candidate and found.layers:
            # An input that was not dumped has no row, so its first reader shows it.
            faults = {found.layers[0].pair.candidate: faults[fit.index], **faults}
        layers = (replace(row, on_board=faults.get(row.pair.candidate, LayerVerdict())) for row in found.layers)
        return replace(found, layers=tuple(layers))

    @property
    def _isolates(self) -> bool:
        return not self.candidate.recorded and self.candidate.simulation.can_run

    @cached_property
    def batch_meter(self) -> BatchMeter:
        return BatchMeter(self.comparator, self.candidate.simulation.interpreter, self.span_of)
