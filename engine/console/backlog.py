"""Output on its way to the screen, and the places in files that it names."""

import re
import threading
from collections import deque
from typing import NamedTuple

_MOST_CHARACTERS = 400_000
_LONGEST_LINE = 2000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f]")
# Python's tracebacks and fault handler; then compilers, warnings and Ruyi's own messages.
_PLACE = re.compile(
    r'File "(?P<quoted>[^"<>]+)", line (?P<line>\d{1,9})'
    r"|^(?:[\w.]+Error: |\s+)?(?P<bare>(?:[A-Za-z]:)?[^:<>\"]+\.\w+):(?P<row>\d{1,9})(?=[:\s]|$)"
)


class SourceLine(NamedTuple):
    """`line_of_output[start:end]` names this line of this file."""

    start: int
    end: int
    file: str
    line: int


def place_in(line: str) -> SourceLine | None:
    if not (found := _PLACE.search(line[:500])):
        return None
    start = found.start() if found["quoted"] else found.start("bare")
    return SourceLine(start, found.end(), found["quoted"] or found["bare"], int(found["line"] or found["row"]))


class Backlog:
    """Any thread writes, and the screen takes a little at a time. In a flood the oldest text is left out."""

    def __init__(self) -> None:
        self._pieces: deque[tuple[str, str]] = deque()
        self._size = 0
        self._lost_lines = 0
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def write(self, text: str, kind: str = "") -> None:
        """`kind` says how to show it."""
        with self._lock:
            if text:
                if self._pieces and self._pieces[-1][1] == kind and len(self._pieces[-1][0]) < _LONGEST_LINE:
                    self._size -= len(self._pieces[-1][0])
                    text = self._pieces.pop()[0] + text
                self._lost_lines += text.count("\n", 0, max(len(text) - _MOST_CHARACTERS, 0))
                text = text[-_MOST_CHARACTERS:]
                self._pieces += ((text[at : at + _LONGEST_LINE], kind) for at in range(0, len(text), _LONGEST_LINE))
                self._size += len(text)
            while self._size > _MOST_CHARACTERS:
                self._lost_lines += self._pop()[0].count("\n")

    def take(self, lines: int) -> tuple[int, list[tuple[str, str]]]:
        """How many lines were left out, and about this many more lines, each piece with its kind."""
        taken = []
        with self._lock:
            lost, self._lost_lines = self._lost_lines, 0
            while self._pieces and lines > 0:
                text, kind = self._pop()
                taken.append((_ESCAPES.sub("", text), kind))
                lines -= text.count("\n") + len(text) // 100 + 1
        return lost, taken

    def _pop(self) -> tuple[str, str]:
        self._size -= len(self._pieces[0][0])
        return self._pieces.popleft()
