"""A row for each long job: its step, how far that is, the time left, and Cancel."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QToolBar, QToolButton, QVBoxLayout, QWidget

from ruyi.widgets.parts.controls import tool_row
from ruyi.widgets.parts.text import ElidedLabel, plain_label
from ruyi.widgets.workbench import Workbench

_QUIET_MILLISECONDS = 300
_SECONDS_FOR_AN_ESTIMATE = 1.5
_ONE_PASS = frozenset({"verdict", "by_labels", "overall", "effects", "evaluation", "ranking", "scan"})
"""Jobs whose time goes into one pass over the samples or layers."""


class JobRow(QWidget):
    def __init__(self, title: str, budget: float | None = None, *, has_steps: bool = True) -> None:
        super().__init__()
        self._budget, self._has_steps = budget, has_steps
        self.title, self.step, self.time = plain_label(title), ElidedLabel(muted=True), ElidedLabel(muted=True)
        self.progress, self.cancel = QProgressBar(textVisible=False, maximum=0), QToolButton(autoRaise=True)
        self.progress.setFixedSize(110, self.fontMetrics().height() - 2)
        self.progress.setAccessibleName(title)
        self.cancel.setText(self.tr("Cancel"))
        self._began = self._step_began = time.monotonic()
        self._what, self._done, self._done_at_first = "", 0, 0
        self._total, self._is_whole = 0, False
        self._ends: float | None = None
        row = tool_row(self.title, self.step, self.time, self.progress, self.cancel, stretch=self.step)
        row.setContentsMargins(4, 0, 4, 0)
        self.step.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(row)

    def show_progress(self, what: str, done: int, total: int) -> None:
        now = time.monotonic()
        # A job that counts on through its steps tells the time that is left of all of them.
        counts_on = total == self._total and 0 < self._done <= done < total
        if what != self._what and counts_on:
            self._what, self._is_whole = what, True
        if what != self._what or done < self._done:
            self._is_whole = False
            self._what, self._step_began, self._done_at_first, self._ends = what, now, done, None
        elif total and done > self._done and now - self._step_began >= _SECONDS_FOR_AN_ESTIMATE:
            self._ends = now + (now - self._step_began) * (total - done) / (done - self._done_at_first)
        self._done, self._total, name = done, total, "" if what == self.title.text() else what
        self.step.setText(f"{name}  {done:,} / {total:,}" if total and not self._is_whole else name)
        self.progress.setRange(0, 1000 if total else 0)
        self.progress.setValue(1000 * done // total if total else 0)
        self.show_time()

    def show_time(self) -> None:
        now = time.monotonic()
        words = [self.tr("Running for {0}").format(self._span(now - self._began))]
        if self._budget is not None and (rest := self._began + self._budget - now) > 0:
            words.append(self.tr("up to about {0} left").format(self._span(rest + 1)))
        elif self._ends is not None and self._ends > now:
            of_job = self._is_whole or not self._has_steps
            left = self.tr("about {0} left") if of_job else self.tr("about {0} left in this step")
            words.append(left.format(self._span(self._ends - now + 1)))
        self.time.setText(" · ".join(words))

    def _span(self, seconds: float) -> str:
        if seconds < 100:
            return self.tr("{0} s").format(int(seconds))
        return self.tr("{0} min").format(round(seconds / 60))


class JobBar(QToolBar):
    """Jobs show once they have taken long enough to notice. The first is in the status bar, so that nothing moves."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(movable=False)
        self.setObjectName("jobs")
        self.setWindowTitle(self.tr("Jobs"))
        self.rows: dict[str, JobRow] = {}
        self._worker = bench.worker
        self.addWidget(content := QWidget())
        self.first = QWidget()
        """For the status bar."""
        self.first.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._slot, self._column = QVBoxLayout(self.first), QVBoxLayout(content)
        for layout in (self._slot, self._column):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self._clock = QTimer(self, interval=_QUIET_MILLISECONDS)
        self._clock.timeout.connect(self.show_if_needed)
        bench.worker.jobs_changed.connect(self._list_jobs)
        bench.worker.job_progressed.connect(self._show_progress)
        self.show_if_needed()

    def show_if_needed(self) -> None:
        """Also after a layout is restored, which brings back whether the bar was shown then."""
        self.first.setVisible(bool(self.rows))
        self.setVisible(len(self.rows) > 1)
        for row in self.rows.values():
            row.show_time()

    def _list_jobs(self) -> None:
        jobs = self._worker.jobs
        for kind in self.rows.keys() - jobs.keys():
            row = self.rows.pop(kind)
            row.hide()
            row.deleteLater()
        for kind in jobs.keys() - self.rows.keys():
            row = self.rows[kind] = JobRow(jobs[kind], self._worker.budget_of(kind), has_steps=kind not in _ONE_PASS)
            row.cancel.clicked.connect(lambda _=False, kind=kind: self._worker.cancel_job(kind))
            self._column.addWidget(row)
        if self.rows:
            self._slot.addWidget(next(iter(self.rows.values())))
            self._clock.start()
        else:
            self._clock.stop()
            self.first.hide()
        if len(self.rows) < 2:
            self.hide()

    def _show_progress(self, kind: str, what: str, done: int, total: int) -> None:
        if row := self.rows.get(kind):
            row.show_progress(what, done, total)
