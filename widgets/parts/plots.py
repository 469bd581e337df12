"""pyqtgraph plots in the theme's colours. Import this from panels only: it is slow to load."""

import html

import pyqtgraph as pg
import PySide6.QtWidgets  # noqa: F401  # pyqtgraph takes whichever Qt binding is already loaded.
from PySide6.QtGui import QFont

from ruyi.widgets.parts.theme import Theme

__all__ = ["new_plot", "pg", "reset_plot"]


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
