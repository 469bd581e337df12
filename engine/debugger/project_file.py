"""Reading and changing `ruyi.toml`."""

import difflib
import math
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ruyi.engine.debugger.project import PROJECT_FILE, Project
from ruyi.engine.debugger.stored import exists
from ruyi.engine.formats.inputs import ImageOptions
from ruyi.engine.formats.inputs.preprocessing import ORDERS, RESIZES
from ruyi.engine.mapper.job import METHODS, PRECISIONS, LayerOverride, MapOptions
from ruyi.engine.mapper.target import target_names
from ruyi.engine.ops.profiles import DEFAULT_PROFILE, PROFILES
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text

VERSION = 1

_DEEPEST = 32
# tomllib's time grows with the square of a key's parts.
_ENDLESS_KEY = re.compile(r"(?:\.[^.=,\n#]+){200}")
_Word = TypeVar("_Word", bound=str)


class ChangedOnDisk(RuyiError):
    def __init__(self, path: Path) -> None:
        super().__init__("the file has changed since it was read", "Reload the project and try again.", path)


def split_configuration(path: Path) -> tuple[Path, str | None]:
    """`project@name` is that configuration of the project, unless a file has this very name."""
    text = str(path)
    for at in () if exists(path) else re.finditer("@", text):
        project = Path(text[: at.start()])
        if exists(project / PROJECT_FILE) or (project.suffix.lower() == ".toml" and exists(project)):
            return project, text[at.end() :]
    return path, None


def read_project(path: Path, configuration: str | None = None) -> Project:
    """`path` is the file or its folder. With no `configuration`, the path or the file says which; "" is none."""
    path, named = split_configuration(path)
    path = path / PROJECT_FILE if path.is_dir() else path
    return parse_project(read_text(path), path, named if configuration is None else configuration)


def reread_project(project: Project) -> Project:
    """As its file is now. It stays in its configuration, unless that is gone or the file has chosen another."""
    assert project.file is not None
    now = read_project(project.file)
    with suppress(RuyiError):
        if now.configuration == parse_project(project.text, project.file).configuration != project.configuration:
            return parse_project(now.text, project.file, project.configuration)
    return now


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


def parse_project(text: str, path: Path, configuration: str | None = None) -> Project:
    values = parse_toml(text, path)
    plain = _Table(values, "", path)
    version = plain.number("version", VERSION)
    if version > VERSION:
        cause = f"a newer Ruyi wrote this project (version {version:g}; this one reads up to {VERSION})"
        raise RuyiError(cause, "Upgrade Ruyi to open it.", path)
    named = plain.table("configurations")
    chosen = plain.text("configuration") or "" if configuration is None else configuration
    if chosen and chosen not in named.keys:
        hint = f"Choose one of {', '.join(named.keys)}." if named.keys else f"Add a [configurations.{chosen}] table."
        raise RuyiError(f"the project has no configuration '{chosen}'", hint, path)
    root = _Table(_overlaid(values, named.table(chosen).values if chosen else {}), "", path)
    root.pass_over("version", "configuration", "configurations")
    models, inputs, mapper, detection = map(root.table, ("models", "inputs", "mapper", "detection"))
    shapes, plugins = models.table("input_shapes"), root.table("plugins")
    project = Project(
        name=root.text("name") or path.resolve().parent.name,
        file=path,
        reference=models.path("reference"),
        candidate=models.path("candidate"),
        board=models.path("board"),
        plugins={layer: file for layer in plugins.keys if (file := plugins.path(layer))},
        weights=models.path("weights"),
        input_shapes={name: shapes.shape(name) for name in shapes.keys},
        labels=models.path("labels"),
        reference_profile=models.choice("reference_profile", PROFILES) or DEFAULT_PROFILE,
        candidate_profile=models.choice("candidate_profile", PROFILES) or DEFAULT_PROFILE,
        samples=inputs.paths("samples"),
        image=ImageOptions(
            inputs.choice("order", ORDERS),
            inputs.numbers("mean"),
            inputs.numbers("scale"),
            inputs.choice("resize", RESIZES),
        ),
        target=mapper.choice("target", target_names()),
        calibration=mapper.paths("calibration"),
        config=mapper.path("config"),
        map_options=_map_options(mapper),
        decoder=detection.text("decoder"),
        truth=detection.path("truth"),
        decoder_settings=detection.rest(),
        problems=tuple(root.unknown_keys()),
        configuration=chosen,
        configurations=tuple(named.keys),
        text=text,
    )
    if project.reference is None and project.config is None:
        hint = " ".join(['Add reference = "model.tflite" under [models].', *(p.message for p in project.problems)])
        raise RuyiError("the project names no model", hint, path)
    return project


def change_project(path: Path, changes: Mapping[tuple[str, ...], Any], expected: str | None = None) -> None:
    """Set each key, given with the tables that hold it, or remove it for None. Comments and other keys stay.

    If the file no longer has the `expected` text, it is left alone and `ChangedOnDisk` is raised.
    """
    from ruyi.engine.debugger.editing.text_file import open_text_file

    file = open_text_file(path)
    if expected is not None and file.text != expected:
        raise ChangedOnDisk(path)
    parse_project(file.text, path, "")
    changed = changed_text(file.text, changes)
    parse_project(changed, path)
    # A code page is only guessed, and new characters could tip the guess.
    new_characters = any(not character.isascii() for character in set(changed) - set(file.text))
    (replace(file, encoding="utf-8") if new_characters and not file.byte_order_mark else file).saved(changed)


def changed_text(text: str, changes: Mapping[tuple[str, ...], Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    for (*tables, key), value in changes.items():
        holder: Any = document
        for name in tables:
            holder = holder.get(_spelling(holder, name), {}) if value is None else _inner_table(holder, name)
        if value is None:
            holder.pop(_spelling(holder, key), None)
        else:
            holder[_spelling(holder, key)] = value
    return tomlkit.dumps(document)


def _inner_table(holder: Any, name: str) -> Any:
    return holder.setdefault(_spelling(holder, name), {})


def _spelling(table: Mapping[str, Any], key: str) -> str:
    """Keys are read in any letter case."""
    return key if key in table else next((name for name in table if name.lower() == key), key)


def _overlaid(base: Mapping[str, Any], over: Mapping[str, Any], depth: int = 4) -> dict[str, Any]:
    """A configuration's tables add to the file's own, and its empty text takes a setting away."""
    merged = dict(base)
    for name, value in over.items():
        key = _spelling(merged, name.lower()) if depth > 2 else name
        key = key if key in merged else name
        if isinstance(value, dict) and isinstance(below := merged.get(key, {}), dict) and depth:
            merged[key] = _overlaid(below, value, depth - 1)
        elif value == "":
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged


def _map_options(mapper: "_Table") -> MapOptions:
    defaults, layers, overrides = MapOptions(), mapper.table("layers"), {}
    for name in layers.keys:
        layer = layers.table(name)
        limits = layer.numbers("range")
        if limits is not None and not (len(limits) == 2 and limits[0] < limits[1]):
            layer.refuse("range", "[lowest, highest]")
        span = (limits[0], limits[1]) if limits else None
        overrides[name] = LayerOverride(layer.choice("precision", PRECISIONS), layer.choice("method", METHODS), span)
    return MapOptions(
        method=mapper.choice("method", METHODS) or defaults.method,
        percentile=mapper.number("percentile", defaults.percentile),
        per_channel=mapper.flag("per_channel", defaults.per_channel),
        overrides=overrides,
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


class _Table:
    """Typed access to one table. It remembers what was asked for, so that the rest can be reported as unknown."""

    def __init__(self, values: Mapping[str, Any], prefix: str, path: Path) -> None:
        self._values, self._prefix, self._path = values, prefix, path
        self._asked: set[str] = set()
        self._children: list[_Table] = []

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

    def table(self, key: str) -> "_Table":
        values = self._get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, "a table")
        self._children.append(_Table(values, f"{self._prefix}{key}.", self._path))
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

    def rest(self) -> dict[str, Any]:
        return {key: self._get(key) for key in map(str.lower, self.keys) if key not in self._asked}

    def unknown_keys(self) -> list[Problem]:
        problems = []
        for key in self._values:
            if key in self._asked:
                continue
            if key.lower() in self._asked and (read := _spelling(self._values, key.lower())) != key:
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
        return self._values.get(_spelling(self._values, key), default)

    def _joined(self, key: str, written: str) -> Path:
        if any(character < " " for character in written):
            self.refuse(key, "written with / or in 'single quotes': a backslash in \"double quotes\" starts an escape")
        return self._path.parent / written.replace("\\", "/")
