"""The whole graph as a picture file. It touches no widget, so it may run on the worker."""

import math
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QFont, QImage, QPaintDevice, QPainter

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes
from ruyi.widgets.panels.graph.painting import TEXT_ZOOM, paint_scene
from ruyi.widgets.panels.graph.scene import Scene

_BORDER = 24
_LONGEST_SIDE = 32_000
"""Qt cannot paint beyond 32,767 pixels."""
_MOST_PIXELS = 48_000_000


def export_graph(scene: Scene, font: QFont, path: Path) -> bool:
    """As `.svg` or `.png`. False if a PNG had to be made too small to hold text."""
    if scene.traced is None:
        scene = replace(scene, selected=None)
    width, height = (math.ceil(length) + 2 * _BORDER for length in scene.diagram.layout.size)
    area, buffer, zoom = QRectF(-_BORDER, -_BORDER, width, height), QBuffer(), 1.0
    if path.suffix.lower() == ".svg":
        from PySide6.QtSvg import QSvgGenerator

        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(96)
        drawing.setSize(QSize(width, height))
        drawing.setViewBox(QRectF(0, 0, width, height))
        drawing.setTitle(path.stem)
        _paint(drawing, scene, font, area, zoom)
    elif path.suffix.lower() == ".png":
        zoom = min(2, _LONGEST_SIDE / max(width, height), math.sqrt(_MOST_PIXELS / (width * height)))
        picture = QImage(math.ceil(width * zoom), math.ceil(height * zoom), QImage.Format.Format_RGB32)
        picture.fill(scene.theme.color("canvas"))
        _paint(picture, scene, font, area, zoom)
        picture.save(buffer, "PNG")  # type: ignore[call-overload]
    else:
        raise RuyiError("the graph cannot be saved under this name", "End it with .svg or .png.", path)
    write_bytes(path, bytes(buffer.data().data()))
    return zoom >= TEXT_ZOOM


def _paint(device: QPaintDevice, scene: Scene, font: QFont, area: QRectF, zoom: float) -> None:
    with QPainter(device) as painter:
        painter.setFont(font)
        painter.scale(zoom, zoom)
        painter.translate(-area.topLeft())
        painter.fillRect(area, scene.theme.color("canvas"))
        paint_scene(painter, replace(scene, matches=()), area, zoom)
