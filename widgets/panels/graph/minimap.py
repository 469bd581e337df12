"""The whole graph as a strip beside the view. Networks are far taller than wide, so it stretches to fit."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from ruyi.widgets.panels.graph.painting import paint_blocks
from ruyi.widgets.panels.graph.scene import Scene
from ruyi.widgets.panels.graph.view import GraphView

_INSET = 7


class Minimap(QWidget):
    def __init__(self, view: GraphView) -> None:
        super().__init__()
        self._view = view
        self._picture = QPixmap()
        self._pictured: tuple[object, ...] = ()
        self.setFixedWidth(68)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(self.tr("Minimap"))
        view.moved.connect(self.update)

    def _transform(self, scene: Scene) -> QTransform:
        width, height = (max(length, 1) for length in scene.diagram.layout.size)
        across = min((self.width() - 2 * _INSET) / width, 0.12)
        down = min((self.height() - 2 * _INSET) / height, 0.2)
        return QTransform(across, 0, 0, down, (self.width() - width * across) / 2, _INSET)

    def _background(self, scene: Scene) -> QPixmap:
        ratio = self.devicePixelRatioF()
        wanted = (scene.diagram, scene.overlay, scene.theme, self.size(), ratio)
        if wanted != self._pictured:
            self._pictured, self._picture = wanted, QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(scene.theme.color("alternate"))
            layout, transform = scene.diagram.layout, self._transform(scene)
            # In a crowd, edges would only hide the cards.
            segments = np.arange(len(layout.segments) if transform.m22() > 0.03 else 0)
            with QPainter(self._picture) as painter:
                painter.setTransform(transform)
                paint_blocks(painter, scene, np.arange(len(layout.boxes)), segments, (transform.m11(), transform.m22()))
        return self._picture

    def paintEvent(self, event: QPaintEvent) -> None:
        scene = self._view.scene
        if scene is None:
            return
        theme, transform = scene.theme, self._transform(scene)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._background(scene))
            painter.fillRect(0, 0, 1, self.height(), theme.color("border"))
            seen = transform.mapRect(self._view.visible_rect())
            seen.setHeight(max(seen.height(), 4))
            painter.setPen(QPen(theme.color("accent"), 1))
            painter.setBrush(theme.color("accent", 0.12))
            painter.drawRect(seen.intersected(QRectF(self.rect()).adjusted(1, 0, -1, -1)))
            for row in {round(transform.map(scene.box(layer).center()).y()) for layer in scene.dots}:
                painter.fillRect(QRectF(self.width() - _INSET, row - 1.5, _INSET, 3), theme.color("error"))
            for layer, color in ((scene.selected, "accent"), (scene.next_layer, "marker")):
                if layer is not None:
                    row = round(transform.map(scene.box(layer).center()).y())
                    painter.fillRect(QRectF(1, row - 1.5, _INSET, 3), theme.color(color))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._view.scene:
            self._view.look_at(self._transform(self._view.scene).inverted()[0].map(QPointF(event.position())))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._view.wheelEvent(event)
