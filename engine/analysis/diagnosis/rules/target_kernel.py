"""A kernel on the board, or in a real runtime, that is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.checks import board_step, count_layers
from ruyi.engine.analysis.board.divergences import Divergence
from ruyi.engine.analysis.board.patterns import pattern_of
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.kernel_faults import WrongKernel
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.formats.package.deployment import DEPLOYMENT, deployment_of
from ruyi.engine.graph.traits import SELF_QUANTIZING
from ruyi.engine.runners.catalogue import OWN_RUNNER
from ruyi.engine.support.phrases import as_sentence, phrase

CAUSE = phrase("target-kernel")


def find(case: Case) -> Iterator[Finding]:
    if case.board is None:
        return
    for tensor, reason in case.board.unequal.items():
        explanation = phrase(
            "This is the first layer on its path whose checksum on the board is not the simulation's. A checksum "
            "cannot tell one step of rounding from a wrong kernel, nor anything about the layers that follow."
        )
        fix = phrase("Have the probe print this tensor's values, and give Ruyi the new log.")
        yield Finding(
            CAUSE, "error", case.place(tensor), Evidence(as_sentence(reason)), explanation, fix, stage="board"
        )
    certain = case.divergences(CAUSE)
    if not (found := certain or [replace(one, cause=CAUSE) for one in case.board.divergences if one.is_doubtful]):
        return
    check = found[0].check
    fault = WrongKernel(case, check, case.board.layers.values).fault() if check.span.nodes else None
    if not certain and fault is None:
        return
    kinds = ", ".join(sorted({case.op_of_check(divergence.check) for divergence in found} - {""}))
    explanation = phrase(
        "Given the same input, the board's {0} does not compute what the model says. Quantization and earlier "
        "layers are not to blame, since the simulation shares both.",
        kinds or phrase("layer"),
    )
    fix = _way_round(case, check.span.nodes)
    if (layers := count_layers(case.graph, check.span)) > 1:
        explanation = phrase(
            "One of the {0} layers with weights between this tensor and the dumped ones before it does not "
            "compute what the model says. Quantization is not to blame, since the simulation shares it.",
            layers,
        )
        fix = fix if fault else phrase("Dump the tensors in between, to find the layer.")
    if fault is None:
        explanation, fix = _with_doubts(case, found, explanation, fix)
    finding = board_finding(case, found, explanation, fault.fix if fault and fault.fix else fix)
    pattern = pattern_of(check) if fault is None or check.values.ndim > 2 else ""
    what = phrase("The board {0}. ", fault.words) if fault else ""
    summary = what + (as_sentence(pattern) + " " if pattern else "") + finding.evidence.summary
    yield replace(finding, evidence=replace(finding.evidence, summary=summary))


def _way_round(case: Case, nodes: Sequence[int]) -> str:
    segments = deployment_of(case.model).segments if DEPLOYMENT in case.model.extras else ()
    if any(segment.device == "cpu" and set(segment.nodes).issuperset(nodes) for segment in segments):
        return phrase("The board's program computes this layer: check its code, its strides and its 20.12 scaling.")
    report = phrase(" Its dumped input and output are all that a bug report needs.")
    if case.runner.name != OWN_RUNNER:
        fix = phrase("Try another release of {0}, or write the layer with other ops.", case.runner.name)
    elif case.is_nnie:
        fix = phrase("End this layer's name with _cpu and compute it in the program, or write it with other layers.")
    elif case.family == "edgetpu":
        fix = phrase("Have the compiler stop before this layer, or write it with other ops.")
    elif case.model.format == "tflite":
        fix = phrase(
            "Use the runtime's reference kernel for this op in place of an optimized one, or update the runtime."
        )
    else:
        fix = phrase("Write the layer with other ops, or keep it off the accelerator.")
    return fix + report


def _with_doubts(case: Case, found: Sequence[Divergence], explanation: str, fix: str) -> tuple[str, str]:
    """What else it may be, where no known fault gives these values."""
    check, graph = found[0].check, case.graph
    if case.model.format == "onnx" and _may_saturate(case, found):
        explanation += phrase(
            " Each of these layers multiplies by 8-bit weights. On x86 without VNNI, onnxruntime adds such products "
            "in pairs in 16 bits, which saturates."
        )
        fix = phrase("If this is x86 without VNNI, quantize weights to 7 bits (reduce_range), or to uint8. ") + fix
    others = [one.sqnr_db for one in case.board.layers.checks if count_layers(graph, one.span)] if case.board else []
    is_lossy = board_step(check) or (len(others) > 2 and sorted(others)[len(others) // 2] < limits.FLOAT_DB)
    if not check.span.nodes or (not case.model.is_quantized and is_lossy):
        explanation = phrase(
            "The board diverges here by far more than at its other layers. If it runs a quantized model, give that "
            "model as the reference: only it can tell a wrong kernel from a badly quantized layer."
        )
    wrong = {one.check.index for one in found if count_layers(graph, one.check.span)}
    if case.runner.name == OWN_RUNNER and case.model.is_quantized and len(wrong) > max(0.75 * len(others), 2):
        explanation += phrase(" Nearly every layer with weights differs, as it would with other weights.")
        fix = phrase("First check that the board runs this very file, and no earlier version. ") + fix
    if case.runner.name == OWN_RUNNER and case.board and case.board.unseen_inputs(check):
        explanation += phrase(" The dump lacks the input, so the board may also have been given another one.")
        fix = phrase("Dump the input too. ") + fix
    elif case.board and (fitted := case.board.fitted_sources(check)):
        explanation += phrase(
            " The scale of '{0}' was fitted, so the fault may also be a wrong mean or scale there or before.",
            case.place(fitted[0]).label,
        )
        fix = phrase("Give the quantized model, or dump real values, to rule that out. ") + fix
    return explanation, fix


def _may_saturate(case: Case, found: Sequence[Divergence]) -> bool:
    multiplying = {
        layer.index
        for layer in case.weighted
        if layer.node.op in {"CONV_2D", "FULLY_CONNECTED"}
        and (layer.weights.dtype == np.int8 or layer.node.source_op in SELF_QUANTIZING)
        and layer.weights.data is not None
        and np.abs(layer.weights.data, dtype=np.float32).max() > limits.PAIR_SAFE_WEIGHT
    }
    return all(not multiplying.isdisjoint(divergence.check.span.nodes) for divergence in found)
