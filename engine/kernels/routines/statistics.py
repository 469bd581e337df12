"""The sums from which every comparison metric follows, in one pass over the tensors."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Shape
from ruyi.engine.kernels.native.flow import Memory, Number, Part, Variable, loop, vectors, when
from ruyi.engine.kernels.native.lanes import LANES, Value, instruction, joined, pieces
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.routines.conversions import Dequantize

COUNT, REFERENCE, CANDIDATE, REFERENCE_SQUARED, CANDIDATE_SQUARED, ERROR_SQUARED, LARGEST_ERROR, AT_ENDS = range(8)
ROWS = 8
CUT_OFF_DB = 20
"""Below this, a tail that a range leaves out may be most of the error."""
_LEAST_WIDTH = 64
_BLOCK_VALUES = 2**13
_LARGER_MAGNITUDE, _AS_IS_SET = 0b1011, 4
"""VRANGEPD's choice of result, and its rounding."""


class Coding(NamedTuple):
    """How a candidate is quantized, and the two stored values that count as saturated; NaN for none."""

    real: Dequantize
    low: Number
    high: Number


def channel_sums(
    shape: Shape,
    channels: int,
    stored: np.dtype[Any],
    coding: Coding | None,
    count: int = 1,
    floor: float | None = None,
) -> Plan:
    """From a float32 reference and `count` candidates to ROWS x channels for each, with a last column for all.

    NaN or infinity on a side skips the value. A candidate that clips and falls below `CUT_OFF_DB` is summed again with
    nothing below the `floor`.
    """
    plan = Plan()
    reference = plan.input(0, Form(shape, np.dtype(np.float32)))
    given = [plan.input(1 + number, Form(shape, stored)) for number in range(count)]
    # Few channels are summed several positions abreast, to fill the vectors.
    width = channels * -(-_LEAST_WIDTH // channels)
    candidates = tuple(
        _Candidate(values, plan.scratch(ROWS * width, np.float64), plan.output((ROWS, channels + 1), np.float64))
        for values in given
    )
    block = max(_BLOCK_VALUES // width, 32) * width
    sizes = math.prod(shape), channels, width, block
    plan.add(_channel_sums(reference, candidates, coding, None, *sizes))
    if floor is not None:
        plan.add(*(_sums_above(reference, candidate, coding, float(floor), *sizes) for candidate in candidates))
    return plan


class _Candidate(NamedTuple):
    values: Any
    wide: Any
    """Its sums, with `width` columns."""
    sums: Any


@routine
def _sums_above(reference: Memory, candidate: _Candidate, coding: Coding | None, floor: Value, *sizes: Value) -> None:
    total = {row: candidate.sums[(sizes[1] + 1) * (row + 1) - 1] for row in range(ROWS)}
    noisy = (total[ERROR_SQUARED] > total[REFERENCE_SQUARED] * 10 ** (-CUT_OFF_DB / 10)) & total[COUNT].equals(sizes[0])
    with when(noisy if coding is None else noisy & (total[AT_ENDS] > 0)):
        _emit_sums(reference, [candidate], coding, floor, *sizes)


def _emit_sums(
    reference: Memory, candidates: Sequence[_Candidate], coding: Coding | None, floor: Value | None, size: Value,
    channels: Value, width: Value, block: Value,
) -> None:  # fmt: skip
    lanes, whole = LANES if processor().avx512 else 4, size / width * width
    for candidate in candidates:
        for part in vectors(width * ROWS, lanes):
            part.store(candidate.wide, Value.of(0, np.float64, lanes))
    # One more turn takes the values that are left after the last whole row.
    for turn in loop(whole + block, step=block):
        start = turn.minimum(whole)
        stop, used = (
            (turn < whole).choose((turn + block).minimum(whole), size),
            (turn < whole).choose(width, size - whole),
        )
        for part in vectors(used, lanes):
            _Column(reference, coding, floor, part, start, stop, width, block).add_to(candidates)
    for _, wide, sums in candidates:
        for row in range(ROWS):
            own, overall = sums + (channels + 1) * row, Variable(Value.of(0, np.float64, lanes))
            for part in vectors(channels, lanes):
                merged = Variable(Value.of(0, np.float64, lanes))
                for first in loop(width, step=channels):
                    merged.value = _merged(row, merged.value, part.load(wide + width * row + first))
                part.store(own, merged.value)
                overall.value = _merged(row, overall.value, merged.value)
            own[channels] = overall.value.fold(partial(_merged, row))


_channel_sums = routine(_emit_sums)


class _Column(NamedTuple):
    """One vector of channels, in one block of rows."""

    reference: Memory
    coding: Coding | None
    floor: Value | None
    part: Part
    start: Value
    stop: Value
    width: Value
    block: Value

    def add_to(self, candidates: Sequence[_Candidate]) -> None:
        part, each = self.part, self._sums([candidate.values for candidate in candidates], skipping=False)
        for (values, wide, _), hasty in zip(candidates, each, strict=True):
            # Values that are not finite are rare, and show in the sums. Only then is each value tested.
            totals = [Variable(total) for total in hasty]
            with when((part.only(hasty[ERROR_SQUARED], 0).fold(Value.__add__) < math.inf) ^ True):
                for total, careful in zip(totals, self._sums([values], skipping=True)[0], strict=True):
                    total.value = careful
            for row, total in enumerate(totals):
                part.store(wide + self.width * row, _merged(row, part.load(wide + self.width * row), total.value))

    def _sums(self, candidates: Sequence[Memory], *, skipping: bool) -> list[list[Value]]:
        """The candidates share the reference's sums, so only one at a time can be `skipping`."""
        part, coding, counted = self.part, self.coding, (COUNT, AT_ENDS)

        def zeros(row: int) -> Variable:
            return Variable(Value.of(0, np.int32 if row in counted else np.float64, part.lanes))

        shared = {row: zeros(row) for row in (COUNT, REFERENCE, REFERENCE_SQUARED)}
        each = [[shared.get(row) or zeros(row) for row in range(ROWS)] for _ in candidates]
        for start in loop(self.stop, start=self.start, step=self.width):
            expected = part.load(self.reference + start)
            for memory in (self.reference, *candidates):
                (memory + start + part.at + self.block).prefetch()
            for totals, candidate in zip(each, candidates, strict=True):
                actual = part.load(candidate + start).astype(np.float32)
                if coding is not None:
                    totals[AT_ENDS].value += actual.equals(coding.low) | actual.equals(coding.high)
                    actual = coding.real(actual)
                if self.floor is not None:
                    expected, actual = expected.maximum(self.floor), actual.maximum(self.floor)
                if skipping:
                    finite = (expected - expected).equals(actual - actual)
                    expected, actual = finite.choose(expected, 0), finite.choose(actual, 0)
                    totals[COUNT].value += finite
                error = expected.astype(np.float64) - (b := actual.astype(np.float64))
                totals[CANDIDATE].value += b
                for row, side in ((CANDIDATE_SQUARED, b), (ERROR_SQUARED, error)):
                    totals[row].value = side.times_plus(side, totals[row].value)
                totals[LARGEST_ERROR].value = _larger(totals[LARGEST_ERROR].value, error)
            shared[REFERENCE].value += (a := expected.astype(np.float64))
            shared[REFERENCE_SQUARED].value = a.times_plus(a, shared[REFERENCE_SQUARED].value)
        if not skipping:
            shared[COUNT].value += (self.stop - self.start + self.width - 1) / self.width
        return [[total.value.astype(np.float64) for total in totals] for totals in each]


def _larger(peak: Value, values: Value) -> Value:
    """Of the magnitudes. AVX-512 has one instruction for it."""
    if not (processor().avx512 and processor().has("avx512dq")):
        return peak.maximum(abs(values))
    settings = Value.of(_LARGER_MAGNITUDE, np.int32), Value.of(-1, np.int8), Value.of(_AS_IS_SET, np.int32)
    halves = zip(pieces(peak, 8), pieces(values, 8), strict=True)
    name = "x86.avx512.mask.range.pd.512"
    return joined([instruction(name, np.float64, 8, a, b, settings[0], a, *settings[1:]) for a, b in halves])


def _merged(row: int, one: Value, other: Value) -> Value:
    return one.maximum(other) if row == LARGEST_ERROR else one + other
