"""Comparing a session's two sides over all of its samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ruyi.engine.analysis.comparison.comparison import Comparator, Comparison
from ruyi.engine.dataset import reduce_samples
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.session.side import Side
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress


@dataclass(frozen=True)
class CompareJob:
    reference: Side
    candidate: Side
    comparator: Comparator

    def start(self) -> Callable[[Stimulus], Comparison]:
        reference, candidate = self.reference.fresh(), self.candidate.fresh()

        def compare(stimulus: Stimulus) -> Comparison:
            traces = reference.run(stimulus), candidate.run(stimulus)
            return self.comparator.compare(*traces, candidate.interpreter, stimulus.index)

        return compare


def compare_samples(job: CompareJob, samples: SampleSet, progress: Progress) -> Comparison | None:
    """Cancelling keeps what was done, and says so among the problems."""
    unstarted = replace(job, reference=job.reference.fresh(), candidate=job.candidate.fresh())
    reduced = reduce_samples(unstarted, samples, phrase("Comparing"), progress, keep_on_cancel=True)
    if reduced.total is None:
        return None
    problems = [*reduced.total.problems, *reduced.skipped]
    if reduced.cancelled:
        problems.append(
            Problem(
                "warning", phrase("stopped after {0} of {1} samples", reduced.done, len(samples)), cause="cancelled"
            )
        )
    return replace(reduced.total, skipped=len(reduced.skipped), problems=tuple(problems))
