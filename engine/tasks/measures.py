"""What tasks count, the limits between the statuses, and the words for each.

`benchmarks/verdict.py` holds the limits against the loss that labels show.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ruyi.engine.support.phrases import phrase

FIFTH = 0.2
"""A model that loses this much of its result does not do its job."""
FEWEST_SAMPLES = 4
"""Fewer show that a candidate is sound only if its results are equal, or as good as equal."""
BEST_DB = 150.0
"""Stands for equal values, since JSON has no infinity. float32 resolves no more."""


@dataclass(frozen=True)
class Measure:
    """A share of something that is lost: 0 for equal results."""

    metric: str
    sound: float
    """The most that a sound candidate loses."""
    broken: float
    words: Callable[[float, str], str]
    """A clause from the shown value and the part's name."""
    scale: Literal["share", "decibels", "cosine"] = "share"
    fewest: float = 0
    """Units, such as objects, without which the samples cannot show that a candidate is sound."""
    least_ruin: float = 0
    """The smooth loss without which a few samples do not show ruin: any detector loses a weak box now and then."""

    def shown(self, lost: float) -> float:
        if self.scale == "decibels":
            return min(-10 * math.log10(lost), BEST_DB) + 0.0 if lost > 0 else BEST_DB
        return 1 - lost if self.scale == "cosine" else lost

    def lost(self, shown: float) -> float:
        """The inverse of `shown`."""
        if self.scale == "decibels":
            return float(10 ** (-shown / 10))
        return 1 - shown if self.scale == "cosine" else shown

    def share_lost(self, shown: float) -> float:
        """For a signal, the error's size against the signal's, and not their powers."""
        return math.sqrt(self.lost(shown)) if self.scale == "decibels" else self.lost(shown)

    def __reduce__(self) -> tuple[Callable[[str], "Measure"], tuple[str]]:
        return measure_named, (self.metric,)


def percent(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.095 else f"{share:.0%}"


def _signal_words(decibels: float, part: str) -> str:
    if decibels >= BEST_DB:
        return phrase("the outputs are equal")
    return phrase("{0} has an SQNR of {1:.1f} dB", part, decibels)


ANSWERS = Measure(
    "answers_lost", 0.025, FIFTH, lambda share, _: phrase("an estimated {0} of the answers are lost", percent(share))
)
SCORES = Measure("score_shift", 0.15, 0.4, lambda share, _: phrase("the scores move by {0}", percent(share)))
_counting_boxes = partial(Measure, fewest=4, least_ruin=0.06)
BOXES = _counting_boxes("boxes_lost", 0.04, FIFTH, lambda share, _: phrase("{0} of the boxes are lost", percent(share)))
MOVED_BOXES = _counting_boxes(
    "boxes_lost_or_moved", 0.04, 0.3, lambda share, _: phrase("{0} of the boxes are lost or moved", percent(share))
)
FALSE_BOXES = _counting_boxes(
    "boxes_new", 0.08, 0.4, lambda share, _: phrase("{0} of the boxes are new", percent(share))
)
MASKS = Measure("mask_lost", 0.02, FIFTH, lambda share, _: phrase("{0} of the masks' area is lost", percent(share)))
KEYPOINTS = Measure(
    "keypoints_lost", 0.05, FIFTH, lambda share, _: phrase("{0} of the keypoints are lost", percent(share))
)
SYMBOLS = Measure(
    "symbol_error_rate", 0.01, FIFTH, lambda share, _: phrase("{0} of the symbols change", percent(share)), fewest=20
)
COSINE = Measure(
    "cosine", 0.02, FIFTH, lambda cosine, _: phrase("the embeddings have a cosine of {0:.3f}", cosine), "cosine"
)
SIGNAL = Measure("sqnr_db", 10**-2.5, FIFTH**2, _signal_words, "decibels")
"""Error power over signal power: the limits are 25 dB, and an error of a fifth of the signal."""
SMALL_SIGNAL = Measure("small_channel_sqnr_db", FIFTH**2, 10**-0.8, _signal_words, "decibels")
"""Channels that one scale serves beside larger ones are always noisier, and may matter little: 14 dB and 8 dB."""
CUSTOM = Measure("result_lost", 0.01, FIFTH, lambda share, _: phrase("{0} of the result is lost", percent(share)))

MEASURES = (
    ANSWERS,
    SCORES,
    BOXES,
    MOVED_BOXES,
    FALSE_BOXES,
    MASKS,
    KEYPOINTS,
    SYMBOLS,
    COSINE,
    SIGNAL,
    SMALL_SIGNAL,
    CUSTOM,
)


def measure_named(metric: str) -> Measure:
    return next(measure for measure in MEASURES if measure.metric == metric)
