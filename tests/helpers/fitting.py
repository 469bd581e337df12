"""Finding what does not fit: widgets that overlap or are cut off, and text that is wider than its place."""

from itertools import combinations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QLabel,
    QScrollArea,
    QSplitterHandle,
    QTabBar,
    QTabWidget,
    QWidget,
)

from ruyi.widgets.panel import PanelHost
from ruyi.widgets.parts.table import RecordTable
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.parts.veil import Veil

_FIGURE = Qt.AlignmentFlag.AlignRight


def misfits(widget):
    """Each as a sentence. What can be scrolled to is not cut off, but no panel should have to scroll sideways."""
    if isinstance(widget, PanelHost) and widget.horizontalScrollBar().maximum():
        yield f"{widget.spec.id} lacks {widget.horizontalScrollBar().maximum()} pixels of width"
    if isinstance(widget, QScrollArea):
        yield from misfits(widget.widget())
        return
    yield from _cut_text(widget)
    if isinstance(widget, QAbstractScrollArea | QTabBar | QAbstractSpinBox):
        return
    children = [child for child in widget.children() if isinstance(child, QWidget) and _has_a_place(child)]
    for child in children:
        if not widget.rect().contains(child.geometry()):
            yield f"{_name(child)} reaches out of {_name(widget)}"
        yield from misfits(child)
    for one, other in combinations(() if isinstance(widget, QTabWidget) else children, 2):
        if one.geometry().intersects(other.geometry()):
            yield f"{_name(one)} overlaps {_name(other)}"


def _has_a_place(widget):
    parked = widget.geometry().right() < 0  # Qt's way with a dock whose tab is not in front.
    return widget.isVisible() and not (parked or widget.isWindow() or isinstance(widget, Veil | QSplitterHandle))


def _cut_text(widget):
    if isinstance(widget, RecordTable):
        yield from _cut_figures(widget)
    elif isinstance(widget, QLabel) and widget.wordWrap():
        if widget.text() and widget.heightForWidth(widget.width()) > widget.height():
            yield f"{_name(widget)} has lines that are cut off"
    elif isinstance(widget, QLabel | QAbstractButton) and not isinstance(widget, ElidedLabel):
        needed = widget.minimumSizeHint()
        if widget.text() and (widget.width() < needed.width() or widget.height() < widget.fontMetrics().height()):
            yield f"{_name(widget)} is cut"


def _cut_figures(table):
    model = table.model()
    for column in range(model.columnCount()):
        if table.isColumnHidden(column):
            continue
        for row in range(min(model.rowCount(), 20)):
            cell = model.index(row, column)
            if cell.data(Qt.ItemDataRole.TextAlignmentRole) & _FIGURE and (
                table.sizeHintForIndex(cell).width() > table.columnWidth(column)
            ):
                yield f"{cell.data()!r} is cut in {_name(table)}"
                break


def _name(widget):
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    return f"{type(widget).__name__} {(text or widget.accessibleName() or widget.objectName())[:40]!r}"
