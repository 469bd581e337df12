"""RGB taken for BGR, in the input or in the first layer's weights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.limits import GREY, SWAPPED_WEIGHTS_DB
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.shared import input_finding, reweighting
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("channel-order")
FIX_WEIGHTS = phrase("Feed it the other channel order, or reverse these weights.")
_EXPLANATION = phrase(
    "Red and blue have changed places. Answers stay plausible but get worse, and grey pictures pass, so it is "
    "easily missed."
)


def find(case: Case) -> Iterator[Finding]:
    fit = case.sent
    if fit and (arrangement := fit.hypothesis.arrangement).cause == CAUSE:
        summary = phrase("The buffer holds the expected input, {0}.", arrangement.description)
        explanation = phrase("Each channel is right, and the model takes it for another.")
        yield input_finding(case, fit, CAUSE, summary, explanation, phrase("Send the channels in training's order."))
    elif fit and fit.slot and fit.slot.channels == 3:
        yield from _at_input(case, fit)
    for layer in case.unexplained(case.faulty_weights):
        axis = 0 if layer.node.op == "DEPTHWISE_CONV_2D" else -1
        wanted, stored = (np.moveaxis(side.weights, axis, -1) for side in (case.twins[layer.index], layer.parameters))
        if wanted.shape[-1] == 3 and (swapped := Noise.of([wanted], [stored[..., ::-1]]).sqnr_db) > SWAPPED_WEIGHTS_DB:
            straight = Noise.of([wanted], [stored]).sqnr_db
            summary = phrase(
                "Its weights match the reference's at {0:.1f} dB with their input channels reversed, and at "
                "{1:.1f} dB as they are.",
                swapped,
                straight,
            )
            yield Finding(
                CAUSE,
                "error",
                case.place_of_node(layer.index),
                Evidence(summary, {"weights_sqnr_db": straight, "swapped_sqnr_db": swapped}),
                _EXPLANATION,
                FIX_WEIGHTS,
                _correlations(phrase("Correlation of the weights' input channels"), wanted, stored),
                remedy=reweighting(case, [layer], phrase("With the weights' channels in the reference's order")),
                is_defect=True,
            )


def _at_input(case: Case, fit: InputFit) -> Iterator[Finding]:
    picture = _correlations(
        phrase("Correlation of the input's channels"),
        fit.expected,
        fit.arranged(replace(fit.hypothesis, swapped=False)),
    )
    across, along = (picture.values[0][2] + picture.values[2][0]) / 2, (picture.values[0][0] + picture.values[2][2]) / 2
    fix = phrase("Swap the channels, and their means and scales, before the model. OpenCV reads pictures as BGR.")
    if fit.hypothesis.swapped:
        summary = phrase(
            "The first and last channels correlate at {0:.3f} with each other's expected values, and at {1:.3f} "
            "with their own.",
            across,
            along,
        )
        finding = input_finding(
            case, fit, CAUSE, summary, _EXPLANATION, fix, swapped_correlation=across, correlation=along
        )
        # A picture with little colour hides what the next one would show.
        yield replace(finding, picture=picture, severity="warning" if finding.severity == "note" else finding.severity)
    elif fit.agrees and _correlations("", fit.expected, fit.expected).values[0][2] > GREY:
        summary = phrase("The picture is grey, so Ruyi cannot tell whether red and blue are in order.")
        finding = input_finding(case, fit, CAUSE, summary, _EXPLANATION, phrase("Try again with a picture in colour."))
        yield replace(finding, severity="note", picture=picture, inconclusive=True)


def _correlations(title: str, expected: Array, actual: Array) -> pictures.Matrix:
    both = np.concatenate([expected.reshape(-1, 3), actual.reshape(-1, 3)], axis=1).astype(np.float64)
    with np.errstate(all="ignore"):
        matrix = np.nan_to_num(np.atleast_2d(np.corrcoef(both[np.isfinite(both).all(axis=1)].T))[:3, 3:])
    rows = tuple(phrase("expected {0}", channel) for channel in range(3))
    columns = tuple(phrase("actual {0}", channel) for channel in range(3))
    return pictures.Matrix(title, rows, columns, tuple(map(tuple, matrix.tolist())))
