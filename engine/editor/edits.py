"""Changes to a text."""

from collections.abc import Iterable
from typing import NamedTuple

from ruyi.engine.support.text_file import common_length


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


def difference(old: str, new: str) -> list[Edit]:
    """One edit that leaves the common beginning and end alone, and so the cursor too, mostly."""
    if old == new:
        return []
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    return [Edit(head, len(old) - tail, new[head : len(new) - tail])]
