"""The float LSTM, with float or 8-bit weights."""

from collections.abc import Callable, Sequence

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.sigmoid import logistic
from ruyi.engine.ops.context import OpContext
from ruyi.engine.ops.lstm import layout
from ruyi.engine.ops.recurrent import activation, real_product, real_weights, require_real_weights

_VARIANCE_FLOOR = 1e-8


def real_step(context: OpContext) -> layout.StepMaker:
    require_real_weights(context)
    squash = activation(context.attrs, "TANH")
    cell_clip, output_clip = (max(context.attrs.get(name, 0), 0) or np.inf for name in ("cell_clip", "proj_clip"))
    projects = layout.has(context, layout.PROJECTION)

    def make(inputs: Sequence[Array]) -> layout.Step:
        gates = {gate: _gate(context, gate, inputs) for gate in layout.gates(context)}
        project = real_product(context, layout.PROJECTION, inputs[layout.PROJECTION]) if projects else None
        bias = inputs[layout.PROJECTION_BIAS] if layout.has(context, layout.PROJECTION_BIAS) else 0

        def step(values: Array, last: Array, cell: Array) -> tuple[Array, Array]:
            keep = logistic(gates[layout.FORGET_GATE](values, last, cell))
            admit = logistic(gates[layout.INPUT_GATE](values, last, cell)) if layout.INPUT_GATE in gates else 1 - keep
            cell = keep * cell + admit * squash(gates[layout.CELL_GATE](values, last, cell))
            cell = cell.clip(-cell_clip, cell_clip)
            hidden = logistic(gates[layout.OUTPUT_GATE](values, last, cell)) * squash(cell)
            return (project(hidden) + bias).clip(-output_clip, output_clip) if project else hidden, cell

        return step

    return make


def _gate(context: OpContext, gate: layout.Gate, inputs: Sequence[Array]) -> Callable[[Array, Array, Array], Array]:
    from_input, from_last = (real_product(context, slot, inputs[slot]) for slot in (gate.weights, gate.recurrent))
    peephole = None
    if gate.peephole is not None and layout.has(context, gate.peephole):
        peephole = real_weights(context.input(gate.peephole), inputs[gate.peephole])
    normalizes = layout.has(context, gate.norm)

    def total(values: Array, last: Array, cell: Array) -> Array:
        result = from_input(values) + from_last(last)
        if peephole is not None:
            result += peephole * cell
        if normalizes:
            deviation = np.sqrt(result.var(1, keepdims=True) + _VARIANCE_FLOOR)
            result = (result - result.mean(1, keepdims=True)) / deviation * inputs[gate.norm]
        return np.asarray(result + inputs[gate.bias])

    return total
