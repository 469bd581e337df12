"""Gates that must not pass on copies, on NaN, on one of several outputs, or on a change that no rounding makes."""

import numpy as np
import pytest

from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)
ROWS, WEIGHTS = RANDOM.normal(0, 1, (120, 16)).astype(np.float32), RANDOM.normal(0, 1, (16, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", ROWS)


def model(name, last="Softmax", gain=1.0, before=()):
    nodes = [node("MatMul", "x,w", "sums"), *before, node(last, "given" if before else "sums", "y")]
    return write_model(name, nodes, {"x": [1, 16]}, {"w": WEIGHTS * np.float32(gain), "nan": np.float32(np.nan)})


def status(*arguments):
    return ruyi(*arguments, "--json").json["verdict"]["status"]


def test_copies_of_two_samples_are_two_samples():
    np.save("copies.npy", ROWS[:2].repeat(60, axis=0))
    assert status("map", model("a.onnx"), "--calibration", "x.npy", "-o", "b.tflite") == "sound"
    assert status("compare", "a.onnx", "b.tflite", "-i", "x.npy") == "sound"
    assert "only 2 of the 120 samples differ" in ruyi("compare", "a.onnx", "b.tflite", "-i", "copies.npy").out
    assert status("tune", "a.onnx", "--calibration", "copies.npy", "-o", "c.tflite") == "inconclusive"


def test_nan_is_not_the_first_class():
    np.save("y.npy", np.zeros(len(ROWS), int))
    spoilt = model("b.onnx", before=[node("Add", "sums,nan", "given")])
    found = ruyi("eval", model("a.onnx"), spoilt, "-i", "x.npy", "--truth", "y.npy", "--json").json
    assert found["models"][0]["top1"] > 0 == found["models"][1]["top1"] == found["models"][1]["top5"]


def test_agreement_does_not_speak_for_a_regression():
    pair = model("a.onnx", "Neg"), model("b.onnx", "Neg", gain=10)
    result = ruyi("eval", *pair, "-i", "x.npy", "--task", "signal", "--fail-below", "0.9")
    assert result.status == 1 and "100.00%" in result.out and "leaves out what is wrong" in result.err


@pytest.mark.parametrize(("gain", "wanted"), [(1.001, "sound"), (1.03, "inconclusive")])
def test_two_float_models_have_no_rounding_to_excuse_them(gain, wanted):
    assert status("compare", model("a.onnx", "Neg"), model("b.onnx", "Neg", gain), "-i", "x.npy") == wanted
