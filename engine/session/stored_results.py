"""Slow results on disk, so that they come back after a restart.

They are plain JSON. Reading one builds only the dataclasses that its type's annotations lead to, and runs no code.
"""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, get_args, get_type_hints

import numpy as np

from ruyi.engine.graph import Model
from ruyi.engine.project.stored import VERSION, damaged, is_orphan, read_stored
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.files import write_text
from ruyi.engine.support.phrases import Phrase, phrase, remembering
from ruyi.engine.support.writes import rewriting
from ruyi.engine.tasks.measures import MEASURES, Measure

_MOST_FILES = 200
_SEQUENCES: dict[str, type] = {"tuple": tuple, "list": list, "frozenset": frozenset}
_REACHES_INTO_FIELD = re.compile(r"\{[^{}:]*[.\[]")


def write_result(path: Path, result: object, model_file: str = "", model_digest: str = "") -> None:
    """The model that a result holds is not stored; `model_file` may say where it is. The oldest files make room."""
    if is_orphan(path.parent.parent):
        return
    kind: type = type(result)
    writer = _Writer(_classes(kind))
    content = {"version": VERSION, "result": writer.encoded(result), "objects": writer.objects}
    with rewriting():
        write_text(path, json.dumps(content | {"model_file": model_file, "model_digest": model_digest}))
    with skipping("removing old results", OSError):
        for old in sorted(path.parent.glob("*.json"), key=lambda file: -file.stat().st_mtime)[_MOST_FILES:]:
            old.unlink()


class StoredResult:
    def __init__(self, path: Path) -> None:
        self._path, self._content = path, read_stored(path)
        self.model_file = str(self._content.get("model_file", ""))
        self.model_digest = str(self._content.get("model_digest", ""))

    def build(self, kind: type, model: Model) -> Any:
        try:
            reader = _Reader(_classes(kind), model)
            for name, values in self._content["objects"]:
                reader.add(name, values)
            result = reader.decoded(self._content["result"])
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise damaged(self._path) from None
        if not isinstance(result, kind):
            raise damaged(self._path)
        return result


def _name(kind: type) -> str:
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


@cache
def _classes(root: type) -> dict[str, type]:
    found: dict[str, type] = {}
    waiting: list[Any] = [root]
    while waiting:
        hint = waiting.pop()
        waiting += get_args(hint)
        if isinstance(hint, type) and is_dataclass(hint) and hint not in (Model, Measure, *found.values()):
            found[_name(hint)] = hint
            waiting += [*get_type_hints(hint).values(), *hint.__subclasses__()]
    return found


class _Writer:
    """An object is stored once, after those that it holds, and others refer to it by its place."""

    def __init__(self, classes: Mapping[str, type]) -> None:
        self.objects: list[Any] = []
        self._classes = classes
        self._places: dict[int, int] = {}

    def encoded(self, value: Any) -> Any:
        if isinstance(value, Phrase):
            return ["phrase", str(value), value.template, self.encoded(value.fields)]
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            return ["array", value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
        if isinstance(value, Mapping):
            return ["dict", *([self.encoded(key), self.encoded(each)] for key, each in value.items())]
        if type(value) in _SEQUENCES.values():
            return [type(value).__name__, *map(self.encoded, value)]
        return self._special(value)

    def _special(self, value: Any) -> Any:
        if isinstance(value, Path):
            return ["path", str(value)]
        if isinstance(value, bytes):
            return ["bytes", base64.b64encode(value).decode()]
        if isinstance(value, Model):
            return ["model"]
        if isinstance(value, Measure) and value in MEASURES:
            return ["measure", MEASURES.index(value)]
        if _name(type(value)) in self._classes:
            if id(value) not in self._places:
                values = {each.name: self.encoded(getattr(value, each.name)) for each in fields(value) if each.init}
                self._places[id(value)] = len(self.objects)
                self.objects.append([_name(type(value)), values])
            return ["object", self._places[id(value)]]
        if callable(value):
            return ["function"]
        raise RuyiError(f"a result that holds a {type(value).__name__} cannot be stored")


class _Reader:
    def __init__(self, classes: Mapping[str, type], model: Model) -> None:
        self._classes, self._model = classes, model
        self._objects: list[object] = []

    def add(self, name: str, values: Mapping[str, Any]) -> None:
        self._objects.append(self._classes[name](**{key: self.decoded(each) for key, each in values.items()}))

    def decoded(self, value: Any) -> Any:
        match value:
            case None | str() | int() | float():
                return value
            case ["phrase", str(text), str(template), parts] if not _REACHES_INTO_FIELD.search(template):
                return remembering(text, template, tuple(self.decoded(parts)))
            case ["array", str(dtype), shape, str(data)]:
                return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
            case ["dict", *entries]:
                return {self.decoded(key): self.decoded(each) for key, each in entries}
            case ["path", str(text)]:
                return Path(text)
            case ["bytes", str(data)]:
                return base64.b64decode(data)
            case ["model"]:
                return self._model
            case ["measure", int(place)]:
                return MEASURES[place]
            case ["object", int(place)]:
                return self._objects[place]
            case ["function"]:
                return _not_stored
        return _SEQUENCES[value[0]](map(self.decoded, value[1:]))


def _not_stored(*_: object) -> NoReturn:
    raise RuyiError(phrase("this needs the search itself, of which only the figures were kept"), phrase("Tune again."))
