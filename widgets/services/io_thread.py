"""A thread for short reads and writes, which must neither wait behind a long job nor be dropped with a session."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from ruyi.engine.support.errors import RuyiError

Result = TypeVar("Result")


class IoThread(QObject):
    """They run in order. They must not run the state's session, which is the worker's."""

    _finished = Signal(object, object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._stopped = False
        self._others: list[IoThread] = []
        self._thread = ThreadPoolExecutor(1, "ruyi-io")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def another(self, parent: QObject) -> "IoThread":
        """For work that should not queue behind this thread's. It stops with this one."""
        self._others.append(other := IoThread(parent))
        return other

    def run(
        self,
        job: Callable[[], Result],
        done: Callable[[Result], object] = lambda _: None,
        failed: Callable[[RuyiError], object] = lambda _: None,
    ) -> None:
        def perform() -> None:
            try:
                self._finished.emit(done, failed, job(), None)
            except Exception as error:
                self._finished.emit(done, failed, None, error)

        if not self._stopped:
            self.pending += 1
            self._thread.submit(perform)

    def stop(self) -> None:
        """What was asked for is finished, but no longer answered."""
        self._stopped = True
        self._thread.shutdown()
        for other in self._others:
            other.stop()

    def _deliver(
        self, done: Callable[[Any], object], failed: Callable[[RuyiError], object], result: Any, error: Exception | None
    ) -> None:
        self.pending -= 1
        if self._stopped:
            return
        if error is None:
            done(result)
        elif isinstance(error, RuyiError):
            failed(error)
        else:
            raise error
