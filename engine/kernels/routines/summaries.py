"""A few numbers about a float32 tensor, each set in one pass."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.routine import routine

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


def energies(expected: Array, actual: Array) -> tuple[float, float]:
    """The sums of the squares of `expected`, and of `actual - expected`. They overflow as float32 does."""
    signal, error = _energies_plan(expected.size)(expected.reshape(-1), actual.reshape(-1)).tolist()
    return signal, error


def extent(values: Array, channels: int, bounds: tuple[float, float]) -> Extent:
    """`outside` counts the values beyond the bounds."""
    with np.errstate(over="ignore"):
        numbers, peaks = _extent_plan(values.size, channels)(values.reshape(-1), np.array(bounds, np.float32))
    poison, low, high, nonzero, outside = numbers.tolist()
    return Extent(poison == 0, low, high, int(nonzero), int(outside), peaks.reshape(-1, channels).max(axis=0))


@lru_cache(maxsize=1024)
def _energies_plan(size: int) -> Plan:
    plan = Plan()
    expected, actual = (plan.input(slot, Form((size,), _FLOAT)) for slot in (0, 1))
    return plan.add(_energies(expected, actual, size, plan.output([2], np.float64)))


@lru_cache(maxsize=1024)
def _extent_plan(size: int, channels: int) -> Plan:
    # Few channels are taken several positions abreast, to fill the vectors.
    plan, width = Plan(), channels * -(-_LEAST_WIDTH // channels)
    values, bounds = plan.input(0, Form((size,), _FLOAT)), plan.input(1, Form((2,), _FLOAT))
    return plan.add(_extent(values, bounds, size, width, plan.output([5], np.float64), plan.output([width], _FLOAT)))


@routine
def _energies(expected: Memory, actual: Memory, size: Value, result: Memory) -> None:
    totals = [Variable(Value.of(0, np.float64)) for _ in range(2)]
    for start in loop(size, step=_IN_FLOAT32):
        partial = [Variable(Value.of(0, np.float32, 2 * LANES)) for _ in totals]
        for part in vectors((size - start).minimum(_IN_FLOAT32), 2 * LANES):
            one = part.load(expected + start)
            for squares, values in zip(partial, (one, part.load(actual + start) - one), strict=True):
                squares.value = values.times_plus(values, squares.value)
        for total, squares in zip(totals, partial, strict=True):
            total.value += squares.value.fold(Value.__add__)
    result[0], result[1] = (total.value for total in totals)


@routine
def _extent(values: Memory, bounds: Memory, size: Value, width: Value, numbers: Memory, peaks: Memory) -> None:
    zeros, floor, ceiling = Value.of(0, np.float32, LANES), bounds[0], bounds[1]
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
