"""The vendor's `<image>_detResult.txt`: a size, then `name class score` and four coordinates in one of two orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.annotations.records import (
    Annotations,
    Box,
    Mark,
    Sheet,
    Size,
    file_for,
    image_stem,
    number,
    sheet_problems,
)
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_text

ENDING = "_detResult.txt"
BOX_ORDERS = ("xyxy", "xxyy")

_HINT = "Its first line is a width and a height; each other is a name, a class, a score and four coordinates."
_SLACK = 1.02


class AmbiguousOrder(RuyiError):
    """The boxes make sense in both orders. The window asks; a command names `--box-order`."""


@dataclass(frozen=True)
class _Row:
    name: str
    category: int
    score: float
    edges: Box
    line: int

    def box(self, order: str) -> Box:
        first, second, third, fourth = self.edges
        return self.edges if order == "xyxy" else (first, third, second, fourth)


def is_det_result(path: Path) -> bool:
    return path.name.lower().endswith(ENDING.lower()[1:])


def read_det_results(path: Path, files: Sequence[Path], labels: Sequence[str], order: str | None) -> Annotations:
    """The files of one folder come from one program, so together they decide the order."""
    contents = {file: _read(file) for file in files}
    order = order or _find_order(path, list(contents.values()))
    sheets, problems = {}, list[Problem]()
    for file, (stated, rows) in contents.items():
        size = min((stated, stated[::-1]), key=lambda size: _misfits(rows, order, size))
        image = file.name[: -len(ENDING)]
        for name in [image] if image else dict.fromkeys(row.name for row in rows):
            own = [row for row in rows if image or row.name == name]
            marks = tuple(Mark(row.box(order), row.category, row.score, kept=row.name, line=row.line) for row in own)
            sheets[name] = sheet = Sheet(name, marks, size, True, file)
            # Such files count the background, which a list of names may leave out.
            problems += sheet_problems(sheet, range(len(labels) + 1) if labels else None, file)
    return Annotations("detresult", path, dict(enumerate(labels)), sheets, tuple(problems), order)


def _read(path: Path) -> tuple[Size, list[_Row]]:
    lines = [(place, line.split()) for place, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    place, words, rows = 1, list[str](), []
    try:
        place, words = lines[0]
        width, height = (int(number(word)) for word in words)
        if min(width, height) <= 0:
            raise ValueError(words)
        for place, words in lines[1:]:
            category, score, first, second, third, fourth = map(number, words[-6:])
            rows.append(_Row(" ".join(words[:-6]), int(category), score, (first, second, third, fourth), place))
    except (ValueError, IndexError):
        raise RuyiError(f"'{' '.join(words)[:60]}' does not belong in a result file", _HINT, path, place) from None
    return (width, height), rows


def _misfits(rows: Sequence[_Row], order: str, size: Size) -> int:
    boxes = (row.box(order) for row in rows)
    return sum(2 * (x1 < x0 or y1 < y0) + (x1 > size[0] * _SLACK or y1 > size[1] * _SLACK) for x0, y0, x1, y1 in boxes)


def _find_order(path: Path, contents: Sequence[tuple[Size, list[_Row]]]) -> str:
    misfits = {
        order: sum(min(_misfits(rows, order, size), _misfits(rows, order, size[::-1])) for size, rows in contents)
        for order in BOX_ORDERS
    }
    if len(set(misfits.values())) == 1 and any(row.edges[1] != row.edges[2] for _, rows in contents for row in rows):
        hint = "Pass --box-order xyxy for xmin ymin xmax ymax, or xxyy for xmin xmax ymin ymax."
        raise AmbiguousOrder("its boxes make sense in both orders of coordinates", hint, path)
    return min(BOX_ORDERS, key=misfits.__getitem__)


def write_det_result(annotations: Annotations, sheet: Sheet) -> None:
    path = file_for(sheet, annotations.path, ENDING)
    width, height = sheet.size or (1, 1)
    lines = [f"{width}  {height}"]
    for each in [other for other in annotations.sheets.values() if other.path == path] or [sheet]:
        for mark in Sheet(each.name, each.marks, each.size, scales=True).sized((width, height)).marks:
            edges = [mark.box[place] for place in ((0, 2, 1, 3) if annotations.kept == "xxyy" else range(4))]
            name = mark.kept or (image_stem(each.name).rpartition("/")[2] if each.path is None else each.name)
            score = 1.0 if mark.score is None else mark.score
            lines.append(f"{name}  {mark.category:4d}  {score:.8f}" + "".join(f"  {round(x):4d}" for x in edges))
    write_text(path, "\n".join(lines) + "\n")
