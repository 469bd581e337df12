"""The Breakpoints panel: a row in which to write a condition, above the list."""

import math
from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QPushButton

from ruyi.engine.views.state import Changes
from ruyi.engine.views.stepping import NEED_TWO_SIDES, Breakpoint, layer_key
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.debugging.words import condition_text, measured_text, read_number
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.workbench import Workbench

# What each kind starts with. None is a limit that it does not have.
_LIMITS = {
    "cosine": ("0.99", None),
    "sqnr": ("20", None),
    "saturation": (None, "1"),
    "nan": (None, None),
    "range": ("-10", "10"),
}


class BreakpointsPanel(Panel):
    follows = frozenset({"session", "breakpoints", "hit", "selected"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.where = narrow_combo(self.tr("Layer"), 13)
        self.kind = narrow_combo(self.tr("Condition"), 16)
        self.kind.addItem(self.tr("cosine is below"), "cosine")
        self.kind.addItem(self.tr("SQNR is below"), "sqnr")
        self.kind.addItem(self.tr("saturation is above"), "saturation")
        self.kind.addItem(self.tr("a value is NaN or infinite"), "nan")
        self.kind.addItem(self.tr("a value is outside"), "range")
        self.low, self.high = QLineEdit(), QLineEdit()
        self._between, self._unit = plain_label(self.tr("to")), plain_label()
        self.add = QPushButton(self.tr("Add"))
        self.search = bench.actions.button("debug.samples")
        self.search.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bench.actions["debug.samples"].setIconText(self.tr("Run Samples"))
        columns = [
            Column("", lambda _: "", characters=3, icon=self._icon, tip=lambda _: self.tr("Click to switch on or off")),
            Column(self.tr("Layer"), self._layer_text, color=self._color),
            Column(self.tr("Stops on"), condition_text, color=self._color),
            Column(self.tr("Status"), self._status, color=self._color),
        ]
        self.table = RecordTable(self.tr("Breakpoints"), columns)
        self.help = ElidedLabel(muted=True)
        self.remove = QPushButton(self.tr("Remove"))
        words = plain_label(self.tr("Stop after")), plain_label(self.tr("if"))
        limits = self.low, self._between, self.high, self._unit
        self.body.addLayout(tool_row(words[0], self.where, words[1], self.kind, *limits, self.add, None, self.search))
        self.body.addWidget(self.table, 1)
        self.body.addLayout(tool_row(self.help, self.remove, bench.actions.button("debug.clear"), stretch=self.help))
        self.setFocusProxy(self.table)
        for field, name in ((self.low, self.tr("Lowest")), (self.high, self.tr("Highest"))):
            field.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 8)
            field.setAccessibleName(name)
            field.textChanged.connect(self._check)
            field.returnPressed.connect(self.add.click)
        self.kind.currentIndexChanged.connect(self._show_limits)
        self.add.clicked.connect(self._add)
        self.remove.clicked.connect(self._remove)
        self.table.chosen.connect(self._go_to)
        self.table.clicked.connect(self._click)
        for key, action in (("Del", self._remove), ("Space", self._switch)):
            QShortcut(QKeySequence(key), self.table, action, context=Qt.ShortcutContext.WidgetShortcut)
        self._show_limits()

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.layers or state.breakpoints else self.tr("Open a model to set breakpoints."))
        if changed & {"session", "selected"}:
            on_layer = self.where.currentIndex() == 1
            self.where.clear()
            self.where.addItem(self.tr("any layer"), None)
            if state.model and state.layer:
                self.where.addItem(state.layer.label, layer_key(state.model.graph, state.layer.index))
                self.where.setCurrentIndex(int(on_layer))
        if changed & {"session", "breakpoints", "hit", "theme"}:
            current = state.hit.breakpoint if state.hit and "hit" in changed else self.table.current
            self.table.set_rows(state.breakpoints)
            self.table.select(lambda row: current is not None and row == replace(current, enabled=row.enabled))
        self._check()

    def _written(self) -> Breakpoint | str:
        """The condition in the top row, or what is wrong with it."""
        kind = self.kind.currentData()
        texts = [
            field.text().strip() if start else ""
            for field, start in zip((self.low, self.high), _LIMITS[kind], strict=True)
        ]
        low, high = numbers = [read_number(text) for text in texts]
        unreadable = any(text and (n is None or not math.isfinite(n)) for text, n in zip(texts, numbers, strict=True))
        if unreadable or (kind != "nan" and not any(texts)):
            return self.tr("Give a number.")
        if low is not None and high is not None and low > high:
            return self.tr("Give the lower limit first.")
        if kind == "cosine" and not -1 < (low or 0) <= 1:
            return self.tr("A cosine lies between -1 and 1.")
        if kind == "saturation" and not 0 <= (high or 0) < 100:
            return self.tr("Give a share from 0 to 100%.")
        return Breakpoint(self.where.currentData(), kind, low, (high or 0) / 100 if kind == "saturation" else high)

    def _check(self) -> None:
        written = self._written()
        self.add.setEnabled(isinstance(written, Breakpoint))
        self.remove.setEnabled(self.table.current is not None)
        usual = self.tr(
            "F9, or a click left of a layer in the graph, stops before that layer. Run (F5) goes to the next stop."
        )
        self.help.setText(written if isinstance(written, str) else usual)

    def _show_limits(self) -> None:
        kind = self.kind.currentData()
        for field, start in zip((self.low, self.high), _LIMITS[kind], strict=True):
            field.setText(start or "")
            field.setVisible(start is not None)
            field.setToolTip(tooltip(self.tr("Leave one empty for no limit on that side.")) if kind == "range" else "")
        self._between.setVisible(kind == "range")
        self._unit.setText({"sqnr": "dB", "saturation": "%"}.get(kind, ""))
        self._check()

    def _add(self) -> None:
        if isinstance(written := self._written(), Breakpoint):
            others = (each for each in self.bench.state.breakpoints if replace(each, enabled=True) != written)
            self.bench.store.update(breakpoints=(*others, written))

    def _remove(self) -> None:
        chosen, row = self.table.current, self.table.currentIndex().row()
        self.bench.store.update(breakpoints=tuple(each for each in self.bench.state.breakpoints if each != chosen))
        self.table.select(lambda each: each is self.table.rows[min(row, len(self.table.rows) - 1)])
        self._check()

    def _switch(self) -> None:
        chosen, known = self.table.current, self.bench.state.breakpoints
        self.bench.store.update(
            breakpoints=tuple(replace(b, enabled=not b.enabled) if b == chosen else b for b in known)
        )

    def _click(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self._switch()

    def _go_to(self, row: Breakpoint) -> None:
        self._check()
        if (layer := self._layer(row)) is not None:
            self.bench.store.select(layer)

    def _layer(self, row: Breakpoint) -> int | None:
        model = self.bench.state.model
        return next(iter(row.layers(model.graph)), None) if model and row.layer is not None else None

    def _layer_text(self, row: Breakpoint) -> str:
        if (layer := self._layer(row)) is not None:
            return self.bench.state.layers[layer].label
        return self.tr("any layer") if row.layer is None else row.layer

    def _obstacle(self, row: Breakpoint) -> str:
        state = self.bench.state
        if row.layer is not None and self._layer(row) is None:
            return self.tr("not in this graph")
        if row.kind in NEED_TWO_SIDES and not (state.session and state.session.candidate):
            return self.tr("needs a second model")
        if row.kind == "saturation" and state.model and not state.model.is_quantized and state.model.format != "rwk":
            return self.tr("needs a quantized model")
        return "" if row.enabled else self.tr("off")

    def _status(self, row: Breakpoint) -> str:
        state = self.bench.state
        if state.hit and state.hit.breakpoint == row:
            stopped = self.tr("stopped at {0}").format(state.layers[state.hit.layer].label)
            return ": ".join(filter(None, (stopped, measured_text(state.hit))))
        return self._obstacle(row)

    def _color(self, row: Breakpoint) -> QColor:
        return self.bench.theme.color("muted" if self._obstacle(row) else "text")

    def _icon(self, row: Breakpoint) -> QIcon:
        shape = "circle" if row.kind == "always" else "rhombus"
        return self.bench.theme.icon(shape if row.enabled else f"{shape}-outline", "error")
