"""How long work reports itself and is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (what, done, total); a total of 0 means unknown. It stops the work by raising `Cancelled`."""


class Cancelled(Exception):
    """The user stopped the work."""


def no_progress(what: str, done: int, total: int) -> None:
    """The default `Progress`."""
