"""Layers that leave the accelerator."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import (
    problem_findings,
)

CAUSE = "cpu-fallback"


def find(case: Case) -> Iterator[Finding]:
    explanation = "These layers give the right values, but on the CPU, which is slower and needs copies to and fro."
    return problem_findings(case, CAUSE, explanation)
