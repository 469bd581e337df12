"""The Problems panel: what reading, mapping and running found, each with its way out."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPlainTextEdit, QSplitter

from ruyi.engine.support.errors import Problem
from ruyi.engine.views.counterparts import layer_of_problem
from ruyi.engine.views.projects import TEXT_SUFFIXES
from ruyi.engine.views.state import Changes
from ruyi.widgets.panel import Panel
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import localized, sentence
from ruyi.widgets.workbench import Workbench


def _place(problem: Problem) -> str:
    return ":".join(str(part) for part in (problem.path and problem.path.name, problem.line) if part)


def _is_in_text(problem: Problem) -> bool:
    path = problem.path
    return path is not None and (problem.line is not None or path.suffix.lower() in TEXT_SUFFIXES) and path.is_file()


def come_forward(bench: Workbench) -> None:
    """The panel shows itself for a new error or a warning about mapping or the project's file.

    It makes way again once all is well.
    """
    seen: set[Problem] = set()

    def follow(_: Changes) -> None:
        state = bench.state
        own = (*state.session.build_problems, *state.session.project.problems) if state.session else ()
        urgent = {p for p in state.all_problems if p.severity == "error" or (p.severity == "warning" and p in own)}
        # With nothing open, the banner says all there is to say of one problem.
        if urgent - seen and (state.session or len(urgent) > 1):
            bench.show_panel("problems")
        elif seen and not urgent and bench.is_panel_open("comparison"):
            bench.show_panel("comparison")
        seen.clear()
        seen.update(urgent)

    bench.store.subscribe(follow, "problems", "failure")


class ProblemsPanel(Panel):
    follows = frozenset({"session", "problems", "failure"})

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        severities = {"error": self.tr("Error"), "warning": self.tr("Warning"), "note": self.tr("Note")}
        columns = [
            Column(self.tr("Severity"), lambda problem: severities[problem.severity], characters=10, icon=self._icon),
            Column(self.tr("Problem"), lambda problem: sentence(problem.message), tip=str),
            Column(self.tr("Where"), _place, characters=16, tip=lambda problem: str(problem.path or "")),
        ]
        self.table = RecordTable(self.tr("Problems"), columns)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName(self.tr("Details"))
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.details)
        splitter.setSizes([2000, 1000])
        self.body.addWidget(splitter)
        self.setFocusProxy(self.table)
        self.table.chosen.connect(self._choose)
        self.table.activated.connect(self._go_to)

    def refresh(self, changed: Changes) -> None:
        problems = self.bench.state.all_problems
        self.set_hint("" if problems else self.tr("No problems. What opening, Map and Run find is listed here."))
        self.table.set_rows(problems)
        if problems:
            self.table.select(lambda problem: problem is problems[0])
            self._describe(problems[0])

    def _icon(self, problem: Problem) -> QIcon:
        return self.bench.theme.tone_icon(problem.severity)

    def _describe(self, problem: Problem) -> None:
        place = ":".join(str(part) for part in (problem.path, problem.line) if part)
        way = self.tr("Double-click or press Enter to open the file.") if _is_in_text(problem) else ""
        if problem.path in self.bench.projects.missing:
            way = self.tr("Double-click or press Enter to locate it.")
        self.details.setPlainText(
            "\n\n".join(filter(None, (sentence(problem.message), localized(problem.hint), place, way)))
        )

    def _go_to(self) -> None:
        problem, projects = self.table.current, self.bench.projects
        if problem is not None and problem.path in projects.missing:
            projects.locate(problem.path)
        elif problem is not None and _is_in_text(problem):
            self.bench.open_file(problem.path, problem.line)

    def _choose(self, problem: Problem) -> None:
        self._describe(problem)
        if (layer := layer_of_problem(self.bench.state, problem)) is not None:
            self.bench.store.select(layer)
