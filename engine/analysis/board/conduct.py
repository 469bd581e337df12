"""How a board was run and read: memory that was reused, state that was kept, an input that it did not dump."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.checks import LayerCheck
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.pixel_formats import pixel_formats
from ruyi.engine.analysis.board.resizes import resizings
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.quantization import flip_sign
from ruyi.engine.graph.spans import Span
from ruyi.engine.graph.traits import CLAMPS, CONVERSIONS, MOVING
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase

_RECURRENT = frozenset({"LSTM", "GRU", "RNN", "SVDF"})
"""Parts of ops' names."""
_STORING = frozenset({"CIRCULAR_BUFFER", "READ_VARIABLE"})
_COPYING = MOVING | CONVERSIONS | CLAMPS.keys() | {"MAXIMUM", "MINIMUM"}
_MOST_SEARCHED = 8
_MARKS = 8
_REPLAYS = 3
_MOST_INPUTS_TRIED = 64
_USUAL_LINES = ((255.0, 0.0), (1 / 255, 0.0), (2.0, -1.0), (0.5, 0.5), (127.5, 127.5), (1 / 127.5, -1.0))
"""Gain and offset, between the ranges 0 to 1, -1 to 1 and 0 to 255."""


@dataclass(frozen=True)
class Overwritten:
    tensors: tuple[int, ...]
    """Those whose dump is not what the board computed with, in running order."""
    witness: int | None = None
    """A later tensor that is right, although they are not."""
    copy: tuple[int, int] | None = None
    """One of them, and the later tensor whose bytes it holds."""


def overwritten(
    graph: Graph, wrong: Sequence[LayerCheck], dumped: Mapping[int, Array], whole: Mapping[int, Array]
) -> Overwritten | None:
    """`wrong` are the layers that fail alone. `whole` is the simulation from the sample on, if that is known."""

    def against_whole(index: int, arranged: Callable[[Array], Array] = np.asarray) -> float:
        if index not in whole or whole[index].shape != dumped[index].shape:
            return np.inf
        sides = arranged(whole[index]), arranged(dumped[index])
        return LayerCheck(index, graph.tensors[index], *sides, Span((), ())).sqnr_db

    def is_reordered(index: int) -> bool:
        return against_whole(index, lambda values: np.sort(values, axis=None)) >= limits.SAME_DB

    order = [tensor for tensor in (*graph.inputs, *(t for n in graph.nodes for t in n.outputs)) if tensor in dumped]
    sqnrs = {index: against_whole(index) for index in order if index not in graph.constants}
    spoilt = [index for index, sqnr in sqnrs.items() if sqnr < limits.LOSSY_DB and not is_reordered(index)]
    # A layer that is right, but not on its dumped input, had another input when it ran.
    witness = next(
        (
            check.index
            for check in reversed(wrong)
            if check.index in whole
            and sqnrs[check.index] >= max(limits.LOSSY_DB, check.sqnr_db + limits.BETTER_DB)
            and not set(spoilt).isdisjoint(check.span.sources)
        ),
        None,
    )
    suspects = {tensor for check in wrong for tensor in (check.index, *check.span.sources)}
    searched = spoilt if witness is not None else [index for index in sqnrs if index in suspects]
    copies = list(_copies(graph, searched[:_MOST_SEARCHED], list(sqnrs), dumped))
    spoilt += [
        index
        for index in graph.inputs
        if witness is not None and limits.LOSSY_DB <= sqnrs.get(index, np.inf) < limits.SAME_DB
    ]
    if witness is not None and (copies or len(spoilt) >= limits.FEWEST_OVERWRITTEN):
        return Overwritten(tuple(spoilt), witness, next(iter(copies), None))
    if len(copies) >= limits.FEWEST_OVERWRITTEN:
        return Overwritten(tuple(index for index in searched if index not in graph.outputs), None, copies[0])
    return None


def _copies(
    graph: Graph, suspects: Sequence[int], order: Sequence[int], dumped: Mapping[int, Array]
) -> Iterator[tuple[int, int]]:
    def data(index: int) -> bytes:
        return graph.tensors[index].to_source(dumped[index]).tobytes()

    computed = [at for at in order if at in graph.producers and graph.nodes[graph.producers[at]].op not in _COPYING]
    marks = {index: _mark(data(index)) for index in computed}
    for suspect in suspects:
        held, place = data(suspect), graph.producers.get(suspect, -1)
        later = (index for index in reversed(computed) if graph.producers[index] > place and marks[index])
        if (source := next((index for index in later if marks[index] in held), None)) is not None:
            yield suspect, source


def _mark(data: bytes) -> bytes:
    starts = np.linspace(0, max(len(data) - limits.MARK_BYTES, 0), _MARKS).astype(int)
    mark = max((data[start : start + limits.MARK_BYTES] for start in starts), key=lambda run: len(set(run)))
    return mark if len(set(mark)) >= limits.MARK_VARIETY else b""


def keeps_state(graph: Graph, nodes: Sequence[int]) -> bool:
    return any(_is_recurrent(graph.nodes[node].op) or graph.nodes[node].op in _STORING for node in nodes)


def _is_recurrent(op: str) -> bool:
    return not _RECURRENT.isdisjoint(op.split("_"))


def stale_state(simulation: InterpreterRunner, check: LayerCheck, inputs: Sequence[Array]) -> str:
    """What shows that a wrong layer began with an old state; empty if it has none, or its error is not of that kind."""
    graph = simulation.model.graph
    if not keeps_state(graph, check.span.nodes):
        return ""
    with skipping("running the sample again", RuyiError):
        interpreter = simulation.fresh().interpreter
        for runs in range(_REPLAYS + 1 if inputs else 0):
            values = interpreter.run(*inputs)[check.index].values
            if runs and check.is_explained_by(values):
                return phrase("is what run {0} on this sample gives when the state is never reset", runs + 1)
    steps = np.squeeze(check.error)
    ends_there = _is_recurrent(graph.nodes[check.span.nodes[-1]].op) or not keeps_state(graph, check.span.nodes[1:])
    if not ends_there or steps.ndim < 2 or len(steps) < limits.FEWEST_STEPS:
        return phrase("comes from a layer that keeps state, and has too few steps to tell that from a wrong kernel")
    by_step = steps.reshape(len(steps), -1).mean(axis=1)
    early, late = (
        float(part.mean()) for part in np.array_split(by_step, limits.FEWEST_STEPS)[:: limits.FEWEST_STEPS - 1]
    )
    if min(early, by_step[0] * limits.FADING) < limits.FADING * late:
        return ""
    return phrase(
        "is wrong from the first time step on, and the mean error fades from {0:.3g} to {1:.3g} over its {2} steps",
        *(early, late, len(steps)),
    )


def other_state(simulation: InterpreterRunner, check: LayerCheck, state: InputFit) -> str:
    """For a state input that was not dumped: whether the board fed back what this very sample had left."""
    stimulus = state.stimulus
    if stimulus is None or not stimulus.wiring.links:
        return ""
    trace = simulation.run(stimulus)
    for runs in range(_REPLAYS):
        trace = simulation.run(stimulus.carrying(stimulus.carried_by(trace, simulation.model)))
        if check.is_explained_by(trace[check.index].values):
            return phrase("is what run {0} on this sample gives when the state is never reset", runs + 2)
    return ""


def other_input(
    simulation: InterpreterRunner, check: LayerCheck, values: Mapping[int, Array], right: InputFit
) -> InputFit | None:
    """A wrong input from which the simulation gives this tensor. `right` is of the one that it should have had."""
    if np.unique(check.actual).size < limits.FEWEST_LEVELS and check.step:
        return None
    given, tensor = {source: values[source] for source in check.span.sources}, right.tensor
    best, found = -np.inf, None
    for _, stored in zip(range(_MOST_INPUTS_TRIED), _wrong_inputs(right, right.stimulus), strict=False):
        with skipping("another input", RuyiError):
            fed = given | {right.index: np.ascontiguousarray(tensor.from_source(stored))}
            result = simulation.run_span(check.span.nodes, fed)[check.index]
            sqnr = replace(check, simulated=result).sqnr_db
            if sqnr > best and check.is_explained_by(check.tensor.to_real(result)):
                best, found = sqnr, stored
        if best >= limits.FLOAT_DB:
            break
    return None if found is None else replace(right, buffer=found.reshape(-1), is_inferred=True)


def _wrong_inputs(right: InputFit, stimulus: Stimulus | None) -> Iterator[Array]:
    """Stored values in the source's layout, the commonest mistakes first."""
    expected, wanted = right.expected, right.wanted
    if wanted.dtype.itemsize == 1:
        yield flip_sign(np.ascontiguousarray(wanted))
    for gain, offset in _USUAL_LINES:
        yield right.stored(expected * gain + offset)
    if right.slot is None:
        return
    yield right.stored(expected[..., ::-1])
    for axes in ((0, 1, 2), (2, 0, 1), (1, 0, 2)):
        yield right.tensor.from_real(expected.transpose(axes)).reshape(wanted.shape)
    for rendering in (*resizings(stimulus, expected, expected), *pixel_formats(stimulus, expected, right.levels)):
        yield right.stored(np.where(np.isnan(rendering.values), right.levels.real(np.zeros(1)), rendering.values))
