"""One metric along the layers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from ruyi.engine.views.comparison import LayerComparison
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.quantities import metrics
from ruyi.widgets.parts.theme import Theme

_MOST_DOTS = 200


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
        self.tools = tool_row(self.quantity, self.legend, stretch=self.legend)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self.tools)
        layout.addWidget(self.plot, 1)
        self.quantity.currentIndexChanged.connect(self._draw)
        self.plot.scene().sigMouseClicked.connect(self._click)

    def show_rows(self, rows: Sequence[LayerComparison], theme: Theme) -> None:
        self._rows, self._theme = rows, theme
        self._draw()

    def mark(self, row: LayerComparison | None) -> None:
        self._cursor.setVisible(row is not None)
        if row is not None:
            self._cursor.setValue(self._rows.index(row))

    def _series(self, kind: str) -> Any:
        values = (getattr(getattr(row, kind), self.quantity.currentData(), None) for row in self._rows)
        return np.array([value if value is not None and math.isfinite(value) else np.nan for value in values], float)

    def _draw(self) -> None:
        theme = self._theme
        if theme is None:
            return
        reset_plot(self.plot, theme)
        self._cursor.setPen(pg.mkPen(theme.color("accent", 0.35), width=5))
        self.plot.addItem(self._cursor, ignoreBounds=True)
        cumulative, isolated = self._series("cumulative"), self._series("isolated")
        size = 4 if len(self._rows) <= _MOST_DOTS else 2
        for values, color, style in (
            (cumulative, "edge", Qt.PenStyle.SolidLine),
            (isolated, "accent", Qt.PenStyle.NoPen),
        ):
            (known,) = np.nonzero(~np.isnan(values))
            dots = {"symbol": "o", "symbolSize": size + 1, "symbolBrush": theme.color(color), "symbolPen": None}
            pen = pg.mkPen(theme.color(color), width=1.5, style=style)
            self.plot.plot(
                known, values[known], pen=pen, antialias=True, **(dots if values is isolated or len(known) < 3 else {})
            )
        heights = np.nan_to_num(np.where(np.isnan(isolated), cumulative, isolated))
        for level, symbol in (("warning", "t1"), ("error", "x")):
            places = [place for place, row in enumerate(self._rows) if row.verdict.level == level]
            self.plot.addItem(
                pg.ScatterPlotItem(places, heights[places], symbol=symbol, size=13, pen=None, brush=theme.color(level))
            )
        # With nothing to draw, the plot would keep the range that it had.
        self.plot.setXRange(0, max(len(self._rows) - 1, 1))
        if np.isnan(cumulative).all() and np.isnan(isolated).all():
            self.plot.setYRange(0, 1)
        self.legend.set_entries(
            [(theme.color("accent"), self.tr("isolated")), (theme.color("edge"), self.tr("cumulative"))]
        )

    def _click(self, event: Any) -> None:
        if self._rows:
            place = round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x())
            self.chosen.emit(self._rows[min(max(place, 0), len(self._rows) - 1)])
