"""Data sets, fixed batches and sequences, from the command line."""

import json
from dataclasses import replace

import numpy as np
import soundfile

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.results.records import Rows, json_pieces, plain
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.tiny import leaky


def printed(*arguments):
    result = ruyi(*arguments, "--json")
    assert result.status == 0, result
    return json.loads(result.out)


def test_a_classifier_with_a_batch_of_four_is_evaluated(tmp_path):
    builder = GraphBuilder()
    scores = builder.tensor("scores", (4, 6))
    builder.node("SOFTMAX", [builder.input("x", (4, 6))], [scores], beta=1.0)
    write_tflite(Model((builder.build([scores]),), "tflite"), tmp_path / "m.tflite")
    np.savez(tmp_path / "d.npz", x=5 * np.eye(6)[:5], y=[0, 1, 2, 3, 5])
    assert printed("eval", tmp_path / "m.tflite", "-i", tmp_path / "d.npz")["models"][0]["top1"] == 0.8


def test_a_detector_with_a_batch_of_four_finds_the_same_boxes(tmp_path):
    signs = copy_sample("signs", tmp_path)
    model, image = load_model(signs / "signs_float.tflite"), signs / "test" / "street_00.jpg"
    wider = (t if t.data is not None else replace(t, shape=(4, *t.shape[1:]), extras={}) for t in model.graph.tensors)
    write_tflite(model.with_graph(replace(model.graph, tensors=tuple(wider))), tmp_path / "four.tflite")
    flags = "-i", image, "--decoder", "yolo-v5", "--anchors", "16,18,22,24;30,32,42,46"
    one, four = (printed("detect", path, *flags)["detections"] for path in (model.path, tmp_path / "four.tflite"))
    assert one
    np.testing.assert_allclose([found["box"] for found in four], [found["box"] for found in one], atol=0.01)


def test_compare_reports_the_drift_and_how_the_sound_was_read(tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.full(3200, 0.25), 16000)
    models = leaky(tmp_path / "a.tflite", 1), leaky(tmp_path / "b.tflite", 0.99)
    result = printed("compare", *models, "-i", tmp_path / "hum.wav", "--state", "state_out=state")
    steps = np.arange(1, 21)
    error = steps - 100 * (1 - 0.99**steps)
    found = [step["result_error"] for step in result["drift"]["steps"]]
    np.testing.assert_allclose(found, error / np.sqrt(np.mean(steps**2)), atol=1e-5)
    assert "'y'" in result["verdict"]["summary"]
    assert any("frames of 160" in problem["message"] for problem in result["problems"])
    assert "drift" not in printed("compare", *models, "-i", tmp_path / "hum.wav", "--no-sequence")


def test_a_project_calibrates_on_its_sequence_and_again_when_the_hop_changes(tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.full(3200, 0.25), 16000)
    leaky(tmp_path / "a.tflite", 1)
    for hop, peak in ((160, 5), (320, 2.75)):
        text = f'[models]\nreference = "a.tflite"\n[inputs]\nhop = {hop}\n[mapper]\ncalibration = "hum.wav"\n'
        (tmp_path / "ruyi.toml").write_text(text, encoding="utf-8")
        printed("compare", tmp_path)
        (built,) = (tmp_path / "build").glob("*.tflite")
        state = load_model(built).outputs[1]
        np.testing.assert_allclose(state.to_real(np.int8([127])), peak, atol=0.26)


def test_json_in_pieces_is_the_whole():
    content = {"a": [{"sqnr_db": np.inf, "counts": Rows(lambda: iter([[1, 0], [0, 2]]))}, {}], "名": [], 3: np.ones(2)}
    assert "".join(json_pieces(content)) == json.dumps(plain(content))
