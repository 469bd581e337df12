"""Where panels go: tabs in the centre, docks around them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QLabel, QMainWindow, QTabBar, QTabWidget, QWidget

from ruyi.widgets.panel import Area, Panel, PanelHost
from ruyi.widgets.shell.groups import Group

_Side = Qt.DockWidgetArea
_SIDES: dict[Area, _Side] = {
    "left": _Side.LeftDockWidgetArea,
    "left-lower": _Side.LeftDockWidgetArea,
    "right": _Side.RightDockWidgetArea,
    "right-lower": _Side.RightDockWidgetArea,
    "bottom": _Side.BottomDockWidgetArea,
}
_WIDTHS: dict[Area, float] = {"left": 0.2, "left-lower": 0.2, "right": 0.32, "right-lower": 0.32}
_HEIGHTS: dict[Area, float] = {"left": 0.3, "left-lower": 0.33, "right": 0.6, "right-lower": 0.3}
_LEAST_CENTRE_WIDTH, _LEAST_CENTRE_HEIGHT = 0.38, 0.35
"""Its share of the window, below which sizes from a larger window are given up."""


@dataclass(frozen=True)
class Layout:
    title: str
    panels: tuple[str, ...]
    """The first of each area is in front. One that does not exist is passed over."""
    bottom: float = 0.27
    """That area's share of the height."""


def _members(frame: PanelHost | Group) -> list[str]:
    """The page in front comes last."""
    return sorted(frame.offered(), key=frame.in_view().__contains__) if isinstance(frame, Group) else [frame.spec.id]


class Docking(QObject):
    maximised_changed = Signal()

    def __init__(self, window: QMainWindow, centre: QTabWidget, hosts: Sequence[PanelHost]) -> None:
        super().__init__(window)
        self.hosts = {host.spec.id: host for host in hosts}
        self.docks: dict[str, QDockWidget] = {}
        self._frames: dict[str, PanelHost | Group] = {}
        """What a tab or a dock holds, by the id of its first panel."""
        self.centre = centre
        self.rearranging = False
        self.is_arranged = False
        self.maximised: str | None = None
        self._before_maximising: dict[str, Any] = {}
        self._bottom = Layout.bottom
        self._window = window
        self._middle = window.centralWidget() or centre
        """The centre's tabs with the banner above them."""
        self._started = False
        self._in_front: set[str] = set()
        if len(self.hosts) != len(hosts):
            raise ValueError("two panels have the same id")
        window.setTabPosition(_Side.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        # The inspector needs the height more than the table needs the width.
        window.setCorner(Qt.Corner.BottomRightCorner, _Side.RightDockWidgetArea)
        for name in dict.fromkeys(map(self.home, self.hosts)):
            members = [host for other, host in self.hosts.items() if self.home(other) == name]
            frame = self._frames[name] = Group(members) if members[1:] else members[0]
            if isinstance(frame, Group):
                frame.turned.connect(self._expose)
            if frame.spec.area == "centre":
                frame.setParent(centre)
                frame.hide()
            else:
                dock = self.docks[name] = QDockWidget(frame.spec.tab_title, window)
                dock.setObjectName(name)
                dock.setWidget(frame)
                dock.hide()
                dock.topLevelChanged.connect(self._update_titles, Qt.ConnectionType.QueuedConnection)
                dock.visibilityChanged.connect(partial(self._dock_shown, name))
        centre.setTabsClosable(True)
        centre.setMovable(True)
        centre.currentChanged.connect(self._expose)
        centre.tabBar().installEventFilter(self)
        self._settling = QTimer(self, singleShot=True)
        self._settling.timeout.connect(self._keep_room_for_centre)
        centre.tabCloseRequested.connect(lambda place: self.close(self._tabs()[place]))

    def start(self) -> None:
        """Build the panels that are in view."""
        self._started = True
        self._expose()

    def stop(self) -> None:
        self._started = False

    def home(self, name: str) -> str:
        """The panel whose tab this one shares, or itself."""
        return self.hosts[name].spec.within or name if name in self.hosts else name

    def is_open(self, name: str) -> bool:
        return name in self.open_panels()

    def open_panels(self) -> list[str]:
        """Those in front come last."""
        docked = [name for name, dock in self.docks.items() if not dock.isHidden()]
        if self.maximised:
            docked = [name for name in self.docks if name in self._before_maximising["open"]]
        frames = [self._frames[name] for name in (*self._tabs(), *docked)]
        names = [name for frame in frames for name in _members(frame)]
        return sorted(names, key=self.panels_in_view().__contains__)

    def panels_in_view(self) -> list[str]:
        front = None if self._middle.isHidden() else self.centre.currentWidget()
        frames = [frame for name, frame in self._frames.items() if name in self._in_front or frame is front]
        return [name for frame in frames for name in (frame.in_view() if isinstance(frame, Group) else [frame.spec.id])]

    def focused(self) -> str | None:
        widget = QApplication.focusWidget()
        return next((name for name, host in self.hosts.items() if widget and host.isAncestorOf(widget)), None)

    def show(self, name: str) -> Panel:
        host = self.hosts[name]
        self._bring(name)
        name = self.home(name)
        if name != self.maximised and not self.docks.keys().isdisjoint({name, self.maximised}):
            self.unmaximise()
        if dock := self.docks.get(name):
            opens_area = not self._has_room(name)
            dock.show()
            dock.raise_()
            self._in_front -= {other.objectName() for other in self._window.tabifiedDockWidgets(dock)}
            self._in_front.add(name)
            self._expose()
            if opens_area:
                self._share_room([name], Layout.bottom)
        else:
            if name not in self._tabs():
                self.centre.addTab(self._frames[name], self._frames[name].spec.tab_title)
            self.centre.setCurrentWidget(self._frames[name])
        host.set_seen(True)
        assert host.panel is not None
        return host.panel

    def offer(self, name: str) -> None:
        """Show a dock where one is already, so that nothing else changes its size."""
        if self.maximised is None and self._has_room(self.home(name)):
            self.show(name)

    def close(self, name: str) -> None:
        """The panel keeps what it holds, and comes back as it was."""
        self.unmaximise()
        if isinstance(frame := self._frames[name := self.home(name)], Group):
            frame.reset()
        if name in self.docks:
            self.docks[name].hide()
            self._update_titles()
        elif name in self._tabs():
            self.centre.removeTab(self._tabs().index(name))
            self._fill_centre()

    def toggle_maximised(self, name: str) -> None:
        """Give the panel the whole window, or bring the others back. The centre's tabs go together."""
        if self.maximised is not None:
            self.unmaximise()
            return
        if name not in map(self.home, self.panels_in_view()):
            self.show(name)
        name = self.home(name)
        dock, self._before_maximising, self.maximised = self.docks.get(name), self.arrangement(), name
        with self._at_once():
            for other in self.docks.values():
                if other is not dock and not other.isFloating():
                    other.hide()
            self._middle.setVisible(dock is None or dock.isFloating())
        self.maximised_changed.emit()

    def unmaximise(self) -> None:
        if self.maximised is None:
            return
        self.maximised = None
        with self._at_once():
            self._middle.show()
            self._window.restoreState(QByteArray.fromBase64(self._before_maximising["docks"].encode()))
        self.maximised_changed.emit()

    def window_resized(self) -> None:
        self._settling.start()

    def panel_named_by(self, widget: QWidget, point: QPoint) -> str | None:
        """The one whose tab or title is at this point of the widget."""
        if isinstance(widget, QTabBar) and (widget.parent() is self._window or widget is self.centre.tabBar()):
            title = widget.tabText(widget.tabAt(point))
            frame = next((frame for frame in self._frames.values() if frame.spec.tab_title == title), None)
            return None if frame is None else _members(frame)[-1]
        dock = widget.parent() if widget.objectName() == "dockTitle" else widget
        return dock.objectName() if isinstance(dock, QDockWidget) else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.MouseButtonDblClick or not isinstance(event, QMouseEvent):
            return False
        if isinstance(watched, QWidget) and (name := self.panel_named_by(watched, event.position().toPoint())):
            # Later, because the tab bar or title that was clicked goes away.
            QTimer.singleShot(0, self, partial(self.toggle_maximised, name))
            return True
        return False

    def arrange(self, layout: Layout, arrangement: Any = None) -> None:
        """As `arrangement` was when it was taken, if it is one; otherwise as `layout` says."""
        self.unmaximise()
        self._bottom = layout.bottom
        with self._at_once():
            panels = list(dict.fromkeys(self.home(name) for name in layout.panels if name in self.hosts))
            for frame in self._frames.values():
                if isinstance(frame, Group):
                    frame.reset()
            self._place_docks(panels, layout.bottom)
            self._set_tabs(panels)
            with suppress(TypeError, LookupError, AttributeError, ValueError):
                self._restore(arrangement)
        self._fill_centre()
        self.is_arranged = True
        self._settling.start()

    def arrangement(self) -> dict[str, Any]:
        if self.maximised is not None:
            return self._before_maximising
        tabs, docks = self._tabs(), bytes(self._window.saveState().toBase64().data()).decode()
        return {"open": self.open_panels(), "tabs": tabs, "docks": docks}

    def toggle_rearranging(self) -> None:
        self.rearranging = not self.rearranging
        self._update_titles()

    @contextmanager
    def _at_once(self) -> Iterator[None]:
        """Panels that pass through view on the way are not built."""
        started, self._started = self._started, False
        try:
            yield
        finally:
            self._started = started
        self._update_titles()
        self._expose()

    def _restore(self, arrangement: dict[str, Any]) -> None:
        lasting = {name for name, host in self.hosts.items() if host.spec.comes_back or host.panel is not None}
        opened = [name for name in arrangement["open"] if name in lasting]
        if self._window.restoreState(QByteArray.fromBase64(arrangement["docks"].encode())):
            for name, dock in self.docks.items():
                if name not in map(self.home, opened):
                    dock.hide()
            for name in opened:
                self._bring(name)
            tabs = [name for name in arrangement["tabs"] if name in lasting or name in map(self.home, opened)]
            self._set_tabs(list(dict.fromkeys(map(self.home, tabs))))
            for name in [name for name in map(self.home, opened) if name in self._tabs()][-1:]:
                self.centre.setCurrentWidget(self._frames[name])

    def _bring(self, name: str) -> None:
        if isinstance(frame := self._frames[self.home(name)], Group):
            frame.bring(name)

    def _tabs(self) -> list[str]:
        frames = map(self.centre.widget, range(self.centre.count()))
        return [frame.spec.id for frame in frames if isinstance(frame, PanelHost | Group)]

    def _set_tabs(self, panels: Sequence[str]) -> None:
        self.centre.clear()
        for name in panels:
            if name not in self.docks:
                self.centre.addTab(self._frames[name], self._frames[name].spec.tab_title)

    def _fill_centre(self) -> None:
        if not self.centre.count() and "welcome" in self.hosts:
            self._set_tabs(["welcome"])

    def _place_docks(self, panels: Sequence[str], bottom: float) -> None:
        fronts = []
        order = [*(name for name in panels if name in self.docks), *(name for name in self.docks if name not in panels)]
        for area, side in _SIDES.items():
            names = [name for name in order if self.hosts[name].spec.area == area]
            for name in names:
                dock = self.docks[name]
                dock.setFloating(False)
                self._window.addDockWidget(side, dock, Qt.Orientation.Vertical)
                if name != names[0]:
                    self._window.tabifyDockWidget(self.docks[names[0]], dock)
            for name in names:
                self.docks[name].setVisible(name in panels)
            fronts += [name for name in names[:1] if name in panels]
        for name in fronts:
            self.docks[name].raise_()
        self._in_front = set(fronts)
        self._share_room(fronts, bottom)

    def _share_room(self, names: Sequence[str], bottom: float) -> None:
        window = self._window
        for shares, length, way in (
            (_WIDTHS, window.width(), Qt.Orientation.Horizontal),
            (_HEIGHTS | {"bottom": bottom}, window.height(), Qt.Orientation.Vertical),
        ):
            sizes = {name: round(share * length) for name in names if (share := shares.get(self.hosts[name].spec.area))}
            window.resizeDocks([self.docks[name] for name in sizes], list(sizes.values()), way)

    def _keep_room_for_centre(self) -> None:
        """Docks keep their pixels when the window shrinks, or when they were arranged on a larger screen."""
        centre, window = self._middle, self._window
        narrow = centre.width() < _LEAST_CENTRE_WIDTH * window.width()
        if not self.maximised and (narrow or centre.height() < _LEAST_CENTRE_HEIGHT * window.height()):
            self._share_room([name for name in self.panels_in_view() if name in self.docks], self._bottom)

    def _has_room(self, name: str) -> bool:
        """It is open, or would be a tab of one that is. Qt does not tell the tabs of a hidden dock."""
        area = self.hosts[name].spec.area
        docked = (other for other, dock in self.docks.items() if not (dock.isHidden() or dock.isFloating()))
        return not self.docks[name].isHidden() or any(self.hosts[other].spec.area == area for other in docked)

    def _has_open_tab(self, dock: QDockWidget) -> bool:
        return any(not other.isHidden() for other in self._window.tabifiedDockWidgets(dock))

    def _update_titles(self) -> None:
        """A docked panel has just its name, or its tab. The title bar's buttons come with Rearrange Panels."""
        for dock in self.docks.values():
            title = dock.titleBarWidget()
            if self.rearranging or dock.isFloating():
                if title:  # Setting it shows a floating dock anew, which leads back here.
                    dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                    title.deleteLater()
                continue
            tabbed = self._has_open_tab(dock)
            if title is None or isinstance(title, QLabel) == tabbed:
                fresh = QWidget() if tabbed else QLabel(dock.windowTitle())
                fresh.setObjectName("dockTitle")
                fresh.installEventFilter(self)
                dock.setTitleBarWidget(fresh)
                if title:
                    title.deleteLater()
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            bar.setElideMode(Qt.TextElideMode.ElideNone)
            bar.setUsesScrollButtons(True)
            bar.installEventFilter(self)

    def _dock_shown(self, name: str, shown: bool) -> None:
        (self._in_front.add if shown else self._in_front.discard)(name)
        if self._started:
            self._update_titles()
            self._expose()

    def _expose(self) -> None:
        in_view = self.panels_in_view()
        for name, host in self.hosts.items() if self._started else ():
            host.set_seen(name in in_view)
