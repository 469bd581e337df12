"""Caffe's and ONNX's recurrent layers. Unlike TFLite's, they keep nothing between runs.

For T steps, a batch of N, D directions, G gates and H units the inputs are: x (T, N, F), weights (D, GH, F), recurrent
weights (D, GH, H), then optionally bias (D, GH, and GH more for the recurrent side), flags (T, N) whose 0 clears the
state, the first hidden and cell states (D, N, H), lengths (N) and peepholes (D, 3H). The outputs are every step's
hidden state (T, D, N, H), then optionally the last hidden and cell states. Gates are in ONNX's order.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import op

_Function = Callable[[Array], Array]

ACTIVATIONS: dict[str, _Function] = {
    "SIGMOID": lambda x: 1 / (1 + np.exp(-x)),
    "TANH": np.tanh,
    "RELU": lambda x: np.maximum(x, 0),
    "HARDSIGMOID": lambda x: np.clip(x / 5 + 0.5, 0, 1),
    "SOFTSIGN": lambda x: x / (1 + np.abs(x)),
}
_DEFAULT_ACTIVATIONS = {
    "SEQUENCE_RNN": ("TANH",),
    "SEQUENCE_GRU": ("SIGMOID", "TANH"),
    "SEQUENCE_LSTM": ("SIGMOID", "TANH", "TANH"),
}
_ABSENT: tuple[Any, ...] = (None,) * 9


@dataclass(frozen=True)
class _Cell:
    """One direction. A step takes what the input adds to the gates and both states, and gives the new states."""

    weights: Array
    bias: Array
    peepholes: Array
    activations: Sequence[str]
    attrs: Mapping[str, Any]

    def squash(self, slot: int, values: Array) -> Array:
        limit = self.attrs.get("clip")
        return ACTIVATIONS[self.activations[slot]](values.clip(-limit, limit) if limit else values)

    def rnn(self, drive: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        return self.squash(0, drive + hidden @ self.weights.T + self.bias), cell

    def gru(self, drive: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        last = 2 * hidden.shape[1]
        gates = self.squash(0, drive[:, :last] + hidden @ self.weights[:last].T + self.bias[:last])
        update, reset = np.split(gates, 2, 1)
        if self.attrs.get("linear_before_reset"):
            memory = reset * (hidden @ self.weights[last:].T + self.bias[last:])
        else:
            memory = (reset * hidden) @ self.weights[last:].T + self.bias[last:]
        return (1 - update) * self.squash(1, drive[:, last:] + memory) + update * hidden, cell

    def lstm(self, drive: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
        memory = _as_multiplied(hidden, self.attrs) @ self.weights.T
        entry, outlet, forget, candidate = np.split(drive + memory + self.bias, 4, 1)
        entry = self.squash(0, entry + self.peepholes[0] * cell)
        forget = 1 - entry if self.attrs.get("input_forget") else self.squash(0, forget + self.peepholes[2] * cell)
        cell = forget * cell + entry * self.squash(1, candidate)
        return self.squash(0, outlet + self.peepholes[1] * cell) * ACTIVATIONS[self.activations[2]](cell), cell


_STEPS = {"SEQUENCE_RNN": _Cell.rnn, "SEQUENCE_GRU": _Cell.gru, "SEQUENCE_LSTM": _Cell.lstm}


@op(*_STEPS)
def sequence(ctx: OpContext) -> Kernel:
    steps, batch, _ = ctx.input(0, rank=3).shape
    directions, rows, units = ctx.input(2, rank=3).shape
    require_types(ctx, all(ctx.input(slot).dtype == np.float32 for slot in range(3)))
    require_shape((steps, directions, batch, rows))
    defaults, advance = _DEFAULT_ACTIVATIONS[ctx.node.op], _STEPS[ctx.node.op]
    names = tuple(ctx.attrs.get("activations") or defaults * directions)
    known = len(names) >= len(defaults) * directions and ACTIVATIONS.keys() >= set(names)
    require(known, f"its activations {', '.join(names)} are not supported")

    def kernel(*given: Any) -> list[Array]:
        x, weights, recurrent, bias, flags, hiddens, cells, lengths, peepholes = given + _ABSENT[len(given) :]
        hiddens, cells = (_or_zeros(state, directions, batch, units) for state in (hiddens, cells))
        peepholes, biases = _or_zeros(peepholes, directions, 3, units), np.zeros((directions, 2 * rows), np.float32)
        if bias is not None:
            biases[:, : bias.shape[1]] = bias
        every = np.zeros((steps, directions, batch, units), np.float32)
        for way in range(directions):
            unit = _Cell(recurrent[way], biases[way, rows:], peepholes[way], names[way * len(defaults) :], ctx.attrs)
            drives = _as_multiplied(x, ctx.attrs) @ weights[way].T + biases[way, :rows]
            for step in range(steps)[:: -1 if way or ctx.attrs.get("reverse") else 1]:
                kept = 1 if flags is None else flags[step, :, None]
                states = advance(unit, drives[step], hiddens[way] * kept, cells[way] * kept)
                live = slice(None) if lengths is None else step < lengths
                hiddens[way, live], cells[way, live] = states[0][live], states[1][live]
                every[step, way, live] = states[0][live]
        if len(ctx.output.shape) == 3:  # Caffe has no axis for the direction.
            every = every[:, 0]
        return [every, hiddens, cells][: len(ctx.outputs)]

    return kernel


def _as_multiplied(x: Array, attrs: Mapping[str, Any]) -> Array:
    """With `quantizes_inputs`, as ONNX's DynamicQuantizeLinear leaves it."""
    if not attrs.get("quantizes_inputs") or not x.any():
        return x
    low = x.min(initial=0)
    scale = (x.max(initial=0) - low) / 255
    zero_point = np.rint(-low / scale)
    return np.asarray(np.rint(x / scale).clip(-zero_point, 255 - zero_point) * scale)


def _or_zeros(given: Array | None, *shape: int) -> Array:
    return np.zeros(shape, np.float32) if given is None else given.reshape(shape).copy()
