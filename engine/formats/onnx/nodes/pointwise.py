"""Activations and element-wise arithmetic."""

import math
from typing import Any

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.onnx.file import is_narrow, stored_type, working_type
from ruyi.engine.formats.translation import arithmetic
from ruyi.engine.formats.translation.arithmetic import affine, elementwise, unary
from ruyi.engine.formats.translation.emitter import TrainingModeError, Value, require_support

_SAME_NAME = ("Abs", "Ceil", "Cos", "Erf", "Exp", "Floor", "Log", "Neg", "Relu", "Round", "Sign", "Sin", "Sqrt", "Tanh")
_UNARY = {
    **{op: op.upper() for op in _SAME_NAME},
    "HardSwish": "HARD_SWISH",
    "Not": "LOGICAL_NOT",
    "Sigmoid": "LOGISTIC",
}
_ARITHMETIC = {"Add": "ADD", "Sub": "SUB", "Mul": "MUL", "Div": "DIV"}
_VARIADIC = {"Sum": "ADD", "Mean": "ADD", "Max": "MAXIMUM", "Min": "MINIMUM"}
_PREDICATES = {
    "And": "LOGICAL_AND",
    "Or": "LOGICAL_OR",
    "Xor": "NOT_EQUAL",
    "Equal": "EQUAL",
    "Greater": "GREATER",
    "GreaterOrEqual": "GREATER_EQUAL",
    "Less": "LESS",
    "LessOrEqual": "LESS_EQUAL",
}


@translates(*_UNARY)
def plain(node: NodeContext) -> Value:
    return unary(node.out, _UNARY[node.op], node.x)


@translates(*_ARITHMETIC)
def binary(node: NodeContext) -> Value:
    return elementwise(node.out, _ARITHMETIC[node.op], node.operand(0), node.operand(1), role="operand")


@translates(*_VARIADIC)
def variadic(node: NodeContext) -> Value:
    total, *others = node.operands()
    for operand in others:
        total = elementwise(node.out, _VARIADIC[node.op], total, operand)
    return affine(node.out, node.out.value(total), 1 / len(node.inputs) if node.op == "Mean" else 1, 0)


@translates(*_PREDICATES)
def predicate(node: NodeContext) -> Value:
    return elementwise(node.out, _PREDICATES[node.op], node.operand(0), node.operand(1), dtype=bool)


@translates("Where")
def where(node: NodeContext) -> Value:
    return elementwise(node.out, "SELECT_V2", *node.operands())


@translates("IsNaN")
def is_nan(node: NodeContext) -> Value:
    return elementwise(node.out, "NOT_EQUAL", node.operand(0), node.operand(0), dtype=bool)


@translates("Mod")
def modulo(node: NodeContext) -> Value:
    out, x, divisor = node.out, node.x, node.out.value(node.operand(1))
    require_support(x.dtype.kind != "u", "unsigned integers")
    if not node.attrs.get("fmod"):
        return elementwise(out, "FLOOR_MOD", x, divisor)
    size = elementwise(out, "FLOOR_MOD", unary(out, "ABS", x), unary(out, "ABS", divisor))
    return elementwise(out, "MUL", size, unary(out, "SIGN", x))


@translates("Pow")
def power(node: NodeContext) -> Value:
    base, exponent = node.operand(0), node.operand(1)
    if isinstance(exponent, Value):
        return elementwise(node.out, "POW", base, arithmetic.cast(node.out, exponent, base.dtype))
    if exponent.size == 1 and exponent.ndim <= base.ndim:
        return arithmetic.power(node.out, node.x, exponent.item())
    return elementwise(node.out, "POW", base, exponent.astype(base.dtype))


@translates("Reciprocal")
def reciprocal(node: NodeContext) -> Value:
    return elementwise(node.out, "DIV", 1, node.x)


@translates("Tan")
def tangent(node: NodeContext) -> Value:
    return elementwise(node.out, "DIV", unary(node.out, "SIN", node.x), unary(node.out, "COS", node.x))


@translates("Atan")
def arctangent(node: NodeContext) -> Value:
    return elementwise(node.out, "ATAN2", node.x, np.broadcast_to(np.float32(1), node.x.shape))


@translates("Identity", "Dropout")
def identity(node: NodeContext) -> list[Value]:
    training = node.optional_constant(2)
    if training is not None and training.any():
        raise TrainingModeError("training mode")
    return [node.x] if node.wanted == 1 else [node.x, node.out.weights(np.ones(node.x.shape, bool))]


@translates("Cast", "CastLike")
def cast(node: NodeContext) -> Value:
    return converted(node, node.x, stored_type(node.attrs["to"]) if node.op == "Cast" else node.operand(1).dtype)


def converted(node: NodeContext, x: Value, dtype: np.dtype[Any]) -> Value:
    """`dtype` is the file's type, whose values a wider one may hold."""
    if not is_narrow(dtype):
        return arithmetic.cast(node.out, x, working_type(dtype))
    settings = {"saturate": bool(node.attrs.get("saturate", 1)), "round_mode": node.attrs.get("round_mode", "up")}
    if x.dtype.kind != working_type(dtype).kind == "f":
        x = arithmetic.cast(node.out, x, working_type(dtype))
    return node.out.emit("NARROW", [x], x, dtype=working_type(dtype), to=dtype.name, **settings)


@translates("Clip")
def clip(node: NodeContext) -> Value:
    x = node.x
    if not any(isinstance(bound, Value) for bound in node.inputs[1:]):
        low, high = node.setting("min", 1) or [-math.inf], node.setting("max", 2) or [math.inf]
        return arithmetic.clip(node.out, x, low[0], high[0])
    for op, bound in zip(("MAXIMUM", "MINIMUM"), node.inputs[1:], strict=False):
        x = x if bound is None else elementwise(node.out, op, x, bound)
    return x


@translates("LeakyRelu")
def leaky_relu(node: NodeContext) -> Value:
    return arithmetic.leaky_relu(node.out, node.x, node.attrs.get("alpha", 0.01))


@translates("PRelu")
def prelu(node: NodeContext) -> Value:
    return arithmetic.prelu(node.out, node.x, node.operand(1))


@translates("ThresholdedRelu")
def thresholded_relu(node: NodeContext) -> Value:
    above = elementwise(node.out, "GREATER", node.x, node.attrs.get("alpha", 1.0), dtype=bool)
    return elementwise(node.out, "SELECT_V2", above, node.x, 0)


@translates("Elu")
def elu(node: NodeContext) -> Value:
    return arithmetic.elu(node.out, node.x, node.attrs.get("alpha", 1.0))


@translates("Selu")
def selu(node: NodeContext) -> Value:
    curve = arithmetic.elu(node.out, node.x, node.attrs.get("alpha", 1.6732632))
    return affine(node.out, curve, node.attrs.get("gamma", 1.050701), 0)


@translates("Celu")
def celu(node: NodeContext) -> Value:
    alpha = node.attrs.get("alpha", 1.0)
    return affine(node.out, unary(node.out, "ELU", affine(node.out, node.x, 1 / alpha, 0)), alpha, 0)


@translates("HardSigmoid")
def hard_sigmoid(node: NodeContext) -> Value:
    # Through RELU6, because TFLite Micro has no RELU_0_TO_1.
    line = affine(node.out, node.x, 6 * node.attrs.get("alpha", 0.2), 6 * node.attrs.get("beta", 0.5))
    return affine(node.out, unary(node.out, "RELU6", line), 1 / 6, 0)


@translates("Gelu")
def gelu(node: NodeContext) -> Value:
    return unary(node.out, "GELU", node.x, approximate=node.attrs.get("approximate") == "tanh")


@translates("Softplus")
def softplus(node: NodeContext) -> Value:
    return arithmetic.softplus(node.out, node.x)


@translates("Softsign")
def softsign(node: NodeContext) -> Value:
    return elementwise(node.out, "DIV", node.x, affine(node.out, unary(node.out, "ABS", node.x), 1, 1))


@translates("Mish")
def mish(node: NodeContext) -> Value:
    return arithmetic.mish(node.out, node.x)


@translates("Swish", "com.microsoft.QuickGelu")
def swish(node: NodeContext) -> Value:
    return arithmetic.swish(node.out, node.x, node.attrs.get("alpha", 1.0 if node.op == "Swish" else 1.702))
