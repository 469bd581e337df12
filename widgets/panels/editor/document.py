"""One open file: its text with its undo history, its problems, and what the editor has to say about it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextBlock, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from ruyi.engine.editor.edits import Edit, difference
from ruyi.engine.editor.languages import Language, language_of
from ruyi.engine.support.errors import Problem, Severity
from ruyi.engine.support.text_file import TextFile

if TYPE_CHECKING:
    from ruyi.engine.editor.marks import Section

Choices = tuple[tuple[str, Callable[[], object]], ...]

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Positions:
    """Qt counts a character beyond 16 bits as two, and Python as one."""

    def __init__(self, text: str) -> None:
        self._wide = [] if text.isascii() else [found.start() for found in _WIDE.finditer(text)]

    def __call__(self, index: int) -> int:
        return index + bisect_left(self._wide, index)


@dataclass(frozen=True)
class Notice:
    """Shown above the text, with a button for each way out."""

    severity: Severity
    text: str
    choices: Choices = ()


class Document(QObject):
    edited = Signal()
    changed = Signal()
    """Anything but the text."""
    moved = Signal(int)
    """Views are asked to show this line."""

    def __init__(self, file: TextFile, parent: QObject) -> None:
        super().__init__(parent)
        self.file = file
        self.content = QTextDocument(self)
        self.content.setDocumentLayout(QPlainTextDocumentLayout(self.content))
        self.content.setPlainText(file.text)
        self.content.setModified(False)
        self.revision = 0
        self.line = 1
        """Where the cursor is."""
        self.notice: Notice | None = None
        self.found: tuple[Problem, ...] = ()
        """By the last check of the text."""
        self.sections: tuple[Section, ...] = ()
        self.underlines: list[tuple[QTextCursor, Problem]] = []
        """Cursors move with the text around them."""
        self.stamp: tuple[int, int] | None = None
        """The file's time and size when it was last looked at."""
        self.content.contentsChanged.connect(self._count_edit)
        for signal in (self.content.modificationChanged, self.content.undoAvailable, self.content.redoAvailable):
            signal.connect(self.changed)

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def language(self) -> Language:
        return language_of(self.path)

    @property
    def modified(self) -> bool:
        return self.content.isModified()

    @property
    def text(self) -> str:
        # Qt's plain text would turn no-break spaces into ordinary ones.
        return self.content.toRawText().replace("\u2029", "\n")

    def block(self, line: int) -> QTextBlock:
        return self.content.findBlockByNumber(min(max(line, 1), self.content.blockCount()) - 1)

    def apply(self, edits: Iterable[Edit], *, join: bool = False) -> None:
        """As one step of Undo, or as part of the last."""
        position = Positions(self.text)
        self.apply_at_positions([Edit(position(start), position(end), new) for start, end, new in edits], join=join)

    def apply_at_positions(self, edits: Iterable[Edit], *, join: bool = False) -> None:
        """The same, for edits that count as Qt does."""
        cursor = QTextCursor(self.content)
        (cursor.joinPreviousEditBlock if join else cursor.beginEditBlock)()
        for edit in sorted(edits, reverse=True):
            cursor.setPosition(edit.start)
            cursor.setPosition(edit.end, QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(edit.new)
        cursor.endEditBlock()

    def set_text(self, text: str, *, join: bool = False) -> None:
        if edits := difference(self.text, text):
            self.apply(edits, join=join)

    def adopt(self, file: TextFile) -> None:
        """The text is now this file's. Undo still brings back what it was."""
        self.file, self.notice, self.stamp = file, None, None
        self.set_text(file.text)
        self.content.setModified(False)
        self.changed.emit()

    def tell(self, notice: Notice | None) -> None:
        self.notice = notice
        self.changed.emit()

    def go_to(self, line: int) -> None:
        self.line = line
        self.moved.emit(line)

    def underline(self, problems: Sequence[Problem]) -> None:
        """A problem that was underlined already stays with its text, wherever that has moved."""
        known = {id(problem): cursor for cursor, problem in self.underlines}
        if list(known) != [id(problem) for problem in problems]:
            self.underlines = [(known.get(id(problem)) or self._span(problem), problem) for problem in problems]
            self.changed.emit()

    def _span(self, problem: Problem) -> QTextCursor:
        block = self.block(problem.line or 1)
        text = block.text()
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if (column := re.search(r"at column (\d+)", problem.message)) and start < int(column[1]) <= end:
            start = int(column[1]) - 1
        cursor, position = QTextCursor(block), Positions(text)
        cursor.setPosition(block.position() + position(min(start, end)))
        cursor.setPosition(block.position() + position(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _count_edit(self) -> None:
        self.revision += 1
        self.edited.emit()
