"""The tensors of several samples that ran in one compiled call."""

from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Graph
from ruyi.engine.interpreter.store import ArrayStore, Packed
from ruyi.engine.interpreter.trace import Trace


@dataclass(frozen=True, eq=False)
class Batch:
    graph: Graph
    constants: ArrayStore
    packed: Packed
    """Its block has a row for each sample."""

    def __len__(self) -> int:
        return len(self.packed.block)

    @property
    def stride(self) -> int:
        """Bytes from one sample's tensor to the next one's."""
        return int(self.packed.block.strides[0])

    def trace(self, sample: int) -> Trace:
        block, spots, nbytes = self.packed
        return Trace(self.graph, self.constants.with_run({}, Packed(block[sample], spots, nbytes)))

    def stacked(self, tensor: int) -> Array:
        """With one more axis in front, for the samples."""
        spot = self.packed.spots[tensor]
        values: Array = self.packed.block[:, spot.offset : spot.offset + spot.nbytes].view(spot.dtype)
        return np.reshape(values, (len(self), *spot.shape))
