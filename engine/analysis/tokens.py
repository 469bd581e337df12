"""The tokens that an attention mask hides. Nothing reads their values, so their error does not count."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Graph

_MASK_NAME = re.compile("attention_mask|input_mask")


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

    def over(self, shape: tuple[int, ...], *, scores: bool = False) -> Array | None:
        """To broadcast over a tensor; None if it has no tokens. `scores` have one for each row and each column."""
        sentences, tokens = self.visible.shape
        if len(shape) == 2 and shape[0] == self.visible.size and shape != self.visible.shape:
            return self.visible.reshape(-1, 1)
        axes = [axis for axis in range(1, len(shape)) if shape[axis] == tokens]
        if not axes or (sentences > 1 and shape[0] != sentences):
            return None
        kept = np.ones((), bool)
        for axis in axes[-2:] if scores else axes[:1]:
            kept = kept & self.visible.reshape(
                [sentences, *(tokens if at == axis else 1 for at in range(1, len(shape)))]
            )
        return kept

    def select(self, array: Array, *, scores: bool = False) -> Array:
        """The visible tokens' values, with channels still last unless the tokens are."""
        if (kept := self.over(array.shape, scores=scores)) is None:
            return array
        if kept.shape[-1] == 1:
            return np.asarray(array[np.broadcast_to(kept[..., 0], array.shape[:-1])])
        return np.asarray(array[np.broadcast_to(kept, array.shape)][:, None])
