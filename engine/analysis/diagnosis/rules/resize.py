"""The picture was fitted to the input in another way."""

from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.board.input_fit import HARMLESS_DB
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import input_finding
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("resize")
_EXPLANATION = phrase(
    "The model sees the picture at another size, place or sharpness than it was measured with. A detector's boxes "
    "also land elsewhere, unless that very transform is inverted."
)
_FIX = phrase("Resize as in training and calibration. Keep the forward transform, and invert exactly that for boxes.")


def find(case: Case) -> Iterator[Finding]:
    fit = case.sent
    if fit is None or fit.agrees:
        return
    own = (
        phrase(", where {0} with bilinear interpolation is expected", fit.stimulus.preprocessing.resize)
        if fit.stimulus and fit.stimulus.image is not None
        else ""
    )
    match = 1 - fit.misfit
    if resizing := fit.hypothesis.resizing:
        summary = phrase("The sent picture matches {0} ({1:.1%} of its variance){2}.", resizing.description, match, own)
        finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX, explained_variance=match)
        if resizing.interpolation_only:
            # Beside a graver fault, or when slight, another filter is only worth knowing of.
            alone = fit.hypothesis.faults == 1 and not fit.rescaled
            finding = replace(finding, severity="warning" if alone and fit.sqnr_db < HARMLESS_DB else "note")
        elif resizing.setting:
            finding = replace(
                finding, fix=phrase("{0} If the application is right, pass --resize {1}.", _FIX, resizing.setting)
            )
        yield finding
    elif not (fit.hypothesis.faults or fit.rescaled or fit.unquantized or fit.is_shuffled):
        summary = phrase(
            "The sent values differ from the expected ones ({0:.1f} dB), and no layout, stride, channel order, "
            "scale or known resize explains it.",
            fit.sqnr_db,
        )
        fix = phrase("Check that the buffer is of this very sample, and compare the two resize functions. ") + _FIX
        finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, fix, explained_variance=match)
        yield replace(finding, severity="warning" if fit.sqnr_db < HARMLESS_DB else "note")
