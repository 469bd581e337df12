"""The sums from which every comparison metric follows, in one pass over two tensors."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Shape
from ruyi.engine.kernels.native.flow import Memory, Number, Part, Variable, loop, vectors, when
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.routines.conversions import Dequantize

COUNT, REFERENCE, CANDIDATE, REFERENCE_SQUARED, CANDIDATE_SQUARED, ERROR_SQUARED, LARGEST_ERROR, AT_ENDS = range(8)
ROWS = 8
_LEAST_WIDTH = 64
_BLOCK_VALUES = 2**13


class Coding(NamedTuple):
    """How a candidate is quantized, and the two stored values that count as saturated; NaN for none."""

    real: Dequantize
    low: Number
    high: Number


def channel_sums(shape: Shape, channels: int, stored: np.dtype[Any], coding: Coding | None) -> Plan:
    """From a float32 reference and a candidate to ROWS x channels, with a last column for the whole tensor.

    NaN or infinity on a side skips the value.
    """
    plan = Plan()
    reference, candidate = plan.input(0, Form(shape, np.dtype(np.float32))), plan.input(1, Form(shape, stored))
    # Few channels are summed several positions abreast, to fill the vectors.
    width = channels * -(-_LEAST_WIDTH // channels)
    sums, wide = plan.output((ROWS, channels + 1), np.float64), plan.scratch(ROWS * width, np.float64)
    size, block = int(np.prod(shape)), max(_BLOCK_VALUES // width, 32) * width
    return plan.add(_channel_sums(reference, candidate, coding, size, channels, width, block, wide, sums))


@routine
def _channel_sums(
    reference: Memory, candidate: Memory, coding: Coding | None, size: Value, channels: Value, width: Value,
    block: Value, wide: Memory, sums: Memory,
) -> None:  # fmt: skip
    lanes, whole = LANES if processor().avx512 else 4, size / width * width
    for part in vectors(width * ROWS, lanes):
        part.store(wide, Value.of(0, np.float64, lanes))
    # One more turn takes the values that are left after the last whole row.
    for turn in loop(whole + block, step=block):
        start = turn.minimum(whole)
        stop, used = (
            (turn < whole).choose((turn + block).minimum(whole), size),
            (turn < whole).choose(width, size - whole),
        )
        for part in vectors(used, lanes):
            column = _Column(reference, candidate, coding, part, start, stop, width, block)
            # Values that are not finite are rare, and show in the sums. Only then is each value tested.
            totals = [Variable(total) for total in column.sums(skipping=False)]
            errors = part.only(totals[ERROR_SQUARED].value, 0).fold(Value.__add__)
            with when((errors < math.inf) ^ True):
                for total, careful in zip(totals, column.sums(skipping=True), strict=True):
                    total.value = careful
            for row, total in enumerate(totals):
                part.store(wide + width * row, _merged(row, part.load(wide + width * row), total.value))
    for row in range(ROWS):
        own, overall = sums + (channels + 1) * row, Variable(Value.of(0, np.float64, lanes))
        for part in vectors(channels, lanes):
            merged = Variable(Value.of(0, np.float64, lanes))
            for first in loop(width, step=channels):
                merged.value = _merged(row, merged.value, part.load(wide + width * row + first))
            part.store(own, merged.value)
            overall.value = _merged(row, overall.value, merged.value)
        own[channels] = overall.value.fold(partial(_merged, row))


class _Column(NamedTuple):
    """One vector of channels, in one block of rows."""

    reference: Memory
    candidate: Memory
    coding: Coding | None
    part: Part
    start: Value
    stop: Value
    width: Value
    block: Value

    def sums(self, *, skipping: bool) -> list[Value]:
        part, coding, counted = self.part, self.coding, (COUNT, AT_ENDS)
        totals = [Variable(Value.of(0, np.int32 if row in counted else np.float64, part.lanes)) for row in range(ROWS)]
        for start in loop(self.stop, start=self.start, step=self.width):
            expected, stored = part.load(self.reference + start), part.load(self.candidate + start)
            for memory in (self.reference, self.candidate):
                (memory + start + part.at + self.block).prefetch()
            actual = stored.astype(np.float32)
            if coding is not None:
                totals[AT_ENDS].value += actual.equals(coding.low) | actual.equals(coding.high)
                actual = coding.real(actual)
            if skipping:
                finite = (expected - expected).equals(actual - actual)
                expected, actual = finite.choose(expected, 0), finite.choose(actual, 0)
                totals[COUNT].value += finite
            a, b = expected.astype(np.float64), actual.astype(np.float64)
            error = a - b
            totals[REFERENCE].value += a
            totals[CANDIDATE].value += b
            for row, side in ((REFERENCE_SQUARED, a), (CANDIDATE_SQUARED, b), (ERROR_SQUARED, error)):
                totals[row].value = side.times_plus(side, totals[row].value)
            totals[LARGEST_ERROR].value = totals[LARGEST_ERROR].value.maximum(abs(error))
        if not skipping:
            totals[COUNT].value += (self.stop - self.start + self.width - 1) / self.width
        return [total.value.astype(np.float64) for total in totals]


def _merged(row: int, one: Value, other: Value) -> Value:
    return one.maximum(other) if row == LARGEST_ERROR else one + other
