"""What a board's dump or a sent input shows of causes that other rules find in a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board import limits as board_limits
from ruyi.engine.analysis.board.divergences import Divergence
from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.judge import Judgement
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import limits, pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding, input_finding, severity_of
from ruyi.engine.analysis.result import logits_of
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("unexplained")
_MOST_WEIGHED = 8


def find(case: Case) -> Iterator[Finding]:
    if (fit := case.sent) and fit.is_unexplained:
        yield _strange_input(case, fit)
    if found := case.divergences("output-order"):
        explanation = phrase("Every layer is right. The board lists its outputs in another order than the model does.")
        fix = phrase("Find each output by its name, and not by its index.")
        yield replace(board_finding(case, found, explanation, fix), severity="error")
    if case.board is not None and (found := case.divergences("calibration-range")):
        yield _tool_range(case, case.board, found)


def with_the_rest(case: Case, findings: Sequence[Finding], verdict: Verdict) -> tuple[Finding, ...]:
    """A board whose result is bad is no all-clear, even if each of its layers passes."""
    is_explained = any(finding.severity != "note" and finding.stage != "target" for finding in findings)
    checks = [check for check in case.board.layers.checks if check.differing] if case.board else []
    if is_explained or not checks or verdict.status not in {"broken", "degraded"} or case.pair is not None:
        return tuple(findings)
    worst = min(checks, key=lambda check: check.sqnr_db)
    summary = phrase(
        "No layer is wrong by itself, and their small errors add up. This one is the noisiest, at {0:.1f} dB.",
        worst.sqnr_db,
    )
    fix = phrase("Give the noisiest layers 16 bits in the toolchain, or keep them in float.")
    if case.model.is_quantized:
        fix = phrase("The model is sensitive to rounding. Measure its accuracy on the board, on many samples.")
    labels = [case.place_of_check(check).label or "" for check in checks]
    rest = Finding(
        CAUSE,
        "error" if verdict.status == "broken" else "warning",
        case.place_of_check(worst),
        Evidence(summary, {"sqnr_db": worst.sqnr_db}),
        phrase("This loss was measured, and no cause that Ruyi knows recovers it."),
        fix,
        pictures.bars(phrase("SQNR of each layer alone"), [c.sqnr_db for c in checks], (checks.index(worst),), labels),
        stage="board",
    )
    return rest, *findings


def _strange_input(case: Case, fit: InputFit) -> Finding:
    summary = phrase(
        "The sent values differ from the expected ones ({0:.1f} dB), and no layout, stride, channel order, scale, "
        "pixel format or resize that Ruyi knows explains it.",
        fit.sqnr_db,
    )
    sent, wanted = (fit.tensor.to_real(stored).reshape(-1) for stored in (fit.as_read, fit.wanted))
    is_wrong = np.abs(sent - wanted) > board_limits.ALIKE * wanted.std()
    if sent.size > 1 and fit.as_read.min() == fit.as_read.max():
        summary += phrase(" Every value is {0:.4g}, as if the buffer had never been filled.", float(sent[0]))
    elif (first := int(is_wrong.argmax())) >= board_limits.ALIKE * sent.size:
        summary += phrase(" The first {0:,} of the {1:,} values are right: check the copy's length.", first, sent.size)
    explanation = phrase("The model is given something other than the sample, so its result cannot be trusted.")
    fix = phrase("Check that the buffer is of this very sample, and save it after each step of the preprocessing.")
    finding = input_finding(case, fit, CAUSE, summary, explanation, fix, explained_variance=1 - fit.misfit)
    return finding if fit.matters else replace(finding, severity="note")


def _tool_range(case: Case, board: Judgement, found: Sequence[Divergence]) -> Finding:
    """Each range is weighed by what the float model makes of that tensor's dumped values."""
    graph, worst = case.graph, sorted(found, key=lambda one: one.check.sqnr_db)[:_MOST_WEIGHED]
    costs = {one: one.check.sqnr_db for one in worst}
    if graph.nodes and board.layers.values.keys() >= set(graph.inputs):
        simulation, ends = case.runner.simulation, logits_of(graph) or list(graph.outputs)
        arrays = simulation.run_span(range(len(graph.nodes)), {at: board.layers.values[at] for at in graph.inputs})

        def result(index: int, values: Array) -> list[Array]:
            changed = arrays | simulation.run_on(arrays, {index: values}, ends)
            return [changed[end] for end in ends]

        for one in worst:
            check = one.check
            costs[one] = Noise.of(result(check.index, check.simulated), result(check.index, check.actual)).sqnr_db
    first = min(costs, key=costs.__getitem__)
    explanation = phrase(
        "The toolchain's range for this tensor does not fit its values. Within that range the layer is right, so its "
        "kernel is not to blame."
    )
    fix = phrase("Calibrate in the toolchain on samples like this one, or set this tensor's range in its settings.")
    ordered = [first, *(one for one in found if one is not first)]
    finding = board_finding(case, ordered, explanation, fix, {"output_sqnr_db": costs[first]})
    summary = finding.evidence.summary
    if graph.nodes:
        summary += phrase(" That alone leaves the result {0:.1f} dB.", min(costs[first], 200))
    severity = severity_of(costs[first]) if costs[first] < limits.HARMFUL_DB else "note"
    return replace(finding, severity=severity, evidence=replace(finding.evidence, summary=summary))
