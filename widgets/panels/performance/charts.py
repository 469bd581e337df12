"""Each layer's estimated time as bars, and its place under the chip's roofline."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from ruyi.engine.views.costs import duration
from ruyi.engine.views.performance import Chip, Estimate
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.parts.theme import Theme

BOUND_COLORS = {"compute": "reference", "memory": "candidate"}
_SYMBOLS = {"compute": "o", "memory": "s"}
_REACH = 12


def _under_roof(layer: Estimate) -> tuple[float, float]:
    """The logarithms of its MACs for each byte, and of its billions of MACs a second."""
    return math.log10(layer.macs / layer.ddr_bytes), math.log10(layer.macs / layer.milliseconds / 1e6)


def _decades(low: float, high: float) -> list[list[tuple[int, str]]]:
    return [[(power, f"{10.0**power:g}") for power in range(math.floor(low), math.ceil(high) + 1)]]


class CostCharts(QWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._layers: Sequence[Estimate] = ()
        self._dotted: list[Estimate] = []
        self.bars, self.roofline = new_plot(self.tr("Estimated time by layer")), new_plot(self.tr("Roofline"))
        self._cursor, self._ring = pg.InfiniteLine(), pg.ScatterPlotItem()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.bars, 3)
        row.addWidget(self.roofline, 2)
        self.bars.setMouseEnabled(y=False)
        self.roofline.setMouseEnabled(x=False, y=False)
        for plot, find in ((self.bars, self.bar_at), (self.roofline, self.dot_at)):
            plot.hideButtons()
            plot.scene().sigMouseClicked.connect(lambda event, find=find: self._choose(find(event.scenePos())))
            plot.scene().sigMouseMoved.connect(lambda place, plot=plot, find=find: self._describe(plot, find(place)))

    def show_layers(self, layers: Sequence[Estimate], chip: Chip, theme: Theme) -> None:
        """`layers` are those that take time."""
        self._layers, self._dotted = layers, [layer for layer in layers if layer.macs]
        self._draw_bars(theme)
        self._draw_roofline(chip, theme)

    def mark(self, index: int | None) -> None:
        place = next((place for place, layer in enumerate(self._layers) if layer.index == index), None)
        self._cursor.setVisible(place is not None)
        self._cursor.setValue(place or 0)
        self._ring.setData(pos=[_under_roof(layer) for layer in self._dotted if layer.index == index])

    def bar_at(self, place: QPointF) -> Estimate | None:
        position = round(self.bars.getViewBox().mapSceneToView(place).x())
        return self._layers[position] if 0 <= position < len(self._layers) else None

    def dot_at(self, place: QPointF) -> Estimate | None:
        def distance(layer: Estimate) -> float:
            spot: QPointF = self.roofline.getViewBox().mapViewToScene(QPointF(*_under_roof(layer)))
            return (spot - place).manhattanLength()

        nearest = min(self._dotted, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _REACH else None

    def _draw_bars(self, theme: Theme) -> None:
        times = np.array([layer.milliseconds for layer in self._layers])
        in_micro = times.max(initial=0) < 1
        reset_plot(self.bars, theme, self.tr("layers in running order"), self.tr("µs") if in_micro else self.tr("ms"))
        self.bars.getAxis("bottom").setTicks([[]])
        self._cursor.setPen(pg.mkPen(theme.color("accent", 0.25), width=9))
        self.bars.addItem(self._cursor, ignoreBounds=True)
        if len(times):
            brushes = [theme.color(BOUND_COLORS[layer.bound or "compute"]) for layer in self._layers]
            heights, pen = times * (1000 if in_micro else 1), pg.mkPen(None)
            self.bars.addItem(pg.BarGraphItem(x=range(len(times)), height=heights, width=0.8, brushes=brushes, pen=pen))
            self.bars.setLimits(xMin=-1, xMax=len(times), yMin=0)

    def _draw_roofline(self, chip: Chip, theme: Theme) -> None:
        plot = self.roofline
        reset_plot(plot, theme, self.tr("MACs a DDR byte"), self.tr("GMAC a second"))
        peak = math.log10(chip.macs_per_cycle * chip.cycles_per_second / 1e9)
        rate = math.log10(chip.bytes_per_second / 1e9)
        spots = np.array([(peak - rate, peak), *map(_under_roof, self._dotted)])
        (left, bottom), right = spots.min(axis=0) - 0.4, spots[:, 0].max() + 0.5
        roof = pg.mkPen(theme.color("muted"), width=1.5, style=Qt.PenStyle.DashLine)
        plot.plot([left, peak - rate, right], [left + rate, peak, peak], pen=roof, antialias=True)
        for bound, color in BOUND_COLORS.items():
            places = [_under_roof(layer) for layer in self._dotted if layer.bound == bound]
            brush = theme.color(color, 0.75)
            plot.addItem(pg.ScatterPlotItem(pos=places, symbol=_SYMBOLS[bound], size=7, pen=None, brush=brush))
        self._ring = pg.ScatterPlotItem(size=15, pen=pg.mkPen(theme.color("text"), width=1.5), brush=None)
        plot.addItem(self._ring)
        plot.getAxis("bottom").setTicks(_decades(left, right))
        plot.getAxis("left").setTicks(_decades(bottom, peak))
        plot.setRange(xRange=(left, right), yRange=(bottom, peak + 0.4), padding=0)

    def _choose(self, layer: Estimate | None) -> None:
        if layer is not None:
            self.chosen.emit(layer)

    def _describe(self, plot: Any, layer: Estimate | None) -> None:
        plot.setToolTip(tooltip(layer.name, duration(layer.milliseconds)) if layer else "")
