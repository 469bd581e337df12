"""Comparing or judging a pair over a data set, on as many threads as its tensors leave memory for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.comparison.streaming import StreamMeter
from ruyi.engine.analysis.comparison.sums import RunningComparison
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.tokens import takes_a_mask
from ruyi.engine.dataset import Reduced, reduce_samples
from ruyi.engine.dataset.cores import core_count
from ruyi.engine.dataset.job import Batching, merged
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.store import DEFAULT_BUDGET, live_bytes, trace_bytes
from ruyi.engine.runners import InterpreterRunner, Runner
from ruyi.engine.runners.runner import run_batches
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Record

NOT_FINITE = "not-finite"
_FOR_TRACES = DEFAULT_BUDGET * 7 // 8
"""The rest is for layers that run alone."""
_SMALL_TRACES = 2**23
_BESIDE_TENSORS = 2**26
"""What a thread that keeps no trace needs beside its live tensors."""

Wanted = tuple[frozenset[int], frozenset[int]]


@dataclass(frozen=True)
class SampleRecord:
    index: int
    record: Record


def compare_samples(pair: Pair, samples: SampleSet, progress: Progress = no_progress) -> Comparison | None:
    """With flat memory. Cancelling keeps what was done, and says so among the problems."""
    runners = pair.reference, pair.candidate
    job, threads = _CompareJob(pair), threads_with_traces(runners)
    wanted = pair.referee.wanted if _can_let_go(runners) and samples.timeline is None else None
    # While it lives, the threads find the call that it has prepared.
    meter = _stream_meter(pair.fresh(), wanted) if wanted else None
    if meter and (held := meter.working_bytes()) and (fitting := _FOR_TRACES // (held + _BESIDE_TENSORS)):
        job, threads = _CompareJob(pair, wanted), min(fitting, core_count())
    job, what = replace(job, pair=_within_budget(pair, threads)), phrase("Comparing")
    reduced = reduce_samples(job, samples, what, progress, keep_on_cancel=True, most_threads=threads)
    if reduced.total is None:
        return None
    total = reduced.total.whole(samples)
    problems = [*total.problems, *reduced.skipped]
    if reduced.cancelled:
        message = phrase("stopped after {0} of {1} samples", reduced.done, len(samples))
        problems.append(Problem("warning", message, cause="cancelled"))
    return pair.concluded(replace(total, skipped=len(reduced.skipped), problems=tuple(problems)))


def record_samples(pair: Pair, samples: SampleSet, progress: Progress = no_progress) -> tuple[Record, ...]:
    """From the outputs alone."""
    return tuple(one.record for one in record_each(pair, samples, progress, keep_on_cancel=False).total or ())


def record_each(
    pair: Pair, samples: SampleSet, progress: Progress, *, keep_on_cancel: bool = True
) -> Reduced[tuple[SampleRecord, ...]]:
    """As `record_samples`, saying which sample each is of."""
    runners = pair.reference, pair.candidate
    if (threads := threads_without_traces(runners)) and (wanted := pair.referee.wanted):
        job = _RecordJob(pair.fresh(), wanted)
    else:
        job, threads = _RecordJob(_within_budget(pair)), threads_with_traces(runners)
    what = phrase("Judging the result")
    return reduce_samples(job, samples, what, progress, keep_on_cancel=keep_on_cancel, most_threads=threads)


def threads_with_traces(runners: Sequence[Runner]) -> int:
    """How many threads the memory allows, if each holds a trace from each of these. It may be 0."""
    return _FOR_TRACES // _traces_bytes(runners)


def threads_without_traces(runners: Sequence[Runner]) -> int:
    """The same if runs keep only their results. It is 0 where they cannot, or need not."""
    if not _can_let_go(runners):
        return 0
    return _FOR_TRACES // (max(live_bytes(runner.model.graph) for runner in runners) + _BESIDE_TENSORS)


def run_keeping(runner: Runner, stimulus: Stimulus, tensors: Collection[int] | None) -> Trace:
    """With None, all of them."""
    if tensors is None:
        return runner.run(stimulus)
    return Trace(runner.model.graph, runner.simulation.run_for(stimulus, tensors))


def _traces_bytes(runners: Sequence[Runner]) -> int:
    return max(sum(trace_bytes(runner.model.graph) for runner in runners), 1)


def _can_let_go(runners: Sequence[Runner]) -> bool:
    """Of tensors during a run, and with profit."""
    return all(type(runner) is InterpreterRunner for runner in runners) and _traces_bytes(runners) > _SMALL_TRACES


def _stream_meter(pair: Pair, wanted: Wanted) -> StreamMeter | None:
    sides = pair.reference.simulation, pair.candidate.simulation
    if any(side.threads > 1 or not side.can_run for side in sides):
        return None
    return StreamMeter(pair.comparator, (sides[0].interpreter, sides[1].interpreter), pair.span_of, wanted)


def _within_budget(pair: Pair, threads: int = 1) -> Pair:
    """A fresh one. Traces that do not fit share half of the budget: their layers are large too."""
    held = _traces_bytes((pair.reference, pair.candidate)) * max(threads, 1)

    def with_its_share(runner: Runner) -> Runner:
        if held <= _FOR_TRACES or not isinstance(runner, InterpreterRunner):
            return runner.fresh()
        return replace(runner.fresh(), memory_budget=DEFAULT_BUDGET // 2 * trace_bytes(runner.model.graph) // held)

    return replace(pair, reference=with_its_share(pair.reference), candidate=with_its_share(pair.candidate))


@dataclass(frozen=True)
class _Totals:
    """One sample on which the reference itself fails would leave no layer with a figure, so those are summed apart."""

    finite: RunningComparison | None = None
    spoilt: RunningComparison | None = None

    @classmethod
    def of(cls, found: RunningComparison) -> "_Totals":
        return cls(None, found) if found.rest.records[0].bad_reference else cls(found)

    def __add__(self, other: "_Totals") -> "_Totals":
        return _Totals(merged(self.finite, other.finite), merged(self.spoilt, other.spoilt))

    def whole(self, samples: SampleSet) -> Comparison:
        found, *others = (part.whole() for part in (self.finite, self.spoilt) if part)
        for spoilt in others:
            sample = samples.samples[spoilt.by_sample[0].index]
            named = phrase("{0} and {1} more", sample.name, spoilt.samples - 1) if spoilt.samples > 1 else sample.name
            message = phrase("the layers' figures leave out {0}, where the reference gives NaN or infinity", named)
            first = next((layer.called() for layer in spoilt.layers if layer.cumulative.not_finite), "")
            hint = first and phrase("It begins at '{0}'.", first)
            problem = Problem("warning", message, hint, sample.path, cause=NOT_FINITE)
            found += replace(spoilt, layers=(), by_sample=(), problems=(problem,))
        return found


@dataclass(frozen=True)
class _CompareJob:
    pair: Pair
    wanted: Wanted | None = None
    """Set where both models run within the call that measures their layers."""

    def start(self) -> Callable[[Stimulus], _Totals]:
        pair = self.pair.fresh()
        meter = _stream_meter(pair, self.wanted) if self.wanted else None

        def one(stimulus: Stimulus) -> _Totals:
            if meter and (streamed := meter.run(stimulus)):
                (reference, candidate), sums, known = streamed
                return _Totals.of(replace(pair.compare_rest(reference, candidate, stimulus.index, known), sums=sums))
            traces = pair.reference.run(stimulus), pair.candidate.run(stimulus)
            return _Totals.of(pair.running_comparison(*traces, stimulus))

        def many(stimuli: Sequence[Stimulus]) -> _Totals | None:
            is_masked = takes_a_mask(pair.comparator.reference)
            if is_masked or not (batches := run_batches([pair.reference, pair.candidate], stimuli)):
                return None
            indices = [stimulus.index for stimulus in stimuli]
            traces = [(batches[0].trace(sample), batches[1].trace(sample)) for sample in range(len(stimuli))]
            sums, known = pair.batch_meter.measure(*traces[0], indices, batches)
            each = [pair.compare_rest(*both, at, own) for both, at, own in zip(traces, indices, known, strict=True)]
            if any(found.rest.records[0].bad_reference for found in each):
                return sum(map(one, stimuli), _Totals())
            return _Totals(replace(sum(each[1:], each[0]), sums=sums))

        return Batching(one, many)


@dataclass(frozen=True)
class _RecordJob:
    pair: Pair
    wanted: Wanted | None = None
    """Set where the other tensors are not kept."""

    def start(self) -> Callable[[Stimulus], tuple[SampleRecord, ...]]:
        pair = self.pair.fresh()

        def one(stimulus: Stimulus) -> tuple[SampleRecord, ...]:
            theirs, ours = self.wanted or (None, None)
            traces = run_keeping(pair.reference, stimulus, theirs), run_keeping(pair.candidate, stimulus, ours)
            record = pair.record(*traces)
            is_dumped = pair.reference.recorded or pair.candidate.recorded
            return (SampleRecord(stimulus.index, pair.judge_board(stimulus).marked(record) if is_dumped else record),)

        def many(stimuli: Sequence[Stimulus]) -> tuple[SampleRecord, ...] | None:
            if not (batches := run_batches([pair.reference, pair.candidate], stimuli)):
                return None
            found = (pair.record(batches[0].trace(at), batches[1].trace(at)) for at in range(len(stimuli)))
            return tuple(map(SampleRecord, (stimulus.index for stimulus in stimuli), found))

        return Batching(one, many)
