"""SSD's raw outputs: offsets from priors that are not in the file, and so are generated."""

import math
from typing import NamedTuple

import numpy as np

from ruyi.engine.detection.boxes import Proposals, Source
from ruyi.engine.detection.heads.maths import XYWH, are_logits, shifted, sigmoid, softmax
from ruyi.engine.detection.outputs import Level, Size, Table, row_shape
from ruyi.engine.detection.settings import Settings
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace

_LANDMARK_VALUES = 10


def generate_priors(size: Size, settings: Settings) -> tuple[tuple[Level, ...], Array]:
    """Centre x, y, width and height in input pixels: squares of `min_sizes`, or else TensorFlow's scales and ratios."""
    strides = settings["strides"]
    shapes = _squares(settings) if "min_sizes" in settings else _scaled_shapes(size, settings)
    if len(shapes) != len(strides):
        raise ValueError("it needs one list of `min_sizes` for each of the `strides`")
    levels, priors = [], []
    for stride, own in zip(strides, shapes, strict=True):
        levels.append(level := Level.at_stride(size, stride, len(own)))
        step = stride if "min_sizes" in settings else np.divide(size, (level.columns, level.rows))
        places = level.places()
        priors.append(np.hstack([(places[:, :2] + 0.5) * step, own[places[:, 2]]]))
    joined = np.concatenate(priors)
    return tuple(levels), np.clip(joined, 0, size * 2) if settings.get("clip_priors") else joined


def _squares(settings: Settings) -> list[Array]:
    return [np.repeat(np.reshape(sides, (-1, 1)), 2, axis=1) for sides in settings["min_sizes"]]


def _scaled_shapes(size: Size, settings: Settings) -> list[Array]:
    scales = [*np.linspace(settings["min_scale"], settings["max_scale"], len(settings["strides"])), 1.0]
    shapes = []
    for index, scale in enumerate(scales[:-1]):
        pairs = [(scale, ratio) for ratio in settings["aspect_ratios"]] + [(math.sqrt(scale * scales[index + 1]), 1)]
        pairs = pairs if index else [(0.1, 1), (scale, 2), (scale, 0.5)]
        shapes.append(np.array([(side * ratio**0.5, side / ratio**0.5) for side, ratio in pairs]) * min(size))
    return shapes


class Lists(NamedTuple):
    """The tensors that hold a row for each box."""

    rows: int
    boxes: int
    scores: int
    landmarks: int | None


def split_lists(trace: Trace) -> Lists:
    shapes = {tensor: row_shape(trace[tensor].shape) for tensor in trace.graph.outputs}
    counts = {count for count, _ in shapes.values()}
    fours = [tensor for tensor, (_, width) in shapes.items() if width == 4]
    if len(counts) != 1 or len(shapes) not in {2, 3} or not fours:
        raise ValueError("it needs a list of boxes with four values each, and a list of their scores")
    # With four classes, only the graph or the names tell the lists apart.
    boxes = max(
        fours,
        key=lambda t: (are_logits(trace.graph, t, trace[t].values), any(w in trace[t].name for w in ("box", "loc"))),
    )
    rest = sorted(set(shapes) - {boxes}, key=lambda tensor: shapes[tensor][1] == _LANDMARK_VALUES)
    return Lists(counts.pop(), boxes, rest[0], rest[1] if rest[1:] else None)


def class_scores(trace: Trace, tensor: int, table: Table, settings: Settings) -> Array:
    scores = table.values
    if not are_logits(trace.graph, tensor, scores):
        return scores
    return softmax(scores) if settings.get("softmax") and scores.shape[1] > 1 else sigmoid(scores)


def with_priors(trace: Trace, size: Size, settings: Settings) -> Proposals:
    count, boxes, scores, landmarks = split_lists(trace)
    levels, priors = generate_priors(size, settings)
    if len(priors) != count:
        raise ValueError(f"its settings give {len(priors)} priors, not {count}")
    order = [1, 0, 3, 2] if settings.get("y_first") else [0, 1, 2, 3]
    variances = np.repeat(settings["variances"], 4 // len(settings["variances"]))
    tables = [Table.of_rows(trace[boxes], count, tuple(XYWH[i] for i in order))]
    tables.append(Table.of_rows(trace[scores], count, (), 0))
    points = None
    if landmarks is not None:
        offsets = Table.of_rows(trace[landmarks], count).values.reshape(count, -1, 2)
        points = priors[:, None, :2] + offsets * variances[:2] * priors[:, None, 2:]
    found = class_scores(trace, scores, tables[1], settings)
    return Proposals.best_class(
        shifted(priors, tables[0].values[:, order] * variances),
        found,
        Source(count, tuple(tables), levels, priors[:, 2:]),
        points,
        background=settings.get("background", True) and found.shape[1] > 1,
    )
