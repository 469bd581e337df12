"""Tuning as the window does it. The search takes a while to import, so the window's start leaves this to a job."""

from ruyi.engine.analysis.tuning.job import Figures, Goal, Point, Step
from ruyi.engine.session.session import Session
from ruyi.engine.session.tuning import Tuning, is_candidate, tune_session, with_point, with_tuned, write_tuned
from ruyi.engine.support.progress import Progress, passing_on

__all__ = ["Figures", "Goal", "Point", "Step", "Tuning", "is_candidate", "with_point", "with_tuned", "write_tuned"]


def tune_for(goal: Goal | None, session: Session, progress: Progress) -> Tuning:
    """It offers its steps as they end."""
    with passing_on(tuple):
        return tune_session(session, goal or Goal(), None, progress)
