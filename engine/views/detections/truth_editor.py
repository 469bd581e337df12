"""Ground truth being drawn by hand. Every edit goes to a draft at once, and to the real file on Save."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.analysis.evaluation.class_mapping import map_classes
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.formats.annotations import Annotations, Mark, Sheet, find_format, read_annotations, write_annotations
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.formats.labels import same_name
from ruyi.engine.kernels.boxes import iou
from ruyi.engine.project.stored import change_stored, read_stored
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.writes import place_for, rewriting
from ruyi.engine.views.detections.labelled import Labels
from ruyi.engine.views.detections.scene import detections_in

_SAME_BOX_IOU = 0.7


@dataclass(frozen=True)
class _Step:
    image: str
    before: Sheet
    after: Sheet


def _category_for(label: str, classes: dict[int, str], first: int = 0) -> int:
    """Adds a class that is new. Where classes are only numbers, a number stands for itself."""
    known = next((key for key, name in classes.items() if same_name(name) == same_name(label)), None)
    if known is None:
        is_free_number = label.isascii() and label.isdecimal() and len(label) < 6 and int(label) not in classes
        known = int(label) if is_free_number else max(classes, default=first - 1) + 1
        classes[known] = label
    return known


class TruthEditor:
    """Sheets go in and out in the pixels of their image."""

    def __init__(self, path: Path | None, labels: Sequence[str], draft_folder: Path | None) -> None:
        """Reads the file, if there is one yet, and takes up a draft that was left behind."""
        self.path, self._labels = path, tuple(labels)
        self.annotations = self._read(path)
        self._classes = dict(self.annotations.classes)
        self.annotations = replace(self.annotations, classes=self._classes)
        self._sheets: dict[str, Sheet] = {}
        self._saved: dict[str, Sheet] = {}
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        # By name, not by place: the draft moves with its project.
        digest = hashlib.sha256(os.fsencode(f"{path.parent.name}/{path.name}" if path else "")).hexdigest()[:12]
        self._draft = draft_folder / f"boxes-draft-{digest}.json" if draft_folder else None
        self._recover()
        self.recovered = len(self.unsaved)

    @property
    def unsaved(self) -> dict[str, Sheet]:
        """By image."""
        return {image: sheet for image, sheet in self._sheets.items() if sheet != self._saved.get(image)}

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def sheet(self, image: str, size: tuple[int, int]) -> Sheet:
        return self._sheets.get(image) or (self.annotations.sheet_of(image) or Sheet(image)).sized(size)

    def labeller(
        self, names: Sequence[str], count: int, background: bool
    ) -> Callable[[str, tuple[int, int]], Labels | None]:
        """Gives an image's labels, for a model with these classes. An image that nobody labelled has none."""
        annotations = self.annotations
        categories = map_classes(names, count, background, annotations).categories

        def labels_of(image: str, size: tuple[int, int]) -> Labels | None:
            # YOLO's custom is to leave out the file of an image without objects.
            if not (image in self._sheets or annotations.sheet_of(image) or annotations.format == "yolo"):
                return None
            sheet = self.sheet(image, size)
            return Labels(sheet.marks, detections_in(sheet, annotations), categories, annotations.classes)

        return labels_of

    def add(self, image: str, size: tuple[int, int], found: Iterable[Detection]) -> int:
        """Boxes that are there already are passed over. Gives the number added."""
        sheet = self.sheet(image, size)
        marks = list(sheet.marks)
        for one in found:
            category = _category_for(one.label, self._classes, first=1)
            others = np.array([mark.box for mark in sheet.marks if mark.category == category]).reshape(-1, 4)
            if one.row < 0 or not (iou(np.array([one.box]), others) > _SAME_BOX_IOU).any():
                marks.append(Mark(one.box, category))
        self._change(image, sheet, marks)
        return len(marks) - len(sheet.marks)

    def change(self, image: str, size: tuple[int, int], row: int, to: Detection | None) -> None:
        """Give a mark this box and label, or delete it."""
        sheet = self.sheet(image, size)
        marks, mark = list(sheet.marks), sheet.marks[row]
        if to is None:
            del marks[row]
        else:
            same = to.label == self.annotations.label(mark.category)
            category = mark.category if same else _category_for(to.label, self._classes, first=1)
            marks[row] = replace(mark, box=to.box, category=category)
        self._change(image, sheet, marks)

    def undo(self) -> str | None:
        """Gives the image that changed."""
        if not self._done:
            return None
        self._undone.append(step := self._done.pop())
        self._put(step.image, step.before)
        return step.image

    def redo(self) -> str | None:
        if not self._undone:
            return None
        self._done.append(step := self._undone.pop())
        self._put(step.image, step.after)
        return step.image

    def write(self, sheets: Mapping[str, Sheet], path: Path) -> None:
        """Into the file as it is now, so that what others saved meanwhile stays. Safe on another thread."""
        if path != self.path:
            place_for(path)  # Only its own file may be one of the inputs.
        current = self._read(path)
        classes, merged, names = dict(current.classes), dict(current.sheets), []
        for image, sheet in sheets.items():
            labels = [self.annotations.classes.get(mark.category) for mark in sheet.marks]
            marks = tuple(
                mark
                if label in {None, classes.get(mark.category)}
                else replace(mark, category=_category_for(str(label), classes, int(current.format == "coco")))
                for mark, label in zip(sheet.marks, labels, strict=True)
            )
            shell = current.sheet_of(image) or Sheet(image)
            merged[shell.name] = replace(shell, marks=marks, size=sheet.size)
            names.append(shell.name)
        with rewriting():
            write_annotations(replace(current, classes=classes, sheets=merged), names)

    def mark_saved(self, sheets: Mapping[str, Sheet], path: Path) -> None:
        self.path, self.recovered = path, 0
        self._saved.update(sheets)
        self._write_draft()

    def discard(self) -> None:
        """Back to what is saved."""
        self._sheets = dict(self._saved)
        self._done, self._undone, self.recovered = [], [], 0
        self._write_draft()

    def _read(self, path: Path | None) -> Annotations:
        if path is None or not split_part(path)[0].exists() or (path.is_dir() and find_format(path) is None):
            is_file = path is None or path.suffix.lower() == ".json"
            return Annotations("coco" if is_file else "yolo", path or Path(), dict(enumerate(self._labels, is_file)))
        return read_annotations(path, self._labels)

    def _change(self, image: str, sheet: Sheet, marks: Sequence[Mark]) -> None:
        if (after := replace(sheet, marks=tuple(marks))) != sheet:
            if image not in self._sheets:
                self._saved[image] = sheet
            self._done.append(_Step(image, sheet, after))
            self._undone.clear()
            self._put(image, after)

    def _put(self, image: str, sheet: Sheet) -> None:
        self._sheets[image] = sheet
        self._write_draft()

    def _write_draft(self) -> None:
        if self._draft is None:
            return
        if unsaved := self.unsaved:
            change_stored(self._draft, {"images": {image: self._record(sheet) for image, sheet in unsaved.items()}})
        else:
            with suppress(OSError):
                self._draft.unlink()

    def _record(self, sheet: Sheet) -> dict[str, Any]:
        marks = [
            [mark.box, self.annotations.label(mark.category), mark.score, mark.crowd, mark.difficult, mark.kept]
            for mark in sheet.marks
        ]
        return {"size": sheet.size, "boxes": marks}

    def _recover(self) -> None:
        if self._draft is None:
            return
        try:
            for image, record in read_stored(self._draft).get("images", {}).items():
                width, height = map(int, record["size"])
                marks = []
                for box, label, score, crowd, difficult, kept in record["boxes"]:
                    x0, y0, x1, y1 = map(float, box)
                    category = _category_for(label, self._classes, first=1)
                    marks.append(Mark((x0, y0, x1, y1), category, score, crowd, difficult, kept))
                self._saved[image] = saved = self.sheet(image, (width, height))
                self._sheets[image] = replace(saved, marks=tuple(marks))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise RuyiError(
                "this draft of boxes is damaged", "Delete it to start from the file.", self._draft
            ) from None
