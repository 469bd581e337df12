"""LOGISTIC and TANH."""

import math

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import fixed_point, sigmoid
from ruyi.engine.kernels.rounding import quantize_multiplier, rounding_shift_right, scale_double
from ruyi.engine.kernels.tables import as_in_c, saturate, tabulated
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import affine, float_or_quantized
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import real_function


@op("LOGISTIC", "TANH")
def squash(context: OpContext) -> Kernel:
    is_tanh = context.node.op == "TANH"
    if float_or_quantized(context, 0):
        if context.output.dtype == np.int16:
            return _int16(context, is_tanh)
        if context.output.dtype == np.int8 and context.profile.micro:
            return _micro_int8(context, is_tanh)
    if is_tanh:
        return real_function(context, np.tanh)
    return real_function(context, sigmoid.logistic, lambda values: 1 / (1 + as_in_c(np.exp)(-values)))


def _micro_int8(context: OpContext, is_tanh: bool) -> Kernel:
    """Through Q4.27. The output's scale is taken to be 1/128 or 1/256, whatever the file says."""
    scale, zero_point = affine(context.input(0))
    multiplier, shift = quantize_multiplier(float(scale) * 2**27)
    radius = math.floor(15 * 2.0 ** (27 - shift))

    def from_codes(codes: Array) -> Array:
        steps = codes - zero_point
        fixed = scale_double(steps, multiplier, shift)
        if is_tanh:
            result = rounding_shift_right(fixed_point.tanh(fixed, 4), 24)
        else:
            result = rounding_shift_right(fixed_point.logistic(fixed, 4), 23) - 128
        return saturate(np.select([steps <= -radius, steps >= radius], [-128, 127], result), context.output.dtype)

    return tabulated(context.output.dtype, from_codes)


def _int16(context: OpContext, is_tanh: bool) -> Kernel:
    """The zero points are taken to be 0, and the output's scale 1/32768."""
    scale = float(affine(context.input(0))[0])
    exponent = math.log2(scale) + 12
    if abs(exponent - round(exponent)) < 1e-3 and round(exponent) in ({0, 1} if is_tanh else {0}):
        multiplier, shift = 3 << round(exponent), 0
    else:
        real, shift = scale * 4096 * 3, 0
        while real <= 32767 / 2 and shift <= 30:
            real, shift = real * 2, shift + 1
        multiplier = min(int(real), 2**31)
    function = sigmoid.tanh_int16 if is_tanh else sigmoid.logistic_int16
    return lambda codes: function((codes.astype(np.int64) * multiplier + (1 << shift >> 1)) >> shift).astype(np.int16)
