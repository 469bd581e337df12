"""The graph's canvas: viewpoint, mouse and keys."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.views.diagram import HEADER_HEIGHT, Card, Direction
from ruyi.widgets.panels.graph.folding import Fold, fold_of
from ruyi.widgets.panels.graph.painting import TEXT_ZOOM, TITLE_ZOOM, layer_count, paint_dot, paint_scene
from ruyi.widgets.panels.graph.scene import Scene
from ruyi.widgets.parts.text import tooltip

_MARGIN = 24.0
_CLOSEST = 3.0
_GUTTER = (-24.0, 7.0)
"""From a card's left edge: where a click sets a breakpoint."""
_ARROWS: dict[int, Direction] = {
    Qt.Key.Key_Up: "up",
    Qt.Key.Key_Down: "down",
    Qt.Key.Key_Left: "left",
    Qt.Key.Key_Right: "right",
}


class GraphView(QWidget):
    picked = Signal(int, object)
    """A layer, and the tensor if an input or output was clicked."""
    margin_clicked = Signal(int)
    opened = Signal()
    """The selected layer's card was double-clicked, or Enter was pressed on it."""
    menu_requested = Signal(QPoint)
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.zoom = 1.0
        self.fold: Fold | None = None
        """While the whole graph is shown in columns."""
        self.has_margin = True
        """A click beside a card sets a breakpoint."""
        self._centre = QPointF()
        self._pressed: QPointF | None = None
        self._dragging = False
        self._hovered_margin: Card | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName(self.tr("Graph"))
        self.setMinimumSize(160, 100)

    def show_scene(self, scene: Scene | None) -> None:
        before, self.scene = self.scene, scene
        if scene and scene.diagram.cards and (before is None or before.diagram is not scene.diagram):
            self._hovered_margin = None
            if self.fold and before and before.diagram.graph is scene.diagram.graph:
                self.fit()
            elif before and before.diagram.graph is scene.diagram.graph and scene.selected is not None:
                # Collapsing leaves the selected card where it was on screen.
                self.look_at(self._centre + scene.box(scene.selected).topLeft() - before.box(scene.selected).topLeft())
                self.zoom_by(1)
            else:
                self.zoom = 1.0
                self.look_at(QRectF(*scene.diagram.layout.boxes[0]).center())
        self.update()

    def visible_rect(self) -> QRectF:
        if self.fold:
            return self.fold.columns[0].united(self.fold.columns[-1])
        rect = QRectF(0, 0, self.width() / self.zoom, self.height() / self.zoom)
        rect.moveCenter(self._centre)
        return rect

    def to_diagram(self, point: QPointF) -> QPointF:
        return self.fold.to_diagram(point) if self.fold else self.visible_rect().topLeft() + point / self.zoom

    def from_diagram(self, point: QPointF) -> QPointF:
        return self.fold.from_diagram(point) if self.fold else (point - self.visible_rect().topLeft()) * self.zoom

    def look_at(self, centre: QPointF) -> None:
        """Stops at the graph's top and bottom, and never lets it leave the view sideways."""
        if self.fold:
            self.fold, self.zoom = None, max(self.zoom, TITLE_ZOOM)
        if self.scene:
            width, height = self.scene.diagram.layout.size
            reach = min((self.height() / 2 - _MARGIN) / self.zoom, height / 2)
            self._centre = QPointF(np.clip(centre.x(), 0, width), np.clip(centre.y(), reach, height - reach))
            self.update()
            self.moved.emit()

    def reveal(self, layer: int) -> None:
        """Moves only if the layer is not wholly in view."""
        if (
            self.scene
            and not self.fold
            and not self.visible_rect().contains(self.scene.box(layer).adjusted(-8, -12, 8, 12))
        ):
            self.look_at(self.scene.box(layer).center())

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        fixed = self._centre if anchor is None else self.to_diagram(anchor)
        if factor < 1 and (fold := self._folded()) and self.zoom * factor < max(fold.zoom, TITLE_ZOOM):
            self.fit()
            return
        if self.fold and self.scene:
            selected = self.scene.selected
            self.zoom *= factor
            self.look_at(self.scene.box(selected).center() if anchor is None and selected is not None else fixed)
            return
        before, self.zoom = self.zoom, float(np.clip(self.zoom * factor, min(self._fitting_zoom(), 0.5), _CLOSEST))
        self.look_at(fixed + (self._centre - fixed) * (before / self.zoom))

    def fit(self) -> None:
        if fold := self._folded():
            self.fold, self.zoom = fold, fold.zoom
            self.update()
            self.moved.emit()
        elif self.scene:
            self.fold = None
            self.zoom = min(self._fitting_zoom(), 1.0)
            self.look_at(QPointF(*self.scene.diagram.layout.size) / 2)

    def reading_size(self) -> None:
        self.zoom = 1.0
        scene = self.scene
        self.look_at(scene.box(scene.selected).center() if scene and scene.selected is not None else self._centre)

    def _folded(self) -> Fold | None:
        return fold_of(self.scene.diagram.layout, QSizeF(self.size())) if self.scene else None

    def _pan(self, shift: QPointF) -> None:
        if not self.fold:
            self.look_at(self._centre + shift / self.zoom)

    def _fitting_zoom(self) -> float:
        width, height = self.scene.diagram.layout.size if self.scene else (1, 1)
        return min((self.width() - 2 * _MARGIN) / max(width, 1), (self.height() - 2 * _MARGIN) / max(height, 1))

    def _card_at(self, point: QPointF) -> Card | None:
        place = self.to_diagram(point)
        index = self.scene.diagram.card_at(place.x(), place.y()) if self.scene else None
        return None if index is None or self.scene is None else self.scene.diagram.cards[index]

    def _margin_at(self, point: QPointF) -> Card | None:
        if self.scene is None or self.zoom < TEXT_ZOOM or not self.has_margin:
            return None
        place, diagram = self.to_diagram(point), self.scene.diagram
        left, top, _, height = diagram.layout.boxes.T
        across, down = place.x() - left, place.y() - top
        near = np.flatnonzero((across >= _GUTTER[0]) & (across <= _GUTTER[1]) & (down >= 0) & (down <= height))
        return next((card for index in near if (card := diagram.cards[index]).tensor is None), None)

    def _hover(self, card: Card | None) -> None:
        if card is not self._hovered_margin:
            self._hovered_margin = card
            self.setCursor(Qt.CursorShape.PointingHandCursor if card else Qt.CursorShape.ArrowCursor)
            self.update()

    def _pick(self, point: QPointF) -> None:
        if (card := self._card_at(point)) and card.layer is not None:
            self.picked.emit(card.layer, card.tensor)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.scene.theme.color("canvas") if self.scene else self.palette().base())
            if self.scene and self.fold:
                for column, corner in zip(self.fold.columns, self.fold.corners, strict=True):
                    painter.save()
                    painter.translate(corner - column.topLeft() * self.zoom)
                    painter.scale(self.zoom, self.zoom)
                    painter.setClipRect(column)
                    paint_scene(painter, self.scene, column, self.zoom)
                    painter.restore()
            elif self.scene:
                visible = self.visible_rect()
                painter.translate(round(-visible.left() * self.zoom) + 0.5, round(-visible.top() * self.zoom) + 0.5)
                painter.scale(self.zoom, self.zoom)
                paint_scene(painter, self.scene, visible, self.zoom)
                if (card := self._hovered_margin) and card.layer is not None and card.layer not in self.scene.dots:
                    centre, theme = (
                        self.scene.box(card.layer).topLeft() + QPointF(0, HEADER_HEIGHT / 2),
                        self.scene.theme,
                    )
                    paint_dot(painter, centre, 6.5, "always", theme.color("error", 0.45), theme.color("canvas"))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The top edge stays where it is, unless that would push the selected layer out."""
        if self.fold:
            self.fit()
            return
        before = QRectF(QPointF(), QSizeF(event.oldSize()) / self.zoom)
        before.moveCenter(self._centre)
        known = event.oldSize().isValid()
        self.look_at(self._centre + QPointF(0, (self.height() / self.zoom - before.height()) / 2 if known else 0))
        if self.scene and self.scene.selected is not None and before.contains(self.scene.box(self.scene.selected)):
            self.reveal(self.scene.selected)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())
            return
        shift = QPointF(event.angleDelta() if event.pixelDelta().isNull() else event.pixelDelta())
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not shift.x():
            shift = QPointF(shift.y(), 0)
        self._pan(-shift)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._pressed, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            self._hover(self._margin_at(event.position()))
        else:
            shift = event.position() - self._pressed
            if self._dragging or shift.manhattanLength() >= QApplication.startDragDistance():
                self._pressed, self._dragging = event.position(), True
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self._pan(-shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._dragging:
            card = self._margin_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else None
            if card and card.layer is not None:
                dotted = (layer for layer in card.members if self.scene and layer in self.scene.dots)
                self.margin_clicked.emit(next(dotted, card.members[0] if card.members else card.layer))
            else:
                self._pick(event.position())
        self._pressed, self._hovered_margin = None, None
        self.unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        card = self._card_at(event.position())
        if self._margin_at(event.position()):
            return
        if card and card.tensor is None and self.zoom >= TEXT_ZOOM:
            self._pick(event.position())
            self.opened.emit()
        else:
            place = self.to_diagram(event.position())
            self.zoom = max(self.zoom, 1.0)
            self.look_at(place)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self._pick(QPointF(event.pos()))
        self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        scene, key = self.scene, event.key()
        count = len(layers_of(scene.diagram.graph).layers) if scene else 0
        if scene is None or not count:
            super().keyPressEvent(event)
        elif key in _ARROWS:
            layer = 0 if scene.selected is None else scene.diagram.neighbour(scene.selected, _ARROWS[key])
            if layer is not None:
                self.picked.emit(layer, None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.picked.emit(0 if key == Qt.Key.Key_Home else count - 1, None)
        elif key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._pan(QPointF(0, self.height() * (0.85 if key == Qt.Key.Key_PageDown else -0.85)))
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), self.tooltip_at(QPointF(event.pos())), self)
            return True
        return super().event(event)

    def tooltip_at(self, point: QPointF) -> str:
        card, scene = self._card_at(point), self.scene
        if self._margin_at(point):
            return tooltip(self.tr("Click to set or remove a breakpoint (F9)."))
        if card is None or scene is None:
            return ""
        graph = scene.diagram.graph
        if card.tensor is not None or card.layer is None:
            tensor = graph.tensors[card.tensor or 0]
            return tooltip(tensor.name, tensor.describe())
        lines = [layers_of(graph).layers[card.layer].name, *([card.title] if self.zoom < TEXT_ZOOM else [])]
        if card.group:
            lines = [card.group.name, layer_count(card), self.tr("Double-click to expand.")]
        if scene.overlay and (mark := scene.mark(scene.diagram.card_of(card.layer))):
            lines.append(f"{scene.overlay.title}: {mark.text}")
        return tooltip(*lines)
