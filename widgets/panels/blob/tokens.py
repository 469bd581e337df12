"""The inspector's tabs for transformers: an attention's map for each head, and outlier channels by token."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ruyi.engine.views.blob_view import Cell, Mosaic, MosaicSettings, mosaic_of
from ruyi.engine.views.tokens import Outlier, Outliers, attention_maps, outliers_of, selected_attention
from ruyi.widgets.panels.blob.channels import ChannelsTab
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, tooltip
from ruyi.widgets.workbench import Workbench

_ROWS_SHOWN = 4


class AttentionTab(QWidget):
    """It shows the softmax, whichever step of the attention is selected."""

    def __init__(self, bench: Workbench, redraw: Callable[[], None]) -> None:
        super().__init__()
        self._bench, self._redraw = bench, redraw
        self._head: int | None = None
        self.maps, self.note = ChannelsTab(), ElidedLabel(muted=True)
        self.maps.worst_first.setToolTip(tooltip(self.tr("Order the heads by their error, largest at the top left.")))
        self.maps.each_scaled.setText(self.tr("Scale each head"))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.maps, 1)
        layout.addLayout(tool_row(self.note, stretch=self.note))
        self.maps.settings_changed.connect(redraw)
        self.maps.channel_chosen.connect(self._choose_head)
        self.maps.pointed.connect(self._point)

    def plan(self, subject: Subject) -> Callable[[], Mosaic | None]:
        state, maps = self._bench.state, self.maps
        aspect = self.width() / len(subject.pair.values) / max(self.height() - 90, 1)
        settings = MosaicSettings(self._head, maps.worst_first.isChecked(), maps.each_scaled.isChecked(), aspect)
        attention = selected_attention(state)
        return lambda: mosaic_of(attention_maps(state, attention), settings) if attention else None

    def display(self, subject: Subject, mosaic: Mosaic | None) -> None:
        if mosaic is not None:
            head = None if self._head is None else mosaic.channels[0]
            self.maps.display(replace(subject, pair=mosaic.pair, channel=head), mosaic)
            self._point(None)

    def _choose_head(self, head: int | None) -> None:
        self._head = head
        self._redraw()

    def _point(self, cell: Cell | None) -> None:
        self.maps.mark(cell)
        if cell is None or self.maps.mosaic is None:
            self.note.setText(self.tr("A row for each query, a column for each key. Double-click a head."))
            return
        pair = self.maps.mosaic.pair
        weights = (f"{side_name(side).lower()} {pair.text(side, cell, digits=3)}" for side in pair.blobs)
        self.note.setText("  ".join([self.tr("Head {0}, query {1}, key {2}").format(*cell), *weights]))


class OutliersTab(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._shown: Outliers | None = None
        self.plot, self.legend, self.note = new_plot(self.tr("Outliers")), Legend(), ElidedLabel(muted=True)
        ratio = self.tr("Its magnitude over the largest in the median channel.")
        columns = [
            Column(self.tr("Channel"), lambda row: str(row.channel), lambda row: row.channel, 7),
            Column(self.tr("Token"), lambda row: str(row.token), lambda row: row.token, 7),
            Column(self.tr("Peak"), lambda row: f"{row.value:.4g}", lambda row: abs(row.value), 9),
            Column(self.tr("× median"), lambda row: f"{row.ratio:.3g}", lambda row: row.ratio, 9, ratio),
        ]
        self.table = RecordTable(self.tr("Outliers"), columns)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.legend, self.note, stretch=self.note))
        layout.addWidget(self.plot, 1)
        layout.addWidget(self.table)
        self.table.chosen.connect(self._draw)

    def plan(self, subject: Subject) -> Callable[[], Outliers]:
        state = self._bench.state
        return lambda: outliers_of(state, subject.pair)

    def display(self, subject: Subject, outliers: Outliers) -> None:
        self._shown = outliers
        entries = [(subject.theme.color(side), side_name(side)) for side in outliers.values]
        self.legend.set_entries([*entries, (subject.theme.color("edge", 0.3), self.tr("Median channel"))])
        steps = outliers.usual_steps
        self.note.setText("" if steps is None else self.tr("spans ±{0:.3g} steps").format(steps))
        self.table.set_rows(outliers.channels)
        self.table.setFixedHeight(self.table.rowHeight(0) * (_ROWS_SHOWN + 1) + 6)
        self.table.select(lambda row: row is outliers.channels[0])
        self._draw(outliers.channels[0])

    def _draw(self, outlier: Outlier) -> None:
        shown, theme = self._shown, self._bench.theme
        if shown is None:
            return
        reset_plot(self.plot, theme, self.tr("Token"), self.tr("Channel {0}").format(outlier.channel))
        band = (-shown.usual, shown.usual)
        brush, pen = theme.color("edge", 0.3), pg.mkPen(None)
        self.plot.addItem(pg.LinearRegionItem(band, "horizontal", brush, pen, movable=False))
        for side, values in shown.values.items():
            series = np.where(np.isfinite(values[:, outlier.channel]), values[:, outlier.channel], np.nan)
            style = Qt.PenStyle.SolidLine if side == "reference" else Qt.PenStyle.DashLine
            if not np.isnan(series).all():
                self.plot.plot(shown.tokens, series, pen=pg.mkPen(theme.color(side), style=style), connect="finite")
