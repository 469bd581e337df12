"""A file that onnxruntime refuses for ONNX's own rules is never sound, and one that it loads is not blamed."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

import ruyi
from ruyi.engine.formats.load import load_model
from tests.helpers.onnx_models import node, write_model

ONES = np.ones((1, 4), np.float32)
CODES = {"q": np.ones((1, 4), np.int8), "s": np.ones(4, np.float32), "z": np.zeros(4, np.int8)}
BY_CHANNEL = [node("DequantizeLinear", "q,s,z", "w", axis=1), node("Add", "x,w", "y")]
CAST = [node("Cast", "w", "wide", to=TensorProto.FLOAT), node("Add", "x,wide", "y")]


def declared(field, name, code):
    def change(graph):
        getattr(graph, field).append(helper.make_tensor_value_info(name, code, [1, 4]))

    return change


CASES = {
    "an axis at opset 13": (BY_CHANNEL, CODES, 13, None),
    "an axis before opset 13": (BY_CHANNEL, CODES, 11, None),
    "axes as an attribute": ([node("Unsqueeze", "x", "y", axes=[0])], {}, 11, None),
    "the same under a later number": ([node("Unsqueeze", "x", "y", axes=[0])], {}, 13, None),
    "float16 weights on float values": ([node("Add", "x,w", "y")], {"w": ONES.astype(np.float16)}, 17, None),
    "behind a cast": (CAST, {"w": ONES.astype(np.float16)}, 17, None),
    "a weight that is listed as a float input": (CAST, {"w": ONES.astype(np.float16)}, 17, declared("input", "w", 1)),
    "a weight with a stale description": (CAST, {"w": ONES.astype(np.float16)}, 17, declared("value_info", "w", 1)),
    "a result with a stale description": (CAST, {"w": ONES}, 17, declared("value_info", "wide", TensorProto.FLOAT16)),
    "an input with a stale description": (CAST, {"w": ONES}, 17, declared("value_info", "x", TensorProto.FLOAT16)),
    "an op of onnxruntime's own": ([node("LayerNormalization", "x,s", "y")], CODES, 13, None),
}


def written(path, nodes, constants, opset, change):
    write_model(path, nodes, {"x": [1, 4]}, constants, opset)
    if change:
        change((model := onnx.load(path)).graph)
        onnx.save(model, path)
    return path


def is_refused(path):
    try:
        onnxruntime.InferenceSession(path)
    except Exception as error:
        assert "ONNXRuntimeError" in str(error)
        return True
    return False


def test_ruyi_agrees_with_onnxruntime(tmp_path):
    paths = {name: written(tmp_path / f"{at}.onnx", *case) for at, (name, case) in enumerate(CASES.items())}
    ours = {name: any(one.cause == "invalid-onnx" for one in load_model(path).problems) for name, path in paths.items()}
    assert ours == {name: is_refused(path) for name, path in paths.items()}
    assert sum(ours.values()) == 5


@pytest.mark.parametrize(("opsets", "wanted"), [((13, 13), "sound"), ((13, 11), "inconclusive"), ((11, 11), "sound")])
def test_only_the_candidates_own_breach_counts(tmp_path, opsets, wanted):
    pair = (written(tmp_path / f"{at}.onnx", BY_CHANNEL, CODES, opset, None) for at, opset in enumerate(opsets))
    rows = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
    assert ruyi.compare(*pair, rows).verdict.status == wanted


def test_a_breach_outlasts_the_choice_of_open_sizes(tmp_path):
    pair = [write_model(tmp_path / f"{opset}.onnx", BY_CHANNEL, {"x": [1, "n", 4]}, CODES, opset) for opset in (13, 11)]
    rows = np.random.default_rng(0).normal(size=(8, 5, 4)).astype(np.float32)
    assert "onnxruntime will not load" in ruyi.compare(*pair, rows).verdict.summary
