"""The commands on the sample project and on loose files."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.kernels.boxes import iou
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import corpus
from tests.helpers.oracles import assert_matches, run_litert
from tests.helpers.tiny import noise_for, two_branch_net


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return copy_sample("signs", tmp_path_factory.mktemp("路标"))


@pytest.fixture
def tiny(tmp_path):
    model = two_branch_net()
    write_tflite(model, tmp_path / "net.tflite")
    np.save(tmp_path / "x.npy", noise_for(model, count=20))
    return tmp_path / "net.tflite", tmp_path / "x.npy"


def test_the_sample_compares_with_no_other_argument(signs):
    result = ruyi("compare", signs, "--json").json
    assert (result["samples"], result["unpaired"], result["first_departure"]) == (40, [], None)
    assert len(result["layers"]) > 15
    assert all(layer["cosine"] > 0.99 and layer["isolated_sqnr_db"] > 20 for layer in result["layers"])


def test_the_sample_really_detects_in_float_and_int8(signs):
    result = ruyi("detect", signs, "--json").json
    truth = json.loads((signs / "test" / "boxes.json").read_text(encoding="utf-8"))
    names = {image["id"]: image["file_name"] for image in truth["images"]}
    for side in ("detections", "reference_detections"):
        hits = 0
        for true in truth["annotations"]:
            x, y, width, height = true["bbox"]
            key = (names[true["image_id"]], true["category_id"])
            boxes = np.array([found["box"] for found in result[side] if (found["image"], found["class"]) == key])
            hits += bool(boxes.size and iou(np.array([[x, y, x + width, y + height]]), boxes).max() >= 0.5)
        assert min(hits / len(truth["annotations"]), hits / len(result[side])) >= 0.9


def test_detect_draws_on_the_original_image(signs, tmp_path):
    source = signs / "test" / "street_00.jpg"
    result = ruyi("detect", signs, "--input", source, "-o", tmp_path / "boxes.png")
    assert str(tmp_path / "boxes.png") in result.out
    assert 0 < (read_image(tmp_path / "boxes.png") != read_image(source)).any(axis=2).mean() < 0.3


def test_detect_reproduces_published_results():
    face = ruyi(
        "detect",
        corpus("tflite/swift_yolo_face_float.tflite"),
        "--input",
        corpus("tflite/inputs/grace_hopper.bmp"),
        "--json",
    )
    (found,) = face.json["detections"]
    x0, y0, x1, y1 = np.array(found["box"]) / ((512, 600) * 2) * 192
    np.testing.assert_allclose(
        [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0, found["score"] * 100], [99, 74, 65, 62, 86], atol=1
    )
    pets = ruyi(
        "detect", corpus("tflite/ssd_mobilenet_v1_coco_uint8_postprocess.tflite"), "--json",
        "--input", corpus("tflite/inputs/cats_and_dogs.jpg"),
    )  # fmt: skip
    assert [found["label"] for found in pets.json["detections"][:4]] == ["cat", "cat", "cat", "dog"]


def test_run_gives_what_litert_gives(tiny):
    model, inputs = tiny
    outputs = ruyi("run", model, "--input", inputs, "--json").json["outputs"]
    expected = run_litert(model.read_bytes(), [np.load(inputs)[19:]])
    assert_matches(np.array(outputs[19]["values"], np.float32), expected[max(expected)])


def test_map_then_compare_gates_on_cosine(tiny, tmp_path):
    model, inputs = tiny
    mapped = ruyi("map", model, "--calibration", inputs, "-o", tmp_path / "int8.tflite", "--json").json["output"]
    assert ruyi("info", mapped, "--json").json["inputs"][0]["dtype"] == "int8"
    assert ruyi("compare", model, mapped, "--input", inputs, "--fail-below", 0.99).status == 0
    assert ruyi("compare", model, mapped, "--input", inputs, "--fail-below", 0.9999999).status == 1
    assert ruyi("map", model, "--calibration", inputs, "-o", model).status == 2


def test_a_dump_stands_for_either_side(tiny, tmp_path):
    model, inputs = tiny
    np.save(inputs, np.load(inputs)[:1])
    assert ruyi("run", model, "--input", inputs, "--dump", tmp_path / "dump").status == 0
    for sides in ((model, tmp_path / "dump"), (tmp_path / "dump", model), (tmp_path / "dump", tmp_path / "dump")):
        layers = ruyi("compare", *sides, "--json").json["layers"]
        assert [layer["max_abs_error"] for layer in layers] == [0] * 6


def test_two_profiles_of_one_model_compare():
    arguments = (
        "compare",
        corpus("tflite/ad01_int8.tflite"),
        "--input",
        corpus("tflite/inputs/ad01_quant_normal_0.dat"),
    )
    layers = ruyi(*arguments, "--reference-profile", "litert", "--candidate-profile", "tflm", "--json").json["layers"]
    assert layers[0]["max_abs_error"] == 0 < layers[-1]["max_abs_error"]


def test_every_unsupported_op_is_listed_and_the_graph_still_opens(tiny):
    path, inputs = tiny
    model = two_branch_net()
    nodes = [
        replace(node, op=f"[red]Own{index}", attrs={}, custom_options=b"")
        for index, node in enumerate(model.graph.nodes)
    ]
    write_tflite(model.with_graph(replace(model.graph, nodes=tuple(nodes))), path)
    info, run = ruyi("info", path, "--json").json, ruyi("run", path, "--input", inputs)
    assert (len(info["nodes"]), len(info["problems"]), run.status) == (5, 5, 2)
    assert all(f"[red]Own{index}" in run.err for index in range(5))


@pytest.mark.parametrize(
    ("keep", "cause"), [(None, "no such file"), (0, "empty"), (900, "cut off"), (3, "not a TFLite")]
)
def test_a_bad_file_is_one_message_and_exit_2(tiny, keep, cause):
    model, inputs = tiny
    model.unlink() if keep is None else model.write_bytes(model.read_bytes()[:keep])
    result = ruyi("run", model, "--input", inputs, "--json")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert "net.tflite" in result.err and cause in result.err


def test_the_api_steps_in_a_fresh_process_without_qt(tiny):
    script = (
        "import sys, numpy, ruyi; it = ruyi.Interpreter(ruyi.load(sys.argv[1])); it.start(numpy.load(sys.argv[2])[:1]);"
        "it.step(); it.step(); it.step_back(); assert 'stem' in it.trace and 'left' not in it.trace;"
        "assert 'PySide6' not in sys.modules; print(it.resume().outputs[0].real.shape)"
    )
    done = subprocess.run([sys.executable, "-c", script, *map(str, tiny)], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "(1, 12, 12, 6)"
