"""Every file dialog. Each returns None, or no files, if the user cancels. `kinds` is a filter as Qt writes them."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from ruyi.engine.support.names import file_safe
from ruyi.engine.views.state import State


def starting_folder(state: State) -> Path:
    """Where a file dialog opens."""
    known = state.session and (state.session.project.file or state.session.reference.model.path)
    return known.parent if known else Path()


def ask_file(parent: QWidget, title: str, start: Path, kinds: str = "") -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, title, str(start), kinds)[0])


def ask_files(parent: QWidget, title: str, start: Path, kinds: str = "") -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(start), kinds)[0]]


def ask_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, title, str(start)))


class _FilesOrFolders(QFileDialog):
    """No system's own dialog chooses both."""

    def accept(self) -> None:
        chosen = self.selectedFiles()
        if chosen and all(Path(name).exists() for name in chosen):
            QDialog.accept(self)


def ask_files_or_folders(parent: QWidget, title: str, start: Path) -> list[Path]:
    dialog = _FilesOrFolders(parent, title, str(start))
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    chosen = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    return chosen


def ask_destination(parent: QWidget, title: str, suggestion: Path, kinds: str = "") -> Path | None:
    """The dialog asks before it names a file that exists."""
    return _path(QFileDialog.getSaveFileName(parent, title, str(suggestion), kinds)[0])


def ask_new_or_existing(parent: QWidget, title: str, start: Path) -> Path | None:
    quietly = QFileDialog.Option.DontConfirmOverwrite
    return _path(QFileDialog.getSaveFileName(parent, title, str(start), options=quietly)[0])


def ask_destination_and_kind(
    parent: QWidget, title: str, folder: Path, name: str, kinds: Mapping[str, str]
) -> tuple[Path, str] | None:
    """Here `kinds` gives each filter's suffix. Returns the file and the filter that was chosen.

    A suffix that was typed beats the filter's. The suggestion has none, so that changing the filter is enough.
    """
    dialog = QFileDialog(parent, title, str(folder / file_safe(name).replace(".", "_")), ";;".join(kinds))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds.get(kind, "")))
    chosen = (Path(dialog.selectedFiles()[0]), dialog.selectedNameFilter()) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def _path(chosen: str) -> Path | None:
    return Path(chosen) if chosen else None
