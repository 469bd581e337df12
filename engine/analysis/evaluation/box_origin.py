"""From a box to where it was read: its head, cell and anchor, and what both models hold there."""

from dataclasses import dataclass

import numpy as np

from ruyi.engine.detection.boxes import Detection, Proposals, Source
from ruyi.engine.detection.matching import SAME_OBJECT_IOU
from ruyi.engine.detection.outputs import Level
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.graph import Tensor
from ruyi.engine.kernels.boxes import iou


@dataclass(frozen=True)
class RawValue:
    """One number behind a box."""

    name: str
    real: float
    stored: int | None
    """The code, if the tensor is quantized."""
    tensor: Tensor
    place: int
    """In the flattened tensor."""


@dataclass(frozen=True)
class Site:
    head: int
    """Counted from 0, in the order of the proposals."""
    level: Level
    column: int
    row: int
    anchor: int
    anchor_size: tuple[float, float] | None


@dataclass(frozen=True)
class Origin:
    """One model's proposal for an object, whether or not it passed the thresholds."""

    row: int
    score: float
    class_index: int
    site: Site | None
    readings: tuple[RawValue, ...]


def nearest_row(proposals: Proposals, found: Detection, placement: Placement) -> int | None:
    """The proposal that is most like a box; one of its class, if there is any on that object."""
    boxes = np.clip(placement.to_image(np.nan_to_num(proposals.boxes)), 0, placement.image_size * 2)
    overlaps = iou(np.array([found.box]), boxes)[0]
    near = overlaps >= SAME_OBJECT_IOU
    likeness = overlaps + (proposals.classes == found.class_index) + np.nan_to_num(proposals.scores) / 100
    return int(np.argmax(likeness * near)) if near.any() else None


def origin_of(proposals: Proposals, row: int, class_index: int) -> Origin:
    """`class_index` chooses the class score that is shown beside the geometry."""
    score, best = float(proposals.scores[row]), int(proposals.classes[row])
    place, heads = row, 0
    for source in proposals.sources:
        if place < source.count:
            readings = _readings(source, place // source.repeats, {class_index, best})
            return Origin(row, score, best, _site(source, place, heads), readings)
        place, heads = place - source.count, heads + len(source.levels)
    return Origin(row, score, best, None, ())


def _site(source: Source, row: int, heads_before: int) -> Site | None:
    size = None if source.anchors is None else (float(source.anchors[row, 0]), float(source.anchors[row, 1]))
    for head, level in enumerate(source.levels, heads_before):
        if row < level.count:
            column, line, anchor = level.places()[row].tolist()
            return Site(head, level, column, line, anchor, size)
        row -= level.count
    return None


def _readings(source: Source, row: int, classes: set[int]) -> tuple[RawValue, ...]:
    readings = []
    for table in source.tables:
        blob, columns = table.blob, dict(enumerate(table.columns))
        places = table.arrange(np.arange(blob.array.size).reshape(blob.array.shape))[row].tolist()
        if table.first_class is not None:
            columns |= {table.first_class + index: f"class {index}" for index in sorted(classes)}
        real, stored = blob.values.reshape(-1), blob.array.reshape(-1)
        for column, name in columns.items():
            if column < len(places):
                code = int(stored[places[column]]) if blob.tensor.quantization else None
                readings.append(RawValue(name, float(real[places[column]]), code, blob.tensor, places[column]))
    return tuple(readings)
