"""Quantizes the road-sign detector with two faults, as signs_broken.tflite. A path as argument writes it there."""

import sys
from pathlib import Path

import numpy as np

import ruyi

HERE = Path(__file__).resolve().parent
NARROWED_LAYER = "block3/depthwise"
NARROWED_RANGE = (0.0, 0.72)
"""Its values run up to 6."""


def plant(path: Path) -> None:
    model = ruyi.quantize(HERE.parent / "signs", layer={NARROWED_LAYER: NARROWED_RANGE}, output=path)
    blank = np.zeros(model.inputs[0].source_shape, model.inputs[0].dtype)
    weights = ruyi.Interpreter(model).run(blank)["stem/weights"].raw
    for_bgr = weights[..., ::-1]
    path.write_bytes(path.read_bytes().replace(weights.tobytes(), for_bgr.tobytes()))


if __name__ == "__main__":
    plant(Path(sys.argv[1]) if sys.argv[1:] else HERE / "signs_broken.tflite")
