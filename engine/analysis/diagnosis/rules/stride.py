"""Rows, pixels or planes that are further apart than their reader thinks."""

from collections.abc import Iterator

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import board_finding, input_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("stride")
_EXPLANATION = phrase(
    "Hardware pads each row to an aligned length. Read as if it were tight, the first row is right and each later "
    "one starts a little further off, so the picture shears."
)
_FIX = phrase("Copy row by row, stepping by the stride that the buffer reports.")


def find(case: Case) -> Iterator[Finding]:
    if (fit := case.sent) and (arrangement := fit.hypothesis.arrangement).cause == CAUSE:
        summary = phrase(
            "The buffer matches the expected input when it is taken as {0}. It holds {1:,} values, and the input "
            "has {2:,}.",
            arrangement.description,
            fit.buffer.size,
            fit.tensor.size,
        )
        yield input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX, **arrangement.numbers)
    if found := case.divergences(CAUSE):
        yield board_finding(case, found, _EXPLANATION, _FIX)
