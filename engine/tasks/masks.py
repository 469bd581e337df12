"""A class for each pixel. Each class counts alike, so that the background cannot hide a lost object."""

import numpy as np

from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.graph import Array, Graph
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks.blind_spots import chosen_answers, separate_answers
from ruyi.engine.tasks.classes import are_logits, chances, hellinger, regret
from ruyi.engine.tasks.masked_scores import LOGIT_MARGIN
from ruyi.engine.tasks.measures import MASKS, SCORES
from ruyi.engine.tasks.signal import noise_tally
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_SPECK = 0.02
"""A class that covers less of the picture counts for that much less."""
_DECIDED = 0.8
_UNKNOWN_REGRET = 0.5
"""For a model that ends in an arg-max, and so does not say which pixels were near ties."""


class Masks(Task):
    name = "masks"
    measure = MASKS
    mask_margin = LOGIT_MARGIN
    reads_one_picture = True

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._ops = last_ops(graph, graph.outputs[0])
        tensor = self.tensors[0]
        self._indices = "ARG_MAX" in self._ops or (tensor.dtype.kind in "iu" and tensor.quantization is None)

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        if self._indices:
            wanted, found = reference[0].ravel(), candidate[0].ravel()
            changed = wanted != found
            weight = 1.0 if changed.mean() > _SPECK * 5 else _UNKNOWN_REGRET
            tally = mask_tally(wanted, found, changed * weight)
            return Record((tally,), tally.lost / max(tally.total, 1))
        one, other = self._pixels(reference[0], 0), self._pixels(candidate[0], 0)
        logits = are_logits(one, self._ops)
        expected, actual = chances(one, logits), chances(other, logits)
        wanted, best = expected.argmax(axis=1), expected.max(axis=1)
        moved = float(np.abs(expected - actual if logits else one - other).max(axis=1).mean())
        tallies = [
            mask_tally(wanted, actual.argmax(axis=1), regret(expected, actual) / best.clip(1e-6)),
            Tally(SCORES, min(moved, 1), 1),
        ]
        if np.mean(best > _DECIDED) < 0.5:  # A picture or a depth map, perhaps.
            tallies.append(noise_tally(one, other, phrase("the output '{0}'", self.tensors[0].name), fallback=True))
        loss = _distance(expected, actual)
        if self._ops == {"LOGISTIC"} and one.shape[1] > 1:
            return Record(tuple(tallies), loss, answers=separate_answers(self.tensors[0].name, one, other))
        return Record(tuple(tallies), loss, answers=chosen_answers(expected, actual))

    def _loss(self, reference: Outputs, candidate: Outputs) -> float:
        if self._indices:
            return super()._loss(reference, candidate)
        one, other = self._pixels(reference[0], 0), self._pixels(candidate[0], 0)
        logits = are_logits(one, self._ops)
        return _distance(chances(one, logits), chances(other, logits))


def _distance(expected: Array, actual: Array) -> float:
    wanted = expected.argmax(axis=1)
    areas = np.maximum(np.bincount(wanted), _SPECK * len(wanted))
    return float(np.average(hellinger(expected, actual), weights=1 / areas[wanted]))


def mask_tally(wanted: Array, found: Array, costs: Array) -> Tally:
    """One minus the IoU of each class, with each changed pixel at its cost. One class all over shows nothing."""
    classes, numbers = np.unique(np.stack([wanted, found]), return_inverse=True)
    if len(classes) < 2:
        return Tally(MASKS, 0, 0)
    one, other = numbers.reshape(2, -1)
    unions = np.bincount(one, minlength=len(classes)) + np.bincount(other, one != other, len(classes))
    lost = np.bincount(one, costs, len(classes)) + np.bincount(other, costs, len(classes))
    weights = np.minimum(unions / (_SPECK * len(one)), 1)
    return Tally(MASKS, float(weights @ (lost / unions)), float(weights.sum()))
