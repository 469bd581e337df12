"""What comes back when a project is opened again. Each panel keeps its own part under a key."""

import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.projects import SharedFile, is_orphan, own_folder
from ruyi.engine.views.state import Changes, Store
from ruyi.widgets.services.worker import Worker

MEMORY_FILE = "window.json"
_MILLISECONDS_BETWEEN_LOOKS = 1000
_ONLY_A_VIEW = ("layout", "place")
"""No work is in these, so the window that changed them last decides."""


class Memory(QObject):
    troubled = Signal()
    """`failure` or `contested` has changed."""
    _written = Signal(object, object, object)

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.enabled = True
        """False neither restores nor stores anything."""
        self.failure: RuyiError | None = None
        """Why the file cannot be read or written. A damaged or newer one is left alone."""
        self.contested: tuple[str, ...] = ()
        """The keys that are not stored, because another window has stored its own."""
        self._store = store
        self._keepers: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {}
        self._guards: list[Callable[[], bool]] = []
        self._file: SharedFile | None = None
        self._values: dict[str, Any] = {}
        self._untouched: dict[str, Any] = {}
        """What each keeper made of the stored value. Until that changes, there is nothing of ours to store."""
        # Waiting for the disk must hold up neither the window nor the worker.
        self._writer = ThreadPoolExecutor(1, "ruyi-memory")
        self._written.connect(self._note, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self.flush)
        self._timer.start()
        # Opening another project begins with a job, and its end is too late to ask about this one.
        worker.submitted.connect(lambda kind: self.flush() if kind == "open" else None)
        store.subscribe(self._follow, "session")

    def keep(self, key: str, save: Callable[[], Any], restore: Callable[[Any], object]) -> None:
        """`save` gives something that JSON can hold; it is asked every second, so it must be quick.

        `restore` gets that back, or None, whenever another project has opened, and at once if one is open now.
        """
        self._keepers[key] = save, restore
        if self._file is not None:
            self._restore(key)

    def guard(self, may_close: Callable[[], bool]) -> None:
        """Asked before the user closes the project or the window. It may put a question; False keeps things open."""
        self._guards.append(may_close)

    def may_close(self) -> bool:
        agreed = all(guard() for guard in self._guards)
        self.flush()
        return agreed

    def flush(self, *, overwrite: bool = False) -> None:
        """Store what has changed; with `overwrite`, even over another window's."""
        if self._file is None or self._file.path != self._wanted_file():
            return
        now = {key: _copied(save()) for key, (save, _) in self._keepers.items()}
        self._untouched = {key: value for key, value in self._untouched.items() if value == now[key]}
        now = {key: value for key, value in now.items() if key not in self._untouched}
        if overwrite or self.failure or any(value != self._values.get(key) for key, value in now.items()):
            self._values |= now
            self._writer.submit(self._write, self._file, now, now if overwrite else _ONLY_A_VIEW)

    def stop(self) -> None:
        self.flush()
        self.enabled, self._file = False, None
        self._timer.stop()
        self._writer.shutdown()

    def _wanted_file(self) -> Path | None:
        session = self._store.state.session
        return own_folder(session.project) / MEMORY_FILE if session and self.enabled else None

    def _follow(self, _: Changes) -> None:
        if (path := self._wanted_file()) == (self._file.path if self._file else None):
            return
        self._file, self._values, self._untouched = SharedFile(path) if path else None, {}, {}
        self._note(self._file, (), None)
        if self._file is not None:
            try:
                # On the writer's thread, because the project may have been closed only a moment ago.
                self._values = self._writer.submit(self._file.read).result()
            except RuyiError as error:
                self._note(self._file, (), error)
            for key in tuple(self._keepers):
                self._restore(key)

    def _restore(self, key: str) -> None:
        save, restore = self._keepers[key]
        try:
            restore(_copied(self._values.get(key)))
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            restore(None)  # The value is not of the shape that `save` gives.
        if key not in _ONLY_A_VIEW:
            self._untouched[key] = _copied(save())

    def _write(self, file: SharedFile, values: dict[str, Any], regardless: Collection[str]) -> None:
        try:
            if not is_orphan(file.path.parent):  # A project that was moved away is not made again.
                self._written.emit(file, tuple(file.write(values, regardless)), None)
        except RuyiError as error:
            self._written.emit(file, (), error)

    def _note(self, file: SharedFile | None, contested: tuple[str, ...], failure: RuyiError | None) -> None:
        if file is self._file and (contested, str(failure)) != (self.contested, str(self.failure)):
            self.contested, self.failure = contested, failure
            self.troubled.emit()


def _copied(value: Any) -> Any:
    return json.loads(json.dumps(value))
