"""The two vector steps of a tuned convolution: summing a tile of outputs in registers, and finishing it.

A tile is `ROWS` pixels by up to `VECTORS` vectors of channels. Both steps are numba intrinsics: their bodies run once,
while a kernel is being compiled, and emit its instructions.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ruyi.engine.kernels.compiled import cpu_features
from ruyi.engine.kernels.lanes import F32, F64, I8, I32, I64, LANES, Lanes, Memory
from ruyi.engine.kernels.rounding import INT32_MIN, Rounding

HAS_AVX512 = {"avx512f", "avx512bw"} <= cpu_features()
HAS_VNNI = HAS_AVX512 and "avx512vnni" in cpu_features()
HAS_DENSE_TILES = {"avx2", "fma"} <= cpu_features()
"""Elsewhere BLAS, which knows the processor, makes the sums of dense layers."""

CODES_PER_TAP = 4 if HAS_VNNI else 2
"""A dense tile takes 32 bits of a pixel at a time: four bytes, or two codes that were widened to 16 bits."""

# As many sums as the registers hold, with room left for the operands.
ROWS, VECTORS = (8, 3) if HAS_AVX512 else (6, 1)
COLUMNS = VECTORS * LANES


class Field(IntEnum):
    """The rows of a finishing table, which has one such block for each vector of channels."""

    BIAS = 0
    LOW = 1
    HIGH = 2
    ZERO_POINT = 3
    LEFT_SHIFT = 4
    RIGHT_SHIFT = 5
    HALF = 6
    """Added to a positive value before the right shift."""
    NEGATIVE_HALF = 7
    MULTIPLIER = 8
    """Fixed point or float32. As float64 it fills the next row too."""


FIELDS = 10


def _vector_step(emit: Callable[..., None]) -> Any:
    """Makes an intrinsic of `emit(builder, *arguments)`. Arrays reach it as `Memory`, and integers as 64 bits."""

    def resolve(_: Any, *given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            arguments = [
                Memory.of(context, builder, kind, value)
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(given, cgutils.unpack_tuple(builder, values[0]), strict=True)
            ]
            emit(builder, *arguments)

        given = tuple(map(types.unliteral, given))
        return types.void(types.StarArgTuple.from_types(given)), generate

    resolve.__name__ = emit.__name__
    return intrinsic(resolve)


@contextmanager
def _only_if(builder: Any, value: Any, wanted: int) -> Iterator[None]:
    with builder.if_then(builder.icmp_signed("==", value, I64(wanted))):
        yield


def _dense_step(total: Lanes, source: Memory, vector: int, weights: Lanes) -> Lanes:
    """One tap of the pixel meets every channel's weights."""
    if total.is_float:
        return source.splat().call("llvm.fmuladd.{type}", weights, total)
    if HAS_VNNI:
        return total.call("llvm.x86.avx512.vpdpbusd.512", source.splat(I32), weights)
    return total + source.splat(I32).multiply_pairs(weights)


def _depthwise_step(total: Lanes, source: Memory, vector: int, weights: Lanes) -> Lanes:
    """Each channel of the pixel meets its own weight."""
    values = (source + vector * LANES).load()
    if total.is_float:
        return values.call("llvm.fmuladd.{type}", weights, total)
    values = values.convert("zext", I32)
    if HAS_VNNI:
        return total.call("llvm.x86.avx512.vpdpwssd.512", values, weights)
    # Told how narrow the operands are, LLVM picks a cheaper multiplication.
    return total + (values & 255) * ((weights << 16) >> 16)


def _sum_tile(
    builder: Any, step: Callable[..., Lanes], width: int, pixels: list[Memory], taps: Memory, count: Any,
    weights: Memory, sums: Memory,
) -> None:  # fmt: skip
    zeros = ir.VectorType(sums.element, LANES)(None)
    totals = {(row, v): cgutils.alloca_once_value(builder, zeros) for row in range(ROWS) for v in range(width)}
    with cgutils.for_range(builder, count) as loop:
        offset = (taps + loop.index).scalar()
        packed = weights + builder.mul(loop.index, I64(width * LANES))
        factors = [(packed + vector * LANES).load() for vector in range(width)]
        for (row, vector), total in totals.items():
            before = Lanes(builder, builder.load(total))
            builder.store(step(before, pixels[row] + offset, vector, factors[vector]).value, total)
    for (row, vector), total in totals.items():
        (sums + row * COLUMNS + vector * LANES).store(Lanes(builder, builder.load(total)))


@_vector_step
def sum_tile(
    builder: Any, depthwise: Any, width: Any, source: Memory, source_at: Any, starts: Memory, starts_at: Any,
    taps: Memory, count: Any, weights: Memory, weights_at: Any, sums: Memory, sums_at: Any,
) -> None:  # fmt: skip
    """sums[row, column] = the sum over `count` taps of source[starts[row] + taps[tap]] * weights[tap, column].

    `width` counts vectors of columns. Each `_at` is where to begin in the array before it.
    """
    pixels = [source + source_at + (starts + starts_at + row).scalar() for row in range(ROWS)]
    steps = {1: _depthwise_step} | ({0: _dense_step} if HAS_DENSE_TILES else {})
    for kind, step in steps.items():
        for vectors in range(1, VECTORS + 1):
            with _only_if(builder, depthwise, kind), _only_if(builder, width, vectors):
                _sum_tile(builder, step, vectors, pixels, taps, count, weights + weights_at, sums + sums_at)


@_vector_step
def add_offsets(
    builder: Any, sums: Memory, sums_at: Any, rows: Any, inputs: Memory, offsets: Memory, column: Any
) -> None:
    """sums[row, column] += inputs[row] * offsets[column], for one vector of columns."""
    factors = (offsets + column).load()
    with cgutils.for_range(builder, rows) as loop:
        row = builder.mul(loop.index, I64(COLUMNS))
        (sums + sums_at + row).store((sums + sums_at + row).load() + (inputs + row).load() * factors)


_Table = Callable[..., Lanes]
"""Loads a `Field` of the vector of channels in hand."""


def _scale_double(table: _Table) -> Callable[[Lanes], Lanes]:
    """Its table says which way each channel's ties go, so it can do DOUBLE_UP as well."""
    left, right, multipliers = table(Field.LEFT_SHIFT), table(Field.RIGHT_SHIFT), table(Field.MULTIPLIER).split()
    half, negative_half = table(Field.HALF), table(Field.NEGATIVE_HALF)

    def scale(sums: Lanes) -> Lanes:
        even, odd = (value * factor + 2**30 for value, factor in zip((sums << left).split(), multipliers, strict=True))
        high = Lanes.join(even >> 31, 0, odd << 1, 1)
        # Adding the half can carry a positive value into the sign bit.
        return (high < 0).choose((high + negative_half) >> right, (high + half).shift_right_unsigned(right))

    return scale


def _scale_double_up(table: _Table) -> Callable[[Lanes], Lanes]:
    """Both roundings in one addition. Only for multipliers under one half, whose right shift is at least 1."""
    right, multipliers = table(Field.RIGHT_SHIFT) + -1, table(Field.MULTIPLIER).split()
    nudges = [(half << 31) + 2**30 for half in table(Field.HALF).split()]

    def scale(sums: Lanes) -> Lanes:
        even, odd = (a * b + nudge for a, b, nudge in zip(sums.split(), multipliers, nudges, strict=True))
        return Lanes.join(even, 1, odd, 1) >> right

    return scale


def _scale_f32(table: _Table) -> Callable[[Lanes], Lanes]:
    multiplier = table(Field.MULTIPLIER, F32)

    def scale(sums: Lanes) -> Lanes:
        real = sums.convert("sitofp", F32) * multiplier
        real = (real > -(2.0**30)).choose(real, -(2.0**30))
        return (real < 2.0**30).choose(real, 2.0**30).call("llvm.rint.{type}").convert("fptosi", I32)

    return scale


def _scale_f64(table: _Table) -> Callable[[Lanes], Lanes]:
    multiplier = table(Field.MULTIPLIER, F64)

    def scale(sums: Lanes) -> Lanes:
        real = (sums.convert("sitofp", F64) * multiplier).call("llvm.round.{type}")
        return (real.call("llvm.fabs.{type}") < 2.0**31).choose(real, float(INT32_MIN)).convert("fptosi", I32)

    return scale


VECTOR_RULES: dict[Rounding, Callable[[_Table], Callable[[Lanes], Lanes]]] = {
    Rounding.DOUBLE: _scale_double,
    Rounding.DOUBLE_UP: _scale_double_up,
    Rounding.F32: _scale_f32,
    Rounding.F64: _scale_f64,
}
"""The twins of the rules in `rounding`. Each reads its constants, and gives the function that applies them."""


@_vector_step
def finish_vector(
    builder: Any, rule: Any, sums: Memory, sums_at: Any, sums_stride: Any, rows: Any, tables: Memory, column: Any,
    result: Memory, result_at: Any, channels: Any,
) -> None:  # fmt: skip
    """Bias, rescaling and activation for `rows` pixels of the vector of channels that begins at `column`."""
    block: Memory = tables + builder.mul(column, I64(FIELDS))
    remaining = builder.sub(channels, column)

    def table(field: Field, element: Any = None) -> Lanes:
        return (block + int(field) * LANES).load(element)

    bias, low, high = table(Field.BIAS), table(Field.LOW), table(Field.HIGH)

    def for_each_row(finish: Callable[[Lanes], Lanes]) -> None:
        with builder.if_else(builder.icmp_signed(">=", remaining, I64(LANES))) as (whole, part):
            for branch, store in ((whole, Memory.store), (part, partial(Memory.store_first, count=remaining))):
                with branch, cgutils.for_range(builder, rows) as loop:
                    values = finish((sums + sums_at + builder.mul(loop.index, sums_stride)).load() + bias)
                    store(result + result_at + column + builder.mul(loop.index, channels), values)

    def to_codes(scale: Callable[[Lanes], Lanes], zero_point: Lanes, values: Lanes) -> Lanes:
        return (scale(values) + zero_point).clamp(low, high).convert("trunc", I8)

    if bias.is_float:
        for_each_row(lambda values: values.clamp(low, high))
        return
    for known, make_scale in VECTOR_RULES.items():
        with _only_if(builder, rule, int(known)):
            for_each_row(partial(to_codes, make_scale(table), table(Field.ZERO_POINT)))
