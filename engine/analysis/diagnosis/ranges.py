"""Which tensors are too narrow or too wide, and new ranges for them. Several causes show in this way."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more
from ruyi.engine.analysis.diagnosis.survey import Usage
from ruyi.engine.analysis.sensitivity.effect import Part
from ruyi.engine.analysis.sensitivity.repair import Repair, Requantize, Reweight, can_reweight, covering
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.phrases import phrase


def clipping(case: Case) -> list[Usage]:
    return [usage for usage in case.usages() if _is_notably_clipped(case, usage) and loses_values(case, usage)]


def _is_notably_clipped(case: Case, usage: Usage) -> bool:
    """Of many logits, the few that are clipped hold little of the energy, and are the answers."""
    if case.survey.sqnr_db(usage.layer, "clipping") < limits.NOTABLE_CLIPPING_DB:
        return True
    if case.meter is None or not usage.high > limits.CLIPPED_RESULT * usage.limits[1] > 0:
        return False
    results = (result for result in case.meter.results if result in case.meter.spans)
    return not sharing_scale(case.graph, usage.index).isdisjoint(chain(*map(case.meter.holders, results)))


def overflowing(case: Case) -> list[Usage]:
    """However little. A calibration that was too narrow for one tensor was so for these too."""
    return [usage for usage in case.usages() if loses_values(case, usage)]


def loses_values(case: Case, usage: Usage) -> bool:
    """Not where the range was cut on purpose, to what the next activation tells apart."""
    comparator = case.comparator
    if (
        not usage.clipped
        or comparator is None
        or case.meter is None
        or usage.index not in case.meter.holders(usage.layer)
    ):
        return bool(usage.clipped)
    seen = min(usage.low, 0), max(usage.high, 0)
    low, high = useful_range(comparator.reference, comparator.pairing.reference_of[usage.layer], seen)
    slack = limits.IDLE_SHARE * (usage.limits[1] - usage.limits[0])
    return (low, high) == seen or low < usage.limits[0] - slack or high > usage.limits[1] + slack


def is_ruinously_clipped(case: Case, usage: Usage) -> bool:
    sqnr = case.survey.sqnr_db(usage.layer, "clipping")
    if is_input(case, usage):
        return usage.clipped_share > limits.CLIPPED_INPUT_SHARE and sqnr < limits.NOTABLE_CLIPPING_DB
    if usage.tensor.size < limits.FEW_VALUES:
        return sqnr < limits.RUINOUS_FOR_FEW_VALUES_DB
    return sqnr < limits.RUINOUS_CLIPPING_DB or (usage.fill > limits.RUINOUS_OVERSHOOT and sqnr < limits.OVERSHOT_DB)


def median_clipped_share(case: Case) -> float:
    """High where a percentile has cut the tails of every tensor."""
    shares = [u.clipped_share for u in case.usages() if u.tensor.size >= limits.FEW_VALUES and not is_input(case, u)]
    return float(np.median(shares)) if len(shares) > 2 else 0.0


def is_trimmed(case: Case) -> bool:
    return median_clipped_share(case) > limits.TRIMMED_SHARE


def is_widespread(case: Case) -> bool:
    return median_clipped_share(case) > limits.WIDESPREAD_SHARE


def wasteful(case: Case) -> list[Usage]:
    """One sample of a small tensor, such as the logits, need not come near its range."""
    are_many = case.survey.samples >= limits.FEWEST_TO_FILL_A_RANGE
    return [
        usage
        for usage in case.usages()
        if usage.fill
        < (
            limits.WASTEFUL_FILL
            if (are_many or usage.tensor.size >= limits.FEW_VALUES) and usage.is_even
            else limits.WASTEFUL_FOR_FEW_VALUES
        )
        and (usage.tensor.dtype.itemsize == 1 or usage.codes < limits.FEWEST_WIDE_LEVELS)
        and not _has_fewer_bits(case, usage)
        # A range that it must share with a tensor that does fill it was calibrated well.
        and all(other.fill < 2 * limits.WASTEFUL_FILL for other in tied_usages(case, usage))
    ]


def _has_fewer_bits(case: Case, usage: Usage) -> bool:
    """ONNX spells them as a quantizer and a Clip of its codes, so the rest of the range is out of reach by design."""
    graph, readers = case.graph, case.graph.consumers[usage.index]
    return bool(readers) and all(graph.nodes[reader].source_op == "Clip" for reader in readers)


def tied_usages(case: Case, usage: Usage) -> list[Usage]:
    """Of the tensors that must have this one's scale, itself included."""
    return [case.survey.usages[t] for t in sharing_scale(case.graph, usage.index) if t in case.survey.usages]


def is_ruinously_coarse(case: Case, usage: Usage) -> bool:
    if case.dull_samples:
        return False
    if usage.tensor.size < limits.FEW_VALUES:
        return usage.codes < 1
    return case.survey.sqnr_db(usage.layer, "rounding") < limits.RUINOUS_ROUNDING_DB or (
        is_input(case, usage) and usage.fill < limits.RUINOUS_INPUT_FILL
    )


def is_input(case: Case, usage: Usage) -> bool:
    """It holds the model's input, be it after a conversion."""
    return unconverted(case, usage) in case.graph.inputs


def unconverted(case: Case, usage: Usage) -> int:
    graph, index = case.graph, usage.index
    while index in graph.producers and graph.nodes[graph.producers[index]].op in {"QUANTIZE", "NNIE_ENCODE"}:
        index = graph.nodes[graph.producers[index]].inputs[0]
    return index


def range_finding(
    case: Case,
    cause: str,
    usages: Sequence[Usage],
    part: Part,
    summary: str,
    explanation: str,
    fix: str,
    *,
    serious: bool,
) -> Finding:
    """About the first of these tensors. Readers of a tensor count their bias in its scale, so it explains them too."""
    first, layers = usages[0], list(dict.fromkeys(usage.layer for usage in usages))
    numbers: dict[str, float | tuple[float, ...]] = {
        "stored_range": first.limits,
        "observed_range": (first.low, first.high),
        "clipped_share": first.clipped_share,
        "layer_sqnr_db": case.survey.sqnr_db(first.layer, part),
        "layers": len(layers),
    }
    if first.is_even:
        numbers["codes_in_use"] = min(round(first.codes) + 1, 2 ** (8 * first.tensor.dtype.itemsize))
    tied = {index for usage in usages for index in sharing_scale(case.graph, usage.index)}
    return Finding(
        cause,
        "warning" if serious else "note",
        case.place(first.layer),
        Evidence(summary + and_more(len(layers)), numbers),
        explanation,
        fix,
        pictures.histogram(phrase("Float values and the stored range"), first.values, first.limits),
        others=tuple(case.place(layer) for layer in layers[1:]),
        explains=frozenset(tied) | case.readers_of(tied),
    )


def describe_range(usage: Usage) -> str:
    low, high = usage.limits
    return phrase(
        "It stores {0:.4g} to {1:.4g}, and the values run from {2:.4g} to {3:.4g}", low, high, usage.low, usage.high
    )


def reranging(case: Case, usages: Sequence[Usage]) -> Remedy:
    """Tensors that must share a scale get the range that holds them all."""
    repairs: list[Repair] = []
    done: set[int] = set()
    for usage in (usage for usage in usages if usage.index not in done):
        tied = sharing_scale(case.graph, usage.index)
        seen = tied_usages(case, usage)
        room = 1.0 if is_input(case, usage) else limits.HEADROOM
        low, high = min(one.low for one in seen) * room, max(one.high for one in seen) * room
        repairs.append(Requantize(usage.index, covering(usage.tensor, low, high)))
        done |= tied
    return Remedy(phrase("With the ranges set from these samples"), (*repairs, *rebiasing(case, done)), is_fitted=True)


def rebiasing(case: Case, tensors: set[int]) -> list[Repair]:
    """A bias that was counted in too coarse a scale has lost digits, which the reference still has."""
    readers = (layer for layer in case.weighted if layer.node.inputs[layer.slots.source] in tensors)
    sound = (layer for layer in readers if layer.index in case.twins and layer not in case.altered)
    return [Reweight(layer.index, case.twins[layer.index], ()) for layer in sound if can_reweight(layer)]


def sparing(case: Case, usages: Sequence[Usage]) -> Remedy:
    tied = frozenset(tensor for usage in usages for tensor in sharing_scale(case.graph, usage.index))
    return Remedy(phrase("With these tensors in float"), unrounded=tied - case.graph.constants)
