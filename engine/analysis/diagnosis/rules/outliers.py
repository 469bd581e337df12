"""A few large values that stretch a range, or a range that cuts too many off."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("outliers")
_STRETCH = 8
"""The peak over the magnitude that 99% of the values stay under. Sound layers have 2 to 6."""
_HARMFUL_DB = 20.0
_FIX = phrase(
    "Choose this layer's range by its effect on the output (`ruyi tune`, or `method` under [mapper.layers]), and "
    "give it 16 bits if no range will do."
)


def find(case: Case) -> Iterator[Finding]:
    yield from _stretched(case)
    yield from _cut(case)


def is_stretched(usage: Usage) -> bool:
    enough = usage.is_even and usage.values.size >= 100 and usage.fill > 1 / 7
    return enough and usage.peak > _STRETCH * usage.bulk and usage.bulk < 24 * usage.step


def _stretched(case: Case) -> Iterator[Finding]:
    found = [usage for usage in case.usages() if is_stretched(usage) and not _in_one_channel(usage)]
    if not found or (cost := case.cost_db([usage.layer for usage in found[:8]], "rounding")) > _HARMFUL_DB + 10:
        return
    first = found[0]
    summary = phrase(
        "Its values reach {0:.4g}, but 99% of them stay under {1:.4g}, which is {2:.1f} steps.",
        first.peak,
        first.bulk,
        first.bulk / first.step,
    )
    explanation = phrase("A few large values set the range, and all the others are rounded to a handful of codes.")
    serious = cost < _HARMFUL_DB and any(usage.bulk < 16 * usage.step for usage in found)
    finding = ranges.range_finding(case, CAUSE, found, "rounding", summary, explanation, _FIX, serious=serious)
    yield replace(
        finding,
        confirmation=ranges.sparing(case, {usage.index for usage in found}, phrase("With these tensors in float")),
    )


def _in_one_channel(usage: Usage) -> bool:
    """A channel that is large throughout is an imbalance, even where it holds under 1% of the values."""
    large = np.mean(np.abs(usage.values) > usage.peak / _STRETCH)
    return bool(usage.peak > _STRETCH * usage.typical_channel and large > 0.2 / usage.channel_peaks.size)


def _cut(case: Case) -> Iterator[Finding]:
    narrow, widespread = ranges.clipping(case), ranges.is_widespread(case)
    ruined = [usage for usage in narrow if ranges.is_ruinously_clipped(case, usage)]
    if ranges.is_trimmed(case):
        narrow = [usage for usage in case.usages() if usage.clipped]
    elif not ruined and len(narrow) != 1:
        return
    serious = widespread or bool(ruined)
    if not narrow or (
        not serious and case.cost_db([usage.layer for usage in narrow[:8]], "clipping") > _HARMFUL_DB + 5
    ):
        return
    first = min(narrow, key=lambda usage: case.survey.sqnr_db(usage.layer, "clipping") + 30 * (usage.tensor.size < 48))
    summary = phrase("{0}, so the largest {1:.1%} are clipped.", ranges.describe_range(first), first.clipped_share)
    explanation = phrase(
        "The range cuts off the tail of the values. Those peaks carry the signal, so confidences fall."
    )
    fix = phrase("Calibrate with min-max, or with a higher percentile. ") + _FIX
    found = [first, *(usage for usage in narrow if usage is not first)]
    finding = ranges.range_finding(case, CAUSE, found, "clipping", summary, explanation, fix, serious=serious)
    yield replace(finding, remedy=ranges.reranging(case, found))
