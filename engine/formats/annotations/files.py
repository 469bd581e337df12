"""Telling the annotation formats apart, and reading or writing any of them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ruyi.engine.formats.annotations import coco, det_result, voc, yolo
from ruyi.engine.formats.annotations.records import Annotations
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, read_text
from ruyi.engine.support.names import natural_key

FORMATS = ("coco", "voc", "yolo", "detresult")

_NOT_LABELS = frozenset(
    {*yolo.NAME_FILES, "labels.txt", "train.txt", "val.txt", "test.txt", "images.txt", "readme.txt"}
)
_YOLO_LINE = re.compile(r"\s*\d+(\.0*)?([\s,;]+[-+]?[\d.,]+(e[-+]?\d+)?){4}", re.IGNORECASE)


def find_format(path: Path) -> str | None:
    """Of a file, or of the files in a folder."""
    if path.is_dir():
        return next((kind for kind in ("detresult", "voc", "yolo", "coco") if _files(path, kind)), None)
    if det_result.is_det_result(path):
        return "detresult"
    if path.suffix.lower() == ".txt" and path.is_file():
        return "yolo" if _looks_like_yolo(path) else None
    return {".json": "coco", ".xml": "voc"}.get(path.suffix.lower())


def _looks_like_yolo(path: Path) -> bool:
    lines = [line for line in read_text(path, allow_empty=True).split("\n") if line.strip() and line[0] != "#"]
    return not lines or any(_YOLO_LINE.match(line) for line in lines[:5])


def _files(folder: Path, kind: str) -> list[Path]:
    suffix = {"coco": ".json", "voc": ".xml"}.get(kind, ".txt")
    for pattern in ("*", "*/*"):
        found = [
            path
            for path in folder.glob(pattern)
            if path.suffix.lower() == suffix
            and not path.name.startswith(".")
            and path.name.lower() not in _NOT_LABELS
            and det_result.is_det_result(path) == (kind == "detresult")
        ]
        if found and (kind != "yolo" or any(map(_looks_like_yolo, found[:20]))):
            return sorted(found, key=lambda path: natural_key(str(path)))
    return []


def read_annotations(path: Path, labels: Sequence[str] = (), box_order: str | None = None) -> Annotations:
    """A file, or a folder with one for each image. `labels` name the classes where the files do not."""
    if not path.exists():
        read_bytes(path)
    kind = find_format(path)
    if kind is None:
        hint = "Give COCO JSON, or a file or folder of Pascal VOC XML, YOLO text or _detResult.txt."
        raise RuyiError("no boxes were found in it", hint, path)
    files = _files(path, kind) if path.is_dir() else [path]
    if kind == "coco":
        if len(files) > 1:
            raise RuyiError(f"it holds {len(files)} JSON files", "Name the one with the boxes.", path)
        return coco.read_coco(files[0], labels)
    folder = path if path.is_dir() else path.parent
    if kind == "detresult":
        return replace(det_result.read_det_results(path, files, labels, box_order), path=folder)
    named = {file.relative_to(folder).with_suffix("").as_posix(): file for file in files}
    return (voc.read_voc if kind == "voc" else yolo.read_yolo)(folder, named, labels)


def write_annotations(annotations: Annotations, only: Collection[str] | None = None) -> None:
    """To its own path. Where each image has a file, `only` names the sheets to write."""
    if annotations.format == "coco":
        coco.write_coco(annotations)
        return
    write = {"voc": voc.write_voc, "yolo": yolo.write_yolo, "detresult": det_result.write_det_result}[
        annotations.format
    ]
    for name in annotations.sheets if only is None else only:
        write(annotations, annotations.sheets[name])
    if annotations.format == "yolo" and annotations.sheets:
        yolo.write_names(annotations)


def converted(annotations: Annotations, kind: str, path: Path) -> Annotations:
    """For another format or place. Sheets must be in pixels. YOLO numbers its classes from 0 without gaps."""
    if kind == annotations.format == "coco":
        return replace(annotations, path=path)
    used = {mark.category for sheet in annotations.sheets.values() for mark in sheet.marks}
    classes = {key: annotations.label(key) for key in sorted({*annotations.classes, *used})}
    renumber = kind == "yolo" and annotations.format == "coco"
    new = {key: place if renumber else key for place, key in enumerate(classes)}
    sheets = {
        name: replace(
            sheet,
            marks=tuple(replace(mark, category=new[mark.category], kept=None) for mark in sheet.marks),
            path=None,
            kept=None,
        )
        for name, sheet in annotations.sheets.items()
    }
    return Annotations(kind, path, {new[key]: name for key, name in classes.items()}, sheets)
