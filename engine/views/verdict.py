"""The verdict that the window leads with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ruyi.engine.analysis.verdict import Verdict, gravest
from ruyi.engine.session.judging import judged_board, with_board
from ruyi.engine.session.session import Session
from ruyi.engine.session.survey import Survey, survey
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.results import BoardResult, LabelledLoss
from ruyi.engine.views.state import State

if TYPE_CHECKING:
    from ruyi.engine.session.evaluation.evaluating import Result

__all__ = ["Verdict", "survey"]


def awaits_verdict(state: State) -> bool:
    """There are samples beside the one that is shown, and nothing has been made of them."""
    if state.basis is None or state.session is None or state.comparison is None or state.callers:
        return False
    if state.basis.thresholds is not None:  # No other verdict is at these.
        return state.verdict is None
    several = state.samples is not None and len(state.samples) > 1 and state.session.dumped_sample is None
    was_stopped = isinstance(state.verdict, Survey) and state.verdict.cancelled
    return several and (state.verdict is None or was_stopped) and state.overall is None


def awaits_labels(state: State) -> bool:
    return _labels_can_tell(state) and state.by_labels is None and "verdict" not in state.running


def judge_by_labels(session: Session, progress: Progress) -> LabelledLoss | None:
    from ruyi.engine.views.detections.labelled_loss import labelled_loss

    return labelled_loss(session, progress)


def awaits_board(state: State) -> bool:
    return _has_board(state) and state.outcome is not None and state.board is None and "board" not in state.running


def judge_board(session: Session, progress: Progress) -> BoardResult:
    """Its problems are warnings, since an error would bring the Problems panel in front of the board's."""
    try:
        layers = judged_board(session, progress)
    except RuyiError as error:
        return BoardResult(None, None, tuple(replace(problem, severity="warning") for problem in error.problems))
    (level, conclusion), departure = layers.conclusions()[0], layers.board_departure
    problem = Problem("warning", conclusion, cause=departure.cause if departure else "board-result")
    return BoardResult(layers, next(iter(session.board_samples), None), () if level == "ok" else (problem,))


@dataclass(frozen=True)
class Told:
    tone: str
    headline: str
    remarks: tuple[str, ...] = ()
    of_board: bool = False


def told(state: State, verdict: Verdict) -> Told:
    """A board that differs comes first, unless the simulation is at fault itself."""
    words = _of_the_simulation(state, verdict)
    if not _has_board(state):
        return _of_evaluated_dumps(state, words) if words.tone in {"good", "note"} else words
    alone, board = phrase("{0} (the simulation alone)", words.headline), state.board
    if board is None:
        return Told("note", phrase("The board is not judged yet"), (alone,), True) if words.tone == "good" else words
    remarks = *(problem.message for problem in board.problems[:1]), alone
    if board.layers and (own := with_board(verdict, board.layers)) is not verdict:
        tone = {"sound": "warning" if board.problems else "good", "broken": "error"}.get(own.status, "warning")
        return Told(tone, own.summary, remarks, of_board=True)
    if words.tone not in {"good", "note"} or not board.problems:
        return words
    return Told("warning", board.headline, remarks, of_board=True)


def _of_evaluated_dumps(state: State, words: Told) -> Told:
    for result in _evaluated(state)[1:]:
        if result.recorded and result.verdict and result.verdict.status in {"degraded", "broken"}:
            headline = phrase("{0} (the dumps in {1})", result.verdict.summary, result.name)
            return Told(result.verdict.level, headline, (phrase("{0} (the simulation alone)", words.headline),))
    return words


def _evaluated(state: State) -> "Sequence[Result]":
    """The candidate and what was added after it, in an evaluation that still holds."""
    has_candidate = state.session is not None and state.session.candidate is not None
    is_plain = not (state.callers or (state.outcome and state.outcome.edits))
    if state.evaluation is None or state.is_outdated("evaluation") or not (has_candidate and is_plain):
        return ()
    return state.evaluation.results[1:]


def _has_board(state: State) -> bool:
    return state.session is not None and state.session.project.board is not None and not state.callers


def with_labels(state: State, verdict: Verdict) -> Verdict:
    """The candidate's from an evaluation that still holds, where the labels show more of a loss."""
    scored = (one.verdict for one in _evaluated(state)[:1] if one.verdict and one.verdict.labelled)
    return gravest(verdict, *scored)


def _of_the_simulation(state: State, verdict: Verdict) -> Told:
    """A loss of false boxes alone is no alarm. It is no all-clear either, so the verdict is still quoted."""
    plain = Told("good" if verdict.status == "sound" else verdict.level, verdict.summary)
    if (scored := with_labels(state, verdict)) is not verdict:
        return Told(scored.level, scored.summary, (phrase("without labels: {0}", verdict.summary),))
    if (loss := state.by_labels) is None or not _labels_can_tell(state):
        return plain
    if loss.is_harmless and state.comparison and not state.comparison.mismatches:
        kept = phrase("by the labels, all {0} true boxes are kept", loss.true)
        return Told("note", phrase("Only false boxes are lost"), (kept, phrase("without labels: {0}", verdict.summary)))
    return replace(plain, remarks=(phrase("by the labels, {0} of {1} true boxes are lost", loss.true_lost, loss.true),))


def board_differs(state: State) -> bool:
    return _has_board(state) and (state.board is None or bool(state.board.problems))


def _labels_can_tell(state: State) -> bool:
    verdict, outcome = state.leading_verdict, state.outcome
    if state.session is None or state.session.project.truth is None or state.callers or not outcome or outcome.edits:
        return False
    lost_boxes = verdict is not None and verdict.task == "boxes" and verdict.value is not None
    return bool(lost_boxes and verdict and verdict.status in {"degraded", "broken"} and not awaits_verdict(state))
