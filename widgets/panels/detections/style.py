"""How layers and fates look and read, the same in every part of the view."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QToolButton

from ruyi.engine.views.detections.box_files import LAYER_COLOURS
from ruyi.engine.views.detections.box_view import DIFFERENCE
from ruyi.engine.views.detections.labelled import HARMFUL, Standing
from ruyi.engine.views.detections.scene import BOARD, CANDIDATE, REFERENCE, TRUTH
from ruyi.widgets.parts.text import tooltip, translate

# On a photograph the colours do not depend on the theme.
INK, ON_TROUBLE, TROUBLE = QColor("#101418"), QColor("#ffffff"), QColor("#c0290a")
SIGNS: dict[Standing, str] = {
    "lost": "✖", "new false": "✚", "new": "✚", "relabelled": "≠", "false": "?", "missed": "○", "shifted": "↔",
    "found": "✓", "false gone": "−", "kept": "✓",
}  # fmt: skip
TONES: dict[Standing, str] = {
    "lost": "error", "new false": "error", "new": "warning", "relabelled": "warning", "false": "muted",
    "missed": "muted", "shifted": "note", "found": "good", "false gone": "good", "kept": "text",
}  # fmt: skip
FALSE = QColor("#d9dde2")
"""A mistake that quantizing did not make."""
_LINES = {CANDIDATE: Qt.PenStyle.DashLine, BOARD: Qt.PenStyle.DotLine}


def layer_title(layer: str) -> str:
    return {
        REFERENCE: translate("Detections", "Reference"),
        CANDIDATE: translate("Detections", "Candidate"),
        BOARD: translate("Detections", "Board"),
        TRUTH: translate("Detections", "Ground truth"),
        DIFFERENCE: translate("Detections", "Difference"),
    }[layer]


def fate_word(fate: Standing) -> str:
    return {
        "lost": translate("Detections", "lost"),
        "new": translate("Detections", "new"),
        "relabelled": translate("Detections", "relabelled"),
        "shifted": translate("Detections", "shifted"),
        "kept": translate("Detections", "kept"),
        "new false": translate("Detections", "new false"),
        "false": translate("Detections", "false"),
        "false gone": translate("Detections", "false gone"),
        "found": translate("Detections", "newly found"),
        "missed": translate("Detections", "missed"),
    }[fate]


def account(counts: Mapping[Standing, int]) -> str:
    return ", ".join(f"{count} {fate_word(standing)}" for standing, count in counts.items())


def standing_colour(standing: Standing | None, layer: str) -> QColor:
    if standing in HARMFUL:
        return TROUBLE
    return FALSE if standing in {"false", "false gone"} else layer_colour(layer)


def layer_colour(layer: str) -> QColor:
    return QColor(*LAYER_COLOURS[layer])


def layer_pen(layer: str) -> QPen:
    width = 1.2 if layer == TRUTH else 2.2
    return QPen(layer_colour(layer), width, _LINES.get(layer, Qt.PenStyle.SolidLine), Qt.PenCapStyle.FlatCap)


def layer_icon(layer: str) -> QIcon:
    swatch = QPixmap(32, 32)
    swatch.fill(QColor("#39424d"))
    pen = layer_pen(layer)
    pen.setWidthF(pen.widthF() * 1.8)
    with QPainter(swatch) as painter:
        painter.setPen(pen)
        painter.drawRect(5, 5, 22, 22)
    return QIcon(swatch)


def tool_button(title: str) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setToolTip(tooltip(title))
    button.setAccessibleName(title)
    return button
