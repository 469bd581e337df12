"""Dimming what is out of date."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

_QUIET_MILLISECONDS = 120
_OPACITY = 0.6


class Veil(QWidget):
    """Lies over its parent and lets the mouse through. It waits a moment, so that a quick answer causes no flicker."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.reason = ""
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._covered = parent
        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._delay.timeout.connect(self._cover)
        self.hide()

    def set_reason(self, reason: str) -> None:
        """No reason lifts it."""
        if reason == self.reason:
            return
        self.reason = reason
        self.setAccessibleName(reason)
        if not reason:
            self._delay.stop()
            self._covered.removeEventFilter(self)
            self.hide()
        elif self.isHidden() and not self._delay.isActive():
            self._delay.start()
        self.update()

    def _cover(self) -> None:
        self._covered.installEventFilter(self)
        self.setGeometry(self._covered.rect())
        self.raise_()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._covered.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, palette = self.fontMetrics(), self.palette()
        text = metrics.elidedText(self.reason, Qt.TextElideMode.ElideRight, self.width() - 24)
        label = metrics.boundingRect(text).adjusted(-8, -4, 8, 4)
        label.moveCenter(self.rect().center())
        label.moveBottom(self.height() - 6)
        with QPainter(self) as painter:
            painter.setOpacity(_OPACITY)
            painter.fillRect(self.rect(), palette.window())
            painter.setOpacity(1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(palette.mid().color())
            painter.setBrush(palette.base())
            painter.drawRoundedRect(label, 4, 4)
            painter.setPen(palette.text().color())
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)
