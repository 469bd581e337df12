"""The answer in words, above the graph: how bad it is and where, or what keeps it from running."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QToolButton, QVBoxLayout

from ruyi.engine.graph.sizes import UNTOLD
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.comparison import Comparison
from ruyi.engine.views.edgetpu import compiled_of
from ruyi.engine.views.projects import Untrusted, exists
from ruyi.engine.views.runners import runtime_settings
from ruyi.engine.views.sessions import Outcome, can_map
from ruyi.engine.views.source_words import op_writing
from ruyi.engine.views.state import Changes, Focus
from ruyi.engine.views.verdict import told
from ruyi.widgets.panel import awaited_sample
from ruyi.widgets.parts.controls import show_icon
from ruyi.widgets.parts.text import ElidedLabel, advice, localized, plain_label, sentence
from ruyi.widgets.parts.veil import Veil
from ruyi.widgets.services.overlays import decibels
from ruyi.widgets.workbench import Workbench

_LONGEST_TEXT = 420


@dataclass(frozen=True)
class _Message:
    tone: str
    headline: str
    detail: str = ""
    button: str = ""
    action: Callable[[], object] = lambda: None
    is_in_overview: bool = False


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


class Banner(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.tone = ""
        self._bench = bench
        self._action: Callable[[], object] = lambda: None
        self._icon = QLabel()
        self.headline = plain_label(wrap=True)
        font = self.headline.font()
        font.setBold(True)
        self.headline.setFont(font)
        self.detail = plain_label(wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path has nowhere to break, and must not widen the window.
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.headline.setSizePolicy(policy)
        self.detail.setSizePolicy(policy)
        self._line = ElidedLabel()
        """The detail of a verdict, in a window too low to spare more."""
        self._line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.button = QPushButton()
        self.button.clicked.connect(lambda: self._action())
        self.dismiss = QToolButton(autoRaise=True)
        self.dismiss.setAccessibleName(self.tr("Dismiss"))
        self.dismiss.clicked.connect(lambda: bench.store.update(failure=None))
        words = QVBoxLayout()
        words.setSpacing(1)
        words.addWidget(self.headline)
        words.addWidget(self.detail)
        words.addWidget(self._line)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 6, 8, 6)
        row.setSpacing(9)
        row.addWidget(self._icon)
        row.addLayout(words, 1)
        row.addWidget(self.button)
        row.addWidget(self.dismiss)
        self.hide()
        self.veil = Veil(self)
        bench.store.subscribe(lambda _: self.veil.set_reason(awaited_sample(bench.state)), "sample", "outcome")
        bench.store.subscribe(self._follow, "session", "samples", "outcome", "failure", "problems", "theme")
        bench.store.subscribe(self._follow, "verdict", "by_labels", "board", "evaluation", "overall", "running")
        self._stale_is_newer = self._under_overview = self._is_low = False
        bench.freshness.changed.connect(self._follow_files)
        bench.worker.jobs_changed.connect(lambda: self._follow(frozenset()))

    @property
    def text(self) -> str:
        return f"{self.headline.text()} {self.detail.text()}"

    def set_under_overview(self, shown: bool) -> None:
        """The Overview gives the verdict itself."""
        self._under_overview = shown
        self._follow(frozenset())

    def set_low(self, low: bool) -> None:
        if low != self._is_low:
            self._is_low = low
            self._follow(frozenset())

    def _follow_files(self) -> None:
        self._stale_is_newer = True
        self._follow(frozenset())

    def _follow(self, changed: Changes) -> None:
        self._stale_is_newer &= "failure" not in changed
        message, theme = self._message(), self._bench.theme
        self.tone = message.tone if message else ""
        self.setVisible(message is not None and not (message.is_in_overview and self._under_overview))
        if message is None:
            return
        tint = theme.color(message.tone, 0.12 if message.tone in {"warning", "error"} else 0.06)
        sheet = f"#banner {{ background: {tint.name(tint.NameFormat.HexArgb)}; border-radius: 4px; }}"
        if sheet != self.styleSheet():  # Setting it lays the whole window out again.
            self.setStyleSheet(sheet)
        show_icon(self._icon, theme.tone_icon(message.tone), 20)
        self.headline.setText(_shortened(message.headline))
        self.detail.setText(_shortened(message.detail))
        self._line.setText(message.detail)
        is_brief = message.is_in_overview and self._is_low
        self.detail.setVisible(bool(message.detail) and not is_brief)
        self._line.setVisible(bool(message.detail) and is_brief)
        self.button.setText(message.button)
        self.button.setVisible(bool(message.button))
        self.dismiss.setIcon(theme.icon("close", "muted"))
        state = self._bench.state
        self.dismiss.setVisible(state.failure is not None and (state.outcome is not None or state.session is None))
        self._action = message.action

    def _message(self) -> _Message | None:
        state = self._bench.state
        if message := self._about_files():
            return message
        if message := self._about_sizes():
            return message
        if state.failure and (message := self._about_device(state.failure)):
            return message
        if failure := state.failure:
            headline = localized(failure.cause).partition("\n")[0].rstrip(":")
            place = f"{failure.path.name}{f':{failure.line}' if failure.line else ''}: " if failure.path else ""
            several = "\n" in failure.cause
            message = self._trouble(
                f"{place}{headline.rstrip('.')}." if place else sentence(headline),
                failure.problems if several else (),
                failure.hint,
            )
            if settings := runtime_settings(state.session, failure):
                button = self.tr("Run in {0}").format(" + ".join(dict.fromkeys(settings.values())))
                return replace(message, button=button, action=partial(self._bench.projects.change, settings))
            if failure.path and (failure.line or failure.path.suffix.lower() == ".toml") and exists(failure.path):
                edit = partial(self._bench.open_file, failure.path, failure.line)
                return replace(message, button=self.tr("Open File"), action=edit)
            return message
        if refusals := state.problems.get("map"):
            return self._trouble(self.tr("The model could not be mapped."), refusals)
        if state.session is None or "session" not in state.problems:
            return None
        if state.outcome and state.comparison:
            verdict = self._led_by_verdict(self._place(state.outcome, state.comparison))
            calm = verdict.tone in {"good", "note"}
            if calm and state.model and compiled_of(state.model) and not state.session.project.board:
                detail = self.tr("The model that it was compiled from stands in. To check a device, drop its dumps.")
                return _Message("note", self.tr("The Edge TPU's own code has not run."), detail)
            return replace(verdict, is_in_overview=state.comparison.pairing.related and not state.callers)
        if state.board and state.board.problems:
            headline, show = sentence(state.board.headline), partial(self._bench.show_panel, "board")
            return _Message("warning", headline, sentence(state.board.problems[0].message), self.tr("Show"), show)
        if self._bench.controller.is_mapping:
            detail = self.tr("Until the candidate is ready, you see the reference.")
            return _Message("note", self.tr("Mapping…"), detail, is_in_overview=True)
        if state.outcome:
            detail = self.tr("Drop its quantized form on the window, or let Map build one from the samples.")
            if not can_map(state):
                return _Message(
                    "note", self.tr("Nothing to compare with."), self.tr("Drop its float model on the window.")
                )
            return _Message(
                "note",
                self.tr("Nothing to compare with."),
                detail,
                self.tr("Map"),
                self._bench.actions["build.map"].trigger,
            )
        if state.samples is None:
            detail = self.tr("Drop an image, a folder of them or a .npy file on the window to run it.")
            add = self._bench.actions["file.more-samples"].trigger
            return _Message("note", self.tr("No input yet."), detail, self.tr("Add Samples…"), add, is_in_overview=True)
        return None

    def _about_files(self) -> _Message | None:
        bench, failure = self._bench, self._bench.state.failure
        projects, stale = bench.projects, bench.freshness.stale
        if stale and (failure is None or self._stale_is_newer):
            detail = self.tr("Changed on disk: {0}.").format(self._names(stale))
            return _Message(
                "warning", self.tr("These results are out of date."), detail, self.tr("Reload"), projects.reload
            )
        if failure and projects.incomplete and (missing := projects.missing):
            headline = self.tr("{0} is missing.").format(missing[0].name)
            detail = self.tr("The project {0} expects it in {1}.").format(projects.incomplete.name, missing[0].parent)
            more = self.tr("Also missing: {0}.").format(self._names(missing[1:])) if missing[1:] else ""
            locate = partial(projects.locate, missing[0])
            return _Message("error", headline, f"{detail} {more}", self.tr("Locate…"), locate)
        if isinstance(failure, Untrusted):
            detail = self.tr("Read its code first: {0} would run it.").format(localized(failure.what))
            trust = partial(projects.ask_trust, failure.folder)
            return _Message("warning", self.tr("This project is not trusted yet."), detail, self.tr("Trust…"), trust)
        return None

    def _about_sizes(self) -> _Message | None:
        state = self._bench.state
        untold = [problem for problem in state.problems.get("session", ()) if problem.cause == UNTOLD]
        if not untold:
            return None
        detail = advice(
            untold[0].message, self.tr("The graph shows a guess. Drop pictures or arrays, or set the sizes.")
        )
        ask = self._bench.actions["file.input-sizes"].trigger
        return _Message("note", self.tr("The model needs its input sizes."), detail, self.tr("Set Sizes…"), ask)

    def _about_device(self, failure: RuyiError) -> _Message | None:
        """A compiled model by itself is opened to be inspected, so that it cannot run is no fault."""
        bench, session = self._bench, self._bench.state.session
        if session is None or session.candidate or session.reference.can_run:
            return None
        if failure.path != session.reference.model.path or not compiled_of(session.reference.model):
            return None

        def inspect() -> None:
            bench.actions["layout.deploy"].trigger()  # It has the room.
            bench.show_panel("executable")

        detail = self.tr("Only a device can run it. To run it here, drop the model that it was compiled from.")
        return _Message("note", self.tr("Compiled for the Edge TPU."), detail, self.tr("Inspect"), inspect)

    def _names(self, paths: tuple[Path, ...]) -> str:
        names = ", ".join(path.name for path in paths[:3])
        return self.tr("{0} and {1} more").format(names, len(paths) - 3) if paths[3:] else names

    def _trouble(self, headline: str, problems: tuple[Problem, ...], hint: str = "") -> _Message:
        detail = sentence(problems[0].message) if problems else ""
        more = self.tr("Problems lists {0} more.").format(len(problems) - 1) if problems[1:] else ""
        hint = localized(hint or (problems[0].hint if problems else ""))
        show = lambda: self._bench.show_panel("problems")  # noqa: E731
        return _Message("error", headline, " ".join(filter(None, (detail, hint, more))), self.tr("Problems"), show)

    def _led_by_verdict(self, place: _Message) -> _Message:
        """The verdict is on many samples, and the place is of the one that is shown."""
        state = self._bench.state
        verdict = state.leading_verdict
        assert verdict is not None
        words = told(state, verdict)
        if words.of_board:
            detail, show = " ".join(map(sentence, words.remarks)), partial(self._bench.show_panel, "board")
            return _Message(words.tone, sentence(words.headline), detail, self.tr("Show"), show)
        detail = " ".join(filter(None, (place.headline, place.detail)))
        if "verdict" in state.running and state.verdict is None and verdict.status != "broken":
            so_far = state.running["verdict"]
            headline = " ".join([self.tr("Judging the result…"), *([sentence(so_far.summary)] if so_far else [])])
            return replace(place, tone="note", headline=headline, detail=detail)
        tone, detail = words.tone, " ".join([detail, *map(sentence, words.remarks)])
        if verdict.level in {"ok", "note"} and place.tone in {"warning", "error"}:
            tone = "warning"
        led = replace(place, tone=tone, headline=sentence(words.headline), detail=detail)
        if verdict.status == "inconclusive" and not place.button:
            return replace(led, button=self.tr("Add Samples…"), action=self._bench.actions["file.more-samples"].trigger)
        return led

    def _place(self, outcome: Outcome, comparison: Comparison) -> _Message:
        """Where this sample goes wrong, if anywhere."""
        same_job = (verdict := self._bench.state.leading_verdict) is not None and verdict.status == "sound"
        if not (comparison.pairing.related or same_job) or not comparison.layers:
            detail = " ".join(advice(problem.message, problem.hint) for problem in comparison.problems)
            return _Message("warning", self.tr("These two do not belong together."), detail)
        effects = self._boxes(outcome)
        if row := comparison.first_departure:
            headline = self.tr("The candidate goes wrong at {0}.")
            if row.reordered:
                headline = self.tr("{0} is in another order.")
            elif row.verdict.level != "error":
                headline = self.tr("{0} is noisy.")
            detail = " ".join([sentence(row.verdict.reason), *effects])
            focus, op = Focus(row.pair.candidate), op_writing(self._bench.state, row.pair.candidate, row.op)
            return _Message(
                row.verdict.level,
                headline.format(f"{row.label} ({op})" if op else row.label),
                detail,
                self.tr("Show"),
                lambda: self._show(focus),
            )
        scored = [row.cumulative for row in outcome.outputs if row.cumulative.sqnr_db is not None]
        worst = min(scored, key=lambda stats: stats.sqnr_db or 0, default=None)
        facts = [self.tr("{0} tensors compared.").format(len(comparison.layers))]
        facts += [self.tr("Output SQNR: {0}.").format(decibels(worst))] if worst else []
        return _Message("note", "", " ".join([self.tr("On this sample:"), *facts, *effects]))

    def _boxes(self, outcome: Outcome) -> list[str]:
        basis = self._bench.state.basis
        if outcome.detections and basis and (thresholds := basis.thresholds):
            text = self.tr("Boxes at a score of {0:.2f}: {1} in the reference, {2} in the candidate.")
            return [text.format(thresholds.score, *(len(select(thresholds)) for select in outcome.selectors))]
        text = self.tr("Boxes: {0} in the reference, {1} in the candidate.")
        return [text.format(*map(len, outcome.detections))] if outcome.detections else []

    def _show(self, focus: Focus) -> None:
        self._bench.store.select(None)  # So that the graph goes back to it even if it is selected already.
        self._bench.store.select_tensor(focus)
        self._bench.show_panel("graph")
        self._bench.show_panel("blob")
