"""The Tuning panel: the goal, what each step gained, and the trade-off to choose from."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDoubleSpinBox, QPushButton, QSpinBox, QSplitter, QStackedWidget

from ruyi.engine.views.recipes import tools_for
from ruyi.engine.views.sessions import can_map
from ruyi.engine.views.state import Changes
from ruyi.engine.views.tuning import Figures, Goal, Point, Tuning, TuningStep
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.tuning.commands import TuningCommands
from ruyi.widgets.panels.tuning.recipes import RecipeDialog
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
        start = bench.actions.button("build.tune")
        start.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.save = QPushButton(self.tr("Save As…"))
        self.choose = QPushButton(self.tr("Take This Share"))
        self.choose.setToolTip(tooltip(self.tr("Make the model of the selected share the tuned one.")))
        self.body.addLayout(tool_row(*self._goal_controls(commands.goal or Goal()), start, None, self.save))
        self.table = RecordTable(self.tr("Steps"), self._step_columns())
        self.points = RecordTable(self.tr("Shares to choose from"), self._point_columns())
        self._tables, self._empty = QSplitter(childrenCollapsible=False), hint_label()
        for table, stretch in ((self.table, 3), (self.points, 2)):
            table.setTextElideMode(Qt.TextElideMode.ElideRight)
            table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
            self._tables.addWidget(table)
            self._tables.setStretchFactor(self._tables.count() - 1, stretch)
        self._empty.setText(
            self.tr("Tune tries several steps, and keeps those that help the result. It may take minutes.")
        )
        self._views = QStackedWidget()
        self._views.addWidget(self._empty)
        self._views.addWidget(self._tables)
        self.body.addWidget(self._views, 1)
        self.veil = Veil(self._views)
        self.summary = ElidedLabel()
        self.recipe = QPushButton(self.tr("Recipe…"))
        self.recipe.setToolTip(tooltip(self.tr("Write the candidate's precisions and ranges for another quantizer.")))
        self.recipe.clicked.connect(lambda: RecipeDialog(bench).open())
        self.body.addLayout(tool_row(self.summary, self.choose, self.recipe, stretch=self.summary))
        self.setFocusProxy(self.share)
        self.save.clicked.connect(commands.choose_destination)
        self.choose.clicked.connect(self._take_point)
        self.points.activated.connect(self._take_point)
        self.points.selectionModel().selectionChanged.connect(self._enable_choice)

    def refresh(self, changed: Changes) -> None:
        self.set_hint("" if can_map(self.bench.state) else self.tr("Open a float model and some images to tune it."))
        self._fill()

    def why_outdated(self) -> str:
        state = self.bench.state
        is_old = state.is_outdated("tuning") and "tuning" not in state.running
        return self.tr("Out of date: choose Tune") if is_old else ""

    @property
    def _tuning(self) -> Tuning | None:
        return None if "tuning" in self.bench.state.running else self.bench.state.tuning

    def _goal_controls(self, goal: Goal) -> tuple[Any, ...]:
        self.share = QSpinBox(minimum=0, maximum=100, singleStep=5, suffix=" %", value=round(100 * goal.share))
        self.share.setAccessibleName(self.tr("Most MACs in 16-bit"))
        self.loss = QDoubleSpinBox(
            maximum=99, decimals=1, singleStep=0.5, suffix=" %", value=100 * (goal.max_loss or 0)
        )
        self.loss.setSpecialValueText(self.tr("Automatic"))
        self.loss.setAccessibleName(self.tr("Most of the result to lose"))
        self.loss.setToolTip(tooltip(self.tr("No more layers go to 16-bit once so little of the result is lost.")))
        self.target = QDoubleSpinBox(maximum=99, decimals=1, suffix=" dB", value=goal.target_db or 0)
        self.target.setSpecialValueText(self.tr("Any"))
        self.target.setAccessibleName(self.tr("Output SQNR to reach"))
        self.target.setToolTip(tooltip(self.tr("No more layers go to 16-bit once the output reaches this SQNR.")))
        for control in (self.share, self.loss, self.target):
            control.valueChanged.connect(self._set_goal)
        labels = map(plain_label, (self.tr("Lose at most"), self.tr("MACs in 16-bit, at most"), self.tr("SQNR")))
        return tuple(part for pair in zip(labels, (self.loss, self.share, self.target), strict=True) for part in pair)

    def _set_goal(self) -> None:
        goal = Goal(self.share.value() / 100, self.target.value() or None, self.loss.value() / 100 or None)
        self.commands.goal = None if goal == Goal(Goal().share) else goal

    def _selected_point(self) -> Point | None:
        tuning = self._tuning
        point: Point | None = self.points.current
        return point if tuning and point is not tuning.tuned.chosen and not self.why_outdated() else None

    def _enable_choice(self) -> None:
        self.choose.setEnabled(self._selected_point() is not None)

    def _take_point(self) -> None:
        if point := self._selected_point():
            self.commands.take(point)

    def _fill(self) -> None:
        state, tuning = self.bench.state, self._tuning
        running, points = "tuning" in state.running, tuning.tuned.points if tuning else ()
        self.save.setEnabled(tuning is not None)
        self.recipe.setEnabled(bool(tools_for(state)) and not running)
        self._views.setCurrentWidget(self._tables if tuning or running else self._empty)
        self.table.set_rows(tuning.tuned.steps if tuning else state.running.get("tuning") or ())
        self.points.set_rows(points)
        for widget in (self.points, self.choose):
            widget.setVisible(len(points) > 1)
        self._enable_choice()
        self.summary.setText(
            self.tr("Each step is listed when it ends. Cancel keeps the best so far.") if running else ""
        )
        self.summary.setToolTip("")
        if tuning is not None:
            tuned, files = tuning.tuned, [str(path) for path in (tuning.model.path, *tuning.files)]
            text = (
                self.tr("Stopped early. {0} (held out). Wrote {1}")
                if tuned.cancelled
                else self.tr("{0} (held out). Wrote {1}")
            )
            self.summary.setText(text.format(localized(tuned.after.verdict.summary), tuning.model.name))
            before = self.tr("Plain mapping: {0}").format(localized(tuned.before.verdict.summary))
            self.summary.setToolTip(tooltip(before, *files))

    def _figure_columns(
        self, of: Callable[[Any], Figures | None], color: Callable[[Any], QColor | None]
    ) -> list[Column]:
        def column(title: str, name: str, style: str) -> Column:
            def value(row: Any) -> float | None:
                return getattr(of(row), name, None)

            return Column(
                title, lambda row: "" if value(row) is None else format(value(row), style), value, 8, color=color
            )

        return [column(self.tr("Lost"), "lost", ".1%"), column(self.tr("SQNR dB"), "sqnr_db", ".1f")]

    def _step_columns(self) -> list[Column]:
        titles = {
            "wider-parts": self.tr("Wider parts"),
            "split-outputs": self.tr("Wider outputs"),
            "equalization": self.tr("Equalization"),
            "range-search": self.tr("Range search"),
            "bias-correction": self.tr("Bias correction"),
            "weight-rounding": self.tr("Weight rounding"),
            "16-bit": self.tr("16-bit layers"),
        }

        def outcome(step: TuningStep) -> str:
            if step.kept:
                return self.tr("kept")
            return self.tr("skipped") if step.after is None else self.tr("dropped")

        def color(step: TuningStep) -> QColor | None:
            return None if step.kept else self.bench.theme.color("muted")

        def change(step: TuningStep) -> str:
            return "" if step.after is None else f"{step.loss_change:+.0%}"

        return [
            Column(self.tr("Step"), lambda step: titles[step.name], characters=14, color=color),
            Column(self.tr("Result"), outcome, characters=7, color=color),
            Column(self.tr("Error"), change, lambda step: step.loss_change, 6, color=color),
            *self._figure_columns(lambda step: step.after, color),
            Column("  " + self.tr("What"), lambda step: f"  {localized(step.detail)}", color=color),
        ]

    def _point_columns(self) -> list[Column]:
        statuses = {
            "sound": self.tr("Sound"),
            "degraded": self.tr("Degraded"),
            "broken": self.tr("Broken"),
            "inconclusive": self.tr("Inconclusive"),
        }

        def is_chosen(point: Point) -> bool:
            return self._tuning is not None and point is self._tuning.tuned.chosen

        def color(point: Point) -> QColor | None:
            return None if is_chosen(point) else self.bench.theme.color("muted")

        def verdict(point: Point) -> str:
            status = statuses[point.figures.verdict.status]
            return "  " + (self.tr("{0}, chosen").format(status) if is_chosen(point) else status)

        return [
            Column(self.tr("16-bit MACs"), lambda p: f"{p.share_16bit:.1%}", lambda p: p.share_16bit, 10, color=color),
            Column(self.tr("KiB"), lambda point: f"{point.size / 1024:,.0f}", lambda point: point.size, 6, color=color),
            *self._figure_columns(lambda point: point.figures, color),
            Column("  " + self.tr("Verdict"), verdict, color=color),
        ]
