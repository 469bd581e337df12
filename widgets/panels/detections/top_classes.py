"""A classifier's best classes, or a mask's largest, with a bar for each side."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ruyi.engine.views.detections.box_view import ClassRow, label_of, mask_colour
from ruyi.widgets.panels.detections import style


class ClassBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[ClassRow] = ()
        self._labels: Sequence[str] = ()
        self._swatches = False
        self.setAccessibleName(self.tr("Classes"))

    def show_rows(self, rows: Sequence[ClassRow], labels: Sequence[str], *, swatches: bool) -> None:
        self.rows, self._labels, self._swatches = rows, labels, swatches
        lines = sum(1 + len(row.shares) for row in rows) + (len(rows[0].shares) if rows else 0)
        self.setMinimumHeight(lines * self.fontMetrics().height() + 5 * len(rows) + 6)
        words = [f"{self._name(row)}: {', '.join(f'{share:.1%}' for share in row.shares.values())}" for row in rows]
        self.setAccessibleDescription("\n".join(words))
        self.update()

    def _name(self, row: ClassRow) -> str:
        name = label_of(self._labels, row.index)
        return self.tr("class {0}").format(name) if name == str(row.index) else name

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics = self.fontMetrics()
        line, figures, top = metrics.height(), metrics.horizontalAdvance("100.0% "), 0.0
        middle = Qt.AlignmentFlag.AlignVCenter

        def entry(text: str, colour: QColor | None) -> None:
            nonlocal top
            left = line if colour else 0
            if colour:
                painter.fillRect(QRectF(0, top + 3, line - 5, line - 6), colour)
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, self.width() - left)
            painter.drawText(QRectF(left, top, self.width() - left, line), middle, shown)
            top += line

        with QPainter(self) as painter:
            for layer in self.rows[0].shares if self.rows else ():
                entry(style.layer_title(layer), style.layer_colour(layer))
            for row in self.rows:
                top += 5
                tinted = self._swatches and row.index > 0
                entry(self._name(row), QColor(*mask_colour(row.index).tolist()) if tinted else None)
                for layer, share in row.shares.items():
                    track = QRectF(0, top + 3, self.width() - figures - 4, line - 6)
                    painter.fillRect(track, self.palette().base())
                    painter.fillRect(QRectF(0, track.top(), track.width() * share, line - 6), style.layer_colour(layer))
                    place = QRectF(0, top, self.width() - 2, line)
                    painter.drawText(place, Qt.AlignmentFlag.AlignRight | middle, f"{share:.1%}")
                    top += line
