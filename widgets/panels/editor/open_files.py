"""The open files. They outlive any view of them, and exist before the Editor panel does."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.text_file import ChangedOnDisk, TextFile, Unencodable, open_text_file
from ruyi.engine.support.writes import place_for, sparing_inputs
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_destination, starting_folder
from ruyi.widgets.panels.editor.document import Choices, Document, Notice
from ruyi.widgets.parts.text import sentence
from ruyi.widgets.workbench import Workbench

_Button = QMessageBox.StandardButton
_MILLISECONDS_BETWEEN_LOOKS = 1000


def same_file(one: Path | None, other: Path | None) -> bool:
    return one is not None and other is not None and _key(one) == _key(other)


def _key(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))


class OpenFiles(QObject):
    opened = Signal(object)
    closed = Signal(object)
    saved = Signal(object)
    changed = Signal()
    """Which file is in front, or the state of any."""
    stopping = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.in_view = False
        self._bench = bench
        self._had_project = False
        self._watch = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._watch.timeout.connect(self.look_at_disk)
        self._watch.start()
        self.stopping.connect(self._watch.stop)
        self.changed.connect(bench.actions.outdated)
        bench.window.closed.connect(self.stopping)  # type: ignore[attr-defined]
        bench.store.subscribe(self._follow, "session")

    @property
    def folder(self) -> Path:
        """Where a file dialog starts."""
        return self.current.path.parent if self.current else starting_folder(self._bench.state)

    def is_input(self, document: Document) -> bool:
        """Whether the results depend on this file, or it has kept a project from opening."""
        failure = self._bench.state.failure
        if (session := self._bench.state.session) is None:
            return failure is not None and any(same_file(each.path, document.path) for each in failure.problems)
        project = session.project
        used = project.file, project.config, project.labels, session.reference.model.path, *project.plugins.values()
        return any(same_file(path, document.path) for path in used)

    def find(self, path: Path | None) -> Document | None:
        return next((document for document in self.documents if same_file(document.path, path)), None)

    def open(self, path: Path) -> Document:
        """Without bringing it to the front."""
        return self.find(path) or self.add(open_text_file(path.absolute()))

    def add(self, file: TextFile) -> Document:
        document = Document(file, self)
        document.changed.connect(self.changed)
        self.documents.append(document)
        self.current = self.current or document
        self.opened.emit(document)
        self.changed.emit()
        return document

    def choose(self, document: Document | None) -> None:
        if document is not self.current:
            self.current = document
            self.changed.emit()

    def show(self, document: Document, line: int | None = None) -> None:
        self.choose(document)
        panel = self._bench.show_panel("editor")
        if line:
            document.go_to(line)
        panel.setFocus()

    def close(self, document: Document) -> bool:
        """Asks about unsaved text."""
        if not self._settle([document]):
            return False
        place = self.documents.index(document)
        self.documents.remove(document)
        if document is self.current:
            self.current = self.documents[min(place, len(self.documents) - 1)] if self.documents else None
        self.closed.emit(document)
        self.changed.emit()
        document.deleteLater()
        return True

    def may_close(self) -> bool:
        return self._settle(self.documents)

    def save(self, document: Document, file: TextFile | None = None, *, overwrite: bool = False) -> bool:
        """As `file`, if one is given. A refusal is shown above the text, with its ways out."""
        file = file or document.file
        session = self._bench.state.outermost.session
        try:
            if file.path != document.path and self.find(file.path) is not document:
                with sparing_inputs(session.inputs if session else tuple):
                    place_for(file.path)
            document.adopt(file.saved(document.text, overwrite=overwrite))
        except ChangedOnDisk:
            self._tell_of_conflict(document, file)
            self.show(document)
        except RuyiError as error:
            again = partial(self.save, document, overwrite=overwrite)
            choices: Choices = (
                (self.tr("Try Again"), partial(again, file)),
                (self.tr("Save As…"), partial(self.save_as, document)),
            )
            if isinstance(error, Unencodable):
                choices = ((self.tr("Save as UTF-8"), partial(again, file.with_encoding("utf-8"))),)
            text = self.tr("Not saved. {0} {1}").format(sentence(error.cause), error.hint)
            document.tell(Notice("error", text, choices))
            self.show(document, error.line)
        else:
            self.saved.emit(document)
            return True
        return False

    def save_all(self) -> bool:
        return all(self.save(document) for document in self.documents if document.modified)

    def save_and_reload(self) -> None:
        if self.save_all():
            self._bench.projects.reload()

    def save_as(self, document: Document) -> None:
        chosen = ask_destination(self._bench.window, self.tr("Save As"), document.path)
        other = self.find(chosen) if chosen else None
        if chosen and (other is None or other is document or self.close(other)):
            file = replace(document.file, path=chosen, digest="")
            self.save(document, file, overwrite=True)  # The dialog has asked.

    def revert(self, document: Document, encoding: str = "") -> None:
        try:
            document.adopt(open_text_file(document.path, encoding or document.file.encoding * document.file.chosen))
        except RuyiError as error:
            document.tell(Notice("error", self.tr("It cannot be reloaded. {0}").format(sentence(error.cause))))

    def look_at_disk(self) -> None:
        """A file without unsaved text follows the disk. One with it asks."""
        for document in self.documents:
            try:
                status = document.path.stat()
                stamp = status.st_mtime_ns, status.st_size
            except OSError:
                stamp = (0, -1)
            if stamp == document.stamp:
                continue
            with suppress(RuyiError):
                if stamp == (0, -1) and document.file.digest:
                    choices = ((self.tr("Save"), lambda d=document: self.save(d)),)
                    document.tell(Notice("warning", self.tr("The file is no longer on disk."), choices))
                elif document.file.changed_on_disk() and document.modified:
                    self._tell_of_conflict(document, document.file)
                elif document.file.changed_on_disk():
                    self.revert(document)
                elif document.stamp == (0, -1):
                    document.tell(None)
            document.stamp = stamp

    def remembered(self) -> dict[str, Any]:
        files = [[self._portable(document.path), document.line] for document in self.documents]
        return {"files": files, "current": self._portable(self.current.path) if self.current else None}

    def restore(self, stored: dict[str, Any] | None) -> None:
        self._leave_project()
        self._had_project = True
        for name, line in stored["files"] if stored else ():
            known = self.find(path := self._home() / name)
            if known is None or known.line == 1:  # Recovered text has no cursor of its own.
                with suppress(RuyiError, OSError):
                    self.open(path).go_to(min(int(line), 1 << 30))
        if stored and stored["current"] and not (self.current and self.current.modified):
            self.choose(self.find(self._home() / stored["current"]) or self.current)

    def _home(self) -> Path:
        return self._bench.state.folder.absolute()

    def _portable(self, path: Path) -> str:
        session = self._bench.state.session
        inside = session and session.project.file and path.is_relative_to(self._home())
        return (path.relative_to(self._home()) if inside else path).as_posix()

    def _follow(self, _: Changes) -> None:
        if self._bench.state.session is None:
            self._leave_project()

    def _leave_project(self) -> None:
        for document in tuple(self.documents) if self._had_project else ():
            if not document.modified:
                self.close(document)
        self._had_project = False

    def _tell_of_conflict(self, document: Document, file: TextFile) -> None:
        choices = (
            (self.tr("Reload"), lambda: self.revert(document)),
            (self.tr("Overwrite"), lambda: self.save(document, file, overwrite=True)),
            (self.tr("Save As…"), lambda: self.save_as(document)),
        )
        document.tell(
            Notice("warning", self.tr("The file has changed on disk, and your edits are not saved."), choices)
        )

    def _settle(self, documents: list[Document]) -> bool:
        if not (unsaved := [document for document in documents if document.modified]):
            return True
        question = self.tr("Save your changes to these files?") if unsaved[1:] else self.tr("Save your changes?")
        names = "\n".join(document.path.name for document in unsaved)
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        box = QMessageBox(QMessageBox.Icon.NoIcon, self.tr("Unsaved Changes"), "", buttons, self._bench.window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{question}\n\n{names}")
        box.setDefaultButton(_Button.Save)
        answer = box.exec()
        box.deleteLater()
        if answer == _Button.Discard:
            for document in unsaved:
                document.adopt(document.file)
                self.revert(document)  # The file may have changed under the discarded text.
        return answer == _Button.Discard or (answer == _Button.Save and all(map(self.save, unsaved)))
