"""Faster R-CNN's and R-FCN's arithmetic. Feature maps are H x W x C; regions are corners in the image's pixels."""

from collections.abc import Sequence

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import non_max_suppression
from ruyi.engine.kernels.rounding import round_half_away


def _bins(start: Array, extent: Array, count: int, length: int, offset: Array | int = 0) -> list[slice]:
    """Each runs from the floor of its start to the ceiling of its end, inside the map."""
    edges = np.nan_to_num(np.arange(count + 1, dtype=np.float32) * (extent / np.float32(count)) + start)
    lows, highs = (np.clip(ends + offset, 0, length).astype(int) for ends in (np.floor(edges), np.ceil(edges)))
    return list(map(slice, lows[:-1].tolist(), highs[1:].tolist()))


def roi_pool(features: Array, region: Array, scale: float, size: tuple[int, int]) -> Array:
    corners = np.nan_to_num(round_half_away(region * np.float32(scale)))
    extents = np.maximum(corners[2:] - corners[:2] + 1, 1)
    rows = _bins(np.zeros((), np.float32), extents[1], size[0], features.shape[0], corners[1])
    columns = _bins(np.zeros((), np.float32), extents[0], size[1], features.shape[1], corners[0])
    pooled = np.zeros((*size, features.shape[2]), features.dtype)
    left, right = columns[0].start, columns[-1].stop
    for row, band in enumerate(rows):
        if band.stop <= band.start:
            continue
        strip = features[band, left:right].max(0)
        for column, span in enumerate(columns):
            if span.stop > span.start:
                pooled[row, column] = strip[span.start - left : span.stop - left].max(0)
    return pooled


def position_sensitive_pool(features: Array, region: Array, scale: float, group: int) -> Array:
    """Each bin averages channels of its own."""
    corners = (round_half_away(region) + np.array([0, 0, 1, 1], np.float32)) * np.float32(scale)
    extents = np.maximum(corners[2:] - corners[:2], np.float32(0.1))
    by_bin = features.reshape(*features.shape[:2], -1, group, group)
    pooled = np.zeros((group, group, by_bin.shape[2]), features.dtype)
    columns = _bins(corners[0], extents[0], group, features.shape[1])
    for row, band in enumerate(_bins(corners[1], extents[1], group, features.shape[0])):
        for column, span in enumerate(columns):
            cells = by_bin[band, span, :, row, column]
            if cells.size:
                pooled[row, column] = cells.sum((0, 1)) / (cells.shape[0] * cells.shape[1])
    return pooled


def anchor_sizes(base: float, ratios: Sequence[float], scales: Sequence[float]) -> Array:
    """(width, height) for each ratio and, within it, each scale."""
    widths = np.round(np.sqrt(base * base / np.array(ratios)))
    shapes = np.stack([widths, np.round(widths * ratios)], -1)
    return np.asarray(shapes[:, None] * np.array(scales)[:, None], np.float32).reshape(-1, 2)


def decode_proposals(offsets: Array, sizes: Array, base: float, stride: float, image: Array) -> Array:
    """Corners inside the image, whose (height, width) is given, for each cell and anchor."""
    deltas = offsets.reshape(*offsets.shape[:2], -1, 4)
    cells = np.moveaxis(np.indices(offsets.shape[:2], np.float32)[::-1], 0, -1)[:, :, None]
    centres = cells * np.float32(stride) + np.float32(base / 2) + deltas[..., :2] * sizes
    halves = np.exp(deltas[..., 2:]) * sizes / 2
    last = image[1::-1] - 1
    return np.concatenate([(centres - halves).clip(0, last), (centres + halves).clip(0, last)], -1).reshape(-1, 4)


def best_proposals(boxes: Array, scores: Array, min_size: float, top_k: int, overlap: float, limit: int) -> Array:
    """Indices, best first. Both corners of a box are pixels inside it."""
    outer = boxes + np.array([0, 0, 1, 1], np.float32)
    large = np.flatnonzero((outer[:, 2:] - outer[:, :2] >= min_size).all(1))
    best = large[np.argsort(-scores[large], kind="stable")][: top_k if top_k > 0 else None]
    return best[non_max_suppression(outer[best], scores[best], overlap, limit)]
