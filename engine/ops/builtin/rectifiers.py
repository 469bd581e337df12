"""ReLU and its relatives."""

import math

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.traits import CLAMPS
from ruyi.engine.kernels import fixed_point
from ruyi.engine.kernels.rounding import quantize_multiplier, rescale, round_half_away, rounding_shift_right
from ruyi.engine.kernels.tables import as_in_c, saturate, tabulated
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import affine, broadcast_shape, float_or_quantized, require_types
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import in_steps, real_function


@op(*CLAMPS)
def relu(context: OpContext) -> Kernel:
    low, high = CLAMPS[context.node.op]
    if not float_or_quantized(context, 0):
        return (lambda values: np.maximum(values, low)) if high == math.inf else lambda values: values.clip(low, high)
    (scale, zero_point), (output_scale, _) = affine(context.input(0)), affine(context.output)
    dtype = context.output.dtype
    if context.node.op == "RELU6" and context.profile.micro and dtype.kind == "i":
        # TFLite Micro only clamps, and ignores the output's scale and zero point.
        six = zero_point + round_half_away(6 / scale)
        return tabulated(dtype, lambda codes: saturate(np.clip(codes, zero_point, six), dtype))
    lowest, highest = round_half_away(np.array([low, high], np.float32) / output_scale)
    return in_steps(context, lambda steps: np.clip(rescale(steps, np.float64(scale) / output_scale), lowest, highest))


@op("LEAKY_RELU")
def leaky_relu(context: OpContext) -> Kernel:
    alpha = float(context.attrs.get("alpha", 0.2))
    if not float_or_quantized(context, 0):
        if 0 < alpha <= 1:
            return lambda values: np.maximum(values, values * alpha)
        return lambda values: np.where(values > 0, values, values * alpha)
    scale, output_scale = affine(context.input(0))[0], affine(context.output)[0]
    above, below = float(scale) / float(output_scale), float(scale) * alpha / float(output_scale)
    return in_steps(context, lambda steps: np.where(steps >= 0, rescale(steps, above), rescale(steps, below)))


@op("PRELU")
def parametric_relu(context: OpContext) -> Kernel:
    source, slopes, output = context.input(0), context.input(1), context.output
    broadcast_shape(source.shape, slopes.shape)
    if not float_or_quantized(context, 0):
        return lambda values, alpha: np.maximum(values, 0) + np.minimum(values, 0) * alpha
    (scale, zero_point), (alpha_scale, alpha_zero_point) = affine(source), affine(slopes)
    output_scale, output_zero_point = affine(output)
    above, below = np.float64(scale) / output_scale, np.float64(scale) * alpha_scale / output_scale

    def kernel(codes: Array, alpha: Array) -> Array:
        steps = codes.astype(np.int64) - zero_point
        sloped = rescale(steps * (alpha.astype(np.int64) - alpha_zero_point), below)
        return saturate(np.where(steps >= 0, rescale(steps, above), sloped) + output_zero_point, output.dtype)

    return kernel


@op("HARD_SWISH")
def hard_swish(context: OpContext) -> Kernel:
    if not float_or_quantized(context, 0):
        return lambda values: values * (values + 3).clip(0, 6) / 6
    require_types(context, context.output.dtype.itemsize == 1)
    fine_scale = affine(context.input(0))[0] / 128
    multiplier, shift = _int16_multiplier(fine_scale / affine(context.output)[0])
    gate_multiplier, gate_shift = _int16_multiplier(fine_scale / np.float32(3 / 32768))

    def in_int16(steps: Array) -> Array:
        # The gate is x / 3 in Q0.15, which saturates to [-1, 1] and is then moved to [0, 1].
        gate = fixed_point.shift_left(steps * 128, min(max(gate_shift - 1, 0), 16), 16)
        gate = fixed_point.multiply(gate, gate_multiplier, 16)
        gate = fixed_point.shift_left(gate, 1, 16) if gate_shift > 0 else rounding_shift_right(gate, -gate_shift)
        product = ((gate + 32768) >> 1) * fixed_point.multiply(steps * 128, multiplier, 16)
        truncated = np.sign(product) * (np.abs(product) >> 15)
        return rounding_shift_right(truncated << min(max(shift, 0), 16), max(-shift, 0))

    return in_steps(context, in_int16)


def _int16_multiplier(real: np.float32) -> tuple[int, int]:
    multiplier, shift = quantize_multiplier(float(real))
    return min((multiplier + 2**15) >> 16, 2**15 - 1), shift


@op("ELU")
def elu(context: OpContext) -> Kernel:
    return real_function(context, lambda values: np.where(values < 0, np.expm1(values), values))


@op("GELU")
def gelu(context: OpContext) -> Kernel:
    function = _approximate_gelu if context.attrs.get("approximate") else _exact_gelu
    return real_function(context, function, function)


def _approximate_gelu(values: Array) -> Array:
    cubes = as_in_c(lambda x: x * x * x)(values)
    return np.asarray(0.5 * values * (1 + as_in_c(np.tanh)(math.sqrt(2 / math.pi) * (values + 0.044715 * cubes))))


def _exact_gelu(values: Array) -> Array:
    # NumPy has no error function.
    tails = np.fromiter(map(math.erfc, (values * -math.sqrt(0.5)).flat), values.dtype, values.size)
    return np.asarray(0.5 * values * tails.reshape(values.shape))
