"""Where panels go: tabs in the centre, docks around them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow, QTabWidget, QWidget

from ruyi.widgets.panel import Area, Panel, PanelHost

_Side = Qt.DockWidgetArea
_SIDES: dict[Area, _Side] = {
    "left": _Side.LeftDockWidgetArea,
    "left-lower": _Side.LeftDockWidgetArea,
    "right": _Side.RightDockWidgetArea,
    "right-lower": _Side.RightDockWidgetArea,
    "bottom": _Side.BottomDockWidgetArea,
}
_WIDTHS: dict[Area, float] = {"left": 0.16, "right": 0.34}
_HEIGHTS: dict[Area, float] = {"left": 0.25, "left-lower": 0.4, "right": 0.6, "right-lower": 0.3, "bottom": 0.27}


class Docking(QObject):
    def __init__(self, window: QMainWindow, centre: QTabWidget, hosts: Sequence[PanelHost]) -> None:
        super().__init__(window)
        self.hosts = {host.spec.id: host for host in hosts}
        self.docks: dict[str, QDockWidget] = {}
        self.rearranging = False
        self._window = window
        self._centre = centre
        self._started = False
        self._in_front: set[str] = set()
        if len(self.hosts) != len(hosts):
            raise ValueError("two panels have the same id")
        window.setTabPosition(_Side.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        # The inspector needs the height more than the table needs the width.
        window.setCorner(Qt.Corner.BottomRightCorner, _Side.RightDockWidgetArea)
        for name, host in self.hosts.items():
            if host.spec.area == "centre":
                centre.addTab(host, host.spec.shown_title)
            else:
                dock = self.docks[name] = QDockWidget(host.spec.shown_title, window)
                dock.setObjectName(name)
                dock.setWidget(host)
                dock.topLevelChanged.connect(self._update_titles, Qt.ConnectionType.QueuedConnection)
                dock.visibilityChanged.connect(partial(self._dock_shown, name))
        centre.currentChanged.connect(self._expose)
        self.reset()

    def start(self) -> None:
        """Build the panels that are in view."""
        self._started = True
        self._expose()

    def stop(self) -> None:
        self._started = False

    def show(self, name: str) -> Panel:
        host = self.hosts[name]
        if name in self.docks:
            self.docks[name].show()
            self.docks[name].raise_()
            self._in_front.add(name)
        else:
            self._centre.setTabVisible(self._centre.indexOf(host), True)
            self._centre.setCurrentWidget(host)
        host.set_seen(True)
        assert host.panel is not None
        return host.panel

    def reset(self) -> None:
        window, leaders = self._window, dict[Area, QDockWidget]()
        for area, side in _SIDES.items():
            for name, dock in self.docks.items():
                if self.hosts[name].spec.area == area:
                    dock.setFloating(False)
                    window.addDockWidget(side, dock, Qt.Orientation.Vertical)
                    if leaders.setdefault(area, dock) is not dock:
                        window.tabifyDockWidget(leaders[area], dock)
                    dock.setVisible(self.hosts[name].spec.open)
        for name, host in self.hosts.items():
            if name not in self.docks:
                self._centre.setTabVisible(self._centre.indexOf(host), host.spec.open)
        for dock in leaders.values():
            dock.raise_()
        for shares, length, way in (
            (_WIDTHS, window.width(), Qt.Orientation.Horizontal),
            (_HEIGHTS, window.height(), Qt.Orientation.Vertical),
        ):
            areas = [area for area in shares if area in leaders]
            window.resizeDocks([leaders[area] for area in areas], [round(shares[a] * length) for a in areas], way)
        self._update_titles()

    def toggle_rearranging(self) -> None:
        self.rearranging = not self.rearranging
        self._update_titles()

    def _update_titles(self) -> None:
        """A docked panel has just its name, or its tab. The title bar's buttons come with Rearrange Panels."""
        for dock in self.docks.values():
            title = dock.titleBarWidget()
            if self.rearranging or dock.isFloating():
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                if title:
                    title.deleteLater()
                continue
            tabbed = any(not other.isHidden() for other in self._window.tabifiedDockWidgets(dock))
            if title is None or isinstance(title, QLabel) == tabbed:
                fresh = QWidget() if tabbed else QLabel(dock.windowTitle())
                fresh.setObjectName("dockTitle")
                dock.setTitleBarWidget(fresh)
                if title:
                    title.deleteLater()

    def _dock_shown(self, name: str, shown: bool) -> None:
        (self._in_front.add if shown else self._in_front.discard)(name)
        if self._started:
            self._update_titles()
            self._expose()

    def _expose(self) -> None:
        for name, host in self.hosts.items() if self._started else ():
            host.set_seen(name in self._in_front or host is self._centre.currentWidget())
