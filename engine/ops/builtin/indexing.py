"""Ops that read or write at indices which another tensor holds, or that find such indices."""

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import check_indices, checked_axis, common_type, planned, require_types, single
from ruyi.engine.ops.registry import op


def _index_shape(context: OpContext, slot: int) -> Shape:
    require_types(context, context.input(slot).dtype.kind == "i")
    return context.input(slot).shape


@op("GATHER")
def gather(context: OpContext) -> Kernel:
    common_type(context, 0)
    shape, picks = context.input(0).shape, _index_shape(context, 1)
    axis, shared = checked_axis(context.attrs.get("axis", 0), len(shape)), context.attrs.get("batch_dims", 0)
    shared += len(picks) if shared < 0 else 0
    require(0 <= shared <= axis and shape[:shared] == picks[:shared], f"its inputs do not share {shared} batch axes")
    result = (*shape[:axis], *picks[shared:], *shape[axis + 1 :])
    require_shape(result)

    def kernel(values: Array, indices: Array) -> Array:
        check_indices(indices, shape[axis])
        if not shared:
            return values.take(indices, axis)
        gathered = np.empty(result, values.dtype)
        for batch in np.ndindex(shape[:shared]):
            gathered[batch] = values[batch].take(indices[batch], axis - shared)
        return gathered

    return kernel


def _coordinates(indices: Array, shape: Shape) -> tuple[Array, ...]:
    """Index vectors along the last axis, as NumPy takes them."""
    require(indices.ndim and 0 < indices.shape[-1] <= len(shape), f"its indices do not fit {format_shape(shape)}")
    coordinates = tuple(np.moveaxis(indices, -1, 0))
    for coordinate, length in zip(coordinates, shape, strict=False):
        check_indices(coordinate, length)
    return coordinates


@op("GATHER_ND")
def gather_nd(context: OpContext) -> Kernel:
    common_type(context, 0)
    shape, picks = context.input(0).shape, _index_shape(context, 1)
    require(picks, "its indices cannot be a scalar")
    require_shape([*picks[:-1], *shape[picks[-1] :]])
    return lambda values, indices: values[_coordinates(indices, shape)]


@op("SCATTER_ND")
def scatter_nd(context: OpContext) -> Kernel:
    dtype, picks, given = common_type(context, 1), _index_shape(context, 0), context.input(1).shape

    def checked(shape: list[int]) -> Shape:
        require_shape(shape)
        fits = picks and given == (*picks[:-1], *shape[picks[-1] :])
        require(fits, f"updates of {format_shape(given)} do not fit {format_shape(shape)}")
        return tuple(shape)

    plan = planned(context, [2], checked)

    def kernel(*inputs: Array) -> Array:
        result = np.zeros(plan(inputs), dtype)
        np.add.at(result, _coordinates(inputs[0], result.shape), inputs[1])
        return result

    return kernel


@op("SPARSE_TO_DENSE")
def sparse_to_dense(context: OpContext) -> Kernel:
    common_type(context, 2, 3)
    require(len(_index_shape(context, 0)) <= 2 and len(context.input(2).shape) <= 1, "it needs lists of entries")
    plan = planned(context, [1], tuple)

    def kernel(*inputs: Array) -> Array:
        indices, _, values, default = inputs
        require_shape(plan(inputs))
        result = np.full(plan(inputs), default.reshape(()))
        result[_coordinates(indices if indices.ndim == 2 else indices.reshape(-1, 1), result.shape)] = values
        return result

    return kernel


@op("EMBEDDING_LOOKUP")
def embedding_lookup(context: OpContext) -> Kernel:
    table, dtype = context.input(1), context.output.dtype
    require(len(_index_shape(context, 0)) == 1 and len(table.shape) >= 2, "it needs a list of rows and a table")
    require_shape([context.input(0).size, *table.shape[1:]])
    scales = None
    if table.dtype != dtype:
        require_types(context, dtype == np.float32 and table.dtype.itemsize == 1 and table.quantization)
        if quantization := table.quantization:
            require(not quantization.per_channel or quantization.axis == 0, "its table's scales must be by row")
            scales = np.broadcast_to(quantization.scales, table.shape[0]).reshape(-1, *[1] * (len(table.shape) - 1))

    def kernel(indices: Array, rows: Array) -> Array:
        check_indices(indices, len(rows))
        # A quantized table is symmetric and signed, even in old files that call it uint8.
        return rows[indices] if scales is None else rows[indices].view(np.int8) * scales[indices]

    return kernel


@op("ONE_HOT")
def one_hot(context: OpContext) -> Kernel:
    common_type(context, 2, 3)
    shape = _index_shape(context, 0)
    axis = checked_axis(context.attrs.get("axis", -1), len(shape) + 1)

    def classes(depths: list[int]) -> Array:
        require_shape([*shape, single(depths, "depth")])
        return np.arange(depths[0]).reshape(-1, *[1] * (len(shape) - axis))

    plan = planned(context, [1], classes)

    def kernel(*inputs: Array) -> Array:
        indices, _, on, off = inputs
        return np.where(np.expand_dims(indices, axis) == plan(inputs), on.reshape(()), off.reshape(()))

    return kernel


@op("WHERE")
def where(context: OpContext) -> Kernel:
    return lambda condition: np.argwhere(condition).astype(np.int64)


@op("TOPK_V2")
def top_k(context: OpContext) -> Kernel:
    common_type(context, 0)
    shape = context.input(0).shape
    require(shape and len(context.outputs) == 2, "it needs an input with an axis, and two outputs")

    def checked(counts: list[int]) -> int:
        require(0 <= single(counts, "count") <= shape[-1], f"it cannot take {counts[0]} of {shape[-1]} values")
        return counts[0]

    plan = planned(context, [1], checked)

    def kernel(*inputs: Array) -> tuple[Array, Array]:
        values = inputs[0]
        falling = -values if values.dtype.kind == "f" else ~values
        order = np.argsort(falling, kind="stable")[..., : plan(inputs)]
        return np.take_along_axis(values, order, -1), order.astype(context.outputs[1].dtype)

    return kernel


@op("UNIQUE")
def unique(context: OpContext) -> Kernel:
    context.input(0, 1)

    def kernel(values: Array) -> tuple[Array, Array]:
        _, firsts, ranks = np.unique(values, return_index=True, return_inverse=True)
        places = np.argsort(np.argsort(firsts))
        return values[np.sort(firsts)], places[ranks].astype(context.outputs[-1].dtype)

    return kernel


@op("SEGMENT_SUM")
def segment_sum(context: OpContext) -> Kernel:
    dtype, shape = common_type(context, 0), context.input(0).shape
    require(shape and _index_shape(context, 1) == shape[:1], "it needs one segment number for each row")

    def kernel(values: Array, segments: Array) -> Array:
        result = (int(segments.max(initial=-1)) + 1, *shape[1:])
        require_shape(result)
        check_indices(segments, result[0])
        sums = np.zeros(result, dtype)
        np.add.at(sums, segments, values)
        return sums

    return kernel
