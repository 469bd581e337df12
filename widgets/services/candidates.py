"""Switching between the project's candidates, and renaming, deleting and undoing. Each is saved at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from ruyi.engine.views.candidates import (
    Candidate,
    Deleted,
    active,
    candidates_folder,
    delete_candidate,
    listed,
    remember_active,
    rename_candidate,
    restore_candidate,
    whole,
)
from ruyi.engine.views.projects import Project
from ruyi.engine.views.sessions import candidates_of
from ruyi.engine.views.state import Changes, Store
from ruyi.widgets.parts.text import localized
from ruyi.widgets.services.controller import Controller
from ruyi.widgets.services.projects import Projects
from ruyi.widgets.services.worker import Worker

Result = TypeVar("Result")


@dataclass(frozen=True)
class Undoable:
    title: str
    undo: Callable[[], object]


class Candidates(QObject):
    history_changed = Signal()

    def __init__(self, store: Store, worker: Worker, controller: Controller, projects: Projects) -> None:
        super().__init__(projects)
        self.history: list[Undoable] = []
        self._store, self._worker, self._controller, self._projects = store, worker, controller, projects
        self._folder: Path | None = None
        self._count = 0
        store.subscribe(self._follow, "session")
        controller.mapped.connect(self.adopt)

    def adopt(self, path: Path | None) -> None:
        """Go on with one that a job has just saved, unless another project has opened since."""
        if path is not None and path.parent == self._folder:
            self._controller.noted.emit(self.tr("Saved {0}").format(path))
            self._switch(path, self.tr("Go back from {0}").format(path.name))

    def choose(self, candidate: Candidate) -> None:
        if self._store.state.outermost.basis is not None and candidate != active(self._store.state):
            self._switch(candidate.path, self.tr("Go back from {0}").format(localized(candidate.name)))

    def rename(self, candidate: Candidate, name: str) -> None:
        def set_name(text: str, then: Callable[[None], object]) -> None:
            self._change(lambda project: rename_candidate(project, candidate.path, text), then)

        def done(_: None) -> None:
            self._note(self.tr("Rename {0} back").format(name), partial(set_name, candidate.name, lambda _: None))

        if name and name != candidate.name:
            set_name(name, done)

    def successor(self, candidate: Candidate) -> Candidate | None:
        """What takes its place if it is deleted while it is active: its parent, or else the first of the others."""
        others = [one for one in listed(self._store.state) if one.path != candidate.path]
        return next((one for one in others if candidate.parent and one.path == candidate.parent), None) or next(
            iter(others), None
        )

    def delete(self, candidate: Candidate) -> None:
        project, successor = self._projects.current, self.successor(candidate)
        is_named = bool(project and project.candidate and whole(project.candidate) == candidate.path)

        def restored(back: Candidate) -> None:
            if is_named:
                self._open(back.path)

        def done(deleted: Deleted) -> None:
            undo = partial(self._change, lambda now: restore_candidate(now, deleted), restored)
            self._note(self.tr("Bring {0} back").format(candidate.name), undo)

        def remove() -> None:
            now = self._projects.current
            # The project may have stayed as it was, as when its file had changed on disk.
            if now and not (now.candidate and whole(now.candidate) == candidate.path):
                self._change(lambda now: delete_candidate(now, candidate), done)

        if is_named:
            self._open(successor.path if successor else None)
        self._worker.when_free(remove)

    def undo(self) -> None:
        if self.history:
            self.history.pop().undo()
            self.history_changed.emit()

    def _switch(self, path: Path | None, undoing: str) -> None:
        if (project := self._projects.current) is None:
            return
        self._controller.stepper.step_out(0)

        def go(_: None) -> None:
            self._note(undoing, partial(self._open, project.candidate))
            self._open(path)

        self._change(remember_active, go)

    def _open(self, path: Path | None) -> None:
        if (project := self._projects.current) and project.file:
            self._projects.change({("models", "candidate"): path})
        elif project:
            self._projects.open_project(replace(project, candidate=path))

    def _change(self, job: Callable[[Project], Result], then: Callable[[Result], object]) -> None:
        """The list is read again afterwards. Quick changes must all be made, so each is a request of its own kind."""

        def work(_: object) -> tuple[Result, tuple[Candidate, ...]]:
            assert project is not None
            return job(project), candidates_of(project).candidates

        def done(found: tuple[Result, tuple[Candidate, ...]]) -> None:
            self._store.update(candidates=found[1])
            then(found[0])

        if project := self._projects.current:
            self._count += 1
            self._worker.submit(f"candidates {self._count}", self.tr("Saving"), work, done)

    def _note(self, title: str, undo: Callable[[], object]) -> None:
        self.history.append(Undoable(title, undo))
        self.history_changed.emit()

    def _follow(self, _: Changes) -> None:
        session = self._store.state.outermost.session
        if (folder := candidates_folder(session.project) if session else None) != self._folder:
            self._folder, self.history = folder, []
            self.history_changed.emit()
