"""Mathematical functions of one tensor."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels import fixed_point
from ruyi.engine.kernels.rounding import quantize_multiplier, rescale, scale_double
from ruyi.engine.kernels.tables import Unary
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.operands import affine, common_type, float_or_quantized, is_quantized, require_types
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.unary import in_steps, real_function, through_float

_FLOAT: dict[str, Unary] = {
    "CEIL": np.ceil,
    "COS": np.cos,
    "FLOOR": np.floor,
    "ROUND": np.rint,
    "SIN": np.sin,
}
_ANY_NUMBER: dict[str, Unary] = {"SIGN": np.sign, "SQUARE": np.square}


@op("EXP")
def exp(context: OpContext) -> Kernel:
    return real_function(context, np.exp)


@op("LOG")
def log(context: OpContext) -> Kernel:
    if not float_or_quantized(context, 0):
        return np.log
    scale, zero_point = affine(context.output)
    lowest = (np.iinfo(context.output.dtype).min - zero_point) * scale
    return real_function(context, lambda values: np.where(values <= 0, lowest, np.log(values)))


@op("SQRT")
def square_root(context: OpContext) -> Kernel:
    """LiteRT truncates a quantized root, and stops at a value below zero, which here gives zero."""
    if not float_or_quantized(context, 0):
        return np.sqrt
    scale, output_scale = affine(context.input(0))[0], affine(context.output)[0]
    return in_steps(context, lambda steps: np.trunc(np.sqrt(steps.clip(0).astype(np.float32) * scale) / output_scale))


@op(*_FLOAT)
def float_function(context: OpContext) -> Kernel:
    function = _FLOAT[context.node.op]
    return through_float(context, function) if float_or_quantized(context, 0) else function


@op(*_ANY_NUMBER)
def number_function(context: OpContext) -> Kernel:
    require_types(context, common_type(context, 0).kind in "fiu")
    function = _ANY_NUMBER[context.node.op]
    return through_float(context, function) if is_quantized(context.input(0)) else function


@op("NEG")
def negate(context: OpContext) -> Kernel:
    """LiteRT negates the stored values, whatever the quantization."""
    require_types(context, common_type(context, 0).kind in "fi")
    return np.negative


@op("ABS")
def absolute(context: OpContext) -> Kernel:
    require_types(context, common_type(context, 0).kind in "fiu")
    if not is_quantized(context.input(0)):
        return np.abs
    ratio = np.float64(affine(context.input(0))[0]) / affine(context.output)[0]
    return in_steps(context, lambda steps: rescale(np.abs(steps), ratio))


@op("RSQRT")
def inverse_square_root(context: OpContext) -> Kernel:
    """The runtimes stop at a quantized value below zero. Here it gives the highest code, as zero does."""
    if not float_or_quantized(context, 0):
        return lambda values: 1 / np.sqrt(values)
    scale, output_scale = affine(context.input(0))[0], affine(context.output)[0]
    if context.output.dtype == np.int16 and not context.profile.micro:

        def sampled(values: Array) -> Array:
            return np.where(values <= 0, 32767 * output_scale, 1 / np.sqrt(values))

        return real_function(context, sampled, sampled)
    multiplier, shift = quantize_multiplier(1 / (np.sqrt(float(scale)) * float(output_scale)))

    def in_fixed_point(steps: Array) -> Array:
        root, root_shift = fixed_point.inverse_sqrt(steps)
        return np.where(steps > 0, scale_double(scale_double(1, root, root_shift + 20), multiplier, shift - 20), 2**16)

    return in_steps(context, in_fixed_point)


@op("LOGICAL_NOT")
def logical_not(context: OpContext) -> Kernel:
    require_types(context, common_type(context, 0) == np.bool_)
    return np.logical_not
