"""Real runtimes as runners, against the same runtimes called directly."""

import os
import pickle
import re
from dataclasses import replace

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite, write_tflite
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.project import Project
from ruyi.engine.runners.catalogue import find_runtime, runner_names
from ruyi.engine.runners.choice import named_runner
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.onnx_models import node, write_model
from tests.helpers.oracles import assert_matches, random_inputs, run_litert, run_tflm
from tests.helpers.tiny import noise_for, two_branch_net
from tests.helpers.weighted_models import one_op, with_tensor

RANDOM = np.random.default_rng(0)


def runner(name, model):
    if name != "ruyi" and not find_runtime(name).is_installed:
        pytest.skip(f"needs {name}")
    return named_runner(name, model, "", 1, None, None)


def run(side, inputs):
    return side.run(Stimulus.from_inputs(side.model, inputs))


def small_onnx(path):
    nodes = [node("Conv", "x,w", "conv"), node("Relu", "conv", "relu"), node("Conv", "relu,w", "y")]
    write_model(path, nodes, {"x": (1, 3, 6, 7)}, {"w": RANDOM.normal(size=(3, 3, 2, 2)).astype(np.float32)})
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path)  # OpenCV needs the output's type.
    return path


@pytest.mark.parametrize("name", ["litert", "litert-reference", "tflite-micro"])
def test_a_tflite_runtime_gives_its_own_integers(name):
    path = corpus("modern/tflite/ocr_cls_int8.tflite" if name == "litert" else "tflite/person_detect.tflite")
    model = load_model(path)
    data, side, inputs = serialize_tflite(model), runner(name, model), random_inputs(model)
    if name == "litert-reference":  # LiteRT refuses this file as it is, and takes it once it has been written again.
        assert "litert-reference cannot run it" in str(side.obstacle)
        side = side.with_model(replace(model, path=None))
    kernels = "xnnpack" if name == "litert" else "reference"
    expected = run_tflm(data, inputs) if name == "tflite-micro" else run_litert(data, inputs, kernels=kernels)
    trace = run(side, inputs)
    for index, array in expected.items():
        assert_matches(trace[index].array, array)
    assert trace.arrays.keys() >= model.graph.producers.keys()
    assert not side.run_problems


def test_inner_tensors_come_back_in_our_layout(tmp_path):
    model = load_model(small_onnx(tmp_path / "模型.onnx"))
    side, inputs = runner("onnxruntime", model), random_inputs(model)
    ours, theirs = run(side.simulation, inputs), run(side, inputs)
    assert set(theirs) == set(ours) >= {"conv", "relu", "y"}
    for name in ours:
        assert_matches(theirs[name].array, ours[name].array)
    assert pickle.loads(pickle.dumps(replace(side))).name == "onnxruntime"


def test_a_changed_model_runs_and_not_its_file(tmp_path):
    write_tflite(two_branch_net(), tmp_path / "net.tflite")
    model = load_model(tmp_path / "net.tflite")
    weights = model.graph.tensors[model.graph.nodes[0].inputs[1]]
    side = runner("litert", with_tensor(model, weights.name, data=-weights.data))
    inputs = [noise_for(model)]
    assert_matches(run(side, inputs).outputs[0].array, run(side.simulation, inputs).outputs[0].array)


def test_a_model_that_was_quantized_in_memory_runs_and_not_its_source(tmp_path):
    samples = RANDOM.random((4, 3, 6, 7), np.float32)
    model = ruyi.quantize(small_onnx(tmp_path / "a.onnx"), samples, target="onnx-int8").model
    side = runner("onnxruntime", model)
    theirs, ours = (run(each, [samples[:1]]) for each in (side, side.simulation))
    np.testing.assert_allclose(theirs["y"].real, ours["y"].real, atol=1e-5)
    assert theirs["relu"].raw.dtype.kind in "iu"


def test_the_outputs_are_those_of_an_untouched_onnxruntime():
    onnxruntime = pytest.importorskip("onnxruntime")
    path = corpus("modern/ocr_rec_320_qdq.onnx")
    model = load_model(path, input_shapes={"x": (1, 3, 48, 320)})
    side, inputs = runner("onnxruntime", model), random_inputs(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    [expected] = onnxruntime.InferenceSession(path, options).run(None, {"x": inputs[0]})
    trace = run(side, inputs)
    np.testing.assert_array_equal(trace.outputs[0].raw, expected)
    shown = [index for index in model.graph.producers if not model.graph.tensors[index].internal]
    assert all(trace[index].array.shape == model.graph.tensors[index].shape for index in shown)


def test_a_model_with_an_op_that_we_lack_points_to_a_runtime_and_runs_there(tmp_path):
    builder = GraphBuilder()
    write_tflite(one_op(builder, "MATRIX_DIAG", [builder.input("x", (1, 3))], (1, 3, 3), "f4"), tmp_path / "a.tflite")
    np.save(tmp_path / "x.npy", np.array([[1, 2, 3]], np.float32))
    project = Project(reference=tmp_path / "a.tflite", candidate=tmp_path / "a.tflite", samples=(tmp_path / "x.npy",))
    with pytest.raises(RuyiError, match=r"(?s)MATRIX_DIAG.*--runner litert"):
        Session.open(project).compare_all()
    pytest.importorskip("ai_edge_litert")
    session = Session.open(replace(project, reference_runner="litert", candidate_runner="litert-reference"))
    np.testing.assert_array_equal(session.run().candidate.outputs[0].raw, [np.diag([1, 2, 3])])
    assert session.compare_all().layers[-1].cumulative.max_abs_error == 0
    assert {problem.severity for problem in session.problems} == {"note"}


def test_a_device_s_op_points_to_no_runtime():
    assert "runner" not in runner("ruyi", load_model(corpus("tflite/person_detect_vela.tflite"))).obstacle.cause


def test_a_runtime_does_not_run_at_guessed_sizes():
    project = Project(reference=corpus("modern/silero_vad.onnx"), reference_runner="onnxruntime")
    assert "open sizes" in str(Session.open(project).reference.obstacle)


def test_a_runner_that_does_not_fit_says_what_to_do(tmp_path, monkeypatch):
    model = load_model(small_onnx(tmp_path / "a.onnx"))
    with pytest.raises(RuyiError, match=r"no runner 'ort'.*onnxruntime"):
        named_runner("ort", model, "", 1, None, None)
    assert "Choose the runner onnxruntime" in str(named_runner("litert", model, "", 1, None, None).obstacle)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert 'pip install ".[runtimes]"' in str(named_runner("onnxruntime", model, "", 1, None, None).obstacle)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with the manual's entry point where this process and its children find it."""
    page = (ROOT / "docs" / "runtimes.md").read_text(encoding="utf-8")
    group, name, target = re.search(r'entry-points\."(.+)"\]\n(\w+) = "(.+)"', page).groups()
    (about := tmp_path / "opencv_runner-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: opencv-runner\nVersion: 1\n", encoding="utf-8")
    (about / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    example = re.search(r"```python\n(import cv2.*?)```", page, re.DOTALL)[1]
    return lambda source=example: (tmp_path / "opencv_runner.py").write_text(source, encoding="utf-8")


def test_the_manual_s_runner(install, tmp_path):
    install()
    assert "opencv" in runner_names()
    np.save(tmp_path / "x.npy", RANDOM.random((3, 3, 6, 7), np.float32))
    project = Project(reference=small_onnx(tmp_path / "a.onnx"), samples=(tmp_path / "x.npy",))
    comparison = Session.open(replace(project, candidate_runner="opencv")).compare_all()
    assert (comparison.samples, [layer.name for layer in comparison.layers]) == (3, ["x", "y"])
    assert comparison.layers[-1].cumulative.max_abs_error < 1e-4


def test_a_kernel_that_only_the_runtime_gets_wrong_is_located(install, tmp_path):
    install(
        "import ruyi\n"
        "def open_model(path):\n"
        "    interpreter = ruyi.Interpreter(ruyi.load(path))\n"
        "    def run(inputs):\n"
        "        interpreter.assign('left', interpreter.run(*inputs)['left'].raw // 4)\n"
        "        return {name: blob.raw for name, blob in interpreter.resume().items()}\n"
        "    return run\n"
    )
    model = two_branch_net()
    samples = noise_for(model, count=4)
    quantized = ruyi.quantize(model, samples).model
    result = ruyi.compare(model, quantized, samples, candidate_runner="opencv")
    assert (result.first_departure, result.verdict.status == "sound") == ("left", False)
    assert [layer.name for layer in result.layers if layer.verdict != "ok"] == ["left"]
    finding = ruyi.diagnose(model, quantized, samples, candidate_runner="opencv", effects=False).findings[0]
    assert (finding.cause, finding.layer) == ("target-kernel", "left")


def test_an_abort_is_an_error_with_its_last_words_and_the_next_sample_runs(install, tmp_path):
    install(
        "import os\n"
        "def open_model(path):\n"
        "    def run(inputs):\n"
        "        if inputs[0].min() < 0:\n"
        "            os.write(2, b'the arena is too small')\n"
        "            os.abort()\n"
        "        return {'y': inputs[0][..., 2:, 2:]} if inputs[0].any() else {}\n"
        "    return run\n"
    )
    side = runner("opencv", load_model(small_onnx(tmp_path / "a.onnx")))
    ones = np.ones((1, 3, 6, 7), np.float32)
    with pytest.raises(RuyiError, match=r"a\.onnx: opencv cannot run it: it .*the arena is too small"):
        run(side, [-ones])
    assert run(side, [ones])["y"].shape == (1, 3, 4, 5)
    with pytest.raises(RuyiError, match="gave no output 'y'"):
        run(side, [0 * ones])


def test_a_run_that_changes_when_it_is_tapped_is_reported(tmp_path):
    """onnxruntime merges two quantizers in a row, and so loses the coarse one, unless what lies between is wanted."""
    nodes = [
        node("QuantizeLinear", "x,coarse,zero", "q1"),
        node("DequantizeLinear", "q1,coarse,zero", "between"),
        node("QuantizeLinear", "between,fine,zero", "q2"),
        node("DequantizeLinear", "q2,fine,zero", "real"),
        node("Neg", "real", "y"),
    ]
    constants = {"coarse": np.float32(0.5), "fine": np.float32(0.01), "zero": np.uint8(0)}
    model = load_model(write_model(tmp_path / "a.onnx", nodes, {"x": (1, 50)}, constants))
    side = runner("onnxruntime", model)
    run(side.fresh(), random_inputs(model))
    assert [problem.cause for problem in side.run_problems] == ["tapped-run"]
