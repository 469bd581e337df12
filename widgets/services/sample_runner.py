"""Running a sample through the open session, with or without edited blobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Blob
from ruyi.engine.session.edits import Edits, with_edit
from ruyi.engine.session.outcome import Outcome, run_sample
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.state import Focus, Store
from ruyi.widgets.services.worker import Worker


class SampleRunner(QObject):
    """Each request goes to the worker, and its answer becomes the state's `outcome`."""

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self._unmade_edits: list[tuple[int, Callable[[Blob], Array]]] = []
        """Asked for and not yet run, so that quick edits add up."""
        worker.cancelled.connect(self._forget_requests)
        store.subscribe(lambda _: self._unmade_edits.clear(), "session")

    def show_sample(self, index: int) -> None:
        """Run it to the end, without edits and past any breakpoint."""
        self.run(index, {})

    def run(self, index: int, edits: Edits, then: Callable[[], None] = lambda: None) -> None:
        def done(outcome: Outcome) -> None:
            self._ran(outcome)
            then()

        state = self._store.state
        if (session := state.session) and 0 <= index < len(state.samples or [None]):
            self._unmade_edits = []
            self._store.update(sample=index)
            self._worker.submit(
                "run", self.tr("Running"), lambda _: run_sample(session, index, edits), done, self._no_run
            )

    def edit_blob(self, tensor: int, change: Callable[[Blob], Array]) -> None:
        """Give a tensor the stored values that `change` makes of it on the worker, and run what follows again."""
        state = self._store.state
        if state.outcome and state.outcome.sample == state.sample and not state.callers:
            self._unmade_edits.append((tensor, change))
            self._run_edits(state.outcome.edits, tuple(self._unmade_edits))

    def discard_edits(self) -> None:
        self._unmade_edits = []
        self._run_edits({}, ())

    def compare_all(self) -> None:
        def done(comparison: Comparison) -> None:
            self._store.report("overall", comparison.problems)
            self._store.update(overall=comparison, tabulate_all=True)

        if session := self._store.state.session:
            self._worker.submit("overall", self.tr("Comparing"), session.compare_all, done, keeps_part=True)

    def _run_edits(self, made: Edits, changes: Sequence[tuple[int, Callable[[Blob], Array]]]) -> None:
        session, before = self._store.state.session, self._store.state.outcome
        if session is None or before is None:
            return

        def job(_: Progress) -> Outcome:
            outcome, edits, unedited = before, made, before.unedited or before.run
            for tensor, change in changes:
                edits = with_edit(outcome.shown.graph, edits, tensor, change(outcome.shown[tensor]))
                outcome = run_sample(session, before.sample, edits, unedited)
            return outcome if changes else run_sample(session, before.sample, edits, unedited)

        def done(outcome: Outcome) -> None:
            self._unmade_edits = []
            self._ran(outcome, self._store.state.position)

        def failed(error: RuyiError) -> None:
            self._unmade_edits = []
            self._store.update(failure=error)

        self._worker.submit("run", self.tr("Running"), job, done, failed)

    def _ran(self, outcome: Outcome, position: int | None = None) -> None:
        state, comparison = self._store.state, outcome.run.comparison
        selected, focus = state.selected, state.focus
        if state.outcome is None and not selected and comparison and comparison.first_departure:
            selected = state.layer_of(comparison.first_departure.pair.candidate)
        elif state.outcome is None and not selected and state.layers:  # A dump may lack the first layers.
            held = (layer.index for layer in state.layers if any(t in outcome.shown for t in layer.outputs))
            selected = next(held, selected) if state.session and state.session.sides[-1].recorded else selected
        if not state.layers and focus is None:  # Dumps without a model have only tensors.
            rows = [comparison.first_departure, *comparison.layers] if comparison else []
            tensor = next((row.pair.candidate for row in rows if row), next(iter(outcome.shown.arrays), None))
            focus = None if tensor is None else Focus(tensor)
        self._store.update(
            **replace(state, outcome=outcome).paused_at(position),
            outcome=outcome,
            selected=selected,
            focus=focus,
            problems={**state.problems, "run": outcome.problems},
            failure=None,
            hit=None,
        )

    def _no_run(self, error: RuyiError) -> None:
        self._store.update(outcome=None, position=None, paused=None, hit=None, failure=error)

    def _forget_requests(self) -> None:
        self._unmade_edits = []
        if outcome := self._store.state.outcome:
            self._store.update(sample=outcome.sample)
