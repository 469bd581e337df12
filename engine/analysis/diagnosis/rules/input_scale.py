"""A wrong mean or scale: left out, applied twice, or for another convention."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Evidence, Finding
from ruyi.engine.analysis.diagnosis.input_fit import InputFit
from ruyi.engine.analysis.diagnosis.rules import zero_point
from ruyi.engine.analysis.diagnosis.shared import input_finding, listed, reweighting
from ruyi.engine.graph.layers import layers_of

CAUSE = "input-scale"
_EXPLANATION = (
    "The model was given other numbers than it was trained on, so it is wrong from its first layer on. Cosine does not "
    "show a gain at all."
)


def find(case: Case) -> Iterator[Finding]:
    fit = case.sent
    if fit and fit.rescaled and not zero_point.input_mistake(fit):
        yield _at_input(case, fit)
    for layer in case.unexplained(case.faulty_weights):
        wanted, stored = case.twins[layer.index].weights, layer.parameters.weights
        if case.weighted[0] is layer and (gain := zero_point.weight_gain(wanted, stored)):
            yield Finding(
                CAUSE,
                "error",
                case.place_of_node(layer.index),
                Evidence(f"The first layer's weights are {gain:.4g} times the reference's.", {"gain": gain}),
                "An input scale has been folded into this layer in one model and not in the other. " + _EXPLANATION,
                "Apply the scale once: in the model or before it. `--repair FILE` takes the reference's way.",
                pictures.scatter("The weights", "reference", "candidate", wanted, stored, (gain, 0.0)),
                remedy=reweighting(case, [layer], "With the reference's weights"),
            )


def _at_input(case: Case, fit: InputFit) -> Finding:
    gains, offsets = fit.line
    spread = float(fit.expected.std())
    alike = np.ptp(gains) < 0.01 * np.abs(gains).max() and np.ptp(offsets) < 0.02 * spread * np.abs(gains).max()
    shown = [side.mean(keepdims=True) if alike else side for side in (gains, offsets)]
    shown[1] = np.where(np.abs(shown[1]) < 0.01 * spread * np.abs(shown[0]), 0, shown[1])
    summary = f"The sent values are {listed(shown[0])} times the expected ones, plus {listed(shown[1])}."
    if fit.overflowed:
        summary += " Nearly all of them overflow the input's range."
    fix = "Use one definition of the preprocessing for calibration, simulation and the board."
    if fit.stimulus is not None and fit.stimulus.image is not None and gains.all():
        wanted = fit.stimulus.preprocessing
        scales = np.array(wanted.scale) * shown[0]
        summary += f" That is mean {listed(np.array(wanted.mean) - shown[1] / scales)} and scale {listed(scales)}."
        fix = f"Send (pixel - {listed(wanted.mean)}) * {listed(wanted.scale)}. {fix}"
    first = next((layer for layer in layers_of(case.graph).layers if fit.index in layer.inputs), None)
    if first is not None and first.op in {"ADD", "DIV", "MUL", "SUB"}:
        fix += f" The model begins with its own {first.op}, so it may normalize its input already."
    finding = input_finding(
        case, fit, CAUSE, summary, _EXPLANATION, fix, gain=tuple(gains.tolist()), offset=tuple(offsets.tolist())
    )
    line = float(gains.mean()), float(offsets.mean())
    return replace(
        finding,
        picture=pictures.scatter("The input", "expected", "sent", fit.expected, fit.arranged(fit.reading), line),
    )
