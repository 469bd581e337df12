"""COCO JSON: a whole data set, or a bare list of results."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruyi.engine.formats.annotations.records import Annotations, Mark, Sheet, number, plain, sheet_problems
from ruyi.engine.formats.labels import coco_labels
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_text

_HINT = "A COCO file has images, annotations and categories."


def read_coco(path: Path, labels: Sequence[str] = ()) -> Annotations:
    text = read_text(path)
    try:
        root = json.loads(text)
    except json.JSONDecodeError as error:
        raise RuyiError(f"this is not valid JSON: {error.msg}", "Correct that line.", path, error.lineno) from None
    except (RecursionError, ValueError):
        raise RuyiError("this is not a COCO file", _HINT, path) from None
    try:
        return _read(_around_results(root) if isinstance(root, list) else root, text, path, labels)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        lack = f"something lacks {error}" if isinstance(error, KeyError) else str(error)
        raise RuyiError(f"this is not a COCO file: {lack}", _HINT, path) from None


def _around_results(results: list[Any]) -> dict[str, Any]:
    """Results name their images only by id, which COCO's own file names spell with twelve digits."""
    ids = dict.fromkeys(result["image_id"] for result in results)
    images = [{"id": key, "file_name": f"{key:012d}.jpg" if isinstance(key, int) else key} for key in ids]
    return {"images": images, "annotations": results}


def _read(root: dict[str, Any], text: str, path: Path, labels: Sequence[str]) -> Annotations:
    declared = {int(entry["id"]): str(entry["name"]) for entry in root.get("categories", ())}
    classes = declared or (dict(enumerate(labels)) if labels else dict(enumerate(coco_labels(90), start=1)))
    marks: dict[str, list[Mark]] = {str(image["id"]): [] for image in root["images"]}
    problems, unread, lines = [], [], _lines_of_boxes(text)
    for record in root.get("annotations", ()):
        line = next(lines, None) if "bbox" in record else None
        try:
            x, y, width, height = map(number, record["bbox"])
            score = number(record["score"]) if "score" in record else None
            box, crowd = (x, y, x + width, y + height), bool(int(record.get("iscrowd") or 0))
            mark = Mark(box, int(record["category_id"]), score, crowd, False, record, line)
            owner = marks.get(str(record["image_id"]))
        except (KeyError, TypeError, ValueError, OverflowError):
            owner, fault = None, "it needs an image_id, a category_id and a bbox of four numbers"
        else:
            fault = f"there is no image {record['image_id']}"
        if owner is None:
            unread.append(record)
            problems.append(
                Problem("warning", f"annotation {record.get('id', '')} is ignored: {fault}", "", path, line)
            )
        else:
            owner.append(mark)
    sheets = {}
    for image in root["images"]:
        size = (int(image["width"]), int(image["height"])) if image.get("width") and image.get("height") else None
        sheet = Sheet(str(image["file_name"]), tuple(marks[str(image["id"])]), size, kept=image)
        if sheet.name in sheets:
            raise ValueError(f"two images are named {sheet.name}")
        sheets[sheet.name] = sheet
        problems += sheet_problems(sheet, declared or None, path)
    indent = re.match(r"\s*[{\[]\n([ \t]+)", text)
    kept = {"root": root, "unread": unread, "indent": indent[1] if indent else None}
    return Annotations("coco", path, classes, sheets, tuple(problems), kept)


def _lines_of_boxes(text: str) -> Iterator[int]:
    line, place = 1, 0
    for found in re.finditer(r'"bbox"\s*:', text):
        line, place = line + text.count("\n", place, found.start()), found.start()
        yield line


def write_coco(annotations: Annotations) -> None:
    kept = annotations.kept or {"root": {}, "unread": [], "indent": None}
    root = dict(kept["root"])
    images, records = [], list(kept["unread"])
    image_ids, ids = _fresh_ids(root.get("images", ())), _fresh_ids(root.get("annotations", ()), annotations)
    for sheet in annotations.sheets.values():
        size = dict(zip(("width", "height"), sheet.size or (), strict=False))
        images.append(image := sheet.kept or {"id": next(image_ids), "file_name": sheet.name, **size})
        for mark in sheet.marks:
            own = mark if mark.kept else replace(mark, kept={"id": next(ids), "iscrowd": int(mark.crowd)})
            records.append(_record(own, image["id"]))
    # Records stay in their old order, so that a save changes only the lines that were edited.
    places = {str(record.get("id")): place for place, record in enumerate(root.get("annotations", ()))}
    records.sort(key=lambda record: places.get(str(record.get("id")), len(places)))
    categories = list(root.get("categories", ()))
    known = {int(entry["id"]) for entry in categories}
    categories += [{"id": key, "name": name} for key, name in annotations.classes.items() if key not in known]
    root.update(images=images, annotations=records, categories=categories)
    text = json.dumps(root, ensure_ascii=False, indent=kept["indent"])
    write_text(annotations.path, text.encode("utf-8", "backslashreplace").decode() + "\n")


def _fresh_ids(records: Sequence[Any], annotations: Annotations | None = None) -> Iterator[int]:
    marks = (mark.kept for sheet in annotations.sheets.values() for mark in sheet.marks) if annotations else ()
    used = (record.get("id") for record in (*records, *marks) if record)
    last = max((key for key in used if isinstance(key, int)), default=0)
    return iter(range(last + 1, last + 2**40))


def _record(mark: Mark, image_id: object) -> dict[str, Any]:
    record = {**mark.kept, "image_id": image_id}
    if int(record.get("category_id", mark.category + 1)) != mark.category:
        record["category_id"] = mark.category
    x0, y0, x1, y1 = mark.box
    box = (x0, y0, x1 - x0, y1 - y0)
    if "bbox" not in record or any(abs(number(old) - new) > 1e-6 for old, new in zip(record["bbox"], box, strict=True)):
        record["bbox"] = [plain(value, 2 if mark.score is None else 6) for value in box]
        if not record.get("segmentation"):
            record["area"] = plain(box[2] * box[3])
    return record if mark.score is None else {**record, "score": mark.score}
