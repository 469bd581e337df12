"""Colours for the lines in view. Qt's own highlighter would go through the whole file before showing any."""

from PySide6.QtCore import QObject, QSignalBlocker
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextLayout

from ruyi.widgets.panels.editor.document import Document, Positions
from ruyi.widgets.parts.theme import Theme

_COLORS = {"comment": "muted", "string": "good", "number": "warning", "keyword": "candidate", "name": "accent"}


class Highlighter(QObject):
    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._theme = ""
        self._formats: dict[str, QTextCharFormat] = {}
        self._language = document.language
        self._insides = [""]
        """For each line so far, the opener of the comment or string that it starts in."""
        document.content.contentsChange.connect(self._forget_from)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme.name
        for kind, color in _COLORS.items():
            self._formats[kind] = QTextCharFormat()
            darker = kind == "keyword" and theme.name == "light"  # That colour is made for lines, not for letters.
            self._formats[kind].setForeground(theme.color(color).darker(130 if darker else 100))
        self._formats["comment"].setFontItalic(True)

    def colour(self, blocks: list[QTextBlock]) -> None:
        if self._language is not (language := self._document.language):
            self._language, self._insides = language, [""]
        for block in blocks:
            text, inside = block.text(), self._inside(block.blockNumber())
            fingerprint = hash((text, inside, self._theme, language.name, block.revision())) & 0x7FFFFFFF
            if block.userState() == fingerprint:
                continue
            block.setUserState(fingerprint)
            position, ranges = Positions(text), []
            for token in language.tokens(text, inside)[0]:
                span = QTextLayout.FormatRange()
                span.start, span.length = position(token.start), position(token.end) - position(token.start)
                span.format = self._formats[token.kind]
                ranges.append(span)
            block.layout().setFormats(ranges)
            with QSignalBlocker(self._document.content):  # Qt would announce it as an edit.
                self._document.content.markContentsDirty(block.position(), block.length())

    def _inside(self, number: int) -> str:
        if not self._language.blocks:
            return ""
        if number >= len(self._insides):
            # A little ahead, so that the text is fetched once for a screenful.
            for line in self._document.text.split("\n")[len(self._insides) - 1 : number + 200]:
                self._insides.append(self._language.inside_after(line, self._insides[-1]))
        return self._insides[number]

    def _forget_from(self, position: int, removed: int, added: int) -> None:
        del self._insides[max(self._document.content.findBlock(position).blockNumber(), 0) + 1 :]
