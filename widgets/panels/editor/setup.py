"""What exists before the Editor panel does: the open files, their commands, and the recovery of unsaved text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFileDialog

from ruyi.engine.editor.languages import PLAIN, language_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.text_file import TextFile
from ruyi.engine.views.state import State
from ruyi.widgets.panels.editor.checker import Checker
from ruyi.widgets.panels.editor.desk import Desk, desk_of
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.prototxt import link_of
from ruyi.widgets.panels.editor.recovery import Recovery
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

_PLAIN_SUFFIXES = frozenset({".txt", ".md", ".names", ".ini", ".json", ".csv", ".log", ".yaml", ".yml", ".dot"})


def set_up(bench: Workbench) -> None:
    desk = desk_of(bench)
    commands, recovery = EditorCommands(bench, desk), Recovery(bench, desk)
    Checker(bench, desk)
    bench.actions.add(*commands.table(), *link_of(bench).commands())
    bench.open_file.add_handler(commands.take)
    bench.controller.add_opener(lambda path: path.suffix.lower() == ".py", bench.open_file)
    bench.memory.keep("editor", desk.remembered, desk.restore)
    bench.memory.guard(desk.may_close)
    if bench.memory.enabled:
        QTimer.singleShot(0, recovery, recovery.recover)


class EditorCommands(QObject):
    def __init__(self, bench: Workbench, desk: Desk) -> None:
        super().__init__(desk)
        self._bench, self._desk = bench, desk

    def table(self) -> list[Command]:
        desk, on_file, in_panel = self._desk, self._on_file, self._in_panel

        def editing(_: State) -> Document | None:
            return desk.current if desk.in_view else None

        # fmt: off
        return [
            Command("editor.new", self.tr("&New File…"), self._new, "file/editor", ("Ctrl+N",), "file-plus-outline"),
            Command("editor.open", self.tr("Edit a &File…"), self._open, "file/editor", icon="file-edit-outline"),
            Command("editor.save", self.tr("&Save"), on_file(desk.save), "file/editor", ("Ctrl+S",),
                    "content-save-outline", enabled=lambda _: desk.current),
            Command("editor.save-as", self.tr("Save As…"), on_file(desk.save_as), "file/editor", enabled=editing),
            Command("editor.save-all", self.tr("Save A&ll"), desk.save_all, "file/editor", ("Ctrl+Shift+S",),
                    enabled=lambda _: any(document.modified for document in desk.documents)),
            Command("editor.apply", self.tr("Save and Reload"), desk.save_and_reload, "file/editor", ("Ctrl+Shift+R",),
                    "reload", enabled=lambda _: any(each.modified and desk.is_input(each) for each in desk.documents)),
            Command("editor.revert", self.tr("Revert to Saved"), on_file(desk.revert), "file/editor",
                    enabled=lambda state: (document := editing(state)) and document.modified),
            Command("editor.close", self.tr("Close File"), on_file(desk.close), "file/editor", ("Ctrl+W",),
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
                    enabled=lambda _: desk.current),
            Command("editor.previous", self.tr("Previous File"), lambda: self._step(-1), "edit/text",
                    ("Ctrl+Shift+Tab",), enabled=lambda _: desk.current),
        ]
        # fmt: on

    def take(self, path: Path, line: int | None) -> bool:
        known = language_of(path) is not PLAIN or path.suffix.lower() in _PLAIN_SUFFIXES
        if not (known or line or self._desk.find(path)) or path.is_dir():
            return False
        self._show(path, line)
        return True

    def _show(self, path: Path, line: int | None = None) -> None:
        try:
            self._desk.show(self._desk.open(path), line)
        except RuyiError as error:
            ask(self._bench.window, self.tr("Cannot Edit"), str(error))

    def _on_file(self, action: Callable[[Document], object]) -> Callable[[], object]:
        return lambda: self._desk.current and action(self._desk.current)

    def _in_panel(self, method: str) -> Callable[[], Any]:
        return lambda: getattr(self._bench.show_panel("editor").page, method)()

    def _step(self, step: int) -> None:
        desk = self._desk
        if desk.current:
            place = desk.documents.index(desk.current) + step * desk.in_view
            desk.show(desk.documents[place % len(desk.documents)])

    def _new(self) -> None:
        chosen, _ = QFileDialog.getSaveFileName(
            self._bench.window,
            self.tr("New File"),
            str(self._desk.folder),
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if chosen and (Path(chosen).exists() or self._desk.find(Path(chosen))):
            self._show(Path(chosen))
        elif chosen:
            self._desk.show(document := self._desk.add(TextFile(Path(chosen))))
            self._desk.save(document)

    def _open(self) -> None:
        chosen, _ = QFileDialog.getOpenFileNames(self._bench.window, self.tr("Edit a File"), str(self._desk.folder))
        for name in chosen:
            self._show(Path(name))
