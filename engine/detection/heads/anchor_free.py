"""Heads with one box for each cell."""

from dataclasses import replace

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads.maths import XYWH, are_logits, cells_and_strides, corners, sigmoid, softmax
from ruyi.engine.detection.outputs import Level, Size, Table, map_shape, row_shape
from ruyi.engine.detection.settings import Settings
from ruyi.engine.graph import Array
from ruyi.engine.interpreter.trace import Blob, Trace

_STRIDES: list[float] = [8, 16, 32]


def _only_map(trace: Trace, size: Size, columns: tuple[str, ...]) -> tuple[Table, Level]:
    if len(trace.outputs) != 1:
        raise ValueError("it needs one output")
    blob = trace.outputs[0]
    return Table.of_map(blob, size, 1, columns, len(columns)), Level(*map_shape(blob.tensor, size)[:2])


def fastestdet(trace: Trace, size: Size, settings: Settings) -> Proposals:
    table, level = _only_map(trace, size, ("objectness", *XYWH))
    raw = table.values
    centres = (np.tanh(raw[:, 1:3]) + level.cells()) * size / (level.columns, level.rows)
    scores = np.maximum(raw[:, :1], 0) ** 0.6 * np.maximum(raw[:, 5:], 0) ** 0.4
    source = Source(level.count, (table,), (level,))
    return Proposals.best_class(corners(centres, sigmoid(raw[:, 3:5]) * size), scores, source)


def fomo(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """A class for each cell. It finds centres, so a box is only the cells that fired."""
    table, level = _only_map(trace, size, ())
    scores, cell = table.values, np.divide(size, (level.columns, level.rows))
    scores = softmax(scores) if are_logits(trace.graph, trace.graph.outputs[0], scores) else scores
    boxes, source = corners((level.cells() + 0.5) * cell, cell), Source(level.count, (table,), (level,))
    return replace(Proposals.best_class(boxes, scores, source, background=True), merge_touching=True)


def distributions(trace: Trace, size: Size, settings: Settings) -> Proposals:
    """NanoDet and raw YOLOv8: the distance to each side is a softmax over `bins` whole numbers of cells.

    Sides and classes come in one list for all strides, in one output for each stride, or in two for each.
    """
    groups: dict[int, list[int]] = {}
    for tensor in trace.graph.outputs:
        groups.setdefault(_cell_count(trace[tensor], size), []).append(tensor)
    strides = settings.get("strides", _STRIDES)
    if len(groups) == 1:
        total = next(iter(groups))
        fitting = (strides[:end] for end in range(len(strides), 0, -1))
        own = [next((s for s in fitting if sum(Level.at_stride(size, x).count for x in s) == total), strides)]
    else:
        own = [[stride] for stride in strides[: len(groups)]]
    finest_first = sorted(groups.items(), reverse=True)
    return Proposals.joined(
        [
            _distribution_part(trace, tensors, count, steps, size, settings)
            for (count, tensors), steps in zip(finest_first, own, strict=True)
        ]
    )


def _cell_count(blob: Blob, size: Size) -> int:
    if blob.array.ndim == 4:
        height, width, _ = map_shape(blob.tensor, size, blob.array.shape)
        return height * width
    return blob.shape[1] if blob.array.ndim == 3 and blob.shape[2] < 1000 else row_shape(blob.shape)[0]


def _distribution_part(
    trace: Trace, tensors: list[int], count: int, strides: list[float], size: Size, settings: Settings
) -> Proposals:
    levels, cells, steps = cells_and_strides(size, strides, count)
    span = 4 * settings.get("bins", 8)
    blobs = [trace[tensor] for tensor in tensors]
    tables = [Table.of_map(blob, size, 1) if blob.array.ndim == 4 else Table.of_rows(blob, count) for blob in blobs]
    values = [table.values for table in tables]
    sides: Array
    if len(tables) == 1:
        first = span if settings.get("boxes_first") else 0
        sides, scores = (values[0][:, :span], values[0][:, span:]) if first else np.split(values[0], [-span], 1)[::-1]
        scored = 0
    elif len(tables) == 2 and span in (widths := [table.shape[1] for table in values]):
        first, scored = 0, 1 - widths.index(span)
        sides, scores = values[1 - scored], values[scored]
    else:
        raise ValueError(f"each stride needs class scores and {span} values for the sides")
    tables[scored] = replace(tables[scored], first_class=first)
    scores = sigmoid(scores) if scores.size and are_logits(trace.graph, tensors[scored], scores) else scores
    reach = softmax(sides.reshape(count, 4, span // 4)) @ np.arange(span // 4) * steps
    centres = (cells + settings.get("cell_offset", 0.5)) * steps
    boxes = np.hstack([centres - reach[:, :2], centres + reach[:, 2:]])
    return Proposals.best_class(boxes, scores, Source(count, tuple(tables), levels))
