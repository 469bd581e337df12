"""pyqtgraph plots in the theme's colours. Import this from panels only: it is slow to load."""

import html
import math

import numpy as np
import pyqtgraph as pg
import PySide6.QtWidgets  # noqa: F401  # pyqtgraph takes whichever Qt binding is already loaded.
from PySide6.QtGui import QFont

from ruyi.engine.graph import Array
from ruyi.widgets.parts.theme import Theme

__all__ = ["new_plot", "pg", "reset_plot", "show_range"]


def new_plot(name: str) -> pg.PlotWidget:
    plot = pg.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setMinimumSize(140, 64)
    plot.getPlotItem().setContentsMargins(2, 6, 10, 2)
    return plot


def reset_plot(plot: pg.PlotWidget, theme: Theme, bottom: str = "", left: str = "") -> None:
    """Empties the plot and names its axes."""
    plot.clear()
    plot.setBackground(theme.color("base"))
    font = QFont(plot.font().family(), 8)
    for side, title in (("bottom", bottom), ("left", left)):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(theme.color("border"))
        axis.setTextPen(theme.color("muted"))
        axis.setStyle(tickFont=font, maxTickLevel=1)
        axis.setLabel(html.escape(title), **{"color": theme.color("muted").name(), "font-size": "8pt"})
    plot.enableAutoRange()


def show_range(plot: pg.PlotWidget, count: int, values: Array) -> None:
    """For values by their place. Round ends stay from one sample to the next, so the axis is not drawn again."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 1)
    step = 10 ** math.ceil(math.log10(max(high - low, abs(high) * 1e-6) if high > low else abs(high) or 1)) / 20
    low, high = math.floor(low / step) * step, math.floor(high / step + 1) * step
    plot.setRange(xRange=(0, count - 1) if count > 1 else (-1, 1), yRange=(low, high))
    plot.scene().prepareForPaint()  # Otherwise it is done while painting, which asks for a second painting.
