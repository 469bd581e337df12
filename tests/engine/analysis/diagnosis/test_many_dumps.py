"""A board's dumps of many samples, of which some or all are wrong or incomplete."""

import csv

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.load import load_model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.commands import ruyi as command
from tests.helpers.onnx_models import node, write_model

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(0, 1, (24, 32)).astype(np.float32)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, shapes = tmp_path_factory.mktemp("models"), {"w1": (32, 32), "w2": (32, 32), "w3": (32, 2)}
    nodes = [node("MatMul", "x,w1", "a"), node("Relu", "a", "r"), node("MatMul", "r,w2", "b")]
    nodes += [node("MatMul", "b,w3", "logits"), node("Softmax", "logits", "y")]
    weights = {name: RANDOM.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    source = write_model(folder / "float.onnx", nodes, {"x": [1, 32]}, weights)
    return source, ruyi.quantize(source, ROWS, output=folder / "int8.tflite").path


def dumped(folder, path, change):
    """`change` takes each sample's tensors by index, in running order."""
    model = load_model(path)
    interpreter, tensors = Interpreter(model), list(model.graph.producers)
    traces = [interpreter.run(model.inputs[0].from_real(row[None])) for row in ROWS]
    for place, arrays in enumerate(change([{at: trace.arrays[at] for at in tensors} for trace in traces])):
        (own := folder / f"{place:02}").mkdir(parents=True)
        for index, array in arrays.items():
            np.save(own / f"t{index}.npy", array)
    return folder


def output_of(run):
    return dict([list(run.items())[-1]])


def test_a_board_that_stops_early_on_some_samples_is_no_all_clear(models, tmp_path):
    whole = dumped(tmp_path / "whole", models[1], lambda runs: runs)
    assert ruyi.compare(*models, ROWS, board=whole).verdict.status == "sound"
    cut = dumped(tmp_path / "cut", models[1], lambda runs: [*runs[:-1], dict(list(runs[-1].items())[:1])])
    for job in (ruyi.compare, ruyi.diagnose):
        assert job(*models, ROWS, board=cut).verdict.status == "inconclusive"
    with pytest.raises(RuyiError, match="lacks the output"):
        ruyi.evaluate([*models, cut], ROWS)
    (samples := tmp_path / "samples").mkdir()
    for place, row in enumerate(ROWS):
        np.save(samples / f"{place:02}.npy", row[None])
    with pytest.raises(RuyiError, match="it holds 12 of the 24 samples"):
        ruyi.evaluate([*models, dumped(tmp_path / "half", models[1], lambda runs: runs[:12])], samples)


@pytest.mark.parametrize(("lag", "words"), [(1, "the sample before"), (-1, "the next sample")])
def test_results_that_are_those_of_a_neighbouring_sample(models, tmp_path, lag, words):
    board = dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs[-lag:] + runs[:-lag])])
    for diagnosis in (ruyi.diagnose(models[1], board, ROWS), ruyi.diagnose(*models, ROWS, board=board)):
        assert diagnosis.verdict.status in {"degraded", "broken"} and "answers are lost" in diagnosis.verdict.summary
        assert [one.cause for one in diagnosis.findings if one.severity != "note"] == ["sample-order"]
        assert words in str(diagnosis)


def test_a_mistake_in_reading_is_named_only_if_it_is_made_throughout(models, tmp_path):
    def flipped(count):
        def change(runs):
            runs = list(map(output_of, runs))
            return [{at: codes ^ np.int8(-128) for at, codes in run.items()} for run in runs[:count]] + runs[count:]

        return ruyi.compare(models[1], dumped(tmp_path / str(count), models[1], change), ROWS).verdict

    assert "top bit" in flipped(len(ROWS)).summary
    assert "top bit" not in (once := flipped(1)).summary and once.status != "sound"


def test_a_board_is_scored_against_labels_beside_its_models(models, tmp_path):
    interpreter = Interpreter(load_model(models[0]))
    np.save(tmp_path / "x.npy", ROWS)
    np.save(tmp_path / "y.npy", [interpreter.run(row[None])["y"].values.argmax() for row in ROWS])

    def swapped(runs):
        return [{at: codes[:, ::-1] for at, codes in output_of(run).items()} for run in runs]

    board = dumped(tmp_path / "board", models[1], swapped)
    found = command("eval", *models, board, "-i", tmp_path / "x.npy", "--truth", tmp_path / "y.npy", "--json").json
    scores = [one["top1"] for one in found["models"]]
    assert scores[0] == 1 and scores[1] > 0.9 and scores[2] == pytest.approx(1 - scores[1])


@pytest.mark.parametrize("gate", [("compare", "--fail-below", "0.5"), ("diagnose", "--fail-on", "error")])
def test_a_file_that_is_cut_off_passes_no_gate(models, tmp_path, gate):
    np.save(tmp_path / "x.npy", ROWS)
    board = dumped(tmp_path / "board", models[1], lambda runs: runs)
    arguments = gate[0], *models, "-i", tmp_path / "x.npy", "--board", board, *gate[1:]
    assert command(*arguments).status == 0
    (cut := board / "03" / f"t{load_model(models[1]).graph.outputs[0]}.npy").write_bytes(cut.read_bytes()[:100])
    assert (result := command(*arguments)).status == 1 and "Some of the values are lost" in result.err


def test_reports_say_what_the_board_does(models, tmp_path):
    def with_a_wrong_result(runs):
        return [run | {tensor: ~codes for tensor, codes in output_of(run).items()} for run in runs]

    board = dumped(tmp_path / "board", models[1], with_a_wrong_result)
    verdict = ruyi.diagnose(*models, ROWS, board=board, report=tmp_path / "page.html").verdict
    assert verdict.status == "broken" and f"<h3>{verdict.summary}" in (tmp_path / "page.html").read_text("utf-8")
    ruyi.compare(*models, ROWS, board=board, report=tmp_path / "table.csv")
    rows = csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    assert [row["name"] for row in rows if row["board_cause"]] == ["y"]
