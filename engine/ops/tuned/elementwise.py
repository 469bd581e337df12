"""Ops that work on each value alone, or on each pair."""

import math

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.logarithmic import FixedPoint, LogQuantization
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS
from ruyi.engine.kernels.native.plan import Described, Plan
from ruyi.engine.kernels.rounding import Requantization, Rounding
from ruyi.engine.kernels.routines.arithmetic import Product, Sum, Term
from ruyi.engine.kernels.routines.conversions import Cast, Convention, Dequantize, ThroughFloat
from ruyi.engine.kernels.routines.elementwise import Formula, PairTable, apply_table, plan_formula
from ruyi.engine.kernels.routines.functions import FUNCTIONS, Function, LeakyRelu
from ruyi.engine.kernels.routines.logarithmic import ToFixedPoint, plan_encoding
from ruyi.engine.kernels.routines.rescaling import scaling, suits_vectors
from ruyi.engine.ops import in_float
from ruyi.engine.ops.activation import float_range
from ruyi.engine.ops.builtin.arithmetic import Addend, QuantizedProduct, QuantizedSum
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.tuned.formats import Planner, dequantizer, is_affine, is_float, quantizer

UNARY = (
    *CLAMPS, "ABS", "CEIL", "COS", "ELU", "ERF", "EXP", "FLOOR", "GELU", "HARD_SWISH", "LEAKY_RELU", "LOG", "LOGISTIC",
    "NEG", "ROUND", "RSQRT", "SIGN", "SIN", "SQRT", "SQUARE", "TANH",
)  # fmt: skip
_BINARY = (*ARITHMETIC, "MAXIMUM", "MINIMUM", "PRELU", "SQUARED_DIFFERENCE")

_WORTH_A_WIDE_TABLE = 2**12
"""A table of 65,536 answers is not filled for a smaller tensor."""


def every_code(dtype: np.dtype[np.generic]) -> Array:
    """In the order of their bits' patterns."""
    return np.arange(256**dtype.itemsize, dtype=f"uint{8 * dtype.itemsize}").view(dtype)


def _unary(ctx: OpContext, kernel: Kernel) -> Plan | None:
    source, output = ctx.input(0), ctx.output
    if len(ctx.inputs) != 1:
        return None
    if is_float(source, output):
        formula = _float_formula(ctx)
        return None if formula is None else plan_formula(formula, [source], output.dtype)
    if is_affine(source, output) and (source.dtype.itemsize == 1 or source.size >= _WORTH_A_WIDE_TABLE):
        return by_table(source, np.asarray(kernel(every_code(source.dtype))))
    return None


def _binary(ctx: OpContext, kernel: Kernel) -> Plan | None:
    operands, output, op = [ctx.input(0), ctx.input(1)], ctx.output, ctx.node.op
    formula: Formula | None = None
    is_narrow = output.dtype.itemsize == 1
    if len(ctx.inputs) != 2:
        return None
    if is_float(*operands, output):
        formula = _float_formula(ctx)
    elif not is_affine(*operands, output):
        return None
    elif ctx.profile.in_float and op in in_float.OPS:
        formula = ThroughFloat(tuple(map(dequantizer, operands)), _float_formula(ctx), quantizer(output))
    elif any(tensor.dtype != output.dtype for tensor in operands) or not (is_narrow or _is_symmetric_int16(operands)):
        return None
    elif isinstance(kernel, QuantizedProduct) and suits_vectors(kernel.result, output.dtype, 2):
        formula = Product(*kernel.zero_points, scaling(kernel.result))
    elif isinstance(kernel, QuantizedSum) and suits_vectors(kernel.result, output.dtype, 2):
        formula = Sum(_term(kernel.left), _term(kernel.right), kernel.subtracts, scaling(kernel.result))
    elif is_narrow and op != "DIV" and max(tensor.size for tensor in operands) >= _WORTH_A_WIDE_TABLE:
        codes = every_code(output.dtype)  # DIV may refuse a zero.
        formula = PairTable(np.asarray(kernel(codes[:, None], codes), output.dtype))
    return None if formula is None else plan_formula(formula, operands, output.dtype)


def _is_symmetric_int16(tensors: list[Tensor]) -> bool:
    """Their products fit 32 bits."""
    return all(one.dtype == np.int16 and one.quantization and not one.quantization.zero_point for one in tensors)


def _float_formula(ctx: OpContext) -> Formula | None:
    op = ctx.node.op
    if op in CLAMPS:
        return Function("IDENTITY", *CLAMPS[op])
    if op in ARITHMETIC:
        return Function(op, *float_range(ctx.attrs))
    if op == "LEAKY_RELU":
        return LeakyRelu(float(ctx.attrs.get("alpha", 0.2)))
    if op == "GELU" and ctx.attrs.get("approximate"):
        return Function("APPROXIMATE_GELU")
    return Function(op) if op in FUNCTIONS else None


def _term(addend: Addend) -> Term:
    if addend.real == 0.5:
        return Term(addend.zero_point, addend.lift - 1, None)
    rule = Requantization(Rounding.DOUBLE, np.array(addend.real), 0, -1, 1)
    return Term(addend.zero_point, addend.lift, scaling(rule))


def _quantize(ctx: OpContext, kernel: Kernel) -> Plan | None:
    source, output = ctx.input(0), ctx.output
    if len(ctx.inputs) == 1 and is_float(source) and is_affine(output):
        convention = Convention.ONNX if ctx.profile.in_float else Convention.TFLITE
        return plan_formula(quantizer(output, convention), [source], output.dtype)
    return _unary(ctx, kernel)


def _dequantize(ctx: OpContext, _: Kernel) -> Plan | None:
    source, codes = ctx.input(0), ctx.input(0).quantization
    if len(ctx.inputs) != 1 or source.storage == "BFLOAT16":
        return None
    if isinstance(codes, LogQuantization) and source.dtype == codes.dtype:
        return by_table(source, codes.values)
    if isinstance(codes, FixedPoint) and source.dtype == np.int32:
        return plan_formula(Dequantize(codes.scale, 0), [source], np.dtype(np.float32))
    return plan_formula(dequantizer(source), [source], np.dtype(np.float32)) if is_affine(source) else None


def _encode(ctx: OpContext, _: Kernel) -> Plan | None:
    source, codes = ctx.input(0), ctx.output.quantization
    is_fixed = isinstance(steps := source.quantization, FixedPoint) and source.dtype == np.int32
    if len(ctx.inputs) == 1 and steps and is_fixed and isinstance(codes, LogQuantization):
        return plan_encoding(source, codes, Dequantize(steps.scale, 0))
    if len(ctx.inputs) != 1 or not is_float(source):
        return None
    if isinstance(codes, LogQuantization):
        return plan_encoding(source, codes)
    return plan_formula(ToFixedPoint(), [source], np.dtype(np.int32))


def _cast(ctx: OpContext, _: Kernel) -> Plan | None:
    source, dtype = ctx.input(0), ctx.output.dtype
    if len(ctx.inputs) == 1 and is_float(source, ctx.output):
        plan = Plan()
        plan.input(0, source)
        plan.output(source.shape, dtype)
        return plan
    known = source.dtype.kind in "iu" and source.storage is None and (dtype.kind in "iu" or dtype == np.float32)
    return plan_formula(Cast(dtype), [source], dtype) if known and len(ctx.inputs) == 1 else None


def by_table(source: Described, table: Array) -> Plan:
    plan = Plan()
    return plan.add(
        apply_table(table, plan.input(0, source), plan.output(source.shape, table.dtype), math.prod(source.shape))
    )


PLANNERS: dict[str, Planner] = {
    **dict.fromkeys(UNARY, _unary),
    **dict.fromkeys(_BINARY, _binary),
    "CAST": _cast,
    "DEQUANTIZE": _dequantize,
    "NNIE_DECODE": _dequantize,
    "NNIE_ENCODE": _encode,
    "QUANTIZE": _quantize,
}
