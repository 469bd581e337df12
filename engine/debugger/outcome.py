"""A sample's run with all that the window shows of it, and stepping through that run by layer."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.comparison import LayerComparison
from ruyi.engine.debugger.session import Run, Session
from ruyi.engine.debugger.side import Side
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import Problem, RuyiError


@dataclass(frozen=True)
class WrongOutput:
    """The output value that is most wrong for its channel, such as a class score that died."""

    channel: int
    reference: float
    candidate: float


@dataclass(frozen=True, eq=False)
class Outcome:
    sample: int
    run: Run
    detections: tuple[tuple[Detection, ...], ...] | None = None
    """For each of the session's sides; None unless the model is a detector."""
    wrong_output: WrongOutput | None = None
    problems: tuple[Problem, ...] = ()
    troubled: tuple[LayerComparison, ...] = ()
    """Judged here, on the worker: with thousands of layers it takes a while."""

    @property
    def outputs(self) -> list[LayerComparison]:
        run = self.run
        if run.comparison is None or run.candidate is None:
            return []
        return [row for row in run.comparison.layers if row.pair.candidate in run.candidate.graph.outputs]


def run_sample(session: Session, index: int) -> Outcome:
    run = session.run(index)
    detections, problems = None, run.comparison.problems if run.comparison else ()
    try:
        if run.stimulus is not None and session.decoder is not None:
            traces = zip(session.sides, (run.reference, run.candidate or run.reference), strict=False)
            detections = tuple(tuple(session.detections(side, trace, run.stimulus)) for side, trace in traces)
    except RuyiError as error:  # The layers are worth seeing even if the boxes cannot be decoded.
        problems += error.problems
    troubled = tuple(row for row in run.comparison.layers if row.verdict.level != "ok") if run.comparison else ()
    return Outcome(index, run, detections, _wrong_output(session, run), problems, troubled)


def _wrong_output(session: Session, run: Run) -> WrongOutput | None:
    """None unless a value is off by half of the most that its channel holds, and by a fair share of its tensor's."""
    if run.candidate is None or run.comparison is None or session.comparator is None:
        return None
    worst, worst_share = None, 0.5
    for tensor in run.candidate.graph.outputs:
        row, expected = run.comparison.of_candidate.get(tensor), session.comparator.expected(run.reference, tensor)
        if row is None or expected is None or row.cumulative.condition in {"empty", "NaN", "all zero"}:
            continue
        wanted, found = (
            side.reshape(-1, row.cumulative.channels).astype(np.float64)
            for side in (expected, run.candidate[tensor].values)
        )
        sizes = np.maximum(np.abs(wanted), np.abs(found)).max(axis=0)
        shares = np.abs(found - wanted) / np.maximum(sizes, sizes.max() / 2)
        place = np.unravel_index(np.argmax(shares), shares.shape)
        if shares[place] > worst_share:
            worst, worst_share = WrongOutput(int(place[1]), float(wanted[place]), float(found[place])), shares[place]
    return worst


def pause_at(session: Session, run: Run, position: int) -> Run:
    """Take the shown model to where `position` of its layers have run, and the reference to the same values."""
    done = layers_of(session.sides[-1].model.graph).layers[:position]
    nodes = [node for layer in done for node in layer.nodes]
    if session.candidate is None or session.comparator is None or run.candidate is None:
        return Run(run.stimulus, _seek(session.reference, run.reference, nodes))
    counterparts, producers = session.comparator.pairing.reference_of, session.reference.model.graph.producers
    wanted = [counterparts[tensor] for layer in done for tensor in layer.outputs if tensor in counterparts]
    reference = _seek(session.reference, run.reference, (producers[t] for t in wanted if t in producers))
    return Run(run.stimulus, reference, _seek(session.candidate, run.candidate, nodes), run.comparison)


def _seek(side: Side, whole: Trace, nodes: Iterable[int]) -> Trace:
    if side.dump is not None:
        return side.dump
    interpreter = side.interpreter
    try:
        held = interpreter.trace.inputs
    except RuyiError:
        held = []
    # Other work may have used the interpreter since this run.
    if not held or any(not np.array_equal(a.array, b.array) for a, b in zip(held, whole.inputs, strict=True)):
        interpreter.reset()
        interpreter.start(*(blob.raw for blob in whole.inputs))
    interpreter.seek(max(nodes, default=-1) + 1)
    return interpreter.trace
