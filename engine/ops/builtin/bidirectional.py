"""TFLite's bidirectional sequence ops, each as two of the unidirectional one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.graph import OMITTED, Array
from ruyi.engine.ops.builtin.stateful_layers import lstm, rnn
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.lstm.layout import has
from ruyi.engine.ops.operands import require_types
from ruyi.engine.ops.registry import Prepare, op


@dataclass(frozen=True)
class _Direction:
    slots: tuple[int, ...]
    """Of what follows the sequence among the unidirectional op's inputs."""
    auxiliary: Mapping[int, int]
    """The slot of some weights for the sequence -> that of the same gate's weights for the auxiliary one."""


@dataclass(frozen=True)
class _Layout:
    prepare: Prepare
    auxiliary: int
    forward: _Direction
    backward: _Direction


_LAYOUTS = {
    "BIDIRECTIONAL_SEQUENCE_RNN": _Layout(rnn, 9, _Direction((1, 2, 3, 4), {1: 10}), _Direction((5, 6, 7, 8), {5: 11})),
    "BIDIRECTIONAL_SEQUENCE_LSTM": _Layout(
        lstm,
        39,
        _Direction((*range(1, 18), 35, 36), {1 + gate: 40 + gate for gate in range(4)}),
        _Direction((*range(18, 35), 37, 38), {18 + gate: 44 + gate for gate in range(4)}),
    ),
}


@op(*_LAYOUTS, stateful=True)
def bidirectional(context: OpContext) -> Kernel:
    """An auxiliary sequence with weights feeds both directions. One without is the backward direction's input."""
    layout, merges = _LAYOUTS[context.node.op], context.attrs.get("merge_outputs")
    needed = max(layout.backward.auxiliary.values()) + 1
    require(len(context.inputs) == needed, f"it has {len(context.inputs)} inputs, and needs {needed}")
    require_types(context, context.input(0, 3).dtype == np.float32)
    joins = has(context, needed - 1)
    both = [0, layout.auxiliary]
    # LiteRT's batch-major RNN reads the main sequence in both directions all the same.
    stacked = has(context, layout.auxiliary) and (layout.prepare is lstm or context.attrs.get("time_major"))
    behind = [layout.auxiliary if stacked else 0]
    forward = _one_way(context, layout.prepare, layout.forward, both if joins else [0], 1)
    backward = _one_way(context, layout.prepare, layout.backward, both if joins else behind, -1)

    def kernel(*inputs: Array) -> list[Array]:
        results = [np.asarray(direction(*inputs)) for direction in (forward, backward)]
        return [np.concatenate(results, axis=-1)] if merges else results

    return kernel


def _one_way(context: OpContext, prepare: Prepare, direction: _Direction, sources: Sequence[int], step: int) -> Kernel:
    """Two sequences, each with its weights, are one longer sequence of features."""
    joined = {slot: other for slot, other in direction.auxiliary.items() if len(sources) > 1 and has(context, slot)}
    parts = [sources, *([slot, joined[slot]] if slot in joined else [slot] for slot in direction.slots)]
    tensors = [context.optional(slots[0]) for slots in parts]
    for place, slots in enumerate(parts):
        if len(slots) > 1:
            one, other = map(context.input, slots)
            require_types(context, one.dtype == other.dtype == np.float32)
            tensors[place] = replace(one, shape=(*one.shape[:-1], one.shape[-1] + other.shape[-1]), data=None)
    node = replace(context.node, inputs=(OMITTED, *(context.node.inputs[slot] for slot in direction.slots)))
    run = prepare(replace(context, node=node, inputs=tuple(tensors), outputs=context.outputs[:1]))
    in_order = np.s_[::step] if context.attrs.get("time_major") else np.s_[:, ::step]

    def kernel(*inputs: Array) -> Array:
        given = ([inputs[slot] for slot in slots] for slots in parts)
        sequence, *rest = (np.concatenate(arrays, axis=-1) if arrays[1:] else arrays[0] for arrays in given)
        return np.asarray(run(sequence[in_order], *rest))[in_order]

    return kernel
