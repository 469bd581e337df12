"""The toolbar's pickers for sample, configuration and target, and the status bar."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, QStringListModel, Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton, QWidget

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.projects import project_target, target_names
from ruyi.engine.views.sessions import can_map, in_users_format
from ruyi.engine.views.state import Changes
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.text import ElidedLabel, plain_label, tooltip
from ruyi.widgets.parts.theme import ICONS
from ruyi.widgets.shell.runner_button import RunnerButton
from ruyi.widgets.workbench import Workbench

_QUIET_MILLISECONDS = 200


class Pickers(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._names = QStringListModel(self)
        self.sample = narrow_combo(self.tr("Sample"), 16)
        self.sample.setModel(self._names)
        self.count = plain_label(muted=True)
        self.target = narrow_combo(self.tr("Target"), 12)
        self.target.setToolTip(tooltip(self.tr("Choosing a target maps the reference for it, and saves the choice.")))
        self.configuration = narrow_combo(self.tr("Configuration"), 9)
        self.configuration.setToolTip(tooltip(self.tr("The project's configurations. Build has more.")))
        self._configuration_label = plain_label(self.tr("Configuration"), muted=True)
        previous, following = bench.actions.button("sample.previous"), bench.actions.button("sample.next")
        sample, target = plain_label(self.tr("Sample"), muted=True), plain_label(self.tr("Target"), muted=True)
        settings = self._configuration_label, self.configuration, target, self.target
        row = tool_row(sample, previous, self.sample, following, self.count, None, *settings)
        row.setContentsMargins(4, 0, 4, 0)
        self.setLayout(row)
        self.sample.activated.connect(bench.controller.show_sample)
        self.target.textActivated.connect(self._choose_target)
        self.configuration.activated.connect(self._choose_configuration)
        bench.store.subscribe(self._follow, "session", "samples", "sample", "failure")
        bench.worker.cancelled.connect(self._show_target)
        self._follow(frozenset())

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if "samples" in changed:
            self._names.setStringList([sample.name for sample in state.samples.samples] if state.samples else [])
            # Of a fixed size, or each change of sample would have the whole window laid out again.
            widest = self.tr("{0} of {1}").format(*["0" * len(str(len(state.samples or ())))] * 2)
            self.count.setFixedSize(self.fontMetrics().size(0, widest) + QSize(2, 2))
        self.sample.setCurrentIndex(state.sample)
        self.sample.setEnabled(bool(state.samples))
        self.count.setText(self.tr("{0} of {1}").format(state.sample + 1, len(state.samples)) if state.samples else "")
        if changed != {"sample"}:
            self._show_target()
            self._show_configuration()

    def _choose_target(self, target: str) -> None:
        self._show_target()  # It changes when the new one has opened, which it may not.
        self._bench.projects.choose_target(target)

    def _choose_configuration(self) -> None:
        name = self.configuration.currentData()
        self._show_configuration()
        self._bench.projects.choose_configuration(name)

    def _show_configuration(self) -> None:
        project = self._bench.projects.current
        names = project.configurations if project else ()
        for widget in (self._configuration_label, self.configuration):
            widget.setVisible(bool(names))
        self.configuration.clear()
        for name in ("", *names):
            self.configuration.addItem(name or self.tr("Default"), name)
        self.configuration.setCurrentIndex(self.configuration.findData(project.configuration if project else ""))

    def _show_target(self) -> None:
        state = self._bench.state
        self.target.setEnabled(can_map(state))
        if state.session and not self.target.count():
            self.target.addItems(target_names())
        project = in_users_format(state.session).project if state.session else None
        try:
            # The default target says nothing about a model that Ruyi neither mapped nor can map.
            applies = project and (can_map(state) or project.target or project.config)
            self.target.setCurrentIndex(
                self.target.findText(project_target(project).name if project and applies else "")
            )
        except RuyiError:  # Map says what is wrong with the name.
            self.target.setCurrentIndex(-1)


class LayoutSwitcher(QWidget):
    """A button for each of these layouts, for maximising a panel, and for the command palette."""

    def __init__(self, bench: Workbench, layouts: Sequence[str]) -> None:
        super().__init__()
        buttons = [bench.actions.button(command) for command in (*layouts, "view.maximise", "view.palette")]
        for button in buttons:
            button.setObjectName("layoutButton")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        row = tool_row(None, plain_label(self.tr("Layout:"), muted=True), *buttons)
        row.setContentsMargins(4, 0, 4, 0)
        row.setSpacing(2)
        self.setLayout(row)


class StatusBar(QStatusBar):
    """Where execution stands, and the worker's progress once it has taken long enough to notice."""

    def __init__(self, bench: Workbench, job: QWidget) -> None:
        super().__init__(sizeGripEnabled=False)
        self._bench = bench
        self.position = ElidedLabel(muted=True)
        self.position.setContentsMargins(6, 0, 0, 0)
        self.doing = plain_label()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(160)
        self.cancel = QToolButton(autoRaise=True)
        self.cancel.setText(self.tr("Cancel"))
        self.cancel.clicked.connect(bench.worker.cancel_submitted)
        self._work = QWidget()
        row = tool_row(self.doing, self.progress, self.cancel)
        row.setContentsMargins(0, 0, 0, 0)
        self._work.setLayout(row)
        self.addWidget(self.position, 1)
        self.addPermanentWidget(job, 2)
        job.hide()
        self.addPermanentWidget(self._work)
        self.problems = QToolButton(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.problems.clicked.connect(lambda: bench.show_panel("problems"))
        self.addPermanentWidget(self.problems)
        self.problems.hide()
        self.runner = RunnerButton(bench)
        self.addPermanentWidget(self.runner)
        self.runner.hide()
        bench.store.subscribe(self._count_problems, "problems", "failure", "theme")
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self._work.hide()
        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._delay.timeout.connect(self._work.show)
        bench.worker.busy_changed.connect(self._set_busy)
        bench.worker.progressed.connect(self._show_progress)
        bench.worker.cancelled.connect(lambda: self.showMessage(self.tr("Cancelled. Run starts again."), 5000))
        bench.store.subscribe(self._follow, "outcome", "position")

    def _count_problems(self, changed: Changes) -> None:
        problems = self._bench.state.all_problems
        self.problems.setVisible(bool(problems))
        if problems:
            self.problems.setText(self.tr("Problems: {0}").format(len(problems)))
            self.problems.setIcon(self._bench.theme.icon(ICONS[problems[0].severity], problems[0].severity))

    def _set_busy(self, busy: bool) -> None:
        if busy:
            self._delay.start()
        else:
            self._delay.stop()
            self._work.hide()

    def _show_progress(self, what: str, done: int, total: int) -> None:
        self.doing.setText(f"{what}  {done:,} / {total:,}" if total else f"{what}…")
        self.progress.setRange(0, 1000 if total else 0)
        self.progress.setValue(1000 * done // total if total else 0)

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if state.position is not None:
            text = self.tr("Paused before {0}: {1} of {2} layers have run")
            self.position.setText(text.format(state.layers[state.position].label, state.position, len(state.layers)))
        else:
            self.position.setText(self._finished() if state.layers else "")

    def _finished(self) -> str:
        state = self._bench.state
        if state.outcome is None or state.session is None:
            return ""
        if not state.session.sides[-1].recorded:
            text = self.tr("All {0} layers have run") if len(state.layers) > 1 else self.tr("The one layer has run")
            return text.format(len(state.layers))
        held = sum(any(tensor in state.outcome.shown for tensor in layer.outputs) for layer in state.layers)
        return self.tr("Values from dumps, for {0} of {1} layers").format(held, len(state.layers))
