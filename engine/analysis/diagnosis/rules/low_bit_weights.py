"""Weights of under 8 bits, and the fewest layers that need more."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import advice, limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import NOTHING, Experiments
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import layer_places, reweighting
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("low-bit-weights")


def find(case: Case) -> Iterator[Finding]:
    if case.experiments is None or case.status == "sound" or case.retrained:
        return
    coarse = [layer for layer in case.unexplained(case.weighted) if _is_coarse(case, layer)]
    if not coarse:
        return
    try:
        costs = _costs(case, case.experiments, coarse)
        ranked = sorted(coarse, key=lambda layer: -costs[layer] / layer.weights.size)
        layers = sorted(_fewest(case, case.experiments, ranked), key=costs.__getitem__, reverse=True)
    except RuyiError as error:
        case.notes.append(Problem("note", phrase("undoing {0} could not be tried: {1}", CAUSE, error.cause)))
        return
    tensors = [case.paired_output(layer.index) for layer in layers]
    share = sum(layer.weights.size for layer in layers) / sum(layer.weights.size for layer in coarse)
    sqnr = Noise.of([case.twins[layers[0].index].weights], [layers[0].parameters.weights]).sqnr_db
    summary = phrase("Its weights have {0} bits, and match the reference's at {1:.1f} dB.", layers[0].bits, sqnr)
    if len(layers) < len(coarse):
        summary += phrase(
            " Of the {0} such layers, it is enough to widen {1}, with {2:.0%} of their weights.",
            *(len(coarse), len(layers), share),
        )
    elif coarse[1:]:
        summary += phrase(" The loss is spread over all {0} such layers.", len(coarse))
    coded = (layer for layer in layers if layer.weights.quantization or layer.weights.is_blockwise)
    remedy = reweighting(case, coded, phrase("With 8 bits for these weights"), per_channel=True)
    if remedy is None or len(remedy.repairs) < len(layers):
        remedy = Remedy(phrase("With these layers in float"), replaced=frozenset(tensors))
    yield Finding(
        CAUSE,
        "warning",
        case.place_of_node(layers[0].index),
        Evidence(summary, {"sqnr_db": sqnr, "layers": len(layers), "weights_share": share}),
        phrase("Four bits leave an error of a tenth of the weights or more, and layers differ in how much they bear."),
        advice.more_bits(case, tensors),
        pictures.bars(
            phrase("Each layer's part of the error"),
            np.array(list(costs.values())) / (sum(costs.values()) or 1),
            [coarse.index(layer) for layer in layers],
            [case.place_of_node(layer.index).label or "" for layer in coarse],
        ),
        remedy=remedy,
        others=layer_places(case, layers[1:]),
    )


def _is_coarse(case: Case, layer: WeightedLayer) -> bool:
    return layer.bits < 8 and layer.index in case.twins and layer not in case.altered


def _costs(case: Case, experiments: Experiments, layers: Sequence[WeightedLayer]) -> dict[WeightedLayer, float]:
    """The loss that each causes alone; or, where that would take too long, the noise in its own output."""
    tensors = [case.paired_output(layer.index) for layer in layers]
    if case.budget.affords(limits.FOR_ONE_RULE, len(case.examples), *experiments.models) >= len(layers):
        costs = [alone.loss for alone in experiments.measure_each([(NOTHING, {tensor}) for tensor in tensors])]
    else:
        costs = [10 ** (-case.survey.sqnr_db(tensor, "weights") / 10) for tensor in tensors]
    return dict(zip(layers, costs, strict=True))


def _fewest(case: Case, experiments: Experiments, ranked: Sequence[WeightedLayer]) -> Sequence[WeightedLayer]:
    """The first of them that together recover nearly as much as all."""

    def gain(count: int) -> float:
        tensors = frozenset(case.paired_output(layer.index) for layer in ranked[:count])
        return experiments.whole.loss - experiments.measure(Remedy("", replaced=tensors)).loss

    low, high, enough = 1, len(ranked), limits.NEARLY_ALL_OF_THE_LOSS * gain(len(ranked))
    while low < high and not case.budget.has_spent(limits.SEARCHED_BY):
        middle = (low + high) // 2
        low, high = (low, middle) if gain(middle) >= enough else (middle + 1, high)
    return ranked[:high]
