"""Activations, normalization and arithmetic between blobs."""

import math
from functools import partial, reduce

import numpy as np

from ruyi.engine.formats.caffe.context import LayerContext, translates
from ruyi.engine.formats.prototext import Message
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.arithmetic import affine, elementwise, per_channel, unary
from ruyi.engine.formats.translation.emitter import FLOAT, Operand, Value, require, require_support
from ruyi.engine.graph import format_shape

_PLAIN = {"AbsVal": "ABS", "HardSwish": "HARD_SWISH", "ReLU6": "RELU6", "Sigmoid": "LOGISTIC", "TanH": "TANH"}
_ELTWISE = {"PROD": "MUL", "SUM": "ADD", "MAX": "MAXIMUM"}


@translates(*_PLAIN)
def plain(layer: LayerContext) -> Value:
    return unary(layer.out, _PLAIN[layer.layer.type], layer.x)


@translates("Dropout")
def dropout(layer: LayerContext) -> Value:
    param = layer.param("dropout")
    kept = 1 - param.number("dropout_ratio", 0.5)
    # Fast R-CNN's fork can leave the scaling to test time.
    return layer.x if param.flag("scale_train", True) else affine(layer.out, layer.x, kept, 0)


@translates("ReLU")
def relu(layer: LayerContext) -> Value:
    return arithmetic.leaky_relu(layer.out, layer.x, layer.param("relu").number("negative_slope", 0))


@translates("RReLU")
def randomized_relu(layer: LayerContext) -> Value:
    param = layer.param("rrelu", "relu")
    mean = (param.number("lower", 1 / 8) + param.number("upper", 1 / 3)) / 2
    return arithmetic.leaky_relu(layer.out, layer.x, param.number("negative_slope", mean))


@translates("CReLU")
def concatenated_relu(layer: LayerContext) -> Value:
    param, out = layer.param("crelu", "relu"), layer.out
    both = layout.concatenate(out, [layer.x, affine(out, layer.x, -1, 0)], param.integer("concat_axis", 1))
    return arithmetic.leaky_relu(out, both, param.number("negative_slope", 0))


def _channels(layer: LayerContext) -> int:
    return layer.x.shape[1] if layer.x.ndim > 1 else 1


@translates("PReLU")
def prelu(layer: LayerContext) -> Value:
    param = layer.param("prelu")
    slopes = layer.blob([1 if param.flag("channel_shared") else _channels(layer)], param.message("filler"), 0.25)
    return arithmetic.prelu(layer.out, layer.x, per_channel(slopes, layer.x.ndim))


@translates("ELU")
def elu(layer: LayerContext) -> Value:
    return arithmetic.elu(layer.out, layer.x, layer.param("elu").number("alpha", 1))


@translates("BNLL")
def softplus(layer: LayerContext) -> Value:
    return arithmetic.softplus(layer.out, layer.x)


@translates("Mish")
def mish(layer: LayerContext) -> Value:
    return arithmetic.mish(layer.out, layer.x)


@translates("Swish")
def swish(layer: LayerContext) -> Value:
    return arithmetic.swish(layer.out, layer.x, layer.param("swish").number("beta", 1))


@translates("Clip")
def clip(layer: LayerContext) -> Value:
    param = layer.param("clip")
    return arithmetic.clip(layer.out, layer.x, param.number("min"), param.number("max"))


@translates("Threshold")
def threshold(layer: LayerContext) -> Value:
    above = elementwise(layer.out, "GREATER", layer.x, layer.param("threshold").number("threshold", 0), dtype=bool)
    return arithmetic.cast(layer.out, above, FLOAT)


def _log_of_base(param: Message) -> float:
    base = param.number("base", -1)
    require(base == -1 or (base > 0 and base != 1), f"its base of {base} must be -1, or positive and not 1")
    return 1 if base == -1 else math.log(base)


@translates("Power")
def power(layer: LayerContext) -> Value:
    param = layer.param("power")
    inner = affine(layer.out, layer.x, param.number("scale", 1), param.number("shift", 0))
    return arithmetic.power(layer.out, inner, param.number("power", 1))


@translates("Exp")
def exp(layer: LayerContext) -> Value:
    param = layer.param("exp")
    scale, shift = param.number("scale", 1) * _log_of_base(param), param.number("shift", 0) * _log_of_base(param)
    return unary(layer.out, "EXP", affine(layer.out, layer.x, scale, shift))


@translates("Log")
def log(layer: LayerContext) -> Value:
    param, out = layer.param("log"), layer.out
    inner = affine(out, layer.x, param.number("scale", 1), param.number("shift", 0))
    return affine(out, unary(out, "LOG", inner), 1 / _log_of_base(param), 0)


@translates("Softmax")
def softmax(layer: LayerContext) -> Value:
    return arithmetic.softmax(layer.out, layer.x, layer.axis(layer.param("softmax")))


@translates("Eltwise")
def eltwise(layer: LayerContext) -> Value:
    param, out, terms = layer.param("eltwise"), layer.out, [layer.x, *layer.bottoms[1:]]
    shapes = " and ".join(dict.fromkeys(format_shape(term.shape) for term in terms))
    require(all(term.shape == layer.x.shape for term in terms), f"its bottoms are {shapes} and must be alike")
    op, factors = _ELTWISE[param.choice("operation", _ELTWISE, "SUM")], param.numbers("coeff")
    param.flag("stable_prod_grad")
    require(len(factors) in {0, len(terms)}, f"it has {len(factors)} coeff values for {len(terms)} bottoms")
    if op == "ADD" and factors == [1, -1]:
        op = "SUB"
    elif op == "ADD" and factors:
        terms = [affine(out, term, factor, 0) for term, factor in zip(terms, factors, strict=True)]
    return reduce(partial(elementwise, out, op), terms[1:], terms[0])


@translates("Axpy")
def axpy(layer: LayerContext) -> Value:
    """SENet's a * x + y, with one `a` for each channel."""
    scaled = elementwise(layer.out, "MUL", layer.feature_map(1), layer.feature_map(0))
    return elementwise(layer.out, "ADD", scaled, layer.feature_map(2))


@translates("BatchNorm")
def batch_norm(layer: LayerContext) -> Value:
    param, x, channels = layer.param("batch_norm"), layer.x, _channels(layer)
    mean, variance, count = layer.blob([channels]), layer.blob([channels]), float(layer.blob([1])[0])
    epsilon = param.number("eps", 1e-5)
    if not param.flag("use_global_stats", True):
        return arithmetic.standardize(layer.out, x, [0, *range(2, x.ndim)], epsilon)
    if layer.lacks_weights:
        return arithmetic.scale_channels(layer.out, x, variance, mean)
    factor = 1 / count if count else 0
    scale = 1 / np.sqrt(variance.astype(np.float64) * factor + epsilon)
    return arithmetic.scale_channels(layer.out, x, scale, -mean.astype(np.float64) * factor * scale)


@translates("BN")
def segnet_batch_norm(layer: LayerContext) -> Value:
    param, x, channels = layer.param("bn"), layer.x, _channels(layer)
    gain, offset = layer.blob([channels]), layer.blob([channels])
    if len(layer.blobs) == 4:  # PSPNet's layer of the same name keeps its statistics too.
        mean, variance = layer.blob([channels]), layer.blob([channels])
        gain = gain / np.sqrt(variance + param.number("eps", 1e-5))
        offset = offset - mean * gain
    elif param.choice("bn_mode", ("LEARN", "INFERENCE"), "LEARN") == "LEARN":
        x = arithmetic.standardize(layer.out, x, [0, *range(2, x.ndim)], 1e-9)
    return arithmetic.scale_channels(layer.out, x, gain, offset)


def _aligned_operand(layer: LayerContext, param: Message, default: float) -> Operand:
    """The second bottom or the first blob, shaped to broadcast from the layer's axis."""
    x, axis, count = layer.x, layer.axis(param), param.integer("num_axes", 1)
    if len(layer.bottoms) == 1:
        require(-1 <= count <= x.ndim - axis, f"its num_axes of {count} does not fit {format_shape(x.shape)}")
        blob = layer.blob(
            x.shape[axis:] if count < 0 else x.shape[axis : axis + count], param.message("filler"), default
        )
        return blob.reshape(blob.shape + (1,) * (x.ndim - axis - blob.ndim))
    other = layer.bottom(1)
    fits = x.shape[axis : axis + other.ndim] == other.shape
    require(fits, f"{format_shape(other.shape)} does not match {format_shape(x.shape)} from axis {axis}")
    return layout.reshape(layer.out, other, (1,) * axis + other.shape + (1,) * (x.ndim - axis - other.ndim))


@translates("Scale")
def scale(layer: LayerContext) -> Value:
    param = layer.param("scale")
    factor = _aligned_operand(layer, param, 1)
    scaled = elementwise(layer.out, "MUL", layer.x, factor, role="scale")
    if not param.flag("bias_term"):
        return scaled
    return elementwise(layer.out, "ADD", scaled, layer.blob(factor.shape, param.message("bias_filler"), 0), role="bias")


@translates("Bias")
def bias(layer: LayerContext) -> Value:
    return elementwise(layer.out, "ADD", layer.x, _aligned_operand(layer, layer.param("bias"), 0), role="bias")


@translates("Normalize")
def normalize(layer: LayerContext) -> Value:
    param, x, out = layer.param("norm", "normalize"), layer.x, layer.out
    gain = layer.blob([1 if param.flag("channel_shared", True) else _channels(layer)], param.message("scale_filler"), 1)
    epsilon = param.number("eps", 1e-10)
    axes = range(1, x.ndim) if param.flag("across_spatial", True) else [1]
    # Not L2_NORMALIZATION, whose own guard against zero gives other results in trained SSDs' faint cells.
    squares = arithmetic.reduce(out, "SUM", arithmetic.power(out, x, 2), axes)
    unit = elementwise(out, "MUL", x, arithmetic.power(out, affine(out, squares, 1, epsilon), -0.5))
    return elementwise(out, "MUL", unit, per_channel(gain, x.ndim), role="scale")


@translates("MVN")
def mean_variance(layer: LayerContext) -> Value:
    param = layer.param("mvn")
    axes, epsilon = range(1 if param.flag("across_channels") else 2, layer.x.ndim), param.number("eps", 1e-9)
    if not param.flag("normalize_variance", True):
        return arithmetic.centred(layer.out, layer.x, axes)
    return arithmetic.standardize(layer.out, layer.x, axes, epsilon, outside_root=True)


@translates("Reduction")
def reduction(layer: LayerContext) -> Value:
    param, x, out = layer.param("reduction"), layer.x, layer.out
    operation = param.choice("operation", ("0", "SUM", "ASUM", "SUMSQ", "MEAN"), "SUM")
    if operation in {"ASUM", "SUMSQ"}:
        x = unary(out, "ABS", x) if operation == "ASUM" else arithmetic.power(out, x, 2)
    total = arithmetic.reduce(
        out, "MEAN" if operation == "MEAN" else "SUM", x, range(layer.axis(param, 0), x.ndim), False
    )
    return affine(out, total, param.number("coeff", 1), 0)


@translates("ArgMax")
def arg_max(layer: LayerContext) -> Value:
    param, x, out = layer.param("argmax"), layer.x, layer.out
    count, with_values = param.integer("top_k", 1), param.flag("out_max_val")
    require_support(x.ndim > 1 or "axis" in param, "a blob of one axis")
    if "axis" in param:
        axis = layer.axis(param)
    else:
        x, axis = layout.reshape(out, x, (x.shape[0], 1, -1, *[1] * (x.ndim - 3))), 2
    if count == 1 and not with_values:
        return arithmetic.cast(out, arithmetic.arg_extreme(out, "ARG_MAX", x, axis, np.int32), FLOAT)
    values, indices = arithmetic.top_k(out, x, axis, count)
    if with_values and "axis" in param:
        return values
    indices = arithmetic.cast(out, indices, FLOAT)
    return layout.concatenate(out, [indices, values], 1) if with_values else indices
