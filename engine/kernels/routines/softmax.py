"""Softmax of each row: in float, and for bytes in TFLite's fixed point."""

import math

import numpy as np

from ruyi.engine.kernels.native.flow import Memory, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value, call_llvm, type_name
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.rounding import INT32_MAX
from ruyi.engine.kernels.routines.functions import exp

ROWS_AT_A_TIME = 256
"""Each step is taken for this many rows before the next, so that no row waits for its own last result."""

_WIDE_LANES = 8


@routine
def float_softmax(source: Memory, result: Memory, by_row: Memory, rows: Value, length: Value, beta: Value) -> None:
    together = (Value.of(4096) / length).clamp(1, ROWS_AT_A_TIME)
    for first in loop(rows, step=together):
        count, values, powers = (rows - first).minimum(together), source + first * length, result + first * length
        for row in loop(count):
            by_row[row] = _largest(values + row * length, length, -math.inf, LANES)
        for row in loop(count):
            total, largest = Variable(Value.of(0, np.float32, LANES)), by_row[row]
            for part in vectors(length):
                power = exp(part.only(part.load(values + row * length) - largest, 0) * beta)
                part.store(powers + row * length, power)
                total.value += part.only(power, 0)
            by_row[row] = total.value.fold(Value.__add__)
        for row in loop(count):
            gain = Value.of(1, np.float32) / by_row[row]
            for part in vectors(length):
                part.store(powers + row * length, part.load(powers + row * length) * gain)


@routine
def fixed_point_softmax(
    source: Memory, result: Memory, by_row: Memory, powers: Memory, exponentials: Memory, rows: Value, length: Value,
    sum_bits: Value,
) -> None:  # fmt: skip
    """`exponentials` is indexed by the steps below the row's largest. `powers` has room for the rows in hand."""
    limits, gains, shifts = np.iinfo(result.dtype), by_row, by_row + ROWS_AT_A_TIME
    together = (Value.of(4096) / length).clamp(1, ROWS_AT_A_TIME)
    for first in loop(rows, step=together):
        count = (rows - first).minimum(together)
        for row in loop(count):
            codes, total = source + (first + row) * length, Variable(Value.of(0))
            largest = _largest(codes, length, np.iinfo(source.dtype).min, LANES).astype(np.int64)
            for index in loop(length):
                power = exponentials[largest - codes[index]]
                powers[row * length + index] = power
                total.value += power.astype(np.int64) + (Value.of(1) << sum_bits - 1) >> sum_bits
            gains[row] = total.value
        for part in vectors(count, _WIDE_LANES):
            gain, zeros = _reciprocal(part.only(part.load(gains), 1))
            part.store(gains, gain)
            part.store(shifts, -zeros + sum_bits + (30 - limits.bits))
        for row in loop(count):
            gain, shift = gains[row], shifts[row]
            for part in vectors(length, _WIDE_LANES if processor().avx512 else 4):
                halves = _multiply(part.load(powers + row * length).astype(np.int64), gain) >> shift
                share = (halves + 1 >> 1).minimum(limits.max - limits.min) + limits.min
                part.store(result + (first + row) * length, share.astype(result.dtype))


def _largest(values: Memory, length: Value, lowest: float, lanes: int) -> Value:
    largest = Variable(Value.of(lowest, values.dtype, lanes))
    for part in vectors(length, lanes):
        largest.value = largest.value.maximum(part.only(part.load(values), lowest))
    return largest.value.fold(Value.maximum)


def _multiply(a: Value, b: Value | int) -> Value:
    return (a * b + 2**30) >> 31


def _reciprocal(totals: Value) -> tuple[Value, Value]:
    """As `fixed_point.reciprocal`, and the leading zeros of each total as a 32-bit word."""
    name = f"llvm.ctlz.{type_name(totals.ir.type)}"
    zeros = Value(call_llvm(name, totals.ir.type, totals.ir, Value.of(0, np.bool_).ir), totals.dtype) - 32
    half = (totals << zeros) >> 1
    x = _multiply(half, round(-32 / 17 * 2**29)) + round(48 / 17 * 2**29)
    for _ in range(3):
        x += _multiply(x, -_multiply(half, x) + 2**29) << 2
    return (x << 1).minimum(INT32_MAX), zeros
