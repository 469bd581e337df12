"""A part of a run must have that run's state and sizes, whichever thread takes it."""

import numpy as np
import pytest

from ruyi.arguments import open_session, project_from
from ruyi.engine.analysis.diagnosis.experiments import Example, Experiments
from ruyi.engine.analysis.sensitivity.effect import EffectMeter, Errors
from ruyi.engine.analysis.tuning.probe import probe
from ruyi.engine.dataset import cores
from ruyi.engine.support.progress import no_progress
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, write_model


@pytest.fixture(params=[1, 3], autouse=True)
def threads(request, monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: request.param)


@pytest.fixture
def in_sequence():
    models = [corpus(f"tflite/mnist_lstm_{kind}.tflite") for kind in ("float", "int8")]
    return open_session(project_from(*models, corpus("images/mnist"), {"sequence": True}), *models)


def costs_of_no_change(session, names):
    graph, stimuli = session.reference.model.graph, [session.samples.read(index) for index in range(6)]
    unchanged = {graph.names[name]: lambda _, values: values for name in names}
    return probe(session.reference, session.task, [unchanged] * 8, stimuli, "", no_progress)


def test_a_probe_has_its_sample_s_variables(in_sequence):
    assert costs_of_no_change(in_sequence, [in_sequence.reference.model.inputs[0].name]).max() < 1e-15


def test_a_probe_has_its_sample_s_sizes(tmp_path):
    random = np.random.default_rng(0)
    (tmp_path / "samples").mkdir()
    for number in range(6):
        np.save(tmp_path / "samples" / f"{number}.npy", random.random((1, 3, 8, 8 + 4 * number), np.float32))
    nodes = [node("GlobalAveragePool", "x", "mean"), node("Shape", "x", "shape")]
    nodes += [node("Resize", "mean,,,shape", "spread", mode="nearest"), node("Sub", "x,spread", "y")]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 3, 8, "width"]})
    session = open_session(project_from(path, None, tmp_path / "samples", {}), path, None)
    assert costs_of_no_change(session, ["mean", "spread"]).max() < 1e-15


def test_a_layer_s_effect_has_its_sample_s_variables(in_sequence, monkeypatch):
    meter = EffectMeter(in_sequence.pair)
    trace = in_sequence.pair.reference.run(in_sequence.samples.read(5))
    first = next(iter(meter.spans))  # The input, which the LSTM reads.
    unchanged = Errors(expected := meter.comparator.expected(trace, first), {"rounding": expected}, {})
    monkeypatch.setattr(EffectMeter, "errors", lambda *_: unchanged)
    carried, ratios = EffectMeter.carried, []
    monkeypatch.setattr(EffectMeter, "carried", lambda *given: ratios.append(found := carried(*given)) or found)
    meter.measure(trace, [first] * 30)
    assert max(noise.ratio for noise in ratios) < 1e-15


def test_an_experiment_that_changes_nothing_has_the_verdict_s_error(in_sequence):
    pair, stimuli = in_sequence.pair, [in_sequence.samples.read(index) for index in (2, 7, 4)]
    examples = [Example(stimulus, pair.reference.run(stimulus)) for stimulus in stimuli]
    each = [pair.measure(trace, pair.candidate.run(stimulus)) for stimulus, trace in examples]
    assert Experiments(pair, examples).whole.quality.sqnr_db == pytest.approx(sum(each[1:], each[0]).sqnr_db)
