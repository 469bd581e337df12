"""The open session's findings, and the commands that make and use them. It exists before the panel does."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.file_dialogs import ask_destination, ask_file
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # The rules are imported on the worker, to keep start-up quick.
    from ruyi.engine.analysis.diagnosis import Finding
    from ruyi.engine.analysis.sensitivity.effect import Effects
    from ruyi.engine.session.diagnosis.diagnosing import Diagnosis

_STATUS_MILLISECONDS = 15_000


def _is_open(state: State) -> bool:
    return state.session is not None


class DiagnosisCommands(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self.diagnosis: Diagnosis | None = None
        self.effects: Effects | None = None
        self.ran = False
        """False while the findings are only those that need no data."""
        self._checked: Session | None = None
        self._fixed: Session | None = None
        self._pointed_out: tuple[Path | None, ...] = ()
        """The models whose faults brought the panel forward. A what-if on them must not do so again."""
        bench.store.subscribe(self._follow, "session", "outcome", "problems")
        command = partial(Command, menu="tools/diagnose", enabled=_is_open)
        bench.actions.add(
            command(
                "diagnosis.run",
                self.tr("&Diagnose"),
                self.diagnose,
                shortcuts=("Ctrl+D",),
                icon="stethoscope",
                toolbar=self.tr("Diagnose"),
            ),
            command("diagnosis.sent", self.tr("Diagnose the &Sent Input…"), self._choose_sent),
            command("diagnosis.report", self.tr("Save &Report…"), self._choose_report, icon="file-chart-outline"),
        )

    def diagnose(self, sent: Path | None = None) -> None:
        """`sent` is the first sample as the application gave it to the model."""
        if (session := self._bench.state.session) is None:
            return

        def job(progress: Progress) -> tuple["Diagnosis", "Effects | None"]:
            from ruyi.engine.session.diagnosis.diagnosing import diagnose, measure_effects

            return diagnose(session, progress, sent), measure_effects(session, progress)

        def done(answer: tuple["Diagnosis", "Effects | None"]) -> None:
            self._show(*answer, ran=True)
            self._bench.store.report("diagnosis", answer[0].problems)
            self._bench.show_panel("findings")

        self._bench.worker.submit("diagnose", self.tr("Diagnosing"), job, done)

    def fix(self, finding: "Finding") -> None:
        """Go on with a repaired copy of the candidate, and diagnose that."""
        from ruyi.engine.session.diagnosis.fixing import fixed

        def change(session: Session, progress: Progress) -> Session:
            self._fixed = fixed(session, diagnosis, finding) if diagnosis else session
            return self._fixed

        diagnosis = self.diagnosis
        self._bench.controller.change_session(self.tr("Repairing"), change)

    def save_report(self, path: Path) -> None:
        session, overall = self._bench.state.session, self._bench.state.overall
        diagnosis, effects = self.diagnosis if self.ran else None, self.effects

        def job(progress: Progress) -> None:
            from ruyi.engine.session.diagnosis.reporting import can_compare, check_report_name, write_report

            check_report_name(path)
            if session is not None:
                comparison = overall or (session.compare_all(progress) if can_compare(session) else None)
                write_report(path, session, comparison, progress, diagnosis, effects)

        self._bench.worker.submit("report", self.tr("Writing the report"), job, lambda _: self._announce(path))

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if "session" in changed:
            self._show(None, None, ran=False)
            self._pointed_out = self._pointed_out if state.session else ()
        # After the first run where there is one, so that the checks do not hold it up.
        settled = state.outcome is not None or ("session" in state.problems and not state.samples)
        if (session := state.session) is None or session is self._checked or not settled:
            return
        self._checked = session
        if session is self._fixed:
            self._announce(session.project.candidate)
            self.diagnose()
        else:
            self._check(session)

    def _check(self, session: Session) -> None:
        def job(progress: Progress) -> "Diagnosis":
            from ruyi.engine.session.diagnosis.diagnosing import Diagnosis, static_findings

            return Diagnosis(session.sides[-1].model, static_findings(session))

        def done(diagnosis: "Diagnosis") -> None:
            self._show(diagnosis, None, ran=False)
            # What keeps the model from running comes first, and the Problems panel has that.
            blocked = any(problem.severity == "error" for problem in self._bench.state.all_problems)
            models = session.project.reference, session.project.candidate
            faulty = any(finding.severity == "error" for finding in diagnosis.findings)
            if faulty and not blocked and models != self._pointed_out:
                self._pointed_out = models
                self._bench.show_panel("findings")

        self._bench.worker.submit("diagnose", self.tr("Checking"), job, done, lambda error: None)

    def _show(self, diagnosis: "Diagnosis | None", effects: "Effects | None", *, ran: bool) -> None:
        self.diagnosis, self.effects, self.ran = diagnosis, effects, ran
        self.changed.emit()

    def _announce(self, path: Path | None) -> None:
        self._bench.window.statusBar().showMessage(self.tr("Saved {0}").format(path), _STATUS_MILLISECONDS)

    def _choose_sent(self) -> None:
        title = self.tr("The first sample, as your application sent it to the model")
        chosen = ask_file(self._bench.window, title, self._bench.state.folder)
        if chosen:
            self.diagnose(chosen)

    def _choose_report(self) -> None:
        suggestion = self._bench.state.folder / "report.html"
        kinds = "HTML (*.html);;CSV (*.csv)"
        chosen = ask_destination(self._bench.window, self.tr("Save Report"), suggestion, kinds)
        if chosen:
            self.save_report(chosen)
