"""Reaching, closing and floating panels, by keyboard and by mouse."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QTabBar, QToolButton, QWidget

from ruyi.widgets.panel import PanelSpec
from ruyi.widgets.panels.table import MANUAL_PAGES
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.services.actions import Command
from ruyi.widgets.shell.docking import Docking
from ruyi.widgets.workbench import Workbench

_NUMBERED = ("overview", "graph", "detections", "project", "layers", "blob", "node", "comparison", "problems", "editor")
_AREAS = ("left", "left-lower", "centre", "right", "right-lower", "bottom")


class Navigation(QObject):
    def __init__(self, bench: Workbench, docking: Docking) -> None:
        super().__init__(bench.window)
        self._bench, self._docking = bench, docking
        bench.actions.add(*self._commands())
        bench.window.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        bench.window.customContextMenuRequested.connect(self._offer_menu)
        more = QToolButton(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setText(self.tr("Panels"))
        more.setObjectName("morePanels")
        more.setToolTip(tooltip(self.tr("Open another panel")))
        more.setMenu(bench.actions.submenu("view/panels"))
        docking.centre.setCornerWidget(more)
        docking.maximised_changed.connect(self._follow_maximised)

    def go_to(self, name: str) -> None:
        panel = self._bench.show_panel(name)
        panel.activateWindow()
        self._focus(name, panel)

    def open_manual(self, page: str) -> None:
        from ruyi.widgets.shell.manual import Manual

        self._bench.service(Manual).open_page(page)

    def keep_focus_in_a_panel(self) -> None:
        """When the panel with the keyboard leaves, Qt hands it to the next widget: the Panels button or a tab bar."""
        docking = self._docking
        is_lost = docking.centre.cornerWidget().hasFocus() or isinstance(QApplication.focusWidget(), QTabBar)
        if is_lost and (name := self._current()) and docking.hosts[name].panel:
            self._focus(name, self._bench.show_panel(name))

    def _focus(self, name: str, panel: QWidget) -> None:
        proxy = panel.focusProxy()
        inside = (child for child in panel.findChildren(QWidget) if _takes_keys(child))
        usable = proxy if proxy and proxy.isVisible() and proxy.isEnabled() else None
        target = usable or next(inside, self._docking.hosts[name])
        target.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _commands(self) -> list[Command]:
        docking = self._docking
        keys = {name: (f"Alt+{number}",) for number, name in enumerate(_NUMBERED)}
        numbered = [docking.hosts[name].spec for name in keys if name in docking.hosts]
        rest = (host.spec for name, host in docking.hosts.items() if name not in keys)
        specs = [*numbered, *sorted(rest, key=lambda spec: spec.tab_title)]

        def place(spec: PanelSpec) -> str:
            """One that is part of another, or opens with a file, is found in the command palette alone."""
            if spec.within or (spec.group_title and not spec.comes_back):
                return ""
            return "view/panels/numbered" if spec.id in keys else "view/panels/others"

        # fmt: off
        return [
            *(Command(f"panel.{spec.id}", spec.tab_title if place(spec) else spec.shown_title,
                      partial(self.go_to, spec.id), place(spec), keys.get(spec.id, ())) for spec in specs),
            Command("view.next-panel", self.tr("&Next Panel"), partial(self._cycle, 1), "view/move", ("F6",)),
            Command("view.previous-panel", self.tr("Previous Panel"), partial(self._cycle, -1), "view/move",
                    ("Shift+F6",)),
            Command("view.next-tab", self.tr("Next &Tab"), partial(self._turn, 1), "view/move", ("Ctrl+PgDown",)),
            Command("view.previous-tab", self.tr("Previous Tab"), partial(self._turn, -1), "view/move",
                    ("Ctrl+PgUp",)),
            Command("view.maximise", self.tr("&Maximise Panel"), self._maximise, "view/move", ("F11", "Ctrl+Shift+M"),
                    "arrow-expand-all", checked=lambda _: docking.maximised is not None),
            Command("help.manual", self.tr("&Manual"), partial(self.open_manual, "window"), "help/manual",
                    icon="book-open-outline"),
            Command("help.tutorial", self.tr("&Tutorial"), partial(self.open_manual, "tutorial"), "help/manual"),
            Command("help.panel", self.tr("Help on This &Panel"), lambda: self._help_on(self._current()), "help/manual",
                    ("Shift+F1",)),
            Command("view.close-panel", self.tr("&Close Panel"), self._close, "view/move", ("Ctrl+F4",)),
            Command("view.rearrange", self.tr("Re&arrange Panels"), docking.toggle_rearranging, "view/move",
                    checked=lambda _: docking.rearranging),
        ]
        # fmt: on

    def _current(self) -> str | None:
        """The panel with the keyboard; failing that, the centre's."""
        docking = self._docking
        return docking.focused() or next(
            (name for name in docking.panels_in_view() if docking.home(name) not in docking.docks), None
        )

    def _cycle(self, step: int) -> None:
        docking = self._docking
        names = sorted(docking.panels_in_view(), key=lambda name: _AREAS.index(docking.hosts[name].spec.area))
        if names:
            now = self._current()
            self.go_to(names[(names.index(now) + step) % len(names) if now in names else 0])

    def _turn(self, step: int) -> None:
        """Among the tabs of the panel that has the keyboard."""
        docking, now = self._docking, self._current()
        if now is None:
            return
        tabs = docking.arrangement()["tabs"]
        names = [name for tab in tabs for name in docking.hosts if docking.home(name) == tab and docking.is_open(name)]
        if dock := docking.docks.get(docking.home(now)):
            now = docking.home(now)
            group = [dock, *self._bench.window.tabifiedDockWidgets(dock)]
            names = [name for name, other in docking.docks.items() if other in group and docking.is_open(name)]
        if now in names:
            self.go_to(names[(names.index(now) + step) % len(names)])

    def _maximise(self) -> None:
        if name := self._docking.maximised or self._current():
            self._docking.toggle_maximised(name)

    def _follow_maximised(self) -> None:
        self._bench.actions.outdated.emit()
        docking = self._docking
        if name := next((name for name in docking.panels_in_view() if docking.home(name) == docking.maximised), None):
            self._focus(name, self._bench.show_panel(name))

    def _help_on(self, name: str | None) -> None:
        self.open_manual(MANUAL_PAGES.get(name or "", "window"))

    def _close(self) -> None:
        if name := self._current():
            self._docking.close(name)

    def _offer_menu(self, point: QPoint) -> None:
        if (name := self._panel_named_at(point)) is None:
            return
        menu = QMenu(self._bench.window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        title = self.tr("&Restore") if self._docking.maximised else self.tr("&Maximise")
        menu.addAction(title, lambda: self._docking.toggle_maximised(name))
        menu.addAction(self.tr("&Help"), lambda: self._help_on(name))
        menu.addAction(self.tr("&Close"), lambda: self._docking.close(name))
        if dock := self._docking.docks.get(self._docking.home(name)):
            menu.addAction(self.tr("&Float"), lambda: dock.setFloating(True))
        menu.addSeparator()
        menu.addMenu(self._bench.actions.submenu("view/panels"))
        menu.addActions([self._bench.actions["view.rearrange"], self._bench.actions["view.reset"]])
        menu.popup(self._bench.window.mapToGlobal(point))

    def _panel_named_at(self, point: QPoint) -> str | None:
        window = self._bench.window
        child = window.childAt(point)
        return self._docking.panel_named_by(child, child.mapFrom(window, point)) if child else None


def _takes_keys(widget: QWidget) -> bool:
    return widget.isVisible() and widget.isEnabled() and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
