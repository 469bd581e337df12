"""Changes to a text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Edit(NamedTuple):
    """`text[start:end]` becomes `new`."""

    start: int
    end: int
    new: str


def applied(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for edit in sorted(edits):
        parts += [text[done : edit.start], edit.new]
        done = edit.end
    return "".join([*parts, text[done:]])


def common_length(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters, or lines, they begin with alike."""
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def difference(old: str, new: str) -> list[Edit]:
    """One edit that leaves the common beginning and end alone, and so the cursor too, mostly."""
    if old == new:
        return []
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    return [Edit(head, len(old) - tail, new[head : len(new) - tail])]
