"""The Editor panel: a tab for each open file."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QToolButton

from ruyi.engine.editor.languages import PYTHON, C
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.footer import Footer
from ruyi.widgets.panels.editor.open_files import OpenFiles
from ruyi.widgets.panels.editor.page import Page
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.workbench import Workbench


class EditorPanel(Panel):
    follows = frozenset({"session", "selected", "diagram", "position", "overlay", "overlays"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._open_files = bench.service(OpenFiles)
        self._pages_by_file: dict[Document, Page] = {}
        self._listed: list[Document] = []
        self.tabs = QTabBar(movable=True, expanding=False, elideMode=Qt.TextElideMode.ElideNone)
        self.tabs.setAccessibleName(self.tr("Open files"))
        self.tabs.installEventFilter(self)
        self._stack = QStackedWidget()
        self.footer = Footer(self._open_files)
        names = ("editor.apply", "script.build", "script.run", "editor.save")
        self.tools = {name: bench.actions.button(name) for name in names}
        for name in names[:-1]:
            self.tools[name].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        top = tool_row(self.tabs, *self.tools.values(), stretch=self.tabs)
        top.setContentsMargins(0, 1, 2, 1)
        top.setSpacing(2)
        self.body.addLayout(top)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.footer)
        self.tabs.currentChanged.connect(lambda index: self._open_files.choose(self._listed[index]))
        self.tabs.tabBarClicked.connect(lambda _: QTimer.singleShot(0, self, self.setFocus))
        self.tabs.tabMoved.connect(self._move)
        self._open_files.changed.connect(self._follow_open_files)

    @property
    def page(self) -> Page:
        page = self._stack.currentWidget()
        assert isinstance(page, Page)
        return page

    def refresh(self, changed: Changes) -> None:
        if "theme" in changed:
            self._listed = []
            for page in self._pages_by_file.values():
                page.apply_theme()
        self._follow_open_files()
        if self._open_files.current:
            self.page.view.decorate()
        for page in self._pages_by_file.values():
            page.follow_graph(reveal=bool(changed & {"selected", "diagram"}))

    def showEvent(self, event: QShowEvent) -> None:
        self._open_files.in_view = True
        self._open_files.changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self._open_files.in_view = False
        self.bench.actions.outdated.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonRelease:
            index = self.tabs.tabAt(event.position().toPoint())
            if event.button() == Qt.MouseButton.MiddleButton and index >= 0:
                return self._open_files.close(self._listed[index])
        return False

    def _move(self, source: int, destination: int) -> None:
        for documents in (self._listed, self._open_files.documents):
            documents.insert(destination, documents.pop(source))

    def _follow_open_files(self) -> None:
        document, had_focus = self._open_files.current, self.hasFocus()
        for gone in self._pages_by_file.keys() - set(self._open_files.documents):
            self._stack.removeWidget(page := self._pages_by_file.pop(gone))
            page.deleteLater()
        self._list_tabs()
        hint = self.tr("Open a file from the Project panel, or with File > Edit a File.")
        self.set_hint("" if document else hint)
        if document is None:
            self.footer.follow(None)
            self.setFocusProxy(None)  # type: ignore[arg-type]
            return
        page = self._pages_by_file.get(document) or self._add_page(document)
        self._stack.setCurrentWidget(page)
        self.setFocusProxy(page)
        if had_focus and not self.hasFocus():
            self.setFocus()
        self._show_tools(document)
        self.footer.follow(page)
        page.follow_graph(reveal=False)

    def _add_page(self, document: Document) -> Page:
        line = document.line
        page = self._pages_by_file[document] = Page(self.bench, document)
        self._stack.addWidget(page)
        for signal in (page.view.cursorPositionChanged, page.rearranged):
            signal.connect(lambda: self.footer.follow(page) if page is self._stack.currentWidget() else None)
        page.resize(self._stack.size())
        page.view.go_to(line)
        QTimer.singleShot(0, page, lambda: page.follow_graph(reveal=True))
        return page

    def _list_tabs(self) -> None:
        documents, tabs = self._open_files.documents, self.tabs
        tabs.blockSignals(True)
        if self._listed != documents or tabs.count() != len(documents):
            self._listed = list(documents)
            while tabs.count():
                tabs.removeTab(0)
            for document in documents:
                tabs.setTabButton(tabs.addTab(""), QTabBar.ButtonPosition.RightSide, self._close_button(document))
        names = [document.path.name for document in documents]
        for index, document in enumerate(documents):
            name = names[index] if names.count(names[index]) == 1 else "/".join(document.path.parts[-2:])
            tabs.setTabText(index, name.replace("&", "&&") + " ●" * document.modified)
            tabs.setTabToolTip(index, tooltip(str(document.path)))
            if document is self._open_files.current:
                tabs.setCurrentIndex(index)
        tabs.blockSignals(False)

    def _close_button(self, document: Document) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIcon(self.bench.theme.icon("close", "muted"))
        button.setFixedSize(QSize(16, 16))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setToolTip(self.tr("Close File"))
        button.clicked.connect(lambda: self._open_files.close(document))
        return button

    def _show_tools(self, document: Document) -> None:
        is_input = self._open_files.is_input(document)
        self.tools["script.run"].setVisible(document.language is PYTHON and not is_input)
        self.tools["script.build"].setVisible(document.language is C)
        self.tools["editor.apply"].setVisible(document.modified and is_input and document.language is not C)
