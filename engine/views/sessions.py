"""Opening a session and running its samples: the jobs behind the window's controller."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.formats.edgetpu import compiled_of
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.load import MODEL_SUFFIXES, load_model
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Blob
from ruyi.engine.project import Project
from ruyi.engine.project.building import is_build, project_target
from ruyi.engine.project.candidates import Candidate, own_candidate, read_candidates
from ruyi.engine.project.settings import Key, settings_of
from ruyi.engine.session.candidates import in_users_format, mapping_summary, save_candidate
from ruyi.engine.session.edits import Edits, with_edit
from ruyi.engine.session.outcome import Outcome, run_sample
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.diagram import Diagram, diagram_of
from ruyi.engine.views.remembering import recall
from ruyi.engine.views.results import Basis, ResultName, basis_of
from ruyi.engine.views.state import Focus, State

__all__ = ["Blob", "Edits", "Outcome", "SampleSet", "Session", "in_users_format", "run_sample"]

_LONGEST_RUN_AHEAD = 0.5
BlobChange = tuple[int, Callable[[Blob], Array]]
"""A tensor, and what makes its new stored values."""


@dataclass(frozen=True)
class Contents:
    """What a session loads on demand."""

    samples: SampleSet | None
    labels: tuple[str, ...]
    problems: tuple[Problem, ...]
    obstacle: RuyiError | None
    """Why it cannot run."""
    dumped_sample: int | None
    basis: Basis
    candidates: tuple[Candidate, ...]
    recalled: Mapping[ResultName, object]
    """Stored results that hold for this basis."""


@dataclass(frozen=True)
class Listing:
    candidates: tuple[Candidate, ...]
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class Remapped:
    session: Session
    saved: Candidate | None
    """None where a `.cfg` asks only for a check."""


class RunAhead:
    """A sample's outcome, made before it is asked for. Only the session's own thread may use it."""

    def __init__(self) -> None:
        self._ready: dict[tuple[Session, int], Outcome] = {}
        self._seconds = math.inf

    def prepare(self, session: Session, index: int) -> None:
        """A slow model is left alone: its run would hold up whatever is asked next, and its traces are large."""
        if self._seconds <= _LONGEST_RUN_AHEAD:
            self._ready = {(session, index): self.take(session, index)}

    def take(self, session: Session, index: int) -> Outcome:
        outcome, self._ready = self._ready.get((session, index)), {}
        if outcome is None:
            began = time.monotonic()
            outcome = run_sample(session, index)
            self._seconds = time.monotonic() - began
        return outcome


def project_of(paths: Sequence[Path], beside: Session | None, *, as_samples: bool = False) -> Project:
    """A project's own, or one of loose files, which may join those that are open."""
    from ruyi.engine.project.opening import open_project, with_samples

    if beside is None:
        return open_project(paths)
    earlier = beside.project
    project = with_samples(earlier, paths) if as_samples else open_project(paths, earlier)
    was_mapped = beside.candidate is not None and is_build(beside.candidate.model)
    has_new_samples = project.reference == earlier.reference and project.samples != earlier.samples
    has_new_samples &= "samples" in project.dropped
    if was_mapped and has_new_samples and not (project.candidate or project.calibration or project.config):
        return project.with_dropped(calibration=earlier.samples)  # The new ones are to try that candidate on.
    return project


def read_again(session: Session) -> Project:
    file = session.project.file
    return keeping_dropped(project_of([file], session), session.project) if file else session.project


def keeping_dropped(project: Project, earlier: Project, changes: Iterable[Key] = ()) -> Project:
    """Or the verdict on the project's own files would pass for the one that was asked for. An edit overrules them."""
    edited = {key[-1] for key in changes if key[-2:] in settings_of(project)}
    if project.configuration == earlier.configuration:
        edited |= {name for name, one in earlier.dropped.items() if getattr(project, name) != one.in_file}
    edited |= {"truth"} if "samples" in edited else set()
    kept = {name: one.value for name, one in earlier.dropped.items() if name not in edited}
    return project.with_dropped(**{name: value for name, value in kept.items() if name != "board" or value.exists()})


def drawn(session: Session, progress: Progress) -> tuple[Session, Diagram]:
    return session, diagram_of(session.sides[-1].model.graph, progress)


def as_last_built(session: Session, progress: Progress) -> tuple[Session, Diagram] | None:
    """None unless the mapper's last candidate still holds."""
    model = session.build().current()
    return None if model is None else drawn(session.with_candidate(model), progress)


def candidates_of(project: Project) -> Listing:
    """A damaged or newer index is reported and left alone, and the project opens without it."""
    try:
        return Listing(read_candidates(project))
    except RuyiError as error:
        return Listing((own_candidate(project.candidate),) if project.candidate else (), (error.as_skipped(),))


def contents_of(session: Session, recalls: bool, progress: Progress) -> Contents:
    samples, labels, problems, obstacle = None, tuple[str, ...](), session.problems, None
    dumped_sample = None
    try:
        labels = session.labels
    except RuyiError as error:
        problems += error.problems
    try:
        samples = session.samples
        problems = tuple(dict.fromkeys((*problems, *(samples.problems if samples else ()))))
        for side in session.sides:
            side.require_runnable()
        dumped_sample = session.dumped_sample
    except RuyiError as error:
        obstacle = error
    basis, listing = basis_of(session), candidates_of(session.project)
    recalled = recall(session, basis) if recalls and not session.needs_mapping else {}
    problems += listing.problems
    return Contents(samples, labels, problems, obstacle, dumped_sample, basis, listing.candidates, recalled)


def detached(session: Session) -> Session:
    """The same session with interpreters and sample readers of its own, for another thread."""
    return replace(
        session, reference=session.reference.fresh(), candidate=session.candidate and session.candidate.fresh()
    )


def can_map(state: State) -> bool:
    reference = state.session.reference if state.session else None
    return reference is not None and not reference.recorded and not reference.model.is_quantized


def remapped(target: str | None, session: Session, progress: Progress) -> Remapped:
    """With the candidate built afresh, for another target if one is named, and saved as a version."""
    project = replace(session.project, target=target or session.project.target)
    session = in_users_format(replace(session, project=project))
    built = session.mapped(progress, force=True)
    if built.candidate is None or built.candidate is session.candidate:
        return Remapped(built, None)
    name = phrase("Mapped for {0}", project_target(session.project).name)
    return Remapped(built, save_candidate(session, built.candidate.model, "map", name, mapping_summary(session)))


def run_with_changes(session: Session, before: Outcome, edits: Edits, changes: Sequence[BlobChange]) -> Outcome:
    """Each change sees the values that those before it led to."""
    outcome, unedited = before, before.unedited or before.run
    for tensor, change in changes:
        edits = with_edit(outcome.shown.graph, edits, tensor, change(outcome.shown[tensor]))
        outcome = run_sample(session, before.sample, edits, unedited)
    return outcome if changes else run_sample(session, before.sample, edits, unedited)


def selection_after(state: State, outcome: Outcome) -> tuple[int | None, Focus | None]:
    """A session's first run selects where it goes wrong. Later ones leave the user's selection."""
    comparison = outcome.run.comparison
    selected, focus = state.selected, state.focus
    if state.outcome is None and not selected and comparison and comparison.first_departure:
        selected = state.layer_of(comparison.first_departure.pair.candidate)
    elif state.outcome is None and not selected and state.layers:  # A dump may lack the first layers.
        held = (layer.index for layer in state.layers if any(t in outcome.shown for t in layer.outputs))
        selected = next(held, selected) if state.session and state.session.sides[-1].recorded else selected
    if not state.layers and focus is None:  # Dumps without a model have only tensors.
        rows = [comparison.first_departure, *comparison.layers] if comparison else []
        tensor = next((row.pair.candidate for row in rows if row), next(iter(outcome.shown.arrays), None))
        focus = None if tensor is None else Focus(tensor)
    return selected, focus


def would_join(session: Session | None, paths: Sequence[Path]) -> bool:
    """Whether opening these files makes one model the partner of the loose one that is open."""
    if session is None or session.project.file or session.project.candidate or session.project.config:
        return False
    return len(paths) == 1 and paths[0].suffix.lower() in MODEL_SUFFIXES and paths[0] != session.project.reference


def is_unrelated(session: Session, path: Path) -> bool:
    other = load_model(path, input_shapes=session.project.input_shapes, signature=session.project.signature)
    if compiled_of(other) or compiled_of(session.reference.model):  # Its layers are inside one op.
        return False
    return not Comparator(session.reference.model.graph, other.graph).pairing.related
