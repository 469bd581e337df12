"""What a panel is given: the state to follow, the worker, the commands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtWidgets import QMainWindow

from ruyi.engine.views.projects import Preferences
from ruyi.engine.views.state import State, Store
from ruyi.widgets.parts.theme import Theme, load_theme
from ruyi.widgets.services.actions import ActionTable
from ruyi.widgets.services.analyses import Analyses
from ruyi.widgets.services.candidates import Candidates
from ruyi.widgets.services.controller import Controller
from ruyi.widgets.services.file_opener import FileOpener
from ruyi.widgets.services.freshness import Freshness
from ruyi.widgets.services.io_thread import IoThread
from ruyi.widgets.services.memory import Memory
from ruyi.widgets.services.projects import Projects
from ruyi.widgets.services.worker import Worker

Service = TypeVar("Service")


@dataclass(frozen=True)
class Workbench:
    """Panels never call each other: they change the state, and follow it."""

    store: Store
    worker: Worker
    controller: Controller
    actions: ActionTable
    window: QMainWindow
    """A parent for dialogs, and the status bar's owner."""
    show_panel: Callable[[str], Any]
    """Brings a panel to the front by its id, and returns it."""
    memory: Memory
    open_file: FileOpener
    """Call it with a path and perhaps a line."""
    is_panel_open: Callable[[str], bool]
    preferences: Preferences
    projects: Projects
    freshness: Freshness
    io: IoThread
    analyses: Analyses
    candidates: Candidates
    offer_panel: Callable[[str], object]
    """Brings a panel to the front only if that takes no room from the others."""
    _services: dict[object, Any] = field(default_factory=dict)

    def service(self, make: Callable[["Workbench"], Service]) -> Service:
        """The window's one object of this class, made on first use: for what outlasts a panel, or several share."""
        if make not in self._services:
            self._services[make] = make(self)
        found: Service = self._services[make]
        return found

    @property
    def state(self) -> State:
        return self.store.state

    @property
    def theme(self) -> Theme:
        return load_theme(self.store.state.theme)
