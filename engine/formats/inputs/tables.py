"""Numbers in text, as loggers, spreadsheets and `numpy.savetxt` write them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2},\d{3}")
_NO_SIGNAL = re.compile(
    r"|#|t|ts|ms|n|no\.?|id|idx|index|row|frame|sample|millis|micros|unnamed.*|(date)?time.*|date|.*_time|.*elapsed.*"
    r"|seconds?|label.*|class.*|target|activity|gesture|时间.*|序号|标签|类别",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\s*[(\[].*")
_PLOTTED = re.compile(r"(?<![^\s,])([A-Za-z_]\w*):(?=[-+.\d])")
"""A value's name, as Arduino's serial plotter takes it."""
_LINES_TRIED, _ROWS_TRIED = 200, 20_000
_NEARLY_ALWAYS = 0.9
_MOST_CLASSES = 20
_HINT = "Give every row a number in each column."


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    path: Path
    titles: tuple[str, ...]
    """Empty without a heading."""
    rows: tuple[Row, ...]

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def title(self, column: int) -> str:
        return self.titles[column] if self.titles and self.titles[column] else str(column + 1)

    def is_numeric(self, column: int) -> bool:
        tried = self.rows[:_LINES_TRIED]
        return 2 * sum(is_number(row.cells[column]) for row in tried) >= len(tried)

    def signal_columns(self) -> list[int]:
        """Those of numbers, but for any that a heading calls a time, an index or a label."""
        numeric = [column for column in range(self.width) if self.is_numeric(column)]
        return [column for column in numeric if not self._is_called_no_signal(column)] or numeric

    def is_surely_no_signal(self, column: int) -> bool:
        """Its values bear its heading out: it is a clock, an index in any order, or labels."""
        if not self._is_called_no_signal(column):
            return False
        if self.holds_classes(column):
            return self.titles[column].casefold().startswith("label")
        values = self._numbers(column)
        return self.rises(column) or (len(np.unique(values)) == len(values) and not (values % 1).any())

    def rises(self, column: int) -> bool:
        """Nearly always: a clock may wrap round, or start again with each recording."""
        return len(values := self._numbers(column)) < 2 or bool(np.mean(np.diff(values) >= 0) >= _NEARLY_ALWAYS)

    def holds_classes(self, column: int) -> bool:
        values = np.unique(self._numbers(column, len(self.rows) // _ROWS_TRIED + 1))
        return 1 < len(values) <= min(_MOST_CLASSES, len(self.rows) // 2) and not (values % 1).any()

    def _numbers(self, column: int, step: int = 1) -> Array:
        cells = (row.cells[column] for row in self.rows[: step * _ROWS_TRIED : step])
        return np.array([_number(cell) for cell in cells if is_number(cell)])

    def _is_called_no_signal(self, column: int) -> bool:
        return bool(self.titles and _NO_SIGNAL.fullmatch(_UNIT.sub("", self.titles[column])))

    def named_columns(self, names: str) -> list[int]:
        """By headings or by numbers from 1, with commas between them."""
        known = {str(column + 1): column for column in range(self.width)}
        known |= {key.casefold(): c for c, title in enumerate(self.titles) for key in (title, _UNIT.sub("", title))}
        for name in (wanted := [name.strip().casefold() for name in names.split(",")]):
            if name not in known:
                hint = f"Its columns are {', '.join(map(self.title, range(min(self.width, 20))))}."
                raise RuyiError(f"it has no column '{name}'", hint, self.path)
        return [known[name] for name in wanted]

    def values(self, columns: Sequence[int]) -> Array:
        """Integers, if every cell is written as one."""
        for row in self.rows:
            if bad := [column for column in columns if not is_number(row.cells[column])]:
                cause = f"'{row.cells[bad[0]][:40]}' in column {self.title(bad[0])} is not a number"
                raise RuyiError(cause, _HINT, self.path, row.line)
        cells = [row.cells[column] for row in self.rows for column in columns]
        commas = [cell for cell in cells if "," in cell]
        if commas and (all(map(_GROUPED.fullmatch, commas)) or any("." in cell for cell in cells)):
            cause = f"the comma in '{commas[0]}' may be a decimal comma or may group thousands"
            raise RuyiError(cause, "Save the numbers with a decimal point, and without grouping.", self.path)
        values = np.array([*map(_number, cells)])
        whole = all(len(cell) < 16 and cell.lstrip("+-\u2212").isdecimal() for cell in cells)
        return values.reshape(len(self.rows), len(columns)).astype(np.int64 if whole else np.float64)


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\u2212", "-"))


def is_number(cell: str) -> bool:
    return len(cell) < 64 and _NUMBER.fullmatch(cell) is not None


def holds_text_numbers(path: Path) -> bool:
    """Whether a file with no telling suffix is a table, and no raw buffer."""
    with path.open("rb") as stream:
        head = stream.read(8192)
    text = head.decode("utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    words = re.findall(r'[^\s,;"]+', _PLOTTED.sub("", text))
    binary = re.search(r"[\x00-\x08\x0e-\x19]", text) is not None
    return not binary and len(words) > 1 and sum(map(is_number, words)) >= 0.6 * len(words)


def read_table(path: Path) -> Table:
    """Titles, comments and empty rows are passed over. The widest line above the numbers may name their columns."""
    lines = [(place, line) for place, line in enumerate(read_text(path).split("\n"), 1) if line.strip(' \t,;"\x1a')]
    titles = _plotted_names([line for _, line in lines])
    lines = [(place, _PLOTTED.sub("", line) if titles else line) for place, line in lines]
    if all("." in line and line.strip().count(";") == line.strip().endswith(";") for _, line in lines[:_LINES_TRIED]):
        lines = [(place, line.strip().removesuffix(";")) for place, line in lines]  # It ends a row, and parts nothing.
    separator = _separator([line for _, line in lines if not _is_comment(line)][:_LINES_TRIED])
    rows: list[Row] = []
    is_heading = False
    for place, line in lines:
        cells = _cells(line.lstrip(" #%/") if _is_comment(line) else line.partition(" #")[0], separator)
        if not _is_comment(line) and (_is_data(cells) or (rows and _trimmed(cells) != _trimmed(titles))):
            rows.append(Row(place, cells))
        elif not rows and len(_trimmed(cells)) >= len(_trimmed(titles)) + is_heading:
            # A row of units under the heading is no wider than it.
            titles, is_heading = cells, not _is_comment(line)
    if not rows:
        raise RuyiError("it holds no rows of numbers", _HINT, path)
    width = Counter(len(_trimmed(row.cells)) for row in rows).most_common(1)[0][0]
    while len(_trimmed(rows[0].cells)) < width and not is_number(rows[0].cells[0]):
        # A line such as "rate,100" above the heading.
        del rows[0]
    if not _is_data(rows[0].cells) and rows[1:]:
        heading = rows.pop(0).cells
        titles, rows = heading, [row for row in rows if row.cells != heading] or rows
    if wide := next((row for row in rows if len(_trimmed(row.cells)) > max(width, len(titles))), None):
        raise RuyiError(f"this row has {len(wide.cells)} cells, and most have {width}", _HINT, path, wide.line)
    rows = [Row(row.line, (*row.cells, *[""] * (width - len(row.cells)))[:width]) for row in rows]
    if len(titles) < width and width - len(titles) == 1 and titles[1:]:
        titles = ("", *titles)  # R leaves the row names' column without a heading.
    titles = titles[:width] if len(titles) >= width else ()
    # pandas numbers the columns that have no names.
    counted = tuple(map(str, range(width)))
    if not titles and rows[1:] and width > 2 and rows[0].cells in {counted, ("", *counted[:-1])}:
        titles = tuple(cell and f"column {cell}" for cell in rows.pop(0).cells)
    return Table(path, titles, tuple(rows))


def _plotted_names(lines: Sequence[str]) -> tuple[str, ...]:
    """Where every line names the same values. One without a name has an empty title."""
    named = _PLOTTED.findall(lines[0]) if lines else []
    if not named or any(_PLOTTED.findall(line) != named for line in lines):
        return ()
    return tuple("".join(_PLOTTED.findall(cell)) for cell in re.findall(r"[^\s,]+", lines[0]))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%", "//"))


def _is_data(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)


def _trimmed(cells: Sequence[str]) -> tuple[str, ...]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return tuple(cells[:end])


def _separator(lines: Sequence[str]) -> str:
    """The first that most lines have. A comma between digits is a decimal comma where spaces part the numbers."""
    for separator in "\t;|":
        if 2 * sum(separator in line.strip() for line in lines) > len(lines):
            return separator
    spaced = sum(len(words := line.split()) > 1 and all(map(is_number, words)) and ", " not in line for line in lines)
    return "," if 2 * spaced <= len(lines) and any("," in line for line in lines) else " "


def _cells(line: str, separator: str) -> tuple[str, ...]:
    if separator == " ":
        return tuple(word.strip('"') for word in line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return (line,)
    return tuple(cell.strip() for cell in cells)
