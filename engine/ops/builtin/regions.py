"""Ops of two-stage detectors. A region is a row of (image, x1, y1, x2, y2), in the input image's pixels."""

from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import regions
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op


def _each_region(ctx: OpContext, channels: int, pool: Callable[[Array, Array], Array]) -> Kernel:
    source, boxes = ctx.input(0, rank=4), ctx.input(1, rank=2)
    require_types(ctx, source.dtype == boxes.dtype == np.float32)
    require(boxes.shape[1] == 5, "its regions must have five columns")
    shape = (boxes.shape[0], ctx.attrs["pooled_h"], ctx.attrs["pooled_w"], channels)
    require_shape(shape)

    def kernel(features: Array, rows: Array) -> Array:
        pooled = np.zeros(shape, np.float32)
        for index, row in enumerate(rows):
            require(0 <= row[0] < len(features), f"region {index} is in image {row[0]:g} of a batch of {len(features)}")
            pooled[index] = pool(features[int(row[0])], row[1:])
        return pooled

    return kernel


@op("ROI_POOL")
def roi_pool(ctx: OpContext) -> Kernel:
    scale, size = ctx.attrs["spatial_scale"], (ctx.attrs["pooled_h"], ctx.attrs["pooled_w"])
    channels = ctx.input(0, rank=4).shape[3]
    return _each_region(ctx, channels, lambda features, box: regions.roi_pool(features, box, scale, size))


@op("PSROI_POOL")
def position_sensitive_pool(ctx: OpContext) -> Kernel:
    scale, group = ctx.attrs["spatial_scale"], ctx.attrs["pooled_h"]
    depth = ctx.input(0, rank=4).shape[3] // group**2
    return _each_region(ctx, depth, lambda features, box: regions.position_sensitive_pool(features, box, scale, group))


@op("PROPOSAL")
def proposal(ctx: OpContext) -> Kernel:
    """Scores, offsets and the image's (height, width, scale) give regions, and their scores. Spare rows are zero."""
    attrs = ctx.attrs
    require_types(ctx, all(ctx.input(slot).dtype == np.float32 for slot in range(3)))
    require(ctx.input(0, rank=4).shape[0] == 1, "it takes one image at a time")
    require(ctx.input(2).size >= 3, "its third input must hold the image's height, width and scale")
    sizes, limit = regions.anchor_sizes(attrs["base_size"], attrs["ratios"], attrs["scales"]), attrs["max_regions"]
    require_shape((limit, 5))

    def kernel(classes: Array, offsets: Array, image: Array) -> list[Array]:
        image, scores = image.reshape(-1), classes[0, :, :, len(sizes) :].reshape(-1)
        if attrs.get("softmax"):
            scores = np.exp(-np.logaddexp(0, classes[0, :, :, : len(sizes)].reshape(-1) - scores, dtype=np.float64))
        boxes = regions.decode_proposals(offsets[0], sizes, attrs["base_size"], attrs["stride"], image)
        min_size = attrs["min_size"] * image[2]
        kept = regions.best_proposals(boxes, scores, min_size, attrs["top_k"], attrs["nms_threshold"], limit)
        rows, row_scores = np.zeros((limit, 5), np.float32), np.zeros((limit, 1), np.float32)
        rows[: len(kept), 1:], row_scores[: len(kept), 0] = boxes[kept], scores[kept]
        return [rows, row_scores][: len(ctx.outputs)]

    return kernel
