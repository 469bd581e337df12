"""A data set as its tool saved it: Ultralytics, Roboflow, CVAT, COCO, Pascal VOC or a folder for each split."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.splits import by_purpose, split_in
from ruyi.engine.support.errors import RuyiError, log_skipped, skipping
from ruyi.engine.support.files import read_text

YAML_SUFFIXES = frozenset({".yaml", ".yml"})

_SPLIT_FOLDER = re.compile(r"(obj_)?[a-z]+(_?\d{1,4}|_data|_?set|_images)?", re.IGNORECASE)
_SAMPLE_SUFFIXES = IMAGE_SUFFIXES | {".bin", ".dat", ".npy", ".npz", ".raw", ".wav"}
_IMAGE_FOLDERS = ("images", "JPEGImages")
_LABEL_FOLDERS = frozenset({"labels", "annotations", "imagesets", "masks"})


@dataclass(frozen=True)
class DataSet:
    root: Path
    splits: Mapping[str, tuple[Path, ...]]
    """By name: its folders or lists of images. A data set that is not split has one, with no name."""
    description: Path | None = None
    """Its YAML file."""

    def choose(self, part: str = "", calibrating: bool = False) -> str:
        if not part:
            return by_purpose(self.splits, calibrating)[0]
        alike = [name for name in self.splits if split_in(part) and split_in(name) == split_in(part)]
        if part not in self.splits and len(alike) != 1:
            hint = f"Choose one of {', '.join(self.splits)}." if any(self.splits) else "It is not split."
            raise RuyiError(f"the data set has no split '{part}'", hint, self.description or self.root)
        return part if part in self.splits else alike[0]

    def split_holding(self, image: Path) -> str | None:
        places = image.resolve().parents
        return next((name for name, own in self.splits.items() if any(p.resolve() in places for p in own)), None)


def find_data_set(path: Path) -> DataSet | None:
    """From its YAML file or its root. None for any other file or folder."""
    if path.suffix.lower() in YAML_SUFFIXES and not path.is_dir():
        if found := _described(path) or _laid_out(path.parent, path):
            return found
        hint = "Its `train` and `val` must name folders or lists of images, relative to it."
        raise RuyiError("it describes no images that can be found", hint, path)
    if not path.is_dir():
        return None
    described = []
    for file in yaml_files(path):
        with skipping("a possible description of the data set", RuyiError):
            described += [found] if (found := _described(file)) else []
    if any(other.splits != described[0].splits for other in described):
        names = ", ".join(found.description.name for found in described if found.description)
        raise RuyiError(f"it holds several data sets: {names}", "Name the YAML file of one.", path)
    return described[0] if described else _laid_out(path)


def yaml_files(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if path.suffix.lower() in YAML_SUFFIXES and path.is_file()]


def read_yaml(path: Path) -> Mapping[str, Any]:
    """Every value stays text, so that a folder named `2024` or `no` does."""
    import yaml

    try:
        content = yaml.load(read_text(path).expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, fault = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be parsed")
        raise RuyiError(
            f"this is not valid YAML: {fault}", "Correct that line.", path, mark and mark.line + 1
        ) from None
    return content if isinstance(content, dict) else {}


def _described(file: Path) -> DataSet | None:
    content, splits = read_yaml(file), {}
    base = content["path"] if isinstance(content.get("path"), str) else ""
    for key, value in content.items():
        written = [entry for entry in (value if isinstance(value, list) else [value]) if entry]
        if key.isalpha() and split_in(key) and written and all(isinstance(entry, str) for entry in written):
            places = [next(_places(entry, base, file.parent), None) for entry in written]
            if None not in places:
                splits[key] = tuple(filter(None, places))
            elif split_in(key) != "test" and (len(written) > 1 and any(places)):
                raise RuyiError(f"'{written[places.index(None)]}' does not exist", "Correct the path.", file)
    return DataSet(file.parent, splits, file) if splits else None


def _places(entry: str, base: str, folder: Path) -> Iterator[Path]:
    """As written; then without its leading folders, as Roboflow's `../` and another machine's paths need."""
    written = PurePosixPath(base.replace("\\", "/"), entry.replace("\\", "/"))
    parts = written.parts
    shortened = [folder.joinpath(*parts[start:]) for start in range(1, len(parts))]
    inside = shortened[:1] if parts[:1] == ("..",) else []
    for place in (*inside, folder / written, *shortened, folder / "datasets" / written):
        if os.path.exists(place):  # noqa: PTH110  (Path.exists raises for an impossible name.)
            yield place


def _laid_out(root: Path, description: Path | None = None) -> DataSet | None:
    """A folder with samples of its own is no data set's root, unless it has several splits."""
    folders, images = _folders(root), _images_of(root)
    has_own = any(path.suffix.lower() in _SAMPLE_SUFFIXES for path in _entries(root))
    labelled = any(path.stem.lower() in _LABEL_FOLDERS for path in _entries(root))
    splits = _split_folders(folders) or (_split_folders(_folders(images)) if images != root else {})
    if has_own and len(splits) < 2:
        return None
    if splits:
        return DataSet(root, {name: (_images_of(folder),) for name, folder in splits.items()}, description)
    return DataSet(root, {"": (images,)}, description) if images != root and labelled else None


def _split_folders(folders: Sequence[Path]) -> dict[str, Path]:
    """One folder named `train` among others is a class, and no split."""
    others = [folder for folder in folders if folder.name.lower() not in _LABEL_FOLDERS]
    found = {path.name: path for path in others if split_in(path.name) and _SPLIT_FOLDER.fullmatch(path.name)}
    alone = len(found) == len(others) == 1
    return found if len({split_in(name) for name in found}) > 1 or alone else {}


def _images_of(folder: Path) -> Path:
    return next((folder / name for name in _IMAGE_FOLDERS if (folder / name).is_dir()), folder)


def _folders(parent: Path) -> list[Path]:
    return [path for path in _entries(parent) if path.is_dir()]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    except OSError as error:
        log_skipped(f"listing {folder}", error)
        return []
