"""Which of a board's differences from the simulation matter, and what kind each is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.checks import LayerCheck, board_step, count_layers
from ruyi.engine.analysis.board.misreadings import misreadings
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.spans import Span
from ruyi.engine.graph.traits import CONVERSIONS, DIVIDING, FIXED_RANGE, WEIGHTED
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.phrases import phrase

_EXACT_DB = 200


@dataclass(frozen=True, eq=False)
class Divergence:
    check: LayerCheck
    cause: str
    description: str = ""
    """What turns the simulated values into the board's, where that is known. It goes on from "the tensor"."""
    truncates: bool = False
    """Of rounding: so many values differ that no rule which rounds to the nearest explains it."""

    @property
    def matters(self) -> bool:
        return self.cause != "rounding" or self.truncates

    @property
    def is_doubtful(self) -> bool:
        """It passes for rounding that has grown, but is far more than two sound runtimes differ by."""
        is_large = self.check.sqnr_db < min(limits.RESTORED_DB, self.check.drift_db - limits.BETTER_DB)
        return self.cause == "rounding" and self.check.steps > limits.ROUNDING_STEPS and is_large


@np.errstate(all="ignore")  # A faulty kernel may give any number.
def divergences(graph: Graph, checks: Sequence[LayerCheck], spoilt: frozenset[int] = frozenset()) -> list[Divergence]:
    """In running order. What follows from a divergence, or from a `spoilt` input, is left out unless it is the same."""
    limit = _limit(graph, checks)
    found: list[Divergence] = []
    causes = dict.fromkeys(spoilt, "input")
    for check in checks:
        upstream = {causes[source] for source in check.span.sources if source in causes}
        if upstream and not check.span.nodes:
            break
        divergence = _judge(graph, check, limit, checks) if check.differing else None
        if divergence is None:
            continue
        # The next layer is simulated on these very values, so neither can be the cause of its difference.
        upstream -= {"rounding", "calibration-range"}
        if divergence.cause != "rounding" and upstream - {divergence.cause}:
            causes[check.index] = min(upstream)
        else:
            causes[check.index] = divergence.cause
            found.append(divergence)
    return found


def _limit(graph: Graph, checks: Sequence[LayerCheck]) -> float:
    """The SQNR of a sound layer. Against a float model, a quantized board is only as good as its other layers show."""
    stepless = [check for check in checks if not check.step]
    shown = [min(check.sqnr_db, _EXACT_DB) for check in stepless if _computes(graph, check.span)]
    is_alone = (
        all(check.span.nodes for check in checks) and sum(count_layers(graph, check.span) for check in stepless) <= 1
    )
    if is_alone and not any(board_step(check) or check.values.size < limits.FEW_VALUES for check in stepless):
        return limits.RESTORED_DB if shown else limits.SAME_DB
    usual = float(np.median(shown or [0]))
    return float(np.clip(usual - limits.BELOW_THE_OTHERS_DB, limits.LOSSY_DB, limits.FLOAT_DB))


def _judge(graph: Graph, check: LayerCheck, limit: float, others: Sequence[LayerCheck]) -> Divergence | None:
    is_finite, layers = np.isfinite(check.values).all(), count_layers(graph, check.span)
    biased = check.differing > limits.BIASED_SHARE and check.values.size >= limits.FEWEST_FOR_A_SHARE
    rounding = Divergence(check, "rounding", truncates=biased and layers == 1)
    is_rounding = is_finite and check.step and _is_rounding(graph, check)
    # A small zero point that is left out moves every value by as little as rounding moves a few.
    if is_rounding and not (biased and check.written is not None and check.differing > limits.CONFINED):
        return rounding
    if is_finite and not check.step:
        if check.tensor.dtype.kind == "f" and check.reach > limits.FP16_LIMIT and _looks_overflowed(check):
            return Divergence(check, "fp16-overflow")
        is_loose = limit < limits.FLOAT_DB and (layers > 1 or not check.span.nodes)
        used = _as_used(graph, check) if check.sqnr_db < max(limit, limits.CLIPPED_DB) else check
        if words := _range_fault(graph, used, limit):
            return Divergence(used, "calibration-range", words)
        if check.is_quantization or _within_noise(used, limits.HOPELESS_DB if is_loose else limit):
            return None
    wanted = max(min(limit, limits.RESTORED_DB), check.sqnr_db + limits.BETTER_DB)
    with np.errstate(all="ignore"):
        for misreading in misreadings(graph, check, others):
            known = np.isfinite(misreading.values)
            tried = Noise.of([check.expected[known]], [misreading.values[known]])
            if (is_finite or known.all()) and tried.signal.any() and tried.sqnr_db >= wanted:
                if misreading.cause == "stride" and _was_right(check, known, tried):
                    continue
                if _may_fit_by_chance(check, misreading.values):
                    continue
                return Divergence(check, misreading.cause, misreading.description)
    if is_rounding:
        return rounding
    if not is_finite:
        return Divergence(check, "fp16-overflow" if _may_overflow(graph, check) else "target-kernel")
    # Differences of one step grow on their way through layers that were not dumped.
    drifted = layers > 1 and check.sqnr_db >= min(limits.LOSSY_DB, check.drift_db - limits.DRIFT_MARGIN_DB)
    return Divergence(check, "rounding" if check.step and drifted and not check.is_out_of_range else "target-kernel")


def _is_rounding(graph: Graph, check: LayerCheck) -> bool:
    ops = {graph.nodes[node].op for node in check.span.nodes}
    is_alone = count_layers(graph, check.span) and ops <= {*WEIGHTED, *CONVERSIONS}
    return check.steps <= (1 if is_alone else limits.ROUNDING_STEPS)


def _may_fit_by_chance(check: LayerCheck, undone: Array) -> bool:
    """Two scores come near under some mistake or other, so they must fit as rounding would leave them."""
    return check.values.size <= 2 and bool(
        np.abs(undone - check.expected).max() > limits.ROUNDING_STEPS * check.step > 0
    )


def _was_right(check: LayerCheck, known: Array, tried: Noise) -> bool:
    """Among rows that are all alike, any stride fits that leaves the wrong ones out."""
    return tried.sqnr_db < Noise.of([check.expected[known]], [check.values[known]]).sqnr_db + limits.BETTER_DB


def _may_overflow(graph: Graph, check: LayerCheck) -> bool:
    """It has large sums, or divides by what may have vanished. Any other NaN is a kernel's or a buffer's."""
    divides = not check.span.nodes or any(graph.nodes[node].op in DIVIDING for node in check.span.nodes)
    return bool(np.isfinite(check.expected).all()) and (divides or check.reach**2 > limits.FP16_LIMIT)


def _looks_overflowed(check: LayerCheck) -> bool:
    wrong = np.abs(check.values[check.error > limits.NOTICEABLE * np.abs(check.expected)])
    lost = (wrong == 0) | (np.abs(wrong - limits.FP16_LIMIT) < limits.FP16_LAST_STEPS)
    return bool(2 * np.count_nonzero(lost) > wrong.size)


def _as_used(graph: Graph, check: LayerCheck) -> LayerCheck:
    """Without the values that the next activation discards, since tools fuse the two."""
    if not graph.nodes or check.tensor.dtype.kind != "f" or not np.isfinite(check.expected).all():
        return check
    ends = min(float(check.expected.min()), 0), max(float(check.expected.max()), 0)
    low, high = useful_range(graph, check.index, ends)
    low, high = -np.inf if low == ends[0] else low, np.inf if high == ends[1] else high
    return replace(check, simulated=np.clip(check.simulated, low, high), actual=np.clip(check.actual, low, high))


def _range_fault(graph: Graph, check: LayerCheck, limit: float) -> str:
    """How a quantized board's range fails a float tensor, if that is all that is wrong with it."""
    if check.sqnr_db >= limits.CLIPPED_DB or not (step := board_step(check)):
        return ""
    if check.span.nodes and graph.nodes[check.span.nodes[-1]].op in FIXED_RANGE:
        return ""
    known = check.tool_range
    low, high = (known.low, known.high) if known else (float(check.values.min()), float(check.values.max()))
    inside = replace(check, simulated=check.tensor.from_real(np.clip(check.expected, low, high)))
    is_noise = np.sqrt(np.mean(inside.error**2)) <= limits.NOISE_STEPS * step
    reach = float(check.expected.min()), float(check.expected.max())
    if inside.sqnr_db >= check.sqnr_db + limits.HOPELESS_DB and (is_noise or inside.sqnr_db >= limit):
        return phrase(
            "is clipped to {0:.4g} to {1:.4g}, where its values run from {2:.4g} to {3:.4g}", low, high, *reach
        )
    on_grid = known is not None or np.unique(check.expected).size > limits.LEVELS
    if on_grid and check.sqnr_db < limits.LOSSY_DB and check.error.max() <= step:
        return phrase("has a step of {0:.4g}, where its values run from {1:.4g} to {2:.4g}", step, *reach)
    return ""


def _within_noise(check: LayerCheck, limit: float) -> bool:
    if check.sqnr_db >= limit:
        return True
    if limit >= limits.SAME_DB and check.tool_range is None and (limit >= limits.FLOAT_DB or not board_step(check)):
        return False
    levels, step = np.unique(check.values), board_step(check)
    # A softmax has steps of 1/256, however few of them a sample shows.
    if check.tool_range is None and levels.size <= limits.FEW_VALUES and np.abs(levels).max() <= 1:
        step = 1 / limits.LEVELS
    if np.sqrt(np.mean(check.error**2)) <= limits.NOISE_STEPS * step:
        return True
    unclipped = replace(check, simulated=check.tensor.from_real(np.clip(check.expected, levels[0], levels[-1])))
    return check.sqnr_db >= limits.HOPELESS_DB and (unclipped.sqnr_db >= limit or check.values.size < limits.FEW_VALUES)


def _computes(graph: Graph, span: Span) -> bool:
    return not span.nodes or count_layers(graph, span) > 0
