"""The text of one file, with line numbers, colours, underlined problems and matching brackets."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTextEdit, QToolTip, QWidget

from ruyi.engine.support.errors import Problem
from ruyi.widgets.panels.editor import typing_aids
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.highlight import Highlighter
from ruyi.widgets.parts.text import advice, sentence, tooltip
from ruyi.widgets.parts.theme import Theme

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_BRACKETS = "()[]{}"
_FARTHEST_BRACKET = 4000
_ICON = 13


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(max(QApplication.font().pointSizeF(), 9))
    return font


def _selection(cursor: QTextCursor, background: QColor | None = None) -> Any:
    selection: Any = QTextEdit.ExtraSelection()
    selection.cursor = cursor
    if background is not None:
        selection.format.setBackground(background)
    return selection


class _Gutter(QWidget):
    def __init__(self, view: "CodeView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_gutter(painter, self.width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cursor = self._view.cursorForPosition(QPoint(0, round(event.position().y())))
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock)
        if not cursor.movePosition(QTextCursor.MoveOperation.NextBlock, QTextCursor.MoveMode.KeepAnchor):
            cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
        self._view.setTextCursor(cursor)

    def event(self, event: QEvent) -> bool:
        return self._view.explain(event) or super().event(event)


class CodeView(QPlainTextEdit):
    walked = Signal()
    """The user, and not the program, has moved the cursor."""

    def __init__(self, document: Document, theme: Theme, selected_lines: Callable[[], list[range]]) -> None:
        """`selected_lines` are those of the selected layer."""
        super().__init__()
        self.file = document
        self._theme = theme
        self._selected_lines = selected_lines
        self._matches: list[Any] = []
        self._gutter = _Gutter(self)
        self._highlighter = Highlighter(document, self)
        self.setDocument(document.content)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setAccessibleName(document.path.name)
        self.setAcceptDrops(False)  # A dropped file is for the window to open.
        self._set_font(code_font())
        self.set_theme(theme)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self.cursorPositionChanged.connect(self._cursor_moved)
        document.changed.connect(self.decorate)
        document.moved.connect(self.go_to)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._highlighter.set_theme(theme)
        self.decorate()
        self.viewport().update()

    def go_to(self, line: int) -> None:
        block = self.file.block(line)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + len(typing_aids.margin_of(block.text())))
        in_view = self.isVisible() and block in self.blocks_in_view()[1:-6]
        self.setTextCursor(cursor)
        if not in_view:
            self.verticalScrollBar().setValue(block.blockNumber() - self._rows() // 3)

    def mark_matches(self, spans: list[tuple[int, int]]) -> None:
        self._matches = [_selection(self.span(*span), self._theme.color("warning", 0.3)) for span in spans]
        self.decorate()

    def span(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def blocks_in_view(self) -> list[QTextBlock]:
        blocks, block = list[QTextBlock](), self.firstVisibleBlock()
        while block.isValid() and len(blocks) <= self._rows() + 1:
            blocks.append(block)
            block = block.next()
        return blocks

    def problems_on(self, block: QTextBlock) -> list[Problem]:
        found = [problem for cursor, problem in self.file.underlines if cursor.block() == block]
        return sorted(found, key=lambda problem: ("error", "warning", "note").index(problem.severity))

    def decorate(self) -> None:
        cursor = self.textCursor()
        cursor.clearSelection()
        line = _selection(cursor, self._theme.color("text", 0.05))
        line.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        selections = [line, *self._matches]
        selections += [_selection(self.span(at, at + 1), self._theme.color("good", 0.25)) for at in self._brackets()]
        for span, problem in self.file.underlines:
            selections.append(underline := _selection(span))
            underline.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            underline.format.setUnderlineColor(self._theme.color(problem.severity))
        self.setExtraSelections(selections)
        self._gutter.update()

    def explain(self, event: QEvent) -> bool:
        """Answer a request for a tooltip with the problems of that line."""
        if not isinstance(event, QHelpEvent) or event.type() != QEvent.Type.ToolTip:
            return False
        problems = self.problems_on(self.cursorForPosition(event.pos()).block())
        QToolTip.showText(event.globalPos(), tooltip(*(advice(p.message, p.hint) for p in problems)), self)
        return True

    def paint_gutter(self, painter: QPainter, width: int) -> None:
        theme, current, selected = self._theme, self.textCursor().blockNumber(), self._selected_lines()
        worst = self._worst_problems()
        painter.fillRect(self._gutter.rect(), theme.color("alternate"))
        painter.setFont(self.font())
        for block in self.blocks_in_view():
            number, row = block.blockNumber(), self._row_of(block)
            painter.setPen(theme.color("text" if number == current else "disabled"))
            painter.drawText(
                QRectF(0, row.top(), width - 8, row.height()), Qt.AlignmentFlag.AlignRight, str(number + 1)
            )
            if any(number + 1 in lines for lines in selected):
                painter.fillRect(QRectF(width - 3, row.top(), 3, row.height()), theme.color("accent"))
            if problem := worst.get(number):
                place = QRect(2, round(row.center().y() - _ICON / 2), _ICON, _ICON)
                theme.tone_icon(problem.severity).paint(painter, place)

    def toggle_comment(self) -> None:
        typing_aids.toggle_comment(self.textCursor(), self.file.language.comment)

    def paintEvent(self, event: QPaintEvent) -> None:
        blocks = self.blocks_in_view()
        self._highlighter.colour(blocks)
        super().paintEvent(event)
        if worst := self._worst_problems():
            with QPainter(self.viewport()) as painter:
                for block in blocks:
                    if problem := worst.get(block.blockNumber()):
                        self._annotate(painter, block, problem)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # Annotations are cut to the view's width, so they cannot just be shifted.

    def viewportEvent(self, event: QEvent) -> bool:
        return self.explain(event) or super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & _Modifier.ControlModifier:
            font = self.font()
            font.setPointSizeF(min(max(font.pointSizeF() + event.angleDelta().y() / 120, 6), 36))
            self._set_font(font)
        else:
            super().wheelEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.walked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        line = self.file.line
        if not self._assist(event):
            super().keyPressEvent(event)
        if self.file.line != line and not event.text():
            self.walked.emit()

    def _assist(self, event: QKeyEvent) -> bool:
        key, cursor, language = event.key(), self.textCursor(), self.file.language
        keys = (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Tab, _Key.Key_Backtab, _Key.Key_Backspace, _Key.Key_Home)
        closes = event.text() == "}" and "{" in language.openers
        if not closes and (key not in keys or event.modifiers() & (_Modifier.ControlModifier | _Modifier.AltModifier)):
            return False
        unit = typing_aids.indent_unit(self.file.text, language)
        if key in (_Key.Key_Return, _Key.Key_Enter):
            typing_aids.new_line(cursor, language, unit)
        elif key == _Key.Key_Tab:
            typing_aids.indent(cursor, unit)
        elif key == _Key.Key_Backtab:
            typing_aids.unindent(cursor, unit)
        elif key == _Key.Key_Home:
            typing_aids.home(cursor, bool(event.modifiers() & _Modifier.ShiftModifier))
        elif typing_aids.unindent_at(cursor, unit):
            cursor.insertText("}" if closes else "")
        else:
            return False
        self.setTextCursor(cursor)
        return True

    def _rows(self) -> int:
        return self.viewport().height() // self.fontMetrics().height()

    def _row_of(self, block: QTextBlock) -> QRectF:
        return self.blockBoundingGeometry(block).translated(self.contentOffset())

    def _worst_problems(self) -> dict[int, Problem]:
        ranked = sorted(self.file.underlines, key=lambda pair: ("note", "warning", "error").index(pair[1].severity))
        return {cursor.blockNumber(): problem for cursor, problem in ranked}

    def _annotate(self, painter: QPainter, block: QTextBlock, problem: Problem) -> None:
        row, metrics = self._row_of(block), painter.fontMetrics()
        left = row.left() + block.layout().lineAt(0).naturalTextWidth() + 28
        room = round(self.viewport().width() - left - 12)
        if room > 60:
            text = metrics.elidedText(sentence(problem.message).partition("\n")[0], Qt.TextElideMode.ElideRight, room)
            box = QRectF(left, row.top(), metrics.horizontalAdvance(text) + 8, metrics.height())
            painter.fillRect(box, self._theme.color(problem.severity, 0.1))
            painter.setPen(self._theme.color(problem.severity))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _brackets(self) -> list[int]:
        """The one beside the cursor and its partner."""
        at, document = self.textCursor().position(), self.document()
        start = next((p for p in (at - 1, at) if p >= 0 and document.characterAt(p) in set(_BRACKETS)), None)
        if start is None:
            return []
        own, depth = document.characterAt(start), 0
        partner, step = _BRACKETS[_BRACKETS.index(own) ^ 1], -1 if _BRACKETS.index(own) % 2 else 1
        for place in range(start, min(max(start + step * _FARTHEST_BRACKET, -1), document.characterCount()), step):
            character = document.characterAt(place)
            depth += (character == own) - (character == partner)
            if not depth:
                return [start, place]
        return []

    def _cursor_moved(self) -> None:
        self.file.line = self.textCursor().blockNumber() + 1
        self.decorate()

    def _set_font(self, font: QFont) -> None:
        self.setFont(font)
        self.document().setDefaultFont(font)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self._place_gutter()

    def _place_gutter(self) -> None:
        digits = max(len(str(self.blockCount())), 2)
        width, inside = _ICON + 12 + self.fontMetrics().horizontalAdvance("9" * digits), self.contentsRect()
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(inside.left(), inside.top(), width, inside.height())
