"""The candidates side by side. A click, or Enter, makes one the active candidate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QMenu

from ruyi.engine.views.candidates import OWN, Candidate, Figures, active, listed, measure
from ruyi.engine.views.costs import duration, size_text
from ruyi.engine.views.overview import figure_text, is_cosine, share_lost
from ruyi.engine.views.sessions import detached
from ruyi.engine.views.verdict import awaits_verdict, with_labels
from ruyi.engine.views.whatif import trials_of
from ruyi.widgets.panels.overview.commands import CandidateCommands
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import localized, translate
from ruyi.widgets.services.freshness import loaded_model
from ruyi.widgets.workbench import Workbench

_JOB = "figures"
_ARENA, _TIME = 5, 6
"""Columns that only some formats have."""


@dataclass(frozen=True)
class Row:
    candidate: Candidate
    figures: Figures
    is_active: bool
    change: str
    board_differs: bool = False


def _is_overruled(row: Row) -> bool:
    return row.board_differs and row.figures.verdict is not None and row.figures.verdict.status == "sound"


def _result(row: Row) -> str:
    statuses = {
        "sound": translate("Overview", "Sound"),
        "degraded": translate("Overview", "Degraded"),
        "broken": translate("Overview", "Broken"),
        "inconclusive": translate("Overview", "Inconclusive"),
    }
    if row.figures.failure:
        return translate("Overview", "Cannot run")
    if _is_overruled(row):
        return translate("Overview", "Board differs")
    return statuses[row.figures.verdict.status] if row.figures.verdict else ""


def _lost(row: Row) -> str:
    verdict = row.figures.verdict
    if verdict is None:
        return ""
    if verdict.labelled:
        return f"{verdict.labelled.share_lost:.1%}"
    return ("cos " if is_cosine(verdict) else "") + figure_text(verdict, verdict.value)


def _said(row: Row) -> str:
    return row.figures.verdict.summary if row.figures.verdict else row.figures.failure


def _figure(title: str, meaning: str, value: Callable[[Row], float | None], text: Callable[[float], str]) -> Column:
    return Column(title, lambda row: "" if (number := value(row)) is None else text(number), value, 7, meaning)


def _columns(bench: Workbench) -> list[Column]:
    def mark(row: Row) -> QIcon:
        return bench.theme.icon(*(("radiobox-marked", "candidate") if row.is_active else ("radiobox-blank", "muted")))

    def tone(row: Row) -> QIcon | None:
        if (verdict := row.figures.verdict) is None:
            return None
        own = "good" if verdict.status == "sound" else verdict.level
        return bench.theme.tone_icon("warning" if _is_overruled(row) else own)

    def share(row: Row) -> float | None:
        if (verdict := row.figures.verdict) is None:
            return None
        return verdict.labelled.share_lost if verdict.labelled else share_lost(verdict)

    def file(row: Row) -> str:
        return str(row.candidate.path or "")

    lost = translate("Overview", "The share of the result that is lost, or else an SQNR or a cosine.")
    arena = translate("Overview", "The smallest arena in which TFLite Micro runs it, estimated.")
    time = translate("Overview", "On its NNIE chip, estimated.")
    return [
        Column(translate("Overview", "Candidate"), lambda row: row.candidate.name, icon=mark, tip=file),
        Column(translate("Overview", "What changed"), lambda row: row.change, cut_at_end=True),
        Column(translate("Overview", "Result"), _result, characters=13, icon=tone, tip=_said),
        Column(translate("Overview", "Loss"), _lost, share, 8, lost, _said),
        _figure(translate("Overview", "Size"), "", lambda row: row.figures.size, size_text),
        _figure(translate("Overview", "Arena"), arena, lambda row: row.figures.arena, size_text),
        _figure(translate("Overview", "Time"), time, lambda row: row.figures.milliseconds, duration),
    ]


class CandidateTable(RecordTable):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(translate("Overview", "Candidates"), _columns(bench))
        self._bench, self._commands = bench, bench.service(CandidateCommands)
        self._figures: dict[Path | None, Figures] = {}
        self._measured: object = None
        self._settings: object = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_menu)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def refresh(self) -> None:
        self._measure()
        self._fill()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        commands = {Qt.Key.Key_F2: self._commands.rename, Qt.Key.Key_Delete: self._commands.delete}
        if (command := commands.get(Qt.Key(event.key()))) and self.current:
            command(self.current.candidate)
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        state = self._bench.state
        candidates, chosen = listed(state), active(state)
        names = {one.path: one.name for one in candidates if one.path}
        rows = []
        for one in candidates:
            figures, differs = self._figures.get(one.path, Figures()), False
            # A what-if's result, or that of edited values, is not the candidate's.
            if one == chosen and not (trials_of(state.session) or state.callers):
                own = (
                    state.leading_verdict
                    if not awaits_verdict(state) and state.outcome and not state.outcome.edits
                    else None
                )
                verdict = state.verdict or own
                figures = replace(figures, verdict=verdict and with_labels(state, verdict))
                differs = bool(state.board and state.board.problems)
            change = translate("Overview", "Your file") if one.origin == OWN else localized(one.summary)
            if one.parent in names:
                change = translate("Overview", "{0}; from {1}").format(change, names[one.parent])
            rows.append(Row(one, figures, one == chosen, change, differs))
        if rows != self._given:
            self.set_rows(rows)
            self.select(lambda row: row.is_active)
        self.setColumnHidden(_ARENA, all(row.figures.arena is None for row in rows))
        self.setColumnHidden(_TIME, all(row.figures.milliseconds is None for row in rows))
        self.share_width()

    def _measure(self) -> None:
        """After the active one's verdict, which the user is waiting for."""
        bench, state = self._bench, self._bench.state
        if state.session is None or state.basis is None:
            return
        settings = replace(state.basis, candidate=None).key("verdict")
        if settings != self._settings:
            self._settings, self._figures = settings, {}
        wanted = settings, listed(state), active(state), loaded_model(state)
        is_judging = "verdict" in state.running or (state.verdict is None and awaits_verdict(state))
        is_early = is_judging or bench.worker.busy or trials_of(state.session)
        if wanted != self._measured and not is_early and listed(state):
            self._measured = wanted
            stores = bench.memory.enabled
            job = partial(measure, detached(state.session), state, dict(self._figures), stores)
            show = partial(self._show, settings)
            title = translate("Overview", "Measuring the candidates")
            bench.worker.start(_JOB, title, job, show, so_far=show, lasting=True)

    def _show(self, settings: object, figures: dict[Path | None, Figures]) -> None:
        if settings == self._settings:
            self._figures |= figures
            self._fill()

    def _choose(self, index: QModelIndex) -> None:
        self._bench.candidates.choose(self.rows[index.row()].candidate)

    def _offer_menu(self, point: QPoint) -> None:
        if (index := self.indexAt(point)).isValid():
            menu = QMenu(self)
            self._commands.fill_menu(menu, self.rows[index.row()].candidate)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(self.viewport().mapToGlobal(point))
