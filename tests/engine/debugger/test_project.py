import os
import shutil

import pytest

from ruyi.engine.debugger.opening import open_project
from ruyi.engine.debugger.project_file import change_project, read_project
from ruyi.engine.debugger.session import Session
from ruyi.engine.formats.inputs import ImageOptions
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.support.errors import RuyiError
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import ROOT

FIXTURE = ROOT / "tests" / "fixtures" / "project-v1"


def test_version_1_opens_whole():
    project = read_project(FIXTURE)
    paths = [project.reference, project.weights, project.candidate, project.labels, project.config, project.truth]
    assert [path.relative_to(FIXTURE).as_posix() for path in (*paths, *project.samples, *project.calibration)] == [
        "models/net.prototxt", "models/trained.caffemodel", "models/net_int8.tflite", "labels.txt", "net.cfg",
        "boxes.json", "test", "extra.png", "calibration",
    ]  # fmt: skip
    assert (project.name, project.target, project.problems) == ("Fixture", "tflite-int16x8", ())
    assert (project.reference_profile, project.candidate_profile) == ("litert", "xnnpack")
    assert (project.board, project.plugins) == (FIXTURE / "board", {"Shuffle": FIXTURE / "shuffle.c"})
    assert project.input_shapes == {"data": (1, 3, 64, 64)}
    assert project.image == ImageOptions("bgr", (104, 117, 123), (0.5,), "crop")
    assert project.map_options == MapOptions(
        "percentile", 99.9, False, {"Conv1": LayerOverride("float", "mse", (-1, 6))}
    )
    assert (project.decoder, project.decoder_settings) == ("yolo-v3", {"anchors": [[[10, 13]]], "score": 0.3})


def test_a_change_keeps_comments(tmp_path):
    path = shutil.copy(FIXTURE / "ruyi.toml", tmp_path / "ruyi.toml")
    change_project(path, {("inputs", "order"): "rgb", ("models", "candidate"): None})
    project = read_project(path)
    assert (project.image.order, project.candidate) == ("rgb", None)
    assert "# ImageNet" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "newer Ruyi"),
        ("[models\n", "line 1"),
        ("[models]\nreference = 3", "models.reference is 3"),
        ('[models]\nreference = "a\\net.tflite"', "backslash"),
        ('[inputs]\norder = "grb"', "one of rgb, bgr"),
        ('[model]\nreference = "a.tflite"', "names no model"),
    ],
)
def test_a_bad_project_names_its_cause(tmp_path, text, cause):
    (tmp_path / "ruyi.toml").write_text(text, encoding="utf-8")
    with pytest.raises(RuyiError, match=rf"ruyi\.toml.*{cause}"):
        read_project(tmp_path)


def test_a_misspelt_key_is_a_warning(tmp_path):
    (tmp_path / "ruyi.toml").write_text('[Models]\nReference = "a.tflite"\ncandidat = "b"', encoding="utf-8")
    (problem,) = read_project(tmp_path).problems
    assert problem.hint == "Did you mean candidate?"


def test_the_candidate_is_built_once_and_again_when_its_sources_change(tmp_path):
    folder = copy_sample("signs", tmp_path)
    for image in sorted((folder / "calibration").glob("*.jpg"))[3:]:
        image.unlink()
    built = Session.open(read_project(folder)).mapped().candidate.model.path
    assert Session.open(read_project(folder)).build().current().path == built
    os.utime(folder / "signs_float.tflite", (0, 0))
    assert Session.open(read_project(folder)).build().current() is None

    dropped = open_project(
        [folder / "test" / "street_00.jpg", built, folder / "labels.txt", folder / "signs_float.tflite"]
    )
    assert (dropped.reference.name, dropped.candidate, dropped.labels.name) == (
        "signs_float.tflite",
        built,
        "labels.txt",
    )
    assert open_project([folder / "test"], dropped).samples == (folder / "test",)
