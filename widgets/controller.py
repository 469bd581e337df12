"""Opening, mapping, running and stepping: each asks the worker, and puts its answer into the state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ruyi.engine.analysis.comparison import Comparison
from ruyi.engine.debugger.blob_view import Arrangement
from ruyi.engine.debugger.breakpoints import Hit, Search, first_hit, search_samples
from ruyi.engine.debugger.counterparts import channel_axis, reference_layer
from ruyi.engine.debugger.diagram import Diagram, diagram_of
from ruyi.engine.debugger.edits import Edits, with_edit
from ruyi.engine.debugger.frames import enter
from ruyi.engine.debugger.groups import Group
from ruyi.engine.debugger.outcome import Outcome, pause_at, run_sample
from ruyi.engine.debugger.project import Project
from ruyi.engine.debugger.session import Session
from ruyi.engine.debugger.state import Focus, State, Store
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Blob
from ruyi.engine.kernels.compiled import warm_up
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress
from ruyi.widgets.worker import Worker

_LASTING = ("theme", "overlay", "breakpoints", "watches")
"""The fields of the state that outlast a session."""


@dataclass(frozen=True)
class _Contents:
    """What a session loads on demand, fetched on the worker."""

    samples: SampleSet | None
    labels: tuple[str, ...]
    problems: tuple[Problem, ...]
    obstacle: RuyiError | None
    """Why it cannot run."""


def _drawn(session: Session, progress: Progress) -> tuple[Session, Diagram]:
    return session, diagram_of(session.sides[-1].model.graph, progress)


def _contents(session: Session, progress: Progress) -> _Contents:
    warm_up(progress)
    samples, labels, problems, obstacle = None, tuple[str, ...](), session.problems, None
    try:
        labels = session.labels
    except RuyiError as error:
        problems += error.problems
    try:
        samples = session.samples
        for side in session.sides:
            side.require_runnable()
    except RuyiError as error:
        obstacle = error
    return _Contents(samples, labels, problems, obstacle)


class Controller(QObject):
    """A bad request leaves what was open as it was, and sets the state's `failure`."""

    noted = Signal(str)
    """Something worth a line in the status bar."""

    def __init__(self, store: Store, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._worker = worker
        self._unmade_edits: list[tuple[int, Callable[[Blob], Array]]] = []
        """Asked for and not yet run, so that quick edits add up."""
        self._ready = False
        self._openers: list[tuple[Callable[[Path], bool], Callable[[Path], None]]] = []
        worker.failed.connect(self._fail)
        worker.cancelled.connect(self._forget_requests)

    def add_opener(self, accepts: Callable[[Path], bool], open_path: Callable[[Path], None]) -> None:
        """Let a panel take a kind of file that is opened by itself. `accepts` runs on the UI thread."""
        self._openers.append((accepts, open_path))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A project, or loose files, which may join what is open."""
        for accepts, open_path in self._openers if len(paths) == 1 else ():
            if accepts(paths[0]):
                open_path(paths[0])
                return
        session = self._store.state.session

        def find() -> Project:
            from ruyi.engine.debugger.opening import open_project

            return open_project(paths, session.project if session else None)

        self._open(find)

    def open_project(self, project: Project) -> None:
        self._open(lambda: project)

    def reload(self) -> None:
        if session := self._store.state.session:
            if session.project.file:
                self.open_paths([session.project.file])
            else:
                self.open_project(session.project)

    def close(self) -> None:
        self._worker.drop()
        self._forget_requests()
        self._store.update(**self._blank_state() | {"breakpoints": (), "watches": ()})

    def change_session(self, title: str, change: Callable[[Session, Progress], Session]) -> None:
        """Make another session of this one on the worker, such as with a new candidate, and run the same sample."""
        if self._store.state.callers:
            self._fail(RuyiError(self.tr("this cannot be done inside a subgraph"), self.tr("Step out of it first.")))
        elif session := self._store.state.session:
            adopt = partial(self._adopt, same_project=True)
            self._worker.submit("session", title, lambda progress: _drawn(change(session, progress), progress), adopt)

    def map(self, target: str | None = None) -> None:
        """Build the candidate afresh, for another target if one is named."""

        def mapped(session: Session, progress: Progress) -> Session:
            warm_up(progress)
            project = replace(session.project, target=target or session.project.target)
            return replace(session, project=project).mapped(progress, force=True)

        self.step_out(0)
        self.change_session(self.tr("Mapping"), mapped)

    def run(self) -> None:
        """Go on if paused, and otherwise run the sample again: to the next breakpoint, or to the end."""
        state = self._store.state
        if state.position is not None:
            self._continue(state.position)
        elif state.session and (not self._ready or (state.session.needs_mapping and "map" not in state.problems)):
            self._prepare(state.session, may_map=True)
        else:
            edits = state.outcome.edits if state.outcome and state.outcome.sample == state.sample else {}
            self._run_sample(state.sample, edits, lambda: self._continue(-1))

    def run_samples(self) -> None:
        """Go through the samples until one trips a condition. From such a stop, it goes on with the next sample."""
        state = self._store.state
        start = state.sample + 1 if state.hit and state.hit.breakpoint.kind != "always" else 0

        def done(search: Search) -> None:
            self._store.report("breakpoints", search.skipped)
            if search.sample is not None and (hit := search.hit):
                self._run_sample(search.sample, {}, lambda: self._stop_at(hit))
                return
            self._store.update(hit=None)
            text = (
                self.tr("No condition tripped in the last {0} samples.")
                if start
                else self.tr("No condition tripped in {0} samples.")
            )
            self.noted.emit(text.format(search.tried))

        if session := state.session:
            job = partial(search_samples, session, state.breakpoints, start)
            self._worker.submit("run", self.tr("Running"), job, done)

    def show_sample(self, index: int) -> None:
        """Run it to the end, without edits and past any breakpoint."""
        self._run_sample(index, {})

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

    def step(self) -> None:
        """Run a layer, or all of a collapsed group. From a finished run, it starts again with the first."""
        self.seek(self._card_layers(self._store.state.position or 0)[-1] + 1)

    def step_back(self) -> None:
        state = self._store.state
        self.seek(self._card_layers((len(state.layers) if state.position is None else state.position) - 1)[0])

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
            self._store.update(**vars(caller) | {name: getattr(state, name) for name in _LASTING})
            if caller.position is not None and caller.selected is not None and caller.position <= caller.selected:
                self.seek(caller.selected + 1)

    def collapse(self, groups: frozenset[Group]) -> None:
        """Draw the graph with just these groups collapsed."""
        if diagram := self._store.state.diagram:
            job = partial(diagram_of, diagram.graph, collapsed=groups)
            self._worker.submit("diagram", self.tr("Laying out"), job, lambda drawn: self._store.update(diagram=drawn))

    def run_to_selected(self) -> None:
        if (selected := self._store.state.selected) is not None:
            self.seek(selected + 1)

    def seek(self, position: int) -> None:
        """Go forward or back until this many layers have run, and select the last of them."""
        state = self._store.state
        if state.outcome and state.layers and 0 <= position <= len(state.layers):
            self._worker.drop("seek")
            self._store.update(**_paused(state, position), selected=max(position - 1, 0), focus=None, hit=None)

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
        self._store.update(**_paused(state, hit.position), selected=hit.layer, focus=_focus_on(state, hit), hit=hit)
        if state.diagram and (around := {group for group in state.diagram.collapsed if hit.layer in group.layers}):
            self.collapse(state.diagram.collapsed - around)

    def _run_sample(self, index: int, edits: Edits, then: Callable[[], None] = lambda: None) -> None:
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

    def _run_edits(self, made: Edits, changes: Sequence[tuple[int, Callable[[Blob], Array]]]) -> None:
        session, before = self._store.state.session, self._store.state.outcome
        if session is None or before is None:
            return

        def job(_: Progress) -> Outcome:
            outcome, edits = before, made
            for tensor, change in changes:
                edits = with_edit(outcome.shown.graph, edits, tensor, change(outcome.shown[tensor]))
                outcome = run_sample(session, before.sample, edits)
            return outcome if changes else run_sample(session, before.sample, edits)

        def done(outcome: Outcome) -> None:
            self._unmade_edits = []
            self._ran(outcome, self._store.state.position)

        def failed(error: RuyiError) -> None:
            self._unmade_edits = []
            self._fail(error)

        self._worker.submit("run", self.tr("Running"), job, done, failed)

    def _enter(self, caller: State, role: str) -> None:
        session, layer = caller.session, caller.layer
        if session is None or layer is None:
            return

        def job(progress: Progress) -> dict[str, object]:
            inner = enter(session, caller.outcome, layer, reference_layer(caller, layer), role)
            _, diagram = _drawn(inner, progress)
            outcome = run_sample(inner, 0) if inner.samples else None
            inside = State(inner, diagram, inner.samples, outcome=outcome, callers=(*caller.callers, caller))
            return vars(inside) | {
                "selected": 0 if inside.layers else None,
                "problems": {"session": inner.problems} if outcome else {},
                **(_paused(inside, 0) if caller.position is not None else {}),
            }

        def done(values: dict[str, object]) -> None:
            self._worker.drop_all_but("open")
            self._unmade_edits = []
            self._store.update(**values | {name: getattr(self._store.state, name) for name in _LASTING})

        self._worker.submit("session", self.tr("Stepping into"), job, done)

    def _open(self, find: Callable[[], Project]) -> None:
        def job(progress: Progress) -> tuple[Session, Diagram]:
            return _drawn(Session.open(find(), progress), progress)

        self._worker.drop("session")
        self._worker.submit("open", self.tr("Opening"), job, self._adopt)

    def _blank_state(self) -> dict[str, object]:
        state = self._store.state
        return vars(State()) | {name: getattr(state, name) for name in _LASTING}

    def _adopt(self, drawn: tuple[Session, Diagram], same_project: bool = False) -> None:
        session, diagram = drawn
        # Whatever is still on its way, from any panel, belongs to the session before.
        self._worker.drop_all_but("open")
        self._unmade_edits, self._ready = [], False
        has_layers = any(card.tensor is None for card in diagram.cards)
        values = {"session": session, "diagram": diagram, "selected": 0 if has_layers else None}
        self._prepare(session, may_map=not same_project)
        self._store.update(**self._blank_state() | values | {"sample": self._store.state.sample * same_project})

    def _prepare(self, session: Session, may_map: bool) -> None:
        def ready(contents: _Contents) -> None:
            self._ready = contents.obstacle is None
            sample = self._store.state.sample if self._store.state.sample < len(contents.samples or ()) else 0
            problems = {**self._store.state.problems, "session": contents.problems}
            self._store.update(
                samples=contents.samples,
                labels=contents.labels,
                sample=sample,
                problems=problems,
                failure=contents.obstacle,
            )
            if self._ready and may_map and session.needs_mapping:
                self._map_first(session)
            elif self._ready and (contents.samples or any(side.dump is not None for side in session.sides)):
                self.show_sample(sample)

        self._worker.submit("prepare", self.tr("Preparing"), partial(_contents, session), ready)

    def _map_first(self, session: Session) -> None:
        def refused(error: RuyiError) -> None:
            self._store.report("map", error.problems)
            self.show_sample(self._store.state.sample)

        adopt = partial(self._adopt, same_project=True)
        self._worker.submit("session", self.tr("Mapping"), lambda p: _drawn(session.mapped(p), p), adopt, refused)

    def _ran(self, outcome: Outcome, position: int | None = None) -> None:
        state, comparison = self._store.state, outcome.run.comparison
        selected, focus = state.selected, state.focus
        if state.outcome is None and not selected and comparison and comparison.first_departure:
            selected = state.layer_of(comparison.first_departure.pair.candidate)
        if not state.layers and focus is None:  # Dumps without a model have only tensors.
            rows = [comparison.first_departure, *comparison.layers] if comparison else []
            tensor = next((row.pair.candidate for row in rows if row), next(iter(outcome.shown.arrays), None))
            focus = None if tensor is None else Focus(tensor)
        self._store.update(
            **_paused(replace(state, outcome=outcome), position),
            outcome=outcome,
            selected=selected,
            focus=focus,
            problems={**state.problems, "run": outcome.problems},
            failure=None,
            hit=None,
        )

    def _no_run(self, error: RuyiError) -> None:
        self._store.update(outcome=None, position=None, paused=None, hit=None, failure=error)

    def _fail(self, error: RuyiError) -> None:
        self._store.update(failure=error)

    def _forget_requests(self) -> None:
        self._unmade_edits = []
        if outcome := self._store.state.outcome:
            self._store.update(sample=outcome.sample)


def _paused(state: State, position: int | None) -> dict[str, object]:
    if state.session is None or state.outcome is None or position is None or position == len(state.layers):
        return {"position": None, "paused": None}
    return {"position": position, "paused": pause_at(state.session, state.outcome.run, position)}


def _focus_on(state: State, hit: Hit) -> Focus | None:
    """The value that tripped a condition. Before a layer, what it is about to read."""
    tensor = next(iter(state.layers[hit.layer].inputs), None) if hit.tensor is None else hit.tensor
    if tensor is None or hit.index is None or state.outcome is None:
        return None if tensor is None else Focus(tensor)
    shown = state.outcome.shown
    cell = Arrangement.of(shown.arrays[tensor].shape, channel_axis(shown.graph, tensor)).cell(hit.index)
    return Focus(tensor, cell[0], cell)
