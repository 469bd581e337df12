"""A comparison that keeps no trace, against one that goes through whole traces layer after layer."""

import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis import over_samples
from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.sensitivity.repair import Requantize, apply_repairs, covering
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, write_model


def silu_pair(folder, target, last="Identity"):
    """The range of `conv` leaves out a tail that the SiLU discards. Sample 3 is not finite."""
    random = np.random.default_rng(0)
    nodes = [node("Conv", "x,w", "conv"), node("Sigmoid", "conv", "gate"), node("Mul", "conv,gate", "silu")]
    nodes += [node("Concat", "silu,x", "joined", axis=1), node("Conv", "joined,w2", "head"), node(last, "head", "y")]
    constants = {"w": random.normal(-6, 3, (8, 3, 1, 1)), "w2": random.normal(0, 1, (4, 11, 3, 3))}
    constants = {name: np.float32(array) for name, array in constants.items()}
    model = ruyi.load(write_model(folder / "net.onnx", nodes, {"x": [1, 3, 20, 20]}, constants))
    values = random.random((6, 3, 20, 20), np.float32) * 2 - 0.3
    values[3, 0, 0, 0] = np.nan
    np.save(folder / "x.npy", values)
    plain = Session(Project(samples=(folder / "x.npy",)), InterpreterRunner(model))
    mapped = map_model(model, load_target(target), plain.samples.subset(range(3))).model
    conv = mapped.graph.names["conv"]
    cut = apply_repairs(mapped, [Requantize(conv, covering(mapped.graph.tensors[conv], -14, 16))])
    return Session(plain.project, plain.reference, InterpreterRunner(cut))


def compared_both_ways(session, monkeypatch):
    """Returns the comparison, and the samples of which whole traces were made."""
    monkeypatch.setattr(over_samples, "_SMALL_TRACES", 0)
    monkeypatch.setattr(over_samples, "run_batches", lambda *_: None)
    whole, run = set(), InterpreterRunner.run
    with monkeypatch.context() as patch:
        patch.setattr(InterpreterRunner, "run", lambda side, stimulus: whole.add(stimulus.index) or run(side, stimulus))
        streamed = session.compare_all()
    monkeypatch.setattr(over_samples, "_SMALL_TRACES", np.inf)
    monkeypatch.setattr(BatchMeter, "_run", lambda *_: {})
    plain = session.compare_all()
    assert (streamed.records, streamed.unpaired) == (plain.records, plain.unpaired)
    for ours, theirs in zip(streamed.layers, plain.layers, strict=True):
        assert (ours.name, ours.verdict, ours.own_loss) == (theirs.name, theirs.verdict, theirs.own_loss)
        for one, other in ((ours.cumulative, theirs.cumulative), (ours.isolated, theirs.isolated)):
            assert (one.size, one.saturated) == (other.size, other.saturated)
            np.testing.assert_allclose(one.table, other.table, rtol=1e-9, atol=1e-9)
    return streamed, whole


@pytest.mark.parametrize("target", ["onnx-int8", "tflite-int8"])
def test_only_a_sample_that_is_not_finite_needs_whole_traces(tmp_path, monkeypatch, target):
    session = silu_pair(tmp_path, target)
    comparison, whole = compared_both_ways(session, monkeypatch)
    assert whole == {3}
    conv = next(row for row in comparison.layers if row.name == "conv")
    assert conv.cumulative.saturated_share > 0.2 and comparison.by_sample[0].cumulative[1] > 25


def test_a_model_with_a_plain_kernel_keeps_its_traces(tmp_path, monkeypatch):
    assert compared_both_ways(silu_pair(tmp_path, "onnx-int8", "Atan"), monkeypatch)[1] == set(range(6))


def test_a_published_detector(monkeypatch):
    models = [corpus(f"modern/yolov8n_320{kind}.onnx") for kind in ("", "_qdq_float_head")]
    photos = tuple(sorted(corpus("images/coco").glob("*.jpg"))[:2])
    session = Session.open(Project(reference=models[0], candidate=models[1], samples=photos))
    assert not compared_both_ways(session, monkeypatch)[1]
