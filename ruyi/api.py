"""The whole job as functions. The commands only parse their arguments, call these, and print the result."""

import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ruyi.arguments import (
    ModelSource,
    Options,
    PathLike,
    Samples,
    open_session,
    options_among_many,
    project_from,
    scratch_folder,
)
from ruyi.engine.session.judging import judged_board, quick_verdict, with_board
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import sparing_inputs

if TYPE_CHECKING:  # Each job loads only its own code.
    from ruyi.engine.analysis.tuning import Goal
    from ruyi.results.compare import CompareResult
    from ruyi.results.diagnose import DiagnoseResult
    from ruyi.results.evaluate import EvaluateResult
    from ruyi.results.quantize import QuantizeResult
    from ruyi.results.tune import TuneResult


@sparing_inputs()
def compare(
    reference: ModelSource,
    candidate: ModelSource | None = None,
    samples: Samples | None = None,
    *,
    report: PathLike | None = None,
    reference_names: bool = False,
    unfold: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> "CompareResult":
    """Compare two models layer by layer, one model under two profiles, or either with a board's dumps."""
    from ruyi.engine.session.judging import drift_of
    from ruyi.results.compare import CompareResult

    page = _report_path(report)
    with scratch_folder() as scratch:
        project = project_from(reference, candidate, samples, options, scratch)
        session = _with_candidate(open_session(project, reference, candidate), progress)
        on_board = judged_board(session, progress) if session.project.board else None
        is_pair = session.candidate is not None or on_board is None
        session = session if is_pair else session.against_board()
        comparison = session.compare_all(progress)
        if is_pair and on_board:
            comparison = replace(comparison, verdict=with_board(comparison.verdict, on_board))
        if page is not None:
            from ruyi.engine.session.diagnosis.reporting import write_report

            write_report(page, session, comparison, progress)
        drift = drift_of(session, comparison, progress)
        return CompareResult(
            session,
            comparison,
            on_board,
            is_pair=is_pair,
            report=page,
            drift=drift,
            reference_names=reference_names,
            unfold=unfold,
        )


@sparing_inputs()
def diagnose(
    reference: ModelSource,
    candidate: ModelSource | None = None,
    samples: Samples | None = None,
    *,
    candidate_input: PathLike | None = None,
    report: PathLike | None = None,
    repair: PathLike | None = None,
    arena_size: int | None = None,
    effects: bool = True,
    rank_by: str = "result",
    top: int = 5,
    reference_names: bool = False,
    budget: float = 30.0,
    judge_all: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> "DiagnoseResult":
    """Say why a quantized model or a board diverges from its reference, and what fixes it."""
    from ruyi.engine.analysis.diagnosis.budget import Budget
    from ruyi.engine.analysis.sensitivity.effect import FIGURES
    from ruyi.engine.session.diagnosis import diagnosing
    from ruyi.engine.session.diagnosis.ranking import diagnose_and_rank
    from ruyi.results.diagnose import DiagnoseResult

    if not budget > 0:
        raise RuyiError(f"--budget is {budget:g}", "Give a number of seconds, such as 30.")
    if rank_by not in FIGURES:
        raise RuyiError(f"--rank-by is '{rank_by}'", f"Choose one of {', '.join(FIGURES)}.")
    page = _report_path(report)
    with ExitStack() as stack:
        project = project_from(reference, candidate, samples, options, stack.enter_context(scratch_folder()))
        session = _with_candidate(open_session(project, reference, candidate), progress)
        session, time = session.the_right_way_round(), Budget(budget, judges_all=judge_all)
        asked = session, progress, _optional_path(candidate_input), arena_size, time
        diagnosis, ranking = diagnose_and_rank(*asked) if effects else (diagnosing.diagnose(*asked), None)
        if page is not None:
            from ruyi.engine.session.diagnosis import reporting

            comparison = session.compare_all(progress) if reporting.can_compare(session) else None
            reporting.write_report(page, session, comparison, progress, diagnosis, ranking)
        result = DiagnoseResult(
            session, diagnosis, ranking, rank_by=rank_by, top=top, report=page, reference_names=reference_names
        )
        # A repair runs the samples again, so arrays that were given must stay for as long as the result does.
        weakref.finalize(result, stack.pop_all().close)
    if repair is not None:
        result.repair(repair)
    return result


def evaluate(
    models: ModelSource | Sequence[ModelSource],
    samples: Samples | None = None,
    *,
    label_offset: int = 0,
    box_order: str | None = None,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> "EvaluateResult":
    """Measure accuracy or mAP for several models side by side, and their agreement with the first."""
    from ruyi.engine.formats.dumps import is_dump
    from ruyi.engine.session.evaluation import evaluating, scoring
    from ruyi.engine.session.evaluation.evaluated_models import dumps_after, line_up
    from ruyi.engine.session.evaluation.predicting import LOWEST_SCORE
    from ruyi.results.evaluate import EvaluateResult

    sources = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not sources:
        raise RuyiError("there is no model to evaluate", "Give one or more.")
    sessions: list[Session] = []
    with scratch_folder() as scratch:
        for source in sources:
            own = options_among_many(options, source, len(sessions)) if len(sources) > 1 else options
            project = project_from(source, None, sessions[0].project.samples if sessions else samples, own, scratch)
            if sessions and project.file is None and project.reference and is_dump(project.reference):
                sessions.append(dumps_after(sessions, project.reference))
            else:
                sessions.append(_with_candidate(open_session(project, source, progress=progress), progress))
        evaluated_models, chosen = line_up(sessions, asked_for=options.get("decoder") is not None)
        first, score = sessions[0].project, options.get("score")
        truth = scoring.TruthSource(first.truth, first.samples, label_offset, box_order)
        evaluation = evaluating.evaluate(
            evaluated_models, chosen, truth, progress, LOWEST_SCORE if score is None else score
        )
        return EvaluateResult(sessions, evaluated_models, chosen, evaluation)


@sparing_inputs()
def quantize(
    model: ModelSource,
    samples: Samples | None = None,
    *,
    output: PathLike | None = None,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> "QuantizeResult":
    """Quantize a float model for a target, calibrated on the samples. The result is a `Model`."""
    with scratch_folder() as scratch:
        session = mapping_session(model, samples, options, scratch, output)
        return map_project(session, _optional_path(output), progress, write=output is not None)


@sparing_inputs()
def tune(
    model: ModelSource,
    samples: Samples | None = None,
    *,
    output: PathLike | None = None,
    max_16bit_share: float | None = None,
    target_sqnr: float | None = None,
    max_loss: float | None = None,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> "TuneResult":
    """Quantize a float model, keeping each change that brings its task's result closer to float."""
    from ruyi.engine.analysis.tuning import Goal

    with scratch_folder() as scratch:
        session = mapping_session(model, samples, options, scratch, output)
        goal = Goal(max_16bit_share, target_sqnr, max_loss)
        return tune_project(session, goal, _optional_path(output), progress, write=output is not None)


def map_project(session: Session, output: Path | None, progress: Progress, *, write: bool = True) -> "QuantizeResult":
    """Without an `output`, it writes the project's own build."""
    from ruyi.results.quantize import QuantizeResult

    build = session.build()
    outcome = build.run(progress, output) if write else build.make(progress)
    verdict = None
    if outcome.model:
        verdict = quick_verdict(mapped := session.with_candidate(outcome.model), progress)
        outcome = replace(outcome, problems=(*outcome.problems, *mapped.scaling.problems))
    return QuantizeResult(session, build, outcome, verdict)


def tune_project(
    session: Session, goal: "Goal", output: Path | None, progress: Progress, *, write: bool = True
) -> "TuneResult":
    """Without an `output`, it writes beside the project's own build."""
    from ruyi.engine.session.tuning import tune_session
    from ruyi.results.tune import TuneResult

    return TuneResult(session, tune_session(session, goal, output, progress, write=write))


def mapping_session(
    model: ModelSource,
    samples: Samples | None,
    options: Options,
    scratch: Path | None = None,
    output: PathLike | None = None,
) -> Session:
    """The float model alone, with the samples to calibrate on. Unless a target is given, a `.onnx` output names one."""
    chosen: Options = options if samples is None else {**options, "calibration": samples}
    project = replace(project_from(model, None, None, chosen, scratch), candidate=None)
    to_onnx = output is not None and Path(output).suffix.lower() == ".onnx" and project.config is None
    if to_onnx and not options.get("target") and not (project.target or "").startswith("onnx"):
        project = replace(project, target="onnx-int8")
    return open_session(project, model)


def _with_candidate(session: Session, progress: Progress) -> Session:
    return session.mapped(progress) if session.needs_mapping else session


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _report_path(report: PathLike | None) -> Path | None:
    """Checked before the work, so that a wrong name does not cost its result."""
    if report is None:
        return None
    from ruyi.engine.session.diagnosis.reporting import check_report_name

    check_report_name(Path(report))
    return Path(report)
