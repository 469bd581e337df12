"""The Diff panel: the layers that differ, beside the selected one's changes."""

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QPushButton, QSplitter

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.diff import Change, LayerDiff, differences
from ruyi.engine.views.projects import MODEL_SUFFIXES
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.file_dialogs import ask_file, starting_folder
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.diff.setup import has_two_models
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, localized
from ruyi.widgets.workbench import Workbench

_OVERLAY = "diff"
_SIGNS = {"added": "+", "removed": "\N{MINUS SIGN}", "changed": "≠", "same": "="}
_COLORS = {"added": "good", "removed": "error", "changed": "text", "same": "muted"}


class DiffPanel(Panel):
    follows = frozenset({"session", "selected"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._other: Path | None = None
        """None is the reference."""
        self._project = ""
        self._rows: list[LayerDiff] = []
        self._words = {
            "added": self.tr("added"),
            "removed": self.tr("removed"),
            "changed": self.tr("changed"),
            "same": self.tr("same"),
            "name": self.tr("name"),
            "op": self.tr("op"),
            "attribute": self.tr("attributes"),
            "wiring": self.tr("wiring"),
            "type": self.tr("types"),
            "shape": self.tr("shapes"),
            "scale": self.tr("scales"),
            "weights": self.tr("weights"),
        }
        self.summary = ElidedLabel()
        self.filter = QComboBox()
        self.filter.setAccessibleName(self.tr("Show"))
        self.filter.addItem(self.tr("Any difference"), ("added", "removed", "changed"))
        self.filter.addItem(self.tr("Added, removed, rewired"), ("added", "removed", "op", "wiring", "shape"))
        self.filter.addItem(self.tr("Attributes"), ("attribute",))
        self.filter.addItem(self.tr("Types and scales"), ("type", "scale"))
        self.filter.addItem(self.tr("Weights"), ("weights",))
        self.filter.addItem(self.tr("All layers"), tuple(_SIGNS))
        self.choose = QPushButton(self.tr("Another Model…"))
        self.layers = RecordTable(
            self.tr("Layers"),
            [
                Column(self.tr("Layer"), self._label, tip=lambda row: f"{row.name}\n{row.op}", color=self._color),
                Column(self.tr("Difference"), self._difference, color=self._color),
            ],
        )
        self.changes = RecordTable(
            self.tr("Changes"),
            [
                Column(self.tr("What"), lambda row: row.what, characters=14),
                Column(self.tr("Old"), lambda row: row.old),
                Column(self.tr("New"), lambda row: "\n".join(map(localized, filter(None, (row.new, row.detail))))),
            ],
        )
        self.changes.setWordWrap(True)
        self.changes.setVerticalScrollMode(RecordTable.ScrollMode.ScrollPerPixel)
        for table in (self.layers, self.changes):
            table.setTextElideMode(Qt.TextElideMode.ElideRight)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.layers)
        splitter.addWidget(self.changes)
        splitter.setSizes([2000, 3300])
        self.body.addLayout(tool_row(self.summary, self.filter, self.choose, stretch=self.summary))
        self.body.addWidget(splitter, 1)
        self.setFocusProxy(self.layers)
        self.filter.currentIndexChanged.connect(self._list)
        self.choose.clicked.connect(self.choose_file)
        self.layers.chosen.connect(self._choose)

    def choose_file(self) -> None:
        kinds = self.tr("Models ({0});;All files (*)").format(" ".join(f"*{suffix}" for suffix in MODEL_SUFFIXES))
        chosen = ask_file(self, self.tr("The Old Model"), starting_folder(self.bench.state), kinds)
        if chosen:
            self.compare_with(chosen)

    def compare_with(self, other: Path | None) -> None:
        """The shown model is the new one. Without a file, the reference is the old."""
        self._other = other
        self._compare()
        self.bench.store.update(overlay=_OVERLAY)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.layers else self.tr("Open a model to see how it differs from another."))
        if "session" in changed:
            project = str(state.session.project.file or state.session.project.reference) if state.session else ""
            if project != self._project:
                self._project, self._other = project, None
                if state.overlay == _OVERLAY:
                    self.bench.store.update(overlay=State().overlay)
            self._compare()
        elif (row := self.layers.current) is None or row.layer != state.selected:
            self._follow_selection()

    def _compare(self) -> None:
        state = self.bench.state
        session, new, other = state.session, state.model, None if state.callers else self._other
        self.choose.setEnabled(not state.callers)
        self.bench.worker.drop("diff")
        self._rows = []
        self._list()
        self.summary.setText(self.tr("Choose another model, such as an earlier export, to see what has changed."))
        if session is None or new is None or not (other or has_two_models(state)):
            return

        def failed(error: RuyiError) -> None:
            self._other = None
            self._compare()
            self.bench.store.update(failure=error)

        self.summary.setText(self.tr("Comparing…"))
        self.bench.worker.submit(
            "diff",
            self.tr("Comparing the models"),
            partial(differences, session, other),
            lambda found: self._take(new.name, *found),
            failed,
        )

    def _take(self, new_name: str, old_name: str, rows: list[LayerDiff]) -> None:
        self._rows = rows
        counts = Counter(row.status for row in rows)
        tally = ", ".join(
            f"{counts[status]} {self._words[status]}"
            for status in ("added", "removed", "changed", "same")
            if counts[status]
        )
        alike = self.tr("No difference in layers, attributes, scales or weights")
        self.summary.setText(f"{alike if counts['same'] == len(rows) else tally}  ·  {old_name} → {new_name}")
        self._list()

    def _list(self) -> None:
        wanted = set(self.filter.currentData())
        rows = [row for row in self._rows if row.status in wanted or any(c.aspect in wanted for c in row.changes)]
        self.layers.set_rows(rows)
        self._follow_selection()
        if self.layers.current is None and rows:
            self.layers.select(lambda row: row is rows[0])
            self._show_changes()
        legend = {
            status: Mark(level, f"{_SIGNS[status]} {self._words[status]}")
            for status, level in (("changed", 0.4), ("added", 1))
        }
        marks = {
            row.layer: legend[row.status]
            for row in rows
            if row.layer is not None and not row.graph and row.status in legend
        }
        overlay = Overlay(self.tr("Diff"), marks, tuple(legend.values()), "amount")
        self.bench.store.set_overlay(_OVERLAY, overlay if self._rows else None)

    def _follow_selection(self) -> None:
        selected = self.bench.state.selected
        self.layers.select(lambda row: selected is not None and row.layer == selected and not row.graph)
        self._show_changes()

    def _choose(self, row: LayerDiff) -> None:
        self._show_changes()
        if row.layer is not None and not row.graph:
            self.bench.store.select(row.layer)

    def _show_changes(self) -> None:
        row = self.layers.current
        whole = {"added": ("-", row.op), "removed": (row.op, "-")}.get(row.status) if row else None
        changes = row.changes if row else ()
        self.changes.set_rows([Change("op", self.tr("layer"), *whole)] if whole else changes)

    def _label(self, row: LayerDiff) -> str:
        inside = self.tr(" (subgraph {0})").format(row.graph) if row.graph else ""
        return f"{_SIGNS[row.status]} {row.label}{inside}"

    def _difference(self, row: LayerDiff) -> str:
        return ", ".join(dict.fromkeys(self._words[change.aspect] for change in row.changes)) or self._words[row.status]

    def _color(self, row: LayerDiff) -> QColor:
        return self.bench.theme.color(_COLORS[row.status])
