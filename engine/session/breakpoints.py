"""Where a run stops: before a layer, or after one whose output meets a condition."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Graph
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.session.places import layer_keys
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

Kind = Literal["always", "cosine", "sqnr", "saturation", "nan", "range"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NEED_TWO_SIDES = frozenset({"cosine", "sqnr"})


@dataclass(frozen=True)
class Breakpoint:
    layer: str | None
    """A key from `layer_keys`; None is any layer."""
    kind: Kind = "always"
    low: float | None = None
    """It trips below this: a cosine, decibels, or a real value."""
    high: float | None = None
    """It trips above this: a share of saturated values, or a real value."""
    enabled: bool = True

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Breakpoint":
        layer, kind = record["layer"], record["kind"]
        if kind not in KINDS or not isinstance(layer, str | None):
            raise ValueError(f"{record} is not a breakpoint")
        low, high = (None if record[limit] is None else float(record[limit]) for limit in ("low", "high"))
        return cls(layer, kind, low, high, bool(record["enabled"]))

    def layers(self, graph: Graph) -> Sequence[int]:
        keys = layer_keys(graph)
        if self.layer is None:
            return range(len(keys))
        return [keys[self.layer]] if self.layer in keys else []


@dataclass(frozen=True)
class Hit:
    breakpoint: Breakpoint
    layer: int
    tensor: int | None = None
    """The output that tripped a condition."""
    value: float | None = None
    """What was measured; for `nan`, how many. None where one side is all zero or NaN, and so has no cosine or SQNR."""
    index: tuple[int, ...] | None = None
    """The offending value's place, in the engine's layout."""
    in_reference: bool = False

    @property
    def position(self) -> int:
        """How many layers have run."""
        return self.layer + (self.breakpoint.kind != "always")


@dataclass(frozen=True)
class SampleScan:
    """What a pass over the samples came to."""

    sample: int | None
    hit: Hit | None
    tried: int
    skipped: tuple[Problem, ...]


def conditions(breakpoints: Iterable[Breakpoint]) -> list[Breakpoint]:
    return [each for each in breakpoints if each.enabled and each.kind != "always"]


def toggled(breakpoints: tuple[Breakpoint, ...], layer: str) -> tuple[Breakpoint, ...]:
    """With a breakpoint on the layer if it has none, and otherwise without its own."""
    others = tuple(each for each in breakpoints if each.layer != layer)
    return others if len(others) < len(breakpoints) else (*breakpoints, Breakpoint(layer))


def first_hit(run: Run, breakpoints: Iterable[Breakpoint], after: int = -1) -> Hit | None:
    """The first stop beyond the position `after`. `run` is a whole one."""
    graph = (run.reference if run.candidate is None else run.candidate).graph
    armed = [(each, each.layers(graph)) for each in breakpoints if each.enabled]
    for layer in layers_of(graph).layers[max(after, 0) :]:
        here = [each for each, layers in armed if layer.index in layers]
        hits = [Hit(each, layer.index) for each in here if each.kind == "always" and layer.index > after]
        if hit := hits[0] if hits else next(_tripped(run, here, layer.index, layer.outputs), None):
            return hit
    return None


def search_samples(
    session: Session, breakpoints: Iterable[Breakpoint], start: int = 0, progress: Progress = no_progress
) -> SampleScan:
    """The first sample from `start` on that trips a condition. Plain breakpoints would stop at every one."""
    samples, armed = session.runnable_samples(), conditions(breakpoints)
    skipped: list[Problem] = []
    for index in range(start, len(samples)):
        progress(phrase("Running until a condition trips"), index, len(samples))
        stimulus = samples.read_or_error(index)
        if not isinstance(stimulus, Stimulus):
            skipped.append(stimulus.as_skipped())
        elif hit := first_hit(session.run_stimulus(stimulus), armed):
            return SampleScan(index, hit, index + 1 - start - len(skipped), tuple(skipped))
    return SampleScan(None, None, max(len(samples) - start, 0) - len(skipped), tuple(skipped))


def _tripped(run: Run, breakpoints: Sequence[Breakpoint], layer: int, outputs: Sequence[int]) -> Iterator[Hit]:
    for breakpoint in conditions(breakpoints):
        check = _in_values if breakpoint.kind in {"nan", "range"} else _in_statistics
        for tensor in outputs:
            if hit := check(run, Hit(breakpoint, layer, tensor), tensor):
                yield hit


def _outside(breakpoint: Breakpoint, value: Any) -> Any:
    low, high = breakpoint.low, breakpoint.high
    return (value < (-math.inf if low is None else low)) | (value > (math.inf if high is None else high))


def _in_statistics(run: Run, hit: Hit, tensor: int) -> Hit | None:
    row = run.comparison.of_candidate.get(tensor) if run.comparison else None
    if hit.breakpoint.kind == "saturation":
        value = row.cumulative.saturated_share if row else _saturated_share(run, tensor)
    elif row is None or row.cumulative.condition in {"empty", "all zero", "indices differ"}:
        return None
    elif (value := row.cumulative.cosine if hit.breakpoint.kind == "cosine" else row.cumulative.sqnr_db) is None:
        return hit
    return replace(hit, value=value) if value is not None and _outside(hit.breakpoint, value) else None


def _saturated_share(run: Run, tensor: int) -> float | None:
    shown = run.reference if run.candidate is None else run.candidate
    quantization = shown.graph.tensors[tensor].quantization
    if quantization is None or tensor not in shown or not shown.arrays[tensor].size:
        return None
    return float(quantization.saturated(shown.arrays[tensor]).mean())


def _in_values(run: Run, hit: Hit, tensor: int) -> Hit | None:
    shown = run.reference if run.candidate is None else run.candidate
    if tensor not in shown or shown.arrays[tensor].dtype.kind not in "biuf":
        return None
    values, is_range = shown[tensor].values, hit.breakpoint.kind == "range"
    wrong = np.asarray(_outside(hit.breakpoint, values) if is_range else ~np.isfinite(values))
    if wrong.any():
        place = np.argmax(np.where(wrong, np.abs(values), -1) if is_range else wrong)
        index = tuple(map(int, np.unravel_index(place, values.shape)))
        return replace(hit, value=float(values[index] if is_range else wrong.sum()), index=index)
    # Codes cannot hold NaN, so for a quantized model only its reference shows one.
    row = run.comparison.of_candidate.get(tensor) if run.comparison and not is_range else None
    count = row.cumulative.not_finite if row else 0
    return replace(hit, value=count, in_reference=True) if count else None
