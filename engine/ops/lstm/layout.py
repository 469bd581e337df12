"""Where an LSTM node keeps its 24 inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ruyi.engine.graph import Array
from ruyi.engine.ops.context import OpContext, require
from ruyi.engine.ops.recurrent import require_input_shape, require_state

Step = Callable[[Array, Array, Array], tuple[Array, Array]]
"""From a batch of inputs, the last output and the cell state to the next output and cell state."""
StepMaker = Callable[[Sequence[Array]], Step]
"""Takes the kernel's inputs, for the weights among them."""


@dataclass(frozen=True)
class Gate:
    """Each field but the first is an input's slot."""

    intermediate: int
    weights: int
    recurrent: int
    peephole: int | None
    bias: int
    norm: int


INPUT_GATE = Gate(0, 1, 5, 9, 12, 20)
FORGET_GATE = Gate(1, 2, 6, 10, 13, 21)
CELL_GATE = Gate(2, 3, 7, None, 14, 22)
OUTPUT_GATE = Gate(3, 4, 8, 11, 15, 23)
PROJECTION, PROJECTION_BIAS, OUTPUT_STATE, CELL_STATE = 16, 17, 18, 19


def has(context: OpContext, slot: int | None) -> bool:
    """Some converters give an empty tensor in place of none."""
    tensor = None if slot is None else context.optional(slot)
    return tensor is not None and tensor.size > 0


def gates(context: OpContext) -> list[Gate]:
    """Without an input gate (CIFG), one minus the forget gate stands in for it."""
    return [INPUT_GATE] * has(context, INPUT_GATE.weights) + [FORGET_GATE, CELL_GATE, OUTPUT_GATE]


def is_plain(context: OpContext) -> bool:
    """Whether it is of the one kind that TFLite Micro runs."""
    extras = (OUTPUT_GATE.peephole, OUTPUT_GATE.norm, PROJECTION)
    return has(context, INPUT_GATE.weights) and not any(has(context, slot) for slot in extras)


def check_shapes(context: OpContext, batch: int, features: int) -> int:
    """Returns the length of the output."""
    cells = context.input(OUTPUT_GATE.weights, 2).shape[0]
    outputs = context.input(PROJECTION, 2).shape[0] if has(context, PROJECTION) else cells
    require(min(batch, cells, outputs) > 0, "its state is empty")
    diagonal = context.attrs.get("diagonal_recurrent_tensors") and context.input(0).dtype.kind == "f"
    for gate in gates(context):
        require_input_shape(context, gate.weights, (cells, features))
        require_input_shape(context, gate.recurrent, (outputs,) if diagonal else (cells, outputs))
        require_input_shape(context, gate.bias, (cells,))
        for slot in (gate.peephole, gate.norm):
            if slot is not None and has(context, slot):
                require_input_shape(context, slot, (cells,))
    for slot, shape in ((PROJECTION, (outputs, cells)), (PROJECTION_BIAS, (outputs,))):
        if has(context, slot):
            require_input_shape(context, slot, shape)
    require_state(context, OUTPUT_STATE, batch * outputs)
    require_state(context, CELL_STATE, batch * cells)
    return outputs
