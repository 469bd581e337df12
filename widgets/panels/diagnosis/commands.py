"""The commands that make and use a diagnosis. They exist before the panel does."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.candidates import Candidate, whole
from ruyi.engine.views.sessions import Session, detached
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.file_dialogs import ask_destination, ask_file
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # The rules are imported by the jobs, to keep the start quick.
    from ruyi.engine.views.diagnosis import Diagnosis, Effects, Finding

_STATUS_MILLISECONDS = 15_000


def _is_open(state: State) -> bool:
    return state.session is not None and not state.callers


class DiagnosisCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        self._checked: Session | None = None
        self._fixed: Path | None = None
        self.seconds: float | None = None
        """The time budget; None is the usual one."""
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

        def work(session: Session, progress: Progress) -> "Diagnosis":
            from ruyi.engine.views.diagnosis import Budget, diagnose

            return diagnose(session, progress, sent, budget=Budget(seconds))

        def rank(session: Session, progress: Progress) -> "Effects | None":
            from ruyi.engine.views.diagnosis import measure_effects

            return measure_effects(session, progress)

        def go_on(_: object) -> None:
            bench.show_panel("findings")
            bench.analyses.start("effects", self.tr("Ranking the layers"), rank)

        from ruyi.engine.views.diagnosis import USUAL_SECONDS

        bench, seconds = self._bench, self.seconds or USUAL_SECONDS
        bench.offer_panel("findings")  # Building it at the end would add to the work of showing the result.
        bench.analyses.start("diagnosis", self.tr("Diagnosing"), work, go_on, stored=sent is None, seconds=seconds)

    def fix(self, finding: "Finding | None" = None) -> None:
        """Go on with a repaired copy of the candidate, and diagnose that. Without a finding, all are repaired."""
        from ruyi.engine.views.diagnosis import fixed

        def done(made: Candidate) -> None:
            self._fixed = made.path
            bench.worker.when_free(partial(bench.candidates.adopt, made.path))

        bench = self._bench
        if (session := bench.state.session) and (diagnosis := bench.state.diagnosis or bench.state.checks):
            own = detached(session)
            bench.worker.start(
                "fix", self.tr("Repairing"), lambda _: fixed(own, diagnosis, finding), done, lasting=True
            )

    def save_report(self, path: Path) -> None:
        def job(progress: Progress) -> None:
            from ruyi.engine.views.diagnosis import save_report

            save_report(state, path, progress)

        state, title = self._bench.state.outermost, self.tr("Writing the report")
        self._bench.worker.start(f"save {path}", title, job, lambda _: self._announce(path), lasting=True)

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if "session" in changed:
            self._pointed_out = self._pointed_out if state.session else ()
        # After the first run where there is one, so that the checks do not hold it up.
        settled = state.outcome is not None or ("session" in state.problems and not state.samples)
        if (session := state.session) is None or session is self._checked or not settled:
            return
        self._checked = session
        if self._fixed and session.project.candidate and whole(session.project.candidate) == self._fixed:
            self._fixed = None
            self.diagnose()
        self._check(session)

    def _check(self, session: Session) -> None:
        def job(progress: Progress) -> "Diagnosis":
            from ruyi.engine.views.diagnosis import checks_of

            return checks_of(session)

        def done(diagnosis: "Diagnosis") -> None:
            self._bench.store.update(checks=diagnosis)
            # What keeps the model from running comes first, and the Problems panel has that.
            blocked = any(problem.severity == "error" for problem in self._bench.state.all_problems)
            models = session.project.reference, session.project.candidate
            faulty = any(finding.severity == "error" for finding in diagnosis.findings)
            if faulty and not blocked and models != self._pointed_out:
                self._pointed_out = models
                self._bench.show_panel("findings")

        def failed(error: RuyiError) -> None:
            self._bench.store.report("checks", (error.as_skipped(),))

        self._bench.worker.submit("checks", self.tr("Checking"), job, done, failed)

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
