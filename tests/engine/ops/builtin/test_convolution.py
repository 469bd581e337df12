import struct
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.graph import Quantization
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.support.errors import RuyiError
from tests.helpers.graphs import tensor_named
from tests.helpers.kernels import fenced  # noqa: F401
from tests.helpers.oracles import assert_matches
from tests.helpers.weighted_models import (
    PROFILES,
    assert_like_oracle,
    convolution_model,
    oracle,
    run,
    signed_inputs,
    transposed_model,
    weighted_model,
    with_attrs,
    with_node,
    with_tensor,
)

OPS = ("CONV_2D", "DEPTHWISE_CONV_2D")
LITERT = ("litert", "litert-optimized", "xnnpack")
RUNS_ON = {"float32": PROFILES, "int8": PROFILES, "int8-per-tensor": PROFILES, "int16": PROFILES, "uint8": LITERT}


def cases(more):
    return [(kind, profile) for kind, profiles in (RUNS_ON | more).items() for profile in profiles]


@pytest.mark.parametrize(
    ("kind", "profile"),
    cases({"int4": PROFILES, "int16-bias32": PROFILES, "dynamic": LITERT, "dynamic-per-tensor": LITERT[:2]}),
)
def test_convolution(kind, profile):
    for seed in range(10):
        assert_like_oracle(convolution_model(seed, "CONV_2D", kind), profile)


@pytest.mark.parametrize(("kind", "profile"), cases({"int4": PROFILES, "dynamic": LITERT}))
def test_depthwise(kind, profile):
    for seed in range(10):
        assert_like_oracle(convolution_model(seed, "DEPTHWISE_CONV_2D", kind), profile)


@pytest.mark.parametrize(("kind", "profile"), cases({"int16-bias32": LITERT, "dynamic": LITERT}))
@pytest.mark.usefixtures("fenced")
def test_transposed(kind, profile):
    for seed in range(10):
        assert_like_oracle(transposed_model(seed, kind, bias=seed % 2 == 0 or kind == "int16-bias32"), profile)


@pytest.mark.parametrize("kind", ["float32", "int8", "uint8", "int16", "dynamic"])
def test_groups(kind):
    for seed in range(6):
        assert_like_oracle(convolution_model(seed, "CONV_2D", kind, groups=3), "litert")


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("kind", ["float32", "int8", "int16"])
def test_no_bias(op, kind):
    for seed in range(3):
        assert_like_oracle(convolution_model(seed, op, kind, bias=False), "tflm")


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("kind", ["float32", "int8"])
def test_weights_that_are_an_input(op, kind):
    for seed in range(3):
        assert_like_oracle(convolution_model(seed, op, kind, constant=False), "litert")


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("scale", [1e-35, 1e-12, 1e-6, 30.0, 1e12])
@pytest.mark.parametrize("profile", ["tflm", "litert"])
def test_extreme_scales(op, scale, profile):
    for seed in range(3):
        model = convolution_model(seed, op, "int8", fused_activation_function="NONE")
        assert_like_oracle(with_tensor(model, "out", quantization=Quantization.of(scale, -7)), profile)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("profile", ["tflm", "litert"])
def test_broken_channels(op, profile):
    """A dead channel's scale may be anything, and its bias may have overflowed."""
    model = convolution_model(4, op, "int8", fused_activation_function="NONE")
    weights, bias = tensor_named(model, "weights"), tensor_named(model, "bias")
    for scale in (0, np.nan, np.inf, 1e-35, 1.19e-7, 1e-4):
        quantization = replace(weights.quantization, scales=np.full_like(weights.quantization.scales, scale))
        broken = with_tensor(model, "weights", quantization=quantization)
        overflowed = np.resize(np.array([-(2**31), 2**31 - 1], np.int32), bias.shape)
        assert_like_oracle(with_tensor(broken, "bias", data=overflowed), profile)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("kind", ["float32", "int8", "int16"])
def test_explicit_padding_is_padding_with_real_zeros(op, kind):
    pads = 7, 0, 1, 4
    for seed in range(5):
        model = convolution_model(seed, op, kind, padding="EXPLICIT", pads=pads)
        (image,), source = signed_inputs(model), model.inputs[0]
        zero = source.quantization.zero_point if source.quantization else 0
        padded = np.pad(image, [(0, 0), pads[::2], pads[1::2], (0, 0)], constant_values=zero)
        attrs = {key: value for key, value in model.graph.nodes[0].attrs.items() if key != "pads"}
        valid = with_node(with_tensor(model, "in", shape=padded.shape), attrs=attrs | {"padding": "VALID"})
        assert_matches(run(model, [image]), oracle(valid, [padded], "litert"))


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("weight_type", [np.int8, np.uint8])
def test_uint8_activations_with_a_zero_point_for_each_channel(op, weight_type):
    """As ONNX has them. LiteRT runs the same layer once every code is moved into int8."""
    for seed in range(5):
        model = convolution_model(seed, op, "int8")
        weights = tensor_named(model, "weights")
        model = with_tensor(model, "weights", data=weights.data // 2)
        (image,) = signed_inputs(model)
        expected = oracle(model, [image], "litert")
        for name in ("in", "out"):
            codes = tensor_named(model, name).quantization
            moved = Quantization.of(codes.scale, codes.zero_point + 128)
            model = with_tensor(model, name, dtype=np.dtype(np.uint8), quantization=moved)
        zero_points = np.random.default_rng(seed).integers(-60, 60, weights.quantization.scales.size)
        zero_points += 128 * (weight_type == np.uint8)
        shape = [-1 if axis == weights.quantization.axis else 1 for axis in range(4)]
        data = (weights.data // 2 + zero_points.reshape(shape)).astype(weight_type)
        quantization = replace(weights.quantization, zero_points=zero_points)
        model = with_tensor(model, "weights", data=data, dtype=data.dtype, quantization=quantization)
        assert_matches(run(model, [image.view(np.uint8) ^ 128]), expected.view(np.uint8) ^ 128)


@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.usefixtures("fenced")
def test_transposed_with_crops_dilation_and_groups(groups):
    random = np.random.default_rng(groups)
    attrs = {"padding": "EXPLICIT", "pads": (2, 1, 0, 0), "stride_h": 2, "stride_w": 3, "dilation_h_factor": 2}
    depth, share = 4 // groups, 8 // groups
    model = weighted_model(random, "TRANSPOSE_CONV", "float32", (2, 5, 4, 4), (8, 3, 2, depth), (2, 12, 9, 8), **attrs)
    (image,), weights = signed_inputs(model), tensor_named(model, "weights").data
    full = np.zeros((2, 20, 20, 8), np.float32) + tensor_named(model, "bias").data
    for y, x, row, column, channel in np.ndindex(5, 4, 3, 2, 8):
        seen = image[:, y, x, channel // share * depth :][:, :depth]
        full[:, y * 2 + row * 2, x * 3 + column, channel] += seen @ weights[channel, row, column]
    assert_matches(run(model, [image]), full[:, 2:14, 1:10])


@pytest.mark.parametrize(("size", "padding", "length"), [(2, 1, 12), (3, 1, 12), (4, 1, 12), (3, 2, 13)])
@pytest.mark.usefixtures("fenced")
def test_mediapipe_transposed(size, padding, length):
    random = np.random.default_rng(size)
    model = weighted_model(random, "CONV_2D", "float32", (1, 6, 6, 5), (3, size, size, 5), (1, length, length, 3))
    model = with_node(model, op="Convolution2DTransposeBias", custom_options=struct.pack("<3i", padding, 2, 2))
    assert_like_oracle(model, "xnnpack")


def test_absent_attributes_take_their_defaults():
    model = convolution_model(1, "CONV_2D", "int8")
    inputs, size = signed_inputs(model), tensor_named(model, "weights").shape[1:3]
    stated = with_node(model, attrs={"padding": "SAME", "stride_h": 1, "stride_w": 1})
    assert sliding_window({}, inputs[0].shape[1:3], size).output == inputs[0].shape[1:3]
    assert_matches(run(with_node(model, attrs={}), inputs), oracle(stated, inputs, "litert"))


def test_an_empty_batch():
    model = with_tensor(convolution_model(1, "CONV_2D", "int8"), "in", shape=(0, 12, 12, 53))
    model = with_tensor(model, "in", shape=(0, 12, 12, tensor_named(model, "weights").shape[3]))
    assert run(model, signed_inputs(model)).size == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: with_attrs(model, stride_w=0), "must all be positive"),
        (lambda model: with_attrs(model, padding="EXPLICIT", pads=(10**6,) * 4), "the limit is"),
        (lambda model: with_attrs(model, padding="SAME", dilation_h_factor=2**30), "the limit is"),
        (lambda model: with_attrs(model, fused_activation_function="TANH"), "fused activation TANH"),
        (lambda model: with_tensor(model, "in", shape=(1, 12, 12, 101)), "do not fit an input of 101"),
        (lambda model: with_tensor(model, "in", shape=(12, 12)), "must have 4 dimensions"),
        (lambda model: with_tensor(model, "in", quantization=None), "needs one scale"),
        (lambda model: with_tensor(model, "in", quantization=Quantization.of(1, 300)), "does not fit int8"),
        (lambda model: with_tensor(model, "weights", quantization=None), "have no scale"),
        (lambda model: with_tensor(model, "weights", quantization=Quantization.of([1, 1, 1], 0, 1)), "one for each"),
        (lambda model: with_tensor(model, "bias", data=np.zeros(999, np.int32)), "999 values"),
        (lambda model: with_tensor(model, "out", dtype=np.dtype(np.float32)), "not supported from int8"),
    ],
)
@pytest.mark.parametrize("op", OPS)
def test_a_damaged_layer_is_refused(op, damage, message):
    random = np.random.default_rng(0)
    model = weighted_model(random, op, "int8", (1, 9, 9, 8), (8 if op == "CONV_2D" else 1, 3, 3, 8), (1, 9, 9, 8))
    with pytest.raises(RuyiError, match=message):
        run(damage(model), signed_inputs(damage(model)))
