"""Sharing out trials: work that has a compiled run, and then some Python that judges its result.

Two threads that judge at once pass the GIL to and fro at every NumPy call, and each takes three times as long. So
results wait in a queue, and one thread judges them while the others go on running.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Generic, NamedTuple, TypeVar

from ruyi.engine.dataset import cores
from ruyi.engine.dataset.cores import SECONDS_BETWEEN_REPORTS, Crew
from ruyi.engine.kernels.threads import one_blas_thread, taking
from ruyi.engine.support.progress import Progress, no_progress

T = TypeVar("T")
R = TypeVar("R")
U = TypeVar("U")
W = TypeVar("W")


class Sharing(NamedTuple):
    most_threads: int
    in_a_row: int
    """A run pushes Python's own code out of the cache, so up to so many results gather before they are judged."""


def map_trials(
    crew: Crew[W],
    first: W,
    run: Callable[[W, T], U],
    judge: Callable[[W, T, U], R],
    items: Sequence[T],
    sharing: Sharing,
    progress: Progress = no_progress,
) -> list[R]:
    """As `Crew.map`. The member that judges a result need not be the one that made it."""
    threads = max(min(cores.core_count(), sharing.most_threads, len(items)), 1)
    queue = _Queue(run, judge, items, sharing.in_a_row, threads)
    executor, enlist = cores.thread_pool(threads, "ruyi-trials"), crew.enlisting(first)
    try:
        progress("", 0, len(items))
        working = {executor.submit(lambda: queue.work(enlist())) for _ in range(threads)}
        while working:
            ended, working = wait(working, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
            for future in ended:
                future.result()
            progress("", len(queue.judged), len(items))
    finally:
        queue.drop()
        executor.shutdown()
    return [queue.judged[place] for place in range(len(items))]


class _Queue(Generic[W, T, U, R]):
    def __init__(
        self, run: Callable[[W, T], U], judge: Callable[[W, T, U], R], items: Sequence[T], in_a_row: int, threads: int
    ) -> None:
        self._run, self._judge, self._in_a_row, self._threads = run, judge, in_a_row, threads
        self._coming, self._results = deque(enumerate(items)), deque[tuple[int, T, U]]()
        self._judging = threading.Lock()
        self.judged: dict[int, R] = {}

    @one_blas_thread()
    def work(self, own: W) -> None:
        for place, item in taking(self._coming):
            self._results.append((place, item, self._run(own, item)))
            # Fewer gather towards the end, so that the cores finish together.
            if len(self._results) < min(self._in_a_row, len(self._coming)):
                continue
            if self._judging.acquire(blocking=False):
                try:
                    self._judge_all(own)
                finally:
                    self._judging.release()
            elif len(self._results) >= self._in_a_row * self._threads:  # One judge cannot keep up.
                self._judge_all(own)
        self._judge_all(own)

    def drop(self) -> None:
        self._coming.clear()
        self._results.clear()

    def _judge_all(self, own: W) -> None:
        for place, item, result in taking(self._results):
            self.judged[place] = self._judge(own, item, result)
