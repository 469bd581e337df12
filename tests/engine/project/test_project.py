import os
import shutil
import subprocess
import sys

import pytest

from ruyi.engine.formats.inputs import ImageOptions
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.project.dependencies import missing_files
from ruyi.engine.project.opening import open_project
from ruyi.engine.project.sample_projects import writable_sample
from ruyi.engine.project.settings import save_changes
from ruyi.engine.project.toml_file import change_project, read_project
from ruyi.engine.session.session import Session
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
        pytest.param("version = " + "9" * 5000, "64 bits", id="thousands of digits"),
        pytest.param("[inputs]\nmean = [0x" + "f" * 5000 + "]", "64 bits", id="beyond a float"),
        pytest.param("a = " + "[" * 100_000, "nested", id="deep list"),
        pytest.param("a." * 100_000 + "a = 1", "nested", id="deep key"),
        ("name = “net”", "left double quotation mark"),
        ("[models.input_shapes]\ndata = [1, 3.5]", "whole numbers"),
        ('[inputs]\norder = "rgb"\n[Inputs]\nmean = 1', "inputs is given a second time"),
        ('configuration = "c"\n[configurations.a]\n[configurations.b]', "Choose one of a, b"),
        ('[model]\nreference = "a.tflite"', "names no model"),
    ],
)
def test_a_bad_project_names_its_cause(tmp_path, text, cause):
    (tmp_path / "ruyi.toml").write_text(text, encoding="utf-8")
    with pytest.raises(RuyiError, match=rf"ruyi\.toml.*{cause}"):
        read_project(tmp_path)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Café crème"),
        ("utf-16-be", "路标"),
        *((encoding, "路标\u3000检测") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
    ],
)
def test_any_encoding_and_line_end_is_read_and_kept(tmp_path, encoding, name, end):
    path, text = tmp_path / "ruyi.toml", f'name = "{name}"  # {name}\n\n[models]\nreference = "{name}.tflite"\n'
    path.write_bytes(text.replace("\n", end).encode(encoding))
    project = read_project(path)
    assert (project.name, project.reference.name) == (name, f"{name}.tflite")
    change_project(path, {("models", "labels"): "labels.txt"}, project.text)
    assert path.read_bytes() == f'{text}labels = "labels.txt"\n'.replace("\n", end).encode(encoding)
    change_project(path, {("models", "labels"): "표지판.txt"})
    assert (read_project(path).name, read_project(path).labels.name) == (name, "표지판.txt")


def test_a_configuration_adds_to_the_settings_and_takes_them_away(tmp_path):
    folder = tmp_path / "me@work"
    folder.mkdir()
    (folder / "ruyi.toml").write_text(
        """configuration = "a"
        models = { reference = "net.onnx", candidate = "int8.tflite" }
        inputs = { order = "bgr", mean = 1 }
        configurations.a.inputs.mean = 2
        configurations."b@2".models.candidate = ""
        """,
        encoding="utf-8",
    )
    projects = [read_project(tmp_path / f"me@work{rest}") for rest in ("", "@", "@b@2", "/@b@2", "/ruyi.toml@b@2")]
    found = [(each.image.order, each.image.mean, bool(each.candidate)) for each in projects]
    assert found == [("bgr", (2,), True), ("bgr", (1,), True), *[("bgr", (1,), False)] * 3]


def test_a_newer_project_is_left_alone(tmp_path):
    path = shutil.copy(FIXTURE / "ruyi.toml", tmp_path / "ruyi.toml")
    project = read_project(path)
    path.write_text("version = 2\n", encoding="utf-8")
    with pytest.raises(RuyiError, match=r"ruyi\.toml: a newer Ruyi"):
        save_changes(project, {("name",): "Mine"}, merge=True)
    assert path.read_text(encoding="utf-8") == "version = 2\n"


def test_a_kill_during_a_save_leaves_the_file_whole(tmp_path):
    path = shutil.copy(FIXTURE / "ruyi.toml", tmp_path / "ruyi.toml")
    code = (
        "import os, sys, pathlib; from ruyi.engine.project.toml_file import change_project;"
        "os.fsync = lambda _: os._exit(9); change_project(pathlib.Path(sys.argv[1]), {('name',): 'Mine'})"
    )
    assert subprocess.run([sys.executable, "-c", code, path], timeout=60).returncode == 9
    assert path.read_bytes() == (FIXTURE / "ruyi.toml").read_bytes()


def test_a_sample_is_copied_once_with_what_it_borrows():
    copy = writable_sample("signs-broken")
    assert missing_files(read_project(copy)) == ()
    change_project(copy / "ruyi.toml", {("name",): "Mine"})
    assert read_project(writable_sample("signs-broken")).name == "Mine"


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
