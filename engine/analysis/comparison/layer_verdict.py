"""Whether a layer is in trouble, and why, in words.

It goes by isolated error where there is one, so a layer is not blamed for what it was given. A fixed cosine would
raise false alarms on healthy models and miss one dead channel among many.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.analysis.comparison.metrics import Channel, Stats
from ruyi.engine.graph import Tensor
from ruyi.engine.graph.traits import CHOOSING, FIXED_RANGE
from ruyi.engine.support.phrases import phrase

Level = Literal["ok", "warning", "error"]
LEVELS: tuple[Level, ...] = ("ok", "warning", "error")

ISOLATED_DB = {"error": 5.0, "warning": 9.0}
CUMULATIVE_DB = {"error": 3.0, "warning": 6.0}
_RANKING = CHOOSING | {"TOPK_V2"}
_ROUNDING_STEPS = 2
_BROKEN_CHANNEL_STEPS = 8
_FEWEST_CHANNEL_VALUES = 8


@dataclass(frozen=True)
class LayerVerdict:
    level: Level = "ok"
    reason: str = ""
    channels: tuple[Channel, ...] = ()
    """The channels at fault, worst first, where the trouble lies in a few."""


def judge(op: str, tensor: Tensor, cumulative: Stats, isolated: Stats | None) -> LayerVerdict:
    stats = isolated or cumulative
    if stats.condition == "NaN":
        return LayerVerdict("error", phrase("{0:,} of {1:,} values are NaN or infinite", stats.not_finite, stats.size))
    if stats.condition in {"empty", "all zero"} or (op in _RANKING and tensor.dtype in (np.int32, np.int64)):
        return LayerVerdict()
    if stats.unequal:
        level: Level = "error" if isolated and stats.unequal > stats.size / 2 else "warning"
        return LayerVerdict(level, phrase("{0:,} of {1:,} indices differ", stats.unequal, stats.size))
    step = float(tensor.quantization.scales.max()) if tensor.quantization else 0.0
    # A fixed output scale may be coarser than all that a sample holds.
    if (op in FIXED_RANGE or stats.sqnr_db is None) and (stats.rms_error or 0) <= _ROUNDING_STEPS * step:
        return LayerVerdict()
    if stats.condition:
        if stats.sqnr_db is None:
            return LayerVerdict("error", phrase("the reference is all zero and the candidate is not"))
        return LayerVerdict("error", phrase("the candidate is all zero and the reference is not"))
    if isolated and (channels := _broken_channels(isolated, step)):
        return LayerVerdict("error", _describe(channels, isolated.channels), channels)
    sqnr = stats.sqnr_db or 0.0
    limits = ISOLATED_DB if isolated else CUMULATIVE_DB
    if sqnr >= limits["warning"]:
        return LayerVerdict()
    reason = phrase("its error is {0:.0%} of the signal", stats.relative_distance)
    if isolated:
        reason = phrase("fed the reference input, {0}", reason)
    if (stats.saturated_share or 0) >= 0.01:
        reason += phrase(", and {0:.0%} of its values are clipped", stats.saturated_share)
    return LayerVerdict("error" if sqnr < limits["error"] else "warning", reason)


def _broken_channels(stats: Stats, step: float) -> tuple[Channel, ...]:
    """A minority of channels that are wholly wrong, by far more than rounding or the other channels' error."""
    if stats.size < _FEWEST_CHANNEL_VALUES * stats.channels:
        return ()
    errors = stats.channel_errors()
    if errors.max(initial=0) <= _BROKEN_CHANNEL_STEPS * step:
        return ()
    levels = stats.channel_levels()
    overall = float(np.sqrt(np.mean(levels**2)))
    floor = max(_BROKEN_CHANNEL_STEPS * step, 10 * float(np.median(errors)), overall / 2)
    (broken,) = np.nonzero((errors > floor) & (errors > 0.7 * levels))
    return tuple(stats.channel(int(index)) for index in broken[np.argsort(-errors[broken], kind="stable")])


def _describe(channels: tuple[Channel, ...], total: int) -> str:
    worst = channels[0]
    numbers = ", ".join(map(str, sorted(channel.index for channel in channels[:6]))) + ("..." if channels[6:] else "")
    which = (
        phrase("channel {0} of {1} is wrong even when fed the reference input", numbers, total)
        if len(channels) == 1
        else phrase("channels {0} of {1} are wrong even when fed the reference input", numbers, total)
    )
    return phrase(
        "{0}: channel {1} averages {2:.3g} in the reference and {3:.3g} in the candidate",
        which,
        worst.index,
        worst.reference_mean,
        worst.candidate_mean,
    )
