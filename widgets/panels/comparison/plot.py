"""One metric along the layers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from ruyi.engine.views.comparison import LayerComparison
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot, show_range
from ruyi.widgets.parts.quantities import metrics
from ruyi.widgets.parts.theme import Theme

_MOST_DOTS = 200
_SYMBOLS = {"warning": "t1", "error": "x"}


class LayerPlot(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[LayerComparison] = ()
        self._theme: Theme | None = None
        self._cursor = pg.InfiniteLine()
        self.quantity = QComboBox()
        self.quantity.setAccessibleName(self.tr("Metric"))
        self.quantity.addItem(self.tr("SQNR"), "sqnr_db")
        for key in ("cosine", "max_abs_error", "relative_distance", "saturated_share"):
            self.quantity.addItem(metrics()[key].name, key)
        self.legend = Legend()
        self.plot = new_plot(self.tr("Error by layer"))
        self.plot.getAxis("bottom").setStyle(showValues=False)  # A place in the plot is not a layer's number.
        # Making items takes longer than all else on a change of sample, so these stay and get other data.
        self._cumulative, self._isolated = pg.PlotCurveItem(antialias=True), pg.ScatterPlotItem()
        self._lone = pg.ScatterPlotItem()
        """Cumulative values that are too few for a line."""
        self._troubled = {level: pg.ScatterPlotItem(symbol=symbol, size=13) for level, symbol in _SYMBOLS.items()}
        self.tools = tool_row(self.quantity, self.legend, stretch=self.legend)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self.tools)
        layout.addWidget(self.plot, 1)
        self.quantity.currentIndexChanged.connect(self._draw)
        self.plot.scene().sigMouseClicked.connect(self._click)

    def show_rows(self, rows: Sequence[LayerComparison], theme: Theme) -> None:
        if theme is not self._theme:
            self._dress(theme)
        self._rows, self._theme = rows, theme
        self._draw()

    def mark(self, row: LayerComparison | None) -> None:
        self._cursor.setVisible(row is not None)
        if row is not None:
            self._cursor.setValue(self._rows.index(row))

    def _series(self, kind: str) -> Any:
        values = (getattr(getattr(row, kind), self.quantity.currentData(), None) for row in self._rows)
        return np.array([value if value is not None and math.isfinite(value) else np.nan for value in values], float)

    def _dress(self, theme: Theme) -> None:
        reset_plot(self.plot, theme)
        self._cursor.setPen(pg.mkPen(theme.color("accent", 0.35), width=5))
        self.plot.addItem(self._cursor, ignoreBounds=True)
        self._cumulative.setPen(pg.mkPen(theme.color("edge"), width=1.5))
        self.plot.addItem(self._cumulative)
        for color, dots in {"edge": self._lone, "accent": self._isolated, **self._troubled}.items():
            dots.setPen(None)
            dots.setBrush(theme.color(color))
            self.plot.addItem(dots)
        self.legend.set_entries(
            [(theme.color("accent"), self.tr("isolated")), (theme.color("edge"), self.tr("cumulative"))]
        )

    def _draw(self) -> None:
        cumulative, isolated = self._series("cumulative"), self._series("isolated")
        (known,), (dotted,) = np.nonzero(~np.isnan(cumulative)), np.nonzero(~np.isnan(isolated))
        lone, size = known if len(known) < 3 else known[:0], 5 if len(self._rows) <= _MOST_DOTS else 3
        self._cumulative.setData(known, cumulative[known])
        for dots, places, values in ((self._lone, lone, cumulative), (self._isolated, dotted, isolated)):
            dots.setSize(size, update=False)
            dots.setData(places, values[places])
        heights = np.nan_to_num(np.where(np.isnan(isolated), cumulative, isolated))
        for level, dots in self._troubled.items():
            marked = [place for place, row in enumerate(self._rows) if row.verdict.level == level]
            dots.setData(marked, heights[marked])
        show_range(self.plot, len(self._rows), np.concatenate([cumulative, isolated]))

    def _click(self, event: Any) -> None:
        if self._rows:
            place = round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x())
            self.chosen.emit(self._rows[min(max(place, 0), len(self._rows) - 1)])
