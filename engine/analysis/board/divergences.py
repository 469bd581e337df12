"""Which of a board's differences from the simulation matter, and what kind each is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.board import arrangements
from ruyi.engine.analysis.board.arrangements import flip_sign
from ruyi.engine.analysis.board.checks import FP16_LIMIT, HOPELESS_DB, LayerCheck, count_layers
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.spans import Span
from ruyi.engine.graph.traits import CONVERSIONS, WEIGHTED
from ruyi.engine.support.phrases import phrase

_FLOAT_DB = 45.0
"""A layer computed in float16 stays above this."""
_LOSSY_DB = 15.0
_BELOW_THE_OTHERS_DB = 14.0
_ROUNDING_STEPS = 3
"""Runtimes differ by one step in a convolution, and by up to this in a resize or a softmax."""
_BIASED_SHARE = 0.2
"""Rules that round to the nearest differ on a few percent at most. One that truncates differs on half."""
_FEWEST_FOR_A_SHARE = 100


@dataclass(frozen=True, eq=False)
class Divergence:
    check: LayerCheck
    cause: str
    description: str = ""
    """What turns the simulated values into the board's, where that is known."""
    truncates: bool = False
    """Of rounding: so many values differ that no rule which rounds to the nearest explains it."""

    @property
    def matters(self) -> bool:
        return self.cause != "rounding" or self.truncates


def divergences(graph: Graph, checks: Sequence[LayerCheck], spoilt: frozenset[int] = frozenset()) -> list[Divergence]:
    """In running order. What follows from a divergence, or from a `spoilt` input, is left out unless it is the same."""
    stepless = [check.sqnr_db for check in checks if not check.step and _computes(graph, check.span)]
    # Against a float model, a quantized board is only as good as its other layers show.
    limit = float(np.clip(np.median(np.minimum(stepless or [0], 200)) - _BELOW_THE_OTHERS_DB, _LOSSY_DB, _FLOAT_DB))
    found: list[Divergence] = []
    causes = dict.fromkeys(spoilt, "input")
    for check in checks:
        upstream = {causes[source] for source in check.span.sources if source in causes}
        if upstream and not graph.nodes:
            break
        divergence = _judge(graph, check, limit) if check.differing else None
        if divergence is None:
            continue
        upstream.discard("rounding")
        if divergence.cause != "rounding" and upstream - {divergence.cause}:
            causes[check.index] = min(upstream)
        else:
            causes[check.index] = divergence.cause
            found.append(divergence)
    return found


def _judge(graph: Graph, check: LayerCheck, limit: float) -> Divergence | None:
    if not np.isfinite(check.values).all() and np.isfinite(check.expected).all():
        return Divergence(check, "fp16-overflow")
    layers = count_layers(graph, check.span)
    if check.step:
        alone = layers and all(graph.nodes[node].op in {*WEIGHTED, *CONVERSIONS} for node in check.span.nodes)
        # Differences of one step grow on their way through layers that were not dumped.
        if check.steps <= (1 if alone else _ROUNDING_STEPS) or (
            layers > 1 and check.sqnr_db >= min(_LOSSY_DB, check.drift_db - 5)
        ):
            biased = layers == 1 and check.differing > _BIASED_SHARE and check.values.size >= _FEWEST_FOR_A_SHARE
            return Divergence(check, "rounding", truncates=biased)
    else:
        if check.tensor.dtype.kind == "f" and check.reach > FP16_LIMIT and _looks_overflowed(check):
            return Divergence(check, "fp16-overflow")
        if _within_noise(check, HOPELESS_DB if limit < _FLOAT_DB and (layers > 1 or not graph.nodes) else limit):
            return None
    for cause, description, values in _accounts(graph, check):
        known = np.isfinite(values)
        tried = Noise.of([check.expected[known]], [values[known]])
        if tried.signal.any() and tried.sqnr_db >= max(min(limit, 25.0), check.sqnr_db + 12):
            return Divergence(check, cause, description)
    return Divergence(check, "target-kernel")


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
    return check.sqnr_db >= HOPELESS_DB and (unclipped.sqnr_db >= limit or check.values.size < 16)


def _accounts(graph: Graph, check: LayerCheck) -> Iterator[tuple[str, str, Array]]:
    """Each is a mistake in reading a tensor, and the board's real values with that mistake reversed."""
    tensor, actual, values = check.tensor, check.actual, check.values
    if actual.dtype.itemsize == 1 and actual.dtype.kind in "iu":
        yield "zero-point", phrase("has the top bit of each byte flipped"), tensor.to_real(flip_sign(actual))
    if tensor.quantization is not None and check.step:
        inside = np.where(tensor.quantization.saturated(actual), np.nan, values)
        for codes in {128, abs(tensor.quantization.zero_point)} - {0}:
            for shift in (codes, -codes):
                yield "zero-point", phrase("is off by {0:+} codes", shift), inside - shift * check.step
    if check.expected.std() > 0 and np.isfinite(values).all():
        gain, offset = (float(n) for n in np.polyfit(check.expected.reshape(-1), values.reshape(-1), 1))
        power = round(math.log2(gain)) if gain > 0 else 0
        if abs(power) >= (1 if check.index in graph.outputs else 4):
            yield "zero-point", phrase("is 2^{0} times too large", power), values / 2.0**power
        if gain > 0 and not check.step and np.array_equal(values, np.rint(values)):
            words = phrase(
                "holds codes that were never dequantized (scale {0:.4g}, zero point {1:.0f})", 1 / gain, offset
            )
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
            yield arrangement.cause, phrase("is {0}", arrangement.description), tensor.from_source(moved)


def _computes(graph: Graph, span: Span) -> bool:
    return not graph.nodes or count_layers(graph, span) > 0
