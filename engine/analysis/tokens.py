"""The tokens that an attention mask hides. Nothing reads their values, so their error does not count."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.traits import RESHAPING
from ruyi.engine.interpreter import Trace

_MASK_NAME = re.compile("attention_mask|input_mask")
MASKING, _HALF_MASKING = -1e30, -1e4
"""Exporters mask scores with the least float32 or with minus infinity, and converters to float16 with less."""


def masked_in_both(expected: Array, actual: Array) -> Array:
    """What both sides hide from a softmax is no signal, and minus infinity there is no fault."""
    return np.asarray((expected <= MASKING) & (actual <= _HALF_MASKING))


def without_masked(expected: Array, actual: Array) -> tuple[Array, Array]:
    if expected.shape != actual.shape or expected.dtype.kind != "f" or not expected.min(initial=0) <= MASKING:
        return expected, actual
    hidden = masked_in_both(expected, actual)
    return np.where(hidden, 0, expected), np.where(hidden, 0, actual)


def takes_a_mask(graph: Graph) -> bool:
    return any(_MASK_NAME.search(graph.tensors[index].name) for index in graph.inputs)


@dataclass(frozen=True)
class TokenMask:
    visible: Array
    """By sentence and token."""

    @classmethod
    def of(cls, graph: Graph, arrays: Mapping[int, Array]) -> "TokenMask | None":
        """None unless this run has a mask that hides some of its tokens."""
        for index in graph.inputs:
            if _MASK_NAME.search(graph.tensors[index].name) and index in arrays:
                visible = graph.tensors[index].to_real(arrays[index]) > 0.5
                if visible.ndim == 2 and visible.any() and not visible.all():
                    return cls(visible)
        return None

    def axes(self, trace: Trace, tensor: int) -> tuple[int, ...]:
        """Those of a tensor's values that count tokens. An attention's scores have two."""
        graph, shape, tokens = trace.graph, trace.arrays[tensor].shape, self.visible.shape[1]
        fitting = tuple(axis for axis in range(1, len(shape)) if shape[axis] == tokens)
        composite = composites_of(graph).of_inner.get(tensor)
        count = 2 if composite is not None and composite.whole.op == "ATTENTION" else 1
        usual = fitting[-2:] if count == 2 else fitting[:1]
        if len(fitting) <= count or len(shape) <= 3 or tensor not in graph.producers:
            return usual
        # There are as many heads or channels as tokens, so only the way here tells them apart.
        node = graph.nodes[graph.producers[tensor]]
        if node.op == "BATCH_MATMUL":
            return tuple(axis for axis in range(len(shape))[-2:][:count] if axis in fitting)
        for source in (source for source in graph.activation_inputs(node) if source in trace.arrays):
            given = trace.arrays[source].shape
            if node.op == "TRANSPOSE" and (order := graph.tensors[node.inputs[1]].data) is not None:
                return tuple(sorted(order.tolist().index(axis) for axis in self.axes(trace, source)))
            if node.op in RESHAPING or given == shape:
                before = {math.prod(given[:axis]) for axis in self.axes(trace, source)}
                return tuple(axis for axis in fitting if math.prod(shape[:axis]) in before)
        return usual

    def over(self, shape: tuple[int, ...], axes: Sequence[int]) -> Array | None:
        """To broadcast over a tensor with these token axes; None if it has no tokens."""
        sentences, tokens = self.visible.shape
        if len(shape) == 2 and shape[0] == self.visible.size and shape != self.visible.shape:
            return self.visible.reshape(-1, 1)
        if not axes or (sentences > 1 and shape[0] != sentences):
            return None
        kept = np.ones((), bool)
        for axis in axes:
            kept = kept & self.visible.reshape(
                [sentences, *(tokens if at == axis else 1 for at in range(1, len(shape)))]
            )
        return kept

    def select(self, array: Array, axes: Sequence[int]) -> Array:
        """The visible tokens' values, with channels still last unless the tokens are."""
        if (kept := self.over(array.shape, axes)) is None:
            return array
        if kept.shape[-1] == 1:
            return np.asarray(array[np.broadcast_to(kept[..., 0], array.shape[:-1])])
        return np.asarray(array[np.broadcast_to(kept, array.shape)][:, None])
