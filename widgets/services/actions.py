"""Each command is declared once. Menus, the toolbar and shortcuts are made from the declarations."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QToolButton

from ruyi.engine.views.state import State
from ruyi.widgets.parts.text import tooltip
from ruyi.widgets.parts.theme import Theme


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    """Already translated."""
    run: Callable[[], object]
    menu: str = ""
    """A menu and a group in it, as in `debug/step`. Groups are set apart by separators; `last` stays at the end.

    A submenu comes between the two, as in `view/layouts/own`.
    """
    shortcuts: tuple[str, ...] = ()
    icon: str = ""
    toolbar: str = ""
    """The toolbar button's text, if it has one."""
    enabled: Callable[[State], object] = lambda state: True
    checked: Callable[[State], bool] | None = None


_EXPORTS = ("file/export", "file/blob", "file/graph", "file/firmware")
"""These groups share a submenu, or File would be taller than a small screen."""


def _place(command: Command) -> str:
    return command.menu.replace("/", "/exports/") if command.menu in _EXPORTS else command.menu


def menu_text(name: str) -> str:
    """For a title with a name in it, where & would mark a mnemonic."""
    return name.replace("&", "&&").replace("\t", " ")


def without_mnemonic(title: str) -> str:
    """Chinese titles have theirs at the end, as in 文件(&F)."""
    return re.sub(r"\(&\w\)|&(.)", lambda found: found[1] or "", title)


class ActionTable(QObject):
    outdated = Signal()
    """Some action needs to `follow` the state again."""

    def __init__(self, window: QMainWindow, toolbar: QToolBar) -> None:
        super().__init__(window)
        self._window = window
        self._toolbar = toolbar
        self._toolbar_end = toolbar.addSeparator()
        self._toolbar_group = ""
        self._entries: dict[str, tuple[Command, QAction]] = {}
        self._groups: dict[str, tuple[QAction, QAction]] = {}
        self._theme: Theme | None = None
        titles = {
            "file": self.tr("&File"),
            "edit": self.tr("&Edit"),
            "view": self.tr("&View"),
            "build": self.tr("&Build"),
            "debug": self.tr("&Debug"),
            "tools": self.tr("&Tools"),
            "help": self.tr("&Help"),
        }
        self._menus = {name: window.menuBar().addMenu(title) for name, title in titles.items()}
        for place in ("edit/undo", "edit/text"):  # First, as in every program, though the editor adds them late.
            self._group(place)
        for menu in self._menus.values():
            menu.menuAction().setVisible(False)
        self._submenus = {
            "file/recent": ("file/open", self.tr("Rec&ent Projects")),
            "file/examples": ("file/open", self.tr("S&ample Projects")),
            "file/exports": ("file/export", self.tr("E&xport")),
            "view/panels": ("view/window", self.tr("Pan&els")),
            "view/layouts": ("view/window", self.tr("&Layout")),
            "view/theme": ("view/last", self.tr("T&heme")),
            "view/language": ("view/last", self.tr("Lan&guage")),
            "build/configurations": ("build/configuration", self.tr("Con&figuration")),
        }

    def __getitem__(self, command: str) -> QAction:
        return self._entries[command][1]

    @property
    def commands(self) -> list[Command]:
        return [command for command, _ in self._entries.values()]

    def add(self, *commands: Command) -> None:
        for command in commands:
            self._refuse_clash(command)
            action = QAction(command.title, self._window, checkable=command.checked is not None)
            action.setShortcuts([QKeySequence(keys) for keys in command.shortcuts])
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            name = self.plain_title(command).rstrip("…")
            action.setIconText(name)
            action.setToolTip(tooltip(f"{name} ({keys})" if keys else name))
            action.triggered.connect(lambda _=False, run=command.run: run())
            if command.checked:
                # Qt flips the tick by itself, even if the state then stays as it is.
                action.triggered.connect(self.outdated)
            self._entries[command.id] = command, action
            self._window.addAction(action)
            self._set_icon(command, action)
            if command.menu:
                self._add_to_menu(_place(command), action)
            if command.toolbar:
                self._add_to_toolbar(command, action)
        self.outdated.emit()

    def replace_group(self, place: str, commands: Sequence[Command]) -> None:
        """For a list that changes, such as the recent projects."""
        for command, action in list(self._entries.values()):
            if command.menu == place:
                del self._entries[command.id]
                self._window.removeAction(action)
                self.submenu(place.rpartition("/")[0]).removeAction(action)
                action.deleteLater()
        self._group(place)
        self.add(*commands)
        menu = self.submenu(place.rpartition("/")[0])
        menu.setEnabled(not all(action.isSeparator() for action in menu.actions()))

    def submenu(self, name: str) -> QMenu:
        if name not in self._menus:
            place, title = self._submenus[name]
            self._menus[name] = QMenu(title, self._window)
            self._add_to_menu(place, self._menus[name].menuAction())
        return self._menus[name]

    def plain_title(self, command: Command) -> str:
        return without_mnemonic(command.title)

    def menu_path(self, command: Command) -> str:
        names = dict.fromkeys((command.menu.partition("/")[0], _place(command).rpartition("/")[0]))
        return " › ".join(without_mnemonic(self._menus[name].title()) for name in names if name)

    def button(self, command: str) -> QToolButton:
        """For a panel's own row of tools."""
        button = QToolButton(autoRaise=True)
        button.setDefaultAction(self[command])
        return button

    def context_menu(self, *groups: str) -> QMenu:
        """The commands of these menu groups, whoever declared them."""
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for group in groups:
            menu.addActions([action for command, action in self._entries.values() if command.menu == group])
            menu.addSeparator()
        return menu

    def possible_menu(self, groups: Sequence[str], more: Sequence[str]) -> QMenu:
        """As `context_menu`, with only what can be done now, and the groups in `more` in a submenu."""
        menu, rest = self.context_menu(*groups), self.context_menu(*more)
        rest.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        rest.setParent(menu, rest.windowFlags())
        rest.setTitle(self.tr("&More"))
        for each in (menu, rest):
            for action in each.actions():
                if not action.isEnabled():
                    each.removeAction(action)
        menu.addMenu(rest)
        return menu

    def follow(self, state: State) -> None:
        for command, action in self._entries.values():
            if (enabled := bool(command.enabled(state))) != action.isEnabled():
                action.setEnabled(enabled)
            if command.checked:
                action.setChecked(command.checked(state))

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        for command, action in self._entries.values():
            self._set_icon(command, action)

    def _set_icon(self, command: Command, action: QAction) -> None:
        if command.icon and self._theme:
            action.setIcon(self._theme.icon(command.icon))

    def _refuse_clash(self, command: Command) -> None:
        """Qt would quietly ignore both owners of a shortcut."""
        keys = [QKeySequence(keys) for keys in command.shortcuts]
        for other, action in self._entries.values():
            if other.id == command.id or any(taken in keys for taken in action.shortcuts()):
                raise ValueError(f"command {command.id} has the id or a shortcut of {other.id}")

    def _add_to_menu(self, place: str, action: QAction) -> None:
        menu, end = self._group(place)
        menu.menuAction().setVisible(True)
        menu.insertAction(end, action)

    def _group(self, place: str) -> tuple[QMenu, QAction]:
        """Its menu and its end. Each group lies between two separators, which Qt merges with their neighbours."""
        name = place.rpartition("/")[0] or place
        menu = self.submenu(name)
        if place not in self._groups:
            last = self._groups.get(f"{name}/last")
            start, end = (menu.insertSeparator(last[0]) if last else menu.addSeparator() for _ in range(2))
            self._groups[place] = start, end
        return menu, self._groups[place][1]

    def _add_to_toolbar(self, command: Command, action: QAction) -> None:
        menu = command.menu.partition("/")[0]
        if self._toolbar_group not in ("", menu):
            self._toolbar.insertSeparator(self._toolbar_end)
        self._toolbar_group = menu
        action.setIconText(command.toolbar)
        self._toolbar.insertAction(self._toolbar_end, action)
