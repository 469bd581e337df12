"""Where a board's values leave the simulation. Each layer is simulated on the board's own input to it, so that neither
quantization nor an earlier fault is held against it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.formats.dumps.trace import DumpedTrace, ToolRange
from ruyi.engine.graph import Array, Graph, Quantization, Tensor
from ruyi.engine.graph.spans import Span, span_to
from ruyi.engine.graph.traits import CONVERSIONS, WEIGHTED
from ruyi.engine.interpreter import Trace
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError, skipping

_SUMS_OF_SQUARES = frozenset({"L2_NORMALIZATION", "L2_POOL_2D", "LOCAL_RESPONSE_NORMALIZATION"})
_INT8_END = 127


@dataclass(frozen=True, eq=False)
class LayerCheck:
    """One tensor of the board beside its simulation, both as stored."""

    index: int
    tensor: Tensor
    simulated: Array
    actual: Array
    span: Span
    step: float = 0.0
    """Between the tensor's codes; 0 where it has none that are evenly spaced."""
    reach: float = 0.0
    """The largest magnitude that computing it takes."""
    drift_db: float = math.inf
    """How well two sound runtimes agree on it, where several layers lie between it and the dumped tensors."""
    written: Array | None = None
    """Of a quantized tensor: the floats that its file holds."""
    tool_range: ToolRange | None = None
    is_quantization: bool = False
    """It is a float layer, and the board's values are what quantizing its input and weights gives."""

    @cached_property
    def expected(self) -> Array:
        return self.tensor.to_real(self.simulated)

    @cached_property
    def values(self) -> Array:
        return self.written if self.written is not None and self.is_out_of_range else self.tensor.to_real(self.actual)

    @cached_property
    def is_out_of_range(self) -> bool:
        """Its file holds values that the tensor cannot."""
        if self.written is None or not self.step:
            return False
        with np.errstate(all="ignore"):
            return not np.all(np.abs(self.written - self.tensor.to_real(self.actual)) <= self.step)

    @cached_property
    def error(self) -> Array:
        with np.errstate(all="ignore"):
            same = (self.values == self.expected) | (np.isnan(self.values) & np.isnan(self.expected))
            return np.where(same, 0, np.abs(self.values - self.expected))

    @cached_property
    def differing(self) -> float:
        return float(np.mean(self.error != 0))

    @cached_property
    def steps(self) -> float:
        return float(np.rint(self.error.max() / self.step)) if self.step else math.inf

    @cached_property
    def sqnr_db(self) -> float:
        noise = Noise.of([self.expected], [self.values])
        if not self.differing:
            return math.inf
        return noise.sqnr_db if noise.signal.any() else 0.0

    def is_explained_by(self, real: Array) -> bool:
        """Whether a simulation with some fault in it, which gave these values, is what the board computed."""
        if real.shape != self.expected.shape:
            return False
        other = replace(self, simulated=self.tensor.from_real(real))
        if self.step and other.steps <= 1 and self.steps > limits.ROUNDING_STEPS:
            return True
        return other.sqnr_db >= max(limits.RESTORED_DB, self.sqnr_db + limits.BETTER_DB)


@dataclass(frozen=True, eq=False)
class LayerChecks:
    checks: Sequence[LayerCheck] = ()
    values: Mapping[int, Array] = field(default_factory=dict)
    """By tensor, as the model stores them."""


def check_layers(simulation: InterpreterRunner, values: Mapping[int, Array], dump: Trace | None = None) -> LayerChecks:
    """`dump` is where the values came from."""
    # Another rule for rounding shows how far mere rounding carries through layers that were not dumped.
    other = replace(simulation, profile="litert" if simulation.profile == "xnnpack" else "xnnpack")
    checks = _checked(simulation, values, other)
    if isinstance(dump, DumpedTrace):
        checks = [_as_filed(check, dump) for check in checks]
    return LayerChecks(checks, values)


def _as_filed(check: LayerCheck, dump: DumpedTrace) -> LayerCheck:
    return replace(check, written=dump.written(check.index), tool_range=dump.range_of(check.index))


def _checked(simulation: InterpreterRunner, values: Mapping[int, Array], other: InterpreterRunner) -> list[LayerCheck]:
    graph, checks = simulation.model.graph, []
    for index in (t for node in graph.nodes for t in node.outputs if t in values and t not in graph.constants):
        span = span_to(graph, index, values)
        if span is None:
            continue
        sources, tensor = {source: values[source] for source in span.sources}, graph.tensors[index]
        try:
            computed = simulation.run_span(span.nodes, sources)
            drifts = count_layers(graph, span) > 1 and other.can_run
            otherwise = other.run_span(span.nodes, sources)[index] if drifts else None
        except RuyiError:  # The board's values may be out of an op's domain; an earlier layer then shows why.
            continue
        if values[index].size and computed[index].shape == values[index].shape:
            step, reach = _step(graph, index), max(node_reach(graph, node, computed) for node in span.nodes)
            check = LayerCheck(index, tensor, computed[index], values[index], span, step, reach)
            drift = math.inf if otherwise is None else replace(check, actual=otherwise).sqnr_db
            checks.append(replace(check, drift_db=drift, is_quantization=_is_quantization(simulation, check, sources)))
    return checks


def _is_quantization(simulation: InterpreterRunner, check: LayerCheck, sources: Mapping[int, Array]) -> bool:
    """With one 8-bit scale for each, as dynamic quantization has. Outliers make that as bad as a fault."""
    graph = simulation.model.graph
    if check.step or not limits.HOPELESS_DB <= check.sqnr_db < limits.RESTORED_DB:
        return False
    layers = [layer for node in check.span.nodes if (layer := WeightedLayer.at(graph, node))]
    if len(layers) != 1 or (weights := layers[0].weights).data is None or weights.dtype.kind != "f":
        return False

    def rounded(values: Array, span: float) -> Array:
        step = np.float32(span / (limits.LEVELS - 1))
        return np.rint(values / step) * step if values.dtype.kind == "f" and 0 < step < np.inf else values

    given = {index: rounded(one, max(one.max(), 0) - min(one.min(), 0)) for index, one in sources.items()}
    coarse = replace(weights, data=rounded(weights.data, np.abs(weights.data).max() * (limits.LEVELS - 1) / _INT8_END))
    tensors = tuple(coarse if tensor is weights else tensor for tensor in graph.tensors)
    runner = simulation.with_model(simulation.model.with_graph(replace(graph, tensors=tensors)))
    with skipping("quantizing a board's layer", RuyiError):
        return check.is_explained_by(runner.run_span(check.span.nodes, given)[check.index])
    return False


def board_step(check: LayerCheck) -> float:
    """The step of a quantized board's values for a float tensor; 0 if they show none."""
    if check.tool_range is not None:
        return check.tool_range.step
    levels = np.unique(check.values)
    if not 1 < levels.size <= limits.LEVELS or check.values.size < 2 * levels.size:
        return 0.0
    # After a coarser tensor, only some of the steps are in use.
    gaps = np.diff(levels).astype(np.float64)
    for step in gaps.min() / np.arange(1, limits.FEW_VALUES if levels.size >= limits.FEW_VALUES else 2):
        if np.mean(np.abs(gaps / step - np.rint(gaps / step)) < limits.ALIKE) >= limits.CONFINED:
            return float(step)
    # Float16, or a few decimals, move the levels off their steps.
    step = np.median(gaps)
    is_even = levels.size >= limits.LEVELS / 4 and np.mean(np.abs(gaps / step - 1) < 1 / 2) >= limits.CONFINED
    return float(gaps[np.abs(gaps / step - 1) < 1 / 2].mean()) if is_even else 0.0


def count_layers(graph: Graph, span: Span) -> int:
    return sum(graph.nodes[node].op in WEIGHTED for node in span.nodes)


def check_dumps(comparator: Comparator, reference: Trace, board: Trace) -> LayerChecks:
    """Without a model there is only the other dump, so each tensor is taken to depend on the one before."""
    checks: list[LayerCheck] = []
    for pair in (pair for pair in comparator.pairing.pairs if pair.candidate in board.arrays):
        expected, blob = comparator.expected(reference, pair.candidate), board[pair.candidate]
        if expected is not None and expected.shape == blob.array.shape and expected.size:
            tensor, other = blob.tensor, reference[pair.reference].tensor
            codes = tensor.dtype == other.dtype and tensor.dtype.kind in "iu"
            step = float(bool(codes))
            if codes and tensor.quantization:
                step = _step(board.graph, pair.candidate)
            span = Span((), tuple(check.index for check in checks[-1:]))
            reach = float(np.nan_to_num(np.abs(expected), posinf=0).max())
            check = LayerCheck(pair.candidate, tensor, tensor.from_real(expected), blob.array, span, step, reach)
            checks.append(_as_filed(check, board) if isinstance(board, DumpedTrace) else check)
    return LayerChecks(checks)


def _step(graph: Graph, index: int) -> float:
    while (quantization := graph.tensors[index].quantization) is None:
        producer = graph.producers.get(index)
        if producer is None or graph.nodes[producer].op not in CONVERSIONS:
            return 0.0
        index = graph.nodes[producer].inputs[0]
    return float(quantization.scales.max()) if type(quantization) is Quantization else 0.0


def node_reach(graph: Graph, index: int, arrays: Mapping[int, Array]) -> float:
    """The largest magnitude in a float node's results, or in the sums behind them."""
    node = graph.nodes[index]
    results = [arrays[t] for t in node.outputs if t in arrays and arrays[t].dtype.kind == "f" and arrays[t].size]
    reach = max((float(np.nan_to_num(np.abs(result), posinf=0).max()) for result in results), default=0.0)
    source = arrays.get(node.inputs[0]) if results and node.inputs else None
    if source is None or not source.size:
        return reach
    with np.errstate(all="ignore"):
        if node.op in _SUMS_OF_SQUARES:
            return max(reach, float(np.square(source, dtype=np.float64).sum(axis=-1).max()))
    return reach * source.size / results[0].size if node.op == "MEAN" else reach
