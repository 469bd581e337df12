"""Each op in the targets' table, and each lowering, against LiteRT and TFLite Micro."""

import numpy as np
import pytest

from ruyi.engine.graph import OMITTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.target import load_target
from ruyi.engine.mapper.tflite import prepare
from tests.helpers.float_nets import TARGETS, Net, assert_runtimes_agree, assert_same_floats, map_noise, output_sqnr
from tests.helpers.graphs import ops_of

TABLE = load_target("tflite-int8").settings["ops"]
PADS = [[0, 0], [1, 2], [2, 0], [0, 0]]
POOL = {"filter_height": 3, "filter_width": 3, "stride_h": 2, "stride_w": 2}
STRIDES = {"stride_h": 2, "stride_w": 2}


def explicit(*pads):
    return {"padding": "EXPLICIT", "pads": pads}


def transposed(net, x, plane, size=3, groups=1, bias=True, **attrs):
    weights = net.noise(8, size, size, 4 // groups)
    return net.op("TRANSPOSE_CONV", [1, *plane, 8], weights, x, *[net.noise(8)] * bias, **attrs)


def sequence(net, x, op, gates, states=0):
    steps = net.op("RESHAPE", x, [12, 2, 6])
    weights = net.noise(1, gates * 3, 6), net.noise(1, gates * 3, 3), net.noise(1, gates * 6)
    first = [net.noise(1, 2, 3) for _ in range(states)]
    return net.op(op, steps, *weights, OMITTED, *first, count=1 + states)


def fused_lstm(net, x):
    weights = [net.noise(5, size) for size in [12] * 4 + [5] * 4]
    states = [net.builder.tensor(name, (1, 5), is_variable=True) for name in ("hidden", "cell")]
    inputs = [*weights, *[OMITTED] * 3, *net.noise(4, 5), OMITTED, OMITTED, *states, *[OMITTED] * 4]
    attrs = {"fused_activation_function": "TANH", "cell_clip": 10.0, "time_major": False}
    return net.op("UNIDIRECTIONAL_SEQUENCE_LSTM", net.op("RESHAPE", x, [1, 12, 12]), *inputs, **attrs)


def plain(op, *constants, **attrs):
    return lambda net, x: net.op(op, x, *constants, **attrs)


def binary(op, **attrs):
    return lambda net, x: net.op(op, x, net.conv(x), **attrs)


UNARY = "ABS ELU EXP GELU HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX LOGISTIC RELU RELU6 RELU_N1_TO_1 SOFTMAX TANH"
BINARY = "ADD MAXIMUM MINIMUM MUL SQUARED_DIFFERENCE SUB"
KERNELS = {
    **{op: plain(op) for op in UNARY.split()},
    **{op: binary(op) for op in BINARY.split()},
    **{op: plain(op, [1, 2], keep_dims=True) for op in ("MEAN", "REDUCE_MAX", "REDUCE_MIN", "SUM")},
    **{op: plain(op, [3], dtype=np.int32, output_type="INT32") for op in ("ARG_MAX", "ARG_MIN")},
    **{op: plain(op, **POOL) for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D")},
    **{op: plain(op, block_size=2) for op in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")},
    **{op: plain(op, [9, 12], half_pixel_centers=True) for op in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")},
    "BATCH_MATMUL": lambda net, x: net.op("BATCH_MATMUL", x, net.noise(1, 6, 4, 5)),
    "BATCH_TO_SPACE_ND": lambda net, x: net.op(
        "BATCH_TO_SPACE_ND", net.op("RESHAPE", x, [4, 3, 3, 4]), [2, 2], [[0, 0], [0, 0]]
    ),
    "BROADCAST_TO": plain("BROADCAST_TO", [2, 6, 6, 4]),
    "CONCATENATION": binary("CONCATENATION", axis=3),
    "CONV_2D": lambda net, x: net.conv(x, dilation_h_factor=2, dilation_w_factor=2),
    "DEPTHWISE_CONV_2D": lambda net, x: net.op("DEPTHWISE_CONV_2D", x, net.noise(1, 3, 3, 8), net.noise(8)),
    "EXPAND_DIMS": plain("EXPAND_DIMS", [1]),
    "FULLY_CONNECTED": lambda net, x: net.dense(x, keep_num_dims=True),
    "GATHER": plain("GATHER", [2, 0], axis=3),
    "GATHER_ND": plain("GATHER_ND", [[0, 1], [0, 4]]),
    "LEAKY_RELU": plain("LEAKY_RELU", alpha=0.1),
    "MIRROR_PAD": plain("MIRROR_PAD", PADS, mode="REFLECT"),
    "PACK": binary("PACK", values_count=2, axis=1),
    "PAD": plain("PAD", PADS),
    "PADV2": plain("PADV2", PADS, [9.0]),
    "PRELU": plain("PRELU", [[[0.1, -0.2, 0.3, 1.5]]]),
    "RESHAPE": plain("RESHAPE", [12, 12]),
    "REVERSE_V2": plain("REVERSE_V2", [3]),
    "SLICE": plain("SLICE", [0, 1, 1, 0], [1, 3, 4, 2]),
    "SPACE_TO_BATCH_ND": plain("SPACE_TO_BATCH_ND", [2, 2], [[0, 0], [1, 1]]),
    "SPLIT": lambda net, x: net.op("SPLIT", np.int32(3), x, count=2, num_splits=2),
    "SPLIT_V": plain("SPLIT_V", [1, 3], np.int32(3), count=2, num_splits=2),
    "SQUEEZE": plain("SQUEEZE", squeeze_dims=(0,)),
    "STRIDED_SLICE": plain("STRIDED_SLICE", [0, 1, 0, 0], [1, 6, 6, 4], [1, 2, 2, 1]),
    "TILE": plain("TILE", [1, 2, 1, 1]),
    "TRANSPOSE": plain("TRANSPOSE", [0, 3, 1, 2]),
    "TRANSPOSE_CONV": lambda net, x: transposed(net, x, (12, 12), fused_activation_function="RELU", **STRIDES),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": fused_lstm,
    "UNPACK": plain("UNPACK", count=4, num=4, axis=3),
}
LOWERINGS = {
    "padded convolution": lambda net, x: net.conv(x, bias=False, **STRIDES, **explicit(1, 1, 1, 1)),
    "padding that is SAME": lambda net, x: net.conv(x, **explicit(1, 1, 1, 1)),
    "two groups": lambda net, x: net.conv(x, 6, groups=2, **explicit(2, 0, 0, 1)),
    "a group for each channel": lambda net, x: net.conv(x, 8, groups=4),
    "many groups": lambda net, x: net.conv(net.conv(x, 44), 22, groups=22),
    "padded max pool": plain("MAX_POOL_2D", **POOL, **explicit(1, 1, 2, 2)),
    "average without padding": plain("AVERAGE_POOL_2D", **POOL, **explicit(1, 1, 2, 2)),
    "average with padding": plain("AVERAGE_POOL_2D", **POOL, **explicit(1, 1, 1, 1), counted_pads=(1, 1, 1, 1)),
    "average with some": plain("AVERAGE_POOL_2D", **POOL, **explicit(1, 1, 2, 2), counted_pads=(1, 1, 1, 1)),
    "global average": plain("AVERAGE_POOL_2D", filter_height=6, filter_width=6, padding="VALID"),
    "cropped transposed": lambda net, x: transposed(net, x, (11, 11), bias=False, **STRIDES, **explicit(1, 1, 1, 1)),
    "extended transposed": lambda net, x: transposed(net, x, (14, 12), **STRIDES, **explicit(0, 1, 0, 0)),
    "grouped transposed": lambda net, x: transposed(net, x, (12, 12), 4, groups=4, **STRIDES, **explicit(1, 1, 1, 1)),
    "dilated transposed": lambda net, x: transposed(net, x, (10, 8), dilation_h_factor=2, padding="VALID"),
    "wide concatenation": lambda net, x: net.op("CONCATENATION", *[net.conv(x, 1) for _ in range(21)], axis=3),
    "sum of three": lambda net, x: net.op("ADD_N", x, net.conv(x), net.conv(x)),
    "products": lambda net, x: net.op("NEG", net.op("DIV", net.op("SQUARE", x), net.noise(6, 1) + 2)),
    "tiled mean": lambda net, x: net.op("TILE", net.op("MEAN", x, [1, 2], keep_dims=True), [1, 3, 2, 1]),
    "hard swish": plain("HARD_SWISH"),
    "lstm": lambda net, x: sequence(net, x, "SEQUENCE_LSTM", 4),
    "lstm with states": lambda net, x: sequence(net, x, "SEQUENCE_LSTM", 4, states=2),
    "rnn": lambda net, x: sequence(net, x, "SEQUENCE_RNN", 1, states=1),
}


def built(layer):
    net = Net(1, 6, 6, 4)
    layer(net, net.op("LEAKY_RELU", net.conv(net.x), alpha=0.9))
    return net.model()


def assert_maps_well(model, target, folder):
    mapped, samples = map_noise(model, folder, target)
    assert "DEQUANTIZE" not in ops_of(mapped.model)
    assert_runtimes_agree(mapped.model, samples.read(0).inputs(mapped.model))
    if model.outputs[0].dtype == np.int32:
        wanted, found = (Interpreter(m).run(*samples.read(0).inputs(m)).outputs[0].raw for m in (model, mapped.model))
        assert np.mean(wanted == found) > 0.9
    else:
        assert output_sqnr(model, mapped.model, [samples.read(0), samples.read(1)]) > 18
    return mapped.model


def test_every_op_in_the_table_has_a_case():
    assert KERNELS.keys() == TABLE.keys()


@pytest.mark.parametrize(
    ("op", "bits"), [(op, bits) for op in TABLE for bits in ("int8", "int16") if bits in TABLE[op]]
)
def test_integer_kernel(op, bits, tmp_path):
    assert op in ops_of(assert_maps_well(built(KERNELS[op]), TARGETS[bits == "int16"], tmp_path))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("case", LOWERINGS)
def test_lowering(case, target, tmp_path):
    model = built(LOWERINGS[case])
    assert_same_floats(model, prepare(model, load_target(target))[0])
    assert_maps_well(model, target, tmp_path)


def test_no_pad_is_added_where_same_will_do():
    prepared, _ = prepare(built(LOWERINGS["padding that is SAME"]), load_target("tflite-int8"))
    assert ops_of(prepared) == ["CONV_2D", "LEAKY_RELU", "CONV_2D"]
