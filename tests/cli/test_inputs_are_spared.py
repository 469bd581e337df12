"""Nothing that a job reads is written over, and a build is made again when anything that it read has changed."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import ruyi as api
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.project import Project
from ruyi.engine.project.dependencies import stamps_of
from ruyi.engine.project.stored import change_stored, own_folder
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session
from tests.cli.test_failed_saves import contents
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.corpus import ROOT
from tests.helpers.tiny import noise_for, two_branch_net

SPARED = "one of the inputs"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A project of a tiny model."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    write_tflite(model := two_branch_net(0), Path("net.tflite"))
    for name in ("x.npy", "test.npy"):
        np.save(name, noise_for(model, 0))
    Path("labels.csv").write_text("a\nb\n", encoding="utf-8")
    settings = '[models]\nreference="net.tflite"\nlabels="labels.csv"\n[inputs]\nsamples="test.npy"\n'
    Path("ruyi.toml").write_text(f'version=1\n{settings}[mapper]\ncalibration="x.npy"\n', encoding="utf-8")
    return folder


@pytest.fixture
def digits(tmp_path, monkeypatch):
    """With a mean file, and two pictures to calibrate on."""
    monkeypatch.chdir(folder := copy_sample("digits", tmp_path))
    listing = Path("calibration/images.txt")
    listing.write_text("".join(listing.read_text(encoding="utf-8").splitlines(keepends=True)[:2]), encoding="utf-8")
    text = (
        Path("digits.cfg")
        .read_text(encoding="utf-8")
        .replace("[norm_type] 3", "[norm_type] 5")
        .replace("null", "mean.txt")
    )
    Path("digits.cfg").write_text(text, encoding="utf-8")
    Path("mean.txt").write_text("10\n", encoding="utf-8")
    return folder


def first_picture():
    return Path("calibration", Path("calibration/images.txt").read_text(encoding="utf-8").split()[0])


def link(name, target):
    try:
        Path(name).symlink_to(target, target.is_dir())
    except OSError:
        pytest.skip("this user may not make links")


def assert_refused(folder, words, cause):
    before, result = contents(folder), ruyi(*words.split())
    assert (result.status, cause in result.err) == (2, True), result.err
    assert {name: data for name, data in contents(folder).items() if not name.startswith("build")} == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("map . -o ruyi.toml", SPARED),
        ("map . -o x.npy", SPARED),
        ("map . -o test.npy", SPARED),
        ("map . -o ../project/net.tflite", SPARED),
        ("map net.tflite --calibration x.npy -o x.npy", SPARED),
        ("tune . -o net.tflite", SPARED),
        ("compare . --report labels.csv", SPARED),
        ("export resolver . -o ruyi.toml", SPARED),
        ("export plan . -o x.npy", SPARED),
        ("export plan net.tflite -o planned.onnx", "says otherwise"),
        ("export resolver net.tflite -o ops.tflite", "says otherwise"),
        ("map . --target tflite-int8 -o net.onnx", "says otherwise"),
    ],
)
def test_a_command_spares_what_its_project_names(here, words, cause):
    assert_refused(here, words, cause)


@pytest.mark.parametrize("name", ["digits.cfg", "mean.txt", "calibration/images.txt", None])
def test_a_command_spares_what_its_cfg_names(digits, name):
    assert_refused(digits, f"map digits.cfg -o {name or first_picture()}", SPARED)


def test_the_weights_and_the_network_are_spared(digits):
    assert_refused(digits, "map digits.cfg -o digits.caffemodel", "digits.caffemodel")
    assert_refused(digits, "map digits.cfg --mark -o digits.prototxt", SPARED)
    assert_refused(digits, "export caffe digits.cfg -o .", SPARED)


def test_an_input_is_known_under_another_name(here):
    os.link("x.npy", "same.bin")
    assert_refused(here, "map . -o same.bin", SPARED)


def test_the_api_spares_its_inputs(here):
    before = contents(here)
    for write in (
        lambda: api.quantize("net.tflite", "x.npy", output="x.npy"),
        lambda: api.save(api.quantize("net.tflite", "x.npy"), "net.tflite"),
        lambda: api.compare("net.tflite", "net.tflite", "x.npy", labels="labels.csv", report="labels.csv"),
    ):
        with pytest.raises(api.RuyiError, match=SPARED):
            write()
    assert contents(here) == before


def test_a_script_may_map_to_the_projects_candidate_again(here):
    assert ruyi("map", ".", "-o", "int8.tflite").status == 0
    Path("ruyi.toml").write_text(
        Path("ruyi.toml").read_text(encoding="utf-8").replace("labels=", 'candidate="int8.tflite"\nlabels='),
        encoding="utf-8",
    )
    assert ruyi("map", ".", "-o", "int8.tflite").status == 0


def test_a_linked_build_folder_is_not_written_to(here, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "net_tflite-int8.tflite").write_text("mine")
    link("build", outside)
    assert ruyi("compare", ".").status == 0
    change_stored(own_folder(read_project(Path("ruyi.toml"))) / "session.json", {})
    assert contents(outside) == {"net_tflite-int8.tflite": b"mine"}


def test_what_a_release_stored_behind_a_linked_build_folder_still_opens(here, tmp_path):
    (outside := tmp_path / "outside" / "history").mkdir(parents=True)
    stored = {"window.json": "window_v1.json", "history/1.json": "run_v1.json"}
    for name, fixture in stored.items():
        (outside.parent / name).write_bytes((ROOT / "tests" / "fixtures" / fixture).read_bytes())
    link("build", outside.parent)
    own = own_folder(read_project(Path("ruyi.toml")))
    assert not own.resolve().is_relative_to(outside.parent)
    assert all((own / name).read_bytes() == (outside.parent / name).read_bytes() for name in stored)


def test_links_in_the_build_folder_are_not_followed(here, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "thesis").write_text("mine")
    Path("build").mkdir()
    link("build/net_tflite-int8.tflite", outside / "thesis")
    link("build/session.json", outside / "new")
    link("build/history", outside)
    assert ruyi("compare", ".").status == 0
    assert api.load("build/net_tflite-int8.tflite").is_quantized
    own = own_folder(read_project(Path("ruyi.toml")))
    change_stored(own / "session.json", {})
    with pytest.raises(api.RuyiError, match="is a link"):
        change_stored(own / "history" / "run.json", {})
    assert contents(outside) == {"thesis": b"mine"}


def test_a_cfg_names_its_package(digits):
    assert Path(ruyi("map", "digits.cfg", "--json").json["output"]) == Path("build/digits.rwk")
    assert api.load("build/digits.rwk").is_quantized


def test_converted_boxes_leave_a_copy_of_what_they_replace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("boxes.json").write_text(
        '{"images": [{"id": 1, "file_name": "a.png", "width": 10, "height": 10}], "categories": [{"id": 1, "name": "x"}'
        '], "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 4, 4]}]}',
        encoding="utf-8",
    )
    Path("labels").mkdir()
    Path("labels/a.txt").write_text("0 0.5 0.5 0.1 0.1\n", encoding="utf-8")
    words = ["detect", "boxes.json", "-o", "labels", "--format", "yolo"]
    assert str(Path("labels/.replaced-1")) in ruyi(*words).err
    assert Path("labels/.replaced-1/a.txt").read_text(encoding="utf-8") == "0 0.5 0.5 0.1 0.1\n"
    assert Path("labels/a.txt").read_text(encoding="utf-8").startswith("0 0.3")
    after, again = contents(tmp_path), ruyi(*words)
    assert (again.status, again.err, contents(tmp_path)) == (0, "", after)
    assert_refused(tmp_path, "detect boxes.json -o boxes.json", SPARED)


def touch(path):
    os.utime(path, ns=(0, Path(path).stat().st_mtime_ns + 10**9))


def test_a_build_follows_every_file_of_its_cfg(digits):
    project = read_project(Path("ruyi.toml"))
    for path in ("mean.txt", "calibration/images.txt", first_picture(), "digits.caffemodel"):
        session, watched = Session.open(project).mapped(), stamps_of(project)
        assert session.build().current() is not None
        touch(path)
        assert Session.open(project).build().current() is None, path
        assert stamps_of(project) != watched, path


@pytest.fixture
def external(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 4])] for name in "xy"]
    weights = numpy_helper.from_array(np.eye(4, dtype=np.float32), "w")
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"])], "g", *ends, [weights])
    onnx.save(helper.make_model(graph), "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    np.save("x.npy", np.random.default_rng(0).random((4, 4), np.float32))
    return Project(reference=Path("m.onnx"), calibration=(Path("x.npy"),))


def test_a_build_follows_external_data(external, tmp_path):
    assert Session.open(external).mapped().build().current() is not None
    touch("m.data")
    assert Session.open(external).build().current() is None
    assert_refused(tmp_path, "map m.onnx --calibration x.npy -o m.data", SPARED)


def test_a_build_of_a_model_that_changed_while_it_was_open_is_not_reused(external):
    session = Session.open(external)
    touch("m.onnx")
    session.mapped()
    assert Session.open(external).build().current() is None
