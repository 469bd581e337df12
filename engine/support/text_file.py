"""A text file that is written back as it was found: the same encoding, byte order mark and line ends."""

import difflib
import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.support.encoding import encoding_name, encoding_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.writes import rewriting

LARGEST_FILE = 8 << 20
END_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}

# The last three break a line in Qt's editor too, so they have to be put back as well.
_LINE_END = re.compile("(\r\n|[\r\n\u2029\ufdd0\ufdd1])")
_WRITTEN_AS = {
    "utf-8-sig": ("utf-8",),
    "utf-16": ("utf-16-le", "utf-16-be"),
    "utf-32": ("utf-32-le", "utf-32-be"),
    "gb18030": ("gbk", "gb18030"),  # A GBK file must not gain characters that only its superset has.
}


class ChangedOnDisk(RuyiError):
    """Saving would overwrite what someone else has written."""


class Unencodable(RuyiError):
    """The text has a character that the file's encoding lacks."""


@dataclass(frozen=True)
class TextFile:
    """The file as it was last read or written."""

    path: Path
    text: str = ""
    """With `\\n` line ends."""
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""
    ends: tuple[str, ...] = ()
    """What stands for each `\\n` of `text`."""
    digest: str = ""
    """Of its bytes. Empty for a file that does not exist."""
    chosen: bool = False
    """The user has named the encoding, so it is not guessed when the file is read again."""

    @property
    def usual_end(self) -> str:
        return max(END_NAMES, key=Counter(self.ends).__getitem__)

    @property
    def description(self) -> str:
        encoding = encoding_name(self.encoding) + " BOM" * bool(self.byte_order_mark)
        used = set(self.ends) or {"\n"}
        return f"{encoding} · {'+'.join(name for end, name in END_NAMES.items() if end in used)}"

    def with_encoding(self, encoding: str) -> "TextFile":
        return replace(self, encoding=encoding, byte_order_mark=b"", chosen=True)

    def with_ends(self, end: str) -> "TextFile":
        return replace(self, ends=(end,) * max(len(self.ends), 1))

    def changed_on_disk(self) -> bool:
        """By content: a file that was only touched has not changed, and one that is gone has nothing to lose."""
        return self.path.is_file() and _digest(read_bytes(self.path, allow_empty=True)) != self.digest

    def saved(self, text: str, *, overwrite: bool = False) -> "TextFile":
        """Write `text`, atomically. Lines that are new get the file's usual end."""
        lines = text.split("\n")
        ends = self._ends_for(lines)
        data = self.byte_order_mark + self._encoded(lines, ends)
        if not overwrite and self.changed_on_disk():
            raise ChangedOnDisk("the file has changed on disk", "Reload it, or overwrite it.", self.path)
        if not overwrite and _digest(data) == self.digest and self.path.is_file():
            return replace(self, text=text, ends=ends)  # A new date would only put the results out of date.
        # Replacing a file asks only for its folder's permission, and would put a file in the place of a link.
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise RuyiError("the file is read-only", "Make it writable, or save it under another name.", self.path)
        with rewriting():
            write_bytes(self.path.resolve(), data)
        return replace(self, text=text, ends=ends, digest=_digest(data))

    def _encoded(self, lines: list[str], ends: tuple[str, ...]) -> bytes:
        whole = "".join(line + end for line, end in zip(lines, (*ends, ""), strict=True))
        try:
            return whole.encode(self.encoding)
        except UnicodeEncodeError as error:
            character, line = whole[error.start], len(_LINE_END.findall(whole[: error.start])) + 1
            cause = f"{encoding_name(self.encoding)} cannot hold the character {character!r}"
            raise Unencodable(cause, "Remove it, or save the file as UTF-8.", self.path, line) from None

    def _ends_for(self, lines: list[str]) -> tuple[str, ...]:
        ends = [self.usual_end] * (len(lines) - 1)
        if set(self.ends) - {self.usual_end}:
            for before, after in _paired_lines(self.text.split("\n"), lines):
                if before < len(self.ends) and after < len(ends):
                    ends[after] = self.ends[before]
            for index in range(len(ends) - 1):
                if ends[index] == "\r" and not lines[index + 1] and ends[index + 1] == "\n":
                    ends[index + 1] = "\r"  # Together they would read as one line end.
        return tuple(ends)


def open_text_file(path: Path, chosen: str = "") -> TextFile:
    """In the `chosen` encoding, or else in the one that it seems to have."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise RuyiError(f"the file is over {LARGEST_FILE >> 20} MB", "Open it in another editor.", path)
    data = read_bytes(path, allow_empty=True)
    # Latin-1 gives every byte back, whatever it meant.
    guess = encoding_of(data, overridable=path.suffix.lower() not in {".toml", ".py"}) or "latin-1"
    marked = guess in {"utf-8-sig", "utf-16", "utf-32"}
    for encoding in [chosen] if chosen and not marked else [*_WRITTEN_AS.get(guess, (guess,)), "latin-1"]:
        with suppress(UnicodeError):
            mark = "\ufeff".encode(encoding) if marked else b""
            text = data.removeprefix(mark).decode(encoding)
            if "\0" not in text and mark + text.encode(encoding) == data:
                lines, ends = (parts := _LINE_END.split(text))[::2], tuple(parts[1::2])
                return TextFile(path, "\n".join(lines), encoding, mark, ends, _digest(data), encoding == chosen)
    if chosen:
        raise RuyiError(f"this is not {encoding_name(chosen)} text", "Choose another encoding.", path)
    raise RuyiError("this is not a text file", "Check that it is the right file.", path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _paired_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Which old line each new one is, or took the place of."""
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    pairs = [(index, index) for index in range(head)]
    pairs += [(len(old) - back, len(new) - back) for back in range(1, tail + 1)]
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        pairs += zip(range(head + old_start, head + old_end), range(head + new_start, head + new_end), strict=False)
    return pairs


def common_length(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters, or lines, they begin with alike."""
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
