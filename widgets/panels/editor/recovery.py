"""Keeps a copy of unsaved text, and brings back what a window that was killed has left."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from ruyi.engine.editor.drafts import Draft, draft_file, drafts_root, read_draft, write_draft
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.text_file import TextFile
from ruyi.widgets.panels.editor.document import Document, Notice
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.workbench import Workbench

_MILLISECONDS_BETWEEN_COPIES = 1000


def _lock(folder: Path) -> QLockFile | None:
    """None while a living window holds it."""
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _leave(folder: Path, lock: QLockFile) -> None:
    lock.unlock()
    with suppress(OSError):
        folder.rmdir()


class Recovery(QObject):
    def __init__(self, bench: Workbench, open_files: OpenFiles) -> None:
        super().__init__(open_files)
        self._bench, self._open_files = bench, open_files
        self._folder = drafts_root() / secrets.token_hex(8)
        self._held: QLockFile | None = None
        self._copied: dict[Path, tuple[Document, int]] = {}
        self._io = bench.io.another(self)
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_COPIES)
        self._timer.timeout.connect(self.copy_unsaved)
        self._timer.start()
        open_files.saved.connect(self.copy_unsaved)
        open_files.stopping.connect(self._stop)

    def copy_unsaved(self) -> None:
        for job in self._jobs():
            self._io.run(job, failed=self._warn)

    def recover(self) -> None:
        for folder in sorted({file.parent for file in self._folder.parent.glob("*/*.json")}):
            if lock := _lock(folder):
                for file in sorted(folder.glob("*.json")):
                    try:
                        self._take_over(file)
                    except RuyiError as error:
                        self._bench.window.statusBar().showMessage(str(error), 15000)
                _leave(folder, lock)

    def _jobs(self) -> list[Callable[[], None]]:
        """What brings the copies up to date."""
        copied = self._copied
        self._copied = unsaved = {
            each.path: (each, each.revision) for each in self._open_files.documents if each.modified
        }
        drafts = [Draft(path, each.text, each.file.digest) for path, (each, _) in unsaved.items() - copied.items()]
        removals = [partial(_remove, draft_file(self._folder, path)) for path in copied.keys() - unsaved.keys()]
        return [*(partial(self._write, draft) for draft in drafts), *removals]

    def _take_over(self, file: Path) -> None:
        draft, open_files = read_draft(file), self._open_files
        if (document := open_files.find(draft.path)) and document.modified:
            return  # Two windows left text for one file. The next start offers the other.
        document = document or (
            open_files.open(draft.path) if draft.path.is_file() else open_files.add(TextFile(draft.path))
        )
        if document.text != draft.text:
            self._write(draft)
            self._copied[draft.path] = document, -1
            # Saving then notices if the file has changed since the text was edited.
            document.file = replace(document.file, digest=draft.digest)
            document.set_text(draft.text)
            choices = (
                (self.tr("Save"), lambda: open_files.save(document)),
                (self.tr("Discard"), lambda: open_files.revert(document)),
            )
            document.tell(Notice("note", self.tr("This unsaved text was recovered from the last time."), choices))
            open_files.show(document)
        _remove(file)

    def _write(self, draft: Draft) -> None:
        if self._held is None:
            with suppress(OSError):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
            self._held = _lock(self._folder)
        write_draft(self._folder, draft)

    def _warn(self, error: RuyiError) -> None:
        message = self.tr("No copy of unsaved text can be kept: {0}").format(error)
        self._bench.window.statusBar().showMessage(message, 15000)

    def _stop(self) -> None:
        self._timer.stop()
        self._io.stop()
        for job in self._jobs():
            with suppress(RuyiError):
                job()
        if self._held:
            _leave(self._folder, self._held)
            self._held = None
