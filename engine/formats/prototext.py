"""Protobuf's text form, read without a schema so that any fork's fields survive, and with every field's place."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text

MAX_DEPTH = 64

_TOKEN = re.compile(
    r"""(?P<skip>(?:\s|\ufeff|\#[^\n]*)+)
    |(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    |(?P<word>[A-Za-z0-9_.+-]+)
    |(?P<mark>[{}<>\[\]:,;])
    |(?P<stray>.)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"\\": b"\\", b'"': b'"', b"'": b"'"}
_CLOSERS = {"{": "}", "<": ">"}
_FLAGS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Span(NamedTuple):
    """`text[start:end]`, which begins at this line and column. Both count from 1."""

    start: int
    end: int
    line: int
    column: int


@dataclass(eq=False)
class Field:
    """One value. Each item of a `[list]` is a field of its own, and they share the list's `span`."""

    name: str
    value: "str | Message"
    span: Span
    """From the name to the end of the value."""
    value_span: Span
    """With its quotes or braces."""
    quoted: bool = False


@dataclass(eq=False)
class Message:
    """Where a field is given twice, the getters for one value take the last. Bad values raise `RuyiError`."""

    span: Span
    path: Path | None = None
    fields: list[Field] = field(default_factory=list)
    _asked: set[str] = field(default_factory=set, repr=False)

    def __contains__(self, name: str) -> bool:
        return any(found.name == name for found in self.fields)

    def find(self, name: str) -> list[Field]:
        self._asked.add(name)
        return [found for found in self.fields if found.name == name]

    def unread(self) -> list[Field]:
        """The fields that nobody has asked for: misspelt, or from a fork."""
        return [found for found in self.fields if found.name not in self._asked]

    def messages(self, name: str) -> list["Message"]:
        blocks = []
        for found in self.find(name):
            if not isinstance(found.value, Message):
                raise self._wrong(found, "a block in braces")
            blocks.append(found.value)
        return blocks

    def message(self, name: str) -> "Message":
        """An empty message where there is none."""
        blocks = self.messages(name)
        return blocks[-1] if blocks else Message(self.span, self.path)

    def texts(self, name: str) -> list[str]:
        return [self._text(found) for found in self.find(name)]

    def text(self, name: str, default: str = "") -> str:
        return [default, *self.texts(name)][-1]

    def numbers(self, name: str) -> list[float]:
        return [self._number(found) for found in self.find(name)]

    def number(self, name: str, default: float | None = None) -> float:
        """Without a default the field is required."""
        values = self.numbers(name)
        return values[-1] if values else self._default(name, default)

    def integers(self, name: str) -> list[int]:
        values = self.numbers(name)
        for found, value in zip(self.find(name), values, strict=True):
            if not value.is_integer() or abs(value) > 2**53:
                raise self._wrong(found, "a whole number")
        return [int(value) for value in values]

    def integer(self, name: str, default: int | None = None) -> int:
        """Without a default the field is required."""
        values = self.integers(name)
        return values[-1] if values else int(self._default(name, default))

    def flag(self, name: str, default: bool = False) -> bool:
        for found in self.find(name):
            if self._text(found).lower() not in _FLAGS:
                raise self._wrong(found, "true or false")
            default = _FLAGS[self._text(found).lower()]
        return default

    def choice(self, name: str, words: Collection[str], default: str) -> str:
        """An enum, given by word or by its position in `words`."""
        known = {str(number): word for number, word in enumerate(words)} | {word: word for word in words}
        for found in self.find(name):
            if self._text(found).upper() not in known:
                raise self._wrong(found, f"one of {', '.join(words)}")
            default = known[self._text(found).upper()]
        return default

    def plain(self) -> dict[str, Any]:
        """As JSON values. A repeated field becomes a list."""
        grouped: dict[str, list[Any]] = {}
        for found in self.fields:
            grouped.setdefault(found.name, []).append(_plain(found))
        return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}

    def _default(self, name: str, default: float | None) -> float:
        if default is None:
            raise RuyiError(f"'{name}' is missing from this block", "Add it.", self.path, self.span.line)
        return default

    def _text(self, found: Field) -> str:
        if isinstance(found.value, Message):
            raise self._wrong(found, "a single value")
        return found.value

    def _number(self, found: Field) -> float:
        value = _to_number(self._text(found))
        if value is None:
            raise self._wrong(found, "a number")
        return value

    def _wrong(self, found: Field, wanted: str) -> RuyiError:
        given = "a block" if isinstance(found.value, Message) else repr(found.value[:40])
        return RuyiError(f"'{found.name}' is {given}", f"Make it {wanted}.", self.path, found.value_span.line)


def _to_number(word: str) -> float | None:
    try:
        if word.lower().lstrip("+-").startswith("0x"):
            return float(int(word, 16))
        return float(re.sub(r"(?<=[\d.])[fF]$", "", word))
    except (ValueError, OverflowError):
        return None


def _plain(found: Field) -> Any:
    if isinstance(found.value, Message):
        return found.value.plain()
    number = None if found.quoted else _to_number(found.value)
    if number is not None and math.isfinite(number):
        return int(number) if found.value.lstrip("+-").isdigit() else number
    return found.value if found.quoted else {"true": True, "false": False}.get(found.value.lower(), found.value)


def read_prototext(path: Path, stray_braces: list[Span] | None = None) -> Message:
    """Spans index the text that `read_text` gives for the file."""
    return parse_prototext(read_text(path), path, stray_braces)


def parse_prototext(text: str, path: Path | None = None, stray_braces: list[Span] | None = None) -> Message:
    """A brace that closes nothing is an error, unless there is a `stray_braces` list to note it in."""
    root = Message(Span(0, len(text), 1, 1), path)
    _Parser(text, path, stray_braces).fill(root, None, 0)
    return root


class _Token(NamedTuple):
    kind: str
    """`word`, `string`, `stray`, `end`, or the punctuation mark itself."""
    text: str
    span: Span


def _tokens(text: str) -> Iterator[_Token]:
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        word, start = match.group(), match.start()
        if match.lastgroup != "skip":
            kind = word if match.lastgroup == "mark" else str(match.lastgroup)
            yield _Token(kind, word, Span(start, match.end(), line, start - line_start + 1))
        elif "\n" in word:
            line += word.count("\n")
            line_start = start + word.rindex("\n") + 1
    yield _Token("end", "", Span(len(text), len(text), line, len(text) - line_start + 1))


def _unescape(literal: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        code = match.group(1)
        if code[0] in b"01234567":
            return bytes([int(code, 8) & 0xFF])
        if len(code) > 1:
            return bytes([int(code[1:], 16)])
        # Any other backslash is part of a Windows path.
        return _ESCAPED.get(code, match.group())

    return _ESCAPE.sub(byte, literal[1:-1].encode("utf-8", "replace")).decode("utf-8", "replace")


class _Parser:
    def __init__(self, text: str, path: Path | None, stray_braces: list[Span] | None) -> None:
        self._path = path
        self._stray_braces = stray_braces
        self._tokens = _tokens(text)
        self._next = self._last = next(self._tokens)

    def fill(self, message: Message, opener: _Token | None, depth: int) -> None:
        closer = _CLOSERS[opener.kind] if opener else "end"
        while not self._accept(closer):
            if opener and self._next.kind == "end":
                cause = f"the '{opener.text}' at column {opener.span.column} is never closed"
                raise RuyiError(cause, f"Add the missing '{closer}'.", self._path, opener.span.line)
            if not opener and self._stray_braces is not None and self._accept("}"):
                self._stray_braces.append(self._last.span)
                continue
            if self._next.kind != "word" or not self._next.text.isidentifier():
                raise self._unexpected("a field's name")
            message.fields += self._fields(self._take(), depth)
            if not self._accept(","):
                self._accept(";")

    def _fields(self, name: _Token, depth: int) -> list[Field]:
        if not self._accept(":") and self._next.kind not in {*_CLOSERS, "["}:
            raise self._unexpected(f"':' or '{{' after '{name.text[:40]}'")
        if self._accept("["):
            fields = []
            while not self._accept("]"):
                fields.append(self._value(name, depth))
                if not self._accept(",") and self._next.kind != "]":
                    raise self._unexpected("',' or ']'")
        else:
            fields = [self._value(name, depth)]
        for found in fields:
            found.span = self._since(name)
        return fields

    def _value(self, name: _Token, depth: int) -> Field:
        if self._next.kind not in {"word", "string", *_CLOSERS}:
            raise self._unexpected(f"a value for '{name.text[:40]}'")
        first = self._take()
        if first.kind == "word":
            return Field(name.text, first.text, name.span, first.span)
        if first.kind == "string":
            parts = [first.text]
            while self._next.kind == "string":
                parts.append(self._take().text)
            return Field(name.text, "".join(map(_unescape, parts)), name.span, self._since(first), quoted=True)
        if depth >= MAX_DEPTH:
            cause = f"blocks are nested more than {MAX_DEPTH} deep"
            raise RuyiError(cause, "Look for missing closing braces above.", self._path, first.span.line)
        block = Message(first.span, self._path)
        self.fill(block, first, depth + 1)
        block.span = self._since(first)
        return Field(name.text, block, name.span, block.span)

    def _since(self, first: _Token) -> Span:
        return first.span._replace(end=self._last.span.end)

    def _take(self) -> _Token:
        self._last, self._next = self._next, next(self._tokens, self._next)
        return self._last

    def _accept(self, kind: str) -> bool:
        return self._next.kind == kind and bool(self._take())

    def _unexpected(self, wanted: str) -> RuyiError:
        token = self._next
        found = "the end of the file" if token.kind == "end" else repr(token.text[:40])
        hint = "The file seems to be cut off: copy it again." if token.kind == "end" else "Correct the text there."
        if token.kind == "stray":
            hint = "Close the quote on the same line." if token.text in "\"'" else "Use plain ASCII punctuation."
        cause = f"expected {wanted} at column {token.span.column}, but found {found}"
        return RuyiError(cause, hint, self._path, token.span.line)
