"""Reading a feature map between its pixels."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require, require_shape

_CUBIC = -0.75


class _Tap(NamedTuple):
    indices: Array
    weights: Array


def _neighbours(places: Array, mode: str) -> list[_Tap]:
    if mode == "nearest":
        return [_Tap(np.rint(places), np.ones_like(places))]
    low = np.floor(places)
    if mode in {"linear", "bilinear"}:
        return [_Tap(low, 1 - (places - low)), _Tap(low + 1, places - low)]
    require(mode in {"cubic", "bicubic"}, f"the mode {mode} is not supported")
    near, far = np.array([_CUBIC + 2, -_CUBIC - 3, 0, 1]), _CUBIC * np.array([1, -5, 8, -4])
    curves = {-1: far, 0: near, 1: near, 2: far}
    return [_Tap(low + step, np.polyval(curve, np.abs(low + step - places))) for step, curve in curves.items()]


def _inside(tap: _Tap, length: int, padding: str, align_corners: int) -> _Tap:
    indices, weights = np.nan_to_num(tap.indices), tap.weights
    if padding == "reflection":
        period = max(2 * (length - align_corners), 1)
        indices = np.minimum(indices % period, period - 1 + align_corners - indices % period)
    elif padding == "zeros":
        weights = np.where((indices >= 0) & (indices < length), weights, 0)
    return _Tap(indices.clip(0, length - 1).astype(np.intp), weights)


@onnx_op("GridSample", "com.microsoft.GridSample")
def grid_sample(
    x: Array, grid: Array, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Array:
    per_axis = []
    for length, unit in zip(x.shape[2:], np.moveaxis(grid, -1, 0)[::-1], strict=True):
        places = (unit + 1) / 2 * (length - 1) if align_corners else ((unit + 1) * length - 1) / 2
        per_axis.append([_inside(tap, length, padding_mode, align_corners) for tap in _neighbours(places, mode)])
    images, last = np.arange(len(x)).reshape(-1, *[1] * (grid.ndim - 2)), np.moveaxis(x, 1, -1)
    total = np.zeros((*grid.shape[:-1], x.shape[1]), np.float32)
    for taps in itertools.product(*per_axis):
        weights = np.prod([tap.weights for tap in taps], 0)
        total += last[(images, *(tap.indices for tap in taps))] * weights[..., None]
    return np.moveaxis(total, -1, 1).astype(x.dtype, copy=False)


@onnx_op("AffineGrid")
def affine_grid(theta: Array, size: Array, *, align_corners: int = 0) -> Array:
    plane = size.tolist()[2:]
    require_shape((len(theta), *plane, len(plane)))
    units = [np.linspace(-1, 1, n) * (1 if align_corners else (n - 1) / n) for n in plane]
    points = np.stack([*np.meshgrid(*units, indexing="ij")[::-1], np.ones(plane)], -1)
    return np.asarray(np.einsum("...j,nij->n...i", points, theta))


def _bins(start: float, size: float, count: int, ratio: int, length: int) -> _Tap:
    """The pixels of each bin along one axis, two for each sample, with weights that sum to 1 for a sample."""
    samples = ratio if ratio > 0 else max(math.ceil(size / count), 1)
    require_shape((count, samples))
    places = start + (np.arange(count)[:, None] + (np.arange(samples) + 0.5) / samples) * size / count
    counted = (places >= -1) & (places <= length) & (ratio > 0 or size > 0)
    taps = [_inside(tap, length, "border", 0) for tap in _neighbours(places.clip(0, length - 1), "linear")]
    return _Tap(np.hstack([tap.indices for tap in taps]), np.hstack([tap.weights * counted for tap in taps]))


@onnx_op("RoiAlign")
def roi_align(
    x: Array,
    regions: Array,
    images: Array,
    *,
    opset: int,
    coordinate_transformation_mode: str = "",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Array:
    centred = coordinate_transformation_mode == "half_pixel" if coordinate_transformation_mode else opset >= 16
    shape = (len(regions), x.shape[1], output_height, output_width)
    require_shape(shape)
    result = np.zeros(shape, x.dtype)
    for pooled, image, corners in zip(result, images, regions * spatial_scale - 0.5 * centred, strict=True):
        (left, top), (width, height) = corners[:2], np.maximum(corners[2:] - corners[:2], -np.inf if centred else 1)
        rows = _bins(top, height, output_height, sampling_ratio, x.shape[2])
        columns = _bins(left, width, output_width, sampling_ratio, x.shape[3])
        values = x[image][:, rows.indices[..., None, None], columns.indices]
        weighted = values * np.multiply.outer(rows.weights, columns.weights)
        pooled[...] = weighted.max((2, 4)) if mode == "max" else 4 * weighted.mean((2, 4))
    return result
