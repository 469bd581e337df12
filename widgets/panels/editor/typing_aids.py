"""What keys do to code beyond inserting themselves: indenting and commenting."""

from collections.abc import Callable

from PySide6.QtGui import QTextBlock, QTextCursor

from ruyi.engine.editor.languages import PYTHON, Language

_KEEP = QTextCursor.MoveMode.KeepAnchor
_Move = QTextCursor.MoveOperation


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_unit(text: str, language: Language) -> str:
    """The file's own, where it has one."""
    margins = [margin for line in text[:20000].split("\n") if (margin := margin_of(line)) not in (line, "", " ")]
    if not margins:
        return " " * language.indent
    return "\t" if margins[0][0] == "\t" else min(margins[0], " " * 4, key=len)


def before(cursor: QTextCursor) -> str:
    """The line up to the cursor, or up to its selection."""
    start = QTextCursor(cursor)
    start.setPosition(cursor.selectionStart())
    start.movePosition(_Move.StartOfBlock, _KEEP)
    return start.selectedText()


def new_line(cursor: QTextCursor, language: Language, unit: str) -> None:
    typed = before(cursor)
    comments = [token.start for token in language.tokens(typed)[0] if token.kind == "comment"]
    code, margin = typed[: min(comments, default=len(typed))].strip(), margin_of(typed)
    if code and code[-1] in language.openers:
        margin += unit
    elif language is PYTHON and code.partition(" ")[0] in {"return", "pass", "break", "continue", "raise"}:
        margin = margin.removesuffix(unit)
    if typed.isspace() and not cursor.hasSelection():
        cursor.movePosition(_Move.StartOfBlock, _KEEP)  # A line that is left empty keeps no indentation.
    cursor.insertText("\n" + margin)


def unindent_at(cursor: QTextCursor, unit: str) -> bool:
    """Select one level of indentation to the left of the cursor, if there is nothing else there."""
    typed = before(cursor)
    if cursor.hasSelection() or not typed.isspace() or not typed.endswith(unit):
        return False
    return cursor.movePosition(_Move.PreviousCharacter, _KEEP, len(typed) % len(unit) or len(unit))


def home(cursor: QTextCursor, select: bool) -> None:
    """To the first character of the line, and from there to its very start."""
    margin = len(margin_of(cursor.block().text()))
    column = 0 if cursor.positionInBlock() == margin else margin
    cursor.setPosition(cursor.block().position() + column, _KEEP if select else QTextCursor.MoveMode.MoveAnchor)


def indent(cursor: QTextCursor, unit: str) -> None:
    if len(_blocks(cursor)) > 1 or "\u2029" in cursor.selectedText():
        _change_lines(cursor, lambda line: (0, 0, unit if line.strip() else ""))
    else:
        cursor.insertText(unit[len(before(cursor)) % len(unit) :])


def unindent(cursor: QTextCursor, unit: str) -> None:
    _change_lines(cursor, lambda line: (0, 1 if line[:1] == "\t" else min(len(margin_of(line)), len(unit)), ""))


def toggle_comment(cursor: QTextCursor, mark: str) -> None:
    lines = [line for block in _blocks(cursor) if (line := block.text()).strip()]
    column = min((len(margin_of(line)) for line in lines), default=0)

    def uncommented(line: str) -> tuple[int, int, str]:
        start = len(margin_of(line))
        return start, (len(mark) + line.startswith(f"{mark} ", start)) * bool(line.strip()), ""

    if lines and all(line.startswith(mark, len(margin_of(line))) for line in lines):
        _change_lines(cursor, uncommented)
    else:
        _change_lines(cursor, lambda line: (column, 0, f"{mark} ") if line.strip() else (0, 0, ""))


def _blocks(cursor: QTextCursor) -> list[QTextBlock]:
    """A selection that ends at the start of a line does not include that line."""
    blocks = [cursor.document().findBlock(cursor.selectionStart())]
    while (following := blocks[-1].next()).isValid() and following.position() < cursor.selectionEnd():
        blocks.append(following)
    return blocks


def _change_lines(cursor: QTextCursor, change: Callable[[str], tuple[int, int, str]]) -> None:
    """`change` gives a line's column, how much to remove there, and what to insert."""
    pen = QTextCursor(cursor)
    pen.beginEditBlock()
    for block in _blocks(cursor):
        column, removed, inserted = change(block.text())
        pen.setPosition(block.position() + column)
        pen.setPosition(block.position() + column + removed, _KEEP)
        pen.insertText(inserted)
    pen.endEditBlock()
