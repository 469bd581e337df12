import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.helpers.cluster import loopback_cluster
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT, corpus

SIGNS, BROKEN = ROOT / "projects" / "signs", ROOT / "projects" / "signs-broken"
FLOAT, TRUTH = SIGNS / "signs_float.tflite", SIGNS / "test" / "boxes.json"
DECODING = (
    *("--decoder", "yolo-v5", "--anchors", "16,18 22,24 30,32 42,46"),
    *("--resize", "letterbox", "--labels", SIGNS / "labels.txt"),
)
OWN_DECODER = """
def decode(outputs, input_size):
    assert sorted(output.shape[1] for output in outputs.values()) == [12, 24]
    return [[0, 24, input_size[0] / 2, 96]], [0.9], [2], [[[48, 96]]]
"""


@pytest.fixture
def images(tmp_path):
    (tmp_path / "图片").mkdir()
    for image in sorted((SIGNS / "test").glob("*.jpg"))[:6]:
        shutil.copy(image, tmp_path / "图片")
    return tmp_path / "图片"


def test_boxes_are_in_the_upright_picture(tmp_path):
    upright, exif = Image.open(SIGNS / "test" / "street_00.jpg"), Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif, quality=98)
    plain, turned = (
        sorted(one["box"] for one in ruyi("detect", FLOAT, "-i", path, *DECODING, "--json").json["detections"])
        for path in (SIGNS / "test" / "street_00.jpg", tmp_path / "turned.jpg")
    )
    assert len(plain) == 3
    np.testing.assert_allclose(turned, plain, atol=3)


@pytest.mark.parametrize("kind", ["voc", "yolo", "detresult"])
def test_the_truth_in_another_format_gives_the_same_map(tmp_path, images, kind):
    assert ruyi("detect", TRUTH, "-i", images, "-o", tmp_path / kind, "--format", kind).status == 0
    first, second = (
        ruyi("eval", FLOAT, "-i", images, "--truth", truth, *DECODING, "--box-order", "xyxy", "--json").json["models"][
            0
        ]
        for truth in (TRUTH, tmp_path / kind)
    )
    assert second["map50"] == first["map50"] > 0.9


def test_pictures_are_saved_one_or_a_folder_and_never_over_an_input(tmp_path, images):
    assert ruyi("detect", BROKEN, "-i", images, "-o", tmp_path / "out").status == 0
    assert len(list((tmp_path / "out").glob("street_*.png"))) == 6
    image = images / "street_00.jpg"
    before = image.read_bytes()
    assert ruyi("detect", BROKEN, "-i", image, "-o", image).status == 2
    assert image.read_bytes() == before


def test_a_result_file_is_drawn_with_no_model(tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "a.png")
    (tmp_path / "a_detResult.txt").write_text("100 50\na 1 0.9 40 80 20 40\n", encoding="utf-8")
    result = ruyi("detect", tmp_path / "a_detResult.txt", "-i", tmp_path / "a.png", "-o", tmp_path / "b.png", "--json")
    assert result.json["detections"][0]["box"] == [80, 40, 160, 80]
    picture = np.array(Image.open(tmp_path / "b.png"))
    assert picture[60, 80].any()
    assert not picture[60, 120].any()


def test_the_ground_truth_is_not_written_over(tmp_path):
    project = copy_sample("signs", tmp_path)
    result = ruyi("detect", project, "-o", project / "test" / "boxes.json")
    assert result.status == 2
    assert (project / "test" / "boxes.json").read_bytes() == TRUTH.read_bytes()


def test_a_projects_python_decoder_runs_only_once_trusted(tmp_path):
    (tmp_path / "own.py").write_text(OWN_DECODER, encoding="utf-8")
    text = f"version = 1\n[models]\nreference = {json.dumps(str(FLOAT))}\n[detection]\ndecoder = 'own.py'\n"
    (tmp_path / "ruyi.toml").write_text(text, encoding="utf-8")
    arguments = ("detect", tmp_path, "-i", SIGNS / "test" / "street_00.jpg", "--resize", "letterbox", "--json")
    refused = ruyi(*arguments)
    assert (refused.status, "--trust" in refused.err) == (2, True)
    (found,) = ruyi(*arguments, "--trust").json["detections"]
    assert (found["box"], found["keypoints"]) == ([0, 0, 240, 180], [[120, 180]])
    (tmp_path / "own.py").write_text(OWN_DECODER.replace("[12, 24]", "[]"), encoding="utf-8")
    assert "own.py:3" in ruyi(*arguments).err


def test_eval_on_a_cluster_equals_eval_here(tmp_path, images):
    arguments = ("eval", BROKEN, "-i", images, "--json", "--fail-below", "0.9")
    here = ruyi(*arguments)
    with loopback_cluster(tmp_path, workers=1) as (address, _):
        there = ruyi(*arguments, "--scheduler", address)
        import distributed

        with distributed.Client(address, set_as_default=False) as client:
            tasks = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    assert tasks >= 2
    assert there.json == here.json
    reference, candidate = here.json["models"]
    assert (here.status, reference["map50"] > 0.9, candidate["map50"] < 0.3) == (1, True, True)
    assert candidate["fates"]["lost"] > 0


def test_classifiers_reach_their_recorded_accuracy():
    models = corpus("onnx/mnist_cntk.onnx"), corpus("onnx/mnist_cntk_int8_qop.onnx")
    result = ruyi("eval", *models, "-i", corpus("images/mnist/t10k_first1000.npz"), "--json").json
    reference, quantized = result["models"]
    counts = np.array(reference["confusion"]["counts"])
    assert (reference["top1"], counts.trace(), counts.sum()) == (0.987, 987, 1000)
    assert reference["top5"] >= reference["top1"]
    assert 0.99 <= quantized["agreement"] < 1


def test_without_labels_it_measures_agreement(images):
    arguments = ("-i", images, *DECODING, "--json")
    _, twin, broken = ruyi("eval", FLOAT, FLOAT, BROKEN / "signs_broken.tflite", *arguments).json["models"]
    assert (twin["agreement"], broken["agreement"], "map" in twin) == (1, 0, False)
    assert "nothing to judge it by" in ruyi("eval", FLOAT, *arguments).err


@pytest.mark.parametrize("command", ["compare", "diagnose", "map", "tune"])
def test_every_command_with_a_verdict_takes_the_decoder(tmp_path, images, command):
    if command in {"map", "tune"}:
        given = FLOAT, "--calibration", images, "-o", tmp_path / "int8.tflite"
    else:
        given = FLOAT, BROKEN / "signs_broken.tflite", "-i", images
    assert ruyi(command, *given, *DECODING[:4], "--json").json["verdict"]["task"] == "boxes"
    unfit = ruyi(command, *given, "--decoder", "yolo-v8", "--json")
    assert "'yolo-v8' does not fit" in unfit.out + unfit.err
    misspelt = ruyi(command, *given, "--decoder", "yolo-v55")
    assert misspelt.status == 2
    assert "there is no decoder 'yolo-v55'" in misspelt.err
