import numpy as np
import pytest

import ruyi
from ruyi.engine.analysis.comparison.batch import BatchMeter
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.project import Project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.session import Session
from tests.helpers.corpus import corpus
from tests.helpers.onnx_models import node, open_picture_model, write_model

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
        assert len(pair.batch_meter.measure(*traces, [0])[0].layers()) > 0.7 * len(together.layers)
        with monkeypatch.context() as patch:
            patch.setattr(BatchMeter, "_run", lambda *_: {})
            apart = pair.compare(*traces, None)
        for ours, theirs in zip(together.layers, apart.layers, strict=True):
            for one, other in ((ours.cumulative, theirs.cumulative), (ours.isolated, theirs.isolated)):
                assert (one is None) == (other is None)
                if one is not None:
                    assert (one.size, one.saturated) == (other.size, other.saturated)
                    np.testing.assert_array_equal(one.sums, other.sums)


def test_a_tail_that_only_the_layer_alone_cuts_off_is_not_its_error(tmp_path, monkeypatch):
    """The first layer's fault shrinks the values, so the second one clips only on the reference's input."""

    def model(name, gain, rounded):
        constants, nodes = {"gain": np.float32([gain]), "one": np.float32([1]), "zero": np.int8(0)}, []
        for op, read, output, step in [("Mul", "x,gain", "a", 0.25), ("Mul", "a,one", "b", 0.04)]:
            constants[f"{output}_step"], scale = np.float32(step), f"{output}_step,zero"
            nodes += [node(op, read, f"{output}_real" if rounded else output)]
            nodes += [node("QuantizeLinear", f"{output}_real,{scale}", f"{output}_q")] * rounded
            nodes += [node("DequantizeLinear", f"{output}_q,{scale}", output)] * rounded
        return ruyi.load(write_model(tmp_path / name, [*nodes, node("HardSwish", "b", "y")], {"x": [1, 99]}, constants))

    pair = Pair.of(InterpreterRunner(model("f.onnx", 0.99, False)), InterpreterRunner(model("q.onnx", 0.1, True)))
    values = np.random.default_rng(0).uniform(-30, 4, (1, 99)).astype(np.float32)
    traces = [side.interpreter.run(values) for side in (pair.reference, pair.candidate)]
    together = pair.compare(*traces, None)
    assert len(pair.batch_meter.measure(*traces, [0])[0].layers()) == len(together.layers)
    monkeypatch.setattr(BatchMeter, "_run", lambda *_: {})
    apart = pair.compare(*traces, None)
    isolated = [[layer.isolated.sqnr_db for layer in one.layers] for one in (together, apart)]
    assert isolated[0] == pytest.approx(isolated[1])
    assert isolated[0][1] < 3 and min(isolated[0][2:]) > 30


def test_samples_of_several_sizes_add_up_as_their_own_comparisons_do(tmp_path):
    path, random = open_picture_model(tmp_path / "net.onnx"), np.random.default_rng(0)
    (tmp_path / "samples").mkdir()
    for number, width in enumerate([16, 16, 24, 16, 40, 40]):
        np.save(tmp_path / "samples" / f"{number}.npy", random.random((1, 3, 16, width), np.float32))
    session = Session.open(Project(reference=path, candidate=path, samples=(tmp_path / "samples",)))
    each = [session.run(index).comparison for index in range(6)]
    for ours, theirs in zip(session.compare_all().layers, sum(each[1:], each[0]).layers, strict=True):
        assert (ours.cumulative.size, ours.worst_samples) == (theirs.cumulative.size, theirs.worst_samples)
        np.testing.assert_allclose(ours.cumulative.table, theirs.cumulative.table, rtol=1e-12)
    assert session.compare_all().layers[0].cumulative.size == 3 * 16 * 152
