"""Applying a formula to each value of one tensor, or of two that broadcast.

A formula is a record of its constants, which is called with a vector of each operand and gives one of the result.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.kernels.native.flow import Memory, loop, nest, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value, instruction
from ruyi.engine.kernels.native.plan import Described, Form, Plan
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import Address, Call, aligned, routine
from ruyi.engine.kernels.routines.copies import Axis, loops, merged_axes, strides_of

Formula = Any

_FLOAT = np.dtype(np.float32)


def plan_formula(formula: Formula, operands: Sequence[Described], dtype: np.dtype[Any]) -> Plan:
    plan, shapes = Plan(), [operand.shape for operand in operands]
    places = [plan.input(slot, operand) for slot, operand in enumerate(operands)]
    return plan.add(apply_formula(formula, places, shapes, plan.output(_whole_shape(shapes), dtype)))


@lru_cache(maxsize=8192, typed=True)
def plan_of_floats(formula: Formula, shape: Shape, dtype: np.dtype[Any] = _FLOAT) -> Plan:
    """For one float32 operand. Whoever asks for the same again gets the same plan."""
    return plan_formula(formula, [Form(shape, _FLOAT)], dtype)


def apply_formula(formula: Formula, operands: Sequence[Address], shapes: Sequence[Shape], result: Address) -> Call:
    run, (counts, *strides) = _walk(tuple(shapes))
    lanes = processor().widest_bytes if result.dtype.itemsize == 1 and run.length > 2 * LANES else LANES
    repeated = tuple(stride == 0 for stride in run.strides[1:])
    return _apply(formula, (result, *operands), counts, tuple(strides), run.length, repeated, lanes=lanes)


def apply_table(table: Array, source: Address, result: Address, count: int) -> Call:
    """`table` has an entry for each pattern of the source's bits."""
    source = source.view(f"uint{8 * source.dtype.itemsize}")
    if table.nbytes == 256 and processor().avx512 and processor().has("avx512vbmi"):
        return _look_up_bytes(aligned(table.view(np.uint8)), source, result.view(np.uint8), count)
    return _look_up(table, source, result, count)


class PairTable(NamedTuple):
    """Any function of two bytes, from all 65,536 answers."""

    table: Any

    def __call__(self, left: Value, right: Value) -> Value:
        row, column = (side.view(np.uint8).astype(np.uint16) for side in (left, right))
        found: Value = self.table.gather(row << 8 | column)
        return found


def _whole_shape(shapes: Sequence[Shape]) -> Shape:
    return shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)


@lru_cache(maxsize=1024)
def _walk(shapes: tuple[Shape, ...]) -> tuple[Axis, list[tuple[int, ...]]]:
    """The innermost run, and the loops around it. A model has few shapes."""
    whole = _whole_shape(shapes)
    *outer, run = merged_axes(whole, strides_of(whole), *(_broadcast_strides(shape, whole) for shape in shapes))
    return run, loops(outer, 1 + len(shapes))


def _broadcast_strides(shape: Shape, whole: Shape) -> list[int]:
    own = [stride * (length != 1) for length, stride in zip(shape, strides_of(shape), strict=True)]
    return [0] * (len(whole) - len(shape)) + own


@routine
def _apply(
    formula: Formula, arrays: Sequence[Memory], counts: Sequence[Value], strides: Sequence[Sequence[Value]],
    length: Value, repeated: Sequence[bool], *, lanes: int,
) -> None:  # fmt: skip
    for result, *operands in nest(counts, *zip(arrays, strides, strict=True)):
        fixed = [operand[0].spread(lanes) if same else None for operand, same in zip(operands, repeated, strict=True)]
        for part in vectors(length, lanes):
            values = (value or part.load(operand) for value, operand in zip(fixed, operands, strict=True))
            part.store(result, formula(*values))


@routine
def _look_up(table: Memory, source: Memory, result: Memory, count: Value) -> None:
    for start, stop, together in ((0, count & -4, 4), (count & -4, count, 1)):
        for first in loop(stop, start=start, step=together):
            for offset, found in enumerate([table[source[first + offset]] for offset in range(together)]):
                result[first + offset] = found


@routine
def _look_up_bytes(table: Memory, source: Memory, result: Memory, count: Value) -> None:
    """The table fits four registers, and one instruction picks from two."""
    quarters = [(table + start).load(64) for start in range(0, 256, 64)]
    for part in vectors(count, 64):
        codes = part.load(source)
        lower, upper = (
            instruction("x86.avx512.vpermi2var.qi.512", np.uint8, 64, quarters[half], codes, quarters[half + 1])
            for half in (0, 2)
        )
        part.store(result, (codes < 128).choose(lower, upper))
