"""Gathering what goes into a session's report."""

from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.board.table import board_cells
from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.comparison.table import write_csv
from ruyi.engine.analysis.sensitivity.effect import Effects
from ruyi.engine.analysis.verdict import gravest, inconclusive
from ruyi.engine.detection.drawing import CANDIDATE_COLOUR, REFERENCE_COLOUR, draw_detections
from ruyi.engine.report.page import Report, Shot, render
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis
from ruyi.engine.session.diagnosis.ranking import diagnose_and_rank
from ruyi.engine.session.judging import judged_board
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import write_text
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_MOST_SHOTS = 6
_LONGEST_SIDE = 960


def check_report_name(path: Path) -> None:
    """Call before long work, so that a wrong name does not cost its result."""
    if path.suffix.lower() not in {".csv", ".htm", ".html"}:
        raise RuyiError("a report cannot be saved under this name", "End it with .html or .csv.", path)


def can_compare(session: Session) -> bool:
    """Whether a report of it has a table of layers."""
    has_values = session.samples is not None or any(side.recorded for side in session.sides)
    return session.candidate is not None and has_values and all(side.can_run for side in session.sides)


def write_report(
    path: Path,
    session: Session,
    comparison: Comparison | None,
    progress: Progress = no_progress,
    diagnosis: Diagnosis | None = None,
    effects: Effects | None = None,
) -> None:
    """The table alone for a `.csv`. Otherwise a page, whose diagnosis and effects are made here if none is given."""
    check_report_name(path)
    if path.suffix.lower() == ".csv":
        if comparison is None:
            raise RuyiError("there is no table of layers to save", "Give two models and an input, or use .html.", path)
        has_board = session.project.board is not None and session.candidate is not None
        write_csv(comparison, path, board_cells(judged_board(session, progress)) if has_board else None)
        return
    problems = [*session.problems, *(comparison.problems if comparison else ())]
    stopped = any(problem.cause == "cancelled" for problem in problems)
    if diagnosis is None and not stopped and (comparison is None or comparison.pairing.related):
        try:
            diagnosis, effects = diagnose_and_rank(session, progress)
        except RuyiError as error:  # The comparison is still worth its page.
            problems.extend(error.problems)
    problems.extend(diagnosis.problems if diagnosis else ())
    samples, verdicts = session.samples, [comparison.verdict] if comparison else []
    # A diagnosis also knows of the board, and of what the application sends.
    verdicts += [diagnosis.verdict] if diagnosis and diagnosis.verdict.samples else []
    verdicts += [inconclusive(phrase("the comparison was stopped before its end"))] if stopped else []
    report = Report(
        reference=session.reference.model.name,
        candidate=session.sides[-1].model.name,
        preprocessing=samples.preprocessing.describe() if samples and samples.has_images else "",
        comparison=comparison,
        findings=diagnosis.findings if diagnosis else None,
        verdict=gravest(*verdicts) if verdicts else None,
        effects=effects,
        shots=_shots(session, comparison, problems, progress) if comparison and not stopped else (),
    )
    write_text(path, render(replace(report, problems=list(dict.fromkeys(problems)))))


def _shots(session: Session, comparison: Comparison, problems: list[Problem], progress: Progress) -> list[Shot]:
    """Both sides' boxes, on the samples where the outputs differ most. What cannot be drawn joins `problems`."""
    outputs = session.sides[-1].model.graph.outputs
    ranked = sorted(worst for row in comparison.layers if row.pair.candidate in outputs for worst in row.worst_samples)
    chosen = list(dict.fromkeys(index for _, index in ranked))[:_MOST_SHOTS]
    shots = []
    try:
        for done, index in enumerate(chosen if session.decoder and session.samples else ()):
            progress(phrase("Drawing boxes"), done, len(chosen))
            if shot := _shot(session, index):
                shots.append(shot)
    except RuyiError as error:
        problems.extend(error.problems)
    return shots


def _shot(session: Session, index: int) -> Shot | None:
    from ruyi.engine.support.opencv import cv2

    stimulus = session.runnable_samples().read(index)
    if stimulus.image is None:
        return None
    reference, candidate = (session.detections(side, side.run(stimulus), stimulus) for side in session.sides)
    image = draw_detections(stimulus.image, reference, REFERENCE_COLOUR)
    image = draw_detections(image, candidate, CANDIDATE_COLOUR, below=True)
    if (shrink := _LONGEST_SIDE / max(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return Shot(f"{stimulus.name}: {len(reference)} in the reference, {len(candidate)} in the candidate", image)
