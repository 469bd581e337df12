from dataclasses import replace

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.over_samples import record_samples
from ruyi.engine.dataset import batches
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.whole import WholeRun
from ruyi.engine.mapper.calibrate import calibrate
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from tests.helpers.cluster import loopback_cluster
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.tiny import noise_for, two_branch_net


@pytest.fixture
def sizes(monkeypatch):
    """Of the batches that have run."""
    seen, run = [], WholeRun.run_batch
    monkeypatch.setattr(WholeRun, "run_batch", lambda whole, samples: seen.append(len(samples)) or run(whole, samples))
    return seen


@pytest.fixture
def session(tmp_path):
    """Of 70 samples, one is blank, one clips and one is not finite."""
    model, values = two_branch_net(), noise_for(two_branch_net(), count=70)
    values[40], values[17], values[33, 0, 0] = 0, values[17] * 5, np.inf
    np.save(tmp_path / "x.npy", values)
    plain = Session(Project(samples=(tmp_path / "x.npy",)), InterpreterRunner(model))
    mapped = map_model(model, load_target("tflite-int8"), plain.samples.subset(range(3))).model
    return Session(plain.project, plain.reference, InterpreterRunner(mapped))


def test_each_sample_of_a_batch_has_onnxruntime_s_tensors(tmp_path):
    random = np.random.default_rng(0)
    nodes = [node("Conv", "x,w", "conv"), node("Reshape", "gain,shape", "gains"), node("Relu", "conv", "relu")]
    nodes += [node("Mul", "relu,gains", "y")]
    constants = {"w": random.standard_normal((4, 3, 3, 3), np.float32), "shape": np.int64([1, 1, 1, 1])}
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 3, 7, 9], "gain": [1]}, constants)
    model = ruyi.load(path)
    feeds = [{one.name: random.random(one.source_shape, np.float32) for one in model.inputs} for _ in range(5)]
    batch = batches.run_batch(Interpreter(model), [Stimulus.from_inputs(model, list(one.values())) for one in feeds])
    for sample, given in enumerate(feeds):
        for name, expected in (run_onnxruntime(path, given) | given).items():
            blob = batch.trace(sample)[name]
            np.testing.assert_allclose(blob.raw, expected, atol=1e-5)
            np.testing.assert_array_equal(batch.stacked(model.graph.names[name])[sample], blob.array)


def test_a_float_function_between_quantizers_does_not_keep_a_model_out_of_batches(tmp_path):
    nodes = [node("QuantizeLinear", "x,step,zero", "a"), node("DequantizeLinear", "a,step,zero", "b")]
    nodes += [node("Sigmoid", "b", "c"), node("QuantizeLinear", "c,step,zero", "d")]
    nodes += [node("DequantizeLinear", "d,step,zero", "y")]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 50]}, {"step": np.float32(0.03), "zero": np.int8(-9)})
    model, values = ruyi.load(path), np.random.default_rng(0).standard_normal((5, 1, 50), np.float32)
    batch = batches.run_batch(Interpreter(model), [Stimulus.from_inputs(model, [one]) for one in values])
    for sample, given in enumerate(values):
        np.testing.assert_array_equal(batch.trace(sample)["y"].raw, run_onnxruntime(path, {"x": given})["y"])
        for tensor, blob in Interpreter(model).run(given).items():
            np.testing.assert_array_equal(batch.trace(sample)[tensor].raw, blob.raw)


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [("modern/yolov8n_320.onnx", 5, 1), ("modern/yolov8n_320.onnx", 100, 4), ("tflite/vww_96_int8.tflite", 5, 4)],
)
def test_a_large_model_s_few_samples_go_to_the_cores_one_by_one(name, count, size):
    model = ruyi.load(corpus(name))
    session = Session(Project(samples=(corpus("images/coco128"),)), InterpreterRunner(model))
    assert batches.chunk_size(session.samples.subset([0] * count)) == size


@pytest.mark.parametrize(
    ("name", "batched"),
    [("ad01_int8", True), ("magic_wand_int8", True), ("mnist_lstm_int8", False), ("vww_96_int8", False)],
)
def test_only_tiny_models_without_state_run_in_batches(name, batched):
    model = ruyi.load(corpus(f"tflite/{name}.tflite"))
    inputs = [model.inputs[0].from_real(noise_for(model, seed)) for seed in range(3)]
    batch = batches.run_batch(Interpreter(model), [Stimulus.from_inputs(model, [one]) for one in inputs])
    assert (batch is not None) == batched
    for sample, given in enumerate(inputs if batched else ()):
        for tensor, blob in Interpreter(model).run(given).items():
            np.testing.assert_array_equal(batch.trace(sample)[tensor].raw, blob.raw)


def test_a_comparison_in_batches_is_that_of_layer_after_layer(session, sizes, monkeypatch):
    together = session.compare_all()
    assert sorted(sizes) == [6, 6, 32, 32, 32, 32]
    monkeypatch.setattr(batches, "_MOST_VALUES", 0)
    monkeypatch.setattr(BatchMeter, "_run", lambda *_: {})
    apart = session.compare_all()
    assert len(sizes) == 6
    assert (together.samples, together.records, together.verdict) == (70, apart.records, apart.verdict)
    for ours, theirs in zip(together.layers, apart.layers, strict=True):
        assert (ours.name, ours.verdict, ours.own_loss) == (theirs.name, theirs.verdict, pytest.approx(theirs.own_loss))
        np.testing.assert_allclose(ours.worst_samples, theirs.worst_samples, rtol=1e-12)
        for one, other in ((ours.cumulative, theirs.cumulative), (ours.isolated, theirs.isolated)):
            assert (one.size, one.saturated, one.not_finite) == (other.size, other.saturated, other.not_finite)
            np.testing.assert_allclose(one.table, other.table, rtol=1e-12)
    assert together.layers[0].cumulative.size == 69 * session.reference.model.inputs[0].size
    assert [problem.cause for problem in together.problems] == ["not-finite"]
    for ours, theirs in zip(together.by_sample, apart.by_sample, strict=True):
        np.testing.assert_array_equal([ours.cumulative, ours.isolated], [theirs.cumulative, theirs.isolated])
    in_order = record_samples(session.pair, session.samples)
    assert tuple(sorted(in_order, key=lambda record: record.bad_reference)) == together.records


def test_a_calibration_in_batches_is_that_of_one_sample_after_another(session, sizes, monkeypatch):
    together = calibrate(session.reference.model, session.samples)
    assert sorted(sizes) == [6, 32, 32]
    finite = session.samples.subset(range(33))
    means = calibrate(session.reference.model, finite).input_means
    monkeypatch.setattr(batches, "_MOST_VALUES", 0)
    apart = calibrate(session.reference.model, session.samples)
    assert (together.samples, together.blank, together.first_blank) == (70, 1, apart.first_blank)
    assert together.distributions.keys() == apart.distributions.keys()
    for tensor, found in together.distributions.items():
        np.testing.assert_equal(vars(found), vars(apart.distributions[tensor]))
    expected = calibrate(session.reference.model, finite).input_means
    assert means.keys() == expected.keys() != together.input_means.keys() == set()
    for index, channels in expected.items():
        np.testing.assert_allclose(means[index], channels, rtol=1e-12)


def test_a_cluster_s_batches_give_the_very_same_sums(session, tmp_path):
    with loopback_cluster(tmp_path) as (address, _):
        shared = Session(replace(session.project, scheduler=address), *session.sides).compare_all()
    alone = session.compare_all()
    assert shared.records == alone.records
    for one, other in zip(shared.layers, alone.layers, strict=True):
        np.testing.assert_array_equal(one.cumulative.table, other.cumulative.table)


def test_an_evaluation_in_batches_is_that_of_one_sample_after_another(tmp_path, sizes, monkeypatch):
    project = copy_sample("gesture", tmp_path)
    together = ruyi.evaluate(project).to_dict()
    assert sizes
    monkeypatch.setattr(batches, "_MOST_VALUES", 0)
    assert ruyi.evaluate(project).to_dict() == together
