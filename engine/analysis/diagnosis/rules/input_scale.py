"""A wrong mean or scale: left out, applied twice, or for another convention."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.board.input_fit import InputFit
from ruyi.engine.analysis.board.limits import SAME_GAIN
from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.rules import zero_point
from ruyi.engine.analysis.diagnosis.shared import input_finding, listed, reweighting
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import ARITHMETIC
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("input-scale")
_EXPLANATION = phrase(
    "The model was given other numbers than it was trained on, so it is wrong from its first layer on. Cosine "
    "does not show a gain at all."
)


def find(case: Case) -> Iterator[Finding]:
    fit = case.sent
    if fit and fit.rescaled and not (zero_point.input_mistake(fit) or fit.wrong_range):
        yield _at_input(case, fit)
    for layer in case.unexplained(case.faulty_weights):
        wanted, stored = case.twins[layer.index].weights, layer.parameters.weights
        if case.weighted[0] is layer and (gain := zero_point.weight_gain(wanted, stored)):
            yield Finding(
                CAUSE,
                "error",
                case.place_of_node(layer.index),
                Evidence(phrase("The first layer's weights are {0:.4g} times the reference's.", gain), {"gain": gain}),
                phrase("An input scale has been folded into this layer in one model and not in the other. ")
                + _EXPLANATION,
                phrase("Apply the scale once: in the model or before it."),
                pictures.scatter(
                    phrase("The weights"), phrase("reference"), phrase("candidate"), wanted, stored, (gain, 0.0)
                ),
                remedy=reweighting(case, [layer], phrase("With the reference's weights")),
            )


def _at_input(case: Case, fit: InputFit) -> Finding:
    gains, offsets = fit.line
    spread = float(fit.expected.std())
    alike = max(np.ptp(gains), np.ptp(offsets) / (spread or 1)) < SAME_GAIN * np.abs(gains).max()
    shown = [side.mean(keepdims=True) if alike else side for side in (gains, offsets)]
    shown[1] = np.where(np.abs(shown[1]) < SAME_GAIN * spread * np.abs(shown[0]), 0, shown[1])
    summary = phrase("The sent values are {0} times the expected ones, plus {1}.", listed(shown[0]), listed(shown[1]))
    if fit.misstored:
        summary += " " + fit.misstored.sentence
    fix = phrase("Use one definition of the preprocessing for calibration, simulation and the board.")
    if fit.stimulus is not None and fit.stimulus.image is not None and gains.all():
        wanted = fit.stimulus.preprocessing
        scales = np.array(wanted.scale) * shown[0]
        summary += phrase(
            " That is mean {0} and scale {1}.", listed(np.array(wanted.mean) - shown[1] / scales), listed(scales)
        )
        fix = phrase("Send (pixel - {0}) * {1}. {2}", listed(wanted.mean), listed(wanted.scale), fix)
    first = next((layer for layer in layers_of(case.graph).layers if fit.index in layer.inputs), None)
    if first is not None and first.op in ARITHMETIC:
        fix += phrase(" The model begins with its own {0}, so it may normalize its input already.", first.op)
    finding = input_finding(
        case, fit, CAUSE, summary, _EXPLANATION, fix, gain=tuple(gains.tolist()), offset=tuple(offsets.tolist())
    )
    line = float(gains.mean()), float(offsets.mean())
    return replace(
        finding,
        picture=pictures.scatter(
            phrase("The input"), phrase("expected"), phrase("sent"), fit.expected, fit.arranged(fit.hypothesis), line
        ),
    )
