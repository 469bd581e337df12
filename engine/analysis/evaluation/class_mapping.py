"""Which category of the ground truth each of a detector's classes stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ruyi.engine.formats.annotations import Annotations
from ruyi.engine.formats.labels import coco_labels, same_name
from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True)
class ClassMapping:
    categories: Mapping[int, int]
    """Class index -> category. A class that is missing is not judged."""
    rule: str
    """In words."""
    sure: bool = True


def map_classes(names: Sequence[str], count: int, background: bool, truth: Annotations) -> ClassMapping:
    """By name where both sides have names; otherwise by place. `count` includes the background, and 0 is unknown."""
    keys, first = sorted(truth.classes), int(background)
    by_name = {same_name(name): key for key, name in truth.classes.items() if name != str(key)}
    named = {index: by_name[same_name(name)] for index, name in enumerate(names) if same_name(name) in by_name}
    count = count or len(names)
    if named:
        return ClassMapping(named, phrase("by name"))
    if not by_name and truth.format != "coco":
        shift = 0 if truth.format == "detresult" else first
        return ClassMapping(
            {i: i - shift for i in range(first, count or max(keys, default=0) + 1)}, phrase("by number")
        )
    # Some exports give the first category to the data set as a whole, or to the background.
    used = {mark.category for sheet in truth.sheets.values() for mark in sheet.marks}
    keys = keys[1:] if len(keys) == count - first + 1 and keys[0] not in used else keys
    if count - first == len(keys):
        return ClassMapping(
            dict(enumerate(keys, first)), phrase("in the order of their ids"), sure=not names or len(keys) == 1
        )
    if count - first == len(coco_labels(90)) and len(keys) == len(coco_labels(80)):
        return ClassMapping({key - 1 + first: key for key in keys}, phrase("by COCO's ids"))
    return ClassMapping(
        dict(enumerate(keys[: count - first if count else None], first)), phrase("in the order of their ids"), False
    )
