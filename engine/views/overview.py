"""What the Overview says: the verdict's interval, where the loss arises, and the next step."""

from typing import Literal

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.session.survey import SampleLoss, Survey, Trouble, troubles_in
from ruyi.engine.support.phrases import phrase, remembering
from ruyi.engine.tasks.measures import measure_named
from ruyi.engine.views.candidates import OWN, active, can_export
from ruyi.engine.views.results import same_graph
from ruyi.engine.views.sessions import can_map
from ruyi.engine.views.state import State
from ruyi.engine.views.verdict import board_differs, with_labels

__all__ = ["SampleLoss", "Survey", "Trouble", "Verdict"]

Step = Literal["samples", "reading", "scaling", "task", "map", "diagnose", "fix", "tune", "export", "read"]
_MOST_PLACES = 3


def survey_of(state: State) -> Survey | None:
    """The whole one, or else what there is so far."""
    found = state.verdict or state.running.get("verdict")
    return found if isinstance(found, Survey) and not state.callers else None


def is_judging(state: State) -> bool:
    return state.verdict is None and "verdict" in state.running


def figure_text(verdict: Verdict, value: float | None) -> str:
    """One of the verdict's figures, in the unit of its metric."""
    if value is None:
        return ""
    forms = {"share": "{:.1%}", "decibels": "{:.1f} dB", "cosine": "{:.3f}"}
    return forms[measure_named(verdict.metric).scale].format(value)


def is_cosine(verdict: Verdict) -> bool:
    return verdict.value is not None and measure_named(verdict.metric).scale == "cosine"


def share_lost(verdict: Verdict) -> float | None:
    return None if verdict.value is None else measure_named(verdict.metric).share_lost(verdict.value)


def places_of(state: State) -> tuple[Trouble, ...]:
    """A diagnosis knows best, since it has undone each fault. Before that, the layers' own errors are a guide."""
    if (diagnosis := state.diagnosis) and state.model and same_graph(diagnosis.model.graph, state.model.graph):
        found = []
        for one in diagnosis.findings:
            if one.severity != "note":
                cause = remembering(one.cause, one.cause, ())  # The catalogue has the causes.
                label = cause + f": {one.place.label}" if one.place.label else cause
                share = phrase("it accounts for {0:.0%} of the loss", one.recovered) if one.recovered else ""
                found.append(Trouble(one.place.tensor, label, one.severity, share or one.evidence.summary))
        if found:
            return tuple(found[:_MOST_PLACES])
    if survey := survey_of(state):
        return survey.places
    return troubles_in(state.comparison) if state.comparison and "verdict" not in state.running else ()


def next_step(state: State) -> Step:
    verdict, diagnosis, made = state.leading_verdict, state.diagnosis, active(state)
    if diagnosis is None and is_judging(state):
        return "diagnose"
    if state.session is None or (state.samples is None and verdict is None):
        return "samples"
    if verdict is None:
        return "map" if state.session.candidate is None and can_map(state) else "diagnose"
    verdict = with_labels(state, verdict)
    if verdict.doubts_scaling:
        return "scaling"
    if verdict.doubts_samples:
        return "reading"
    if verdict.as_signal and verdict.status == "inconclusive":
        return "task"
    findings = [one for one in diagnosis.findings if one.severity != "note"] if diagnosis else []
    is_ours = made is not None and made.origin != OWN
    is_faulty = state.checks is not None and any(one.severity == "error" for one in state.checks.findings)
    is_faulty |= board_differs(state)
    if any(one.repairable for one in findings) and can_export(state):
        return "fix"
    if diagnosis is None and (is_faulty or verdict.is_misleading or verdict.status in {"broken", "degraded"}):
        return "diagnose"
    if verdict.status == "inconclusive" and not verdict.is_misleading:
        if any(side.recorded for side in state.session.sides):  # Further samples would have no dumps.
            return "read" if diagnosis else "diagnose"
        return "samples"
    if verdict.status == "sound" and not findings:
        if is_ours and can_export(state) and not board_differs(state):
            return "export"
        return "read" if diagnosis else "diagnose"
    # Tuning cannot help where the fault is in the input or on a board.
    if verdict.status != "sound" and can_map(state) and all(one.stage == "model" for one in findings):
        return "export" if made is not None and made.origin == "tune" and can_export(state) else "tune"
    return "read"
