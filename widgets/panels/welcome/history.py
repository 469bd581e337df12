"""The History panel: earlier runs, and what changed between any two."""

import math
from functools import partial

from PySide6.QtCore import QDate, QDateTime, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPushButton, QSplitter, QVBoxLayout, QWidget

from ruyi.engine.views.history import (
    History,
    LayerChange,
    PastRun,
    delete_run,
    history_folder,
    layer_changes,
    name_run,
    read_history,
    setting_changes,
)
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.welcome.recorder import HistoryRecorder
from ruyi.widgets.parts.controls import check_box, narrow_combo, tool_row
from ruyi.widgets.parts.dialogs import ask_name
from ruyi.widgets.parts.legend import Legend
from ruyi.widgets.parts.plots import new_plot, pg, reset_plot
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.workbench import Workbench

_NOTICEABLE_DB = 1.0


def _when(run: PastRun) -> str:
    moment = QDateTime.fromSecsSinceEpoch(int(run.time))
    return moment.toString("HH:mm:ss" if moment.date() == QDate.currentDate() else "yyyy-MM-dd")


def _title(run: PastRun) -> str:
    settings = run.settings
    made = " · ".join(filter(None, map(settings.get, ("configuration", "target", "candidate"))))
    return run.name or made


class HistoryPanel(Panel):
    follows = frozenset({"session"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._runs: list[PastRun] = []
        self.runs = RecordTable(self.tr("Runs"), self._run_columns())
        self.layers = RecordTable(self.tr("Layers"), self._layer_columns())
        self.baseline = narrow_combo(self.tr("The run to compare with"), 18)
        self.isolated = check_box(self.tr("Isolated"), False)
        self.isolated.setToolTip(tooltip(self.tr("Each layer's own error, without what earlier layers passed on.")))
        self.rename, self.delete = QPushButton(self.tr("Name…")), QPushButton(self.tr("Delete"))
        self.rename.setToolTip(tooltip(self.tr("A run with a name is kept for good.")))
        self.summary, self.legend = ElidedLabel(), Legend()
        self.summary.setContentsMargins(6, 0, 6, 3)
        self.plot = new_plot(self.tr("Both runs' SQNR by layer"))
        self._lay_out()
        self.setFocusProxy(self.runs)
        self.runs.chosen.connect(self._choose)
        self.runs.doubleClicked.connect(self._ask_name)
        self.layers.chosen.connect(self._select_layer)
        self.baseline.activated.connect(self._compare)
        self.isolated.toggled.connect(self._compare)
        self.rename.clicked.connect(self._ask_name)
        self.delete.clicked.connect(self._delete)
        bench.service(HistoryRecorder).recorded.connect(self._load)
        self._show(History())

    def refresh(self, changed: Changes) -> None:
        self._load()

    def _lay_out(self) -> None:
        chart, lower = QWidget(), QWidget()
        charted, below = QVBoxLayout(chart), QVBoxLayout(lower)
        for layout in (charted, below):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        charted.addLayout(tool_row(self.legend, stretch=self.legend))
        charted.addWidget(self.plot, 1)
        across = QSplitter(childrenCollapsible=False)
        across.addWidget(self.layers)
        across.addWidget(chart)
        across.setSizes([3000, 2000])
        label = plain_label(self.tr("Compare with"), muted=True)
        below.addLayout(tool_row(label, self.baseline, self.isolated, self.rename, self.delete, stretch=self.baseline))
        below.addWidget(self.summary)
        below.addWidget(across, 1)
        down = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        down.addWidget(self.runs)
        down.addWidget(lower)
        down.setSizes([1000, 2100])
        self.body.addWidget(down)

    def _run_columns(self) -> list[Column]:
        def settings(run: PastRun) -> str:
            return "\n".join(f"{name} = {value}" for name, value in run.settings.items() if value)

        return [
            Column(self.tr("When"), _when, characters=10),
            Column(self.tr("Run"), _title, tip=settings),
            Column(self.tr("Samples"), self._scope, characters=16),
            Column(self.tr("Output SQNR"), lambda run: self._figure(run.output_db), lambda run: run.output_db, 9),
            Column(self.tr("In trouble"), lambda run: str(run.troubled), lambda run: run.troubled, 9),
        ]

    def _layer_columns(self) -> list[Column]:
        def gain(row: LayerChange) -> str:
            if row.gain is None:
                return ""
            return f"{row.gain:+.1f}".replace("inf", "∞") if row.gain else "0"

        def color(row: LayerChange) -> QColor | None:
            if row.gain is None or abs(row.gain) < _NOTICEABLE_DB:
                return None
            return self.bench.theme.color("note" if row.gain > 0 else "error")

        meaning = self.tr("In dB of SQNR. Above zero, the selected run is the better one.")
        return [
            Column(self.tr("Layer"), lambda row: row.label),
            Column(self.tr("Other"), lambda row: self._figure(row.before), lambda row: row.before, 6),
            Column(self.tr("Selected"), lambda row: self._figure(row.after), lambda row: row.after, 6),
            Column(self.tr("Gain"), gain, lambda row: row.gain, 6, meaning, color=color),
        ]

    def _scope(self, run: PastRun) -> str:
        return run.sample or self.tr("all {0}").format(run.sample_count)

    def _figure(self, decibels: float | None) -> str:
        if decibels is None:
            return "–"
        return self.tr("exact") if decibels == math.inf else f"{decibels:.1f}"

    def _load(self) -> None:
        if project := self.bench.projects.current:
            self.bench.io.run(partial(read_history, history_folder(project)), self._show)
        else:
            self._show(History())

    def _show(self, found: History) -> None:
        runs = list(found.runs)
        self.bench.store.report("history files", tuple(error.as_skipped() for error in found.refused))
        hint = self.tr(
            "Each time that a project opens, maps or runs, its result is listed here, to compare with others."
        )
        self.set_hint("" if runs else hint)
        same_top = runs and self._runs and runs[0].path == self._runs[0].path
        kept = self.runs.current.path if same_top and self.runs.current else None
        self._runs = runs
        self.runs.set_rows(runs)
        self.baseline.clear()
        self.baseline.addItems([f"{_when(run)}  {_title(run)}  ({self._scope(run)})" for run in runs])
        if runs:
            chosen = next((run for run in runs if run.path == kept), runs[0])
            self.runs.select(lambda run: run is chosen)
            self._choose(chosen)

    def _choose(self, run: PastRun) -> None:
        """It is compared with the latest earlier run on the same samples, until another is picked."""
        place = self._runs.index(run)
        others = [*self._runs[place + 1 :], *reversed(self._runs[:place])]
        alike = [other for other in others if self._scope(other) == self._scope(run)]
        self.baseline.setCurrentIndex(self._runs.index([*alike, *others, run][0]))
        self._compare()

    def _compare(self) -> None:
        if (after := self.runs.current) is None:
            return
        before, theme = self._runs[self.baseline.currentIndex()], self.bench.theme
        rows = layer_changes(before, after, self.isolated.isChecked())
        self.layers.set_rows(rows)
        self.summary.setText(self._summary(before, after))
        reset_plot(self.plot, theme, left=self.tr("SQNR dB"))
        for figures, color, style in (
            ([row.before for row in rows], "edge", Qt.PenStyle.DashLine),
            ([row.after for row in rows], "accent", Qt.PenStyle.SolidLine),
        ):
            heights = [math.nan if figure is None or math.isinf(figure) else figure for figure in figures]
            if not all(map(math.isnan, heights)):
                self.plot.plot(heights, connect="finite", pen=pg.mkPen(theme.color(color), width=2, style=style))
        self.legend.set_entries([(theme.color("edge"), self.tr("other")), (theme.color("accent"), self.tr("selected"))])

    def _summary(self, before: PastRun, after: PastRun) -> str:
        if before is after:
            return self.tr("Change the target or a setting, and there will be another run to compare with.")
        parts = [self.tr("Output: {0} → {1} dB.").format(self._figure(before.output_db), self._figure(after.output_db))]
        if self._scope(before) != self._scope(after):
            parts.append(self.tr("The samples differ."))
        changes = [f"{name}: {old or '–'} → {new or '–'}" for name, old, new in setting_changes(before, after)]
        return "  ".join([*parts, ";  ".join(changes) or self.tr("The settings are the same.")])

    def _select_layer(self, row: LayerChange) -> None:
        if layer := next((layer for layer in self.bench.state.layers if layer.label == row.label), None):
            self.bench.store.select(layer.index)

    def _ask_name(self) -> None:
        def named(name: str) -> None:
            self.bench.io.run(partial(name_run, run, name), lambda _: self._load(), self._fail)

        if (run := self.runs.current) is not None:
            ask_name(self, self.tr("Name This Run"), self.tr("A run with a name is kept for good."), named, run.name)

    def _delete(self) -> None:
        if (run := self.runs.current) is not None:
            self.bench.io.run(partial(delete_run, run), lambda _: self._load(), self._fail)

    def _fail(self, error: Exception) -> None:
        self.bench.store.update(failure=error)
