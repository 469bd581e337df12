"""A tensor arena that is too small, or a memory plan that does not hold."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import problem_findings
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("arena-size")


def find(case: Case) -> Iterator[Finding]:
    explanation = phrase(
        "TFLite Micro needs room for the tensors that are alive together, for its own records, and for temporary "
        "allocations while it prepares. The total that it reports afterwards leaves the last out."
    )
    return problem_findings(case, CAUSE, explanation)
