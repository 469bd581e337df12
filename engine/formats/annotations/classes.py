"""The true class of each sample, for classifiers."""

import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.formats.annotations.records import Annotations, Mark, Sheet
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.formats.labels import cells_of, same_name
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes, read_text
from ruyi.engine.support.phrases import phrase

FROM_NAMES, FROM_FOLDERS = "names", "folders"

_LABEL_KEYS = ("labels", "label", "y", "y_test", "targets", "target", "classes", "arr_1")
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
    """A list, a `.npy` or `.npz`, the images' folder, or one of the words `names` and `folders`."""
    if source.is_dir() or (str(source) in {FROM_NAMES, FROM_FOLDERS} and not source.exists()):
        found = _from_folders(samples, labels) if str(source) != FROM_NAMES else None
        found = found or (_from_names(samples, labels, guess=True) if str(source) != FROM_FOLDERS else None)
        if found is None:
            hint = "Sort the images into a folder for each class, name them like 0001_label7.png, or give a list."
            raise RuyiError("neither the images' folders nor their names tell their classes", hint, source)
        return found
    if source.suffix.lower() in {".npy", ".npz"}:
        return _in_order(_from_array(source), samples, source)
    return _from_list(source, samples, labels)


def evident_classes(inputs: Sequence[Path], samples: Sequence[Sample], labels: Sequence[str]) -> TrueClasses | None:
    """The classes that the inputs themselves state beyond doubt."""
    if len(inputs) == 1 and inputs[0].is_file() and inputs[0].suffix.lower() in {".npz", ".txt", ".lst", ".list"}:
        try:
            return read_classes(inputs[0], samples, labels)
        except RuyiError:
            pass
    return _from_names(samples, labels, guess=False) or _from_folders(samples, labels, guess=False)


def _in_order(classes: Sequence[int | None], samples: Sequence[Sample], path: Path) -> TrueClasses:
    if len(classes) != len(samples):
        hint = "Give one for each, in their order, or put the image's name before each label."
        raise RuyiError(f"it has {len(classes)} labels for {len(samples)} samples", hint, path)
    return TrueClasses(tuple(classes), path.name)


def _from_array(path: Path) -> list[int]:
    if not path.is_file():
        read_bytes(path)
    try:
        loaded = np.load(path, allow_pickle=False, mmap_mode="r")
        if not isinstance(loaded, np.ndarray):
            with loaded:
                keys = [key for key in _LABEL_KEYS if key in loaded.files] or loaded.files
                (key,) = keys[:1] if keys is not loaded.files else keys
                loaded = loaded[key]
        array = loaded.reshape(len(loaded), -1)
        classes = array[:, 0] if array.shape[1] == 1 else array.argmax(axis=1)
        one_hot = loaded.ndim == 2 and np.allclose(array.sum(axis=1), 1, atol=0.01)
        if not (array.shape[1] == 1 or one_hot) or not np.array_equal(classes, np.abs(np.round(classes))):
            raise ValueError(path)
        return [int(value) for value in classes]
    except (ValueError, TypeError, OSError, EOFError, OverflowError, zipfile.BadZipFile):
        hint = "Save class numbers or one-hot rows; in a .npz, under the name `labels`."
        raise RuyiError("it holds no labels", hint, path) from None


def _from_list(path: Path, samples: Sequence[Sample], labels: Sequence[str]) -> TrueClasses:
    names = _Names(labels)
    lines = [(place, line.strip(" \t,;")) for place, line in enumerate(read_text(path).split("\n"), 1)]
    lines = [(place, line) for place, line in lines if line and not line.startswith(("#", "//"))]
    bare = [names.index(line) for _, line in lines]
    if len(bare) > 1 and None not in bare[1:] and bare[0] is None and len(bare) == len(samples) + 1:
        bare = bare[1:]  # A heading.
    if bare and None not in bare:
        return _in_order(bare, samples, path)
    # Image names are looked up as for boxes: with or without their folders and suffixes.
    sheets, problems, columns = {}, [], _titled_columns([line for _, line in lines], names)
    for place, line in lines:
        image, label = _split(line.split(" #")[0].strip(), names) if columns is None else columns(line)
        if label is not None:
            sheets[image] = Sheet(image, (Mark((0, 0, 0, 0), label),))
        elif sheets or len(lines) == 1 or re.search(r"\.\w{3,4}\b", line):
            problems.append(Problem("warning", f"'{line[:80]}' names no known class", "", path, place))
    listed = Annotations("list", path, sheets=sheets)
    found = [
        listed.sheet_of(sample.name if "[" in sample.name else "/".join(sample.path.parts[-2:])) for sample in samples
    ]
    if not any(found):
        hint = "Each line is an image's name and its class: a number, or a name from --labels."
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
    folders, names = sorted({sample.path.parent.name for sample in samples}), _Names(labels)
    indices = {
        folder: found if (found := names.named(folder)) is not None else names.index(folder) for folder in folders
    }
    source = phrase("the folders' names")
    if None in indices.values() and guess and not labels and len(folders) > 1:
        indices, source = (
            {folder: place for place, folder in enumerate(folders)},
            phrase("the folders in alphabetical order"),
        )
    if None in indices.values() or (len(folders) == 1 and not guess):
        return None
    return TrueClasses(tuple(indices[sample.path.parent.name] for sample in samples), source)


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
