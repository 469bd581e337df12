"""Build and Run: the user's plugins go to the compiler, and their scripts to a child process."""

import codecs
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QElapsedTimer, QObject, QProcess, QProcessEnvironment, Signal
from PySide6.QtWidgets import QMessageBox

from ruyi.engine.console.backlog import Backlog
from ruyi.engine.editor.languages import PYTHON
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.projects import Untrusted, is_trusted, trust
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_file
from ruyi.widgets.panels.editor.open_files import OpenFiles, same_file
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_C_SOURCES = frozenset({".c", ".cc", ".cpp", ".cxx"})


def set_up(bench: Workbench) -> None:
    scripts = bench.service(Scripts)
    bench.actions.add(*scripts.commands())
    bench.memory.keep("script", scripts.remembered, scripts.restore)


class Scripts(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.output = Backlog()
        self.script: Path | None = None
        self.arguments = self.title = ""
        self._then: Callable[[], object] | None = None
        self.folder = Path()
        """Where the last script ran."""
        self._bench, self._open_files = bench, bench.service(OpenFiles)
        self._process: QProcess | None = None
        self._stopped = False
        self._clock = QElapsedTimer()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._line_is_open = False
        self._warnings: tuple[Problem, ...] = ()
        """Of the last good build. They outlast the reload that follows it."""
        self._open_files.saved.connect(self._forget_warnings)
        self.changed.connect(bench.actions.outdated)
        self._open_files.stopping.connect(self._shut_down)
        bench.store.subscribe(self._follow, "session")

    @property
    def running(self) -> bool:
        return self._process is not None

    def commands(self) -> list[Command]:
        # fmt: off
        return [
            Command("script.build", self.tr("&Build C Plugins"), self.build, "build/script", ("Ctrl+Shift+B",),
                    "hammer-wrench", enabled=lambda _: self._sources()),
            Command("script.run", self.tr("&Run Script"), self.run, "build/script", ("Ctrl+F5",),
                    "script-text-play-outline", enabled=lambda _: not self.running),
            Command("script.choose", self.tr("Run &Another Script…"), self._choose, "build/script",
                    enabled=lambda _: not self.running),
            Command("script.stop", self.tr("&Stop Script"), self.stop, "build/script", ("Ctrl+F2",), "stop",
                    enabled=lambda _: self.running),
            Command("console.show", self.tr("Python &Console"), lambda: self._bench.show_panel("console").setFocus(),
                    "tools/console", ("Ctrl+`",), "console-line"),
        ]
        # fmt: on

    def remembered(self) -> dict[str, str]:
        inside = self.script and self.script.is_relative_to(self._home())
        script = self.script.relative_to(self._home()) if self.script and inside else self.script
        return {"file": script.as_posix() if script else "", "arguments": self.arguments}

    def restore(self, stored: dict[str, Any] | None) -> None:
        self.script = self._home() / stored["file"] if stored and stored["file"] else None
        self.arguments = str(stored["arguments"]) if stored else ""
        self.changed.emit()

    def run(self) -> None:
        """The script in the editor, else the last one, else one that the user chooses."""
        document = self._open_files.current
        edited = document.path if document and document.language is PYTHON else None
        script = (edited if self._open_files.in_view else None) or self.script or edited
        if script and (script.is_file() or script == edited):
            self.start(script)
        else:
            self._choose()

    def start(self, script: Path) -> None:
        folder = self.owner(script)
        if self.running or not self.may_use(script, lambda: self.start(script)) or not self._open_files.save_all():
            return
        self.script = script
        command = [sys.executable, "-u", "-X", "faulthandler", str(script), *QProcess.splitCommand(self.arguments)]
        self.launch(f"{script.name} {self.arguments}".strip(), command, folder, {})

    def launch(
        self,
        title: str,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        then: Callable[[], object] | None = None,
    ) -> None:
        """`then` is called once it has ended, in whatever way."""
        if self.running:
            return
        self.title, self.folder, self._stopped, self._then = title, folder, False, then
        self._decoder.reset()
        self._bench.show_panel("output")
        self.say(self.tr("Running {0}").format(title), "typed")
        process = self._process = QProcess(self)
        environment = QProcessEnvironment.systemEnvironment()
        for name, value in {"PYTHONIOENCODING": "utf-8:backslashreplace", **variables}.items():
            environment.insert(name, value)
        process.setProcessEnvironment(environment)
        process.setWorkingDirectory(str(folder))
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)  # Two pipes would lose the order.
        process.setStandardInputFile(QProcess.nullDevice())
        if sys.platform != "win32":
            process.setUnixProcessParameters(QProcess.UnixProcessFlag.CreateNewSession)
        process.readyRead.connect(self._read)
        process.finished.connect(self._finished)
        process.errorOccurred.connect(self._failed)
        self._clock.start()
        self.changed.emit()
        process.start(command[0], list(command[1:]))

    def stop(self) -> None:
        """With the processes that the script has started."""
        if (process := self._process) is None:
            return
        self._stopped = True
        process.waitForStarted(1000)
        if identity := process.processId():
            if sys.platform == "win32":
                QProcess.execute("taskkill", ["/F", "/T", "/PID", str(identity)])
            else:
                with suppress(OSError):
                    os.killpg(identity, signal.SIGKILL)
        process.kill()

    def build(self) -> None:
        sources = self._sources()
        if not all(self.may_use(source, self.build) for source in sources) or not self._open_files.save_all():
            return

        from ruyi.engine.views.plugins import build_plugins

        self._forget_warnings()
        self._bench.show_panel("output")
        self.say(self.tr("Building {0}").format(", ".join(source.name for source in sources)), "typed")
        self._bench.worker.submit(
            "plugins", self.tr("Building"), partial(build_plugins, sources), partial(self._built, sources)
        )

    def _built(self, sources: list[Path], results: list[tuple[Path | None, list[Problem]]]) -> None:
        found = tuple(problem for _, problems in results for problem in problems)
        self.say_problems(found)
        plugins = self._plugins()
        if not all(library for library, _ in results):
            self.say(self.tr("The build failed."), "error")
        elif any(same_file(source, plugin) for source in sources for plugin in plugins):
            self.say(self.tr("Built. The project is loaded again with it."), "good")
            self._warnings = found
            self._bench.projects.reload()
        else:
            self.say(self.tr("Built. To use it, name it under [plugins] in ruyi.toml."), "good")
        self._bench.store.report("plugins", found)

    def _follow(self, _: Changes) -> None:
        if self._bench.state.session is None:
            self.restore(None)
            self._warnings = ()
        elif self._warnings:
            plugins = self._plugins()
            kept = (each for each in self._warnings if any(same_file(each.path, plugin) for plugin in plugins))
            self._bench.store.report("plugins", tuple(kept))

    def _forget_warnings(self) -> None:
        self._warnings = ()

    def _plugins(self) -> list[Path]:
        session = self._bench.state.session
        return [path.absolute() for path in session.project.plugins.values()] if session else []

    def _home(self) -> Path:
        return self._bench.state.folder.absolute()

    def owner(self, file: Path) -> Path:
        """The folder whose trust it needs."""
        session = self._bench.state.session
        in_project = session and session.project.file and file.is_relative_to(self._home())
        return self._home() if in_project else file.parent

    def _sources(self) -> list[Path]:
        files, document = self._plugins(), self._open_files.current
        files += [document.path] if document and self._open_files.in_view else []
        return [path for path in dict.fromkeys(files) if path.suffix.lower() in _C_SOURCES]

    def _choose(self) -> None:
        title, kinds = self.tr("Run Script"), self.tr("Python scripts (*.py)")
        chosen = ask_file(self._bench.window, title, self._open_files.folder, kinds)
        if chosen:
            self.start(chosen)

    def may_use(self, file: Path, again: Callable[[], object], owner: Path | None = None) -> bool:
        """If not yet, it asks, and a yes calls `again`."""
        folder, window = owner or self.owner(file), self._bench.window

        def agreed() -> None:
            try:
                trust(folder)
            except RuyiError as error:
                self._bench.store.update(failure=error)
            else:
                again()
                if isinstance(self._bench.state.failure, Untrusted):
                    self._bench.projects.reload()

        if is_trusted(folder):
            return True
        question = self.tr(
            "{0} will be able to do anything that you can on this computer. Do you trust the code in this folder?"
            "\n\n{1}\n\nIts plugins and decoders will then also run whenever the project is opened."
        ).format(file.name, folder)
        box = ask(window, self.tr("Trust This Project?"), question, (self.tr("&Trust"), agreed))
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        return False

    def say(self, text: str, kind: str) -> None:
        self.output.write("\n" * self._line_is_open + text + "\n", kind)
        self._line_is_open = False

    def say_problems(self, problems: Sequence[Problem]) -> None:
        for problem in problems:
            said = replace(problem, message=f"{problem.severity}: {problem.message}")
            self.say(str(said), "error" if problem.severity == "error" else "")

    def _read(self) -> None:
        if self._process and (text := self._decoder.decode(bytes(self._process.readAll().data()))):
            self.output.write(text)
            self._line_is_open = not text.endswith("\n")

    def _finished(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read()
        if self._stopped:
            self._end(self.tr("Stopped."), "note")
        elif status == QProcess.ExitStatus.CrashExit:
            from ruyi.engine.views.plugins import describe_ending

            crashed = self.tr("The program crashed: {0}.") if self._then else self.tr("The script crashed: {0}.")
            self._end(crashed.format(describe_ending(code)), "error")
        elif code:
            failed = self.tr("The script failed with exit code {0}.")
            self._end(
                (self.tr("The program failed with exit code {0}.") if self._then else failed).format(code), "error"
            )
        else:
            self._end(self.tr("Finished in {0} s.").format(f"{self._clock.elapsed() / 1000:.1f}"), "good")

    def _failed(self, error: QProcess.ProcessError) -> None:
        if self._process and error == QProcess.ProcessError.FailedToStart:
            self._end(self.tr("It did not start: {0}").format(self._process.errorString()), "error")

    def _end(self, text: str, kind: str) -> None:
        self.say(text, kind)
        if self._process:
            self._process.deleteLater()
        self._process = None
        self.changed.emit()
        if self._then:
            self._then()

    def _shut_down(self) -> None:
        self._then = None
        self.stop()
        if self._process:
            self._process.waitForFinished(3000)
