"""Using as many cores as the interpreter was given, and no more."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from ruyi.engine.graph import Array

T = TypeVar("T")

_MACS_WORTH_A_THREAD = 4_000_000


def taking(shared: deque[T]) -> Iterator[T]:
    """Its items until it is empty, while other threads take from it too."""
    while True:
        try:
            item = shared.popleft()
        except IndexError:
            return
        yield item


def share(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on parts of `range(count)`, in this thread and others.

    Each takes the next part when it is free, so a thread that is slow to wake holds nobody up.
    """
    if min(threads, count) <= 1:
        work(0, count)
        return
    parts = min(2 * threads, count)
    waiting = deque(pairwise(count * part // parts for part in range(parts + 1)))

    def take_parts() -> None:
        for start, stop in taking(waiting):
            work(start, stop)

    others = [_pool(os.getpid()).submit(take_parts) for _ in range(min(threads, parts) - 1)]
    try:
        take_parts()
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def matmul(left: Array, right: Array, threads: int = 1) -> Array:
    """`left @ right`, with its rows shared among threads. BLAS starts none of its own."""
    shape = *np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1]
    result = np.empty(shape, np.result_type(left, right))

    def multiply(start: int, stop: int) -> None:
        with np.errstate(all="ignore"):
            np.matmul(left[..., start:stop, :], right, out=result[..., start:stop, :])

    with one_blas_thread():
        share(multiply, shape[-2], min(threads, result.size * left.shape[-1] // _MACS_WORTH_A_THREAD))
    return result


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a user's fork."""
    return ThreadPoolExecutor(thread_name_prefix="ruyi-kernel")


class _BlasLimit:
    """BLAS has one thread count for the whole process, so the first caller in sets it and the last out restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._before: list[int] = []

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        with self._lock:
            if self._callers == 0:
                self._before = [library.get_num_threads() for library in _blas_libraries()]
                for library in _blas_libraries():
                    _set_threads(library, 1)
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    for library, count in zip(_blas_libraries(), self._before, strict=True):
                        _set_threads(library, count)


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # Newer threadpoolctl would ignore every other thread for as long as this one lives.
    if release := getattr(library, "clear_controlling_thread", None):
        release()


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


one_blas_thread = _BlasLimit().on_one_thread
"""Beside threads of Ruyi's own, BLAS's would spin on the cores that those need."""
