"""Samples that may be read wrongly give no all-clear, and those that leave no doubt still do."""

from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.inputs.feed import FeedOptions, wire
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite.signatures import Signature
from ruyi.engine.support.errors import Doubt
from tests.engine.tasks.test_unjudged_parts import giving
from tests.helpers.commands import copy_sample
from tests.helpers.commands import ruyi as command
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(40, 3)).astype(np.float32)


def stream(path, name="h", size=8):
    nodes = [node("MatMul", "x,w", "z"), node("Add", f"z,{name}", "sum"), node("Tanh", "sum", "next")]
    nodes.append(node("MatMul", "next,v", "y"))
    weights = {"w": np.ones((3, size), np.float32), "v": np.ones((size, 20), np.float32)}
    return write_model(path, nodes, {"x": [1, 3], name: [1, size]}, weights, outputs=["y", "next"])


@pytest.mark.parametrize(
    ("state", "sequence", "wanted"),
    [
        (np.zeros((1, 8)), None, "inconclusive"),
        (np.zeros((40, 8)), None, "inconclusive"),
        (np.zeros((1, 8)), False, "sound"),
        (np.zeros((1, 8)), True, "sound"),
        (RANDOM.normal(size=(40, 8)), None, "sound"),
        (np.eye(40, 8, -1), None, "sound"),
    ],
)
def test_state_that_never_moves(tmp_path, state, sequence, wanted):
    np.savez(tmp_path / "x.npz", x=ROWS, h=state)
    models = stream(tmp_path / "a.onnx"), stream(tmp_path / "b.onnx")
    assert ruyi.compare(*models, tmp_path / "x.npz", sequence=sequence).verdict.status == wanted


@pytest.mark.parametrize(
    ("name", "size", "spare", "wanted"),
    [
        ("load", 1, {}, "inconclusive"),
        ("load", 8, {"load_pct": np.ones((40, 8))}, "inconclusive"),
        ("load", 8, {"labels": np.ones(40)}, "sound"),
        ("h", 1, {}, "sound"),
    ],
)
def test_a_missing_input_that_has_an_outputs_shape(tmp_path, name, size, spare, wanted):
    np.savez(tmp_path / "x.npz", x=ROWS, **spare)
    models = (stream(tmp_path / file, name, size) for file in ("a.onnx", "b.onnx"))
    assert ruyi.compare(*models, tmp_path / "x.npz").verdict.status == wanted


@pytest.fixture
def numbered(tmp_path):
    nodes = [node("MatMul", "input_1,w", "x"), node("Add", "input_2,x", "output_1")]
    nodes += [node("Add", "input_3,output_1", "output_2"), node("ReduceSum", "output_2", "output_0")]
    inputs, outputs = {"input_1": [1, 3], "input_2": [1, 8], "input_3": [1, 8]}, ["output_0", "output_1", "output_2"]
    path = write_model(tmp_path / "a.onnx", nodes, inputs, {"w": np.ones((3, 8), np.float32)}, outputs=outputs)
    return load_model(path)


def test_an_exporters_numbers_do_not_pair_state(numbered):
    assert wire(numbered, FeedOptions(), ())[0].links == {1: 1, 2: 2}


def test_state_is_named_as_the_signature_has_it(numbered):
    signature = Signature("serving", 0, {"h_in": "input_2"}, {"h_out": "output_2"})
    signed = replace(numbered, extras={"signatures": (signature,)})
    assert wire(signed, FeedOptions(state={"h_in": "h_out"}), None)[0].links == {1: 2}


def table(path, **columns):
    rows = (",".join(f"{value:g}" for value in row) for row in zip(*columns.values(), strict=True))
    path.write_text("\n".join([",".join(columns), *rows]), "utf-8")
    return path


def is_doubted(path, shape):
    return any(isinstance(one, Doubt) for one in open_samples(path, [giving([(1, 4)], {"in": shape})]).problems)


A, B, C = RANDOM.normal(size=(3, 96))
CLASSES, CLOCK = RANDOM.integers(0, 3, 96), np.arange(96)


@pytest.mark.parametrize(
    ("columns", "shape", "wanted"),
    [
        ({"time": CLOCK, "target": A, "wind": B}, (1, 24), True),
        ({"time": CLOCK, "wind": B, "label": CLASSES}, (1, 24), False),
        ({"a": A, "b": B, "target": C}, (1, 2), False),
        ({"time": CLASSES, "a": A, "b": B, "fault": CLASSES % 2}, (1, 3), True),
        ({"a": np.sort(A), "b": B, "c": C, "outcome": CLASSES}, (1, 3), True),
        ({"id": CLOCK, "a": A, "b": B, "smoker": CLASSES % 2}, (1, 3), False),
        ({"class": CLASSES, "a": A, "b": B, "corner": 0 * C}, (1, 3), False),
        ({"label": CLASSES, "a": A, "b": B, "smoker": CLASSES % 2}, (1, 3), False),
        ({"index": RANDOM.permutation(96), "a": A, "b": B, "smoker": CLASSES % 2}, (1, 3), False),
        ({"time": CLOCK, "x": A, "y": B, "target": C}, (1, 24, 2), False),
    ],
)
def test_columns_that_are_chosen_by_a_guess(tmp_path, columns, shape, wanted):
    assert is_doubted(table(tmp_path / "a.csv", **columns), shape) == wanted


@pytest.mark.parametrize(
    "line", ["ax:{:.3f},ay:{:.3f},az:{:.3f}", "ax:{:.3f}\tay:{:.3f}\taz:{:.3f}", "{:.3f},{:.3f},{:.3f};"]
)
def test_a_loggers_lines(tmp_path, line):
    (path := tmp_path / "log.txt").write_text("\n".join(line.format(*row) for row in ROWS), "utf-8")
    samples = open_samples(path, [giving([(1, 4)], {"in": (1, 40, 3)})])
    np.testing.assert_allclose(samples.read(0).arrays[0], ROWS, atol=5e-4)


def test_a_plotters_value_without_a_name_shifts_no_other(tmp_path):
    (path := tmp_path / "log.csv").write_text("\n".join("ax:{},ay:{},az:{},1".format(*row) for row in ROWS), "utf-8")
    samples = open_samples(path.with_name("log.csv@ax,ay,az"), [giving([(1, 4)], {"in": (1, 40, 3)})])
    np.testing.assert_allclose(samples.read(0).arrays[0], ROWS, 1e-6)


def test_a_clock_that_starts_again_in_a_long_recording(tmp_path):
    path = table(tmp_path / "a.csv", time=np.arange(100_000) % 30, wind=RANDOM.normal(size=100_000))
    assert not is_doubted(path, (1, 24))


@pytest.mark.parametrize(
    ("dtype", "spread", "wanted"), [(np.int16, 3000, True), (np.float32, 3000, False), (np.float32, 1e9, False)]
)
def test_raw_sound_is_not_taken_for_floats(tmp_path, dtype, spread, wanted):
    RANDOM.normal(0, spread, 4000).astype(dtype).tofile(tmp_path / "a.raw")
    assert is_doubted(tmp_path / "a.raw", (1, 1000)) == wanted


def test_eval_reads_a_twins_codes_as_compare_does(tmp_path):
    gesture = copy_sample("gesture", tmp_path)
    floats, rows = gesture / "gesture_float.tflite", np.load(gesture / "calibration.npy")
    twin = ruyi.quantize(floats, rows, output=tmp_path / "twin.tflite")
    np.save(tmp_path / "codes.npy", twin.model.inputs[0].from_real(rows))
    compared = ruyi.compare(floats, twin.path, tmp_path / "codes.npy")
    evaluated = ruyi.evaluate([floats, twin.path], tmp_path / "codes.npy")
    assert evaluated.models[1].verdict.value == pytest.approx(compared.verdict.value)
    assert all(any("stored codes" in one.message for one in each.problems) for each in (compared, evaluated))
    narrow = ruyi.quantize(floats, rows / 5, output=tmp_path / "narrow.tflite")
    for paths in ([twin.path, narrow.path], [narrow.path, twin.path]):
        found = ruyi.evaluate([floats, *paths], tmp_path / "codes.npy")
        assert "sound" not in [one.verdict.status for one in found.models[1:]]


def test_a_guess_at_the_columns_meets_no_goal(tmp_path):
    source = write_model(tmp_path / "a.onnx", [node("MatMul", "x,w", "y")], {"x": [1, 3]}, {"w": ROWS.T})
    path = table(tmp_path / "a.csv", time=CLASSES, a=A, b=B, fault=CLASSES % 2)
    for given, status in ((path, 1), (f"{path}@a,b,fault", 0)):
        found = command("tune", source, "--calibration", given, "--max-loss", "20%", "-o", tmp_path / f"{status}.onnx")
        assert found.status == status, found.err
