"""Random nodes of the ops that compute. `draw.micro` keeps to what TFLite Micro takes."""

import numpy as np

from ruyi.engine.graph import Quantization
from tests.helpers.op_draws import case

ACTIVATIONS = ("NONE", "RELU", "RELU6", "RELU_N1_TO_1")


def _many(draw, quantization=None, **bounds):
    """Enough values to meet nearly every 8-bit code."""
    return draw.input([*draw.shape(2, 2), 1500], quantization or draw.quantization(), **bounds)


def _fixed(draw, scale, int8_zero_point, int16_scale=2**-15):
    if draw.dtype == np.int16:
        return draw.output(Quantization.of(int16_scale))
    zero_point = int8_zero_point + 128 * (draw.dtype == np.uint8)
    return draw.output(Quantization.of(scale, zero_point) if draw.quantized else None)


@case("ABS", "CEIL", "COS", "ELU", "FLOOR", "LOGICAL_NOT", "NEG", "ROUND", "SIGN", "SIN", "SQUARE")
@case("RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1")
def unary(draw):
    draw.node([_many(draw)], [draw.output()])


@case("EXP")
def exp(draw):
    draw.node([_many(draw, draw.quantization(span=(0.1, 12)))], [draw.output()])


@case("HARD_SWISH")
def hard_swish(draw):
    source = _many(draw)
    span = draw.like(source).scale * 256 if draw.quantized else 1
    draw.node([source], [draw.output(draw.quantization(span=(span / 30, span * 2)))])


@case("LOG", "RSQRT", "SQRT")
def of_positive(draw):
    quantization = draw.quantization()
    low = min(quantization.zero_point + (draw.op == "LOG"), np.iinfo(draw.dtype).max) if quantization else 0.01
    draw.node([_many(draw, quantization, low=low)], [draw.output()])


@case("GELU")
def gelu(draw):
    draw.node([_many(draw)], [draw.output()], approximate=draw.flag())


@case("LEAKY_RELU")
def leaky_relu(draw):
    draw.node([_many(draw)], [draw.output()], alpha=float(np.float32(draw.choice(0.01, 0.1, 0.3, 1.5))))


@case("PRELU")
def parametric_relu(draw):
    shape, dtype = draw.shape(4, 8), "int8" if draw.dtype == np.int16 else draw.dtype
    slopes = draw.constant(draw.values(draw.broadcastable(shape), dtype), draw.quantization(dtype, span=(0.1, 2)))
    draw.node([draw.input(shape), slopes], [draw.output()])


@case("LOGISTIC", "TANH")
def squash(draw):
    power_of_two = Quantization.of(2.0 ** draw.integer(-13, -10)) if draw.dtype == np.int16 and draw.flag() else None
    output = _fixed(draw, 1 / 256, -128) if draw.op == "LOGISTIC" else _fixed(draw, 1 / 128, 0)
    draw.node([_many(draw, power_of_two)], [output])


@case("SOFTMAX")
def softmax(draw):
    source = draw.input([draw.choice(1, 40), draw.integer(1, 200)])
    widens = draw.dtype == np.int8 and draw.seed % 4 == 3
    output = draw.output(Quantization.of(2**-16, -32768), "int16") if widens else _fixed(draw, 1 / 256, -128)
    draw.node([source], [output], beta=float(np.float32(draw.choice(1, 0.3, 2))))


@case("LOG_SOFTMAX")
def log_softmax(draw):
    draw.node([draw.input([40, draw.integer(1, 100)])], [_fixed(draw, 1 / 16, 127)])


@case("L2_NORMALIZATION")
def l2_normalization(draw):
    draw.node([draw.input([2, 30, draw.integer(1, 40)])], [_fixed(draw, 1 / 128, 0)])


@case("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(draw):
    draw.node([draw.input(draw.shape(4, 9))], radius=draw.integer(0, 5), bias=2.0, alpha=0.125, beta=0.75)


@case("QUANTIZE")
def quantize(draw):
    targets = {"float32": "int8 int16 uint8", "int8": "int8 uint8", "uint8": "int8 uint8", "int16": "int8 int16 int32"}
    micro_targets = {"float32": "int8 int16", "int8": "int8 uint8 int16 int32", "uint8": "int8"}
    options = (targets | (micro_targets if draw.micro else {})).get(draw.dtype.name, "int8 int16").split()
    dtype, wide = options[draw.seed % len(options)], Quantization.of(draw.random.uniform(1e-3, 0.1))
    source = _many(draw, wide if draw.dtype == np.int32 else None)
    draw.node([source], [draw.output(draw.quantization(dtype) or wide, dtype)])


@case("DEQUANTIZE")
def dequantize(draw):
    by_row = draw.dtype == np.int8 and not draw.micro and draw.seed % 2
    quantization = Quantization.of(draw.random.random(4) + 0.1, 0, axis=1) if by_row else draw.quantization()
    draw.node([draw.input([3, 4, 50], quantization)], [draw.output(dtype="float32")])


@case("CAST")
def cast(draw):
    dtype = draw.choice("float32", "int32", "int16", "int8", *([] if draw.micro else ["bool", "uint8", "int64"]))
    draw.node([draw.input(draw.shape(), None, low=0, high=100)], [draw.output(None, dtype)])


@case("FAKE_QUANT")
def fake_quantize(draw):
    draw.node([_many(draw)], min=draw.choice(-3.25, 0.0, 0.5), max=draw.choice(1.0, 6.0), num_bits=draw.choice(4, 8))


@case("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_ALL", "REDUCE_ANY")
def reduction(draw):
    shape = draw.shape(draw.integer(2, 4), 2 if draw.op == "REDUCE_PROD" else 9)
    source, axes = draw.input(shape), [draw.axis(len(shape)) for _ in range(draw.integer(1, 2))]
    rescales = draw.op in {"MEAN", "SUM", "REDUCE_PROD"} and draw.seed % 2 == 0
    draw.node([source, draw.constant(axes)], [draw.output()] if rescales else None, keep_dims=draw.flag())


@case("ARG_MAX", "ARG_MIN")
def index_of_extreme(draw):
    shape, dtype = draw.shape(draw.integer(2, 4)), "int32" if draw.micro else draw.choice("int32", "int64")
    inputs = [draw.input(shape, low=0, high=5), draw.constant([draw.axis(len(shape))])]
    draw.node(inputs, [draw.output(dtype=dtype)], output_type=dtype.upper())


@case("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(draw):
    corners, centres = draw.choice((False, False), (True, False), (False, True))
    inputs = [draw.input(draw.shape(4, 9)), draw.constant(draw.shape(2, 24))]
    draw.node(inputs, align_corners=corners, half_pixel_centers=centres)


def _pair(draw, shared=False, **second_bounds):
    shape = draw.shape(4)
    first = draw.input(shape)
    quantization = draw.like(first) if shared else draw.quantization()
    return [first, draw.input(draw.broadcastable(shape), quantization, **second_bounds)]


@case("BITWISE_XOR", "LOGICAL_AND", "LOGICAL_OR", "MAXIMUM", "MINIMUM")
def binary(draw):
    draw.node(_pair(draw, shared=True))


@case("ATAN2")
def angle(draw):
    shape = draw.shape()
    draw.node([draw.input(shape), draw.input(shape)])


@case("POW", "RIGHT_SHIFT")
def power(draw):
    draw.node(_pair(draw, shared=True, low=0, high=4))


@case("SQUARED_DIFFERENCE")
def squared_difference(draw):
    draw.node(_pair(draw), [draw.output(draw.quantization(span=(20, 400)))])


@case("EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL")
def comparison(draw):
    draw.node(_pair(draw), [draw.output(dtype="bool")])


@case("DIV", "FLOOR_DIV", "FLOOR_MOD")
def division(draw):
    shape, scaled = draw.shape(4), draw.op == "DIV"
    quantizations = [draw.quantization(span=(2, 30)) if scaled else None for _ in range(3)]
    divisors = draw.values(draw.broadcastable(shape))
    zero = quantizations[1].zero_point if quantizations[1] else 0
    divisors[divisors == zero] = zero ^ 1
    inputs = [draw.input(shape, quantizations[0]), draw.constant(divisors, quantizations[1])]
    attrs = {"fused_activation_function": draw.choice(*ACTIVATIONS)} if scaled else {}
    draw.node(inputs, [draw.output(quantizations[2])], **attrs)


@case("ADD_N")
def add_all(draw):
    shape, shared = draw.shape(4), draw.quantization()
    draw.node([draw.input(shape, shared) for _ in range(draw.integer(2, 5))], [draw.output()])


@case("CUMSUM")
def running_sum(draw):
    shape = draw.shape()
    inputs = [draw.input(shape), draw.constant(draw.axis(len(shape)))]
    draw.node(inputs, [draw.output()], exclusive=draw.flag(), reverse=draw.flag())


@case("CONV_3D")
def convolution_3d(draw):
    filters = draw.shape(5, 3)
    source = draw.input([draw.integer(1, 2), *(length + 4 for length in draw.shape(3, 3)), filters[3]])
    attrs = {name.format(axis): draw.integer(1, 2) for name in ("stride_{}", "dilation_{}_factor") for axis in "dhw"}
    inputs = [source, draw.constant(draw.values(filters)), draw.constant(draw.values(filters[4:]))]
    draw.node(
        inputs, padding=draw.choice("SAME", "VALID"), fused_activation_function=draw.choice("NONE", "RELU"), **attrs
    )


@case("CONV_3D_TRANSPOSE")
def transposed_convolution_3d(draw):
    filters, shape, strides = draw.shape(5, 3), draw.shape(4, 3), draw.shape(3, 2)
    padding = draw.choice("SAME", "VALID")
    volume = np.multiply(shape[1:], strides) + (np.subtract(filters[:3], 1) if padding == "VALID" else 0)
    wanted, weights = draw.constant([shape[0], *volume, filters[3]]), draw.constant(draw.values(filters))
    inputs = [wanted, weights, draw.input([*shape, filters[4]]), draw.constant(draw.values(filters[3:4]))]
    attrs = {f"stride_{axis}": stride for axis, stride in zip("dhw", strides, strict=True)}
    draw.node(inputs, padding=padding, fused_activation_function=draw.choice("NONE", "RELU"), **attrs)


@case("RFFT2D")
def fourier_transform(draw):
    lengths = [2 ** draw.integer(0, 3), 2 ** draw.integer(1, 4)]
    draw.node([draw.input(draw.shape(3, 9)), draw.constant(lengths)], [draw.output(dtype="complex64")])


@case("COMPLEX_ABS", "IMAG", "REAL")
def complex_part(draw):
    draw.node([draw.input(draw.shape())], [draw.output(dtype="float32")])
