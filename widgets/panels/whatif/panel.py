"""The What-If panel: another precision or range for the selected layer, and what each trial did to the result."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QToolButton

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views import whatif
from ruyi.engine.views.projects import METHODS
from ruyi.engine.views.source_words import op_name
from ruyi.engine.views.state import Changes, State
from ruyi.engine.views.whatif import LayerOverride, can_try_layer
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.whatif.commands import WhatIfCommands
from ruyi.widgets.parts.controls import check_box, tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.workbench import Workbench

_GIVEN = "given"
_NOTICEABLE_DB = 0.5


@dataclass(frozen=True)
class Row:
    layer: str
    change: str
    layers_run: int | None = None
    sqnr_db: float | None = None
    gain: float | None = None


class WhatIfPanel(Panel):
    follows = frozenset({"session", "outcome", "selected", "whatif_sqnrs"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._measured: object = None
        """The session that is, or was, measured over all samples."""
        self.layer = ElidedLabel()
        self.precision, self.method = QComboBox(), QComboBox()
        self.precision.setAccessibleName(self.tr("Precision"))
        self.method.setAccessibleName(self.tr("Range"))
        self._precisions = {"int8": self.tr("8-bit"), "int16": self.tr("16-bit"), "float": self.tr("float")}
        self.method.addItem(self.tr("as calibrated"), None)
        for method in METHODS:
            self.method.addItem(method, method)
        self.method.addItem(self.tr("from, to"), _GIVEN)
        self.low, self.high = self._number_box(self.tr("Lowest value")), self._number_box(self.tr("Highest value"))
        self.apply = QPushButton(self.tr("Try"))
        self.all_samples = check_box(self.tr("All samples"), False)
        self.all_samples.setToolTip(tooltip(self.tr("Measure over all samples, and not only the one that is shown.")))
        choices = (plain_label(self.tr("Precision")), self.precision, plain_label(self.tr("Range")), self.method)
        self.body.addLayout(tool_row(self.layer, *choices, self.low, self.high, self.apply, stretch=self.layer))
        self.table = RecordTable(self.tr("Trials"), self._columns())
        self.body.addWidget(self.table, 1)
        buttons = [self._button(f"whatif.{name}") for name in ("substitute", "undo", "keep")]
        self.note = ElidedLabel(muted=True)
        self.body.addLayout(tool_row(self.all_samples, self.note, *buttons, stretch=self.note))
        self.setFocusProxy(self.precision)
        self.precision.currentIndexChanged.connect(self._enable)
        self.method.currentIndexChanged.connect(self._enable)
        self.apply.clicked.connect(self._try)
        self.all_samples.toggled.connect(self._measure)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        if state.session is None or state.session.candidate is None:
            self.set_hint(self.tr("Map a model, or open a float model and its quantized form, to try changes on it."))
        elif state.session.sides[-1].recorded:
            self.set_hint(self.tr("A dump cannot be changed. Open the model that it came from."))
        elif not all(side.runs_spans or side.recorded for side in state.session.sides):
            self.set_hint(self.tr("Changes are tried in Ruyi's interpreter. Choose the runner ruyi in the status bar."))
        else:
            self.set_hint("" if state.samples or state.outcome else self.tr("Add a sample to try changes on."))
        self._show_setting(state)
        if changed & {"session", "outcome"}:
            self._measure()
        self._fill()

    def _button(self, command: str) -> QToolButton:
        button = self.bench.actions.button(command)
        button.setAutoRaise(False)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        return button

    def _number_box(self, name: str) -> QLineEdit:
        box = QLineEdit()
        box.setAccessibleName(name)
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 10)
        box.textEdited.connect(self._give_range)
        box.returnPressed.connect(lambda: self.apply.click())
        return box

    def _give_range(self) -> None:
        self.method.setCurrentIndex(self.method.findData(_GIVEN))
        self._enable()

    def _columns(self) -> list[Column]:
        def figure(number: float | None, style: str) -> str:
            return "" if number is None else format(number, style)

        return [
            Column(self.tr("Layer"), lambda row: row.layer),
            Column(self.tr("Change"), lambda row: row.change),
            Column(self.tr("Layers run again"), lambda row: figure(row.layers_run, "d"), lambda row: row.layers_run, 8),
            Column(self.tr("Output SQNR"), lambda row: figure(row.sqnr_db, ".2f"), lambda row: row.sqnr_db, 8),
            Column(self.tr("Gain"), lambda row: figure(row.gain, "+.2f"), lambda row: row.gain, 8, color=self._color),
        ]

    def _color(self, row: Row) -> QColor | None:
        return self.bench.theme.color("warning") if row.gain is not None and row.gain < -_NOTICEABLE_DB else None

    def _show_setting(self, state: State) -> None:
        session, layer = state.session, state.layer
        op = op_name(state.model.graph, layer) if state.model and layer else ""
        self.layer.setText(f"{layer.label}   {op}" if layer else self.tr("Select a layer."))
        setting, remapped = LayerOverride(), True
        if session and layer and can_try_layer(state):
            setting, remapped = whatif.setting_of(session, layer), whatif.is_remapped(session)
        self.precision.clear()
        self.precision.addItem(self.tr("as mapped") if remapped else self.tr("as converted"), None)
        for precision, title in self._precisions.items():
            if remapped or precision != "int8":
                self.precision.addItem(title, precision)
        self.precision.setCurrentIndex(max(self.precision.findData(setting.precision), 0))
        self.method.setCurrentIndex(max(self.method.findData(_GIVEN if setting.range else setting.method), 0))
        limits = setting.range or (whatif.range_of(state.model.graph, layer) if state.model and layer else None)
        for box, limit in zip((self.low, self.high), limits or (None, None), strict=True):
            box.setText("" if limit is None else f"{limit:.5g}")
        self._enable()

    def _chosen(self) -> LayerOverride | None:
        """None while the range is not two numbers in order."""
        precision, method = self.precision.currentData(), self.method.currentData()
        if precision == "float" or method != _GIVEN:
            return LayerOverride(precision, None if precision == "float" else method)
        try:
            low, high = (float(box.text().replace(",", ".")) for box in (self.low, self.high))
        except ValueError:
            return None
        return LayerOverride(precision, None, (low, high)) if -float("inf") < low < high < float("inf") else None

    def _enable(self) -> None:
        state, chosen = self.bench.state, self._chosen()
        able = can_try_layer(state)
        self.precision.setEnabled(able)
        for control in (self.method, self.low, self.high):
            control.setEnabled(able and self.precision.currentData() != "float")
        current = whatif.setting_of(state.session, state.layer) if able and state.session and state.layer else None
        self.apply.setEnabled(able and chosen not in (None, current))
        if chosen is None:
            self.note.setText(self.tr("Give two numbers for the range, the lower first."))
        else:
            tried = whatif.trials_of(state.session)
            self.note.setText(self.tr("No file changes until you keep it.") if tried else "")

    def _try(self) -> None:
        if chosen := self._chosen():
            self.bench.service(WhatIfCommands).try_out(chosen)

    def _describe(self, change: LayerOverride) -> str:
        parts = [self._precisions[change.precision]] if change.precision else []
        parts += [self.tr("range by {0}").format(change.method)] if change.method else []
        parts += [self.tr("range {0:g} to {1:g}").format(*change.range)] if change.range else []
        return ", ".join(parts) or self.tr("back to the usual setting")

    def _measure(self) -> None:
        """Over all samples it is a long job, which a change of sample neither waits for nor starts again."""
        bench = self.bench
        session, shown = bench.state.session, bench.state.outcome
        everything = self.all_samples.isChecked() and bench.state.samples is not None
        if everything and session is self._measured:
            return
        self._measured = None
        bench.worker.drop("whatif")
        bench.store.update(whatif_sqnrs=())
        if session is None or shown is None or self.hint or bench.state.callers:
            return

        def done(found: list[float]) -> None:
            bench.store.update(whatif_sqnrs=tuple(found))

        def failed(error: RuyiError) -> None:
            self.note.setText(error.cause)

        title = self.tr("Measuring")
        if everything:
            self._measured = session
            bench.worker.start("whatif", title, partial(whatif.over_all_samples, session), done, failed)
        else:
            bench.worker.submit("whatif", title, lambda _: whatif.output_sqnrs(session, shown), done, failed)

    def _fill(self) -> None:
        state = self.bench.state
        rows, figures = [Row("", self.tr("before any change"))], state.whatif_sqnrs
        rows += [Row(one.label, self._describe(one.change), one.layers_run) for one in whatif.trials_of(state.session)]
        if edited := [state.layer_of(tensor) for tensor in state.outcome.edits] if state.outcome else []:
            names = ", ".join(state.layers[layer].label for layer in edited if layer is not None)
            rows.append(Row(names, self.tr("other values, for this sample only")))
        for place, figure in enumerate(figures[: len(rows)]):
            gain = 0.0 if figure == figures[place - 1] else figure - figures[place - 1]  # Both may be infinite.
            rows[place] = replace(rows[place], sqnr_db=figure, gain=gain if place else None)
        if rows != self.table.rows:
            self.table.set_rows(rows)
            self.table.scrollToBottom()
