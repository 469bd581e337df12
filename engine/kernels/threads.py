"""Using as many cores as the interpreter was given, and no more."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ruyi.engine.graph import Array

_MACS_WORTH_A_THREAD = 4_000_000


def share(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on even parts of `range(count)`, one of them in this thread."""
    parts = min(threads, count)
    if parts <= 1:
        work(0, count)
        return
    pool = _pool(os.getpid())
    others = [pool.submit(work, count * part // parts, count * (part + 1) // parts) for part in range(1, parts)]
    try:
        work(0, count // parts)
    finally:
        wait(others)
    for other in others:
        other.result()


def matmul(left: Array, right: Array, threads: int = 1) -> Array:
    """`left @ right`, with its rows shared among threads. BLAS starts none of its own."""
    shape = *np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1]
    result = np.empty(shape, np.result_type(left, right))

    def multiply(start: int, stop: int) -> None:
        with np.errstate(all="ignore"):
            np.matmul(left[..., start:stop, :], right, out=result[..., start:stop, :])

    with _BLAS.on_one_thread():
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
                    library.set_num_threads(1)
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    for library, count in zip(_blas_libraries(), self._before, strict=True):
                        library.set_num_threads(count)


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


_BLAS = _BlasLimit()
