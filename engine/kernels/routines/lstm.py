"""An LSTM without peepholes, normalization or projection, over a whole sequence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, Number, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.routine import aligned, routine
from ruyi.engine.kernels.routines.functions import logistic, tanh
from ruyi.engine.kernels.routines.rescaling import Scaler, Scaling

_GATES = 4
"""Input, forget, cell and output."""
_INT16 = -(2**15), 2**15 - 1
_FAR = -(2**17), 2**17
"""What lies beyond saturates, whatever int16 is added to it."""


class FloatCell(NamedTuple):
    clip: Number

    def __call__(self, fed: Sequence[Value], recurred: Sequence[Value], cell: Value) -> tuple[Value, Value]:
        admit, keep, news, show = (one + other for one, other in zip(fed, recurred, strict=True))
        cell = (logistic(keep) * cell + logistic(admit) * tanh(news)).clamp(-self.clip, self.clip)
        return logistic(show) * tanh(cell), cell


class IntegerCell(NamedTuple):
    """Its tables have an int16 for each pattern of 16 bits."""

    fed: tuple[Scaling, ...]
    recurred: tuple[Scaling, ...]
    logistic: Any
    tanh: Any
    squash: Any
    products: tuple[Scaling, Scaling] | None
    """TFLite Micro's, for the old and the new part of the cell. LiteRT shifts them."""
    news_shift: Number
    lowest: Number
    highest: Number
    shown: Scaling
    zero_point: Number

    def __call__(self, fed: Sequence[Value], recurred: Sequence[Value], cell: Value) -> tuple[Value, Value]:
        tables, gates = (self.logistic, self.logistic, self.tanh, self.logistic), []
        for gate, table in enumerate(tables):
            first = Scaler(self.fed[gate]).scaled(fed[gate]).clamp(*_INT16)
            second = Scaler(self.recurred[gate]).scaled(recurred[gate]).clamp(*_INT16 if self.products else _FAR)
            gates.append(_looked_up(table, (first + second).clamp(*_INT16)))
        admit, keep, news, show = gates
        if self.products:
            old = Scaler(self.products[0]).scaled(keep * cell).clamp(*_INT16)
            new = Scaler(self.products[1]).scaled(admit * news).clamp(*_INT16)
        else:
            old, new = _shifted(keep * cell, 15), _shifted(admit * news, self.news_shift)
        cell = (old + new).clamp(self.lowest, self.highest)
        hidden = Scaler(self.shown).scaled(show * _looked_up(self.squash, cell)).clamp(*_FAR)
        return (hidden + self.zero_point).clamp(-128, 127), cell


def _looked_up(table: Memory, values: Value) -> Value:
    return table.gather(values.astype(np.uint16)).astype(np.int32)


def _shifted(values: Value, bits: Value | int) -> Value:
    """Ties go away from zero."""
    return (values + (values.like(1) << bits >> 1) - (values < 0)) >> bits


class _Sizes(NamedTuple):
    steps: Number
    batch: Number
    features: Number
    cells: Number
    step_stride: Number
    """In rows of the sequence and of the result."""
    batch_stride: Number


def plan_lstm(
    sequence: Form, state: Form, weights: Array, biases: Array, cell: FloatCell | IntegerCell, *, time_major: bool
) -> Plan:
    """From the sequence, the last output and the cell state, to the result and both states.

    `weights` has gates, cells, and the features followed by the cells. `biases` has those of the input's products for
    each gate, and then those of the last output's. The sequence has three axes, and the state two.
    """
    plan, (batch, cells) = Plan(), state.shape
    steps, features = sequence.shape[0 if time_major else 1], sequence.shape[2]
    last = Form(state.shape, sequence.dtype)
    given = tuple(plan.input(slot, form) for slot, form in enumerate((sequence, last, state)))
    made = plan.output((*sequence.shape[:2], cells), sequence.dtype), plan.output(*last), plan.output(*state)
    sizes = _Sizes(steps, batch, features, cells, *(batch, 1) if time_major else (1, steps))
    return plan.add(_lstm(given, made, _by_vector(weights), _by_vector(biases[..., None]), cell, sizes))


def _by_vector(values: Array) -> Array:
    """From gates, cells and rows to vectors of cells, rows, gates and lanes."""
    padded = np.pad(values, [(0, 0), (0, -values.shape[1] % LANES), (0, 0)])
    return aligned(padded.reshape(len(values), -1, LANES, values.shape[2]).transpose(1, 3, 0, 2))


@routine
def _lstm(
    given: Sequence[Memory], made: Sequence[Memory], weights: Memory, biases: Memory, formula: Any, sizes: _Sizes
) -> None:
    (sequence, *before), (result, *after), cells = given, made, sizes.cells
    for source, target in zip(before, after, strict=True):
        for part in vectors(sizes.batch * cells):
            part.store(target, part.load(source))
    for row in loop(sizes.batch):
        last, state = (memory + row * cells for memory in after)
        for step in loop(sizes.steps):
            place = step * sizes.step_stride + row * sizes.batch_stride
            values, output = sequence + place * sizes.features, result + place * cells
            for part in vectors(cells):
                own, bias = weights + part.at * (sizes.features + cells) * _GATES, biases + part.at * (2 * _GATES)
                fed = _products(values, sizes.features, own, bias)
                recurred = _products(last, cells, own + sizes.features * (_GATES * LANES), bias + _GATES * LANES)
                hidden, cell = formula(fed, recurred, part.load(state).astype(biases.dtype))
                part.store(output, hidden.astype(output.dtype))
                part.store(state, cell.astype(state.dtype))
            for part in vectors(cells):
                part.store(last, part.load(output))


def _products(values: Memory, count: Value, weights: Memory, biases: Memory) -> list[Value]:
    sums = [Variable((biases + gate * LANES).load()) for gate in range(_GATES)]
    for index in loop(count):
        value = values[index].astype(biases.dtype).spread()
        for gate, total in enumerate(sums):
            total.value += (weights + (index * _GATES + gate) * LANES).load().astype(biases.dtype) * value
    return [total.value for total in sums]
