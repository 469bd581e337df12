"""Weights, biases and tables that differ from the reference's, and how."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.arrangements import is_shuffle
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Place, Remedy
from ruyi.engine.analysis.diagnosis.float_layer import FloatLayer
from ruyi.engine.analysis.diagnosis.rules import bias_scale, layout, outliers
from ruyi.engine.analysis.diagnosis.shared import and_more, listed, reweighting
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.dynamic import constants_of
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("operator-mismatch")
EXPLANATION = phrase("This is no loss from quantization: the converted layer differs from the original even in float.")
COMPARE = phrase("Compare this layer's attributes and constants in the two models, and convert it again.")
_LEVELS = 256
_MOST_PRODUCTS = 2**32
_MOST_VALUES = 2**20
"""Of a larger table, only some rows are looked at."""


def coarse_constant(layer: FloatLayer) -> Finding | None:
    """A table or an operand that is the reference's, but for a rounding that its few large values have made coarse."""
    case, reference = layer.case, layer.meter.comparator.reference
    ours = constants_of(case.graph, layer.meter.spans[layer.tensor])
    theirs = [
        reference.tensors[t]
        for index in (layer.theirs.nodes if layer.theirs else ())
        for t in reference.nodes[index].inputs
    ]
    for stored, original in itertools.product(ours, theirs):
        if stored.data is None or original.data is None or stored.shape != original.shape or not stored.size:
            continue
        # A reader may have dequantized it, so the step is read from its values.
        held, values = stored.to_real(stored.data), original.to_real(original.data)
        peak, rows = float(np.abs(values).max()), np.s_[:: max(stored.size // _MOST_VALUES, 1)]
        held, values = (np.atleast_1d(side)[rows] for side in (held, values))
        if held.dtype.kind != "f" or not 1 < len(levels := np.unique(held)) <= _LEVELS < values.size:
            continue
        step = float(np.diff(levels).min())
        typical = float(np.median(np.abs(values)))
        if (
            0 < typical < min(limits.STARVED_LEVELS * step, peak / limits.STRETCH)
            and np.abs(held - values).max() <= step
        ):
            summary = phrase(
                "Its constant '{0}' reaches {1:.4g}, but half of it stays under {2:.4g}, which is {3:.1f} steps.",
                *(original.name, peak, typical, typical / step),
            )
            return Finding(
                outliers.CAUSE,
                "warning",
                case.place(layer.tensor),
                Evidence(summary, {"peak": peak, "scale": step}),
                outliers.STRETCHED,
                phrase("Clip the large values if the model never uses them. Otherwise keep this constant in float."),
                pictures.histogram(phrase("The constant's values"), values, (step,)),
                remedy=layer.replacement(),
            )
    return None


def has_other_bias(layer: FloatLayer, weighted: WeightedLayer) -> bool:
    """The reference's bias would cure it, which is not so for one that bias correction has moved."""
    case, original = layer.case, layer.case.twins.get(weighted.index)
    if original is None:
        return False
    step = 0 if weighted.accumulator_scales is None else weighted.accumulator_scales
    beyond_rounding = np.maximum(np.abs(weighted.parameters.bias - original.bias) - step, 0)
    moved_db = Noise.of([original.bias], [original.bias + beyond_rounding]).sqnr_db
    if case.model.is_quantized and max(moved_db, layer.sqnr_db) >= limits.CORRECTED_BIAS_DB:
        return False
    restored = {weighted.index: replace(weighted.parameters, bias=original.bias)}
    return layer.sqnr_with(case.model, restored) > layer.sqnr_db + limits.CURED_DB


def other_parameters(case: Case, layer: WeightedLayer, which: str) -> Finding:
    wanted, stored = (getattr(side, which) for side in (case.twins[layer.index], layer.parameters))
    finding = _other_values(case.place_of_node(layer.index), which, wanted, stored)
    if which == "bias" and not stored.any():
        finding = _reworded(finding, phrase("It has lost the reference's bias."), COMPARE)
    elif which == "bias" and layer.accumulator_scales is not None and (gain := _bias_gain(layer, wanted, stored)):
        summary = phrase("Its bias is {0:.3g} times the reference's, so it was quantized with another scale.", gain)
        finding = replace(_reworded(finding, summary, bias_scale.FIX), cause=bias_scale.CAUSE)
    named = phrase("bias") if which == "bias" else phrase("weights")
    return replace(finding, remedy=reweighting(case, [layer], phrase("With the reference's {0}", named)))


def other_codes(case: Case) -> Iterator[Finding]:
    """Dynamically quantized layers whose integers were not made from the reference's weights."""
    layers = sorted(case.altered_codes.keys() - case.claimed, key=lambda at: case.survey.sqnr_db(at, "weights"))
    if layers:
        finding = _other_values(case.place(layers[0]), "weights", *case.altered_codes[layers[0]])
        yield replace(
            _reworded(finding, finding.evidence.summary + and_more(len(layers)), finding.fix),
            remedy=Remedy(phrase("With these layers in float"), replaced=frozenset(layers)),
            others=tuple(map(case.place, layers[1:])),
        )


def _reworded(finding: Finding, summary: str, fix: str) -> Finding:
    return replace(finding, evidence=replace(finding.evidence, summary=summary), fix=fix)


def _other_values(place: Place, which: str, wanted: Array, stored: Array) -> Finding:
    sqnr, named = Noise.of([wanted], [stored]).sqnr_db, phrase("bias") if which == "bias" else phrase("weights")
    summary = phrase(
        "The reference's {0} and its own match at only {1:.1f} dB, which rounding does not explain.", named, sqnr
    )
    cause, fix = CAUSE, phrase("Check that both models come from one checkpoint.")
    if which == "weights" and (known := _weights_variant(wanted, stored)):
        summary, fix = known[1] + " " + summary, phrase("Convert it again so that it does as the reference does.")
        cause = known[0]
    return Finding(
        cause,
        "warning",
        place,
        Evidence(summary, {"sqnr_db": sqnr}),
        EXPLANATION,
        fix,
        pictures.scatter(
            phrase("The {0}", named), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)
        ),
        is_foreign=which == "bias",  # Pruning changes weights on purpose.
    )


def _bias_gain(layer: WeightedLayer, wanted: Array, stored: Array) -> float | None:
    """One factor that explains the stored integers, to within their rounding."""
    gain = float(row_gains(stored[None], wanted[None])[0])
    is_explained = (
        np.abs(stored - gain * wanted) <= np.asarray(layer.accumulator_scales) + np.abs(stored) * limits.SAME_GAIN
    )
    return gain if gain > 0 and is_explained.all() else None


def _weights_variant(wanted: Array, stored: Array) -> tuple[str, str] | None:
    """The cause, and a sentence on how the reference's weights became these. Output channels come first."""

    def restores(weights: Array) -> bool:
        return Noise.of([wanted], [weights.reshape(wanted.shape)]).sqnr_db > limits.RESTORED_DB

    if wanted.ndim == 4 and restores(stored[:, ::-1, ::-1]):
        return CAUSE, phrase("Its kernel is turned by 180 degrees, as between a convolution and a correlation.")
    ours, theirs = (side.reshape(len(side), -1).astype(np.float64) for side in (stored, wanted))
    if (gains := row_gains(ours, theirs)).all() and restores(ours / gains[:, None]):
        return CAUSE, phrase(
            "Each channel has the reference's weights times a gain of its own, from {0:.3g} to {1:.3g}{2}.",
            *(gains.min(), gains.max(), epsilon_words(gains)),
        )
    if (order := _nearest_rows(ours, theirs)) is not None and restores(
        ours[order] / row_gains(ours[order], theirs)[:, None]
    ):
        moved = np.flatnonzero(order != np.arange(len(order)))
        return CAUSE, phrase("Its channels {0} have changed places, as when a list of labels is sorted.", listed(moved))
    if Noise.of([np.sort(theirs)], [np.sort(ours)]).sqnr_db > limits.RESTORED_DB + 2 * limits.CURED_DB and is_shuffle(
        theirs, ours
    ):
        return layout.CAUSE, phrase(
            "Each channel has the reference's weights in another order, as when a map is flattened as H-W-C for C-H-W."
        )
    return None


def _nearest_rows(ours: Array, theirs: Array) -> Array | None:
    """For each of their rows, the place of ours, whatever its gain. None unless that is one for each."""
    if ours.size * len(ours) > _MOST_PRODUCTS:
        return None
    order = np.asarray((theirs @ ours.T / (np.linalg.norm(ours, axis=1) + 1e-300)).argmax(axis=1))
    return order if len(set(order.tolist())) == len(order) and (np.diff(order) < 0).any() else None


def row_gains(ours: Array, theirs: Array) -> Array:
    """Of each row."""
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num((ours * theirs).sum(axis=1) / np.square(theirs).sum(axis=1), nan=1))


def epsilon_words(gains: Array) -> str:
    """Another epsilon moves every channel's gain the same way from 1."""
    smaller, larger = gains.min() > 1 - limits.SAME_GAIN, 0 < gains.min() <= gains.max() < 1 + limits.SAME_GAIN
    if smaller == larger or np.abs(gains - 1).min() > limits.UNTOUCHED_GAIN:
        return ""
    way = phrase("smaller") if smaller else phrase("larger")
    return phrase(", as a batch norm with a {0} epsilon does, most of all in channels of small variance", way)


def retrained(case: Case) -> Finding:
    first = case.altered[0]
    summary = phrase(
        "{0} of {1} layers have other weights than the reference, beyond rounding.", len(case.altered), len(case.twins)
    )
    wanted, stored = case.twins[first.index].weights, first.parameters.weights
    return Finding(
        CAUSE,
        "warning" if case.examples and case.overall_db < limits.RUINED_DB else "note",
        case.place_of_node(first.index),
        Evidence(summary, {"layers": len(case.altered)}),
        phrase(
            "Quantization-aware training, pruning and equalization do that, and so does another checkpoint. The "
            "layers' values then differ, so Ruyi does not judge their ranges by this reference."
        ),
        phrase("Judge the model by its result, or compare it with the float weights that it was quantized from."),
        pictures.scatter(phrase("The weights"), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)),
        inconclusive=True,
    )
