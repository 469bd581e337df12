"""Convolution, pooling and matrix products. One spatial axis runs as two, of which the first has length 1."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import arithmetic, layout, spatial
from ruyi.engine.formats.translation.arithmetic import affine, elementwise
from ruyi.engine.formats.translation.emitter import FLOAT, Value, require, require_support
from ruyi.engine.formats.translation.spatial import Geometry
from ruyi.engine.graph import Array, Shape


def _planar_shape(shape: Shape) -> Shape:
    require_support(len(shape) in {3, 4}, f"{len(shape) - 2} spatial axes")
    return (*shape[:2], *_pair(shape[2:], 1))


def _planar(node: NodeContext, x: Value) -> Value:
    return layout.feature_map(node.out, layout.reshape(node.out, x, _planar_shape(x.shape)))


def _restored(node: NodeContext, y: Value) -> Value:
    return y if node.operand(0).ndim == 4 else layout.reshape(node.out, y, (*y.shape[:2], y.shape[3]))


def _pair(values: Sequence[int], neutral: int) -> list[int]:
    require(len(values) <= 2, "its attributes have more spatial axes than its input")
    return [neutral, neutral, *values][-2:]


def _declared_geometry(node: NodeContext, size: Sequence[int]) -> Geometry:
    attrs, pads = node.attrs, node.attrs.get("pads", ())
    pads = pads if attrs.get("auto_pad", "NOTSET") in {"NOTSET", ""} else ()
    before, after = _pair(pads[: len(pads) // 2], 0), _pair(pads[len(pads) // 2 :], 0)
    return Geometry(
        _pair(size, 1), _pair(attrs.get("strides", ()), 1), before, after, _pair(attrs.get("dilations", ()), 1)
    )


def _shared_out(geometry: Geometry, totals: Sequence[int], more_after: bool) -> Geometry:
    less, more = [max(total, 0) // 2 for total in totals], [(max(total, 0) + 1) // 2 for total in totals]
    return replace(geometry, before=less, after=more) if more_after else replace(geometry, before=more, after=less)


def _geometry(node: NodeContext, size: Sequence[int], plane: Sequence[int]) -> Geometry:
    geometry, mode = _declared_geometry(node, size), node.attrs.get("auto_pad", "")
    if not mode.startswith("SAME"):
        return geometry
    totals = [(plane[a] - 1) // geometry.strides[a] * geometry.strides[a] + geometry.span(a) - plane[a] for a in (0, 1)]
    return _shared_out(geometry, totals, mode == "SAME_UPPER")


def convolve(node: NodeContext, x: Value, weights: Array, bias: Array | None) -> Value:
    x, weights = _planar(node, x), weights.reshape(_planar_shape(weights.shape))
    geometry = _geometry(node, weights.shape[2:], x.shape[2:])
    return _restored(node, spatial.convolve(node.out, x, weights, bias, geometry, node.attrs.get("group", 1)))


@translates("Conv")
def conv(node: NodeContext) -> Value:
    return convolve(node, node.x, node.constant(1), node.optional_constant(2))


@translates("ConvTranspose")
def conv_transpose(node: NodeContext) -> Value:
    x, weights, mode = _planar(node, node.x), node.constant(1), node.attrs.get("auto_pad", "")
    weights = weights.reshape(_planar_shape(weights.shape))
    geometry, extra = _declared_geometry(node, weights.shape[2:]), _pair(node.attrs.get("output_padding", ()), 0)
    if "output_shape" in node.attrs or mode.startswith("SAME"):
        stated = node.attrs.get("output_shape", ())[2 - node.x.ndim :]
        wanted = _pair(stated, 1) if stated else [x.shape[2 + axis] * geometry.strides[axis] for axis in (0, 1)]
        totals = [(x.shape[2 + a] - 1) * geometry.strides[a] + geometry.span(a) + extra[a] - wanted[a] for a in (0, 1)]
        geometry = _shared_out(geometry, totals, mode == "SAME_UPPER")
        extra = [extra[axis] + max(-totals[axis], 0) * bool(stated) for axis in (0, 1)]
    bias, groups = node.optional_constant(2), node.attrs.get("group", 1)
    return _restored(node, spatial.deconvolve(node.out, x, weights, bias, geometry, groups, extra))


def _pooling(node: NodeContext) -> tuple[Value, Geometry, list[int]]:
    x = _planar(node, node.x)
    plane = x.shape[2:]
    geometry = _geometry(node, node.attrs["kernel_shape"], plane)
    require_support(max(geometry.dilations) == 1, "dilation")
    counts = geometry.positions(plane, bool(node.attrs.get("ceil_mode")))
    if node.attrs.get("ceil_mode"):  # A last window must start inside the input.
        counts = [n - ((n - 1) * geometry.strides[a] >= plane[a] + geometry.before[a]) for a, n in enumerate(counts)]
    return x, geometry, counts


@translates("AveragePool")
def average_pool(node: NodeContext) -> Value:
    counts_padding = bool(node.attrs.get("count_include_pad"))
    return _restored(node, spatial.pool(node.out, "AVERAGE_POOL_2D", *_pooling(node), counts_padding))


def _plane_starts(shape: Shape) -> Array:
    """ONNX numbers a winner within the whole tensor, and the ops within its plane."""
    return np.arange(shape[0] * shape[1], dtype=np.int64).reshape(*shape[:2], 1, 1) * math.prod(shape[2:])


@translates("MaxPool")
def max_pool(node: NodeContext) -> list[Value]:
    out, (x, geometry, output) = node.out, _pooling(node)
    if node.wanted == 1:
        return [_restored(node, spatial.pool(out, "MAX_POOL_2D", x, geometry, output))]
    require_support(not node.attrs.get("storage_order"), "column-major indices")
    pooled, mask = spatial.pool_with_mask(out, x, geometry, output)
    indices = elementwise(out, "ADD", arithmetic.cast(out, mask, np.int64), _plane_starts(x.shape))
    return [_restored(node, pooled), _restored(node, indices)]


@translates("MaxUnpool")
def max_unpool(node: NodeContext) -> Value:
    out, x, geometry = node.out, _planar(node, node.x), _declared_geometry(node, node.attrs["kernel_shape"])
    size = [
        (x.shape[2 + a] - 1) * geometry.strides[a] + geometry.size[a] - geometry.before[a] - geometry.after[a]
        for a in (0, 1)
    ]
    stated = node.setting("output_shape", 2)
    shape = (*x.shape[:2], *(_pair(stated[2:], 1) if stated else size))
    mask = elementwise(out, "SUB", _planar(node, out.value(node.operand(1))), _plane_starts(shape))
    inputs = [x, layout.feature_map(out, arithmetic.cast(out, mask, FLOAT))]
    return _restored(node, out.emit("MAX_UNPOOL", inputs, x, shape, height=shape[2], width=shape[3]))


@translates("MaxRoiPool")
def roi_pool(node: NodeContext) -> Value:
    x, regions = layout.feature_map(node.out, node.x), layout.as_in_source(node.out, node.operand(1))
    (height, width), scale = node.attrs["pooled_shape"], node.attrs.get("spatial_scale", 1.0)
    shape = (regions.shape[0], x.shape[1], height, width)
    return node.out.emit("ROI_POOL", [x, regions], x, shape, pooled_h=height, pooled_w=width, spatial_scale=scale)


@translates("MatMul")
def matmul(node: NodeContext) -> Value:
    return arithmetic.matmul(node.out, node.operand(0), node.operand(1))


@translates("Gemm")
def gemm(node: NodeContext) -> Value:
    out, a, b, c = node.out, node.x, node.operand(1), node.optional(2)
    alpha, beta = node.attrs.get("alpha", 1.0), node.attrs.get("beta", 1.0)
    require(a.ndim and b.ndim == 2, "its inputs must be matrices")
    if node.attrs.get("transA") and a.ndim > 1:
        a = layout.transpose(a, (*range(a.ndim - 2), a.ndim - 1, a.ndim - 2))
    c = c if beta else None
    if node.attrs.get("transB"):
        b = layout.transpose(b, (1, 0)) if isinstance(b, Value) else b.T
    if not isinstance(b, Value) and not isinstance(c, Value) and (c is None or math.prod(c.shape[:-1]) == 1):
        bias = None if c is None else np.broadcast_to(c.reshape(-1) * np.float32(beta), b.shape[1:])
        return arithmetic.dense(out, a, a.ndim - 1, b.T if alpha == 1 else b.T * np.float32(alpha), bias)
    product = affine(out, arithmetic.matmul(out, a, b), alpha, 0)
    return product if c is None else elementwise(out, "ADD", product, affine(out, out.value(c), beta, 0))


@translates("Einsum")
def einsum(node: NodeContext) -> Value:
    """A product of two tensors in which no letter repeats within a term, as attention layers have."""
    out, equation = node.out, node.attrs["equation"].replace(" ", "")
    given, arrow, result = equation.partition("->")
    terms = given.split(",")
    simple = arrow and len(terms) == 2 and all(len(set(t)) == len(t) and "." not in t for t in (*terms, result))
    require_support(simple and set(terms[0]) ^ set(terms[1]) <= set(result), f"the equation {equation}")
    operands = [out.value(x) for x in node.operands()]
    lengths = {c: n for term, x in zip(terms, operands, strict=True) for c, n in zip(term, x.shape, strict=True)}
    batch = [letter for letter in result if letter in terms[0] and letter in terms[1]]
    summed = [letter for letter in terms[0] if letter not in result]
    rows, columns = ([letter for letter in term if letter not in batch + summed] for term in terms)

    def stack(slot: int, *groups: list[str]) -> Value:
        moved = layout.transpose(operands[slot], [terms[slot].index(letter) for group in groups for letter in group])
        return layout.reshape(out, moved, [math.prod(lengths[letter] for letter in group) for group in groups])

    product = arithmetic.matmul(out, stack(0, batch, rows, summed), stack(1, batch, summed, columns))
    letters = batch + rows + columns
    product = layout.reshape(out, product, [lengths[letter] for letter in letters])
    return layout.transpose(product, [letters.index(letter) for letter in result])
