"""RNN, GRU and LSTM."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import Value, plain_order, require, require_support
from ruyi.engine.graph import Array

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_X, _BIAS, _LENGTHS, _HIDDEN, _CELL, _PEEPHOLES = 0, 3, 4, 5, 6, 7
_BATCH_FIRST = (1, 0, 2)
_KEPT_ATTRIBUTES = ("clip", "input_forget", "linear_before_reset", "quantizes_inputs")


@translates(*_GATES)
def recurrent(node: NodeContext) -> list[Value]:
    out, attrs, batch_first = node.out, node.attrs, node.attrs.get("layout") == 1
    require_support("activation_alpha" not in attrs and "activation_beta" not in attrs, "activation parameters")

    def given(slot: int, role: str = "") -> Value | None:
        x = node.optional(slot)
        if x is None:
            return None
        x = x if isinstance(x, Value) else out.weights(x, role)
        swapped = batch_first and slot in {_X, _HIDDEN, _CELL}
        return layout.as_in_source(out, layout.transpose(x, _BATCH_FIRST) if swapped else x)

    (steps, batch, depth), (directions, rows, units) = node.operand(_X).shape, node.operand(2).shape
    steps, batch = (batch, steps) if batch_first else (steps, batch)
    fits = rows == _GATES[node.op] * units and node.operand(1).shape == (directions, rows, depth)
    require(fits, f"its weights do not fit {depth} inputs and {units} units")
    inputs = [given(_X), given(1, "weights"), given(2, "recurrent_weights"), given(_BIAS, "bias"), None]
    inputs += [given(_HIDDEN), given(_CELL), given(_LENGTHS), given(_PEEPHOLES, "peepholes")]
    shapes = [(steps, directions, batch, units), *[(directions, batch, units)] * (len(node.step.outputs) - 1)]
    results = [out.result(shape, plain_order(len(shape))) for shape in shapes]
    out.connect(
        f"SEQUENCE_{node.op}",
        inputs,
        results,
        reverse=attrs.get("direction") == "reverse",
        activations=tuple(name.upper() for name in attrs.get("activations", ())),
        **{name: attrs[name] for name in _KEPT_ATTRIBUTES if name in attrs},
    )
    if batch_first:
        return [layout.transpose(y, (2, 0, 1, 3) if y.ndim == 4 else _BATCH_FIRST) for y in results]
    return results


@translates("com.microsoft.DynamicQuantizeLSTM")
def dynamic_lstm(node: NodeContext) -> Value | Sequence[Value]:
    """An LSTM whose weights are stored transposed, as integers, and which quantizes what they multiply."""

    def real(slot: int, scale_slot: int) -> Array:
        weights = node.constant(slot)
        scale, zero_point = (node.constant(scale_slot + more).reshape(len(weights), 1, -1) for more in (0, 1))
        return np.asarray(np.subtract(weights, zero_point, dtype=np.float32) * scale).mT

    step = replace(node.step, op="LSTM", attrs={**node.attrs, "quantizes_inputs": True})
    return recurrent(replace(node, step=step, inputs=[node.x, real(1, 8), real(2, 10), *node.inputs[3:8]]))
