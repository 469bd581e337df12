"""Text that may hold names from files. Qt guesses whether a string is HTML; these leave it nothing to guess."""

import html
import textwrap
import unicodedata

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip

from ruyi.engine.support.phrases import reworded

ENGINE_CONTEXT = "Engine"
_LONGEST_LINE = 90
_LONGEST_TEXT = 1000


def tooltip(*lines: str) -> str:
    """Shows the lines exactly as given, broken where they are very long."""
    rows = (row for line in lines for row in localized(line)[:_LONGEST_TEXT].split("\n"))
    parts = [part for row in rows for part in textwrap.wrap(row, _columns(row))]
    return "".join(f"<div style='white-space:pre'>{html.escape(part)}</div>" for part in parts)


def _columns(row: str) -> int:
    """Chinese characters are twice as wide."""
    wide = 0 if row.isascii() else sum(unicodedata.east_asian_width(char) in "WF" for char in row)
    return _LONGEST_LINE * len(row) // (len(row) + wide) if wide else _LONGEST_LINE


def plain_label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("muted", muted)
    return label


class ElidedLabel(QLabel):
    """One line of plain text that never widens its window. Its tooltip has all of it."""

    def __init__(self, text: str = "", *, muted: bool = False) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("muted", muted)
        self.elide = Qt.TextElideMode.ElideRight

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), self.elide, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment() | Qt.TextFlag.TextSingleLine, shown)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and not self.toolTip():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)


class WrappedLabel(QLabel):
    """Plain text that takes the height that its lines need. A long path in it does not widen the window."""

    def __init__(self, *, muted: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("muted", muted)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(text)
        self._fit()

    def sizeHint(self) -> QSize:
        return QSize(0, self.minimumHeight())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        # A layout's own height-for-width falls short inside a scroll area.
        lines = self.fontMetrics().boundingRect(0, 0, self.width(), 0, int(Qt.TextFlag.TextWordWrap), self.text())
        self.setFixedHeight(lines.height())


def translate(context: str, text: str) -> str:
    """`self.tr` for code outside a QObject. `pyside6-lupdate` finds both by their names."""
    return QCoreApplication.translate(context, text)


def QT_TRANSLATE_NOOP(context: str, text: str) -> str:
    """Marks a string that is translated later. Qt's own is typed as returning any object."""
    return text


def localized(text: str) -> str:
    """The engine's phrases in the window's language. Other text stays as it is."""
    return reworded(text, lambda template: QCoreApplication.translate(ENGINE_CONTEXT, template))


def sentence(clause: str) -> str:
    """The engine's messages are clauses, made to follow a file's name."""
    text = localized(clause)
    text = (f"{text[:1].upper()}{text[1:]}" if text == clause else text).rstrip(".。")
    return text and text + ("." if text.isascii() else translate("Sentence", "."))


def advice(message: str, hint: str) -> str:
    """What is wrong, and then what to try."""
    return f"{sentence(message)} {localized(hint)}"
