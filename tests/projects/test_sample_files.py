"""The sample projects' shipped files, checked with LiteRT and OpenCV instead of Ruyi's own interpreter."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

import ruyi.projects

SIGNS = Path(ruyi.projects.__file__).parent / "signs"
DIGITS = SIGNS.with_name("digits")
NO_LITERT = "LiteRT is not installed"


def read_project(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "ruyi.toml").read_text(encoding="utf-8"))


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("folder", [SIGNS, DIGITS], ids=lambda folder: folder.name)
def test_a_sample_stays_under_5_mb(folder: Path) -> None:
    files = [path for path in folder.rglob("*") if path.is_file()]
    shipped = [path for path in files if not {"build", "__pycache__"} & set(path.relative_to(folder).parts)]
    assert sum(path.stat().st_size for path in shipped) < 5_000_000


@pytest.mark.parametrize("name", ["calibration", "test"])
def test_sign_boxes_describe_the_images_beside_them(name: str) -> None:
    truth = json.loads((SIGNS / name / "boxes.json").read_text(encoding="utf-8"))
    labels = read_lines(SIGNS / "labels.txt")
    images = {image["id"]: image for image in truth["images"]}

    assert {image["file_name"] for image in images.values()} == {path.name for path in (SIGNS / name).glob("*.jpg")}
    assert {category["id"]: category["name"] for category in truth["categories"]} == dict(enumerate(labels))
    assert {sign["category_id"] for sign in truth["annotations"]} == set(range(len(labels)))
    assert {sign["image_id"] for sign in truth["annotations"]} == set(images)
    for sign in truth["annotations"]:
        x, y, width, height = sign["bbox"]
        assert 0 <= x < x + width <= images[sign["image_id"]]["width"]
        assert 0 <= y < y + height <= images[sign["image_id"]]["height"]


def test_sign_heads_fit_the_anchors_and_labels() -> None:
    litert = pytest.importorskip("ai_edge_litert.interpreter", reason=NO_LITERT)
    project = read_project(SIGNS)
    interpreter = litert.Interpreter(model_content=(SIGNS / project["models"]["reference"]).read_bytes())
    values = 5 + len(read_lines(SIGNS / project["models"]["labels"]))
    fine, coarse = project["detection"]["anchors"]

    assert [(output["name"], list(output["shape"])) for output in interpreter.get_output_details()] == [
        ("head8", [1, 24, 24, len(fine) * values]),
        ("head16", [1, 12, 12, len(coarse) * values]),
    ]


def test_the_detector_finds_signs_in_unseen_scenes() -> None:
    pytest.importorskip("ai_edge_litert.interpreter", reason=NO_LITERT)
    from ruyi.projects.signs.evaluate import evaluate

    tally = evaluate(SIGNS / read_project(SIGNS)["inputs"]["samples"])

    assert tally.precision >= 0.95
    assert tally.recall >= 0.95


@pytest.mark.skipif(not hasattr(cv2.dnn, "readNetFromCaffe"), reason="OpenCV 5 cannot read Caffe models")
def test_the_classifier_reads_every_test_digit() -> None:
    inputs = read_project(DIGITS)["inputs"]
    paths = sorted((DIGITS / inputs["samples"]).glob("*.png"))
    images = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths], np.float32)
    net = cv2.dnn.readNet(str(DIGITS / "digits.caffemodel"), str(DIGITS / "digits.prototxt"))
    net.setInput((images[:, None] - inputs["mean"]) * inputs["scale"])
    labels = read_lines(DIGITS / "labels.txt")

    assert [labels[index] for index in net.forward().argmax(1)] == [path.stem.split("_label")[1] for path in paths]


def test_one_layer_in_the_middle_of_the_classifier_is_left_to_the_cpu() -> None:
    layers = re.findall(r'layer \{\s+name: "(\w+)"', (DIGITS / "digits.prototxt").read_text(encoding="utf-8"))
    (on_cpu,) = [name for name in layers if name.endswith("_cpu")]
    assert layers.index("conv1") < layers.index(on_cpu) < layers.index("fc")


def test_the_mapper_configuration_agrees_with_the_project() -> None:
    project = read_project(DIGITS)
    text = (DIGITS / project["mapper"]["config"]).read_text(encoding="utf-8")
    config = dict(re.findall(r"^\[(\w+)\] (.+)$", text, re.MULTILINE))
    image_list = DIGITS / config["image_list"]

    assert config["prototxt_file"] == project["models"]["reference"]
    assert (DIGITS / config["caffemodel_file"]).is_file()
    assert float(config["data_scale"]) == project["inputs"]["scale"]
    assert [image_list.parent / line for line in read_lines(image_list)] == sorted(image_list.parent.glob("*.png"))
