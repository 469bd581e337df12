"""Float, simulation and board: what quantization loses, told apart from what the board computes wrongly.

A board's layer is judged alone: the simulation's layer is fed the board's own input, and must give the board's output.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.analysis.comparison.comparison import (
    INPUT_OP,
    Comparator,
    Comparison,
    LayerComparison,
    labels_of,
    op_of,
)
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.reordering import reordering
from ruyi.engine.analysis.comparison.verdict import Level
from ruyi.engine.analysis.pairing.pairing import visible_tensors
from ruyi.engine.graph import Array, Graph, Quantization, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

Cause = Literal["", "quantization", "layout", "board-input", "board-kernel"]

# Runtimes round differently by a step or two. NNIE's codes are 4 % apart, which two mappers' ranges turn into about
# 33 dB. Over several layers such differences grow.
_ROUNDING_STEPS = 3
_ONE_LAYER_DB, _SEVERAL_LAYERS_DB = 25.0, 12.0
_SHARE_OF_PEAK = 0.15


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
    reason: str

    @property
    def level(self) -> Level:
        if self.cause == "quantization" and self.quantization:
            return self.quantization.verdict.level
        return "ok" if not self.cause else "warning" if self.cause == "layout" else "error"


@dataclass(frozen=True, eq=False)
class ThreeWay:
    layers: tuple[BoardLayer, ...]
    """Those that the board dumped, in running order."""
    missing: int
    """How many of the simulation's tensors it did not."""
    quantization_departure: LayerComparison | None
    """Among all layers, dumped or not."""
    sample: str = ""

    @property
    def board_departure(self) -> BoardLayer | None:
        """The first wrong input or kernel; failing those, the first layout difference."""
        kinds = ({"board-input", "board-kernel"}, {"layout"})
        return next((layer for causes in kinds for layer in self.layers if layer.cause in causes), None)

    def conclusions(self) -> list[tuple[Level, str]]:
        found: list[tuple[Level, str]] = []
        if layer := self.board_departure:
            text = phrase("The board departs from the simulation at {0}: {1}.", layer.label, layer.reason)
            found.append((layer.level, text))
        elif all(layer.to_simulation.max_abs_error == 0 for layer in self.layers):
            found.append(("ok", phrase("The board equals the simulation exactly.")))
        else:
            found.append(("ok", phrase("The board agrees with the simulation, but for rounding.")))
        if row := self.quantization_departure:
            text = phrase("Quantization departs from float at {0}: {1}.", row.label, row.verdict.reason)
            found.append((row.verdict.level, text))
        return found


def compare_board(
    simulation: Trace,
    board: Trace,
    interpreter: Interpreter | None,
    floats: tuple[Comparator, Trace, Comparison] | None = None,
    sample: str = "",
) -> ThreeWay:
    """`board` is over the simulation's graph. `floats` holds the float model's trace and its comparison with that."""
    graph, labels = simulation.graph, labels_of(simulation.graph)
    order = [tensor for tensor in visible_tensors(graph) if tensor in simulation.arrays]
    dumped = [t for t in order if t in board.arrays and board.arrays[t].shape == simulation.arrays[t].shape]
    isolator, layers = _Isolator(simulation, board, set(dumped), interpreter), []
    for tensor in dumped:
        found, name = board[tensor].values, graph.tensors[tensor].name
        row = floats[2].of_candidate.get(tensor) if floats else None
        expected = floats[0].expected(floats[1], tensor) if floats and row else None
        to_float = None if expected is None else Stats.of(expected, found)
        to_simulation = Stats.of(simulation[tensor].values, found)
        isolated, cause, reason = isolator.judge(tensor)
        if not cause and row and row.verdict.level != "ok":
            cause, reason = "quantization", row.verdict.reason
        described = (row.name if row else name, labels.get(tensor, name), op_of(graph, tensor))
        layers.append(BoardLayer(tensor, *described, row, to_float, to_simulation, isolated, cause, reason))
    return ThreeWay(tuple(layers), len(order) - len(dumped), floats[2].first_departure if floats else None, sample)


class _Isolator:
    """Is asked about the dumped tensors in running order."""

    def __init__(self, simulation: Trace, board: Trace, dumped: set[int], interpreter: Interpreter | None) -> None:
        self._simulation, self._board, self._dumped, self._interpreter = simulation, board, dumped, interpreter
        self._graph = simulation.graph
        self._in_order: dict[int, Array] = {}
        """For tensors that were dumped in another order: what the simulation makes of the board's input."""
        self._departed = False

    def judge(self, index: int) -> tuple[Stats | None, Cause, str]:
        graph, found = self._graph, self._board[index].values
        tensor, is_input = graph.tensors[index], op_of(graph, index) == INPUT_OP
        nodes, sources = _recipe(graph, index, self._dumped)
        of_node = layers_of(graph).of_node
        span = len({of_node[node].index for node in nodes if node in of_node})
        alone = self._alone(index, nodes, sources, {})
        if alone is not None and not self._in_order.keys().isdisjoint(sources):
            # The board's next layer may well read what only the dump shows in another order.
            other = self._alone(index, nodes, sources, self._in_order)
            options = [alone] if other is None else [alone, other]
            alone = min(options, key=lambda stored: float(np.linalg.norm(tensor.to_real(stored) - found)))
        stored = self._simulation.arrays[index] if alone is None else alone
        expected = tensor.to_real(stored)
        stats = Stats.of(expected, found)
        isolated = None if alone is None and not is_input else stats
        if not _is_wrong(tensor, expected, stats, single=is_input or (alone is not None and span == 1)):
            return isolated, "", ""
        if words := reordering(expected, found, stats):
            self._in_order[index] = stored
            return isolated, "layout", phrase("a layout difference, with {0}", words)
        if isolated is None and self._departed:
            return None, "", ""
        self._departed = True
        if is_input:
            return (
                stats,
                "board-input",
                phrase("it was given another input ({0}): check its preprocessing", _size(stats)),
            )
        reason = phrase("it gives other values ({0})", _size(stats))
        if isolated:
            reason = phrase("fed the same input, {0}", reason)
        if span > 1 and isolated:
            reason += phrase(", in one of the {0} layers since the last dump", span)
        if unknown := [graph.tensors[source].name for source in sources if source not in self._dumped]:
            reason += phrase(", unless the board's '{0}', which it did not dump, is another", unknown[0])
        return isolated, "board-kernel", reason

    def _alone(self, index: int, nodes: list[int], sources: list[int], instead: Mapping[int, Array]) -> Array | None:
        if self._interpreter is None or not nodes:
            return None
        given = {t: (self._board if t in self._dumped else self._simulation).arrays[t] for t in sources}
        try:
            result = self._interpreter.evaluate(nodes, {t: instead.get(t, array) for t, array in given.items()})[index]
        except RuyiError:  # The board's values may be out of an op's domain.
            return None
        return result if result.shape == self._board.arrays[index].shape else None


def _recipe(graph: Graph, tensor: int, dumped: set[int]) -> tuple[list[int], list[int]]:
    """The nodes between the tensor and the dumps or graph inputs before it, and those tensors."""
    nodes: set[int] = set()
    sources: set[int] = set()
    waiting = [tensor] if tensor in graph.producers else []
    while waiting:
        if (node := graph.producers[waiting.pop()]) not in nodes:
            nodes.add(node)
            read = graph.activation_inputs(graph.nodes[node])
            sources.update(source for source in read if source in dumped or source in graph.inputs)
            waiting += [source for source in read if source not in sources and source in graph.producers]
    return sorted(nodes), sorted(sources)


def _is_wrong(tensor: Tensor, expected: Array, stats: Stats, *, single: bool) -> bool:
    if stats.condition == "NaN":
        return bool(np.isfinite(expected).all())
    codes, error = tensor.quantization, stats.max_abs_error or 0
    if error <= (_ROUNDING_STEPS + 0.5) * (float(codes.scales.max()) if codes else 1e-6):
        return False
    # Integer kernels are exact, so there anything beyond rounding counts.
    if single and (type(codes) is Quantization and tensor.dtype.itemsize == 1):
        return True
    if single and error > _SHARE_OF_PEAK * float(np.abs(expected).max()):
        return True
    return (stats.sqnr_db or 0) < (_ONE_LAYER_DB if single else _SEVERAL_LAYERS_DB)


def _size(stats: Stats) -> str:
    if stats.condition:
        words = {
            "NaN": phrase("NaN or infinite"),
            "candidate all zero": phrase("all zero"),
            "reference all zero": phrase("not all zero"),
        }
        return words.get(stats.condition, stats.condition)
    return phrase("off by up to {0:.3g}, {1:.1f} dB", stats.max_abs_error, stats.sqnr_db)
