"""A line above the text that says what happened to the file, with the ways out."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QToolButton

from ruyi.widgets.panels.editor.document import Document, Notice
from ruyi.widgets.parts.text import plain_label
from ruyi.widgets.parts.theme import Theme


class NoticeBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = plain_label(wrap=True)
        self.buttons: list[QPushButton] = []
        self._document = document
        self._shown: tuple[Notice | None, Theme] | None = None
        self._icon = QLabel()
        self._dismiss = QToolButton(autoRaise=True)
        self._dismiss.setAccessibleName(self.tr("Dismiss"))
        self._dismiss.clicked.connect(lambda: document.tell(None))
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 3, 4, 3)
        self._row.addWidget(self._icon)
        self._row.addWidget(self.label, 1)
        self._row.addWidget(self._dismiss)

    def follow(self, theme: Theme) -> None:
        if self._shown == (notice := self._document.notice, theme):
            return
        self._shown = notice, theme
        while self.buttons:
            self.buttons[-1].hide()
            self.buttons.pop().deleteLater()
        self.setHidden(notice is None)
        if notice is None:
            return
        tint = theme.color(notice.severity)
        self.setStyleSheet(f"#notice {{ background: rgba({tint.red()}, {tint.green()}, {tint.blue()}, 35); }}")
        self._icon.setPixmap(theme.tone_icon(notice.severity).pixmap(16))
        self._dismiss.setIcon(theme.icon("close"))
        self.label.setText(notice.text)
        for title, run in notice.choices:
            self.buttons.append(button := QPushButton(title))
            button.clicked.connect(partial(self._choose, run))
            self._row.insertWidget(self._row.count() - 1, button)

    def _choose(self, run: Callable[[], object], _checked: bool = False) -> None:
        self._document.tell(None)
        run()
