from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.analysis.comparison.comparison import Comparator
from ruyi.engine.analysis.pairing.parameters import twin_parameters, weighted_layers
from ruyi.engine.analysis.tuning import Goal, tune
from ruyi.engine.analysis.tuning.pace import Pace
from ruyi.engine.analysis.tuning.refit import ErrorSums, bias_shift
from ruyi.engine.analysis.tuning.rounding import covariance_of, round_compensating
from ruyi.engine.analysis.tuning.samples import split_samples
from ruyi.engine.analysis.tuning.search import Proposal, Search
from ruyi.engine.formats.inputs import ImageOptions, open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import Node
from ruyi.engine.graph.gains import gains_of, restore_gains
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.equalize import equalize
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.pipeline import map_model, output_suffix, write_mapped
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import prepare
from ruyi.engine.support.progress import Cancelled, no_progress
from ruyi.engine.tasks import choose_task
from tests.helpers.corpus import corpus
from tests.helpers.float_nets import Net, assert_runtimes_agree, classifier, noise_samples, output_sqnr
from tests.helpers.graphs import tensor_named
from tests.helpers.onnx_models import node, write_model
from tests.helpers.oracles import assert_matches, random_inputs
from tests.helpers.qdq import decibels, kernels, session_of

INT8, PER_TENSOR = load_target("tflite-int8"), MapOptions(per_channel=False)


def imbalanced():
    """As after folding a batch norm: the depthwise channels span a factor of 300, which the next layer takes back."""
    net, sizes = Net(1, 8, 8, 3), np.geomspace(0.05, 15, 8)
    relu = {"fused_activation_function": "RELU"}
    x = net.conv(net.x, 8, name="first", **relu)
    x = net.op("DEPTHWISE_CONV_2D", x, net.noise(1, 3, 3, 8) * sizes, net.noise(8) * sizes, name="depthwise", **relu)
    x = net.op("CONV_2D", x, net.noise(6, 1, 1, 8) / sizes, net.noise(6), name="pointwise", **relu)
    net.dense(net.op("RESHAPE", x, [1, int(np.prod(net.shape(x)))], name="flat"), 16, name="last")
    return net.model()


def kept(tuned):
    return [step.name for step in tuned.steps if step.kept]


def unseen(model, folder):
    """Samples that come after those which `noise_samples` gives for tuning."""
    return list(noise_samples(model, folder, 80).subset(range(40, 80)).readable([], ""))


def test_equalization_changes_no_result():
    fastestdet = prepare(load_model(corpus("onnx/fastestdet.onnx")), INT8)[0]
    for model in (imbalanced(), fastestdet):
        inputs = random_inputs(model)
        before = Interpreter(model).run(*inputs)
        for result in (results := equalize(model, [inputs])):
            after = Interpreter(result.model).run(*inputs)
            assert_matches(after.outputs[0].array, before.outputs[0].array)
            for name, gains in result.gains.items():
                if not after[name].tensor.internal:
                    assert_matches(after[name].array / gains, before[name].array, name)
        assert results and results[0].layers >= 4


def test_equalization_rescues_per_tensor_weights(tmp_path):
    model, stimuli = imbalanced(), unseen(imbalanced(), tmp_path)
    samples = noise_samples(model, tmp_path, 40)
    tuned = tune(model, INT8, samples, PER_TENSOR, Goal(0))
    plain, by_channel = (map_model(model, INT8, samples, options).model for options in (PER_TENSOR, None))
    plain_db, by_channel_db, tuned_db = (
        output_sqnr(model, one, stimuli) for one in (plain, by_channel, tuned.mapped.model)
    )
    assert "equalization" in kept(tuned) and tuned_db > max(plain_db + 10, by_channel_db)
    assert all(layer.weights.quantization.scales.size == 1 for layer in weighted_layers(tuned.mapped.model.graph))
    assert_runtimes_agree(tuned.mapped.model, random_inputs(tuned.mapped.model))


@pytest.mark.parametrize("target", [INT8, load_target("hi3559a")], ids=lambda target: target.name)
def test_an_equalized_file_still_compares_layer_by_layer(tmp_path, target):
    model, path = imbalanced(), tmp_path / f"tuned{output_suffix(target)}"
    samples = noise_samples(model, tmp_path, 40)
    write_mapped(tune(model, target, samples, goal=Goal(0)).mapped.model, target, path)
    tuned, stimulus = load_model(path), samples.read(0)
    assert np.ptp(np.log2(gains_of(tensor_named(tuned, "depthwise")))) > 3 and len(layers_of(tuned.graph).layers) == 5
    comparator = Comparator(model.graph, tuned.graph)
    comparison = comparator.compare(*(Interpreter(one).run(*stimulus.inputs(one)) for one in (model, tuned)))
    assert len(comparison.layers) == 6 and (target is not INT8 or comparison.pairing.weight_likeness > 0.98)
    assert min(row.cumulative.sqnr_db for row in comparison.layers) > 25
    twins = twin_parameters(model.graph, tuned.graph, comparator.pairing)
    for layer in weighted_layers(tuned.graph):
        wanted = twins[layer.index].weights
        assert np.linalg.norm(layer.parameters.weights - wanted) < 0.1 * np.linalg.norm(wanted)


@pytest.mark.parametrize("record", [5, [[3], "AAAA"], [[8], "!"], [[], ""], None])
def test_damaged_gains_are_passed_over(record):
    model = restore_gains(replace(imbalanced(), notes={"gains": {"first": record}}))
    assert gains_of(tensor_named(model, "first")) is None


def test_scores_beside_boxes_get_their_own_scale(tmp_path):
    net = Net(1, 16)
    boxes = net.op("MUL", net.dense(net.x, 4), [300.0], name="boxes")
    net.op("CONCATENATION", boxes, net.op("LOGISTIC", net.dense(net.x, 4), name="scores"), axis=1)
    model, samples = net.model(), noise_samples(net.model(), tmp_path, 40)
    stimulus = samples.read(3)

    def score_error(mapped):
        ours, theirs = (Interpreter(one).run(*stimulus.inputs(one)).outputs[0].real for one in (mapped, model))
        return np.abs(ours - theirs)[0, 4:].max()

    tuned = tune(model, INT8, samples)
    assert kept(tuned)[0] == "split-outputs"
    assert score_error(tuned.mapped.model) < 0.05 < 0.2 < score_error(map_model(model, INT8, samples).model)
    assert_runtimes_agree(tuned.mapped.model, random_inputs(tuned.mapped.model))


def test_only_as_many_layers_widen_as_the_goal_needs(tmp_path):
    model, samples = imbalanced(), noise_samples(imbalanced(), tmp_path, 40)
    narrow, wide = (tune(model, INT8, samples, goal=Goal(share)) for share in (0, 1))
    assert narrow.share_16bit == 0 and wide.after.sqnr_db > narrow.after.sqnr_db + 1
    wanted = narrow.after.sqnr_db + 0.2
    for goal in (Goal(target_db=wanted), Goal(max_loss=10 ** (-wanted / 20))):
        modest = tune(model, INT8, samples, goal=goal)
        assert goal.is_met(modest.after) and 0 < len(modest.layers_16bit) < len(wide.layers_16bit)
    assert 0 < tune(model, INT8, samples, goal=Goal(0.5)).share_16bit <= 0.5
    assert_runtimes_agree(wide.mapped.model, random_inputs(wide.mapped.model))


def test_one_wild_sample_does_not_spoil_the_ranges(tmp_path):
    model, values = imbalanced(), np.random.default_rng(3).uniform(-1, 1, (24, 8, 8, 3)).astype(np.float32)
    values[3] *= 200
    np.save(tmp_path / "wild.npy", values)
    samples, stimuli = open_samples(tmp_path / "wild.npy", [model]), unseen(model, tmp_path)
    tuned, plain = tune(model, INT8, samples, goal=Goal(0)).mapped, map_model(model, INT8, samples)
    assert [problem.cause for problem in tuned.problems if "wild.npy[3]" in problem.message] == ["outliers"]
    assert output_sqnr(model, tuned.model, stimuli) > output_sqnr(model, plain.model, stimuli) + 20


def test_the_users_overrides_stand(tmp_path):
    options = MapOptions(overrides={"relu1": LayerOverride(range=(0, 5.1)), "fc": LayerOverride("float")})
    model = tune(classifier(), INT8, noise_samples(classifier(), tmp_path, 24), options, Goal(0)).mapped.model
    assert tensor_named(model, "relu1").quantization.scale == pytest.approx(0.02)
    assert tensor_named(model, "fc").dtype == np.float32


def test_compensating_beats_nearest_rounding_on_correlated_inputs():
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(4000, 4)) @ random.normal(size=(4, 32)) + random.normal(0, 0.2, (4000, 32))).astype(
        "f"
    )
    weights = random.normal(0, 5, (1, 8, 32))
    covariance = covariance_of(Node("FULLY_CONNECTED", (), ()), (8, 32), [inputs[:2000]])
    rounded = round_compensating(weights, covariance, np.rint)
    ours, nearest = (np.square(inputs[2000:] @ (codes - weights)[0].T).mean() for codes in (rounded, np.rint(weights)))
    assert np.array_equal(rounded, np.rint(rounded)) and ours < nearest / 4


def test_no_picture_is_on_two_sides():
    model = classifier()
    samples = open_samples(corpus("images/coco"), [model], ImageOptions()).subset(range(8))
    split = split_samples(model, samples, no_progress)
    sides = [{view.path for view in views.stimuli} for views in (split.views, split.judging, split.held_out)]
    assert list(map(len, sides)) == [4, 2, 2] and len(set.union(*sides)) == 8
    assert len(split.views) > 4 and len(split.judging) > 2 and len(split.held_out) == 2


def test_pictures_in_an_array_are_cropped_too(tmp_path):
    net = Net(1, 32, 32, 3)
    net.conv(net.x)
    np.save(tmp_path / "ramps.npy", np.broadcast_to(np.arange(32, dtype="f")[:, None, None], (4, 32, 32, 3)))
    model = net.model()
    crops = split_samples(model, open_samples(tmp_path / "ramps.npy", [model]), no_progress).views.stimuli[2:]
    slopes = [np.diff(crop.inputs(model)[0][0, :, 0, 0]) for crop in crops]
    assert all(np.ptp(slope) < 1e-4 for slope in slopes) and 0.18 < min(slope[0] for slope in slopes) < 0.7


def test_the_best_of_a_step_s_trials_is_quantized_once(tmp_path):
    model, built = imbalanced(), []
    samples = noise_samples(model, tmp_path, 40)
    coarse, fine = (map_model(model, INT8, samples, options).model for options in (PER_TENSOR, None))
    choices = [replace(one) for one in (coarse, fine, coarse, coarse, coarse)]
    split, pace = split_samples(model, samples, no_progress), Pace(no_progress, {})
    search = Search(model, choose_task(model), split, lambda one: built.append(one) or one, choices[0], Goal(), pace)
    search.step("range-search", lambda: [Proposal(choice, "") for choice in choices[1:]])
    assert search.best is choices[1]
    assert built == choices


def test_the_held_out_samples_choose_nothing(tmp_path):
    model, values = imbalanced(), np.random.default_rng(3).uniform(-1, 1, (24, 8, 8, 3)).astype(np.float32)
    results = []
    for factor in (1, 3):
        values[3::4] *= factor
        np.save(tmp_path / f"{factor}.npy", values)
        results.append(tune(model, INT8, open_samples(tmp_path / f"{factor}.npy", [model]), goal=Goal(0.5)))
    assert serialize_tflite(results[0].mapped.model) == serialize_tflite(results[1].mapped.model)
    assert results[1].after.sqnr_db < results[0].after.sqnr_db - 10


def test_each_point_of_the_trade_off_can_be_made(tmp_path):
    model, stimuli = imbalanced(), unseen(imbalanced(), tmp_path)
    tuned = tune(model, INT8, noise_samples(model, tmp_path, 40), goal=Goal(0))
    narrowest, widest = tuned.points[0], tuned.points[-1]
    assert narrowest is tuned.chosen and widest.share_16bit > 0.5 and widest.figures.lost < narrowest.figures.lost
    made = widest.make().model
    assert len(serialize_tflite(made)) == widest.size
    assert output_sqnr(model, made, stimuli) == pytest.approx(widest.figures.sqnr_db, abs=2)


def test_cancelling_keeps_the_best_so_far(tmp_path):
    def cancel_at(stage):
        def progress(what, done, total):
            counts.append(done / total)
            if what == stage:
                raise Cancelled

        return progress

    model, samples, counts = imbalanced(), noise_samples(imbalanced(), tmp_path, 24), []
    tuned = tune(model, INT8, samples, PER_TENSOR, progress=cancel_at("Rounding weights"))
    assert tuned.cancelled and "equalization" in kept(tuned) and tuned.steps[-1].name == "bias-correction"
    assert output_sqnr(model, tuned.mapped.model, unseen(model, tmp_path)) > tuned.before.sqnr_db + 10
    assert counts == sorted(counts) and 0.5 < counts[-1] < 0.9
    with pytest.raises(Cancelled):
        tune(model, INT8, samples, progress=cancel_at("Reading samples"))


def test_bias_correction_follows_the_values_that_the_activation_passes():
    """Quantizing shrinks the signal. Most of it lies below zero, so its plain mean error has the wrong sign."""
    exact = np.random.default_rng(0).normal(-3, 3, (20_000, 1)).astype(np.float32)
    actual = 0.9 * exact

    def error(shift):
        return np.square(np.maximum(actual + shift, 0) - np.maximum(exact, 0)).mean()

    shift = bias_shift([ErrorSums.of(exact, actual, exact > 0)])
    assert error(shift) < error(0) / 1.5 < error(0) < error((exact - actual).mean()) / 2


def test_a_plain_area_does_not_rule_a_bias():
    """All of a letterbox's bars are rounded the same way, and the picture between them is not."""
    exact = np.vstack([np.full((5000, 2), 0.4), np.random.default_rng(0).uniform(0, 9, (5000, 2))]).astype(np.float32)
    assert np.abs(bias_shift([ErrorSums.of(exact, np.rint(exact), np.ones_like(exact))])).max() < 0.01


def uneven_channels(activation):
    net, sizes, steps = Net(1, 8, 8, 3), np.geomspace(0.3, 30, 8), {"stride_h": 1, "stride_w": 1}
    x = net.op("CONV_2D", net.x, net.noise(8, 1, 1, 3) * sizes[:, None, None, None], np.zeros(8), **steps)
    weights = net.noise(1, 3, 3, 8) / sizes
    net.conv(
        net.op("DEPTHWISE_CONV_2D", activation(net, x), weights, np.zeros(8), depth_multiplier=1, **steps), **steps
    )
    return net.model()


def silu(net, x):
    return net.op("MUL", x, net.op("LOGISTIC", x))


def spelled_hard_swish(net, x):
    return net.op("MUL", net.op("MUL", x, net.op("RELU6", net.op("ADD", x, [3.0]))), [1 / 6])


@pytest.mark.parametrize(
    ("activation", "target"), [(silu, "tflite-int8"), (silu, "onnx-int8"), (spelled_hard_swish, "onnx-int8")]
)
def test_gains_get_past_a_smooth_activation(tmp_path, activation, target):
    model, target = uneven_channels(activation), load_target(target)
    tuned = tune(model, target, noise_samples(model, tmp_path, 16), goal=Goal(0))
    write_mapped(tuned.mapped.model, target, path := tmp_path / f"tuned{output_suffix(target)}")
    assert "equalization" in kept(tuned) and tuned.after.sqnr_db > tuned.before.sqnr_db + 12
    if target.family == "tflite":
        graph = load_model(path).graph
        assert {graph.tensors[tensor].dtype.name for tensor in graph.producers} == {"int8"}
        assert_runtimes_agree(tuned.mapped.model, random_inputs(tuned.mapped.model))
    else:
        (x,) = random_inputs(model)
        expected, actual = (
            Interpreter(model).run(x.clip(-1, 1)).outputs[0].raw,
            session_of(path).run(None, {"x": x.clip(-1, 1)})[0],
        )
        assert decibels(expected, actual) > tuned.before.sqnr_db + 9 and kernels(path)["QLinearConv"] == 3


def test_a_spelled_hard_swish_becomes_one_op(tmp_path):
    model = uneven_channels(spelled_hard_swish)
    tuned = tune(model, INT8, noise_samples(model, tmp_path, 8), goal=Goal(0)).mapped.model
    assert [node.op for node in tuned.graph.nodes] == ["CONV_2D", "HARD_SWISH", "DEPTHWISE_CONV_2D", "CONV_2D"]
    assert_runtimes_agree(tuned, random_inputs(tuned))


@pytest.mark.parametrize("target", ["onnx-int8", "tflite-int8"])
def test_outlier_channels_after_a_normalization_move_into_the_weights(tmp_path, target):
    random, sizes = np.random.default_rng(0), np.where(np.arange(32) % 16, 1, 60).astype(np.float32)
    weights = (random.normal(0, 0.3, (32, 24)) / sizes[:, None]).astype(np.float32)
    nodes = [node("LayerNormalization", "x,sizes", "normal"), node("MatMul", "normal,weights", "y")]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": [1, 20, 32]}, {"sizes": sizes, "weights": weights})
    model, target = load_model(path), load_target(target)
    tuned = tune(model, target, noise_samples(model, tmp_path, 16), goal=Goal(0))
    assert "outlier channels" in next(step.detail for step in tuned.steps if step.name == "equalization" and step.kept)
    write_mapped(tuned.mapped.model, target, path := tmp_path / f"tuned{output_suffix(target)}")
    again, stimuli = load_model(path), unseen(model, tmp_path)
    assert output_sqnr(model, again, stimuli) > tuned.before.sqnr_db + 15
    (layer,), pairing = weighted_layers(again.graph), Comparator(model.graph, again.graph).pairing
    wanted = twin_parameters(model.graph, again.graph, pairing)[layer.index].weights
    assert pairing.related and np.linalg.norm(layer.parameters.weights - wanted) < 0.1 * np.linalg.norm(wanted)
