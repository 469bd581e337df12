"""From an open project to a verdict and its findings."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.diagnosis import Finding
from ruyi.engine.analysis.diagnosis.budget import Budget
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.examination import examine
from ruyi.engine.analysis.diagnosis.rules import on_a_board
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.verdict import UNJUDGED, Verdict, inconclusive, judge
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.session import judging
from ruyi.engine.session.diagnosis import board_case, conversion_case, input_case
from ruyi.engine.session.diagnosis.conversion_case import MOST_SAMPLES, spread
from ruyi.engine.session.diagnosis.fitness import target_problems
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Record
from ruyi.engine.tasks.measures import FEWEST_SAMPLES

_ONLY_STATIC = phrase("only the checks that need no data were made")
_VERDICT_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Diagnosis:
    model: Model
    """The one that the findings' tensors and nodes are of: the candidate, or the model that a dump is of."""
    findings: tuple[Finding, ...]
    samples: int = 0
    """How many were examined layer by layer."""
    problems: tuple[Problem, ...] = ()
    """What could not be examined."""
    verdict: Verdict = UNJUDGED


def static_findings(session: Session, arena_size: int | None = None) -> tuple[Finding, ...]:
    """What the files alone show. Nothing is run."""
    return examine(_open_case(session, arena_size, Budget()))


def static_problems(model: Model) -> list[Problem]:
    """The faults in one model's own numbers, for a list of problems. They need no reference and no target."""
    return [
        Problem(
            finding.severity,
            f"{finding.cause} at '{finding.place.label}': {finding.evidence.summary.rstrip('.')}",
            finding.fix,
            model.path,
            node=finding.place.node,
            cause=finding.cause,
        )
        for finding in examine(Case(InterpreterRunner(model)))
        if finding.severity != "note"
    ]


def diagnose(
    session: Session,
    progress: Progress = no_progress,
    candidate_input: Path | None = None,
    arena_size: int | None = None,
    budget: Budget | None = None,
    surveyed: Callable[[Case], object] = bool,
) -> Diagnosis:
    """`candidate_input` is the first sample as it was sent. `surveyed` is called before the search for causes."""
    case = _open_case(session, arena_size, budget or Budget())
    if not all(side.can_run for side in session.sides):
        return _without_running(session, case)
    verdict, count = _examine_pair(session, case, candidate_input is not None, progress)
    if session.project.board is not None:
        verdict, dumped = _examine_board(session, case, verdict, progress)
        count = max(count, dumped)
    if candidate_input is not None:
        if session.samples is None:
            raise RuyiError("there is no sample to hold it against", "Give its picture with --input.", candidate_input)
        sent = input_case.sent_input(case.model, session.samples.read(0), candidate_input)
        case.board, count = replace(case.board or Judgement(case.graph), inputs=(sent,)), max(count, 1)
    surveyed(case)
    findings = examine(case, progress)
    if case.sent is not None and not case.runner.recorded:
        pair = case.pair or Pair.of(case.runner, case.runner)
        findings, verdict = input_case.with_input_undone(pair, case.sent, findings, verdict)
    if session.reference.model.is_quantized:
        findings = tuple(map(_without_float_layers, findings))
    findings = on_a_board.with_the_rest(case, findings, verdict)
    case.notes += filter(None, [session.scaling.doubt if case.pair else None])  # It may be the cause of a loss too.
    problems = dict.fromkeys([*case.notes, *(case.meter.problems if case.meter else ())])
    return Diagnosis(case.model, findings, count, tuple(problems), session.scaling.qualified(verdict))


def _without_float_layers(finding: Finding) -> Finding:
    """A repair would take those from the reference."""
    remedy = finding.remedy
    needs_them = remedy is not None and bool(remedy.unrounded or remedy.replaced)
    return replace(finding, remedy=replace(remedy, is_only_a_trial=True)) if remedy and needs_them else finding


def _open_case(session: Session, arena_size: int | None, budget: Budget) -> Case:
    side, target = session.examined, session.project.target
    is_dumped = any(other.recorded for other in session.sides)
    has_run = is_dumped or session.project.board is not None
    problems = dict.fromkeys([*side.model.problems, *target_problems(session, side, arena_size, has_run=has_run)])
    family = load_target(target).family if target else ""
    return Case(side, None if is_dumped else session.pair, list(problems), family=family, budget=budget)


def _without_running(session: Session, case: Case) -> Diagnosis:
    blocked, findings = next(side for side in session.sides if not side.can_run), examine(case)
    wants_more = session.samples is not None or any(side.recorded for side in session.sides)
    if wants_more and all(finding.severity == "note" for finding in findings):
        blocked.require_runnable()
    problem = Problem("warning", phrase("it cannot run, so {0}", _ONLY_STATIC), path=blocked.model.path)
    return Diagnosis(case.model, findings, 0, (problem,), inconclusive(phrase("{0} cannot run", blocked.model.name)))


def _examine_pair(session: Session, case: Case, has_sent: bool, progress: Progress) -> tuple[Verdict, int]:
    """Also returns how many samples were examined."""
    pair, samples = session.pair, session.samples
    dump = next((side for side in reversed(session.sides) if isinstance(side, DumpRunner)), None)
    if pair is not None and dump is not None:
        if samples is None and not (dump.has_inputs or all(side.recorded for side in session.sides)):
            verdict = inconclusive(phrase("the dump lacks the input, so the model cannot be run beside it"))
        else:
            verdict = _dumps_verdict(session, case, progress)
        return verdict, _judge_dumps(session, pair, dump, case, progress, is_suspect=verdict.status != "sound")
    if pair is not None and samples is not None:
        return _examine_samples(session, pair, samples, case, progress)
    if samples is None:
        note = Problem("note", phrase("with no input, {0}", _ONLY_STATIC), phrase("Give it samples to run on."))
    else:
        hint = phrase("Name the float model and then the quantized one, or give a dump folder or two profiles.")
        note = Problem("note", phrase("with nothing to hold it against, {0}", _ONLY_STATIC), hint)
    if session.project.board is None and not has_sent:
        case.notes.append(note)
    return pair.referee.verdict(()) if pair else inconclusive(phrase("there is no reference to hold it against")), 0


def _examine_board(session: Session, case: Case, verdict: Verdict, progress: Progress) -> tuple[Verdict, int]:
    """`verdict` is that of the session's own pair, if it has one."""
    against, earlier = session.against_board(), case.board
    if session.pair is None:
        verdict = _dumps_verdict(against, case, progress)
        is_suspect = verdict.status != "sound"
    else:
        layers = judging.judged_board(session, progress)
        verdict, is_suspect = judging.with_board(verdict, layers), bool(layers.board_departure) or layers.loses_result
    pair, board = against.require_pair(), session.require_board()
    count = _judge_dumps(session, pair, board, case, progress, is_suspect=is_suspect)
    if earlier is not None and case.board is not None and not case.board.faults:
        case.board = earlier
    return verdict, count


def _examine_samples(
    session: Session, pair: Pair, samples: SampleSet, case: Case, progress: Progress
) -> tuple[Verdict, int]:
    indices, records = _judged(session, len(samples), case, progress)
    verdict = judging.verdict_of(session, indices, records)
    if board_case.runs_one_model(session):
        case.runner, case.pair = session.reference, None
        case.board, count = board_case.judge_runs(
            session, pair, range(len(samples)), case, progress, is_suspect=verdict.status != "sound"
        )
        return verdict, count
    if not pair.pairing.related and verdict.status != "sound":
        hint = phrase("Check that both come from one checkpoint, and that it was loaded before the conversion.")
        raise RuyiError(f"{pair.reference.model.name} and {case.model.name} are unrelated: their weights differ", hint)
    measured = judge(pair.task, records)
    case.status, case.hides_loss = measured.status, measured.is_misleading
    if blocked := next((side for side in session.sides if not side.simulation.can_run), None):
        message = phrase("Ruyi's own interpreter cannot run it, so its layers are not examined")
        case.notes.append(Problem("warning", message, path=blocked.model.path))
        return verdict, 0
    records = [replace(one, loss=loss) for one, loss in zip(records, pair.task.losses(records), strict=True)]
    losses = dict(zip(indices, records, strict=True)) if len(indices) == len(records) else {}
    return verdict, conversion_case.survey(case, pair, samples, losses, progress)


def _judged(
    session: Session, count: int, case: Case, progress: Progress, including: Sequence[int] = ()
) -> tuple[list[int], list[Record]]:
    """All the samples, as `compare` takes them, unless a first part shows that the budget does not allow it."""
    budget, models = case.budget, (side.model for side in session.sides)
    indices = spread(range(count), min(count, max(budget.affords(_VERDICT_SHARE / 2, 1, *models), FEWEST_SAMPLES)))
    indices = sorted({*indices, *including})
    started = time.monotonic()
    records = list(judging.records_of(session, indices, progress))
    spent, rest = time.monotonic() - started, sorted(set(range(count)) - set(indices))
    if rest and (more := int(min(len(rest), (_VERDICT_SHARE * budget.seconds / spent - 1) * len(indices)))) > 0:
        indices += spread(rest, more)
        records += judging.records_of(session, indices[-more:], progress)
    if budget.judges_all and len(indices) < count and judging.verdict_of(session, indices, records).status != "broken":
        rest = sorted(set(rest) - set(indices))
        with budget.paused():
            records += judging.records_of(session, rest, progress)
        indices += rest
    if len(indices) < count:
        case.notes.append(budget.note(phrase("the verdict is of {0} of the {1} samples", len(indices), count)))
    return indices, records


def _dumps_verdict(session: Session, case: Case, progress: Progress) -> Verdict:
    samples = session.samples
    if session.dumped_sample is not None or samples is None or len(samples) <= judging.QUICK_SAMPLES:
        return judging.quick_verdict(session, progress)
    examined = spread(range(len(samples)), MOST_SAMPLES)
    return judging.verdict_of(session, *_judged(session, len(samples), case, progress, examined))


def _judge_dumps(
    session: Session, pair: Pair, dump: DumpRunner, case: Case, progress: Progress, *, is_suspect: bool
) -> int:
    indices = session.held_by(dump)
    case.notes += board_case.dump_notes(session, dump, indices)
    if is_suspect or dump.has_inputs:
        case.notes += board_case.frozen_notes(session, dump, indices)
    if is_suspect and (lag := board_case.find_lag(session, pair, indices)):
        case.lag = lag
        return lag.tried
    case.board, count = board_case.judge_runs(session, pair, indices, case, progress, is_suspect=is_suspect)
    return count
