"""The Comparison panel. Tensors without a counterpart are listed after the rest, unscored."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSplitter

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.support.names import short_labels
from ruyi.engine.views.comparison import COLUMNS, LayerComparison, Unpaired, listed_rows
from ruyi.engine.views.source_words import op_writing
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.comparison.error_map import ErrorMapView
from ruyi.widgets.panels.comparison.plot import LayerPlot
from ruyi.widgets.panels.comparison.scope import ScopeBar
from ruyi.widgets.parts.quantities import effect, metrics
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import sentence
from ruyi.widgets.services.overlays import SIGNS, condition_text
from ruyi.widgets.workbench import Workbench

if TYPE_CHECKING:  # It is slow to import.
    from ruyi.engine.views.diagnosis import LayerEffect

Row = LayerComparison | Unpaired
_EFFECT_COLUMN = 5


def _tensor(row: Row) -> int | None:
    """In the candidate."""
    if isinstance(row, LayerComparison):
        return row.pair.candidate
    return row.tensor if row.side == "candidate" else None


class ComparisonPanel(Panel):
    follows = frozenset(
        {
            "session",
            "outcome",
            "overall",
            "tabulate_all",
            "selected",
            "focus",
            "position",
            "effects",
            "diagram",
            "reference_names",
        }
    )

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._places: dict[Row, int] = {}
        self.table = RecordTable(self.tr("Comparison"), self._columns())
        self.plot = LayerPlot()
        self.error_map = ErrorMapView(bench)
        self.scope = ScopeBar(bench)
        self.plot.tools.addWidget(bench.actions.button("file.export"))
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.error_map)
        self.error_map.hide()
        splitter.setSizes([2000, 1000, 2600])
        self.body.addWidget(self.scope)
        self.body.addWidget(splitter, 1)
        self.setFocusProxy(self.table)
        self.table.chosen.connect(self._choose)
        self.plot.chosen.connect(self._choose)
        self.scope.by_sample.toggled.connect(self._show_map)

    def _columns(self) -> list[Column]:
        figures = [self._metric(key, *words) for key, words in metrics().items()]
        return [
            Column(
                "#",
                self._layer_number,
                self._places.get,
                3,
                color=lambda _: self.bench.theme.color("muted"),
            ),
            Column(
                self.tr("Layer"),
                self._label,
                characters=16,
                tip=lambda row: f"{row.name}\n{self._op(row)}",
                color=self._color,
            ),
            Column(self.tr("Status"), self._status, characters=9, tip=self._reason, color=self._color),
            *figures[:2],
            Column(
                effect().name,
                lambda row: found.text() if (found := self._effect(row)) else "",
                lambda row: found.sqnr_db() if (found := self._effect(row)) else None,
                characters=7,
                help=effect().meaning,
                color=self._color,
            ),
            *figures[2:6],
            Column(self.tr("Op"), self._op, characters=20, color=self._color),
            *figures[6:],
        ]

    def _metric(self, key: str, title: str, meaning: str) -> Column:
        metric = COLUMNS[key]
        return Column(
            title,
            lambda row: metric.text(row) if isinstance(row, LayerComparison) else "",
            lambda row: metric.value(row) if isinstance(row, LayerComparison) else None,
            characters=7,
            help=meaning,
            color=self._color,
        )

    def _effect(self, row: Row) -> "LayerEffect | None":
        effects = self.bench.state.effects
        return effects.of_tensor.get(row.pair.candidate) if effects and isinstance(row, LayerComparison) else None

    def _layer_number(self, row: Row) -> str:
        """As the Layers list has it. An input of the graph has none."""
        model, tensor = self.bench.state.model, _tensor(row)
        layer = layers_of(model.graph).of_tensor.get(tensor) if model and tensor is not None else None
        return str(layer.index) if layer else ""

    def _op(self, row: Row) -> str:
        if isinstance(row, LayerComparison) and row.title != row.op:
            return row.title
        of_reference = isinstance(row, Unpaired) and row.side == "reference"
        tensor = row.tensor if isinstance(row, Unpaired) else row.pair.candidate
        return op_writing(self.bench.state, tensor, row.op, of_reference=of_reference)

    def _label(self, row: Row) -> str:
        if isinstance(row, Unpaired):
            return short_labels([row.name])[0]
        return row.called(by_reference=self.bench.state.reference_names)

    def _status(self, row: Row) -> str:
        if isinstance(row, Unpaired):
            return self.tr("ref. only") if row.side == "reference" else self.tr("unpaired")
        words = {"ok": "", "warning": self.tr("noisy"), "error": self.tr("wrong")}
        return SIGNS[row.verdict.level] + (condition_text(row.cumulative) or words[row.verdict.level])

    def _reason(self, row: Row) -> str:
        return sentence(row.reason if isinstance(row, Unpaired) else row.verdict.reason or self._status(row))

    def _color(self, row: Row) -> QColor:
        if isinstance(row, Unpaired):
            return self.bench.theme.color("muted")
        level = row.verdict.level if self.bench.state.has_run(row.pair.candidate) else "disabled"
        return self.bench.theme.color("text" if level == "ok" else level)

    def why_outdated(self) -> str:
        return "" if self.bench.state.tabulate_all else super().why_outdated()

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        if changed & {"overall", "tabulate_all", "diagram", "reference_names"}:
            changed |= {"outcome"}
        comparison = state.tabulated
        self.table.setColumnHidden(_EFFECT_COLUMN, state.effects is None)
        self.set_hint(
            "" if comparison else self.tr("Each layer's error is listed here once two models have run a sample.")
        )
        if changed & {"outcome", "theme"}:
            rows = listed_rows(comparison, state.diagram) if comparison else []
            self._places.clear()
            self._places.update((row, place) for place, row in enumerate(rows))
            self.table.set_rows([*rows, *(comparison.unpaired if comparison else ())])
            self.plot.show_rows(rows, self.bench.theme)
        if changed & {"outcome", "selected", "focus", "theme"}:
            focused = comparison and state.focus and state.focus.tensor in comparison.of_candidate
            outputs = state.layer.outputs if state.layer else ()
            wanted = (state.focus.tensor,) if focused and state.focus else outputs
            self.table.select(lambda row: _tensor(row) in wanted)
            self.plot.mark(self.table.current if self.table.current in self._places else None)
            self.scope.show_row(self.table.current if self.table.current in self._places else None)
        self._show_map()
        if changed & {"position", "effects"}:
            self.table.viewport().update()

    def _show_map(self) -> None:
        """It takes the plot's place."""
        state = self.bench.state
        mapped = self.scope.by_sample.isChecked() and state.overall is not None and not state.callers
        self.plot.setVisible(not mapped)
        self.error_map.setVisible(mapped)
        if mapped:
            self.error_map.follow(self.table.current if self.table.current in self._places else None)

    def _choose(self, row: Row) -> None:
        if (tensor := _tensor(row)) is not None:
            self.bench.store.select_tensor(Focus(tensor))
