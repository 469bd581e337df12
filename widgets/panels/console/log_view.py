"""Read-only output, in which a place in a file is a link. However fast text comes, it shows a little at a time."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QTextBlock, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from ruyi.engine.console.backlog import Backlog, place_in
from ruyi.widgets.panels.editor.code_view import code_font
from ruyi.widgets.panels.editor.document import Positions
from ruyi.widgets.workbench import Workbench

_COLORS = {"error": "error", "note": "muted", "typed": "accent", "good": "good"}
_MOST_LINES = 10_000
_LINES_AT_A_TIME = 300
_LONGEST_LINE = 2000
_KEEP = QTextCursor.MoveMode.KeepAnchor


class LogView(QPlainTextEdit):
    def __init__(self, bench: Workbench, backlog: Backlog, folder: Callable[[], Path]) -> None:
        """Relative paths count from `folder`."""
        super().__init__(readOnly=True, undoRedoEnabled=False, maximumBlockCount=_MOST_LINES)
        self._bench, self._backlog, self._folder = bench, backlog, folder
        self._returned = False
        """A carriage return came last, so what follows overwrites the line, as a progress bar expects."""
        self.setFont(code_font())
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setMouseTracking(True)
        self._timer = QTimer(self, interval=40)
        self._timer.timeout.connect(self.catch_up)
        self._timer.start()

    def catch_up(self) -> None:
        if not self._backlog:
            return
        bar = self.verticalScrollBar()
        at_end = bar.value() >= bar.maximum() - 1
        lost, pieces = self._backlog.take(_LINES_AT_A_TIME)
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        start = cursor.position()
        cursor.beginEditBlock()
        if lost:
            note = self.tr("[{0} lines came too fast and are left out]").format(f"{lost:,}")
            self._append(cursor, "\n" * (not cursor.atBlockStart()) + note + "\n", "note")
        for text, kind in pieces:
            self._append(cursor, text, kind)
        block = self.document().findBlock(min(start, cursor.position()))
        while block.isValid():
            self._mark_link(block)
            block = block.next()
        cursor.endEditBlock()
        if at_end:
            bar.setValue(bar.maximum())

    def recolour(self) -> None:
        """After a change of theme."""
        cursor, block = QTextCursor(self.document()), self.document().begin()
        cursor.beginEditBlock()
        while block.isValid():
            for span in block.textFormats():
                if kind := span.format.anchorHref():
                    cursor.setPosition(block.position() + span.start)
                    cursor.setPosition(block.position() + span.start + span.length, _KEEP)
                    cursor.setCharFormat(self._format(kind))
            block = block.next()
        cursor.endEditBlock()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        over_link = self.anchorAt(event.position().toPoint()) == "link"
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over_link else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        clicked = event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        if clicked and self.anchorAt(point) == "link":
            self._follow_link(self.cursorForPosition(point).block())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._follow_link(self.textCursor().block())
        else:
            super().keyPressEvent(event)

    def _format(self, kind: str) -> QTextCharFormat:
        style = QTextCharFormat()
        if kind:
            style.setAnchor(True)
            style.setAnchorHref(kind)
            style.setForeground(self._bench.theme.color(_COLORS.get(kind, "accent")))
            style.setFontUnderline(kind == "link")
        return style

    def _append(self, cursor: QTextCursor, text: str, kind: str) -> None:
        style = self._format(kind)
        if cursor.positionInBlock() > _LONGEST_LINE and not self._returned and text[:1] not in "\r\n":
            cursor.insertText("\n")  # Qt lays out a whole line again for every addition.
        for index, part in enumerate(text.replace("\r\n", "\n").split("\r")):
            self._returned |= index > 0
            if part:
                if self._returned and not part.startswith("\n"):
                    cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, _KEEP)
                cursor.insertText(part, style)
                self._returned = False

    def _mark_link(self, block: QTextBlock) -> None:
        if (place := place_in(text := block.text())) and self._file(place.file):
            cursor, position = QTextCursor(block), Positions(text)
            cursor.setPosition(block.position() + position(place.start))
            cursor.setPosition(block.position() + position(place.end), _KEEP)
            cursor.setCharFormat(self._format("link"))

    def _file(self, written: str) -> Path | None:
        try:
            return path if (path := self._folder() / written).is_file() else None
        except OSError:
            return None

    def _follow_link(self, block: QTextBlock) -> None:
        if (place := place_in(block.text())) and (path := self._file(place.file)):
            self._bench.open_file(path, place.line)
