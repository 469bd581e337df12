"""The languages that the editor knows. They are read a line at a time, so only lines in view cost anything."""

import builtins
import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_LONGEST_LINE = 2000
_STRING = r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?"""
_NUMBER = r"(?<![\w.])(?:0[xX][\da-fA-F]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFuUlLj]*(?!\w)"
_TRIPLE_QUOTES = {'"""': ('"""', "string"), "'''": ("'''", "string")}
_C_KEYWORDS = (
    "auto break case catch class const constexpr continue default delete do else enum extern false for goto if inline "
    "namespace new nullptr NULL private public restrict return sizeof static struct switch template this throw true "
    "try typedef typename union using volatile while"
)


class Token(NamedTuple):
    start: int
    end: int
    kind: str
    """`comment`, `string`, `number`, `keyword` or `name`."""


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    rules: tuple[tuple[str, str], ...] = ()
    """A kind of token and its pattern. The earliest match wins, and then the first rule."""
    comment: str = ""
    indent: int = 4
    openers: str = ""
    """After a line that ends in one of these, the next is indented."""
    blocks: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """What opens a token that may span lines -> what closes it, and its kind."""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        opener = "|".join(map(re.escape, self.blocks)) or "(?!)"
        return re.compile("|".join(f"({pattern})" for pattern in (opener, *(rule for _, rule in self.rules))))

    def tokens(self, line: str, inside: str = "") -> tuple[list[Token], str]:
        """`inside` is the opener of a block that the line starts in. So is the second result, for the next line."""
        found, start, position = [], 0, 0
        while position < _LONGEST_LINE:
            if inside:
                closer, kind = self.blocks[inside]
                end = line.find(closer, position)
                position = len(line) if end < 0 else end + len(closer)
                found.append(Token(start, position, kind))
                if end < 0:
                    break
                inside = ""
            if not (match := self._pattern.search(line, position, _LONGEST_LINE)) or not match.lastindex:
                break
            start, position = match.span()
            if match.lastindex == 1:
                inside = match.group()
            else:
                found.append(Token(start, position, self.rules[match.lastindex - 2][0]))
        return found, inside

    def inside_after(self, line: str, inside: str) -> str:
        marks = [self.blocks[inside][0]] if inside else self.blocks
        return self.tokens(line, inside)[1] if any(mark in line for mark in marks) else inside


def _words(words: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(words)})\b"


PLAIN = Language("Text")
PROTOTXT = Language(
    "Prototxt",
    (
        ("comment", "#.*"),
        ("string", _STRING),
        ("keyword", r"\b[A-Za-z_]\w*(?=\s*:?\s*[{<])"),
        ("name", r"\b[A-Za-z_]\w*(?=\s*:)"),
        ("number", rf"{_NUMBER}|\b(?:true|false|[A-Z][A-Z_\d]+)\b"),
    ),
    "#",
    2,
    "{",
)
CFG = Language(
    "Mapper configuration",
    (
        ("comment", r"^\s*//.*|(?<!\S)(?:[#;]|//\s).*"),
        ("name", r"^\s*[\[【［]\s*\w+\s*[\]】］]"),
        ("number", r"(?<!\S)(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|null|RGB|BGR)(?!\S)"),
    ),
    "#",
)
TOML = Language(
    "TOML",
    (
        ("comment", "#.*"),
        ("string", r""""(?:[^"\\]|\\.)*"?|'[^']*'?"""),
        ("keyword", r"^\s*\[[^,#=]*\](?=\s*(?:#|$))"),
        ("name", r"(?<![\w.-])[\w.-]+(?=\s*=)"),
        ("number", rf"{_NUMBER}|\b(?:true|false|inf|nan)\b"),
    ),
    "#",
    4,
    "[",
    _TRIPLE_QUOTES,
)
PYTHON = Language(
    "Python",
    (
        ("comment", "#.*"),
        ("string", _STRING),
        ("keyword", _words(keyword.kwlist)),
        ("name", rf"(?<=\bdef )\w+|(?<=\bclass )\w+|^\s*@[\w.]+|(?<!\.){_words(dir(builtins))}"),
        ("number", _NUMBER),
    ),
    "#",
    4,
    ":([{",
    _TRIPLE_QUOTES,
)
C = Language(
    "C",
    (
        ("comment", "//.*"),
        ("string", rf"{_STRING}|(?<=include )<[^>]*>"),
        ("keyword", rf"^\s*#\s*\w+|{_words(_C_KEYWORDS.split())}"),
        ("name", r"\b(?:bool|char|double|float|int|long|short|signed|unsigned|void|\w+_t|Ruyi\w+|RUYI_\w+)\b"),
        ("number", _NUMBER),
    ),
    "//",
    4,
    "{(",
    {"/*": ("*/", "comment")},
)

_BY_SUFFIX = {
    ".prototxt": PROTOTXT,
    ".pbtxt": PROTOTXT,
    ".cfg": CFG,
    ".toml": TOML,
    ".py": PYTHON,
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"), C),
}


def language_of(path: Path) -> Language:
    return _BY_SUFFIX.get(path.suffix.lower(), PLAIN)
