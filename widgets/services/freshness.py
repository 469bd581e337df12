"""Notices when the files behind the results change on disk."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ruyi.engine.graph import Model
from ruyi.engine.views.projects import Project, Stamps, changed_files, stamps_of
from ruyi.engine.views.results import labels_stamp
from ruyi.engine.views.sessions import Session
from ruyi.engine.views.state import Changes, State, Store
from ruyi.widgets.services.io_thread import IoThread
from ruyi.widgets.services.worker import Worker

# Looking works on network drives, and through an editor's save by renaming, where the system's notices do not.
_MILLISECONDS_BETWEEN_LOOKS = 1500
_REST_PER_LOOK = 50
"""With thousands of samples a look takes a while, and then the pause is this many times as long."""


def loaded_model(state: State) -> Model | None:
    """Another one each time that the files are read. Mapping and stepping into a subgraph leave it."""
    session = state.outermost.session
    return session.reference.model if session else None


def _timed_stamps(session: Session) -> tuple[Stamps, float]:
    start = time.thread_time()
    return stamps_of(session.project, [side.model for side in session.sides]), time.thread_time() - start


class Freshness(QObject):
    changed = Signal()

    def __init__(self, store: Store, worker: Worker, io: IoThread, parent: QObject) -> None:
        super().__init__(parent)
        self.stale: tuple[Path, ...] = ()
        """The files that are no longer as they were when the project opened."""
        self._store, self._worker, self._io = store, worker, io
        self._loaded: Model | None = None
        self._baseline: Stamps | None = None
        self._look_further: Callable[[], object] = lambda: None
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(lambda: None if io.pending else self.look())
        self._timer.start()
        store.subscribe(self._follow, "session")

    def look(self, then: Callable[[], object] | None = None) -> None:
        """With `then`, which is called once `stale` is up to date, it is a job that the user waits for."""
        state, loaded = self._store.state, self._loaded
        if (session := state.outermost.session) is None:
            return

        def compare(found: tuple[Stamps, float]) -> None:
            now, seconds = found
            if loaded is self._loaded:
                self._timer.setInterval(max(_MILLISECONDS_BETWEEN_LOOKS, round(1000 * seconds * _REST_PER_LOOK)))
                self._baseline = {**now, **(self._baseline or {})}
                self._set_stale(changed_files(self._baseline, now))
                if then is not None:
                    then()

        self._look_further()
        if then is None:
            self._io.run(lambda: _timed_stamps(session), compare)
        else:
            self._worker.submit("look", self.tr("Checking files"), lambda _: _timed_stamps(session), compare)

    def watch(self, paths: Sequence[Path], changed: Callable[[], object]) -> None:
        """Models or dumps that are not the project's, in place of the last. Each look that finds a change says so."""
        first: list[object] = []

        def compare(now: object) -> None:
            first[:] = first or [now]
            if look is self._look_further and now != first[0]:
                changed()

        def look() -> None:
            if paths:
                self._io.run(lambda: [stamps_of(Project(candidate=path)) for path in paths], compare)

        self._look_further = look
        look()

    def labels_saved(self, path: Path) -> None:
        """The window wrote the ground truth itself and has it already, so only an evaluation is out of date."""

        def restamp(stamp: object) -> None:
            state = self._store.state
            if state.basis and state.session and state.session.project.truth == path:
                self._store.update(basis=replace(state.basis, labels=stamp))

        if self._baseline is not None:
            self._baseline = {file: stamp for file, stamp in self._baseline.items() if file != path}
        self._io.run(lambda: labels_stamp(path), restamp)

    def _follow(self, _: Changes) -> None:
        if (loaded := loaded_model(self._store.state)) is not self._loaded:
            self._loaded, self._baseline = loaded, None
            self._set_stale(())
            self.look()

    def _set_stale(self, stale: tuple[Path, ...]) -> None:
        if stale != self.stale:
            self.stale = stale
            self.changed.emit()
