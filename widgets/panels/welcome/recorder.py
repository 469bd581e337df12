"""Adds runs to the project's history, whether or not its panel is open."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.comparison import Comparison
from ruyi.engine.views.history import record_run
from ruyi.engine.views.sessions import Session
from ruyi.engine.views.state import Changes
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


class HistoryRecorder(QObject):
    """Browsing the samples adds nothing: only a new session's first result, Run, and a comparison of all do."""

    recorded = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self._due = False
        self._session: Session | None = None
        self._overall: Comparison | None = None
        """The last that was recorded. It comes back after a reload, and is no new run."""
        bench.store.subscribe(self._follow, "session", "overall")
        bench.worker.busy_changed.connect(self._record_when_idle)
        bench.actions["debug.run"].triggered.connect(self._expect_run)
        title, show = self.tr("&History of Runs"), partial(bench.show_panel, "history")
        bench.actions.add(Command("debug.history", title, show, "debug/last", icon="history"))

    def _expect_run(self) -> None:
        self._due = True

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if "session" in changed and not state.callers and state.session is not self._session:
            self._session, self._due = state.session, True
        if "overall" in changed and (overall := state.overall) and overall is not self._overall:
            self._overall = overall
            self._record(overall, "")

    def _record_when_idle(self) -> None:
        state = self._bench.state
        if self._due and not self._bench.worker.busy and state.outcome and state.comparison and not state.outcome.edits:
            self._due, stimulus = False, state.outcome.run.stimulus
            self._record(state.comparison, stimulus.name if stimulus else "")

    def _record(self, comparison: Comparison, sample: str) -> None:
        bench = self._bench
        if (session := bench.state.session) and bench.memory.enabled and not bench.state.callers:
            job = partial(record_run, session, bench.state.samples, comparison, sample)
            bench.io.run(job, lambda _: self.recorded.emit(), self._warn)

    def _warn(self, error: RuyiError) -> None:
        message = self.tr("This run is not in the history: {0}").format(error.cause)
        self._bench.store.report("history", (Problem("warning", message, error.hint, error.path),))
