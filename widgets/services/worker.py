"""The threads that do slow work. The newest request of a kind wins, and stale replies are dropped."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import SECONDS_FOR_THE_GIL, Cancelled, Progress, watching
from ruyi.engine.support.writes import sparing_inputs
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
    so_far: Callable[[Any], object] | None = None
    lasting: bool = False
    awaited: bool = False
    seconds: float | None = None
    dropped: bool = False
    cut_short: bool = False


class Worker(QObject):
    """What is submitted runs in order on one thread, and so may share the session. A long job gets its own thread.

    Callbacks run on the UI thread.
    """

    progressed = Signal(str, int, int)
    busy_changed = Signal(bool)
    submitted = Signal(str)
    """The request's kind."""
    job_progressed = Signal(str, str, int, int)
    """As `progressed`, after the kind of the long job."""
    jobs_changed = Signal()
    cancelled = Signal()
    """The user stopped what was submitted."""
    failed = Signal(object)
    """A `RuyiError` whose request had no callback for it."""
    crashed = Signal(object)
    """Any other exception: a fault of ours."""
    _finished = Signal(object, object, object)
    _offered = Signal(object, object)

    def __init__(self, parent: QObject | None = None, inputs: Callable[[], Iterable[Path]] = tuple) -> None:
        """No job writes over the `inputs`."""
        super().__init__(parent)
        self._inputs = inputs
        self._wanted: dict[str, _Request] = {}
        self._jobs: dict[str, _Request] = {}
        self._job_threads: list[threading.Thread] = []
        self._when_free: list[Callable[[], object]] = []
        self._queue: list[_Request] = []
        self._wake = threading.Condition()
        self._stopping = False
        self._was_busy = False
        self._delivering = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._offered.connect(self._deliver_part, Qt.ConnectionType.QueuedConnection)
        # Python collects cycles on whichever thread allocates, and Qt objects must die on their own thread.
        self._collected_by_itself = gc.isenabled()
        gc.disable()
        # Qt calls into Python many times for one frame, and by default each call may wait 5 ms for a job's thread.
        sys.setswitchinterval(SECONDS_FOR_THE_GIL)
        self._collector = QTimer(self, interval=250)
        self._collector.timeout.connect(_collect_garbage)
        self._collector.start()
        self._thread = threading.Thread(target=self._serve, name="ruyi-worker", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Long jobs do not count."""
        return bool(self._wanted)

    @property
    def jobs(self) -> dict[str, str]:
        """The long jobs' titles, by kind."""
        return {kind: request.title for kind, request in self._jobs.items()}

    def budget_of(self, kind: str) -> float | None:
        return self._jobs[kind].seconds

    @property
    def idle(self) -> bool:
        return not (self._wanted or self._jobs)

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
            if not self._delivering:  # An answer is shown first, without having to share the GIL.
                self._wake.notify()
        self.submitted.emit(kind)
        self._announce()

    def start(
        self,
        kind: str,
        title: str,
        job: Callable[[Progress], Result],
        done: Callable[[Result], None],
        failed: Callable[[RuyiError], None] | None = None,
        *,
        keeps_part: bool = False,
        so_far: Callable[[Any], object] | None = None,
        lasting: bool = False,
        awaited: bool = False,
        seconds: float | None = None,
    ) -> None:
        """As `submit`, for a long job, which holds up nothing else. It may run only a `detached` session.

        `so_far` gets what the job offers of its result. A new session drops the job unless it is `lasting`.
        One that ends by replacing the session is `awaited` by `when_free`. `seconds` is its time budget.
        """
        if self._stopping:
            return
        self._forget(kind)
        request = self._jobs[kind] = _Request(
            kind, title, job, done, failed, keeps_part, so_far, lasting, awaited, seconds
        )
        report = partial(self.job_progressed.emit, kind)
        thread = threading.Thread(target=self._perform, args=(request, report), name="ruyi-job", daemon=True)
        self._job_threads = [*(other for other in self._job_threads if other.is_alive()), thread]
        self.jobs_changed.emit()
        thread.start()

    def meanwhile(self, job: Callable[[], object]) -> None:
        """For work that may save time later. Nobody waits for it, and it is left out if anything was submitted."""
        with self._wake:
            if not self._wanted and not self._stopping:
                self._queue.append(_Request("", "", lambda _: job(), lambda _: None, lambda _: None, False))
                self._wake.notify()

    def when_free(self, then: Callable[[], object]) -> None:
        """Once nothing that was submitted is left, so that the session is not about to be replaced."""
        if not self._is_free:
            self._when_free.append(then)
        else:
            then()

    def drop(self, *kinds: str) -> None:
        """Forget these requests, or all. One that is running stops when it next reports progress."""
        if not kinds:
            self._when_free.clear()
        for kind in kinds or (*self._wanted, *self._jobs):
            self._forget(kind)
        self._announce()

    def drop_all_but(self, kind: str) -> None:
        """For a new session. Lasting jobs go on."""
        for request in (*self._wanted.values(), *self._jobs.values()):
            if request.kind != kind and not request.lasting:
                self._forget(request.kind)
        self._announce()

    def cancel(self) -> None:
        """The user's Cancel, of everything."""
        if not self.idle:
            self._when_free.clear()
            self._cut_short(*self._wanted.values(), *self._jobs.values())

    def cancel_job(self, kind: str) -> None:
        if request := self._jobs.get(kind):
            self._cut_short(request)

    def cancel_submitted(self) -> None:
        self._cut_short(*self._wanted.values())

    def _cut_short(self, *requests: _Request) -> None:
        was_busy = self.busy
        for request in requests:
            request.cut_short = True
            if not request.keeps_part:
                self._forget(request.kind)
        if was_busy and all(request.cut_short for request in self._wanted.values()):
            self.cancelled.emit()
        self._announce()

    def stop(self) -> None:
        self.drop()
        with self._wake:
            self._stopping = True
            self._wake.notify()
        for thread in (self._thread, *self._job_threads):
            thread.join()
        self._collector.stop()
        if self._collected_by_itself:
            gc.enable()

    @property
    def _is_free(self) -> bool:
        return not (self.busy or self._delivering or any(job.awaited for job in self._jobs.values()))

    def _forget(self, kind: str) -> None:
        if request := self._wanted.pop(kind, None):
            request.dropped = True
        if request := self._jobs.pop(kind, None):
            request.dropped = True
            self.jobs_changed.emit()

    def _announce(self) -> None:
        # A reply often leads to the next request, and the gap between them is no rest.
        if self.busy != self._was_busy and not self._delivering:
            self._was_busy = self.busy
            self.busy_changed.emit(self.busy)
        while self._when_free and self._is_free:
            self._when_free.pop(0)()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._stopping)
                if self._stopping:
                    return
            self._perform(self._queue.pop(0), self.progressed.emit)

    def _perform(self, request: _Request, report: Progress) -> None:
        last_report, last_what = 0.0, ""

        def progress(what: str, done: int, total: int) -> None:
            nonlocal last_report, last_what
            if request.dropped or request.cut_short:
                raise Cancelled
            if what != last_what or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
                last_report, last_what = time.monotonic(), what
                report(localized(what), done, total)

        try:
            if request.kind:
                progress(request.title, 0, 0)
            with (
                watching(partial(self._offered.emit, request) if request.so_far else None),
                sparing_inputs(self._inputs),
            ):
                self._finished.emit(request, request.job(progress), None)
        except Exception as error:
            self._finished.emit(request, None, error)

    def _deliver_part(self, request: _Request, part: object) -> None:
        if request.so_far is not None and not request.dropped:
            request.so_far(part)

    def _deliver(self, request: _Request, result: object, error: Exception | None) -> None:
        if request.dropped or not request.kind:
            return
        was_job = self._jobs.pop(request.kind, None) is not None
        self._wanted.pop(request.kind, None)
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
            with self._wake:
                self._wake.notify()
            self._announce()
            if was_job:
                self.jobs_changed.emit()


def _collect_garbage() -> None:
    due = [
        age for age, (count, limit) in enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True)) if count > limit
    ]
    if due:
        gc.collect(max(due))
