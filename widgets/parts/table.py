"""A sortable list of records. Cells are made only when they come into view, so length costs nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QIcon, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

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


_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_BY_WORD, _ANYWHERE = int(Qt.TextFlag.TextWordWrap), int(Qt.TextFlag.TextWrapAnywhere)
_MARGIN, _ICON = 3, 16


def _alignment(column: Column) -> int:
    return _RIGHT if column.number else _LEFT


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

    def change_rows(self, rows: Sequence[Any]) -> None:
        """As `set_rows`, where a record holds all that its row shows: only those that differ are drawn again."""
        before = self.rows
        if len(rows) != len(before):
            self.set_rows(rows)
            return
        self._given = rows
        self._records.rows = self._sorted()
        changed = [row for row, record in enumerate(self.rows) if record != before[row]]
        if self.wordWrap():
            self._fit_rows(changed)
        self._update_rows(*(self._records.index(row, 0) for row in changed))

    def update_column(self, place: int) -> None:
        view = self.viewport()
        view.update(self.columnViewportPosition(place), 0, self.columnWidth(place), view.height())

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
        if not self.wordWrap() and (chosen := self.selectionModel().selectedRows()):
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

    def paintEvent(self, event: QPaintEvent) -> None:
        """In one call. Qt would make ten for each cell, and each of them waits for the GIL while a job runs."""
        area, colors, columns = event.rect(), self.palette(), self._records.columns
        spans = [(self.columnViewportPosition(place), self.columnWidth(place)) for place in range(len(columns))]
        selected = {index.row() for index in self.selectionModel().selection().indexes()}
        first, last = self.rowAt(area.top()), self.rowAt(area.bottom())
        with QPainter(self.viewport()) as painter:
            for row in range(first, len(self.rows) if last < 0 else last + 1) if first >= 0 else ():
                line = QRect(0, self.rowViewportPosition(row), self.viewport().width(), self.rowHeight(row))
                if row in selected:
                    painter.fillRect(line, colors.highlight())
                elif row % 2 and self.alternatingRowColors():
                    painter.fillRect(line, colors.alternateBase())
                for column, (left, width) in zip(columns, spans, strict=True):
                    if width and left <= area.right() and left + width > area.left():
                        cell = QRect(left + _MARGIN, line.top(), width - 2 * _MARGIN, line.height())
                        self._paint_cell(painter, cell, column, self.rows[row])
                if self.hasFocus() and row == self.currentIndex().row():
                    painter.setPen(colors.accent().color())
                    painter.drawRect(line.adjusted(0, 0, -1, -1))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._update_rows(current, previous)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._update_rows(self.currentIndex())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._update_rows(self.currentIndex())

    def _update_rows(self, *indices: Index) -> None:
        for row in (index.row() for index in indices if index.isValid()):
            self.viewport().update(0, self.rowViewportPosition(row), self.viewport().width(), self.rowHeight(row))

    def _paint_cell(self, painter: QPainter, cell: QRect, column: Column, record: Any) -> None:
        if column.icon and (icon := column.icon(record)):
            icon.paint(painter, QRect(cell.left(), cell.center().y() + 1 - _ICON // 2, _ICON, _ICON))
            cell.setLeft(cell.left() + _ICON + 2 * _MARGIN)
        if not (text := localized(column.text(record))):
            return
        wrapping = self._wrapping(text, cell.width()) if self.wordWrap() else 0
        if not wrapping:
            mode = Qt.TextElideMode.ElideRight if column.cut_at_end else self.textElideMode()
            text = self.fontMetrics().elidedText(text.replace("\n", " "), mode, cell.width())
        color = column.color(record) if column.color else None
        painter.setPen(self.palette().text().color() if color is None else color)
        painter.drawText(cell, _alignment(column) | wrapping, text)

    def _wrapping(self, text: str, width: int) -> int:
        """The flag that breaks it into lines. One long word stays a line, and is cut."""
        metrics = self.fontMetrics()
        if "\n" not in text and metrics.horizontalAdvance(text) <= width:
            return 0
        if metrics.boundingRect(0, 0, width, 0, _BY_WORD, text).width() <= width:
            return _BY_WORD
        return _ANYWHERE if " " in text else 0

    def _fit_rows(self, rows: Sequence[int] | None = None) -> None:
        metrics, least = self.fontMetrics(), self.verticalHeader().defaultSectionSize() - 2
        widths = [
            (column, self.columnWidth(place) - 2 * _MARGIN - (_ICON + 2 * _MARGIN if column.icon else 0))
            for place, column in enumerate(self._records.columns)
            if not self.isColumnHidden(place)
        ]
        for row in range(len(self.rows)) if rows is None else rows:
            height = least
            for column, width in widths:
                if flag := self._wrapping(text := localized(column.text(self.rows[row])), width):
                    height = max(height, metrics.boundingRect(0, 0, width, 0, flag, text).height() + 4)
            self.setRowHeight(row, height)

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
        header.sectionResized.connect(lambda: self._fit_rows() if self.wordWrap() else None)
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
