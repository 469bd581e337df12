"""What exists before the Editor panel does: the open files, their commands, and the recovery of unsaved text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer

from ruyi.engine.editor.languages import PLAIN, language_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.text_file import TextFile
from ruyi.engine.views.state import State
from ruyi.widgets.file_dialogs import ask_files, ask_new_or_existing
from ruyi.widgets.panels.editor.checker import Checker
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.panels.editor.prototxt import PrototxtLink
from ruyi.widgets.panels.editor.recovery import Recovery
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_PLAIN_SUFFIXES = frozenset({".txt", ".md", ".names", ".ini", ".json", ".csv", ".log", ".yaml", ".yml", ".dot"})


def set_up(bench: Workbench) -> None:
    files = bench.service(OpenFiles)
    commands, recovery = EditorCommands(bench, files), Recovery(bench, files)
    Checker(bench, files)
    bench.actions.add(*commands.table(), *bench.service(PrototxtLink).commands())
    bench.open_file.add_handler(commands.take)
    bench.controller.add_opener(lambda path: path.suffix.lower() == ".py", bench.open_file)
    bench.memory.keep("editor", files.remembered, files.restore)
    bench.memory.guard(files.may_close)
    if bench.memory.enabled:
        QTimer.singleShot(0, recovery, recovery.recover)


class EditorCommands(QObject):
    def __init__(self, bench: Workbench, files: OpenFiles) -> None:
        super().__init__(files)
        self._bench, self._files = bench, files

    def table(self) -> list[Command]:
        files, on_file, in_panel = self._files, self._on_file, self._in_panel

        def editing(_: State) -> Document | None:
            return files.current if files.in_view else None

        # fmt: off
        return [
            Command("editor.new", self.tr("&New File…"), self._new, "file/editor", ("Ctrl+N",), "file-plus-outline"),
            Command("editor.open", self.tr("Edit a &File…"), self._open, "file/editor", icon="file-edit-outline"),
            Command("editor.save", self.tr("&Save"), on_file(files.save), "file/editor", ("Ctrl+S",),
                    "content-save-outline", enabled=lambda _: files.current),
            Command("editor.save-as", self.tr("Save As…"), on_file(files.save_as), "file/editor", enabled=editing),
            Command("editor.save-all", self.tr("Save A&ll"), files.save_all, "file/editor", ("Ctrl+Shift+S",),
                    enabled=lambda _: any(document.modified for document in files.documents)),
            Command("editor.apply", self.tr("Save and Reload"), files.save_and_reload, "file/editor", ("Ctrl+Shift+R",),
                    "reload", enabled=lambda _: any(one.modified and files.is_input(one) for one in files.documents)),
            Command("editor.revert", self.tr("Revert to Saved"), on_file(files.revert), "file/editor",
                    enabled=lambda state: (document := editing(state)) and document.modified),
            Command("editor.close", self.tr("Close File"), on_file(files.close), "file/editor", ("Ctrl+W",),
                    enabled=editing),
            Command("editor.undo", self.tr("&Undo"), in_panel("undo"), "edit/undo", ("Ctrl+Z",), "undo",
                    enabled=lambda state: (document := editing(state)) and document.content.isUndoAvailable()),
            Command("editor.redo", self.tr("&Redo"), in_panel("redo"), "edit/undo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo",
                    enabled=lambda state: (document := editing(state)) and document.content.isRedoAvailable()),
            Command("editor.replace", self.tr("Find and Replace in File"), in_panel("replace"), "edit/text",
                    ("Ctrl+H",), "find-replace", enabled=editing),
            Command("editor.line", self.tr("&Go to Line…"), in_panel("ask_for_line"), "edit/text", ("Ctrl+L",),
                    enabled=editing),
            Command("editor.comment", self.tr("Toggle &Comment"), in_panel("toggle_comment"), "edit/text", ("Ctrl+/",),
                    enabled=lambda state: (document := editing(state)) and document.language.comment),
            Command("editor.next", self.tr("Next File"), lambda: self._step(1), "edit/text", ("Ctrl+Tab",),
                    enabled=lambda _: files.current),
            Command("editor.previous", self.tr("Previous File"), lambda: self._step(-1), "edit/text",
                    ("Ctrl+Shift+Tab",), enabled=lambda _: files.current),
        ]
        # fmt: on

    def take(self, path: Path, line: int | None) -> bool:
        known = language_of(path) is not PLAIN or path.suffix.lower() in _PLAIN_SUFFIXES
        if not (known or line or self._files.find(path)) or path.is_dir():
            return False
        self._show(path, line)
        return True

    def _show(self, path: Path, line: int | None = None) -> None:
        try:
            self._files.show(self._files.open(path), line)
        except RuyiError as error:
            ask(self._bench.window, self.tr("Cannot Edit"), str(error))

    def _on_file(self, action: Callable[[Document], object]) -> Callable[[], object]:
        return lambda: self._files.current and action(self._files.current)

    def _in_panel(self, method: str) -> Callable[[], Any]:
        return lambda: getattr(self._bench.show_panel("editor").page, method)()

    def _step(self, step: int) -> None:
        files = self._files
        if files.current:
            place = files.documents.index(files.current) + step * files.in_view
            files.show(files.documents[place % len(files.documents)])

    def _new(self) -> None:
        chosen = ask_new_or_existing(self._bench.window, self.tr("New File"), self._files.folder)
        if chosen and (chosen.exists() or self._files.find(chosen)):
            self._show(chosen)
        elif chosen:
            self._files.show(document := self._files.add(TextFile(chosen)))
            self._files.save(document)

    def _open(self) -> None:
        chosen = ask_files(self._bench.window, self.tr("Edit a File"), self._files.folder)
        for path in chosen:
            self._show(path)
