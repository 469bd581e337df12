"""Opening, mapping and closing: what replaces the session. Running and stepping are passed on."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.diagram import Diagram
from ruyi.engine.views.projects import Project
from ruyi.engine.views.results import Kept, is_current
from ruyi.engine.views.sessions import (
    Contents,
    Remapped,
    Session,
    as_last_built,
    contents_of,
    detached,
    drawn,
    project_of,
    read_again,
    remapped,
)
from ruyi.engine.views.state import State, Store
from ruyi.widgets.services.sample_runner import SampleRunner
from ruyi.widgets.services.stepper import Stepper
from ruyi.widgets.services.worker import Worker

FIRST_MAP = "first map"
"""The kind of the job that builds the candidate of a project that has just opened."""


class Controller(QObject):
    """A bad request leaves what was open as it was, and sets the state's `failure`."""

    noted = Signal(str)
    """Something worth a line in the status bar."""
    mapped = Signal(object)
    """Map has saved a candidate in this file, and the project names another."""

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self.remembers = True
        """Stored results are read."""
        self._ready = False
        self._openers: list[tuple[Callable[[Path], bool], Callable[[Path], None]]] = []
        self.open_together: Callable[[Sequence[Path]], bool] = lambda paths: False
        """A panel may take several files that hold no model; it returns True if it did."""
        runner = SampleRunner(store, worker, self)
        self.stepper = stepper = Stepper(store, worker, runner, self)
        # What any panel may ask for. The debugging panels go to `stepper` for the rest.
        self.show_sample = runner.show_sample
        self.edit_blob, self.discard_edits = runner.edit_blob, runner.discard_edits
        self.step, self.step_back = stepper.step, stepper.step_back
        self.seek, self.run_to_selected = stepper.seek, stepper.run_to_selected
        stepper.noted.connect(self.noted)
        worker.failed.connect(self._fail)

    @property
    def is_mapping(self) -> bool:
        return not {"map", FIRST_MAP}.isdisjoint(self._worker.jobs)

    def add_opener(self, accepts: Callable[[Path], bool], open_path: Callable[[Path], None]) -> None:
        """Let a panel take a kind of file that is opened by itself. `accepts` runs on the UI thread."""
        self._openers.append((accepts, open_path))

    def open_paths(self, paths: Sequence[Path], *, as_samples: bool = False) -> None:
        """A project, or loose files, which may join what is open."""
        if len(paths) > 1 and self.open_together(paths):
            return
        for accepts, open_path in self._openers if len(paths) == 1 else ():
            if accepts(paths[0]):
                open_path(paths[0])
                return
        session = self._store.state.session
        self._open(partial(project_of, paths, session, as_samples=as_samples))

    def open_project(self, project: Project) -> None:
        self._open(lambda: project)

    def reload(self) -> None:
        if session := self._store.state.session:
            self._open(partial(read_again, session))

    def close(self) -> None:
        self._worker.drop()
        self._store.update(**self._blank_state() | {"breakpoints": (), "watches": (), "kept": {}, "candidates": ()})

    def change_session(self, title: str, change: Callable[[Session, Progress], Session]) -> None:
        """Make another session of this one on the worker, such as with a new candidate, and run the same sample."""
        if self._store.state.callers:
            self._fail(RuyiError(self.tr("this cannot be done inside a subgraph"), self.tr("Step out of it first.")))
        elif session := self._store.state.session:
            adopt = partial(self._adopt, same_project=True)
            self._worker.submit("session", title, lambda progress: drawn(change(session, progress), progress), adopt)

    def map(self, target: str | None = None) -> None:
        """Build the candidate afresh, for another target if one is named."""
        if (session := self._store.state.outermost.session) is None:
            return

        def go_on(made: Remapped) -> None:
            now = self._store.state.outermost.session
            if now and now.project.candidate is None and now.reference.model is session.reference.model:
                # The project follows the mapper, and goes on doing so. The saved copy keeps this version.
                self.stepper.step_out(0)
                self.change_session(self.tr("Mapping"), lambda *_: made.session)
            elif made.saved is not None:
                self.mapped.emit(made.saved.path)

        def done(made: Remapped) -> None:
            self._worker.when_free(partial(go_on, made))

        self._worker.start("map", self.tr("Mapping"), partial(remapped, target, detached(session)), done, lasting=True)
        self._worker.drop(FIRST_MAP)

    def run(self) -> None:
        """To the next breakpoint or the end, once the session has been prepared and mapped."""
        state = self._store.state
        session = state.session if state.position is None and not state.callers else None
        was_stopped = "map" not in state.problems and FIRST_MAP not in self._worker.jobs
        if session and (not self._ready or (session.needs_mapping and was_stopped)):
            self._prepare(session, may_map=True)
        else:
            self.stepper.run()

    def _open(self, find: Callable[[], Project]) -> None:
        def job(progress: Progress) -> tuple[Session, Diagram]:
            return drawn(Session.open(find(), progress), progress)

        self._worker.drop("session")
        self._worker.submit("open", self.tr("Opening"), job, self._adopt)

    def _blank_state(self) -> dict[str, object]:
        return vars(State()) | self._store.state.lasting

    def _adopt(self, opened: tuple[Session, Diagram], same_project: bool = False) -> None:
        session, diagram = opened
        # Whatever is still on its way, from any panel, belongs to the session before.
        self._worker.drop_all_but("open")
        self._worker.drop(FIRST_MAP)
        self._ready = False
        has_layers = any(card.tensor is None for card in diagram.cards)
        values = {"session": session, "diagram": diagram, "selected": 0 if has_layers else None}
        self._prepare(session, may_map=not same_project)
        self._store.update(**self._blank_state() | values | {"sample": self._store.state.sample * same_project})

    def _prepare(self, session: Session, may_map: bool) -> None:
        def ready(contents: Contents) -> None:
            self._ready = contents.obstacle is None
            sample = self._store.state.sample if contents.dumped_sample is None else contents.dumped_sample
            sample = sample if sample < len(contents.samples or ()) else 0
            problems = {**self._store.state.problems, "session": contents.problems}
            kept = dict(self._store.state.kept)
            for name, result in contents.recalled.items():
                if name not in kept or not is_current(kept[name], name, contents.basis):
                    kept[name] = Kept(result, contents.basis)
            self._store.update(
                kept=kept,
                candidates=contents.candidates,
                samples=contents.samples,
                labels=contents.labels,
                sample=sample,
                problems=problems,
                failure=contents.obstacle,
                basis=contents.basis,
            )
            if self._ready and may_map and session.needs_mapping:
                self._map_first(session)
            elif self._ready and (contents.samples or any(side.recorded for side in session.sides)):
                self.show_sample(sample)

        self._worker.submit("prepare", self.tr("Preparing"), partial(contents_of, session, self.remembers), ready)

    def _map_first(self, session: Session) -> None:
        """The last build is taken if it still holds. Otherwise the reference can be looked at while it is mapped."""

        def refused(error: RuyiError) -> None:
            self._store.report("map", error.problems)
            self.show_sample(self._store.state.sample)

        def mapped(made: tuple[Session, Diagram]) -> None:
            self.stepper.step_out(0)
            self._adopt(made, same_project=True)

        def looked(found: tuple[Session, Diagram] | None) -> None:
            if found is not None:
                mapped(found)
                return
            own = detached(session)
            self._worker.start(
                FIRST_MAP,
                title,
                lambda p: drawn(own.mapped(p, force=True), p),
                mapped,
                refused,
                lasting=True,
                awaited=True,
            )
            self.show_sample(self._store.state.sample)

        title = self.tr("Mapping")
        self._worker.submit("session", title, partial(as_last_built, session), looked, refused)

    def _fail(self, error: RuyiError) -> None:
        self._store.update(failure=error)
