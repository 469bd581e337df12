"""Questions that do not block: the answer comes to a callback."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox, QWidget


def ask(
    parent: QWidget, title: str, text: str, *answers: tuple[str, Callable[[], object]], decline: str = ""
) -> QMessageBox:
    """Each answer is a button beside Cancel, which `decline` renames. With none, it only tells."""
    buttons = QMessageBox.StandardButton.Cancel if answers else QMessageBox.StandardButton.Ok
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if decline:
        box.button(buttons).setText(decline)
    for label, answer in answers:
        button = box.addButton(label, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, answer=answer: answer())
    box.open()
    return box


def ask_name(parent: QWidget, title: str, label: str, done: Callable[[str], object], suggestion: str = "") -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.setTextValue(suggestion)
    dialog.textValueSelected.connect(lambda text: done(text.strip()))
    dialog.open()
