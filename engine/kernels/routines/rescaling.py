"""The rules of `rounding` for vectors: the table of a layer's constants, and the instructions that apply it."""

from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, Number
from ruyi.engine.kernels.native.lanes import LANES, Value, instruction, joined, pieces
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import aligned
from ruyi.engine.kernels.rounding import INT32_MIN, Requantization, Rounding, quantize_multipliers

VECTOR_RULES = Rounding.DOUBLE, Rounding.DOUBLE_UP, Rounding.F32, Rounding.F64


class Method(Enum):
    TIES_UP = 0
    """Both of DOUBLE_UP's roundings in one addition. Only for multipliers under one half."""
    TIES_AWAY = 1
    """The same, with another addend for negative products."""
    SHIFTING = 2
    """DOUBLE and DOUBLE_UP step by step, for any multiplier."""
    F32 = 3
    F64 = 4


class _Row(IntEnum):
    """A table has these rows of 16 words for each vector of channels."""

    MULTIPLIER = 0
    """Two rows: the even channels and then the odd ones as int64, or all of them as floats."""
    ADDEND = 2
    """Two rows likewise, or one of int32 for SHIFTING."""
    NEGATIVE_ADDEND = 4
    RIGHT_SHIFT = 6
    LEFT_SHIFT = 7


TABLE_ROWS = 8


class Scaling(NamedTuple):
    """A `Requantization` as a routine takes it."""

    table: Any
    zero_point: Number
    low: Number
    high: Number
    method: Method


def scaling(to_codes: Requantization, channels: Array | None = None) -> Scaling:
    """`channels` names the channel of each lane, in whole vectors. Without it, all lanes have the only multiplier."""
    real = to_codes.real.reshape(-1)
    lanes = np.zeros(LANES, np.intp) if channels is None else channels
    table = np.zeros((len(lanes) // LANES, TABLE_ROWS * LANES), np.int32)

    def put(row: _Row, values: Array, dtype: type[np.generic]) -> None:
        by_vector = values[lanes].reshape(-1, LANES)
        if dtype is np.int64:
            by_vector = np.hstack([by_vector[:, ::2], by_vector[:, 1::2]])
        table[:, row * LANES :].view(dtype)[:, :LANES] = by_vector

    if to_codes.rule in (Rounding.F32, Rounding.F64):
        method = Method[to_codes.rule.name]
        put(_Row.MULTIPLIER, real, np.float32 if method is Method.F32 else np.float64)
    else:
        multipliers, shifts = quantize_multipliers(real)
        shifts[multipliers == 0] = -1
        right = np.maximum(-shifts, 0)
        away = (to_codes.rule is Rounding.DOUBLE) | (np.arange(len(real)) >= len(real) - to_codes.leftover)
        # Which way ties go matters only below the zero point, which a ReLU cuts off.
        away &= (right > 0) & (to_codes.low < to_codes.zero_point)
        half = (1 << right) >> 1
        put(_Row.MULTIPLIER, multipliers, np.int64)
        if right.all():
            method = Method.TIES_AWAY if away.any() else Method.TIES_UP
            put(_Row.ADDEND, (half << 31) + 2**30, np.int64)
            put(_Row.NEGATIVE_ADDEND, ((half - away) << 31) + 2**30, np.int64)
            put(_Row.RIGHT_SHIFT, right - 1, np.int32)
        else:
            method = Method.SHIFTING
            put(_Row.ADDEND, half, np.int32)
            put(_Row.NEGATIVE_ADDEND, half - away, np.int32)
            put(_Row.RIGHT_SHIFT, right, np.int32)
            put(_Row.LEFT_SHIFT, np.maximum(shifts, 0) & 31, np.int32)
    return Scaling(aligned(table), to_codes.zero_point, to_codes.low, to_codes.high, method)


def suits_vectors(to_codes: Requantization, dtype: np.dtype[Any], most_bytes: int = 1) -> bool:
    """Wider integers than bytes suit only a caller that gives `Scaler.codes` one vector at a time."""
    limits = np.iinfo(dtype)
    inside = all(limits.min <= code <= limits.max for code in (to_codes.low, to_codes.high, to_codes.zero_point))
    return dtype.itemsize <= most_bytes and inside and to_codes.rule in VECTOR_RULES


class Scaler:
    """Loads the constants of one vector of channels, and applies them."""

    def __init__(self, given: Scaling, vector: Value | int = 0) -> None:
        self._given, self._method = given, given.method
        block: Memory = given.table + Value.of(vector) * (TABLE_ROWS * LANES)
        self._narrow = {row: (block + row * LANES).load() for row in _Row}
        self._wide = {
            row: [(block + (row + odd) * LANES).view(np.int64).load(LANES // 2) for odd in (0, 1)]
            for row in (_Row.MULTIPLIER, _Row.ADDEND, _Row.NEGATIVE_ADDEND)
        }

    def scaled(self, sums: Value) -> Value:
        if self._method is Method.F32:
            real = sums.astype(np.float32) * self._narrow[_Row.MULTIPLIER].view(np.float32)
            return nearest_even((real > -(2.0**30)).choose(real, -(2.0**30)).minimum(2.0**30))
        if self._method is Method.F64:
            real = (sums.astype(np.float64) * joined(self._wide[_Row.MULTIPLIER]).view(np.float64)).call("round")
            return (abs(real) < 2.0**31).choose(real, INT32_MIN).astype(np.int32)
        right = self._narrow[_Row.RIGHT_SHIFT]
        if self._method is Method.SHIFTING:
            even, odd = (product + 2**30 for product in self._products(sums << self._narrow[_Row.LEFT_SHIFT]))
            high = _high_halves(even << 1, odd << 1)
            # Adding the half can carry a positive value into the sign bit.
            positive = ((high + self._narrow[_Row.ADDEND]).view(np.uint32) >> right).view(np.int32)
            return (high < 0).choose((high + self._narrow[_Row.NEGATIVE_ADDEND]) >> right, positive)
        addends = zip(self._products(sums), self._wide[_Row.ADDEND], self._wide[_Row.NEGATIVE_ADDEND], strict=True)
        if self._method is Method.TIES_UP:
            return _high_halves(*(product + addend for product, addend, _ in addends)) >> right
        return _high_halves(*(product + (product < 0).choose(less, more) for product, more, less in addends)) >> right

    def codes(self, sums: Sequence[Value], dtype: np.dtype[Any]) -> list[Value]:
        """Scaled, moved to the zero point and clamped. Four vectors at a time are quickest."""
        _, zero_point, low, high, _ = self._given
        scaled = [self.scaled(vector) for vector in sums]
        if len(sums) == 1 or not processor().avx512:
            return [(vector + zero_point).clamp(low, high).astype(dtype) for vector in scaled]
        if self._method in (Method.SHIFTING, Method.F64):  # Their results can be so large that this wraps.
            scaled, zero_point = [vector + zero_point for vector in scaled], 0
        fours = (_packed((scaled[at : at + 4] * 4)[:4], zero_point, dtype) for at in range(0, len(sums), 4))
        return [piece for four in fours for piece in pieces(four.clamp(low, high), LANES)][: len(sums)]

    def _products(self, sums: Value) -> list[Value]:
        """Of the even and the odd lanes, each widened where it lies, which is how x86 multiplies into 64 bits."""
        halves = sums.view(np.int64), sums.pick(lane ^ 1 for lane in range(LANES)).view(np.int64)
        pairs = zip(halves, self._wide[_Row.MULTIPLIER], strict=True)
        return [((half << 32) >> 32) * ((multiplier << 32) >> 32) for half, multiplier in pairs]


def nearest_even(real: Value) -> Value:
    """float32 to int32, for values that fit."""
    if processor().avx512 and real.lanes > LANES:
        return joined([nearest_even(piece) for piece in pieces(real, LANES)])
    if processor().avx512 and real.lanes == LANES:
        every_lane, as_set = Value.of(-1, np.int16), Value.of(4, np.int32)
        unused = Value.of(0, np.int32, LANES)
        return instruction("x86.avx512.mask.cvtps2dq.512", np.int32, LANES, real, unused, every_lane, as_set)
    return real.call("rint").astype(np.int32)


def _high_halves(even: Value, odd: Value) -> Value:
    order = (index for lane in range(0, LANES, 2) for index in (lane + 1, LANES + lane + 1))
    return even.view(np.int32).pick(order, odd.view(np.int32))


def _packed(four: Sequence[Value], zero_point: Value | int, dtype: np.dtype[Any]) -> Value:
    """Saturates to bytes. The instructions work on each quarter of a register apart, so their order needs restoring."""
    halves = (instruction("x86.avx512.packssdw.512", np.int16, 2 * LANES, *pair) for pair in (four[:2], four[2:]))
    name = "x86.avx512.packsswb.512" if dtype.kind == "i" else "x86.avx512.packuswb.512"
    mixed = instruction(name, dtype, 4 * LANES, *(half.call("sadd.sat", zero_point) for half in halves))
    return mixed.view(np.int32).pick(4 * quarter + vector for vector in range(4) for quarter in range(4)).view(dtype)
