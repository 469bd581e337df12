"""Where statements are typed: several lines if need be, with history and completion."""

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit

from ruyi.engine.console.console import Console, is_complete
from ruyi.engine.editor.languages import PYTHON
from ruyi.engine.support.text_file import common_length
from ruyi.widgets.panels.editor import typing_aids
from ruyi.widgets.panels.editor.code_view import code_font

_Key = Qt.Key
_ENTER = (_Key.Key_Return, _Key.Key_Enter)
_UNIT = " " * 4
_MOST_ROWS = 6


class Prompt(QPlainTextEdit):
    entered = Signal(str)
    interrupted = Signal()
    completing = Signal()
    """The console's names are about to be looked at."""

    def __init__(self, console: Console, history: list[str]) -> None:
        super().__init__(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self._console, self._history = console, history
        self._recalled: int | None = None
        self._unsent = ""
        self._words = QStringListModel(self)
        self.completer = QCompleter(self._words, self)
        self.completer.setWidget(self)
        self.completer.activated.connect(self._insert_completion)
        self.setFont(code_font())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.blockCountChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor, popup = event.key(), self.textCursor(), self.completer.popup()
        listing = popup is not None and popup.isVisible()
        if listing and key in (*_ENTER, _Key.Key_Tab, _Key.Key_Escape):
            event.ignore()  # The list takes them.
        elif key in _ENTER:
            self._enter(event.modifiers())
        elif key == _Key.Key_Escape or (event.matches(QKeySequence.StandardKey.Copy) and not cursor.hasSelection()):
            (self.interrupted.emit if self._console.busy else self.clear)()
        elif key == _Key.Key_Up and cursor.blockNumber() == 0:
            self._recall(-1)
        elif key == _Key.Key_Down and cursor.blockNumber() == self.blockCount() - 1:
            self._recall(1)
        elif key == _Key.Key_Tab and typing_aids.before(cursor).strip():
            self._complete(extend=True)
        elif key == _Key.Key_Tab:
            typing_aids.indent(cursor, _UNIT)
        elif key == _Key.Key_Backspace and typing_aids.unindent_at(cursor, _UNIT):
            cursor.removeSelectedText()
        else:
            super().keyPressEvent(event)
            self._recalled = None if event.text() else self._recalled
            if listing:
                self._complete(extend=False)

    def _enter(self, modifiers: Qt.KeyboardModifier) -> None:
        source, cursor = self.toPlainText(), self.textCursor()
        inside = cursor.blockNumber() < self.blockCount() - 1
        ready = not modifiers & Qt.KeyboardModifier.ShiftModifier and not inside and is_complete(source)
        if not ready and not modifiers & Qt.KeyboardModifier.ControlModifier:
            typing_aids.new_line(cursor, PYTHON, _UNIT)
            self.setTextCursor(cursor)
        elif source.strip() and not self._console.busy:
            self._recalled = None
            self.clear()
            self.entered.emit(source.rstrip())

    def _recall(self, step: int) -> None:
        """Only statements that begin with what was typed."""
        if self._recalled is None:
            self._unsent, self._recalled = self.toPlainText(), len(self._history)
        entries = [*self._history, self._unsent]
        places = range(min(self._recalled, len(entries) - 1) + step, -1 if step < 0 else len(entries), step)
        if (place := next((p for p in places if entries[p].startswith(self._unsent)), None)) is not None:
            self._recalled = place
            self.setPlainText(entries[place])
            self.moveCursor(QTextCursor.MoveOperation.End)

    def _complete(self, extend: bool) -> None:
        self.completing.emit()
        stem, words = self._console.completions(typing_aids.before(self.textCursor()))
        if extend and words:
            self.insertPlainText(words[0][len(stem) : common_length(words[0], words[-1])])
        if (popup := self.completer.popup()) is None:
            return
        if len(words) <= extend or not (stem or extend):
            popup.hide()
            return
        self._words.setStringList(words)
        popup.setFont(self.font())
        place = self.cursorRect()
        place.setWidth(popup.sizeHintForColumn(0) + 40)
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _insert_completion(self, word: str) -> None:
        stem, _ = self._console.completions(typing_aids.before(self.textCursor()))
        self.insertPlainText(word[len(stem) :])

    def _fit(self) -> None:
        rows = min(self.blockCount(), _MOST_ROWS)
        self.setFixedHeight(rows * self.fontMetrics().lineSpacing() + 13)
        if self.blockCount() <= _MOST_ROWS:
            self.verticalScrollBar().setValue(0)
