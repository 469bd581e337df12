"""Opening projects for the user, and writing to their file what is changed in the window."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMainWindow

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.projects import (
    ChangedOnDisk,
    Key,
    Preferences,
    Project,
    Recent,
    Settings,
    as_changes,
    exists,
    holds_samples,
    is_project,
    missing_files,
    namesake,
    read_project,
    relocated,
    save_changes,
    trust,
    with_settings,
    without_strays,
    writable_sample,
    written_path,
)
from ruyi.engine.views.sessions import Session, is_unrelated, keeping_dropped, would_join
from ruyi.engine.views.state import Changes, Store
from ruyi.widgets.file_dialogs import ask_file, ask_folder
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.parts.text import QT_TRANSLATE_NOOP, sentence
from ruyi.widgets.services.controller import Controller
from ruyi.widgets.services.memory import Memory
from ruyi.widgets.services.worker import Worker

SAMPLES = {
    "signs": QT_TRANSLATE_NOOP("Samples", "Road Signs"),
    "signs-broken": QT_TRANSLATE_NOOP("Samples", "Road Signs, Broken"),
    "digits": QT_TRANSLATE_NOOP("Samples", "Digits"),
    "gesture": QT_TRANSLATE_NOOP("Samples", "Gestures"),
}


class Projects(QObject):
    recent_changed = Signal()

    def __init__(
        self,
        store: Store,
        worker: Worker,
        controller: Controller,
        memory: Memory,
        preferences: Preferences,
        window: QMainWindow,
    ) -> None:
        super().__init__(window)
        self.incomplete: Project | None = None
        """The project that is open, or failed to open, if files that it names are `missing`."""
        self.missing: tuple[Path, ...] = ()
        self._store, self._worker, self._controller, self._memory = store, worker, controller, memory
        self._preferences, self._window = preferences, window
        self._attempt: Path | None = None
        """The project file that was last asked for, until something opens."""
        self._asked_for: Sequence[Path] = ()
        """Likewise, whatever was last asked for."""
        self._listed: Recent | None = None
        store.subscribe(self._follow, "session", "failure")

    @property
    def current(self) -> Project | None:
        return self._store.state.session.project if self._store.state.session else None

    def open(self, paths: Sequence[Path]) -> None:
        """A project or loose files. Unsaved work may stop another project from taking this one's place."""
        self._attempt = next((path for path in paths if is_project(path)), None)
        if self._attempt is None or self._memory.may_close():
            self._asked_for, session = paths, self._store.state.outermost.session
            if session is not None and would_join(session, paths):
                self._open_or_compare(session, paths[0])
            elif len(paths) > 1 and self._attempt is None:
                self._open_some(paths, without_strays)
            else:
                self._controller.open_paths(paths)

    def use_samples(self, paths: Sequence[Path], *, adding: bool = False) -> None:
        if adding and (project := self.current):
            paths = list(dict.fromkeys(path.absolute() for path in (*(project.samples or project.calibration), *paths)))
        self._open_some(paths, lambda paths: list(filter(holds_samples, paths)), as_samples=True)

    def _open_some(
        self, paths: Sequence[Path], choose: Callable[[Sequence[Path]], list[Path]], *, as_samples: bool = False
    ) -> None:
        """The other files, such as a stray `.json`, are left out and named."""

        def use(chosen: list[Path]) -> None:
            self._controller.open_paths(chosen or paths, as_samples=as_samples and bool(chosen))
            if chosen and (others := [path.name for path in paths if path not in chosen]):
                self._controller.noted.emit(self.tr("Not samples, so left out: {0}").format(", ".join(others)))

        self._worker.submit("open", self.tr("Opening"), lambda _: choose(paths), use)

    def _open_or_compare(self, session: Session, path: Path) -> None:
        def compare() -> None:
            self._controller.open_paths([path])

        def open_alone() -> None:
            if self._memory.may_close():
                self._controller.close()
                self.open([path])

        def decide(unrelated: bool) -> None:
            if not unrelated:
                compare()
                return
            text = self.tr("{0} has no layers in common with {1}. Open it by itself, or compare the two?")
            answers = (self.tr("&Open"), open_alone), (self.tr("Co&mpare"), compare)
            ask(
                self._window,
                self.tr("Open or Compare?"),
                text.format(path.name, session.reference.model.name),
                *answers,
            )

        # Opening says what is wrong with a file that cannot be read.
        self._worker.submit(
            "open", self.tr("Opening"), lambda _: is_unrelated(session, path), decide, lambda _: compare()
        )

    def open_project(self, project: Project) -> None:
        self._attempt, self._asked_for = project.file, [project.file] if project.file else ()
        self._controller.open_project(project)

    def open_sample(self, name: str) -> None:
        self._worker.submit(
            "open", self.tr("Copying the sample"), lambda _: writable_sample(name), lambda copy: self.open([copy])
        )

    def open_recent(self, entry: Recent) -> None:
        if exists(entry.paths[0]):
            if not is_project(entry.paths[0]):
                # One loose model would join what is open.
                if not self._memory.may_close():
                    return
                self._controller.close()
            self.open([path for path in entry.paths if exists(path)])
            return
        text = self.tr("{0} has been moved or deleted. It was here:\n\n{1}").format(entry.name, entry.paths[0])
        locate = self.tr("&Locate…"), lambda: self._find_moved(entry)
        ask(
            self._window, self.tr("Not Found"), text, locate, (self.tr("&Remove from List"), lambda: self.forget(entry))
        )

    def forget(self, entry: Recent) -> None:
        self._preferences.forget(entry)
        self.recent_changed.emit()

    def reload(self) -> None:
        """With nothing open, it tries again what failed to open."""
        if self.current is not None:
            self._attempt = self.current.file
            self._controller.reload()
        elif self._asked_for:
            self._controller.open_paths(self._asked_for)

    def close(self) -> None:
        if self._memory.may_close():
            self._attempt, self._asked_for = None, ()
            self._controller.close()

    def change(self, settings: Settings, project: Project | None = None) -> None:
        """Save these settings in the chosen configuration, and open the project with them."""
        if (project := project or self.current) is None or not settings:
            return
        if project.file is not None:
            self._save(project, as_changes(project, settings))
            return
        try:
            self.open_project(with_settings(project, settings))
        except RuyiError as error:
            self._fail(error)

    def choose_target(self, target: str) -> None:
        project = self.current
        if project and project.file and not project.candidate and (project.calibration or project.config):
            self.change({("mapper", "target"): target})
        else:  # The candidate is not the mapper's, so this build is only a trial.
            self._controller.map(target)

    def choose_configuration(self, name: str) -> None:
        if (project := self.current) and project.file and name != project.configuration:
            self._save(project, {("configuration",): name or None})

    def add_configuration(self, name: str) -> None:
        """It starts as the project's own settings."""
        if (project := self.current) is None or not name:
            return
        if name in project.configurations:
            self._fail(RuyiError(f"there is a configuration '{name}' already", "Choose another name.", project.file))
        else:
            self._save(project, {("configurations", name): {}, ("configuration",): name})

    def remove_configuration(self) -> None:
        if (project := self.current) and project.configuration:
            self._save(project, {("configuration",): None, ("configurations", project.configuration): None})

    def locate(self, missing: Path) -> None:
        if (project := self.incomplete) is None:
            return

        def use(found: Path) -> None:
            self.change(relocated(project, missing, found), project)

        def browse() -> None:
            title, start = self.tr("Locate {0}").format(missing.name), project.folder
            if chosen := (ask_file if missing.suffix else ask_folder)(self._window, title, start):
                use(chosen)

        def offer(guess: Path | None) -> None:
            if guess is None:
                browse()
                return
            text = self.tr("The project's folder holds {0}. Is that the one?").format(
                written_path(guess, project.folder)
            )
            answers = (self.tr("&Use It"), lambda: use(guess)), (self.tr("Choose &Another…"), browse)
            ask(self._window, self.tr("Locate"), text, *answers)

        self._worker.submit("locate", self.tr("Searching"), lambda _: namesake(project, missing), offer)

    def ask_trust(self, folder: Path) -> None:
        def agreed() -> None:
            trust(folder)
            self.reload()

        text = self.tr("Code in this folder will be able to do anything that you can on this computer:\n\n{0}")
        ask(self._window, self.tr("Trust This Project?"), text.format(folder.absolute()), (self.tr("&Trust"), agreed))

    def _save(self, project: Project, changes: Mapping[Key, Any], *, merge: bool = False) -> None:
        try:
            changed = save_changes(project, changes, merge=merge)
        except ChangedOnDisk as conflict:
            text = self.tr(
                "{0} has changed on disk since this window read it.\n\n"
                "Merge keeps those changes, and sets only what you changed here. Reload drops your change."
            )
            answers = (
                (self.tr("&Merge"), lambda: self._save(project, changes, merge=True)),
                (self.tr("&Reload"), self.reload),
            )
            ask(self._window, self.tr("Changed on Disk"), text.format(conflict.path), *answers)
            return
        except RuyiError as error:
            self._fail(error)
            return
        if changed.unsaved:
            self._window.statusBar().showMessage(sentence(changed.problems[-1].message), 15000)
        self.open_project(keeping_dropped(changed, project, changes))

    def _fail(self, error: RuyiError) -> None:
        self._store.update(failure=error)

    def _find_moved(self, entry: Recent) -> None:
        chosen = ask_file(self._window, self.tr("Locate {0}").format(entry.paths[0].name), Path())
        if chosen:
            self.forget(entry)
            self.open([chosen, *(path for path in entry.paths[1:] if exists(path))])

    def _follow(self, changed: Changes) -> None:
        project = self.current
        if "session" in changed and project is not None:
            self._attempt, self._asked_for = None, ()
            if (entry := Recent.of(project)) != self._listed and entry.paths:
                self._listed = entry
                self._preferences.remember(entry)
                self.recent_changed.emit()
        if self._attempt is not None and self._store.state.failure is not None:
            with suppress(RuyiError):
                project = read_project(self._attempt)
        self.missing = missing_files(project) if project and project.file else ()
        self.incomplete = project if self.missing else None
