"""The Output panel: what scripts print, and what the compiler says."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QToolButton

from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.console.log_view import LogView
from ruyi.widgets.panels.console.scripts import Scripts
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.workbench import Workbench


class OutputPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._scripts = scripts = bench.service(Scripts)
        self.log = LogView(bench, scripts.output, lambda: scripts.folder)
        self.log.setAccessibleName(self.tr("Output"))
        self.log.setPlaceholderText(self.tr("Build > Run Script and Build C Plugins print here."))
        self.script = ElidedLabel()
        self.arguments = QLineEdit(placeholderText=self.tr("Arguments"))
        self.arguments.setAccessibleName(self.tr("Arguments"))
        self._clear = QToolButton(autoRaise=True)
        self._clear.setText(self.tr("Clear"))
        buttons = [bench.actions.button(name) for name in ("script.run", "program.run", "script.stop")]
        for button in buttons[:2]:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.body.addLayout(tool_row(*buttons, self.script, self.arguments, self._clear, stretch=self.arguments))
        self.body.addWidget(self.log)
        self.setFocusProxy(self.log)
        self._clear.clicked.connect(self.log.clear)
        self.arguments.textEdited.connect(lambda text: setattr(scripts, "arguments", text))
        self.arguments.returnPressed.connect(bench.actions["script.run"].trigger)
        scripts.changed.connect(self._follow_scripts)

    def refresh(self, changed: Changes) -> None:
        if "theme" in changed:
            self.log.recolour()
        self._follow_scripts()

    def _follow_scripts(self) -> None:
        name = self._scripts.script.name if self._scripts.script else ""
        self.script.setText(self.tr("{0} (running)").format(self._scripts.title) if self._scripts.running else name)
        if self.arguments.text() != self._scripts.arguments:
            self.arguments.setText(self._scripts.arguments)
