"""Quantization that no tensor's fixed scale can express, as plain arithmetic: dynamic, or per channel."""

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.onnx.folding import code_type
from ruyi.engine.formats.onnx.nodes.windows import convolve
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.arithmetic import cast, elementwise, unary
from ruyi.engine.formats.translation.emitter import FLOAT, Operand, Value, require_support


def _parameter(node: NodeContext, slot: int, axis: int, rank: int) -> Operand:
    """A scale or a zero point in float, shaped to broadcast along an axis."""
    x = node.optional(slot)
    if x is None:
        return np.zeros((), FLOAT)
    shape = (-1, *[1] * (rank - 1 - layout.axis_of(axis, rank))) if x.size > 1 else ()
    return (
        layout.reshape(node.out, cast(node.out, x, FLOAT), shape)
        if isinstance(x, Value)
        else x.astype(FLOAT).reshape(shape)
    )


def _to_codes(node: NodeContext, scale: Operand, zero_point: Operand, dtype: np.dtype[np.integer]) -> Value:
    out, limits = node.out, np.iinfo(dtype)
    steps = elementwise(out, "ADD", unary(out, "ROUND", elementwise(out, "DIV", node.x, scale)), zero_point)
    return cast(out, arithmetic.clip(out, steps, limits.min, limits.max), dtype)


@translates("QuantizeLinear", "DequantizeLinear")
def convert(node: NodeContext) -> Value:
    out, x = node.out, node.x
    dtype = code_type(node.step, node.optional(2)) if node.op == "QuantizeLinear" else x.dtype
    require_support(dtype.kind in "iu" and not node.attrs.get("block_size"), "blocks, or codes that are floats")
    scale, zero_point = (_parameter(node, slot, node.attrs.get("axis", 1), x.ndim) for slot in (1, 2))
    if node.op == "QuantizeLinear":
        return _to_codes(node, scale, zero_point, dtype)
    return elementwise(out, "MUL", elementwise(out, "SUB", cast(out, x, FLOAT), zero_point), scale)


@translates("DynamicQuantizeLinear")
def dynamic_quantize(node: NodeContext) -> list[Value]:
    out, x, codes = node.out, node.x, np.dtype(np.uint8)
    low = elementwise(out, "MINIMUM", arithmetic.reduce(out, "REDUCE_MIN", x, range(x.ndim), keep=False), 0)
    high = elementwise(out, "MAXIMUM", arithmetic.reduce(out, "REDUCE_MAX", x, range(x.ndim), keep=False), 0)
    scale = elementwise(out, "DIV", elementwise(out, "SUB", high, low), 255)
    scale = elementwise(out, "SELECT_V2", elementwise(out, "GREATER", scale, 0, dtype=bool), scale, 1)
    zero_point = unary(out, "ROUND", elementwise(out, "DIV", unary(out, "NEG", low), scale))
    return [_to_codes(node, scale, zero_point, codes), scale, cast(out, zero_point, codes)]


@translates("ConvInteger", "MatMulInteger")
def integer_product(node: NodeContext) -> Value:
    """Summed in float32, which is exact up to 2**24 and within its own rounding beyond."""
    out, is_conv = node.out, node.op == "ConvInteger"

    def centred(slot: int, axis: int) -> Operand:
        x = node.operand(slot)
        zero_point = _parameter(node, slot + 2, axis, x.ndim)
        if isinstance(x, Value) or isinstance(zero_point, Value):
            return elementwise(out, "SUB", cast(out, out.value(x), FLOAT), zero_point)
        return x.astype(FLOAT) - zero_point

    left, right = centred(0, -2), centred(1, 0 if is_conv else -1)
    if not is_conv:
        return cast(out, arithmetic.matmul(out, left, right), np.int32)
    require_support(not isinstance(right, Value), "weights computed at run time")
    return cast(out, convolve(node, out.value(left), np.asarray(right), None), np.int32)
