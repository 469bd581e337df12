"""Tuning as the window does it. The search takes a while to import, so the window's start leaves this to a job."""

from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.tuning.job import Figures, Goal, Point, TuningStep
from ruyi.engine.session.candidates import in_users_format, listed, save_candidate
from ruyi.engine.session.session import Session
from ruyi.engine.session.tuning import Tuning, tune_session, write_tuned
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, passing_on

__all__ = ["Figures", "Goal", "Point", "Tuning", "TuningStep", "write_tuned"]


def tune_for(goal: Goal | None, session: Session, progress: Progress) -> Tuning:
    """It offers its steps as they end, and saves its model as a candidate."""
    with passing_on(tuple):
        return _saved(session, tune_session(in_users_format(session), goal or Goal(), None, progress, write=False))


def with_point(session: Session, tuning: Tuning, point: Point) -> Tuning:
    """Another of the trade-off's points, as a candidate of its own."""
    tuned = replace(tuning.tuned, mapped=point.make(), chosen=point)
    return _saved(session, Tuning(tuned, tuning.target, tuned.mapped.model, ()))


def _saved(session: Session, tuning: Tuning) -> Tuning:
    tuned, source = tuning.tuned, session.reference.model.path or Path("model")
    steps = [step.name for step in tuned.steps if step.kept and step.name != "16-bit"]
    wide = [f"{tuned.share_16bit:.0%} 16-bit"] if tuned.layers_16bit else []
    named = replace(tuning.model, path=source.with_stem(source.stem.removesuffix("_float")))
    saved = save_candidate(session, named, "tune", phrase("Tuned"), listed([tuning.target, *wide, *steps]))
    return replace(tuning, model=replace(tuning.model, path=saved.path))
