"""The commands that make, open, configure and close projects."""

from functools import partial

from PySide6.QtCore import QObject

from ruyi.engine.views.projects import MODEL_SUFFIXES
from ruyi.engine.views.state import Changes, State
from ruyi.widgets.file_dialogs import ask_files, ask_files_or_folders, ask_folder, starting_folder
from ruyi.widgets.forms.input_sizes import InputSizesDialog, sizeable_model
from ruyi.widgets.parts.dialogs import ask, ask_name
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command, menu_text
from ruyi.widgets.services.projects import SAMPLES
from ruyi.widgets.shell.signatures import ask_signature, signatures_to_choose
from ruyi.widgets.workbench import Workbench


def _has_file(state: State) -> bool:
    return state.session is not None and state.session.project.file is not None


class ProjectCommands(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench, self._projects = bench, bench.projects
        self._configurations: tuple[str, ...] | None = None
        bench.actions.add(*self._table())
        self._list_recent()
        bench.projects.recent_changed.connect(self._list_recent)
        bench.store.subscribe(self._list_configurations, "session")

    def _table(self) -> list[Command]:
        projects = self._projects
        # fmt: off
        return [
            Command("file.new", self.tr("&New Project…"), partial(self._new, False), "file/open", ("Ctrl+Shift+N",),
                    "folder-plus-outline"),
            Command("file.project", self.tr("Open &Project…"), self._open_folder, "file/open", ("Ctrl+Shift+O",),
                    "folder-open-outline"),
            Command("file.open", self.tr("&Open Files…"), self._open_files, "file/open", ("Ctrl+O",), "file-outline"),
            *(Command(f"example.{name}", translate("Samples", title), partial(projects.open_sample, name),
                      "file/examples/all") for name, title in SAMPLES.items()),
            Command("file.settings", self.tr("Project Se&ttings…"), self._settings, "file/session", ("Ctrl+,",),
                    "cog-outline", enabled=lambda state: state.session),
            Command("file.samples", self.tr("C&hoose Samples…"), self._open_samples, "file/session",
                    icon="image-outline", enabled=lambda state: state.session),
            Command("file.more-samples", self.tr("A&dd Samples…"), partial(self._open_samples, adding=True),
                    "file/session", enabled=lambda state: state.session),
            Command("file.input-sizes", self.tr("Input Si&zes…"), self._input_sizes, "file/session",
                    enabled=sizeable_model),
            Command("file.signature", self.tr("Si&gnature…"), partial(ask_signature, self._bench), "file/session",
                    enabled=signatures_to_choose),
            Command("file.keep", self.tr("Ma&ke a Project of These Files…"), partial(self._new, True), "file/session",
                    enabled=lambda state: state.session and not _has_file(state)),
            Command("file.reload", self.tr("&Reload"), projects.reload, "file/session", ("Ctrl+R",), "reload",
                    enabled=lambda state: state.session or state.failure),
            Command("file.close", self.tr("&Close Project"), projects.close, "file/session", ("Ctrl+Shift+W",),
                    enabled=lambda state: state.session),
            Command("build.add-configuration", self.tr("&New Configuration…"), self._add_configuration,
                    "build/configurations/last", enabled=_has_file),
            Command("build.remove-configuration", self.tr("&Delete This Configuration…"), self._remove_configuration,
                    "build/configurations/last",
                    enabled=lambda state: state.session and state.session.project.configuration),
        ]
        # fmt: on

    def _list_recent(self) -> None:
        commands = []
        for place, entry in enumerate(self._bench.preferences.recent):
            title, run = (
                menu_text(f"{entry.name}  ({entry.paths[0].parent})"),
                partial(self._projects.open_recent, entry),
            )
            commands.append(Command(f"recent.{place}", title, run, "file/recent/all"))
        self._bench.actions.replace_group("file/recent/all", commands)

    def _list_configurations(self, _: Changes) -> None:
        def is_chosen(name: str, state: State) -> bool:
            return state.session is not None and state.session.project.configuration == name

        project, place = self._projects.current, "build/configurations/all"
        if (names := ("", *project.configurations) if project and project.file else ()) == self._configurations:
            return
        self._configurations, commands = names, []
        for name in dict.fromkeys(names):
            title, run = menu_text(name) or self.tr("Default"), partial(self._projects.choose_configuration, name)
            commands.append(Command(f"configuration.{name}", title, run, place, checked=partial(is_chosen, name)))
        self._bench.actions.replace_group(place, commands)

    def _new(self, from_open_files: bool) -> None:
        from ruyi.widgets.forms.wizard import ProjectWizard

        ProjectWizard(self._bench, self._projects.current if from_open_files else None).open()

    def _settings(self) -> None:
        from ruyi.widgets.forms.settings import SettingsDialog

        if project := self._projects.current:
            SettingsDialog(self._bench, project).open()

    def _input_sizes(self) -> None:
        if model := sizeable_model(self._bench.state):
            InputSizesDialog(self._bench, model).open()

    def _add_configuration(self) -> None:
        label = self.tr("It starts as the default. Choose a target, or change its settings.\n\nName:")
        ask_name(self._bench.window, self.tr("New Configuration"), label, self._projects.add_configuration)

    def _remove_configuration(self) -> None:
        if project := self._projects.current:
            text = self.tr("Delete “{0}” and its settings from the project file?").format(project.configuration)
            delete = self.tr("&Delete"), self._projects.remove_configuration
            ask(self._bench.window, self.tr("Delete Configuration"), text, delete)

    def _open_folder(self) -> None:
        if chosen := ask_folder(self._bench.window, self.tr("Open Project"), starting_folder(self._bench.state)):
            self._projects.open([chosen])

    def _open_files(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (*MODEL_SUFFIXES, ".toml", ".cfg"))
        filters = self.tr("All files (*);;Models and projects ({0})").format(patterns)
        self._choose(self.tr("Open Models and Samples"), filters)

    def _open_samples(self, *, adding: bool = False) -> None:
        bench = self._bench
        if chosen := ask_files_or_folders(bench.window, self.tr("Choose Samples"), starting_folder(bench.state)):
            self._projects.use_samples(chosen, adding=adding)

    def _choose(self, title: str, filters: str) -> None:
        chosen = ask_files(self._bench.window, title, starting_folder(self._bench.state), filters)
        if chosen:
            self._projects.open(chosen)
