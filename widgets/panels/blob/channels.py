"""Feature maps as pictures: reference, candidate and difference side by side, zooming together."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QGridLayout, QVBoxLayout, QWidget

from ruyi.engine.views.blob_view import SHADES, Cell, Mosaic, MosaicSettings, Side, mosaic_of
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.parts.canvas import Canvas, Viewport
from ruyi.widgets.parts.controls import check_box, tool_row
from ruyi.widgets.parts.text import ElidedLabel, tooltip
from ruyi.widgets.parts.theme import Theme

SIDES: tuple[Side, ...] = ("reference", "candidate", "difference")

_ZOOM_FOR_VALUES = 50
_TILE_FOR_NUMBER = 34


def _colours(theme: Theme, side: Side) -> list[int]:
    ramp = theme.ramp("difference" if side == "difference" else "values").astype(np.int64)
    red, green, blue = ramp[np.linspace(0, 255, SHADES).round().astype(int)].T
    shades: list[int] = (0xFF000000 | red << 16 | green << 8 | blue).tolist()
    return [*shades, shades[-1], theme.color("invalid").rgb(), theme.color("border").rgb()]


class MosaicCanvas(Canvas):
    def __init__(self, side: Side, viewport: Viewport) -> None:
        super().__init__(viewport)
        self.side = side
        self.cursor_cell: Cell | None = None
        self._shown: tuple[Mosaic, Theme] | None = None
        self.setAccessibleName(side_name(side))

    def show_mosaic(self, mosaic: Mosaic, theme: Theme) -> None:
        self._shown = mosaic, theme
        pixels = mosaic.pixels[self.side]
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.shape[1], QImage.Format.Format_Indexed8)
        image.setColorTable(_colours(theme, self.side))
        self.set_image(image.convertToFormat(QImage.Format.Format_RGB32))

    def paint_over(self, painter: QPainter) -> None:
        if self._shown is None:
            return
        mosaic, theme = self._shown
        font = painter.font()
        font.setPixelSize(10)
        painter.setFont(font)
        if self.zoom >= _ZOOM_FOR_VALUES:
            self._paint_values(painter, mosaic, theme)
        if len(mosaic.channels) > 1 and min(mosaic.pitch) * self.zoom >= _TILE_FOR_NUMBER:
            self._paint_numbers(painter, mosaic, theme)
        if self.cursor_cell and self.cursor_cell[0] in mosaic.channels:
            channel, row, column = self.cursor_cell
            left, top = mosaic.corner(mosaic.channels.index(channel))
            box = self.transform().mapRect(QRectF(left + column, top + row, 1, 1)).adjusted(-2, -2, 2, 2)
            for color, width in (("base", 3), ("text", 1)):
                painter.setPen(QPen(theme.color(color), width))
                painter.drawRect(box)

    def _paint_values(self, painter: QPainter, mosaic: Mosaic, theme: Theme) -> None:
        seen, transform = self.visible_rect().toAlignedRect(), self.transform()
        for y in range(seen.top(), seen.bottom() + 1):
            for x in range(seen.left(), seen.right() + 1):
                if cell := mosaic.cell_at(x, y):
                    painter.setPen(theme.ink_on(self.image.pixelColor(x, y)))
                    text = mosaic.pair.text(self.side, cell, digits=2 if self.side == "difference" else 3)
                    painter.drawText(transform.mapRect(QRectF(x, y, 1, 1)), Qt.AlignmentFlag.AlignCenter, text)

    def _paint_numbers(self, painter: QPainter, mosaic: Mosaic, theme: Theme) -> None:
        seen, transform = self.visible_rect(), self.transform()
        painter.setPen(theme.color("text"))
        for tile, channel in enumerate(mosaic.channels):
            if seen.contains(corner := QPointF(*mosaic.corner(tile)) + QPointF(1e-3, 1e-3)):
                place = transform.map(corner)
                tag = QRectF(place.x(), place.y(), painter.fontMetrics().horizontalAdvance(str(channel)) + 4, 11)
                painter.fillRect(tag, theme.color("base", 0.8))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, str(channel))


class _Scale(QWidget):
    """The ramp under a picture, with the values at its ends."""

    def __init__(self) -> None:
        super().__init__()
        self._ramp = QImage()
        self._ends = ("", "")
        self.setFixedHeight(21)

    def show_scale(self, colours: list[int], ends: tuple[str, str]) -> None:
        self._ramp, self._ends = QImage(SHADES, 1, QImage.Format.Format_RGB32), ends
        for shade in range(SHADES):
            self._ramp.setPixelColor(shade, 0, QColor(colours[shade]))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 2, self.width(), 5), self._ramp)
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(self.palette().placeholderText().color())
            for text, side in zip(self._ends, (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight), strict=True):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)


class ChannelsTab(QWidget):
    pointed = Signal(object)
    """The cell under the cursor, or None."""
    picked = Signal(object)
    """The cell that was clicked."""
    channel_chosen = Signal(object)
    settings_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mosaic: Mosaic | None = None
        self.viewport = Viewport(self)
        self.canvases = {side: MosaicCanvas(side, self.viewport) for side in SIDES}
        self.titles = {side: ElidedLabel() for side in SIDES}
        self._scales = {side: _Scale() for side in SIDES}
        self.worst_first = check_box(self.tr("Worst first"), True)
        self.worst_first.setToolTip(tooltip(self.tr("Order the channels by their error, largest at the top left.")))
        self.each_scaled = QCheckBox(self.tr("Scale each channel"))
        self.each_scaled.setToolTip(tooltip(self.tr("Stretch each channel's colours to its own range.")))
        self._grid = QGridLayout()
        self._grid.setContentsMargins(4, 0, 4, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(1)
        self._grid.setRowStretch(1, 1)
        for column, side in enumerate(SIDES):
            for row, part in enumerate(self._parts(side)):
                self._grid.addWidget(part, row, column)
            self.canvases[side].hovered.connect(self._hover)
            self.canvases[side].clicked.connect(self._pick)
            self.canvases[side].double_clicked.connect(self._open_channel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.worst_first, self.each_scaled, None))
        layout.addLayout(self._grid, 1)
        self.worst_first.toggled.connect(self.settings_changed)
        self.each_scaled.toggled.connect(self.settings_changed)

    def plan(self, subject: Subject) -> Callable[[], Mosaic]:
        aspect = self.width() / len(subject.pair.values) / max(self.height() - 64, 1)
        settings = MosaicSettings(subject.channel, self.worst_first.isChecked(), self.each_scaled.isChecked(), aspect)
        return lambda: mosaic_of(subject.pair, settings)

    def display(self, subject: Subject, mosaic: Mosaic) -> None:
        before, self.mosaic = self.mosaic, mosaic
        if before is None or (before.pitch, len(before.channels)) != (mosaic.pitch, len(mosaic.channels)):
            self.viewport.reset()
        self.worst_first.setEnabled("difference" in mosaic.pixels and subject.channel is None)
        for column, side in enumerate(SIDES):
            present = side in mosaic.pixels
            self._grid.setColumnStretch(column, int(present))
            for part in self._parts(side):
                part.setVisible(present)
            if present:
                self.canvases[side].show_mosaic(mosaic, subject.theme)
                self.titles[side].setText(self._title(subject, side))
                levels = mosaic.levels.get(side)
                ends = (f"{levels[0]:.3g}", f"{levels[1]:.3g}") if levels else (self.tr("low"), self.tr("high"))
                self._scales[side].show_scale(_colours(subject.theme, side), ends)

    def mark(self, cell: Cell | None) -> None:
        for canvas in self.canvases.values():
            canvas.cursor_cell = cell
            canvas.update()

    def _parts(self, side: Side) -> tuple[QWidget, ...]:
        return self.titles[side], self.canvases[side], self._scales[side]

    def _title(self, subject: Subject, side: Side) -> str:
        notes = {"zero": self.tr("all zero"), "constant": self.tr("constant"), "invalid": self.tr("NaN or ∞")}
        note = notes.get(subject.pair.condition(side, subject.channel) or "")
        return f"{side_name(side)}: {note}" if note else side_name(side)

    def _hover(self, point: QPointF | None) -> None:
        self.pointed.emit(self.mosaic.cell_at(point.x(), point.y()) if self.mosaic and point is not None else None)

    def _pick(self, point: QPointF) -> None:
        if self.mosaic and (cell := self.mosaic.cell_at(point.x(), point.y())):
            self.picked.emit(cell)

    def _open_channel(self, point: QPointF) -> None:
        if self.mosaic and len(self.mosaic.channels) == 1:
            self.channel_chosen.emit(None)
        elif self.mosaic and (cell := self.mosaic.cell_at(point.x(), point.y())):
            self.channel_chosen.emit(cell[0])
