"""A bias whose scale is not the input's times the weights'."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more, layer_places
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.repair import Reweight, can_reweight
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("bias-scale")
FIX = phrase("Store the bias again in units of input scale times weight scale.")


def find(case: Case) -> Iterator[Finding]:
    found = {layer: ratios for layer in case.unexplained(case.weighted) if (ratios := _ratios(layer)) is not None}
    if not found:
        return
    layers = list(found)
    first, ratios = layers[0], found[layers[0]]
    wrong = np.flatnonzero(~(np.abs(ratios - 1) <= limits.SAME_BIAS_SCALE)).tolist()
    expected = float(np.asarray(first.accumulator_scales)[wrong[0]])
    ratio = float(ratios[wrong[0]])
    summary = phrase(
        "Its bias has the scale {0:.4g}, which is {1:.3g} times the {2:.4g} of input scale times weight scale.{3}",
        expected * ratio,
        ratio,
        expected,
        and_more(len(layers)),
    )
    repairs = tuple(_repair(case, layer) for layer in layers if can_reweight(layer))
    yield Finding(
        CAUSE,
        "warning" if all(_only_mislabelled(case, layer) for layer in layers) else "error",
        case.place_of_node(first.index),
        Evidence(summary, {"bias_scale": expected * ratio, "expected_scale": expected, "ratio": ratio}),
        phrase(
            "Integer kernels add the stored bias straight to the accumulator. Runtimes that check its scale, as Arm "
            "NN does, refuse the model; the others misread a bias that really is in that scale."
        ),
        FIX,
        pictures.bars(phrase("Bias scale over input scale times weight scale"), ratios, wrong, limit=1.0),
        remedy=Remedy(phrase("With the bias stored in the right scale"), repairs) if repairs else None,
        others=layer_places(case, layers[1:]),
        is_defect=True,
    )


def _ratios(layer: WeightedLayer) -> Array | None:
    """By channel, where any is off."""
    expected, claimed = layer.accumulator_scales, layer.bias and layer.bias.quantization
    if expected is None or not claimed or claimed.scales.size not in {1, layer.channels}:
        return None
    with np.errstate(all="ignore"):
        ratios = np.where(expected > np.finfo(np.float32).tiny, claimed.scales / expected, 1)
    return None if np.all(np.abs(ratios - 1) <= limits.SAME_BIAS_SCALE) else ratios


def _only_mislabelled(case: Case, layer: WeightedLayer) -> bool:
    if (twin := case.twins.get(layer.index)) is None:
        return not layer.parameters.bias.any()
    return Noise.of([twin.bias], [layer.parameters.bias]).sqnr_db > limits.WITHOUT_WEIGHTS_DB


def _repair(case: Case, layer: WeightedLayer) -> Reweight:
    """Without the reference, the bias is taken at its word."""
    assert layer.bias is not None and layer.bias.data is not None
    twin = None if layer in case.altered else case.twins.get(layer.index)
    bias = twin.bias if twin else layer.bias.to_real(layer.bias.data).reshape(-1)
    return Reweight(layer.index, replace(layer.parameters, bias=bias), ())
