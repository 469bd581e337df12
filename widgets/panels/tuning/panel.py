"""The Tuning panel: the goal, and what each step gained."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDoubleSpinBox, QPushButton, QSpinBox, QStackedWidget

from ruyi.engine.views.sessions import can_map
from ruyi.engine.views.state import Changes
from ruyi.engine.views.tuning import Goal, Step, is_candidate
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.tuning.commands import TuningCommands
from ruyi.widgets.parts.controls import hint_label, tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, localized, plain_label, tooltip
from ruyi.widgets.parts.veil import Veil
from ruyi.widgets.workbench import Workbench


class TuningPanel(Panel):
    follows = frozenset({"session", "tuning", "running"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.commands = commands = bench.service(TuningCommands)
        share, target_db = (commands.goal or Goal()).limits()
        self.share = QSpinBox(minimum=0, maximum=100, singleStep=5, suffix=" %", value=round(100 * share))
        self.share.setAccessibleName(self.tr("Most MACs in 16-bit"))
        self.target = QDoubleSpinBox(minimum=1, maximum=99, decimals=1, suffix=" dB", value=target_db)
        self.target.setAccessibleName(self.tr("Output SQNR to reach"))
        self.target.setToolTip(tooltip(self.tr("No more layers go to 16-bit once the output reaches this SQNR.")))
        start = bench.actions.button("build.tune")
        start.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.use, self.save = QPushButton(self.tr("Use in Project")), QPushButton(self.tr("Save As…"))
        self.use.setToolTip(tooltip(self.tr("Name the tuned model as the project's candidate.")))
        goal = (
            plain_label(self.tr("MACs in 16-bit, at most")),
            self.share,
            plain_label(self.tr("Aim for")),
            self.target,
        )
        self.body.addLayout(tool_row(*goal, start, None, self.use, self.save))
        self.table, self._empty = RecordTable(self.tr("Steps"), self._columns()), hint_label()
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self._empty.setText(
            self.tr("Tune tries six steps, and keeps those that help on samples that it held out. It may take minutes.")
        )
        self._views = QStackedWidget()
        self._views.addWidget(self._empty)
        self._views.addWidget(self.table)
        self.body.addWidget(self._views, 1)
        self.veil = Veil(self._views)
        self.summary = ElidedLabel()
        self.body.addLayout(tool_row(self.summary, stretch=self.summary))
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.setFocusProxy(self.share)
        self.share.valueChanged.connect(self._set_goal)
        self.target.valueChanged.connect(self._set_goal)
        self.use.clicked.connect(commands.use_in_project)
        self.save.clicked.connect(commands.choose_destination)

    def refresh(self, changed: Changes) -> None:
        self.set_hint("" if can_map(self.bench.state) else self.tr("Open a float model and some images to tune it."))
        self._fill()

    def why_outdated(self) -> str:
        state = self.bench.state
        is_old = state.is_outdated("tuning") and "tuning" not in state.running
        return self.tr("Out of date: choose Tune") if is_old else ""

    def _set_goal(self) -> None:
        self.commands.goal = Goal(self.share.value() / 100, self.target.value())

    def _fill(self) -> None:
        state, project = self.bench.state, self.bench.projects.current
        running = "tuning" in state.running
        tuning = None if running else state.tuning
        steps = tuning.tuned.steps if tuning else state.running.get("tuning") or ()
        self.use.setEnabled(bool(tuning and project and not is_candidate(project, tuning)))
        self.save.setEnabled(tuning is not None)
        self._views.setCurrentWidget(self.table if tuning or running else self._empty)
        self.table.set_rows(steps)
        self.summary.setText(self.tr("Tuning. Each step is listed when it ends.") if running else "")
        self.summary.setToolTip("")
        if tuning is not None:
            tuned, files = tuning.tuned, [str(path) for path in (tuning.model.path, *tuning.files)]
            text = self.tr(
                "Output SQNR {0:.1f} to {1:.1f} dB on {2} held-out samples; {3:.1%} of MACs in 16-bit. Wrote {4}"
            )
            self.summary.setText(
                text.format(tuned.before, tuned.after, tuned.held_out, tuned.share_16bit, tuning.model.name)
            )
            self.summary.setToolTip(tooltip(*files))

    def _columns(self) -> list[Column]:
        titles = {
            "split-outputs": self.tr("Split outputs"),
            "equalization": self.tr("Equalization"),
            "range-search": self.tr("Range search"),
            "bias-correction": self.tr("Bias correction"),
            "weight-rounding": self.tr("Weight rounding"),
            "16-bit": self.tr("16-bit layers"),
        }

        def verdict(step: Step) -> str:
            if step.kept:
                return self.tr("kept")
            return self.tr("skipped") if step.after is None else self.tr("dropped")

        def color(step: Step) -> QColor | None:
            return None if step.kept else self.bench.theme.color("muted")

        def figure(title: str, name: str, style: str) -> Column:
            def text(step: Step) -> str:
                return "" if step.after is None else format(getattr(step, name), style)

            return Column(title, text, lambda step: getattr(step, name), 9, color=color)

        def details(step: Step) -> str:
            tuning = None if "tuning" in self.bench.state.running else self.bench.state.tuning
            wide = tuning.tuned.layers_16bit if tuning and step.name == "16-bit" else ()
            detail = localized(step.detail)
            return f"{detail}: {', '.join(wide)}" if wide and step.kept else detail

        return [
            Column(self.tr("Step"), lambda step: titles[step.name], characters=16, color=color),
            Column(self.tr("Result"), verdict, characters=9, color=color),
            figure(self.tr("Gain"), "gain", "+.2f"),
            figure(self.tr("Output SQNR"), "after", ".1f"),
            Column("  " + self.tr("What"), lambda step: f"  {details(step)}", color=color),
        ]
