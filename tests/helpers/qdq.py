"""A small ONNX detector, and onnxruntime's view of the QDQ files that Ruyi writes."""

from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import ruyi
from ruyi.engine.formats.inputs import open_samples
from tests.helpers.onnx_models import node, write_model


def detector(folder, opset=17, count=12):
    """Boxes in pixels are joined to scores from 0 to 1. Returns the model and samples for it."""
    random = np.random.default_rng(0)

    def noise(*shape, spread=0.3):
        return random.normal(0, spread, shape).astype(np.float32)

    same = {"pads": [1, 1, 1, 1]}
    nodes = [
        node("Conv", "x,w1", "c1", **same),
        node("BatchNormalization", "c1,gain,shift,mean,variance", "n1"),
        node("Relu", "n1", "r1"),
        node("Conv", "r1,w2,b2", "c2", **same),
        node("Add", "r1,c2", "sum"),
        node("Conv", "sum,w3", "c3", **same),
        node("Sigmoid", "c3", "gate"),
        node("Mul", "c3,gate", "silu"),
        node("Conv", "silu,w4", "offsets"),
        node("Add", "offsets,anchors", "cells"),
        node("Mul", "cells,stride", "boxes"),
        node("Conv", "silu,w5,b5", "logits"),
        node("Sigmoid", "logits", "scores"),
        node("Concat", "boxes,scores", "y", axis=1),
    ]
    constants = {
        "w1": noise(8, 3, 3, 3),
        "w2": noise(8, 8, 3, 3, spread=0.1),
        "b2": noise(8),
        "w3": noise(8, 8, 3, 3),
        "gain": 1 + noise(8),
        "shift": noise(8),
        "mean": noise(8),
        "variance": 1 + noise(8) ** 2,
        "w4": noise(4, 8, 1, 1),
        "w5": noise(3, 8, 1, 1),
        "b5": noise(3),
        "stride": np.float32(32),
        "anchors": np.indices((8, 8), np.float32)[[1, 0, 1, 0]][None] + 0.5,
    }
    path = write_model(folder / "net.onnx", nodes, {"x": ["batch", 3, 8, 8]}, constants, opset)
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path)
    np.save(folder / "samples.npy", noise(count, 3, 8, 8, spread=1))
    model = ruyi.load(path)
    return model, open_samples(folder / "samples.npy", [model])


def session_of(path, optimized=None):
    """With onnxruntime's usual fusions."""
    runtime = pytest.importorskip("onnxruntime")
    onnx.checker.check_model(path, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.optimized_model_filepath = str(optimized or "")
    return runtime.InferenceSession(path, options, ["CPUExecutionProvider"])


def results(path, samples):
    """For all the samples as one batch."""
    return session_of(path).run(None, {"x": np.load(samples.samples[0].path)})[0]


def kernels(path):
    session_of(path, optimized := path.with_suffix(".fused.onnx"))
    return Counter(entry.op_type for entry in onnx.load(optimized).graph.node)


def constants(path):
    return {entry.name: numpy_helper.to_array(entry) for entry in onnx.load(path).graph.initializer}


def decibels(expected, actual):
    return 10 * np.log10(
        np.square(expected, dtype=float).sum() / (np.square(actual - expected, dtype=float).sum() + 1e-30)
    )
