"""What the colours mean."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

_SWATCH = 11
_GAP = 12


class Legend(QWidget):
    """A row of swatches with their words. It leaves out the entries that do not fit."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[tuple[QColor, str]] = ()

    def set_entries(self, entries: Sequence[tuple[QColor, str]]) -> None:
        if entries == self.entries:
            return
        self.entries = entries
        self.setAccessibleName(", ".join(text for _, text in entries))
        self.updateGeometry()
        self.update()

    def _width(self, text: str) -> int:
        return _SWATCH + 4 + self.fontMetrics().horizontalAdvance(text)

    def sizeHint(self) -> QSize:
        return QSize(sum(self._width(text) + _GAP for _, text in self.entries), self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        left = 1
        with QPainter(self) as painter:
            for color, text in self.entries:
                if left + self._width(text) > self.width():
                    break
                painter.setPen(self.palette().mid().color())
                painter.setBrush(color)
                painter.drawRect(left, (self.height() - _SWATCH) // 2, _SWATCH, _SWATCH)
                painter.setPen(self.palette().placeholderText().color())
                place = QRectF(left + _SWATCH + 4, 0, self.width(), self.height())
                painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, text)
                left += self._width(text) + _GAP
