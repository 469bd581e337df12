"""Counting values into equal bins on both sides of zero."""

from functools import lru_cache

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.routine import routine

_COPIES = 2
"""Neighbours often share a bin. They count in different copies of it, so that one need not wait for the other."""
_AT_A_TIME = 256


def count_bins(values: Array, bins_per_unit: float, side: int) -> Array:
    """`2 * side` counts of floor(value * bins_per_unit), from -side up. Zeros are left out. Values must be finite."""
    flat = np.asarray(values, np.float32).reshape(-1)
    counts: Array = _plan(flat.size, side)(flat, np.array(bins_per_unit, np.float32))
    return counts


@lru_cache(maxsize=1024)
def _plan(size: int, side: int) -> Plan:
    plan, real = Plan(), np.dtype(np.float32)
    values, gain, counts = (
        plan.input(0, Form((size,), real)),
        plan.input(1, Form((), real)),
        plan.output([2 * side], "i8"),
    )
    copies, places = plan.scratch(2 * side * _COPIES + LANES, np.uint32), plan.scratch(_AT_A_TIME, np.uint32)
    return plan.add(_count(values, gain, counts, copies, places, size, side))


@routine
def _count(
    values: Memory, gain: Memory, counts: Memory, copies: Memory, places: Memory, size: Value, side: Value
) -> None:
    lane, spare = Value.counting(LANES), side * (2 * _COPIES)
    for part in vectors(spare + LANES):
        part.store(copies, Value.of(0, np.uint32, LANES))
    for start in loop(size, step=_AT_A_TIME):
        count = (size - start).minimum(_AT_A_TIME)
        for part in vectors(count):
            real = part.load(values + start)
            bins = ((real * gain[0]).call("floor").astype(np.int32) + side).clamp(0, side * 2 - 1)
            # Zeros, and the zeros that fill the last vector, are counted where nobody looks.
            (places + part.at).store(real.equals(0).choose(lane + spare, bins * _COPIES + (lane & _COPIES - 1)))
        for first in loop(count, step=LANES):
            for place in (places[first + offset] for offset in range(LANES)):
                copies[place] += 1
    for at in loop(side * 2):
        counts[at] = copies[at * _COPIES].astype(np.int64) + copies[at * _COPIES + 1]
