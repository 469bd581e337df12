"""The Memory panel: the plan as a chart and as a list, both following the selected layer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPushButton, QSplitter

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.support.errors import Problem
from ruyi.engine.views.memory import BufferRow, MemoryProfile, buffer_rows, is_nnie_build, planned
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.memory.chart import ArenaChart
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, tooltip
from ruyi.widgets.workbench import Workbench


class MemoryPanel(Panel):
    follows = frozenset({"session", "selected", "focus"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._memory: MemoryProfile | None = None
        self._rows: list[BufferRow] = []
        self.plans = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.plans.setAccessibleName(self.tr("Plan"))
        self.summary, self.obstacles = ElidedLabel(), ElidedLabel(muted=True)
        self.save = QPushButton(self.tr("Export Best…"))
        self.chart, self.legend = ArenaChart(), Legend()
        self.table = RecordTable(self.tr("Buffers"), self._columns())
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.chart)
        parts.addWidget(self.table)
        parts.setSizes([3000, 1000])
        self.body.addLayout(tool_row(self.plans, self.summary, self.save, stretch=self.summary))
        self.body.addWidget(parts, 1)
        self.body.addLayout(tool_row(self.legend, self.obstacles, stretch=self.obstacles))
        self.setFocusProxy(self.table)
        self.plans.activated.connect(self._show_plan)
        self.save.clicked.connect(bench.actions["memory.plan"].trigger)
        self.chart.picked.connect(lambda index: self._choose(self._rows[index]))
        self.table.chosen.connect(self._choose)

    def _columns(self) -> list[Column]:
        def figure(title: str, value: Callable[[BufferRow], int], characters: int) -> Column:
            return Column(title, lambda row: f"{value(row):,}", value, characters)

        kinds = {kind: text for kind, (_, text) in self.chart.kinds(self.bench.theme).items()}
        return [
            Column(self.tr("Buffer"), lambda row: row.label, tip=lambda row: row.tenant.name),
            Column(self.tr("Kind"), lambda row: kinds[row.kind], characters=14),
            figure(self.tr("Bytes"), lambda row: row.buffer.size, 11),
            figure(self.tr("Offset"), lambda row: row.offset, 11),
            figure(self.tr("From"), lambda row: row.buffer.first, 6),
            figure(self.tr("Until"), lambda row: row.buffer.last, 6),
        ]

    def refresh(self, changed: Changes) -> None:
        if "session" in changed or (self._memory is None and not self.bench.worker.busy):
            self._plan_again()
        elif "theme" in changed:
            self._show_plan()
        else:
            self._show_selection()

    def _plan_again(self) -> None:
        self._memory, model = None, self.bench.state.model
        if model is None or not model.graph.nodes:
            self.set_hint(self.tr("Open a model to see how TFLite Micro would lay out its tensors."))
            return
        if is_nnie_build(self.bench.state):
            text = self.tr(
                "This is a build for NNIE, which has no TFLite Micro arena.\n\n"
                "Performance estimates its DDR traffic. Open a .wk to see the buffers that HiSilicon's mapper laid out."
            )
            self.set_hint(text)
            return
        self.set_hint(self.tr("Planning…"))
        title = self.tr("Planning memory")
        self.bench.worker.submit(
            "memory",
            title,
            partial(planned, model),
            lambda found: self._planned(*found),
            lambda error: self.set_hint(str(error)),
        )

    def _planned(self, memory: MemoryProfile, problems: list[Problem]) -> None:
        if not memory.current.buffers:
            self.set_hint(self.tr("This model keeps nothing in an arena."))
            return
        self._memory = memory
        current = self.tr("File's plan: {0:,} B") if memory.current.offline else self.tr("Greedy plan: {0:,} B")
        self.plans.clear()
        self.plans.addItems(
            [current.format(memory.current.head), self.tr("Best plan: {0:,} B").format(memory.best.head)]
        )
        worth_saving = memory.best.head < memory.current.head or bool(memory.problems)
        self.save.setEnabled(worth_saving and self.bench.actions["memory.plan"].isEnabled())
        more = self.tr(" (and {0} more)").format(len(problems) - 1) if problems[1:] else ""
        self.obstacles.setText(f"▲ {problems[0].message}{more}" if problems else "")
        self.obstacles.setToolTip(tooltip(*(f"{problem.message}. {problem.hint}" for problem in problems)))
        self.set_hint("")
        self._show_plan()

    def _show_plan(self) -> None:
        if (memory := self._memory) is None or (model := self.bench.state.model) is None:
            return
        best, theme = self.plans.currentIndex() == 1, self.bench.theme
        plan, estimate = (memory.best, memory.best_estimate) if best else (memory.current, memory.estimate)
        text = self.tr("Estimates: tail {0:,} B, whole arena {1:,} B")
        self.summary.setText(text.format(estimate.tail, estimate.needed))
        self._rows = buffer_rows(model, plan)
        kinds = [row.kind for row in self._rows]
        self.chart.show_plan(plan, kinds, max(memory.current.head, memory.best.head), theme)
        self.legend.set_entries([entry for kind, entry in self.chart.kinds(theme).items() if kind in kinds])
        self.table.set_rows(sorted(self._rows, key=lambda row: row.buffer.first))
        self._show_selection()

    def _show_selection(self) -> None:
        state = self.bench.state
        if self._memory is None or (plan := self.chart.plan) is None:
            return
        layer = state.layer
        outputs = layer.outputs if layer else ()
        tensors = (state.focus.tensor,) if state.focus else outputs
        chosen = [row.index for row in self._rows if row.tenant.graph == 0 and row.tenant.tensor in tensors]
        times = [time for time, node in enumerate(plan.clock) if layer and node in layer.nodes]
        self.chart.show_selection(chosen, times, self.bench.theme)
        # Scratch has no tensor to select: its row stays current while its layer is the selected one.
        current = self.table.current
        if not (current and current.tenant.tensor is None and current.buffer.first in times):
            self.table.select(lambda row: row.index in chosen)

    def _choose(self, row: BufferRow) -> None:
        model, plan = self.bench.state.model, self.chart.plan
        if row.tenant.graph == 0 and row.tenant.tensor is not None:
            self.bench.store.select_tensor(Focus(row.tenant.tensor))
        elif model and plan and (node := plan.clock[max(row.buffer.first, 0)]) is not None:
            layer = layers_of(model.graph).of_node.get(node)
            self.bench.store.select(layer.index if layer else None)
