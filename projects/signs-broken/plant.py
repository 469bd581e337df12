"""Quantizes the road-sign detector with two faults, as signs_broken.tflite. A path as argument writes it there."""

import sys
from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.analysis.sensitivity.repair import Requantize, Reweight, apply_repairs, covering
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import Model
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session

HERE = Path(__file__).resolve().parent
NARROWED_LAYER = "block3/depthwise"
KEPT_RANGE = 0.12


def broken_model() -> Model:
    session = Session.open(read_project(HERE.parent / "signs"))
    assert session.calibration is not None
    model = map_model(session.reference.model, load_target("tflite-int8"), session.calibration).model
    layers = weighted_layers(model.graph)
    stem, narrowed = layers[0], next(layer for layer in layers if layer.node.name == NARROWED_LAYER)
    for_bgr = replace(stem.parameters, weights=stem.parameters.weights[..., ::-1])
    low, high = (KEPT_RANGE * end for end in limits_of(narrowed.output))
    faults = Reweight(stem.index, for_bgr), Requantize(narrowed.node.outputs[0], covering(narrowed.output, low, high))
    return apply_repairs(model, faults)


if __name__ == "__main__":
    write_tflite(broken_model(), Path(sys.argv[1]) if sys.argv[1:] else HERE / "signs_broken.tflite")
