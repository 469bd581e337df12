"""One side of a blob as a picture: its channels as tiles, or its heat on the photo."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPen

from ruyi.engine.views.blob_heat import Heat
from ruyi.engine.views.blob_view import DIFFERENCES, SHADES, Cell, Mosaic, Side
from ruyi.widgets.panels.blob.tab import side_name
from ruyi.widgets.parts.canvas import Canvas, Viewport, picture_of
from ruyi.widgets.parts.theme import Theme

_ZOOM_FOR_VALUES = 50
_TILE_FOR_NUMBER = 34
_GRIP = 8


@cache
def colours(theme: Theme, side: Side, on_photo: bool = False) -> list[int]:
    """For each shade, and then for clipped, invalid and blank. On a photo, low values let it through."""
    names = ("trouble", "values") if on_photo else ("difference", "values")
    ramp = theme.ramp(names[side not in DIFFERENCES]).astype(np.int64)
    red, green, blue = ramp[np.linspace(0, 255, SHADES).round().astype(int)].T
    opacity = (np.linspace(0, 1, SHADES) ** 1.3 * 235).astype(np.int64) if on_photo else 255
    shades: list[int] = (opacity << 24 | red << 16 | green << 8 | blue).tolist()
    return [*shades, *(theme.color(name).rgb() for name in ("clipped", "invalid", "border"))]


def _picture(pixels: NDArray[np.uint8], table: list[int], form: QImage.Format = QImage.Format.Format_RGB32) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.shape[1], QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image.convertToFormat(form)


class BlobCanvas(Canvas):
    flipped = Signal()

    def __init__(self, side: Side, viewport: Viewport) -> None:
        super().__init__(viewport)
        self.side = side
        self.cursor_cell: Cell | None = None
        self.wipe = 0.5
        """Where the line stands, as a share of the width."""
        self._shown: Mosaic | Heat | None = None
        self._theme: Theme | None = None
        self._wiped: Side | None = None
        self._second = QImage()
        """The side left of the line, or the heat."""
        self._photo: tuple[object, QImage] = None, QImage()
        self._wiping = False
        self.setAccessibleName(side_name(side))

    def show_mosaic(self, mosaic: Mosaic, theme: Theme, wiped: Side | None = None) -> None:
        """`wiped` is the side to show left of a line."""
        self._shown, self._theme, self._wiped = mosaic, theme, wiped
        self._second = _picture(mosaic.pixels[wiped], colours(theme, wiped)) if wiped else QImage()
        self.set_image(_picture(mosaic.pixels[self.side], colours(theme, self.side)))

    def show_heat(self, heat: Heat, theme: Theme) -> None:
        self._shown, self._theme, self._wiped = heat, theme, None
        if self._photo[0] is not heat.photo.image:  # In grey, so that every colour is the blob's.
            grey = picture_of(heat.photo.image).convertToFormat(QImage.Format.Format_Grayscale8)
            self._photo = heat.photo.image, grey.convertToFormat(QImage.Format.Format_RGB32)
        table = colours(theme, self.side, on_photo=True)
        self._second = _picture(heat.pixels[self.side], table, QImage.Format.Format_ARGB32_Premultiplied)
        self.set_image(self._photo[1])

    def cell_at(self, point: QPointF | None) -> Cell | None:
        if self._shown is None or point is None:
            return None
        if isinstance(self._shown, Heat):
            return self._shown.cell_at(self.side, point.x(), point.y())
        return self._shown.cell_at(point.x(), point.y())

    def paint_over(self, painter: QPainter) -> None:
        shown, theme = self._shown, self._theme
        if shown is None or theme is None:
            return
        font = painter.font()
        font.setPixelSize(10)
        painter.setFont(font)
        cell = (
            self._paint_heat(painter, shown) if isinstance(shown, Heat) else self._paint_mosaic(painter, shown, theme)
        )
        for color, width in (("base", 3), ("text", 1)):
            painter.setPen(QPen(theme.color(color), width))
            if cell is not None:
                painter.drawRect(self.transform().mapRect(cell).adjusted(-2, -2, 2, 2))
            if self._wiped:
                painter.drawLine(QLineF(self._line, 0, self._line, self.height()))
        if self._wiped:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(theme.color("base"))
            painter.drawRoundedRect(QRectF(self._line - 4, self.height() / 2 - 14, 8, 28), 4, 4)

    def _paint_heat(self, painter: QPainter, heat: Heat) -> QRectF | None:
        """Gives the place of the cursor's cell, as `_paint_mosaic` does."""
        left, top, right, bottom = heat.photo.covered
        painter.setClipRect(self.transform().mapRect(QRectF(self.image.rect())))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(self.transform().mapRect(QRectF(left, top, right - left, bottom - top)), self._second)
        if self.cursor_cell is None:
            return None
        width, height = (right - left) / self._second.width(), (bottom - top) / self._second.height()
        return QRectF(left + self.cursor_cell[2] * width, top + self.cursor_cell[1] * height, width, height)

    def _paint_mosaic(self, painter: QPainter, mosaic: Mosaic, theme: Theme) -> QRectF | None:
        if self.zoom >= _ZOOM_FOR_VALUES:
            self._paint_values(painter, mosaic, theme, self.side, self.image)
        if self._wiped:
            painter.setClipRect(QRectF(0, 0, self._line, self.height()))
            self.paint_picture(painter, self._second)
            if self.zoom >= _ZOOM_FOR_VALUES:
                self._paint_values(painter, mosaic, theme, self._wiped, self._second)
            painter.setClipping(False)
        if len(mosaic.channels) > 1 and min(mosaic.pitch) * self.zoom >= _TILE_FOR_NUMBER:
            self._paint_numbers(painter, mosaic, theme)
        if not self.cursor_cell or self.cursor_cell[0] not in mosaic.channels:
            return None
        channel, row, column = self.cursor_cell
        left, top = mosaic.corner(mosaic.channels.index(channel))
        return QRectF(left + column, top + row, 1, 1)

    def _paint_values(self, painter: QPainter, mosaic: Mosaic, theme: Theme, side: Side, image: QImage) -> None:
        seen, transform = self.visible_rect().toAlignedRect(), self.transform()
        for y in range(seen.top(), seen.bottom() + 1):
            for x in range(seen.left(), seen.right() + 1):
                if cell := mosaic.cell_at(x, y):
                    painter.setPen(theme.ink_on(image.pixelColor(x, y)))
                    text = mosaic.pair.text(side, cell, digits=2 if side in DIFFERENCES else 3)
                    painter.drawText(transform.mapRect(QRectF(x, y, 1, 1)), Qt.AlignmentFlag.AlignCenter, text)

    def _paint_numbers(self, painter: QPainter, mosaic: Mosaic, theme: Theme) -> None:
        seen, transform, ground = self.visible_rect(), self.transform(), theme.color("base", 0.8)
        painter.setPen(theme.color("text"))
        metrics = painter.fontMetrics()
        for tile, channel in enumerate(mosaic.channels):
            if seen.contains(corner := QPointF(*mosaic.corner(tile)) + QPointF(1e-3, 1e-3)):
                place = transform.map(corner)
                tag = QRectF(place.x(), place.y(), metrics.horizontalAdvance(str(channel)) + 4, 11)
                painter.fillRect(tag, ground)
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, str(channel))

    @property
    def _line(self) -> float:
        return round(self.wipe * self.width())

    def _is_on_line(self, event: QMouseEvent) -> bool:
        return self._wiped is not None and abs(event.position().x() - self._line) <= _GRIP

    def _move_line(self, share: float) -> None:
        self.wipe = min(max(share, 0.01), 0.99)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._wiping = event.button() == Qt.MouseButton.LeftButton and self._is_on_line(event)
        if not self._wiping:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._wiping:
            self._move_line(event.position().x() / self.width())
        else:
            self.setCursor(Qt.CursorShape.SplitHCursor if self._is_on_line(event) else Qt.CursorShape.ArrowCursor)
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._wiping = False
        super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.flipped.emit()
        elif self._wiped and event.text() in ("[", "]"):
            self._move_line(self.wipe + (0.05 if event.text() == "]" else -0.05))
        else:
            super().keyPressEvent(event)
