"""A classifier of grey pictures, which onnxruntime calibrates on the right scaling or on a wrong one."""

import numpy as np
import onnx

from ruyi.engine.support.opencv import cv2
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model

GREYS = np.array([20, 74, 128, 182, 236])
UNIT, SIGNED = (0, 1 / 255), (127.5, 1 / 127.5)
PIXELS = (np.tile(GREYS, 8)[:, None, None, None] + np.random.default_rng(0).integers(-20, 20, (40, 32, 32, 3))).astype(
    "u1"
)


def write_greys(folder):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(PIXELS):
        cv2.imencode(".png", picture)[1].tofile(folder / f"{number}.png")
    return folder


def grey_pair(folder, trained, calibrated, producer="", last="Softmax"):
    """It names the nearest of five greys."""
    centres = ((GREYS - np.mean(trained[0])) * np.mean(trained[1])).astype("f4")
    gain = np.float32(3 / (centres[1] - centres[0]) ** 2)
    nodes = [node("Conv", "x,w,b", "near"), node("GlobalAveragePool", "near", "mean"), node("Flatten", "mean", "row")]
    weights = np.repeat(2 * gain * centres[:, None] / 3, 3, axis=1).reshape(5, 3, 1, 1)
    path = write_model(
        folder / "float.onnx",
        [*nodes, node(last, "row", "y")],
        {"x": [1, 3, 32, 32]},
        {"w": weights, "b": -gain * centres**2},
    )
    model = onnx.load(path)
    model.producer_name = producer
    onnx.save(model, path)
    shown = ((PIXELS - np.array(calibrated[0])) * calibrated[1]).transpose(0, 3, 1, 2).astype("f4")
    return path, quantized_by_onnxruntime(path, folder / "int8.onnx", [{"x": one[None]} for one in shown])
