"""The YOLO family."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.detection.boxes import InstanceMasks, Proposals, Source
from ruyi.engine.detection.heads.maths import XYWH, cells_and_strides, corners, growth, last_ops, sigmoid, softmax
from ruyi.engine.detection.outputs import Level, Size, Table, as_map, box_count, column_groups, map_shape, row_shape
from ruyi.engine.detection.settings import Settings, anchors_by_head
from ruyi.engine.graph import Array
from ruyi.engine.interpreter.trace import Blob, Trace

_COLUMNS = (*XYWH, "objectness")
_STRIDES: list[float] = [8, 16, 32]
_SEEN = 0.5
END_TO_END_COLUMNS = 6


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
    """Decoded in the model: centre x, y, w, h, perhaps objectness, the classes, perhaps keypoints or a mask's mix."""
    blob = _only(trace)
    count, width = row_shape(blob.shape)
    names = _COLUMNS if settings.get("objectness") else XYWH
    table = Table.of_rows(blob, count, names, len(names))
    extra, depth = _keypoint_columns(trace, blob, count, settings)
    prototypes = _prototypes(trace, size) if settings.get("masks") else None
    values, end = table.values, width - (extra if prototypes is None else prototypes.shape[2])
    if end <= len(names):
        raise ValueError(f"a row of {width} values leaves no room for a class")
    geometry, scores = values[:, :4], values[:, 4:end]
    if (full := settings.get("score_range", 1)) != 1:
        scores = scores / full
    unit = _unit(geometry[geometry.any(axis=1), :2], size)
    if settings.get("objectness"):
        scores = scores[:, :1] * scores[:, 1:]
    source = Source(count, (table,), _levels(size, count, settings))
    found = Proposals.best_class(corners(geometry[:, :2] * unit, geometry[:, 2:] * unit), np.clip(scores, 0, 1), source)
    return _with_extras(found, values[:, end:], size, prototypes, depth)


def end_to_end(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """The best boxes, chosen in the model: corners, score, class, perhaps keypoints or a mask's mix."""
    blob = _only(trace)
    values = blob.real.reshape(-1, blob.shape[-1])
    if values.shape[1] < END_TO_END_COLUMNS:
        raise ValueError("it needs rows of four corners, a score and a class")
    boxes = values[:, :4] * np.tile(_unit(values[values.any(axis=1), :4], size), 2)
    found = Proposals(boxes, values[:, 4], np.rint(values[:, 5]).astype(int), fixed_rows=False)
    prototypes = _prototypes(trace, size) if settings.get("masks") else None
    extras = values[:, END_TO_END_COLUMNS:]
    if prototypes is None and not settings.get("keypoints"):
        return found
    return _with_extras(found, extras, size, prototypes, 2 if extras.shape[1] % 3 else 3)


def _unit(places: Array, size: Size) -> Array:
    """Some exporters divide by the input's size."""
    return np.array(size if np.count_nonzero(np.abs(places) <= 2) > places.size / 2 else (1, 1))


def _keypoint_columns(trace: Trace, blob: Blob, count: int, settings: Settings) -> tuple[int, int]:
    """How many there are, and how many make a point. The graph knows better than the preset."""
    graph, points = trace.graph, settings.get("keypoints", 0)
    groups = column_groups(graph, graph.tensors.index(blob.tensor), count) if points else ()
    if len(groups) != 3:
        return 3 * points, 3
    columns = graph.tensors[groups[2]].size // count
    return columns, 3 if "LOGISTIC" in last_ops(graph, groups[2]) and columns % 3 == 0 else 2


def _prototypes(trace: Trace, size: Size) -> Array:
    maps = [blob for blob in trace.outputs if blob.array.ndim == 4]
    if len(maps) != 1:
        raise ValueError("it needs one output of mask prototypes")
    return as_map(maps[0].values, maps[0].tensor, size)


def _with_extras(found: Proposals, extras: Array, size: Size, prototypes: Array | None, depth: int) -> Proposals:
    if prototypes is not None:
        if extras.shape[1] != prototypes.shape[2]:
            raise ValueError("each row needs a weight for each mask prototype")
        return replace(found, masks=InstanceMasks(extras, prototypes, size[0] / prototypes.shape[1]))
    if not extras.size:
        return found
    points = extras.reshape(len(extras), -1, depth)
    places = points[..., :2] * _unit(points[extras.any(axis=1), :, :2], size)
    return replace(found, keypoints=np.where(points[..., 2:] >= _SEEN, places, np.nan) if depth == 3 else places)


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
