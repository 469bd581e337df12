"""What the user has chosen for every project: theme, language, layouts; and what was opened lately."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ruyi.engine.debugger.project import Project
from ruyi.engine.debugger.stored import change_stored, read_stored
from ruyi.engine.support.errors import RuyiError

Value = TypeVar("Value")

MOST_RECENT = 12


@dataclass(frozen=True)
class Recent:
    name: str
    paths: tuple[Path, ...]
    """A project file, or the loose files that were open together."""

    @classmethod
    def of(cls, project: Project) -> "Recent":
        loose = (project.config or project.reference, project.weights, project.candidate, project.labels)
        paths = (project.file,) if project.file else (*loose, *project.samples)
        return cls(project.name, tuple(path.resolve() for path in paths if path))


class Preferences:
    """A damaged or newer file is left alone; choices then last until the window closes."""

    def __init__(self, *, stored: bool = True) -> None:
        import platformdirs

        self.path = platformdirs.user_config_path("ruyi", appauthor=False) / "preferences.json"
        self._stored = stored
        self._values: dict[str, Any] = {}
        self._read()

    def get(self, key: str, default: Value) -> Value:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        if self._values.get(key) != value:
            self._values[key] = value
            with suppress(RuyiError):
                if self._stored:
                    change_stored(self.path, {key: value})

    @property
    def recent(self) -> list[Recent]:
        found = []
        for entry in self.get("recent", list[Any]()):
            with suppress(LookupError, TypeError):
                found.append(Recent(str(entry["name"]), tuple(map(Path, entry["paths"]))))
        return [entry for entry in found if entry.paths]

    def remember(self, entry: Recent) -> None:
        self._set_recent([entry, *self._others(entry)])

    def forget(self, entry: Recent) -> None:
        self._set_recent(self._others(entry))

    def _others(self, entry: Recent) -> list[Recent]:
        self._read()  # Another window may have added to the list.
        return [other for other in self.recent if other.paths[0] != entry.paths[0]]

    def _set_recent(self, entries: Sequence[Recent]) -> None:
        self.set("recent", [{"name": each.name, "paths": list(map(str, each.paths))} for each in entries[:MOST_RECENT]])

    def _read(self) -> None:
        with suppress(RuyiError):
            self._values |= read_stored(self.path) if self._stored else {}
