"""Telling glibc how to keep memory. Other C libraries are left as they are."""

import ctypes
import sys
from functools import cache

_M_ARENA_MAX = -8


@cache
def share_one_heap() -> None:
    """With a heap for each thread, what one step of a job has freed is of no use to the threads of the next.

    It must come before the threads start: a heap that one has opened is handed on to later ones.
    """
    _call("mallopt", _M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """glibc keeps what one stage has freed, in pieces that the next cannot use."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
