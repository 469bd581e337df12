"""A picture that zooms and pans. Canvases that share a viewport move together."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from ruyi.engine.graph import Array

_LARGEST_PIXEL = 96.0
_KEY_STEP = 40
_PANS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Viewport(QObject):
    """`magnification` is relative to the size that fits, and `centre` is a share of the picture's size."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.magnification = 1.0
        self.centre = QPointF(0.5, 0.5)

    def move(self, magnification: float, centre: QPointF) -> None:
        self.magnification, self.centre = magnification, centre
        self.changed.emit()

    def reset(self) -> None:
        self.move(1.0, QPointF(0.5, 0.5))


class Canvas(QWidget):
    """Subclasses draw over the picture in `paint_over`. Signals give points in the picture's pixels."""

    hovered = Signal(object)
    """A point, or None when the mouse leaves."""
    clicked = Signal(QPointF)
    double_clicked = Signal(QPointF)

    def __init__(self, viewport: Viewport | None = None, *, smooth: bool = False) -> None:
        super().__init__()
        self.viewport = viewport or Viewport(self)
        self.image = QImage()
        self._smooth = smooth
        self._shrunk: dict[bool, tuple[object, QImage]] = {}
        self._pressed: QPointF | None = None
        self._dragging = False
        self.viewport.changed.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(40, 40)

    def set_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paint_over(self, painter: QPainter) -> None:
        """The painter is in the widget's pixels: `transform` maps the picture's to them."""

    @property
    def zoom(self) -> float:
        return self._fitting_zoom() * self.viewport.magnification

    def transform(self) -> QTransform:
        centre, zoom = self.viewport.centre, self.zoom
        left = self.width() / 2 - centre.x() * self.image.width() * zoom
        top = self.height() / 2 - centre.y() * self.image.height() * zoom
        return QTransform(zoom, 0, 0, zoom, left, top)

    def to_picture(self, point: QPointF) -> QPointF:
        return self.transform().inverted()[0].map(point)

    def visible_rect(self) -> QRectF:
        return self.transform().inverted()[0].mapRect(QRectF(self.rect())).intersected(QRectF(self.image.rect()))

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        middle = QRectF(self.rect()).center()
        anchor = middle if anchor is None else anchor
        fitting = self._fitting_zoom()
        zoom = max(min(self.zoom * factor, _LARGEST_PIXEL), fitting)
        self._look_at(self.to_picture(anchor) + (middle - anchor) / zoom, zoom)

    def _fitting_zoom(self) -> float:
        return min(self.width() / max(self.image.width(), 1), self.height() / max(self.image.height(), 1))

    def _pan(self, shift: QPointF) -> None:
        self._look_at(self.to_picture(QRectF(self.rect()).center() + shift), self.zoom)

    def _look_at(self, point: QPointF, zoom: float) -> None:
        if self.image.isNull():
            return
        size, shares = QSizeF(self.image.size()), []
        for place, length, room in ((point.x(), size.width(), self.width()), (point.y(), size.height(), self.height())):
            reach = min(room / zoom / length / 2, 0.5)
            shares.append(min(max(place / length, reach), 1 - reach))
        self.viewport.move(zoom / self._fitting_zoom(), QPointF(*shares))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        with QPainter(self) as painter:
            self.paint_picture(painter, self.image)
            self.paint_over(painter)

    def paint_picture(self, painter: QPainter, image: QImage) -> None:
        """The canvas's own, or another of its size."""
        source = self.visible_rect().toAlignedRect()
        target = self.transform().mapRect(QRectF(source))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < (4 if self._smooth else 1))
        if self.zoom < 0.5:
            painter.drawImage(target, self._shrink(image, source, (target.size() * self.devicePixelRatioF()).toSize()))
        else:
            painter.drawImage(target, image, QRectF(source))

    def _shrink(self, image: QImage, source: QRect, size: QSize) -> QImage:
        """Averages every pixel. The painter would skip most, and with them a lone wrong value."""
        wanted, own = (image.cacheKey(), source, size), image is self.image
        if own not in self._shrunk or self._shrunk[own][0] != wanted:
            smooth = Qt.TransformationMode.SmoothTransformation
            self._shrunk[own] = wanted, image.copy(source).scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)
        return self._shrunk[own][1]

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.002 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._pressed, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            shift = self._pressed - event.position()
            if self._dragging or shift.manhattanLength() >= QApplication.startDragDistance():
                self._pressed, self._dragging = event.position(), True
                self._pan(shift)
        self.hovered.emit(self.to_picture(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._dragging:
            self.clicked.emit(self.to_picture(event.position()))
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit(self.to_picture(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PANS:
            self._pan(QPointF(*_PANS[event.key()]) * _KEY_STEP)
        elif event.text() in ("+", "=", "-"):
            self.zoom_by(1 / 1.5 if event.text() == "-" else 1.5)
        elif event.text() == "0":
            self.viewport.reset()
        else:
            super().keyPressEvent(event)


def picture_of(image: Array) -> QImage:
    """A copy of rows x columns x three bytes, in the form that Qt paints fastest."""
    pixels, (height, width) = np.ascontiguousarray(image), image.shape[:2]
    borrowed = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)
