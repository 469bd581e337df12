"""A layer that computes something else than the reference's, even in float."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.arrangements import is_shuffle
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.float_layer import FloatLayer
from ruyi.engine.analysis.diagnosis.rules import bias_scale, layout
from ruyi.engine.analysis.diagnosis.rules.zero_point import weight_gain
from ruyi.engine.analysis.diagnosis.shared import reweighting
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.effect import Errors
from ruyi.engine.analysis.sensitivity.unrounded import clipped
from ruyi.engine.graph import Array, Quantization, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import MOVING, SELECTING
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("operator-mismatch")
_EXPLANATION = phrase("This is no loss from quantization: the converted layer differs from the original even in float.")
_COMPARE = phrase("Compare this layer's attributes and constants in the two models, and convert it again.")


def find(case: Case) -> Iterator[Finding]:
    reshaped = list(_other_shape(case))
    yield from reshaped
    explained = frozenset().union(*(finding.explains for finding in reshaped))
    if case.retrained:
        if len(case.unexplained(case.altered)) > len(case.altered) / 2:
            yield _retrained(case)
        return
    altered = {case.paired_output(layer.index): layer for layer in case.faulty_weights}
    limit = limits.WITHOUT_WEIGHTS_DB if case.model.is_quantized else limits.IN_FLOAT_DB
    for tensor in case.survey.local:
        if case.survey.sqnr_db(tensor, "weights") < limit and tensor not in case.claimed | explained:
            yield from filter(None, [_judge(case, tensor, altered.get(tensor))])
    for layer in case.unexplained(case.faulty_weights) if not case.examples else ():
        yield _other_parameters(case, layer, "weights")


def _judge(case: Case, tensor: int, altered: WeightedLayer | None) -> Finding | None:
    assert case.meter is not None
    if altered is not None:
        return _other_parameters(case, altered, "weights")
    errors = case.meter.errors(case.examples[0].reference, tensor)
    if errors is None or "weights" not in errors.parts or _within_reference_steps(case, tensor, errors):
        return None
    layer = FloatLayer(case, case.meter, tensor, errors.expected, errors.parts["weights"])
    if case.is_out_of_time(limits.CONFIRMED_BY, "confirming"):
        return None
    variant, cure = layer.variant(), layer.reconfiguration()
    remedy = layer.replacement()
    if cure and case.model.format == "tflite" and "pads" not in cure[0].attrs:  # TFLite has no such attribute.
        remedy = Remedy(phrase("With the reference's attributes"), (cure[0],))
    if variant is not None and variant.is_layout:
        fix = phrase("Transpose before this layer, or reorder its weights to match. A reshape does not move values.")
        return replace(_finding(layer, variant.words, fix, remedy), cause=layout.CAUSE, severity="error")
    if words := (variant and variant.words) or (cure and cure[1]):
        named = _finding(layer, words, phrase("Convert it again so that it does as the reference does."), remedy)
        return replace(named, is_defect=named.severity != "note")
    nodes = [case.graph.nodes[index] for index in case.meter.spans[tensor].nodes]
    weighted = [one for one in case.weighted if one.node in nodes]
    if biased := next((one for one in weighted if _other_bias(layer, one)), None):
        return _other_parameters(case, biased, "bias")
    originals = {one.index: case.twins[one.index] for one in weighted if one.index in case.twins}
    if originals and layer.is_restored(layer.sqnr_with(case.model, originals)):
        return None  # Only the rounding of its weights is to blame.
    rounded = any(
        case.graph.tensors[t].quantization for node in nodes for t in node.inputs if t in case.graph.constants
    )
    few = errors.expected.size < limits.FEW_VALUES and layer.sqnr_db > 0
    if rounded and (layer.sqnr_db > limits.WITH_WEIGHTS_DB or few):
        return None
    return _finding(layer, _pattern(layer), _COMPARE, remedy)


def _finding(layer: FloatLayer, words: str, fix: str, remedy: Remedy | None) -> Finding:
    case, sqnr = layer.case, layer.case.survey.sqnr_db(layer.tensor, "weights")
    summary = phrase("It {0}. ", words) if words else ""
    summary += phrase("Computed in float on the reference's input, it matches the reference at only {0:.1f} dB.", sqnr)
    names = phrase("reference"), phrase("candidate")
    picture = pictures.difference(phrase("Its output in float"), layer.expected, layer.actual, names)
    severity: Severity = "warning" if sqnr < limits.WITHOUT_WEIGHTS_DB else "note"
    evidence = Evidence(summary, {"layer_sqnr_db": sqnr})
    return Finding(CAUSE, severity, case.place(layer.tensor), evidence, _EXPLANATION, fix, picture, remedy=remedy)


def _pattern(layer: FloatLayer) -> str:
    """Where no known variant fits, what the difference looks like."""
    expected, actual = layer.expected, layer.actual
    if gain := weight_gain(expected, actual):
        return phrase("gives {0:.4g} times the reference's values", gain)
    ours, theirs = (side.reshape(-1, side.shape[-1]).T for side in map(np.atleast_1d, (actual, expected)))
    if ours.shape[1] >= limits.FEW_VALUES:
        centred = [side - side.mean(axis=1, keepdims=True) for side in (ours, theirs)]
        gains = _gains(*centred)
        if gains.all() and layer.is_restored(Noise.of([centred[1]], [centred[0] / gains[:, None]]).sqnr_db):
            return phrase(
                "gives each channel a gain of its own, from {0:.3g} to {1:.3g}{2}",
                gains.min(),
                gains.max(),
                _epsilon(gains),
            )
    if expected.ndim == 4 and min(expected.shape[1:3]) > 2:
        inside = Noise.of([expected[:, 1:-1, 1:-1]], [actual[:, 1:-1, 1:-1]]).sqnr_db
        if inside > layer.sqnr_db + limits.RESTORED_DB:
            return phrase("differs only at the border, so it pads with other values")
    return phrase("gives the reference's values in another order") if is_shuffle(expected, actual) else ""


def _within_reference_steps(case: Case, tensor: int, errors: Errors) -> bool:
    """A reference that is quantized itself is no more exact than its steps."""
    assert case.comparator is not None
    theirs = case.comparator.reference.tensors[case.comparator.pairing.reference_of[tensor]]
    if type(theirs.quantization) is not Quantization:
        return False
    error = np.abs(clipped(theirs, errors.parts["weights"]) - errors.expected).max()
    return bool(error <= 2 * theirs.quantization.scales.max())


def _other_bias(layer: FloatLayer, weighted: WeightedLayer) -> bool:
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


def _other_parameters(case: Case, layer: WeightedLayer, which: str) -> Finding:
    wanted, stored = (getattr(side, which) for side in (case.twins[layer.index], layer.parameters))
    sqnr, named = Noise.of([wanted], [stored]).sqnr_db, phrase("bias") if which == "bias" else phrase("weights")
    summary = phrase(
        "The reference's {0} and its own match at only {1:.1f} dB, which rounding does not explain.", named, sqnr
    )
    cause, fix = CAUSE, phrase("Check that both models come from one checkpoint.")
    if which == "bias" and not stored.any():
        summary, fix = phrase("It has lost the reference's bias."), _COMPARE
    elif which == "bias" and layer.accumulator_scales is not None and (gain := _bias_gain(layer, wanted, stored)):
        summary = phrase("Its bias is {0:.3g} times the reference's, so it was quantized with another scale.", gain)
        cause, fix = bias_scale.CAUSE, bias_scale.FIX
    elif which == "weights" and (known := _weights_variant(wanted, stored)):
        summary, fix = known[1] + " " + summary, phrase("Convert it again so that it does as the reference does.")
        cause = known[0]
    return Finding(
        cause,
        "warning",
        case.place_of_node(layer.index),
        Evidence(summary, {"sqnr_db": sqnr}),
        _EXPLANATION,
        fix,
        pictures.scatter(
            phrase("The {0}", named), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)
        ),
        remedy=reweighting(case, [layer], phrase("With the reference's {0}", named)),
    )


def _bias_gain(layer: WeightedLayer, wanted: Array, stored: Array) -> float | None:
    """One factor that explains the stored integers, to within their rounding."""
    gain = float(_gains(stored[None], wanted[None])[0])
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
    if (gains := _gains(ours, theirs)).all() and restores(ours / gains[:, None]):
        return CAUSE, phrase(
            "Each channel has the reference's weights times a gain of its own, from {0:.3g} to {1:.3g}{2}.",
            *(gains.min(), gains.max(), _epsilon(gains)),
        )
    if Noise.of([np.sort(theirs)], [np.sort(ours)]).sqnr_db > limits.RESTORED_DB + 2 * limits.CURED_DB and is_shuffle(
        theirs, ours
    ):
        return layout.CAUSE, phrase(
            "Each channel has the reference's weights in another order, as when a map is flattened as H-W-C for C-H-W."
        )
    return None


def _gains(ours: Array, theirs: Array) -> Array:
    """Of each row."""
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num((ours * theirs).sum(axis=1) / np.square(theirs).sum(axis=1), nan=1))


def _epsilon(gains: Array) -> str:
    """Another epsilon moves every channel's gain the same way from 1."""
    smaller, larger = gains.min() > 1 - limits.SAME_GAIN, 0 < gains.min() <= gains.max() < 1 + limits.SAME_GAIN
    if smaller == larger or np.abs(gains - 1).min() > limits.UNTOUCHED_GAIN:
        return ""
    way = phrase("smaller") if smaller else phrase("larger")
    return phrase(", as a batch norm with a {0} epsilon does, most of all in channels of small variance", way)


def _retrained(case: Case) -> Finding:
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
            "That is as it should be after quantization-aware training or equalization. The layers' values then "
            "differ by design, so Ruyi does not judge their ranges by this reference."
        ),
        phrase("Judge the model by its result, or compare it with the float weights that it was quantized from."),
        pictures.scatter(phrase("The weights"), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)),
        inconclusive=True,
    )


def _other_shape(case: Case) -> Iterator[Finding]:
    """The first layer that reads paired values, as its counterpart does, but gives another shape."""
    if case.comparator is None or not case.comparator.pairing.related:
        return
    pairing, reference = case.comparator.pairing, case.comparator.reference
    theirs = [
        layer
        for layer in layers_of(reference).layers
        if layer.outputs and layer.outputs[0] in pairing.unpaired_reference
    ]
    for layer in layers_of(case.graph).layers:
        if layer.op in MOVING - SELECTING or not layer.outputs or layer.outputs[0] in pairing.reference_of:
            continue
        sources = tuple(pairing.reference_of.get(tensor) for tensor in layer.inputs)
        twins = [
            reference.tensors[other.outputs[0]] for other in theirs if other.op == layer.op and other.inputs == sources
        ]
        ours = case.graph.tensors[layer.outputs[0]]
        if (
            len(twins) == 1
            and len(ours.shape) == len(twins[0].shape) == 4
            and ours.shape[3] == twins[0].shape[3]
            and ours.shape != twins[0].shape
        ):
            shapes = format_shape(ours.source_shape), format_shape(twins[0].source_shape)
            sizes = [*twins[0].shape[1:3], *ours.shape[1:3]]
            rounding = ""
            if layer.op.endswith("POOL_2D") and abs(sizes[0] - sizes[2]) <= 1 >= abs(sizes[1] - sizes[3]):
                rounding = phrase(" One rounds the pooled size up, as ceil mode does, and the other rounds it down.")
            yield Finding(
                CAUSE,
                "error",
                case.place(layer.outputs[0]),
                Evidence(
                    phrase("From the same input it gives {0}, where the reference gives {1}.", shapes[0], shapes[1])
                    + rounding,
                    {"shape": ours.source_shape, "reference_shape": twins[0].source_shape},
                ),
                _EXPLANATION + phrase(" Frameworks round a pooled size differently, and pad on different sides."),
                phrase("Correct its padding, stride or rounding mode, or pad and crop explicitly."),
                pictures.bars(
                    phrase("Its output's size"),
                    sizes,
                    (2, 3),
                    (phrase("reference rows"), phrase("reference columns"), phrase("rows"), phrase("columns")),
                ),
                explains=frozenset({case.paired_output(layer.node)}),
                is_defect=True,
            )
            return
