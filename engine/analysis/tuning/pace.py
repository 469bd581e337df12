"""One count of progress for all of tuning's steps, from which the time that is left can be told."""

from collections.abc import Mapping

from ruyi.engine.support.heap import release_freed_memory
from ruyi.engine.support.progress import Progress

_TOTAL = 1000


class Pace:
    """Only a stage's main loop moves the count. Its other work shows its name, and can be cancelled."""

    def __init__(self, progress: Progress, weights: Mapping[str, float]) -> None:
        self._progress, self._weights = progress, weights
        self._start = self._length = self._done = 0.0

    def begin(self, stage: str) -> None:
        release_freed_memory()
        if stage not in self._weights:
            return
        stages, whole = list(self._weights), sum(self._weights.values())
        self._start = sum(self._weights[earlier] for earlier in stages[: stages.index(stage)]) / whole
        self._length, self._done = self._weights[stage] / whole, max(self._done, self._start)

    def aside(self, what: str, done: int, total: int) -> None:
        self._progress(what, max(int(self._done * _TOTAL), 1), _TOTAL)

    def main(self, what: str, done: int, total: int) -> None:
        self._done = max(self._done, self._start + self._length * done / max(total, 1))
        self.aside(what, done, total)

    def stop(self) -> None:
        """After Cancel, what remains to be done must not be interrupted."""
        self._progress = lambda what, done, total: None
