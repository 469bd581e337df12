"""All that belongs to one file's tab: its notice, its text, its form and its find bar."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QInputDialog, QSplitter, QVBoxLayout, QWidget

from ruyi.engine.editor.languages import CFG, PYTHON, C
from ruyi.widgets.panels.editor.cfg_form import CfgForm
from ruyi.widgets.panels.editor.code_view import CodeView
from ruyi.widgets.panels.editor.document import Document
from ruyi.widgets.panels.editor.find_bar import FindBar
from ruyi.widgets.panels.editor.notice_bar import NoticeBar
from ruyi.widgets.panels.editor.prototxt import PrototxtLink
from ruyi.widgets.panels.editor.side_graph import SideGraph
from ruyi.widgets.workbench import Workbench

MODES = ("text", "form", "both")
_GRAPH_WIDTH = 320
_NARROWEST_WITH_GRAPH = 850


class Page(QWidget):
    rearranged = Signal()

    def __init__(self, bench: Workbench, document: Document) -> None:
        super().__init__()
        self.document = document
        self.mode = "text"
        self._graph_chosen: bool | None = None
        self.graph: SideGraph | None = None
        self._bench, self._link = bench, bench.service(PrototxtLink)
        self.notice = NoticeBar(document)
        self.view = CodeView(document, bench.theme, self._selected_lines)
        self.form = CfgForm(document, bench.theme)
        self.find_bar = FindBar(self.view)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.view)
        self._splitter.addWidget(self.form)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notice)
        column.addWidget(self._splitter, 1)
        column.addWidget(self.find_bar)
        # The graph has these keys in the rest of the window.
        self._own_keys = {
            "Ctrl+F": self.replace,
            "F3": lambda: self.find_bar.step(1),
            "Shift+F3": lambda: self.find_bar.step(-1),
            "Esc": self.find_bar.dismiss,
        }
        for widget in (self, self.view, self.find_bar.query, self.find_bar.replacement):
            widget.installEventFilter(self)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)
        self.view.walked.connect(lambda: self._link.follow_cursor(document))
        document.changed.connect(self._follow_document)
        document.moved.connect(self._show_text)
        self.set_mode("text")
        self.apply_theme()

    def apply_theme(self) -> None:
        for part in (self.view, self.form, self.find_bar):
            part.set_theme(self._bench.theme)
        self._follow_document()

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self.view.setHidden(mode == "form")
        self.form.setHidden(mode == "text")
        self.form.read()
        if mode == "both":
            self._splitter.setSizes([1000, 1000])
        self.setFocusProxy(self.form if mode == "form" else self.view)
        if mode == "form":
            self.find_bar.hide()

    @property
    def has_graph(self) -> bool:
        return self.document is self._link.document and not self._bench.state.callers

    @property
    def wants_graph(self) -> bool:
        """Where there is room for it, until the user chooses."""
        return self.width() >= _NARROWEST_WITH_GRAPH if self._graph_chosen is None else self._graph_chosen

    def show_graph(self, wanted: bool) -> None:
        self._graph_chosen = wanted
        self.follow_graph(reveal=True)

    def follow_graph(self, reveal: bool) -> None:
        shown = self.wants_graph and self.has_graph
        if shown and self.graph is None:
            self.graph = SideGraph(self._bench)
            self._splitter.addWidget(self.graph)
            self._splitter.setStretchFactor(0, 1)
            self._splitter.setSizes([self.width() - _GRAPH_WIDTH, 0, _GRAPH_WIDTH])
        if self.graph:
            self.graph.setVisible(shown)
            self.graph.follow(reveal)

    def undo(self) -> None:
        self.view.undo()

    def redo(self) -> None:
        self.view.redo()

    def replace(self) -> None:
        self._show_text()
        self.find_bar.open()

    def toggle_comment(self) -> None:
        if self.view.isVisible():
            self.view.toggle_comment()

    def ask_for_line(self) -> None:
        last = self.view.blockCount()
        label = self.tr("Line (1 to {0}):").format(last)
        line, agreed = QInputDialog.getInt(self, self.tr("Go to Line"), label, self.document.line, 1, last)
        if agreed:
            self.document.go_to(line)
            self._link.follow_cursor(self.document)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.has_graph and self.wants_graph != bool(self.graph and not self.graph.isHidden()):
            self.follow_graph(reveal=True)
            self.rearranged.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if (run := self._own_keys.get(QKeySequence(event.keyCombination()).toString())) is None:
            return False
        if event.type() == QEvent.Type.KeyPress:
            run()
        event.accept()
        return True

    def _show_text(self) -> None:
        if self.mode == "form":
            self.set_mode("both")
            self.rearranged.emit()

    def _follow_document(self) -> None:
        self.notice.follow(self._bench.theme)
        if self.mode != "text" and self.document.language is not CFG:
            self.set_mode("text")

    def _selected_lines(self) -> list[range]:
        return [range(each.first_line, each.last_line + 1) for each in self._link.selected_sections(self.document)]

    def _show_menu(self, point: QPoint) -> None:
        if not self.view.textCursor().hasSelection():
            self.view.setTextCursor(self.view.cursorForPosition(point))
            self._link.follow_cursor(self.document)
        names = ["editor.replace", "editor.comment"]
        if any(self.document.line in lines for lines in self._selected_lines()):
            names += ["editor.source", "editor.mark_hp", "editor.mark_cpu", "editor.mark_report"]
        names += {PYTHON: ["script.run"], C: ["script.build"]}.get(self.document.language, [])
        menu = self.view.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        menu.addActions([self._bench.actions[name] for name in names])
        menu.popup(self.view.viewport().mapToGlobal(point))
