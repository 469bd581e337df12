"""The Watches panel: chosen tensors, kept in view through steps, edits and samples."""

from collections.abc import Callable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QCompleter, QLineEdit, QPushButton

from ruyi.engine.views.diagram import shape_text
from ruyi.engine.views.state import Changes, Focus
from ruyi.engine.views.watches import Summary, WatchValue, read_watch
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.debugging.setup import add_watch
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.services.overlays import decibels
from ruyi.widgets.workbench import Workbench


class WatchesPanel(Panel):
    follows = frozenset({"session", "watches", "outcome", "paused"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._changed: set[str] = set()
        self._names = QStringListModel(self)
        self.entry = QLineEdit(placeholderText=self.tr("Watch a layer or tensor, or part of one: conv1[0, :, :, 3]"))
        completer = QCompleter(self._names, self.entry)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.entry.setCompleter(completer)
        self.remove = QPushButton(self.tr("Remove"))
        columns = [
            Column(self.tr("Watch"), lambda row: row.watch),
            Column(self.tr("Shape"), lambda row: shape_text(row.shape) if row.shape else "", characters=12),
            Column(self.tr("Value"), self._value, color=self._color, help=self.tr("Blue has just changed.")),
            Column(self.tr("Reference"), lambda row: self._summary(row.reference)),
            self._figure(self.tr("Mean"), "{0:.4g}", lambda row: row.shown.mean if row.shown else None),
            Column(
                self.tr("SQNR"),
                lambda row: decibels(row.stats) if row.stats else "",
                lambda row: row.stats.sqnr_db if row.stats else None,
                8,
            ),
            self._figure(self.tr("Saturated"), "{0:.1%}", lambda row: row.saturated_share),
        ]
        self.table = RecordTable(self.tr("Watches"), columns)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.body.addLayout(tool_row(self.entry, bench.actions.button("debug.watch"), self.remove, stretch=self.entry))
        self.body.addWidget(self.table, 1)
        self.setFocusProxy(self.entry)
        # Queued, because the completer writes its choice into the line after Enter has been handled.
        self.entry.returnPressed.connect(self._add, Qt.ConnectionType.QueuedConnection)
        self.remove.clicked.connect(self._remove)
        self.table.chosen.connect(self._go_to)
        QShortcut(QKeySequence("Del"), self.table, self._remove, context=Qt.ShortcutContext.WidgetShortcut)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.model else self.tr("Open a model to watch its tensors."))
        if "session" in changed:
            graph = state.model.graph if state.model else None
            tensors = (
                [graph.tensors[t].name for t in (graph.inputs if graph.nodes else range(len(graph.tensors)))]
                if graph
                else []
            )
            self._names.setStringList([*tensors, *(layer.label for layer in state.layers)])
            self._show([])
        if state.watches and state.model:
            self.bench.worker.submit(
                "watches",
                self.tr("Reading the watches"),
                lambda _: [read_watch(state, watch) for watch in state.watches],
                self._show,
            )
        else:
            self.bench.worker.drop("watches")
            self._show([])

    def _show(self, values: list[WatchValue]) -> None:
        before, current = {row.watch: row.shown for row in self.table.rows}, self.table.current
        self._changed = {row.watch for row in values if before.get(row.watch, row.shown) != row.shown}
        self.table.set_rows(values)
        self.table.select(lambda row: current is not None and row.watch == current.watch)
        self.remove.setEnabled(self.table.current is not None)

    def _figure(self, title: str, style: str, number: Callable[[WatchValue], float | None]) -> Column:
        return Column(title, lambda row: "" if number(row) is None else style.format(number(row)), number, 8)

    def _summary(self, summary: Summary | None) -> str:
        if summary is None:
            return ""
        listed = ", ".join(f"{value:.5g}" for value in summary.first)
        return listed or self.tr("{0:.4g} to {1:.4g}").format(summary.lowest, summary.highest)

    def _value(self, row: WatchValue) -> str:
        pending = row.tensor is not None and not self.bench.state.has_run(row.tensor)
        return row.fault or self._summary(row.shown) or (self.tr("not run yet") if pending else self.tr("no value"))

    def _color(self, row: WatchValue) -> QColor:
        known = "accent" if row.watch in self._changed else "text"
        usual = "muted" if row.shown is None else known
        return self.bench.theme.color("warning" if row.fault else usual)

    def _add(self) -> None:
        if watch := self.entry.text().strip():
            add_watch(self.bench, watch)
            self.entry.clear()

    def _remove(self) -> None:
        if row := self.table.current:
            self.bench.store.update(watches=tuple(watch for watch in self.bench.state.watches if watch != row.watch))

    def _go_to(self, row: WatchValue) -> None:
        self.remove.setEnabled(True)
        if row.tensor is not None:
            self.bench.store.select_tensor(Focus(row.tensor))
