"""The one state that every panel follows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Model, Shape
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.project.candidates import Candidate
from ruyi.engine.session.breakpoints import Breakpoint, Hit
from ruyi.engine.session.outcome import Outcome
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.blob_view import Cell
from ruyi.engine.views.diagram import Diagram, Overlay
from ruyi.engine.views.results import (
    RESULTS,
    Basis,
    BoardResult,
    Kept,
    LabelledLoss,
    ResultName,
    is_current,
    shown_result,
)

if TYPE_CHECKING:  # Their modules are imported by the jobs that make them, to keep the start quick.
    from ruyi.engine.analysis.sensitivity.effect import Effects
    from ruyi.engine.session.diagnosis.diagnosing import Diagnosis
    from ruyi.engine.session.evaluation.evaluating import Evaluation
    from ruyi.engine.session.tuning import Tuning

Changes = frozenset[str]
"""Names of the fields of `State`."""
_LASTING = ("reference_names", "theme", "overlay", "breakpoints", "watches", "kept", "running", "candidates")


@dataclass(frozen=True)
class Focus:
    """Where the blob inspector looks: a tensor of the shown model, and perhaps a channel or a cell of it."""

    tensor: int
    channel: int | None = None
    cell: Cell | None = None


@dataclass(frozen=True, eq=False)
class State:
    """Layers and tensors are those of `model`. Nothing in here is changed in place."""

    session: Session | None = None
    """On the UI thread, read only its project and models: the rest may load files or run, so it is the worker's."""
    diagram: Diagram | None = None
    samples: SampleSet | None = None
    labels: tuple[str, ...] = ()
    sample: int = 0
    outcome: Outcome | None = None
    """The whole run of the current sample, wherever execution stands."""
    tabulate_all: bool = False
    reference_names: bool = False
    """Tables name each layer as the reference does."""
    position: int | None = None
    """While paused: how many layers have run, which is the index of the next."""
    paused: Run | None = None
    """What the interpreters hold at `position`."""
    selected: int | None = None
    focus: Focus | None = None
    """None is the selected layer's output."""
    failure: RuyiError | None = None
    """Why the last request came to nothing."""
    problems: Mapping[str, tuple[Problem, ...]] = field(default_factory=dict)
    """By whoever reported them."""
    overlays: Mapping[str, Overlay] = field(default_factory=dict)
    overlay: str = "isolated"
    theme: str = "light"
    breakpoints: tuple[Breakpoint, ...] = ()
    hit: Hit | None = None
    """The breakpoint at which execution stands."""
    watches: tuple[str, ...] = ()
    callers: tuple["State", ...] = ()
    """Inside a subgraph: how things stood in each calling graph, the main one first, with the caller selected."""
    checks: "Diagnosis | None" = None
    """What the files alone show."""
    whatif_sqnrs: tuple[float, ...] = ()
    """The output's SQNR before the what-if and after each of its changes, once that has been measured."""

    candidates: tuple[Candidate, ...] = ()
    """The project's saved ones. Until `basis` is there, they may be those of the project before."""
    basis: Basis | None = None
    """What this session's results would be made from. None until it is prepared, and inside a subgraph."""
    kept: Mapping[ResultName, Kept] = field(default_factory=dict)
    """The latest result of each kind. The store derives the next eight fields from these and `basis`."""
    verdict: Verdict | None = None
    """From the outputs on all samples. It is made unasked."""
    by_labels: LabelledLoss | None = None
    """Likewise, where a detector with labels is not sound."""
    board: BoardResult | None = None
    """Likewise, where the project has a board's dumps."""
    overall: Comparison | None = None
    """Over all samples."""
    diagnosis: "Diagnosis | None" = None
    effects: "Effects | None" = None
    evaluation: "Evaluation | None" = None
    tuning: "Tuning | None" = None
    running: Mapping[ResultName, Any] = field(default_factory=dict)
    """The results that are being made, each with what there is of it so far, or None."""

    @property
    def outermost(self) -> "State":
        """The main graph's, also from inside a subgraph."""
        return self.callers[0] if self.callers else self

    @property
    def awaits_sample(self) -> bool:
        """`outcome` is still that of the sample before."""
        return self.outcome is not None and self.outcome.sample != self.sample

    def is_outdated(self, name: ResultName) -> bool:
        """The result is shown, but something that it was made from has changed."""
        return getattr(self, name) is not None and not is_current(self.kept[name], name, self.basis)

    @property
    def folder(self) -> Path:
        """The open project's, or else the working directory."""
        return self.session.project.folder if self.session else Path()

    @property
    def model(self) -> Model | None:
        """The one that is shown: the candidate, if there is one."""
        return self.session.sides[-1].model if self.session else None

    @property
    def layers(self) -> tuple[Layer, ...]:
        return layers_of(self.model.graph).layers if self.model else ()

    @property
    def layer(self) -> Layer | None:
        return None if self.selected is None else self.layers[self.selected]

    @property
    def run(self) -> Run | None:
        """The traces as far as execution has come."""
        return self.paused or (self.outcome.run if self.outcome else None)

    @property
    def tensor(self) -> int | None:
        """The one in focus, or else the selected layer's output."""
        if self.focus:
            return self.focus.tensor
        return next(iter(self.layer.outputs), None) if self.layer else None

    def source_shape(self, index: int) -> Shape:
        """Of a tensor of `model`, on the current sample where that decides it."""
        assert self.model is not None
        tensor = self.model.graph.tensors[index]
        varies = (tensor.is_open or self.model.open_sizes) and tensor.data is None
        return (
            self.outcome.shown[index].shape
            if varies and self.outcome and index in self.outcome.shown
            else tensor.source_shape
        )

    @property
    def comparison(self) -> Comparison | None:
        return self.outcome.run.comparison if self.outcome else None

    @property
    def leading_verdict(self) -> Verdict | None:
        """The one on most samples. An edited run, and a subgraph's, have only their own."""
        own = self.comparison.verdict if self.comparison else None
        if self.outcome and (self.outcome.edits or self.callers):
            return own
        if self.verdict and self.basis and self.basis.thresholds:
            return self.verdict
        known = (self.overall.verdict if self.overall else None, self.verdict, own)
        return max((each for each in known if each), key=lambda each: each.samples, default=None)

    @property
    def tabulated(self) -> Comparison | None:
        """What the table shows and exports: the current sample's comparison, or that of all."""
        return self.overall if self.tabulate_all else self.comparison

    @property
    def shown_overlay(self) -> Overlay | None:
        """The chosen one; while that is not on offer, the first that is. An empty name chooses none."""
        return self.overlays.get(self.overlay) or (next(iter(self.overlays.values()), None) if self.overlay else None)

    @property
    def all_problems(self) -> list[Problem]:
        """Errors first."""
        found = [*(self.failure.problems if self.failure else ()), *(p for ps in self.problems.values() for p in ps)]
        # An error that is raised may repeat a known problem without its file.
        located = {(problem.message, problem.node) for problem in found if problem.path}
        kept = [problem for problem in found if problem.path or (problem.message, problem.node) not in located]
        gravest: dict[Problem, Problem] = {}
        for problem in sorted(kept, key=lambda problem: ("error", "warning", "note").index(problem.severity)):
            gravest.setdefault(replace(problem, severity="note"), problem)
        return list(gravest.values())

    @property
    def lasting(self) -> dict[str, object]:
        """The fields that outlast a session, for `Store.update`."""
        return {name: getattr(self, name) for name in _LASTING}

    def paused_at(self, position: int | None) -> dict[str, object]:
        """The fields that say where execution stands, for `Store.update`. None is the end."""
        if self.outcome is None or position is None or position == len(self.layers):
            return {"position": None, "paused": None}
        return {"position": position, "paused": self.outcome.paused_at(position)}

    def layer_of(self, tensor: int) -> int | None:
        """The layer that computes the tensor; for a graph input, the first that reads it."""
        if self.model is None:
            return None
        layer = layers_of(self.model.graph).of_tensor.get(tensor)
        return layer.index if layer else next((each.index for each in self.layers if tensor in each.inputs), None)

    def has_run(self, tensor: int) -> bool:
        """False for a tensor beyond the marker."""
        if self.position is None or self.model is None:
            return True
        layer = layers_of(self.model.graph).of_tensor.get(tensor)
        return layer is None or layer.index < self.position


FIELDS: Changes = frozenset(each.name for each in fields(State))


class Store:
    """Holds the state, and tells listeners once for each real change. For one thread."""

    def __init__(self, state: State | None = None) -> None:
        self.state = state or State()
        self._listeners: list[tuple[Callable[[Changes], object], Changes]] = []
        self._untold: Changes = frozenset()
        self._telling = False

    def subscribe(self, listener: Callable[[Changes], object], *names: str) -> None:
        """Hear of changes to these fields, or to any."""
        if unknown := set(names) - FIELDS:
            raise ValueError(f"the state has no field {', '.join(sorted(unknown))}")
        self._listeners.append((listener, frozenset(names) or FIELDS))

    @property
    def has_more_to_tell(self) -> bool:
        """A listener has changed the state again, so that another round follows this one."""
        return bool(self._untold)

    def close(self) -> None:
        self._listeners.clear()

    def update(self, **values: Any) -> None:
        """What changes together is told together. A listener's own update is told when this round is over."""
        if values.keys() & {"kept", "basis"}:
            values |= _results_of(replace(self.state, **values))
        if values.keys() & {"outcome", "verdict"}:
            values |= _outcome_under_verdict(replace(self.state, **values))
        changes = {name: value for name, value in values.items() if getattr(self.state, name) != value}
        self.state = replace(self.state, **changes)
        self._untold |= changes.keys()
        if self._telling:
            return
        self._telling = True
        faults = []
        try:
            while self._untold:
                changed, self._untold = frozenset(self._untold), frozenset()
                for listener, names in tuple(self._listeners):
                    try:
                        if changed & names:
                            listener(changed)
                    except Exception as fault:  # One broken panel must not leave the others behind.
                        faults.append(fault)
        finally:
            self._telling = False
        if faults:
            raise faults[0]

    def select(self, layer: int | None, focus: Focus | None = None) -> None:
        self.update(selected=layer, focus=focus)

    def select_tensor(self, focus: Focus) -> None:
        self.select(self.state.layer_of(focus.tensor), focus)

    def keep(self, name: ResultName, result: object, basis: Basis) -> None:
        """It is shown whenever the session is one that it holds for."""
        self.update(kept={**self.state.kept, name: Kept(result, basis)})

    def set_overlay(self, name: str, overlay: Overlay | None) -> None:
        """Offer an overlay, or withdraw it. All are withdrawn when the model changes."""
        self.update(overlays=_with_entry(self.state.overlays, name, overlay))

    def report(self, source: str, problems: tuple[Problem, ...]) -> None:
        """Replace what `source` reported before. All are cleared when the model changes."""
        self.update(problems=_with_entry(self.state.problems, source, problems or None))


def _outcome_under_verdict(state: State) -> dict[str, Any]:
    """So that the graph's colours agree with the banner."""
    verdict = state.leading_verdict
    return {"outcome": state.outcome.under(verdict)} if state.outcome and verdict else {}


def _results_of(state: State) -> dict[str, Any]:
    """The fields that follow from `kept` and `basis`."""
    shown: dict[str, Any] = {name: shown_result(state.kept.get(name), name, state.basis) for name in RESULTS}
    problems = {source: found for source, found in state.problems.items() if source not in RESULTS}
    for name, kept in state.kept.items():
        if is_current(kept, name, state.basis) and (found := getattr(kept.value, "problems", ())):
            problems[name] = found
    return shown | {"problems": problems, "tabulate_all": state.tabulate_all and shown["overall"] is not None}


def _with_entry(table: Mapping[str, Any], key: str, value: object) -> dict[str, Any]:
    return {name: entry for name, entry in {**table, key: value}.items() if entry is not None}
