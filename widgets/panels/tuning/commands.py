"""The Tune command, and what can be done with its result. They exist before the panel does."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from ruyi.engine.support.progress import Progress
from ruyi.engine.views.sessions import Session, can_map
from ruyi.widgets.file_dialogs import ask_destination
from ruyi.widgets.panels.tuning.recipes import recipe_command
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # The search is imported by the job, to keep the start quick.
    from ruyi.engine.views.tuning import Goal, Point, Tuning


class TuningCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self.goal: Goal | None = None
        """None is the usual one."""
        # fmt: off
        bench.actions.add(Command("build.tune", self.tr("T&une"), self.tune, "build/map", (), "tune", self.tr("Tune"),
                                  lambda state: can_map(state) and "tuning" not in state.running))
        # fmt: on
        bench.actions.add(recipe_command(bench))

    def tune(self) -> None:
        bench, goal = self._bench, self.goal

        def work(session: Session, progress: Progress) -> "Tuning":
            from ruyi.engine.views.tuning import tune_for

            return tune_for(goal, session, progress)

        bench.show_panel("tuning")
        bench.analyses.start("tuning", self.tr("Tuning"), work, self._load, keeps_part=True)

    def take(self, point: "Point") -> None:
        from ruyi.engine.views.tuning import with_point

        if tuning := self._bench.state.tuning:
            title = self.tr("Quantizing")
            self._bench.analyses.start("tuning", title, lambda now, _: with_point(now, tuning, point), self._load)

    def _load(self, tuning: "Tuning") -> None:
        self._bench.show_panel("tuning")
        self._bench.candidates.adopt(tuning.model.path)

    def choose_destination(self) -> None:
        state, title = self._bench.state, self.tr("Save the Tuned Model")
        path = state.tuning and state.tuning.model.path
        if path and (chosen := ask_destination(self._bench.window, title, state.folder / path.name, f"*{path.suffix}")):
            self.save_as(chosen)

    def save_as(self, path: Path) -> None:
        from ruyi.engine.views.tuning import write_tuned

        def done(_: "Tuning") -> None:
            bench.controller.noted.emit(self.tr("Saved {0}").format(path))

        bench, state = self._bench, self._bench.state
        if (session := state.session) and (tuning := state.tuning):
            title = self.tr("Saving")
            bench.worker.submit(
                "save tuned", title, lambda _: write_tuned(session, tuning.tuned, tuning.target, path), done
            )
