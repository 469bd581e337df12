import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.runners import InterpreterRunner
from tests.helpers.corpus import corpus

PAIRS = [
    ("tflite/resnet8_float.tflite", "tflite/resnet8_int8.tflite"),
    ("tflite/resnet8_int8.tflite", "tflite/resnet8_int8.tflite"),
    ("onnx/yunet_s_320.onnx", "onnx/yunet_s_320_int8_qdq.onnx"),
]


@pytest.mark.parametrize("names", PAIRS)
def test_one_call_gives_the_very_sums_that_layer_after_layer_does(names, monkeypatch):
    models = [ruyi.load(corpus(name)) for name in names]
    pair = Pair.of(InterpreterRunner(models[0], "litert"), InterpreterRunner(models[1]))
    for seed in range(2):
        pixels = np.random.default_rng(seed).random(models[0].inputs[0].source_shape, np.float32) * 255
        traces = [
            side.interpreter.run(side.model.inputs[0].from_real(pixels)) for side in (pair.reference, pair.candidate)
        ]
        together = pair.compare(*traces, None)
        assert len(pair._batch.measure(*traces, [0])[0].layers()) > 0.7 * len(together.layers)
        with monkeypatch.context() as patch:
            patch.setattr(BatchMeter, "_run", lambda *_: {})
            apart = pair.compare(*traces, None)
        for ours, theirs in zip(together.layers, apart.layers, strict=True):
            for one, other in ((ours.cumulative, theirs.cumulative), (ours.isolated, theirs.isolated)):
                assert (one is None) == (other is None)
                if one is not None:
                    assert (one.size, one.saturated) == (other.size, other.saturated)
                    np.testing.assert_array_equal(one.sums, other.sums)
