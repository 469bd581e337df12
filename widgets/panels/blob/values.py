"""One channel as a grid of numbers."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView, QVBoxLayout, QWidget

from ruyi.engine.views.blob_view import DIFFERENCES, Cell, Notation, Side
from ruyi.widgets.panels.blob.tab import Subject, side_name
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.table import ROOT, Index
from ruyi.widgets.parts.text import ElidedLabel

_ALIGNMENT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


class _Plane(QAbstractTableModel):
    typed = Signal(object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.subject: Subject | None = None
        self.channel = 0
        self.side: Side = "candidate"
        self.notation: Notation = "real"

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.subject.pair.arrangement.rows if self.subject and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.subject.pair.arrangement.columns if self.subject and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return str(section) if role == Qt.ItemDataRole.DisplayRole else None

    def cell(self, index: Index) -> Cell:
        return self.channel, index.row(), index.column()

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.subject and role == Qt.ItemDataRole.DisplayRole:
            return self.subject.pair.text(self.side, self.cell(index), self.notation, digits=4)
        if self.subject and role == Qt.ItemDataRole.EditRole:
            return self.subject.pair.text(self.side, self.cell(index), self.notation, digits=9)
        if self.subject and role == Qt.ItemDataRole.BackgroundRole:
            saturated = self.subject.pair.is_saturated(self.side, self.cell(index))
            return self.subject.theme.ramp_color("trouble", 0) if saturated else None
        return _ALIGNMENT if role == Qt.ItemDataRole.TextAlignmentRole else None

    @property
    def is_editable(self) -> bool:
        subject = self.subject
        is_shown = subject is not None and subject.pair.blobs.get(self.side) is subject.pair.lead
        return subject is not None and subject.editable and is_shown and self.notation != "hex"

    def flags(self, index: Index) -> Qt.ItemFlag:
        exists = self.subject is not None and self.subject.pair.position(self.cell(index)) is not None
        return super().flags(index) | (
            Qt.ItemFlag.ItemIsEditable if exists and self.is_editable else Qt.ItemFlag.NoItemFlags
        )

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if str(value) != self.data(index, Qt.ItemDataRole.EditRole):
            self.typed.emit(self.cell(index), str(value))
        return False  # The new value arrives with the run that it starts.


class ValuesTab(QWidget):
    pointed = Signal(object)
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._plane = _Plane(self)
        self.typed = self._plane.typed
        """A cell, and the text that was typed into it."""
        self.side = narrow_combo(self.tr("Side"), 9)
        self.notation = narrow_combo(self.tr("Notation"), 6)
        for text, notation in ((self.tr("Real"), "real"), (self.tr("Stored"), "stored"), (self.tr("Hex"), "hex")):
            self.notation.addItem(text, notation)
        self.note = ElidedLabel(muted=True)
        self.grid = QTableView(wordWrap=False)
        self.grid.setTabKeyNavigation(False)
        self.grid.setAccessibleName(self.tr("Values"))
        self.grid.setModel(self._plane)
        self.grid.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.grid.horizontalHeader().setDefaultSectionSize(self.fontMetrics().horizontalAdvance("0x00000000") + 10)
        self.grid.installEventFilter(self)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(tool_row(self.side, self.notation, self.note, stretch=self.note))
        layout.addWidget(self.grid, 1)
        self.side.activated.connect(self._fill)
        self.notation.currentIndexChanged.connect(self._fill)
        self.grid.selectionModel().currentChanged.connect(self._point)
        for chosen in (self.grid.clicked, self.grid.activated):
            chosen.connect(lambda index: self.picked.emit(self._plane.cell(index)))
        self._wanted: tuple[Subject, int] | None = None

    def plan(self, subject: Subject) -> Callable[[], int]:
        """The channel to show: the chosen one, or else the worst."""
        return lambda: subject.pair.worst_channels[0] if subject.channel is None else subject.channel

    def display(self, subject: Subject, channel: int) -> None:
        self._wanted, side = (subject, channel), self.side.currentData() or "candidate"
        self.side.clear()
        for present in subject.pair.values:
            self.side.addItem(side_name(present), present)
        self.side.setCurrentIndex(max(self.side.findData(side), 0))
        self._fill()

    def mark(self, cell: Cell) -> None:
        self.grid.setCurrentIndex(self._plane.index(cell[1], cell[2]))

    def _fill(self) -> None:
        if self._wanted is None:
            return
        plane = self._plane
        plane.beginResetModel()
        plane.subject, plane.channel = self._wanted
        plane.side, plane.notation = self.side.currentData(), self.notation.currentData()
        plane.endResetModel()
        notes = [] if plane.subject.pair.is_vector else [self.tr("channel {0}").format(plane.channel)]
        if plane.subject.pair.limits() and plane.side in DIFFERENCES and plane.notation != "real":
            notes.append(self.tr("in quantization steps"))
        elif plane.side not in DIFFERENCES and plane.subject.pair.blobs[plane.side].tensor.quantization:
            notes.append(self.tr("shaded: saturated"))
        if plane.is_editable:
            notes.append(self.tr("type to edit"))
        self.note.setText(" · ".join(notes))

    def _point(self, index: QModelIndex) -> None:
        self.pointed.emit(self._plane.cell(index) if index.isValid() else None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Copy gives the whole selection, as a spreadsheet takes it."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        selection = self.grid.selectionModel().selection()
        if not event.matches(QKeySequence.StandardKey.Copy) or selection.isEmpty() or not self._plane.subject:
            return False
        plane, area, pair = self._plane, selection.first(), self._plane.subject.pair
        columns = range(area.left(), area.right() + 1)
        lines = [
            "\t".join(pair.text(plane.side, (plane.channel, row, column), plane.notation, 9) for column in columns)
            for row in range(area.top(), area.bottom() + 1)
        ]
        QGuiApplication.clipboard().setText("\n".join(lines))
        return True
