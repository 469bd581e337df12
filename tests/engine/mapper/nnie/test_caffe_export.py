"""`export caffe`: OpenCV runs the written net, and onnxruntime or LiteRT its source."""

import re

import numpy as np
import pytest

from ruyi import load
from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.mapper.nnie.configured import open_config
from tests.helpers.caffe import opencv_layers
from tests.helpers.commands import ruyi
from tests.helpers.corpus import ROOT, corpus
from tests.helpers.onnx_models import node, run_onnxruntime, write_model
from tests.helpers.oracles import run_litert

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def ints(*values):
    return np.array(values, np.int64)


def exported(source, folder, *flags):
    return ruyi("export", "caffe", source, "--target", "hi3516dv300", "-o", folder / "out", "--json", *flags).json


def in_opencv(result, x, folder):
    """The outputs by their tensors' names. A DepthwiseConv is a Convolution with a group for each channel."""
    path = next((folder / "out").glob("*.prototxt"))
    text = re.sub(
        r'(?s)"DepthwiseConv"(.*?)num_output: (\d+)',
        r'"Convolution"\1num_output: \2 group: \2',
        path.read_text("utf-8"),
    )
    path.write_text(text, "utf-8")
    model = read_caffe(path)
    layers = opencv_layers(model, {model.inputs[0].name: x}, folder)
    return {blob["tensor"]: layers[blob["name"]].reshape(blob["shape"]) for blob in result["outputs"]}


def assert_agrees(source, result, name, x, folder):
    expected = run_onnxruntime(source, {name: x})
    for tensor, found in in_opencv(result, x, folder).items():
        # Both runtimes compute a sigmoid to a few steps of 1.0, however near to 0 its result is.
        np.testing.assert_allclose(found, expected[tensor], atol=1e-4 * np.abs(expected[tensor]).max() + 2**-22, rtol=0)


def focus():
    starts = {"a": (0, 0), "b": (1, 0), "c": (0, 1), "d": (1, 1)}
    slices = [node("Slice", f"x,{name}0,ends,axes,twos", name) for name in starts]
    constants = {f"{name}0": ints(*start) for name, start in starts.items()}
    constants |= {"ends": ints(99, 99), "axes": ints(2, 3), "twos": ints(2, 2)}
    return [*slices, node("Concat", "a,b,c,d", "y", axis=1)], constants


def conv(weights=(6, 4, 3, 3), op="Conv", **attrs):
    return [node(op, "x,w", "y", **attrs)], {"w": normal(*weights)}


def pool(op, size, stride, pads, **attrs):
    return [node(op, "x", "y", kernel_shape=[size] * 2, strides=[stride] * 2, pads=pads, **attrs)], {}


def gate(op, pooling):
    return [pooling, node("HardSigmoid", "p", "g"), node(op, "g,x", "y")], {}


CASES = {
    "focus": focus(),
    "uneven padding": conv(pads=[0, 0, 1, 1], strides=[2, 2]),
    "uneven dilation": conv((4, 1, 3, 2), group=4, dilations=[2, 3], pads=[2, 1, 0, 3]),
    "dilation": conv((4, 1, 3, 3), group=4, dilations=[2, 2], pads=[2] * 4),
    "groups": conv((8, 1, 1, 5), group=4, pads=[0, 2, 0, 2], strides=[1, 2]),
    "deconvolution": conv((4, 3, 3, 3), "ConvTranspose", group=2, strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
    "pooling that rounds down": pool("MaxPool", 3, 2, [1] * 4),
    "pooling padded at the end": pool("MaxPool", 2, 1, [0, 0, 1, 1]),
    "average": pool("AveragePool", 3, 2, [1] * 4, count_include_pad=1),
    "pad": ([node("Pad", "x,pads", "y")], {"pads": ints(0, 1, 2, 0, 0, 0, 1, 3)}),
    "relu6": ([node("Clip", "x,low,high", "y")], {"low": np.float32(0), "high": np.float32(6)}),
    "hard swish": ([node("HardSwish", "x", "y")], {}),
    "prelu": ([node("PRelu", "x,a", "y")], {"a": normal(4, 1, 1)}),
    "constants": ([node("Sub", "a,x", "d"), node("Div", "d,a", "y")], {"a": normal(1, 4, 1, 1)}),
    "squeeze and excite": gate("Mul", node("GlobalAveragePool", "x", "p")),
    "broadcast difference": gate("Sub", node("GlobalMaxPool", "x", "p")),
    "spatial attention": gate("Mul", node("ReduceMean", "x", "p", axes=[1])),
    "upsampling": ([node("Resize", "x,,s", "y", mode="nearest")], {"s": np.float32([1, 1, 6, 2])}),
    "lrn": ([node("LRN", "x", "y", size=3, alpha=0.3, bias=2.0)], {}),
    "space to depth": ([node("SpaceToDepth", "x", "y", blocksize=2)], {}),
    "classifier": (
        [node("Flatten", "x", "f"), node("MatMul", "f,w", "m"), node("Softmax", "m", "y")],
        {"w": normal(480, 5) / 99},
    ),
    "shuffle": (
        [
            node("Reshape", "x,in", "r"),
            node("Transpose", "r", "t", perm=[0, 2, 1, 3, 4]),
            node("Reshape", "t,out", "y"),
        ],
        {"in": ints(1, 2, 2, 10, 12), "out": ints(1, 4, 10, 12)},
    ),
    "rows": (
        [node("Transpose", "x", "t", perm=[0, 2, 3, 1]), node("Reshape", "t,s", "r"), node("Softmax", "r", "y")],
        {"s": ints(1, -1, 2)},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_rewrite_is_exact_and_leaves_nothing_for_the_cpu(case, tmp_path):
    nodes, constants = CASES[case]
    source, x = write_model(tmp_path / "net.onnx", nodes, {"x": (1, 4, 10, 12)}, constants), 4 * normal(1, 4, 10, 12)
    np.save(tmp_path / "x.npy", x)
    result = exported(source, tmp_path, "--calibration", tmp_path / "x.npy")
    assert result["problems"] == [] and [blob["name"] for blob in result["outputs"]] == ["y"]
    np.testing.assert_allclose(open_config(tmp_path / "out/net.cfg").samples.read(0).arrays[0].ravel(), x.ravel(), 1e-6)
    assert_agrees(source, result, "x", x, tmp_path)


@pytest.mark.parametrize(
    ("name", "first", "size", "outputs"),
    [
        ("onnx/fastestdet", "input.1", (352, 352), 1),
        ("onnx/ultraface_rfb320", "input", (240, 320), 8),
        ("onnx/yolox_nano", "images", (416, 416), 1),
        ("onnx/yunet_s_320", "input", (320, 320), 12),
        ("modern/yolov8n_320", "images", (320, 320), 6),
    ],
)
def test_real_detectors(name, first, size, outputs, tmp_path):
    result = exported(source := corpus(f"{name}.onnx"), tmp_path)
    assert len(result["outputs"]) == outputs and bool(result["left_out"]) == (outputs in {6, 8})
    assert "unsupported-op" not in {problem["cause"] for problem in result["problems"]}
    assert_agrees(source, result, first, RANDOM.random((1, 3, *size), np.float32), tmp_path)


def test_a_tflite_detector_and_its_preprocessing(tmp_path):
    source, scales = ROOT / "projects/signs/signs_float.tflite", np.float32([1 / 58, 1 / 57, 1 / 50])
    flags = ["--calibration", source.with_name("calibration"), "--mean", "123,116,103", "--scale", "1/58,1/57,1/50"]
    result = exported(source, tmp_path, *flags, "--order", "rgb", "--standard-layers")
    assert not re.search("DepthwiseConv|Upsample", (tmp_path / "out/signs_float.prototxt").read_text("utf-8"))
    opened = open_config(tmp_path / "out/signs_float.cfg")
    stimulus = opened.samples.read(0)
    pixels = opened.preprocessing.placement(stimulus.image, ImageSlot(192, 192, 3)).apply(stimulus.image)
    expected = run_litert(source.read_bytes(), [((pixels - np.float32([123, 116, 103])) * scales)[None]])
    found = in_opencv(result, stimulus.inputs(opened.model)[0], tmp_path)
    for name in ("head8", "head16"):
        np.testing.assert_allclose(
            found[name].transpose(0, 2, 3, 1), expected[load(source).graph.names[name]], atol=2e-3
        )


def test_what_the_chip_lacks_is_custom_in_the_middle_and_cut_at_the_end(tmp_path):
    nodes = [node("Conv", "x,w", "a"), node("Sin", "a", "b"), node("Conv", "b,w", "c_cpu"), node("Cos", "c_cpu", "y")]
    result = exported(
        write_model(tmp_path / "net.onnx", nodes, {"x": (1, 3, 9, 9)}, {"w": normal(3, 3, 3, 3)}), tmp_path
    )
    assert result["left_out"] == ["Cos:y"] and [blob["name"] for blob in result["outputs"]] == ["c_cpu_"]
    assert [problem["cause"] for problem in result["problems"]][:2] == ["unsupported-op", "cut-tail"]
    layers = read_caffe(tmp_path / "out/net.prototxt").extras["layers"]
    assert [layer.type for layer in layers] == ["Input", "Convolution", "Custom", "Convolution"]


def test_a_batch_and_another_target_are_refused(tmp_path):
    source = write_model(tmp_path / "net.onnx", [node("Relu", "x", "y")], {"x": (2, 3, 9, 9)})
    assert "batch of 1" in ruyi("export", "caffe", source, "-o", tmp_path / "out").err
    assert "NNIE chip" in ruyi("export", "caffe", source, "--target", "edgetpu", "-o", tmp_path / "out").err
    assert not (tmp_path / "out").exists()
