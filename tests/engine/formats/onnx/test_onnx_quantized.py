import numpy as np
import pytest

from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from tests.helpers.graphs import ops_of
from tests.helpers.onnx_models import assert_layers_within_one_step, node, run_onnxruntime, write_model

RANDOM = np.random.default_rng(0)
FEEDS = {"x": RANDOM.standard_normal((1, 4, 8, 8)).astype(np.float32)}


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32) / 3


def float_twin(path):
    nodes = [
        node("Conv", "x,w1,b1", "conv", pads=[1] * 4),
        node("Relu", "conv", "relu"),
        node("Conv", "relu,w2", "depthwise", group=6, pads=[1] * 4),
        node("Add", "relu,depthwise", "sum"),
        node("Sigmoid", "sum", "gate"),
        node("Mul", "sum,gate", "swish"),
        node("Concat", "swish,relu", "both", axis=1),
        node("MaxPool", "both", "pool", kernel_shape=[2, 2], strides=[2, 2]),
        node("ConvTranspose", "pool,w3", "up", strides=[2, 2]),
        node("LeakyRelu", "up", "leaky"),
        node("AveragePool", "leaky", "mean", kernel_shape=[2, 2], strides=[2, 2]),
        node("Add", "mean,shift", "shifted"),
        node("GlobalAveragePool", "shifted", "global"),
        node("Flatten", "global", "flat"),
        node("Gemm", "flat,w4,b4", "fc", transB=1),
        node("MatMul", "fc,w5", "logits"),
        node("Softmax", "logits", "y"),
    ]
    shapes = {"w1": (6, 4, 3, 3), "b1": (6,), "w2": (6, 1, 3, 3), "w3": (12, 5, 2, 2), "shift": (5, 1, 1)}
    shapes |= {"w4": (7, 5), "b4": (7,), "w5": (7, 3)}
    return write_model(path, nodes, FEEDS, {name: noise(*shape) for name, shape in shapes.items()})


@pytest.mark.parametrize(
    ("form", "activations", "weights", "per_channel"),
    [
        ("QDQ", "QInt8", "QInt8", True),
        ("QDQ", "QUInt8", "QInt8", False),
        ("QDQ", "QUInt8", "QUInt8", False),
        ("QDQ", "QInt16", "QInt8", True),
        ("QOperator", "QUInt8", "QInt8", True),
        ("QOperator", "QUInt8", "QUInt8", True),
    ],
)
def test_what_onnxruntime_quantizes(tmp_path, form, activations, weights, per_channel):
    tools = pytest.importorskip("onnxruntime.quantization")
    samples = iter([FEEDS])

    class Reader(tools.CalibrationDataReader):
        def get_next(self):
            return next(samples, None)

    twin, path = float_twin(tmp_path / "float.onnx"), tmp_path / "quantized.onnx"
    types = {"activation_type": tools.QuantType[activations], "weight_type": tools.QuantType[weights]}
    options = {"UseQDQContribOps": activations == "QInt16"}
    tools.quantize_static(
        twin, path, Reader(), tools.QuantFormat[form], per_channel=per_channel, extra_options=options, **types
    )
    model, count = assert_layers_within_one_step(path, FEEDS)
    assert count >= 12
    graph, floats = model.graph, read_onnx(twin).graph
    assert {graph.tensors[index].name for layer in layers_of(graph).layers for index in layer.outputs} <= {
        *floats.names,
        *(tensor.name for tensor in graph.tensors if tensor.internal),
    }
    if activations != "QInt16":
        weighted = [entry for entry in graph.nodes if entry.op in {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}]
        assert [graph.tensors[entry.inputs[1]].name for entry in weighted] == ["w1", "w2", "w4", "w5"]
        assert all(graph.tensors[entry.inputs[1]].quantization for entry in weighted)


def fake_quantized(source, result, scale="scale", **attrs):
    return [
        node("QuantizeLinear", f"{source},{scale},{scale}_zero", f"{result}_codes", **attrs),
        node("DequantizeLinear", f"{result}_codes,{scale},{scale}_zero", result, **attrs),
    ]


PARAMETERS = {"scale": np.float32(0.03), "scale_zero": np.int8(-20)}


def test_a_relu_before_the_quantizer_joins_its_layer(tmp_path):
    """As PyTorch exports a model trained with quantization: float weights, and the ReLU left in."""
    nodes = [*fake_quantized("x", "xq"), *fake_quantized("w", "wq", "steps", axis=0)]
    nodes += [node("Conv", "xq,wq,b", "conv"), node("Relu", "conv", "relu"), *fake_quantized("relu", "rq")]
    constants = {
        "w": noise(3, 4, 1, 1),
        "b": np.float32([0.01, 0.02, 0.005]) * np.float32(0.03) * np.float32([700, -400, 90]),
        "steps": np.float32([0.01, 0.02, 0.005]),
        "steps_zero": np.int8([0] * 3),
    }
    path = write_model(tmp_path / "qat.onnx", [*nodes, node("Neg", "rq", "y")], FEEDS, constants | PARAMETERS)
    model, _ = assert_layers_within_one_step(path, FEEDS)
    assert ops_of(model) == ["QUANTIZE", "CONV_2D", "DEQUANTIZE", "NEG"]
    conv = model.graph.nodes[1]
    assert (conv.sources, conv.attrs["fused_activation_function"]) == (("Conv:conv", "Relu:relu"), "RELU")
    assert model.graph.tensors[conv.outputs[0]].name == "relu"


def test_float_values_that_something_else_reads_are_kept(tmp_path):
    nodes = [node("Abs", "x", "size"), *fake_quantized("size", "coarse"), node("Sub", "size,coarse", "y")]
    path = write_model(tmp_path / "error.onnx", nodes, FEEDS, PARAMETERS)
    trace = Interpreter(read_onnx(path)).run(FEEDS["x"])
    np.testing.assert_allclose(trace["y"].raw, run_onnxruntime(path, FEEDS)["y"], atol=1e-6)


def test_codes_in_and_codes_out(tmp_path):
    feeds = {"x": RANDOM.integers(-128, 128, (1, 4, 8, 8), np.int8)}
    nodes = [node("DequantizeLinear", "x,scale,scale_zero", "real"), node("Relu", "real", "relu")]
    nodes += [node("QuantizeLinear", "relu,scale,scale_zero", "y")]
    model, _ = assert_layers_within_one_step(write_model(tmp_path / "raw.onnx", nodes, feeds, PARAMETERS), feeds)
    assert ops_of(model) == ["RELU"]
    assert [(end.name, end.quantization.zero_point) for end in (*model.inputs, *model.outputs)] == [
        ("x", -20),
        ("y", -20),
    ]
