"""Scales, zero points and axes that cannot be meant."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import limits, pictures, ranges
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding, Remedy
from ruyi.engine.analysis.diagnosis.shared import and_more, layer_places, problem_findings, reweighting
from ruyi.engine.analysis.sensitivity.repair import Requantize, Resave
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.formats.tflite.hazards import ONE_SCALE, SHIFTED, has_shifted_weights, lacks_scales
from ruyi.engine.graph import Graph, Node, Quantization, Tensor
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.support.phrases import as_sentence, phrase

CAUSE = phrase("invalid-quantization")
_EXPLANATION = phrase(
    "No real data leads to such numbers: calibration saw nothing, infinity or NaN here, or a tool wrote the file "
    "wrongly. Runtimes refuse them, or each overflows in its own way."
)
_SAME_RANGE = 0.005
"""About one step."""
_BROKEN_RULE = phrase("The file breaks a rule of its format that some runtimes enforce.")


def find(case: Case) -> Iterator[Finding]:
    graph = case.graph
    biases = {id(layer.bias) for layer in case.weighted}
    found: dict[int, tuple[int, str]] = {}
    for index, tensor in enumerate(graph.tensors):
        users = graph.consumers[index] if index in graph.constants else ()
        owner = case.output_of(users[0]) if users else index
        used = bool(graph.consumers[index]) or index in graph.producers
        if used and owner not in case.claimed and (fault := _fault(tensor, is_bias=id(tensor) in biases)):
            found.setdefault(owner, (index, fault))
    if found:
        yield _finding(case, found)
    yield from _unscaled_rectifiers(case)
    from_reading = any(problem.cause == CAUSE for problem in case.model.problems)
    for finding in problem_findings(case, CAUSE, _BROKEN_RULE, "model"):
        if finding.evidence.summary.startswith(ONE_SCALE):
            layers = [layer for layer in case.weighted if lacks_scales(graph, layer.node)]
            remedy = reweighting(case, layers, phrase("With a scale for each channel"), per_channel=True)
            finding = replace(finding, remedy=remedy, others=layer_places(case, layers[1:]))
        elif finding.evidence.summary.startswith(as_sentence(SHIFTED)):
            # Where the zero point is not even the right one, that is the fault to name.
            shifted = (layer for layer in case.weighted if has_shifted_weights(graph, layer.node))
            if not (layers := [layer for layer in shifted if layer not in case.faulty_weights]):
                continue
            remedy = reweighting(case, layers, phrase("With the weights quantized again"))
            first, *others = layer_places(case, layers)
            finding = replace(finding, remedy=remedy, place=first, others=tuple(others))
        elif from_reading and finding.place.node is None:
            finding = replace(finding, remedy=Remedy(phrase("Written again"), (Resave(),)))
        yield finding


def _rescales(graph: Graph, node: Node) -> bool:
    if node.op != "RELU6" or not (node.inputs and node.outputs):
        return False
    given, result = (graph.tensors[end] for end in (node.inputs[0], node.outputs[0]))
    is_coded = given.quantization and result.quantization and given.dtype.kind == "i"
    return bool(is_coded) and not np.allclose(limits_of(given), limits_of(result), _SAME_RANGE)


def _with_one_range(graph: Graph, node: Node) -> Requantize | None:
    """Either end may take the other's, unless that would clip a tensor which shares it."""
    source, output = node.inputs[0], node.outputs[0]
    given, result = graph.tensors[source], graph.tensors[output]
    assert given.quantization and result.quantization
    if source in graph.producers and len(graph.consumers[source]) == len(sharing_scale(graph, source)) == 1:
        return Requantize(source, result.quantization)
    (low, high), (lowest, highest) = limits_of(result), limits_of(given)
    is_safe = sharing_scale(graph, output) == {output} or (lowest <= low and high <= highest)
    return Requantize(output, given.quantization) if is_safe else None


def _unscaled_rectifiers(case: Case) -> Iterator[Finding]:
    graph = case.graph
    if case.runner.profile != "tflm" or not (nodes := [node for node in graph.nodes if _rescales(graph, node)]):
        return
    found = [node.outputs[0] for node in nodes]
    first, *others = map(case.place, found)
    summary = phrase("This RELU6 has another scale or zero point than its input, which TFLite Micro ignores.")
    repairs = tuple(filter(None, (_with_one_range(graph, node) for node in nodes)))
    yield Finding(
        CAUSE,
        "error",
        first,
        Evidence(summary + and_more(len(found))),
        phrase("TFLite Micro only clamps the input's codes, and the next layer misreads them. LiteRT rescales them."),
        phrase("Put the ReLU6 straight after a layer that it fuses with, or give it its input's scale and zero point."),
        remedy=Remedy(phrase("With one range for its input and its output"), repairs) if repairs else None,
        others=tuple(others),
        explains=case.readers_of(set(found)),
        is_defect=True,
    )


def _finding(case: Case, found: dict[int, tuple[int, str]]) -> Finding:
    graph = case.graph
    owners = sorted(found, key=lambda tensor: graph.producers.get(tensor, -1))
    index, fault = found[owners[0]]
    quantization = graph.tensors[index].quantization
    assert quantization is not None
    spoilt = {tensor for tensor, _ in found.values()}
    usages = [usage for usage in case.survey.usages.values() if usage.index in spoilt]
    layers = [layer for layer in case.weighted if any(layer.weights is graph.tensors[tensor] for tensor in spoilt)]
    weights = reweighting(case, layers, "")
    repairs = (*ranges.reranging(case, usages).repairs, *(weights.repairs if weights else ()))
    scaled = [t for t in graph.producers if (q := graph.tensors[t].quantization) and not q.per_channel]
    scales = [abs(q.scale) for t in scaled if (q := graph.tensors[t].quantization)]
    marked = [place for place, tensor in enumerate(scaled) if tensor in found]
    labels = [case.place(tensor).label or "" for tensor in scaled]
    return Finding(
        CAUSE,
        "error",
        case.place(owners[0]),
        Evidence(
            phrase("Tensor '{0}' {1}.{2}", graph.tensors[index].name, fault, and_more(len(owners))),
            {"scale": float(quantization.scales.min()), "zero_point": quantization.zero_point, "layers": len(owners)},
        ),
        _EXPLANATION,
        phrase(
            "Calibrate again on inputs that reach this layer, and check the float model for dead or infinite values "
            "here."
        ),
        pictures.bars(phrase("Each layer's output scale"), scales, marked, labels, logarithmic=True),
        remedy=Remedy(phrase("With these tensors quantized again"), repairs) if repairs else None,
        others=tuple(case.place(owner) for owner in owners[1:]),
        explains=case.readers_of(spoilt),
        is_defect=True,
    )


def _fault(tensor: Tensor, *, is_bias: bool) -> str:
    quantization = tensor.quantization
    if type(quantization) is not Quantization:
        return ""
    scales, codes = quantization.scales.astype(np.float64), np.iinfo(tensor.dtype)
    # A constant that is all zero may have any scale, and converters give it 0.
    blank = tensor.data is not None and (quantization.per_channel or not tensor.data.any())
    if (bad := scales[~np.isfinite(scales) | (scales < 0) | ((scales == 0) & (not blank))]).size:
        return phrase("has the scale {0:g}", bad[0])
    if (
        bad := quantization.zero_points[(quantization.zero_points < codes.min) | (quantization.zero_points > codes.max)]
    ).size:
        return phrase("has the zero point {0}, which is not a value of {1}", bad[0], tensor.type_name)
    if is_bias or tensor.dtype.itemsize > 2:
        return ""
    span = scales.max() * (codes.max - codes.min)
    if tensor.data is not None:
        return (
            phrase("has the scale {0:.3g}", scales.max())
            if span > limits.WIDEST_RANGE or (tensor.data.any() and scales.max() < limits.SMALLEST_WEIGHT_SCALE)
            else ""
        )
    return (
        ""
        if limits.NARROWEST_RANGE <= span <= limits.WIDEST_RANGE
        else phrase("has the scale {0:.3g}, so all its values span {1:.3g}", scales.max(), span)
    )
