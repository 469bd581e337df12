"""A dump of a few values fits some sample, and some explanation, by chance."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.interpreter import Interpreter
from tests.engine.analysis.diagnosis.test_many_dumps import ROWS, dumped, models, output_of  # noqa: F401
from tests.helpers import faults
from tests.helpers.float_nets import Net, map_noise
from tests.helpers.oracles import run_tflm


@pytest.fixture
def samples(tmp_path):
    (folder := tmp_path / "samples").mkdir()
    for place, row in enumerate(ROWS):
        np.save(folder / f"{place:02}.npy", row[None])
    return folder


def test_another_samples_answer_is_no_all_clear(models, samples, tmp_path):  # noqa: F811
    board = dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs)])
    scores = [np.load(next(folder.iterdir()))[0, 0] for folder in sorted(board.iterdir())]
    yes, no = (board / f"{place:02}" for place in (np.argmax(scores), np.argmin(scores)))
    assert ruyi.diagnose(models[1], yes, samples).verdict.status == "sound"
    misnamed = yes.rename(tmp_path / no.name)
    assert ruyi.diagnose(models[1], misnamed, samples).verdict.status in {"degraded", "broken"}
    nameless = misnamed.rename(tmp_path / "dump")
    for job in (ruyi.compare, ruyi.diagnose):
        assert "too few values to tell" in job(models[1], nameless, samples).verdict.summary
        assert "too few values to tell" in job(*models, samples, board=nameless).verdict.summary


def test_the_number_of_a_run_is_no_samples_name(models, samples, tmp_path):  # noqa: F811
    board = dumped(tmp_path / "board", models[1], lambda runs: [*map(output_of, runs)])
    scores = [np.load(next(folder.iterdir()))[0, 0] for folder in sorted(board.iterdir())]
    (samples / f"{np.argmin(scores):02}.npy").rename(samples / "1.npy")
    run = (board / f"{np.argmax(scores):02}").rename(tmp_path / "1")
    assert ruyi.diagnose(models[1], run, samples).verdict.status == "inconclusive"


def test_layers_tell_their_sample_whatever_the_folder_is_called(models, samples, tmp_path):  # noqa: F811
    misnamed = (dumped(tmp_path / "board", models[1], lambda runs: runs) / "03").rename(tmp_path / "07")
    assert ruyi.diagnose(models[1], misnamed, samples).verdict.status == "sound"


def test_an_output_that_never_changes_is_pointed_out(models, samples, tmp_path):  # noqa: F811
    board = dumped(tmp_path / "board", models[1], lambda runs: [output_of(runs[0])] * len(runs))
    assert any("the very same values" in one.message for one in ruyi.diagnose(models[1], board, samples).problems)


@pytest.fixture
def deep(tmp_path):
    net = Net(1, 8, 8, 3)
    values = net.x
    for _ in range(4):
        values = net.conv(values, 6)
    net.op("SOFTMAX", net.op("MUL", net.dense(net.op("RESHAPE", values, [1, 384]), 10), np.float32([30])), beta=1.0)
    mapped, given = map_noise(net.model(), tmp_path)
    write_tflite(mapped.model, path := tmp_path / "deep.tflite")
    np.save(tmp_path / "x.npy", row := given.read(0).arrays[0])
    return path, row


def board_of(path, row, folder, change=lambda index, array: array):
    model = load_model(path)
    codes = model.inputs[0].from_real(row.reshape(model.inputs[0].shape))
    folder.mkdir()
    for index, array in (run_tflm(path.read_bytes(), [codes]) | {model.graph.inputs[0]: codes}).items():
        change(index, array).tofile(folder / f"t{index}.bin")
    return folder


def test_layers_that_are_dumped_with_their_channels_first(deep, tmp_path):
    board = board_of(*deep, tmp_path / "board", lambda _, one: one.transpose(0, 3, 1, 2) if one.ndim == 4 else one)
    found = ruyi.diagnose(deep[0], board, tmp_path / "x.npy")
    assert found.verdict.status == "sound" and "channels-first" in [one.cause for one in found.problems]


def test_an_output_with_its_channels_first_is_still_a_fault(tmp_path):
    net = Net(1, 8, 8, 3)
    net.conv(net.conv(net.conv(net.x, 6), 6), 6)
    mapped, given = map_noise(net.model(), tmp_path)
    write_tflite(mapped.model, path := tmp_path / "maps.tflite")
    np.save(tmp_path / "x.npy", row := given.read(0).arrays[0])
    board = board_of(path, row, tmp_path / "board", lambda _, one: one.transpose(0, 3, 1, 2))
    assert [cause for cause, _ in faults.alarms(path, board, "-i", tmp_path / "x.npy")] == ["layout"]


def test_one_clipped_score_is_no_factor_of_two(deep, tmp_path):
    (output,) = load_model(deep[0]).graph.outputs
    assert (
        Interpreter(load_model(deep[0])).run(load_model(deep[0]).inputs[0].from_real(deep[1])).outputs[0].values.max()
        > 0.99
    )
    board = board_of(*deep, tmp_path / "board", lambda index, one: np.minimum(one, 0) if index == output else one)
    assert [cause for cause, _ in faults.alarms(deep[0], board, "-i", tmp_path / "x.npy")] == ["target-kernel"]


def test_other_weights_in_every_layer_suggest_another_file(deep, tmp_path):
    model, random = load_model(deep[0]), np.random.default_rng(0)
    weights = (one.inputs[1] for one in model.graph.nodes if one.op in {"CONV_2D", "FULLY_CONNECTED"})
    tensors = {at: model.graph.tensors[at] for at in weights}
    noisy = {
        at: {"data": (one.data + random.integers(-20, 21, one.shape)).clip(-127, 127).astype(np.int8)}
        for at, one in tensors.items()
    }
    write_tflite(faults.with_tensors(model, noisy), other := tmp_path / "other.tflite")
    found = ruyi.diagnose(deep[0], board_of(other, deep[1], tmp_path / "board"), tmp_path / "x.npy")
    assert found.findings[0].fix.startswith("First check that the board runs this very file")


def test_a_dumps_own_input_is_said_to_be_unchecked(deep, tmp_path):
    board = board_of(*deep, tmp_path / "board")
    for given, wanted in ((None, True), (tmp_path / "x.npy", False)):
        problems = ruyi.diagnose(deep[0], board, given).problems
        assert any("a wrong input would pass" in one.message for one in problems) == wanted
