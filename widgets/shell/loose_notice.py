"""A line above the banner that offers loose files a project, once there is work that belongs in one."""

from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from ruyi.engine.views.candidates import is_homeless
from ruyi.engine.views.state import Changes
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.workbench import Workbench


class LooseNotice(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._declined: object = None
        self.words = ElidedLabel(self.tr("Without a project, candidates are kept in Ruyi's own folder."))
        self.make, self.dismiss = QPushButton(self.tr("Make a Project…")), QToolButton(autoRaise=True)
        self.dismiss.setAccessibleName(self.tr("Dismiss"))
        self.setLayout(tool_row(self.words, self.make, self.dismiss, stretch=self.words))
        self.make.clicked.connect(lambda: bench.actions["file.keep"].trigger())
        self.dismiss.clicked.connect(self._decline)
        bench.store.subscribe(self._follow, "session", "candidates", "theme")
        self.hide()

    def _decline(self) -> None:
        self._declined = self._bench.state.candidates
        self.hide()

    def _follow(self, _: Changes) -> None:
        state = self._bench.state
        self.setVisible(is_homeless(state) and state.candidates != self._declined)
        if not self.isHidden():
            self.dismiss.setIcon(self._bench.theme.icon("close", "muted"))
