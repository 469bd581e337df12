"""The Diagnosis panel: causes with their evidence and fix, and the layers ranked by their effect on the result."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton, QRadioButton, QSpinBox, QSplitter, QStackedWidget, QTextBrowser

from ruyi.engine.views.counterparts import shown_label
from ruyi.engine.views.diagnosis import USUAL_SECONDS, Finding, LayerEffect, Part, can_fix, marked_up, tensor_of
from ruyi.engine.views.source_words import op_writing
from ruyi.engine.views.state import Changes, Focus
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.diagnosis.commands import DiagnosisCommands
from ruyi.widgets.panels.diagnosis.picture import PictureView
from ruyi.widgets.parts.controls import hint_label, tool_row
from ruyi.widgets.parts.quantities import effect
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ENGINE_CONTEXT, ElidedLabel, localized, sentence, tooltip, translate
from ruyi.widgets.workbench import Workbench


class DiagnosisPanel(Panel):
    follows = frozenset({"session", "outcome", "checks", "diagnosis", "effects", "running", "reference_names"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.show_causes, self.show_effects = (
            QRadioButton(self.tr("Causes")),
            QRadioButton(self.tr("Effect on the result")),
        )
        self.show_causes.setChecked(True)
        self.basis, self.fix = ElidedLabel(muted=True), QPushButton(self.tr("Fix"))
        self.budget = self._budget_box(bench.service(DiagnosisCommands))
        tools = (self.budget, bench.actions.button("diagnosis.run"), bench.actions.button("diagnosis.report"))
        self.body.addLayout(
            tool_row(self.show_causes, self.show_effects, self.basis, self.fix, *tools, stretch=self.basis)
        )
        self.table = RecordTable(
            self.tr("Findings"),
            [Column(self.tr("Cause"), self._headline, icon=self._icon, tip=lambda finding: finding.evidence.summary)],
            header=False,
        )
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setWordWrap(True)
        self.details = QTextBrowser(openLinks=False)
        self.details.setAccessibleName(self.tr("Details"))
        self.picture = PictureView(bench.theme)
        self._causes = QSplitter(childrenCollapsible=False)
        for part in (self.table, self.details, self.picture):
            self._causes.addWidget(part)
        self._causes.setSizes([2100, 4700, 3200])
        self.effects, self.empty = RecordTable(self.tr("Effect on the result"), self._effect_columns()), hint_label()
        self._views = QStackedWidget()
        for view in (self._causes, self.effects, self.empty):
            self._views.addWidget(view)
        self.body.addWidget(self._views, 1)
        self.setFocusProxy(self.table)
        self.show_causes.toggled.connect(self._choose_view)
        self.table.chosen.connect(self._choose)
        # The first finding is selected already, so a click on it changes no selection.
        self.table.clicked.connect(lambda index: self._choose(self.table.rows[index.row()]))
        self.effects.chosen.connect(lambda layer: bench.store.select_tensor(Focus(layer.tensor)))
        self.fix.clicked.connect(lambda: bench.service(DiagnosisCommands).fix(self.table.current))

    def refresh(self, changed: Changes) -> None:
        self.set_hint("" if self.bench.state.session else self.tr("Open two models, and Ruyi says why they differ."))
        if changed & {"theme", "checks", "diagnosis", "effects"}:
            self._fill()
        self._choose_view()

    def why_outdated(self) -> str:
        state = self.bench.state
        return self.tr("Diagnosing again…") if state.diagnosis and "diagnosis" in state.running else ""

    def _budget_box(self, commands: DiagnosisCommands) -> QSpinBox:
        box = QSpinBox(minimum=1, maximum=3600, singleStep=10, suffix=" s")
        box.setValue(round(commands.seconds or USUAL_SECONDS))
        box.setAccessibleName(self.tr("Time budget"))
        box.setToolTip(tooltip(self.tr("Time budget. With more, Diagnose examines more samples and layers.")))
        box.valueChanged.connect(partial(setattr, commands, "seconds"))
        return box

    def _fill(self) -> None:
        diagnosis, effects = self.bench.state.diagnosis or self.bench.state.checks, self.bench.state.effects
        findings = diagnosis.findings if diagnosis else ()
        shown = self.table.current if self.table.current in findings else next(iter(findings), None)
        self.table.set_rows(findings)
        self.table.select(lambda finding: finding is shown)
        self.effects.set_rows(effects.ranked if effects else ())
        self._describe(self.table.current)
        self._choose_view()

    def _choose_view(self) -> None:
        state, causes = self.bench.state, self.show_causes.isChecked()
        table, view = (self.table, self._causes) if causes else (self.effects, self.effects)
        self.empty.setText(self._why_empty(causes))
        self._views.setCurrentWidget(view if table.rows else self.empty)
        self.fix.setVisible(causes and bool(table.rows))
        if state.diagnosis and state.diagnosis.samples:
            effects = None if causes else state.effects
            basis = self.tr("Samples examined: {0}").format((effects or state.diagnosis).samples)
            if effects and effects.omitted:
                basis += self.tr(". Only the {0} noisiest layers were measured.").format(len(effects.layers))
            self.basis.setText(f"{sentence(state.diagnosis.verdict.summary)} {basis}" if causes else basis)
        else:
            known = state.diagnosis or state.checks
            self.basis.setText(self.tr("From the files alone. Diagnose runs the samples too.") if known else "")

    def _why_empty(self, causes: bool) -> str:
        state = self.bench.state
        if "diagnosis" in state.running:
            return self.tr("Diagnosing…")
        if state.diagnosis is None and state.comparison is None:
            return self.tr("To look for causes, open a reference, a candidate and a sample.")
        if state.diagnosis is None:
            return self.tr("Choose Diagnose (Ctrl+D) to look for causes and rank the layers.")
        if causes and state.diagnosis.verdict.status == "sound":
            return self.tr("No fault found.")
        if causes:
            return localized(state.diagnosis.verdict.summary) + "\n" + self.tr("No finding, which is no all-clear.")
        if "effects" in state.running:
            return self.tr("Ranking the layers…")
        return self.tr("Diagnose ranks the layers if the reference is a float model.")

    def _choose(self, finding: Finding) -> None:
        self._describe(finding)
        if (tensor := tensor_of(self.bench.state, finding)) is not None:
            self.bench.store.select_tensor(Focus(tensor))

    def _describe(self, finding: Finding | None) -> None:
        session = self.bench.state.session
        self.picture.show_picture(finding.picture if finding else None, self.bench.theme)
        self.fix.setEnabled(bool(finding and session and can_fix(session, finding)))
        possible = self.tr("Go on with a repaired copy of the candidate. Its own file stays as it is.")
        impossible = self.tr("Ruyi cannot repair this in the file, or needs the float model and Diagnose first.")
        self.fix.setToolTip(tooltip(possible if self.fix.isEnabled() else impossible))
        if finding is None:
            return
        confirmation, others = finding.confirmation, ", ".join(place.label or "" for place in finding.others)
        helped = confirmation is not None and confirmation.helped
        paragraphs = [
            ("", finding.evidence.summary),
            (self.tr("Confirmed.") if helped else self.tr("Tried."), str(confirmation or "")),
            (self.tr("Fix."), finding.fix),
            (self.tr("Why."), finding.explanation),
            (self.tr("Also at:"), others),
        ]
        self.details.setHtml(
            "".join(
                f"<p style='margin:0 0 4px'><b>{lead}</b> {marked_up(localized(text))}</p>"
                for lead, text in paragraphs
                if text
            )
        )

    def _headline(self, finding: Finding) -> str:
        cause = translate(ENGINE_CONTEXT, finding.cause)
        if finding.stage == "target":
            cause = self.tr("For the target: {0}").format(cause)
        share = f" ({finding.recovered:.0%})" if finding.recovered and finding.severity != "note" else ""
        return f"{cause}: {finding.place.label}{share}" if finding.place.label else cause

    def _icon(self, finding: Finding) -> QIcon:
        return self.bench.theme.tone_icon(finding.severity)

    def _effect_columns(self) -> list[Column]:
        def share(layer: LayerEffect) -> float:
            return self.bench.state.effects.share(layer) if self.bench.state.effects else 0.0

        def sqnr(title: str, meaning: str, *parts: Part) -> Column:
            return Column(title, lambda layer: layer.text(*parts), lambda layer: layer.sqnr_db(*parts), 11, meaning)

        return [
            Column(
                self.tr("Layer"),
                lambda layer: shown_label(self.bench.state, [layer.tensor], layer.label),
                tip=lambda layer: layer.name,
            ),
            Column(self.tr("Op"), lambda layer: op_writing(self.bench.state, layer.tensor, layer.op), characters=20),
            Column(
                self.tr("Share"), lambda layer: f"{share(layer):.0%}", share, 7, self.tr("Of all the result's error.")
            ),
            sqnr(*effect()),
            sqnr(self.tr("Weights"), self.tr("If only its weights were."), "weights"),
            sqnr(self.tr("Activations"), self.tr("If only its activations were."), "rounding", "clipping"),
            sqnr(self.tr("Rounding"), self.tr("If its activations were only rounded."), "rounding"),
            sqnr(self.tr("Clipping"), self.tr("If its activations were only clipped."), "clipping"),
        ]
