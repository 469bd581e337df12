"""`export recipe`. onnxruntime runs its recipe; the others are held against files that their tools wrote."""

import ast
import json
import re
import runpy

import numpy as np
import onnx
import pytest
import yaml

import ruyi as api
from tests.helpers import qdq
from tests.helpers.commands import ruyi
from tests.helpers.corpus import corpus

TAIL = {"cells", "boxes", "scores", "y"}


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return qdq.detector(tmp_path_factory.mktemp("recipes"))


def mapped(detector, path, **options):
    model, samples = detector
    api.save(api.quantize(model, samples.samples[0].path, **{"target": "onnx-int8", **options}), path)
    return path


@pytest.fixture(scope="module")
def plain(detector):
    return mapped(detector, detector[0].path.with_name("plain.onnx"))


def recipe(source, tool, path, *arguments):
    return ruyi("export", "recipe", source, "--for", tool, "-o", path, "--json", *arguments)


def reader(samples):
    class Reader:
        rows = iter(np.load(samples.samples[0].path))

        def get_next(self):
            return next(({"x": row[None]} for row in self.rows), None)

    return Reader()


def quantizers(path):
    """By the name of the tensor."""
    known = qdq.constants(path)
    nodes = (node for node in onnx.load(path).graph.node if node.op_type == "QuantizeLinear")
    first = (node for node in nodes if "DequantizeLinear" not in node.input[0])
    return {node.input[0]: (float(known[node.input[1]]), known[node.input[2]]) for node in first}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"activations": "signed", "power_of_two": True},
        {"activations": "symmetric", "layer": {"Conv:c2": "int16", "Conv:c3": "float"}},
        {"target": "tflite-int8"},
    ],
    ids=str,
)
def test_onnxruntime_makes_the_same_decisions(detector, tmp_path, options):
    quantization = pytest.importorskip("onnxruntime.quantization")
    model, samples = detector
    ours = mapped(detector, tmp_path / ("ours.tflite" if "target" in options else "ours.onnx"), **options)
    done = recipe(model.path, "onnxruntime", tmp_path / "配方.py", "--candidate", ours).json
    assert done["run_in_tool"] and done["wider"].items() >= options.get("layer", {}).items()
    runpy.run_path(done["output"])["quantize"](model.path, theirs := tmp_path / "theirs.onnx", reader(samples))
    quantization.quantize_static(model.path, plain := tmp_path / "plain.onnx", reader(samples))

    def scores(path):
        return qdq.decibels(qdq.results(model.path, samples)[:, 4:], qdq.results(path, samples)[:, 4:])

    assert scores(plain) < 10 < 20 < scores(theirs)
    if "target" not in options:
        assert scores(theirs) == pytest.approx(scores(ours), abs=1)
        expected, made = quantizers(ours), quantizers(theirs)
        assert len(expected) >= 6 and {name: made[name] for name in expected} == expected
        assert all(made[name][1].dtype == expected[name][1].dtype for name in expected)


def test_an_old_opset_with_nameless_nodes(tmp_path):
    pytest.importorskip("onnxruntime")
    model, samples = qdq.detector(tmp_path, opset=11)
    proto = onnx.load(model.path)
    for node in proto.graph.node:
        node.name = ""
    onnx.save(proto, model.path)
    done = recipe(model.path, "onnxruntime", tmp_path / "r.py", "--calibration", samples.samples[0].path).json
    runpy.run_path(done["output"])["quantize"](model.path, theirs := tmp_path / "theirs.onnx", reader(samples))
    assert {"x", "silu"} <= quantizers(theirs).keys() and not TAIL & quantizers(theirs).keys()
    esp = recipe(model.path, "esp-ppq", tmp_path / "e.py", "--calibration", samples.samples[0].path).json
    assert not esp["wider"] and "not-widened" in {problem["cause"] for problem in esp["problems"]}


def test_an_npu_gets_the_tail_wider_but_not_the_activations(detector, tmp_path):
    model, ours = detector[0], mapped(detector, tmp_path / "ours.onnx", layer={"Conv:c2": "int16"})
    wider = {"c2": "int16", **dict.fromkeys(TAIL, "float16")}
    result = recipe(model.path, "qualcomm", tmp_path / "e.json", "--candidate", ours)
    assert {name.partition(":")[2]: word for name, word in result.json["wider"].items()} == wider
    assert not result.json["run_in_tool"] and "never been run" in result.err
    entries = json.loads((tmp_path / "e.json").read_text("utf-8"))["activation_encodings"]
    assert entries["y"] == [{"bitwidth": 16, "dtype": "float"}] and entries["c2"][0]["bitwidth"] == 16
    scale, zero_point = quantizers(ours)["silu"]
    assert (entries["silu"][0]["scale"], entries["silu"][0]["offset"]) == (
        scale,
        np.iinfo(zero_point.dtype).min - int(zero_point),
    )


@pytest.fixture(scope="module")
def mnist(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("mnist"), corpus("onnx/mnist_cntk.onnx")
    with np.load(next(corpus().rglob("t10k_first1000.npz"))) as archive:
        digits = archive["images"][:40, None].astype(np.float32)
    api.save(api.quantize(source, digits, target="tflite-int8", layer={"Convolution110": "int16"}), folder / "q.tflite")
    api.save(api.quantize(source, digits / 255, target="tflite-int8"), folder / "dim.tflite")
    return source, folder


def test_encodings_are_as_aimets(mnist, tmp_path):
    source, folder = mnist
    recipe(source, "qualcomm", tmp_path / "m.encodings", "--candidate", folder / "q.tflite")
    ours = json.loads((tmp_path / "m.encodings").read_text("utf-8"))
    theirs = json.loads(corpus("toolchains/qualcomm/mnist_0.6.1.encodings").read_text("utf-8"))
    assert ours["version"] == theirs["version"]
    assert ours["activation_encodings"]["Input3"] == theirs["activation_encodings"]["Input3"]
    for name, (expected,) in theirs["activation_encodings"].items():
        (entry,) = ours["activation_encodings"][name]
        assert entry.keys() == expected.keys() and entry["bitwidth"] == expected["bitwidth"]
        headroom = 2 if entry["bitwidth"] == 16 else 1.25  # Ruyi's 16-bit scales are powers of two.
        assert 0.75 < entry["max"] / expected["max"] < headroom


def test_rknn_gets_the_edit_that_worked_in_its_toolkit(mnist, tmp_path):
    (source, folder), cfg = mnist, corpus("toolchains/rknn/mnist_cntk.quantization.cfg")
    done = recipe(source, "rknn", tmp_path / "r.cfg", "--candidate", folder / "q.tflite", "--cfg", cfg).json
    files = tmp_path / "r.cfg", cfg, cfg.with_name("mnist_hybrid_int16.quantization.cfg")
    ours, before, worked = (yaml.safe_load(file.read_text("utf-8")) for file in files)
    wider = ours["custom_quantize_layers"]
    assert wider.items() >= worked["custom_quantize_layers"].items()
    assert wider.keys() <= worked["custom_quantize_layers"].keys() | {"Pooling160_Output_0"}
    new, old = ours["quantize_parameters"], before["quantize_parameters"]
    assert list(new) == list(old) and done["ranges"] >= 3
    assert {key for name in old for key in old[name] if new[name][key] != old[name][key]} == {"max"}
    assert new["Convolution28_Output_0"]["max"] == new["ReLU32_Output_0"]["max"] != old["ReLU32_Output_0"]["max"]
    other = recipe(source, "rknn", tmp_path / "r.cfg", "--candidate", folder / "dim.tflite", "--cfg", cfg).json
    assert not other["ranges"] and "other-calibration" in {problem["cause"] for problem in other["problems"]}


def test_esp_ppq_gets_the_convolution_and_its_relu(mnist, tmp_path):
    recipe(mnist[0], "esp-ppq", tmp_path / "e.py", "--candidate", mnist[1] / "q.tflite")
    statements = ast.parse((tmp_path / "e.py").read_text("utf-8")).body
    names = next(ast.literal_eval(found.value) for found in statements if isinstance(found, ast.Assign))
    assert {"Convolution110", "ReLU114"} <= set(names) and "Convolution28" not in names


def test_a_rule_of_ai_edge_quantizer_fits_one_op(tmp_path):
    source = api.load(corpus("tflite/resnet8_float.tflite"))
    nodes, pictures = source.graph.nodes, np.random.default_rng(0).uniform(0, 255, (4, 32, 32, 3)).astype(np.float32)
    layers = {nodes[1].name: "int16", nodes[4].name: "float"}
    api.save(api.quantize(source, pictures, layer=layers, keep_wider=False), tmp_path / "q.tflite")
    done = recipe(source.path, "ai-edge-quantizer", tmp_path / "r.json", "--candidate", tmp_path / "q.tflite").json
    rules, ranges = (json.loads((tmp_path / name).read_text("utf-8")) for name in ("r.json", "r.ranges.json"))

    def bits(node):
        fitting = [rule for rule in rules if rule["operation"] == "*" and re.search(rule["regex"], f"{node.name};")]
        return fitting[-1].get("op_config", {}).get("activation_tensor_config", {}).get("num_bits")

    assert done["wider"] == layers and [bits(node) for node in nodes[:6]] == [8, 16, 8, 8, None, 8]
    assert ranges[source.inputs[0].name]["max"] == [pytest.approx(255, abs=0.5)]
    assert "bias-overflow" not in {problem["cause"] for problem in done["problems"]}


def test_biases_that_ai_edge_quantizer_clips_are_named(tmp_path):
    source, candidate = (corpus(f"tflite/swift_yolo_person_{kind}.tflite") for kind in ("float", "int8"))
    assert "few of its layers" in recipe(source, "ai-edge-quantizer", tmp_path / "r.json", "--candidate", candidate).err
    pictures = np.random.default_rng(0).random((2, *api.load(source).inputs[0].shape[1:]), np.float32)
    api.quantize(source, pictures, keep_wider=False, output=tmp_path / "q.tflite")
    done = recipe(source, "ai-edge-quantizer", tmp_path / "r.json", "--candidate", tmp_path / "q.tflite").json
    assert "bias-overflow" in {problem["cause"] for problem in done["problems"]}


def test_the_users_cfg_is_not_overwritten(mnist, tmp_path):
    original, cfg = corpus("toolchains/rknn/mnist_cntk.quantization.cfg").read_bytes(), tmp_path / "m.cfg"
    cfg.write_bytes(original)
    result = recipe(mnist[0], "rknn", cfg, "--candidate", mnist[1] / "q.tflite", "--cfg", cfg)
    assert result.status == 2 and cfg.read_bytes() == original


@pytest.mark.parametrize(
    ("tool", "name", "cfg", "words"),
    [
        ("tensorrt", "r.py", None, "Give --for one of onnxruntime"),
        ("ai-edge-quantizer", "r.json", None, "is for a .tflite file"),
        ("onnxruntime", "r.onnx", None, "is a .py file"),
        ("rknn", "r.cfg", None, "--cfg"),
        ("rknn", "r.cfg", "a: [", "not valid YAML"),
        ("rknn", "r.cfg", "[mean] 1", "hybrid_quantization_step1"),
        ("rknn", "r.cfg", "quantize_parameters: {other: 1}", "few of its tensors"),
        ("rknn", "r.cfg", "custom_quantize_layers:\n  y:float16\nquantize_parameters: {y: 1}", "with the space"),
    ],
)
def test_what_cannot_be_written_says_why(detector, plain, tmp_path, tool, name, cfg, words):
    arguments = ["--candidate", plain]
    if cfg:
        (tmp_path / "given.cfg").write_text(cfg, "utf-8")
        arguments += ["--cfg", tmp_path / "given.cfg"]
    result = recipe(detector[0].path, tool, tmp_path / name, *arguments)
    assert result.status == 2 and words in " ".join(result.err.split()) and not list(tmp_path.glob("r.*"))


def test_a_ruined_candidate_is_not_passed_on_in_silence(detector, tmp_path):
    (model, samples), ours = detector, mapped(detector, tmp_path / "ours.onnx", keep_wider=False)
    done = recipe(model.path, "onnxruntime", tmp_path / "r.py", "--candidate", ours, "-i", samples.samples[0].path)
    assert "unsound-candidate" in {problem["cause"] for problem in done.json["problems"]}
    assert "--candidate" in recipe(ours, "onnxruntime", tmp_path / "r.py").err


@pytest.mark.parametrize("name", ["mnist_cntk.onnx", "ultraface_rfb320.onnx"])
def test_onnxruntime_runs_the_recipe_for_a_bias_of_one_row_and_for_nodes_with_no_names(tmp_path, name):
    pytest.importorskip("onnxruntime.quantization")
    source = corpus(f"onnx/{name}")
    given = api.load(source).inputs[0]
    np.save(tmp_path / "x.npy", rows := np.random.default_rng(0).random((4, *given.source_shape), np.float32))
    done = recipe(source, "onnxruntime", tmp_path / "recipe.py", "--calibration", tmp_path / "x.npy").json
    feeds = ({given.name: row} for row in rows)
    reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
    runpy.run_path(done["output"])["quantize"](source, tmp_path / "theirs.onnx", reader)
    assert api.load(tmp_path / "theirs.onnx").is_quantized
