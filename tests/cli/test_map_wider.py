"""`ruyi map` and `ruyi tune` on a model that one scale would ruin, and to ONNX."""

import numpy as np
import pytest

from ruyi.engine.analysis.tuning.safeguard import safely_mapped
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import write_tflite
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.target import load_target
from ruyi.engine.support.progress import no_progress
from ruyi.engine.tasks import choose_task
from tests.helpers.commands import copy_sample, ruyi
from tests.helpers.float_nets import Net, assert_runtimes_agree, noise_samples
from tests.helpers.oracles import random_inputs
from tests.helpers.qdq import constants, detector, kernels


@pytest.fixture
def given(tmp_path):
    model, samples = detector(tmp_path)
    return model.path, "--calibration", samples.samples[0].path


def test_a_tail_that_one_scale_would_ruin_is_kept_wider_unless_forbidden(given, tmp_path):
    plain = ruyi("map", *given, "-o", tmp_path / "plain.tflite", "--no-keep-wider", "--fail-on", "broken", "--json")
    assert plain.status == 1 and plain.json["verdict"]["status"] == "broken"
    assert load_model(tmp_path / "plain.tflite").outputs[0].dtype == np.int8
    result = ruyi("map", *given, "-o", tmp_path / "wider.tflite", "--fail-on", "broken")
    wider, lines = load_model(tmp_path / "wider.tflite"), result.out.splitlines()
    assert result.status == 0 and "Plain quantization would give" in result.err and "--no-keep-wider" in result.err
    assert lines[1].startswith(
        f"Output 'y' was 1x7x8x8 float32, and is 1x8x8x7 {wider.outputs[0].dtype}, channels last"
    )
    assert wider.outputs[0].dtype != np.int8 and lines[0].startswith(("Sound", "Degraded"))
    assert_runtimes_agree(wider, random_inputs(wider))


def saved(net, folder):
    write_tflite(net.model(), folder / "net.tflite")
    return folder / "net.tflite", "--calibration", noise_samples(net.model(), folder).samples[0].path


def test_a_sound_model_is_the_plain_one(tmp_path):
    net = Net(1, 16)
    net.op("LOGISTIC", net.dense(net.op("HARD_SWISH", net.dense(net.x, 16)), 16))
    given = saved(net, tmp_path)
    assert ruyi("map", *given, "-o", tmp_path / "a.tflite", "--json").json["verdict"]["status"] == "sound"
    ruyi("map", *given, "-o", tmp_path / "b.tflite", "--no-keep-wider")
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()


def masked_softmax(net, x):
    return net.op("SOFTMAX", net.op("ADD", x, np.repeat([0.0, -10000.0], 8)), beta=1.0)


def padded_pool(net, x):
    padded = net.op("PADV2", net.op("RESHAPE", x, [1, 4, 4, 1]), [[0, 0], [1, 1], [1, 1], [0, 0]], [-10000.0])
    window = {"filter_height": 3, "filter_width": 3, "stride_h": 1, "stride_w": 1, "padding": "VALID"}
    return net.op("RESHAPE", net.op("MAX_POOL_2D", padded, **window), [1, 16])


@pytest.mark.parametrize(
    "middle", [masked_softmax, lambda net, x: masked_softmax(net, net.op("LEAKY_RELU", x, alpha=0.9)), padded_pool]
)
def test_a_mask_or_a_pad_value_does_no_harm(tmp_path, middle):
    net = Net(1, 16)
    net.dense(middle(net, net.dense(net.dense(net.x, 32), 16)), 24)
    given = (*saved(net, tmp_path), "-o", tmp_path / "a.tflite", "--json")
    plain, wider = (ruyi("map", *given, *flag).json for flag in (["--no-keep-wider"], []))
    assert plain["verdict"]["status"] == "broken" and wider["verdict"]["value"] > 24
    assert wider["problems"][0]["cause"] == "kept-wider" and load_model(given[-2]).outputs[0].dtype == np.int8


def test_a_range_that_the_user_sets_changes_no_remedy(tmp_path):
    net = Net(1, 16)
    net.dense(masked_softmax(net, net.dense(net.dense(net.x, 32), 16)), 24)
    model, target = net.model(), load_target("tflite-int8")
    samples, ruinous = noise_samples(model, tmp_path), {model.graph.nodes[0].name: LayerOverride(range=(0, 0.01))}
    usual, ranged = (
        safely_mapped(model, target, samples, MapOptions(overrides=overrides), choose_task(model), no_progress)
        for overrides in ({}, ruinous)
    )
    assert ranged.model.notes["kept_wider"] == usual.model.notes["kept_wider"]
    assert ranged.problems[0].cause == "kept-wider"
    assert any(t.quantization and t.quantization.limits(t.dtype)[1] < 0.011 for t in ranged.model.graph.tensors)


def long_attention():
    """Each of 1,200 keys gets less than one step of 8 bits, but for one that the range must hold."""
    net = Net(1, 4, 8)
    keys = net.noise(1200, 8, spread=0.1)
    keys[0] = 3
    weights = net.op("SOFTMAX", net.op("FULLY_CONNECTED", net.x, keys, np.zeros(1200), keep_num_dims=True), beta=1.0)
    values = net.op("RESHAPE", net.op("ADD", net.dense(net.op("RESHAPE", net.x, [1, 32]), 1200), [2.0]), [1, 1200, 1])
    mixed = net.op("BATCH_MATMUL", weights, values)
    for _ in range(2):
        mixed = net.dense(mixed, 128, keep_num_dims=True)
    return net


def outliers_in_the_residual():
    """One channel of the sum is huge, and the normalization's scale takes it away again."""
    net, first = Net(1, 4, 32), np.arange(32) == 0
    total = net.op("ADD", net.op("ADD", net.dense(net.x, 32, keep_num_dims=True), net.x), 500.0 * first)
    power = net.op("MEAN", net.op("MUL", total, total), [2], keep_dims=True)
    net.dense(net.op("MUL", net.op("MUL", total, net.op("RSQRT", power)), 90.0 * ~first), 32, keep_num_dims=True)
    return net


def uneven_stem():
    """As in YOLOX-nano: the first channels span a factor of 1,000, which the depthwise layer takes back."""
    net, sizes = Net(1, 8, 8, 3), np.geomspace(0.1, 100, 8)
    steps = {"stride_h": 1, "stride_w": 1}
    x = net.op("CONV_2D", net.x, net.noise(8, 1, 1, 3) * sizes[:, None, None, None], np.zeros(8), **steps)
    x = net.op("MUL", x, net.op("LOGISTIC", x))
    x = net.op("DEPTHWISE_CONV_2D", x, net.noise(1, 3, 3, 8) / sizes, np.zeros(8), depth_multiplier=1, **steps)
    net.conv(net.conv(x, 16, **steps), 16, **steps)
    return net


@pytest.mark.parametrize(
    ("build", "words", "suffix"),
    [
        (long_attention, "the softmaxes", ".onnx"),
        (long_attention, "the softmaxes", ".tflite"),
        (outliers_in_the_residual, "the normalizations", ".tflite"),
        (uneven_stem, "most sensitive layers", ".onnx"),
        (uneven_stem, "most sensitive layers", ".tflite"),
    ],
)
def test_a_ruined_inner_part_is_found(tmp_path, build, words, suffix):
    given = (*saved(build(), tmp_path), "--task", "signal", "-o", tmp_path / f"a{suffix}", "--json")
    plain, wider = (ruyi("map", *given, *flag).json for flag in (["--no-keep-wider"], []))
    assert plain["verdict"]["value"] < 16 and wider["verdict"]["value"] > 24
    assert words in wider["problems"][0]["message"]


@pytest.mark.parametrize("command", ["map", "tune"])
def test_an_onnx_name_means_the_onnx_target(given, tmp_path, command):
    path = tmp_path / "量化.onnx"
    report = ruyi(command, *given, "-o", path, "--json").json
    assert (report["target"], report["changes"]) == ("onnx-int8", []) and report["verdict"]["value"] > 20
    assert kernels(path)["QLinearConv"] >= 2
    ruyi(command, *given, "-o", path, "--activations", "symmetric", "--power-of-two")
    stored = constants(path)
    assert not any(array.any() for name, array in stored.items() if "zero_point" in name)
    assert all((np.frexp(array)[0] == 0.5).all() for name, array in stored.items() if "_scale" in name)
    for flags in (
        ("-o", tmp_path / "a.onnx", "--target", "tflite-int8"),
        ("-o", tmp_path / "a.tflite", "--target", "onnx-int8"),
    ):
        assert ruyi(command, *given, *flags).status == 2 and not flags[1].exists()


def test_two_samples_cannot_show_that_the_most_loss_is_kept(tmp_path):
    gesture = copy_sample("gesture", tmp_path)
    np.save(few := tmp_path / "few.npy", np.load(gesture / "calibration.npy")[::8][:8])
    model, output = gesture / "gesture_float.tflite", tmp_path / "a.tflite"
    result = ruyi("tune", model, "--calibration", few, "-o", output, "--max-loss", "50%")
    assert result.status == 1 and "Too few samples" in result.err and output.exists()


def test_the_most_loss_is_a_goal(given, tmp_path):
    def tuned(*flags):
        return ruyi("tune", *given, "-o", tmp_path / "a.onnx", "--json", *flags)

    missed = tuned("--max-loss", "0.01%", "--max-16bit-share", "0")
    assert missed.status == 1 and "missed" in missed.err
    met = tuned("--max-loss", str(0.7 * missed.json["lost"]))
    assert met.status == 0 and met.json["share_16bit"] > 0 and met.json["lost"] <= 0.7 * missed.json["lost"]
    assert sum(point["chosen"] for point in met.json["points"]) == 1 < len(met.json["points"])
    assert tuned("--max-loss", "2").status == tuned("--max-loss", "much").status == 2
