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
from ruyi.engine.analysis.diagnosis.rules import channel_order, layout, other_constants
from ruyi.engine.analysis.diagnosis.rules.other_constants import COMPARE, EXPLANATION
from ruyi.engine.analysis.diagnosis.rules.zero_point import weight_gain
from ruyi.engine.analysis.pairing.parameters import WeightedLayer
from ruyi.engine.analysis.sensitivity.dynamic import constants_of
from ruyi.engine.analysis.sensitivity.effect import Errors
from ruyi.engine.analysis.sensitivity.unrounded import clipped
from ruyi.engine.graph import Quantization, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import MOVING, SELECTING
from ruyi.engine.support.errors import Severity
from ruyi.engine.support.phrases import phrase

CAUSE = other_constants.CAUSE


def find(case: Case) -> Iterator[Finding]:
    reshaped = list(_other_shape(case))
    yield from reshaped
    yield from other_constants.other_codes(case)
    explained = frozenset(case.altered_codes).union(*(finding.explains for finding in reshaped))
    if case.retrained:
        if len(case.unexplained(case.altered)) > len(case.altered) / 2:
            yield other_constants.retrained(case)
        return
    altered = {case.paired_output(layer.index): layer for layer in case.faulty_weights}
    limit = limits.WITHOUT_WEIGHTS_DB if case.model.is_quantized else limits.IN_FLOAT_DB
    for tensor in case.survey.local:
        if case.survey.sqnr_db(tensor, "weights") < limit and tensor not in case.claimed | explained:
            yield from filter(None, [_judge(case, tensor, altered.get(tensor))])
    for layer in case.unexplained(case.faulty_weights) if not case.examples else ():
        yield other_constants.other_parameters(case, layer, "weights")


def _judge(case: Case, tensor: int, altered: WeightedLayer | None) -> Finding | None:
    assert case.meter is not None
    if altered is not None:
        return other_constants.other_parameters(case, altered, "weights")
    if case.quantizes_itself(tensor) and case.survey.sqnr_db(tensor, "weights") > limits.UNRELATED_DB:
        return None
    # A clamp that is missing shows only on the samples that reach it.
    runs = ((one.reference, case.meter.errors(one.reference, tensor)) for one in case.examples)
    differing = [(trace, errors) for trace, errors in runs if errors is not None and "weights" in errors.parts]
    if not differing:
        return None
    trace, errors = max(differing, key=lambda run: run[1].noise("weights").ratio)
    if _within_reference_steps(case, tensor, errors):
        return None
    layer = FloatLayer(case, case.meter, tensor, trace, errors.expected, errors.parts["weights"])
    if case.is_out_of_time(limits.CONFIRMED_BY, "confirming"):
        return None
    variant, cure = layer.variant(), layer.reconfiguration()
    remedy = layer.replacement()
    if cure and case.model.format == "tflite" and "pads" not in cure[0].attrs:  # TFLite has no such attribute.
        remedy = Remedy(phrase("With the reference's attributes"), (cure[0],))
    if variant is not None and variant.swaps_colours:
        swapped = _finding(layer, variant.words, channel_order.FIX_WEIGHTS, remedy)
        return replace(swapped, cause=channel_order.CAUSE, severity="error", is_defect=True)
    if variant is not None and variant.is_layout:
        fix = phrase("Transpose before this layer, or reorder its weights to match. A reshape does not move values.")
        return replace(
            _finding(layer, variant.words, fix, remedy), cause=layout.CAUSE, severity="error", is_defect=True
        )
    if words := (variant and variant.words) or (cure and cure[1]):
        named = _finding(layer, words, phrase("Convert it again so that it does as the reference does."), remedy)
        return replace(named, is_defect=named.severity != "note")
    nodes = [case.graph.nodes[index] for index in case.meter.spans[tensor].nodes]
    weighted = [one for one in case.weighted if one.node in nodes]
    if biased := next((one for one in weighted if other_constants.has_other_bias(layer, one)), None):
        return other_constants.other_parameters(case, biased, "bias")
    originals = {one.index: case.twins[one.index] for one in weighted if one.index in case.twins}
    if originals and layer.is_restored(layer.sqnr_with(case.model, originals)):
        return None  # Only the rounding of its weights is to blame.
    if case.model.is_quantized and (coarse := other_constants.coarse_constant(layer)):
        return coarse
    rounded = any(one.quantization or one.rounding for one in constants_of(case.graph, case.meter.spans[tensor]))
    few = errors.expected.size < limits.FEW_VALUES and layer.sqnr_db > 0
    if rounded and (layer.sqnr_db > limits.WITH_WEIGHTS_DB or few):
        return None
    return replace(_finding(layer, _pattern(layer), COMPARE, remedy), is_foreign=layer.sqnr_db < limits.WITH_WEIGHTS_DB)


def _finding(layer: FloatLayer, words: str, fix: str, remedy: Remedy | None) -> Finding:
    case, sqnr = layer.case, layer.case.survey.sqnr_db(layer.tensor, "weights")
    summary = phrase("It {0}. ", words) if words else ""
    summary += phrase("Computed in float on the reference's input, it matches the reference at only {0:.1f} dB.", sqnr)
    names = phrase("reference"), phrase("candidate")
    picture = pictures.difference(phrase("Its output in float"), layer.expected, layer.actual, names)
    severity: Severity = "warning" if sqnr < limits.WITHOUT_WEIGHTS_DB else "note"
    evidence = Evidence(summary, {"layer_sqnr_db": sqnr})
    return Finding(CAUSE, severity, case.place(layer.tensor), evidence, EXPLANATION, fix, picture, remedy=remedy)


def _pattern(layer: FloatLayer) -> str:
    """Where no known variant fits, what the difference looks like."""
    expected, actual = layer.expected, layer.actual
    if gain := weight_gain(expected, actual):
        return phrase("gives {0:.4g} times the reference's values", gain)
    ours, theirs = (side.reshape(-1, side.shape[-1]).T for side in map(np.atleast_1d, (actual, expected)))
    if ours.shape[1] >= limits.FEW_VALUES:
        centred = [side - side.mean(axis=1, keepdims=True) for side in (ours, theirs)]
        gains = other_constants.row_gains(*centred)
        if gains.all() and layer.is_restored(Noise.of([centred[1]], [centred[0] / gains[:, None]]).sqnr_db):
            return phrase(
                "gives each channel a gain of its own, from {0:.3g} to {1:.3g}{2}",
                gains.min(),
                gains.max(),
                other_constants.epsilon_words(gains),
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
                EXPLANATION + phrase(" Frameworks round a pooled size differently, and pad on different sides."),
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
