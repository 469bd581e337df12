import tracemalloc
from functools import reduce

import numpy as np
import pytest

from ruyi.engine.dataset.local import LocalPool
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.interpreter import Interpreter, stretches
from ruyi.engine.interpreter.store import trace_bytes
from ruyi.engine.mapper.calibrate import calibrate
from ruyi.engine.mapper.distribution import Distribution, Distributions
from ruyi.engine.mapper.job import METHODS
from ruyi.engine.mapper.tflite.codes import activation_quantization
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.opencv import cv2
from tests.helpers.corpus import corpus
from tests.helpers.float_nets import Net, classifier, noise_samples

VALUES = np.random.default_rng(0).laplace(0.5, 1, 400_000).astype(np.float32)


def test_merging_in_any_order_equals_one_pass():
    parts = [VALUES[:999] * gain for gain in (1e-9, 1, 0, np.nan, 300, -0.02)]
    whole = Distribution.of(np.concatenate(parts))
    for order in (parts, parts[::-1]):
        pairs = zip(order, order[::-1], strict=True)
        merged = reduce(Distributions.merged, (Distributions.of((7, 3), pair, histograms=True) for pair in pairs))
        np.testing.assert_equal([vars(merged[7]), vars(merged[3])], [vars(whole)] * 2)


def test_many_tensors_at_once_give_what_each_does_alone():
    spoilt = np.array([np.nan, 2, -np.inf, -1], np.float32)
    tensors = [VALUES[:0], spoilt, spoilt[:1], *(VALUES * gain for gain in range(-3, 4)), VALUES[:60].reshape(3, 20).T]
    together = Distributions.of(range(len(tensors)), tensors, histograms=True)
    for found, alone in zip(together.values(), map(Distribution.of, tensors), strict=True):
        np.testing.assert_equal(vars(found), vars(alone))


def test_minmax_and_percentiles_equal_numpy():
    found = Distribution.of(VALUES)
    assert found.range() == (VALUES.min(), VALUES.max())
    assert found.magnitude() == np.abs(VALUES).max()
    assert found.range("percentile", 99.9) == pytest.approx(np.percentile(VALUES, [0.1, 99.9]), abs=0.02)
    assert found.magnitude("percentile", 99) == pytest.approx(np.percentile(np.abs(VALUES), 99), abs=0.02)


def test_mse_finds_the_range_with_the_least_real_error():
    def error(limits):
        steps = activation_quantization(limits, "int8")
        return np.mean(np.square(steps.dequantize(steps.quantize(VALUES, np.dtype(np.int8))) - VALUES))

    found = Distribution.of(VALUES)
    tried = [error(np.multiply(found.range(), share)) for share in np.linspace(0.5, 1, 11)]
    assert error(found.range("mse")) < min(1.02 * min(tried), 0.9 * tried[-1])


def test_kl_leaves_out_an_outlier_and_keeps_the_bulk():
    found = Distribution.of(np.append(np.maximum(VALUES, 0), np.float32(60)))
    assert np.percentile(VALUES, 99) < found.magnitude("kl") < 30
    assert np.percentile(VALUES, 99) < found.range("kl")[1] < 30


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_tensors(method):
    assert Distribution.of(np.zeros(9, np.float32)).range(method) == (0, 0)
    assert Distribution.of(np.array([np.nan, np.inf], np.float32)).magnitude(method) == 0
    assert Distribution.of(np.full(9, 3, np.float32)).range(method) == pytest.approx((0, 3), abs=0.01)
    assert Distribution.of(np.array([-3e38, 1], np.float32)).range(method)[1] <= 1


def test_warns_of_few_blank_and_unreadable_images(tmp_path):
    cv2.imwrite(str(tmp_path / "grey.png"), np.full((9, 9, 3), 90, np.uint8))
    cv2.imwrite(str(tmp_path / "noise.png"), np.random.default_rng(0).integers(0, 255, (9, 9, 3), np.uint8))
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    model = classifier()
    unreadable, few, blank = calibrate(model, open_samples(tmp_path, [model])).warnings(model)
    assert unreadable.path.name == "cut.png"
    assert "only 2 samples" in few.message
    assert "1 of 2" in blank.message and "grey.png" in blank.message


def test_warns_of_the_first_tensor_that_is_not_finite(tmp_path):
    net = Net(1, 4)
    net.dense(net.op("LOG", net.x, name="log"))
    (warning,) = calibrate(net.model(), noise_samples(net.model(), tmp_path)).warnings(net.model())
    assert "'log'" in warning.message


@pytest.mark.parametrize("name", ["modern/ocr_cls.onnx", "onnx/fastestdet.onnx", "tflite/mnist_lstm_float.tflite"])
def test_a_run_in_stretches_gives_what_a_whole_trace_does(tmp_path, monkeypatch, name):
    monkeypatch.setattr(stretches, "_BYTES", 1000)
    monkeypatch.setattr("ruyi.engine.mapper.calibrate.run_batch", lambda *_: None)
    model = load_model(corpus(name), input_shapes={"x": (1, 3, 48, 192)} if "ocr" in name else None)
    samples, interpreter = noise_samples(model, tmp_path, 3), Interpreter(model)
    found = calibrate(model, samples)
    traces = [interpreter.run(*one.prepare(interpreter)).arrays for one in samples.readable([], "")]
    assert len(stretches.stretches_of(model.graph)) > 1
    assert found.distributions.keys() > {*model.graph.inputs, *model.graph.outputs}
    for tensor, distribution in found.distributions.items():
        np.testing.assert_equal(vars(distribution), vars(Distribution.of(np.stack([one[tensor] for one in traces]))))
    assert found.input_means
    for index, means in found.input_means.items():
        values = np.stack([one[model.graph.nodes[index].inputs[0]] for one in traces])
        np.testing.assert_allclose(means, values.reshape(-1, len(means)).mean(axis=0, dtype=float), 1e-4, 1e-6)


def test_a_large_model_s_tensors_are_not_all_held(tmp_path):
    net = Net(1, 256, 256, 8)
    x = net.x
    for _ in range(60):
        x = net.op("TANH", x)
    samples = noise_samples(model := net.model(), tmp_path, 1)
    tracemalloc.start()
    calibrate(model, samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < trace_bytes(model.graph) / 2


def test_no_samples_is_an_error(tmp_path):
    with pytest.raises(RuyiError, match="no samples"):
        calibrate(classifier(), noise_samples(classifier(), tmp_path).subset([]))


def test_memory_is_flat_in_the_number_of_samples(tmp_path, monkeypatch):
    # Each thread has a few samples under way, so with many the small run would not fill them all.
    monkeypatch.setattr("ruyi.engine.dataset.local.core_count", lambda: 1)
    model, peaks, submit = classifier(), [], LocalPool.submit

    def in_turn(pool, lot):
        """Whether a lot runs while others are added up is the scheduler's choice, and moves the peak by a fifth."""
        (wait := submit(pool, lot))(60)
        return wait

    monkeypatch.setattr(LocalPool, "submit", in_turn)
    one = noise_samples(model, tmp_path, 1)
    for count in (1, 2400, 7200):
        tracemalloc.start()
        calibrate(model, one.subset([0] * count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
