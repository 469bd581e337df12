"""Where a board's values leave the simulation. Each layer is simulated on the board's own input to it, so that neither
quantization nor an earlier fault is held against it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.comparison import Comparator
from ruyi.engine.analysis.diagnosis import arrangements
from ruyi.engine.analysis.effect import Noise
from ruyi.engine.analysis.spans import Span, span_to
from ruyi.engine.graph import Array, Graph, Quantization, Tensor
from ruyi.engine.graph.layers import CONVERSIONS
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.mapper.weighted import WEIGHTED
from ruyi.engine.support.errors import RuyiError

FP16_LIMIT = 65504.0
_SUMS_OF_SQUARES = frozenset({"L2_NORMALIZATION", "L2_POOL_2D", "LOCAL_RESPONSE_NORMALIZATION"})
_FLOAT_DB = 45.0
"""A layer computed in float16 stays above this."""
_LOSSY_DB = 15.0
_BELOW_THE_OTHERS_DB = 14.0
_HOPELESS_DB = 6.0
_ROUNDING_STEPS = 3
"""Runtimes differ by one step in a convolution, and by up to this in a resize or a softmax."""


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

    @cached_property
    def expected(self) -> Array:
        return self.tensor.to_real(self.simulated)

    @cached_property
    def values(self) -> Array:
        return self.tensor.to_real(self.actual)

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
        return math.inf if not self.differing else noise.sqnr_db if noise.signal.any() else 0.0


@dataclass(frozen=True, eq=False)
class Departure:
    check: LayerCheck
    cause: str
    description: str = ""
    """What turns the simulated values into the board's, where that is known."""


def check_layers(interpreter: Interpreter, board: Mapping[int, Array]) -> list[LayerCheck]:
    graph, checks = interpreter.model.graph, []
    for index in (t for node in graph.nodes for t in node.outputs if t in board and t not in graph.constants):
        span = span_to(graph, index, board)
        if span is None:
            continue
        given, actual = {source: board[source] for source in span.sources}, board[index]
        try:
            computed = interpreter.evaluate(span.nodes, given)
        except RuyiError:  # The board's values may be out of an op's domain; an earlier layer then shows why.
            continue
        if actual.size and computed[index].shape == actual.shape:
            tensor, reach = graph.tensors[index], _reach(graph, span, computed)
            checks.append(LayerCheck(index, tensor, computed[index], actual, span, _step(graph, index), reach))
    return checks


def check_dumps(comparator: Comparator, reference: Trace, board: Trace) -> list[LayerCheck]:
    """Without a model there is only the other dump, so each tensor is taken to depend on the one before."""
    checks: list[LayerCheck] = []
    for pair in comparator.pairing.pairs:
        expected, blob = comparator.expected(reference, pair.candidate), board[pair.candidate]
        if expected is not None and expected.shape == blob.array.shape and expected.size:
            tensor, other = blob.tensor, reference[pair.reference].tensor
            codes = tensor.dtype == other.dtype and tensor.dtype.kind in "iu"
            step = (_step(board.graph, pair.candidate) if tensor.quantization else 1.0) if codes else 0.0
            span = Span((), tuple(check.index for check in checks[-1:]))
            reach = float(np.nan_to_num(np.abs(expected), posinf=0).max())
            checks.append(LayerCheck(pair.candidate, tensor, tensor.from_real(expected), blob.array, span, step, reach))
    return checks


def departures(graph: Graph, checks: list[LayerCheck], spoilt: frozenset[int] = frozenset()) -> list[Departure]:
    """In running order. What follows from a departure, or from a `spoilt` input, is left out unless it is the same."""
    stepless = [check.sqnr_db for check in checks if not check.step and _computes(graph, check.span)]
    # Against a float model, a quantized board is only as good as its other layers show.
    limit = float(np.clip(np.median(np.minimum(stepless or [0], 200)) - _BELOW_THE_OTHERS_DB, _LOSSY_DB, _FLOAT_DB))
    found: list[Departure] = []
    causes = dict.fromkeys(spoilt, "input")
    for check in checks:
        upstream = {causes[source] for source in check.span.sources if source in causes}
        if upstream and not graph.nodes:
            break
        departure = _judge(graph, check, limit) if check.differing else None
        if departure is None:
            continue
        upstream.discard("rounding")
        if departure.cause != "rounding" and upstream - {departure.cause}:
            causes[check.index] = min(upstream)
        else:
            causes[check.index] = departure.cause
            found.append(departure)
    return found


def _judge(graph: Graph, check: LayerCheck, limit: float) -> Departure | None:
    if not np.isfinite(check.values).all() and np.isfinite(check.expected).all():
        return Departure(check, "fp16-overflow")
    layers = sum(graph.nodes[node].op in WEIGHTED for node in check.span.nodes)
    if check.step:
        alone = layers and all(graph.nodes[node].op in {*WEIGHTED, *CONVERSIONS} for node in check.span.nodes)
        # Differences of one step grow on their way through layers that were not dumped.
        if check.steps <= (1 if alone else _ROUNDING_STEPS) or (layers > 1 and check.sqnr_db >= _LOSSY_DB):
            return Departure(check, "rounding")
    else:
        if check.tensor.dtype.kind == "f" and check.reach > FP16_LIMIT and _looks_overflowed(check):
            return Departure(check, "fp16-overflow")
        if _within_noise(check, _HOPELESS_DB if limit < _FLOAT_DB and (layers > 1 or not graph.nodes) else limit):
            return None
    for cause, description, values in _accounts(graph, check):
        known = np.isfinite(values)
        tried = Noise.of([check.expected[known]], [values[known]])
        if tried.signal.any() and tried.sqnr_db >= max(min(limit, 25.0), check.sqnr_db + 12):
            return Departure(check, cause, description)
    return Departure(check, "target-kernel")


def _looks_overflowed(check: LayerCheck) -> bool:
    wrong = np.abs(check.values[check.error > 0.01 * np.abs(check.expected)])
    return bool(wrong.size and np.mean((wrong == 0) | (np.abs(wrong - FP16_LIMIT) < 64)) > 0.5)


def _within_noise(check: LayerCheck, limit: float) -> bool:
    if check.sqnr_db >= limit:
        return True
    if limit >= _FLOAT_DB:
        return False
    levels = np.unique(check.values)
    step = float(np.diff(levels).min()) if 1 < levels.size <= 256 else 0.0
    # A softmax has steps of 1/256, however few of them a sample shows.
    step = 1 / 256 if levels.size <= 16 and np.abs(levels).max() <= 1 else step * (check.values.size >= 2 * levels.size)
    if np.sqrt(np.mean(check.error**2)) <= 1.5 * step:
        return True
    unclipped = replace(check, simulated=check.tensor.from_real(np.clip(check.expected, levels[0], levels[-1])))
    return check.sqnr_db >= _HOPELESS_DB and (unclipped.sqnr_db >= limit or check.values.size < 16)


def _accounts(graph: Graph, check: LayerCheck) -> Iterator[tuple[str, str, Array]]:
    """Each is a mistake in reading a tensor, and the board's real values with that mistake reversed."""
    tensor, actual, values = check.tensor, check.actual, check.values
    if actual.dtype.itemsize == 1 and actual.dtype.kind in "iu":
        flipped = (actual.view(np.uint8) ^ 0x80).view(actual.dtype)
        yield "zero-point", "has the top bit of each byte flipped", tensor.to_real(flipped)
    if tensor.quantization is not None and check.step:
        inside = np.where(tensor.quantization.saturated(actual), np.nan, values)
        for codes in {128, abs(tensor.quantization.zero_point)} - {0}:
            for offset in (codes, -codes):
                yield "zero-point", f"is off by {offset:+} codes", inside - offset * check.step
    if check.expected.std() > 0 and np.isfinite(values).all():
        gain, offset = (float(n) for n in np.polyfit(check.expected.reshape(-1), values.reshape(-1), 1))
        power = round(math.log2(gain)) if gain > 0 else 0
        if abs(power) >= (1 if check.index in graph.outputs else 4):
            yield "zero-point", f"is 2^{power} times too large", values / 2.0**power
        if gain > 0 and not check.step and np.array_equal(values, np.rint(values)):
            words = f"holds codes that were never dequantized (scale {1 / gain:.4g}, zero point {offset:.0f})"
            yield "zero-point", words, (values - offset) / gain
    stored, wanted = np.ascontiguousarray(tensor.to_source(values)).reshape(-1), tensor.to_source(check.expected)
    # The first row is right under any stride, and no layout changes the spread: both spare the search.
    same_start = np.allclose(stored[:4], wanted.reshape(-1)[:4], 0.1, 2 * check.step)
    same_spread = np.isclose(stored.std(), wanted.std(), 0.1)
    for search, likely in (
        (arrangements.layouts(wanted.shape), same_spread),
        (arrangements.strides(wanted, stored), same_start),
    ):
        for arrangement in search if likely else ():
            moved = np.where(arrangement.places == arrangements.ABSENT, np.nan, stored[arrangement.places])
            yield arrangement.cause, f"is {arrangement.description}", tensor.from_source(moved)


def _computes(graph: Graph, span: Span) -> bool:
    return not graph.nodes or any(graph.nodes[node].op in WEIGHTED for node in span.nodes)


def _step(graph: Graph, index: int) -> float:
    while (quantization := graph.tensors[index].quantization) is None:
        producer = graph.producers.get(index)
        if producer is None or graph.nodes[producer].op not in CONVERSIONS:
            return 0.0
        index = graph.nodes[producer].inputs[0]
    return float(quantization.scales.max()) if type(quantization) is Quantization else 0.0


def _reach(graph: Graph, span: Span, computed: Mapping[int, Array]) -> float:
    return max(node_reach(graph, node, computed) for node in span.nodes)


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
