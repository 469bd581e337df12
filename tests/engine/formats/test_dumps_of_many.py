"""Dumps of several samples, arranged as people arrange them."""

import re

import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.project.opening import open_project
from ruyi.engine.session.diagnosis import board_case
from tests.helpers import faults
from tests.helpers.commands import ruyi
from tests.helpers.onnx_models import node, run_onnxruntime, write_model

FORMS = ["img{}.npz", "img{}/layers.npz", "img{}"]
INPUTS = np.random.default_rng(0).normal(size=(4, 20, 64)).astype(np.float32)
WEIGHTS = np.random.default_rng(1).normal(size=(64, 64)).astype(np.float32)


@pytest.fixture
def model(tmp_path):
    nodes = [node("MatMul", "x,w", "h"), node("Relu", "h", "y")]
    return write_model(tmp_path / "net.onnx", nodes, {"x": [20, 64]}, {"w": WEIGHTS}, outputs=["y"])


@pytest.fixture
def samples(tmp_path):
    save(tmp_path / "samples", {f"img{number}": x for number, x in enumerate(INPUTS, 1)})
    return tmp_path / "samples"


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "dump").mkdir()
    return tmp_path / "dump"


def save(path, arrays):
    (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
    if path.suffix:
        np.savez(path, **arrays)
    for name, array in () if path.suffix else arrays.items():
        np.save(path / name, array)


def runs(model, faulty=None):
    """By each sample's number."""
    found = {n: {"x": x, "h": x @ WEIGHTS, **run_onnxruntime(model, {"x": x})} for n, x in enumerate(INPUTS, 1)}
    if faulty:
        found[faulty]["y"] = np.abs(found[faulty]["h"])
    return found


def compared(*arguments):
    return ruyi("compare", *arguments, "--json").json


@pytest.mark.parametrize("form", FORMS)
def test_an_archive_or_a_folder_for_each_sample(model, samples, dump, tmp_path, form):
    for number, arrays in runs(model).items():
        save(dump / form.format(number), arrays)
        save(tmp_path / "pairs" / form.format(number), {"x": arrays["x"], "y": arrays["y"]})
    for given in ((), ("--input", samples)):
        found = compared(model, dump, *given)
        assert (found["samples"], found["problems"], found["first_departure"]) == (4, [], None)
    dropped = open_project([tmp_path / "pairs", dump, model])
    assert (dropped.candidate, dropped.samples) == (dump, (tmp_path / "pairs",))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stray", ["a.npz", "labels.npy", "labels.txt", "the inputs"])
def test_a_stray_file_hides_no_sample(model, samples, dump, form, stray):
    for number, arrays in runs(model, faulty=3).items():
        save(dump / form.format(number), arrays)
    if stray == "the inputs":
        save(dump, {f"img{number}": x for number, x in enumerate(INPUTS, 1)})
    else:
        {"a.npz": np.savez, "labels.npy": np.save, "labels.txt": np.savetxt}[stray](dump / stray, np.arange(4))
    found = compared(model, dump, "--input", samples)
    assert found["samples"] == 4
    is_noted = any("no array in common" in problem["message"] for problem in found["problems"])
    assert is_noted == ((form, stray) == ("img{}.npz", "a.npz"))
    assert faults.alarms(model, dump, "--input", samples) == [("target-kernel", "y")]


def test_folders_of_weights_beside_one_samples_dump_are_no_samples(model, dump):
    save(dump, runs(model)[1])
    for name in ("conv1", "conv2"):
        save(dump / name, {"weight": WEIGHTS, "bias": WEIGHTS[0]})
    assert compared(model, dump)["samples"] == 1 and faults.alarms(model, dump) == []


def test_archives_that_share_no_tensor_are_one_samples_dump(model, dump):
    for name, array in runs(model)[1].items():
        save(dump / f"{name}.npz", {name: array})
    assert [row["name"] for row in compared(model, dump)["layers"]] == ["x", "h", "y"]


@pytest.mark.parametrize(
    ("form", "said"),
    [("img{0}_{1}.npz", "several archives"), ("img{0}_{1}.npy", "several samples"), ("{1}.{0}.npy", "several samples")],
)
def test_samples_whose_files_lie_mixed_in_one_folder_are_refused(model, samples, dump, form, said):
    for number, arrays in runs(model, faulty=3).items():
        for name, array in arrays.items():
            path = dump / form.format(number, name)
            save(path, {name: array}) if path.suffix == ".npz" else np.save(path, array)
    result = ruyi("diagnose", model, dump, "--input", samples)
    assert result.status == 2 and said in result.err and "a folder of their own" in result.err


def test_stacked_samples_are_named_as_such(model, dump):
    save(dump / "all.npz", {name: np.stack([one[name] for one in runs(model).values()]) for name in "xhy"})
    assert "If these are 4 samples" in ruyi("compare", model, dump / "all.npz").err
    assert open_project([model, dump / "all.npz"]).candidate == dump / "all.npz"


@pytest.mark.parametrize(
    "names", [{1: "c", 2: "a", 3: "d", 4: "b"}, {n: f"img{n - 1}" for n in range(1, 5)}, {4: "a", 2: "b"}]
)
def test_dumps_under_other_names_are_paired_by_the_inputs_that_they_hold(model, samples, dump, names):
    for number, name in names.items():
        save(dump / name, runs(model)[number])
    found = compared(model, dump, "--input", samples)
    assert (found["samples"], found["first_departure"]) == (len(names), None)
    assert faults.alarms(model, dump, "--input", samples) == []


def test_dumps_with_no_input_and_other_names_are_taken_in_order(model, samples, dump):
    for number, arrays in runs(model).items():
        save(dump / f"frame{number + 7}", {name: arrays[name] for name in "hy"})
    found = compared(model, dump, "--input", samples)
    assert (found["samples"], found["first_departure"]) == (4, None)
    assert ["taken in order" in problem["message"] for problem in found["problems"]] == [True]


def test_dropped_folders_of_numbered_tensors_are_a_dump(model, dump):
    names = load_model(model).graph.names
    for number, arrays in runs(model).items():
        save(dump / str(number), {f"t{names[name]}": array for name, array in arrays.items()})
    assert open_project([model, dump]).candidate == dump


@pytest.mark.parametrize("suffix", ["", ".npz"])
def test_dropped_outputs_are_a_dump_and_labels_beside_inputs_are_not(model, dump, tmp_path, suffix):
    for number, arrays in runs(model).items():
        save(dump / f"{number}{suffix}", {"y": arrays["y"]})
        save(tmp_path / "set" / f"{number}.npz", {name: arrays[name] for name in "xy"})
    project = open_project([model, dump, tmp_path / "set"])
    assert (project.candidate, project.samples) == (dump, (tmp_path / "set",))


@pytest.fixture
def rare_fault(model, dump):
    """Of 150 samples, one that neither 32 nor 64 evenly spread ones include."""
    for number, x in enumerate(np.random.default_rng(2).normal(size=(150, 20, 64)).astype(np.float32)):
        y = run_onnxruntime(model, {"x": x})["y"]
        save(dump / f"img{number}.npz", {"x": x, "h": x @ WEIGHTS, "y": y * np.nan if number == 1 else y})
    return dump


@pytest.mark.parametrize("form", ["MODEL DUMP", "MODEL --board DUMP", "MODEL MODEL --board DUMP"])
def test_a_fault_in_one_sample_of_many_is_no_all_clear(model, rare_fault, form):
    arguments = [{"MODEL": model, "DUMP": rare_fault}.get(word, word) for word in form.split()]
    found = ruyi("diagnose", *arguments, "--budget", "600", "--json").json
    assert found["verdict"]["status"] == "broken"
    assert [one["layer"] for one in found["findings"] if one["severity"] == "error"] == ["y"]


def test_dumps_that_the_budget_leaves_out_are_counted(model, rare_fault, monkeypatch):
    result = ruyi("diagnose", model, rare_fault, "--budget", "0.001")
    assert re.search(r"the verdict is of 3\d of the 150 samples", result.err)
    monkeypatch.setattr(board_case, "_EXAMINED_BY", 0)
    result = ruyi("diagnose", model, rare_fault, "--budget", "600")
    assert result.out.startswith("Broken") and "examined on 32 of 150 samples" in result.err


@pytest.mark.parametrize("gate", ["broken", "error"])
def test_a_gate_is_of_every_sample_whatever_the_budget(model, rare_fault, gate):
    result = ruyi("diagnose", model, rare_fault, "--budget", "0.001", "--fail-on", gate)
    assert result.status == 1 and "on 1 of 150 samples" in result.out


def test_open_sizes_are_read_from_the_samples_beside_a_stray_file(model, dump, tmp_path):
    nodes = [node("MatMul", "x,w", "h"), node("Relu", "h", "y")]
    any_length = write_model(tmp_path / "open.onnx", nodes, {"x": [1, "rows", 64]}, {"w": WEIGHTS}, outputs=["y"])
    for number, arrays in runs(model).items():
        save(dump / f"img{number}", {name: array[None] for name, array in arrays.items()})
    np.save(dump / "labels.npy", np.arange(4))
    assert compared(any_length, dump)["samples"] == 4
