"""Under a blob's picture: the range of its colours, and the error of each channel."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from ruyi.engine.views.blob_view import CALM_SHARE, SHADES, WHOLE_RANGE, ChannelErrors
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.parts.theme import Theme

_INSET = 4
_NARROWEST = 0.002
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_WIDEST_BAR = 24
_TROUBLED_SHARE = 0.5


class RangeBar(QWidget):
    """The ramp, with a handle at each end. Values beyond a handle take its colour."""

    dragged = Signal(object)
    """The two ends, as shares of the whole range."""

    def __init__(self) -> None:
        super().__init__()
        self.shares = WHOLE_RANGE
        self.ends = ("", "")
        self._ramp = QImage()
        self._mirrored = False
        self._held = 1
        self.setFixedHeight(25)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(self.tr("Range"))
        text = self.tr("Drag an end to narrow the range of the colours. Double-click for the whole range.")
        self.setToolTip(tooltip(text))

    def show_scale(
        self, colours: list[int], ends: tuple[str, str], shares: tuple[float, float], *, mirrored: bool
    ) -> None:
        """A `mirrored` range keeps zero in its middle."""
        shades = np.array(colours[:SHADES], np.uint32)
        self._ramp = QImage(shades.data, SHADES, 1, QImage.Format.Format_ARGB32).copy()
        self.ends, self.shares, self._mirrored = ends, shares, mirrored
        self.update()

    def place_of(self, share: float) -> float:
        return _INSET + share * (self.width() - 2 * _INSET)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ramp.isNull():
            return
        low, high = map(self.place_of, self.shares)
        with QPainter(self) as painter:
            painter.fillRect(QRectF(_INSET, 4, low - _INSET, 6), self._ramp.pixelColor(0, 0))
            painter.fillRect(QRectF(high, 4, self.place_of(1) - high, 6), self._ramp.pixelColor(SHADES - 1, 0))
            painter.drawImage(QRectF(low, 4, high - low, 6), self._ramp)
            painter.setPen((self.palette().accent() if self.hasFocus() else self.palette().placeholderText()).color())
            painter.setBrush(self.palette().base())
            for place in (low, high):
                painter.drawRect(QRectF(round(place) - 3, 1, 5, 11))
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)
            # Each figure stands under its handle, as far as the two stay apart and in view.
            first, second = (painter.fontMetrics().horizontalAdvance(text) + 3 for text in self.ends)
            right = min(max(high - second / 2, first), self.width() - second)
            for text, left in zip(self.ends, (max(min(low - first / 2, right - first), 0), right), strict=True):
                painter.drawText(QPointF(left + 1, self.height() - 2), text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = int(event.position().x() > self.place_of(sum(self.shares) / 2))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move((event.position().x() - _INSET) / (self.width() - 2 * _INSET))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(WHOLE_RANGE)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows move the upper end, and with Shift the lower."""
        if event.key() not in _STEPS:
            super().keyPressEvent(event)
            return
        self._held = int(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self._move(self.shares[self._held] + _STEPS[event.key()] * (self.shares[1] - self.shares[0]) / 10)

    def _move(self, share: float) -> None:
        low, high = self.shares
        if self._mirrored:
            reach = min(max((share - 0.5) * (1 if self._held else -1), _NARROWEST), 0.5)
            low, high = 0.5 - reach, 0.5 + reach
        elif self._held:
            high = min(max(share, low + _NARROWEST), 1)
        else:
            low = max(min(share, high - _NARROWEST), 0)
        self.dragged.emit((low, high))


class ChannelStrip(QWidget):
    """A bar for each channel, in their own order. Where several share a pixel, it shows the worst."""

    chosen = Signal(object)
    """A channel, or None when the open one is clicked again."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: ChannelErrors | None = None
        self._channel: int | None = None
        self._theme: Theme | None = None
        self.setFixedHeight(32)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(self.tr("Error by channel"))

    def show_errors(self, errors: ChannelErrors | None, channel: int | None, theme: Theme) -> None:
        self.errors, self._channel, self._theme = errors, channel, theme
        self.setVisible(errors is not None and len(errors.rms) > 1)
        self.update()

    def bar_of(self, channel: int) -> QRectF:
        """The whole height that it may take."""
        count = len(self.errors.rms) if self.errors else 1
        width = min(self.width() / count, _WIDEST_BAR)
        return QRectF(channel * width, 0, max(width, 1), self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        errors, theme = self.errors, self._theme
        if errors is None or theme is None:
            return
        reach = max(errors.rms.max(where=np.isfinite(errors.rms), initial=0), errors.level * CALM_SHARE) or 1
        count, gap = len(errors.rms), self.bar_of(0).width() > 3
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("base"))
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(theme.color("muted"))
            painter.drawText(self.rect().adjusted(0, 0, -2, 0), Qt.AlignmentFlag.AlignRight, self.accessibleName())
            inks: dict[bool, QColor] = {True: theme.color("error"), False: theme.color("edge")}
            for group in np.array_split(np.arange(count), min(count, max(self.width(), 1))):
                channel = int(group[errors.rms[group].argmax()])
                error = float(errors.rms[channel])
                top = (1 - min(error / reach, 1)) * (self.height() - 12) + 11
                painter.fillRect(
                    self.bar_of(channel).adjusted(0, top, -gap, 0), inks[error > errors.level * _TROUBLED_SHARE]
                )
            if self._channel is not None:
                painter.setPen(QPen(theme.color("accent"), 2))
                painter.drawRect(self.bar_of(self._channel).adjusted(0, 1, -1, -1))

    def _channel_at(self, point: QPointF) -> int | None:
        if self.errors is None:
            return None
        width = min(self.width() / len(self.errors.rms), _WIDEST_BAR)
        reach = 0 if width > 3 else 2  # A thin bar is hard to hit.
        first, last = max(int((point.x() - reach) / width), 0), int((point.x() + reach) / width)
        near = self.errors.rms[first : last + 1]
        return first + int(near.argmax()) if len(near) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        channel = self._channel_at(event.position())
        self.chosen.emit(None if channel == self._channel else channel)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().event(event)
        lines = [self.accessibleName()]
        if self.errors and (channel := self._channel_at(QPointF(event.pos()))) is not None:
            error, text = (
                self.errors.rms[channel],
                self.tr("Channel {0}: RMS error {1:.3g}, {2:.0%} of the tensor's level"),
            )
            lines.append(text.format(channel, error, error / (self.errors.level or 1)))
        QToolTip.showText(event.globalPos(), tooltip(*lines), self)
        return True
