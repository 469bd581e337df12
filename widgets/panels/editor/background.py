"""A thread for the editor's small jobs, which must neither wait for a mapping nor show as work in progress."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ruyi.engine.support.errors import RuyiError

Result = TypeVar("Result")


class Background(QObject):
    _finished = Signal(object, object, object)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(1, name)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self, job: Callable[[], Result], done: Callable[[Result], object], failed: Callable[[RuyiError], object]
    ) -> None:
        """Jobs run in order. The callbacks run on the UI thread."""
        if self._pool:
            self.pending += 1
            self._pool.submit(job).add_done_callback(lambda future: self._finished.emit(future, done, failed))

    def stop(self) -> None:
        """Finishes its jobs, and delivers nothing more."""
        if pool := self._pool:
            self._pool = None
            pool.shutdown()

    def _deliver(
        self, future: Future[Any], done: Callable[[Any], object], failed: Callable[[RuyiError], object]
    ) -> None:
        self.pending -= 1
        if self._pool is None:
            return
        if isinstance(error := future.exception(), RuyiError):
            failed(error)
        else:
            done(future.result())
