"""Models of grey pictures, which onnxruntime calibrates on the right scaling or on a wrong one."""

import numpy as np
import onnx

from ruyi.engine.support.opencv import cv2
from tests.helpers.onnx_models import node, quantized_by_onnxruntime, write_model

GREYS = np.array([20, 74, 128, 182, 236])
UNIT, SIGNED, RAW = (0, 1 / 255), (127.5, 1 / 127.5), (0, 1)
PIXELS = (np.tile(GREYS, 8)[:, None, None, None] + np.random.default_rng(0).integers(-20, 20, (40, 32, 32, 3))).astype(
    "u1"
)
SPECKLES = np.random.default_rng(0).integers(0, 256, PIXELS.shape).astype("u1")


def write_greys(folder, pixels=PIXELS):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(pixels):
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
    return calibrated_pair(path, PIXELS, calibrated, producer)


def _shown_as(pixels, scaling):
    return ((pixels - np.array(scaling[0])) * scaling[1]).transpose(0, 3, 1, 2).astype("f4")


def normalized_pair(folder, trained, calibrated, producer="", has_bias=True):
    """It turns speckles into a map, so it has no answers to go by. Each layer has a batch normalization folded in."""
    values, rng, nodes, constants, source = _shown_as(SPECKLES, trained), np.random.default_rng(1), [], {}, "x"
    for layer in range(3):
        weights = rng.uniform(0.2, 1, (8, values.shape[1])) * rng.choice([-1, 1], (8, 1))
        weights += rng.normal(0, 0.3 * layer, weights.shape)
        sums = np.einsum("oi,nihw->nohw", weights, values)
        centre, spread = np.median(sums, axis=(0, 2, 3)) * has_bias, sums.std(axis=(0, 2, 3))
        constants[f"w{layer}"] = (weights / spread[:, None]).astype("f4")[..., None, None]
        constants[f"b{layer}"] = (-centre / spread).astype("f4")
        nodes += [node("Conv", f"{source},w{layer},b{layer}", f"c{layer}"), node("Relu", f"c{layer}", f"r{layer}")]
        values, source = np.maximum((sums - centre[:, None, None]) / spread[:, None, None], 0), f"r{layer}"
    constants["sum"] = np.ones((1, 8, 1, 1), "f4")
    nodes.append(node("Conv", f"{source},sum", "y"))
    return calibrated_pair(
        write_model(folder / "float.onnx", nodes, {"x": [1, 3, 32, 32]}, constants), SPECKLES, calibrated, producer
    )


def calibrated_pair(path, pixels, scaling, producer):
    model = onnx.load(path)
    model.producer_name = producer
    onnx.save(model, path)
    feeds = [{"x": one[None]} for one in _shown_as(pixels, scaling)]
    return path, quantized_by_onnxruntime(path, path.with_name("int8.onnx"), feeds)
