"""Lists under Problems whatever keeps the window from storing its own files."""

from PySide6.QtCore import QObject

from ruyi.engine.support.errors import Problem
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_SOURCE = "storage"


class StorageNotices(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench, memory = bench, bench.memory
        self._told: tuple[Problem, ...] = ()
        title = self.tr("Store This &Window's Breakpoints and Tabs")
        # fmt: off
        bench.actions.add(Command("file.overwrite-memory", title, lambda: memory.flush(overwrite=True), "file/session",
                                  enabled=lambda _: memory.contested))
        # fmt: on
        memory.troubled.connect(self._report)
        bench.preferences.on_failure = self._report
        bench.store.subscribe(lambda _: self._report(), "problems")  # A new session clears them all.
        self._report()

    def _report(self) -> None:
        bench, problems = self._bench, []
        for error, loss in (
            (bench.preferences.failure, self.tr("The theme, layouts and recent projects are not stored: {0}")),
            (bench.memory.failure, self.tr("The layout, breakpoints and open tabs are not stored: {0}")),
        ):
            if error is not None:
                problems.append(Problem("warning", loss.format(error.cause), error.hint, error.path))
        bench.actions["file.overwrite-memory"].setVisible(bool(bench.memory.contested))
        if bench.memory.contested:
            cause = self.tr("Another window on this project has stored its own {0}, so this window's are not stored")
            hint = self.tr("To replace them, choose File > Store This Window's Breakpoints and Tabs.")
            problems.append(Problem("warning", cause.format(", ".join(bench.memory.contested)), hint))
        if (found := tuple(problems)) != bench.state.problems.get(_SOURCE, ()):
            bench.store.report(_SOURCE, found)
        for problem in found:
            if problem not in self._told:
                bench.window.statusBar().showMessage(str(problem), 15000)
        self._told = found
