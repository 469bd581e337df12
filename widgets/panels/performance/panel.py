"""The Performance panel: each layer's work, or what it and its segment are estimated to cost on an NNIE chip."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPushButton, QSplitter

from ruyi.engine.views.costs import LayerWork, chip_of, duration, has_layers, work_by_layer
from ruyi.engine.views.performance import Estimate, chip_names, estimate
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.performance.charts import BOUND_COLORS, CostCharts
from ruyi.widgets.panels.performance.setup import OVERLAY, time_overlay
from ruyi.widgets.panels.performance.work import WorkTable
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, tooltip
from ruyi.widgets.workbench import Workbench


class PerformancePanel(Panel):
    follows = frozenset({"session", "selected"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.net: Estimate | None = None
        self._labels: list[str] = []
        self._bounds = {"compute": self.tr("compute"), "memory": self.tr("memory")}
        self.chips = QComboBox()
        self.chips.setAccessibleName(self.tr("Chip"))
        self.chips.addItems([self.tr("Any processor"), *chip_names()])
        self.segments = narrow_combo(self.tr("Segment"), 14)
        self.summary, self.caveat = ElidedLabel(), ElidedLabel(muted=True)
        self.colour = QPushButton(self.tr("Show on Graph"))
        self.charts, self.legend = CostCharts(), Legend()
        self.table = RecordTable(self.tr("Estimated cost by layer"), self._columns())
        self.work = WorkTable()
        self._parts = parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.charts)
        parts.addWidget(self.table)
        parts.setSizes([1000, 1100])
        self.body.addLayout(tool_row(self.chips, self.segments, self.summary, stretch=self.summary))
        self.body.addWidget(parts, 1)
        self.body.addWidget(self.work, 1)
        self.body.addLayout(tool_row(self.legend, self.caveat, self.colour, stretch=self.caveat))
        self.setFocusProxy(self.table)
        self.chips.activated.connect(self._estimate)
        self.segments.activated.connect(self._show)
        self.colour.clicked.connect(self._colour_graph)
        self.charts.chosen.connect(self._choose)
        self.table.chosen.connect(self._choose)
        self.work.chosen.connect(self._choose)

    def _columns(self) -> list[Column]:
        def figure(title: str, value: Callable[[Estimate], float | None], style: str, width: int, help: str) -> Column:
            return Column(title, lambda row: format(value(row), style) if value(row) else "", value, width, help)

        def time(row: Estimate) -> str:
            return duration(row.milliseconds) if row.cycles else ""

        def bound(row: Estimate) -> str:
            return self._bounds[row.bound] if row.bound else self.tr("on the CPU")

        return [
            Column(self.tr("Layer"), lambda row: self._labels[row.index], tip=lambda row: row.name),
            Column(self.tr("Time"), time, lambda row: row.milliseconds, 8, self.tr("Estimated time on one core")),
            figure(self.tr("Cycles"), lambda row: row.cycles, ",", 9, self.tr("Estimated cycles on one core")),
            figure(self.tr("MACs"), lambda row: row.macs, ",", 12, self.tr("Multiplications, each with its addition")),
            figure(self.tr("DDR bytes"), lambda row: row.ddr_bytes, ",", 9, self.tr("Inputs, weights and outputs")),
            figure(self.tr("Use"), lambda row: row.utilisation, ".0%", 4, self.tr("Utilisation of the multipliers")),
            Column(self.tr("Bound"), bound, characters=10, help=self.tr("What the layer spends its time waiting for")),
        ]

    def refresh(self, changed: Changes) -> None:
        if "session" in changed:
            self.chips.setCurrentText(chip_of(self.bench.state) or self.chips.itemText(0))
            self.net = None
            self._estimate()
        elif "theme" in changed:
            self._show()
        else:
            self._show_selection()

    def _estimate(self) -> None:
        state, chip = self.bench.state, self.chips.currentText()
        if state.model is None or not has_layers(state):
            self.set_hint(self.tr("Open a model to see what its layers cost."))
            return
        for_nnie, graph = self.chips.currentIndex() > 0, state.model.graph
        self._parts.setVisible(for_nnie)
        self.legend.setVisible(for_nnie)
        self.work.setVisible(not for_nnie)
        self.setFocusProxy(self.table if for_nnie else self.work)
        if not for_nnie:
            self.net = None
            self.bench.worker.submit(
                "performance", self.tr("Estimating"), lambda _: work_by_layer(graph), self._show_work
            )
            return
        if self.net is None:
            self.set_hint(self.tr("Estimating…"))
        self.bench.worker.submit(
            "performance",
            self.tr("Estimating"),
            lambda _: estimate(state, chip),
            self._estimated,
            lambda error: self.set_hint(str(error)),
        )

    def _show_work(self, rows: list[LayerWork]) -> None:
        self.summary.setText(self.work.show_work(rows))
        self.summary.setToolTip("")
        self.caveat.setText(self.tr("Time is estimated only for NNIE chips."))
        self.segments.hide()
        self.set_hint("")
        self._show_selection()

    def _estimated(self, net: Estimate) -> None:
        shown = self.segments.currentIndex() if self.net else 0
        self.net, self._labels = net, [layer.label for layer in self.bench.state.layers]
        self.segments.clear()
        self.segments.addItem(self.tr("Whole net"))
        self.segments.addItems([self.tr("Segment {0}: {1}").format(p.index, p.device.upper()) for p in net.parts])
        self.segments.setCurrentIndex(shown)
        self.segments.setVisible(len(net.parts) > 1)
        self.bench.store.set_overlay(OVERLAY, time_overlay(net))
        self.set_hint("")
        self._show()

    def _show(self) -> None:
        if self.net is None:
            return
        part, theme = (self.net, *self.net.parts)[self.segments.currentIndex()], self.bench.theme
        text = self.tr("Estimate: {0}, {1:,.0f} frames/s, {2:.0%} utilisation")
        self.summary.setText(
            text.format(duration(part.milliseconds), part.frames_per_second, part.utilisation)
            if part.cycles
            else self.tr("Nothing here runs on the engine, so nothing is timed.")
        )
        on_cpu = any(layer.device == "cpu" for layer in part.layers)
        self.caveat.setText(self.tr("CPU layers are not timed.") if on_cpu else self.tr("Estimated, not measured."))
        totals = self.tr("{0:,} MACs, {1:,} cycles, {2:,} DDR bytes").format(part.macs, part.cycles, part.ddr_bytes)
        cores = self.tr("Time is for one core; the frame rate is for the whole chip, which has {0}.")
        self.summary.setToolTip(tooltip(self.summary.text(), totals, cores.format(part.chip.cores)))
        words = {"compute": self.tr("compute-bound"), "memory": self.tr("memory-bound")}
        self.legend.set_entries([(theme.color(color), words[bound]) for bound, color in BOUND_COLORS.items()])
        self.charts.show_layers([layer for layer in part.layers if layer.cycles], part.chip, theme)
        # What is merged into a neighbour would make three rows in four blank.
        self.table.set_rows([layer for layer in part.layers if layer.cycles or layer.device == "cpu"])
        self._show_selection()

    def _show_selection(self) -> None:
        selected = self.bench.state.selected
        self.charts.mark(selected)
        self.table.select(lambda row: row.index == selected)
        self.work.select(lambda row: row.index == selected)

    def _choose(self, layer: Estimate | LayerWork) -> None:
        self.bench.store.select(layer.index)

    def _colour_graph(self) -> None:
        self.bench.store.update(overlay=OVERLAY if self.net else "macs")
        self.bench.show_panel("graph")
