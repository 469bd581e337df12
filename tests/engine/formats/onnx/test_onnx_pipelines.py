"""A scaler and a network as scikit-learn's exporter writes them, against onnxruntime."""

import numpy as np
import pytest
from onnx import TensorProto

import ruyi
from tests.helpers.onnx_models import assert_every_tensor_matches, node, quantized_by_onnxruntime, write_model

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(50, 10, (120, 6)).astype(np.float32)
CONSTANTS = {"w": RANDOM.normal(0, 1, (6, 3)).astype("f4"), "classes": np.int32([3, 7, 9]), "flat": np.int64([-1])}
ML = {"domain": "ai.onnx.ml"}


def pipeline(path, zipped):
    nodes = [
        node("Scaler", "x", "scaled", offset=ROWS.mean(0).tolist(), scale=(1 / ROWS.std(0)).tolist(), **ML),
        node("MatMul", "scaled,w", "logits"),
        node("Softmax", "logits", "chances"),
        node("ArgMax", "chances", "best", axis=1),
        node("ArrayFeatureExtractor", "classes,best", "numbers", **ML),
        node("Reshape", "numbers,flat", "listed"),
        node("Cast", "listed", "label", to=TensorProto.INT64),
        node("ZipMap", "chances", "scores", classlabels_int64s=[3, 7, 9], **ML) if zipped else None,
    ]
    outputs = ["label", "scores" if zipped else "chances"]
    return write_model(path, list(filter(None, nodes)), {"x": [1, 6]}, CONSTANTS, outputs=outputs)


def test_every_tensor_is_onnxruntimes(tmp_path):
    assert_every_tensor_matches(pipeline(tmp_path / "net.onnx", zipped=False), {"x": ROWS[:1]})


def test_chosen_columns_are_onnxruntimes(tmp_path):
    nodes = [node("ArrayFeatureExtractor", "x,columns", "y", **ML)]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [2, 6]}, {"columns": np.int64([4, 0, 1])})
    assert_every_tensor_matches(path, {"x": ROWS[:2]})


@pytest.mark.parametrize("zipped", [False, True])
def test_it_is_judged_as_a_classifier_and_can_be_mapped(tmp_path, zipped):
    source = pipeline(tmp_path / "net.onnx", zipped)
    feeds = ({"x": row[None]} for row in ROWS)
    theirs = quantized_by_onnxruntime(source, tmp_path / "theirs.onnx", feeds, op_types_to_quantize=["MatMul"])
    ours = ruyi.quantize(source, ROWS, target="onnx-int8", output=tmp_path / "ours.onnx").path
    for candidate in (theirs, ours):
        verdict = ruyi.compare(source, candidate, ROWS, candidate_runner="onnxruntime").verdict
        assert (verdict.task, verdict.status) == ("classes", "sound")


def test_the_labels_count_beside_their_chances(tmp_path, monkeypatch):
    source = pipeline(tmp_path / "net.onnx", zipped=False)
    monkeypatch.setitem(CONSTANTS, "classes", np.int32([7, 3, 9]))
    assert ruyi.compare(source, pipeline(tmp_path / "other.onnx", zipped=False), ROWS).verdict.status == "broken"


def test_keys_in_another_order_are_read_as_onnxruntime_reads_them(tmp_path):
    def zipped(name, keys):
        nodes = [node("Softmax", "x", "chances"), node("ZipMap", "chances", "y", classlabels_int64s=keys, **ML)]
        return write_model(tmp_path / name, nodes, {"x": [1, 6]})

    plain, other = zipped("a.onnx", [0, 1, 2, 3, 4, 5]), zipped("b.onnx", [3, 4, 5, 1, 2, 0])
    assert ruyi.compare(other, other, ROWS, candidate_runner="onnxruntime").verdict.status == "sound"
    assert ruyi.compare(plain, other, ROWS).verdict.status == "broken"
