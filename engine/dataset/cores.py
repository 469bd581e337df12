"""Doing independent pieces of work on every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count, islice
from typing import Generic, TypeVar

from ruyi.engine.kernels.threads import one_blas_thread
from ruyi.engine.support.heap import share_one_heap
from ruyi.engine.support.progress import Progress, no_progress

T = TypeVar("T")
R = TypeVar("R")
W = TypeVar("W")

MOST_THREADS = 16
SECONDS_BETWEEN_REPORTS = 0.1


def core_count() -> int:
    """The cores that this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def thread_pool(threads: int, name: str) -> ThreadPoolExecutor:
    share_one_heap()
    return ThreadPoolExecutor(threads, name)


def map_on_cores(
    start: Callable[[], Callable[[T], R]], items: Sequence[T], what: str = "", progress: Progress = no_progress
) -> list[R]:
    """The result for each item, in order. Each thread calls `start` once, for a function that is its own alone.

    Progress is reported from the calling thread. An error or Cancel drops the items that have not begun.
    """
    return list(_each_on_cores(start, items, lambda done: progress(what, done, len(items)), MOST_THREADS, len(items)))


def _each_on_cores(
    start: Callable[[], Callable[[T], R]], items: Iterable[T], report: Callable[[int], None], threads: int, ahead: int
) -> Iterator[R]:
    """As `map_on_cores`, taking only so many items `ahead` of the result that is given next."""
    own = threading.local()

    def run(item: T) -> R:
        if not hasattr(own, "work"):
            own.work = start()
        with one_blas_thread():
            result: R = own.work(item)
        return result

    executor = thread_pool(min(core_count(), threads), "ruyi-trials")
    try:
        coming = (executor.submit(run, item) for item in items)
        futures, done = deque(islice(coming, ahead)), 0
        while futures:
            report(done)
            if wait([futures[0]], SECONDS_BETWEEN_REPORTS).done:
                futures.extend(islice(coming, 1))
                yield futures.popleft().result()
                done += 1
    finally:
        executor.shutdown(cancel_futures=True)


class Crew(Generic[W]):
    """Copies of something that only one thread may use, kept from one `map` to the next. One thread may call it."""

    def __init__(self, copy: Callable[[W], W]) -> None:
        self._copy = copy
        self._copies: dict[int, W] = {}

    def map(self, first: W, work: Callable[[W, T], R], items: Sequence[T], progress: Progress = no_progress) -> list[R]:
        """One thread works with `first` itself."""
        return map_on_cores(self._starter(first, work), items, progress=progress)

    def each(
        self, first: W, work: Callable[[W, T], R], items: Iterable[T], report: Callable[[int], None], threads: int
    ) -> Iterator[R]:
        """For items or results that take too much memory to be held all at once."""
        threads = min(core_count(), MOST_THREADS, threads)
        return _each_on_cores(self._starter(first, work), items, report, threads, 2 * threads)

    def enlisting(self, first: W) -> Callable[[], W]:
        """Each thread calls it once, for its member."""
        numbers = count()

        def enlist() -> W:
            if (number := next(numbers)) and number not in self._copies:
                self._copies[number] = self._copy(first)
            return self._copies[number] if number else first

        return enlist

    def _starter(self, first: W, work: Callable[[W, T], R]) -> Callable[[], Callable[[T], R]]:
        enlist = self.enlisting(first)
        return lambda: partial(work, enlist())


def shares(items: Sequence[T]) -> list[Sequence[T]]:
    """One run of the items for each core, in order."""
    size = max(-(-len(items) // min(core_count(), MOST_THREADS)), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
