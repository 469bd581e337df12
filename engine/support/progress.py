"""How long work reports itself and is stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Progress = Callable[[str, int, int], None]
"""Called with (what, done, total); a total of 0 means unknown. It stops the work by raising `Cancelled`."""
Part = TypeVar("Part")

SECONDS_FOR_THE_GIL = 0.0005
"""For `sys.setswitchinterval`. By default a thread that is back from a kernel may wait 5 ms for another."""

_watcher: ContextVar[Callable[[object], None] | None] = ContextVar("watcher", default=None)
_SECONDS_BETWEEN_CONVERSIONS = 1.0
_REST_PER_CONVERSION = 10


class Cancelled(Exception):
    """The user stopped the work."""


def no_progress(what: str, done: int, total: int) -> None:
    """The default `Progress`."""


def so_far(result: object) -> None:
    """Offer what there is of a result to whoever watches this thread's work. It must not be changed afterwards."""
    if (watcher := _watcher.get()) is not None:
        watcher(result)


@contextmanager
def watching(watcher: Callable[[object], None] | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def so_far_as(kind: type[Part], convert: Callable[[Part], object]) -> Iterator[None]:
    """Pass on offers of this kind, converted, but so seldom that converting takes a tenth of the time at most."""
    outer, due = _watcher.get(), time.monotonic() + _SECONDS_BETWEEN_CONVERSIONS

    def pass_on(part: object) -> None:
        nonlocal due
        if outer is not None and isinstance(part, kind) and (start := time.monotonic()) >= due:
            outer(convert(part))
            now = time.monotonic()
            due = now + max(_SECONDS_BETWEEN_CONVERSIONS, _REST_PER_CONVERSION * (now - start))

    with watching(pass_on if outer else None):
        yield


@contextmanager
def passing_on(kind: type) -> Iterator[None]:
    """Pass on every offer of this kind, and none of those that the work's own parts make."""
    outer = _watcher.get()
    with watching(lambda part: outer(part) if outer is not None and isinstance(part, kind) else None):
        yield
