"""Every analysis runs and measures a pair in the same way."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.over_samples import record_samples
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.sensitivity.repair import Requantize, apply_repairs
from ruyi.engine.analysis.tuning.judge import Judge
from ruyi.engine.formats.inputs.conventions import with_preprocessing
from ruyi.engine.graph import Node, Quantization
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project import Project
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.diagnosis.diagnosing import diagnose
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import no_progress
from tests.helpers import commands
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.tiny import noise_for, two_branch_net
from tests.helpers.window import small_input, small_model


def with_custom_op(model):
    """The stem's output passes through an op that only a plugin can compute."""
    graph, place = model.graph, len(model.graph.tensors)
    stem = graph.nodes[0]
    before = replace(graph.tensors[stem.outputs[0]], name="before", origin=None)
    custom = Node("Keep", (place,), stem.outputs, name="keep", custom_options=b"")
    nodes = (replace(stem, outputs=(place,)), custom, *graph.nodes[1:])
    return model.with_graph(replace(graph, tensors=(*graph.tensors, before), nodes=nodes))


def test_a_plugins_op_changes_nothing_in_the_diagnosis():
    plain = Session.open(read_project(ROOT / "projects" / "signs-broken"))
    resolver = ruyi.AllOpsResolver()
    resolver.add_custom("Keep", lambda x: x)
    sides = [replace(side, model=with_custom_op(side.model), resolver=resolver) for side in plain.sides]
    project = replace(plain.project, samples=tuple(sorted(plain.project.samples[0].glob("*.jpg"))[:4]))
    wanted, found = (diagnose(Session(project, *pair)) for pair in (plain.sides, sides))
    faults = [
        [one for one in each.findings if one.stage == "model" and one.severity != "note"] for each in (wanted, found)
    ]
    assert [one.cause for one in faults[0]] == [one.cause for one in faults[1]] and not found.problems
    assert [one.confirmation.helped for one in faults[1]] == [True, True]


@pytest.fixture
def int8(tmp_path):
    samples = small_input(tmp_path / "x.npy", count=8)
    ruyi.quantize(small_model(tmp_path / "float.tflite"), samples, output=tmp_path / "int8.tflite")
    return tmp_path / "int8.tflite", samples


def shift(file, steps):
    values = np.load(file)
    np.save(file, np.where(values > 100, values - steps, values + steps).astype(np.int8))


@pytest.mark.parametrize("steps", [0, 2, 3])
def test_compare_and_diagnose_judge_a_board_alike(int8, tmp_path, steps):
    model, sample = int8[0], small_input(tmp_path / "one.npy", count=1)
    assert commands.ruyi("run", model, "-i", sample, "--dump", tmp_path / "dump").status == 0
    shift(tmp_path / "dump" / "first.npy", steps)
    found = [one.layer for one in ruyi.diagnose(model, tmp_path / "dump", sample).findings if one.severity != "note"]
    on_board = ruyi.compare(model, samples=sample, board=tmp_path / "dump").to_dict()["board"]
    wanted = "first" if steps else None
    assert (next(iter(found), None), on_board["first_departure"]) == (wanted, wanted)
    assert ruyi.compare(model, tmp_path / "dump", sample).first_departure == wanted


def test_a_dump_of_many_samples_is_compared_diagnosed_and_evaluated(int8, tmp_path):
    (model, samples), dump = int8, tmp_path / "转储"
    assert commands.ruyi("run", model, "-i", samples, "--dump", dump).status == 0
    for given in (samples, None):
        result = ruyi.compare(model, dump, given)
        assert result.samples == 8 and all(layer.max_abs_error == 0 for layer in result.layers)
    assert ruyi.compare(dump, dump).samples == 8
    assert ruyi.evaluate([model, dump], samples).models[1].agreement == 1
    shift(sorted(dump.iterdir())[5] / "first.npy", 9)
    assert ruyi.diagnose(model, dump, samples).findings[0].layer == "first"
    board = ruyi.compare(tmp_path / "float.tflite", model, samples, board=dump).to_dict()["board"]
    assert (board["samples"], board["first_departure"]) == (8, "first")
    shutil.rmtree(sorted(dump.iterdir())[5])
    result = ruyi.compare(model, dump, samples)
    assert (result.samples, result.first_departure) == (7, None) and "only the 7" in str(result)


def test_folders_that_bear_other_names_are_paired_by_their_inputs_or_refused(int8, tmp_path):
    (model, samples), dump = int8, tmp_path / "dump"
    commands.ruyi("run", model, "-i", samples, "--dump", dump)
    for number, folder in enumerate(sorted(dump.iterdir())):
        folder.rename(dump / f"frame{number + 5}")
    result = ruyi.compare(model, dump, samples)
    assert all(layer.max_abs_error == 0 for layer in result.layers) and "by the inputs" in str(result)
    with pytest.raises(ruyi.RuyiError, match="none of its 8 folders"):
        ruyi.compare(model, dump, np.load(samples)[:3])


def test_the_results_sqnr_is_the_same_wherever_it_is_given(tmp_path):
    session = Session.open(read_project(commands.copy_sample("digits", tmp_path))).mapped()
    stimulus, pair = session.samples.read(0), Pair.of(*session.sides)
    measured = pair.measure(*(side.run(stimulus) for side in session.sides)).sqnr_db
    judge = Judge(session.reference.model, session.task, [stimulus], no_progress)
    tuning = judge.measure(session.candidate.model, no_progress).figures.sqnr_db
    assert measured == tuning == pytest.approx(session.run(0).comparison.layers[-1].cumulative.sqnr_db, abs=0.01)


@pytest.mark.parametrize("name", ["onnx/yolox_nano.onnx", "modern/yolov8n_320.onnx"])
def test_a_model_is_run_with_the_preprocessing_that_it_was_calibrated_with(name):
    project = Project(reference=corpus(name), calibration=(corpus("images/photos/chelsea.png"),))
    session = Session.open(project)
    model, calibration = session.reference.model, session.calibration
    mapped = with_preprocessing(model, calibration.preprocessing)
    for candidate in (None, mapped):
        later = Session.open(replace(project, calibration=(), samples=project.calibration), candidate=candidate)
        assert later.samples.preprocessing.resize == "letterbox"
        assert np.array_equal(later.samples.read(0).inputs(model)[0], calibration.read(0).inputs(model)[0])


def test_a_resize_that_is_given_beats_a_cfg_and_leaves_its_scale(tmp_path):
    project = read_project(commands.copy_sample("digits", tmp_path))
    stated = Session.open(project).samples.preprocessing
    given = Session.open(replace(project, image=replace(project.image, resize="crop"))).samples.preprocessing
    assert project.config and stated.resize == "stretch"
    assert (given.resize, given.mean, given.scale) == ("crop", stated.mean, stated.scale)


def test_one_model_under_two_profiles_is_a_pair_in_any_session(int8):
    session = Session.open(Project(reference=int8[0], samples=(int8[1],), candidate_profile="xnnpack"))
    assert [side.profile for side in session.sides] == ["tflm", "xnnpack"] and session.compare_all().samples == 8


def mapped_session(tmp_path, size):
    model = two_branch_net(size=size)
    np.save(tmp_path / "x.npy", noise_for(model, count=6))
    plain = Session(Project(samples=(tmp_path / "x.npy",)), InterpreterRunner(model))
    mapped = map_model(model, load_target("tflite-int8"), plain.samples).model
    return Session(plain.project, plain.reference, InterpreterRunner(mapped))


def test_a_large_model_is_judged_without_a_whole_trace_and_gets_the_same_records(tmp_path, monkeypatch):
    session = mapped_session(tmp_path, 256)
    whole = session.compare_all().records
    monkeypatch.setattr(InterpreterRunner, "run", lambda *_: pytest.fail("a whole trace was made"))
    assert record_samples(session.pair, session.samples) == whole
    assert all(record.loss > 0 for record in whole)


def test_trials_that_share_a_pairing_are_each_measured_on_their_own_scales(tmp_path):
    session = mapped_session(tmp_path, 12)
    model, sound = session.reference.model, session.candidate.model
    output = sound.graph.nodes[-1].outputs[0]
    coarse = apply_repairs(sound, [Requantize(output, Quantization.of(0.5))])
    stimuli = [session.samples.read(index) for index in range(6)]
    judge = Judge(model, session.task, stimuli, no_progress)
    trials = [judge.trial(one) for one in (sound, coarse)]
    assert trials[0].pair.pairing is trials[1].pair.pairing
    scores = [judge.measure(trial, no_progress) for trial in trials]
    alone = Judge(model, session.task, stimuli, no_progress).measure(coarse, no_progress)
    np.testing.assert_array_equal(scores[1].losses, alone.losses)
    assert scores[1].figures.sqnr_db < scores[0].figures.sqnr_db - 10
    other = Judge(model, session.task, stimuli[::-1], no_progress).measure(trials[1], no_progress)
    np.testing.assert_array_equal(other.losses, alone.losses[::-1])
