"""Ops that pick values or put them in place. The sizes of some results depend on the values."""

import math

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.boxes import non_max_suppression
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require, require_shape
from ruyi.engine.ops.operands import checked_axis

_REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "max": np.maximum,
    "mean": np.add,
    "min": np.minimum,
    "mul": np.multiply,
}


def _scattered(data: Array, places: tuple[Array, ...], updates: Array, reduction: str) -> Array:
    result = data.copy()
    if reduction == "none":
        result[places] = updates
        return result
    require(reduction in _REDUCTIONS, f"the reduction {reduction} is not supported")
    if reduction == "mean":
        result = data.astype(np.float64)
    _REDUCTIONS[reduction].at(result, places, updates)
    if reduction == "mean":
        counts = np.ones(data.shape)
        np.add.at(counts, places, 1)
        result = (result / counts if data.dtype.kind == "f" else result // counts).astype(data.dtype)
    return result


@onnx_op("Scatter", "ScatterElements")
def scatter_elements(data: Array, indices: Array, updates: Array, *, axis: int = 0, reduction: str = "none") -> Array:
    places: list[Array] = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    return _scattered(data, tuple(places), updates, reduction)


@onnx_op("ScatterND")
def scatter_slices(data: Array, indices: Array, updates: Array, *, reduction: str = "none") -> Array:
    return _scattered(data, tuple(np.moveaxis(indices, -1, 0)), updates, reduction)


@onnx_op("GatherND")
def gather_slices(data: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    batches = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return np.asarray(data[(*batches, *np.moveaxis(indices, -1, 0))])


@onnx_op("TensorScatter")
def update_cache(
    cache: Array, update: Array, starts: Array | None = None, *, axis: int = -2, mode: str = "linear"
) -> Array:
    result = cache.copy()
    rows, new = np.moveaxis(result, axis, 1), np.moveaxis(update, axis, 1)
    places = np.arange(new.shape[1]) + (0 if starts is None else starts[:, None])
    rows[np.arange(len(rows))[:, None], places % rows.shape[1] if mode == "circular" else places] = new
    return result


@onnx_op("Trilu")
def triangle(x: Array, k: Array | None = None, *, upper: int = 1) -> Array:
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    diagonal = 0 if k is None else k.item()
    return np.where(offsets >= diagonal if upper else offsets <= diagonal, x, x.dtype.type(0))


@onnx_op("EyeLike")
def eye_like(x: Array, *, k: int = 0, dtype: int = 0) -> Array:
    """Booleans convert to whichever type the output has."""
    return np.eye(x.shape[0], x.shape[1], k, bool)


@onnx_op("OneHot")
def one_hot(indices: Array, depth: Array, values: Array, *, axis: int = -1) -> Array:
    count, places = int(depth.item()), indices.astype(np.int64)
    require_shape((*indices.shape, count))
    chosen = np.where(places < 0, places + count, places)[..., None] == np.arange(count)
    return np.asarray(np.moveaxis(np.where(chosen, values[1], values[0]), -1, axis))


@onnx_op("ReverseSequence")
def reverse_sequence(x: Array, lengths: Array, *, batch_axis: int = 1, time_axis: int = 0) -> Array:
    rows = np.moveaxis(x, (batch_axis, time_axis), (0, 1))
    times, ends = np.arange(rows.shape[1]), lengths[:, None]
    turned = rows[np.arange(len(rows))[:, None], np.where(times < ends, ends - 1 - times, times)]
    return np.moveaxis(turned, (0, 1), (batch_axis, time_axis))


@onnx_op("CenterCropPad")
def centre_crop_or_pad(x: Array, shape: Array, *, axes: tuple[int, ...] = ()) -> Array:
    wanted = dict(zip((checked_axis(axis, x.ndim) for axis in axes or range(x.ndim)), shape.tolist(), strict=True))
    lengths = [(old, wanted.get(axis, old)) for axis, old in enumerate(x.shape)]
    require_shape([new for _, new in lengths])
    x = x[tuple(slice(max(old - new, 0) // 2, max(old - new, 0) // 2 + new) for old, new in lengths)]
    return np.pad(x, [(max(new - old, 0) // 2, (max(new - old, 0) + 1) // 2) for old, new in lengths])


@onnx_op("Range")
def arange(start: Array, limit: Array, delta: Array, *, stash_type: int = 1) -> Array:
    count = max(math.ceil((limit.item() - start.item()) / delta.item()), 0)
    require_shape([count])
    return np.asarray(start.item() + np.arange(count) * delta.item(), start.dtype)


@onnx_op("ConstantOfShape")
def filled(shape: Array, *, value: Array | None = None) -> Array:
    require_shape(shape.tolist())
    return np.full(shape.tolist(), np.float32(0) if value is None else value.reshape(()))


@onnx_op("NonZero")
def nonzero(x: Array) -> Array:
    return np.argwhere(x).T.astype(np.int64)


@onnx_op("Compress")
def compress(x: Array, condition: Array, *, axis: int | None = None) -> Array:
    return np.compress(condition, x, axis)


@onnx_op("Unique")
def unique(x: Array, *, axis: int | None = None, sorted: int = 1) -> tuple[Array, ...]:
    values, firsts, inverse, counts = np.unique(x, True, True, True, axis)
    order = np.arange(len(firsts)) if sorted else firsts.argsort()
    return values.take(order, axis or 0), firsts[order], order.argsort()[inverse.ravel()], counts[order]


@onnx_op("NonMaxSuppression")
def suppress(
    boxes: Array,
    scores: Array,
    most: Array | None = None,
    overlap: Array | None = None,
    lowest: Array | None = None,
    *,
    center_point_box: int = 0,
) -> Array:
    """Rows of image, class and box."""
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    corners = np.concatenate([np.minimum(first, second), np.maximum(first, second)], -1)
    limit, threshold = (0 if given is None else given.item() for given in (most, overlap))
    rows = []
    for image, kind in np.ndindex(scores.shape[:2]):
        own = scores[image, kind]
        hopeful = np.arange(own.size) if lowest is None else np.flatnonzero(own > lowest.item())
        kept = non_max_suppression(corners[image, hopeful], own[hopeful], threshold, limit)
        rows += [(image, kind, box) for box in hopeful[kept]]
    return np.array(rows, np.int64).reshape(-1, 3)


@onnx_op("ai.onnx.ml.ZipMap")
def scores_by_class(
    scores: Array, *, classlabels_int64s: tuple[int, ...] = (), classlabels_strings: tuple[str, ...] = ()
) -> Array:
    """Ruyi has no dictionaries, so the scores come in the order of their keys, as onnxruntime lists them."""
    count = len(keys := classlabels_int64s or classlabels_strings)
    require(scores.shape[-1:] == (count,), f"it does not have one score for each of its {count} classes")
    return np.asarray(scores[..., np.argsort(keys)])
