"""What-if: trying a layer at another precision or range, in memory, until that is undone or kept.

A candidate that Ruyi built is mapped again with overrides, so that keeping them gives the very model that was tried.
Any other candidate has its layers replaced one by one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.result import Quality
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.spans import dequantized_from
from ruyi.engine.interpreter import Blob, Trace
from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.project.building import is_build
from ruyi.engine.project.candidates import Candidate
from ruyi.engine.runners import Runner
from ruyi.engine.session.candidates import overrides_summary, save_candidate
from ruyi.engine.session.outcome import Outcome
from ruyi.engine.session.rerun import RecallingRunner, rerun
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

Overrides = Mapping[str, LayerOverride]
_Maker = Callable[[Overrides, Progress], Model]
_Recalling = TypeVar("_Recalling", bound=RecallingRunner)
_UNCHANGED = LayerOverride()


@dataclass(frozen=True, eq=False)
class Trial:
    label: str
    """Of the layer that it changed."""
    change: LayerOverride
    overrides: Overrides
    """With those of the trials before it, and of the project."""
    model: Model
    layers_run: int
    """How many had to run again."""


@dataclass(frozen=True, eq=False)
class WhatIf:
    original: Model
    make: _Maker
    trials: tuple[Trial, ...] = ()

    @property
    def models(self) -> list[Model]:
        return [self.original, *(trial.model for trial in self.trials)]


@dataclass(frozen=True, eq=False)
class _TrialRunner(RecallingRunner):
    whatif: WhatIf | None = field(default=None, repr=False)

    def fresh(self) -> Self:
        return replace(self, earlier=None, whatif=None)


def whatif_of(session: Session | None) -> WhatIf | None:
    """None unless the candidate is still the last thing that was tried: mapping or repairing it ends the what-if."""
    side = session.candidate if session else None
    return (
        side.whatif if isinstance(side, _TrialRunner) and side.whatif and side.whatif.models[-1] is side.model else None
    )


def trials_of(session: Session | None) -> tuple[Trial, ...]:
    return whatif.trials if (whatif := whatif_of(session)) else ()


def can_try(session: Session | None) -> bool:
    if session is None or session.candidate is None or not all(side.runs_spans for side in session.sides):
        return False
    return not session.reference.model.is_quantized and session.candidate.model.is_quantized


def is_remapped(session: Session) -> bool:
    """Whether trials are made by the mapper, and so can be kept as overrides."""
    whatif = whatif_of(session)
    return is_build(whatif.original if whatif else session.sides[-1].model)


def setting_of(session: Session, layer: Layer) -> LayerOverride:
    """What the project and the trials so far ask of a layer of the candidate."""
    overrides = _overrides(session)
    given = [overrides[name] for name in reversed(_names(session, layer)) if name in overrides]
    return LayerOverride(
        next((one.precision for one in given if one.precision), None),
        next((one.method for one in given if one.method), None),
        next((one.range for one in given if one.range), None),
    )


def range_of(graph: Graph, layer: Layer) -> tuple[float, float] | None:
    """The real values that the layer's output can hold. NNIE's is the range of the codes that the next layer reads."""
    for tensor in layer.outputs[:1]:
        readers = (graph.nodes[index] for index in graph.consumers[tensor])
        coded = [node.outputs[0] for node in readers if node.op == "NNIE_ENCODE"]
        held = graph.tensors[coded[0] if coded else dequantized_from(graph, tensor)]
        if held.quantization is not None and held.dtype.itemsize <= 2:
            return held.quantization.limits(held.dtype)
    return None


def tried(
    session: Session,
    layer: Layer,
    change: LayerOverride,
    shown: Outcome | None = None,
    progress: Progress = no_progress,
) -> Session:
    """The session with this setting for a layer of its candidate. What `shown` holds is not computed again."""
    if not can_try(session):
        raise RuyiError("a what-if needs a float reference and a quantized candidate", "Map the model, or open both.")
    if change.range and not -float("inf") < change.range[0] < change.range[1] < float("inf"):
        raise RuyiError(
            f"the range is {change.range[0]:g} to {change.range[1]:g}", "Give two numbers, the lower first."
        )
    whatif = whatif_of(session) or WhatIf(session.sides[-1].model, _maker(session))
    merged = {**_overrides(session), **_as_overrides(session, layer, change)}
    overrides = {name: override for name, override in merged.items() if override != _UNCHANGED}
    model = whatif.make(overrides, progress)
    name = Path(f"{Path(whatif.original.name).stem} (what-if){Path(whatif.original.name).suffix}")
    side = _recalling(_TrialRunner, session.sides[-1], None, model=replace(model, path=name))
    side.require_runnable()
    trace, layers_run = None, len(layers_of(model.graph).layers)
    if shown is not None and (stimulus := shown.run.stimulus) is not None:
        again = rerun(side, stimulus, (shown.unedited or shown.run).candidate)
        trace, layers_run = again.trace, len({layers_of(model.graph).of_node[node].index for node in again.nodes})
    trial = Trial(layer.label, change, overrides, side.model, layers_run)
    return _with(session, replace(whatif, trials=(*whatif.trials, trial)), shown, trace)


def undone(session: Session, shown: Outcome | None = None) -> Session:
    """Without the last trial."""
    if (whatif := whatif_of(session)) is None:
        return session
    trace = (shown.unedited or shown.run).candidate if shown else None
    return _with(session, replace(whatif, trials=whatif.trials[:-1]), shown, trace)


def reference_blob(session: Session, shown: Outcome, tensor: int) -> Callable[[Blob], Array]:
    """An edit that gives a tensor of the candidate the reference's values, as nearly as it can hold them."""

    def change(blob: Blob) -> Array:
        expected = session.comparator.expected(shown.run.reference, tensor) if session.comparator else None
        if expected is None or expected.shape != blob.array.shape:
            raise RuyiError(f"the reference has no counterpart of '{blob.name}'", "Choose a layer that is compared.")
        return blob.tensor.from_real(expected)

    return change


def can_keep(session: Session | None) -> bool:
    if session is None or not trials_of(session):
        return False
    return is_remapped(session) or session.sides[-1].model.format in {"tflite", "onnx"}


@dataclass(frozen=True)
class KeptWhatIf:
    saved: Candidate
    settings: Mapping[tuple[str, ...], Any] | None = None
    """For a project that follows the mapper: the overrides with which it builds this very model."""


def kept(session: Session) -> KeptWhatIf:
    """Saves what was tried as a candidate."""
    if not can_keep(session):
        raise RuyiError(
            "there is no what-if that can be kept", "Ruyi writes .tflite and .onnx files and its own builds."
        )
    project = session.project
    if not (is_remapped(session) and project.file and (project.calibration or project.config)):
        return KeptWhatIf(_saved(session))
    before, after = session.project.map_options.overrides, _overrides(session)
    settings: dict[tuple[str, ...], Any] = {}
    for name in {**before, **after}:
        old, new = (vars(overrides.get(name, _UNCHANGED)) for overrides in (before, after))
        settings |= {("mapper", "layers", name, key): value for key, value in new.items() if value != old[key]}
    return KeptWhatIf(_saved(session), settings)


def output_sqnrs(session: Session, shown: Outcome) -> list[float]:
    """In dB: of the original candidate, after each trial, and with the sample's edited blobs."""
    pairs = _pairs(session.require_pair(), _models(session))
    traces = [one.candidate.run(shown.run.stimulus) for one in (pairs if shown.edits else pairs[:-1])]
    runs = zip([*pairs, pairs[-1]], [*traces, shown.shown], strict=False)
    return [one.measure(shown.run.reference, trace).sqnr_db for one, trace in runs]


def over_all_samples(session: Session, progress: Progress = no_progress) -> list[float]:
    """As `output_sqnrs`. It runs interpreters of its own, so any thread may call it."""
    own = replace(session, reference=session.reference.fresh(), candidate=session.sides[-1].fresh())
    pairs, totals = _pairs(own.require_pair(), _models(session)), list[Quality]()
    for stimulus in own.runnable_samples().readable([], phrase("Measuring the what-if"), progress):
        expected = own.reference.run(stimulus)
        parts = [one.measure(expected, one.candidate.run(stimulus)) for one in pairs]
        totals = [total + part for total, part in zip(totals, parts, strict=True)] if totals else parts
    return [total.sqnr_db for total in totals]


def _models(session: Session) -> list[Model]:
    return whatif.models if (whatif := whatif_of(session)) else [session.sides[-1].model]


def _pairs(pair: Pair, models: list[Model]) -> list[Pair]:
    return [pair if model is pair.candidate.model else pair.with_candidate(model) for model in models]


def _with(session: Session, whatif: WhatIf, shown: Outcome | None, trace: Trace | None) -> Session:
    reference = _recalling(RecallingRunner, session.reference, shown.run.reference if shown else None)
    candidate = _recalling(_TrialRunner, session.sides[-1], trace, model=whatif.models[-1], whatif=whatif)
    return replace(session, reference=reference, candidate=candidate)


def _recalling(kind: type[_Recalling], side: Runner, earlier: Trace | None, **changes: Any) -> _Recalling:
    values = {each.name: getattr(side, each.name) for each in fields(Runner)}
    return kind(**values | changes, earlier=earlier, earlier_profile=side.profile)


def _maker(session: Session) -> _Maker:
    if not is_remapped(session):
        from ruyi.engine.analysis.tuning.editing import Editor

        calibration = session.calibration or session.runnable_samples()
        return Editor(session.reference.model, session.sides[-1].model, calibration).changed
    from ruyi.engine.analysis.tuning.safeguard import noted_remedies, with_remedies
    from ruyi.engine.mapper.calibrate import Remembering
    from ruyi.engine.mapper.pipeline import map_model

    build, options, calibrator = session.build(), session.project.map_options, Remembering()
    source, samples = build.sources()
    remedies = noted_remedies(session.sides[-1].model)

    def mapped(overrides: Overrides, progress: Progress) -> Model:
        chosen = with_remedies(replace(options, overrides=overrides), remedies)
        return map_model(source, build.target, samples, chosen, progress, calibrator).model

    return mapped


def _overrides(session: Session) -> Overrides:
    if trials := trials_of(session):
        return trials[-1].overrides
    return session.project.map_options.overrides if is_remapped(session) else {}


def _names(session: Session, layer: Layer) -> list[str]:
    """What overrides call the layer: the source layers that were merged into it, or else its output."""
    graph, source = session.sides[-1].model.graph, session.reference.model.graph
    if not is_remapped(session):
        return [graph.tensors[tensor].name for tensor in layer.outputs[:1]]
    known = {name for node in source.nodes for name in (node.name, *node.sources)}
    nodes = (graph.nodes[index] for index in layer.nodes if index >= layer.node)
    return list(dict.fromkeys(name for node in nodes for name in node.sources or (node.name,) if name in known))


def _as_overrides(session: Session, layer: Layer, change: LayerOverride) -> dict[str, LayerOverride]:
    """The precision is that of the first layer that was merged, and the range that of the last one's output."""
    if not (names := _names(session, layer)):
        raise RuyiError(f"'{layer.label}' stands for no layer of the reference", "Choose the layer next to it.")
    overrides = dict.fromkeys(names, _UNCHANGED)
    overrides[names[-1]] = replace(change, precision=None)
    # NNIE's mapper places layers before it merges them.
    whole = change.precision == "float" and session.sides[-1].model.format == "rwk"
    return overrides | {
        name: replace(overrides[name], precision=change.precision) for name in names[: None if whole else 1]
    }


def _saved(session: Session) -> Candidate:
    summary = overrides_summary({trial.label: trial.change for trial in trials_of(session)})
    return save_candidate(session, session.sides[-1].model, "whatif", phrase("What-if"), summary)
