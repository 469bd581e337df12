"""The Executable panel: a tree of the package, beside the chosen executable's bytes and transfers."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QHeaderView,
    QProgressBar,
    QPushButton,
    QSplitter,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
)

from ruyi.engine.graph import format_shape
from ruyi.engine.views.edgetpu import Executable, Package, compiled_models, package_in, read_packages, write_linked
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_file, ask_folder
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.executable.linker import Linker
from ruyi.widgets.panels.executable.timeline import Timeline
from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, tooltip
from ruyi.widgets.workbench import Workbench

_Part = tuple[Package, Executable, int | None]
"""With a chunk's index, or None for the parameters."""
_PART = Qt.ItemDataRole.UserRole
_BAR_STEPS = 1000


class ExecutablePanel(Panel):
    follows = frozenset({"session"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._packages: list[Package] = []
        self._parts: list[_Part] = []
        self._package: Package | None = None
        self.cached = QProgressBar(maximum=_BAR_STEPS, textVisible=False)
        self.cached.setFixedWidth(70)
        self.cached.setAccessibleName(self.tr("Share of the parameters that is cached"))
        self.caching, self.token = ElidedLabel(), ElidedLabel(muted=True)
        self.compare, self.export = QPushButton(self.tr("Compare Token…")), QPushButton(self.tr("Export…"))
        self.export.setToolTip(
            tooltip(self.tr("Chunks, parameters, JSON and a C header; linked, if addresses are given"))
        )
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(12)
        self.tree.setAccessibleName(self.tr("Package"))
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.tree.setColumnWidth(0, 3 * self.tree.indentation() + self.fontMetrics().horizontalAdvance("0") * 10)
        self.linker, self.timeline = Linker(bench.theme), Timeline(bench.theme)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.linker, self.tr("Bytes and Linking"))
        self.tabs.addTab(self.timeline, self.tr("DMA Sequence"))
        parts = QSplitter(childrenCollapsible=False)
        parts.addWidget(self.tree)
        parts.addWidget(self.tabs)
        parts.setSizes([3300, 6700])
        self.body.addLayout(tool_row(self.cached, self.caching, self.compare, self.export, stretch=self.caching))
        self.body.addWidget(parts, 1)
        self.body.addLayout(tool_row(self.token, stretch=self.token))
        self.setFocusProxy(self.tree)
        self.tree.currentItemChanged.connect(self._show_item)
        self.compare.clicked.connect(self._choose_other)
        self.export.clicked.connect(self._export)

    def refresh(self, changed: Changes) -> None:
        for view in (self.linker.hex, self.linker.bits, self.timeline.lanes):
            view.theme = self.bench.theme
        if "session" not in changed:
            return
        if not (models := compiled_models(self.bench.state)):
            self.set_hint(self.tr("Open a model that edgetpu_compiler wrote to see its executables."))
            return
        self.set_hint(self.tr("Reading…"))
        self.bench.worker.submit(
            "executable",
            self.tr("Reading the executables"),
            lambda _: [read_packages(model) for model in models],
            self._show_packages,
            lambda error: self.set_hint(str(error)),
        )

    def _show_packages(self, by_model: list[list[Package]]) -> None:
        self.tree.clear()
        self.linker.typed.clear()
        self._packages, self._parts, self._package = by_model[0], [], None
        for package in self._packages:
            self._add_package(package)
        self.tree.expandToDepth(1)
        self.set_hint("")
        self.tree.setCurrentIndex(self.tree.model().index(0, 0))
        if by_model[1:]:
            self._show_sharing(by_model[1][0])

    def _item(self, parent: QTreeWidget | QTreeWidgetItem, name: str, value: str, part: _Part) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [name, value])
        item.setData(0, _PART, len(self._parts))
        self._parts.append(part)
        for column in (0, 1):
            item.setToolTip(column, tooltip(name, value))
        return item

    def _add_package(self, package: Package) -> None:
        size, main = self.tr("{0:,} B").format, (package, package.main, 0)
        root = self._item(self.tree, self.tr("Package"), size(package.file_bytes), main)
        self._item(root, self.tr("runtime"), self.tr("{0} or later").format(package.min_runtime_version), main)
        if package.compiler_version:
            self._item(root, self.tr("compiler"), package.compiler_version, main)
        for executable in package.executables:
            first = (package, executable, 0)
            branch = self._item(root, executable.type, "", first)
            branch.setFirstColumnSpanned(True)
            for index, chunk in enumerate(executable.chunks):
                self._item(
                    branch, self.tr("chunk {0}").format(index), size(len(chunk.data)), (package, executable, index)
                )
            self._item(branch, self.tr("parameters"), size(len(executable.parameters)), (package, executable, None))
            self._item(branch, self.tr("scratch"), size(executable.scratch_bytes), first)
            self._item(branch, self.tr("batch size"), str(executable.batch_size), first)
            self._item(branch, self.tr("chip"), executable.chip, first)
            for role, layers in ((self.tr("input"), executable.inputs), (self.tr("output"), executable.outputs)):
                for layer in layers:
                    item = self._item(branch, role, layer.name, first)
                    self._item(item, self.tr("shape"), format_shape(layer.shape), first)
                    self._item(item, self.tr("type"), layer.data_type.name, first)
                    self._item(item, self.tr("padded"), size(layer.size_bytes), first)
                    self._item(item, self.tr("scale"), f"{layer.scale:.6g}", first)
                    self._item(item, self.tr("zero point"), str(layer.zero_point), first)

    def _show_item(self, item: QTreeWidgetItem | None) -> None:
        if item is None:
            return
        package, executable, chunk = self._parts[item.data(0, _PART)]
        self.linker.show_part(executable, chunk)
        self.timeline.show_executable(executable)
        if package is not self._package:
            self._package, cached, streamed = package, package.cached_bytes, package.streamed_bytes
            self.cached.setValue(_BAR_STEPS * cached // max(cached + streamed, 1))
            self.caching.setText(
                self.tr("Parameters: {0:,} B cached, {1:,} B sent on every run").format(cached, streamed)
            )
            self.token.setText(self.tr("Caching token {0:#018x}").format(package.main.caching_token))

    def _show_sharing(self, other: Package) -> None:
        if self._package is not None:
            shared = self.tr("Token {0:#018x} is shared with {1}")
            evicting = self.tr("▲ Token {0:#018x} is not shared, so each evicts the other: {1}")
            text = shared if self._package.shares_token(other) else evicting
            self.token.setText(text.format(self._package.main.caching_token, other.path.name if other.path else ""))

    def _folder(self) -> Path:
        return self._package.path.parent if self._package and self._package.path else Path()

    def _choose_other(self) -> None:
        chosen = ask_file(self, self.tr("Another Compiled Model"), self._folder(), "*.tflite")
        if chosen:
            title = self.tr("Reading the executables")
            self.bench.worker.submit("token", title, lambda _: package_in(chosen), self._show_sharing)

    def _export(self) -> None:
        if not (chosen := ask_folder(self, self.tr("Export for a Driver"), self._folder())):
            return
        packages = self._packages
        typed = {executable: dict(texts) for executable, texts in self.linker.typed.items() if any(texts.values())}

        def write(_: object) -> None:
            write_linked(packages, typed, chosen)

        saved = self.tr("Saved in {0}").format(chosen)
        bar = self.bench.window.statusBar()
        self.bench.worker.submit(
            f"export {chosen}", self.tr("Exporting"), write, lambda _: bar.showMessage(saved, 8000)
        )
