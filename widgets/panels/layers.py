"""The Layers panel: every layer in running order, with the overlay's value."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit

from ruyi.engine.debugger.diagram import Mark, find_layers
from ruyi.engine.debugger.state import Changes
from ruyi.engine.graph.layers import Layer
from ruyi.widgets.controls import tool_row
from ruyi.widgets.panel import Panel
from ruyi.widgets.table import Column, RecordTable
from ruyi.widgets.workbench import Workbench


class LayersPanel(Panel):
    follows = frozenset({"session", "selected", "position", "overlays", "overlay"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.filter = QLineEdit(placeholderText=self.tr("Filter by name or op"), clearButtonEnabled=True)
        columns = [
            Column(self.tr("Layer"), self._label, tip=lambda layer: f"{layer.name}\n{layer.op}", color=self._color),
            Column(self.tr("Value"), lambda layer: self._mark(layer).text, lambda _: 0, 10, color=self._mark_color),
        ]
        self.table = RecordTable(self.tr("Layers"), columns, header=False)
        self.body.addLayout(tool_row(self.filter))
        self.body.addWidget(self.table)
        self.setFocusProxy(self.table)
        self.filter.textChanged.connect(lambda: self.refresh(frozenset({"session"})))
        self.table.chosen.connect(lambda layer: bench.store.select(layer.index))

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.layers else self.tr("Open a model to list its layers."))
        if "session" in changed:
            layers, query = state.layers, self.filter.text()
            self.table.set_rows(
                [layers[i] for i in find_layers(state.model.graph, query)] if state.model and query else layers
            )
        if changed & {"session", "selected"}:
            self.table.select(lambda layer: layer.index == state.selected)
        self.table.viewport().update()

    def _is_pending(self, layer: Layer) -> bool:
        return self.bench.state.position is not None and layer.index >= self.bench.state.position

    def _label(self, layer: Layer) -> str:
        return f"▶ {layer.label}" if layer.index == self.bench.state.position else layer.label

    def _color(self, layer: Layer) -> QColor:
        pending = "marker" if layer.index == self.bench.state.position else "disabled"
        return self.bench.theme.color(pending if self._is_pending(layer) else "text")

    def _mark(self, layer: Layer) -> Mark:
        overlay, nothing = self.bench.state.shown_overlay, Mark(0, "")
        return overlay.marks.get(layer.index, nothing) if overlay and not self._is_pending(layer) else nothing

    def _mark_color(self, layer: Layer) -> QColor:
        overlay, level = self.bench.state.shown_overlay, self._mark(layer).level
        troubled = overlay is not None and overlay.ramp == "trouble" and level > 0
        return self.bench.theme.color("muted" if not troubled else "error" if level > 0.5 else "warning")
