"""What the recurrent ops share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Shape, Tensor, format_shape
from ruyi.engine.kernels.dynamic_range import quantize_rows
from ruyi.engine.kernels.rounding import Integers
from ruyi.engine.kernels.sigmoid import logistic
from ruyi.engine.kernels.tables import Unary
from ruyi.engine.ops.activation import float_range
from ruyi.engine.ops.context import OpContext, require
from ruyi.engine.ops.operands import require_types


def activation(attrs: Mapping[str, Any], default: str = "NONE") -> Unary:
    name = attrs.get("fused_activation_function", default)
    if name in {"TANH", "SIGMOID"}:
        return np.tanh if name == "TANH" else logistic
    low, high = float_range({"fused_activation_function": name})
    return lambda values: values.clip(low, high)


def require_input_shape(context: OpContext, slot: int, shape: Shape) -> None:
    tensor = context.input(slot)
    require(tensor.shape == shape, f"its input '{tensor.name}' is {tensor.describe()}, not {format_shape(shape)}")


def require_state(context: OpContext, slot: int, size: int) -> None:
    state = context.input(slot)
    require(state.size == size, f"its state '{state.name}' has {state.size} values and needs {size}")


def require_real_weights(context: OpContext) -> None:
    """Besides float inputs, a float op takes symmetric 8-bit weights."""
    given = [tensor for tensor in context.inputs if tensor is not None]
    require_types(context, all(t.dtype == np.float32 or (t.dtype.itemsize == 1 and t.quantization) for t in given))


def real_weights(tensor: Tensor, array: Array) -> Array:
    if tensor.quantization is None:
        return array
    # Old files call these weights uint8, but they are signed all the same.
    return array.view(np.int8) * tensor.quantization.scales.reshape(-1, *[1] * (array.ndim - 1))


def real_product(context: OpContext, slot: int, weights: Array) -> Unary:
    """Multiplies rows by the weights at this input. Before 8-bit weights, each row is quantized on the fly."""
    quantization = context.input(slot).quantization
    if weights.ndim == 1:
        diagonal = real_weights(context.input(slot), weights)
        return lambda rows: rows * diagonal
    if quantization is None:
        return lambda rows: rows @ weights.T
    product, asymmetric = integer_product(weights.view(np.int8)), bool(context.attrs.get("asymmetric_quantize_inputs"))

    def hybrid(rows: Array) -> Array:
        codes, scales = quantize_rows(rows, asymmetric=asymmetric)
        return np.asarray(product(codes).astype(np.float32) * (scales * quantization.scales))

    return hybrid


def integer_product(weights: Array, zero_point: int = 0) -> Unary:
    # float64 holds these sums exactly, and NumPy multiplies it far faster than integers.
    columns = weights.T.astype(np.float64)

    def product(rows: Array) -> Integers:
        return np.asarray((rows.astype(np.float64) - zero_point) @ columns, np.int64)

    return product
