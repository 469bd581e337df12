"""Laying out a band of an image, with its padding, as tiles read it."""

from typing import Any, NamedTuple

from ruyi.engine.kernels.native.flow import Memory, Number, Variable, loop, vectors, when
from ruyi.engine.kernels.native.lanes import LANES, Value, joined
from ruyi.engine.kernels.native.processor import processor


class Staging(NamedTuple):
    """Lengths count the image's values."""

    height: Number
    row_length: Number
    top: Number
    left_length: Number
    staged_row_length: Number
    stride: Number
    dilation: Number
    filter_height: Number
    shift: Number
    """Added to each integer."""
    padding: Any
    """A row of real zeros, as the image stores them."""


def stage_rows(image: Memory, first_row: Value, rows: Value, plan: Staging, staged: Memory) -> None:
    """The rows of the image that these rows of the output see, one after another."""
    first, needed = first_row * plan.stride - plan.top, (rows - 1) * plan.stride + _span(plan)
    lanes = max(processor().widest_bytes // staged.dtype.itemsize, LANES)
    zeros = _converted(plan.padding[0], plan, staged).spread(lanes)
    begin, end = first.maximum(0), (first + needed).minimum(plan.height)
    # Rows with no padding between them are copied as one.
    together = plan.row_length.equals(plan.staged_row_length).choose((end - begin).maximum(1), 1)
    filled = Variable(Value.of(0))
    for row in loop(end, start=begin, step=together):
        start, source = (row - first) * plan.staged_row_length + plan.left_length, image + row * plan.row_length
        _fill(staged, filled.value, start, zeros)
        for part in vectors(together * plan.row_length, lanes):
            part.store(staged + start, _converted(part.load(source), plan, staged))
        filled.value = start + together * plan.row_length
    _fill(staged, filled.value, needed * plan.staged_row_length, zeros)


def stage_columns(image: Memory, first_row: Value, rows: Value, plan: Staging, staged: Memory, used: int) -> None:
    """For depthwise layers of integers: the values that lie under each other in a window come to share a tap.

    So each row of the output has staged rows of its own. `used` is how many of a tap's values can have a weight.
    """
    shared = 4 // staged.dtype.itemsize
    zeros = _converted(plan.padding[0], plan, staged).spread(shared * LANES)
    target = Variable(Value.of(0))
    for row in loop(first_row + rows, start=first_row):
        for filter_row in loop(plan.filter_height, step=shared):
            top = row * plan.stride - plan.top + filter_row * plan.dilation
            sources = [_row_or_padding(image, top + plan.dilation * below, plan) for below in range(used)]
            line, end = staged + target.value * shared, plan.left_length + plan.row_length
            _fill(line, Value.of(0), plan.left_length * shared, zeros)
            for part in vectors(plan.row_length):
                under = [part.load(source) for source in sources]
                mixed = joined(under + under[:1] * (shared - used))
                mixed = mixed.pick(below * LANES + lane for lane in range(LANES) for below in range(shared))
                (line + (plan.left_length + part.at) * shared).store(_converted(mixed, plan, staged))
            _fill(line, end * shared, plan.staged_row_length * shared, zeros)
            target.value += plan.staged_row_length


def _span(plan: Staging) -> Value:
    span: Value = (plan.filter_height - 1) * plan.dilation + 1
    return span


def _row_or_padding(image: Memory, row: Value, plan: Staging) -> Memory:
    address = Variable(plan.padding.address)
    with when((row >= 0) & (row < plan.height)):
        address.value = (image + row * plan.row_length).address
    return Memory.at(address.value, image.dtype)


def _converted(values: Value, plan: Staging, staged: Memory) -> Value:
    return values if staged.dtype.kind == "f" else values.astype(staged.dtype) + plan.shift


def _fill(staged: Memory, start: Value, stop: Value, zeros: Value) -> None:
    """It may write up to a vector too much, which what comes next writes over."""
    for at in loop(stop, start=start, step=zeros.lanes):
        (staged + at).store(zeros)
