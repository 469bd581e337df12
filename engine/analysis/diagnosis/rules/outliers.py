"""A few large values that stretch a range, or a range that cuts too many off."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import advice, dynamic_layers, limits, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("outliers")
STRETCHED = phrase("A few large values set the range, and all the others are rounded to a handful of levels.")


def find(case: Case) -> Iterator[Finding]:
    yield from _stretched(case)
    yield from _cut(case)
    yield from dynamic_layers.with_stretched_inputs(case, CAUSE)


def is_stretched(usage: Usage) -> bool:
    enough = usage.is_even and usage.sampled >= limits.FEWEST_FOR_A_PERCENTILE and usage.fill > limits.WASTEFUL_FILL
    return enough and usage.peak > limits.STRETCH * usage.bulk and usage.bulk < limits.STRETCHED_LEVELS * usage.step


def _stretched(case: Case) -> Iterator[Finding]:
    found = [usage for usage in case.usages() if is_stretched(usage) and not _in_one_channel(usage)]
    if not found:
        return
    first = found[0]
    summary = phrase(
        "Its values reach {0:.4g}, but 99% of them stay under {1:.4g}, which is {2:.1f} steps.",
        first.peak,
        first.bulk,
        first.bulk / first.step,
    )
    serious = any(usage.bulk < limits.FEWEST_SHARED_LEVELS * usage.step for usage in found)
    finding = ranges.range_finding(
        case, CAUSE, found, "rounding", summary, STRETCHED, advice.better_range(case), serious=serious
    )
    # A spike goes on stretching the ranges after it, if less.
    later = [
        usage
        for usage in case.usages()
        if usage.peak > limits.STRETCH * min(usage.bulk, float(np.median(usage.sample_peaks)))
    ]
    yield replace(finding, remedy=ranges.sparing(case, later if len(found) > 2 else found))


def _in_one_channel(usage: Usage) -> bool:
    """A channel that is large throughout is an imbalance, even where it holds under 1% of the values."""
    large = np.mean(np.abs(usage.values) > usage.peak / limits.STRETCH)
    return bool(
        usage.peak > limits.STRETCH * usage.typical_channel
        and large > limits.LARGE_THROUGHOUT / usage.channel_peaks.size
    )


def _cut(case: Case) -> Iterator[Finding]:
    narrow, widespread = ranges.clipping(case), ranges.is_widespread(case)
    ruined = [usage for usage in narrow if ranges.is_ruinously_clipped(case, usage)]
    if ranges.is_trimmed(case):
        narrow = [usage for usage in case.usages() if usage.clipped]
    elif not ruined and len(narrow) != 1:
        return
    serious = widespread or bool(ruined)
    if not narrow:
        return
    first = min(
        narrow, key=lambda usage: (usage.tensor.size < limits.FEW_VALUES, case.survey.sqnr_db(usage.layer, "clipping"))
    )
    summary = phrase("{0}, so the largest {1:.1%} are clipped.", ranges.describe_range(first), first.clipped_share)
    explanation = phrase(
        "The range cuts off the tail of the values. A percentile does that, and so do calibration samples that are "
        "too few or too quiet."
    )
    fix = advice.wider(case) if case.is_nnie else advice.recalibration(case, of_tails=True)
    found = [first, *(usage for usage in narrow if usage is not first)]
    finding = ranges.range_finding(case, CAUSE, found, "clipping", summary, explanation, fix, serious=serious)
    yield replace(finding, remedy=ranges.reranging(case, [*found, *ranges.overflowing(case)]))
