"""Failures that users have reported in public, each held to the runtime that shows it."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.formats.inputs import ImageOptions, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.graph import GraphBuilder, Model
from tests.helpers import edgetpu, faults, transformer
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import random_inputs, run_litert, run_tflm
from tests.helpers.tiny import noise_for, two_branch_net


def mapped(model, samples, folder):
    paths = [folder / name for name in ("float.tflite", "int8.tflite", "x.npy")]
    write_tflite(model, paths[0])
    np.save(paths[2], samples)
    assert ruyi("map", paths[0], "--calibration", paths[2], "-o", paths[1], "--no-keep-wider").status == 0
    return paths


def litert_output(path, real):
    model = load_model(path)
    codes = run_litert(path.read_bytes(), [model.inputs[0].from_real(real)])[model.graph.outputs[0]]
    return model.outputs[0].to_real(codes)


def dump_of(path, arrays, inputs, folder):
    folder.mkdir()
    for index, array in (arrays | dict(zip(load_model(path).graph.inputs, inputs, strict=True))).items():
        np.save(folder / f"tensor_{index}.npy", array)
    return folder


def test_scores_that_collapse_beside_boxes(tmp_path):
    builder = GraphBuilder()
    logits = builder.input("logits", (1, 4, 50))
    boxes, scores = (builder.tensor(name, (1, 4, 50)) for name in ("boxes", "scores"))
    joined = builder.tensor("joined", (1, 8, 50))
    builder.node("MUL", [logits, builder.constant("pixels", np.float32([40]))], [boxes])
    builder.node("LOGISTIC", [logits], [scores])
    builder.node("CONCATENATION", [boxes, scores], [joined], axis=1)
    samples = np.random.default_rng(0).uniform(-4, 4, (8, 4, 50)).astype(np.float32)
    reference, candidate, inputs = mapped(Model((builder.build([joined]),), "tflite"), samples, tmp_path)
    assert np.unique(litert_output(candidate, samples[:1])[0, 4:]).size == 2
    for arguments in ([candidate], [reference, candidate, "--input", inputs]):
        assert faults.alarms(*arguments) == [("shared-scale", "joined")]
    assert "its input 'scores'" in faults.findings(candidate)[0]["evidence"]["summary"]


def test_biases_at_the_int32_limit_are_repaired_so_that_litert_finds_the_person(tmp_path):
    reference, candidate = (corpus(f"tflite/swift_yolo_person_{kind}.tflite") for kind in ("float", "int8"))
    image, repaired = corpus("tflite/inputs/grace_hopper.bmp"), tmp_path / "repaired.tflite"
    assert faults.findings(candidate)[0]["cause"] == "bias-overflow"
    first = faults.findings(reference, candidate, "--input", image, "--repair", repaired)[0]
    assert (first["cause"], first["severity"], first["confirmation"]["helped"]) == ("bias-overflow", "error", True)
    model = load_model(reference)
    (real,) = open_samples(image, [model]).read(0).inputs(model)
    # Each row is x, y, width, height, objectness and the class's score, the last two in percent.
    wanted, before, after = (litert_output(path, real)[0] for path in (reference, candidate, repaired))
    wanted_scores, scores_before, scores_after = (rows[:, 4] * rows[:, 5] / 1e4 for rows in (wanted, before, after))
    person = wanted_scores.argmax()
    assert before[person, 5] == 0 and scores_before.max() < 0.25
    assert scores_after[person] == pytest.approx(wanted_scores[person], abs=0.1) and scores_after[person] > 0.5
    assert after[scores_after.argmax(), :4] == pytest.approx(wanted[person, :4], abs=8)
    assert faults.alarms(reference, repaired, "--input", image) == []
    assert faults.alarms(repaired) == []


@pytest.mark.parametrize(
    ("name", "profile", "run", "answer"),
    [
        pytest.param("ad01_int8", "litert", run_tflm, "tflm", id="desktop against micro"),
        pytest.param(
            "resnet8_int8",
            "tflm",
            lambda *given: run_litert(*given, kernels="optimized"),
            "litert-optimized",
            id="reference against optimized",
        ),
    ],
)
def test_runtimes_that_differ_by_one_step(name, profile, run, answer, tmp_path):
    path = corpus(f"tflite/{name}.tflite")
    inputs = random_inputs(load_model(path))
    dump = dump_of(path, run(path.read_bytes(), inputs), inputs, tmp_path / "dump")
    (finding,) = faults.findings(path, dump, "--profile", profile)
    assert (finding["cause"], finding["severity"], finding["evidence"]["most_steps"]) == ("rounding", "note", 1)
    assert f"the {answer} profile" in finding["fix"]


def test_an_axis_that_only_micro_accepts(tmp_path):
    path, repaired = corpus("tflite/person_detect.tflite"), tmp_path / "repaired.tflite"
    inputs, model = random_inputs(load_model(path)), load_model(path)
    with pytest.raises(ValueError, match="quantized_dimension"):
        run_litert(path.read_bytes(), inputs)
    (finding,) = faults.findings(path, "--repair", repaired)
    assert finding["cause"] == "invalid-quantization" and "axis" in finding["evidence"]["summary"]
    output = model.graph.outputs[0]
    np.testing.assert_array_equal(*(run_tflm(file.read_bytes(), inputs)[output] for file in (path, repaired)))
    assert run_litert(repaired.read_bytes(), inputs)[output].shape == (1, 2)
    assert faults.findings(repaired) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("kws_dynrange", ["CONV_2D is hybrid"]),
        ("mobilenet_v1_025_224_uint8", ["no uint8 kernel", "Hybrid models are not supported"]),
        ("blazeface_full_sparse_fp16", ["DENSIFY does not exist in TFLite Micro, in any version", "DEQUANTIZE"]),
    ],
)
def test_hybrid_layers_and_every_op_that_micro_lacks(name, words):
    path = corpus(f"tflite/{name}.tflite")
    found = faults.findings(path)
    assert {finding["cause"] for finding in found} == {"unsupported-op"}
    assert all(word in " ".join(finding["evidence"]["summary"] for finding in found) for word in words)
    assert faults.findings(path, "--profile", "litert") == []


def test_an_arena_of_the_size_that_micro_reports():
    path = corpus("tflite/hello_world_int8.tflite")
    (finding,) = faults.findings(path, "--arena-size", 1504)
    advised = int(finding["fix"].split()[2].replace(",", ""))
    assert finding["cause"] == "arena-size" and faults.findings(path, "--arena-size", advised) == []
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=advised).invoke()
    assert advised < 2048


def test_a_bias_scale_that_is_five_times_the_product(tmp_path):
    net, repaired = two_branch_net(), tmp_path / "repaired.tflite"
    samples = noise_for(net, count=8)
    _, candidate, _ = mapped(net, samples, tmp_path)
    model, sound = load_model(candidate), litert_output(candidate, samples[:1])
    bias = model.graph.nodes[0].inputs[2]
    coarse = faults.rescaled(model, bias, 5)
    write_tflite(faults.with_tensors(coarse, {bias: {"data": model.graph.tensors[bias].data // 5}}), candidate)
    (finding,) = faults.findings(candidate, "--repair", repaired)
    assert (finding["cause"], finding["layer"]) == ("bias-scale", "stem")
    assert finding["evidence"]["ratio"] == pytest.approx(5)
    before, after = (np.abs(litert_output(path, samples[:1]) - sound).mean() for path in (candidate, repaired))
    assert after < before / 10


def test_work_that_a_compiled_model_leaves_to_the_cpu(tmp_path):
    model, path = edgetpu.compiled_model(), tmp_path / "compiled.tflite"
    write_tflite(model, path)
    (finding,) = faults.findings(path)
    assert (finding["cause"], finding["severity"], finding["layer"]) == ("cpu-fallback", "warning", "best")
    assert finding["picture"]["labels"] == ["QUANTIZE", "ARG_MAX"]
    node = model.graph.nodes[1]
    write_tflite(model.with_graph(replace(model.graph, nodes=(node,), inputs=node.inputs, outputs=node.outputs)), path)
    assert faults.findings(path) == []


def test_real_compiled_models():
    (finding,) = faults.findings(corpus("edgetpu/deeplabv3_mnv2_dm05_pascal_quant_edgetpu.tflite"))
    assert (finding["cause"], finding["evidence"]["cpu_ops"]) == ("cpu-fallback", 8)
    assert "2 CONV_2D" in finding["evidence"]["summary"]
    twins = [corpus(f"edgetpu/mobilenet_v1_0.25_128_quant{end}.tflite") for end in ("", "_edgetpu")]
    assert faults.alarms(*twins, "--input", corpus("tflite/inputs/grace_hopper.bmp")) == []


def without_vnni():
    """What to put before a command so that it meets AVX2 but no VNNI."""
    if sys.platform != "linux" or "avx2" not in (features := Path("/proc/cpuinfo").read_text(encoding="utf-8")):
        pytest.skip("needs Linux and AVX2")
    if "vnni" not in features:
        return []
    if not shutil.which("valgrind"):
        pytest.skip("needs valgrind, to stand for a processor without VNNI")
    return ["valgrind", "-q", "--tool=none"]


def test_onnxruntime_saturates_on_an_x86_without_vnni(tmp_path):
    pytest.importorskip("onnxruntime")
    launcher = without_vnni()
    reference, candidate = (corpus(f"onnx/fastestdet{end}.onnx") for end in ("", "_int8_qdq"))
    arguments = "--input", corpus("images/photos/astronaut.png"), "--order", "bgr", "--scale", "1/255"
    arguments += "--resize", "stretch"
    model, options = load_model(reference), ImageOptions("bgr", (0,), (1 / 255,), "stretch")
    np.save(tmp_path / "x.npy", open_samples(arguments[1], [model], options).read(0).inputs(model)[0])
    script = ROOT / "tests" / "helpers" / "onnxruntime_dump.py"
    command = [sys.executable, script, candidate, tmp_path / "x.npy", tmp_path / "dump"]
    subprocess.run([*launcher, *command], check=True, timeout=900)
    assert faults.alarms(reference, candidate, *arguments) == []
    first, *others = faults.findings(candidate, tmp_path / "dump", *arguments)
    assert first["cause"] == "target-kernel" and "VNNI" in first["fix"]
    assert {other["severity"] for other in others} == {"note"}


PLAIN_RUN = """
import sys, numpy, onnxruntime
model, folder = sys.argv[1:]
numpy.save(f"{folder}/y.npy", onnxruntime.InferenceSession(model).run(None, {"x": numpy.load(f"{folder}/x.npy")})[0])
"""


def test_a_dynamically_quantized_product_saturates_there_too_and_is_named_as_a_whole(tmp_path):
    launcher, random = without_vnni(), np.random.default_rng(0)
    weights = {"w": random.uniform(-1, 1, (64, 64)).astype(np.float32)}
    source = write_model(tmp_path / "net.onnx", [node("MatMul", "x,w", "y")], {"x": [1, 20, 64]}, weights)
    model = transformer.dynamic(source, tmp_path / "int8.onnx")
    (dump := tmp_path / "dump").mkdir()
    np.save(dump / "x.npy", x := random.uniform(size=(1, 20, 64)).astype(np.float32))
    np.save(dump / "y.npy", run_onnxruntime(model, {"x": x})["y"])
    assert faults.alarms(model, dump) == []
    subprocess.run([*launcher, sys.executable, "-c", PLAIN_RUN, model, dump], check=True, timeout=900)
    (found,) = faults.findings(model, dump)
    assert found["cause"] == "target-kernel" and "VNNI" in found["fix"]
    assert "DynamicQuantizeMatMul" in found["explanation"]
    assert "target-kernel at MatMul:y_quant\n" in ruyi("diagnose", model, dump).out


def test_an_input_is_called_missing_only_from_a_dump_that_lacks_it(tmp_path):
    random = np.random.default_rng(0)
    x, w = (random.normal(size=shape).astype(np.float32) for shape in ((20, 64), (64, 64)))
    model = write_model(tmp_path / "net.onnx", [node("MatMul", "x,w", "y")], {"x": [20, 64]}, {"w": w})
    (dump := tmp_path / "dump").mkdir()
    np.save(dump / "y.npy", x @ w + random.normal(0, 4, x.shape).astype(np.float32))

    def said(*arguments):
        return "".join(ruyi(command, model, dump, *arguments, "--json").out for command in ("compare", "diagnose"))

    np.save(tmp_path / "x.npy", x)
    assert "did not dump" in (without := said("--input", tmp_path / "x.npy")) and "lacks the input" in without
    np.save(dump / "x.npy", x)
    for words in (said(), said("--input", tmp_path / "x.npy")):
        assert "target-kernel" in words and "did not dump" not in words and "lacks the input" not in words
