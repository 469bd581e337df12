"""Advice that fits the file and its target."""

import re
from collections.abc import Iterable, Sequence

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.sensitivity.effect import Part
from ruyi.engine.graph.traits import SELF_QUANTIZING
from ruyi.engine.support.phrases import phrase

_TOOL_SUFFIX = re.compile(r"_(quant|Q\d)$")


def wider(case: Case) -> str:
    if case.is_nnie:
        return phrase("Give this layer 16 bits, by ending its name with _hp. Tuning chooses such layers for you.")
    if case.family == "edgetpu":
        return phrase("The Edge TPU has only 8 bits, so cut the model before this layer, or tune it with 8 bits only.")
    return phrase("Give this layer 16 bits, or keep it in float. Tuning chooses such layers for you.")


def for_mixed_units(case: Case, *, at_input: bool) -> str:
    words = phrase("Let the model give normalized values, and scale each back in the application.")
    if at_input:
        words = phrase("Normalize each feature in the application, before it is quantized, and not in the model.")
    if case.is_nnie or case.family == "edgetpu":
        return words
    target = f"{case.model.format}-int16x8"
    return words + phrase(" Or convert with 16-bit activations, as the target {0} does.", target)


def equalized(case: Case) -> str:
    if case.is_nnie:
        return wider(case)
    return phrase("Cross-layer equalization or SmoothQuant evens the channels out, and tuning tries both. ") + wider(
        case
    )


def better_range(case: Case) -> str:
    if case.is_nnie:
        return wider(case)
    return phrase("Choose this layer's range by its effect on the result, as tuning does. ") + wider(case)


def better_weights(case: Case, layer: int) -> str:
    """For the weights of the layer that gives this tensor."""
    own = next((one for one in case.weighted if case.paired_output(one.index) == layer), None)
    if own is not None and own.bits < 8:
        return more_bits(case, [layer])
    if own is not None and own.weights.rounding:
        return phrase("Give its weights a scale for each channel or block, or keep them in float.")
    if own is None or own.weights.quantization is None or case.is_nnie:
        return wider(case)
    if own.weights.quantization.per_channel:
        return phrase(
            "Its weights have a scale for each channel already. Tuning rounds them so that the errors cancel."
        )
    return phrase(
        "Use a scale for each channel. Where the target cannot, tuning applies cross-layer equalization and bias "
        "correction."
    )


def more_bits(case: Case, layers: Sequence[int]) -> str:
    words = phrase("Give these weights 8 bits, or try a scale for each small block of them.")
    return words + (" " + _excluding(own) if (own := _self_quantizing(case, layers)) else "")


def _self_quantizing(case: Case, layers: Sequence[int]) -> dict[str, str]:
    """Their ops, by the names that the nodes had before onnxruntime's tools quantized them."""
    spans = case.meter.spans if case.meter else {}
    nodes = (case.graph.nodes[index] for layer in layers if layer in spans for index in spans[layer].nodes)
    return {_TOOL_SUFFIX.sub("", node.name): node.source_op for node in nodes if node.source_op in SELF_QUANTIZING}


def _excluding(names: Iterable[str]) -> str:
    return phrase("Or give nodes_to_exclude={0}.", str(list(names)))


def for_own_quantization(case: Case, layers: Sequence[int], part: Part, *, has_one_scale: bool = False) -> str:
    """For layers that quantize by themselves. The options are onnxruntime's, which makes such layers."""
    excluding = _excluding(own := _self_quantizing(case, layers))
    if part != "weights":
        return phrase("Quantize only its weights, or move the outliers into them with SmoothQuant. ") + excluding
    if "ConvInteger" in own.values():  # It gets one scale, whatever is asked for.
        return phrase("Quantize convolutions statically, with a scale for each channel. ") + excluding
    if has_one_scale:
        return phrase("Quantize with per_channel, and without reduce_range where the processor has VNNI. ") + excluding
    return phrase("Give its weights more bits or more scales. ") + excluding


def recalibration(case: Case, *, of_tails: bool = False, is_clipped: bool = True) -> str:
    if case.is_calibration_set:
        return phrase(
            "The other ranges fit these very samples, so calibrating on them again changes nothing. Look for a range "
            "that was set by hand, or tied to another tensor's."
        )
    words = phrase("Calibrate again on 100 or more samples like those in use, through the same preprocessing.")
    if of_tails:
        words = phrase("Calibrate again with min-max and no percentile, on 100 or more samples like those in use.")
    if any(example.stimulus.wiring.links for example in case.examples):
        words += phrase(" Feed it the state that the model itself gives from step to step, and not zeros.")
    if is_clipped and case.model.format == "tflite":
        words += phrase(" ai-edge-quantizer takes a moving average of the samples' ranges, which clips as well.")
    return words
