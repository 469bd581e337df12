"""The Console panel: Python, with the public API and the current run in scope."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QToolButton

from ruyi.engine.console.backlog import Backlog
from ruyi.engine.console.console import Console
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.console.log_view import LogView
from ruyi.widgets.panels.console.prompt import Prompt
from ruyi.widgets.panels.editor.code_view import code_font
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.workbench import Workbench

_LONGEST_HISTORY = 500
_MILLISECONDS_OF_PATIENCE = 1500


class ConsolePanel(Panel):
    follows = frozenset({"session"})
    _finished = Signal(int)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._output = Backlog()
        self._history: list[str] = []
        self._statement = 0
        self.console = Console(self._output)
        self.log = LogView(bench, self._output, Path)
        self.log.setAccessibleName(self.tr("Console output"))
        self.prompt = Prompt(self.console, self._history)
        self.prompt.setAccessibleName(self.tr("Python statement"))
        self._sign = plain_label(">>>", muted=True)
        self._sign.setFont(code_font())
        self.stop, clear = QToolButton(autoRaise=True), QToolButton(autoRaise=True)
        self.stop.setText(self.tr("Interrupt"))
        clear.setText(self.tr("Clear"))
        self.body.addWidget(self.log, 1)
        self.body.addLayout(tool_row(self._sign, self.prompt, self.stop, clear, stretch=self.prompt))
        self.setFocusProxy(self.prompt)
        self._patience = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_PATIENCE)
        self._patience.timeout.connect(self._give_up)
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)
        self.prompt.entered.connect(self._start)
        self.prompt.interrupted.connect(self._interrupt)
        self.prompt.completing.connect(self._update_names)
        self.stop.clicked.connect(self._interrupt)
        clear.clicked.connect(self.log.clear)
        bench.service(OpenFiles).stopping.connect(self._shut_down)
        bench.memory.keep("console", lambda: self._history, self._restore)
        names = "ruyi, np, session, model, reference, candidate, comparison, sample, layer, blob"
        self._output.write(self.tr("In scope: {0}.").format(names) + "\n", "note")
        self._show_state()

    def refresh(self, changed: Changes) -> None:
        if "theme" in changed:
            self.log.recolour()
        self._update_names()

    def _update_names(self) -> None:
        if not self.console.busy:
            self.console.follow(self.bench.state)

    def _restore(self, stored: Any) -> None:
        self._history[:] = [entry for entry in stored or () if isinstance(entry, str)]

    def _start(self, source: str) -> None:
        self._history[:] = [*(entry for entry in self._history if entry != source), source][-_LONGEST_HISTORY:]
        self.log.catch_up()
        open_line = bool(self.log.document().lastBlock().text())
        self._output.write("\n" * open_line + ">>> " + source.replace("\n", "\n... ") + "\n", "typed")
        self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())
        self._update_names()
        statement = self._statement = self._statement + 1
        self.console.start(source, lambda: self._finished.emit(statement))
        self._show_state()

    def _finish(self, statement: int) -> None:
        if statement == self._statement:
            self._patience.stop()
            self.console.release()
            self.log.catch_up()
            self._show_state()

    def _interrupt(self) -> None:
        if self.console.busy and not self._patience.isActive():
            self.console.interrupt()
            self._patience.start()

    def _give_up(self) -> None:
        self.console.release(patience=0)
        self._output.write(self.tr("It has not stopped yet, and is left to end in the background.") + "\n", "note")
        self._show_state()

    def _show_state(self) -> None:
        busy = self.console.busy
        self.stop.setEnabled(busy)
        idle = self.tr("Tab completes, Up recalls, Shift+Enter adds a line")
        self.prompt.setPlaceholderText(self.tr("Running. Ctrl+C interrupts.") if busy else idle)

    def _shut_down(self) -> None:
        self.console.interrupt()
        self.console.release()
