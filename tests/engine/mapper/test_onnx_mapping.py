"""QDQ files, held against ONNX's checker and onnxruntime."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

import ruyi
from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.onnx.export import export_problems, exported
from ruyi.engine.mapper.pipeline import check_model, map_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.useful import useful_range
from tests.engine.mapper.test_tflite_ops import KERNELS, LOWERINGS, built
from tests.helpers.float_nets import Net, classifier
from tests.helpers.onnx_models import node, write_model
from tests.helpers.qdq import constants, decibels, detector, kernels, results, session_of

NOT_WRITTEN = {"BATCH_TO_SPACE_ND", "GATHER_ND", "REVERSE_V2", "SPACE_TO_BATCH_ND", "UNIDIRECTIONAL_SEQUENCE_LSTM"}


def mapped(model, samples, target="onnx-int8", **options):
    path = samples.samples[0].path.with_name("mapped.onnx")
    ruyi.save(map_model(model, load_target(target), samples, MapOptions(**options)).model, path)
    return path


@pytest.mark.parametrize("opset", [11, 17])
def test_the_users_graph_keeps_its_ends_and_runs_on_integer_kernels(tmp_path, opset):
    model, samples = detector(tmp_path, opset)
    path = mapped(model, samples)
    before, after = onnx.load(model.path).graph, onnx.load(path).graph
    assert (list(after.input), list(after.output)) == (list(before.input), list(before.output))
    assert {entry.name for entry in before.node} - {entry.name for entry in after.node} == {"BatchNormalization:n1"}
    fused = kernels(path)
    assert (fused["QLinearConv"], fused["QLinearAdd"], fused["Conv"]) == (5, 1, 0)
    expected, actual = results(model.path, samples), results(path, samples)
    assert decibels(expected[:, :4], actual[:, :4]) > 28 and decibels(expected[:, 4:], actual[:, 4:]) > 28
    again = ruyi.load(path)
    assert again.notes["target"] == "onnx-int8"
    assert again.graph.nodes[again.graph.producers[again.graph.names["r1"]]].sources[1] == "BatchNormalization:n1"
    simulated = ruyi.Interpreter(again).run(np.load(samples.samples[0].path)[:1]).outputs[0].raw
    assert decibels(actual[:1], simulated) > 40


def test_16_bit_activations(tmp_path):
    model, samples = detector(tmp_path)
    narrow = decibels(expected := results(model.path, samples), results(mapped(model, samples), samples))
    path = mapped(model, samples, "onnx-int16x8")
    assert {array.dtype.name for array in constants(path).values()} == {"float32", "int8", "int32", "uint16"}
    assert decibels(expected, results(path, samples)) > narrow + 6


@pytest.mark.parametrize("activations", ["unsigned", "signed", "symmetric"])
def test_what_npu_compilers_ask_for(tmp_path, activations):
    model, samples = detector(tmp_path)
    path = mapped(model, samples, activations=activations, power_of_two=True, keep_wider=False)
    stored, nodes = constants(path), onnx.load(path).graph.node
    zero_points = [stored[entry.input[2]] for entry in nodes if entry.op_type == "QuantizeLinear"]
    assert {point.dtype.name for point in zero_points} == {"uint8" if activations == "unsigned" else "int8"}
    assert any(zero_points) == (activations != "symmetric")
    assert all((np.frexp(array)[0] == 0.5).all() for name, array in stored.items() if name.endswith("_scale"))
    rounded = {entry.input[0] for entry in nodes if entry.op_type == "QuantizeLinear"}
    assert {"gate", "silu", "boxes", "scores"} <= rounded
    assert decibels(results(model.path, samples), results(path, samples)) > 17


def test_onnxruntime_does_not_quantize_a_float_layer_by_itself(tmp_path):
    model, samples = detector(tmp_path)
    path = mapped(model, samples, overrides={"Conv:c2": LayerOverride("float"), "Add:sum": LayerOverride("int8")})
    assert kernels(path)["QLinearConv"] == 4
    assert not any(entry.source_op == "Sum" for entry in ruyi.load(path).graph.nodes)


def test_weights_in_every_layout_and_in_an_external_file(tmp_path):
    random = np.random.default_rng(1)
    shapes = {
        "a": (8, 2, 3, 3),
        "b": (8, 2, 2, 2),
        "c": (4, 6, 2, 2),
        "d": (6, 1, 3),
        "e": (256, 5),
        "f": (5,),
        "g": (30, 7),
    }
    stored = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    nodes = [
        node("Conv", "x,a", "grouped", group=2, pads=[1, 1, 1, 1]),
        node("ConvTranspose", "grouped,b", "larger", group=2, strides=[2, 2]),
        node("ConvTranspose", "larger,c", "largest", strides=[2, 2]),
        node("Reshape", "largest,rows", "line"),
        node("Conv", "line,d", "filtered", group=6, pads=[1, 1]),
        node("MatMul", "filtered,e", "product"),
        node("Add", "product,f", "biased"),
        node("Flatten", "biased", "flat"),
        node("Gemm", "flat,g", "y", alpha=0.5),
    ]
    path = write_model(tmp_path / "net.onnx", nodes, {"x": ["n", 4, 4, 4]}, stored | {"rows": np.array([0, 6, 256])})
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path, save_as_external_data=True, size_threshold=64)
    np.save(tmp_path / "samples.npy", random.normal(size=(12, 4, 4, 4)).astype(np.float32))
    model = ruyi.load(path)
    result = mapped(model, samples := open_samples(tmp_path / "samples.npy", [model]))
    assert decibels(results(path, samples), results(result, samples)) > 25
    assert all(constants(result)[f"{name}_quantized"].shape == shapes[name] for name in "abcdeg")


@pytest.mark.parametrize("case", sorted(KERNELS.keys() | LOWERINGS.keys()))
def test_other_formats_are_spelled_out_in_onnx(case, tmp_path):
    model = built((KERNELS | LOWERINGS)[case])
    if case in NOT_WRITTEN:
        assert "cannot write in ONNX" in check_model(model, load_target("onnx-int8"))[0].message
        return
    assert not export_problems(model)
    ruyi.save(exported(model), tmp_path / "float.onnx")
    x = np.random.default_rng(0).normal(size=model.inputs[0].shape).astype(np.float32)
    actual = session_of(tmp_path / "float.onnx").run(None, {"x": x})
    for blob, array in zip(ruyi.Interpreter(model).run(x).outputs, actual, strict=True):
        assert array.dtype == blob.raw.dtype
        np.testing.assert_allclose(array, blob.raw, atol=1e-4, rtol=1e-4)


def test_a_channels_last_source_keeps_its_layout(tmp_path):
    model = classifier()
    np.save(tmp_path / "samples.npy", x := np.random.default_rng(0).normal(size=(12, 8, 8, 3)).astype(np.float32))
    path = mapped(model, open_samples(tmp_path / "samples.npy", [model]), overrides={"fc": LayerOverride("float")})
    assert (kernels(path)["QLinearConv"], kernels(path)["QGemm"]) == (2, 0)
    expected = ruyi.Interpreter(model).run(x[:1]).outputs[0].raw
    assert decibels(expected, session_of(path).run(["prob"], {"x": x[:1]})[0]) > 20


def test_a_range_leaves_out_what_the_activation_discards():
    net = Net(1, 4, 4, 3)
    swish, silu, both = (net.conv(net.x) for _ in range(3))
    spelled = net.op("MUL", swish, net.op("RELU6", net.op("ADD", swish, [3.0])))
    ends = spelled, net.op("MUL", silu, net.op("LOGISTIC", silu)), net.op("RELU", both), net.conv(both)
    graph = net.model(*ends).graph
    assert useful_range(graph, swish, (-40, 20)) == pytest.approx((-3, 20), abs=0.05)
    assert useful_range(graph, silu, (-40, 20)) == pytest.approx((-6.5, 20), abs=0.1)
    assert useful_range(graph, both, (-40, 20)) == (-40, 20)


def test_refusals(tmp_path):
    model, samples = detector(tmp_path)
    for target in ("onnx-int8", "tflite-int8", "hi3559a"):
        with pytest.raises(ruyi.RuyiError, match=r"the range 0 to 1e\+99"):
            mapped(model, samples, target, overrides={"Conv:c2": LayerOverride(range=(0, 1e99))})
    with pytest.raises(ruyi.RuyiError, match="are for the ONNX targets"):
        mapped(model, samples, "tflite-int8", power_of_two=True)
    with pytest.raises(ruyi.RuyiError, match=r"would be a \.tflite file, and this name says otherwise"):
        mapped(model, samples, "tflite-int8")
    with pytest.raises(ruyi.RuyiError, match="a caffe model cannot be saved"):
        ruyi.save(replace(model, format="caffe"), tmp_path / "net.prototxt")
    assert not (tmp_path / "mapped.onnx").exists()
    with pytest.raises(ruyi.RuyiError, match="already quantized"):
        mapped(ruyi.load(mapped(model, samples)), samples)
