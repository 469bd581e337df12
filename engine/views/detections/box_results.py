"""A file of boxes together with its pictures, for looking at with no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.formats.annotations import Annotations, find_format, read_annotations
from ruyi.engine.formats.annotations.det_result import AmbiguousOrder
from ruyi.engine.formats.annotations.records import image_stem
from ruyi.engine.formats.dumps import is_dump_folder
from ruyi.engine.formats.inputs import Preprocessing, SampleSet, open_samples
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.samples import Sample, is_sample_file
from ruyi.engine.formats.inputs.video import VIDEO_SUFFIXES
from ruyi.engine.project.opening import is_project
from ruyi.engine.project.studio import is_studio_project
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.names import natural_key
from ruyi.engine.views.detections.scene import Scene

__all__ = ["AmbiguousOrder", "Annotations", "image_stem", "read_annotations"]

_IMAGE_FOLDERS = ("images", "JPEGImages")
_BLANK_GREY, _BLANK_SIZE, _LARGEST_BLANK = 128, (640, 640), 8192


def holds_boxes(path: Path) -> bool:
    try:
        if is_project(path) or is_studio_project(path) or (path.is_dir() and is_dump_folder(path)):
            return False
        return find_format(path) is not None
    except (RuyiError, OSError):
        return False


def holds_samples(folder: Path) -> bool:
    return any(is_sample_file(path) and path.suffix.lower() != ".txt" for path in folder.rglob("*"))


def holds_pictures(path: Path) -> bool:
    if path.is_dir():
        return not is_project(path) and any(file.suffix.lower() in IMAGE_SUFFIXES for file in path.glob("*"))
    return path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES


def has_scores(annotations: Annotations) -> bool:
    """Results have scores, and ground truth has none."""
    marks = (mark for sheet in annotations.sheets.values() for mark in sheet.marks)
    return annotations.format == "detresult" or any(mark.score is not None for mark in marks)


@dataclass(frozen=True, eq=False)
class Album:
    annotations: Annotations
    samples: SampleSet | None
    """None if its pictures were not found; the boxes are then shown on grey."""

    @property
    def names(self) -> list[str]:
        return [sample.name for sample in self.samples.samples] if self.samples else list(self.annotations.sheets)

    def scene(self, index: int) -> Scene:
        if self.samples is not None:
            stimulus = self.samples.read(index)
            return Scene(stimulus.name, stimulus.image)
        sheet = self.annotations.sheets[self.names[index]]
        width, height = sheet.size if sheet.size and 1 < max(sheet.size) <= _LARGEST_BLANK else _BLANK_SIZE
        return Scene(sheet.name, np.full((max(height, 1), max(width, 1), 3), _BLANK_GREY, np.uint8))


def album_of(annotations: Annotations, pictures: Sequence[Path] = ()) -> Album:
    """Without `pictures`, they are looked for beside the file and where data sets usually keep them."""
    if pictures:
        return Album(annotations, open_samples(pictures, []))
    if not annotations.sheets:
        raise RuyiError("it names no image", "Open it together with its images.", annotations.path)
    for folder in _likely_folders(annotations.path.absolute()):
        files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES] if folder.is_dir() else []
        if named := [file for file in files if annotations.sheet_of(image_stem(file.name))]:
            samples = (Sample(file.name, file) for file in sorted(named, key=lambda file: natural_key(file.name)))
            return Album(annotations, SampleSet(tuple(samples), Preprocessing(), ()))
    return Album(annotations, None)


def _likely_folders(path: Path) -> list[Path]:
    own = path if path.is_dir() else path.parent
    folders = [own, *(place / name for place in (own, own.parent) for name in _IMAGE_FOLDERS)]
    # YOLO has labels/val beside images/val, and COCO annotations/instances_val2017.json beside val2017.
    return [*folders, own.parent.parent / "images" / own.name, own.parent / path.stem.rpartition("_")[2], own.parent]
