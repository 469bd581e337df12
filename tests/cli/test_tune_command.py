"""`ruyi tune`, and calibration with plugins and on a cluster."""

import numpy as np
import pytest

from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.cfg import read_config
from tests.helpers.cluster import loopback_cluster
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.float_nets import assert_runtimes_agree
from tests.helpers.graphs import tensor_named
from tests.helpers.oracles import random_inputs
from tests.helpers.window import small_input, small_model

STEPS = ["split-outputs", "equalization", "range-search", "bias-correction", "weight-rounding", "16-bit"]
PLUGIN = "def compute(x, weights, bias):\n    return x * 0 + 1000\n"


@pytest.fixture
def loose(tmp_path):
    model, samples = small_model(tmp_path / "net.tflite"), small_input(tmp_path / "samples.npy", count=24)
    return model, "--calibration", samples, "-o", tmp_path / "调好.tflite"


@pytest.fixture
def with_plugin(tmp_path):
    """The second layer is custom, and its code gives 1000 everywhere."""
    folder = tmp_path / "custom"
    folder.mkdir()
    small_model(folder / "net.tflite", ops=("CONV_2D", "Thousand", "CONV_2D"))
    small_input(folder / "input.npy", count=12)
    (folder / "thousand.py").write_text(PLUGIN, encoding="utf-8")
    text = (
        '[models]\nreference = "net.tflite"\n[mapper]\ncalibration = "input.npy"\n[plugins]\nThousand = "thousand.py"'
    )
    (folder / "ruyi.toml").write_text(text, encoding="utf-8")
    return folder


def test_the_report_adds_up_and_the_runtimes_run_the_file(loose):
    report = ruyi("tune", *loose, "--max-16bit-share", "0.5", "--json").json
    assert [step["name"] for step in report["steps"]] == STEPS and report["share_16bit"] <= 0.5
    gains = [step["gain_db"] for step in report["steps"] if step["kept"]]
    assert gains and min(gains) >= 0 and report["before"] + sum(gains) == pytest.approx(report["after"])
    model, first = load_model(loose[-1]), loose[-1].read_bytes()
    assert assert_runtimes_agree(model, random_inputs(model)) == ["litert", "tflm"]
    assert "held-out" in ruyi("tune", *loose, "--max-16bit-share", "0.5").out and loose[-1].read_bytes() == first


def test_a_missed_target_exits_with_1(loose):
    result = ruyi("tune", *loose, "--target-sqnr", "150", "--max-16bit-share", "0", "--json")
    assert result.status == 1 and result.json["share_16bit"] == 0 and "missed" in result.err


def test_bad_requests_write_nothing(loose, tmp_path):
    model, original = loose[0], loose[0].read_bytes()
    np.save(tmp_path / "few.npy", np.ones((3, 8, 8, 3), np.float32))
    for flags, words in (
        ((*loose, "--max-16bit-share", "2"), "from 0 to 1"),
        ((*loose, "--target", "edgetpu"), "only checks"),
        ((*loose, "--target", "hi3559a"), ".rwk"),
        ((*loose[:-1], model), "write over"),
        ((model, "--calibration", tmp_path / "few.npy", *loose[3:]), "at least 4"),
    ):
        result = ruyi("tune", *flags)
        assert result.status == 2 and words in result.err
    assert model.read_bytes() == original and not loose[-1].exists()


@pytest.mark.parametrize("source", ["project", "prototxt"])
def test_the_vendors_files_map_to_the_tuned_package(tmp_path, source):
    digits, package = copy_sample("digits", tmp_path), tmp_path / "out" / "tuned.rwk"
    config = digits / "digits.cfg"
    config.write_text(config.read_text(encoding="utf-8") + "\n[sparse_rate] 0.1\n", encoding="utf-8")
    loose = (digits / "digits.prototxt", "--calibration", digits / "calibration", "--scale", "1/256")
    flags = (*((digits,) if source == "project" else loose), "--target", "hi3516dv300")
    report = ruyi("tune", *flags, "--max-16bit-share", "0.6", "-o", package, "--json").json
    marked = package.with_suffix(".prototxt").read_text(encoding="utf-8")
    assert report["layers_16bit"] and all(f'"{name}_hp"' in marked for name in report["layers_16bit"])
    assert read_config(package.with_suffix(".cfg")).integer("compile_mode") == 2
    again = tmp_path / "again.rwk"
    assert ruyi("map", package.with_suffix(".cfg"), "--target", "hi3516dv300", "-o", again).status == 0
    ours, theirs = (
        ruyi("run", file, "--input", min((digits / "test").rglob("*.png")), "--json").json for file in (package, again)
    )
    assert ours["outputs"] == theirs["outputs"]
    for one, other in zip(*(load_model(file).graph.tensors for file in (package, again)), strict=True):
        assert one.describe() == other.describe() and np.array_equal(one.data, other.data)
        assert one.quantization is None or one.quantization.same_as(other.quantization)


def test_plugins_reach_calibration_and_tuning_once_trusted(with_plugin):
    output = with_plugin / "out.tflite"
    assert ruyi("map", with_plugin, "-o", output).status == 2 and not output.exists()
    for command in ("map", "tune"):
        result = ruyi(command, with_plugin, "--trust", "-o", output)
        assert result.status == 0, result.err
        third = tensor_named(load_model(output), "third")
        assert max(map(abs, third.quantization.limits(third.dtype))) > 1000


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_cluster_calibrates_to_the_same_bytes(tmp_path, with_plugin):
    distributed = pytest.importorskip("distributed")
    cases = [
        (copy_sample("signs", tmp_path), "a.tflite", "--method", "mse"),
        (copy_sample("digits", tmp_path), "a.rwk"),
    ]
    with loopback_cluster(tmp_path) as (address, _), distributed.Client(address, set_as_default=False) as client:
        for project, name, *flags in (*cases, (with_plugin, "a.tflite", "--trust")):
            assert ruyi("map", project, *flags, "-o", tmp_path / name).status == 0
            before = tasks_done(client)
            result = ruyi("map", project, *flags, "-o", project / name, "--scheduler", address)
            assert result.status == 0, result.err
            assert tasks_done(client) >= before + 3
            assert (project / name).read_bytes() == (tmp_path / name).read_bytes()
