"""Opening, mapping, running and stepping: each asks the worker, and puts its answer into the state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from ruyi.engine.analysis.comparison import Comparison
from ruyi.engine.debugger.diagram import Diagram, diagram_of
from ruyi.engine.debugger.outcome import Outcome, pause_at, run_sample
from ruyi.engine.debugger.project import Project
from ruyi.engine.debugger.session import Run, Session
from ruyi.engine.debugger.state import State, Store
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.kernels.compiled import warm_up
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.widgets.worker import Worker


@dataclass(frozen=True)
class _Contents:
    """What a session loads on demand, fetched on the worker."""

    samples: SampleSet | None
    labels: tuple[str, ...]
    problems: tuple[Problem, ...]
    obstacle: RuyiError | None
    """Why it cannot run."""


def _drawn(session: Session, progress: Progress) -> tuple[Session, Diagram]:
    return session, diagram_of(session.sides[-1].model.graph, progress)


def _contents(session: Session, progress: Progress) -> _Contents:
    warm_up(progress)
    samples, labels, problems, obstacle = None, tuple[str, ...](), session.problems, None
    try:
        labels = session.labels
    except RuyiError as error:
        problems += error.problems
    try:
        samples = session.samples
        for side in session.sides:
            side.require_runnable()
    except RuyiError as error:
        obstacle = error
    return _Contents(samples, labels, problems, obstacle)


class Controller(QObject):
    """A bad request leaves what was open as it was, and sets the state's `failure`."""

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self._heading_for: int | None = None
        """The position that was last asked for, so that quick steps add up."""
        self._ready = False
        self._openers: list[tuple[Callable[[Path], bool], Callable[[Path], None]]] = []
        worker.failed.connect(self._fail)
        worker.cancelled.connect(self._forget_requests)

    def add_opener(self, accepts: Callable[[Path], bool], open_path: Callable[[Path], None]) -> None:
        """Let a panel take a kind of file that is opened by itself. `accepts` runs on the UI thread."""
        self._openers.append((accepts, open_path))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A project, or loose files, which may join what is open."""
        for accepts, open_path in self._openers if len(paths) == 1 else ():
            if accepts(paths[0]):
                open_path(paths[0])
                return
        session = self._store.state.session

        def find() -> Project:
            from ruyi.engine.debugger.opening import open_project

            return open_project(paths, session.project if session else None)

        self._open(find)

    def open_project(self, project: Project) -> None:
        self._open(lambda: project)

    def reload(self) -> None:
        if session := self._store.state.session:
            if session.project.file:
                self.open_paths([session.project.file])
            else:
                self.open_project(session.project)

    def close(self) -> None:
        self._worker.drop()
        self._forget_requests()
        self._store.update(**self._blank_state())

    def change_session(self, title: str, change: Callable[[Session, Progress], Session]) -> None:
        """Make another session of this one on the worker, such as with a new candidate, and run the same sample."""
        if session := self._store.state.session:
            adopt = partial(self._adopt, same_project=True)
            self._worker.submit("session", title, lambda progress: _drawn(change(session, progress), progress), adopt)

    def map(self, target: str | None = None) -> None:
        """Build the candidate afresh, for another target if one is named."""

        def mapped(session: Session, progress: Progress) -> Session:
            warm_up(progress)
            project = replace(session.project, target=target or session.project.target)
            return replace(session, project=project).mapped(progress, force=True)

        self.change_session(self.tr("Mapping"), mapped)

    def run(self) -> None:
        """Go on to the end if paused, and otherwise run the sample again."""
        state = self._store.state
        if state.position is not None:
            self.seek(len(state.layers))
        elif state.session and (not self._ready or (state.session.needs_mapping and "map" not in state.problems)):
            self._prepare(state.session, may_map=True)
        else:
            self.show_sample(state.sample)

    def show_sample(self, index: int) -> None:
        state = self._store.state
        if (session := state.session) and 0 <= index < len(state.samples or [None]):
            self._store.update(sample=index)
            self._worker.submit(
                "run", self.tr("Running"), lambda _: run_sample(session, index), self._ran, self._no_run
            )

    def compare_all(self) -> None:
        def done(comparison: Comparison) -> None:
            self._store.report("overall", comparison.problems)
            self._store.update(overall=comparison, tabulate_all=True)

        if session := self._store.state.session:
            self._worker.submit("overall", self.tr("Comparing"), session.compare_all, done, keeps_part=True)

    def step(self) -> None:
        """From a finished run, it starts again with the first layer."""
        self.seek((self._heading_for or 0) + 1)

    def step_back(self) -> None:
        self.seek((len(self._store.state.layers) if self._heading_for is None else self._heading_for) - 1)

    def run_to_selected(self) -> None:
        if (selected := self._store.state.selected) is not None:
            self.seek(selected + 1)

    def seek(self, position: int) -> None:
        """Go forward or back until this many layers have run, and select the last of them."""
        state = self._store.state
        session, outcome, count = state.session, state.outcome, len(state.layers)
        if session is None or outcome is None or not 0 <= position <= count or not count:
            return
        stop = self._heading_for = None if position == count else position

        def arrived(paused: Run) -> None:
            if self._store.state.outcome is outcome:
                paused_run = None if stop is None else paused
                self._store.update(position=stop, paused=paused_run, selected=max(position - 1, 0), focus=None)

        self._worker.submit("seek", self.tr("Stepping"), lambda _: pause_at(session, outcome.run, position), arrived)

    def _open(self, find: Callable[[], Project]) -> None:
        def job(progress: Progress) -> tuple[Session, Diagram]:
            return _drawn(Session.open(find(), progress), progress)

        self._worker.drop("session")
        self._worker.submit("open", self.tr("Opening"), job, self._adopt)

    def _blank_state(self) -> dict[str, object]:
        state = self._store.state
        return vars(State(theme=state.theme, overlay=state.overlay))

    def _adopt(self, drawn: tuple[Session, Diagram], same_project: bool = False) -> None:
        session, diagram = drawn
        # Whatever is still on its way, from any panel, belongs to the session before.
        self._worker.drop_all_but("open")
        self._heading_for, self._ready = None, False
        has_layers = any(card.tensor is None for card in diagram.cards)
        values = {"session": session, "diagram": diagram, "selected": 0 if has_layers else None}
        self._prepare(session, may_map=not same_project)
        self._store.update(**self._blank_state() | values | {"sample": self._store.state.sample * same_project})

    def _prepare(self, session: Session, may_map: bool) -> None:
        def ready(contents: _Contents) -> None:
            self._ready = contents.obstacle is None
            sample = self._store.state.sample if self._store.state.sample < len(contents.samples or ()) else 0
            problems = {**self._store.state.problems, "session": contents.problems}
            self._store.update(
                samples=contents.samples,
                labels=contents.labels,
                sample=sample,
                problems=problems,
                failure=contents.obstacle,
            )
            if self._ready and may_map and session.needs_mapping:
                self._map_first(session)
            elif self._ready and (contents.samples or any(side.dump is not None for side in session.sides)):
                self.show_sample(sample)

        self._worker.submit("prepare", self.tr("Preparing"), partial(_contents, session), ready)

    def _map_first(self, session: Session) -> None:
        def refused(error: RuyiError) -> None:
            self._store.report("map", error.problems)
            self.show_sample(self._store.state.sample)

        adopt = partial(self._adopt, same_project=True)
        self._worker.submit("session", self.tr("Mapping"), lambda p: _drawn(session.mapped(p), p), adopt, refused)

    def _ran(self, outcome: Outcome) -> None:
        state, comparison = self._store.state, outcome.run.comparison
        selected = state.selected
        if state.outcome is None and not selected and comparison and comparison.first_departure:
            selected = state.layer_of(comparison.first_departure.pair.candidate)
        self._heading_for = None
        problems = {**state.problems, "run": outcome.problems}
        self._store.update(
            outcome=outcome, position=None, paused=None, selected=selected, problems=problems, failure=None
        )

    def _no_run(self, error: RuyiError) -> None:
        self._heading_for = None
        self._store.update(outcome=None, position=None, paused=None, failure=error)

    def _fail(self, error: RuyiError) -> None:
        self._store.update(failure=error)

    def _forget_requests(self) -> None:
        state = self._store.state
        self._heading_for = state.position
        if state.outcome:
            self._store.update(sample=state.outcome.sample)
