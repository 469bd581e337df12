"""Diagnosis as the window does it. The rules take a while to import, so the window's start leaves this to a job."""

from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.diagnosis import Finding
from ruyi.engine.analysis.diagnosis.budget import USUAL_SECONDS, Budget
from ruyi.engine.analysis.diagnosis.pictures import Picture
from ruyi.engine.analysis.sensitivity.effect import Effects, LayerEffect, Part
from ruyi.engine.analysis.verdict import gravest
from ruyi.engine.report.charts import picture_svg
from ruyi.engine.report.svg import Inks, marked_up
from ruyi.engine.session.diagnosis.diagnosing import Diagnosis, diagnose, static_findings
from ruyi.engine.session.diagnosis.fixing import can_fix, fixed
from ruyi.engine.session.diagnosis.ranking import measure_effects
from ruyi.engine.session.diagnosis.reporting import can_compare, check_report_name, write_report
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.results import same_graph
from ruyi.engine.views.sessions import detached
from ruyi.engine.views.state import State
from ruyi.engine.views.verdict import with_labels

__all__ = [
    "USUAL_SECONDS", "Budget", "Diagnosis", "Effects", "Finding", "Inks", "LayerEffect", "Part", "Picture",
    "can_fix", "diagnose", "fixed", "marked_up", "measure_effects", "picture_svg",
]  # fmt: skip


def checks_of(session: Session) -> Diagnosis:
    """What the files alone show."""
    return Diagnosis(session.sides[-1].model, static_findings(session))


def tensor_of(state: State, finding: Finding) -> int | None:
    """Where the finding is in the shown model, if it is of that one."""
    diagnosis = state.diagnosis or state.checks
    is_shown = diagnosis and state.model and same_graph(diagnosis.model.graph, state.model.graph)
    return finding.place.tensor if is_shown else None


def save_report(state: State, path: Path, progress: Progress) -> None:
    """With the results that the state has. The rest are worked out."""
    check_report_name(path)
    if state.session is not None:
        session, comparison = detached(state.session), state.overall
        if comparison is None and can_compare(session):
            comparison = session.compare_all(progress)
        if comparison is not None:
            # The window's own is of all samples, at the sliders' thresholds.
            verdict = gravest(comparison.verdict, *filter(None, [state.verdict]))
            comparison = replace(comparison, verdict=with_labels(state, verdict))
        write_report(path, session, comparison, progress, state.diagnosis, state.effects)
