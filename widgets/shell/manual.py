"""The manual, read from the pages that are installed with Ruyi."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QSplitter, QTextBrowser, QToolButton, QVBoxLayout

from ruyi.engine.support.shipped import manual_folder
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.workbench import Workbench

_FIRST = ("tutorial", "window")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Pictures shrink to the page's width."""
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or found is None:
            return found
        picture, ratio = QImage.fromData(found), self.devicePixelRatio()
        room = round((self.viewport().width() - 60) * ratio)
        picture = picture.scaledToWidth(min(room, picture.width()), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def go_to_heading(self, anchor: str) -> None:
        block = self.document().begin()
        while block.isValid():
            if (
                block.blockFormat().headingLevel()
                and re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-") == anchor
            ):
                self.setTextCursor(QTextCursor(block))
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                return
            block = block.next()


class Manual(QDialog):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.setWindowTitle(self.tr("Ruyi Manual"))
        self._folder = manual_folder().resolve()
        self._texts = {path: path.read_text("utf-8") for path in sorted(self._folder.rglob("*.md"), key=self._order)}
        self.search = QLineEdit(placeholderText=self.tr("Search the manual"), clearButtonEnabled=True)
        self.contents, self.page, back = QListWidget(), _Page(openLinks=False), QToolButton(autoRaise=True)
        self.contents.setAccessibleName(self.tr("Contents"))
        self.contents.setWordWrap(True)
        self.contents.addItems([text.partition("\n")[0].lstrip("# ").replace("`", "") for text in self._texts.values()])
        self.page.document().setDocumentMargin(16)
        back.setText(self.tr("Back"))
        back.setEnabled(False)
        parts = QSplitter(childrenCollapsible=False)
        parts.addWidget(self.contents)
        parts.addWidget(self.page)
        parts.setSizes([1000, 3200])
        column = QVBoxLayout(self)
        column.addLayout(tool_row(back, self.search, stretch=self.search))
        column.addWidget(parts, 1)
        self.resize(min(1040, bench.window.width() - 40), bench.window.height() - 60)
        back.clicked.connect(self.page.backward)
        self.page.backwardAvailable.connect(back.setEnabled)
        self.page.anchorClicked.connect(self._follow_link)
        self.page.sourceChanged.connect(self._mark_current)
        self.contents.currentRowChanged.connect(lambda row: self._show(list(self._texts)[row]))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)

    def open_page(self, name: str) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self._show(self._folder / f"{name}.md")

    def _order(self, path: Path) -> tuple[int, int, Path]:
        return (
            _FIRST.index(path.stem) if path.stem in _FIRST and path.parent == self._folder else len(_FIRST),
            len(path.parts),
            path,
        )

    def _show(self, path: Path) -> None:
        if path != Path(self.page.source().toLocalFile()):
            self.page.setSource(QUrl.fromLocalFile(str(path)))

    def _follow_link(self, link: QUrl) -> None:
        """A link to a file that is no page, such as one of the source, leads nowhere."""
        target = self.page.source().resolved(link)
        if target.scheme() in {"http", "https"}:
            QDesktopServices.openUrl(target)
        elif (path := Path(target.toLocalFile())) in self._texts:
            self._show(path)
            self.page.go_to_heading(target.fragment())

    def _mark_current(self, source: QUrl) -> None:
        self.contents.setCurrentRow(list(self._texts).index(Path(source.toLocalFile())))

    def _filter(self, wanted: str) -> None:
        for row, text in enumerate(self._texts.values()):
            self.contents.setRowHidden(row, wanted.casefold() not in text.casefold())

    def _find_next(self) -> None:
        if not self.page.find(self.search.text()):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(self.search.text())
