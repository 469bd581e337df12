"""A recurrent model that began with what an earlier run had left."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding, input_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("stale-state")
_EXPLANATION = phrase(
    "The model keeps state from one inference to the next, and it was not reset after the previous one. A right "
    "kernel then starts from the wrong values, and each result depends on the samples before it."
)


def find(case: Case) -> Iterator[Finding]:
    if (fit := case.sent) and fit.is_state and not fit.agrees:
        summary = phrase(
            "This state input reaches {0:.4g} on the board, and {1:.4g} at this sample.",
            *(float(abs(values).max()) for values in (fit.sent, fit.expected)),
        )
        fix = phrase("Set the state inputs to zero at the start of each sequence, and feed the outputs back within it.")
        lost = phrase("The board begins each step with zeros, so it forgets all that came before.")
        yield replace(
            input_finding(case, fit, CAUSE, summary, _EXPLANATION if fit.sent.any() else lost, fix), severity="error"
        )
    if found := case.divergences(CAUSE):
        fix = phrase("Reset the state before each independent sample, and dump again.")
        if case.model.format == "tflite":
            fix += phrase(" That is Reset() in TFLite Micro, and ResetVariableTensors() in LiteRT.")
        yield board_finding(case, found, _EXPLANATION, fix)
