"""The mapper's configuration file: one `[key] value` a line."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.nnie.cfg_keys import KEYS, OTHER_SPELLINGS, Key
from ruyi.engine.support.errors import Problem, RuyiError, log_skipped
from ruyi.engine.support.files import read_text

_LINE = re.compile(r"\s*[\[【［]\s*(\w+)\s*[\]】］]\s*[=:]?\s*(.*)")
_COMMENT_MARKS = ("#", ";", "//")
_TRAILING_COMMENT = re.compile(r"(^|\s)([#;]|//\s).*")
_NAMES = {name.lower(): name for name in KEYS} | OTHER_SPELLINGS
_DARKNET = re.compile(r"^[ \t]*\[(net|network|convolutional)\][ \t\r]*$", re.MULTILINE)


@dataclass(frozen=True)
class Setting:
    value: str
    line: int | None = None
    """None where the value is the key's default."""


@dataclass(frozen=True)
class Config:
    """Every value is valid for its key. Whether the files exist, and fit the net, is not yet known."""

    path: Path
    settings: Mapping[str, tuple[Setting, ...]]
    problems: tuple[Problem, ...] = ()
    """Warnings and notes."""

    def given(self, key: str) -> tuple[Setting, ...]:
        return self.settings.get(key, ())

    def get(self, key: str, position: int = 0) -> Setting:
        """For the input at `position`. A key that is given once serves every input."""
        given = self.given(key)
        return given[min(position, len(given) - 1)] if given else Setting(KEYS[key].default)

    def integer(self, key: str, position: int = 0) -> int:
        return int(self.get(key, position).value)

    def number(self, key: str, position: int = 0) -> float:
        return float(self.get(key, position).value)


def is_mapper_config(path: Path) -> bool:
    """Other tools' files end in `.cfg` too."""
    try:
        return path.suffix.lower() == ".cfg" and _other_kind(read_text(path)) is None
    except RuyiError as error:
        log_skipped("a possible mapper configuration", error)
        return False


def read_config(path: Path) -> Config:
    return parse_config(read_text(path), path)


def parse_config(text: str, path: Path) -> Config:
    """Raises with every faulty line at once."""
    if other := _other_kind(text):
        raise RuyiError(*other, path)
    settings: dict[str, tuple[Setting, ...]] = {}
    problems: list[Problem] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.strip().startswith(_COMMENT_MARKS):
            continue
        found = _LINE.fullmatch(line)
        if found is None:
            message = f"{line.strip()[:60]!r} is not a setting"
            problems.append(Problem("error", message, "Write [key] value, or start a comment with #.", path, number))
            continue
        if found[1].lower() not in _NAMES:
            close = difflib.get_close_matches(found[1].lower(), _NAMES, n=1)
            hint = f"Did you mean [{_NAMES[close[0]]}]?" if close else ""
            problems.append(Problem("warning", f"[{found[1]}] is not a key, and changes nothing", hint, path, number))
            continue
        key = KEYS[_NAMES[found[1].lower()]]
        written = _bare_value(found[2], key)
        value = _valid_value(written, key)
        if value is None:
            message = f"[{key.name}] cannot be {written[:60]!r}" if written else f"[{key.name}] has no value"
            problems.append(Problem("error", message, _allowed(key), path, number))
            continue
        earlier = settings.get(key.name, ())
        if earlier and not key.repeats and earlier[0].value != value:
            message = f"[{key.name}] is also set on line {earlier[0].line}; this later value is used"
            problems.append(Problem("warning", message, "Remove one of them.", path, number))
        settings[key.name] = (*(earlier if key.repeats else ()), Setting(value, number))
    if any(problem.severity == "error" for problem in problems):
        raise RuyiError.from_problems("the configuration has mistakes", problems[:50], path)
    return Config(path, settings, tuple(problems))


def with_setting(text: str, name: str, value: str, position: int = 0) -> str:
    """The file's text with one value changed or added. Comments and every other line stay as they are."""
    lines = text.split("\n")
    matches = ((index, _LINE.fullmatch(line)) for index, line in enumerate(lines))
    places = [(index, found) for index, found in matches if found and _NAMES.get(found[1].lower()) == name]
    if position >= len(places):
        return text + ("\n" if text and not text.endswith("\n") else "") + f"[{name}] {value}\n"
    index, found = places[position if KEYS[name].repeats else -1]
    comment = _TRAILING_COMMENT.search(found[2])
    gap = found[2][len(found[2][: comment.end(1)].rstrip()) : comment.end(1)] if comment else ""
    lines[index] = f"[{found[1]}] {value}" + (f"{gap or ' '}{comment[0].strip()}" if comment else "")
    return "\n".join(lines)


def _other_kind(text: str) -> tuple[str, str] | None:
    keys = {found[1].lower() for line in text.split("\n") if (found := _LINE.fullmatch(line))}
    if _DARKNET.search(text):
        hint = "Convert it and its .weights to Caffe or ONNX, and map that."
        return "this is a Darknet network, not a mapper configuration", hint
    if keys.isdisjoint(_NAMES):
        what = "a Tengine list of CPU nodes, not" if "cpu_node" in text else "not"
        return f"this is {what} a mapper configuration", "Give the file that has a [prototxt_file] line."
    return None


def _bare_value(written: str, key: Key) -> str:
    written = written.strip()
    if written[:1] in {'"', "'"} and written[0] in written[1:]:
        return written[1 : written.index(written[0], 1)]
    if key.kind in {"file", "text"}:
        return _TRAILING_COMMENT.sub("", written).rstrip("; \t")
    # Chinese keyboards give full-width digits and marks.
    return re.split(r"[#;]|//", unicodedata.normalize("NFKC", written))[0].strip()


def _valid_value(written: str, key: Key) -> str | None:
    if key.kind in {"file", "text"}:
        if key.default == "null" and written.lower() in {"", "null", "none"}:
            return "null"
        return written or None
    if key.kind == "choice":
        return written.upper() if written.upper() in key.values else None
    try:
        number = int(written) if key.kind == "integer" else float(written)
    except ValueError:
        return None
    return written if key.bounds is None or key.bounds[0] <= number <= key.bounds[1] else None


def _allowed(key: Key) -> str:
    if key.values:
        return f"Choose from: {', '.join(f'{value} ({meaning})' for value, meaning in key.values.items())}."
    if key.bounds is None:
        return "Give a path after the key."
    upper = f"to {key.bounds[1]:g}" if key.bounds[1] < 1e38 else "up"
    return f"Give {'a whole number' if key.kind == 'integer' else 'a number'} from {key.bounds[0]:g} {upper}."
