"""The row below the text: where the cursor is, the ways to view the file, and its encoding."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QMenu, QToolButton, QWidget

from ruyi.engine.editor.languages import CFG
from ruyi.engine.support.encoding import ENCODINGS
from ruyi.engine.support.text_file import END_NAMES
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.panels.editor.page import MODES, Page
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel


def text_button(title: str, checkable: bool = False) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(title)
    button.setCheckable(checkable)
    return button


class Footer(QWidget):
    def __init__(self, open_files: OpenFiles) -> None:
        super().__init__()
        self._open_files = open_files
        self._page: Page | None = None
        self.position = ElidedLabel(muted=True)
        self.modes = QButtonGroup(self)
        for index, title in enumerate((self.tr("Text"), self.tr("Form"), self.tr("Both"))):
            self.modes.addButton(text_button(title, checkable=True), index)
        self.graph = text_button(self.tr("Graph Beside"), checkable=True)
        self.encoding = text_button("")
        self.encoding.setToolTip(self.tr("Encoding and line ends"))
        self.encoding.clicked.connect(self._show_menu)
        row = tool_row(self.position, *self.modes.buttons(), self.graph, self.encoding, stretch=self.position)
        row.setContentsMargins(6, 1, 2, 1)
        row.setSpacing(2)
        self.setLayout(row)
        self.modes.idClicked.connect(lambda index: self._page and self._page.set_mode(MODES[index]))
        self.graph.clicked.connect(lambda wanted: self._page and self._page.show_graph(wanted))

    def follow(self, page: Page | None) -> None:
        self._page = page
        if page is None:
            return
        document, cursor = page.document, page.view.textCursor()
        for button in self.modes.buttons():
            button.setVisible(document.language is CFG)
        self.modes.button(MODES.index(page.mode)).setChecked(True)
        self.graph.setVisible(page.has_graph)
        self.graph.setChecked(page.wants_graph)
        self.encoding.setText(document.file.description)
        self.position.setText(
            self.tr("Line {0}, column {1}").format(cursor.blockNumber() + 1, cursor.positionInBlock() + 1)
        )

    def _show_menu(self) -> None:
        if self._page is None:
            return
        open_files, document = self._open_files, self._page.document
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        reading = menu.addMenu(self.tr("Read Again As"))
        reading.setEnabled(not document.modified)
        writing = menu.addMenu(self.tr("Save With"))
        for encoding, name in ENCODINGS.items():
            reading.addAction(name, partial(open_files.revert, document, encoding))
            writing.addAction(name, partial(open_files.save, document, document.file.with_encoding(encoding)))
        writing.addSeparator()
        for end in ("\n", "\r\n"):
            title = self.tr("{0} Line Ends").format(END_NAMES[end])
            writing.addAction(title, partial(open_files.save, document, document.file.with_ends(end)))
        menu.popup(self.encoding.mapToGlobal(self.encoding.rect().bottomLeft()))
