"""Each compiled shortcut against the layer-by-layer way that defines it."""

import numpy as np
import pytest

import ruyi
from ruyi.arguments import open_session, project_from
from ruyi.engine.analysis.sensitivity import mixing
from ruyi.engine.analysis.sensitivity.effect import EffectMeter
from ruyi.engine.analysis.sensitivity.local import LocalMeter
from tests.helpers.corpus import corpus

PAIRS = [
    ("tflite/resnet8_float.tflite", "tflite/resnet8_int8.tflite"),
    ("onnx/fastestdet.onnx", "onnx/fastestdet_int8_qdq.onnx"),
    ("modern/yolov8n_320.onnx", "modern/yolov8n_320_qdq.onnx"),
]


@pytest.fixture(scope="module", params=PAIRS, ids=lambda names: names[1])
def example(request, tmp_path_factory):
    reference, candidate = map(corpus, request.param)
    path = tmp_path_factory.mktemp("samples") / "x.npy"
    np.save(path, np.random.default_rng(0).random(ruyi.load(reference).inputs[0].source_shape, np.float32))
    session = open_session(project_from(reference, candidate, path, {}), reference, candidate)
    stimulus = session.samples.read(0)
    return session.pair, stimulus, session.pair.reference.run(stimulus)


def test_one_call_surveys_layers_as_layer_after_layer_does(example):
    pair, _, trace = example
    meter = LocalMeter(EffectMeter(pair))
    together = meter._script.measure(trace, 3)
    assert len(together) > 0.6 * len(meter.meter.spans)
    joins = [tensor for tensor in meter.meter.spans if meter.meter.describe(tensor)[2] == "CONCATENATION"]
    assert not joins or any(len(together[tensor].held) > 1 for tensor in joins if tensor in together)
    for tensor, found in together.items():
        wanted = meter.of_layer(trace, tensor, 3)
        np.testing.assert_array_equal(found.energies, wanted.energies)
        np.testing.assert_equal(found.held, wanted.held)


def test_replacing_many_layers_in_one_run_gives_what_one_after_another_does(example, monkeypatch):
    pair, stimulus, trace = example
    mixer, random, take = mixing.Mixer(pair, pair.candidate), np.random.default_rng(0), mixing._Replacement.take
    layers = list(mixer.counterparts)
    for share in (0.5, 0.8, 0.97):
        replaced = {layer for layer in layers[2:] if random.random() < share}
        together = mixer.run(stimulus, trace, replaced, ())
        with monkeypatch.context() as patch:
            patch.setattr(mixing._Replacement, "take", lambda step, *given: not step.places and take(step, *given))
            apart = mixing.Mixer(pair, pair.candidate).run(stimulus, trace, replaced, ())
            np.testing.assert_equal(together, apart)
