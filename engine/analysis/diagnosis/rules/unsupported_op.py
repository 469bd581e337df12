"""An op, or its types, missing on the target."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import problem_findings
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("unsupported-op")


def find(case: Case) -> Iterator[Finding]:
    explanation = phrase(
        "The target's runtime has no kernel for this, so it refuses the model. It names only the first op that it "
        "meets, and often blames a version or a hybrid model; every such op is listed here."
    )
    return problem_findings(case, CAUSE, explanation)
