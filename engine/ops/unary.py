"""Building the kernel of an op that maps each value on its own."""

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.kernels.rounding import round_half_away
from ruyi.engine.kernels.tables import Unary, as_in_c, interpolate, interpolation_table, saturate, tabulated
from ruyi.engine.ops.context import OpContext
from ruyi.engine.ops.operands import affine, float_or_quantized, is_quantized


def in_steps(context: OpContext, function: Unary) -> Unary:
    """`function` maps steps from the input's zero point to steps from the output's."""
    source, output = context.input(0), context.output
    zero_point, output_zero_point = affine(source)[1], affine(output)[1]
    return tabulated(
        source.dtype, lambda codes: saturate(function(codes - zero_point) + output_zero_point, output.dtype)
    )


def through_float(context: OpContext, function: Unary) -> Unary:
    """Dequantize, apply and quantize, as the runtimes do to fill their 8-bit tables."""
    scale, gain = affine(context.input(0))[0], 1 / affine(context.output)[0]
    return in_steps(context, lambda steps: round_half_away(function(steps.astype(np.float32) * scale) * gain))


def real_function(context: OpContext, function: Unary, for_tables: Unary | None = None) -> Unary:
    """The function itself in float, a full table for 8 bits, and an interpolated one for 16.

    A last bit can move a table's entry, so a function of several steps needs `for_tables` to round as C does.
    """
    for_tables = for_tables or as_in_c(function)
    if not float_or_quantized(context, 0):
        return function
    if context.output.dtype.itemsize == 1:
        return through_float(context, for_tables)
    table = interpolation_table(for_tables, affine(context.input(0)), affine(context.output), np.float32)

    def kernel(codes: Array) -> Array:
        return interpolate(table, codes.astype(np.int64)).astype(np.int16)

    return kernel


def rescaling(source: Tensor, output: Tensor) -> Unary | None:
    """How an op that only picks values gives them the output's scale; None where they have it.

    LiteRT joins uint8 tensors this way. The runtimes refuse the other cases.
    """
    if not (is_quantized(source) and is_quantized(output)) or affine(source) == affine(output):
        return None
    (scale, zero_point), (output_scale, output_zero_point) = affine(source), affine(output)
    ratio = scale * (1 / output_scale)

    def rescale(codes: Array) -> Array:
        steps = codes.astype(np.float32) * ratio - zero_point * ratio
        return saturate(round_half_away(steps) + output_zero_point, output.dtype)

    return tabulated(source.dtype, rescale)
