"""The verdict that the window leads with."""

from dataclasses import dataclass, replace

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.session.session import Session
from ruyi.engine.session.survey import Survey, survey
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.results import LabelledLoss
from ruyi.engine.views.state import State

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


@dataclass(frozen=True)
class Told:
    tone: str
    headline: str
    remarks: tuple[str, ...] = ()
    of_board: bool = False


def told(state: State, verdict: Verdict) -> Told:
    """A board that differs comes first, unless the simulation is at fault itself."""
    words = _of_the_simulation(state, verdict)
    if words.tone not in {"good", "note"} or not board_differs(state):
        return words
    remarks = state.problems["board"][0].message, phrase("{0} (the simulation alone)", words.headline)
    return Told("warning", phrase("The board's results differ"), remarks, of_board=True)


def _of_the_simulation(state: State, verdict: Verdict) -> Told:
    """A loss of false boxes alone is no alarm. It is no all-clear either, so the verdict is still quoted."""
    plain = Told("good" if verdict.status == "sound" else verdict.level, verdict.summary)
    if (loss := state.by_labels) is None or not _labels_can_tell(state):
        return plain
    if loss.is_harmless and state.comparison and not state.comparison.mismatches:
        kept = phrase("by the labels, all {0} true boxes are kept", loss.true)
        return Told("note", phrase("Only false boxes are lost"), (kept, phrase("without labels: {0}", verdict.summary)))
    return replace(plain, remarks=(phrase("by the labels, {0} of {1} true boxes are lost", loss.true_lost, loss.true),))


def board_differs(state: State) -> bool:
    return any(problem.severity != "note" for problem in state.problems.get("board", ()))


def _labels_can_tell(state: State) -> bool:
    verdict, outcome = state.leading_verdict, state.outcome
    if state.session is None or state.session.project.truth is None or state.callers or not outcome or outcome.edits:
        return False
    lost_boxes = verdict is not None and verdict.task == "boxes" and verdict.value is not None
    return bool(lost_boxes and verdict and verdict.status in {"degraded", "broken"} and not awaits_verdict(state))
