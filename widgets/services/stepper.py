"""Where execution stands: stepping, running to a breakpoint, and going into subgraphs and groups."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from ruyi.engine.views.diagram import diagram_of
from ruyi.engine.views.groups import Group
from ruyi.engine.views.sessions import detached
from ruyi.engine.views.state import State, Store
from ruyi.engine.views.stepping import Hit, SampleScan, first_hit, focus_on, search_samples, state_inside
from ruyi.widgets.services.sample_runner import SampleRunner
from ruyi.widgets.services.worker import Worker


class Stepper(QObject):
    """A sample always runs to its end first, so moving within it computes nothing and goes either way."""

    noted = Signal(str)

    def __init__(self, store: Store, worker: Worker, runner: SampleRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self._runner = runner

    def run(self) -> None:
        """Go on if paused, and otherwise run the sample again: to the next breakpoint, or to the end."""
        state = self._store.state
        if state.position is not None:
            self._continue(state.position)
        else:
            edits = state.outcome.edits if state.outcome and state.outcome.sample == state.sample else {}
            self._runner.run(state.sample, edits, lambda: self._continue(-1))

    def run_samples(self) -> None:
        """Go through the samples until one trips a condition. From such a stop, it goes on with the next sample."""
        state = self._store.state
        start = state.sample + 1 if state.hit and state.hit.breakpoint.kind != "always" else 0
        start = start if start < len(state.samples or ()) else 0

        def done(scan: SampleScan) -> None:
            self._store.report("breakpoints", scan.skipped)
            if scan.sample is not None and (hit := scan.hit):
                self._runner.run(scan.sample, {}, lambda: self._stop_at(hit))
                return
            self._store.update(hit=None)
            text = (
                self.tr("No condition tripped in the last {0} samples.")
                if start
                else self.tr("No condition tripped in {0} samples.")
            )
            self.noted.emit(text.format(scan.tried))

        if session := state.session:
            job = partial(search_samples, detached(session), state.breakpoints, start)
            self._worker.start("scan", self.tr("Running the samples"), job, done)

    def step(self) -> None:
        """Run a layer, or all of a collapsed group. From a finished run, it starts again with the first."""
        self.seek(self._card_layers(self._store.state.position or 0)[-1] + 1)

    def step_back(self) -> None:
        state = self._store.state
        self.seek(self._card_layers((len(state.layers) if state.position is None else state.position) - 1)[0])

    def run_to_selected(self) -> None:
        if (selected := self._store.state.selected) is not None:
            self.seek(selected + 1)

    def seek(self, position: int) -> None:
        """Go forward or back until this many layers have run, and select the last of them."""
        state = self._store.state
        if state.outcome and state.layers and 0 <= position <= len(state.layers):
            self._worker.drop("seek")
            self._store.update(**state.paused_at(position), selected=max(position - 1, 0), focus=None, hit=None)

    def step_into(self, role: str = "") -> None:
        """Show a subgraph of the selected layer in place of the graph. By default it is the one that ran."""
        self._enter(self._store.state, role)

    def show_subgraph(self, role: str) -> None:
        """Go to another subgraph of the layer that was stepped into."""
        if callers := self._store.state.callers:
            self._enter(callers[-1], role)

    def step_out(self, depth: int = -1) -> None:
        """Back to the calling graph, or to the one at this depth, with the calling layer run."""
        state = self._store.state
        if state.callers:
            caller = state.callers[depth]
            self._worker.drop_all_but("open")
            self._store.update(**vars(caller) | state.lasting)
            if caller.position is not None and caller.selected is not None and caller.position <= caller.selected:
                self.seek(caller.selected + 1)

    def collapse(self, groups: frozenset[Group]) -> None:
        """Draw the graph with just these groups collapsed."""
        if diagram := self._store.state.diagram:
            job = partial(diagram_of, diagram.graph, collapsed=groups)
            self._worker.submit("diagram", self.tr("Laying out"), job, lambda drawn: self._store.update(diagram=drawn))

    def _card_layers(self, layer: int) -> tuple[int, ...]:
        state = self._store.state
        if state.diagram is None or not 0 <= layer < len(state.layers):
            return (layer,)
        return state.diagram.cards[state.diagram.card_of(layer)].members or (layer,)

    def _continue(self, position: int) -> None:
        state = self._store.state
        outcome = state.outcome

        def arrived(hit: Hit | None) -> None:
            if self._store.state.outcome is not outcome:
                return
            if hit:
                self._stop_at(hit)
            elif position >= 0:
                self.seek(len(state.layers))

        if outcome and any(each.enabled for each in state.breakpoints):
            run = outcome.run
            self._worker.submit(
                "seek", self.tr("Running"), lambda _: first_hit(run, state.breakpoints, position), arrived
            )
        else:
            arrived(None)

    def _stop_at(self, hit: Hit) -> None:
        state = self._store.state
        self._store.update(**state.paused_at(hit.position), selected=hit.layer, focus=focus_on(state, hit), hit=hit)
        if state.diagram and (around := {group for group in state.diagram.collapsed if hit.layer in group.layers}):
            self.collapse(state.diagram.collapsed - around)

    def _enter(self, caller: State, role: str) -> None:
        if caller.layer is None:
            return

        def done(inside: State) -> None:
            self._worker.drop_all_but("open")
            self._store.update(**vars(inside) | self._store.state.lasting)

        self._worker.submit("session", self.tr("Stepping into"), partial(state_inside, caller, role), done)
