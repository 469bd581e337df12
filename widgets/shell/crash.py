"""A fault of Ruyi's own: say so, offer the details, and go on."""

import platform
import traceback
from importlib import metadata

from PySide6.QtCore import qVersion
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from ruyi.widgets.parts.text import plain_label

_MOST_FAULTS = 10


class CrashDialog(QDialog):
    """It is not modal, and a fault that repeats, as one in painting does, is told once."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.faults: list[str] = []
        self.setWindowTitle(self.tr("Unexpected Error"))
        self.details = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, self)
        self.copy = buttons.addButton(self.tr("Copy Details"), QDialogButtonBox.ButtonRole.ActionRole)
        self.copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.details.toPlainText()))
        buttons.rejected.connect(self.reject)
        text = self.tr("Ruyi ran into a fault of its own. You can go on working. Please report it with these details.")
        layout = QVBoxLayout(self)
        for widget in (plain_label(text, wrap=True), self.details, buttons):
            layout.addWidget(widget)
        self.resize(720, 400)

    def report(self, error: BaseException) -> None:
        fault = "".join(traceback.format_exception(error))
        if fault in self.faults:
            return
        self.faults = [fault, *self.faults][:_MOST_FAULTS]
        versions = f"Ruyi {metadata.version('ruyi-ide')}, Python {platform.python_version()}, Qt {qVersion()}"
        self.details.setPlainText("\n".join([f"{versions}, {platform.platform()}\n", *self.faults]))
        self.show()
