"""The part of a diagnosis that holds another runtime's values against the simulation."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.board.lag import Lag, lag_of
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.runners.probe import ProbeRunner
from ruyi.engine.session.diagnosis.conversion_case import MOST_SAMPLES, spread
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks.measures import FEWEST_SAMPLES
from ruyi.engine.tasks.task import RUINED

_EXAMINED_BY = 0.8
"""Of the budget."""


def runs_one_model(session: Session) -> bool:
    """Its sides differ only in their profile or runner."""
    reference, candidate = session.reference, session.candidate
    if candidate is None or (reference.profile, reference.name) == (candidate.profile, candidate.name):
        return False
    return reference.model is candidate.model or (
        reference.model.path is not None and reference.model.path == candidate.model.path
    )


def judge_runs(
    session: Session, pair: Pair, indices: Sequence[int], case: Case, progress: Progress, *, is_suspect: bool
) -> tuple[Judgement, int]:
    """Of these samples, the first on which the pair's board has a fault; failing that, the first that differs at all.

    A few do, unless the board `is_suspect`: a kernel may overflow on one sample in many. Also returns how many ran.
    """
    indices = list(dict.fromkeys([*spread(indices, MOST_SAMPLES), *(indices if is_suspect else ())]))
    judgements, count = list[Judgement](), len(indices)
    for done, index in enumerate(indices):
        if done >= MOST_SAMPLES and case.budget.has_spent(_EXAMINED_BY):
            case.notes.append(case.budget.note(phrase("the layers were examined on {0} of {1} samples", done, count)))
            count = done
            break
        progress(phrase("Examining samples"), done, len(indices))
        stimulus = session.samples.read_or_error(index) if session.samples else None
        if isinstance(stimulus, RuyiError):
            case.notes.append(stimulus.as_skipped())
            continue
        judgement = pair.judge_board(stimulus)
        if judgement.faults:
            return judgement, done + 1
        judgements = [max([*judgements, judgement], key=lambda one: bool(one.divergences))]
    if not judgements or not (judgements[0].layers.checks or judgements[0].inputs):
        names = f"{pair.reference.model.name} and {pair.candidate.model.name}"
        raise RuyiError(f"{names} have no layer in common that can be checked", "Dump more tensors, or give --input.")
    return judgements[0], count


def find_lag(session: Session, pair: Pair, indices: Sequence[int]) -> Lag | None:
    """For a dump that is held against a model."""
    samples = session.samples
    if samples is None or samples.timeline is not None or pair.reference.recorded:
        return None

    def loss(dumped: int, simulated: int) -> float:
        record = pair.record(pair.reference.run(samples.read(simulated)), pair.candidate.run(samples.read(dumped)))
        return RUINED if record.doubt else record.loss

    with skipping("holding the dump against the neighbouring samples", RuyiError):
        return lag_of(loss, indices)
    return None


def dump_notes(session: Session, dump: DumpRunner, indices: Sequence[int]) -> list[Problem]:
    samples = session.samples
    if samples is None and dump.model.graph.nodes and not dump.has_inputs:
        message = phrase("the dump lacks the input, so the first layer is not checked")
        return [Problem("note", message, phrase("Give the sample, or dump the input too."))]
    if dump.has_inputs and not (session.project.samples or session.calibration or isinstance(dump, ProbeRunner)):
        message = phrase("the board is judged on the input that it dumped, so a wrong input would pass")
        return [Problem("note", message, phrase("Give the samples to check that too."))]
    if samples is None or len(samples) == 1 or dump.has_many or (isinstance(dump, ProbeRunner) and dump.on_noise):
        return []
    name = samples.samples[indices[0]].name
    message = phrase("a dump holds one sample, so it is held against {0}, the nearest of {1}", name, len(samples))
    if dump.named_sample(samples) == indices[0]:
        message = phrase("the dump is held against {0}, whose name it has", name)
    return [Problem("note", message)]


def frozen_notes(session: Session, dump: DumpRunner, indices: Sequence[int]) -> Iterator[Problem]:
    if session.samples is None or len(indices) < FEWEST_SAMPLES:
        return
    read = map(session.samples.read_or_error, spread(indices, MOST_SAMPLES))
    first, *others = [dump.run(one).arrays for one in read if isinstance(one, Stimulus)] or [{}]
    if others and all(np.array_equal(first[at], other.get(at, ())) for other in others for at in first):
        message = phrase("the dumps of different samples hold the very same values")
        yield Problem("warning", message, phrase("Check that each sample reaches the model, and that it runs."))
