"""How long a diagnosis may take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ruyi.engine.analysis.work import run_work
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

USUAL_SECONDS = 30.0


class Budget:
    """Work is planned from the models' sizes, so that every machine does the same until the clock cuts it short."""

    def __init__(self, seconds: float = USUAL_SECONDS, *, judges_all: bool = False) -> None:
        self.seconds, self._start = seconds, time.monotonic()
        self.judges_all = judges_all
        """Unless it is broken, the verdict is of every sample, however long that takes."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        since = time.monotonic()
        yield
        self._start += time.monotonic() - since

    def has_spent(self, share: float = 1.0) -> bool:
        return time.monotonic() - self._start > share * self.seconds

    def affords(self, share: float, runs: float, *models: Model) -> int:
        """How many pieces of work fit in this share of it, where each takes `runs` runs of all these models."""
        piece = runs * sum(map(run_work, models)) / 1e9
        return max(int(min(share * self.seconds / piece, 2**31)), 1)

    def note(self, left_out: str) -> Problem:
        message = phrase("to stay within {0:g} s, {1}", self.seconds, left_out)
        return Problem("note", message, phrase("A larger time budget lets it do more."), cause="budget")
