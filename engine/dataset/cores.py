"""Doing independent pieces of work, such as trials, on every core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ruyi.engine.support.progress import Progress, no_progress

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 16
SECONDS_BETWEEN_REPORTS = 0.1


def core_count() -> int:
    """The cores that this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def map_on_cores(
    start: Callable[[], Callable[[T], R]], items: Sequence[T], what: str = "", progress: Progress = no_progress
) -> list[R]:
    """The result for each item, in order. Each thread calls `start` once, for a function that is its own alone.

    Progress is reported from the calling thread. An error or Cancel drops the items that have not begun.
    """
    own = threading.local()

    def run(item: T) -> R:
        if not hasattr(own, "work"):
            own.work = start()
        result: R = own.work(item)
        return result

    executor = ThreadPoolExecutor(min(core_count(), MOST_THREADS), thread_name_prefix="ruyi-trials")
    try:
        futures, results = [executor.submit(run, item) for item in items], list[R]()
        while len(results) < len(futures):
            progress(what, len(results), len(futures))
            if wait([futures[len(results)]], SECONDS_BETWEEN_REPORTS).done:
                results.append(futures[len(results)].result())
        return results
    finally:
        executor.shutdown(cancel_futures=True)
