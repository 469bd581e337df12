"""Notices when the files behind the results change on disk."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ruyi.engine.debugger.project_files import Stamps, changed_files, stamps_of
from ruyi.engine.debugger.state import Changes, Store
from ruyi.engine.graph import Model
from ruyi.widgets.errands import Errands

# Looking works on network drives, and through an editor's save by renaming, where the system's notices do not.
_MILLISECONDS_BETWEEN_LOOKS = 1500


class Freshness(QObject):
    changed = Signal()

    def __init__(self, store: Store, errands: Errands, parent: QObject) -> None:
        super().__init__(parent)
        self.stale: tuple[Path, ...] = ()
        """The files that are no longer as they were when the project opened."""
        self._store, self._errands = store, errands
        self._loaded: Model | None = None
        self._baseline: Stamps | None = None
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(lambda: errands.pending or self.look())
        self._timer.start()
        store.subscribe(self._follow, "session")

    def look(self) -> None:
        if session := self._store.state.session:
            project, loaded = session.project, self._loaded
            self._errands.run(lambda: stamps_of(project), lambda now: self._compare(loaded, now))

    def _follow(self, _: Changes) -> None:
        session = self._store.state.session
        # Mapping makes a new session too, but only opening reads the files again.
        if (loaded := session.reference.model if session else None) is not self._loaded:
            self._loaded, self._baseline = loaded, None
            self._set_stale(())
            self.look()

    def _compare(self, loaded: Model | None, now: Stamps) -> None:
        if loaded is self._loaded:
            self._baseline = {**now, **(self._baseline or {})}
            self._set_stale(changed_files(self._baseline, now))

    def _set_stale(self, stale: tuple[Path, ...]) -> None:
        if stale != self.stale:
            self.stale = stale
            self.changed.emit()
