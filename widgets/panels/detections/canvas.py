"""A picture with boxes on it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from ruyi.engine.views.detections.box_view import Box, BoxView, Detection, Match, caption, place_label
from ruyi.engine.views.detections.labelled import HARMFUL, Standing
from ruyi.engine.views.detections.scene import REFERENCE, TRUTH
from ruyi.widgets.panels.detections import style
from ruyi.widgets.parts.canvas import Canvas, Viewport

_MOST_TAGS = 40
_MOST_CALM_TAGS = 8
_REACH = 4


@dataclass(frozen=True)
class Tag:
    box: Box
    text: str
    layer: str
    fate: Standing | None = None


def rectangle(box: Box) -> QRectF:
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:])).normalized()


def _signed(standing: Standing, text: str) -> str:
    return f"{style.SIGNS[standing]} {style.fate_word(standing)}: {text}"


class BoxCanvas(Canvas):
    picked = Signal(object)
    """A `Match`, or None for a click beside all boxes."""

    def __init__(self, viewport: Viewport) -> None:
        super().__init__(viewport, smooth=True)
        self.title = ""
        self.boxes: Mapping[str, Sequence[Detection]] = {}
        """The models' layers that it shows."""
        self.truth: Sequence[Detection] = ()
        self.names_truth = False
        self.placed: dict[Tag, QRectF] = {}
        """Where each tag was last painted."""
        self._view = BoxView()
        self._chosen: Match | None = None
        self.clicked.connect(lambda point: self.picked.emit(self._match_at(point)))
        self.double_clicked.connect(viewport.reset)
        self.hovered.connect(self._point_at)

    def show_boxes(self, view: BoxView, layers: Sequence[str], chosen: Match | None) -> None:
        self._view, self._chosen = view, chosen
        self.boxes = {layer: found for layer, found in view.boxes.items() if layer in layers}
        self.truth = view.truth if TRUTH in layers else ()
        self.update()

    def tags(self) -> list[Tag]:
        """A pair of boxes shares one, and the worst come first."""
        view = self._view
        named = [Tag(one.box, caption(one), TRUTH) for one in self.truth if self.names_truth or not self.boxes]
        missed = [Tag(one.box, _signed("missed", caption(one)), TRUTH, "missed") for one in view.missed]
        matched = (REFERENCE, view.other) if view.other or view.judged else ()
        others = [
            Tag(one.box, caption(one), layer)
            for layer, found in self.boxes.items()
            for one in found
            if layer not in matched
        ]
        return (
            named
            if self.names_truth
            else [*named, *self._match_tags(), *(missed if self.boxes and self.truth else ()), *others]
        )

    def _match_tags(self) -> Iterator[Tag]:
        other = self._view.other
        for match in self._view.matches if other or self._view.judged else ():
            first = match.reference if REFERENCE in self.boxes else None
            second = match.candidate if other in self.boxes else None
            if (own := first or second) is None:
                continue
            text = caption(own)
            if first and second:
                text += f" → {caption(second)}" if match.fate == "relabelled" else f" → {second.score:.2f}"
            standing = self._view.standing(match)
            text = text if standing == "kept" else _signed(standing, text)
            yield Tag(own.box, text, REFERENCE if first else str(other), standing)

    def paint_over(self, painter: QPainter) -> None:
        transform = self.transform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._chosen is not None:
            around = QPainterPath()
            around.addRect(transform.mapRect(QRectF(self.image.rect())))
            around.addRect(transform.mapRect(rectangle(self._chosen.either.box)))
            painter.fillPath(around, QColor(0, 0, 0, 90))
        layers = [(TRUTH, self.truth), *self.boxes.items()]
        for layer, found in layers[::-1] if self.names_truth else layers:
            pen = style.layer_pen(layer)
            if len(self.boxes) == 1:
                pen.setStyle(Qt.PenStyle.SolidLine)
            painter.setOpacity(0.45 if self.names_truth and layer != TRUTH else 1)
            for one in found:
                box = transform.mapRect(rectangle(one.box))
                if pen.style() == Qt.PenStyle.SolidLine:
                    painter.setPen(QPen(QColor(0, 0, 0, 130), pen.widthF() + 2))
                    painter.drawRect(box)
                painter.setPen(pen)
                painter.drawRect(box)
                self._paint_points(painter, one, layer)
        painter.setOpacity(1)
        self._paint_tags(painter)

    def _paint_points(self, painter: QPainter, found: Detection, layer: str) -> None:
        painter.setPen(QPen(style.INK, 0.8))
        painter.setBrush(style.layer_colour(layer))
        radius = 3.2 if layer == REFERENCE else 2
        for x, y in found.keypoints:
            if math.isfinite(x + y):
                painter.drawEllipse(self.transform().map(QPointF(x, y)), radius, radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_tags(self, painter: QPainter) -> None:
        metrics, transform, taken = self.fontMetrics(), self.transform(), list[Box]()
        height, room = metrics.height() + 2, (self.width(), self.height())

        def paint(place: Box, text: str, fill: QColor, ink: QColor) -> None:
            taken.append(place)
            painter.fillRect(rectangle(place), fill)
            painter.setPen(ink)
            painter.drawText(rectangle(place), Qt.AlignmentFlag.AlignCenter, text)

        self.placed = {}
        if self.title:
            corner = transform.map(self.visible_rect().topLeft())
            right = corner.x() + metrics.horizontalAdvance(self.title) + 10
            paint((corner.x(), corner.y(), right, corner.y() + height), self.title, style.INK, style.ON_TROUBLE)
        seen = [tag for tag in self.tags() if rectangle(tag.box).intersects(self.visible_rect())]
        chosen = self._chosen.either.box if self._chosen else None
        if len(seen) > _MOST_CALM_TAGS and any(tag.fate in HARMFUL for tag in seen):
            seen = [tag for tag in seen if tag.fate not in {"kept", "missed"} or tag.box == chosen]
        seen.sort(key=lambda tag: tag.box != chosen)
        for tag in seen[:_MOST_TAGS]:
            box, size = transform.mapRect(rectangle(tag.box)), (metrics.horizontalAdvance(tag.text) + 8, height)
            edges = box.left() - 1, box.top() - 1, box.right(), box.bottom() + 1
            place = place_label(edges, size, room, False, taken)
            # A label that would cover another is left out; zooming in makes room for it.
            if not any(rectangle(place).intersects(rectangle(other)) for other in taken):
                ink = style.ON_TROUBLE if tag.fate in HARMFUL else style.INK
                paint(place, tag.text, style.standing_colour(tag.fate, tag.layer), ink)
                self.placed[tag] = rectangle(place)

    def _match_at(self, point: QPointF) -> Match | None:
        """The smallest box around the point. Where a box was lost, its place can be clicked on either side."""
        reach = _REACH / self.zoom
        around = [
            (box.width() * box.height(), place)
            for place, match in enumerate(self._view.matches if self.boxes else ())
            for one in (match.reference, match.candidate)
            if one and (box := rectangle(one.box)).adjusted(-reach, -reach, reach, reach).contains(point)
        ]
        return self._view.matches[min(around)[1]] if around else None

    def _point_at(self, point: QPointF | None) -> None:
        if not self.names_truth:
            over = point is not None and self._match_at(point) is not None
            self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)
