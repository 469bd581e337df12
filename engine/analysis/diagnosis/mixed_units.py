"""Quantities in different units under one scale, where a model takes raw readings or gives raw results."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import advice, limits, pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.graph import Array
from ruyi.engine.graph.traits import ARITHMETIC, CONVERSIONS, MOVING
from ruyi.engine.support.phrases import phrase

_MOST_QUANTITIES = 64
_FEW_QUANTITIES = 12
"""More may be the bins of a spectrum, which are not worth a note on a sound model."""
_NORMALIZING = ARITHMETIC | CONVERSIONS | MOVING


def find(case: Case, cause: str) -> Iterator[Finding]:
    if len(case.examples) < limits.FEWEST_PER_CHANNEL:
        return
    for usage in case.usages():
        at_input = ranges.is_input(case, usage)
        end = ranges.unconverted(case, usage) if at_input else usage.layer
        is_result = end in case.graph.outputs and case.meter is not None and usage.index in case.meter.holders(end)
        is_plain = at_input and usage.channel_peaks.size <= _FEW_QUANTITIES
        matters = is_plain if case.status == "sound" else at_input or is_result
        if not matters or not (spreads := _spreads(case, usage, end)).any():
            continue
        limit = min(limits.VARYING_STEPS * usage.step, (usage.high - usage.low) / limits.DWARFED)
        if not (small := np.flatnonzero((spreads > 0) & (spreads < limit))).size:
            continue
        least = int(small[spreads[small].argmin()])
        summary = phrase(
            "{0}. Value {1} varies by only {2:.3g}, which is {3:.1f} steps.",
            *(ranges.describe_range(usage), least, spreads[least], spreads[least] / usage.step),
        )
        following = _normalizing(case, end) if at_input else []
        remedy = replace(ranges.sparing(case, [usage]), replaced=frozenset(following), is_only_a_trial=at_input)
        yield Finding(
            cause,
            "note",
            case.place(end),
            Evidence(summary, {"starved_channels": small.size, "scale": usage.step}),
            phrase("The tensor has one scale, which the quantity with the largest numbers sets."),
            advice.for_mixed_units(case, at_input=at_input),
            pictures.bars(phrase("How much each value varies"), spreads, small.tolist(), limit=limit, logarithmic=True),
            remedy=remedy,
            others=tuple(map(case.place, following)),
        )


def _spreads(case: Case, usage: Usage, end: int) -> Array:
    """The standard deviation of each value along the last axis."""
    if not usage.is_even or case.comparator is None or usage.channel_peaks.size > _MOST_QUANTITIES:
        return np.zeros(0)
    found = (case.comparator.expected(example.reference, end) for example in case.examples)
    rows = [values.reshape(-1, values.shape[-1]) for values in found if values is not None and values.ndim]
    return np.concatenate(rows).std(axis=0) if len({part.shape[1] for part in rows}) == 1 else np.zeros(0)


def _normalizing(case: Case, tensor: int) -> list[int]:
    """The layers after it that subtract a mean and divide by a deviation, whose constants have one scale too."""
    following = [one for one in sorted(case.readers_of([tensor]) - {tensor}) if case.op_of(one) in _NORMALIZING]
    return [*following, *_normalizing(case, following[0])] if len(following) == 1 else following
