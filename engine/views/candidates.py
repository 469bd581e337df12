"""The project's candidates as the window lists them, and the figures that set them side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.edgetpu import compiled_of
from ruyi.engine.formats.save import can_save
from ruyi.engine.project import Project
from ruyi.engine.project.building import build_mark
from ruyi.engine.project.candidates import (
    OWN,
    Candidate,
    Deleted,
    candidates_folder,
    carry_over,
    delete_candidate,
    remember_active,
    rename_candidate,
    restore_candidate,
    whole,
)
from ruyi.engine.project.settings import Settings, as_changes, create_project, save_changes
from ruyi.engine.session.candidates import Exported, export_candidate, replaced_beside
from ruyi.engine.session.judging import quick_verdict
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, so_far, watching
from ruyi.engine.support.writes import stamp_of
from ruyi.engine.views.remembering import carry_results_over, recall, remember
from ruyi.engine.views.results import Basis, basis_of
from ruyi.engine.views.state import State

__all__ = [
    "OWN", "Candidate", "Deleted", "Exported", "candidates_folder", "delete_candidate",
    "export_candidate", "remember_active", "rename_candidate", "replaced_beside", "restore_candidate", "whole",
]  # fmt: skip

BUILD = Candidate(None, phrase("Latest build"), "map", phrase("Mapped again whenever the settings change"))


@dataclass(frozen=True)
class Figures:
    """What does not apply to a model is None."""

    made_from: object = None
    verdict: Verdict | None = None
    size: int | None = None
    arena: int | None = None
    milliseconds: float | None = None
    failure: str = ""


def listed(state: State) -> list[Candidate]:
    """The mapper's build comes first, unless it is open and a saved candidate is its copy."""
    session = state.outermost.session
    if session is None:
        return []
    project = session.project
    has_build = project.candidate is None and session.candidate is not None and session.candidate.model.is_quantized
    shown = active(state) is BUILD if has_build else bool(project.calibration or project.config)
    return [*([BUILD] if shown else []), *state.outermost.candidates]


def active(state: State) -> Candidate | None:
    session, known = state.outermost.session, state.outermost.candidates
    if session is None or session.candidate is None:
        return None
    if path := session.project.candidate:
        return next((one for one in known if one.path == whole(path)), None)
    mark = build_mark(session.candidate.model)
    # An older index gives a repaired model the mark of the build that it was made from.
    return next((one for one in known if mark and one.build == mark and one.origin not in {"fix", "whatif"}), BUILD)


def can_export(state: State) -> bool:
    side = state.session.candidate if state.session and not state.callers else None
    return side is not None and not side.recorded and can_save(side.model) and not compiled_of(side.model)


def is_homeless(state: State) -> bool:
    """Candidates were made of loose files, so they are only among the user's data."""
    session = state.outermost.session
    return bool(session and not session.project.file and any(one.origin != OWN for one in state.outermost.candidates))


def project_from_loose(loose: Project, folder: Path, settings: Settings) -> Project:
    """A new project, with copies of the candidates and results that were made while its files were loose."""
    project = create_project(folder, settings)
    if not (loose.reference or loose.config) or loose.reference != settings.get(("models", "reference")):
        return project
    copies = carry_over(loose, project)
    carry_results_over(loose, project)
    if project.candidate and (copy := copies.get(whole(project.candidate))):
        return save_changes(project, as_changes(project, {("models", "candidate"): copy}))
    return project


def measure(
    session: Session, state: State, known: Mapping[Path | None, Figures], stores: bool, progress: Progress
) -> dict[Path | None, Figures]:
    """Each candidate that `known` has no current figures for. Those that are done are offered as it goes."""
    assert state.basis is not None
    found: dict[Path | None, Figures] = {}
    for one in listed(state):
        is_active = one == active(state)
        made_from = one.path and stamp_of(one.path), is_active
        if (figures := known.get(one.path)) is None or figures.made_from != made_from:
            try:
                with watching(None):  # The active one's verdict is the state's.
                    figures = _costs(session) if is_active else _figures(session, state.basis, one, stores, progress)
            except RuyiError as error:
                figures = Figures(failure=error.cause)
        found[one.path] = replace(figures, made_from=made_from)
        so_far(dict(found))
    return found


def _figures(session: Session, basis: Basis, one: Candidate, stores: bool, progress: Progress) -> Figures:
    from ruyi.engine.session.survey import survey

    other = Session.open(replace(session.project, candidate=one.path), progress)
    if one.path is None:
        if (built := other.build().current()) is None:
            return Figures()
        other = other.with_candidate(built)
    own = replace(basis, candidate=basis_of(other).candidate)
    other = own.session_for("verdict", other)
    verdict = recall(other, own, ["verdict"]).get("verdict") if stores else None
    if verdict is None and (other.samples is None or other.dumped_sample is not None):
        verdict = quick_verdict(other, progress)
    elif verdict is None:
        verdict = survey(other, progress)
        progress(phrase("Judging the result"), 0, 0)  # A survey answers Cancel with a part, which is no figure.
        if stores:
            remember(other, own, "verdict", verdict)
    return replace(_costs(other), verdict=verdict)


def _costs(session: Session) -> Figures:
    from ruyi.engine.interpreter.arena import estimate_arena, tflm_plan
    from ruyi.engine.mapper.target import load_target
    from ruyi.engine.simulator.cost import chip_names, estimate_cost

    if session.sides[-1].recorded:
        return Figures()
    model = session.sides[-1].model
    # A model that was read knows its own files, such as ONNX's external data. One that was mapped knows its sources.
    files = [*model.files] if model.path and model.path.absolute() in model.files else [model.path]
    stamps = [stamp_of(path) for path in files if path]
    figures = Figures(size=sum(stamp.size for stamp in stamps if stamp) or None)
    with skipping("estimating a candidate's cost", RuyiError):
        if model.format == "tflite":
            return replace(figures, arena=estimate_arena(model, tflm_plan(model)).needed)
        if (chip := model.notes.get("target")) in chip_names():
            return replace(figures, milliseconds=estimate_cost(model, load_target(chip)).milliseconds)
    return figures
