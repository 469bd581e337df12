"""The commands for what is the user's taste rather than a project's: theme, language, a place on the desktop."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from ruyi.engine.views.projects import Preferences
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.parts.language import LANGUAGES
from ruyi.widgets.parts.theme import THEMES
from ruyi.widgets.services.actions import Command
from ruyi.widgets.shell.desktop import install_desktop_entry
from ruyi.widgets.workbench import Workbench


def preferred_theme(preferences: Preferences) -> str:
    if (chosen := preferences.get("theme", "")) in THEMES:
        return chosen
    return "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"


class Appearance(QObject):
    def __init__(self, bench: Workbench, restart: Callable[[], object]) -> None:
        super().__init__(bench.window)
        self._bench, self._restart = bench, restart
        themes = {"": self.tr("As the &System"), "light": self.tr("&Light"), "dark": self.tr("&Dark")}
        self._offer("theme", themes, self._set_theme)
        self._offer("language", {"": self.tr("As the &System"), **LANGUAGES}, self._set_language)
        if sys.platform == "linux":
            title = self.tr("Add Ruyi to the Applications &Menu")
            bench.actions.add(Command("tools.desktop", title, self._add_to_desktop, "tools/last"))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_preference)

    def _offer(self, key: str, titles: dict[str, str], choose: Callable[[str], None]) -> None:
        def is_chosen(value: str, _: object) -> bool:
            return self._bench.preferences.get(key, "") == value

        for value, title in titles.items():
            name, run = f"{key}.{value or 'system'}", partial(choose, value)
            self._bench.actions.add(Command(name, title, run, f"view/{key}/all", checked=partial(is_chosen, value)))

    def _set_theme(self, name: str) -> None:
        self._bench.preferences.set("theme", name)
        self._follow_preference()

    def _follow_preference(self) -> None:
        self._bench.store.update(theme=preferred_theme(self._bench.preferences))

    def _set_language(self, code: str) -> None:
        if code != self._bench.preferences.get("language", ""):
            self._bench.preferences.set("language", code)
            text = self.tr("The language changes when the window next opens.")
            reopen = self.tr("&Reopen Now"), self._restart
            ask(self._bench.window, self.tr("Language"), text, reopen, decline=self.tr("&Later"))

    def _add_to_desktop(self) -> None:
        text = self.tr("Ruyi is in the applications menu. To take it out, delete this file:\n\n{0}")
        ask(self._bench.window, self.tr("Applications Menu"), text.format(install_desktop_entry()))
