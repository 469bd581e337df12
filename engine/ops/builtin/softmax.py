"""SOFTMAX and LOG_SOFTMAX, along the last axis. Quantized outputs have the scale that the specification fixes."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import fixed_point
from ruyi.engine.kernels.rounding import (
    INT32_MAX,
    INT32_MIN,
    Integers,
    quantize_multiplier,
    rescale,
    rounding_shift_right,
    scale_double,
)
from ruyi.engine.kernels.tables import as_in_c, interpolate, interpolation_table, saturate
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.operands import affine, float_or_quantized, require_types
from ruyi.engine.ops.registry import op

_DIFFERENCE_BITS, SUM_BITS = 5, 12


@dataclass(frozen=True)
class Exponentials:
    """Tables by how many steps an 8-bit code lies below its row's largest."""

    multiplier: int
    shift: int
    radius: int
    """Codes further down than this count for nothing."""
    differences: Integers
    values: Integers
    terms: Integers
    """The values, rounded to the sum's format."""

    @classmethod
    def of(cls, real_step: float) -> "Exponentials":
        fraction_bits = 31 - _DIFFERENCE_BITS
        multiplier, shift = quantize_multiplier(min(real_step * 2**fraction_bits, INT32_MAX))
        radius = math.floor((2**_DIFFERENCE_BITS - 1) * 2.0 ** (fraction_bits - shift))
        below = np.arange(256)
        differences = scale_double(-below, multiplier, shift)
        values = np.where(below <= radius, fixed_point.exp_of_negative(differences, _DIFFERENCE_BITS), 0)
        return cls(multiplier, shift, radius, differences, values, rounding_shift_right(values, SUM_BITS))


def _below_largest(codes: Array) -> Integers:
    return np.asarray(np.subtract(codes.max(-1, keepdims=True), codes, dtype=np.int64))


def _require_classes(context: OpContext) -> None:
    require(context.input(0).shape[-1:] > (0,), "its input needs a last axis with at least one value")


@op("SOFTMAX")
def softmax(context: OpContext) -> Kernel:
    _require_classes(context)
    source, dtype, beta = context.input(0), context.output.dtype, float(context.attrs.get("beta", 1.0))
    if not (source.dtype.name in {"int8", "uint8"} and dtype == np.int16) and not float_or_quantized(context, 0):

        def in_float(values: Array) -> Array:
            powers = np.exp((values - values.max(-1, keepdims=True)) * beta)
            return np.asarray(powers / powers.sum(-1, keepdims=True))

        return in_float
    require(0 <= beta < math.inf, f"its beta {beta} must not be negative")
    if source.dtype == np.int16:
        return _softmax_int16(context, beta)
    tables = Exponentials.of(beta * float(affine(source)[0]))
    limits = np.iinfo(dtype)
    lowest, span, exponent = limits.min, limits.max - limits.min, 31 - limits.bits

    def kernel(codes: Array) -> Array:
        below = _below_largest(codes)
        gain, shift = fixed_point.reciprocal(tables.terms[below].sum(-1, keepdims=True), SUM_BITS)
        # No share is negative, so rounding half up is rounding away from zero.
        halves = fixed_point.multiply(tables.values[below], gain) >> (shift + (exponent - 1))
        return np.asarray(np.minimum((halves + 1) >> 1, span) + lowest).astype(dtype)

    return kernel


@cache
def _int16_tables(micro: bool) -> tuple[Integers, Integers]:
    """exp from -10 to 0, and 1 / (1 + x) from 0 to 1."""
    real, output = np.float32 if micro else np.float64, (np.float32(2 / 65535), 0)
    return (
        interpolation_table(as_in_c(np.exp), (np.float32(10 / 65535), 32767), output, real),
        interpolation_table(lambda x: 1 / (1 + x), (np.float32(1 / 65535), -32768), output, real),
    )


def _softmax_int16(context: OpContext, beta: float) -> Kernel:
    exponentials, reciprocals = _int16_tables(context.profile.micro)
    step = float(affine(context.input(0))[0]) * beta / (10 / 65535)

    def kernel(codes: Array) -> Array:
        powers = interpolate(exponentials, np.clip(rescale(-_below_largest(codes), step) + 32767, -32768, 32767))
        total = powers.sum(-1, keepdims=True)
        zeros = fixed_point.leading_zeros(total)
        fraction = (((total << (zeros - 1)) + (1 << 13)) >> 14) - (3 << 15)
        gain = interpolate(reciprocals, np.clip(fraction, -32768, 32767))
        return np.clip(rounding_shift_right(powers * gain, 31 - zeros), 0, 32767).astype(np.int16)

    return kernel


@op("LOG_SOFTMAX")
def log_softmax(context: OpContext) -> Kernel:
    _require_classes(context)
    if not float_or_quantized(context, 0):

        def in_float(values: Array) -> Array:
            shifted = values - values.max(-1, keepdims=True)
            # Summed apart from the largest value's 1, small terms still count.
            others = np.exp(shifted, where=shifted != 0, out=np.zeros_like(shifted)).sum(-1, keepdims=True)
            ties = (shifted == 0).sum(-1, keepdims=True, dtype=values.dtype) - 1
            return np.asarray(shifted - np.log1p(others + ties))

        return in_float
    dtype = context.output.dtype
    require_types(context, dtype.itemsize == 1)
    tables, limits = Exponentials.of(float(affine(context.input(0))[0])), np.iinfo(dtype)
    require(tables.multiplier, "its input's scale is too small")
    to_steps = 2.0 ** (31 - tables.shift) / tables.multiplier

    def kernel(codes: Array) -> Array:
        below = _below_largest(codes)
        total = tables.terms[below].sum(-1, keepdims=True)
        logarithm = fixed_point.log_of_at_least_one(total, SUM_BITS, _DIFFERENCE_BITS)
        counts = (below <= tables.radius) & (-below > rescale(logarithm + INT32_MIN, to_steps))
        sixteenths = rounding_shift_right(tables.differences[below] - logarithm, 31 - _DIFFERENCE_BITS - 4)
        return saturate(np.where(counts, sixteenths + limits.max, limits.min), dtype)

    return kernel
