"""The inspector's plots: histogram, scatter, and a vector with its top classes."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ruyi.engine.graph import Array
from ruyi.engine.views.blob_view import Cell, Histogram, Side, histogram_of, scatter_of, top_entries
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.parts.controls import check_box, tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot, show_range
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, translate

_MOST_DOTS = 64


class _Chart(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = new_plot(name)
        self.note = ElidedLabel(muted=True)
        self.legend = Legend()
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(0)
        self.rows.addWidget(self.plot, 1)

    def name_sides(self, subject: Subject) -> None:
        self.legend.set_entries([(subject.theme.color(side), side_name(side)) for side in subject.pair.blobs])

    def draw_limits(self, subject: Subject, angle: int, span: tuple[float, float]) -> None:
        """A limit far beyond the values is named but not brought into view: it would squeeze them to a line."""
        limits = subject.pair.limits()
        self.note.setText(self.tr("Clips at {0:.4g} and {1:.4g}").format(*limits) if limits else "")
        pen = pg.mkPen(subject.theme.color("warning"), style=Qt.PenStyle.DashLine)
        room = 2 * (span[1] - span[0])
        for limit in limits or ():
            near = span[0] - room <= limit <= span[1] + room
            self.plot.addItem(pg.InfiniteLine(limit, angle, pen), ignoreBounds=not near)


class HistogramTab(_Chart):
    settings_changed = Signal()

    def __init__(self) -> None:
        super().__init__(translate("Blob", "Histogram"))
        self.logarithmic = check_box(self.tr("Log counts"), True)
        self.rows.insertLayout(0, tool_row(self.logarithmic, self.legend, self.note, stretch=self.note))
        self.logarithmic.toggled.connect(self.settings_changed)

    def plan(self, subject: Subject) -> Callable[[], Histogram]:
        return lambda: histogram_of(subject.pair, subject.channel)

    def display(self, subject: Subject, histogram: Histogram) -> None:
        reset_plot(self.plot, subject.theme, self.tr("Real value"), self.tr("Count"))
        self.name_sides(subject)
        logarithmic = self.logarithmic.isChecked()
        for side, counts in histogram.counts.items():
            self.plot.plot(
                histogram.edges,
                np.log10(counts + 1) if logarithmic else counts,
                stepMode="center",
                fillLevel=0,
                brush=subject.theme.color(side, 0.3 if side == "reference" else 0.12),
                pen=pg.mkPen(subject.theme.color(side), width=1 if side == "reference" else 2),
            )
        powers = [(0.0, "0"), *((float(np.log10(10**power + 1)), f"{10**power:,}") for power in range(10))]
        self.plot.getAxis("left").setTicks([powers] if logarithmic else None)
        self.draw_limits(subject, 90, (histogram.edges[0], histogram.edges[-1]))


class ScatterTab(_Chart):
    def __init__(self) -> None:
        super().__init__(translate("Blob", "Scatter"))
        self.rows.insertLayout(0, tool_row(self.note))

    def plan(self, subject: Subject) -> Callable[[], tuple[Array, Array]]:
        return lambda: scatter_of(subject.pair, subject.channel)

    def display(self, subject: Subject, points: tuple[Array, Array]) -> None:
        theme = subject.theme
        reset_plot(self.plot, theme, side_name("reference"), side_name("candidate"))
        self.plot.addItem(pg.InfiniteLine((0, 0), 45, pg.mkPen(theme.color("edge"))), ignoreBounds=True)
        few = len(points[0]) < 500
        brush = theme.color("reference", 0.9 if few else 0.4)
        self.plot.addItem(pg.ScatterPlotItem(*points, pen=None, brush=brush, size=6 if few else 3))
        low, high = (float(min(map(np.min, points))), float(max(map(np.max, points)))) if len(points[0]) else (0, 0)
        self.draw_limits(subject, 0, (low, high))
        self.plot.setRange(xRange=(low, high), yRange=(low, high), padding=0.05)
        self.note.setText(" · ".join(filter(None, (self.tr("Equal values lie on the diagonal"), self.note.text()))))


class VectorTab(_Chart):
    pointed = Signal(object)
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__(translate("Blob", "Plot"))
        self._subject: Subject | None = None
        self._channel = 0
        self._dress: object = None
        self._curves: dict[Side, pg.PlotDataItem] = {}
        columns = [
            Column(self.tr("Index"), str, number=float, characters=5),
            Column(self.tr("Highest values"), self._label),
            self._value_column("reference"),
            self._value_column("candidate"),
        ]
        self.top = RecordTable(self.tr("Highest values"), columns)
        self.rows.insertLayout(0, tool_row(self.legend, None))
        self.rows.addWidget(self.top)
        self.top.chosen.connect(lambda place: self.picked.emit(self._cell(place)))
        self.plot.scene().sigMouseClicked.connect(lambda click: self.picked.emit(self._cell_at(click.scenePos())))
        self.plot.scene().sigMouseMoved.connect(self._hover)

    def _label(self, place: int) -> str:
        labels = self._subject.labels if self._subject else ()
        return labels[place] if place < len(labels) else ""

    def _value_column(self, side: Side) -> Column:
        def value(place: int) -> float | None:
            present = self._subject is not None and side in self._subject.pair.values
            return float(self._subject.pair.select(side, self._channel)[place]) if self._subject and present else None

        return Column(side_name(side), lambda place: "" if (v := value(place)) is None else f"{v:.4g}", value, 9)

    def plan(self, subject: Subject) -> Callable[[], tuple[int, list[int]]]:
        """The channel to show, which is the chosen one or else the worst, and its highest places."""

        def work() -> tuple[int, list[int]]:
            channel = subject.pair.worst_channels[0] if subject.channel is None else subject.channel
            return channel, top_entries(subject.pair, channel=channel)

        return work

    def display(self, subject: Subject, found: tuple[int, list[int]]) -> None:
        self._subject, (self._channel, top) = subject, found
        axis = self.tr("Index") if subject.pair.is_vector else self.tr("Index in channel {0}").format(self._channel)
        count = len(subject.pair.select(next(iter(subject.pair.blobs)), self._channel))
        # Making items takes longer than all else on a change of sample, so they stay and get other data.
        if (dress := (subject.theme, axis, [*subject.pair.blobs], count <= _MOST_DOTS)) != self._dress:
            self._dress = dress
            reset_plot(self.plot, subject.theme, axis)
            self._curves = {side: self._new_curve(subject, side, count) for side in subject.pair.blobs}
        self.top.setVisible(subject.pair.is_vector)
        self.name_sides(subject)
        sides = [subject.pair.select(side, self._channel) for side in self._curves]
        for curve, values in zip(self._curves.values(), sides, strict=True):
            finite = np.isfinite(values)
            curve.setData(np.where(finite, values, np.nan) if finite.any() else [], connect="finite")
        show_range(self.plot, count, np.concatenate(sides))
        self.top.set_rows(top)
        self.top.setFixedHeight(self.top.rowHeight(0) * (min(len(top), 5) + 1) + 6)

    def _new_curve(self, subject: Subject, side: Side, count: int) -> pg.PlotDataItem:
        color, is_reference = subject.theme.color(side), side == "reference"
        pen = pg.mkPen(color, style=Qt.PenStyle.SolidLine if is_reference else Qt.PenStyle.DashLine)
        dots = {"symbol": "o" if is_reference else "x", "symbolSize": 7, "symbolBrush": color, "symbolPen": None}
        return self.plot.plot([], pen=pen, **dots if count <= _MOST_DOTS else {})

    def _hover(self, point: QPointF) -> None:
        self.pointed.emit(self._cell_at(point))

    def _cell_at(self, point: QPointF) -> Cell:
        return self._cell(round(self.plot.getViewBox().mapSceneToView(point).x()))

    def _cell(self, place: int) -> Cell:
        return (self._channel, *divmod(place, self._subject.pair.arrangement.columns if self._subject else 1))
