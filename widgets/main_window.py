"""The shell: it makes the workbench, and puts the bars and panels around it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget, QToolBar, QVBoxLayout, QWidget

from ruyi.engine.debugger.state import Changes, State, Store
from ruyi.widgets.actions import ActionTable, Command
from ruyi.widgets.banner import Banner
from ruyi.widgets.bars import Pickers, StatusBar
from ruyi.widgets.commands import Commands
from ruyi.widgets.controller import Controller
from ruyi.widgets.crash import CrashDialog
from ruyi.widgets.docking import Docking
from ruyi.widgets.file_opener import FileOpener
from ruyi.widgets.memory import Memory
from ruyi.widgets.overlays import offer_error_overlays
from ruyi.widgets.panel import Panel, PanelHost, PanelSpec, resolve
from ruyi.widgets.panels.table import PANELS
from ruyi.widgets.theme import application_icon
from ruyi.widgets.workbench import Workbench
from ruyi.widgets.worker import Worker

_LARGEST_START = QSize(1600, 1000)
_NUMBERED_PANELS = 9


class MainWindow(QMainWindow):
    started = Signal()
    """The panels in view have been built."""
    closed = Signal()

    def __init__(self, extra_panels: Sequence[PanelSpec] = (), size: QSize | None = None) -> None:
        """An extra panel takes the place of one in the table that has its id."""
        super().__init__()
        self.setAcceptDrops(True)
        self.is_started = False
        self._specs = list({spec.id: spec for spec in (*PANELS, *extra_panels)}.values())
        self._first_frame = QTimer(self, singleShot=True)
        self._first_frame.timeout.connect(self.start)
        self.resize(size or self.screen().availableSize().boundedTo(_LARGEST_START))
        self.setWindowIcon(application_icon())
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        toolbar = QToolBar(self.tr("Toolbar"), movable=False, iconSize=QSize(18, 18))
        toolbar.setObjectName("toolbar")
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.addToolBar(toolbar)

        dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        store, worker = Store(State(theme="dark" if dark else "light")), Worker(self)
        actions = ActionTable(self, toolbar)
        controller, memory = Controller(store, worker, self), Memory(store, worker, self)
        self.bench = bench = Workbench(store, worker, controller, actions, self, self.panel, memory, FileOpener())
        self.crash_dialog = CrashDialog(self)
        worker.crashed.connect(self.crash_dialog.report)
        worker.busy_changed.connect(self._update_actions)
        actions.outdated.connect(self._update_actions)
        store.subscribe(self._follow)
        offer_error_overlays(store)
        actions.add(*Commands(bench).table())

        self.pickers, self.status, self.banner = Pickers(bench), StatusBar(bench), Banner(bench)
        toolbar.addWidget(self.pickers)
        self.setStatusBar(self.status)
        self.docking = Docking(self, self._make_centre(), [PanelHost(spec, bench) for spec in self._specs])
        actions.add(*self._panel_commands())
        self._apply_theme()
        self.setWindowTitle("Ruyi")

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
                resolve(spec.setup)(self.bench)
        self.docking.reset()
        self.docking.start()
        self.started.emit()

    def _make_centre(self) -> QTabWidget:
        centre, tabs = QWidget(), QTabWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 3, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.banner)
        layout.addWidget(tabs, 1)
        self.setCentralWidget(centre)
        return tabs

    def _panel_commands(self) -> list[Command]:
        docking, commands = self.docking, []
        for number, spec in enumerate(self._specs, 1):
            keys = (f"Alt+{number}",) if number <= _NUMBERED_PANELS else ()
            commands.append(
                Command(f"panel.{spec.id}", spec.shown_title, partial(self._focus, spec.id), "view/panels", keys)
            )
        rearrange = docking.toggle_rearranging
        return [
            *commands,
            Command(
                "view.rearrange",
                self.tr("Re&arrange Panels"),
                rearrange,
                "view/last",
                checked=lambda _: docking.rearranging,
            ),
            Command("view.reset", self.tr("&Reset Layout"), docking.reset, "view/last"),
        ]

    def _focus(self, name: str) -> None:
        self.panel(name).setFocus()

    def _update_actions(self) -> None:
        self.bench.actions.follow(self.bench.state)

    def _follow(self, changed: Changes) -> None:
        self._update_actions()
        if "theme" in changed:
            self._apply_theme()
        if "session" in changed:
            session = self.bench.state.session
            self.setWindowTitle(f"{session.project.name} – Ruyi" if session and session.project.name else "Ruyi")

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

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.bench.controller.open_paths([Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isVisible() and not self.bench.memory.may_close():
            event.ignore()
            return
        self.shut_down()

    def shut_down(self) -> None:
        """Close without asking."""
        self.bench.memory.stop()
        self.docking.stop()
        self.hide()  # The worker may need a moment to reach a place where it can stop.
        self.bench.worker.stop()
        self.bench.store.close()
        self.closed.emit()
