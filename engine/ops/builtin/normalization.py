"""Ops that scale values by the size of their neighbours along the last axis."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.fixed_point import inverse_sqrt
from ruyi.engine.kernels.rounding import scale_double
from ruyi.engine.kernels.tables import saturate
from ruyi.engine.ops.context import Kernel, OpContext, require
from ruyi.engine.ops.operands import affine, float_or_quantized, require_types
from ruyi.engine.ops.registry import op

_SHORTEST_LENGTH = 1e-6


@op("L2_NORMALIZATION")
def l2_normalization(context: OpContext) -> Kernel:
    """A quantized output has steps of 1/128 around the middle code, whatever the file says."""
    require(context.input(0).shape, "its input cannot be a scalar")
    require(context.attrs.get("fused_activation_function", "NONE") == "NONE", "it cannot have a fused activation")
    if not float_or_quantized(context, 0):
        return lambda values: values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), _SHORTEST_LENGTH)
    dtype, zero_point = context.output.dtype, affine(context.input(0))[1]
    require_types(context, dtype.itemsize == 1)

    def kernel(codes: Array) -> Array:
        steps = codes.astype(np.int64) - zero_point
        multiplier, shift = inverse_sqrt(np.square(steps).sum(-1, keepdims=True))
        if dtype == np.uint8:
            return saturate(scale_double(128 * steps, multiplier, shift) + 128, dtype)
        return saturate(scale_double(steps, multiplier, shift + 7), dtype)

    return kernel


@op("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(context: OpContext) -> Kernel:
    require_types(context, not float_or_quantized(context, 0))
    attrs, depth = context.attrs, context.input(0, 4).shape[-1]
    radius, bias, alpha, beta = (
        attrs.get("radius", 5),
        attrs.get("bias", 1),
        attrs.get("alpha", 1),
        attrs.get("beta", 0.5),
    )
    require(radius >= 0, f"its radius {radius} must not be negative")

    def kernel(values: Array) -> Array:
        squares = np.square(values)
        sums = squares.copy()
        for distance in range(1, min(radius + 1, depth)):
            sums[..., distance:] += squares[..., :-distance]
            sums[..., :-distance] += squares[..., distance:]
        return np.asarray(values * (float(bias) + float(alpha) * sums) ** -float(beta))

    return kernel
