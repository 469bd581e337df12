"""Export Recipe: choosing the tool, and the files."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout

from ruyi.engine.support.errors import Problem
from ruyi.engine.views.recipes import TOOLS, Tool, tools_for, write_recipe
from ruyi.engine.views.sessions import detached
from ruyi.widgets.file_dialogs import ask_destination, ask_file, starting_folder
from ruyi.widgets.parts.text import localized, plain_label, translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench


def recipe_command(bench: Workbench) -> Command:
    title = translate("Recipes", "Export Recip&e for Another Tool…")
    return Command("export.recipe", title, lambda: RecipeDialog(bench).open(), "file/firmware", enabled=tools_for)


class RecipeDialog(QDialog):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench, session = bench, bench.state.session
        self.setWindowTitle(self.tr("Export Recipe"))
        self.tool, self.about = QComboBox(), plain_label(wrap=True)
        for tool in tools_for(bench.state):
            self.tool.addItem(tool.title, tool.name)
        origin = self.tr("The reference is mapped first, and the recipe has that model's precisions and ranges.")
        if session and session.candidate:
            origin = self.tr("The recipe has the precisions and ranges of {0}.").format(session.candidate.model.name)
        self.about.setMinimumSize(60 * self.fontMetrics().averageCharWidth(), 6 * self.fontMetrics().height())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.export = buttons.addButton(self.tr("&Export…"), QDialogButtonBox.ButtonRole.AcceptRole)
        form = QFormLayout(self)
        form.addRow(plain_label(origin, wrap=True))
        form.addRow(self.tr("&Tool:"), self.tool)
        form.addRow(self.about)
        form.addRow(buttons)
        self.tool.currentIndexChanged.connect(self._describe)
        buttons.accepted.connect(self._export)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)
        self._describe()

    @property
    def _chosen(self) -> Tool:
        return TOOLS[self.tool.currentData()]

    def _describe(self) -> None:
        tool = self._chosen
        lines = [localized(tool.usage)]
        if tool.edits:
            lines.insert(0, self.tr("You will be asked for the .quantization.cfg of hybrid_quantization_step1."))
        if not tool.proven:
            lines.append(self.tr("Ruyi's recipes have never been run in this tool."))
        self.about.setText(" ".join(lines))

    def _export(self) -> None:
        bench, tool, cfg = self._bench, self._chosen, None
        if (session := bench.state.session) is None:
            return
        folder = starting_folder(bench.state)
        if tool.edits and not (cfg := ask_file(self, self.tr("RKNN's .quantization.cfg"), folder, "*.cfg")):
            return
        suggestion = (cfg.parent if cfg else folder) / tool.file_name(session.reference.model.name)
        if (path := ask_destination(self, self.windowTitle(), suggestion, f"*{tool.suffix}")) is None:
            return
        saved = self.tr("Saved {0}").format(path)

        def done(problems: tuple[Problem, ...]) -> None:
            bench.controller.noted.emit(saved)
            bench.store.report("export", problems)
            if any(problem.severity != "note" for problem in problems):
                bench.show_panel("problems")

        job = partial(write_recipe, detached(session), tool, path, cfg)
        bench.worker.start("export recipe", self.tr("Exporting"), job, done, lasting=True)
        self.accept()
