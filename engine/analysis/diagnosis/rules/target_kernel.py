"""A kernel on the board that is wrong, or saturates."""

from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.diagnosis.board import count_layers
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding

CAUSE = "target-kernel"
_SEVEN_BITS = 64


def find(case: Case) -> Iterator[Finding]:
    if not (found := case.departures(CAUSE)):
        return
    ops = [{case.graph.nodes[node].op for node in departure.check.span.nodes} for departure in found]
    kinds = ", ".join(sorted({case.op_of(departure.check.index) for departure in found} - {""}))
    explanation = (
        f"Given the same input, the board's {kinds or 'layer'} does not compute what the model says. "
        "Quantization and earlier layers are not to blame, since the simulation shares both."
    )
    fix = "Run this layer on the CPU or rewrite it with other ops, and send the vendor its dumped input and output."
    if (layers := count_layers(case.graph, found[0].check.span)) > 1:
        explanation = (
            f"One of the {layers} layers with weights between this tensor and the dumped ones before it does not "
            "compute what the model says. Quantization is not to blame, since the simulation shares it."
        )
        fix = "Dump the tensors in between, to find the layer."
    nodes = {node for departure in found for node in departure.check.span.nodes}
    codes = [layer.weights.data for layer in case.weighted if layer.index in nodes and layer.weights.dtype == np.int8]
    full_range = any(data is not None and np.abs(data.astype(np.int16)).max() > _SEVEN_BITS for data in codes)
    if full_range and len(nodes) > 1 and all(not used.isdisjoint({"CONV_2D", "FULLY_CONNECTED"}) for used in ops):
        explanation += (
            " Each departure follows a multiplication by 8-bit weights. On x86 without VNNI, onnxruntime adds such "
            "products in pairs in 16 bits, which saturates."
        )
        fix = (
            "If this is x86 without VNNI, quantize weights to 7 bits (reduce_range), or to uint8. Otherwise: "
            + fix[0].lower()
            + fix[1:]
        )
    if not case.model.is_quantized or not case.graph.nodes:
        explanation = (
            "The board departs here by far more than at its other layers. If it runs a quantized model, give that "
            "model as the reference: only it can tell a wrong kernel from a badly quantized layer."
        )
    yield board_finding(case, found, explanation, fix)
