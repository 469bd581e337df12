"""An output's stored integers, taken for real values."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("not-dequantized")


def find(case: Case) -> Iterator[Finding]:
    if found := case.divergences(CAUSE):
        explanation = phrase(
            "The model is right, and the application reports the integers as scores. The highest is still the "
            "highest, so it goes unnoticed until a threshold, a softmax or a box is computed from them."
        )
        fix = phrase("Compute scale * (value - zero point), with this tensor's own scale and zero point.")
        yield replace(board_finding(case, found, explanation, fix), severity="error")
