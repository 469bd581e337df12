"""Running a sample through the open session, with or without edited blobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.sessions import (
    Blob,
    BlobChange,
    Edits,
    Outcome,
    RunAhead,
    Session,
    run_sample,
    run_with_changes,
    selection_after,
)
from ruyi.engine.views.state import Store
from ruyi.widgets.services.worker import Worker

_MILLISECONDS_FOR_PAINTING = 50


class SampleRunner(QObject):
    """Each request goes to the worker, and its answer becomes the state's `outcome`."""

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self._unmade_edits: list[BlobChange] = []
        """Asked for and not yet run, so that quick edits add up."""
        worker.cancelled.connect(self._forget_requests)
        self._ahead, self._way = RunAhead(), 0
        self._resting = QTimer(self, singleShot=True, interval=_MILLISECONDS_FOR_PAINTING)
        self._resting.timeout.connect(self._run_ahead)
        store.subscribe(lambda _: self._forget_session(), "session")

    def show_sample(self, index: int) -> None:
        """Run it to the end, without edits and past any breakpoint."""
        self._way = index - self._store.state.sample
        self._request(index, lambda session: self._ahead.take(session, index), self._resting.start)

    def run(self, index: int, edits: Edits, then: Callable[[], None] = lambda: None) -> None:
        self._request(index, lambda session: run_sample(session, index, edits), then)

    def _request(self, index: int, job: Callable[[Session], Outcome], then: Callable[[], None]) -> None:
        def done(outcome: Outcome) -> None:
            self._ran(outcome)
            then()

        state = self._store.state
        if (session := state.session) and 0 <= index < len(state.samples or [None]):
            self._unmade_edits = []
            self._resting.stop()
            self._worker.submit("run", self.tr("Running"), lambda _: job(session), done, self._no_run)
            self._store.update(sample=index)

    def _run_ahead(self) -> None:
        """Whoever goes to a neighbouring sample is likely to go on that way."""
        state, index = self._store.state, self._store.state.sample + self._way
        if state.session and abs(self._way) == 1 and 0 <= index < len(state.samples or ()):
            self._worker.meanwhile(partial(self._ahead.prepare, state.session, index))

    def _forget_session(self) -> None:
        self._unmade_edits.clear()
        self._ahead, self._way = RunAhead(), 0

    def edit_blob(self, tensor: int, change: Callable[[Blob], Array]) -> None:
        """Give a tensor the stored values that `change` makes of it on the worker, and run what follows again."""
        state = self._store.state
        if state.outcome and state.outcome.sample == state.sample and not state.callers:
            self._unmade_edits.append((tensor, change))
            self._run_edits(state.outcome.edits, tuple(self._unmade_edits))

    def discard_edits(self) -> None:
        self._unmade_edits = []
        self._run_edits({}, ())

    def _run_edits(self, made: Edits, changes: Sequence[BlobChange]) -> None:
        session, before = self._store.state.session, self._store.state.outcome
        if session is None or before is None:
            return

        def job(_: Progress) -> Outcome:
            return run_with_changes(session, before, made, changes)

        def done(outcome: Outcome) -> None:
            self._unmade_edits = []
            self._ran(outcome, self._store.state.position)

        def failed(error: RuyiError) -> None:
            self._unmade_edits = []
            self._store.update(failure=error)

        self._worker.submit("run", self.tr("Running"), job, done, failed)

    def _ran(self, outcome: Outcome, position: int | None = None) -> None:
        state = self._store.state
        selected, focus = selection_after(state, outcome)
        self._store.update(
            **replace(state, outcome=outcome).paused_at(position),
            outcome=outcome,
            selected=selected,
            focus=focus,
            problems={**state.problems, "run": outcome.problems},
            failure=None,
            hit=None,
        )

    def _no_run(self, error: RuyiError) -> None:
        self._store.update(outcome=None, position=None, paused=None, hit=None, failure=error)

    def _forget_requests(self) -> None:
        self._unmade_edits = []
        if outcome := self._store.state.outcome:
            self._store.update(sample=outcome.sample)
