"""Ops that turn a detector's raw output into a short list of boxes."""

from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.kernels.boxes import iou, non_max_suppression
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op

_Suppress = Callable[[Array, Array, int], Array]
_SSD_SCALES = {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}


@op("TFLite_Detection_PostProcess")
def detection_postprocess(context: OpContext) -> Kernel:
    """From encodings, scores and anchors to boxes (top, left, bottom, right), classes, scores and their count."""
    attrs, sources = context.attrs, (context.input(0, 3), context.input(1, 3), context.input(2, 2))
    encoded, scored, anchored = (tensor.shape for tensor in sources)
    fits = encoded[:2] == scored[:2] == (1, anchored[0]) and encoded[2] >= anchored[1] == 4
    require(fits, f"its inputs {', '.join(map(format_shape, (encoded, scored, anchored)))} do not fit each other")
    require_types(context, all(tensor.dtype == np.float32 or tensor.quantization for tensor in sources))
    class_count = int(attrs.get("num_classes", scored[2] - 1))
    require(class_count > 0 and scored[2] - class_count in {0, 1}, f"{scored[2]} scores are not {class_count} classes")
    limit, per_box = int(attrs.get("max_detections", 10)), int(attrs.get("max_classes_per_detection", 1))
    per_class, overlap = int(attrs.get("detections_per_class", 100)), float(attrs.get("nms_iou_threshold", 0.6))
    require(limit >= 0 and per_box > 0 and per_class > 0, "its limits on detections must be positive")
    require(0 < overlap <= 1, f"its IoU threshold {overlap} must be above 0 and at most 1")
    require_shape([limit, per_box, 4])
    lowest = float(attrs.get("nms_score_threshold", 0.0))
    scales = np.array([attrs.get(name, default) for name, default in _SSD_SCALES.items()], np.float32)

    def suppress(boxes: Array, scores: Array, most: int) -> Array:
        candidates = np.flatnonzero(scores >= lowest)
        return candidates[non_max_suppression(boxes[candidates], scores[candidates], overlap, most)]

    def kernel(*inputs: Array) -> list[Array]:
        encodings, scores, anchors = (tensor.to_real(array) for tensor, array in zip(sources, inputs, strict=True))
        boxes, scores = _decode(encodings[0, :, :4], anchors, scales), scores[0, :, -class_count:]
        if attrs.get("use_regular_nms"):
            found, classes = _class_by_class(boxes, scores, suppress, per_class, limit)
            count, slots = len(found), np.arange(len(found))
        else:
            best = suppress(boxes, scores.max(1), limit)
            ranked = np.argsort(-scores[best], kind="stable")[:, :per_box]
            count, found, classes = len(best), best.repeat(ranked.shape[1]), ranked.ravel()
            slots = (np.arange(count)[:, None] * per_box + np.arange(ranked.shape[1])).ravel()
        outputs = [np.zeros((1, limit * per_box, *tail), np.float32) for tail in ((4,), (), ())]
        for output, values in zip(outputs, (boxes[found], classes, scores[found, classes]), strict=True):
            output[0, slots] = values
        return [*outputs, np.array([count], np.float32)]

    return kernel


def _decode(encodings: Array, anchors: Array, scales: Array) -> Array:
    offsets = encodings.astype(np.float64) / scales
    centres = (offsets[:, :2] * anchors[:, 2:] + anchors[:, :2]).astype(np.float32)
    halves = (0.5 * np.exp(offsets[:, 2:]) * anchors[:, 2:]).astype(np.float32)
    return np.hstack([centres - halves, centres + halves])


def _class_by_class(
    boxes: Array, scores: Array, suppress: _Suppress, per_class: int, limit: int
) -> tuple[Array, Array]:
    """The best boxes of all classes, and their classes."""
    # No class can place more than `limit` boxes, so looking for more would be wasted.
    kept = [suppress(boxes, column, min(per_class, limit)) for column in scores.T]
    found, classes = np.concatenate(kept), np.arange(len(kept)).repeat([len(some) for some in kept])
    best = np.argsort(-scores[found, classes], kind="stable")[:limit]
    return found[best], classes[best]


@op("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppression(context: OpContext) -> Kernel:
    """Gives padded indices and their count. V5 can lower scores instead of dropping boxes, and gives the scores."""
    is_soft, count = context.node.op.endswith("V5"), context.input(1, 1).size
    require(context.input(0).shape == (count, 4), "it needs one score for each box of four numbers")
    require_types(context, context.input(0).dtype == context.input(1).dtype == np.float32)
    require(all(context.input(slot).size == 1 for slot in range(2, 5 + is_soft)), "its limits must be scalars")

    def kernel(corners: Array, scores: Array, *limits: Array) -> list[Array]:
        limit, overlap, lowest, sigma, *_ = (*(array.item() for array in limits[: 3 + is_soft]), 0.0)
        require_shape([limit])
        require(sigma >= 0, f"its sigma {sigma} must not be negative")
        boxes = np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        indices, kept_scores = np.zeros(limit, np.int32), np.zeros(limit, np.float32)
        waiting, current, found = np.flatnonzero(scores > lowest), scores.copy(), 0
        while waiting.size and found < limit:
            best = waiting[current[waiting].argmax()]
            indices[found], kept_scores[found] = best, current[best]
            found += 1
            overlaps = iou(boxes[best : best + 1], boxes[waiting])[0]
            if sigma > 0:
                current[waiting] *= np.exp(-0.5 / sigma * overlaps**2)
            waiting = waiting[(waiting != best) & (overlaps < overlap) & (current[waiting] > lowest)]
        return [indices, *([kept_scores] if is_soft else []), np.array(found, np.int32)]

    return kernel
