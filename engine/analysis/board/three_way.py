"""Float, simulation and board: what quantization loses, told apart from what the board computes wrongly.

A board's layer is judged alone: the simulation's layer is fed the board's own input, and must give the board's output.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.comparison.comparison import (
    INPUT_OP,
    Comparator,
    Comparison,
    LayerComparison,
    labels_of,
    op_of,
)
from ruyi.engine.analysis.comparison.layer_verdict import LayerVerdict, Level
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.pairing.pairing import visible_tensors
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.dataset.job import merged
from ruyi.engine.graph import Graph
from ruyi.engine.graph.spans import dequantized_from
from ruyi.engine.interpreter.trace import Trace
from ruyi.engine.support.phrases import phrase

Cause = Literal["", "quantization", "layout", "board-input", "board-kernel"]
_CAUSES: tuple[Cause, ...] = get_args(Cause)


@dataclass(frozen=True, eq=False)
class BoardLayer:
    tensor: int
    """Of the simulation's graph."""
    name: str
    label: str
    op: str
    quantization: LayerComparison | None
    """The simulation against the float model."""
    to_float: Stats | None
    """The board against the float model."""
    to_simulation: Stats
    isolated: Stats | None
    """The board against the simulation's layer when that is fed the board's input."""
    cause: Cause
    verdict: LayerVerdict
    is_named: bool = False
    """The reason names a mistake. One sample may fit that by chance, so most of the faulty ones have to."""
    votes: int = 1

    @property
    def level(self) -> Level:
        return self.verdict.level

    @property
    def reason(self) -> str:
        return self.verdict.reason

    def __add__(self, other: "BoardLayer") -> "BoardLayer":
        """The sums of both samples, and the graver cause."""
        graver, lesser = sorted((self, other), key=lambda layer: (-_CAUSES.index(layer.cause), -layer.votes))
        against = (1 if graver.is_named == lesser.is_named else -1) * (graver.cause == lesser.cause)
        return replace(
            graver,
            votes=graver.votes + against * lesser.votes,
            quantization=merged(self.quantization, other.quantization),
            to_float=merged(self.to_float, other.to_float),
            to_simulation=self.to_simulation + other.to_simulation,
            isolated=merged(self.isolated, other.isolated),
        )


@dataclass(frozen=True, eq=False)
class FloatRun:
    """The float model's trace, and its comparison with the simulation."""

    comparator: Comparator
    trace: Trace
    comparison: Comparison


@dataclass(frozen=True, eq=False)
class ThreeWay:
    layers: tuple[BoardLayer, ...]
    """Those that the board dumped, in running order."""
    missing: int
    """How many of the simulation's tensors it did not."""
    quantization_departure: LayerComparison | None
    """Among all layers, dumped or not."""
    sample: str = ""
    """Its name, where there is one sample."""
    samples: int = 1
    unfinished: bool = False
    """An output is missing from some sample's dump or log, as when the board has crashed."""
    wrong_input: BoardLayer | None = None
    """One that the board did not dump, and that its layers show."""
    is_unrepeatable: bool = False
    verdict: Verdict | None = None
    """On the board's result against the simulation's."""
    on_a_stand_in: bool = False
    """The two models are one but for an Edge TPU's compiled op, so only the board's verdict counts."""

    def __add__(self, other: "ThreeWay") -> "ThreeWay":
        merged = {layer.tensor: layer for layer in self.layers}
        for layer in other.layers:
            merged[layer.tensor] = merged[layer.tensor] + layer if layer.tensor in merged else layer
        missing, first = min(self.missing, other.missing), self.quantization_departure or other.quantization_departure
        samples, sent = self.samples + other.samples, self.wrong_input or other.wrong_input
        return ThreeWay(tuple(merged.values()), missing, first, "", samples, self.unfinished or other.unfinished, sent)

    def cleared(self) -> "ThreeWay":
        """Where the result over all samples is sound, one sample's noisy layer is no divergence."""
        layers = (
            replace(one, cause="", verdict=LayerVerdict()) if one.cause == "quantization" else one
            for one in self.layers
        )
        return replace(self, layers=tuple(layers), quantization_departure=None)

    @property
    def rows(self) -> tuple[BoardLayer, ...]:
        return (self.wrong_input, *self.layers) if self.wrong_input else self.layers

    @property
    def board_departure(self) -> BoardLayer | None:
        """The first wrong input or kernel; failing those, the first layout difference."""
        kinds = ({"board-input", "board-kernel"}, {"layout"})
        return next((layer for causes in kinds for layer in self.rows if layer.cause in causes), None)

    @property
    def departs(self) -> bool:
        return self.board_departure is not None or self.unfinished or self.is_unrepeatable

    @property
    def loses_result(self) -> bool:
        return self.verdict is not None and self.verdict.status in {"degraded", "broken"}

    @property
    def is_exact(self) -> bool:
        return all(layer.to_simulation.max_abs_error == 0 for layer in self.layers)

    def conclusions(self) -> list[tuple[Level, str]]:
        found: list[tuple[Level, str]] = []
        if layer := self.board_departure:
            text = phrase("The board diverges from the simulation at {0}: {1}.", layer.label, layer.reason)
            found.append((layer.level, text))
        elif self.verdict and self.loses_result:
            text = phrase("No dumped layer is plainly wrong, yet the board's result is not the simulation's.")
            found.append(("error" if self.verdict.status == "broken" else "warning", text))
        elif self.unfinished:
            found.append(
                ("warning", phrase("No dumped layer is plainly wrong, but the board's outputs are incomplete."))
            )
        elif self.is_unrepeatable:
            found.append(("warning", phrase("This run agrees, but a later one gave other values for the same input.")))
        elif self.is_exact:
            found.append(("ok", phrase("The board equals the simulation exactly.")))
        else:
            found.append(("ok", phrase("The board agrees with the simulation, but for rounding.")))
        if row := self.quantization_departure:
            text = phrase("Quantization diverges from float at {0}: {1}.", row.label, row.verdict.reason)
            found.append((row.verdict.level, text))
        return found


def compare_board(
    simulation: Trace,
    board: Trace,
    judgement: Judgement,
    floats: FloatRun | None = None,
    sample: str = "",
) -> ThreeWay:
    """`board` is over the simulation's graph."""
    graph, labels = simulation.graph, labels_of(simulation.graph)
    order = [tensor for tensor in visible_tensors(graph) if tensor in simulation.arrays]
    # A fault inside a layer, as in the quantizing of its input, hides those that follow from it.
    for tensor in sorted((judgement.faults.keys() & graph.producers.keys() & {*simulation.arrays}) - {*order}):
        later = (at for at, other in enumerate(order) if graph.producers.get(other, -1) > graph.producers[tensor])
        order.insert(next(later, len(order)), tensor)
    dumped = {t for t in order if t in board.arrays and board.arrays[t].shape == simulation.arrays[t].shape}
    alone = {check.index: Stats.of(check.expected, check.values) for check in judgement.layers.checks if graph.nodes}
    layers = []
    for tensor in order:
        name, row = graph.tensors[tensor].name, floats.comparison.of_candidate.get(tensor) if floats else None
        described = (row.name if row else name, labels.get(tensor, name), op_of(graph, tensor))
        cause, verdict = _cause(judgement, tensor, row)
        if tensor in judgement.unequal:
            layers.append(BoardLayer(tensor, *described, row, None, Stats.of_checksum(), None, cause, verdict))
        if tensor not in dumped:
            continue
        found = board[tensor].values
        expected = floats.comparator.expected(floats.trace, tensor) if floats and row else None
        to_float = None if expected is None else Stats.of(expected, found)
        to_simulation = Stats.of(simulation[tensor].values, found)
        isolated = to_simulation if tensor in graph.inputs else alone.get(tensor)
        is_named = any(one.description for one in judgement.divergences if one.check.index == tensor)
        layers.append(BoardLayer(tensor, *described, row, to_float, to_simulation, isolated, cause, verdict, is_named))
    unfinished = not all(_is_given(graph, board, output) for output in graph.outputs)
    first = floats.comparison.first_departure if floats else None
    sent = _wrong_input(simulation, board, judgement, labels)
    missing = len(order) - len(layers)
    return ThreeWay(tuple(layers), missing, first, sample, 1, unfinished, sent, judgement.is_unrepeatable)


def _is_given(graph: Graph, board: Trace, output: int) -> bool:
    """A board often gives the codes, and leaves the last conversion to the application."""
    return output in graph.constants or output in board.arrays or dequantized_from(graph, output) in board.arrays


def _wrong_input(simulation: Trace, board: Trace, judgement: Judgement, labels: Mapping[int, str]) -> BoardLayer | None:
    if (fit := judgement.sent) is None or not fit.matters or fit.index in board.arrays:
        return None
    name = fit.tensor.name
    stats = Stats.of(simulation[fit.index].values, fit.tensor.to_real(judgement.layers.values[fit.index]))
    described = fit.index, name, labels.get(fit.index, name), INPUT_OP
    return BoardLayer(*described, None, None, stats, stats, *_cause(judgement, fit.index, None))


def _cause(judgement: Judgement, tensor: int, row: LayerComparison | None) -> tuple[Cause, LayerVerdict]:
    if (fault := judgement.faults.get(tensor)) is None:
        return ("quantization", row.verdict) if row and row.verdict.level != "ok" else ("", LayerVerdict())
    if judgement.is_reordered(tensor):
        return "layout", fault
    return "board-input" if tensor in judgement.graph.inputs else "board-kernel", fault
