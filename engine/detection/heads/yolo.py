"""The YOLO family."""

import math
from collections.abc import Sequence

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads.maths import XYWH, cells_and_strides, corners, growth, sigmoid, softmax
from ruyi.engine.detection.outputs import Level, Size, Table, box_count, map_shape, row_shape
from ruyi.engine.detection.settings import Settings, anchors_by_head
from ruyi.engine.graph import Array
from ruyi.engine.interpreter.trace import Blob, Trace

_COLUMNS = (*XYWH, "objectness")
_STRIDES = [8, 16, 32]
_SEEN = 0.5


def grid(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """Raw heads: for each cell and anchor x, y, w, h, objectness and the classes, as logits."""
    outputs = sorted(trace.outputs, key=lambda blob: -blob.array.size)
    return grid_of(outputs, anchors_by_head(settings, len(outputs)), size, settings)


def grid_of(outputs: Sequence[Blob], anchors: Sequence[Array], size: Size, settings: Settings) -> Proposals:
    parts = []
    stretches = np.broadcast_to(settings.get("scale_xy", 2 if settings.get("squared_sizes") else 1), len(outputs))
    for blob, own, stretch in zip(outputs, anchors, stretches, strict=True):
        table, level = _cell_table(blob, size, len(own))
        raw, places = table.values, level.places()
        if raw.shape[1] < 6:
            raise ValueError("each anchor needs x, y, w, h, objectness and at least one class")
        squashed, stride = sigmoid(raw), np.divide(size, (level.columns, level.rows))
        priors = own[places[:, 2]] * (stride if settings.get("anchors_in_cells") else 1)
        centres = (places[:, :2] + (squashed[:, :2] - 0.5) * stretch + 0.5) * stride
        sizes = priors * ((2 * squashed[:, 2:4]) ** 2 if settings.get("squared_sizes") else growth(raw[:, 2:4]))
        classes = softmax(raw[:, 5:]) if settings.get("softmax") else squashed[:, 5:]
        source = Source(level.count, (table,), (level,), priors)
        parts.append(Proposals.best_class(corners(centres, sizes), squashed[:, 4:5] * classes, source))
    return Proposals.joined(parts)


def _cell_table(blob: Blob, size: Size, anchors: int) -> tuple[Table, Level]:
    """Exporters leave a feature map, anchors x rows x columns x values, or anchors x values x cells."""
    shape = blob.shape
    if len(shape) == 5 and shape[1] == anchors:
        level = Level(shape[2], shape[3], anchors, anchor_major=True)
        return Table(blob, lambda array: blob.tensor.to_source(array).reshape(level.count, -1), _COLUMNS, 5), level
    if len(shape) == 4 and shape[1] == anchors < 6 <= shape[2] and blob.tensor.source_axes is None:
        level = Level.at_stride(size, round(math.sqrt(math.prod(size) / shape[3])) or 1, anchors, anchor_major=True)
        if level.count == anchors * shape[3]:
            return Table(blob, lambda array: array[0].swapaxes(1, 2).reshape(level.count, -1), _COLUMNS, 5), level
    height, width, _ = map_shape(blob.tensor, size, blob.array.shape)
    return Table.of_map(blob, size, anchors, _COLUMNS, 5), Level(height, width, anchors)


def rows(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """Decoded in the model: centre x, y, w, h, perhaps objectness, the classes, perhaps keypoints as x, y, seen."""
    blob = _only(trace)
    count, width = row_shape(blob.shape)
    names = _COLUMNS if settings.get("objectness") else XYWH
    table = Table.of_rows(blob, count, names, len(names))
    values, end = table.values, width - 3 * settings.get("keypoints", 0)
    if end <= len(names):
        raise ValueError(f"a row of {width} values leaves no room for a class")
    geometry, scores = values[:, :4], values[:, 4:end] / settings.get("score_range", 1)
    unit = np.array(size if np.median(np.abs(geometry[:, :2])) <= 2 else (1, 1))  # Some exporters divide by the size.
    if settings.get("objectness"):
        scores = scores[:, :1] * scores[:, 1:]
    points = None
    if end < width:
        triples = values[:, end:].reshape(count, -1, 3)
        scale = size if np.median(np.abs(triples[..., :2])) <= 2 else 1
        points = np.where(triples[..., 2:] >= _SEEN, triples[..., :2] * scale, np.nan)
    source = Source(count, (table,), _levels(size, count, settings))
    boxes = corners(geometry[:, :2] * unit, geometry[:, 2:] * unit)
    return Proposals.best_class(boxes, np.clip(scores, 0, 1), source, points)


def _levels(size: Size, count: int, settings: Settings) -> tuple[Level, ...]:
    strides = settings.get("strides", _STRIDES)
    anchors = count // box_count([Level.at_stride(size, stride) for stride in strides])
    levels = tuple(Level.at_stride(size, stride, anchors, anchor_major=True) for stride in strides)
    return levels if box_count(levels) == count else ()


def yolox(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """One row a cell: offsets in cells, log sizes, then objectness and classes after their sigmoid."""
    blob = _only(trace)
    count, _ = row_shape(blob.shape)
    levels, cells, strides = cells_and_strides(size, settings.get("strides", _STRIDES), count)
    table = Table.of_rows(blob, count, _COLUMNS, 5)
    raw = table.values
    boxes = corners((raw[:, :2] + cells) * strides, growth(raw[:, 2:4]) * strides)
    return Proposals.best_class(boxes, raw[:, 4:5] * raw[:, 5:], Source(count, (table,), levels))


def _only(trace: Trace) -> Blob:
    """Some exports keep the raw heads or mask prototypes beside the list."""
    lists = [blob for blob in trace.outputs if sum(length > 1 for length in blob.shape) == 2]
    if len(lists) != 1:
        raise ValueError("it needs exactly one output that is a list of boxes")
    return lists[0]
