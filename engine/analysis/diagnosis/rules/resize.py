"""The picture was fitted to the input in another way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.limits import HARMLESS_DB
from ruyi.engine.analysis.board.resizes import Rendering
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import input_finding, listed
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("resize")
_EXPLANATION = phrase(
    "The model sees the picture at another size, place or sharpness than it was measured with. A detector's boxes "
    "also land elsewhere, unless that very transform is inverted."
)
_FIX = phrase("Resize as in training and calibration. Keep the forward transform, and invert exactly that for boxes.")
_SAME_FILTER = phrase("Resize with the filter that training used, or train and calibrate with the application's.")


def find(case: Case) -> Iterator[Finding]:
    if not (fit := case.sent) or fit.agrees:
        return
    match, resizing = 1 - fit.misfit, fit.hypothesis.resizing
    if resizing is not None and resizing.margins_only:
        explanation = phrase("The model has learnt that bars of one colour are nothing, and takes others for content.")
        fix = phrase("Fill the bars with the value that training used, before the mean and scale are applied.")
        yield input_finding(case, fit, CAUSE, _bars(fit, resizing), explanation, fix, explained_variance=match)
        return
    if resizing is not None:
        summary = phrase("The sent picture matches {0} ({1:.1%} of its variance)", resizing.description, match)
        if fit.stimulus and fit.stimulus.image is not None:
            summary += phrase(", where {0} with bilinear interpolation is expected", fit.stimulus.preprocessing.resize)
        summary += phrase(".")
    elif fit.other_sharpness:
        summary = phrase("The sent picture is the expected one, resized with another filter. ") + fit.other_sharpness
    else:
        return
    finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, _FIX, explained_variance=match)
    if resizing is None or resizing.interpolation_only:
        # Beside a graver fault, or when slight, another filter is only worth knowing of.
        counts = fit.hypothesis.faults <= 1 and not fit.rescaled and fit.sqnr_db < HARMLESS_DB
        finding = replace(finding, severity="warning" if counts else "note", fix=_SAME_FILTER)
    elif resizing.setting:
        fix = phrase("{0} If the application is right, set Ruyi's resize to {1}.", _FIX, resizing.setting)
        finding = replace(finding, fix=fix)
    yield finding


def _bars(fit: InputFit, resizing: Rendering) -> str:
    bars = np.isnan(resizing.values[..., 0])

    def colour(values: Array) -> str:
        pixels = np.rint(fit.levels.pixels(np.median(np.nan_to_num(values[bars]), axis=0))) + 0.0
        words = listed(pixels) if np.ptp(pixels) > 1 else phrase("grey {0:.0f}", pixels[0])
        return words if np.abs(pixels).max() > 1 else phrase("black")

    return phrase(
        "The picture itself is right. The letterbox's bars are {0}, where {1} is expected.",
        colour(fit.arranged(fit.hypothesis)),
        colour(fit.expected),
    )
