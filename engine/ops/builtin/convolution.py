"""Convolutions: plain, grouped, depthwise and transposed."""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Shape, Tensor, format_shape
from ruyi.engine.graph.windows import Window, window_steps
from ruyi.engine.kernels.rounding import Rounding
from ruyi.engine.ops.context import Kernel, OpContext, OpError, Planned, require
from ruyi.engine.ops.registry import op
from ruyi.engine.ops.weighted import Weighted, has_wide_accumulator, prepare_weighted, rebound

_MEDIAPIPE_OPTIONS = struct.Struct("<3i")
_MEDIAPIPE_SAME = 1


@op("CONV_2D")
def conv_2d(ctx: OpContext) -> Kernel:
    source, weights, bias = ctx.input(0, rank=4), ctx.input(1, rank=4), ctx.optional(2)
    _check_groups(source, weights)
    window = ctx.window(_plane(source), _plane(weights))
    # LiteRT quantizes a float input symmetrically only for ungrouped weights whose scales are all one number.
    varied = weights.quantization is not None and bool(np.ptp(weights.quantization.scales))
    asymmetric = varied or source.shape[3] != weights.shape[3]
    layer = Weighted(
        source, weights, bias, source.shape, window, _rule(ctx, source, weights, bias), asymmetric=asymmetric
    )
    return prepare_weighted(ctx, layer)


@op("DEPTHWISE_CONV_2D")
def depthwise_conv_2d(ctx: OpContext) -> Kernel:
    source, weights, bias = ctx.input(0, rank=4), ctx.input(1, rank=4), ctx.optional(2)
    # The shapes decide the multiplier, as in LiteRT: converters have written wrong `depth_multiplier`s.
    require(
        weights.shape[0] == 1 and source.shape[3] and weights.shape[3] % source.shape[3] == 0,
        f"its {format_shape(weights.shape)} weights do not fit an input of {source.shape[3]} channels",
    )
    window = ctx.window(_plane(source), _plane(weights))
    rule = _rule(ctx, source, weights, bias)
    if rule is Rounding.DOUBLE_UP and weights.dtype == np.uint8:
        rule = Rounding.DOUBLE
    leftover = _leftover(rule, weights.shape[3])
    layer = Weighted(source, weights, bias, source.shape, window, rule, channel_axis=3, leftover=leftover)
    return prepare_weighted(ctx, layer)


@op("TRANSPOSE_CONV")
def transpose_conv(ctx: OpContext) -> Kernel:
    wanted, weights, source, bias = ctx.input(0), ctx.input(1, rank=4), ctx.input(2, rank=4), ctx.optional(3)
    require(wanted.shape == (4,) and wanted.dtype.kind == "i", "its output shape must be four integers")
    _check_groups(source, weights)

    @lru_cache(maxsize=1)
    def prepared(shape: Shape) -> Planned:
        require(
            shape[3] == weights.shape[0] and min(shape[1:3]) > 0,
            f"its output shape {format_shape(shape)} does not fit its {format_shape(weights.shape)} weights",
        )
        plane = shape[1], shape[2]
        window = _spreading_window(ctx.attrs, _plane(weights), _cropped(ctx, plane, _plane(weights)), plane)
        rule = _rule(ctx, source, weights, bias)
        leaves_gaps = any(size < stride for size, stride in zip(window.size, window.strides, strict=True))
        if rule is Rounding.F32 and leaves_gaps and ctx.attrs.get("padding", "SAME") == "SAME":
            rule = ctx.profile.fallback
        leftover = 0 if weights.dtype == np.uint8 else _leftover(rule, shape[3])
        layer = Weighted(source, weights, bias, source.shape, window, rule, transposed=True, leftover=leftover)
        return prepare_weighted(ctx, layer)

    def kernel(shape: Array, filters: Array, image: Array, bias: Array | None = None) -> Array | Sequence[Array]:
        return prepared(tuple(shape.tolist()))(image, filters, bias)

    if wanted.data is None:
        return kernel
    known = prepared(shape := tuple(wanted.data.tolist()))
    return Planned(kernel, lambda: rebound(known, 2, source.shape, (source.shape[0], *shape[1:])))


@op("Convolution2DTransposeBias")
def mediapipe_transpose_conv(ctx: OpContext) -> Kernel:
    """MediaPipe's op. Its options are a C struct, and it works out its own output size."""
    source, weights, bias = ctx.input(0, rank=4), ctx.input(1, rank=4), ctx.optional(2)
    options = ctx.node.custom_options or b""
    require(len(options) >= _MEDIAPIPE_OPTIONS.size, "its options do not hold a padding and two strides")
    padding, stride_w, stride_h = _MEDIAPIPE_OPTIONS.unpack_from(options)
    require(min(stride_h, stride_w) > 0, "its strides must be positive")
    _check_groups(source, weights)
    crops, plane = [], []
    for length, size, stride in zip(_plane(source), _plane(weights), (stride_h, stride_w), strict=True):
        excess = max(0, size - (length - 1) % stride - 1) if padding == _MEDIAPIPE_SAME else 0
        crops.append(excess // 2)
        plane.append(stride * (length - 1) + size - excess)
    strides = {"stride_h": stride_h, "stride_w": stride_w}
    window = _spreading_window(strides, _plane(weights), (crops[0], crops[1]), (plane[0], plane[1]))
    layer = Weighted(source, weights, bias, source.shape, window, _rule(ctx, source, weights, bias), transposed=True)
    return prepare_weighted(ctx, layer)


def _plane(tensor: Tensor) -> tuple[int, int]:
    return tensor.shape[1], tensor.shape[2]


def _rule(ctx: OpContext, source: Tensor, weights: Tensor, bias: Tensor | None) -> Rounding:
    if has_wide_accumulator(source, bias):
        return Rounding.Q15
    return ctx.profile.fallback if source.dtype == np.int16 or weights.storage == "INT4" else ctx.profile.convolution


def _leftover(rule: Rounding, channels: int) -> int:
    """LiteRT's optimized depthwise and transposed kernels round eight channels at a time, and the rest one by one."""
    return channels % 8 if rule is Rounding.DOUBLE_UP else 0


def _check_groups(source: Tensor, weights: Tensor) -> None:
    channels, depth = source.shape[3], weights.shape[3]
    require(
        channels and depth and channels % depth == 0 and weights.shape[0] % (channels // depth) == 0,
        f"its {format_shape(weights.shape)} weights do not fit an input of {channels} channels",
    )


def _cropped(ctx: OpContext, plane: tuple[int, int], size: tuple[int, int]) -> tuple[int, int]:
    """What a transposed convolution cuts off the top and left: the padding of the convolution that it undoes."""
    padding, pads = ctx.attrs.get("padding", "SAME"), ctx.attrs.get("pads", ())
    if padding == "VALID":
        return 0, 0
    if padding == "EXPLICIT" and len(pads) == 4 and min(pads[:2]) >= 0:
        return int(pads[0]), int(pads[1])
    return ctx.window(plane, size).before


def _spreading_window(
    attrs: Mapping[str, Any], size: tuple[int, int], crops: tuple[int, int], plane: tuple[int, int]
) -> Window:
    try:
        strides, dilations = window_steps(attrs, size)
    except ValueError as error:
        raise OpError(str(error)) from None
    return Window(size, strides, dilations, crops, (0, 0), plane)
