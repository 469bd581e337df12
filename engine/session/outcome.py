"""A sample's run with all that the window shows of it, and stepping through that run by layer."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ruyi.engine.analysis.comparison.comparison import LayerComparison
from ruyi.engine.analysis.comparison.conclusion import concluded
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.detection.boxes import Detection, Thresholds
from ruyi.engine.graph import Array
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.edits import Edits, run_edited
from ruyi.engine.session.session import Run, Session
from ruyi.engine.support.errors import Problem, RuyiError


@dataclass(frozen=True, eq=False)
class Outcome:
    sample: int
    run: Run
    detections: tuple[tuple[Detection, ...], ...] | None = None
    """For each of the session's sides; None unless the model is a detector."""
    problems: tuple[Problem, ...] = ()
    troubled: tuple[LayerComparison, ...] = ()
    """Judged here, on the worker: with thousands of layers it takes a while."""
    edits: Edits = field(default_factory=dict)
    """The blobs that were given other values for this run."""
    unedited: Run | None = None
    """The run without them, if there are any."""
    selectors: tuple[Callable[[Thresholds], list[Detection]], ...] = ()
    """For each side: its `detections` at other thresholds."""

    @property
    def shown(self) -> Trace:
        """The candidate's trace, if there is a candidate."""
        return self.run.reference if self.run.candidate is None else self.run.candidate

    @property
    def outputs(self) -> list[LayerComparison]:
        run = self.run
        if run.comparison is None or run.candidate is None:
            return []
        return [row for row in run.comparison.layers if row.pair.candidate in run.candidate.graph.outputs]

    def under(self, verdict: Verdict) -> "Outcome":
        """With its layers marked as a verdict on more samples has it. Itself, if that changes no mark."""
        before = self.run.comparison
        if before is None or verdict is before.verdict:
            return self
        after = concluded(before, before.verdict if verdict.status == "inconclusive" else verdict)
        if all(one.verdict == other.verdict for one, other in zip(before.layers, after.layers, strict=True)):
            return self
        troubled = tuple(row for row in after.layers if row.verdict.level != "ok")
        return replace(
            self, run=replace(self.run, comparison=replace(after, verdict=before.verdict)), troubled=troubled
        )

    def paused_at(self, position: int) -> Run:
        """The run as it stood when `position` of the shown model's layers had run, and the reference as far.

        Nothing is computed, so it is quick, and may be called on any thread.
        """
        run, (ours, theirs) = self.run, self._last_nodes[position]
        shown = Trace(self.shown.graph, _Computed(self.shown, ours))
        if run.candidate is None:
            return Run(run.stimulus, shown)
        return replace(run, reference=Trace(run.reference.graph, _Computed(run.reference, theirs)), candidate=shown)

    @cached_property
    def _last_nodes(self) -> list[tuple[int, int]]:
        """For each position, the last node that has run in the shown model and in the reference."""
        counterparts = self.run.comparison.pairing.reference_of if self.run.comparison else {}
        producers, found = self.run.reference.graph.producers, [(-1, -1)]
        for layer in layers_of(self.shown.graph).layers:
            ours, theirs = found[-1]
            for tensor in layer.outputs:
                theirs = max(theirs, producers.get(counterparts.get(tensor, -1), -1))
            found.append((max(ours, layer.nodes[-1]), theirs))
        return found


def run_sample(session: Session, index: int, edits: Edits | None = None, unedited: Run | None = None) -> Outcome:
    """`unedited` is this session's run of the sample, where that is at hand."""
    unedited = unedited or session.run(index)
    run = run_edited(session, unedited, edits) if edits else unedited
    detections, problems = None, run.comparison.problems if run.comparison else session.reference.run_problems
    selectors: list[Callable[[Thresholds], list[Detection]]] = []
    try:
        if run.stimulus is not None and (decoder := session.decoder) is not None:
            for side, trace in zip(session.sides, (run.reference, run.candidate or run.reference), strict=False):
                placement = run.stimulus.placement(side.model)
                proposals = decoder.propose(trace, placement)
                selectors.append(partial(proposals.select, placement, decoder.class_names(proposals, session.labels)))
            detections = tuple(tuple(select(decoder.thresholds)) for select in selectors)
    except RuyiError as error:  # The layers are worth seeing even if the boxes cannot be decoded.
        problems += error.problems
    troubled = tuple(row for row in run.comparison.layers if row.verdict.level != "ok") if run.comparison else ()
    return Outcome(
        index, run, detections, problems, troubled, edits or {}, unedited if edits else None, tuple(selectors)
    )


class _Computed(Mapping[int, Array]):
    """The arrays of a trace that exist once the node `last` has run."""

    def __init__(self, whole: Trace, last: int) -> None:
        self._arrays, self._graph, self._last = whole.arrays, whole.graph, last

    def __contains__(self, tensor: object) -> bool:
        if not isinstance(tensor, int) or tensor not in self._arrays:
            return False
        return self._graph.producers.get(tensor, -1) <= self._last or tensor in self._graph.constants

    def __getitem__(self, tensor: int) -> Array:
        if tensor not in self:
            raise KeyError(tensor)
        return self._arrays[tensor]

    def __iter__(self) -> Iterator[int]:
        return (tensor for tensor in self._arrays if tensor in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
