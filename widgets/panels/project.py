"""The Project panel: a tree of the models, the configurations, the files and the samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from ruyi.engine.views.candidates import Candidate, active, listed
from ruyi.engine.views.projects import TEXT_SUFFIXES, Project, own_files, text_files, written_path
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.overview.commands import CandidateCommands
from ruyi.widgets.parts.text import localized, tooltip
from ruyi.widgets.workbench import Workbench

_NODE = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class _Node:
    path: Path | None = None
    activate: Callable[[], object] | None = None
    """On a double click or Enter."""
    candidate: Candidate | None = None


class ProjectPanel(Panel):
    follows = frozenset({"session", "samples", "sample", "failure", "candidates", "basis"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tree = tree = QTreeWidget()
        tree.setHeaderHidden(True)
        tree.setUniformRowHeights(True)
        tree.setIndentation(12)
        tree.setAccessibleName(self.tr("Project"))
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tree.setMinimumSize(80, 48)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.groups = {
            name: QTreeWidgetItem(tree) for name in ("models", "configurations", "files", "others", "samples")
        }
        for name, group in self.groups.items():
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            group.setExpanded(name not in ("configurations", "others"))
        self.body.addWidget(tree)
        self.setFocusProxy(tree)
        tree.itemActivated.connect(self._activate)
        tree.itemClicked.connect(lambda item: self._activate(item) if self._node(item).candidate else None)
        tree.currentItemChanged.connect(self._choose)
        tree.customContextMenuRequested.connect(self._offer_menu)
        tree.itemExpanded.connect(lambda item: self._look_for_files() if item is self.groups["others"] else None)
        bench.freshness.changed.connect(self._list_project)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.session else self.tr("Nothing is open.\n\nFile > Open Project, or drop files here."))
        self.tree.blockSignals(True)
        if changed & {"session", "failure", "theme", "candidates", "basis"}:
            self._list_project()
        if changed & {"samples", "session", "theme"}:
            self._list_samples()
        elif "sample" in changed and (item := self.groups["samples"].child(state.sample)):
            self.tree.setCurrentItem(item)
        self.tree.blockSignals(False)

    def _list_project(self) -> None:
        if (session := self.bench.state.session) is None:
            return
        project, models = session.project, self._emptied("models", self.tr("Models"))
        for path, role in (
            (session.reference.model.path, self.tr("Reference")),
            (project.weights, self.tr("Weights of the reference")),
        ):
            if path is not None:
                self._add_file(models, path, path.name, role, "alpha-r-box", "reference")
        self._list_candidates(models)
        # A toolchain's folder holds both sides.
        if (
            session.candidate
            and session.candidate.recorded
            and not project.candidate
            and (path := session.candidate.model.path)
        ):
            self._add_file(models, path, path.name, self.tr("Candidate"), "alpha-c-box", "candidate")
        if project.board is not None:
            self._add_file(models, project.board, project.board.name, self.tr("Dumps from the board"), "chip")
        self._list_configurations(project)
        self._look_for_files()

    def _list_candidates(self, models: QTreeWidgetItem) -> None:
        state = self.bench.state.outermost
        chosen, shown = active(state), state.model.path if state.model else None
        for one in listed(state) if state.basis else ():
            path = one.path or (shown if one == chosen else None)
            role = self.tr("Candidate") if one == chosen else self.tr("Another candidate. Click to use it.")
            item = self._add(models, localized(one.name), _Node(path, partial(self.bench.candidates.choose, one), one))
            item.setToolTip(0, tooltip(role, one.summary, str(path or "")))
            icon = ("alpha-c-box", "candidate") if one == chosen else ("alpha-c-box-outline", "muted")
            item.setIcon(0, self.bench.theme.icon(*icon))
            if path in (*self._missing(), *self.bench.freshness.stale) and path is not None:
                models.removeChild(item)
                self._add_file(models, path, one.name, role)

    def _list_configurations(self, project: Project) -> None:
        group = self._emptied("configurations", self.tr("Configurations"))
        group.setHidden(not project.configurations)
        for name in ("", *project.configurations):
            node = _Node(activate=partial(self.bench.projects.choose_configuration, name))
            item = self._add(group, name or self.tr("Default"), node, self.tr("Double-click to use it."))
            chosen = name == project.configuration
            item.setIcon(0, self.bench.theme.icon("radiobox-marked" if chosen else "radiobox-blank", "muted"))

    def _look_for_files(self) -> None:
        if (project := self.bench.projects.current) is not None:
            show = partial(self._list_files, project)
            self.bench.io.run(lambda: (text_files(project), own_files(project)), lambda found: show(*found))

    def _list_files(self, project: Project, texts: list[Path], own: list[Path]) -> None:
        if project is not self.bench.projects.current:
            return
        files, others = self._emptied("files", self.tr("Files")), self._emptied("others", self.tr("Other Files"))
        models = self.groups["models"]
        listed = {self._node(models.child(place)).path for place in range(models.childCount())}
        for path in dict.fromkeys((*texts, *self.bench.freshness.stale, *self._missing())):
            if path not in listed:
                name = written_path(path, project.folder) if project.file else path.name
                self._add_file(files if path in own else others, path, path.name if name[:1] == "." else name)
        for group in (files, others):
            group.setHidden(not group.childCount())

    def _list_samples(self) -> None:
        samples = self.bench.state.samples
        group = self._emptied("samples", self.tr("Samples ({0})").format(len(samples or ())))
        if not samples:
            self._add(group, self.tr("Add samples…"), _Node(activate=self.bench.actions["file.samples"].trigger))
            return
        group.addChildren([QTreeWidgetItem([sample.name]) for sample in samples.samples])
        group.setToolTip(0, tooltip(samples.preprocessing.describe() if samples.has_images else ""))

    def _missing(self) -> tuple[Path, ...]:
        projects = self.bench.projects
        return projects.missing if projects.incomplete is projects.current else ()

    def _emptied(self, name: str, title: str) -> QTreeWidgetItem:
        group, was_blocked = self.groups[name], self.tree.blockSignals(True)
        group.setText(0, title)
        if (current := self.tree.currentItem()) and current.parent() is group:
            self.tree.setCurrentIndex(QModelIndex())  # Qt would select the heading in its place.
        group.takeChildren()
        self.tree.blockSignals(was_blocked)
        return group

    def _add(self, group: QTreeWidgetItem, text: str, node: _Node, *tip: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(group, [text])
        item.setData(0, _NODE, node)
        item.setToolTip(0, tooltip(*tip))
        return item

    def _add_file(
        self, group: QTreeWidgetItem, path: Path, text: str, role: str = "", icon: str = "", color: str = "muted"
    ) -> None:
        bench, note = self.bench, ""
        is_text = path.suffix.lower() in TEXT_SUFFIXES
        activate = partial(bench.open_file, path) if is_text else bench.actions["file.settings"].trigger
        if path in self._missing():
            note, icon, color = self.tr("Missing. Double-click to locate it."), "close-circle", "error"
            activate = partial(bench.projects.locate, path)
        elif path in bench.freshness.stale:
            note, icon, color = self.tr("Changed on disk since the results were made."), "alert", "warning"
        item = self._add(group, text, _Node(path, activate), role, str(path), note)
        item.setIcon(0, bench.theme.icon(icon or "file-document-outline", color))

    def _node(self, item: QTreeWidgetItem | None) -> _Node:
        samples = self.bench.state.samples
        if item is not None and samples and (place := self.groups["samples"].indexOfChild(item)) >= 0:
            return _Node(samples.samples[place].path)
        return (item.data(0, _NODE) if item else None) or _Node()

    def _activate(self, item: QTreeWidgetItem) -> None:
        if activate := self._node(item).activate:
            activate()

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and self.bench.state.samples and (place := self.groups["samples"].indexOfChild(item)) >= 0:
            self.bench.controller.show_sample(place)

    def _offer_menu(self, point: QPoint) -> None:
        actions, menu = self.bench.actions, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        node = self._node(self.tree.itemAt(point))
        if node.candidate is not None:
            self.bench.service(CandidateCommands).fill_menu(menu, node.candidate)
            menu.addSeparator()
        if (path := node.path) is not None:
            whole = path.absolute()
            menu.addAction(self.tr("&Open"), lambda: self.bench.open_file(whole))
            folder = QUrl.fromLocalFile(str(whole.parent))
            menu.addAction(self.tr("Show in &Folder"), lambda: QDesktopServices.openUrl(folder))
            menu.addAction(self.tr("Copy &Path"), lambda: QGuiApplication.clipboard().setText(str(whole)))
            menu.addSeparator()
        menu.addMenu(actions.submenu("build/configurations"))
        menu.addActions([actions[name] for name in ("file.settings", "file.samples", "file.reload", "file.close")])
        menu.popup(self.tree.viewport().mapToGlobal(point))
