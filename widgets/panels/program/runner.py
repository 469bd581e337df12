"""Build and Run: a board program in C goes to the compiler, and then runs on the simulator."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QTemporaryDir, QTimer, Signal

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views import program as programs
from ruyi.engine.views.program import SOURCE_SUFFIXES, Aftermath, Call, Launch, Program, Project
from ruyi.engine.views.state import Changes
from ruyi.widgets.panels.console.scripts import Scripts
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.workbench import Workbench


class ProgramRunner(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.calls: tuple[Call, ...] = ()
        self.has_run = False
        self._bench, self._scripts, self._open_files = bench, bench.service(Scripts), bench.service(OpenFiles)
        self._project: Project | None = None
        """As it was at the last run. Opening a call changes the session's."""
        self._sample = 0
        self._folders: list[QTemporaryDir] = []
        self._problems: tuple[Problem, ...] = ()
        self._diagnose_next = False
        bench.store.subscribe(self._follow, "session", "outcome")

    @property
    def program(self) -> Program | None:
        """The project's, or else the C file in the editor."""
        project, document = self._own_project, self._open_files.current
        if project and project.program.sources:
            return project.program
        return Program((document.path,)) if document and document.path.suffix.lower() in SOURCE_SUFFIXES else None

    def run(self) -> None:
        scripts, state, program = self._scripts, self._bench.state, self.program
        if program is None or scripts.running:
            return
        project, source = self._own_project, program.sources[0].absolute()
        # A project's file may name sources anywhere, so it is the project that needs the trust.
        folder = project.folder.absolute() if project and project.program.sources else scripts.owner(source)
        if not scripts.may_use(source, self.run, folder) or not self._open_files.save_all():
            return
        if not self._shows_a_call:
            self._project, self._sample, self._folders = project, state.sample, []
        self._folders.append(scratch := QTemporaryDir())
        program = replace(program, arguments=program.arguments or tuple(QProcess.splitCommand(scripts.arguments)))
        self._set((), (), has_run=False)
        self._bench.show_panel("output")
        scripts.say(self.tr("Building {0}").format(", ".join(each.name for each in program.sources)), "typed")
        job = partial(programs.prepare, program, project, self._sample, Path(scratch.path()))
        built = partial(self._built, source, folder)
        self._bench.worker.start("program", self.tr("Building"), job, built, self._refused, lasting=True)

    def open_call(self, call: Call, *, diagnose: bool) -> None:
        def show(project: Project) -> None:
            self._diagnose_next = diagnose
            self._bench.controller.open_project(project)

        def job(_: object) -> Project:
            return programs.project_for(call, self._project, as_sample=not diagnose)

        self._bench.worker.submit("call", self.tr("Opening"), job, show)

    @property
    def _own_project(self) -> Project | None:
        if self._shows_a_call:
            return self._project
        return session.project if (session := self._bench.state.session) else None

    @property
    def _shows_a_call(self) -> bool:
        board = session.project.board if (session := self._bench.state.session) else None
        return board is not None and any(board.is_relative_to(folder.path()) for folder in self._folders)

    def _refused(self, error: RuyiError) -> None:
        self._scripts.say(str(error), "error")
        self._set((), error.problems, has_run=False)

    def _built(self, source: Path, folder: Path, launch: Launch) -> None:
        self._scripts.say_problems(launch.problems)
        if not launch.command:
            self._scripts.say(self.tr("The build failed."), "error")
            self._set((), launch.problems, has_run=False)
            return

        def ended() -> None:
            self._bench.io.run(partial(programs.aftermath, launch), self._ended, self._refused)

        self._scripts.launch(source.stem, launch.command, folder, launch.environment, ended)

    def _ended(self, found: Aftermath) -> None:
        self._set(found.calls, found.problems, has_run=True)
        if found.calls:
            front = "problems" if any(problem.severity != "note" for problem in found.problems) else "output"
            self._bench.show_panel("calls")
            self._bench.show_panel(front)
        if found.boxes:
            self._bench.controller.open_paths([found.boxes])

    def _set(self, calls: tuple[Call, ...], problems: tuple[Problem, ...], *, has_run: bool) -> None:
        self.calls, self._problems, self.has_run = calls, problems, has_run
        self._bench.store.report("program", problems)
        self.changed.emit()

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if "session" in changed and (self.calls or self._problems):
            project = state.session.project if state.session else None
            same = (
                project
                and self._project
                and (project.file, project.reference) == (self._project.file, self._project.reference)
            )
            if same or self._shows_a_call:
                self._bench.store.report("program", self._problems)
            else:
                self._set((), (), has_run=False)
        if self._diagnose_next and state.outcome and self._shows_a_call:
            self._diagnose_next = False
            QTimer.singleShot(0, self, self._bench.actions["diagnosis.run"].trigger)
