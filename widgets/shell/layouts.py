"""Arrangements of the panels: a few for the usual jobs, and the user's own."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ruyi.engine.views.state import Changes
from ruyi.widgets.parts.dialogs import ask_name
from ruyi.widgets.parts.text import QT_TRANSLATE_NOOP, translate
from ruyi.widgets.services.actions import Command, menu_text
from ruyi.widgets.shell.docking import Docking, Layout
from ruyi.widgets.workbench import Workbench

DEFAULT = "compare"
LAYOUTS = {
    DEFAULT: Layout(
        QT_TRANSLATE_NOOP("Layouts", "Compare"),
        ("overview", "graph", "detections", "project", "layers", "blob", "node", "comparison", "findings", "problems"),
    ),
    "debug": Layout(
        QT_TRANSLATE_NOOP("Layouts", "Debug"),
        ("graph", "layers", "blob", "node", "breakpoints", "watches", "arithmetic", "console"),
    ),
    "tune": Layout(
        QT_TRANSLATE_NOOP("Layouts", "Tune"),
        ("graph", "history", "layers", "whatif", "tuning", "findings", "comparison"),
        bottom=0.33,
    ),
    "detect": Layout(QT_TRANSLATE_NOOP("Layouts", "Detect"), ("detections", "evaluation", "graph", "project")),
    "deploy": Layout(QT_TRANSLATE_NOOP("Layouts", "Deploy"), ("memory", "graph", "project", "layers")),
    "edit": Layout(
        QT_TRANSLATE_NOOP("Layouts", "Edit"), ("editor", "graph", "project", "problems", "output", "console")
    ),
}
_WELCOME = Layout("", ("welcome",))
_OWN = "own:"


class Layouts(QObject):
    """Each project remembers which layout it is in, and how each was left. With nothing open there is the welcome."""

    changed = Signal()

    def __init__(self, bench: Workbench, docking: Docking) -> None:
        super().__init__(bench.window)
        self.current = DEFAULT
        self.welcoming = False
        self._bench, self._docking = bench, docking
        self._left_as: dict[str, Any] = {}
        self._had_session = False
        self._models: set[Path] = set()
        self._opened: object = None
        self.changed.connect(bench.actions.outdated)
        bench.actions.add(*self._commands())
        self._list_own()
        bench.memory.keep("layout", self._save, self._restore)
        bench.store.subscribe(self._follow, "session")

    def welcome(self) -> None:
        if "welcome" in self._docking.hosts:
            self._note()
            self.welcoming = True
            self._docking.arrange(_WELCOME)
            self.changed.emit()

    def choose(self, name: str) -> None:
        self._note()
        self._show(name)

    def reset(self) -> None:
        self._left_as.pop(self.current, None)
        self._show(self.current)

    def save_as(self, title: str) -> None:
        if title:
            self._note()
            self._bench.preferences.set_entry("layouts", title, self._docking.arrangement())
            self._left_as.pop(_OWN + title, None)
            self.current, self.welcoming = _OWN + title, False
            self._list_own()
            self.changed.emit()

    def _delete(self) -> None:
        self._bench.preferences.set_entry("layouts", self.current.removeprefix(_OWN), None)
        self._left_as.pop(self.current, None)
        self._show(DEFAULT)
        self._list_own()

    @property
    def _own(self) -> dict[str, Any]:
        return self._bench.preferences.get("layouts", {})

    def _show(self, name: str) -> None:
        own = self._own.get(name.removeprefix(_OWN)) if name.startswith(_OWN) else None
        self.current, self.welcoming = name if own or name in LAYOUTS else DEFAULT, False
        layout = LAYOUTS.get(self.current, LAYOUTS[DEFAULT])
        if self.current == DEFAULT:
            # A panel that no layout knows is where its own description puts it.
            known = {panel for each in LAYOUTS.values() for panel in each.panels}
            rest = [name for name, host in self._docking.hosts.items() if host.spec.open and name not in known]
            layout = Layout(layout.title, (*layout.panels, *rest))
        self._docking.arrange(layout, self._left_as.get(self.current) or own)
        self.changed.emit()

    def _note(self) -> None:
        if not self.welcoming and self._docking.is_arranged:
            self._left_as[self.current] = self._docking.arrangement()

    def _save(self) -> dict[str, Any]:
        self._note()
        return {"current": self.current, "left_as": self._left_as}

    def _restore(self, value: dict[str, Any] | None) -> None:
        if value is not None:
            self._left_as = dict(value["left_as"])
            self._leave_for(str(value["current"]))
        elif self.welcoming:
            self.current, self._left_as = DEFAULT, {}
        elif self._models and self._models.isdisjoint(self._open_models()):
            # The panels that are open were for the project before, and some still show its files.
            self._left_as = {}
            self._show(self.current if self.current.startswith(_OWN) else DEFAULT)

    def _open_models(self) -> set[Path]:
        """Loose files that gain a partner, or become a project, keep one of these."""
        project = self._bench.projects.current
        paths = (project.reference, project.candidate, project.config) if project else ()
        return {path.resolve() for path in paths if path}

    def _leave_for(self, name: str) -> None:
        """Panels that were asked for from the welcome page stay."""
        asked = self._docking.open_panels() if self.welcoming else []
        self._show(name)
        for panel in asked:
            if panel not in ("welcome", "problems"):
                self._docking.show(panel)

    def _follow(self, _: Changes) -> None:
        has_session = self._bench.state.session is not None
        if has_session and self.welcoming:
            self._leave_for(self.current)
        elif self._had_session and not has_session:
            self.welcome()
        self._had_session, self._models = has_session, self._open_models()
        self._lead_with_the_answer()

    def _lead_with_the_answer(self) -> None:
        """A pair opens on its verdict, and a model by itself on its graph. Another candidate leaves the view alone."""
        session = self._bench.state.outermost.session
        is_pair = session is not None and (session.candidate is not None or session.needs_mapping)
        before, self._opened = self._opened, session and (session.reference.model.path, is_pair)
        if session is None or self._opened == before or self.current != DEFAULT or not self._docking.is_arranged:
            return
        if self._docking.is_open("graph"):  # It brings commands, which the menus need while it is behind the Overview.
            self._docking.hosts["graph"].build()
        in_view = self._docking.panels_in_view()
        if is_pair and ("graph" in in_view or "detections" in in_view):
            self._docking.show("overview")
        elif not is_pair and "overview" in in_view:
            self._docking.show("graph")

    def _command(self, name: str, title: str, menu: str, *keys: str) -> Command:
        def chosen(_: object) -> bool:
            return self.current == name and not self.welcoming

        return Command(f"layout.{name}", title, partial(self.choose, name), menu, keys, checked=chosen)

    def _list_own(self) -> None:
        commands = [self._command(_OWN + title, menu_text(title), "view/layouts/own") for title in self._own]
        self._bench.actions.replace_group("view/layouts/own", commands)

    def _commands(self) -> list[Command]:
        def ask_title() -> None:
            ask_name(self._bench.window, self.tr("Save Layout"), self.tr("Name, for all projects:"), self.save_as)

        usual = [
            self._command(name, translate("Layouts", layout.title), "view/layouts/usual", f"Ctrl+{number}")
            for number, (name, layout) in enumerate(LAYOUTS.items(), 1)
        ]
        # fmt: off
        return [
            *usual,
            Command("view.save-layout", self.tr("&Save Layout As…"), ask_title, "view/layouts/last"),
            Command("view.delete-layout", self.tr("&Delete This Layout"), self._delete, "view/layouts/last",
                    enabled=lambda _: self.current.startswith(_OWN)),
            Command("view.reset", self.tr("&Reset This Layout"), self.reset, "view/layouts/last"),
        ]
        # fmt: on
