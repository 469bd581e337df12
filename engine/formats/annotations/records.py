"""What every kind of annotation file is read into."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.names import file_safe

Box = tuple[float, float, float, float]
Size = tuple[int, int]

_SLACK = 1.0


@dataclass(frozen=True, slots=True)
class Mark:
    """One box."""

    box: Box
    """x0, y0, x1, y1."""
    category: int
    """A key of `Annotations.classes`."""
    score: float | None = None
    crowd: bool = False
    """A region of many objects: finding any number in it is neither right nor wrong."""
    difficult: bool = False
    """Finding it is neither right nor wrong."""
    kept: Any = field(default=None, compare=False)
    """The file's own record as JSON values, so that a save keeps the fields that mean nothing to us."""
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Sheet:
    """One image's boxes."""

    name: str
    marks: tuple[Mark, ...] = ()
    size: Size | None = None
    """The width and height that the boxes are measured in; (1, 1) for shares of the image."""
    scales: bool = False
    """The boxes stretch to an image of another size."""
    path: Path | None = None
    """Its own file, in formats with one for each image."""
    kept: Any = field(default=None, compare=False)

    def sized(self, size: Size) -> "Sheet":
        """In the pixels of an image of this size."""
        if self.size is None or not self.scales or self.size == size:
            return replace(self, size=self.size or size)
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        marks = tuple(replace(m, box=(m.box[0] * x, m.box[1] * y, m.box[2] * x, m.box[3] * y)) for m in self.marks)
        return replace(self, marks=marks, size=size)


@dataclass(frozen=True, eq=False)
class Annotations:
    format: str
    path: Path
    classes: Mapping[int, str] = field(default_factory=dict)
    sheets: Mapping[str, Sheet] = field(default_factory=dict)
    """By name."""
    problems: tuple[Problem, ...] = ()
    kept: Any = None

    def label(self, category: int) -> str:
        return self.classes.get(category, str(category))

    def sheet_of(self, image: str) -> Sheet | None:
        """By the whole name; else without its suffix, or its folders too, if only one sheet answers to that."""
        if image in self.sheets:
            return self.sheets[image]
        path, name = _short_names(image)
        if found := self._by_short_name.get(path) or self._by_short_name.get(file_safe(name)):
            return found[0] if len(found) == 1 else None
        return None

    @cached_property
    def _by_short_name(self) -> Mapping[str, list[Sheet]]:
        table: dict[str, list[Sheet]] = {}
        for sheet in self.sheets.values():
            path, name = _short_names(sheet.name)
            for key in {path, file_safe(name)}:
                table.setdefault(key, []).append(sheet)
        return table


def image_stem(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    return str(path.with_suffix("") if path.suffix.lower() in IMAGE_SUFFIXES else path)


def _short_names(name: str) -> tuple[str, str]:
    stem = image_stem(name).casefold()
    return stem, stem.rpartition("/")[2]


def file_for(sheet: Sheet, folder: Path, ending: str) -> Path:
    """Never outside the folder, whatever the image is called."""
    *folders, name = image_stem(sheet.name).split("/")
    return sheet.path or folder.joinpath(*map(_safe_part, folders), _safe_part(name) + ending)


def _safe_part(part: str) -> str:
    plain = part and all(char.isalnum() or char in " _-.()[]+" for char in part) and part.strip(". ") == part
    return part if plain and not file_safe(part).startswith("_") else file_safe(part)


def number(text: object) -> float:
    """Raises ValueError for anything but a finite number. A decimal comma will do."""
    value = float(str(text).replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"{text} is not a finite number")
    return value


def plain(value: float, digits: int = 2) -> float | int:
    rounded = round(value, digits)
    return int(rounded) if rounded == int(rounded) else rounded


def faults(mark: Mark, size: Size | None, classes: Collection[int] | None) -> list[str]:
    """What is wrong with a box. It is used all the same."""
    x0, y0, x1, y1 = mark.box
    where, found = ", ".join(f"{edge:.5g}" for edge in mark.box), []
    slack = 0.002 if size == (1, 1) else _SLACK
    if x1 <= x0 or y1 <= y0:
        found.append(f"the box ({where}) has no area")
    elif size is not None and (min(x0, y0) < -slack or x1 > size[0] + slack or y1 > size[1] + slack):
        found.append(f"the box ({where}) reaches outside its image" + (f" of {size[0]}x{size[1]}" * (size != (1, 1))))
    if classes is not None and mark.category not in classes:
        found.append(f"class {mark.category} is unknown")
    return found


def sheet_problems(sheet: Sheet, classes: Collection[int] | None, path: Path) -> list[Problem]:
    return [
        Problem("warning", fault, "", path, mark.line, cause="bad-box")
        for mark in sheet.marks
        for fault in faults(mark, sheet.size, classes)
    ]
