"""Element-wise ops, reductions and matrix products."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import (
    Emitter,
    LayerError,
    Operand,
    Order,
    Value,
    integers,
    plain_order,
    require,
)
from ruyi.engine.graph import Array, Shape, format_shape


def unary(out: Emitter, op: str, x: Value, **attrs: Any) -> Value:
    return out.emit(op, [x], x, **attrs)


def broadcast_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise LayerError(f"its inputs {' and '.join(map(format_shape, shapes))} do not match") from None


def elementwise(
    out: Emitter, op: str, *operands: Operand | float, dtype: DTypeLike | None = None, role: str = ""
) -> Value:
    """Broadcasts as NumPy does. `role` names a constant operand for users."""
    kind = next(x.dtype for x in reversed(operands) if not isinstance(x, int | float))
    given = [np.array(x, kind) if isinstance(x, int | float) else x for x in operands]
    shape = broadcast_shape(*(x.shape for x in given))
    order = layout.shared_order(given, len(shape))
    values = [_aligned(out, x, order, role) for x in given]
    made = out.result(shape, order, kind if dtype is None else dtype)
    out.connect(op, values, [made])
    return made


def _aligned(out: Emitter, x: Operand, order: Order, role: str) -> Value:
    shape = (1,) * (len(order) - x.ndim) + x.shape
    if isinstance(x, Value):
        return layout.arrange(out, layout.reshape(out, x, shape), order)
    stored = x.reshape(shape).transpose(order)
    if math.prod(stored.shape[-1:]) == stored.size:
        return out.weights(stored.reshape(stored.shape[-1:] if x.ndim else ()), role)
    return out.weights(x.reshape(shape), role, order)


def per_channel(vector: Array, rank: int) -> Array:
    """Shaped to broadcast along axis 1."""
    return vector.reshape(-1, *[1] * (rank - 2))


def affine(out: Emitter, x: Value, scale: float, shift: float) -> Value:
    if scale != 1:
        x = elementwise(out, "MUL", x, scale)
    return x if shift == 0 else elementwise(out, "ADD", x, shift)


def scale_channels(out: Emitter, x: Value, scale: Array, shift: Array) -> Value:
    scaled = elementwise(out, "MUL", x, per_channel(scale.astype(np.float32, copy=False), x.ndim), role="scale")
    return elementwise(out, "ADD", scaled, per_channel(shift.astype(np.float32, copy=False), x.ndim), role="bias")


def clip(out: Emitter, x: Value, low: float, high: float) -> Value:
    named: dict[tuple[float, float], str] = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}
    if x.dtype.kind == "f" and (low, high) in named:
        return unary(out, named[low, high], x)
    if low > -math.inf:
        x = elementwise(out, "MAXIMUM", x, low)
    return elementwise(out, "MINIMUM", x, high) if high < math.inf else x


def leaky_relu(out: Emitter, x: Value, slope: float) -> Value:
    return unary(out, "LEAKY_RELU", x, alpha=slope) if slope else unary(out, "RELU", x)


def prelu(out: Emitter, x: Value, slopes: Operand) -> Value:
    return elementwise(out, "PRELU", x, slopes, role="slope")


def elu(out: Emitter, x: Value, alpha: float) -> Value:
    curve = unary(out, "ELU", x)
    return curve if alpha == 1 else unary(out, "LEAKY_RELU", curve, alpha=alpha)


def softplus(out: Emitter, x: Value) -> Value:
    """max(x, 0) + log(1 + exp(-|x|)), which cannot overflow."""
    decay = unary(out, "EXP", affine(out, unary(out, "ABS", x), -1, 0))
    return elementwise(out, "ADD", unary(out, "RELU", x), unary(out, "LOG", affine(out, decay, 1, 1)))


def mish(out: Emitter, x: Value) -> Value:
    return elementwise(out, "MUL", x, unary(out, "TANH", softplus(out, x)))


def swish(out: Emitter, x: Value, beta: float) -> Value:
    return elementwise(out, "MUL", x, unary(out, "LOGISTIC", affine(out, x, beta, 0)))


def power(out: Emitter, x: Value, exponent: float) -> Value:
    if exponent == 1:
        return x
    if exponent == 2:
        return elementwise(out, "MUL", x, x)
    if abs(exponent) == 0.5:
        return unary(out, "SQRT" if exponent > 0 else "RSQRT", x)
    return elementwise(out, "POW", x, exponent)


def cast(out: Emitter, x: Value, dtype: DTypeLike) -> Value:
    return x if x.dtype == dtype else out.emit("CAST", [x], x, dtype=dtype)


def softmax(out: Emitter, x: Value, axis: int, log: bool = False) -> Value:
    x = layout.with_last(out, x, layout.axis_of(axis, x.ndim))
    return unary(out, "LOG_SOFTMAX", x) if log else unary(out, "SOFTMAX", x, beta=1.0)


def _without(x: Value, axes: Sequence[int]) -> Value:
    """Describes what is left of `x` once these axes are gone."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    order = tuple(kept.index(axis) for axis in x.order if axis in kept)
    return replace(x, shape=tuple(x.shape[axis] for axis in kept), order=order)


def _ones_at(shape: Shape, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else length for axis, length in enumerate(shape))


def reduce(out: Emitter, op: str, x: Value, axes: Sequence[int], keep: bool = True) -> Value:
    axes = [layout.axis_of(axis, x.ndim) for axis in axes]
    if not axes:
        return x
    like = replace(x, shape=_ones_at(x.shape, axes)) if keep else _without(x, axes)
    return out.emit(op, [x, integers(sorted(set(map(x.order.index, axes))))], like, keep_dims=keep)


def arg_extreme(out: Emitter, op: str, x: Value, axis: int, dtype: DTypeLike, keep: bool = True) -> Value:
    stored_axis = np.array(x.order.index(axis), np.int32)
    kind = np.dtype(dtype).name.upper()
    found = out.emit(op, [x, stored_axis], _without(x, [axis]), dtype=dtype, output_type=kind)
    return replace(found, shape=_ones_at(x.shape, [axis]), order=x.order) if keep else found


def top_k(out: Emitter, x: Value, axis: int, count: int) -> tuple[Value, Value]:
    """The largest values along an axis, and their indices."""
    require(0 <= count <= x.shape[axis], f"it asks for the top {count} of {x.shape[axis]} values")
    x = layout.with_last(out, x, axis)
    shape = (*x.shape[:axis], count, *x.shape[axis + 1 :])
    values, indices = out.result(shape, x.order, x.dtype), out.result(shape, x.order, np.int32)
    out.connect("TOPK_V2", [x, np.array(count, np.int32)], [values, indices])
    return values, indices


def centred(out: Emitter, x: Value, axes: Sequence[int]) -> Value:
    return elementwise(out, "SUB", x, reduce(out, "MEAN", x, axes))


def standardize(out: Emitter, x: Value, axes: Sequence[int], epsilon: float, outside_root: bool = False) -> Value:
    """Zero mean and unit variance over these axes."""
    x = centred(out, x, axes)
    variance = reduce(out, "MEAN", power(out, x, 2), axes)
    if outside_root:
        return elementwise(out, "DIV", x, affine(out, power(out, variance, 0.5), 1, epsilon))
    return elementwise(out, "MUL", x, power(out, affine(out, variance, 1, epsilon), -0.5))


def dense(out: Emitter, x: Value, axis: int, weights: Array, bias: Array | None) -> Value:
    """Multiply the axes from `axis` on by outputs x inputs weights. The weights are reordered, not the data."""
    units, depth = weights.shape
    require(depth == math.prod(x.shape[axis:]), f"its {units}x{depth} weights do not fit {format_shape(x.shape)}")
    if axis == 0:
        return layout.reshape(out, dense(out, layout.reshape(out, x, (1, *x.shape)), 1, weights, bias), [units])
    rows = tuple(other for other in x.order if other < axis)
    columns = tuple(other for other in x.order if other >= axis)
    x = layout.arrange(out, x, rows + columns)
    weights = weights.reshape(units, *x.shape[axis:]).transpose(0, *(column - axis + 1 for column in columns))
    constants = [out.weights(weights.reshape(units, depth), "weights"), optional_bias(out, bias, units)]
    like = replace(x, shape=(*x.shape[:axis], units), order=(*rows, axis))
    if axis > 1:
        x = replace(like, shape=(*x.shape[:axis], depth))
    return out.emit("FULLY_CONNECTED", [x, *constants], like, keep_num_dims=axis > 1)


def optional_bias(out: Emitter, bias: Array | None, length: int) -> Value:
    """Several runtimes cannot do without a bias, so a layer that has none gets zeros."""
    if bias is None:
        return out.weights(np.broadcast_to(np.float32(0), (length,)))
    require(bias.shape == (length,), f"its bias is {format_shape(bias.shape)} for {length} outputs")
    return out.weights(bias, "bias")


def matmul(out: Emitter, left: Operand, right: Operand) -> Value:
    """As `numpy.matmul`."""
    if isinstance(left, Value) and not isinstance(right, Value) and right.ndim == 2 and left.dtype.kind == "f":
        return dense(out, left, left.ndim - 1, right.T, None)
    a, b = out.value(left), out.value(right)
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    a = layout.reshape(out, a, (1, *a.shape)) if a.ndim == 1 else a
    b = layout.reshape(out, b, (*b.shape, 1)) if b.ndim == 1 else b
    require(a.shape[-1] == b.shape[-2], f"it cannot multiply {format_shape(a.shape)} by {format_shape(b.shape)}")
    batch = broadcast_shape(a.shape[:-2], b.shape[:-2])
    (a, adj_x), (b, adj_y) = _matrices(out, a), _matrices(out, b)
    product = out.result((*batch, a.shape[-2], b.shape[-1]), plain_order(len(batch) + 2), a.dtype)
    out.connect("BATCH_MATMUL", [a, b], [product], adj_x=adj_x, adj_y=adj_y)
    return layout.reshape(out, product, (*batch, *rows, *columns))


def _matrices(out: Emitter, x: Value) -> tuple[Value, bool]:
    """Stored as a stack of matrices, and whether each is transposed."""
    swapped = (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)
    return (x, True) if x.order == swapped else (layout.as_in_source(out, x), False)
