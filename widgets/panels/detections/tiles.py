"""How one sample looks in the strip and in the grid."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from ruyi.engine.views.detections.box_view import Box, BoxView
from ruyi.engine.views.detections.labelled import HARMFUL
from ruyi.engine.views.detections.sample_grid import Choice, Tile
from ruyi.engine.views.detections.scene import CANDIDATE, REFERENCE, TRUTH
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.canvas import rectangle
from ruyi.widgets.parts.text import translate

BY_LABELS = {"true": style.SIGNS["kept"], "false": style.SIGNS["false"], "missed": style.SIGNS["missed"]}
"""The filters that count one model's boxes, with their signs."""


def badge(tile: Tile, choice: Choice) -> str:
    """Empty where there is nothing to remark."""
    if choice.kind in BY_LABELS and tile.view:
        return f"{BY_LABELS[choice.kind]}{tile.counts.get(choice.kind, 0)}"
    if not tile.standings:
        return f"{tile.disagreement:.0%}" if tile.counts.get("disagreeing") else ""
    remarks = [(standing, count) for standing, count in tile.standings.items() if standing != "kept"][:2]
    return " ".join(f"{style.SIGNS[standing]}{count if tile.view else ''}" for standing, count in remarks)


def describe(tile: Tile) -> list[str]:
    lines = [tile.name, style.account(tile.standings) if tile.view else _classes(tile)]
    if "missed" in tile.counts:
        text = translate("Detections", "{0} true, {1} false, {2} missed")
        lines.append(text.format(tile.counts["true"], tile.counts["false"], tile.counts["missed"]))
    return lines


def paint_tile(
    painter: QPainter, option: QStyleOptionViewItem, tile: Tile, thumbnail: QImage, choice: Choice, *, large: bool
) -> None:
    whole, metrics = option.rect.adjusted(2, 2, -2, -2), option.fontMetrics
    room = whole.adjusted(0, 0, 0, -metrics.height() * large)
    painter.save()
    painter.setClipRect(option.rect)
    painter.fillRect(whole, option.palette.alternateBase())
    if large:
        words = metrics.elidedText(_classes(tile) or tile.name, Qt.TextElideMode.ElideMiddle, whole.width() - 4)
        painter.drawText(whole, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, words)
    if thumbnail.isNull():
        name = metrics.elidedText(re.sub(r"\.\w+$", "", tile.name), Qt.TextElideMode.ElideLeft, 2 * room.width())
        painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWrapAnywhere, name)
    else:
        target = QRect(room.topLeft(), thumbnail.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        target.moveCenter(room.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(target, thumbnail)
        if large and tile.view and tile.size:
            zoom = target.width() / tile.size[0]
            onto = QTransform(zoom, 0, 0, zoom, target.left(), target.top())
            for box, colour in _boxes(tile.view, choice):
                for pen in (QPen(QColor(0, 0, 0, 110), 3.5), QPen(colour, 2)):
                    painter.setPen(pen)
                    painter.drawRect(onto.mapRect(rectangle(box)))
    if text := badge(tile, choice):
        harmed = not HARMFUL.isdisjoint(tile.standings) if tile.standings else True
        alarming = harmed and not (choice.kind in BY_LABELS and tile.view)
        place = QRect(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height())
        place.moveBottomRight(room.bottomRight())
        painter.fillRect(place, style.TROUBLE if alarming else style.FALSE)
        painter.setPen(style.ON_TROUBLE if alarming else style.INK)
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
    if option.state & QStyle.StateFlag.State_Selected:
        painter.setPen(QPen(option.palette.accent(), 3))
        painter.drawRect(whole)
    painter.restore()


def _classes(tile: Tile) -> str:
    """A classifier's answers, and the true class if one of them is another."""
    if tile.view or not tile.classes:
        return ""
    answers = tile.classes[:-1] if "true" in tile.counts else tile.classes
    text = " → ".join(dict.fromkeys(answers))
    if {*tile.classes} == {tile.classes[0]} or "true" not in tile.counts:
        return text
    return translate("Detections", "{0} (true: {1})").format(text, tile.classes[-1])


def _boxes(view: BoxView, choice: Choice) -> Iterator[tuple[Box, QColor]]:
    """Only those that the filter asks for, if it goes by the labels."""
    judged = view.judged.get(choice.layer) or view.judged.get(REFERENCE)
    if judged and choice.kind in BY_LABELS:
        colour = style.layer_colour(TRUTH) if choice.kind == "true" else style.TROUBLE
        yield from ((one.box, colour) for one in getattr(judged, choice.kind))
        return
    yield from ((one.box, style.layer_colour(TRUTH)) for one in view.missed)
    for match in view.matches[::-1]:
        yield match.either.box, style.standing_colour(view.standing(match), REFERENCE if match.reference else CANDIDATE)
