"""Convolution over depth, height and width, in float."""

import numpy as np

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.ops.activation import float_range
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import common_type, require_types
from ruyi.engine.ops.resolver import op


@op("CONV_3D")
def convolution_3d(context: OpContext) -> Kernel:
    """Its weights are depth x height x width x inputs x outputs."""
    require_types(context, common_type(context, 0, 1) == np.float32)
    attrs, shape, filters = context.attrs, context.input(0, 5).shape, context.input(1, 5).shape
    require(filters[3] == shape[4], f"weights of {format_shape(filters)} do not fit {format_shape(shape)}")
    given_bias = context.optional(2)
    require(given_bias is None or given_bias.shape == filters[4:], "it needs one bias for each output channel")
    along_depth = {"stride_h": attrs.get("stride_d", 1), "dilation_h_factor": attrs.get("dilation_d_factor", 1)}
    deep = sliding_window({**along_depth, "padding": attrs.get("padding", "SAME")}, (shape[1], 1), (filters[0], 1))
    flat = context.window((shape[2], shape[3]), (filters[1], filters[2]))
    strides, dilations = (deep.strides[0], *flat.strides), (deep.dilations[0], *flat.dilations)
    margins = [(0, 0), (deep.before[0], deep.after[0]), *zip(flat.before, flat.after, strict=True), (0, 0)]
    volume, bounds = (deep.output[0], *flat.output), float_range(attrs)
    require_shape([length + sum(margin) for length, margin in zip(shape, margins, strict=True)])
    require_shape([shape[0], *volume, filters[4]])

    def kernel(values: Array, weights: Array, bias: Array | None = None) -> Array:
        padded, result = np.pad(values, margins), np.zeros((shape[0], *volume, filters[4]), np.float32)
        for tap in np.ndindex(filters[:3]):
            front, top, left = (place * dilation for place, dilation in zip(tap, dilations, strict=True))
            seen = padded[:, front :: strides[0], top :: strides[1], left :: strides[2]]
            result += np.tensordot(seen[:, : volume[0], : volume[1], : volume[2]], weights[tap], 1)
        return (result if bias is None else result + bias).clip(*bounds)

    return kernel
