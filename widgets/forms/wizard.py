"""The new-project wizard."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWizard, QWizardPage

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.candidates import project_from_loose
from ruyi.engine.views.projects import PROJECT_FILE, Project, exists, settings_of
from ruyi.widgets.forms.fields import PathField
from ruyi.widgets.forms.form import CANDIDATE, NAME, REFERENCE, ProjectForm
from ruyi.widgets.forms.pages import DetectionPage, FormPage, ModelsPage, PreprocessingPage, SamplesPage
from ruyi.widgets.parts.dialogs import ask
from ruyi.widgets.workbench import Workbench


class _Step(QWizardPage):
    def __init__(self, page: FormPage, title: str, subtitle: str) -> None:
        super().__init__()
        self.content = page
        self.setTitle(title)
        self.setSubTitle(subtitle)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(page)
        page.form.checked.connect(self.completeChanged)

    def isComplete(self) -> bool:
        """What is wrong on a later page must not bar the way to it."""
        form = self.content.form
        return form.preview is not None and (form.failure is None or not self.isFinalPage())


class ProjectWizard(QWizard):
    def __init__(self, bench: Workbench, start: Project | None = None) -> None:
        super().__init__(bench.window)
        self._bench, self._start = bench, start or Project()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(self.tr("New Project"))
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        self.setOption(QWizard.WizardOption.NoBackButtonOnStartPage)
        self.form = form = ProjectForm(self._start, bench.io, self)
        self.folder = PathField(None, self.tr("Where ruyi.toml goes"), folders=True)
        note = self.tr("Your models and samples stay where they are. Candidates that Ruyi made are copied here.")
        form.add(form.models, self.tr("Project f&older"), self.folder, note=note)
        # Loose files are named after their pair of models, which is no name for a project with more.
        self._suggested: tuple[object, object] = self._start.name or None, None
        self.pages = [kind(form, bench.theme) for kind in (ModelsPage, SamplesPage, PreprocessingPage, DetectionPage)]
        texts = (
            (self.tr("Models"), self.tr("The float model is the reference that the quantized one is held against.")),
            (self.tr("Samples and Target"), self.tr("What to run the models on, and what to quantize for.")),
            (self.tr("Preprocessing"), self.tr("Match what the model was trained with: this is the commonest fault.")),
            (self.tr("Detection"), self.tr("How a detector's outputs become boxes.")),
        )
        for number, (page, (title, subtitle)) in enumerate(zip(self.pages, texts, strict=True), 1):
            self.addPage(_Step(page, self.tr("{0} of {1}: {2}").format(number, len(texts), title), subtitle))
        form.fields[REFERENCE].changed.connect(self._suggest)
        self.currentIdChanged.connect(lambda step: form.set_detecting(step == len(self.pages) - 1))
        self.finished.connect(form.close)
        self._suggest()
        self.resize(900, 520)

    def validateCurrentPage(self) -> bool:
        folder: Path | None = self.folder.value()
        if folder is None or exists(folder / PROJECT_FILE):
            self.pages[self.currentId()].complain(self.tr("Choose a project folder that holds no ruyi.toml yet."))
            return False
        return self.nextId() != -1 or self._create(folder)

    def _create(self, folder: Path) -> bool:
        try:
            settings = settings_of(self._start) | self.form.values()
            if not (settings[CANDIDATE] or settings["mapper", "calibration"] or settings["mapper", "config"]):
                settings["mapper", "calibration"] = settings["inputs", "samples"]
            if not self._bench.memory.may_close():
                return False
            self._bench.projects.open_project(project_from_loose(self._start, folder, settings))
        except RuyiError as error:
            ask(self, self.tr("New Project"), str(error))
            return False
        return True

    def _suggest(self) -> None:
        """A name and a folder that follow the model, until the user types others."""
        if (model := self.form.fields[REFERENCE].value()) is None:
            return
        name = model.stem.removesuffix("_float")
        folder = model.parent / f"{name}_project" if exists(model.parent / PROJECT_FILE) else model.parent
        fields = self.form.fields[NAME], self.folder
        for field, before, value in zip(fields, self._suggested, (name, folder), strict=True):
            if field.value() in (None, before):
                field.set_value(value)
        self._suggested = name, folder
