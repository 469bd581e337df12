"""Qt takes any string that looks like HTML for HTML. This looks in every panel for a name that it would."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction, QTextDocument
from PySide6.QtWidgets import QAbstractItemView, QGraphicsTextItem, QGraphicsView, QLabel, QTabBar, QTextEdit, QWidget

from ruyi.widgets.panels.table import PANELS
from tests.helpers.window import drop, settle, small_input, small_model

WORD = "zqx"
NAME = f"<u>{WORD}"


def as_shown(text, text_format=Qt.TextFormat.AutoText):
    is_rich = (
        Qt.mightBeRichText(text) if text_format == Qt.TextFormat.AutoText else text_format == Qt.TextFormat.RichText
    )
    if not is_rich:
        return text
    document = QTextDocument()
    document.setHtml(text)
    return document.toPlainText()


def cell_tips(model, parent):
    for row in range(min(model.rowCount(parent), 20)):
        for column in range(20):
            yield model.index(row, column, parent).data(Qt.ItemDataRole.ToolTipRole)
        if model.inherits("QTreeModel") or model.inherits("QStandardItemModel"):
            yield from cell_tips(model, model.index(row, 0, parent))


def shown_texts(window):
    """Each string that Qt may have parsed, with what shows it."""
    for widget in (*window.findChildren(QWidget), *window.findChildren(QAction)):
        tips = [widget.toolTip()]
        if isinstance(widget, QLabel):
            yield widget, as_shown(widget.text(), widget.textFormat())
        elif isinstance(widget, QTextEdit):
            yield widget, widget.toPlainText()
        elif isinstance(widget, QGraphicsView) and widget.items():
            yield from ((widget, item.toPlainText()) for item in widget.items() if isinstance(item, QGraphicsTextItem))
        elif isinstance(widget, QTabBar):
            tips += map(widget.tabToolTip, range(widget.count()))
        elif isinstance(widget, QAbstractItemView) and (model := QAbstractItemView.model(widget)) is not None:
            tips += cell_tips(model, QModelIndex())
        yield from ((widget, as_shown(tip)) for tip in tips if isinstance(tip, str))


def place_of(widget):
    return " in ".join(type(owner).__name__ for owner in owners(widget))


def owners(widget):
    return [widget, *owners(widget.parent())] if widget else []


def test_no_panel_parses_a_layers_name(window, tmp_path):
    names = [f"{NAME}{number}" for number in range(3)]
    models = small_model(tmp_path / "a.tflite", names), small_model(tmp_path / "b.tflite", names, bias_fault=50)
    drop(window, *models, small_input(tmp_path / "input.npy"))
    for spec in PANELS:
        window.panel(spec.id)
        settle(window)
    naming = [(widget, text) for widget, text in shown_texts(window) if WORD in text]
    assert len(naming) > 10
    assert [(place_of(widget), text) for widget, text in naming if text.count(WORD) != text.count(NAME)] == []
