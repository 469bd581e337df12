"""The Overview panel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QListView,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
)

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.candidates import active
from ruyi.engine.views.overview import (
    SampleLoss,
    Step,
    Trouble,
    Verdict,
    figure_text,
    is_judging,
    next_step,
    places_of,
    survey_of,
)
from ruyi.engine.views.sessions import SampleSet
from ruyi.engine.views.state import Changes, Focus
from ruyi.engine.views.verdict import awaits_verdict, told
from ruyi.widgets.panel import Panel
from ruyi.widgets.panels.diagnosis.commands import DiagnosisCommands
from ruyi.widgets.panels.overview.table import CandidateTable
from ruyi.widgets.parts.canvas import picture_of
from ruyi.widgets.parts.controls import show_icon, tool_row
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import ElidedLabel, WrappedLabel, localized, plain_label, sentence, tooltip
from ruyi.widgets.services.controller import FIRST_MAP
from ruyi.widgets.workbench import Workbench

_PICTURE = QSize(112, 84)
_JOBS = frozenset({"fix", "map", FIRST_MAP, "diagnosis", "tuning"})
"""While one of these runs, its end decides the next step."""


@dataclass(frozen=True)
class _Offer:
    button: str
    meaning: str
    run: Callable[[], object]


def _heading(text: str) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def _said(place: Trouble) -> str:
    return f"{localized(place.label)}  ·  {sentence(place.reason)}"


def _thumbnail(one: SampleSet) -> QImage:
    found = one.read_or_error(0)
    if isinstance(found, RuyiError) or found.image is None:
        return QImage()
    keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    picture = picture_of(found.image).scaled(_PICTURE * 2, keep, smooth)
    # All have one size, so that their names stand in a line.
    frame = QImage(_PICTURE * 2, QImage.Format.Format_ARGB32_Premultiplied)
    frame.fill(Qt.GlobalColor.transparent)
    with QPainter(frame) as painter:
        painter.drawImage((frame.width() - picture.width()) // 2, frame.height() - picture.height(), picture)
    return frame


class OverviewPanel(Panel):
    follows = frozenset(
        {
            "session",
            "basis",
            "samples",
            "outcome",
            "failure",
            "problems",
            "verdict",
            "by_labels",
            "board",
            "evaluation",
            "overall",
            "running",
            "diagnosis",
            "checks",
            "candidates",
        }
    )

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._pictures: dict[int, QImage] = {}
        self._worst: tuple[SampleLoss, ...] = ()
        self._facts: list[str] = []
        self._had_focus = False
        self._loader = bench.io.another(self)
        self._icon, self.headline, self.detail = QLabel(), WrappedLabel(), WrappedLabel(muted=True)
        font = self.headline.font()
        font.setPointSizeF(font.pointSizeF() * 1.25)
        font.setBold(True)
        self.headline.setFont(font)
        self.step = QPushButton(default=True, autoDefault=True)
        self.step.setMinimumSize(96, 2 * self.fontMetrics().height())
        self.no_places = ElidedLabel(muted=True)
        place = Column(self.tr("Layer"), _said, icon=lambda place: bench.theme.tone_icon(place.level))
        self.places = RecordTable(self.tr("Where the loss arises"), [place], header=False)
        self.places.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.worst = self._make_strip()
        self.table = CandidateTable(bench)
        # It takes the room that is left. By its own size hint it would make the panel scroll.
        self.table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.table.setMinimumHeight(3 * self.table.verticalHeader().defaultSectionSize() + 8)
        self._lay_out()
        self.setFocusProxy(self.step)
        self.step.clicked.connect(lambda: self._offer().run())
        for signal in (self.places.clicked, self.places.activated):
            signal.connect(lambda index: self._show_place(self.places.rows[index.row()]))
        for chosen in (self.worst.itemClicked, self.worst.itemActivated):
            chosen.connect(lambda item: self._show_sample(self._worst[self.worst.row(item)]))
        bench.worker.jobs_changed.connect(self._follow_jobs)
        bench.worker.busy_changed.connect(self._catch_up)
        bench.candidates.history_changed.connect(self._name_undo)

    def refresh(self, changed: Changes) -> None:
        state = self.bench.state
        self.set_hint("" if state.session else self.tr("Open a float model and its quantized form, with some samples."))
        if "samples" in changed:
            self._pictures, self._worst = {}, ()
            self.worst.clear()
        self._show_verdict()
        self._show_places()
        self._show_worst()
        self.table.refresh()
        self._show_step()

    def why_outdated(self) -> str:
        """Nothing here is of one sample."""
        return ""

    def _follow_jobs(self) -> None:
        self._show_verdict()
        self._show_step()

    def _catch_up(self, busy: bool) -> None:
        if busy or not self.isVisible():
            return
        if self.bench.state.verdict is None:
            self.refresh(frozenset())
        else:
            self.table.refresh()

    def _make_strip(self) -> QListWidget:
        strip = QListWidget()
        strip.setViewMode(QListView.ViewMode.IconMode)
        strip.setMovement(QListView.Movement.Static)
        strip.setIconSize(_PICTURE)
        strip.setAccessibleName(self.tr("Worst samples"))
        strip.setWrapping(False)
        strip.setFrameShape(QListWidget.Shape.NoFrame)
        strip.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        strip.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        strip.setMinimumWidth(80)
        return strip

    def _lay_out(self) -> None:
        words, top = QVBoxLayout(), QHBoxLayout()
        words.setSpacing(1)
        words.addWidget(self.headline)
        words.addWidget(self.detail)
        top.setContentsMargins(8, 6, 8, 4)
        top.setSpacing(9)
        top.addWidget(self._icon)
        top.addLayout(words, 1)
        top.addWidget(self.step)
        self._places_title, self._worst_title = (
            _heading(self.tr("Where the loss arises")),
            _heading(self.tr("Worst samples")),
        )
        self._worst_title.setContentsMargins(4, 3, 4, 3)
        self._places_title.setContentsMargins(4, 3, 4, 3)
        self.no_places.setContentsMargins(4, 0, 4, 3)
        names = ("candidate.undo", "candidate.rename", "candidate.delete", "file.candidate")
        self._buttons = [self.bench.actions.button(name) for name in names]
        self.body.addLayout(top)
        for widget in (self._places_title, self.places, self.no_places, self._worst_title, self.worst):
            self.body.addWidget(widget)
        self.body.addLayout(tool_row(_heading(self.tr("Candidates")), None, *self._buttons))
        self.body.addWidget(self.table, 1)

    def _name_undo(self) -> None:
        history = self.bench.candidates.history
        self._buttons[0].setToolTip(tooltip(history[-1].title) if history else "")

    def _show_verdict(self) -> None:
        state, survey = self.bench.state, survey_of(self.bench.state)
        # Until the job has started, the shown sample's own verdict would flash by.
        judging = is_judging(state) or (awaits_verdict(state) and self.bench.worker.busy)
        verdict = survey if judging else state.leading_verdict
        if verdict is None:
            tone, headline, facts = "note", self._why_no_verdict(), []
        else:
            words = told(state, verdict)
            tone, headline = words.tone, sentence(words.headline)
            facts = [
                *(self._interval(verdict) if words.headline is verdict.summary else ()),
                *map(sentence, words.remarks),
            ]
        if survey and verdict is survey and survey.samples < survey.total:
            scope = self.tr("So far, {0:,} of {1:,} samples.") if judging else self.tr("On {0:,} of {1:,} samples.")
            facts.insert(0, scope.format(survey.samples, survey.total))
            tone = "note" if tone == "good" and judging else tone
        elif verdict and state.samples and verdict.samples < len(state.samples):
            facts.insert(0, self.tr("On {0:,} of {1:,} samples.").format(verdict.samples, len(state.samples)))
        if (made := active(state)) and made.new_ends:
            facts.append(self.tr("The application must follow this: {0}.").format(made.new_ends))
        show_icon(self._icon, self.bench.theme.tone_icon(tone), 28)
        self.headline.setText(headline)
        self._facts = facts

    def _why_no_verdict(self) -> str:
        state = self.bench.state
        if state.failure is not None:
            return self.tr("There is no result.")
        if state.session and state.session.candidate is None:
            return self.tr("Mapping…") if self.bench.controller.is_mapping else self.tr("There is no candidate yet.")
        if state.basis is not None and state.samples is None and not self.bench.worker.busy:
            return self.tr("There are no samples yet.")
        return self.tr("Judging the result…")

    def _interval(self, verdict: Verdict) -> list[str]:
        if verdict.interval is None or verdict.samples < 2 or verdict.doubts_scaling or verdict.doubts_samples:
            return []
        return [self.tr("95% interval: {0} to {1}.").format(*(figure_text(verdict, end) for end in verdict.interval))]

    def _offer(self) -> _Offer:
        actions, bench = self.bench.actions, self.bench
        offers: dict[Step, _Offer] = {
            "samples": _Offer(
                self.tr("Add Samples…"), self.tr("Typical samples let Ruyi tell."), actions["file.more-samples"].trigger
            ),
            "reading": _Offer(
                self.tr("Show Problems"),
                self.tr("A warning says how to settle it."),
                partial(bench.show_panel, "problems"),
            ),
            "scaling": _Offer(
                self.tr("Set Scaling…"),
                self.tr("The training code has the mean and the scale."),
                partial(self._settings, "inputs", "mean"),
            ),
            "task": _Offer(self.tr("Choose Task…"), "", partial(self._settings, "models", "task")),
            "map": _Offer(self.tr("Map"), self.tr("Map quantizes the reference."), actions["build.map"].trigger),
            "diagnose": _Offer(
                self.tr("Diagnose"), self.tr("Diagnose looks for causes."), actions["diagnosis.run"].trigger
            ),
            "fix": _Offer(
                self.tr("Fix"),
                self.tr("Fix saves a repaired candidate."),
                lambda: bench.service(DiagnosisCommands).fix(),
            ),
            "tune": _Offer(
                self.tr("Tune"), self.tr("Tune searches for a better quantization."), actions["build.tune"].trigger
            ),
            "export": _Offer(
                self.tr("Export…"), self.tr("Try it on new samples too."), actions["file.candidate"].trigger
            ),
            "read": _Offer(self.tr("Show Diagnosis"), "", partial(bench.show_panel, "findings")),
        }
        return offers[next_step(bench.state)]

    def _settings(self, *key: str) -> None:
        from ruyi.widgets.forms.settings import SettingsDialog

        if project := self.bench.projects.current:
            SettingsDialog(self.bench, project).open_at(key)

    def _show_step(self) -> None:
        state, offer = self.bench.state, self._offer()
        waits = (is_judging(state) and survey_of(state) is None) or (awaits_verdict(state) and self.bench.worker.busy)
        ready = state.basis is not None and not waits and _JOBS.isdisjoint(self.bench.worker.jobs)
        if not ready and self.step.hasFocus():  # Qt would pass the focus on, and Space would then press something else.
            self._had_focus = True
        self.step.setText(offer.button)
        self.step.setEnabled(ready)
        if ready and self._had_focus:
            self._had_focus = False
            self.step.setFocus()
        self.detail.setText(" ".join(filter(None, (*self._facts, offer.meaning if ready else ""))))

    def _show_places(self) -> None:
        state = self.bench.state
        places, verdict = places_of(state), state.leading_verdict
        has_loss = verdict is not None and verdict.status in {"degraded", "broken"}
        if list(places) != self.places.rows:
            self.places.set_rows(places)
        self.places.setFixedHeight(len(places) * self.places.verticalHeader().defaultSectionSize() + 4)
        self.places.setVisible(bool(places))
        self._places_title.setVisible(bool(places) or has_loss)
        self.no_places.setVisible(has_loss and not places)
        self.no_places.setText(self.tr("Looking…") if "verdict" in state.running else self.tr("No layer stands out."))

    def _show_worst(self) -> None:
        samples, survey = self.bench.state.samples, survey_of(self.bench.state)
        worst = survey.worst if survey and samples else ()
        for widget in (self._worst_title, self.worst):
            widget.setVisible(bool(worst))
        if worst == self._worst or samples is None:
            return
        self._worst = worst
        self.worst.clear()
        height = self.fontMetrics().height() + 8 + (_PICTURE.height() if samples.has_images else 0)
        self.worst.setFixedHeight(height + 13)
        for one in worst:
            name = samples.samples[one.index].name
            item = QListWidgetItem(name, self.worst)
            item.setSizeHint(QSize(_PICTURE.width() + 8, height))
            item.setToolTip(tooltip(name, sentence(one.summary)))
            if samples.has_images and one.index not in self._pictures:
                self._pictures[one.index] = QImage()
                # A set of its own, since the worker may be reading the whole one.
                read = partial(_thumbnail, samples.subset([one.index]))
                self._loader.run(read, partial(self._add_picture, samples, one.index))
        self._show_pictures()

    def _add_picture(self, samples: SampleSet, index: int, picture: QImage) -> None:
        if samples is self.bench.state.samples:
            self._pictures[index] = picture
            self._show_pictures()

    def _show_pictures(self) -> None:
        for row, one in enumerate(self._worst):
            if (picture := self._pictures.get(one.index)) and (item := self.worst.item(row)):
                item.setIcon(QIcon(QPixmap.fromImage(picture)))

    def _show_place(self, place: Trouble) -> None:
        if place.tensor is not None:
            self.bench.store.select_tensor(Focus(place.tensor))
        self.bench.show_panel("findings" if self.bench.state.diagnosis else "graph")

    def _show_sample(self, one: SampleLoss) -> None:
        self.bench.controller.show_sample(one.index)
        if (samples := self.bench.state.samples) and samples.has_images:
            self.bench.show_panel("detections")
