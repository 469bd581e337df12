"""Where a file dialog starts, and asking where a file should go."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from ruyi.engine.support.names import file_safe
from ruyi.engine.views.state import State
from ruyi.widgets.workbench import Workbench


def starting_folder(state: State) -> str:
    """Where a file dialog opens."""
    known = state.session and (state.session.project.file or state.session.reference.model.path)
    return str(known.parent) if known else ""


def ask_where_to_save(bench: Workbench, title: str, name: str, kinds: Mapping[str, str]) -> tuple[Path, str] | None:
    """`kinds` gives each filter's suffix. Returns the file and the filter that was chosen.

    A suffix that was typed beats the filter's. The suggestion has none, so that changing the filter is enough.
    """
    suggestion = Path(starting_folder(bench.state)) / file_safe(name).replace(".", "_")
    dialog = QFileDialog(bench.window, title, str(suggestion), ";;".join(kinds))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds.get(kind, "")))
    chosen = (Path(dialog.selectedFiles()[0]), dialog.selectedNameFilter()) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
