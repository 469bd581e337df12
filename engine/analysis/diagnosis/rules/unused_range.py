"""A range that is mostly spent on values which the next activation discards."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.diagnosis import limits, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding, Remedy
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.analysis.sensitivity.repair import Requantize, covering
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("unused-range")


def find(case: Case) -> Iterator[Finding]:
    found = {usage: useful for usage in case.usages() if (useful := _useful(case, usage))}
    if not found:
        return
    usages = sorted(found, key=lambda usage: _kept(usage, found[usage]))
    first = usages[0]
    (low, high), discarded = found[first], 1 - _kept(first, found[first])
    summary = phrase(
        "{0}, but the activation after it tells only {1:.3g} to {2:.3g} apart, so {3:.0%} of the levels are wasted.",
        ranges.describe_range(first),
        low,
        high,
        discarded,
    )
    explanation = phrase(
        "SiLU, hard swish, GELU and sigmoid give nearly one value for all of a long tail. Calibration makes room for "
        "that tail, and the values that count are rounded coarsely."
    )
    fix = phrase("Cut this range to what the activation tells apart, or give the tensor 16 bits.")
    finding = ranges.range_finding(case, CAUSE, usages, "rounding", summary, explanation, fix, serious=False)
    repairs = tuple(Requantize(usage.index, covering(usage.tensor, *useful)) for usage, useful in found.items())
    yield replace(finding, remedy=Remedy(phrase("With those ranges cut"), repairs))


def _kept(usage: Usage, useful: tuple[float, float]) -> float:
    return (useful[1] - useful[0]) / (usage.limits[1] - usage.limits[0])


def _useful(case: Case, usage: Usage) -> tuple[float, float] | None:
    """Only where the values do go there: a range that nothing fills is a fault of calibration."""
    comparator, graph = case.comparator, case.graph
    if comparator is None or not usage.is_even or usage.tensor.dtype.itemsize > 1 or usage.fill < limits.SLACK_FILL:
        return None
    if case.meter is None or usage.index not in case.meter.holders(usage.layer):
        return None
    tied = sharing_scale(graph, usage.index)
    if any(other is not usage for other in ranges.tied_usages(case, usage)) or not tied.isdisjoint(graph.outputs):
        return None
    useful = useful_range(comparator.reference, comparator.pairing.reference_of[usage.layer], usage.limits)
    return useful if useful[1] > useful[0] and _kept(usage, useful) <= 1 - limits.DISCARDED_SHARE else None
