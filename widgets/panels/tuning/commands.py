"""The Tune command and its last result. They exist before the panel does."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from ruyi.engine.analysis.tuning.job import USUAL_SHARE, USUAL_TARGET_DB, Goal
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_destination
from ruyi.widgets.services.actions import Command
from ruyi.widgets.services.controller import can_map
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # Imported on the worker, to keep start-up quick.
    from ruyi.engine.session.tuning import Tuning

_STATUS_MILLISECONDS = 15_000


class TuningCommands(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self.goal = Goal(USUAL_SHARE, USUAL_TARGET_DB)
        self.tuning: Tuning | None = None
        self._source: Path | None = None
        """The reference that `tuning` is of."""
        title = self.tr("Tune")
        bench.actions.add(Command("build.tune", self.tr("T&une"), self.tune, "build/map", (), "tune", title, can_map))
        bench.store.subscribe(self._follow, "session")

    @property
    def is_in_project(self) -> bool:
        """Whether the project's file names the tuned model as its candidate."""
        from ruyi.engine.session.tuning import is_candidate

        project = self._bench.projects.current
        return project is not None and self.tuning is not None and is_candidate(project, self.tuning)

    def tune(self) -> None:
        bench, goal = self._bench, self.goal
        bench.controller.stepper.step_out(0)
        if (session := bench.state.session) is None:
            return

        def job(progress: Progress) -> "Tuning":
            from ruyi.engine.session.tuning import tune_session

            return tune_session(session, goal, None, progress)

        def done(tuning: "Tuning") -> None:
            self.tuning, self._source = tuning, session.reference.model.path
            self.changed.emit()
            bench.show_panel("tuning")
            bench.controller.stepper.step_out(0)
            bench.controller.change_session(self.tr("Loading the tuned model"), lambda now, _: _with(now, tuning))

        bench.show_panel("tuning")
        bench.worker.submit("tune", self.tr("Tuning"), job, done)

    def use_in_project(self) -> None:
        if self.tuning is not None:
            self._bench.projects.change({("models", "candidate"): self.tuning.model.path})

    def choose_destination(self) -> None:
        if (project := self._bench.projects.current) and self.tuning and (path := self.tuning.model.path):
            title, suggestion = self.tr("Save the Tuned Model"), project.folder / path.name
            chosen = ask_destination(self._bench.window, title, suggestion, f"*{path.suffix}")
            if chosen:
                self.save_as(chosen)

    def save_as(self, path: Path) -> None:
        session, tuning = self._bench.state.session, self.tuning

        def job(_: Progress) -> "Tuning":
            from ruyi.engine.session.tuning import write_tuned

            if session is None or tuning is None:
                raise RuyiError(self.tr("nothing has been tuned"), self.tr("Choose Build > Tune first."))
            return write_tuned(session, tuning.tuned, tuning.target, path)

        def done(saved: "Tuning") -> None:
            self.tuning = saved
            self.changed.emit()
            self._bench.window.statusBar().showMessage(self.tr("Saved {0}").format(path), _STATUS_MILLISECONDS)

        self._bench.worker.submit("save tuned", self.tr("Saving"), job, done)

    def _follow(self, _: Changes) -> None:
        state = self._bench.state
        session = state.callers[0].session if state.callers else state.session
        if self.tuning is not None and (session is None or session.reference.model.path != self._source):
            self.tuning = None
            self.changed.emit()


def _with(session: Session, tuning: "Tuning") -> Session:
    from ruyi.engine.session.tuning import with_tuned

    return with_tuned(session, tuning)
