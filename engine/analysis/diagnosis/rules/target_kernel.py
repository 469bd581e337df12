"""A kernel on the board that is wrong, or saturates."""

from collections.abc import Iterable, Iterator

import numpy as np

from ruyi.engine.analysis.board.checks import count_layers
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.formats.package.deployment import DEPLOYMENT, deployment_of
from ruyi.engine.graph import Model
from ruyi.engine.support.phrases import as_sentence, phrase

CAUSE = phrase("target-kernel")
_SEVEN_BITS = 64


def _is_programs_own(model: Model, nodes: Iterable[int]) -> bool:
    segments = deployment_of(model).segments if DEPLOYMENT in model.extras else ()
    return any(segment.device == "cpu" and set(segment.nodes).issuperset(nodes) for segment in segments)


def find(case: Case) -> Iterator[Finding]:
    for tensor, reason in case.board.unequal.items() if case.board else ():
        explanation = phrase(
            "This is the first layer on its path whose checksum on the board is not the simulation's. A checksum "
            "cannot tell one step of rounding from a wrong kernel, nor anything about the layers that follow."
        )
        fix = phrase("Have the probe print this tensor's values, and give Ruyi the new log.")
        yield Finding(
            CAUSE, "error", case.place(tensor), Evidence(as_sentence(reason)), explanation, fix, stage="board"
        )
    if not (found := case.divergences(CAUSE)):
        return
    ops = [{case.graph.nodes[node].op for node in divergence.check.span.nodes} for divergence in found]
    kinds = ", ".join(sorted({case.op_of(divergence.check.index) for divergence in found} - {""}))
    explanation = phrase(
        "Given the same input, the board's {0} does not compute what the model says. Quantization and earlier "
        "layers are not to blame, since the simulation shares both.",
        kinds or phrase("layer"),
    )
    fix = phrase(
        "run this layer on the CPU or rewrite it with other ops, and send the vendor its dumped input and output"
    )
    if _is_programs_own(case.model, found[0].check.span.nodes):
        fix = phrase("the board's program computes this layer: check its code, its strides and its 20.12 scaling")
    if (layers := count_layers(case.graph, found[0].check.span)) > 1:
        explanation = phrase(
            "One of the {0} layers with weights between this tensor and the dumped ones before it does not "
            "compute what the model says. Quantization is not to blame, since the simulation shares it.",
            layers,
        )
        fix = phrase("dump the tensors in between, to find the layer")
    nodes = {node for divergence in found for node in divergence.check.span.nodes}
    codes = [layer.weights.data for layer in case.weighted if layer.index in nodes and layer.weights.dtype == np.int8]
    full_range = any(data is not None and np.abs(data.astype(np.int16)).max() > _SEVEN_BITS for data in codes)
    if full_range and len(nodes) > 1 and all(not used.isdisjoint({"CONV_2D", "FULLY_CONNECTED"}) for used in ops):
        explanation += phrase(
            " Each departure follows a multiplication by 8-bit weights. On x86 without VNNI, onnxruntime adds "
            "such products in pairs in 16 bits, which saturates."
        )
        fix = phrase(
            "if this is x86 without VNNI, quantize weights to 7 bits (reduce_range), or to uint8. Otherwise: {0}", fix
        )
    if not case.model.is_quantized or not case.graph.nodes:
        explanation = phrase(
            "The board departs here by far more than at its other layers. If it runs a quantized model, give that "
            "model as the reference: only it can tell a wrong kernel from a badly quantized layer."
        )
    yield board_finding(case, found, explanation, as_sentence(fix))
