"""The RuyiStudio Import panel: what a project folder has, and what it lacks."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon

from ruyi.engine.views.board import Item, StudioImport
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import localized, plain_label
from ruyi.widgets.parts.theme import ICONS
from ruyi.widgets.workbench import Workbench

_TONES = {"found": "good", "missing": "warning", "damaged": "error"}


class StudioPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        states = {"found": self.tr("found"), "missing": self.tr("missing"), "damaged": self.tr("damaged")}
        columns = [
            Column(self.tr("State"), lambda item: states[item.status], characters=11, icon=self._icon),
            Column(self.tr("What"), lambda item: item.what, characters=16),
            Column(self.tr("File"), lambda item: item.name),
            Column(self.tr("Remark"), lambda item: item.remark),
        ]
        self.summary, self.table = plain_label(wrap=True), RecordTable(self.tr("The project's files"), columns)
        self.summary.setMargin(6)
        self.detail = plain_label(wrap=True)
        self.detail.setMargin(6)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(self.summary)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.detail)
        self.setFocusProxy(self.table)
        self.table.chosen.connect(self._describe)
        self.table.activated.connect(lambda index: self._open_item(self.table.rows[index.row()]))
        self.set_hint(self.tr("Drop a RuyiStudio project's folder on the window to import it."))

    def refresh(self, changed: Changes) -> None:
        self.table.viewport().update()

    def show_import(self, found: StudioImport) -> None:
        project, lacking = found.project, sum(item.status != "found" for item in found.items)
        counts = self.tr("{0}: {1} found, {2} missing or damaged.")
        words = [counts.format(found.folder.resolve().name, len(found.items) - lacking, lacking)]
        if project is None:
            words.append(self.tr("It has neither a network nor dumps to open."))
        elif project.reference and project.reference.is_dir():
            words.append(self.tr("The net cannot run without what is missing, so its dumps are shown instead."))
        if any(self._opens(item) for item in found.items):
            words.append(self.tr("Double-click a .wk or a .cfg to open it."))
        self.summary.setText(" ".join(words))
        self.table.set_rows(sorted(found.items, key=lambda item: item.status == "found"))
        self.table.select(lambda item: True)
        self._describe(self.table.rows[0])
        self.set_hint("")

    def _describe(self, item: Item) -> None:
        self.detail.setText(f"{item.name}\n{localized(item.remark)}".strip())

    def _icon(self, item: Item) -> QIcon:
        return self.bench.theme.icon(ICONS[_TONES[item.status]], _TONES[item.status])

    def _opens(self, item: Item) -> bool:
        return item.path is not None and item.path.suffix.lower() in {".wk", ".cfg"}

    def _open_item(self, item: Item) -> None:
        if item.path and self._opens(item):
            self.bench.controller.open_paths([item.path])
