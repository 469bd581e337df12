"""A sortable list of records. Cells are made only when they come into view, so length costs nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from ruyi.engine.support.names import natural_key
from ruyi.widgets.parts.text import localized, tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_Role = Qt.ItemDataRole


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Any], str]
    number: Callable[[Any], float | None] | None = None
    """Makes it a column of figures, which sorts by this. Missing values come last either way."""
    characters: int = 0
    """Its width; 0 takes the room that is left."""
    help: str = ""
    tip: Callable[[Any], str] | None = None
    color: Callable[[Any], QColor | None] | None = None
    icon: Callable[[Any], QIcon | None] | None = None
    cut_at_end: bool = False
    """For words that are known by how they start."""


class _Records(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column], parent: QTableView) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Any] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role not in _HEADINGS or orientation == Qt.Orientation.Vertical:
            return None
        return _HEADINGS[role](self.columns[section])

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _ANSWERS:
            return None
        return _ANSWERS[role](self.columns[index.column()], self.rows[index.row()])


_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _alignment(column: Column) -> int:
    return int(_RIGHT if column.number else _LEFT)


_HEADINGS: dict[int, Callable[[Column], Any]] = {
    _Role.DisplayRole: lambda column: column.title,
    _Role.ToolTipRole: lambda column: tooltip(column.help),
    _Role.TextAlignmentRole: _alignment,
}
_ANSWERS: dict[int, Callable[[Column, Any], Any]] = {
    _Role.DisplayRole: lambda column, row: localized(column.text(row)),
    _Role.ToolTipRole: lambda column, row: tooltip((column.tip or column.text)(row)),
    _Role.TextAlignmentRole: lambda column, row: _alignment(column),
    _Role.ForegroundRole: lambda column, row: column.color(row) if column.color else None,
    _Role.DecorationRole: lambda column, row: column.icon(row) if column.icon else None,
}


class _Cells(QStyledItemDelegate):
    """Asks the column itself. Qt would ask the model seven things of each cell, and every question is a Python call."""

    def __init__(self, records: _Records, parent: QTableView) -> None:
        super().__init__(parent)
        self._records = records

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        column, row = self._records.columns[index.column()], self._records.rows[index.row()]
        if column.icon is not None:
            super().initStyleOption(option, index)
            return
        option.text = localized(column.text(row)).replace("\n", "\N{LINE SEPARATOR}")
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDisplay
        option.displayAlignment = _RIGHT if column.number else _LEFT
        if column.cut_at_end:
            option.textElideMode = Qt.TextElideMode.ElideRight
        if column.color and (color := column.color(row)) is not None:
            option.palette.setColor(QPalette.ColorRole.Text, color)


class RecordTable(QTableView):
    chosen = Signal(object)
    """The user went to this record. `select` does not send it."""
    resized = Signal()

    def __init__(self, name: str, columns: Sequence[Column], *, header: bool = True) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(header)
        self.setTabKeyNavigation(False)
        self._records = _Records(columns, self)
        self._given: Sequence[Any] = ()
        self._quiet = False
        self.setAccessibleName(name)
        self.setModel(self._records)
        self.setItemDelegate(_Cells(self._records, self))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setMinimumSize(80, 48)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self._set_up_header(header)
        self.selectionModel().selectionChanged.connect(self._announce)

    @property
    def rows(self) -> list[Any]:
        """In the order shown."""
        return self._records.rows

    @property
    def current(self) -> Any:
        chosen = self.selectionModel().selectedRows()
        return self.rows[chosen[0].row()] if chosen else None

    def set_rows(self, rows: Sequence[Any]) -> None:
        self._given = rows
        scrolled = self.verticalScrollBar().value()
        self._records.beginResetModel()
        self._records.rows = self._sorted()
        self._records.endResetModel()
        if self.wordWrap():
            self._fit_rows()
        self.verticalScrollBar().setValue(scrolled)

    def select(self, wanted: Callable[[Any], bool]) -> None:
        row = next(compress(count(), map(wanted, self.rows)), None)
        self._quiet = True
        if row is None:
            self.clearSelection()
        else:
            across = self.horizontalScrollBar().value()
            self._bring_into_view(row)
            self.selectRow(row)
            self.horizontalScrollBar().setValue(across)
        self._quiet = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.share_width()
        if self.wordWrap():
            self._fit_rows()
        elif chosen := self.selectionModel().selectedRows():
            self._bring_into_view(chosen[0].row())
        self.resized.emit()

    def share_width(self) -> None:
        columns = self._records.columns
        elastic = [place for place, column in enumerate(columns) if not column.characters]
        fixed = sum(self.columnWidth(place) for place, column in enumerate(columns) if column.characters)
        # Qt's own stretching would squeeze names to nothing before it showed a scroll bar.
        narrowest = self.fontMetrics().horizontalAdvance("0") * (18 if len(columns) > 3 else 4)
        for place in elastic:
            self.setColumnWidth(place, max((self.viewport().width() - fixed) // len(elastic), narrowest))

    def _fit_rows(self) -> None:
        for row in range(len(self.rows)):
            self.setRowHeight(row, max(self.sizeHintForRow(row) + 2, self.verticalHeader().defaultSectionSize() - 2))

    def _bring_into_view(self, row: int) -> None:
        """A row that is far away comes to the middle, with its neighbours around it."""
        if not 0 <= self.rowViewportPosition(row) <= self.viewport().height() - self.rowHeight(row):
            across = self.horizontalScrollBar().value()
            self.scrollTo(self._records.index(row, 0), QAbstractItemView.ScrollHint.PositionAtCenter)
            self.horizontalScrollBar().setValue(across)

    def _set_up_header(self, shown: bool) -> None:
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        header.setVisible(shown)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._resort)
        for place, column in enumerate(self._records.columns):
            title = metrics.horizontalAdvance(column.title) + 20 if shown else 0
            self.setColumnWidth(place, max(metrics.horizontalAdvance("0") * column.characters + 10, title))

    def _sorted(self) -> list[Any]:
        header = self.horizontalHeader()
        if not 0 <= header.sortIndicatorSection() < len(self._records.columns):
            return list(self._given)
        column = self._records.columns[header.sortIndicatorSection()]
        falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        if (number := column.number) is None:
            return sorted(self._given, key=lambda row: natural_key(column.text(row)), reverse=falling)

        def rank(row: Any) -> tuple[bool, float]:
            value = number(row)
            return (True, 0) if value is None or math.isnan(value) else (False, -value if falling else value)

        return sorted(self._given, key=rank)

    def _resort(self) -> None:
        current = self.current
        self.set_rows(self._given)
        self.select(lambda record: record is current)
        self.scrollToTop()

    def _announce(self) -> None:
        if not self._quiet and self.current is not None:
            self.chosen.emit(self.current)
