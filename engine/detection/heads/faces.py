"""Face detectors with landmarks."""

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads.maths import XYWH, corners, growth, shifted, sigmoid
from ruyi.engine.detection.outputs import Level, Size, Table, as_map, box_count, map_shape, row_shape
from ruyi.engine.detection.settings import Settings
from ruyi.engine.interpreter.trace import Blob, Trace

# (stride, anchors) of the short-range, full-range and back-camera models.
_BLAZEFACE_LAYOUTS = (((8, 2), (16, 6)), ((4, 1),), ((16, 2), (32, 6)))
_RETINAFACE_CELL = 16


def blazeface_levels(size: Size, count: int) -> tuple[Level, ...]:
    layouts = (tuple(Level.at_stride(size, *level) for level in layout) for layout in _BLAZEFACE_LAYOUTS)
    return next((levels for levels in layouts if box_count(levels) == count), ())


def blazeface(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """Pixel offsets from the cell's centre, a size and landmarks; scores are logits."""
    if len(trace.outputs) != 2:
        raise ValueError("it needs two outputs")
    logits, regressors = sorted(trace.outputs, key=lambda blob: blob.array.size)
    count, _ = row_shape(regressors.shape)
    if not (levels := blazeface_levels(size, count)):
        raise ValueError(f"no BlazeFace has {count} anchors at this input size")
    tables = Table.of_rows(regressors, count, XYWH), Table.of_rows(logits, count, (), 0)
    centres = np.concatenate([(level.cells() + 0.5) * size / (level.columns, level.rows) for level in levels])
    raw = tables[0].values
    points = raw[:, 4:].reshape(count, -1, 2) + centres[:, None]
    boxes = corners(centres + raw[:, :2], raw[:, 2:4])
    return Proposals.best_class(boxes, sigmoid(tables[1].values), Source(count, tables, levels), points)


def yunet(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """For each stride: a class score, objectness, a box and five landmarks."""
    parts, outputs = [], sorted(trace.outputs, key=lambda blob: (blob.array.size, "obj" in blob.name))
    for stride in settings["strides"]:
        level = Level.at_stride(size, stride)
        count, cells = level.count, level.cells()
        own = [blob for blob in outputs if count in blob.shape[:2]]
        if [blob.array.size // count for blob in own] != [1, 1, 4, 10]:
            raise ValueError(f"stride {stride} needs outputs of 1, 1, 4 and 10 values for each of {count} cells")
        tables = (
            Table.of_rows(own[2], count, XYWH),
            Table.of_rows(own[1], count, ("objectness",)),
            Table.of_rows(own[0], count, (), 0),
        )
        raw, objectness, classes = (table.values for table in tables)
        boxes = corners((cells + raw[:, :2]) * stride, growth(raw[:, 2:]) * stride)
        points = ((Table.of_rows(own[3], count).values + np.tile(cells, 5)) * stride).reshape(count, -1, 2)
        scores = np.sqrt(objectness.clip(0, 1) * classes.clip(0, 1))
        parts.append(Proposals.best_class(boxes, scores, Source(count, tables, (level,)), points))
    return Proposals.joined(parts)


def retinaface(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """The MXNet original: for each stride, maps of scores (backgrounds first), offsets and perhaps landmarks."""
    parts = []
    for stride, sides in zip(settings["strides"], settings["min_sizes"], strict=True):
        level = Level.at_stride(size, stride, len(sides))
        maps = {
            blob.array.size // level.count: blob
            for blob in trace.outputs
            if map_shape(blob.tensor, size, blob.array.shape)[:2] == (level.rows, level.columns)
        }
        if not {2, 4} <= maps.keys():
            raise ValueError(f"stride {stride} needs maps of scores and offsets for {len(sides)} anchors")
        tables = Table.of_map(maps[4], size, len(sides), XYWH), _face_scores(maps[2], size, len(sides))
        places = level.places()
        sizes = np.repeat(np.array(sides, float)[places[:, 2], None], 2, axis=1)
        priors = np.hstack([places[:, :2] * stride + (_RETINAFACE_CELL - 1) / 2, sizes])
        boxes = shifted(priors, tables[0].values)
        points = None
        if 10 in maps:
            offsets = Table.of_map(maps[10], size, len(sides)).values.reshape(level.count, -1, 2)
            points = priors[:, None, :2] + offsets * sizes[:, None]
        source = Source(level.count, tables, (level,), sizes)
        parts.append(Proposals.best_class(boxes, tables[1].values, source, points))
    return Proposals.joined(parts)


def _face_scores(blob: Blob, size: Size, anchors: int) -> Table:
    return Table(blob, lambda array: as_map(array, blob.tensor, size)[..., anchors:].reshape(-1, 1), (), 0)
