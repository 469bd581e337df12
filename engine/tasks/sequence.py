"""Text or speech, read from one row of scores for each step as CTC does."""

import numpy as np

from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks.classes import are_logits, chances, hellinger, regret
from ruyi.engine.tasks.masked_scores import LOGIT_MARGIN
from ruyi.engine.tasks.measures import SCORES, SYMBOLS
from ruyi.engine.tasks.signal import noise_tally
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_TIE = 0.1
_DECIDED = 0.5


class SymbolSequence(Task):
    name = "sequence"
    measure = SYMBOLS
    mask_margin = LOGIT_MARGIN

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._ops = last_ops(graph, graph.outputs[0])

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        one, other = (self._steps(side[0]) for side in (reference, candidate))
        logits = are_logits(one, self._ops)
        expected, actual = chances(one, logits), chances(other, logits)
        # Frameworks put the blank first or last, and it is the commonest symbol.
        blank = 0 if expected[:, 0].sum() >= expected[:, -1].sum() else expected.shape[1] - 1
        best = expected.argmax(axis=1)
        tied = regret(expected, actual) < _TIE * expected.max(axis=1)
        wanted, read = collapse(best, blank), collapse(np.where(tied, best, actual.argmax(axis=1)), blank)
        length = max(len(wanted), len(read))
        moved = float(np.abs(expected - actual).max(axis=1).mean())
        tallies = [Tally(SYMBOLS, edit_distance(wanted, read), length), Tally(SCORES, min(moved, 1), 1)]
        if np.median(expected.max(axis=1)) < _DECIDED:  # No reader is so unsure of most steps.
            tallies.append(noise_tally(one, other, phrase("the output '{0}'", self.tensors[0].name), fallback=True))
        return Record(tuple(tallies), float(hellinger(expected, actual).sum()) / max(len(wanted), len(best) / 4))

    def _steps(self, array: Array) -> Array:
        source = self.tensors[0].to_source(array)
        return source.reshape(-1, (squeezed(source.shape) or (1,))[-1])


def collapse(path: Array, blank: int) -> list[int]:
    """Without repeats and blanks."""
    return [int(symbol) for symbol in path[np.diff(path, prepend=-1) != 0] if symbol != blank]


def edit_distance(one: list[int], other: list[int]) -> int:
    places = np.arange(len(other) + 1)
    row = places
    for done, symbol in enumerate(one, 1):
        row = np.append(done, np.minimum(row[1:] + 1, row[:-1] + np.not_equal(other, symbol)))
        row = np.minimum.accumulate(row - places) + places
    return int(row[-1])
