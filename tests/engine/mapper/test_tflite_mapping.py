from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from flatbuffers import flexbuffers

from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import NCHW, Node
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.calibrate import calibrate
from ruyi.engine.mapper.job import METHODS, LayerOverride, MapOptions
from ruyi.engine.mapper.pipeline import check_model, map_model, write_mapped
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import TensorPlan, WeightCodes, make_plan, prepare, quantize
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.opencv import cv2
from ruyi.engine.support.progress import Cancelled
from tests.helpers.float_nets import (
    TARGETS,
    Net,
    assert_runtimes_agree,
    classifier,
    map_noise,
    noise_samples,
    output_sqnr,
)
from tests.helpers.graphs import ops_of, tensor_named

INT8 = load_target("tflite-int8")


def checked(model, folder, target="tflite-int8", least=25, **options):
    mapped, samples = map_noise(model, folder, target, **options)
    assert assert_runtimes_agree(mapped.model, samples.read(0).inputs(mapped.model)) == ["litert", "tflm"]
    assert output_sqnr(model, mapped.model, samples.readable([], "")) > least
    return mapped


def staged(model, folder):
    prepared, _ = prepare(model, INT8)
    samples = noise_samples(model, folder)
    return prepared, make_plan(prepared, calibrate(prepared, samples), INT8), samples


@pytest.mark.parametrize("per_channel", [True, False])
@pytest.mark.parametrize(("target", "dtype", "version"), [(TARGETS[0], np.int8, 3), (TARGETS[1], np.int16, 4)])
def test_the_file_is_all_integers(target, dtype, version, per_channel, tmp_path):
    mapped = checked(classifier(), tmp_path, target, per_channel=per_channel)
    model, first = mapped.model, mapped.model.graph.nodes[0]
    assert all(tensor.dtype.kind == "i" for tensor in model.graph.tensors)
    assert model.inputs[0].dtype == model.outputs[0].dtype == dtype
    assert (first.version, model.graph.tensors[first.inputs[1]].quantization.per_channel) == (version, per_channel)
    assert not mapped.problems
    assert mapped.segments[0].layers == tuple(node.name for node in classifier().graph.nodes)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_maps_and_gives_the_same_bytes_again(method, tmp_path):
    first = checked(classifier(), tmp_path, method=method, least=10).model
    assert serialize_tflite(first) == serialize_tflite(map_noise(classifier(), tmp_path, method=method)[0].model)


def test_the_model_is_what_its_file_reads_as(tmp_path):
    source = classifier()
    tensors = tuple(replace(t, source_axes=NCHW) if t.name == "x" else t for t in source.graph.tensors)
    model = map_noise(source.with_graph(replace(source.graph, tensors=tensors)), tmp_path)[0].model
    write_mapped(model, INT8, tmp_path / "net.tflite")
    read = load_model(tmp_path / "net.tflite")
    assert model.inputs[0].source_shape == read.inputs[0].source_shape == (1, 8, 8, 3)
    assert [vars(node) for node in read.graph.nodes] == [vars(node) for node in model.graph.nodes]
    assert (read.notes, serialize_tflite(read)) == (model.notes, serialize_tflite(model))


def test_a_file_from_the_first_release_still_tells_its_provenance():
    model = load_model(Path(__file__).parents[2] / "fixtures" / "mapped-v1.tflite")
    assert (model.notes["target"], model.problems) == ("tflite-int8", ())
    assert (model.graph.nodes[0].name, model.graph.nodes[0].sources) == ("conv1", ("conv1", "relu1"))
    assert model.outputs[0].origin == "prob"


def test_an_image_input_spans_black_to_white_whatever_the_pictures(tmp_path):
    cv2.imwrite(str(tmp_path / "dim.png"), np.random.default_rng(0).integers(20, 60, (8, 8, 3), np.uint8))
    model = map_model(classifier(), INT8, open_samples(tmp_path, [classifier()]), MapOptions("kl")).model
    assert model.inputs[0].quantization.limits(np.dtype(np.int8)) == pytest.approx((0, 1))


@pytest.mark.parametrize("target", TARGETS)
def test_layers_can_have_their_own_precision(target, tmp_path):
    wanted = {"relu1": "int16", "conv2": "float", "sum": "int8", "fc": "int16", "prob": "float"}
    mapped = checked(classifier(), tmp_path, target, overrides={k: LayerOverride(v) for k, v in wanted.items()})
    types = [tensor_named(mapped.model, name).dtype.name for name in ("relu1", "scale2", "sum", "fc", "prob")]
    assert types == ["int16", "float32", "int8", "int16", "float32"]
    assert not mapped.problems


@pytest.mark.parametrize("layer", ["conv1", "relu1", "pool"])
def test_a_layer_can_have_its_own_range(layer, tmp_path):
    model = checked(classifier(), tmp_path, least=15, overrides={layer: LayerOverride(range=(0, 25.5))}).model
    assert tensor_named(model, layer).quantization.limits(np.dtype(np.int8)) == pytest.approx((0, 25.5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overrides": {"Conv_1": LayerOverride("int16")}}, "no layer 'Conv_1'. Did you mean 'conv1'"),
        ({"overrides": {"fc": LayerOverride("int4"), "sum": LayerOverride(range=(1, 0))}}, "(?s)int4.*lower first"),
        ({"method": "entropy"}, "Choose one of minmax"),
        ({"percentile": 0.999}, "such as 99.99"),
    ],
)
def test_wrong_options(options, message, tmp_path):
    with pytest.raises(RuyiError, match=message):
        map_noise(classifier(), tmp_path, **options)


def test_an_op_without_a_kernel_stays_in_float_with_a_note(tmp_path):
    net = Net(1, 4, 4, 2)
    net.op("SIN", net.op("SIN", net.conv(net.x)), name="wave")
    mapped = checked(net.model(), tmp_path)
    assert ops_of(mapped.model) == ["CONV_2D", "DEQUANTIZE", "SIN", "SIN", "QUANTIZE"]
    assert (mapped.model.outputs[0].name, mapped.model.outputs[0].dtype) == ("wave", np.int8)
    assert [(problem.severity, problem.node) for problem in mapped.problems] == [("note", 1)]
    assert list(mapped.problems) == check_model(net.model(), INT8)


def test_a_layer_that_needs_float_for_one_op_gets_it_for_all(tmp_path):
    net = Net(1, 8, 8, 2)
    features = net.conv(net.x, 2, size=1, bias=False)
    net.op("MUL", features, net.op("RSQRT", net.op("SUM", net.op("SQUARE", features), [3], keep_dims=True)))
    net.builder.nodes[1:] = [replace(node, name="normalize") for node in net.builder.nodes[1:]]
    samples = noise_samples(net.model(), tmp_path)
    mapped = map_model(net.model(), load_target("tflite-int16x8"), samples)
    assert ops_of(mapped.model) == ["CONV_2D", "DEQUANTIZE", "MUL", "SUM", "RSQRT", "MUL", "QUANTIZE"]
    assert output_sqnr(net.model(), mapped.model, samples.readable([], "")) > 35
    assert [problem.message.split()[0] for problem in mapped.problems] == ["RSQRT"]


@pytest.mark.parametrize("per_channel", [True, False])
@pytest.mark.parametrize("target", TARGETS)
def test_a_large_bias_beside_vanishing_weights_survives(target, per_channel, tmp_path):
    net = Net(1, 4, 4, 2)
    gains = np.array([1e-12, 0, 1e-7 if not per_channel else 1]).reshape(3, 1, 1, 1)
    net.op("CONV_2D", net.x, net.noise(3, 3, 3, 2) * gains, [13.3, -9.0, 0.5])
    graph = checked(net.model(), tmp_path, target, least=40, per_channel=per_channel).model.graph
    bias = graph.tensors[graph.nodes[0].inputs[2]]
    assert bias.to_real(bias.data) == pytest.approx([13.3, -9.0, 0.5], abs=0.01)
    assert np.abs(bias.data).max() < 0.51 * np.iinfo(bias.dtype).max


def test_a_concatenation_shares_its_scale_unless_that_hurts_another_reader(tmp_path):
    net = Net(1, 4, 4, 2)
    small, alone, chance = net.conv(net.x, name="small"), net.conv(net.x, name="alone"), net.op("LOGISTIC", net.x)
    joined = net.op("CONCATENATION", small, alone, chance, net.op("MUL", net.x, [50.0]), axis=3, name="joined")
    model = checked(net.model(joined, net.conv(small)), tmp_path).model
    shared = tensor_named(model, "joined").quantization
    assert shared.same_as(tensor_named(model, "alone").quantization)
    assert tensor_named(model, "small").quantization.scale < shared.scale / 10
    assert ops_of(model).count("QUANTIZE") == 2


def test_detection_post_processing_stays_in_float_and_gets_its_shapes(tmp_path):
    net = Net(1, 4, 4, 2)
    offsets, scores = (net.op("RESHAPE", net.conv(net.x, width), [1, 16, width]) for width in (4, 3))
    inputs = (offsets, net.op("LOGISTIC", scores), net.constant(np.abs(net.noise(16, 4)) + 0.1))
    attrs = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 2, "nms_score_threshold": 0.1}
    attrs |= {"nms_iou_threshold": 0.5} | {f"{axis}_scale": 10.0 for axis in "yxhw"}
    outputs = tuple(net.builder.tensor(name, ()) for name in ("boxes", "classes", "scores", "count"))
    options = bytes(flexbuffers.Dumps(attrs))
    net.builder.nodes.append(Node("TFLite_Detection_PostProcess", inputs, outputs, attrs, custom_options=options))
    mapped, samples = map_noise(net.model(), tmp_path)
    assert [tensor.describe() for tensor in mapped.model.outputs[::3]] == ["1x5x4 float32", "1 float32"]
    assert assert_runtimes_agree(mapped.model, samples.read(0).inputs(mapped.model)) == ["litert", "tflm"]


def test_a_dead_layer_maps(tmp_path):
    net = Net(1, 4, 4, 2)
    dead = net.op("CONV_2D", net.x, np.zeros((2, 1, 1, 2)), [-1.0, 0.0], fused_activation_function="RELU")
    net.conv(net.op("ADD", dead, net.x))
    checked(net.model(), tmp_path)


@pytest.mark.parametrize("target", TARGETS)
def test_a_difference_that_nearly_vanishes_does_not_abort_the_runtimes(target, tmp_path):
    net = Net(1, 4, 4, 2)
    net.op("SOFTMAX", net.op("MUL", net.op("SUB", net.x, net.op("MUL", net.x, [1.00001])), [1e-4]))
    checked(net.model(), tmp_path, target)


def test_bias_correction_removes_the_mean_error(tmp_path):
    net = Net(1, 4, 4, 16)
    weights = np.full((2, 3, 3, 16), 0.0114)
    weights[:, 1, 1, 0] = 1
    net.op("CONV_2D", net.op("ABS", net.x), weights)
    prepared, plan, samples = staged(net.model(), tmp_path)
    errors = []
    for model in (quantize(prepared, plan), quantize(prepared, replace(plan, input_means={}))):
        runs = [
            [Interpreter(m).run(*s.inputs(m)).outputs[0].real for s in samples.readable([], "")]
            for m in (model, prepared)
        ]
        errors.append(abs(np.mean(np.subtract(*runs))))
    assert errors[0] < errors[1] / 10


def test_a_changed_plan_is_quantized_without_samples(tmp_path):
    prepared, plan, _ = staged(classifier(), tmp_path)
    codes = np.full((4, 3, 3, 3), 7, np.int8)
    plan = replace(plan, weights={0: WeightCodes(codes, np.full(4, 0.01))}, biases={0: np.ones(4)})
    model = quantize(prepared, plan.with_tensor(prepared.graph.names["sum"], TensorPlan("int16", (-8, 8), pinned=True)))
    weights, bias = (model.graph.tensors[tensor] for tensor in model.graph.nodes[0].inputs[1:])
    np.testing.assert_array_equal(weights.data, codes)
    assert bias.to_real(bias.data) == pytest.approx(1, abs=1e-3)
    assert tensor_named(model, "sum").quantization.scale == pytest.approx(8 / 32767)


def test_check_lists_every_obstacle_with_its_line(tmp_path):
    net = Net(1, 4, 4, 2)
    source = net.x
    for line, op in ((12, "ERF"), (30, "ROI_POOL")):
        result = net.builder.tensor(op.lower(), (1, 4, 4, 2))
        net.builder.nodes.append(Node(op, (source,), (result,), name=op.lower(), line=line))
        source = result
    assert [(p.severity, p.line) for p in check_model(net.model(), INT8) if p.hint] == [("error", 12), ("error", 30)]
    with pytest.raises(RuyiError, match=r"(?s)line 12.*ERF.*line 30.*ROI_POOL"):
        map_noise(net.model(), tmp_path)


def test_quantized_models_and_broken_weights_are_refused(tmp_path):
    mapped, samples = map_noise(classifier(), tmp_path)
    with pytest.raises(RuyiError, match="already quantized"):
        map_model(mapped.model, INT8, samples)
    net = Net(1, 2)
    net.op("FULLY_CONNECTED", net.x, [[np.nan, 1.0]])
    with pytest.raises(RuyiError, match="NaN"):
        map_noise(net.model(), tmp_path)


@pytest.mark.parametrize("stage", ["Optimizing", "Calibrating", "Quantizing"])
def test_each_stage_can_be_cancelled(stage, tmp_path):
    def cancel(what, done, total):
        if what == stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        map_model(classifier(), INT8, noise_samples(classifier(), tmp_path), progress=cancel)


@pytest.mark.parametrize("asks_for_shapes", [True, False])
def test_an_open_batch_stays_or_a_note_says_that_it_is_gone(asks_for_shapes):
    net = Net(1, 4, 4, 2)
    result = net.conv(net.x)
    if asks_for_shapes:
        net.op("RESHAPE", result, net.op("SHAPE", result, dtype=np.int32))
    graph = (model := net.model()).graph
    tensors = [replace(t, extras={"shape_signature": (-1, 4, 4, 2)}) if t in model.inputs else t for t in graph.tensors]
    prepared, notes = prepare(model.with_graph(replace(graph, tensors=tuple(tensors))), INT8)
    assert bool(prepared.inputs[0].extras["shape_signature"]) != asks_for_shapes
    assert ["open sizes are now fixed" in note.message for note in notes] == [True] * asks_for_shapes
