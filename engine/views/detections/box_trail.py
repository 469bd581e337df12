"""Following one box into both models: where it was read, what they hold there, and where the error came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.evaluation.box_origin import Origin, RawValue, nearest_row, origin_of
from ruyi.engine.analysis.evaluation.region_error import RegionError, region_errors, suspects
from ruyi.engine.analysis.inspection.value_path import computed_at
from ruyi.engine.detection.boxes import Detection, Proposals
from ruyi.engine.detection.heads.finished import before_last_layer
from ruyi.engine.detection.matching import Match
from ruyi.engine.graph import Array
from ruyi.engine.session.rerun import rerun
from ruyi.engine.session.session import Session
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.views.detections.scene import BOARD, REFERENCE, Decoded, Scene
from ruyi.engine.views.state import Focus

__all__ = ["Origin", "RawValue", "RegionError"]

Absence = Literal["score", "class", "suppressed", "no proposal"]


@dataclass(frozen=True)
class HeadValue:
    """One number behind the box, in both models."""

    name: str
    reference: RawValue | None
    other: RawValue | None
    focus: Focus
    """Where the shown model computed it."""
    at_head: tuple[float | None, float] | None
    """Both models' values there, if the model itself goes on to decode them."""

    @property
    def is_score(self) -> bool:
        return self.name == "objectness" or self.name.startswith("class ")

    @property
    def gap(self) -> float:
        return abs(self.reference.real - self.other.real) if self.reference and self.other else 0.0


@dataclass(frozen=True, eq=False)
class Suspect:
    error: RegionError
    score: float | None = None
    """The box's, when the candidate is run again with the reference's values here and at the earlier suspects."""


@dataclass(frozen=True, eq=False)
class BoxTrail:
    match: Match
    reference: Origin | None
    other: Origin | None
    """The candidate's or the board's."""
    values: tuple[HeadValue, ...]
    """Scores first, the one that differs most at the top."""
    errors: tuple[RegionError, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    """In running order."""

    @property
    def focus(self) -> Focus | None:
        """The first layer at fault; failing that, the head's cell."""
        if self.suspects and (self.match.fate != "kept" or self.suspects[0].error.verdict.level != "ok"):
            return self.focus_on(self.suspects[0].error)
        return self.values[0].focus if self.values else None

    def focus_on(self, error: RegionError) -> Focus:
        """In the head that is the box's own value, and elsewhere the most wrong one under the box."""
        tensor = error.layer.pair.candidate
        own = (value.focus for value in self.values if value.focus.tensor == tensor)
        return next(own, Focus(tensor, error.worst[0], error.worst))

    def absence(self, lowest_score: float) -> Absence | None:
        """Why one side lacks the box."""
        if self.match.fate not in {"lost", "new"}:
            return None
        origin = self.other if self.match.fate == "lost" else self.reference
        if origin is None:
            return "no proposal"
        if not origin.score >= lowest_score:
            return "score"
        return "class" if origin.class_index != self.match.either.class_index else "suppressed"


def follow_box(session: Session, scene: Scene, match: Match, layer: str, progress: Progress = no_progress) -> BoxTrail:
    """`layer` is the side that the reference was matched with. Both are read at one cell and anchor."""
    found, first, second = match.either, scene.decoded[REFERENCE], scene.decoded.get(layer)
    finder, follower = (second, first) if second and not match.reference else (first, second)
    own = _all_proposals(finder)
    is_own_row = own is finder.proposals and found.row >= 0 and bool(match.reference or second)
    row = found.row if is_own_row else nearest_row(own, found, finder.placement)
    origins = [None if row is None else origin_of(own, row, found.class_index), _twin(own, row, follower, found)]
    reference, other = origins if finder is first else origins[::-1]
    if second is None:
        # Such as a board's result file. Beside a candidate, the reference's tensors are not the ones shown.
        return BoxTrail(
            match, reference, None, () if session.candidate else _ranked(_values(first, reference, None, None))
        )
    assert scene.run is not None
    comparator, comparison, side = session.comparator, scene.run.comparison, session.sides[-1]
    if layer == BOARD or comparator is None or comparison is None:
        comparator = comparator or Comparator(first.trace.graph, second.trace.graph)
        comparison = comparator.compare(first.trace, second.trace)
    pair = session.pair if layer != BOARD and side.runs_spans else None
    values = _ranked(_values(second, reference, other, (comparator, first)))
    heads = {value.focus.tensor for value in values if value.is_score or match.fate == "shifted"}
    x0, y0, x1, y1 = second.placement.to_input(np.array(found.box)).tolist()
    region, traces = ((x0, y0, x1, y1), second.placement.input_size), (first.trace, second.trace)
    heads = heads or set(second.trace.graph.outputs)
    errors = region_errors(comparator, comparison, traces, region, heads, pair, progress)
    blamed = [Suspect(error) for error in suspects(errors)]
    if pair is not None and match.fate in {"lost", "new"}:
        runs = _corrected_runs(session, scene, second, [each.error for each in blamed], progress)
        twins = (_twin(own, row, again, found) for again in runs)
        blamed = [replace(each, score=twin.score if twin else 0.0) for each, twin in zip(blamed, twins, strict=True)]
    return BoxTrail(match, reference, other, values, tuple(errors), tuple(blamed))


def _ranked(values: Iterator[HeadValue]) -> tuple[HeadValue, ...]:
    return tuple(sorted(values, key=lambda value: (not value.is_score, -value.gap * value.is_score)))


def _all_proposals(side: Decoded) -> Proposals:
    with np.errstate(all="ignore"):
        behind = None if side.proposals.sources else before_last_layer(side.trace, side.placement.input_size)
    return behind or side.proposals


def _twin(own: Proposals, row: int | None, side: Decoded | None, found: Detection) -> Origin | None:
    if side is None:
        return None
    proposals = _all_proposals(side)
    if row is None or not (own.fixed_rows and proposals.fixed_rows and len(own.scores) == len(proposals.scores)):
        row = nearest_row(proposals, found, side.placement)
    return None if row is None else origin_of(proposals, row, found.class_index)


def _values(
    shown: Decoded, reference: Origin | None, other: Origin | None, pair: tuple[Comparator, Decoded] | None
) -> Iterator[HeadValue]:
    graph, own = shown.trace.graph, other if pair else reference
    twins = {reading.name: reading for reading in reference.readings} if reference else {}
    for reading in own.readings if own else ():
        read = graph.tensors.index(reading.tensor)
        tensor, place = computed_at(graph, read, reading.place)
        shape, at_head = graph.tensors[tensor].shape, None
        if tensor != read and tensor in shown.trace:
            expected = pair[0].expected(pair[1].trace, tensor) if pair else None
            stored = float(shown.trace[tensor].values.flat[place])
            at_head = None if expected is None else float(expected.flat[place]), stored
        focus = Focus(tensor)
        if len(shape) == 4:
            _, row, column, channel = map(int, np.unravel_index(place, shape))
            focus = Focus(tensor, channel, (channel, row, column))
        yield HeadValue(reading.name, twins.get(reading.name), reading if pair else None, focus, at_head)


def _corrected_runs(
    session: Session, scene: Scene, candidate: Decoded, errors: Sequence[RegionError], progress: Progress
) -> Iterator[Decoded]:
    """The candidate again for each of these layers, given the reference's values there and at those before."""
    side, run, comparator = session.sides[-1], scene.run, session.comparator
    assert run is not None and run.stimulus is not None and comparator is not None and scene.decoder is not None
    graph, corrected = side.model.graph, dict[int, Array]()
    for done, error in enumerate(errors):
        progress(phrase("Correcting layers"), done, len(errors))
        tensor = error.layer.pair.candidate
        if (expected := comparator.expected(run.reference, tensor)) is not None:
            corrected[tensor] = graph.tensors[tensor].from_real(expected)
        trace = rerun(side.simulation, run.stimulus, candidate.trace, corrected).trace
        yield replace(candidate, trace=trace, proposals=scene.decoder.propose(trace, candidate.placement))
