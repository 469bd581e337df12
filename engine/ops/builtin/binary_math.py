"""Functions of two tensors that broadcast, other than sums and products."""

from collections.abc import Callable

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import fixed_point
from ruyi.engine.kernels.rounding import quantize_multiplier, rescale, scale_double
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.activation import float_range, quantized_range
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.operands import affine, broadcast_shape, common_type, is_quantized, require_types
from ruyi.engine.ops.registry import op

_Binary = Callable[[Array, Array], Array]


def _right_shift(values: Array, counts: Array) -> Array:
    return np.asarray(values >> counts.clip(0, 8 * values.itemsize - 1))


# Each with the kinds of type that it takes. They work on stored values, whatever the quantization.
_PLAIN: dict[str, tuple[_Binary, str]] = {
    "ATAN2": (np.arctan2, "f"),
    "BITWISE_XOR": (np.bitwise_xor, "iu"),
    "LOGICAL_AND": (np.logical_and, "b"),
    "LOGICAL_OR": (np.logical_or, "b"),
    "MAXIMUM": (np.maximum, "fiu"),
    "MINIMUM": (np.minimum, "fiu"),
    "POW": (np.power, "fi"),
    "RIGHT_SHIFT": (_right_shift, "iu"),
}
_COMPARISONS: dict[str, _Binary] = {
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "NOT_EQUAL": np.not_equal,
}


def _check_operands(context: OpContext, kinds: str) -> None:
    require_types(context, common_type(context, 0, 1).kind in kinds)
    broadcast_shape(context.input(0).shape, context.input(1).shape)


@op(*_PLAIN)
def plain_function(context: OpContext) -> Kernel:
    function, kinds = _PLAIN[context.node.op]
    _check_operands(context, kinds)
    return function


@op(*_COMPARISONS)
def comparison(context: OpContext) -> Kernel:
    first, second, compare = context.input(0), context.input(1), _COMPARISONS[context.node.op]
    require_types(context, first.dtype == second.dtype and first.storage is None)
    broadcast_shape(first.shape, second.shape)
    # In the other comparisons of int16, LiteRT ignores the scales.
    scales_int16 = context.node.op in {"EQUAL", "NOT_EQUAL"}
    if not (is_quantized(first) and is_quantized(second) and (first.dtype.itemsize == 1 or scales_int16)):
        return compare
    quantizations = affine(first), affine(second)

    def kernel(*inputs: Array) -> Array:
        # The runtimes compare real values rounded to 1/256, so close ones count as equal.
        left, right = (
            rescale((codes.astype(np.int64) - zero_point) << 8, scale)
            for codes, (scale, zero_point) in zip(inputs, quantizations, strict=True)
        )
        return compare(left, right)

    return kernel


@op("FLOOR_DIV", "FLOOR_MOD")
def floor_division(context: OpContext) -> Kernel:
    _check_operands(context, "fi")
    is_float, wants_quotient = context.output.dtype.kind == "f", context.node.op == "FLOOR_DIV"

    def kernel(dividend: Array, divisor: Array) -> Array:
        require(is_float or divisor.all(), "it divides by zero")
        if not wants_quotient:
            return np.asarray(dividend % divisor)
        return np.asarray(np.floor(dividend / divisor.astype(np.float64))).astype(dividend.dtype)

    return kernel


@op("DIV")
def divide(context: OpContext) -> Kernel:
    _check_operands(context, "fiu")
    output = context.output
    if output.dtype.kind == "f":
        bounds = float_range(context.attrs)
        return lambda dividend, divisor: np.clip(dividend / divisor, *bounds)
    low, high = quantized_range(context.attrs, output)
    quotient = _quantized_quotient(context) if is_quantized(output) else _truncated_quotient
    return lambda dividend, divisor: np.clip(quotient(dividend, divisor), low, high).astype(output.dtype)


def _truncated_quotient(dividend: Array, divisor: Array) -> Array:
    require(divisor.all(), "it divides by zero")
    return np.asarray((dividend - np.fmod(dividend, divisor)) // divisor)


def _quantized_quotient(context: OpContext) -> _Binary:
    (scale, zero_point), (divisor_scale, divisor_zero_point) = affine(context.input(0)), affine(context.input(1))
    output_scale, output_zero_point = affine(context.output)
    multiplier, shift = quantize_multiplier(float(scale) / (float(divisor_scale) * float(output_scale)))

    def quotient(dividend: Array, divisor: Array) -> Array:
        below = divisor.astype(np.int64) - divisor_zero_point
        require(below.all(), "it divides by zero")
        above = (dividend.astype(np.int64) - zero_point) * np.sign(below)
        inverse, inverse_shift = fixed_point.reciprocal(np.abs(below), 31)
        headroom = fixed_point.leading_zeros(np.where(above < 0, ~above, above)) - 1
        unscaled = fixed_point.multiply(above << headroom, inverse)
        right = inverse_shift + headroom - shift
        # For a small quotient the runtimes shift an int32 by more than 31, and x86-64 takes the count modulo 32.
        product = fixed_point.multiply(unscaled, multiplier)
        overshifted = (product >> (right & 31)) + (product >= 0)
        return np.where(right > 31, overshifted, scale_double(unscaled, multiplier, -right)) + output_zero_point

    return quotient


@op("SQUARED_DIFFERENCE")
def squared_difference(context: OpContext) -> Kernel:
    _check_operands(context, "fiu")
    output = context.output
    if not is_quantized(output):
        return lambda first, second: np.square(first - second)
    quantizations = affine(context.input(0)), affine(context.input(1))
    output_scale, output_zero_point = affine(output)
    lift = 128 if output.dtype.itemsize == 1 else 1
    common = 2 * float(max(scale for scale, _ in quantizations))

    def kernel(*inputs: Array) -> Array:
        first, second = (
            rescale((codes.astype(np.int64) - zero_point) * lift, float(scale) / common)
            for codes, (scale, zero_point) in zip(inputs, quantizations, strict=True)
        )
        steps = rescale(np.square(first - second), common**2 / (lift**2 * float(output_scale)))
        return saturate(steps + output_zero_point, output.dtype)

    return kernel


@op("SELECT", "SELECT_V2")
def select(context: OpContext) -> Kernel:
    common_type(context, 1, 2)
    require_types(context, context.input(0).dtype == np.bool_)
    shape = context.input(0).shape
    if context.node.op == "SELECT" and len(shape) == 1:  # It picks whole rows.
        shape += (1,) * (len(context.input(1).shape) - 1)
    broadcast_shape(shape, context.input(1).shape, context.input(2).shape)
    return lambda condition, chosen, other: np.where(condition.reshape(shape), chosen, other)
