"""What comes back when a project is opened again. Each panel keeps its own part under a key."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer

from ruyi.engine.debugger.state import Changes, Store
from ruyi.engine.debugger.stored import change_stored, is_orphan, own_folder, read_stored
from ruyi.engine.support.errors import RuyiError
from ruyi.widgets.worker import Worker

MEMORY_FILE = "window.json"
_MILLISECONDS_BETWEEN_LOOKS = 1000


class Memory(QObject):
    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.enabled = True
        """False neither restores nor stores anything."""
        self._store = store
        self._keepers: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {}
        self._guards: list[Callable[[], bool]] = []
        self._file: Path | None = None
        self._values: dict[str, Any] = {}
        # Waiting for the disk must hold up neither the window nor the worker.
        self._writer = ThreadPoolExecutor(1, "ruyi-memory")
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self.flush)
        self._timer.start()
        # Opening another project begins with a job, and its end is too late to ask about this one.
        worker.busy_changed.connect(lambda busy: busy and self.flush())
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

    def flush(self) -> None:
        """Store what has changed."""
        if self._file is None or self._file != self._wanted_file():
            return
        now = {key: json.loads(json.dumps(save())) for key, (save, _) in self._keepers.items()}
        if changes := {key: value for key, value in now.items() if value != self._values.get(key)}:
            self._values |= changes
            self._writer.submit(_write, self._file, changes)

    def stop(self) -> None:
        self.flush()
        self.enabled, self._file = False, None
        self._timer.stop()
        self._writer.shutdown()

    def _wanted_file(self) -> Path | None:
        session = self._store.state.session
        return own_folder(session.project) / MEMORY_FILE if session and self.enabled else None

    def _follow(self, _: Changes) -> None:
        if (file := self._wanted_file()) == self._file:
            return
        self._file, self._values = file, {}
        if file is not None:
            self._writer.submit(lambda: None).result()  # The project may have been closed only a moment ago.
            with suppress(RuyiError):
                self._values = read_stored(file)
            for key in tuple(self._keepers):
                self._restore(key)

    def _restore(self, key: str) -> None:
        _, restore = self._keepers[key]
        try:
            restore(json.loads(json.dumps(self._values.get(key))))
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            restore(None)  # The value is not of the shape that `save` gives.


def _write(file: Path, changes: dict[str, Any]) -> None:
    # A damaged or newer file is left alone, and a project that was moved away is not made again.
    with suppress(RuyiError):
        if not is_orphan(file.parent):
            change_stored(file, changes)
