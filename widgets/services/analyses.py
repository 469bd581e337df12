"""The long jobs whose results the state keeps: comparing all samples, diagnosis, evaluation and tuning."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.remembering import remember
from ruyi.engine.views.results import Basis, ResultName
from ruyi.engine.views.sessions import Session, detached
from ruyi.engine.views.state import Changes, Store
from ruyi.engine.views.verdict import awaits_board, awaits_labels, awaits_verdict, judge_board, judge_by_labels, survey
from ruyi.widgets.services.worker import Worker

Result = TypeVar("Result")
_JUDGING = "judging"


class Analyses(QObject):
    """Each runs beside the user's other work, and goes on through any change that its result does not depend on."""

    noted = Signal(str)

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._worker = store, worker
        self.remembers = True
        """Results are stored, to come back after a restart."""
        self._started_on: dict[ResultName, Basis] = {}
        worker.jobs_changed.connect(self._list_running)
        store.subscribe(self._follow, "basis")
        store.subscribe(self._judge, "basis", "outcome")
        store.subscribe(self._consult_labels, "basis", "outcome", "verdict", "running")
        store.subscribe(self._judge_board, "basis", "outcome", "running")
        self._judged: Basis | None = None
        self._labelled: Basis | None = None
        self._boarded: Basis | None = None

    def start(
        self,
        name: ResultName,
        title: str,
        work: Callable[[Session, Progress], Result],
        then: Callable[[Result], object] = lambda _: None,
        failed: Callable[[RuyiError], None] | None = None,
        *,
        keeps_part: bool = False,
        stored: bool = True,
        seconds: float | None = None,
    ) -> None:
        """The result becomes the state's field `name`, and what `work` offers on the way goes to `running`.

        `then` is called once it is there, if it still holds for the open session.
        """

        def begin() -> None:
            session, basis = self._store.state.outermost.session, self._store.state.outermost.basis
            if session is None or basis is None:
                self.noted.emit(self.tr("The project is not ready. Choose Run first."))
                return

            def done(result: Result) -> None:
                self._store.keep(name, result, basis)
                self._worker.when_free(lambda: then(result) if self._holds(name, basis) else None)

            def job(progress: Progress) -> Result:
                result = work(basis.session_for(name, detached(session)), progress)
                if stored and self.remembers:
                    remember(session, basis, name, result)
                return result

            def show_part(part: Any) -> None:
                self._store.update(running={**self._store.state.running, name: part})

            self._worker.drop(name)
            self._started_on[name] = basis
            self._worker.start(
                name, title, job, done, failed, keeps_part=keeps_part, so_far=show_part, lasting=True, seconds=seconds
            )

        self._worker.when_free(begin)

    def compare_all(self) -> None:
        def show(_: object) -> None:
            self._store.update(tabulate_all=not self._store.state.callers)

        self.start("overall", self.tr("Comparing"), Session.compare_all, show, keeps_part=True)

    def _judge(self, _: Changes) -> None:
        """Once for each basis, after the first sample is shown."""
        state = self._store.state
        if state.basis is not self._judged and awaits_verdict(state):
            self._judged = state.basis
            self._store.report(_JUDGING, ())
            self.start("verdict", self.tr("Judging the result"), survey, failed=self._not_judged, keeps_part=True)

    def _not_judged(self, error: RuyiError) -> None:
        self._store.report(_JUDGING, error.problems)

    def _judge_board(self, changed: Changes) -> None:
        """Whichever panel is in view, since the headline depends on it. After Cancel, the next run starts it again."""
        state = self._store.state
        if awaits_board(state) and (state.basis is not self._boarded or "outcome" in changed):
            self._boarded = state.basis
            self.start("board", self.tr("Comparing with the board"), judge_board, stored=False)

    def _consult_labels(self, _: Changes) -> None:
        state = self._store.state
        if state.basis is not self._labelled and awaits_labels(state):
            self._labelled = state.basis
            # What is wrong with the labels is told by Results and Evaluation.
            self.start("by_labels", self.tr("Looking at the labels"), judge_by_labels, failed=lambda _: None)

    def _holds(self, name: ResultName, basis: Basis) -> bool:
        now = self._store.state.outermost.basis
        return now is not None and now.key(name) == basis.key(name)

    def _list_running(self) -> None:
        self._started_on = {name: basis for name, basis in self._started_on.items() if name in self._worker.jobs}
        self._store.update(running={name: self._store.state.running.get(name) for name in self._started_on})

    def _follow(self, _: Changes) -> None:
        # A project that is read again has no candidate until it has been mapped.
        self._worker.when_free(self._drop_outdated)

    def _drop_outdated(self) -> None:
        for name, basis in tuple(self._started_on.items()):
            if not self._holds(name, basis) and (title := self._worker.jobs.get(name)):
                self._worker.drop(name)
                if name not in {"verdict", "by_labels", "board"}:  # Nobody asked for it.
                    text = self.tr("{0} was stopped, because its models or settings have changed.")
                    self.noted.emit(text.format(title))
