"""The Project panel: the two models, how images are prepared, and the samples."""

from PySide6.QtWidgets import QFormLayout

from ruyi.engine.debugger.side import Side
from ruyi.engine.debugger.state import Changes
from ruyi.widgets.controls import hint_label
from ruyi.widgets.panel import Panel
from ruyi.widgets.table import Column, RecordTable
from ruyi.widgets.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.workbench import Workbench


class ProjectPanel(Panel):
    follows = frozenset({"session", "samples", "sample"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.reference, self.candidate, self.preprocessing = ElidedLabel(), ElidedLabel(), ElidedLabel()
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setContentsMargins(6, 4, 4, 6)
        form.setVerticalSpacing(3)
        form.setHorizontalSpacing(8)
        form.addRow(plain_label(self.tr("Reference"), muted=True), self.reference)
        form.addRow(plain_label(self.tr("Candidate"), muted=True), self.candidate)
        form.addRow(plain_label(self.tr("Input"), muted=True), self.preprocessing)
        self.samples = RecordTable(
            self.tr("Samples"), [Column(self.tr("Sample"), lambda row: row[1].name)], header=False
        )
        self.body.addLayout(form)
        self.body.addWidget(self.samples, 1)
        self._no_samples = hint_label()
        self._no_samples.setText(self.tr("Drop images or a .npy file here."))
        self.body.addWidget(self._no_samples, 1)
        self.setFocusProxy(self.samples)
        self.samples.chosen.connect(lambda row: bench.controller.show_sample(row[0]))

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.session else self.tr("Nothing is open.\n\nFile > Open Project, or drop files here."))
        self._name(self.reference, state.session.reference if state.session else None)
        self._name(self.candidate, state.session.candidate if state.session else None)
        if "samples" in changed:
            samples = state.samples
            self.samples.setVisible(bool(samples))
            self._no_samples.setVisible(not samples)
            self.samples.set_rows(list(enumerate(samples.samples)) if samples else [])
            raw = self.tr("as stored") if samples else self.tr("none")
            self.preprocessing.setText(samples.preprocessing.describe() if samples and samples.has_images else raw)
        self.samples.select(lambda row: row[0] == state.sample)

    def _name(self, label: ElidedLabel, side: Side | None) -> None:
        label.setText(side.model.name if side else self.tr("none"))
        label.setToolTip(tooltip(str(side.model.path or ""), f"{side.model.format}, {side.profile}") if side else "")
