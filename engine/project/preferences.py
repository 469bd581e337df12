"""What the user has chosen for every project: theme, language, layouts; and what was opened lately."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ruyi.engine.project import Project
from ruyi.engine.project.stored import change_stored, read_stored
from ruyi.engine.support.errors import RuyiError, skipping

Value = TypeVar("Value")

MOST_RECENT = 12


@dataclass(frozen=True)
class Recent:
    name: str
    paths: tuple[Path, ...]
    """A project file, or the loose files that were open together."""

    @classmethod
    def of(cls, project: Project) -> "Recent":
        loose = (project.config or project.reference, project.weights, project.candidate, project.labels, project.truth)
        paths = (project.file,) if project.file else (*loose, *project.samples)
        return cls(project.title, tuple(path.resolve() for path in paths if path))


class Preferences:
    """A damaged or newer file is left alone; choices then last until the window closes."""

    def __init__(self, *, stored: bool = True) -> None:
        import platformdirs

        self.path = platformdirs.user_config_path("ruyi", appauthor=False) / "preferences.json"
        self._stored = stored
        self.failure: RuyiError | None = None
        """Why the file could not be read, or the last choice not written."""
        self.on_failure: Callable[[], object] = lambda: None
        """Called when `failure` has changed."""
        self._values = self._read()

    def get(self, key: str, default: Value) -> Value:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        self._values[key] = value
        try:
            if self._stored and read_stored(self.path).get(key) != value:
                change_stored(self.path, {key: value})
                self._fail(None)
        except RuyiError as error:
            self._fail(error)

    def set_entry(self, key: str, name: str, value: object) -> None:
        """One entry of a table; None removes it. Those that another window has added stay."""
        self._refresh(key)
        entries = {**self.get(key, dict[str, Any]()), name: value}
        self.set(key, {name: value for name, value in entries.items() if value is not None})

    @property
    def recent(self) -> list[Recent]:
        found = []
        for entry in self.get("recent", list[Any]()):
            with skipping("a recent project", LookupError, TypeError):
                found.append(Recent(str(entry["name"]), tuple(map(Path, entry["paths"]))))
        return [entry for entry in found if entry.paths]

    def remember(self, entry: Recent) -> None:
        self._set_recent([entry, *self._others(entry)])

    def forget(self, entry: Recent) -> None:
        self._set_recent(self._others(entry))

    def _others(self, entry: Recent) -> list[Recent]:
        self._refresh("recent")
        return [other for other in self.recent if other.paths[0] != entry.paths[0]]

    def _set_recent(self, entries: Sequence[Recent]) -> None:
        self.set("recent", [{"name": each.name, "paths": list(map(str, each.paths))} for each in entries[:MOST_RECENT]])

    def _refresh(self, key: str) -> None:
        if self.failure is None and key in (stored := self._read()):
            self._values[key] = stored[key]

    def _read(self) -> dict[str, Any]:
        try:
            return read_stored(self.path) if self._stored else {}
        except RuyiError as error:
            self._fail(error)
            return {}

    def _fail(self, error: RuyiError | None) -> None:
        self.failure = error
        self.on_failure()
