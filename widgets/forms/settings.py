"""The dialog for an open project's settings."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QTabWidget, QVBoxLayout

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.projects import Project
from ruyi.widgets.forms.form import ProjectForm
from ruyi.widgets.forms.pages import DetectionPage, ModelsPage, PreprocessingPage, SamplesPage, SoundPage
from ruyi.widgets.parts.text import ElidedLabel
from ruyi.widgets.workbench import Workbench

_Button = QDialogButtonBox.StandardButton


class SettingsDialog(QDialog):
    def __init__(self, bench: Workbench, project: Project) -> None:
        super().__init__(bench.window)
        self._bench, self._project = bench, project
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(self.tr("Project Settings"))
        self.form = form = ProjectForm(project, bench.io, self, with_sound=True)
        kinds = ModelsPage, SamplesPage, PreprocessingPage, DetectionPage, SoundPage
        self.pages = [kind(form, bench.theme) for kind in kinds]
        self.tabs = QTabWidget()
        titles = self.tr("Models"), self.tr("Samples and Target"), self.tr("Preprocessing"), self.tr("Detection")
        for page, title in zip(self.pages, (*titles, self.tr("Sound and State")), strict=True):
            self.tabs.addTab(page, title)
        buttons, row, layout = QDialogButtonBox(_Button.Ok | _Button.Cancel, self), QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(ElidedLabel(self._destination(), muted=True), 1)
        row.addWidget(buttons)
        layout.addWidget(self.tabs, 1)
        layout.addLayout(row)
        self._ok = buttons.button(_Button.Ok)
        self._saves_once_checked = False
        buttons.accepted.connect(self._save)
        form.checked.connect(self._follow)
        buttons.rejected.connect(self.reject)
        self.tabs.currentChanged.connect(lambda place: form.set_detecting(kinds[place] is DetectionPage))
        self.finished.connect(form.close)
        self.resize(900, 500)

    def open_at(self, key: tuple[str, ...]) -> None:
        field = self.form.fields[key]
        self.tabs.setCurrentWidget(next(page for page in self.pages if page.isAncestorOf(field)))
        self.open()
        field.setFocus()

    def _destination(self) -> str:
        project = self._project
        if project.file is None:
            return self.tr("These files have no project, so changes last until they are closed.")
        if project.configuration:
            return self.tr("Changes go into the configuration “{0}”.").format(project.configuration)
        if project.dropped:
            return self.tr("Only what you change here goes into {0}; dropped files do not.").format(project.file.name)
        return self.tr("Changes go into {0}, and its comments stay.").format(project.file.name)

    def _follow(self) -> None:
        """A project whose models do not open could not be set right in this dialog."""
        self._ok.setEnabled(self.form.preview is not None or not self.form.is_current)
        if self._saves_once_checked and self.form.is_current:
            self._ok.click()
            self._saves_once_checked = False

    def _save(self) -> None:
        if not self.form.is_current:
            self._saves_once_checked = True
            return
        try:
            changes = self.form.changes()
        except RuyiError as error:
            self.pages[self.tabs.currentIndex()].complain(str(error))
            return
        self.accept()
        self._bench.projects.change(changes, self._project)
