"""The last layers of Caffe's one-stage detectors.

Each image gets `max_detections` rows of (image, label, score, x1, y1, x2, y2), with corners from 0 to 1. Spare rows
hold -1 after the image's number.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import iou, non_max_suppression
from ruyi.engine.ops.context import Kernel, OpContext, require_shape
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op


@op("PRIOR_BOX")
def prior_box(ctx: OpContext) -> Kernel:
    """Every cell's boxes as corners, then their variances. Only the input's shape matters."""
    attrs, plane = ctx.attrs, ctx.input(0, rank=4).shape[1:3]
    require_shape((2, *plane, len(attrs["widths"]), 4))
    cells = np.moveaxis(np.indices(plane)[::-1], 0, -1)[:, :, None]
    centres = (cells + attrs["offset"]) * attrs["steps"][::-1]
    corners = _corners(centres, np.stack([attrs["widths"], attrs["heights"]], -1)) / np.tile(
        attrs["image_size"][::-1], 2
    )
    corners = corners.clip(0, 1) if attrs["clip"] else corners
    priors = np.stack([corners, np.broadcast_to(attrs["variances"], corners.shape)]).astype(np.float32)
    return lambda *_: priors.reshape(1, 2, -1)


def _corners(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)


def _require_floats(ctx: OpContext) -> None:
    require_types(ctx, all(tensor is not None and tensor.dtype == np.float32 for tensor in ctx.inputs))
    require_shape((ctx.input(0).shape[0], ctx.attrs["max_detections"], 7))


def _table(found: Sequence[Array], rows: int) -> Array:
    """From each image's (label, score, corners) rows."""
    table = np.full((len(found), rows, 7), -1, np.float32)
    for image, detections in enumerate(found):
        table[image, :, 0] = image
        table[image, : len(detections), 1:] = detections
    return table.reshape(1, 1, -1, 7)


@op("DETECTION_OUTPUT")
def detection_output(ctx: OpContext) -> Kernel:
    """SSD's. Rows are in order of label, then of score."""
    _require_floats(ctx)
    attrs = ctx.attrs

    def kernel(offsets: Array, scores: Array, priors: Array) -> Array:
        batch, count = len(offsets), priors.shape[-1] // 4
        boxes = _decode(attrs, offsets.reshape(batch, count, -1, 4), priors.reshape(-1, count, 1, 4))
        found = [_select(attrs, *image) for image in zip(boxes, scores.reshape(batch, count, -1), strict=True)]
        return _table(found, attrs["max_detections"])

    return kernel


def _decode(attrs: Mapping[str, Any], offsets: Array, priors: Array) -> Array:
    corners, offsets = priors[0], offsets if attrs["variance_in_target"] else offsets * priors[1]
    sizes = corners[..., 2:] - corners[..., :2]
    if attrs["code_type"] == "CENTER_SIZE":
        return _corners(corners[..., :2] + sizes / 2 + offsets[..., :2] * sizes, np.exp(offsets[..., 2:]) * sizes)
    return np.asarray(corners + (offsets if attrs["code_type"] == "CORNER" else offsets * np.tile(sizes, 2)))


def _select(attrs: Mapping[str, Any], boxes: Array, scores: Array) -> Array:
    found = [np.empty((0, 6), np.float32)]
    for label in range(attrs["num_classes"]):
        if label == attrs["background"]:
            continue
        own_boxes, own_scores = boxes[:, label % boxes.shape[1]], scores[:, label]
        best = np.flatnonzero(own_scores > attrs["score_threshold"])
        best = best[np.argsort(-own_scores[best], kind="stable")][: attrs["top_k"] if attrs["top_k"] >= 0 else None]
        best = best[_suppress(attrs, own_boxes[best], own_scores[best])]
        found.append(np.column_stack([np.full(len(best), label, np.float32), own_scores[best], own_boxes[best]]))
    rows = np.concatenate(found)
    return rows[np.sort(np.argsort(-rows[:, 1], kind="stable")[: attrs["max_detections"]])]


def _suppress(attrs: Mapping[str, Any], boxes: Array, scores: Array) -> Array:
    """The boxes are best first. With `eta` below 1 the threshold falls with each one kept, down to a half."""
    threshold, eta = attrs["nms_threshold"], attrs["eta"]
    if eta >= 1:
        return non_max_suppression(boxes, scores, threshold, attrs["max_detections"])
    kept: list[int] = []
    for index in range(len(boxes)):
        if (iou(boxes[index : index + 1], boxes[kept]) <= threshold).all():
            kept.append(index)
            threshold *= eta if threshold > 0.5 else 1
    return np.array(kept, np.intp)


@op("YOLO_DETECTION_OUTPUT")
def yolo_detection_output(ctx: OpContext) -> Kernel:
    """`anchors` are (width, height) in cells, head after head. Labels count from 1; rows are best first."""
    _require_floats(ctx)
    attrs = ctx.attrs
    counts = [ctx.input(slot, rank=4).shape[3] // (attrs["num_classes"] + 5) for slot in range(len(ctx.inputs))]
    anchors = np.split(np.array(attrs["anchors"], np.float32).reshape(-1, 2), np.cumsum(counts)[:-1])

    def detect(heads: Sequence[Array]) -> Array:
        rows = np.concatenate([_yolo_candidates(attrs, *pair) for pair in zip(heads, anchors, strict=True)])
        # The layer suppresses across classes.
        return rows[non_max_suppression(rows[:, 2:], rows[:, 1], attrs["nms_threshold"], attrs["max_detections"])]

    return lambda *heads: _table([detect(image) for image in zip(*heads, strict=True)], attrs["max_detections"])


def _yolo_candidates(attrs: Mapping[str, Any], head: Array, anchors: Array) -> Array:
    raw = head.reshape(*head.shape[:2], len(anchors), -1)
    squashed = 1 / (1 + np.exp(-raw))
    classes = squashed[..., 5:]
    if attrs["softmax"]:  # Version 2 offers only a box's likeliest class.
        powers = np.exp(raw[..., 5:] - raw[..., 5:].max(-1, keepdims=True))
        classes = (powers == 1) / powers.sum(-1, keepdims=True)
    scores = classes * squashed[..., 4:5]
    rows, columns, slots, labels = np.nonzero(scores > attrs["score_threshold"])
    grid = np.array(head.shape[1::-1])
    centres = (np.column_stack([columns, rows]) + squashed[rows, columns, slots, :2]) / grid
    sizes = np.exp(raw[rows, columns, slots, 2:4]) * anchors[slots] / grid
    return np.column_stack([labels + 1, scores[rows, columns, slots, labels], _corners(centres, sizes)])
