"""Drawing a diagram. Only what is on screen is touched, and from afar whole arrays go to Qt in one call."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import shiboken6
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from ruyi.engine.views.diagram import FAMILIES, HEADER_HEIGHT, LINE_HEIGHT, Card, Mark
from ruyi.widgets.panels.graph.scene import Dot, Scene
from ruyi.widgets.panels.graph.typeface import Typeface, typeface
from ruyi.widgets.parts.text import translate

TEXT_ZOOM = 0.4
"""Below this, text cannot be read and cards become blocks."""

TITLE_ZOOM = 0.18
_EDGE_ZOOM = 0.03
"""Below this, edges would only hide the blocks."""
_MOST_TITLES = 250
_RADIUS = 5.0
_PADDING = 9.0
_LEVELS = 8
_VEIL = 0.5
_UNTRACED_VEIL = 0.75
_DOT = 6.5
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def paint_scene(painter: QPainter, scene: Scene, visible: QRectF, zoom: float) -> None:
    """The painter is already in the diagram's coordinates."""
    layout = scene.diagram.layout
    left, top, right, bottom = (edge + 120 * side for edge, side in zip(_edges(visible), (-1, -1, 1, 1), strict=True))
    x, y, width, height = layout.boxes.T
    cards = np.flatnonzero((y < bottom) & (y + height > top) & (x < right) & (x + width > left))
    x0, y0, x1, y1 = layout.segments.T
    segments = np.flatnonzero((y0 < bottom) & (y1 > top) & (np.minimum(x0, x1) < right) & (np.maximum(x0, x1) > left))
    if zoom < _EDGE_ZOOM:
        segments = segments[:0]
    if zoom < TEXT_ZOOM:
        paint_blocks(painter, scene, cards, segments, (zoom, zoom))
        if scene.traced is not None:
            painter.fillRect(visible, scene.theme.color("canvas", _UNTRACED_VEIL))
            lit = segments[scene.selected_segments[segments]]
            paint_blocks(painter, scene, cards[scene.traced[cards]], lit, (zoom, zoom), "accent")
        if zoom >= TITLE_ZOOM and len(cards) <= _MOST_TITLES:
            _paint_titles(painter, scene, cards if scene.traced is None else cards[scene.traced[cards]], zoom)
    else:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_edges(painter, scene, segments)
        pens = _CardPainter(painter, scene)
        for card in cards.tolist():
            pens.paint(card)
    _paint_highlights(painter, scene, cards, zoom)


def paint_blocks(
    painter: QPainter,
    scene: Scene,
    cards: NDArray[np.intp],
    segments: NDArray[np.intp],
    zoom: tuple[float, float],
    ink: str = "edge",
) -> None:
    layout, theme = scene.diagram.layout, scene.theme
    painter.setPen(QPen(theme.color(ink), 0))
    _draw_all(painter.drawLines, QLineF, layout.segments[segments])
    painter.setPen(QPen(theme.color(ink), 0) if min(zoom) >= TITLE_ZOOM else Qt.PenStyle.NoPen)
    boxes = layout.boxes[cards]
    for index, family in enumerate(FAMILIES):
        color = theme.color(f"op_{family}")
        painter.setBrush(color if min(zoom) >= TITLE_ZOOM else _deeper(color))
        _draw_all(painter.drawRects, QRectF, _at_least(boxes[scene.diagram.families[cards] == index], 1, zoom))
    steps = np.ceil(scene.levels[cards] * _LEVELS)
    for step in np.unique(steps[steps > 0]).tolist() if scene.overlay else ():
        painter.setBrush(theme.ramp_color(scene.overlay.ramp if scene.overlay else "", step / _LEVELS))
        _draw_all(painter.drawRects, QRectF, _at_least(boxes[steps == step], 3, zoom))


def _paint_titles(painter: QPainter, scene: Scene, cards: NDArray[np.intp], zoom: float) -> None:
    """Only the op, at one size on screen, so that a wide view still says what is what."""
    theme, transform, face = scene.theme, painter.transform(), typeface(painter, 10 if zoom > 0.26 else 9)
    painter.save()
    painter.resetTransform()
    painter.setFont(face.font)
    for index in cards.tolist():
        card, level = scene.diagram.cards[index], math.ceil(scene.levels[index] * _LEVELS) / _LEVELS
        if card.tensor is None:
            box = transform.mapRect(QRectF(*scene.diagram.layout.boxes[index].tolist()))
            heat = theme.ramp_color(scene.overlay.ramp, level) if scene.overlay and level else None
            title = card.title if card.group else card.title.partition(" + ")[0].removesuffix("_2D").lower()
            painter.setPen(theme.ink_on(heat) if heat else theme.color("text"))
            shown = face.elided(title, Qt.TextElideMode.ElideRight, int(box.width()) - 2)
            painter.drawText(box.adjusted(0, -4, 0, 4), Qt.AlignmentFlag.AlignCenter, shown)
    painter.restore()


def _edges(rect: QRectF) -> tuple[float, float, float, float]:
    return rect.left(), rect.top(), rect.right(), rect.bottom()


def _at_least(boxes: NDArray[np.float64], pixels: float, zoom: tuple[float, float]) -> NDArray[np.float64]:
    sizes = np.maximum(boxes[:, 2:], pixels / np.array(zoom))
    return np.column_stack([boxes[:, :2] - (sizes - boxes[:, 2:]) / 2, sizes])


def _draw_all(draw: Callable[..., None], kind: type[Any], rows: NDArray[np.float64]) -> None:
    """A QRectF or QLineF is four doubles, so Qt reads the rows where they lie."""
    if len(rows):
        rows = np.ascontiguousarray(rows, np.float64)
        draw(shiboken6.wrapInstance(rows.ctypes.data, kind), len(rows))


def _deeper(tint: QColor) -> QColor:
    """A pale tint cannot be told from the next in a few pixels."""
    return QColor.fromHslF(tint.hslHueF(), tint.hslSaturationF(), 0.5 + (tint.lightnessF() - 0.5) * 0.55)


def _mix(base: QColor, other: QColor, share: float) -> QColor:
    pairs = ((base.redF(), other.redF()), (base.greenF(), other.greenF()), (base.blueF(), other.blueF()))
    red, green, blue = (a + (b - a) * share for a, b in pairs)
    return QColor.fromRgbF(red, green, blue)


def _paint_edges(painter: QPainter, scene: Scene, segments: NDArray[np.intp]) -> None:
    diagram, layout = scene.diagram, scene.diagram.layout
    plain = scene.theme.color("edge", 1 if scene.traced is None else 1 - _UNTRACED_VEIL)
    for chosen, color, width in ((False, plain, 1.2), (True, scene.theme.color("accent"), 1.8)):
        pen = QPen(color, width)
        for index in segments[scene.selected_segments[segments] == chosen].tolist():
            x0, y0, x1, y1 = layout.segments[index].tolist()
            if layout.arrivals[index] >= 0:
                head = QPainterPath(QPointF(x1, y1))
                head.lineTo(x1 - 3.5, y1 - 7)
                head.lineTo(x1 + 3.5, y1 - 7)
                painter.fillPath(head, pen.color())
                y1 -= 6
            path = QPainterPath(QPointF(x0, y0))
            path.cubicTo(x0, y0 + (y1 - y0) * 0.75, x1, y0 + (y1 - y0) * 0.25, x1, y1)
            painter.strokePath(path, pen)
    # One label a net, beside the straightest of the edges that end on a card.
    arriving = segments[layout.arrivals[segments] >= 0]
    leanings = np.abs(layout.segments[arriving, 2] - layout.segments[arriving, 0])
    face = typeface(painter, 10)
    painter.setFont(face.font)
    painter.setPen(scene.theme.color("muted"))
    ground, labelled, taken = scene.theme.color("canvas", 0.85), set(), dict[float, list[QRectF]]()
    for index in arriving[np.argsort(leanings, kind="stable")].tolist():
        net = int(layout.nets[index])
        x0, y0, x1, y1 = layout.segments[index].tolist()
        place = QRectF((x0 + x1) / 2 + 4, (y0 + y1) / 2 - 9, face.width(diagram.net_labels[net]) + 4, 13)
        if abs(x1 - x0) > 20:
            place.moveLeft((x0 + x1 - place.width()) / 2)
        if net not in labelled and not any(place.intersects(other) for other in taken.setdefault(y1, [])):
            labelled.add(net)
            taken[y1].append(place)
            painter.fillRect(place, ground)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, diagram.net_labels[net])


class _CardPainter:
    def __init__(self, painter: QPainter, scene: Scene) -> None:
        self._painter, self._scene, self._theme = painter, scene, scene.theme
        self._title, self._name = typeface(painter, 11, bold=True), typeface(painter, 12)
        self._detail = typeface(painter, 11)
        self._color = cache(scene.theme.color)

    def paint(self, index: int) -> None:
        scene = self._scene
        card, box = scene.diagram.cards[index], QRectF(*scene.diagram.layout.boxes[index].tolist())
        pending = scene.is_pending(index)
        if card.tensor is not None:
            self._terminal(card, box)
        else:
            self._layer(card, box, None if pending else scene.mark(index))
        untraced = scene.traced is not None and not scene.traced[index]
        if pending or untraced:
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(self._color("canvas", _UNTRACED_VEIL if untraced else _VEIL))
            box.adjust(0, 0, *((6, 6) if card.group else (0, 0)))
            self._painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), _RADIUS, _RADIUS)

    def _terminal(self, card: Card, box: QRectF) -> None:
        self._painter.setPen(QPen(self._color("edge"), 1))
        self._painter.setBrush(self._color("op_terminal"))
        self._painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        inner = box.adjusted(13, 0, -12, 0)
        kind = self._detail.width(card.lines[0]) + 1
        self._text(inner.adjusted(0, 0, -kind - 4, 0), card.title, self._title, "text")
        self._text(inner.adjusted(inner.width() - kind, 0, 0, 0), card.lines[0], self._detail, "muted")

    def _layer(self, card: Card, box: QRectF, mark: Mark | None) -> None:
        painter, theme, overlay = self._painter, self._theme, self._scene.overlay
        heat = theme.ramp_color(overlay.ramp, mark.level) if overlay and mark and mark.level > 0 else None
        header = QRectF(box.left(), box.top(), box.width(), HEADER_HEIGHT)
        if card.group:  # A stack of cards.
            painter.setPen(QPen(self._color("edge", 0.7), 1))
            painter.setBrush(self._color("alternate"))
            for shift in (6, 3):
                painter.drawRoundedRect(box.translated(shift, shift), _RADIUS, _RADIUS)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._color(f"op_{card.family}"))
        painter.drawRoundedRect(header.adjusted(0, 0, 0, _RADIUS), _RADIUS, _RADIUS)
        body = _mix(self._color("base"), heat, 0.16) if heat else self._color("base")
        painter.setBrush(body)
        painter.drawRoundedRect(box.adjusted(0, HEADER_HEIGHT, 0, 0), _RADIUS, _RADIUS)
        painter.drawRect(QRectF(box.left(), header.bottom(), box.width(), _RADIUS))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(heat, 2) if heat else QPen(self._color("edge", 0.7), 1))
        painter.drawRoundedRect(box, _RADIUS, _RADIUS)
        title = f"▸ {card.title}" if card.group else card.title
        header.adjust(_PADDING + 2, 0, -_PADDING, 0)
        if card.window:
            width = self._detail.width(card.window) + 1
            self._text(header.adjusted(header.width() - width, 0, 0, 0), card.window, self._detail, "text")
            header.adjust(0, 0, -width - 4, 0)
        self._text(header, title, self._title, "text")
        line = QRectF(box.left() + _PADDING, header.bottom() + 3, box.width() - 2 * _PADDING, LINE_HEIGHT)
        for number, text in enumerate((card.lines[0], layer_count(card)) if card.group else card.lines):
            if mark and mark.text and number == len(card.lines) - 1:
                line.setRight(self._badge(line, mark.text, heat) - 4)
            self._text(line, text, *((self._detail, "muted") if number else (self._name, "text")))
            line.translate(0, LINE_HEIGHT)

    def _badge(self, line: QRectF, text: str, heat: QColor | None) -> float:
        """Returns its left edge."""
        painter, face = self._painter, self._title if heat else self._detail
        width = face.width(text) + 10
        badge = QRectF(line.right() - width + 4, line.top(), width, line.height())
        if heat:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(heat)
            painter.drawRoundedRect(badge, 4, 4)
        painter.setFont(face.font)
        painter.setPen(self._theme.ink_on(heat) if heat else self._color("muted"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
        return badge.left()

    def _text(self, place: QRectF, text: str, face: Typeface, color: str) -> None:
        self._painter.setFont(face.font)
        self._painter.setPen(self._color(color))
        self._painter.drawText(place, _LEFT, face.elided(text, Qt.TextElideMode.ElideMiddle, place.width()))


def layer_count(card: Card) -> str:
    whole = len(card.group.layers) if card.group else 1
    if len(card.members) < whole:
        return translate("Graph", "{0} of its {1} layers").format(len(card.members), whole)
    return translate("Graph", "1 layer") if whole == 1 else translate("Graph", "{0} layers").format(whole)


def paint_dot(painter: QPainter, centre: QPointF, radius: float, dot: Dot, color: QColor, ground: QColor) -> None:
    """A disc stops always, a diamond on a condition; a ring is switched off."""
    painter.setPen(QPen(color, radius / 4) if dot == "off" else QPen(ground, radius / 5))
    painter.setBrush(ground if dot == "off" else color)
    if dot == "conditional":
        painter.drawPolygon([centre + QPointF(x, y) * radius * 1.25 for x, y in ((0, -1), (1, 0), (0, 1), (-1, 0))])
    else:
        painter.drawEllipse(centre, radius, radius)


def _paint_dots(painter: QPainter, scene: Scene, cards: NDArray[np.intp], pixel: float) -> None:
    theme, diagram = scene.theme, scene.diagram
    dots = {diagram.card_of(layer): dot for layer, dot in scene.dots.items()}
    for card in np.intersect1d(cards, list(dots)).astype(int).tolist() if dots else ():
        left, top = diagram.layout.boxes[card, :2].tolist()
        centre = QPointF(left, top + HEADER_HEIGHT / 2)
        paint_dot(painter, centre, _DOT * pixel, dots[card], theme.color("error"), theme.color("canvas"))
    face = typeface(painter, 10, bold=True)
    painter.setFont(face.font)
    for layer in scene.edited if pixel <= 1 / TEXT_ZOOM else ():
        text = translate("Graph", "edited")
        tag = QRectF(0, 0, face.width(text) + 12, 15)
        tag.moveTopRight(scene.box(layer).topRight() + QPointF(-4, 3.5))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("accent"))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(theme.color("on_accent"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def _paint_highlights(painter: QPainter, scene: Scene, cards: NDArray[np.intp], zoom: float) -> None:
    """Search hits, the selection and the execution marker keep their size on screen at any zoom."""
    pixel, theme = 1 / min(zoom, 1), scene.theme
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if scene.matches:
        hits = np.intersect1d(cards, scene.diagram.layer_cards[list(scene.matches)])
        painter.setPen(QPen(theme.color("accent"), 0 if zoom < TEXT_ZOOM else 1.5, Qt.PenStyle.DashLine))
        _draw_all(painter.drawRects, QRectF, scene.diagram.layout.boxes[hits] + np.array([-4, -4, 8, 8]) * pixel)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if scene.selected is not None:
        painter.setPen(QPen(theme.color("accent"), 2.5 * pixel))
        gap = 3.5 * pixel
        painter.drawRoundedRect(scene.box(scene.selected).adjusted(-gap, -gap, gap, gap), _RADIUS + 3, _RADIUS + 3)
    _paint_dots(painter, scene, cards, pixel)
    if scene.next_layer is not None:
        box = scene.box(scene.next_layer)
        tip = QPointF(box.left() - 8 * pixel, box.top() + HEADER_HEIGHT / 2)
        arrow = QPainterPath(tip)
        for x, y in ((-11, -10), (-11, -4), (-22, -4), (-22, 4), (-11, 4), (-11, 10)):
            arrow.lineTo(tip + QPointF(x, y) * pixel)
        painter.fillPath(arrow, theme.color("marker"))
