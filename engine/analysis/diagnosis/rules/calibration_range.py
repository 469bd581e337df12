"""Ranges that were calibrated on something unlike these samples."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.diagnosis import advice, limits, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.analysis.sensitivity.effect import Part
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("calibration-range")


def find(case: Case) -> Iterator[Finding]:
    narrow, wide = ranges.clipping(case), ranges.wasteful(case)
    ruined = [usage for usage in narrow if ranges.is_ruinously_clipped(case, usage)]
    coarse = [usage for usage in wide if ranges.is_ruinously_coarse(case, usage)]
    # A percentile trims the input too, but a picture has no long tail to lose.
    trimmed = limits.TRIMMED_FILL if ranges.is_widespread(case) else 1
    at_input = any(ranges.is_input(case, usage) and usage.fill > trimmed for usage in ruined)
    if not coarse and not at_input and _only_tails(case, ruined or narrow):
        narrow = ruined = []
    serious = bool(ruined or coarse)
    found = [usage for usage in case.usages() if usage in narrow or usage in wide]
    if not found:
        return
    first = next((u for u in found if ranges.is_input(case, u) or u in ruined or u in coarse), found[0])
    if len(found) > limits.MANY_LAYERS * len(case.usages()):
        first = found[0]
    found = [first, *(usage for usage in found if usage is not first)]
    of_tails = first in narrow and first.clipped_share < limits.TAIL_SHARE and not ranges.is_input(case, first)
    is_empty = False
    if is_default := _has_default_scales(case):
        summary = phrase("{0}. Like most tensors here, it has the scale 1.", ranges.describe_range(first))
        explanation = phrase(
            "These are the numbers of an observer that has seen no data: the model was never calibrated."
        )
    elif is_empty := first not in narrow and _has_an_empty_range(case, first):
        summary = phrase("{0}, which is {1:.2%} of that range.", ranges.describe_range(first), first.fill)
        explanation = phrase("The scale is exactly 1, which onnxruntime writes where calibration saw only zeros.")
    elif first in narrow and not (first in wide and ranges.is_input(case, first)):
        summary = phrase(
            "{0}, so {1:.1%} of those that are not zero are clipped.", ranges.describe_range(first), first.clipped_share
        )
        explanation = phrase(
            "Calibration saw smaller values than these samples give, and what lies beyond the range is cut off."
        )
    else:
        summary = phrase("{0}, which is {1:.2%} of that range.", ranges.describe_range(first), first.fill)
        explanation = phrase(
            "Calibration saw far larger values than these samples give, so they are rounded to a few levels."
        )
    if of_tails and not is_default:
        explanation += phrase(" A percentile or an entropy method does the same, whatever the samples.")
    if ranges.is_input(case, first) and not (is_default or is_empty):
        chance = phrase("were too few") if first not in wide else phrase("held a spike")
        explanation += phrase(
            " It begins at the input, so the calibration samples had another preprocessing, were of another kind, "
            "or {0}.",
            chance,
        )
    part: Part = "clipping" if first in narrow else "rounding"
    fix = advice.recalibration(case, of_tails=of_tails, is_clipped=first in narrow)
    if is_default:
        fix = phrase("Run 100 or more samples through the prepared model before you convert it.")
    finding = ranges.range_finding(case, CAUSE, found, part, summary, explanation, fix, serious=serious)
    # A wrong calibration spoils other tensors a little as well.
    renewed = [u for u in case.usages() if u in found or (len(found) > 2 and (u.clipped or u.fill < limits.SLACK_FILL))]
    yield replace(finding, remedy=ranges.reranging(case, [*renewed, *(ranges.overflowing(case) if narrow else ())]))


def _has_an_empty_range(case: Case, usage: Usage) -> bool:
    """Pixels from 0 to 255 have the same numbers in uint8."""
    steps, may_be_pixels = usage.tensor.quantization, usage.tensor.dtype.kind == "u" and len(usage.tensor.shape) == 4
    return case.model.format == "onnx" and usage.step == 1 and not (may_be_pixels or (steps and steps.zero_point))


def _has_default_scales(case: Case) -> bool:
    steps = [usage.step for usage in case.usages() if usage.is_even]
    return steps.count(1.0) > max(len(steps) / 2, 1)


def _only_tails(case: Case, usages: list[Usage]) -> bool:
    """Clipping that was chosen, and is for the rule on outliers: a little of every tensor, or the far tail of one."""
    if ranges.is_trimmed(case):
        return True
    return len(usages) == 1 and usages[0].clipped_share < limits.TAIL_SHARE and usages[0].fill < limits.TAIL_FILL
