"""A few numbers about a float32 tensor, each set in one pass."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.kernels.native.flow import Memory, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.routine import routine, spans_of

_FLOAT = np.dtype(np.float32)
_IN_FLOAT32 = 1024
"""So many squares are added in float32, before their sum goes into a float64."""
_LEAST_WIDTH = 64


class Extent(NamedTuple):
    """`low` and `high` include zero. Where a value is not finite, the rest means nothing."""

    finite: bool
    low: float
    high: float
    nonzero: int
    outside: int
    channel_peaks: Array

    @classmethod
    def of(cls, numbers: Array, peaks: Array, *, channels: int) -> "Extent":
        """From the results of an `extent_plan`."""
        poison, low, high, nonzero, outside = numbers.tolist()
        by_channel = peaks.copy() if peaks.size == channels else peaks.reshape(-1, channels).max(axis=0)
        return cls(poison == 0, low, high, int(nonzero), int(outside), by_channel)


def energies(expected: Array, actual: Array) -> tuple[float, float]:
    """The sums of the squares of `expected`, and of `actual - expected`. They overflow as float32 does."""
    signal, error = _plain_energies_plan(expected.size)(expected.reshape(-1), actual.reshape(-1)).tolist()
    return signal, error


def energies_by_part(expected: Array, actual: Array, ends: Array, parts: Array) -> Array:
    """As `energies`, in float64 and as 2 x parts. Flat values lie in runs, which have these ends and parts' numbers."""
    sums: Array = _by_part_plan(expected.size, len(ends), int(parts.max()) + 1)(expected, actual, ends, parts)
    return sums


def peaks(expected: Array, actual: Array) -> tuple[float, float]:
    """The largest magnitudes of `expected` and of `actual - expected`. The second is NaN unless all are finite."""
    level, error = _peaks_plan(expected.shape)(expected, actual).tolist()
    return level, error


def ranges(tensors: Sequence[Array]) -> Array:
    """The least and the greatest value of each, in one call for all. Both are NaN unless all its values are finite."""
    flat = [np.asarray(values, np.float32, order="C") for values in tensors]
    plan = Plan()
    plan.add(_ranges(spans_of(flat), len(flat), plan.output([len(flat), 2], _FLOAT)))
    plan.touched_bytes = sum(values.nbytes for values in flat)
    return np.asarray(plan())


def extent(values: Array, channels: int, bounds: tuple[float, float]) -> Extent:
    """`outside` counts the values beyond the bounds."""
    return Extent.of(*extent_plan(values.shape, channels, bounds)(values), channels=channels)


@lru_cache(maxsize=1024)
def _plain_energies_plan(size: int) -> Plan:
    return energies_plan((size,), None, 1)


@lru_cache(maxsize=64)
def _by_part_plan(size: int, runs: int, parts: int) -> Plan:
    plan = Plan()
    values = [plan.input(slot, Form((size,), _FLOAT)) for slot in (0, 1)]
    tables = [plan.input(slot, Form((runs,), np.dtype(np.int64))) for slot in (2, 3)]
    return plan.add(_energies_by_part(*values, *tables, runs, parts, plan.output([2, parts], np.float64)))


@lru_cache(maxsize=1024)
def _peaks_plan(shape: Shape) -> Plan:
    plan = Plan()
    values = [plan.input(slot, Form(shape, _FLOAT)) for slot in (0, 1)]
    return plan.add(_peaks(*values, math.prod(shape), plan.output([2], _FLOAT)))


def energies_plan(shape: Shape, formula: Any, others: int) -> Plan:
    """The actual values are a formula of the expected ones and of the other inputs; with None, the other input."""
    plan = Plan()
    expected, *rest = (plan.input(slot, Form(shape, _FLOAT)) for slot in range(1 + others))
    return plan.add(_energies(expected, tuple(rest), formula, math.prod(shape), plan.output([2], np.float64)))


@lru_cache(maxsize=1024)
def extent_plan(shape: Shape, channels: int, bounds: tuple[float, float]) -> Plan:
    # Few channels are taken several positions abreast, to fill the vectors.
    plan, width = Plan(), channels * -(-_LEAST_WIDTH // channels)
    values = plan.input(0, Form(shape, _FLOAT))
    numbers, peaks = plan.output([5], np.float64), plan.output([width], _FLOAT)
    with np.errstate(over="ignore"):
        return plan.add(_extent(values, tuple(map(float, bounds)), math.prod(shape), width, numbers, peaks))


@routine
def _energies(expected: Memory, others: Sequence[Memory], formula: Any, size: Value, result: Memory) -> None:
    totals = [Variable(Value.of(0, np.float64)) for _ in range(2)]
    for start in loop(size, step=_IN_FLOAT32):
        partial = [Variable(Value.of(0, np.float32, 2 * LANES)) for _ in totals]
        for part in vectors((size - start).minimum(_IN_FLOAT32), 2 * LANES):
            one = part.load(expected + start)
            operands = [part.load(other + start) for other in others]
            actual = operands[0] if formula is None else formula(one, *operands)
            for squares, values in zip(partial, (one, part.only(actual - one, 0)), strict=True):
                squares.value = values.times_plus(values, squares.value)
        for total, squares in zip(totals, partial, strict=True):
            total.value += squares.value.fold(Value.__add__)
    result[0], result[1] = (total.value for total in totals)


@routine
def _energies_by_part(
    expected: Memory, actual: Memory, ends: Memory, parts: Memory, runs: Value, count: Value, result: Memory
) -> None:
    for index in loop(count * 2):
        result[index] = Value.of(0, np.float64)
    start = Variable(Value.of(0))
    for run in loop(runs):
        totals = [Variable(Value.of(0, np.float64, LANES)) for _ in range(2)]
        for part in vectors(ends[run] - start.value):
            one = part.load(expected + start.value)
            for total, values in zip(totals, (one, part.load(actual + start.value) - one), strict=True):
                total.value = (wide := values.astype(np.float64)).times_plus(wide, total.value)
        for row, total in enumerate(totals):
            result[count * row + parts[run]] += total.value.fold(Value.__add__)
        start.value = ends[run]


@routine
def _peaks(expected: Memory, actual: Memory, size: Value, result: Memory) -> None:
    poison, level, largest = (Variable(Value.of(0, np.float32, 2 * LANES)) for _ in range(3))
    for part in vectors(size, 2 * LANES):
        one = part.load(expected)
        error = part.load(actual) - one
        poison.value = error.times_plus(0, poison.value)
        level.value, largest.value = level.value.maximum(abs(one)), largest.value.maximum(abs(error))
    result[0] = level.value.fold(Value.maximum)
    result[1] = largest.value.fold(Value.maximum) + poison.value.fold(Value.__add__)


@routine
def _ranges(places: Memory, count: Value, result: Memory) -> None:
    for index in loop(count):
        values = Memory.at(places[index * 2], np.float32)
        poison, low, high = (Variable(Value.of(first, np.float32, 2 * LANES)) for first in (0, math.inf, -math.inf))
        for part in vectors(places[index * 2 + 1], 2 * LANES):
            given = part.load(values)
            poison.value = given.times_plus(0, poison.value)
            low.value = low.value.minimum(part.only(given, math.inf))
            high.value = high.value.maximum(part.only(given, -math.inf))
        spoilt = poison.value.fold(Value.__add__)
        result[index * 2] = low.value.fold(Value.minimum) + spoilt
        result[index * 2 + 1] = high.value.fold(Value.maximum) + spoilt


@routine
def _extent(values: Memory, bounds: Sequence[Value], size: Value, width: Value, numbers: Memory, peaks: Memory) -> None:
    zeros, (floor, ceiling) = Value.of(0, np.float32, LANES), bounds
    poison, low, high = (Variable(zeros) for _ in range(3))
    nonzero, outside = (Variable(Value.of(0, np.int32, LANES)) for _ in range(2))
    for part in vectors(width):
        part.store(peaks, zeros)
    for start in loop(size, step=width):
        for part in vectors((size - start).minimum(width)):
            given = part.load(values + start)
            poison.value = given.times_plus(0, poison.value)
            low.value, high.value = low.value.minimum(given), high.value.maximum(given)
            nonzero.value += abs(given) > 0
            outside.value += part.only((given < floor) | (given > ceiling), False)
            (peaks + part.at).store(part.load(peaks).maximum(abs(given)), part.mask)
    numbers[0], numbers[1], numbers[2] = (
        poison.value.fold(Value.__add__),
        low.value.fold(Value.minimum),
        high.value.fold(Value.maximum),
    )
    numbers[3], numbers[4] = (count.value.astype(np.int64).fold(Value.__add__) for count in (nonzero, outside))
