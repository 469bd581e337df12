"""One verdict, in every command."""

from dataclasses import replace

import numpy as np
import pytest

import ruyi as api
from ruyi.engine.formats.tflite.writer import write_tflite
from ruyi.engine.graph import GraphBuilder, Model
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus


def joined_model(factor=1.0):
    """Gives large values beside small ones, and a second output."""
    builder = GraphBuilder()
    x = builder.input("x", (1, 64))
    large, small, other = (builder.tensor(name, (1, 64)) for name in ("large", "small", "other"))
    builder.node("MUL", [x, builder.constant("gain", np.float32([300 * factor]))], [large])
    builder.node("TANH", [x], [small])
    builder.node("RELU", [x], [other])
    builder.node("CONCATENATION", [large, small], [joined := builder.tensor("joined", (1, 128))], axis=1)
    return Model((builder.build([joined, other]),), "tflite")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tflite(joined_model(), tmp_path / "float.tflite")
    write_tflite(joined_model(1.1), tmp_path / "off.tflite")
    np.save("x.npy", np.random.default_rng(0).normal(size=(8, 64)).astype(np.float32))
    return tmp_path


def test_commands_lead_with_the_same_sentence(files):
    mapped = ruyi("map", "float.tflite", "--calibration", "x.npy", "-o", "int8.tflite", "--fail-on", "degraded")
    pair = "float.tflite", "int8.tflite", "-i", "x.npy"
    compared, evaluated = ruyi("compare", *pair), ruyi("eval", *pair, "--fail-on", "degraded")
    (sentence,) = {result.out.splitlines()[0] for result in (mapped, compared, evaluated)}
    assert (sentence.partition(":")[0], mapped.status, evaluated.status) == ("Sound", 0, 0)


def test_a_loss_is_told_alike_in_json_and_the_report(files):
    pair = "float.tflite", "off.tflite", "-i", "x.npy", "--json"
    answer, evaluated = ruyi("compare", *pair, "--report", "r.html").json, ruyi("eval", *pair, "--fail-on", "degraded")
    assert answer["verdict"]["summary"] == "Degraded: part 1 of the output 'joined' has an SQNR of 20.0 dB on 8 samples"
    assert (evaluated.json["models"][1]["verdict"], evaluated.status) == (answer["verdict"], 1)
    assert "Degraded: part 1" in (files / "r.html").read_text(encoding="utf-8")
    assert answer["first_departure"] == "large"


@pytest.mark.parametrize(
    ("candidate", "gate", "status"), [("off", "degraded", 1), ("off", "broken", 0), ("float", "degraded", 0)]
)
def test_the_gate(files, candidate, gate, status):
    result = ruyi("compare", "float.tflite", f"{candidate}.tflite", "-i", "x.npy", "--fail-on", gate)
    assert (result.status, "No layer" in result.out) == (status, candidate == "float")


def test_outputs_in_another_order_are_broken(files):
    model = joined_model()
    swapped = model.with_graph(replace(model.graph, outputs=model.graph.outputs[::-1]))
    result = api.compare(model, swapped, "x.npy")
    assert result.verdict.summary == "Broken: the outputs are in another order: 'other' is output 0 and not 1"
    assert result.first_departure in {"joined", "other"}


def test_a_task_is_chosen_by_flag_or_project(files):
    (files / "mine.py").write_text("def agreement(reference, candidate):\n    return 0.5\n")
    pair = "compare", "float.tflite", "off.tflite", "-i", "x.npy", "--json", "--task"
    assert ruyi(*pair, "embedding").json["verdict"]["status"] == "sound"
    assert ruyi(*pair, "mine.py").json["verdict"]["value"] == 0.5
    assert [ruyi(*pair, name).status for name in ("boxes", "nonsense", "absent.py")] == [2, 2, 2]
    text = '[models]\nreference = "float.tflite"\ncandidate = "off.tflite"\ntask = "mine.py"\n'
    (files / "ruyi.toml").write_text(f'{text}[inputs]\nsamples = "x.npy"\n')
    refused = ruyi("compare", ".")
    assert (refused.status, "trust" in refused.err) == (2, True)
    assert ruyi("compare", ".", "--trust", "--json").json["verdict"]["task"] == "mine.py"


@pytest.mark.parametrize(
    ("reference", "candidate", "samples", "status"),
    [
        ("modern/yolov8n_320.onnx", "modern/yolov8n_320_qdq.onnx", 2, "broken"),
        ("tflite/vww_96_float.tflite", "tflite/vww_96_int8.tflite", 8, "sound"),
    ],
)
def test_the_layers_agree_with_the_verdict_on_published_pairs(reference, candidate, samples, status):
    photos = sorted(corpus("images/coco128/images/val2017").iterdir())[:samples]
    result = api.compare(corpus(reference), corpus(candidate), photos, scale=1 / 255)
    assert (result.verdict.status, result.first_departure is None) == (status, status == "sound")


@pytest.mark.parametrize(
    ("case", "reference", "candidate", "status"),
    [
        ("fp16-layernorm-pow", "float.onnx", "fp16.onnx", "broken"),
        ("conversion-softmax-axis", "source.onnx", "converted.tflite", "broken"),
        ("conversion-softmax-axis", "source.onnx", "control.tflite", "sound"),
        ("conversion-output-order", "source.onnx", "converted.tflite", "broken"),
        ("conversion-pixel-shuffle", "source.onnx", "control.tflite", "sound"),
    ],
)
def test_faults_that_no_layer_shows(case, reference, candidate, status):
    folder = corpus(f"../cases/diagnosis/{case}")
    assert api.compare(folder / reference, folder / candidate, folder / "samples.npy").verdict.status == status


def test_nan_does_not_agree_with_itself(files):
    builder = GraphBuilder()
    x, scaled, scores = builder.input("x", (1, 64)), builder.tensor("scaled", (1, 64)), builder.tensor("p", (1, 64))
    builder.node("MUL", [x, builder.constant("nan", np.float32([np.nan]))], [scaled])
    builder.node("SOFTMAX", [scaled], [scores], beta=1.0)
    write_tflite(Model((builder.build([scores]),), "tflite"), files / "nan.tflite")
    _, judged = api.evaluate(["nan.tflite", "nan.tflite"], "x.npy").models
    assert (judged.agreement, judged.verdict.status) == (0, "inconclusive")


def test_padded_tokens_are_left_out(files):
    def encoder(padding):
        builder = GraphBuilder()
        x = builder.input("x", (1, 4, 16))
        builder.input("attention_mask", (1, 4))
        offsets = builder.constant("offsets", np.float32([0, 0, 0, padding]).reshape(1, 4, 1))
        builder.node("ADD", [x, offsets], [output := builder.tensor("last_hidden_state", (1, 4, 16))])
        return Model((builder.build([output]),), "tflite")

    x = np.random.default_rng(0).normal(size=(4, 4, 16)).astype(np.float32)
    masks = [np.tile(np.float32([1, 1, 1, last]), (4, 1)) for last in (0, 1)]
    verdicts = [api.compare(encoder(0), encoder(9), {"x": x, "attention_mask": mask}).verdict for mask in masks]
    assert [(verdict.task, verdict.status) for verdict in verdicts] == [("embedding", "sound"), ("embedding", "broken")]


def test_a_model_cut_before_its_last_layer_is_finished_by_the_reference():
    model = next(corpus("caffe/yufacedetectnet_v1").glob("*.prototxt"))
    photos = [corpus("tflite/inputs/face.jpg"), corpus("tflite/inputs/grace_hopper.bmp")]
    verdict = api.compare(model, api.quantize(model, photos), photos).verdict
    assert (verdict.task, verdict.value is None) == ("boxes", False)


def difference(names=("a", "b"), shape=(1, 4, 16), dtype=np.float32):
    builder = GraphBuilder()
    inputs = {name: builder.input(name, (1, 64)) for name in names}
    builder.node("SUB", [inputs["a"], inputs["b"]], [apart := builder.tensor("apart", (1, 64))])
    builder.node("CAST", [apart], [cast := builder.tensor("cast", (1, 64), dtype)])
    builder.node("RESHAPE", [cast, builder.constant("to", np.int32(shape))], [y := builder.tensor("y", shape, dtype)])
    return Model((builder.build([y]),), "tflite")


@pytest.mark.parametrize(
    ("change", "clause"),
    [
        ({"names": ("b", "a")}, "the inputs are in another order: 'b' is input 0 and not 1"),
        ({"shape": (1, 16, 4)}, "the output 'y' is 1x16x4 and not 1x4x16"),
        ({"dtype": np.int32}, "the output 'y' is int32 without a scale"),
    ],
)
def test_another_interface_is_broken(change, clause):
    samples = {name: np.float32(np.arange(64)[None] * step) for name, step in (("a", 3), ("b", 1))}
    assert api.compare(difference(), difference(**change), samples).verdict.summary == f"Broken: {clause}"


def test_a_sound_simulation_does_not_clear_a_broken_board(files):
    np.save("one.npy", np.load("x.npy")[:1])
    write_tflite(joined_model(-1), files / "wrong.tflite")
    assert ruyi("run", "wrong.tflite", "-i", "one.npy", "--dump", "board").status == 0
    verdict = api.compare("float.tflite", "float.tflite", "one.npy", board="board").verdict
    assert (verdict.status, "board" in verdict.summary) == ("broken", True)
