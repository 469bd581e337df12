"""The tuned kernel for the commonest LSTMs. The steps in `real.py` and `integer.py` have checked the node."""

from functools import partial

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.routines.lstm import FloatCell, plan_lstm
from ruyi.engine.ops.context import OpContext
from ruyi.engine.ops.lstm import layout
from ruyi.engine.ops.lstm.integer import integer_cell
from ruyi.engine.ops.operands import affine


def tuned_lstm(context: OpContext, batch: int) -> Plan | None:
    """It takes a sequence with three axes, and states with two."""
    source, state, gates = context.input(0), context.input(layout.CELL_STATE), layout.gates(context)
    slots = [slot for gate in gates for slot in (gate.weights, gate.recurrent, gate.bias)]
    stored = {slot: data for slot in slots if (data := context.input(slot).data) is not None}
    if not layout.is_plain(context) or len(stored) < len(slots) or not source.size:
        return None
    if any(stored[gate.recurrent].ndim != 2 for gate in gates):
        return None
    fed, recurred, biases = (np.stack([stored[slot] for slot in slots[first::3]]) for first in range(3))
    weights = np.concatenate([fed, recurred], axis=2)
    sequence = Form(source.shape if len(source.shape) == 3 else (batch, 1, source.shape[-1]), source.dtype)
    time_major = len(source.shape) == 3 and bool(context.attrs.get("time_major"))
    plan = partial(plan_lstm, sequence, Form((batch, biases.shape[1]), state.dtype), weights, time_major=time_major)
    if source.dtype == weights.dtype == biases.dtype == state.dtype == np.float32:
        if context.attrs.get("fused_activation_function", "TANH") != "TANH":
            return None
        cell = FloatCell(float(max(context.attrs.get("cell_clip", 0), 0) or np.inf))
        return plan(np.vstack([biases, np.zeros_like(biases)]), cell)
    if source.dtype != np.int8 or biases.dtype != np.int32:
        return None
    offsets = biases - _offsets(context, 0, fed), -_offsets(context, layout.OUTPUT_STATE, recurred)
    return plan(np.vstack(offsets).astype(np.int32), integer_cell(context))


def _offsets(context: OpContext, slot: int, weights: Array) -> Array:
    """What the zero point of the values at this slot adds to their products."""
    return np.asarray(affine(context.input(slot))[1] * weights.sum(axis=2, dtype=np.int64))
