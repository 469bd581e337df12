"""The true class of each sample, for classifiers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.annotations.records import Annotations, Mark, Sheet
from ruyi.engine.formats.inputs.array_files import AnyArray, open_numpy
from ruyi.engine.formats.inputs.feed import LABEL_NAME
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.formats.inputs.splits import split_in, split_part
from ruyi.engine.formats.inputs.tables import read_table
from ruyi.engine.formats.labels import cells_of, same_name
from ruyi.engine.graph import Array
from ruyi.engine.support.encoding import encoding_hint
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.files import read_bytes, read_text
from ruyi.engine.support.phrases import phrase

FROM_NAMES, FROM_FOLDERS = "names", "folders"

_LABEL_KEYS = ("labels", "label", "y", "targets", "target", "classes")
_ROBOFLOW_TABLE = "_classes.csv"
_MOST_HEADINGS = 10
_IMAGE_TITLE = re.compile(r"(?:image|img|file|sample)[ _]?(?:name|id|path)?|path|图片|文件名?", re.IGNORECASE)
_CLASS_TITLE = re.compile(r"(?:label|class|category|target)[ _]?(?:name|id|index)?|类别|标签", re.IGNORECASE)
_STATED = re.compile(r"(?:label|class)[-_= ]?(\d{1,6})(?!\d)", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,6})\D*$")


@dataclass(frozen=True)
class TrueClasses:
    classes: tuple[int | None, ...]
    """For each sample; None where it has no label."""
    source: str
    """Where they came from, in words."""
    problems: tuple[Problem, ...] = ()


class _Names:
    def __init__(self, labels: Sequence[str]) -> None:
        # ImageNet's lines read "n01440764 tench, Tinca tinca": any of those names will do.
        parts = ((index, re.split(r",|(?<=^n\d{8}) ", label)) for index, label in enumerate(labels))
        self._indices = {same_name(name): index for index, names in parts for name in names}
        self._indices |= {same_name(label): index for index, label in enumerate(labels)}

    def named(self, text: str) -> int | None:
        return self._indices.get(same_name(text))

    def index(self, text: str) -> int | None:
        text = text.strip().strip("\"'")
        return int(float(text)) if re.fullmatch(r"\d{1,9}(\.0*)?", text) else self.named(text)


def read_classes(source: Path, samples: Sequence[Sample], labels: Sequence[str] = ()) -> TrueClasses:
    """A list or table, a `.npy` or `.npz`, the images' folder, or one of the words `names` and `folders`."""
    source, part = split_part(source)
    if source.is_dir() and samples and (table := samples[0].path.with_name(_ROBOFLOW_TABLE)).is_file():
        source = table
    if source.is_dir() or (str(source) in {FROM_NAMES, FROM_FOLDERS} and not source.exists()):
        found = _from_folders(samples, labels) if str(source) != FROM_NAMES else None
        found = found or (_from_names(samples, labels, guess=True) if str(source) != FROM_FOLDERS else None)
        if found is None:
            hint = "Sort the images into a folder for each class, name them like 0001_label7.png, or give a list."
            raise RuyiError("neither the images' folders nor their names tell their classes", hint, source)
        return found
    if source.suffix.lower() in {".npy", ".npz"}:
        return _from_array(source, part, samples)
    return _from_one_hot(source, samples, labels) or _from_list(source, samples, labels)


def evident_classes(inputs: Sequence[Path], samples: Sequence[Sample], labels: Sequence[str]) -> TrueClasses | None:
    """The classes that the inputs themselves state beyond doubt."""
    only = split_part(inputs[0])[0] if len(inputs) == 1 else Path()
    if only.is_file() and only.suffix.lower() in {".npz", ".txt", ".lst", ".list"}:
        with skipping("taking the classes from the input", RuyiError):
            return read_classes(only, samples, labels)
    return _from_names(samples, labels, guess=False) or _from_folders(samples, labels, guess=False)


def _in_order(classes: Sequence[int | None], samples: Sequence[Sample], path: Path) -> TrueClasses:
    if len(classes) != len(samples):
        hint = "Give one for each, in their order, or put the image's name before each label."
        raise RuyiError(f"it has {len(classes)} labels for {len(samples)} samples", hint, path)
    return TrueClasses(tuple(classes), path.name)


def _from_array(path: Path, part: str, samples: Sequence[Sample]) -> TrueClasses:
    hint = "Save class numbers or one-hot rows; in a .npz, under the name `labels`."
    try:
        arrays = open_numpy(path)
    except RuyiError:
        read_bytes(path)
        raise RuyiError("it holds no labels", hint, path) from None
    if part and part not in arrays:
        raise RuyiError(f"it has no array '{part}'", f"Choose one of {', '.join(arrays)}.", path)
    name = part or _label_array(arrays, samples, path)
    classes = _classes_in(np.asarray(arrays[name])) if name in arrays else None
    if classes is None:
        raise RuyiError("it holds no labels", hint, path)
    found = _in_order(classes, samples, path)
    return replace(found, source=f"{path.name}@{name}") if split_in(name) else found


def _label_array(arrays: Mapping[str, AnyArray], samples: Sequence[Sample], path: Path) -> str:
    """Of the samples' own split: `y_test` never goes with `x_train`."""
    first = samples[0] if samples else Sample("", Path())
    others = [name for name in arrays if (path, name) != (first.path, first.part)]
    names = [name for name in others if LABEL_NAME.search(name)]
    if not names and (counted := re.fullmatch(r"arr_(\d+)", first.part)) and path == first.path:
        names = [name for name in [f"arr_{int(counted[1]) + 1}"] if name in arrays]
    names = names or [name for name in others if name == "arr_1" or len(arrays) == 1]
    if split := split_in(first.part) or (path != first.path and split_in(first.path.stem)):
        own = [name for name in names if split_in(name) == split] or [name for name in names if not split_in(name)]
        if names and not own:
            cause = f"the samples are of the {split} split, but its labels are {', '.join(names)}"
            raise RuyiError(cause, f"If they belong together, write {path.name}@{names[0]}.", path)
        names = own
    names = [name for name in names if arrays[name].shape[:1] == (len(samples),)] or names
    if usual := next((key for key in _LABEL_KEYS if key in names), None):
        return usual
    if len(names) > 1:
        raise RuyiError(f"any of {', '.join(names)} may be the labels", f"Choose, as in {path.name}@{names[0]}.", path)
    return names[0] if names else "?"


def _classes_in(array: Array) -> list[int] | None:
    """Class numbers, or one-hot rows."""
    if not array.size or not array.ndim or array.dtype.kind == "c" or not np.isfinite(array).all():
        return None
    rows = array.reshape(len(array), -1).astype(np.float64)
    classes = rows[:, 0] if rows.shape[1] == 1 else rows.argmax(axis=1)
    one_hot = array.ndim == 2 and np.allclose(rows.sum(axis=1), 1, atol=0.01)
    if not (rows.shape[1] == 1 or one_hot) or not np.array_equal(classes, np.abs(np.round(classes))):
        return None
    return [int(value) for value in classes]


def _from_one_hot(path: Path, samples: Sequence[Sample], labels: Sequence[str]) -> TrueClasses | None:
    """A column for each class, under its name or in order, perhaps beside one of images."""
    try:
        table = read_table(path)
    except RuyiError:
        return None
    numeric = [column for column in range(table.width) if table.is_numeric(column)]
    try:
        values = table.values(numeric)
    except RuyiError:
        if sum({row.cells[column] for row in table.rows} >= {"0", "1"} for column in numeric) > 1:
            raise
        return None
    flags = ((values >= 0) & (values <= 1)).all(axis=0)
    columns, rows = [column for column, flag in zip(numeric, np.ravel(flags), strict=True) if flag], values[:, flags]
    single = np.isclose(rows.sum(axis=1), 1, atol=0.01)
    if len(columns) < 2 or 2 * single.sum() <= len(single):
        return None
    names, problems = _Names(labels), []
    titles = [table.titles[column] for column in columns] if table.titles else []
    named = [found if (found := names.named(title)) is not None else names.index(title) for title in titles]
    if titles and None in named and labels and not titles[0].startswith("column "):
        message = phrase("its columns are taken in order, since '{0}' names no class", titles[named.index(None)])
        problems.append(Problem("warning", message, path=path))
    order = named if titles and None not in named else list(range(len(columns)))
    classes = [order[best] if sure else None for best, sure in zip(rows.argmax(axis=1).tolist(), single, strict=True)]
    if (images := next((column for column in range(table.width) if column not in numeric), None)) is None:
        return replace(_in_order(classes, samples, path), problems=tuple(problems))
    listed = [(row.cells[images], label) for row, label in zip(table.rows, classes, strict=True) if label is not None]
    return _by_image(listed, samples, path, problems)


def _from_list(path: Path, samples: Sequence[Sample], labels: Sequence[str]) -> TrueClasses:
    names = _Names(labels)
    # A table's first cell may be empty, as pandas leaves the heading of its index.
    whole = read_text(path).split("\n")
    lines = [(place, line.strip(" \t,;")) for place, line in enumerate(whole, 1)]
    lines = [(place, line) for place, line in lines if line and not line.startswith(("#", "//"))]
    bare = [names.index(line) for _, line in lines]
    if len(bare) > 1 and None not in bare[1:] and bare[0] is None and len(bare) == len(samples) + 1:
        bare = bare[1:]  # A heading.
    if bare and None not in bare:
        return _in_order(bare, samples, path)
    listed, problems = list[tuple[str, int]](), list[Problem]()
    columns = _titled_columns([whole[place - 1] for place, _ in lines], names)
    for place, line in lines:
        image, label = _split(line.split(" #")[0].strip(), names) if columns is None else columns(whole[place - 1])
        if label is not None:
            listed.append((image, label))
        elif listed or len(lines) == 1 or re.search(r"\.\w{3,4}\b", line):
            hint = "" if problems else encoding_hint(line, path)
            message = f"'{line[:80]}' names no known class"
            problems.append(Problem("warning", message, hint, path, place, cause="unknown-class"))
    return _by_image(listed, samples, path, problems)


def _by_image(
    rows: Sequence[tuple[str, int]], samples: Sequence[Sample], path: Path, problems: list[Problem]
) -> TrueClasses:
    """Image names are looked up as for boxes: with or without their folders and suffixes."""
    listed = dict(rows)
    if torn := list(dict.fromkeys(image for image, label in rows if listed[image] != label)):
        message = phrase("it gives more than one class to {0} of its images, such as {1}", len(torn), torn[0])
        hint = phrase("They count as having no label. Keep one line for each image, with its folder if names repeat.")
        problems.append(Problem("warning", message, hint, path))
        if len(torn) == len(listed):
            raise RuyiError(message, hint, path)
        for image in torn:
            del listed[image]
    sheets = {image: Sheet(image, (Mark((0, 0, 0, 0), label),)) for image, label in listed.items()}
    table = Annotations("list", path, sheets=sheets)
    found = [table.sheet_of(each.name if "[" in each.name else "/".join(each.path.parts[-2:])) for each in samples]
    if not any(found):
        hint = "Each line is an image's name and its class: a number, or a name from --labels."
        hint = f"{hint} {encoding_hint(''.join([*listed, *(each.message for each in problems)]), path)}".strip()
        raise RuyiError("it gives a class to none of the samples", hint, path, problems[0].line if problems else None)
    classes = tuple(sheet.marks[0].category if sheet else None for sheet in found)
    return TrueClasses(classes, path.name, tuple(problems))


def _titled_columns(lines: Sequence[str], names: _Names) -> Callable[[str], tuple[str, int | None]] | None:
    """For a table whose headings say which column holds the images and which their classes."""
    for heading in lines[:_MOST_HEADINGS]:
        separator = max("\t;,", key=heading.count)
        titles = cells_of(heading, separator)
        label = next((at for at, title in enumerate(titles) if _CLASS_TITLE.fullmatch(title)), None)
        image = next((at for at, title in enumerate(titles) if _IMAGE_TITLE.fullmatch(title)), None)
        if image is not None and label is not None:
            break
    else:
        return None

    def read(line: str) -> tuple[str, int | None]:
        cells = cells_of(line, separator)
        return (cells[image], names.index(cells[label])) if len(cells) > max(image, label) else (line, None)

    return read


def _split(line: str, names: _Names) -> tuple[str, int | None]:
    """Both the image's name and the class's may hold spaces."""
    for gap in re.finditer(r"\s*[,;\t]\s*|\s+", line):
        if (label := names.index(line[gap.end() :])) is not None:
            return line[: gap.start()].strip("\"'"), label
    return line, None


def _from_folders(samples: Sequence[Sample], labels: Sequence[str], guess: bool = True) -> TrueClasses | None:
    """The folder that a sample lies in; or the one above it, where a class has subfolders of its own."""
    names = _Names(labels)
    nested = sum("/" in sample.name for sample in samples) > len(samples) / 2
    # A stray picture beside the classes' folders has no class.
    inside = [sample if "/" in sample.name or not nested else None for sample in samples]
    parents = [sample.path.parent.name if sample else None for sample in inside]
    tops = [sample.name.partition("/")[0] if sample else None for sample in inside]
    readings = (tops, parents) if nested and len(set(tops) - {None}) > 1 else (parents,)
    for own in readings:
        folders = {folder for folder in own if folder is not None}
        indices = {name: found if (found := names.named(name)) is not None else names.index(name) for name in folders}
        if None not in indices.values() and (guess or len(folders) > 1):
            return TrueClasses(
                tuple(None if name is None else indices[name] for name in own), phrase("the folders' names")
            )
    own = readings[0]
    order = sorted({folder for folder in own if folder is not None})
    if not guess or labels or len(order) < 2:
        return None
    places = {folder: place for place, folder in enumerate(order)}
    classes = tuple(None if name is None else places[name] for name in own)
    return TrueClasses(classes, phrase("the folders in alphabetical order"))


def _from_names(samples: Sequence[Sample], labels: Sequence[str], *, guess: bool) -> TrueClasses | None:
    names, stems = _Names(labels), [sample.path.stem for sample in samples]

    def by_pattern(pattern: re.Pattern[str]) -> list[int | None]:
        return [int(found[1]) if (found := pattern.search(stem)) else None for stem in stems]

    def by_word(stem: str) -> int | None:
        words = re.findall(r"[^\W\d_]+", stem)
        runs = ("".join(words[start : start + n]) for n in (3, 2, 1) for start in range(len(words) - n + 1))
        return next((index for run in runs if (index := names.named(run)) is not None), None)

    guesses = ([by_word(stem) for stem in stems], by_pattern(_LAST_NUMBER)) if guess else ()
    found = next((classes for classes in (by_pattern(_STATED), *guesses) if None not in classes), None)
    return TrueClasses(tuple(found), phrase("the files' names")) if found else None
