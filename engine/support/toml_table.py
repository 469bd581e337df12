"""Reading TOML that people wrote: in any letter case, with messages that name the key."""

import difflib
import math
import os
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ruyi.engine.support.encoding import existing_spelling
from ruyi.engine.support.errors import Problem, RuyiError

_DEEPEST = 32
# tomllib's time grows with the square of a key's parts.
_ENDLESS_KEY = re.compile(r"(?:\.[^.=,\n#]+){200}")
_Word = TypeVar("_Word", bound=str)


def parse_toml(text: str, path: Path | None = None) -> dict[str, Any]:
    too_deep = RuyiError(f"its keys or lists are nested over {_DEEPEST} deep", "Check that it is the right file.", path)
    too_large = RuyiError("it holds a whole number of more than 64 bits", "Write a smaller one.", path)
    if _ENDLESS_KEY.search(text):
        raise too_deep
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+), column (\d+)", str(error))
        line, column = (int(found[1]), int(found[2])) if found else (None, 0)
        culprit = text.split("\n")[line - 1][column - 1 : column] if line else ""
        hint = "Correct that line. Write paths with / or in 'single quotes'."
        if not culprit.isascii() and not culprit.isalnum():
            hint = f"Type the {unicodedata.name(culprit, 'odd character').lower()} there again, in plain ASCII."
        raise RuyiError(f"this is not valid TOML: {error}", hint, path, line) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:  # Python refuses to convert thousands of digits.
        raise too_large from None
    level: list[Any] = [values]
    for _ in range(_DEEPEST):
        if any(isinstance(value, int) and value.bit_length() > 64 for value in level):
            raise too_large
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [value for holder in holders for value in holder]
    if level:
        raise too_deep
    return values


def spelling(table: Mapping[str, Any], key: str) -> str:
    """Keys are read in any letter case."""
    return key if key in table else next((name for name in table if name.lower() == key), key)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


class Table:
    """Typed access to one table. It remembers what was asked for, so that the rest can be reported as unknown."""

    def __init__(self, values: Mapping[str, Any], prefix: str, path: Path) -> None:
        self._values, self._prefix, self._path = values, prefix, path
        self._asked: set[str] = set()
        self._children: list[Table] = []

    @property
    def keys(self) -> list[str]:
        return list(self._values)

    @property
    def values(self) -> Mapping[str, Any]:
        return self._values

    def pass_over(self, *keys: str) -> None:
        self._asked.update(keys)

    def refuse(self, key: str, wanted: str) -> NoReturn:
        raise RuyiError(f"{self._prefix}{key} is {self._get(key)!r:.200}", f"It must be {wanted}.", self._path)

    def table(self, key: str) -> "Table":
        values = self._get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, "a table")
        self._children.append(Table(values, f"{self._prefix}{key}.", self._path))
        return self._children[-1]

    def text(self, key: str) -> str | None:
        value = self._get(key)
        return value if isinstance(value, str | None) else self.refuse(key, "text in quotes")

    def flag(self, key: str, default: bool) -> bool:
        value = self._get(key, default)
        return value if isinstance(value, bool) else self.refuse(key, "true or false")

    def number(self, key: str, default: float) -> float:
        value = self._get(key, default)
        return float(value) if _is_number(value) else self.refuse(key, "a number")

    def numbers(self, key: str) -> tuple[float, ...] | None:
        if (value := self._get(key)) is None:
            return None
        values = value if isinstance(value, list) else [value]
        if not values or not all(map(_is_number, values)):
            self.refuse(key, "a number or a list of numbers")
        return tuple(map(float, values))

    def shape(self, key: str) -> tuple[int, ...]:
        sizes = self.numbers(key) or ()
        if not all(size >= 1 and size.is_integer() for size in sizes):
            self.refuse(key, "a list of whole numbers above 0")
        return tuple(map(int, sizes))

    def choice(self, key: str, words: Collection[_Word]) -> _Word | None:
        if (value := self.text(key)) is None:
            return None
        found = next((word for word in words if word == value.strip().lower()), None)
        return found or self.refuse(key, f"one of {', '.join(words)}")

    def path(self, key: str) -> Path | None:
        written = self.text(key)
        return self._joined(key, written) if written else None

    def paths(self, key: str) -> tuple[Path, ...]:
        value = self._get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(written, str) for written in values):
            self.refuse(key, "a path in quotes, or a list of them")
        return tuple(self._joined(key, written) for written in values if written)

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(written, str) for written in values):
            self.refuse(key, "text in quotes, or a list of such")
        return tuple(written for written in values if written)

    def rest(self) -> dict[str, Any]:
        return {key: self._get(key) for key in map(str.lower, self.keys) if key not in self._asked}

    def unknown_keys(self) -> list[Problem]:
        problems = []
        for key in self._values:
            if key in self._asked:
                continue
            if key.lower() in self._asked and (read := spelling(self._values, key.lower())) != key:
                cause = f"{self._prefix}{read} is given a second time, as {key}"
                raise RuyiError(cause, "Keep one of them: letter case makes no difference to a key.", self._path)
            if key.lower() not in self._asked:
                close = difflib.get_close_matches(key, self._asked, n=1)
                hint = f"Did you mean {close[0]}?" if close else ""
                problems.append(
                    Problem("warning", f"{self._prefix}{key} is not a known key and is ignored", hint, self._path)
                )
        return problems + [problem for child in self._children for problem in child.unknown_keys()]

    def _get(self, key: str, default: Any = None) -> Any:
        self._asked.add(key)
        return self._values.get(spelling(self._values, key), default)

    def _joined(self, key: str, written: str) -> Path:
        if any(character < " " for character in written):
            self.refuse(key, "written with / or in 'single quotes': a backslash in \"double quotes\" starts an escape")
        path = self._path.parent / written.replace("\\", "/")
        if written.isascii() or os.path.exists(path):  # noqa: PTH110  (Path.exists raises for an impossible name.)
            return path
        return existing_spelling(written, (self._path.parent,)) or path
