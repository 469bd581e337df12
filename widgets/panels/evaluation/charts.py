"""A confusion matrix, and precision against recall."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QTableView

from ruyi.engine.graph import Array
from ruyi.engine.views.evaluation import RECALLS, Accuracy
from ruyi.widgets.parts.plots import pg, reset_plot
from ruyi.widgets.parts.table import ROOT, Index
from ruyi.widgets.parts.text import tooltip, translate
from ruyi.widgets.parts.theme import Theme

_Role = Qt.ItemDataRole
_COLOURS = ("reference", "candidate", "good", "warning", "muted")
_LINES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)
_LONGEST_HEADING = 9


def model_colour(theme: Theme, model: int) -> QColor:
    return theme.color(_COLOURS[model % len(_COLOURS)])


def draw_curves(plot: pg.PlotWidget, theme: Theme, curves: Sequence[Array | None]) -> None:
    """One for each model."""
    reset_plot(plot, theme, translate("Evaluation", "Recall"), translate("Evaluation", "Precision"))
    for model, curve in enumerate(curves):
        if curve is not None:
            pen = pg.mkPen(model_colour(theme, model), width=2, style=_LINES[model % len(_LINES)])
            plot.plot(RECALLS, curve, pen=pen, antialias=True)
    plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.03)


class _Counts(QAbstractTableModel):
    def __init__(self, accuracy: Accuracy, names: Sequence[str], theme: Theme, parent: QTableView) -> None:
        super().__init__(parent)
        self.classes, self._names, self._theme = accuracy.classes, names, theme
        self._counts = accuracy.matrix(self.classes)
        self._totals = np.maximum(self._counts.sum(axis=1), 1)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.classes)

    columnCount = rowCount

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> str | None:
        name, room = self._names[section], _LONGEST_HEADING * (2 if orientation == Qt.Orientation.Vertical else 1)
        if role == _Role.ToolTipRole:
            return tooltip(name)
        if role != _Role.DisplayRole:
            return None
        return name if len(name) <= room else f"{name[: room - 1]}…"

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        true, taken = index.row(), index.column()
        if not (count := int(self._counts[true, taken])):
            return None
        fill = self._theme.ramp_color("amount" if true == taken else "trouble", count / self._totals[true])
        text = translate("Evaluation", "{0} taken for {1}: {2}. Click to see each in turn.")
        answers: dict[int, object] = {
            _Role.DisplayRole: str(count),
            _Role.BackgroundRole: fill,
            _Role.ForegroundRole: self._theme.ink_on(fill),
            _Role.TextAlignmentRole: int(Qt.AlignmentFlag.AlignCenter),
            _Role.ToolTipRole: tooltip(text.format(self._names[true], self._names[taken], count)),
        }
        return answers.get(role)


class ConfusionMatrix(QTableView):
    chosen = Signal(int, int)
    """A true class, and the one it was taken for."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(translate("Evaluation", "Confusion matrix"))
        self._counts: _Counts | None = None
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.clicked.connect(self._choose)

    def show_counts(self, accuracy: Accuracy, names: Sequence[str], theme: Theme) -> None:
        old, self._counts = self._counts, _Counts(accuracy, names, theme, self)
        self.setModel(self._counts)
        widest = max(self.fontMetrics().horizontalAdvance(name[:_LONGEST_HEADING]) for name in [*names, "000"])
        self.horizontalHeader().setDefaultSectionSize(widest + 8)
        if old is not None:
            old.deleteLater()

    def _choose(self, index: Index) -> None:
        if self._counts is not None:
            self.chosen.emit(self._counts.classes[index.row()], self._counts.classes[index.column()])
