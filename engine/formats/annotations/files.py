"""Telling the annotation formats apart, and reading or writing any of them."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ruyi.engine.formats.annotations import coco, det_result, labelling_tools, voc, yolo
from ruyi.engine.formats.annotations.records import Annotations, Sheet, file_for
from ruyi.engine.formats.inputs.data_sets import DataSet, find_data_set
from ruyi.engine.formats.inputs.listing import files_listed, main_level, walk
from ruyi.engine.formats.inputs.splits import split_in, split_part
from ruyi.engine.support.errors import RuyiError, log_skipped
from ruyi.engine.support.files import read_bytes, read_text
from ruyi.engine.support.names import as_the_system_sees

FORMATS = ("coco", "voc", "yolo", "detresult")
"""Those that can be written too."""

_NOT_LABELS = frozenset(
    {*yolo.NAME_FILES, "labels.txt", "train.txt", "val.txt", "test.txt", "images.txt", "readme.txt"}
)
_YOLO_LINE = re.compile(r"\s*\d+(\.0*)?([\s,;]+[-+]?[\d.,]+(e[-+]?\d+)?){4}", re.IGNORECASE)


def find_format(path: Path) -> str | None:
    """Of a file, or of the files in a folder."""
    if path.is_dir():
        kinds = ("detresult", "voc", "yolo", "coco")
        paths = walk(path)
        return next((_exact_format(found[0], kind) for kind in kinds if (found := _files(path, kind, paths))), None)
    if det_result.is_det_result(path):
        return "detresult"
    if path.suffix.lower() == ".txt" and path.is_file():
        return "yolo" if _looks_like_yolo(path) else None
    kind = {".json": "coco", ".xml": "voc"}.get(path.suffix.lower())
    return kind and _exact_format(path, kind)


def _exact_format(file: Path, kind: str) -> str:
    """CVAT's files share their suffix with VOC's, and LabelMe's with COCO's."""
    if kind not in {"voc", "coco"} or not file.is_file():
        return kind
    text = read_text(file, allow_empty=True)
    if kind == "voc":
        return "cvat" if re.search(r"<annotations[\s>]", text[:4096]) and "<annotation>" not in text else kind
    return "labelme" if '"shapes"' in text[:4096] and '"annotations"' not in text else kind


def _looks_like_yolo(path: Path) -> bool:
    lines = [line for line in read_text(path, allow_empty=True).split("\n") if line.strip() and line[0] != "#"]
    return not lines or any(_YOLO_LINE.match(line) for line in lines[:5])


def _files(folder: Path, kind: str, paths: Sequence[Path]) -> list[Path]:
    suffix = {"coco": ".json", "labelme": ".json", "voc": ".xml", "cvat": ".xml"}.get(kind, ".txt")
    found = [
        path
        for path in paths
        if path.suffix.lower() == suffix
        and path.name.lower() not in _NOT_LABELS
        and not path.name.lower().startswith("readme")
        and det_result.is_det_result(path) == (kind == "detresult")
    ]
    own = [path for path in found if path.parent == folder]
    found = own if own and kind == "coco" else main_level(found, folder)
    return found if kind != "yolo" or any(map(_looks_like_yolo, found[:20])) else []


def is_labelled_data_set(source: Path) -> bool:
    return find_data_set(split_part(source)[0]) is not None and has_truth(source)


def has_truth(source: Path) -> bool:
    """Whether this data set or folder of samples brings its own boxes."""
    path, part = split_part(source)
    try:
        if data_set := find_data_set(path):
            place = _labels_of(data_set, data_set.choose(part))
            return bool(place.files) or find_format(place.path) is not None
        kind = find_format(path) if path.is_dir() else None
        # A folder of samples may also hold a model's results, which have scores.
        marks = (mark for sheet in read_annotations(path).sheets.values() for mark in sheet.marks) if kind else ()
        return kind != "detresult" and {mark.score for mark in marks} == {None}
    except RuyiError as error:
        log_skipped("a possible file of true boxes", error)
        return False


@dataclass(frozen=True)
class _Place:
    path: Path
    files: Mapping[str, Path] = field(default_factory=dict)
    """YOLO's files by name, where no one folder holds just them."""


def _labels_of(data_set: DataSet, split: str) -> _Place:
    root, (first, *others) = data_set.root, data_set.splits[split]
    if others or not first.is_dir():
        listed = (walk(place) if place.is_dir() else files_listed(place) for place in (first, *others))
        beside = [_yolo_folder(image.parent) / f"{image.stem}.txt" for images in listed for image in images]
        if files := {os.path.relpath(file, root)[:-4].replace(os.sep, "/"): file for file in beside if file.is_file()}:
            return _Place(root, files)
    for folder in (_yolo_folder(first), first, *([first.parent] if first.parent != root != first else [])):
        if folder.is_dir() and (folder.name != "images" or folder == first) and find_format(folder):
            return _Place(folder)
    shared = [path for name in ("annotations", "Annotations") if (root / name).is_dir() for path in walk(root / name)]
    own = [path for path in shared if path.suffix == ".json" and split_in(path.stem) == split_in(split)]
    own = [path for path in own if split.lower() in path.stem.lower()] or own
    own = [path for path in own if path.name.startswith("instances")] or own
    return _Place(own[0] if len(own) == 1 else next((path.parent for path in shared), root))


def _yolo_folder(images: Path) -> Path:
    """Ultralytics puts `labels` for the last `images` in the path; Darknet keeps both in one folder."""
    for above in (images, *images.parents):
        if above.name == "images" and (labels := above.with_name("labels") / images.relative_to(above)).is_dir():
            return labels
    return images


def read_annotations(
    path: Path, labels: Sequence[str] = (), box_order: str | None = None, *, image: Path | None = None
) -> Annotations:
    """A file, a folder with one for each image, or a data set. `labels` name the classes where the files do not.

    Of a data set, it is the split that holds `image`, or else the one for validation.
    """
    path, part = split_part(path)
    if not path.exists():
        read_bytes(path)
    description = None
    if data_set := find_data_set(path):
        holding = data_set.split_holding(image) if image and not part else None
        place, description = _labels_of(data_set, data_set.choose(holding or part)), data_set.description
        if place.files:
            return yolo.read_yolo(place.path, place.files, labels, description)
        path = place.path
    kind = find_format(path)
    if kind is None and path.is_dir() and (beside := _yolo_folder(path)) != path:
        path, kind = beside, find_format(beside)
    if kind is None:
        hint = "Give a data set's folder, or files of COCO, Pascal VOC, YOLO, CVAT, LabelMe or _detResult.txt."
        raise RuyiError("no boxes were found in it", hint, path)
    files = _files(path, kind, walk(path)) if path.is_dir() else [path]
    if kind in {"coco", "cvat"}:
        if len(files) > 1:
            suffix = files[0].suffix[1:].upper()
            raise RuyiError(f"it holds {len(files)} {suffix} files", "Name the one with the boxes.", path)
        return (coco.read_coco if kind == "coco" else labelling_tools.read_cvat)(files[0], labels)
    folder = path if path.is_dir() else path.parent
    if kind == "detresult":
        return replace(det_result.read_det_results(path, files, labels, box_order), path=folder)
    named = {file.relative_to(folder).with_suffix("").as_posix(): file for file in files}
    if kind == "yolo":
        return yolo.read_yolo(folder, named, labels, description)
    return (voc.read_voc if kind == "voc" else labelling_tools.read_labelme)(folder, named, labels)


def write_annotations(annotations: Annotations, only: Collection[str] | None = None) -> None:
    """To its own path. Where each image has a file, `only` names the sheets to write."""
    if annotations.format not in FORMATS:
        hint = "Convert it to COCO JSON, Pascal VOC or YOLO first, or edit it in the tool that made it."
        raise RuyiError(f"Ruyi reads the {annotations.format} format, but does not write it", hint, annotations.path)
    if annotations.format == "coco":
        coco.write_coco(annotations)
        return
    write = {"voc": voc.write_voc, "yolo": yolo.write_yolo, "detresult": det_result.write_det_result}[
        annotations.format
    ]
    _require_own_files(annotations)
    for name in annotations.sheets if only is None else only:
        write(annotations, annotations.sheets[name])
    if annotations.format == "yolo" and annotations.sheets:
        yolo.write_names(annotations)


def _require_own_files(annotations: Annotations) -> None:
    first: dict[str, Sheet] = {}
    for sheet in (sheet for sheet in annotations.sheets.values() if sheet.path is None):
        if (other := first.setdefault(as_the_system_sees(file_for(sheet, Path(), ".txt")), sheet)) is not sheet:
            cause = f"the boxes of {other.name} and {sheet.name} would share one file"
            raise RuyiError(cause, "Rename one of the images, or write COCO JSON.", annotations.path)


def converted(annotations: Annotations, kind: str, path: Path) -> Annotations:
    """For another format or place. Sheets must be in pixels. YOLO numbers its classes from 0 without gaps."""
    if kind == annotations.format == "coco":
        return replace(annotations, path=path)
    used = {mark.category for sheet in annotations.sheets.values() for mark in sheet.marks}
    classes = {key: annotations.label(key) for key in sorted({*annotations.classes, *used})}
    renumber = kind == "yolo" and annotations.format == "coco"
    new = {key: place if renumber else key for place, key in enumerate(classes)}
    sheets = {}
    for sheet in annotations.sheets.values():
        name = voc.image_name(sheet) if annotations.format == "voc" else sheet.name
        marks = tuple(replace(mark, category=new[mark.category], kept=None) for mark in sheet.marks)
        sheets[name] = replace(sheet, name=name, marks=marks, path=None, kept=None)
    return Annotations(kind, path, {new[key]: name for key, name in classes.items()}, sheets)
