"""The one thread that does slow work. The newest request of a kind wins, and stale replies are dropped."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled, Progress
from ruyi.widgets.parts.text import localized

Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(eq=False)
class _Request:
    kind: str
    title: str
    job: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[RuyiError], None] | None
    keeps_part: bool
    dropped: bool = False
    cut_short: bool = False


class Worker(QObject):
    """Jobs run one at a time, in order, so they may share the session. Callbacks run on the UI thread."""

    progressed = Signal(str, int, int)
    busy_changed = Signal(bool)
    cancelled = Signal()
    failed = Signal(object)
    """A `RuyiError` whose request had no callback for it."""
    crashed = Signal(object)
    """Any other exception: a fault of ours."""
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._wanted: dict[str, _Request] = {}
        self._queue: list[_Request] = []
        self._wake = threading.Condition()
        self._stopping = False
        self._was_busy = False
        self._delivering = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        # Python collects cycles on whichever thread allocates, and Qt objects must die on their own thread.
        self._collected_by_itself = gc.isenabled()
        gc.disable()
        self._collector = QTimer(self, interval=250)
        self._collector.timeout.connect(_collect_garbage)
        self._collector.start()
        self._thread = threading.Thread(target=self._serve, name="ruyi-worker", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def submit(
        self,
        kind: str,
        title: str,
        job: Callable[[Progress], Result],
        done: Callable[[Result], None],
        failed: Callable[[RuyiError], None] | None = None,
        *,
        keeps_part: bool = False,
    ) -> None:
        """Replaces any request of the same kind. `job` must not touch widgets or the state.

        A job that `keeps_part` answers Cancel with what it has done, and that answer is delivered.
        """
        if self._stopping:
            return
        self._forget(kind)
        request = self._wanted[kind] = _Request(kind, title, job, done, failed, keeps_part)
        with self._wake:
            self._queue.append(request)
            self._wake.notify()
        self._announce()

    def drop(self, *kinds: str) -> None:
        """Forget these requests, or all. One that is running stops when it next reports progress."""
        for kind in kinds or tuple(self._wanted):
            self._forget(kind)
        self._announce()

    def drop_all_but(self, kind: str) -> None:
        for other in self._wanted.keys() - {kind}:
            self._forget(other)
        self._announce()

    def cancel(self) -> None:
        """The user's Cancel."""
        if self.busy:
            for request in tuple(self._wanted.values()):
                request.cut_short = True
                if not request.keeps_part:
                    self._forget(request.kind)
            self._announce()
            self.cancelled.emit()

    def stop(self) -> None:
        self.drop()
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.join()
        self._collector.stop()
        if self._collected_by_itself:
            gc.enable()

    def _forget(self, kind: str) -> None:
        if request := self._wanted.pop(kind, None):
            request.dropped = True

    def _announce(self) -> None:
        # A reply often leads to the next request, and the gap between them is no rest.
        if self.busy != self._was_busy and not self._delivering:
            self._was_busy = self.busy
            self.busy_changed.emit(self.busy)

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._stopping)
                if self._stopping:
                    return
            self._perform(self._queue.pop(0))

    def _perform(self, request: _Request) -> None:
        last_report, last_what = 0.0, ""

        def progress(what: str, done: int, total: int) -> None:
            nonlocal last_report, last_what
            if request.dropped or request.cut_short:
                raise Cancelled
            if what != last_what or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
                last_report, last_what = time.monotonic(), what
                self.progressed.emit(localized(what), done, total)

        try:
            progress(request.title, 0, 0)
            self._finished.emit(request, request.job(progress), None)
        except Exception as error:
            self._finished.emit(request, None, error)

    def _deliver(self, request: _Request, result: object, error: Exception | None) -> None:
        if request.dropped:
            return
        del self._wanted[request.kind]
        self._delivering = True
        try:
            if error is None:
                request.done(result)
            elif isinstance(error, RuyiError):
                (request.failed or self.failed.emit)(error)
            elif not isinstance(error, Cancelled):
                self.crashed.emit(error)
        finally:
            self._delivering = False
            self._announce()


def _collect_garbage() -> None:
    due = [
        age for age, (count, limit) in enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True)) if count > limit
    ]
    if due:
        gc.collect(max(due))
