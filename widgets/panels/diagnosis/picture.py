"""A finding's picture: the report's chart, in the theme's colours and at the widget's size."""

from dataclasses import fields, replace
from typing import Any

from PySide6.QtCore import QByteArray, QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from ruyi.engine.views.diagnosis import Inks, Picture, picture_svg
from ruyi.widgets.parts.text import localized, tooltip
from ruyi.widgets.parts.theme import Theme


def _localized(picture: Picture) -> Picture:
    def each(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(each, value))
        return localized(value) if isinstance(value, str) else value

    return replace(picture, **{field.name: each(getattr(picture, field.name)) for field in fields(picture)})


class PictureView(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setMinimumSize(160, 90)
        self._picture: Picture | None = None
        self._theme = theme
        self._renderer: QSvgRenderer | None = None

    def show_picture(self, picture: Picture | None, theme: Theme) -> None:
        picture = picture and _localized(picture)
        self._picture, self._theme, self._renderer = picture, theme, None
        self.setAccessibleName(picture.title if picture else "")
        self.setToolTip(tooltip(picture.title) if picture else "")
        self.setVisible(picture is not None)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._renderer = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._picture is None:
            return
        if self._renderer is None:
            inks = Inks(*(self._theme.color(name).name() for name in ("text", "muted", "border", "accent", "error")))
            self._renderer = QSvgRenderer(
                QByteArray(picture_svg(self._picture, self.width(), self.height(), inks).encode())
            )
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme.color("base"))
            self._renderer.render(painter, QRectF(self.rect()))
