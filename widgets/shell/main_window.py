"""The shell: it makes the workbench, and puts the bars and panels around it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget, QToolBar, QVBoxLayout, QWidget

from ruyi.engine.views.projects import Preferences
from ruyi.engine.views.state import Changes, State, Store
from ruyi.widgets.panel import Panel, PanelHost, PanelSpec, resolve
from ruyi.widgets.panels.table import PANELS
from ruyi.widgets.parts.theme import application_icon
from ruyi.widgets.services.actions import ActionTable, Command
from ruyi.widgets.services.analyses import Analyses
from ruyi.widgets.services.candidates import Candidates
from ruyi.widgets.services.controller import Controller
from ruyi.widgets.services.file_opener import FileOpener
from ruyi.widgets.services.freshness import Freshness
from ruyi.widgets.services.io_thread import IoThread
from ruyi.widgets.services.memory import Memory
from ruyi.widgets.services.overlays import offer_error_overlays
from ruyi.widgets.services.projects import Projects
from ruyi.widgets.services.worker import Worker
from ruyi.widgets.shell.appearance import Appearance, preferred_theme
from ruyi.widgets.shell.banner import Banner
from ruyi.widgets.shell.bars import LayoutSwitcher, Pickers, StatusBar
from ruyi.widgets.shell.commands import Commands
from ruyi.widgets.shell.crash import CrashDialog
from ruyi.widgets.shell.docking import Docking
from ruyi.widgets.shell.jobs import JobBar
from ruyi.widgets.shell.last_selection import LastSelection
from ruyi.widgets.shell.layouts import LAYOUTS, Layouts
from ruyi.widgets.shell.loose_notice import LooseNotice
from ruyi.widgets.shell.navigation import Navigation
from ruyi.widgets.shell.palette import Palette
from ruyi.widgets.shell.project_commands import ProjectCommands
from ruyi.widgets.shell.storage_notices import StorageNotices
from ruyi.widgets.shell.whatif_notice import WhatIfNotice
from ruyi.widgets.workbench import Workbench

_LARGEST_START = QSize(1600, 1000)
_FRAME = QSize(16, 48)
_WIDTH_FOR_WORDS = 1180
"""In a narrower window, the toolbar's words would push the sample picker out."""
_HEIGHT_FOR_DETAIL = 650


def _is_overview(tab: QWidget | None) -> bool:
    return isinstance(tab, PanelHost) and tab.spec.id == "overview"


class MainWindow(QMainWindow):
    started = Signal()
    """The panels in view have been built."""
    closed = Signal()

    def __init__(
        self,
        extra_panels: Sequence[PanelSpec] = (),
        size: QSize | None = None,
        *,
        remembers: bool = True,
        welcomes: bool = True,
    ) -> None:
        """An extra panel takes the place of one in the table that has its id.

        Unless it `remembers`, the window neither reads nor writes preferences, a project's memory or its history.
        """
        super().__init__()
        self.setAcceptDrops(True)
        self.is_started = False
        self.wants_restart = False
        self._welcomes = welcomes
        self._specs = list({spec.id: spec for spec in (*PANELS, *extra_panels)}.values())
        self._first_frame = QTimer(self, singleShot=True)
        self._first_frame.timeout.connect(self.start)
        self.setWindowIcon(application_icon())
        toolbar = QToolBar(self.tr("Toolbar"), movable=False, iconSize=QSize(18, 18))
        toolbar.setObjectName("toolbar")
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.addToolBar(toolbar)

        self.bench = bench = self._make_workbench(toolbar, remembers)
        self._take_size(size, remembers)
        self.crash_dialog = CrashDialog(self)
        bench.worker.crashed.connect(self.crash_dialog.report)
        bench.worker.busy_changed.connect(self._update_cancel)
        bench.worker.jobs_changed.connect(self._update_cancel)
        bench.analyses.noted.connect(bench.controller.noted)
        bench.actions.outdated.connect(self._update_actions)
        offer_error_overlays(bench.store)
        bench.store.subscribe(self._follow)
        bench.freshness.changed.connect(self._update_title)
        ProjectCommands(bench)
        bench.actions.add(*Commands(bench).table())

        self.command_palette, self.banner = Palette(bench), Banner(bench)
        self.whatif_notice, self.loose_notice = WhatIfNotice(bench), LooseNotice(bench)
        bench.actions.add(*self._palette_commands())
        self.docking = Docking(self, self._make_centre(), [PanelHost(spec, bench) for spec in self._specs])
        self.layouts, self.navigation = Layouts(bench, self.docking), Navigation(bench, self.docking)
        self.layouts.changed.connect(self.navigation.keep_focus_in_a_panel)
        self._last_selection = LastSelection(bench)
        Appearance(bench, self.restart)
        self.job_bar = JobBar(bench)
        self.pickers, self.status = Pickers(bench), StatusBar(bench, self.job_bar.first)
        toolbar.addWidget(self.pickers)
        self._toolbar, self.switcher = toolbar, LayoutSwitcher(bench, [f"layout.{name}" for name in LAYOUTS])
        if self.menuBar().isNativeMenuBar():  # It is outside the window, and takes no widgets.
            toolbar.addWidget(self.switcher)
        else:
            self.menuBar().setCornerWidget(self.switcher)
        self.setStatusBar(self.status)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, self.job_bar)
        self.layouts.changed.connect(self.job_bar.show_if_needed)
        self.docking.maximised_changed.connect(self.job_bar.show_if_needed)
        StorageNotices(bench)
        self._apply_theme()
        self._update_title()

    def panel(self, name: str) -> Panel:
        """Bring a panel to the front, building it if need be."""
        self.start()
        return self.docking.show(name)

    def start(self) -> None:
        """What can wait until the window has been painted once: icons, and the panels."""
        if self.is_started:
            return
        self.is_started = True
        self.bench.actions.set_theme(self.bench.theme)
        for spec in self._specs:
            if spec.setup is not None:
                self.bench.service(resolve(spec.setup))
        if not self.docking.is_arranged:
            self.layouts.reset()
        if self._welcomes and self.bench.state.session is None:
            self.layouts.welcome()
        self.docking.start()
        self.started.emit()

    def restart(self) -> None:
        """Close, and ask to be opened again as it is."""
        self.wants_restart = True
        self.wants_restart = self.close()

    def shut_down(self) -> None:
        """Close without asking."""
        if self.isVisible():
            self.bench.preferences.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        self.bench.memory.stop()
        self.docking.stop()
        self.hide()  # The worker may need a moment to reach a place where it can stop.
        self.bench.worker.stop()
        self.bench.io.stop()
        self.bench.store.close()
        self.closed.emit()

    def _make_workbench(self, toolbar: QToolBar, remembers: bool) -> Workbench:
        preferences = Preferences(stored=remembers)
        store, io = Store(State(theme=preferred_theme(preferences))), IoThread(self)
        worker = Worker(self, lambda: session.inputs() if (session := store.state.session) else ())
        controller, memory = Controller(store, worker, self), Memory(store, worker, self)
        analyses, projects = (
            Analyses(store, worker, self),
            Projects(store, worker, controller, memory, preferences, self),
        )
        memory.enabled = controller.remembers = analyses.remembers = remembers
        return Workbench(
            store,
            worker,
            controller,
            ActionTable(self, toolbar),
            self,
            self.panel,
            memory,
            FileOpener(),
            lambda name: self.docking.is_open(name),
            preferences,
            projects,
            Freshness(store, worker, io, self),
            io,
            analyses,
            Candidates(store, worker, controller, projects),
            lambda name: self.docking.offer(name),
        )

    def _take_size(self, size: QSize | None, remembers: bool) -> None:
        room = self.screen().availableSize()
        self.resize(size or room.boundedTo(_LARGEST_START))
        geometry = QByteArray.fromBase64(self.bench.preferences.get("geometry", "").encode())
        if size is None and remembers and not self.restoreGeometry(geometry):
            # The title bar's height is not known yet, and it would push the status bar off a small screen.
            self.resize(self.size().boundedTo(room - _FRAME))
            if room.height() < _LARGEST_START.height():
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _make_centre(self) -> QTabWidget:
        centre, tabs = QWidget(), QTabWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 3, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.loose_notice)
        layout.addWidget(self.whatif_notice)
        layout.addWidget(self.banner)
        layout.addWidget(tabs, 1)
        self.setCentralWidget(centre)
        tabs.currentChanged.connect(lambda _: self.banner.set_under_overview(_is_overview(tabs.currentWidget())))
        return tabs

    def _palette_commands(self) -> list[Command]:
        palette = self.command_palette
        # fmt: off
        return [
            Command("view.palette", self.tr("Command &Palette…"), palette.open, "view/palette",
                    ("Ctrl+K", "Ctrl+Shift+P"), "magnify"),
            Command("help.keys", self.tr("&Keyboard Shortcuts"), lambda: palette.open(shortcuts_only=True), "help/keys",
                    ("F1",), "keyboard-outline"),
        ]
        # fmt: on

    def _update_cancel(self) -> None:
        self.bench.actions["build.cancel"].setEnabled(not self.bench.worker.idle)

    def _update_actions(self) -> None:
        self.bench.actions.follow(self.bench.state)

    def _follow(self, changed: Changes) -> None:
        if not self.bench.store.has_more_to_tell:
            self._update_actions()
        if "theme" in changed:
            self._apply_theme()
        if "session" in changed:
            self._update_title()

    def _update_title(self) -> None:
        project = self.bench.projects.current
        name = " · ".join(filter(None, (project.title, project.configuration))) if project else ""
        if project and project.unsaved:
            name = self.tr("{0} (settings not saved)").format(name)
        if self.bench.freshness.stale:
            name = self.tr("{0} (out of date)").format(name)
        self.setWindowTitle(f"{name} – Ruyi" if name else "Ruyi")

    def _apply_theme(self) -> None:
        theme = self.bench.theme
        # Only Fusion takes all its colours from the palette, on every system.
        if QApplication.style().name() != "fusion":
            QApplication.setStyle("fusion")
        QApplication.setPalette(theme.palette())
        self.setStyleSheet(theme.style_sheet())
        if self.is_started:
            self.bench.actions.set_theme(theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.is_started:
            self._first_frame.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        styles, roomy = Qt.ToolButtonStyle, self.width() >= _WIDTH_FOR_WORDS
        self._toolbar.setToolButtonStyle(styles.ToolButtonTextBesideIcon if roomy else styles.ToolButtonIconOnly)
        self.banner.set_low(self.height() < _HEIGHT_FOR_DETAIL)
        self.docking.window_resized()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.bench.projects.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible() and not self.bench.memory.may_close():
            event.ignore()
        else:
            self.shut_down()
