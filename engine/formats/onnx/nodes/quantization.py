"""Quantization that no tensor's fixed scale can express, as plain arithmetic: dynamic, per channel or in blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.onnx.file import working_type
from ruyi.engine.formats.onnx.folding import code_type
from ruyi.engine.formats.onnx.nodes.fused import embed_layer_norm, plus
from ruyi.engine.formats.onnx.nodes.pointwise import converted
from ruyi.engine.formats.onnx.nodes.shapes import gather
from ruyi.engine.formats.onnx.nodes.windows import convolve
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.arithmetic import cast, elementwise, unary
from ruyi.engine.formats.translation.emitter import FLOAT, Emitter, Operand, Value, require, require_support
from ruyi.engine.graph import Array
from ruyi.engine.kernels.narrow import integer_range, is_float


class _Dynamic(NamedTuple):
    """All three are floats."""

    steps: Value
    scale: Value
    zero_point: Value


def _parameter(node: NodeContext, slot: int, axis: int, rank: int) -> Operand:
    """A scale or a zero point in float, shaped to broadcast along an axis."""
    x = node.optional(slot)
    if x is None:
        return np.zeros((), FLOAT)
    x = cast(node.out, x, FLOAT) if isinstance(x, Value) else x.astype(FLOAT)
    if block := node.attrs.get("block_size"):
        axis = layout.axis_of(axis, rank)
        blocks = np.arange(node.x.shape[axis]) // block
        return layout.gather(node.out, x, axis, blocks) if isinstance(x, Value) else x.take(blocks, axis)
    if x.ndim > 1 and x.size > 1:
        return x
    shape = (-1, *[1] * (rank - 1 - layout.axis_of(axis, rank))) if x.size > 1 else ()
    return layout.reshape(node.out, x, shape) if isinstance(x, Value) else x.reshape(shape)


def _steps(out: Emitter, x: Value, scale: Operand, zero_point: Operand, limits: tuple[int, int]) -> Value:
    steps = elementwise(out, "ADD", unary(out, "ROUND", elementwise(out, "DIV", x, scale)), zero_point)
    return arithmetic.clip(out, steps, *limits)


@translates("QuantizeLinear", "DequantizeLinear")
def convert(node: NodeContext) -> Value:
    out, x = node.out, cast(node.out, node.x, FLOAT)
    scale, zero_point = (_parameter(node, slot, node.attrs.get("axis", 1), x.ndim) for slot in (1, 2))
    if node.op == "DequantizeLinear":
        return elementwise(out, "MUL", elementwise(out, "SUB", x, zero_point), scale)
    dtype = code_type(node.step, node.optional(2))
    if is_float(dtype):
        return converted(node, elementwise(out, "ADD", elementwise(out, "DIV", x, scale), zero_point), dtype)
    return cast(out, _steps(out, x, scale, zero_point, integer_range(dtype)), working_type(dtype))


def _dynamically_quantized(out: Emitter, x: Value) -> _Dynamic:
    low = elementwise(out, "MINIMUM", arithmetic.reduce(out, "REDUCE_MIN", x, range(x.ndim), keep=False), 0)
    high = elementwise(out, "MAXIMUM", arithmetic.reduce(out, "REDUCE_MAX", x, range(x.ndim), keep=False), 0)
    scale = elementwise(out, "DIV", elementwise(out, "SUB", high, low), 255)
    scale = elementwise(out, "SELECT_V2", elementwise(out, "GREATER", scale, 0, dtype=bool), scale, 1)
    zero_point = unary(out, "ROUND", elementwise(out, "DIV", unary(out, "NEG", low), scale))
    return _Dynamic(_steps(out, x, scale, zero_point, (0, 255)), scale, zero_point)


@translates("DynamicQuantizeLinear")
def dynamic_quantize(node: NodeContext) -> list[Value]:
    steps, scale, zero_point = _dynamically_quantized(node.out, node.x)
    return [cast(node.out, steps, np.uint8), scale, cast(node.out, zero_point, np.uint8)]


def _centred(node: NodeContext, slot: int, zero_slot: int, axis: int) -> Operand:
    """An integer input less its zero point, in float32, whose sums are exact up to 2**24."""
    out, x = node.out, node.operand(slot)
    zero_point = _parameter(node, zero_slot, axis, x.ndim)
    if isinstance(x, Value) or isinstance(zero_point, Value):
        return elementwise(out, "SUB", cast(out, out.value(x), FLOAT), zero_point)
    return x.astype(FLOAT) - zero_point


@translates("MatMulInteger")
def integer_product(node: NodeContext) -> Value:
    return cast(node.out, arithmetic.matmul(node.out, _centred(node, 0, 2, -2), _centred(node, 1, 3, -1)), np.int32)


@translates("ConvInteger")
def integer_convolution(node: NodeContext) -> Value:
    node.constant(1), node.optional_constant(3)
    x, weights = node.out.value(_centred(node, 0, 2, -2)), np.asarray(_centred(node, 1, 3, 0))
    return cast(node.out, convolve(node, x, weights, None), np.int32)


def _rescaled(node: NodeContext, product: Value, scale: Operand, weight_slot: int) -> Value:
    scales = elementwise(node.out, "MUL", node.out.value(scale), _parameter(node, weight_slot, -1, 2))
    return elementwise(node.out, "MUL", product, scales)


@translates("com.microsoft.MatMulIntegerToFloat")
def integer_product_to_float(node: NodeContext) -> Value:
    product = arithmetic.matmul(node.out, _centred(node, 0, 4, -2), _centred(node, 1, 5, -1))
    return plus(node, _rescaled(node, product, node.operand(2), 3), 6)


@translates("com.microsoft.DynamicQuantizeMatMul")
def dynamic_product(node: NodeContext) -> Value:
    out = node.out
    steps, scale, zero_point = _dynamically_quantized(out, node.x)
    product = arithmetic.matmul(out, elementwise(out, "SUB", steps, zero_point), _centred(node, 1, 3, -1))
    return plus(node, _rescaled(node, product, scale, 2), 4)


def _unpacked(packed: Array, rows: int, bits: int) -> Array:
    """The first value of each byte is in its lowest bits."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    return np.asarray(packed.reshape(rows, -1, 1) >> shifts & (2**bits - 1)).reshape(rows, -1)


@translates("com.microsoft.MatMulNBits")
def blockwise_product(node: NodeContext) -> Value:
    depth, units, bits, block = node.attrs["K"], node.attrs["N"], node.attrs.get("bits", 4), node.attrs["block_size"]
    require_support(bits in {2, 4, 8}, f"{bits} bits")
    require(depth == node.x.shape[-1], f"its weights are for {depth} inputs, not {node.x.shape[-1]}")
    scales, zero_points, groups = (
        node.constant(2).reshape(units, -1),
        node.optional_constant(3),
        node.optional_constant(4),
    )
    blocks = np.arange(depth) // block if groups is None else groups[:depth]
    weights = _unpacked(node.constant(1), units, bits)[:, :depth].astype(FLOAT)
    if zero_points is None:
        weights -= 2 ** (bits - 1)
    else:
        weights -= (
            _unpacked(zero_points, units, bits) if zero_points.dtype == np.uint8 else zero_points.reshape(units, -1)
        )[:, blocks]
    weights *= scales[:, blocks]
    return arithmetic.dense(node.out, node.x, node.x.ndim - 1, weights, node.optional_constant(5))


@translates("com.microsoft.GatherBlockQuantized")
def blockwise_table(node: NodeContext) -> Value | Sequence[Value]:
    codes, scales, zero_points = node.constant(0), node.constant(2).astype(FLOAT), node.optional_constant(3)
    is_packed, bits = node.attrs.get("is_packed"), node.attrs.get("bits", 4)
    axis, zero = layout.axis_of(node.attrs.get("quantize_axis", 1), codes.ndim), 0
    if is_packed:
        require_support(bits in {2, 4, 8} and axis == codes.ndim - 1, f"{bits} bits along axis {axis}")
        rows, zero = codes.size // codes.shape[-1], 2 ** (bits - 1)
        codes = _unpacked(codes, rows, bits).reshape(*codes.shape[:-1], -1)
        if zero_points is not None:
            zero_points = _unpacked(zero_points, rows, bits).reshape(*codes.shape[:-1], -1)
    blocks = np.arange(codes.shape[axis]) // (node.attrs.get("block_size", 128) or codes.shape[axis])
    table = codes.astype(FLOAT) - (zero if zero_points is None else zero_points.astype(FLOAT).take(blocks, axis))
    table *= scales.take(blocks, axis)
    plain = replace(node.step, attrs={"axis": node.attrs.get("gather_axis", 0)})
    return gather(replace(node, step=plain, inputs=[table, node.operand(1)]))


@translates("com.microsoft.QEmbedLayerNormalization")
def quantized_embedding(node: NodeContext) -> Value | Sequence[Value]:
    """Its three tables, its gain and its offset each have a scale six inputs on, and a zero point five after that."""
    inputs = [node.optional(slot) for slot in range(8)]
    for slot in (slot for slot in range(2, 7) if inputs[slot] is not None):
        inputs[slot] = (node.constant(slot).astype(FLOAT) - node.constant(slot + 11)) * node.constant(slot + 6)
    return embed_layer_norm(replace(node, inputs=inputs))
