"""YOLO text: one file for each image, with `class x y width height` in shares of the image."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from ruyi.engine.formats.annotations.records import Annotations, Mark, Sheet, file_for, number, sheet_problems
from ruyi.engine.formats.inputs.data_sets import find_data_set, read_yaml, yaml_files
from ruyi.engine.formats.labels import read_labels
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.writes import is_input

NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "data.yaml", "dataset.yaml")
_LINES_JUDGED = 500
_UNIT = (1, 1)
_HINT = "Each line is a class number, then centre x, centre y, width and height from 0 to 1."


def _names_file(folder: Path, problems: list[Problem]) -> Path | None:
    """The nearest file that names classes. One of another name than usual must not be another data set's."""
    for place in (folder, *folder.resolve().parents[:2]):
        usual = [place / name for name in NAME_FILES if (place / name).is_file()]
        others = [path for path in yaml_files(place) if _describes(path, folder)] or sorted(place.glob("*.names"))
        if usual or others:
            if not usual and len({read_labels(path) for path in others}) > 1:
                message = phrase("the class names are taken from it, and those of {0} differ", others[1].name)
                problems.append(Problem("warning", message, phrase("Give the data set's own YAML file."), others[0]))
            return (usual or others)[0]
    return None


def _describes(description: Path, folder: Path) -> bool:
    try:
        if "names" not in read_yaml(description):
            return False
    except RuyiError:
        return False
    with suppress(RuyiError):
        found = find_data_set(description)
        places = [place.resolve() for own in (found.splits.values() if found else ()) for place in own]
        tops = {top for place in places for top in place.parents[:2]}
        return not places or bool(tops & {folder.resolve(), *folder.resolve().parents[:2]})
    return True


def read_yolo(
    path: Path, files: Mapping[str, Path], labels: Sequence[str] = (), description: Path | None = None
) -> Annotations:
    problems = list[Problem]()
    names = description if description and "names" in read_yaml(description) else None
    names = names or _names_file(path if path.is_dir() else path.parent, problems)
    classes = dict(enumerate(read_labels(names) if names else labels))
    texts = {name: [*map(str.strip, read_text(file, allow_empty=True).split("\n"))] for name, file in files.items()}
    pose = names is not None and re.search(r"^kpt_shape\s*:", read_text(names), re.MULTILINE) is not None
    if not pose and (pose := _look_like_poses(line for lines in texts.values() for line in lines)):
        message = phrase("its lines are read as a box and keypoints, and not as polygons")
        problems.append(Problem("warning", message, phrase("Put the data set's YAML file beside them."), path))
    sheets = {}
    for name, file in files.items():
        lines = texts[name]
        marks = [_mark(line, file, place, pose) for place, line in enumerate(lines, 1) if line and line[0] != "#"]
        comments = [line for line in lines if line.startswith("#")]
        sheets[name] = sheet = Sheet(name, tuple(marks), _UNIT, True, file, comments)
        problems += sheet_problems(sheet, classes or None, file)
    if not classes:
        used = sorted({mark.category for sheet in sheets.values() for mark in sheet.marks})
        classes = {category: str(category) for category in used}
    return Annotations("yolo", path, classes, sheets, tuple(problems), len(classes))


def _look_like_poses(lines: Iterable[str]) -> bool:
    """Keypoints of two numbers read as a polygon too. But every line has as many, and they spread over its box."""
    lengths, fitting = set(), []
    for line in islice((line for line in lines if line and line[0] != "#"), _LINES_JUDGED):
        try:
            x, y, width, height, *rest = map(number, _words(line)[1:])
        except ValueError:
            return False
        lengths.add(len(rest))
        if len(lengths) > 1 or len(rest) < 6 or not _is_outline(rest) or min(width, height) <= 0:
            return False
        points = np.reshape(rest, (-1, 2))
        shares = (points[points.any(axis=1)] - (x, y)) / (width, height)
        inside = bool(shares.size) and np.abs(shares).max() <= 0.6 and np.ptp(shares, axis=0).max() > 0.3
        fitting.append(inside and width / 2 <= min(x, 1 - x) + 0.02 and height / 2 <= min(y, 1 - y) + 0.02)
    return bool(fitting) and sum(fitting) >= 0.8 * len(fitting)


def _words(line: str) -> list[str]:
    bare = line.partition("#")[0].strip()
    if ";" in bare:
        return re.split(r"\s*;\s*", bare)
    return re.split(r"\s*,\s*", bare) if ", " in bare or not re.search(r"\s", bare) else bare.split()


def _mark(line: str, path: Path, place: int, pose: bool) -> Mark:
    words = _words(line)
    try:
        category, x, y, width, height = map(number, words[:5])
        if category != int(category):
            raise ValueError(category)
    except ValueError:
        raise RuyiError(f"'{line[:60]}' is not a box", _HINT, path, place) from None
    if min(x, y, width, height) > 1.5:
        raise RuyiError(f"'{line[:60]}' seems to be in pixels", _HINT, path, place)
    try:
        rest = [number(word) for word in words[5:]]
    except ValueError:
        rest = []
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    if outline := not pose and _is_outline(rest):
        across, down = (x, width, *rest[::2]), (y, height, *rest[1::2])
        box = (min(across), min(down), max(across), max(down))
    score = rest[0] if len(rest) == 1 and 0 <= rest[0] <= 1 else None
    return Mark(box, int(category), score, kept={"line": line, "box": box, "outline": outline}, line=place)


def _is_outline(rest: list[float]) -> bool:
    """A segmentation label lists a polygon's corners. A pose label has visibility flags of 0, 1 or 2."""
    has_flags = len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2}
    return bool(rest) and len(rest) % 2 == 0 and not has_flags and max(rest) <= 1.01


def write_yolo(annotations: Annotations, sheet: Sheet) -> None:
    shares = Sheet(sheet.name, sheet.marks, sheet.size, scales=True).sized(_UNIT)
    lines = [*(sheet.kept or ()), *map(_line, shares.marks)]
    write_text(file_for(sheet, annotations.path, ".txt"), "".join(f"{line}\n" for line in lines))


def _line(mark: Mark) -> str:
    x0, y0, x1, y1 = mark.box
    words = [f"{value:.6f}" for value in ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0)]
    if not mark.kept:
        return " ".join([str(mark.category), *words, *([] if mark.score is None else [f"{mark.score:.6f}"])])
    old, (_, sign, comment) = _words(mark.kept["line"]), mark.kept["line"].partition("#")
    if all(abs(was - now) < 1e-9 for was, now in zip(mark.kept["box"], mark.box, strict=True)):
        words = old[1:]
    elif not mark.kept["outline"]:
        words += old[5:]
    return " ".join([str(mark.category), *words, sign + comment]).strip()


def write_names(annotations: Annotations) -> None:
    """Only for a new folder, or when a class was added. A file that the names were taken from stays as it is."""
    folder = annotations.path if annotations.path.is_dir() else annotations.path.parent
    named = any(name != str(key) for key, name in annotations.classes.items())
    if named and annotations.kept != len(annotations.classes) and not is_input(folder / NAME_FILES[0]):
        names = [annotations.label(key) for key in range(max(annotations.classes) + 1)]
        write_text(folder / NAME_FILES[0], "".join(f"{name}\n" for name in names))
