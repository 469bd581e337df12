"""A camera's frame that was decoded as another format."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.limits import ALIKE
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import input_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("pixel-format")
_EXPLANATION = phrase(
    "The camera's frame was turned into RGB by the rules of another format, so the model sees other colours or "
    "another contrast. Exchanging red and blue, or changing the mean and scale, does not put that right."
)


def find(case: Case) -> Iterator[Finding]:
    if not (fit := case.sent) or not fit.pixel_format:
        return
    summary = phrase("The sent picture matches {0} ({1:.1%} of its variance).", fit.pixel_format, 1 - fit.misfit)
    if fit.wrong_range and np.ptp(fit.line[0]) < ALIKE:
        gains, offsets = fit.line
        black = fit.levels.pixels(gains * fit.levels.real(0 * gains) + offsets)
        summary += phrase(
            " Its contrast is {0:.0f}/255, and black is {1:.0f}.", 255 * gains.mean(), round(black.mean())
        )
    fix = phrase("Convert the frame with the format, byte order and range that the camera's driver reports.")
    finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, fix, explained_variance=1 - fit.misfit)
    if (rendering := fit.hypothesis.rendering) and rendering.is_right and not fit.wrong_range:
        explanation = phrase("The camera's format holds less than the picture did. That is no mistake.")
        fix = phrase("Calibrate and evaluate on frames from the camera.")
        finding = replace(finding, severity="note", explanation=explanation, fix=fix)
    yield finding
