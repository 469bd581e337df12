"""A line above the banner while the results are those of a what-if, and not of the candidate's file."""

from PySide6.QtWidgets import QFrame, QPushButton

from ruyi.engine.views.state import Changes
from ruyi.engine.views.whatif import can_keep, changed_layers
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.workbench import Workbench


class WhatIfNotice(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.setObjectName("whatIf")
        self.words, self.undo, self.keep = ElidedLabel(), QPushButton(self.tr("Undo")), QPushButton(self.tr("Keep"))
        self.setLayout(tool_row(self.words, self.undo, self.keep, stretch=self.words))
        self.undo.clicked.connect(lambda: bench.actions["whatif.undo"].trigger())
        self.keep.clicked.connect(lambda: bench.actions["whatif.keep"].trigger())
        bench.store.subscribe(self._follow, "session", "outcome", "theme")
        self.hide()

    def _follow(self, _: Changes) -> None:
        state = self._bench.state
        names = changed_layers(state.outermost)
        self.setVisible(bool(names))
        if names:
            tint = self._bench.theme.color("accent", 0.14)
            self.setStyleSheet(f"#whatIf {{ background: {tint.name(tint.NameFormat.HexArgb)}; border-radius: 4px; }}")
            self.words.setText(self.tr("A what-if is active at {0}.").format(", ".join(names)))
            self.undo.setEnabled(not state.callers)
            self.keep.setEnabled(not state.callers and can_keep(state.session))
