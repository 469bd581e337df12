"""A layer that computes something else than the reference's, even in float."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import reweighting
from ruyi.engine.analysis.pairing.parameters import Parameters, WeightedLayer
from ruyi.engine.analysis.sensitivity.effect import Errors
from ruyi.engine.analysis.sensitivity.repair import Reconfigure, apply_repairs
from ruyi.engine.analysis.sensitivity.unrounded import Unrounded, clipped, rectified
from ruyi.engine.graph import Model, Node, Quantization, format_shape
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.spans import span_to
from ruyi.engine.graph.traits import CONVERSIONS, MOVING, SELECTING, WEIGHTED
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import joined, phrase

CAUSE = phrase("operator-mismatch")
_EXPLANATION = phrase("This is no loss from quantization: the converted layer differs from the original even in float.")
# Per-tensor weights bring a sound layer down to 20 dB; a layer without weights has no reason to differ at all.
_WITH_WEIGHTS_DB = 15.0
_WITHOUT_WEIGHTS_DB = 30.0
_CURED_DB = 6.0
_ACTIVATION = "fused_activation_function"
_DEFAULTS: dict[str, object] = {_ACTIVATION: "NONE", "dilation_h_factor": 1, "dilation_w_factor": 1, "beta": 1.0}
_MEANINGFUL = (
    *_DEFAULTS, "padding", "pads", "counted_pads", "stride_h", "stride_w", "filter_height", "filter_width",
    "align_corners", "half_pixel_centers", "alpha", "axis", "mode", "approximate",
)  # fmt: skip


def find(case: Case) -> Iterator[Finding]:
    yield from _other_shape(case)
    if case.retrained:
        if len(case.unexplained(case.altered)) > len(case.altered) / 2:
            yield _retrained(case)
        return
    altered = {case.paired_output(layer.index): layer for layer in case.faulty_weights}
    for tensor in case.survey.local:
        sqnr = case.survey.sqnr_db(tensor, "weights")
        if (
            sqnr < _WITHOUT_WEIGHTS_DB
            and tensor not in case.claimed
            and (finding := _judge(case, tensor, sqnr, altered.get(tensor)))
        ):
            yield finding
    for layer in case.unexplained(case.faulty_weights) if not case.examples else ():
        yield _other_parameters(case, layer, "weights")


def _judge(case: Case, tensor: int, sqnr: float, altered: WeightedLayer | None) -> Finding | None:
    assert case.meter is not None
    if altered is not None:
        return _other_parameters(case, altered, "weights")
    errors = case.meter.errors(case.examples[0].reference, tensor)
    if errors is None or "weights" not in errors.parts or _within_reference_steps(case, tensor, errors):
        return None
    nodes = [case.graph.nodes[index] for index in case.meter.spans[tensor].nodes]
    summary = phrase("Computed in float on the reference's input, it matches the reference at only {0:.1f} dB.", sqnr)
    fix, remedy = phrase("Compare this layer's attributes and constants in the two models, and convert it again."), None
    if cure := _cure(case, tensor, errors.noise("weights").sqnr_db):
        summary += phrase(" It has {0}.", cure[1])
        fix = phrase("Give it the reference's attributes, or pad and crop explicitly.")
        remedy = Remedy(phrase("With the reference's attributes"), (cure[0],))
    else:
        weighted = [layer for layer in case.weighted if layer.node in nodes]
        if layer := next((layer for layer in weighted if _other_bias(case, layer, errors)), None):
            return _other_parameters(case, layer, "bias")
        twins = {layer.index: case.twins[layer.index] for layer in weighted if layer.index in case.twins}
        if twins and _sqnr_with(case, tensor, case.model, twins) > _WITHOUT_WEIGHTS_DB:
            return None  # Only the rounding of its weights is to blame.
        coded = any(
            case.graph.tensors[t].quantization for node in nodes for t in node.inputs if t in case.graph.constants
        )
        if (coded or weighted) and (sqnr > _WITH_WEIGHTS_DB or (errors.expected.size < 16 and sqnr > 0)):
            return None
    picture = pictures.difference(
        phrase("Its output in float"),
        errors.expected,
        errors.parts["weights"],
        (phrase("reference"), phrase("candidate")),
    )
    evidence = Evidence(summary, {"layer_sqnr_db": sqnr})
    return Finding(CAUSE, "warning", case.place(tensor), evidence, _EXPLANATION, fix, picture, remedy=remedy)


def _cure(case: Case, tensor: int, sqnr: float) -> tuple[Reconfigure, str] | None:
    """The reference's op and attributes for one of the layer's nodes, if they make it agree."""
    assert case.meter is not None and case.comparator is not None
    comparator, graph = case.comparator, case.graph
    ours = case.meter.spans[tensor]
    sources = {comparator.pairing.reference_of[source] for source in ours.sources}
    theirs = span_to(comparator.reference, comparator.pairing.reference_of[tensor], sources)
    if theirs is None or len(theirs.nodes) > 16:
        return None
    originals = [comparator.reference.nodes[index] for index in theirs.nodes]
    for index in ours.nodes:
        for repair, words in _alternatives(index, graph.nodes[index], originals):
            if _sqnr_with(case, tensor, apply_repairs(case.model, [repair])) > max(sqnr + _CURED_DB, _WITH_WEIGHTS_DB):
                return repair, words
    return None


def _sqnr_with(case: Case, tensor: int, model: Model, parameters: Mapping[int, Parameters] | None = None) -> float:
    """Of one layer of a variant of the model, in float and on the reference's input."""
    assert case.meter is not None
    trace, tensors = case.examples[0].reference, case.graph.tensors
    given, expected = case.meter.given(trace, tensor), case.meter.comparator.expected(trace, tensor)
    if given is None or expected is None:
        return -math.inf
    try:
        unrounded = Unrounded(case.runner.with_model(model), parameters)
        values = unrounded.evaluate(case.meter.spans[tensor].nodes, given, lambda t, real: rectified(tensors[t], real))
    except RuyiError:
        return -math.inf
    return Noise.of([expected], [values[tensor]]).sqnr_db


def _within_reference_steps(case: Case, tensor: int, errors: Errors) -> bool:
    """A reference that is quantized itself is no more exact than its codes."""
    assert case.comparator is not None
    theirs = case.comparator.reference.tensors[case.comparator.pairing.reference_of[tensor]]
    if type(theirs.quantization) is not Quantization:
        return False
    error = np.abs(clipped(theirs, errors.parts["weights"]) - errors.expected).max()
    return bool(error <= 2 * theirs.quantization.scales.max())


def _alternatives(index: int, node: Node, originals: list[Node]) -> Iterator[tuple[Reconfigure, str]]:
    following = next((one.op for one in originals if one.op in {"RELU", "RELU6"}), None)
    for original in originals if node.op not in CONVERSIONS else ():
        if original.op != node.op:
            if len(original.inputs) == len(node.inputs) and original.op not in WEIGHTED.keys() | CONVERSIONS:
                yield (
                    Reconfigure(index, original.op, original.attrs),
                    phrase("the op {0} where the reference has {1}", node.op, original.op),
                )
            continue
        wanted = {**original.attrs, **({_ACTIVATION: following} if following and _ACTIVATION in node.attrs else {})}
        values = {key: [side.get(key, _DEFAULTS.get(key)) for side in (node.attrs, wanted)] for key in _MEANINGFUL}
        changes = {key: pair for key, pair in values.items() if pair[0] != pair[1] and any(pair)}
        if changes:
            words = joined(
                phrase(", and "),
                (
                    phrase("{0} {1} where the reference has {2}", key, ours, theirs)
                    for key, (ours, theirs) in changes.items()
                ),
            )
            attrs = {**node.attrs, **{key: theirs for key, (_, theirs) in changes.items()}}
            yield Reconfigure(index, node.op, {key: value for key, value in attrs.items() if value is not None}), words


def _other_bias(case: Case, layer: WeightedLayer, errors: Errors) -> bool:
    """The reference's bias would cure it, which is not so for one that bias correction has moved."""
    twin, tensor = case.twins.get(layer.index), case.paired_output(layer.index)
    if twin is None:
        return False
    step = 0 if layer.accumulator_scales is None else layer.accumulator_scales
    beyond_rounding = np.maximum(np.abs(layer.parameters.bias - twin.bias) - step, 0)
    sqnr = errors.noise("weights").sqnr_db
    if (
        Noise.of([twin.bias], [twin.bias + beyond_rounding]).sqnr_db >= 20
        or sqnr >= 20
        or tensor not in case.survey.local
    ):
        return False
    restored = {layer.index: replace(layer.parameters, bias=twin.bias)}
    return _sqnr_with(case, tensor, case.model, restored) > sqnr + _CURED_DB


def _other_parameters(case: Case, layer: WeightedLayer, which: str) -> Finding:
    wanted, stored = (getattr(side, which) for side in (case.twins[layer.index], layer.parameters))
    sqnr, named = Noise.of([wanted], [stored]).sqnr_db, phrase("bias") if which == "bias" else phrase("weights")
    return Finding(
        CAUSE,
        "warning",
        case.place_of_node(layer.index),
        Evidence(
            phrase(
                "The reference's {0} and its own match at only {1:.1f} dB, which rounding does not explain.",
                named,
                sqnr,
            ),
            {"sqnr_db": sqnr},
        ),
        _EXPLANATION,
        phrase("Check that both models come from one checkpoint."),
        pictures.scatter(
            phrase("The {0}", named), phrase("reference"), phrase("candidate"), wanted, stored, (1.0, 0.0)
        ),
        remedy=reweighting(case, [layer], phrase("With the reference's {0}", named)),
    )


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
            yield Finding(
                CAUSE,
                "error",
                case.place(layer.outputs[0]),
                Evidence(
                    phrase("From the same input it gives {0}, where the reference gives {1}.", shapes[0], shapes[1]),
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
            )
            return
