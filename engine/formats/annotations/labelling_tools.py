"""CVAT's XML and LabelMe's JSON. A polygon, an ellipse or a turned box counts as the upright box around it."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from ruyi.engine.formats.annotations.records import Annotations, Box, Mark, Sheet, number, sheet_problems
from ruyi.engine.formats.annotations.voc import alphabetical, parse_xml
from ruyi.engine.formats.labels import same_name
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text
from ruyi.engine.support.phrases import phrase


@dataclass
class _Gathered:
    """Both tools name classes, and give them no numbers."""

    labels: Sequence[str]
    sheets: dict[str, Sheet] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._indices = {same_name(name): index for index, name in enumerate(self.labels)}
        self._names = list(self.labels)

    def category(self, label: str) -> int:
        if same_name(label) not in self._indices:
            self._indices[same_name(label)] = len(self._names)
            self._names.append(label)
        return self._indices[same_name(label)]

    def add(self, sheet: Sheet, path: Path) -> None:
        self.sheets[sheet.name] = sheet
        self.problems += sheet_problems(sheet, None, path)

    def annotations(self, kind: str, path: Path, *, in_order: bool = False) -> Annotations:
        for shape, count in self.passed_over.items():
            message = phrase("{0} shapes of the kind '{1}' are no boxes, and are left out", count, shape)
            self.problems.append(Problem("note", message, path=path))
        found = Annotations(kind, path, dict(enumerate(self._names)), self.sheets, tuple(self.problems))
        return found if self.labels or in_order else alphabetical(found)


def _around(points: Sequence[Sequence[Any]]) -> Box:
    across, down = ([number(point[axis]) for point in points] for axis in (0, 1))
    return min(across), min(down), max(across), max(down)


def read_cvat(path: Path, labels: Sequence[str] = ()) -> Annotations:
    root, gathered = parse_xml(read_text(path), path, "annotations"), _Gathered(labels)
    if root.find("track") is not None:
        raise RuyiError("it holds tracks through a video", 'Export it as "CVAT for images".', path)
    declared = [gathered.category((name.text or "").strip()) for name in root.iterfind("meta//labels/label/name")]
    for image in root.iterfind("image"):
        name, marks = image.get("name", ""), []
        try:
            for shape in (shape for shape in image if isinstance(shape.tag, str)):
                if (box := _cvat_box(shape)) is None:
                    gathered.passed_over[shape.tag] += 1
                else:
                    marks.append(Mark(box, gathered.category(shape.get("label", ""))))
            size = int(number(image.get("width", 0))), int(number(image.get("height", 0)))
        except (ValueError, IndexError):
            raise RuyiError(f"a shape or the size of '{name}' lacks its numbers", "Export it again.", path) from None
        gathered.add(Sheet(name, tuple(marks), size if min(size) > 0 else None), path)
    return gathered.annotations("cvat", path, in_order=bool(declared))


def _cvat_box(shape: Element) -> Box | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    if shape.tag == "polygon":
        return _around([point.split(",") for point in shape.get("points", "").split(";")])
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    turn = math.radians(number(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        across, down = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
    elif shape.tag == "box":
        x0, y0, x1, y1 = numbers("xtl", "ytl", "xbr", "ybr")
        if not turn:
            return x0, y0, x1, y1
        x, y, across, down = (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2
        across, down = across * cos + down * sin, across * sin + down * cos
    else:
        return None
    return x - across, y - down, x + across, y + down


def read_labelme(path: Path, files: Mapping[str, Path], labels: Sequence[str] = ()) -> Annotations:
    gathered = _Gathered(labels)
    for name, file in files.items():
        try:
            root = json.loads(read_text(file))
            marks = []
            for shape in root["shapes"]:
                if (box := _labelme_box(shape)) is None:
                    gathered.passed_over[str(shape["shape_type"])] += 1
                else:
                    marks.append(Mark(box, gathered.category(str(shape["label"]))))
            size = int(root.get("imageWidth") or 0), int(root.get("imageHeight") or 0)
            suffix = Path(str(root.get("imagePath", ""))).suffix
        except json.JSONDecodeError as error:
            raise RuyiError(f"this is not valid JSON: {error.msg}", "Correct that line.", file, error.lineno) from None
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
            hint = "A LabelMe file has shapes, each with a label and points."
            raise RuyiError("this is not a LabelMe file", hint, file) from None
        gathered.add(Sheet(name + suffix, tuple(marks), size if min(size) > 0 else None, path=file), file)
    return gathered.annotations("labelme", path)


def _labelme_box(shape: Mapping[str, Any]) -> Box | None:
    kind = shape.get("shape_type") or "polygon"
    if kind == "circle":
        (x, y), (rim_x, rim_y) = ([*map(number, point)] for point in shape["points"])
        radius = math.hypot(rim_x - x, rim_y - y)
        return x - radius, y - radius, x + radius, y + radius
    return _around(shape["points"]) if kind in {"rectangle", "polygon", "mask", "rotation"} else None
