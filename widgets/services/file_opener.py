"""Showing a file to the user: in a panel that takes its kind, or else in the system's own application."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from ruyi.engine.views.projects import IMAGE_SUFFIXES

# The system would run some kinds of file, and a project's code never runs unasked.
_ONLY_SHOWN = {*IMAGE_SUFFIXES, ".txt", ".md", ".toml", ".cfg", ".prototxt", ".json", ".csv", ".pdf", ".c", ".h"}


class FileOpener:
    def __init__(self) -> None:
        self._handlers: list[Callable[[Path, int | None], bool]] = []

    def add_handler(self, handler: Callable[[Path, int | None], bool]) -> None:
        """It returns whether it took the file. The newest is asked first."""
        self._handlers.insert(0, handler)

    def __call__(self, path: Path, line: int | None = None) -> None:
        """Lines count from 1."""
        if not any(handler(path, line) for handler in self._handlers):
            shown = path if path.suffix.lower() in _ONLY_SHOWN and path.is_file() else path.parent
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(shown.absolute())))
