"""Changes to a text, and the searches that lead to them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ruyi.engine.support.errors import RuyiError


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


@dataclass(frozen=True)
class Search:
    query: str
    match_case: bool = False
    whole_words: bool = False
    regex: bool = False

    def matches(self, text: str) -> list[re.Match[str]]:
        pattern = self.query if self.regex else re.escape(self.query)
        pattern = rf"(?<!\w)(?:{pattern})(?!\w)" if self.whole_words else pattern
        try:
            compiled = re.compile(pattern, re.MULTILINE | (re.NOFLAG if self.match_case else re.IGNORECASE))
        except (re.error, OverflowError, RecursionError) as error:
            raise RuyiError(f"this is not a regular expression: {error}") from None
        return list(compiled.finditer(text)) if self.query else []

    def replacing(self, match: re.Match[str], new: str) -> Edit:
        """Only with a regular expression does `new` have escapes, such as `\\1` for a group."""
        try:
            return Edit(*match.span(), match.expand(new) if self.regex else new)
        except (re.error, IndexError) as error:
            raise RuyiError(f"the replacement is faulty: {error}") from None
