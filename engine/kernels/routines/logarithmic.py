"""NNIE's conversions in one pass each. The rules are in `graph/logarithmic.py`; these give the same results, faster."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.kernels.native.flow import Memory, loop
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.plan import Described, Plan
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.routines.conversions import Dequantize

_SIGN, _INFINITY = 0x80000000, 0x7F800000
_BUCKET_SHIFTS = {8: 18, 16: 15}
"""Floats that agree above this bit span less than one step, so they take at most two codes."""


def plan_encoding(source: Described, codes: LogQuantization, real: Dequantize | None = None) -> Plan:
    """From float32, or from integers whose values are `real`."""
    plan, (shift, first, buckets) = Plan(), _buckets(codes.bits, codes.delta)
    values, result = plan.input(0, source), plan.output(source.shape, codes.dtype)
    return plan.add(_encode(values, real, result, math.prod(source.shape), shift, first, buckets, buckets.shape[1]))


class ToFixedPoint(NamedTuple):
    """The formula from float32 to 20.12."""

    def __call__(self, real: Value) -> Value:
        counts = real.equals(real).choose(real, 0).astype(np.float64) * 4096
        return counts.clamp(-(2.0**31), 2.0**31 - 1).astype(np.int32)


@lru_cache(maxsize=512)
def _buckets(bits: int, delta: int) -> tuple[int, int, Array]:
    """The shift, the first bucket, and for each sign and bucket: where its code changes, the one below, the one above.

    The changes are found by bisecting the format's own rule, so the two cannot disagree.
    """
    codes, shift = LogQuantization.from_delta(delta, bits), _BUCKET_SHIFTS[bits]

    def code_of(patterns: Array) -> Array:
        return codes.quantize(patterns.view(np.float32), codes.dtype)

    first, last = np.array([codes.scale / 4, codes.peak], np.float32).view(np.uint32) >> shift
    starts = np.arange(first, last + 1, dtype=np.uint32) << shift
    low = np.stack([starts, starts | _SIGN])
    high = low + ((1 << shift) - 1)
    below, above = code_of(low), code_of(high)
    for _ in range(shift):
        middle = low + (high - low) // 2
        unchanged = code_of(middle) == below
        low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    return shift, int(first), np.stack([high, below, above], axis=-1).astype(np.uint32)


@routine
def _encode(
    values: Memory, real: Dequantize | None, result: Memory, size: Value, shift: Value, first: Value, buckets: Memory,
    count: Value,
) -> None:  # fmt: skip
    for index in loop(size):
        pattern = (values[index] if real is None else real(values[index])).view(np.uint32).astype(np.int64)
        magnitude = pattern & (_SIGN - 1)
        position = ((magnitude <= _INFINITY).choose(magnitude, 0) >> shift) - first
        bucket = buckets + ((pattern >> 31) * count + position.clamp(0, count - 1)) * 3
        result[index] = bucket[(pattern >= bucket[0]).astype(np.int64) + 1]
