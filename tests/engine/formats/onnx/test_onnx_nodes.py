"""One node at a time against onnxruntime. Inputs of four axes are stored channels last, so layouts are tested too."""

import itertools

import numpy as np
import onnx
import pytest

from ruyi.engine.formats.onnx.context import TRANSLATIONS
from tests.helpers.graphs import ops_of
from tests.helpers.onnx_models import assert_every_tensor_matches, node, write_model

RANDOM = np.random.default_rng(0)
MAP = (2, 4, 5, 6)
SAME = ("SAME_UPPER", "SAME_LOWER")


class Fed:
    """An input given at run time."""

    def __init__(self, array):
        self.array = array


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def fed(*shape):
    return Fed(noise(*shape))


def case(op, *inputs, opset=17, outputs=1, **attrs):
    return pytest.param(op, inputs, opset, outputs, attrs, id=op)


def write_case(path, op, inputs, opset, outputs, attrs):
    """Returns the file and its inputs. The fuzzer starts from these models too."""
    names = ["" if given is None else f"in{slot}" for slot, given in enumerate(inputs)]
    feeds = {name: given.array for name, given in zip(names, inputs, strict=True) if isinstance(given, Fed)}
    constants = {name: given for name, given in zip(names, inputs, strict=True) if name and name not in feeds}
    only = node(op, ",".join(names), ",".join(f"out{slot}" for slot in range(outputs)), **attrs or {})
    return write_model(path, [only], feeds, constants, opset), feeds


def check(tmp_path, op, inputs, opset=17, outputs=1, attrs=None):
    return assert_every_tensor_matches(*write_case(tmp_path / "one.onnx", op, inputs, opset, outputs, attrs))


X, POSITIVE = fed(*MAP), Fed(np.abs(noise(*MAP)) + 0.1)
TRUTHS = [Fed(noise(*MAP) > 0) for _ in range(2)]
CODES = Fed(RANDOM.integers(0, 256, MAP, np.uint8))
UNARY = [
    "Abs", "Atan", "Ceil", "Celu", "Cos", "Dropout", "Elu", "Erf", "Exp", "Flatten", "Floor", "GlobalAveragePool",
    "GlobalMaxPool", "HardSigmoid", "HardSwish", "Identity", "IsNaN", "LeakyRelu", "LogSoftmax", "LpNormalization",
    "MeanVarianceNormalization", "Neg", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin", "Softmax", "Softplus",
    "Softsign", "Tan", "Tanh", "ThresholdedRelu", "Transpose", "ArgMax", "ArgMin", "ReduceMean",
]  # fmt: skip
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
BINARY = [
    "Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Mean", "Equal", "Greater", "GreaterOrEqual", "Less",
    "LessOrEqual",
]  # fmt: skip


def recurrent(op, gates, directions, *more, **attrs):
    weights = noise(directions, 3 * gates, 4), noise(directions, 3 * gates, 3)
    return case(op, fed(5, 2, 4), *weights, *more, hidden_size=3, outputs=2 + (op == "LSTM"), **attrs)


CASES = [
    *(case(op, X) for op in UNARY),
    *(case(op, POSITIVE) for op in ("Log", "Sqrt", "Reciprocal")),
    *(case(op, X, other) for op in BINARY for other in (noise(4, 1, 1), fed(5, 1))),
    *(case(op, *TRUTHS) for op in ("And", "Or", "Xor")),
    *(case(f"Reduce{op}", POSITIVE, ints(1, -1), keepdims=keep, opset=18) for op in REDUCTIONS for keep in (0, 1)),
    case("ReduceMean", X, axes=[2, 3], keepdims=0, opset=11),
    case("ReduceSum", X, noop_with_empty_axes=1),
    case("Sub", noise(6), X),
    case("Add", fed(3, 1, 1, 1, 1), X),
    case("Div", Fed(ints(7, -7, 9)), ints(2, 2, -4)),
    case("Mod", Fed(ints(7, -7, 9)), ints(2, 2, -4)),
    case("Mod", X, floats(0.7), fmod=1),
    case("Not", TRUTHS[0]),
    case("Where", TRUTHS[0], X, floats(2)),
    *(case("Pow", POSITIVE, power) for power in (floats(2), floats(-0.5), ints(3), noise(6), X)),
    case("PRelu", X, noise(4, 1, 1)),
    case("PRelu", X, noise(6)),
    case("Elu", X, alpha=0.3),
    case("Gelu", X, opset=20),
    case("Gelu", X, approximate="tanh", opset=20),
    case("Mish", X, opset=18),
    case("Swish", X, opset=24),
    case("QuickGelu", X, domain="com.microsoft"),
    case("Clip", X, min=0.0, max=6.0, opset=7),
    case("Clip", X, None, np.float32(0.5)),
    case("Clip", X, Fed(np.array(-0.2, np.float32)), np.float32(0.5)),
    case("Cast", X, to=onnx.TensorProto.INT32),
    case("CastLike", CODES, X, opset=19),
    *(case("Softmax", X, axis=axis, opset=opset) for axis in (1, 2, 3) for opset in (11, 13)),
    case("ArgMax", Fed(np.round(noise(*MAP))), axis=1, keepdims=0, select_last_index=1),
    case("TopK", X, ints(2), axis=1, outputs=2),
    case("TopK", X, ints(3), largest=0, outputs=2),
    case("CumSum", X, np.int64(1), reverse=1),
    case("LRN", X, size=3, alpha=0.5, bias=2.0),
    case("BatchNormalization", X, noise(4), noise(4), noise(4), np.abs(noise(4)), opset=7),
    case("BatchNormalization", fed(2, 4, 3), noise(4), noise(4), noise(4), np.abs(noise(4))),
    case("InstanceNormalization", X, noise(4), noise(4)),
    case("GroupNormalization", X, noise(4), noise(4), num_groups=2, opset=21),
    case("LayerNormalization", X, noise(5, 6), noise(5, 6), axis=2),
    case("RMSNormalization", fed(2, 3, 6), noise(6), opset=23),
    *(case("Reshape", X, ints(*shape)) for shape in ([0, -1], [2, 2, 2, 30], [8, 6, 5], [2, 1, 20, 3, 2], [-1])),
    case("Flatten", X, axis=-1),
    case("Squeeze", fed(1, 4, 1, 6), ints(2)),
    case("Squeeze", fed(1, 4, 1, 6), opset=11),
    case("Unsqueeze", X, axes=[0, -2], opset=11),
    case("Concat", X, noise(2, 4, 1, 6), X, axis=-2),
    case("Split", X, ints(1, 3), axis=1, outputs=2),
    case("Split", X, axis=2, num_outputs=3, outputs=3, opset=18),
    case("Split", X, axis=3, outputs=2, opset=11),
    case("Slice", X, starts=[1, -3], ends=[3, 1000], axes=[1, 3], opset=9),
    case("Slice", X, ints(-1, 1), ints(-(2**63), 2**63 - 1), ints(1, 2), ints(-1, 2)),
    case("Slice", X, ints(4), ints(0), ints(3), ints(-3)),
    *(case("Gather", X, index, axis=1) for index in (np.int64(-1), ints([0, 3], [2, -2]), Fed(ints(1, -1)))),
    case("Gather", noise(7, 3), Fed(ints([0, 6], [2, 2]))),
    case("GatherElements", X, Fed(RANDOM.integers(-5, 5, (2, 3, 2, 6))), axis=2),
    case("GatherND", X, Fed(ints([0, 3], [1, -1]))),
    case("ScatterND", X, ints([0, 3], [1, 0]), fed(2, 5, 6)),
    case("Tile", X, ints(1, 2, 1, 3)),
    case("Expand", fed(4, 1, 1), ints(2, 1, 5, 6)),
    *(case("Pad", X, ints(0, 0, 1, 2, 0, 0, 2, 1), mode=mode, opset=19) for mode in ("reflect", "edge", "wrap")),
    case("Pad", X, pads=[0, 1, 0, -1, 0, 0, 2, 1], value=1.5, opset=10),
    case("Pad", X, ints(1, 2), None, ints(-1), opset=18),
    case("SpaceToDepth", fed(1, 3, 4, 6), blocksize=2),
    *(case("DepthToSpace", fed(2, 8, 3, 2), blocksize=2, mode=mode) for mode in ("DCR", "CRD")),
    case("Conv", X, noise(6, 2, 3, 2), noise(6), group=2, pads=[1, 0, 2, 1], strides=[2, 1], dilations=[1, 2]),
    case("Conv", X, noise(8, 1, 3, 3), group=4, pads=[1, 1, 1, 1], strides=[2, 2]),
    *(case("Conv", X, noise(3, 4, 2, 3), auto_pad=pad, strides=[1, 2]) for pad in (*SAME, "VALID")),
    case("Conv", fed(2, 3, 9), noise(4, 3, 3), noise(4), pads=[2, 1], strides=[2]),
    case("ConvTranspose", X, noise(4, 3, 3, 3), noise(3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
    case("ConvTranspose", X, noise(4, 3, 2, 3), group=2, strides=[2, 1], dilations=[2, 2], pads=[0, 1, 2, 0]),
    case("ConvTranspose", X, noise(4, 1, 4, 4), group=4, strides=[2, 2], pads=[1] * 4),
    *(case("ConvTranspose", X, noise(4, 2, 3, 3), strides=[2, 2], auto_pad=pad) for pad in SAME),
    case("ConvTranspose", X, noise(4, 2, 3, 3), strides=[2, 2], output_shape=[10, 12]),
    case("ConvTranspose", fed(1, 3, 5), noise(3, 2, 2), strides=[2]),
    case("MaxPool", fed(2, 3, 9), kernel_shape=[3], strides=[2], auto_pad="SAME_LOWER"),
    case("MaxPool", X, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 0], outputs=2),
    case("MaxUnpool", fed(1, 2, 1, 2), Fed(ints(5, 2, 8, 15).reshape(1, 2, 1, 2)), kernel_shape=[2, 2], strides=[2, 2]),
    case("MaxRoiPool", X, Fed(floats([0, 1, 1, 9, 7], [1, 3, 0, 30, 5])), pooled_shape=[2, 3], spatial_scale=0.5),
    *(case("MatMul", X, other) for other in (noise(6, 3), fed(6, 3), fed(4, 6, 2), fed(2, 4, 6, 2), noise(6))),
    case("MatMul", noise(3, 5), X),
    case("MatMul", fed(6), noise(6, 2)),
    case("Gemm", fed(3, 4), noise(5, 4), noise(5), transB=1, alpha=0.5, beta=2.0),
    case("Gemm", fed(4, 3), fed(4, 5), noise(3, 1), transA=1, beta=0.5),
    case("Einsum", X, fed(2, 4, 3, 6), equation="bhid,bhjd->bjhi"),
    case("Upsample", X, scales=[1.0, 1.0, 2.0, 3.0], opset=7),
    case("Upsample", X, floats(1, 1, 2, 2), mode="linear", opset=9),
    case("Resize", X, floats(1, 1, 0.6, 0.7), opset=10),
    case("Resize", X, None, floats(1, 2, 2, 1)),
    case("Resize", fed(2, 3, 5), None, floats(1, 1, 2), mode="linear"),
    case("Resize", X, None, None, ints(7, 7), axes=[2, 3], keep_aspect_ratio_policy="not_larger", opset=18),
    case("Resize", X, None, floats(1, 1, 0.4, 0.5), mode="linear", antialias=1, exclude_outside=1, opset=18),
    case("Resize", X, None, floats(1, 1, 0.4, 0.5), mode="cubic", antialias=1, exclude_outside=1, opset=18),
    recurrent("RNN", 1, 1, noise(1, 6), activations=["Relu"], direction="reverse"),
    recurrent("GRU", 3, 1, noise(1, 18)),
    recurrent("GRU", 3, 2, noise(2, 18), None, fed(2, 2, 3), direction="bidirectional", linear_before_reset=1),
    recurrent("LSTM", 4, 1),
    recurrent(
        "LSTM", 4, 2, noise(2, 24), Fed(np.int32([5, 3])), noise(2, 2, 3), fed(2, 2, 3), noise(2, 9),
        direction="bidirectional",
    ),
    case("QuantizeLinear", X, floats(0.1, 0.2, 0.01, 0.05), np.int8([0, 1, -5, 9])),
    case("DequantizeLinear", CODES, floats(0.1, 0.2, 0.01, 0.05), np.uint8([0, 1, 5, 9])),
    case("DequantizeLinear", CODES, np.float32(0.1), np.uint8(7)),
    case("DynamicQuantizeLinear", X, outputs=3),
    case("ConvInteger", CODES, RANDOM.integers(0, 256, (3, 4, 2, 2), np.uint8), np.uint8(9), np.uint8(7), pads=[1] * 4),
    case("MatMulInteger", CODES, RANDOM.integers(0, 256, (6, 3), np.uint8), Fed(np.array(9, np.uint8))),
]  # fmt: skip


@pytest.mark.parametrize(("op", "inputs", "opset", "outputs", "attrs"), CASES)
def test_node(tmp_path, op, inputs, opset, outputs, attrs):
    check(tmp_path, op, inputs, opset, outputs, attrs)


def test_every_translation_has_a_case():
    tested = {entry.values[0] for entry in CASES} | {"AveragePool"}
    # onnxruntime's own ops have a file of their own, and it lacks ONNX's newest, which the backend tests cover.
    elsewhere = {op for op in TRANSLATIONS if "." in op} | {"GeGLU", "SimplifiedLayerNormalization", "SwiGLU"}
    assert TRANSLATIONS.keys() - elsewhere <= tested


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
def test_pooling_geometries(tmp_path, op):
    for size, stride, pad, ceil, count in itertools.product((2, 3), (1, 2, 3), (0, 1), (0, 1), (0, 1)):
        attrs = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [pad] * 4, "ceil_mode": ceil}
        if op == "AveragePool" or not count:
            check(tmp_path, op, [X], 19, 1, attrs | ({"count_include_pad": 1} if count else {}))


@pytest.mark.parametrize("mode", ["linear", "cubic", "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize(
    "transformation", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "half_pixel_symmetric"]
)
def test_resize_modes(tmp_path, mode, transformation):
    attrs = {"mode": mode} if mode in ("linear", "cubic") else {"nearest_mode": mode}
    attrs["coordinate_transformation_mode"] = transformation
    for target in ([floats(1, 1, 2, 2)], [floats(1, 1, 1.5, 0.6)], [None, ints(2, 4, 13, 4)], [None, ints(2, 4, 1, 6)]):
        check(tmp_path, "Resize", [X, None, *target], 19, 1, attrs)


@pytest.mark.parametrize(
    ("attrs", "op"),
    [
        ({"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}, "RESIZE_NEAREST_NEIGHBOR"),
        ({}, "RESIZE_NEAREST_NEIGHBOR"),
        ({"mode": "linear", "coordinate_transformation_mode": "pytorch_half_pixel"}, "RESIZE_BILINEAR"),
        ({"mode": "linear", "coordinate_transformation_mode": "align_corners"}, "RESIZE_BILINEAR"),
    ],
)
def test_common_resizes_are_one_builtin(tmp_path, attrs, op):
    assert ops_of(check(tmp_path, "Resize", [X, None, floats(1, 1, 2, 2)], attrs=attrs)) == [op]
