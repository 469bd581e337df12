"""The Evaluation panel: the models side by side on all samples."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QPushButton, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.evaluation import IOU_THRESHOLDS, Evaluation, Result, evaluate_with
from ruyi.engine.views.state import Changes
from ruyi.widgets.file_dialogs import ask_file, ask_files, ask_folder, starting_folder
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.evaluation.charts import ConfusionMatrix, draw_curves
from ruyi.widgets.panels.evaluation.tables import class_table, model_table
from ruyi.widgets.parts.controls import hint_label, narrow_combo, tool_row
from ruyi.widgets.parts.plots import new_plot
from ruyi.widgets.parts.table import RecordTable
from ruyi.widgets.parts.text import ElidedLabel, localized, sentence
from ruyi.widgets.parts.veil import Veil
from ruyi.widgets.workbench import Workbench


class EvaluationPanel(Panel):
    follows = frozenset({"session", "samples", "evaluation", "running"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.evaluation: Evaluation | None = None
        """The one that is shown: the state's, or what there is so far of the next."""
        self.rivals: list[Path] = []
        """Further models, beside the project's own."""
        self.models: RecordTable | None = None
        self.classes: RecordTable | None = None
        self._owner: object = None
        self.run_button, self.truth_button = QPushButton(self.tr("Evaluate")), QPushButton(self.tr("Labels"))
        self.add_button = QPushButton(self.tr("Models"))
        self.note, self.message, self.caption = ElidedLabel(muted=True), hint_label(), ElidedLabel(muted=True)
        self.curves, self.matrix = new_plot(self.tr("Precision and recall")), ConfusionMatrix()
        self.overlap = narrow_combo(self.tr("Overlap"), 7)
        self.overlap.addItems([f"IoU {threshold:.2f}" for threshold in IOU_THRESHOLDS])
        self.pictures = QPushButton(self.tr("Show Samples"))
        self.pictures.setToolTip(self.tr("The samples of the chosen class, worst first. Or double-click the class."))
        self.pictures.clicked.connect(self._show_pictures)
        self._lay_out()
        self.veil = Veil(self._stack)
        self.run_button.clicked.connect(self.evaluate)
        self.overlap.currentIndexChanged.connect(self._show_detail)
        self.matrix.chosen.connect(self._show_confused)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        ready = state.session is not None and state.samples is not None
        self.set_hint("" if ready else self.tr("Open a model with its samples to measure its accuracy or mAP."))
        if "session" in changed and not state.callers:
            project = state.session.project if state.session else None
            if (owner := project and (project.file, project.reference)) != self._owner:
                self._owner, self.rivals = owner, []
                self.bench.freshness.watch((), self._outdate)
        before, self.evaluation = self.evaluation, state.running.get("evaluation") or state.evaluation
        self.run_button.setEnabled("evaluation" not in state.running)
        if changed & {"session", "samples", "theme"} or self.evaluation is not before:
            self._show()

    def why_outdated(self) -> str:
        state = self.bench.state
        if state.evaluation is None or self.evaluation is not state.evaluation:
            return ""
        if "evaluation" in state.running:
            return self.tr("Evaluating again…")
        return self.tr("Out of date: choose Evaluate") if state.is_outdated("evaluation") else ""

    def evaluate(self) -> None:
        def failed(error: RuyiError) -> None:
            self._stack.setCurrentWidget(self.message)
            self.message.setText(str(error))

        work = partial(evaluate_with, tuple(self.rivals))
        self.bench.freshness.watch(tuple(self.rivals), self._outdate)
        # Further models are no part of a result's basis, so their figures must not come back after a restart.
        title, stored = self.tr("Evaluating"), not self.rivals
        self.bench.analyses.start("evaluation", title, work, failed=failed, keeps_part=True, stored=stored)

    def _outdate(self) -> None:
        state = self.bench.state
        if state.basis and state.evaluation and not state.is_outdated("evaluation"):
            self.bench.store.keep("evaluation", state.evaluation, replace(state.basis, labels=None))

    def _lay_out(self) -> None:
        self.truth_button.setMenu(truth := QMenu(self))
        truth.addAction(self.tr("From a File…"), lambda: self._choose_truth(folder=False))
        truth.addAction(self.tr("From a Folder…"), lambda: self._choose_truth(folder=True))
        truth.addAction(self.tr("None"), lambda: self._use_truth(None))
        self.add_button.setMenu(models := QMenu(self))
        models.addAction(self.tr("Add Models…"), self._add_models)
        models.addAction(self.tr("Add a Board's Dumps…"), self._add_dumps)
        models.addAction(self.tr("Only the Project's"), lambda: self._use_rivals([]))
        self._stack, self._charts, self._lower = QStackedWidget(), QStackedWidget(), QSplitter()
        results, detail = QWidget(), QWidget()
        self._results, column = QVBoxLayout(results), QVBoxLayout(detail)
        for layout in (self._results, column):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(3)
        column.addLayout(tool_row(self.caption, self.overlap, stretch=self.caption))
        column.addWidget(self._charts, 1)
        self._charts.addWidget(self.curves)
        self._charts.addWidget(self.matrix)
        self.curves.setMouseEnabled(False, False)
        self.curves.hideButtons()
        self._lower.addWidget(detail)
        self._results.addWidget(self._lower, 1)
        self.unlabelled = hint_label()
        self.unlabelled.setText(self.tr("For mAP and precision curves, choose the ground truth under Labels."))
        self._results.addWidget(self.unlabelled, 1)
        self._results.addStretch()
        self._stack.addWidget(self.message)
        self._stack.addWidget(results)
        buttons = self.run_button, self.truth_button, self.add_button
        self.body.addLayout(tool_row(*buttons, self.note, self.pictures, stretch=self.note))
        self.body.addWidget(self._stack, 1)

    def _show(self) -> None:
        evaluation, state, theme = self.evaluation, self.bench.state, self.bench.theme
        for table in filter(None, (self.models, self.classes)):
            table.setParent(None)
            table.deleteLater()
        self.models = self.classes = None
        self.pictures.hide()
        self._stack.setCurrentIndex(evaluation is not None)
        if evaluation is None:
            truth = state.session.project.truth if state.session else None
            text = (
                self.tr("Evaluate runs all {0} samples, and judges each model by {1}.")
                if truth
                else self.tr("Evaluate runs all {0} samples. Without labels, it measures how far the models agree.")
            )
            self.message.setText(text.format(len(state.samples or ()), truth.name if truth else ""))
            self.note.setText("")
            return
        self.note.setText(self._account(evaluation))
        self.models = model_table(evaluation, theme)
        self._results.insertWidget(0, self.models)
        self.models.select(lambda result: result is evaluation.results[-1])
        self.models.chosen.connect(self._show_detail)
        self.classes = class_table(evaluation, theme)
        if self.classes is not None:
            self.pictures.show()
            self._lower.insertWidget(0, self.classes)
            self._lower.setSizes([1400, 1000])
            self.classes.select(lambda key: key is None)
            self.classes.selectionModel().selectionChanged.connect(self._show_detail)
            self.classes.activated.connect(self._show_pictures)
        self._show_detail()

    def _account(self, evaluation: Evaluation) -> str:
        count = len(evaluation.predictions.samples)
        text = self.tr("{0} samples, labels from {1}.") if evaluation.truth else self.tr("{0} samples, no labels.")
        if evaluation is not self.bench.state.evaluation:
            text = self.tr("So far: {0}").format(text)
        warnings = [sentence(problem.message) for problem in evaluation.problems if problem.severity != "note"]
        parts = [text.format(count, localized(evaluation.truth or "")), *(f"▲ {warning}" for warning in warnings[:1])]
        if evaluation.score is not None:
            parts.append(self.tr("Boxes are counted from a score of {0:.2f}.").format(evaluation.score))
        return " ".join(parts)

    def _result(self) -> Result | None:
        chosen: Result | None = self.models.current if self.models else None
        return chosen or (self.evaluation.results[-1] if self.evaluation else None)

    def _show_detail(self) -> None:
        evaluation, result = self.evaluation, self._result()
        if evaluation is None or result is None:
            return
        accuracy = result.accuracy or result.confusion or evaluation.results[-1].confusion
        self._lower.setVisible(bool(result.precision or accuracy))
        self.unlabelled.setVisible(self._lower.isHidden() and evaluation.predictions.task == "boxes")
        self.overlap.setVisible(result.precision is not None)
        self._charts.setCurrentWidget(self.curves if result.precision else self.matrix)
        if result.precision:
            key = self.classes.current if self.classes else None
            judged = [each.precision for each in evaluation.results if each.precision]
            chosen = [each.mean if key is None else each.classes.get(key) for each in judged]
            level = self.overlap.currentIndex()
            draw_curves(self.curves, self.bench.theme, [each.curves[level] if each else None for each in chosen])
            self.caption.setText(self.tr("All classes") if key is None else evaluation.class_name(key))
        elif accuracy:
            self.matrix.show_counts(accuracy, [*map(evaluation.class_name, accuracy.classes)], self.bench.theme)
            text = (
                self.tr("True classes down, predicted ones across: {0}")
                if result.accuracy
                else self.tr("The first model's classes down, and across those of {0}")
            )
            self.caption.setText(text.format(self._judged().name))

    def _judged(self) -> Result:
        """The model whose matrix is shown. Without labels the first has none."""
        result = self._result()
        assert self.evaluation is not None and result is not None
        return result if result.accuracy or result.confusion else self.evaluation.results[-1]

    def _show_pictures(self) -> None:
        key = self.classes.current if self.classes else None
        if self.evaluation is not None:
            self.bench.show_panel("detections").show_class(None if key is None else self.evaluation.class_name(key))

    def _show_confused(self, true: int, taken: int) -> None:
        evaluation, state = self.evaluation, self.bench.state
        if evaluation is None or state.samples is None:
            return
        names = set(evaluation.confused(evaluation.results.index(self._judged()), true, taken))
        if found := [index for index, sample in enumerate(state.samples.samples) if sample.name in names]:
            self.bench.controller.show_sample(next((index for index in found if index > state.sample), found[0]))

    def _choose_truth(self, *, folder: bool) -> None:
        title, start = self.tr("Labels"), starting_folder(self.bench.state)
        if chosen := (ask_folder if folder else ask_file)(self, title, start):
            self._use_truth(chosen)

    def _use_truth(self, path: Path | None) -> None:
        self.bench.projects.change({("detection", "truth"): path})
        self.evaluate()

    def _add_models(self) -> None:
        kinds = self.tr("Models (*.tflite *.onnx *.prototxt *.rwk)")
        chosen = ask_files(self, self.tr("Add Models"), starting_folder(self.bench.state), kinds)
        if chosen:
            self._use_rivals([*self.rivals, *chosen])

    def _add_dumps(self) -> None:
        if chosen := ask_folder(self, self.tr("The Board's Dumps"), starting_folder(self.bench.state)):
            self._use_rivals([*self.rivals, chosen])

    def _use_rivals(self, paths: list[Path]) -> None:
        self.rivals = list(dict.fromkeys(paths))
        self.evaluate()
