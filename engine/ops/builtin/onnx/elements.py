"""Functions of single values, and of one axis."""

import math
from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require
from ruyi.engine.ops.operands import broadcast_shape

_UNARY: dict[str, np.ufunc] = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atanh": np.arctanh,
    "BitwiseNot": np.invert,
    "Cosh": np.cosh,
    "Expm1": np.expm1,
    "Log1p": np.log1p,
    "Sinh": np.sinh,
}
_BINARY: dict[str, np.ufunc] = {"BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor}


def _unary(function: np.ufunc) -> Callable[[Array], Array]:
    return lambda x: function(x)


def _binary(function: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda x, y: function(np.broadcast_to(x, broadcast_shape(x.shape, y.shape)), y)


for _name, _function in _UNARY.items():
    onnx_op(_name)(_unary(_function))
for _name, _function in _BINARY.items():
    onnx_op(_name)(_binary(_function))


@onnx_op("BitShift")
def bit_shift(x: Array, count: Array, *, direction: str) -> Array:
    return _binary(np.left_shift if direction == "LEFT" else np.right_shift)(x, count)


@onnx_op("Mod")
def modulo(x: Array, divisor: Array, *, fmod: int = 0) -> Array:
    return _binary(np.fmod if fmod else np.mod)(x, divisor)


@onnx_op("IsInf")
def is_infinite(x: Array, *, detect_negative: int = 1, detect_positive: int = 1) -> Array:
    return np.isinf(x) & np.where(x < 0, bool(detect_negative), bool(detect_positive))


@onnx_op("Shrink")
def shrink(x: Array, *, bias: float = 0.0, lambd: float = 0.5) -> Array:
    return np.select([x < -lambd, x > lambd], [x + bias, x - bias]).astype(x.dtype)


@onnx_op("Hardmax")
def hardmax(x: Array, *, opset: int, axis: int | None = None) -> Array:
    if opset < 13:  # All the axes from the given one count as one.
        rows = x.reshape(math.prod(x.shape[: 1 if axis is None else axis]), -1)
        return hardmax(rows, opset=13).reshape(x.shape)
    axis, result = -1 if axis is None else axis, np.zeros_like(x)
    np.put_along_axis(result, x.argmax(axis, keepdims=True), 1, axis)
    return result


@onnx_op("CumProd")
def running_product(x: Array, axis: Array, *, exclusive: int = 0, reverse: int = 0) -> Array:
    step = -1 if reverse else 1
    rows = np.moveaxis(x, axis.item(), 0)[::step]
    if exclusive:
        rows = np.concatenate([np.ones_like(rows[:1]), rows[:-1]])
    return np.moveaxis(rows.cumprod(0, x.dtype)[::step], 0, axis.item())


@onnx_op("LogCumSumExp")
def log_running_sum(x: Array, *, axis: int = 0) -> Array:
    return np.logaddexp.accumulate(x, axis, np.float64)


@onnx_op("Det")
def determinant(x: Array) -> Array:
    return np.asarray(np.linalg.det(x))


@onnx_op("Einsum")
def einsum(x: Array, y: Array | None = None, z: Array | None = None, *, equation: str) -> Array:
    operands = [operand for operand in (x, y, z) if operand is not None]
    require(equation.count(",") == len(operands) - 1, f"its equation {equation} does not fit its inputs")
    return np.asarray(np.einsum(equation, *operands, optimize=True))
