"""Bytes in rows, with relocation fields marked to the bit. Only the rows in view are painted."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontDatabase, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from ruyi.engine.views.edgetpu import FIELD_BITS, Field, bytes_of
from ruyi.widgets.parts.theme import Theme

ROW_BYTES = 16
_ADDRESS_CHARACTERS = 10
_CELL_CHARACTERS = 3
_CENTRED = Qt.AlignmentFlag.AlignCenter


def bits_in(field: Field, byte: int) -> range:
    """Which of this byte's bits, 0 being the least significant, belong to the field."""
    return range(max(field.offset_bit - 8 * byte, 0), min(field.offset_bit + FIELD_BITS - 8 * byte, 8))


def _use_fixed_font(widget: QWidget) -> tuple[float, float]:
    """Returns a character's width and a line's height."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(widget.font().pointSizeF())
    widget.setFont(font)
    metrics = QFontMetricsF(font)
    return metrics.horizontalAdvance("0"), metrics.height() + 3


class HexView(QAbstractScrollArea):
    """A byte's cell stands for its eight bits as they are written, the most significant on the left."""

    picked = Signal(object)
    """A field."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.data = b""
        self.current: Field | None = None
        self._fields_at: dict[int, list[Field]] = {}
        self._character, self._line = _use_fixed_font(self)
        self.setAccessibleName(self.tr("Bytes"))
        self.setMinimumHeight(round(3 * self._line))

    def show_bytes(self, data: bytes, fields: Sequence[Field] = ()) -> None:
        self.data, self._fields_at = data, {}
        for field in fields:
            for byte in range(*bytes_of(field).indices(len(data))):
                self._fields_at.setdefault(byte, []).append(field)
        self._fit_scroll_bars()
        self.viewport().update()

    def go_to(self, field: Field | None) -> None:
        """No field means the start."""
        self.current = field
        row = field.offset_bit // 8 // ROW_BYTES if field else 0
        if not 0 <= row - self.verticalScrollBar().value() < self._rows_in_view() - 1:
            self.verticalScrollBar().setValue(row - self._rows_in_view() // 2)
        self.viewport().update()

    def cell(self, byte: int) -> QRectF:
        row, column = divmod(byte, ROW_BYTES)
        left = (_ADDRESS_CHARACTERS + _CELL_CHARACTERS * column) * self._character - self.horizontalScrollBar().value()
        top = (row - self.verticalScrollBar().value()) * self._line
        return QRectF(left, top, _CELL_CHARACTERS * self._character, self._line)

    def _rows_in_view(self) -> int:
        return max(int(self.viewport().height() / self._line), 1)

    def _bytes_in_view(self) -> range:
        first = self.verticalScrollBar().value() * ROW_BYTES
        return range(first, min(first + (self._rows_in_view() + 1) * ROW_BYTES, len(self.data)))

    def _fit_scroll_bars(self) -> None:
        self.verticalScrollBar().setRange(0, max(-(-len(self.data) // ROW_BYTES) - self._rows_in_view(), 0))
        self.verticalScrollBar().setPageStep(self._rows_in_view())
        width = (_ADDRESS_CHARACTERS + _CELL_CHARACTERS * ROW_BYTES) * self._character
        self.horizontalScrollBar().setRange(0, max(round(width) - self.viewport().width(), 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bars()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for byte in self._bytes_in_view():
            if byte in self._fields_at and self.cell(byte).contains(event.position()):
                self.picked.emit(self._fields_at[byte][0])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for byte in self._bytes_in_view():
                cell = self.cell(byte)
                if byte % ROW_BYTES == 0:
                    painter.setPen(self.theme.color("muted"))
                    margin = QRectF(cell.left(), cell.top(), -_ADDRESS_CHARACTERS * self._character, cell.height())
                    painter.drawText(margin.normalized(), _CENTRED, f"{byte:08x}")
                for field in self._fields_at.get(byte, ()):
                    self._mark(painter, cell, bits_in(field, byte), field == self.current)
                painter.setPen(self.theme.color("text" if self.data[byte] or byte in self._fields_at else "disabled"))
                painter.drawText(cell, _CENTRED, f"{self.data[byte]:02x}")

    def _mark(self, painter: QPainter, cell: QRectF, bits: range, current: bool) -> None:
        eighth = cell.width() / 8
        part = QRectF(cell.right() - bits.stop * eighth, cell.top(), len(bits) * eighth, cell.height() - 1)
        painter.fillRect(part, self.theme.color("accent", 0.4 if current else 0.15))
        painter.fillRect(part.adjusted(0, part.height() - 2, 0, 0), self.theme.color("accent"))


class BitView(QWidget):
    """The bytes of one field in binary, before linking and after."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.lines: list[tuple[str, str]] = []
        """Each title with its bits: bytes in memory order, each with its most significant bit first."""
        self._inside: list[bool] = []
        self._character, self._line = _use_fixed_font(self)
        self.setFixedHeight(round(2 * self._line) + 4)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.height())

    def show_field(self, field: Field | None, before: bytes = b"", after: bytes = b"") -> None:
        self.lines = []
        if field is not None:
            span = bytes_of(field)
            for title, data in ((self.tr("before"), before), (self.tr("after"), after)):
                self.lines.append((title, " ".join(f"{value:08b}" for value in data[span])))
            places = ((byte, bit) for byte in range(span.start, span.stop) for bit in range(7, -2, -1))
            self._inside = [bit in bits_in(field, byte) for byte, bit in places]
        self.setAccessibleName("; ".join(" ".join(line) for line in self.lines))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for row, (title, bits) in enumerate(self.lines):
                corner = QPointF(self._character, 2 + row * self._line)
                painter.setPen(self.theme.color("muted"))
                painter.drawText(
                    QRectF(corner.x(), corner.y(), self.width(), self._line), Qt.AlignmentFlag.AlignVCenter, title
                )
                for place, (bit, inside) in enumerate(zip(bits, self._inside, strict=False), _ADDRESS_CHARACTERS):
                    box = QRectF(place * self._character, corner.y(), self._character, self._line - 1)
                    if inside:
                        painter.fillRect(box, self.theme.color("accent", 0.25))
                    painter.setPen(self.theme.color("text" if inside else "muted"))
                    painter.drawText(box, _CENTRED, bit)
