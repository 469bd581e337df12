"""The whole data set at once: layers across, samples down."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from ruyi.engine.graph import Array
from ruyi.engine.views.comparison import LayerComparison
from ruyi.engine.views.error_map import CALM_DB, ErrorMap, error_map
from ruyi.engine.views.state import Focus
from ruyi.widgets.parts.canvas import picture_of
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.parts.theme import Theme
from ruyi.widgets.workbench import Workbench

_STEPS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}
_DARKEST_CALM = 0.6


def _coloured(sqnrs: Array, noisy_db: float, theme: Theme) -> Array:
    known = np.nan_to_num(sqnrs, nan=CALM_DB, posinf=CALM_DB, neginf=0)
    calm = theme.ramp("amount")[np.interp(known, (noisy_db, CALM_DB), (255 * _DARKEST_CALM, 0)).astype(int)]
    trouble = theme.ramp("trouble")[np.interp(known, (0, noisy_db), (255, 110)).astype(int)]
    pixels: Array = np.where((known < noisy_db)[..., None], trouble, calm)
    ground = theme.color("window")
    pixels[np.isnan(sqnrs)] = ground.red(), ground.green(), ground.blue()
    return pixels


class Cells(QWidget):
    """Its signals give a row and a column."""

    pointed = Signal(object)
    chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.map: ErrorMap | None = None
        self.row: int | None = None
        self.column: int | None = None
        self._theme: Theme | None = None
        self._picture: tuple[object, QImage] = None, QImage()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(self.tr("Error by layer and sample"))
        self.setMinimumSize(60, 24)

    def show_map(self, shown: ErrorMap | None, theme: Theme) -> None:
        self.map, self._theme = shown, theme
        self.update()

    def place_of(self, row: int, column: int) -> QRectF:
        rows, columns = self.map.sqnrs.shape if self.map else (1, 1)
        width, height = self.width() / columns, self.height() / rows
        return QRectF(column * width, row * height, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown, theme = self.map, self._theme
        if shown is None or theme is None:
            return
        if self._picture[0] != (wanted := (shown, theme, self.size())):
            pooled = shown.pooled(self.height(), self.width())
            self._picture = wanted, picture_of(_coloured(pooled, shown.noisy_db, theme))
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._picture[1])
            if self.row is not None and self.column is not None:
                for color, width in (("base", 3), ("text", 1)):
                    painter.setPen(QPen(theme.color(color), width))
                    painter.drawRect(self.place_of(self.row, self.column).adjusted(-1, -1, 1, 1))

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if self.map is None or not self.rect().contains(point.toPoint()):
            return None
        spans = []
        for at, room, count in zip(
            (point.y(), point.x()), (self.height(), self.width()), self.map.sqnrs.shape, strict=True
        ):
            first = min(int(at) * count // room, count - 1)
            spans.append(slice(first, max((int(at) + 1) * count // room, first + 1)))
        return self.map.worst_in(*spans)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(self._cell_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self.chosen.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.map is None or event.key() not in _STEPS:
            super().keyPressEvent(event)
            return
        moved = np.add((self.row or 0, self.column or 0), _STEPS[event.key()])
        self.chosen.emit(*moved.clip(0, np.subtract(self.map.sqnrs.shape, 1)).tolist())


class ErrorMapView(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._made_for: object = None
        self._current: LayerComparison | None = None
        self.cells, self.legend, self.readout = Cells(), Legend(), ElidedLabel(muted=True)
        self.measure = narrow_combo(self.tr("Metric"), 8)
        self.measure.addItem(self.tr("Isolated"), "isolated")
        self.measure.addItem(self.tr("Cumulative"), "cumulative")
        self.worst_first = QCheckBox(self.tr("Worst first"))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.measure, self.worst_first, self.legend, stretch=self.legend))
        layout.addWidget(self.cells, 1)
        layout.addWidget(self.readout)
        for changed in (self.measure.currentIndexChanged, self.worst_first.toggled):
            changed.connect(lambda: self.follow(self._current))
        self.cells.pointed.connect(self._point)
        self.cells.chosen.connect(self._open)

    def follow(self, current: LayerComparison | None) -> None:
        overall, theme, self._current = self._bench.state.overall, self._bench.theme, current
        if overall and not any(row.isolated for row in overall.layers[1:]):  # A dump's layers cannot run alone.
            with QSignalBlocker(self.measure):
                self.measure.setCurrentIndex(self.measure.findData("cumulative"))
        measure, worst_first = self.measure.currentData(), self.worst_first.isChecked()
        if self._made_for != (wanted := (overall, theme, measure, worst_first)):
            self._made_for = wanted
            self.cells.show_map(error_map(overall, measure, worst_first=worst_first) if overall else None, theme)
        if (shown := self.cells.map) is None:
            return
        self.legend.set_entries(
            [
                (theme.ramp_color("trouble", 0.9), f"< {shown.noisy_db:.0f} dB"),
                (theme.ramp_color("amount", _DARKEST_CALM), f"{shown.noisy_db:.0f} dB"),
                (theme.ramp_color("amount", 0), f"≥ {CALM_DB:.0f} dB"),
            ]
        )
        sample, tensors = self._bench.state.sample, [row.pair.candidate for row in shown.layers]
        self.cells.row = shown.samples.index(sample) if sample in shown.samples else None
        tensor = current.pair.candidate if current else None
        self.cells.column = tensors.index(tensor) if tensor is not None and tensor in tensors else None
        self.cells.update()
        self._point(None)

    def _point(self, cell: tuple[int, int] | None) -> None:
        shown, state = self.cells.map, self._bench.state
        if shown is None or cell is None or state.samples is None:
            count = len(shown.samples) if shown else 0
            is_part = state.overall is not None and count < state.overall.samples
            first = [self.tr("The first {0} samples").format(count)] * is_part
            self.readout.setText(" · ".join([self.tr("Layers across, samples down"), *first]))
            return
        sqnr, name = float(shown.sqnrs[cell]), state.samples.samples[shown.samples[cell[0]]].name
        figure = "" if math.isnan(sqnr) else f"{sqnr:.1f} dB".replace("inf", "∞")
        self.readout.setText(" · ".join(filter(None, (figure, shown.layers[cell[1]].label, name))))

    def _open(self, row: int, column: int) -> None:
        bench, shown = self._bench, self.cells.map
        if shown is None:
            return
        bench.store.select_tensor(Focus(shown.layers[column].pair.candidate))
        if shown.samples[row] != bench.state.sample:
            bench.controller.show_sample(shown.samples[row])
        bench.show_panel("blob")
        self._point((row, column))
