"""Convolution, pooling and resizing of N x C x H x W feature maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.emitter import CHANNELS_LAST, Emitter, Value, checked_shape, integers, require
from ruyi.engine.graph import Array, format_shape
from ruyi.engine.graph.windows import sliding_window


@dataclass(frozen=True)
class Geometry:
    """Each sequence is (rows, columns)."""

    size: Sequence[int]
    strides: Sequence[int] = (1, 1)
    before: Sequence[int] = (0, 0)
    after: Sequence[int] = (0, 0)
    dilations: Sequence[int] = (1, 1)

    def __post_init__(self) -> None:
        positive = (*self.size, *self.strides, *self.dilations)
        require(min(positive) > 0, "its kernel, stride and dilation must be positive")
        require(min(*self.before, *self.after) >= 0, "its padding cannot be negative")
        require(max(*positive, *self.before, *self.after) < 2**24, "its kernel, stride or padding is far too large")

    def span(self, axis: int) -> int:
        return (self.size[axis] - 1) * self.dilations[axis] + 1

    def positions(self, plane: Sequence[int], round_up: bool = False) -> list[int]:
        """How many windows fit the padded plane."""
        room = [plane[axis] + self.before[axis] + self.after[axis] - self.span(axis) for axis in (0, 1)]
        counts = [(room[a] + round_up * (self.strides[a] - 1)) // self.strides[a] + 1 for a in (0, 1)]
        require(min(counts) > 0, f"its {self.span(0)}x{self.span(1)} window does not fit {format_shape(plane)}")
        return counts

    def stride_attrs(self) -> dict[str, Any]:
        return {"stride_h": self.strides[0], "stride_w": self.strides[1]}

    def dilation_attrs(self) -> dict[str, Any]:
        return {"dilation_h_factor": self.dilations[0], "dilation_w_factor": self.dilations[1]}

    def pads(self, plane: Sequence[int], output: Sequence[int]) -> tuple[int, ...]:
        """(top, left, bottom, right) that give exactly this output."""
        reach = [(output[a] - 1) * self.strides[a] + self.span(a) - self.before[a] for a in (0, 1)]
        return *self.before, *(max(reach[axis] - plane[axis], 0) for axis in (0, 1))

    def padding_attrs(self, plane: Sequence[int], output: Sequence[int]) -> dict[str, Any]:
        """TFLite's own words where they mean the same."""
        pads = self.pads(plane, output)
        if not any(pads):
            return {"padding": "VALID"}
        attrs = self.stride_attrs() | self.dilation_attrs()
        same = sliding_window(attrs, (plane[0], plane[1]), (self.size[0], self.size[1]))
        if same.before == tuple(self.before) and same.output == tuple(output):
            return {"padding": "SAME"}
        return {"padding": "EXPLICIT", "pads": pads}


def convolve(out: Emitter, x: Value, weights: Array, bias: Array | None, geometry: Geometry, groups: int) -> Value:
    """Weights are outputs x inputs/groups x rows x columns."""
    x = layout.feature_map(out, x)
    batch, channels, *plane = x.shape
    filters, depth = weights.shape[:2]
    fits = groups > 0 and depth * groups == channels and filters % groups == 0 and weights.size
    require(fits, f"its {format_shape(weights.shape)} weights in {groups} groups do not fit {channels} channels")
    output = geometry.positions(plane)
    attrs = geometry.padding_attrs(plane, output) | geometry.stride_attrs() | geometry.dilation_attrs()
    op, order = "CONV_2D", CHANNELS_LAST
    if groups == channels > 1:
        op, order = "DEPTHWISE_CONV_2D", (1, 2, 3, 0)
        attrs["depth_multiplier"] = filters // channels
    inputs = [x, out.weights(weights, "weights", order), arithmetic.optional_bias(out, bias, filters)]
    return out.emit(op, inputs, x, (batch, filters, *output), **attrs)


def deconvolve(
    out: Emitter,
    x: Value,
    weights: Array,
    bias: Array | None,
    geometry: Geometry,
    groups: int,
    extra: Sequence[int] = (0, 0),
) -> Value:
    """Weights are inputs x outputs/groups x rows x columns. Padding crops the result, and `extra` lengthens it."""
    x = layout.feature_map(out, x)
    batch, channels, *plane = x.shape
    fits = groups > 0 and weights.shape[0] == channels and channels % groups == 0 and weights.size
    require(fits, f"its {format_shape(weights.shape)} weights in {groups} groups do not fit {channels} channels")
    filters = weights.shape[1] * groups
    grouped = weights.reshape(groups, channels // groups, *weights.shape[1:]).swapaxes(1, 2)
    kernel = out.weights(grouped.reshape(filters, channels // groups, *weights.shape[2:]), "weights", CHANNELS_LAST)
    full = [(plane[axis] - 1) * geometry.strides[axis] + geometry.span(axis) for axis in (0, 1)]
    output = [full[axis] - geometry.before[axis] - geometry.after[axis] + extra[axis] for axis in (0, 1)]
    require(min(output) > 0, "its padding leaves nothing of its result")
    shape = checked_shape((batch, filters, *output))
    attrs: dict[str, Any] = {"padding": "EXPLICIT", "pads": (*geometry.before, *geometry.after)}
    if output == full and not any(geometry.before):
        attrs = {"padding": "VALID"}
    elif all(
        output[a] == plane[a] * geometry.strides[a] and geometry.before[a] == max(full[a] - output[a], 0) // 2
        for a in (0, 1)
    ):
        attrs = {"padding": "SAME"}
    attrs |= geometry.stride_attrs() | (geometry.dilation_attrs() if max(geometry.dilations) > 1 else {})
    inputs = (integers(x.stored(shape)), kernel, x, arithmetic.optional_bias(out, bias, filters))
    return out.emit("TRANSPOSE_CONV", inputs, x, shape, **attrs)


def _pool_attrs(geometry: Geometry, plane: Sequence[int], output: Sequence[int]) -> dict[str, Any]:
    size = {"filter_height": geometry.size[0], "filter_width": geometry.size[1]}
    return geometry.padding_attrs(plane, output) | geometry.stride_attrs() | size


def pool(
    out: Emitter, op: str, x: Value, geometry: Geometry, output: Sequence[int], count_padding: bool = False
) -> Value:
    """With `count_padding` an average divides by the padding too, but never by what rounding up adds to it."""
    x = layout.feature_map(out, x)
    attrs = _pool_attrs(geometry, x.shape[2:], output)
    pads = geometry.pads(x.shape[2:], output)
    counted = tuple(map(min, pads, (*geometry.before, *geometry.after)))
    if count_padding and any(counted):
        attrs |= {"padding": "EXPLICIT", "pads": pads, "counted_pads": counted}
    return out.emit(op, [x], x, (*x.shape[:2], *output), **attrs)


def pool_with_mask(out: Emitter, x: Value, geometry: Geometry, output: Sequence[int]) -> list[Value]:
    """Each window's largest value, and its place within its plane."""
    x = layout.feature_map(out, x)
    results = [out.result((*x.shape[:2], *output), x.order) for _ in range(2)]
    out.connect("MAX_POOL_WITH_MASK", [x], results, **_pool_attrs(geometry, x.shape[2:], output))
    return results


def resize(
    out: Emitter, op: str, x: Value, size: Sequence[int], align_corners: bool = False, half_pixel: bool = False
) -> Value:
    x = layout.feature_map(out, x)
    require(min(size) > 0, f"it cannot resize to {format_shape(size)}")
    shape = checked_shape((*x.shape[:2], *size))
    return out.emit(op, [x, integers(size)], x, shape, align_corners=align_corners, half_pixel_centers=half_pixel)


def local_response(out: Emitter, x: Value, size: int, alpha: float, beta: float, bias: float) -> Value:
    """x / (bias + alpha * the mean square over `size` channels) ** beta."""
    x = layout.feature_map(out, x)
    require(size > 0 and size % 2, f"its window of {size} channels must be odd")
    attrs = {"radius": size // 2, "bias": bias, "alpha": float(np.float32(alpha / size)), "beta": beta}
    return arithmetic.unary(out, "LOCAL_RESPONSE_NORMALIZATION", x, **attrs)
