"""The Layers panel: every layer in running order, with the overlay's value."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit

from ruyi.engine.graph.layers import Layer
from ruyi.engine.views.counterparts import shown_label
from ruyi.engine.views.diagram import Mark, find_layers
from ruyi.engine.views.source_words import op_name
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.graph.commands import layer_menu
from ruyi.widgets.panels.graph.scene import Dot, breakpoint_dots
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.services.overlays import LEVELS, SIGNS, decibels
from ruyi.widgets.workbench import Workbench

_NUMBER, _NAME, _OP, _VALUE = range(4)
_OP_SHARE = 0.34
_CHARACTERS_FOR_OPS = 18
_DOTS: dict[Dot | None, str] = {"always": "● ", "conditional": "◆ ", "off": "○ "}


class LayersPanel(Panel):
    follows = frozenset(
        {"session", "selected", "position", "overlays", "overlay", "breakpoints", "focus", "outcome", "reference_names"}
    )

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.filter = QLineEdit(placeholderText=self.tr("Filter by name or op"), clearButtonEnabled=True)
        columns = [
            Column("#", lambda layer: str(layer.index), lambda layer: layer.index, 2, color=self._muted),
            Column(self.tr("Layer"), self._label, tip=self._tip, color=self._color),
            Column(self.tr("Op"), self._op, characters=6, tip=self._tip, color=self._muted, cut_at_end=True),
            Column(self.tr("Value"), lambda layer: self._mark(layer).text, lambda _: 0, 10, color=self._mark_color),
        ]
        self.table = RecordTable(self.tr("Layers"), columns, header=False)
        tensor_columns = [
            Column(self.tr("Tensor"), self._tensor_name),
            Column(
                self.tr("Value"),
                lambda tensor: self._tensor_mark(tensor).text,
                lambda _: 0,
                10,
                color=self._tensor_color,
            ),
        ]
        self.tensors = RecordTable(self.tr("Tensors"), tensor_columns, header=False)
        """In place of the layers, for dumps that have no model."""
        self._dots: dict[int, Dot] = {}
        self.body.addLayout(tool_row(self.filter))
        self.body.addWidget(self.table)
        self.body.addWidget(self.tensors)
        self.tensors.hide()
        self.tensors.chosen.connect(lambda tensor: bench.store.select_tensor(Focus(tensor)))
        self.setFocusProxy(self.table)
        self.table.resized.connect(self._fit_values)
        self.filter.textChanged.connect(lambda: self.refresh(frozenset({"session"})))
        self.table.chosen.connect(lambda layer: bench.store.select(layer.index))
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.model else self.tr("Open a model to list its layers."))
        bare = state.model.graph.tensors if state.model and not state.layers else ()
        self._dots = breakpoint_dots(state)
        if "session" in changed:
            self.table.setVisible(not bare)
            self.tensors.setVisible(bool(bare))
            self.setFocusProxy(self.tensors if bare else self.table)
            wanted = self.filter.text().strip().casefold()
            self.tensors.set_rows([index for index, tensor in enumerate(bare) if wanted in tensor.name.casefold()])
        if bare:
            self.tensors.select(lambda tensor: tensor == state.tensor)
            self.tensors.viewport().update()
        if "session" in changed:
            layers, query = state.layers, self.filter.text()
            self.table.set_rows(
                [layers[i] for i in find_layers(state.model.graph, query)] if state.model and query else layers
            )
        if changed & {"overlays", "overlay", "session"}:
            self._fit_values()
        if changed & {"session", "selected"}:
            self.table.select(lambda layer: layer.index == state.selected)
        if changed & {"session", "position", "breakpoints", "reference_names"}:
            self.table.viewport().update()
        elif changed & {"overlays", "overlay"}:
            self.table.update_column(_VALUE)

    def _fit_values(self) -> None:
        """Names and ops share the room that the numbers and the overlay's values leave."""
        state, table, advance = self.bench.state, self.table, self.fontMetrics().horizontalAdvance
        texts = {mark.text for mark in state.shown_overlay.marks.values()} if state.shown_overlay else set()
        table.setColumnWidth(_NUMBER, advance(str(len(state.layers))) + 10)
        table.setColumnWidth(_VALUE, max(map(advance, texts), default=0) + 10)  # In Chinese, not the longest.
        room = table.viewport().width() - table.columnWidth(_NUMBER) - table.columnWidth(_VALUE)
        table.setColumnHidden(_OP, room < _CHARACTERS_FOR_OPS * advance("0"))
        table.setColumnWidth(_OP, round(_OP_SHARE * room))
        table.setColumnWidth(_NAME, room - table.columnWidth(_OP))

    def _op(self, layer: Layer) -> str:
        return op_name(self.bench.state.model.graph, layer) if self.bench.state.model else ""

    def _tip(self, layer: Layer) -> str:
        return f"{layer.name}\n{self._op(layer)}"

    def _muted(self, layer: Layer) -> QColor:
        return self.bench.theme.color("disabled" if self._is_pending(layer) else "muted")

    def _show_menu(self, place: QPoint) -> None:
        layer_menu(self.bench).popup(self.table.viewport().mapToGlobal(place))

    def _is_pending(self, layer: Layer) -> bool:
        return self.bench.state.position is not None and layer.index >= self.bench.state.position

    def _label(self, layer: Layer) -> str:
        arrow = "▶ " if layer.index == self.bench.state.position else ""
        return (
            _DOTS.get(self._dots.get(layer.index), "")
            + arrow
            + shown_label(self.bench.state, layer.outputs, layer.label)
        )

    def _tensor_name(self, tensor: int) -> str:
        model = self.bench.state.model
        return model.graph.tensors[tensor].name if model else ""

    def _tensor_mark(self, tensor: int) -> Mark:
        comparison = self.bench.state.comparison
        row = comparison.of_candidate.get(tensor) if comparison else None
        return (
            Mark(LEVELS[row.verdict.level], SIGNS[row.verdict.level] + decibels(row.cumulative)) if row else Mark(0, "")
        )

    def _tensor_color(self, tensor: int) -> QColor:
        return self._trouble_color(self._tensor_mark(tensor).level)

    def _color(self, layer: Layer) -> QColor:
        pending = "marker" if layer.index == self.bench.state.position else "disabled"
        return self.bench.theme.color(pending if self._is_pending(layer) else "text")

    def _mark(self, layer: Layer) -> Mark:
        overlay, nothing = self.bench.state.shown_overlay, Mark(0, "")
        return overlay.marks.get(layer.index, nothing) if overlay and not self._is_pending(layer) else nothing

    def _mark_color(self, layer: Layer) -> QColor:
        overlay, level = self.bench.state.shown_overlay, self._mark(layer).level
        return self._trouble_color(level if overlay and overlay.ramp == "trouble" else 0)

    def _trouble_color(self, level: float) -> QColor:
        raised = "error" if level and level > 0.5 else "warning"
        return self.bench.theme.color(raised if level else "muted")
