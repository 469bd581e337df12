"""The pictures beside a project's form: a sample as it is, and as the network gets it."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from ruyi.engine.graph import Array
from ruyi.engine.views.detections.box_view import Detection
from ruyi.widgets.parts.canvas import Canvas, picture_of
from ruyi.widgets.parts.theme import Theme

_MOST_BOXES = 100
_MOST_POINTS = 2000
_LINES = ("reference", "candidate", "warning", "good")


class Picture(Canvas):
    def __init__(self, theme: Theme, *, smooth: bool) -> None:
        super().__init__(smooth=smooth)
        self.detections: tuple[Detection, ...] = ()
        self._theme = theme
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def set_pixels(self, pixels: Array | None, detections: tuple[Detection, ...] = ()) -> None:
        """Rows x columns x one or three bytes."""
        self.detections, picture = detections, QImage()
        if pixels is not None:
            picture = picture_of(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
        self.set_image(picture)

    def paint_over(self, painter: QPainter) -> None:
        color = self._theme.color("box_candidate")
        for found in self.detections[:_MOST_BOXES]:
            left, top, right, bottom = found.box
            box = self.transform().mapRect(QRectF(QPointF(left, top), QPointF(right, bottom)))
            painter.setPen(QPen(color, 2))
            painter.drawRect(box)
            text = f" {found.label} {found.score:.2f} "
            tag = QRectF(self.fontMetrics().boundingRect(text)).adjusted(0, 0, 6, 0)
            tag.moveBottomLeft(box.topLeft())
            tag.moveTop(max(tag.top(), 0))
            painter.fillRect(tag, color)
            painter.setPen(self._theme.color("on_box"))
            painter.drawText(tag, Qt.TextFlag.TextSingleLine, text)


class Signals(QWidget):
    """A sample that is no picture: a line for each of its channels if it has a few, otherwise one for all values."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.lines: Array = np.zeros((0, 0))
        self._theme = theme

    def set_values(self, values: Array) -> None:
        channels = values.shape[-1] if values.ndim > 1 and 0 < values.shape[-1] <= len(_LINES) else 1
        lines = values.reshape(-1, channels).T.astype(np.float64)
        self.lines = np.nan_to_num(lines[:, :: lines.shape[1] // _MOST_POINTS + 1], posinf=0, neginf=0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme.color("base"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.lines.size:
                return
            shares = (self.lines - self.lines.min()) / (np.ptp(self.lines) or 1)
            across = np.linspace(8, self.width() - 8, shares.shape[1])
            for line, color in zip(8 + (1 - shares) * (self.height() - 16), _LINES, strict=False):
                painter.setPen(QPen(self._theme.color(color), 1.5))
                painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in zip(across, line, strict=True)]))
