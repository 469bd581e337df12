"""Moving values from one strided view to another, which is all that slicing, joining, padding and transposing do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop, nest, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import Address, routine

_WORDS = (1, 2, 4, 8)
_SQUARE = 8
_LEAST_LOOPS = 2
"""Shallower nests are filled up to this, so that they share one compilation."""


class View(NamedTuple):
    place: Address | Array
    strides: Sequence[int]
    """In values."""


class Axis(NamedTuple):
    length: int
    strides: tuple[int, ...]
    """One for each array that is walked."""


def strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def merged_axes(shape: Sequence[int], *strides: Sequence[int]) -> list[Axis]:
    """As few axes as walk the same places. There is at least one."""
    axes: list[Axis] = []
    for length, *steps in zip(shape, *strides, strict=True):
        if axes and axes[-1].strides == tuple(step * length for step in steps):
            axes[-1] = Axis(axes[-1].length * length, tuple(steps))
        elif length != 1:
            axes.append(Axis(length, tuple(steps)))
    return axes or [Axis(1, (1,) * len(strides))]


def loops(axes: Sequence[Axis], arrays: int) -> list[tuple[int, ...]]:
    """The arguments of a `nest`: its counts, and then each array's strides."""
    filled = [Axis(1, (0,) * arrays)] * (_LEAST_LOOPS - len(axes)) + list(axes)
    return [tuple(axis.length for axis in filled), *zip(*(axis.strides for axis in filled), strict=True)]


def add_copy(plan: Plan, shape: Sequence[int], source: View, target: View) -> None:
    if 0 in shape:
        return
    size = source.place.dtype.itemsize
    in_bytes = ([*(stride * size for stride in view.strides), 1] for view in (source, target))
    *outer, run = merged_axes([*shape, size], *in_bytes)
    if run.strides != (1, 1):
        outer, run = [*outer, run], Axis(1, (1, 1))
    places = source.place.view(np.uint8), target.place.view(np.uint8)
    if run.length not in _WORDS or not outer:
        plan.add(_copy_runs(*places, *loops(outer, 2), run.length))
        return
    word = np.dtype(f"uint{8 * run.length}")
    across, down = (next((axis for axis in outer if axis.strides[side] == run.length), None) for side in (0, 1))
    if across and down and across is not down and min(across.length, down.length) >= _SQUARE:
        rest = loops([axis for axis in outer if axis is not across and axis is not down], 2)
        plan.add(_transpose(*places, *rest, across.length, down.length, down.strides[0], across.strides[1], word=word))
        return
    if outer[-1].length < _SQUARE:
        outer.sort(key=lambda axis: axis.length)
    plan.add(_copy_words(*places, *loops(outer[:-1], 2), outer[-1].length, *outer[-1].strides, word=word))


def add_fill(plan: Plan, shape: Sequence[int], value: Array, target: View) -> None:
    *outer, run = merged_axes([*shape, 1], [*target.strides, 1])
    if run.strides != (1,):
        outer, run = [*outer, run], Axis(1, (1,))
    if 0 not in shape:
        word = f"uint{8 * value.itemsize}"
        plan.add(_fill(value.reshape(1).view(word), target.place.view(word), *loops(outer, 1), run.length))


_Loops = Sequence[Value]


@routine
def _copy_runs(source: Memory, target: Memory, counts: _Loops, reading: _Loops, writing: _Loops, run: Value) -> None:
    for here, there in nest(counts, (source, reading), (target, writing)):
        for part in vectors(run, processor().widest_bytes):
            part.store(there, part.load(here))


@routine
def _copy_words(
    source: Memory, target: Memory, counts: _Loops, reading: _Loops, writing: _Loops, count: Value, read_step: Value,
    write_step: Value, *, word: np.dtype[np.generic],
) -> None:  # fmt: skip
    for here, there in nest(counts, (source, reading), (target, writing)):
        for start, stop, together in ((0, count & -4, 4), (count & -4, count, 1)):
            for first in loop(stop, start=start, step=together):
                for index in (first + offset for offset in range(together)):
                    (there + index * write_step).view(word)[0] = (here + index * read_step).view(word)[0]


@routine
def _transpose(
    source: Memory, target: Memory, counts: _Loops, reading: _Loops, writing: _Loops, columns: Value, rows: Value,
    read_step: Value, write_step: Value, *, word: np.dtype[np.generic],
) -> None:  # fmt: skip
    """In squares, of which the last in each direction overlaps the one before."""
    for here, there in nest(counts, (source, reading), (target, writing)):
        for strip in loop(rows, step=8 * _SQUARE):
            for left in (column.minimum(columns - _SQUARE) for column in loop(columns, step=_SQUARE)):
                for row in loop((strip + 8 * _SQUARE).minimum(rows), start=strip, step=_SQUARE):
                    top = row.minimum(rows - _SQUARE)
                    lines = [((here + (top + n) * read_step).view(word) + left).load(_SQUARE) for n in range(_SQUARE)]
                    for n, line in enumerate(_transposed(lines)):
                        ((there + (left + n) * write_step).view(word) + top).store(line)


def _transposed(lines: list[Value]) -> list[Value]:
    """Riffling the first half of the lines with the second, as often as it takes."""
    half = len(lines) // 2
    orders = [[start + lane + side for lane in range(half) for side in (0, 2 * half)] for start in (0, half)]
    for _ in range(half.bit_length()):
        lines = [lines[n].pick(order, lines[n + half]) for n in range(half) for order in orders]
    return lines


@routine
def _fill(value: Memory, target: Memory, counts: _Loops, writing: _Loops, run: Value) -> None:
    values = value[0].spread(max(processor().widest_bytes // value.dtype.itemsize, LANES))
    for (there,) in nest(counts, (target, writing)):
        for part in vectors(run, values.lanes):
            part.store(there, values)
