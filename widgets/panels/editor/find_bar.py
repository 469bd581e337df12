"""Find and replace, below the text."""

from bisect import bisect_left
from collections.abc import Callable

from PySide6.QtCore import QRegularExpression, QRegularExpressionMatch, Qt, QTimer
from PySide6.QtWidgets import QApplication, QGridLayout, QLineEdit, QToolButton, QWidget

from ruyi.engine.editor.edits import Edit
from ruyi.engine.support.errors import RuyiError
from ruyi.widgets.panels.editor.code_view import CodeView
from ruyi.widgets.panels.editor.search import TextQuery
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, sentence
from ruyi.widgets.parts.theme import Theme

_MOST_MARKED = 300
_SHIFT = Qt.KeyboardModifier.ShiftModifier


class FindBar(QWidget):
    def __init__(self, view: CodeView) -> None:
        super().__init__()
        self._view = view
        self._matches: list[QRegularExpressionMatch] = []
        self._spans: list[tuple[int, int]] = []
        self._icons: dict[QToolButton, str] = {}
        self.query = QLineEdit(placeholderText=self.tr("Find"))
        self.replacement = QLineEdit(placeholderText=self.tr("Replace with"))
        self.count = ElidedLabel(muted=True)
        self.match_case = self._button(self.tr("Match case"), self._seek, "format-letter-case", checkable=True)
        self.whole_words = self._button(self.tr("Whole words"), self._seek, "format-letter-matches", checkable=True)
        self.regex = self._button(self.tr("Regular expression"), self._seek, "regex", checkable=True)
        self.replace_one = self._button(self.tr("Replace"), self._replace)
        self.replace_all = self._button(self.tr("Replace All"), self._replace_all)
        steps = (
            self._button(self.tr("Previous (Shift+F3)"), lambda: self.step(-1), "arrow-up"),
            self._button(self.tr("Next (F3)"), lambda: self.step(1), "arrow-down"),
        )
        close = self._button(self.tr("Close (Esc)"), self.dismiss, "close")
        tools = tool_row(self.match_case, self.whole_words, self.regex, *steps, self.count, close, stretch=self.count)
        replacing = tool_row(self.replace_one, self.replace_all, None)
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 3, 4, 3)
        grid.setVerticalSpacing(2)
        for row, (field, buttons) in enumerate(((self.query, tools), (self.replacement, replacing))):
            field.setAccessibleName(field.placeholderText())
            buttons.setContentsMargins(0, 0, 0, 0)
            buttons.setSpacing(2)
            grid.addWidget(field, row, 0)
            grid.addLayout(buttons, row, 1)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 3)
        self.setTabOrder(self.query, self.replacement)
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._search)
        self.query.textEdited.connect(self._seek)
        self.query.returnPressed.connect(lambda: self.step(-1 if QApplication.keyboardModifiers() & _SHIFT else 1))
        self.replacement.returnPressed.connect(self._replace)
        view.file.edited.connect(self._outdated)
        view.verticalScrollBar().valueChanged.connect(self._mark)
        self.hide()

    def set_theme(self, theme: Theme) -> None:
        for button, name in self._icons.items():
            button.setIcon(theme.icon(name))

    def open(self) -> None:
        """A selection within one line becomes the query."""
        selected = self._view.textCursor().selectedText()
        if selected and "\u2029" not in selected and self._current() is None:
            self.query.setText(QRegularExpression.escape(selected) if self.regex.isChecked() else selected)
        self.show()
        self.query.setFocus()
        self.query.selectAll()
        self._search()

    def dismiss(self) -> None:
        self._view.setFocus()
        self.hide()
        self._matches, self._spans = [], []
        self._mark()

    def step(self, direction: int) -> None:
        """0 stays on the match at the cursor."""
        if not self.query.text() and direction:
            self.open()
            return
        self.show()
        self._search()
        if self._spans:
            cursor = self._view.textCursor()
            place = bisect_left(self._spans, (cursor.selectionStart(), 0))
            place += -1 if direction < 0 else direction * (self._current() is not None)
            span = self._view.span(*self._spans[place % len(self._spans)])
            far = span.block() not in self._view.blocks_in_view()[:-2]
            self._view.setTextCursor(span)
            if far:
                self._view.centerCursor()
            self._describe()

    @property
    def _wanted(self) -> TextQuery:
        options = (button.isChecked() for button in (self.match_case, self.whole_words, self.regex))
        return TextQuery(self.query.text(), *options)

    def _button(self, title: str, run: Callable[[], object], icon: str = "", checkable: bool = False) -> QToolButton:
        button = QToolButton(autoRaise=bool(icon))
        button.setText(title)
        button.setCheckable(checkable)
        button.clicked.connect(lambda: run())
        if icon:
            button.setToolTip(title)
            self._icons[button] = icon
        return button

    def _outdated(self) -> None:
        self._matches, self._spans = [], []
        if self.isVisible():
            self._pause.start()

    def _seek(self) -> None:
        self.step(0)

    def _search(self) -> None:
        self._pause.stop()
        text, fault = self._view.file.text, ""
        try:
            self._matches = [] if self.isHidden() else self._wanted.matches(text)
        except RuyiError as error:
            self._matches, fault = [], sentence(error.cause)
        self._spans = [(match.capturedStart(), match.capturedEnd()) for match in self._matches]
        self._mark()
        self._describe(fault)

    def _mark(self) -> None:
        blocks = self._view.blocks_in_view()
        first = bisect_left(self._spans, (blocks[0].position(), 0))
        last = bisect_left(self._spans, (blocks[-1].position() + blocks[-1].length(), 0))
        self._view.mark_matches(self._spans[first:last][:_MOST_MARKED])

    def _current(self) -> int | None:
        cursor = self._view.textCursor()
        place = bisect_left(self._spans, span := (cursor.selectionStart(), cursor.selectionEnd()))
        return place if self._spans[place : place + 1] == [span] else None

    def _describe(self, fault: str = "") -> None:
        place, total = self._current(), len(self._spans)
        if fault or not total:
            self.count.setText(fault or (self.tr("No match") if self.query.text() else ""))
        elif place is None:
            self.count.setText(self.tr("{0} found").format(total))
        else:
            self.count.setText(self.tr("{0} of {1}").format(place + 1, total))

    def _replace(self) -> None:
        self._search()
        place = self._current()
        if place is None or self._change(self._matches[place : place + 1]):
            self.step(0)

    def _replace_all(self) -> None:
        self._search()
        if (total := len(self._matches)) and self._change(self._matches):
            self._search()
            self.count.setText(self.tr("{0} replaced").format(total))

    def _change(self, matches: list[QRegularExpressionMatch]) -> bool:
        wanted, new = self._wanted, self.replacement.text()
        try:
            edits = [Edit(m.capturedStart(), m.capturedEnd(), wanted.replacement(m, new)) for m in matches]
        except RuyiError as error:
            self.count.setText(sentence(error.cause))
            return False
        self._view.file.apply_at_positions(edits)
        return True
