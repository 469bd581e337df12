"""The board's files on the command line."""

import shutil

import numpy as np
import pytest

from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.tflite import read_tflite, write_tflite
from ruyi.engine.interpreter import Interpreter
from tests.helpers import edgetpu
from tests.helpers.board import board_dump, interleaved, weak_channel
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.oracles import random_inputs, run_litert
from tests.helpers.window import small_input, small_model


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return copy_sample("digits", tmp_path_factory.mktemp("数字"))


@pytest.fixture
def good(digits, tmp_path):
    return board_dump(digits, tmp_path / "good")


def board_of(*arguments):
    return ruyi("compare", *arguments, "--json").json["board"]


def causes(board):
    return {row["name"]: row["cause"] for row in board["layers"] if row["cause"]}


def test_a_faithful_board_has_only_the_loss_of_quantization(digits, good):
    board = board_of(digits, "--board", good)
    assert (board["sample"], board["first_departure"], len(board["layers"])) == ("07_label7.png", None, 8)
    assert all(row["float_sqnr_db"] == row["simulation_sqnr_db"] < 100 for row in board["layers"])
    result = ruyi("compare", digits, "--board", good, "--fail-below", "0.99")
    assert result.status == 0 and "The board equals the simulation exactly." in result.out


def test_a_wrong_kernel_is_blamed_and_the_layers_after_it_are_not(digits, tmp_path):
    folder = board_dump(digits, tmp_path / "board", "relu2", weak_channel)
    board = board_of(digits, "--board", folder)
    after = board["layers"][-2]
    assert list(causes(board).values()) == ["board-kernel"] and board["layers"][3]["cause"]
    assert after["max_abs_error"] > 1 and after["isolated_max_abs_error"] == 0
    result = ruyi("compare", digits, "--board", folder, "--fail-below", "0.99")
    assert result.status == 1 and "board's layers are below" in result.err


def test_a_package_alone_is_held_against_the_board_on_the_dumped_input(digits, tmp_path):
    folder = board_dump(digits, tmp_path / "board", "relu2", weak_channel)
    result = ruyi("compare", next(digits.glob("build/*.rwk")), "--board", folder)
    assert "diverges from the simulation at conv2" in result.out and not result.out.startswith("Sound")


def test_a_board_that_was_given_another_input(digits, tmp_path):
    folder = board_dump(digits, tmp_path / "board", "data", lambda values: values / 2)
    assert causes(board_of(digits, "--board", folder)) == {"data": "board-input"}


def test_loss_that_the_simulation_shares_is_quantizations(tmp_path):
    reference, candidate = small_model(tmp_path / "a.tflite"), small_model(tmp_path / "b.tflite", bias_fault=50)
    given = "--input", small_input(tmp_path / "x.npy", count=1)
    assert ruyi("run", candidate, *given, "--dump", tmp_path / "board").status == 0
    board = board_of(reference, candidate, *given, "--board", tmp_path / "board")
    assert (causes(board), board["first_departure"]) == ({"second": "quantization"}, None)


@pytest.mark.parametrize("name", ["resnet8_int8", "vww_96_int8"])
def test_another_runtimes_rounding_is_not_blamed(tmp_path, name):
    path = corpus(f"tflite/{name}.tflite")
    inputs = random_inputs(read_tflite(path))
    dumped = {0: inputs[0], **run_litert(path.read_bytes(), inputs, kernels="optimized")}
    for index, array in dumped.items():
        (tmp_path / f"t{index}.bin").write_bytes(array.tobytes())
    board = board_of(path, "--board", tmp_path)
    assert len(board["layers"]) > 10 and not causes(board)


def test_equal_values_in_another_order_are_a_layout_difference(digits, good, tmp_path):
    folder = board_dump(digits, tmp_path / "board", "relu1", interleaved, spreads=False)
    board = board_of(digits, "--board", folder)
    assert list(causes(board).values()) == ["layout"] and "H-W-C order instead of C-H-W" in board["conclusions"][0]
    assert "First divergence at conv1: a layout difference" in ruyi("compare", good, folder).out


def test_caffes_dumps_against_the_boards_with_no_model(digits, good, tmp_path):
    image, caffe = digits / "test" / "07_label7.png", tmp_path / "caffe"
    assert ruyi("run", digits, "--input", image, "--dump", caffe, "--dump-format", "nnie").status == 0
    (caffe / "index.json").unlink()
    assert (caffe / "conv1_output0_16_28_28_caffe.linear.float").is_file()
    record = ruyi("compare", caffe, good, "--json").json
    rows = {row["name"]: row for row in record["layers"]}
    assert len(rows) == 8 and not record["unpaired"]
    left = np.loadtxt(next(caffe.glob("fc_*")))
    right = np.array([int(line, 16) for line in next(good.glob("fc_*")).read_text("ascii").split()], np.uint32)
    right = right.view(np.int32) / 4096
    assert rows["fc"]["relative_distance"] == pytest.approx(np.linalg.norm(left - right) / np.linalg.norm(left), 1e-3)


def test_a_dump_finds_its_own_sample_among_many(digits, good):
    result = ruyi("compare", digits, good, "--json")
    assert "only 07_label7.png" in result.err and min(row["cosine"] for row in result.json["layers"]) > 0.99


def test_damaged_dumps_are_named_and_the_others_are_compared(digits, good):
    cut, stray, short = (next(good.glob(f"{name}_*")) for name in ("conv1", "conv3", "fc"))
    cut.write_bytes(cut.read_bytes()[:904])
    lines = stray.read_text("ascii").split()
    stray.write_text("\n".join([*lines[:4], "timeout!", *lines[5:]]), "ascii")
    short.write_text("00000001\n" * 9, "ascii")
    result = ruyi("compare", digits, "--board", good, "--json")
    assert (len(result.json["board"]["layers"]), result.json["board"]["first_departure"]) == (5, None)
    for place in (f"{cut.name}:101:", f"{stray.name}:5:", f"{short.name}:9:"):
        assert place in result.err
    missing = ruyi("compare", digits, "--board", good / "none")
    assert missing.status == 2 and "no such folder" in missing.err


@pytest.mark.parametrize(
    ("name", "flags", "size"),
    [("a.bgr", [], 2352), ("a.y", ["--stride", 32], 896), ("a.rgb", [], 2352), ("a_nv12.yuv", [], 1176)],
)
def test_a_converted_image_is_an_input_like_the_image(digits, tmp_path, name, flags, size):
    image, buffer = digits / "test" / "03_label3.png", tmp_path / name
    assert ruyi("convert", image, buffer, *flags).status == 0 and buffer.stat().st_size == size
    expected, found = (ruyi("run", digits, "-i", path, "--json").json["outputs"][0] for path in (image, buffer))
    np.testing.assert_allclose(found["values"], expected["values"], atol=1e-3)
    assert ruyi("convert", buffer, tmp_path / "back.png", "--size", "28x28").status == 0
    assert np.abs(read_image(tmp_path / "back.png").astype(int) - read_image(image)).max() <= name.endswith("yuv")


def test_a_folder_is_converted_around_its_damaged_image(digits, tmp_path):
    source = shutil.copytree(digits / "test", tmp_path / "in")
    (source / "00_label0.png").write_bytes(b"no")
    record = ruyi("convert", source, tmp_path / "out", "--format", "bgr", "--size", "20x10", "--stride", 32, "--json")
    assert (len(record.json["files"]), len(record.json["problems"])) == (29, 1)
    assert (tmp_path / "out" / "01_label1_20x10_stride32.bgr").stat().st_size == 960
    assert len(ruyi("convert", tmp_path / "out", tmp_path / "back", "--json").json["files"]) == 29


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("in.png a.yuv --size 9x9", "even sides"),
        ("in.png a.bgr --stride 8", "its stride is 8"),
        ("in.png a.bgr --size big", "--size is 'big'"),
        ("in.png a.dat", "gives no format"),
        ("in.png a.png", "neither file"),
        ("cut_8x8.bgr a.png", "ends at byte 100"),
    ],
)
def test_a_conversion_that_cannot_be_made_writes_nothing(digits, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    shutil.copy(digits / "test" / "03_label3.png", "in.png")
    (tmp_path / "cut_8x8.bgr").write_bytes(bytes(100))
    result = ruyi("convert", *arguments.split())
    assert result.status == 2 and said in result.err and not list(tmp_path.glob("a.*"))


@pytest.mark.parametrize("path", corpus_files("nnie/**/*.wk"))
def test_every_real_wk_is_described(path):
    record = ruyi("info", path, "--json").json
    assert record["crc_ok"] and record["temp_buffer_bytes"] > 0 and not record["problems"]
    assert record["segments"][0]["inputs"] == record["inputs"] and record["outputs"]
    assert record["outputs"][0]["name"] in ruyi("info", path).out


def test_a_wk_for_another_chip_and_one_with_a_bad_checksum(tmp_path):
    path = corpus("nnie/wk/inst_mnist_cycle_nnie12.wk")
    assert "Nothing keeps it off" in ruyi("info", path, "--target", "hi3516dv300").out
    assert "it is for NNIE 1.2, and hi3559a has NNIE 1.1" in ruyi("info", path, "--target", "hi3559a").out
    data = bytearray(path.read_bytes())
    data[5000] ^= 1
    (tmp_path / "bad.wk").write_bytes(data)
    record = ruyi("info", tmp_path / "bad.wk", "--json").json
    assert not record["crc_ok"] and record["nodes"] and "checksum" in record["problems"][0]["message"]


def test_a_real_ruyistudio_project_lists_what_it_lacks():
    record = ruyi("info", corpus("nnie/sfd_project"), "--json").json
    assert [item["what"] for item in record["files"] if item["status"] != "found"] == ["weights", "image list"]
    assert {"network", "compiled model", "mapper dumps", "layer ids"} < {item["what"] for item in record["files"]}
    assert record["inputs"][0]["shape"] == [1, 3, 640, 640]


def test_a_whole_ruyistudio_project_compares_with_its_own_dumps(digits, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    studio = shutil.copytree(digits, tmp_path / "studio", ignore=shutil.ignore_patterns("ruyi.toml", "build"))
    board_dump(digits, studio / "mapper_quant", "relu2", weak_channel)
    before = sorted(studio.rglob("*"))
    assert board_of(studio, "--input", studio / "test")["cause"] == "board-kernel"
    assert sorted(studio.rglob("*")) == before


def test_a_compiled_edge_tpu_model_runs_on_its_twin_and_a_capture_compares_with_both(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tflite(edgetpu.compiled_model(), tmp_path / "compiled.tflite")
    write_tflite(edgetpu.twin_model(), tmp_path / "twin.tflite")
    np.save("x.npy", x := np.arange(-9, 9, dtype=np.float32).reshape(edgetpu.SHAPE))
    pair = "twin.tflite", "compiled.tflite", "--input", "x.npy"
    result = ruyi("compare", *pair, "--json")
    assert {row["name"]: row["max_abs_error"] for row in result.json["layers"]}["y"] == 0
    assert [problem["cause"] for problem in result.json["problems"]] == ["stand-in"]
    assert result.json["verdict"]["status"] == "inconclusive" and "stands in" in result.json["verdict"]["summary"]
    assert "2 ops of twin.tflite stand in for the compiled Edge TPU op" in result.err
    y = Interpreter(edgetpu.twin_model()).run(x)["y"].raw.copy()
    y[..., 2] = -100
    (tmp_path / "y.bin").write_bytes(edgetpu.as_the_device_sends(y))
    assert ruyi("edgetpu", "compiled.tflite", "--captured", "y.bin", "--dump", "device").status == 0
    assert ruyi("compare", "twin.tflite", "device", "--input", "x.npy", "--json").json["first_departure"] == "y"
    assert causes(board_of(*pair, "--board", "device")) == {"y": "board-kernel"}


def test_comparing_a_wk_points_to_info(tmp_path):
    (path := tmp_path / "net.wk").write_bytes(bytes(300))
    result = ruyi("compare", path, path)
    assert result.status == 2 and "`ruyi info` describes it" in result.err


def test_info_accepts_a_custom_layer_for_nnie_and_warns_of_groups(tmp_path):
    def messages(severity, kind, *target):
        (path := tmp_path / "net.prototxt").write_text(
            f"""input: "data" input_shape {{ dim: [1, 32, 8, 8] }}
            layer {{ name: "a" type: "{kind}" bottom: "data" top: "a"
                    convolution_param {{ num_output: 32 kernel_size: 1 {"group: 32" * (kind == "Convolution")} }} }}
            layer {{ name: "b" type: "Custom" bottom: "a" top: "b"
                    custom_param {{ shape {{ dim: [1, 2, 8, 8] }} }} }}""",
            "utf-8",
        )
        problems = ruyi("info", path, *target, "--json").json["problems"]
        return " ".join(problem["message"] for problem in problems if problem["severity"] == severity)

    assert "Custom" in messages("error", "Convolution")
    assert "Custom" not in messages("error", "Convolution", "--target", "hi3559a")
    assert "32 in place of 1" in messages("warning", "Convolution", "--target", "hi3559a")
    assert "hours" not in messages("warning", "DepthwiseConv", "--target", "hi3559a")


def test_the_profile_of_a_compiled_model_claims_neither_macs_nor_an_arena():
    path = corpus("edgetpu/mobilenet_v1_0.25_128_quant_edgetpu.tflite")
    record = ruyi("profile", path, "--target", "edgetpu", "--json").json
    assert record["layers"][0]["macs"] is None and "macs" not in record["total"]
    assert 0.5 < record["total"]["parameter_bytes"] / path.stat().st_size < 1
    assert "arena" not in ruyi("profile", path, "--target", "edgetpu").out
