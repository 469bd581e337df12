"""Vectors that are compared by their direction."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks.blind_spots import sketch
from ruyi.engine.tasks.measures import COSINE
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task


class Embedding(Task):
    name = "embedding"
    measure = COSINE

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        tallies, losses, sketches = [], [], []
        for tensor, one, other in zip(self.tensors, reference, candidate, strict=True):
            if not one.any():
                continue
            width = next((length for length in reversed(one.shape) if length > 1), 1)
            expected, actual = (side.reshape(-1, width).astype(np.float64) for side in (one, other))
            # Applications read the mean of the tokens, a vision transformer's first one, or every frame of speech.
            lost = float(_distances(expected.mean(axis=0), actual.mean(axis=0)))
            each = _distances(expected, actual)[expected.any(axis=1)]
            if one.ndim == 2 or self.takes_spectrograms:
                lost = float(each.mean())
            elif one.ndim == 3 and self.takes_images:
                lost = max(lost, float(each[0]))
            tallies.append(Tally(COSINE, min(lost, 1), 1, phrase("the output '{0}'", tensor.name)))
            read = (expected, actual) if self.takes_spectrograms else (expected.mean(axis=0), actual.mean(axis=0))
            sketches.append(sketch(tensor.name, *(side / (np.linalg.norm(side) + 1e-30) for side in read)))
            losses.append((lost + float(each.mean())) / 2)
        return Record(tuple(tallies), sum(losses) / max(len(losses), 1), sketches=tuple(sketches))


def _distances(expected: Array, actual: Array) -> Array:
    """One minus the cosine, along the last axis."""
    one, other = (np.linalg.norm(side, axis=-1, keepdims=True) for side in (expected, actual))
    halved = np.square(expected / one - actual / other).sum(axis=-1) / 2
    return np.asarray(np.nan_to_num(halved, nan=1.0))
