"""The reported kinds of fault once more, each in another network, at another size and with other values."""

import re

import numpy as np
import onnx
import pytest

import ruyi
from tests.helpers.onnx_models import node, write_model

CHANNELS, SIZE = 12, 22


def weights(seed, *shape):
    return (np.random.default_rng(seed).standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)


def pictures(count=12):
    random = np.random.default_rng(1)
    return (random.standard_normal((count, 3, SIZE, SIZE)) + random.standard_normal((count, 3, 1, 1))).astype(
        np.float32
    )


def around(path, middle, constants=None, channels=CHANNELS, tail=True):
    """Two convolutions, then nodes from `a` to `b`, then two more."""
    nodes = [node("Conv", "x,w0", "c0", pads=[1] * 4), node("Tanh", "c0", "t0"), node("Conv", "t0,w1", "a"), *middle]
    stored = {"w0": weights(2, 8, 3, 3, 3), "w1": weights(3, CHANNELS, 8, 1, 1), **(constants or {})}
    if tail:
        nodes += [node("Conv", "b,w2", "c2", pads=[1] * 4), node("Tanh", "c2", "t2"), node("Conv", "t2,w3", "y")]
        stored |= {"w2": weights(4, 6, channels, 3, 3), "w3": weights(5, 5, 6, 1, 1)}
    return write_model(path, nodes, {"x": [1, 3, SIZE, SIZE]}, stored)


def batch_norm(path, wrong):
    variance = np.geomspace(2e-5, 1, CHANNELS).astype(np.float32)
    stored = {"g": np.sqrt(variance + 1e-5), "o": weights(6, CHANNELS), "m": weights(7, CHANNELS), "v": variance}
    return around(path, [node("BatchNormalization", "a,g,o,m,v", "b", epsilon=1e-3 if wrong else 1e-5)], stored)


def ceil_mode(path, wrong):
    pool = node("MaxPool", "a", "p", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=int(not wrong))
    nodes = [pool, node("Conv", "p,w", "c"), node("Tanh", "c", "t"), node("GlobalAveragePool", "t", "y")]
    return around(path, nodes, {"w": weights(6, 9, CHANNELS, 1, 1)}, tail=False)


def divisor(path, wrong):
    pool = node("AveragePool", "a", "b", kernel_shape=[5, 5], pads=[2] * 4, count_include_pad=int(not wrong))
    return around(path, [pool])


def flatten_order(path, wrong):
    nodes = [node("MaxPool", "a", "p", kernel_shape=[5, 5], strides=[5, 5])]
    nodes += [node("Transpose", "p", "q", perm=[0, 2, 3, 1])] if wrong else []
    nodes += [node("Flatten", "q" if wrong else "p", "f"), node("Gemm", "f,w", "y", transB=1)]
    return around(path, nodes, {"w": weights(6, 20, CHANNELS * 16)}, tail=False)


def pool_padding(path, wrong):
    lowered = node("Sub", "a,one", "l")
    if wrong:
        middle = [lowered, node("Pad", "l,pads", "p"), node("MaxPool", "p", "b", kernel_shape=[5, 5])]
    else:
        middle = [lowered, node("MaxPool", "l", "b", kernel_shape=[5, 5], pads=[2] * 4)]
    return around(path, middle, {"one": np.float32(1.5), "pads": np.array([0, 0, 2, 2] * 2)})


def pixel_shuffle(path, wrong):
    return around(path, [node("DepthToSpace", "a", "b", blocksize=2, mode="CRD" if wrong else "DCR")], channels=3)


def resize(path, wrong):
    grid = "half_pixel" if wrong else "align_corners"
    middle = [node("Resize", "a,,s", "b", mode="linear", coordinate_transformation_mode=grid)]
    return around(path, middle, {"s": np.array([1, 1, 3, 3], np.float32)})


def same_padding(path, wrong):
    middle = [node("Conv", "a,w", "b", strides=[2, 2], pads=[2] * 4 if wrong else [1, 1, 2, 2], group=CHANNELS)]
    return around(path, middle, {"w": weights(6, CHANNELS, 1, 5, 5)})


def softmax_axis(path, wrong):
    return around(
        path,
        [node("Mul", "a,k", "m"), node("Softmax", "m", "y", axis=2 if wrong else 1)],
        {"k": np.float32(4)},
        tail=False,
    )


def output_order(path, wrong):
    nodes = [node("Conv", "x,w", "c"), node("Conv", "c,u", "left"), node("Conv", "c,v", "right")]
    stored = {"w": weights(2, 8, 3, 3, 3), "u": weights(3, 4, 8, 1, 1), "v": weights(4, 4, 8, 1, 1)}
    return write_model(path, nodes, {"x": [1, 3, SIZE, SIZE]}, stored, outputs=["left", "right"][:: -1 if wrong else 1])


def alarms(diagnosis):
    return [found for found in diagnosis.to_dict()["findings"] if found["severity"] != "note"]


CONVERSIONS = [
    (batch_norm, "operator-mismatch", "epsilon"),
    (ceil_mode, "operator-mismatch", "ceil mode"),
    (divisor, "operator-mismatch", "divisor"),
    (flatten_order, "layout", "flattens|another order"),
    (pool_padding, "operator-mismatch", "pads with zeros"),
    (pixel_shuffle, "operator-mismatch", "CRD"),
    (resize, "operator-mismatch", "half-pixel"),
    (same_padding, "operator-mismatch", "top and left"),
    (softmax_axis, "operator-mismatch", "axis 2"),
    (output_order, "output-order", "order"),
]


@pytest.mark.parametrize("quantized", [False, True], ids=["float", "int8"])
@pytest.mark.parametrize(("build", "cause", "words"), CONVERSIONS, ids=[row[0].__name__ for row in CONVERSIONS])
def test_a_conversion_fault_is_named_whether_or_not_the_model_was_quantized_after_it(
    tmp_path, build, cause, words, quantized
):
    source, samples = build(tmp_path / "source.onnx", wrong=False), pictures()
    for wrong in (True, False):
        converted = build(tmp_path / f"converted{wrong}.onnx", wrong)
        if quantized:
            converted = ruyi.quantize(converted, samples, target="tflite-int8").model
        found = alarms(ruyi.diagnose(source, converted, samples))
        if wrong:
            assert found[0]["cause"] == cause
            assert re.search(words, found[0]["evidence"]["summary"])
            assert len(found) == 1
        else:
            assert found == []


def quantized_by_onnxruntime(path, calibration):
    quantization = pytest.importorskip("onnxruntime.quantization")

    class Reader(quantization.CalibrationDataReader):
        feeds = iter([{"x": sample[None]} for sample in calibration])

        def get_next(self):
            return next(self.feeds, None)

    quantization.quantize_static(path, written := path.with_suffix(".int8.onnx"), Reader(), per_channel=True)
    return written


def masked_scores(path, wrong):
    hidden = np.where(np.arange(SIZE) < 15, 0, -1e9 if wrong else -12).astype(np.float32)
    middle = [
        node("Mul", "a,k", "m"),
        node("Add", "m,mask", "s"),
        node("Softmax", "s", "p", axis=3),
        node("MatMul", "p,v", "b"),
    ]
    return around(path, middle, {"k": np.float32(4), "mask": hidden, "v": weights(6, SIZE, SIZE) * 8})


def pad_constant(path, wrong):
    middle = [node("Pad", "a,pads,low", "p"), node("MaxPool", "p", "b", kernel_shape=[3, 3])]
    return around(path, middle, {"pads": np.array([0, 0, 1, 1] * 2), "low": np.float32(-1e4 if wrong else -2)})


def outlier_channel(path, wrong):
    gains = np.where(np.arange(CHANNELS) == 5, 150 if wrong else 1, 1).astype(np.float32)
    stored = {"up": weights(6, CHANNELS, CHANNELS, 1, 1) * gains[:, None, None, None]}
    stored["down"] = weights(7, CHANNELS, 1, 3, 3) / gains[:, None, None, None]
    return around(path, [node("Conv", "a,up", "u"), node("Conv", "u,down", "b", group=CHANNELS)], stored)


def negative_tail(path, wrong):
    offsets = np.where(np.arange(CHANNELS) % 2, -150 if wrong else -1, 0).astype(np.float32)
    middle = [node("Conv", "a,w,o", "c"), node("HardSigmoid", "c", "h", alpha=1 / 6), node("Mul", "c,h", "b")]
    return around(path, middle, {"w": weights(6, CHANNELS, CHANNELS, 1, 1) * 2, "o": offsets})


QUANTIZATIONS = [
    (masked_scores, "sentinel-constant"),
    (pad_constant, "sentinel-constant"),
    (outlier_channel, "channel-imbalance"),
    (negative_tail, "unused-range"),
]


@pytest.mark.parametrize(("build", "cause"), QUANTIZATIONS, ids=[row[0].__name__ for row in QUANTIZATIONS])
def test_a_quantization_fault_is_named(tmp_path, build, cause):
    for wrong in (True, False):
        source = build(tmp_path / f"float{wrong}.onnx", wrong)
        found = alarms(ruyi.diagnose(source, quantized_by_onnxruntime(source, pictures()), pictures()))
        assert [finding["cause"] for finding in found][:1] == [cause] * wrong


def test_a_range_that_a_repair_cut_on_purpose_is_no_finding_afterwards(tmp_path):
    source, repaired = negative_tail(tmp_path / "float.onnx", wrong=True), tmp_path / "repaired.onnx"
    ruyi.diagnose(source, quantized_by_onnxruntime(source, pictures()), pictures(), repair=repaired)
    assert ruyi.diagnose(source, repaired, pictures()).to_dict()["findings"] == []


def test_ranges_from_other_data_are_named(tmp_path):
    source = divisor(tmp_path / "float.onnx", wrong=False)
    dim = np.random.default_rng(2).uniform(0, 0.3, pictures().shape).astype(np.float32)
    found = alarms(ruyi.diagnose(source, quantized_by_onnxruntime(source, dim), pictures()))
    assert found[0]["cause"] == "calibration-range"


@pytest.mark.parametrize(("gain", "causes"), [(900, ["fp16-overflow"]), (3, [])])
def test_a_sum_that_overflows_float16_is_named(tmp_path, gain, causes):
    def norm(path, dtype):
        nodes = [
            node("Cast", "x", "h", to=10 if dtype == np.float16 else 1),
            node("Conv", "h,w", "c"),
            node("Mul", "c,c", "s"),
        ]
        nodes += [
            node("ReduceMean", "s", "m", axes=[1]),
            node("Sqrt", "m", "r"),
            node("Div", "c,r", "d"),
            node("Cast", "d", "y", to=1),
        ]
        return write_model(
            path, nodes, {"x": [1, 3, SIZE, SIZE]}, {"w": (weights(2, 16, 3, 3, 3) * gain).astype(dtype)}
        )

    found = alarms(
        ruyi.diagnose(norm(tmp_path / "a.onnx", np.float32), norm(tmp_path / "b.onnx", np.float16), pictures())
    )
    assert [finding["cause"] for finding in found] == causes
    assert all("on a CPU may compute in float32" in finding["explanation"] for finding in found)


def test_a_spent_budget_is_said_and_gives_no_all_clear(tmp_path):
    source = outlier_channel(tmp_path / "float.onnx", wrong=True)
    diagnosis = ruyi.diagnose(source, quantized_by_onnxruntime(source, pictures()), pictures(), budget=1e-6)
    assert diagnosis.verdict.status != "sound"
    assert alarms(diagnosis)
    assert "budget" in str(diagnosis)


def test_a_variance_that_float16_cannot_hold_is_named(tmp_path):
    def normalized(path, dtype):
        nodes = [node("Cast", "x", "h", to=10 if dtype == np.float16 else 1), node("Conv", "h,w", "c")]
        nodes += [node("BatchNormalization", "c,one,zero,zero,variance", "n"), node("Cast", "n", "y", to=1)]
        stored = {
            "w": weights(2, 8, 3, 3, 3) * 400,
            "one": np.ones(8),
            "zero": np.zeros(8),
            "variance": np.full(8, 2e5),
        }
        with np.errstate(over="ignore"):
            return write_model(
                path, nodes, {"x": [1, 3, SIZE, SIZE]}, {name: one.astype(dtype) for name, one in stored.items()}
            )

    pair = normalized(tmp_path / "a.onnx", np.float32), normalized(tmp_path / "b.onnx", np.float16)
    (found,) = alarms(ruyi.diagnose(*pair, pictures()))
    assert found["cause"] == "fp16-overflow"
    assert "'variance'" in found["evidence"]["summary"]


def test_a_bias_in_another_scale_is_named_where_the_file_does_not_state_the_scale(tmp_path):
    source = around(
        tmp_path / "float.onnx",
        [node("Conv", "a,w,o", "b")],
        {"w": weights(6, CHANNELS, CHANNELS, 1, 1), "o": weights(7, CHANNELS)},
    )
    model = onnx.load(path := quantized_by_onnxruntime(source, pictures()))
    (bias,) = (tensor for tensor in model.graph.initializer if tensor.name == "o_quantized")
    bias.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(bias) // 20, bias.name))
    onnx.save(model, path)
    assert [found["cause"] for found in alarms(ruyi.diagnose(source, path, pictures()))] == ["bias-scale"]


def test_inputs_of_one_shape_that_changed_places_under_other_names_are_named(tmp_path):
    def cell(path, first, second, listed):
        nodes = [node("MatMul", f"{first},u", "a"), node("Tanh", "a", "t"), node("Mul", f"t,{second}", "y")]
        return write_model(path, nodes, dict.fromkeys(listed, (1, 64)), {"u": weights(2, 64, 64)})

    source = cell(tmp_path / "source.onnx", "h", "c", ["h", "c"])
    np.savez(samples := tmp_path / "x.npz", h=weights(3, 10, 64) * 8, c=weights(4, 10, 64) * 8)
    for listed, causes in ((["in0", "in1"], []), (["in1", "in0"], ["input-order"])):
        found = alarms(ruyi.diagnose(source, cell(tmp_path / "converted.onnx", "in0", "in1", listed), samples))
        assert [finding["cause"] for finding in found] == causes


def test_a_recording_reaches_a_candidate_that_has_its_channels_on_the_other_side(tmp_path):
    stored, samples = {"w": weights(2, 4, 6, 5)}, weights(3, 8, 6, 40)
    source = write_model(tmp_path / "a.onnx", [node("Conv", "x,w", "y")], {"x": [1, 6, 40]}, stored)
    nodes = [node("Transpose", "in", "x", perm=[0, 2, 1]), node("Conv", "x,w", "y")]
    converted = write_model(tmp_path / "b.onnx", nodes, {"in": [1, 40, 6]}, stored)
    diagnosis = ruyi.diagnose(source, converted, samples)
    assert (diagnosis.verdict.status, alarms(diagnosis)) == ("sound", [])


def test_one_large_value_in_a_constant_is_a_loss_from_quantization_and_no_other_operator(tmp_path):
    table = weights(6, 1, CHANNELS * SIZE * SIZE).reshape(1, CHANNELS, SIZE, SIZE) * 60
    table[0, 0, 0, 0] = 900
    source = around(tmp_path / "float.onnx", [node("Mul", "a,table", "b")], {"table": table})
    found = alarms(ruyi.diagnose(source, quantized_by_onnxruntime(source, pictures()), pictures()))
    assert found[0]["cause"] == "outliers"
    assert "operator-mismatch" not in {finding["cause"] for finding in found}


def test_a_clamp_that_few_samples_reach_is_named(tmp_path):
    limits = {"low": np.float32(0), "high": np.float32(6), "w": weights(2, 8, 3, 3, 3)}
    source, converted = (
        write_model(tmp_path / f"{at}.onnx", [node("Conv", "x,w", "c"), last], {"x": [1, 3, SIZE, SIZE]}, limits)
        for at, last in enumerate([node("Clip", "c,low,high", "y"), node("Relu", "c", "y")])
    )
    samples = pictures() * 0.3
    samples[7] *= 60
    assert [found["cause"] for found in alarms(ruyi.diagnose(source, converted, samples))] == ["operator-mismatch"]


def test_values_that_overflow_in_a_rule_raise_no_warning_from_numpy(tmp_path):
    nodes = [node("MatMul", "x,w", "a"), node("Tanh", "a", "y")]
    source = write_model(tmp_path / "float.onnx", nodes, {"x": [1, 300, 5]}, {"w": weights(2, 5, 8)})
    samples = weights(3, 8, 300, 5) * 30
    converted = quantized_by_onnxruntime(source, samples)
    samples[5, 0, 0] = -np.inf
    assert ruyi.diagnose(source, converted, samples).samples == 8
