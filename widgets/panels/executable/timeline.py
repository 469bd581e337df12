"""The transfers that an executable expects, in order, each on the lane of what it moves."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ruyi.engine.views.edgetpu import Executable, Hint
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.parts.theme import Theme

_LANES = {
    "INSTRUCTION": "op_dense",
    "PARAMETER": "op_convolution",
    "INPUT": "op_pooling",
    "SCRATCH": "op_activation",
    "OUTPUT": "op_arithmetic",
}
_MARGIN = 6
_LEAST_SHARE = 0.35
"""Of the width, shared equally among the steps so that small ones can be seen. The rest goes by bytes."""


class _Lanes(QWidget):
    picked = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.hints: Sequence[Hint] = ()
        self.current: int | None = None
        self._names = (
            self.tr("instructions"),
            self.tr("parameters"),
            self.tr("inputs"),
            self.tr("scratch"),
            self.tr("outputs"),
        )
        self._lane = self.fontMetrics().height() + 10
        self._left = max(map(self.fontMetrics().horizontalAdvance, self._names)) + 2 * _MARGIN
        self.setFixedHeight(len(_LANES) * self._lane + 2 * _MARGIN)

    def boxes(self) -> list[QRectF]:
        """Fences and interrupts cross every lane."""
        room, total = self.width() - self._left - _MARGIN, max(sum(hint.size for hint in self.hints), 1)
        boxes, left = [], float(self._left)
        for hint in self.hints:
            width = room * (_LEAST_SHARE / len(self.hints) + (1 - _LEAST_SHARE) * hint.size / total)
            if (kind := _kind(hint)) in _LANES:
                boxes.append(QRectF(left, _MARGIN + list(_LANES).index(kind) * self._lane + 2, width, self._lane - 4))
            else:
                boxes.append(QRectF(left, _MARGIN, width, len(_LANES) * self._lane))
            left += width
        return boxes

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, box in enumerate(self.boxes()):
            if box.left() <= event.position().x() < box.right():
                self.picked.emit(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        color = self.theme.color
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), color("base"))
            for lane, name in enumerate(self._names):
                strip = QRectF(0, _MARGIN + lane * self._lane, self.width(), self._lane)
                painter.fillRect(strip, color("base" if lane % 2 else "alternate"))
                painter.setPen(color("muted"))
                painter.drawText(strip.adjusted(_MARGIN, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)
            for index, (hint, box) in enumerate(zip(self.hints, self.boxes(), strict=True)):
                pen = QPen(color("accent"), 2) if index == self.current else QPen(color("edge"))
                if (kind := _kind(hint)) not in _LANES:
                    pen.setStyle(Qt.PenStyle.DashLine if kind == "FENCE" else Qt.PenStyle.SolidLine)
                    painter.setPen(pen)
                    painter.drawLine(QPointF(box.center().x(), box.top()), QPointF(box.center().x(), box.bottom()))
                    continue
                painter.setPen(pen)
                painter.setBrush(color(_LANES[kind]))
                painter.drawRect(box)
                painter.setPen(color("text"))
                arrow = "↓" if hint.to_device else "↑"
                fitting = (
                    t
                    for t in (f"{arrow} {hint.size:,}", arrow)
                    if self.fontMetrics().horizontalAdvance(t) < box.width()
                )
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, next(fitting, ""))


def _kind(hint: Hint) -> str:
    return hint.buffer.kind if hint.buffer else hint.kind


class Timeline(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.lanes, self.summary = _Lanes(theme), ElidedLabel(muted=True)
        ways = {True: self.tr("↓ to the device"), False: self.tr("↑ to the host")}
        columns = [
            Column(self.tr("Step"), lambda row: str(row[0]), lambda row: row[0], 5),
            Column(
                self.tr("Direction"),
                lambda row: "" if row[1].kind == "FENCE" else ways[row[1].to_device],
                characters=16,
            ),
            Column(self.tr("What"), lambda row: str(row[1])),
        ]
        self.table = RecordTable(self.tr("DMA sequence"), columns)
        self.summary.setContentsMargins(_MARGIN, 3, _MARGIN, 3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for part in (self.summary, self.lanes, self.table):
            layout.addWidget(part)
        self.table.chosen.connect(lambda row: self._choose(row[0]))
        self.lanes.picked.connect(self._choose)

    def show_executable(self, executable: Executable) -> None:
        hints = self.lanes.hints = executable.hints
        sent, received = (sum(hint.size for hint in hints if hint.to_device == way) for way in (True, False))
        text = self.tr("{0:,} B to the device and {1:,} B back; wider is more bytes.").format(sent, received)
        self.summary.setText(text if executable.hints_complete else self.tr("▲ The file's list is incomplete. ") + text)
        self.table.set_rows(list(enumerate(hints)))
        self._choose(None)

    def _choose(self, step: int | None) -> None:
        self.lanes.current = step
        self.lanes.update()
        self.table.select(lambda row: row[0] == step)
