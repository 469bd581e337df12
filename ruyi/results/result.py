"""What every result has."""

import html
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.names import printable
from ruyi.results.records import plain

STYLES = {"error": "bold red", "warning": "yellow", "note": "dim", "ok": "", "title": "bold"}
PIPE_WIDTH = 200
_GAP = "  "
_MOST_BAD_BOXES = 20
_CSS = {
    "error": "color:#d32f2f;font-weight:bold",
    "warning": "color:#b26a00",
    "note": "opacity:0.7",
    "title": "font-weight:bold",
}


@dataclass(frozen=True)
class Line:
    text: str = ""
    level: str = "ok"
    """A key of `STYLES`."""

    def show(self, console: Console) -> None:
        console.print(printable(self.text), style=STYLES[self.level], soft_wrap=True)

    def html(self) -> str:
        return (
            f'<div style="white-space:pre-wrap;{_CSS.get(self.level, "")}">{html.escape(self.text) or "&nbsp;"}</div>'
        )


@dataclass(frozen=True)
class Table:
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """These are set left, and the rest, being numbers, right."""
    levels: Sequence[str] = ()
    """By row."""

    def show(self, console: Console) -> None:
        rows = [[printable(cell) for cell in row] for row in (self.titles, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=False)]
        whole = sum(widths) + len(_GAP) * (len(widths) - 1)
        if not self.rows or whole > console.width or any("\n" in cell for row in rows for cell in row):
            self._show_folded(console)
            return

        def line(row: Sequence[str]) -> str:
            room = enumerate((cell, " " * (width - cell_len(cell))) for cell, width in zip(row, widths, strict=True))
            return _GAP.join(cell + pad if at < self.text_columns else pad + cell for at, (cell, pad) in room)

        rule = "-" if console.options.ascii_only else "─"
        styles = ["table.header", "", *(STYLES[level] for _, level in self._rows())]
        lines = zip([line(rows[0]), rule * whole, *map(line, rows[1:])], styles, strict=True)
        console.print(Text("\n").join(Text(text, style) for text, style in lines), soft_wrap=True)

    def _show_folded(self, console: Console) -> None:
        """Half a millisecond a row, which is seconds for a large model."""
        from rich import box
        from rich.table import Table as RichTable

        table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for index, title in enumerate(self.titles):
            table.add_column(
                Text(printable(title)), justify="left" if index < self.text_columns else "right", overflow="fold"
            )
        for row, level in self._rows():
            table.add_row(*(Text(printable(cell)) for cell in row), style=STYLES[level])
        console.print(table)

    def html(self) -> str:
        def cells(row: Sequence[str], tag: str) -> str:
            sides = ("left" if index < self.text_columns else "right" for index in range(len(row)))
            pairs = zip(row, sides, strict=True)
            return "".join(f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>' for cell, side in pairs)

        body = "".join(f'<tr style="{_CSS.get(level, "")}">{cells(row, "td")}</tr>' for row, level in self._rows())
        return f"<table><thead><tr>{cells(self.titles, 'th')}</tr></thead><tbody>{body}</tbody></table>"

    def _rows(self) -> Iterator[tuple[Sequence[str], str]]:
        return zip(self.rows, self.levels or ["ok"] * len(self.rows), strict=True)


Block = Line | Table


class Result(ABC):
    problems: tuple[Problem, ...] = ()
    """Notes and warnings: what was skipped, assumed or could not be examined."""
    remarks: tuple[str, ...] = ()
    """How pictures were prepared, and which files were written."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        content: dict[str, Any] = plain(self._record())
        return content

    @abstractmethod
    def _record(self) -> dict[str, Any]: ...

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """What the command prints."""

    def asides(self) -> Iterator[Line]:
        """What the command tells on standard error."""
        yield from map(Line, self.remarks)
        yield from problem_lines(self.problems)

    def __str__(self) -> str:
        stream = io.StringIO()
        console = Console(
            file=stream,
            markup=False,
            emoji=False,
            highlight=False,
            width=PIPE_WIDTH,
            color_system=None,
            force_jupyter=False,
        )
        for block in (*self.blocks(), *self.asides()):
            block.show(console)
        return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "".join(block.html() for block in (*self.blocks(), *self.asides()))


def record_of(result: Result) -> dict[str, Any]:
    """`to_dict` before it is made plain, for printing piece by piece."""
    return result._record()


def problem_lines(problems: Iterable[Problem]) -> Iterator[Line]:
    """A large label file may have thousands of bad boxes, of which only the first are told."""
    distinct = list(dict.fromkeys(problems))
    boxes = [problem for problem in distinct if problem.cause == "bad-box"]
    for problem in (*boxes[:_MOST_BAD_BOXES], *(problem for problem in distinct if problem.cause != "bad-box")):
        yield Line(f"{problem.severity}: {problem}", problem.severity)
    if boxes[_MOST_BAD_BOXES:]:
        yield Line(f"{len(boxes) - _MOST_BAD_BOXES} more boxes have such faults; --json lists them all.")


def verdict_line(verdict: Verdict, name: str = "") -> Line:
    """What every result leads with. `name` says which of several models it is about."""
    level = verdict.level if verdict.level in {"error", "warning"} else "title"
    return Line(f"{verdict.summary}{f' ({name})' if name else ''}", level)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def preprocessing_remarks(samples: SampleSet | None) -> tuple[str, ...]:
    return (f"Images: {samples.preprocessing.describe()}",) if samples is not None and samples.has_images else ()
