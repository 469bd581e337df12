"""Counting values into equal bins on both sides of zero."""

from collections.abc import Sequence

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.native.routine import routine, spans_of

_COPIES = 2
"""Neighbours often share a bin. They count in different copies of it, so that one need not wait for the other."""
_AT_A_TIME = 256


def count_bins(tensors: Sequence[Array], bins_per_unit: Sequence[float], side: int) -> Array:
    """For each, `2 * side` counts of floor(value * bins_per_unit), from -side up, in one call for all.

    Zeros are left out. Values must be finite.
    """
    plan, flat = Plan(), [np.asarray(values, np.float32, order="C") for values in tensors]
    gains, counts = np.array(bins_per_unit, np.float32), plan.output([len(flat), 2 * side], np.int64)
    copies, places = plan.scratch(2 * side * _COPIES + LANES, np.uint32), plan.scratch(_AT_A_TIME, np.uint32)
    plan.add(_count_each(spans_of(flat), len(flat), gains, counts, copies, places, side))
    plan.touched_bytes = sum(values.nbytes for values in flat)
    return np.asarray(plan())


@routine
def _count_each(
    spans: Memory, tensors: Value, gains: Memory, counts: Memory, copies: Memory, places: Memory, side: Value
) -> None:
    for index in loop(tensors):
        values, size = Memory.at(spans[index * 2], np.float32), spans[index * 2 + 1]
        _count(values, gains[index], counts + index * side * 2, copies, places, size, side)


def _count(
    values: Memory, gain: Value, counts: Memory, copies: Memory, places: Memory, size: Value, side: Value
) -> None:
    lane, spare = Value.counting(LANES), side * (2 * _COPIES)
    for part in vectors(spare + LANES):
        part.store(copies, Value.of(0, np.uint32, LANES))
    for start in loop(size, step=_AT_A_TIME):
        count = (size - start).minimum(_AT_A_TIME)
        for part in vectors(count):
            real = part.load(values + start)
            bins = ((real * gain).call("floor").astype(np.int32) + side).clamp(0, side * 2 - 1)
            # Zeros, and the zeros that fill the last vector, are counted where nobody looks.
            (places + part.at).store(real.equals(0).choose(lane + spare, bins * _COPIES + (lane & _COPIES - 1)))
        for first in loop(count, step=LANES):
            for place in (places[first + offset] for offset in range(LANES)):
                copies[place] += 1
    for at in loop(side * 2):
        counts[at] = copies[at * _COPIES].astype(np.int64) + copies[at * _COPIES + 1]
