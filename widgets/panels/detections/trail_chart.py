"""The error under one box, layer by layer."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from ruyi.engine.views.comparison import Stats
from ruyi.engine.views.detections.box_trail import RegionError
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.parts.theme import Theme
from ruyi.widgets.services.overlays import decibels

_LOWEST_DB, _HIGHEST_DB = -10, 50
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class TrailChart(QWidget):
    chosen = Signal(object)
    """A `RegionError`."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.errors: Sequence[RegionError] = ()
        self._theme = theme
        self._current: int | None = None
        self.setAccessibleName(self.tr("Error under the box"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumSize(160, 70)

    def show_errors(self, errors: Sequence[RegionError], tensor: int | None, theme: Theme) -> None:
        self.errors, self._theme = errors, theme
        self._current = next((at for at, error in enumerate(errors) if error.layer.pair.candidate == tensor), None)
        self.update()

    def point_of(self, place: int, stats: Stats) -> QPointF:
        """A region that is blank on both sides has no error."""
        worst = stats.condition in {"NaN", "reference all zero"}
        measured = _HIGHEST_DB if stats.sqnr_db is None else stats.sqnr_db
        level = _LOWEST_DB if worst else measured
        area = self._area()
        return QPointF(area.left() + (place + 0.5) * area.width() / len(self.errors), self._height_of(level))

    def _area(self) -> QRectF:
        metrics = self.fontMetrics()
        return QRectF(self.rect()).adjusted(
            metrics.horizontalAdvance("40 dB") + 8, metrics.height() + 8, -8, -metrics.height() - 5
        )

    def _height_of(self, level: float) -> float:
        share = (min(max(level, _LOWEST_DB), _HIGHEST_DB) - _LOWEST_DB) / (_HIGHEST_DB - _LOWEST_DB)
        return self._area().bottom() - share * self._area().height()

    def _place_at(self, x: float) -> int:
        area = self._area()
        return min(max(int((x - area.left()) * len(self.errors) / area.width()), 0), len(self.errors) - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.errors:
            return
        theme, area, line = self._theme, self._area(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("base"))
            self._paint_frame(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.color("accent"), 1.6))
            painter.drawPolyline([self.point_of(place, error.inside) for place, error in enumerate(self.errors)])
            painter.setPen(Qt.PenStyle.NoPen)
            for place, error in enumerate(self.errors):
                if error.isolated is not None:
                    level = error.verdict.level
                    radius = 2.0 if level == "ok" else 4.2
                    painter.setBrush(theme.color("edge" if level == "ok" else level))
                    painter.drawEllipse(self.point_of(place, error.isolated), radius, radius)
            painter.setPen(theme.color("muted"))
            current = None if self._current is None else self.errors[self._current]
            text = self._account(current, " · ") if current else self.tr("From the input to the head. Click a layer.")
            room = QRectF(4, area.bottom() + 3, self.width() - 8, line)
            shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(room.width()))
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter, shown)

    def _paint_frame(self, painter: QPainter) -> None:
        theme, area, metrics = self._theme, self._area(), self.fontMetrics()
        if self._current is not None:
            x, width = self.point_of(self._current, self.errors[0].inside).x(), max(area.width() / len(self.errors), 7)
            painter.fillRect(QRectF(x - width / 2, area.top(), width, area.height()), theme.color("selection"))
        for level in (0, 20, 40):
            y = self._height_of(level)
            painter.setPen(theme.color("border"))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            painter.setPen(theme.color("muted"))
            room = QRectF(0, y - metrics.height() / 2, area.left() - 4, metrics.height())
            painter.drawText(room, Qt.AlignmentFlag.AlignRight, f"{level} dB")
        keys = [(self.tr("SQNR in the box:"), "text"), (self.tr("━ cumulative"), "accent")]
        keys += [(self.tr("● isolated"), "muted")] * any(error.isolated for error in self.errors)
        left = 5
        for text, colour in keys:
            painter.setPen(theme.color(colour))
            painter.drawText(left, metrics.ascent() + 2, text)
            left += metrics.horizontalAdvance(text) + 7

    def _account(self, error: RegionError, between: str) -> str:
        parts = [error.layer.label, self.tr("{0} cumulative").format(decibels(error.inside))]
        return between.join(parts + [self.tr("{0} isolated").format(decibels(own)) for own in [error.isolated] if own])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self.errors:
            error = self.errors[self._place_at(event.x())]
            whole = self.tr("{0} cumulative in the whole picture").format(decibels(error.layer.cumulative))
            QToolTip.showText(event.globalPos(), tooltip(self._account(error, "\n"), whole), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.errors:
            self.chosen.emit(self.errors[self._place_at(event.position().x())])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.errors and event.key() in _STEPS:
            place = (self._current or 0) + _STEPS[event.key()]
            self.chosen.emit(self.errors[min(max(place, 0), len(self.errors) - 1)])
        else:
            super().keyPressEvent(event)
