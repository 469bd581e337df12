"""ADD, SUB and MUL, with broadcasting."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Tensor, format_shape
from ruyi.engine.kernels.layer import clamp
from ruyi.engine.kernels.rounding import Requantization, Rounding, rescale, rounding_shift_right
from ruyi.engine.ops.activation import float_range, quantized_range, zero_point_of
from ruyi.engine.ops.context import Kernel, OpContext, OpError, per_tensor, require_shape
from ruyi.engine.ops.registry import op

_Binary = Callable[[Array, Array], Array]

_UFUNCS: dict[str, np.ufunc] = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}


@dataclass(frozen=True)
class QuantizedProduct:
    zero_points: tuple[int, int]
    result: Requantization
    dtype: np.dtype[np.generic]

    def __call__(self, left: Array, right: Array) -> Array:
        products = (left.astype(np.int64) - self.zero_points[0]) * (right.astype(np.int64) - self.zero_points[1])
        return self.result.apply(products).astype(self.dtype)


@dataclass(frozen=True)
class Addend:
    zero_point: int
    lift: int
    real: float

    def __call__(self, codes: Array) -> Array:
        return rescale((codes.astype(np.int64) - self.zero_point) << self.lift, self.real)


@dataclass(frozen=True)
class QuantizedSum:
    left: Addend
    right: Addend
    subtracts: bool
    result: Requantization

    def __call__(self, left: Array, right: Array) -> Array:
        a, b = self.left(left), self.right(right)
        return self.result.apply(a - b if self.subtracts else a + b).astype(left.dtype)


@op(*_UFUNCS)
def arithmetic(ctx: OpContext) -> Kernel:
    left, right, dtype = ctx.input(0), ctx.input(1), ctx.output.dtype
    try:
        shape = np.broadcast_shapes(left.shape, right.shape)
    except ValueError:
        shapes = f"{format_shape(left.shape)} and {format_shape(right.shape)}"
        raise OpError(f"its inputs, {shapes}, do not broadcast to one shape") from None
    require_shape(shape)
    quantized = (
        left.dtype.kind in "iu" and left.dtype.itemsize <= 2 and any(t.quantization for t in (left, right, ctx.output))
    )
    narrows = quantized and ctx.node.op == "MUL" and left.dtype == np.int16 and dtype.itemsize == 1
    if left.dtype != right.dtype or (left.dtype != dtype and not narrows) or dtype.kind not in "fiuc":
        raise ctx.unsupported_types()
    if not quantized:
        return _unquantized(ctx)
    return _product(ctx, left, right) if ctx.node.op == "MUL" else _sum(ctx, left, right)


def _unquantized(ctx: OpContext) -> _Binary:
    combine, bounds = _UFUNCS[ctx.node.op], float_range(ctx.attrs)
    if bounds == (-math.inf, math.inf):
        return combine
    if ctx.output.dtype.kind in "iu":
        lowest = np.iinfo(ctx.output.dtype).min
        bounds = max(int(bounds[0]), lowest), bounds[1] if math.isinf(bounds[1]) else int(bounds[1])
    return lambda a, b: clamp(np.asarray(combine(a, b)), bounds)


def _to_output(ctx: OpContext, real: float) -> Requantization:
    low, high = quantized_range(ctx.attrs, ctx.output)
    return Requantization(Rounding.DOUBLE, np.array(real), zero_point_of(ctx.output), low, high)


def _product(ctx: OpContext, left: Tensor, right: Tensor) -> _Binary:
    scales = [np.float64(per_tensor(tensor).scale) for tensor in (left, right, ctx.output)]
    to_output = _to_output(ctx, float(scales[0] * scales[1] / scales[2]))
    return QuantizedProduct((zero_point_of(left), zero_point_of(right)), to_output, ctx.output.dtype)


def _sum(ctx: OpContext, left: Tensor, right: Tensor) -> _Binary:
    """Both sides are lifted and brought to a common scale, twice the coarser one, before they meet."""
    combine = _UFUNCS[ctx.node.op]
    if shifts := _power_of_two_shifts(ctx, left, right):
        bounds = quantized_range(ctx.attrs, ctx.output)
        return lambda a, b: clamp(
            np.asarray(combine(rounding_shift_right(a, shifts[0]), rounding_shift_right(b, shifts[1]))), bounds
        ).astype(left.dtype)
    lift = 15 if left.dtype.itemsize == 2 else 20
    left_scale, right_scale, scale = (np.float64(per_tensor(tensor).scale) for tensor in (left, right, ctx.output))
    common = 2 * max(left_scale, right_scale)
    to_output = _to_output(ctx, float(common / (scale * 2**lift)))
    one = Addend(zero_point_of(left), lift, float(left_scale / common))
    other = Addend(zero_point_of(right), lift, float(right_scale / common))
    return QuantizedSum(one, other, ctx.node.op == "SUB", to_output)


def _power_of_two_shifts(ctx: OpContext, left: Tensor, right: Tensor) -> list[int] | None:
    """LiteRT only shifts int16 operands whose scales are powers of two, one of them the output's."""
    if ctx.profile.micro or left.dtype != np.int16 or not ctx.attrs.get("pot_scale_int16", True):
        return None
    tensors = left, right, ctx.output
    exponents = np.log2([per_tensor(tensor).scale for tensor in tensors])
    if any(map(zero_point_of, tensors)) or not (np.abs(exponents - np.rint(exponents)) < 1e-3).all():
        return None
    shifts = [round(exponents[2]) - round(exponent) for exponent in exponents[:2]]
    return shifts if min(shifts) == 0 and max(shifts) < 32 else None
