"""Convolution and pooling in the forms that the tuned ops lack: any number of axes, dilation, computed weights."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require, require_shape

Numbers = tuple[int, ...]


@dataclass(frozen=True)
class _Axis:
    length: int
    size: int
    stride: int
    dilation: int
    before: int
    after: int
    count: int
    """Of windows."""

    @property
    def beyond(self) -> int:
        """What rounding the count up adds to the padding."""
        reach = (self.count - 1) * self.stride + (self.size - 1) * self.dilation + 1
        return max(reach - self.before - self.length - self.after, 0)


def _axes(
    plane: Shape, size: Numbers, strides: Numbers, dilations: Numbers, pads: Numbers, auto_pad: str, ceil_mode: int = 0
) -> list[_Axis]:
    rank, axes = len(plane), []
    pads = pads if pads and auto_pad in {"", "NOTSET"} else (0,) * 2 * rank
    settings = zip(plane, size, strides or (1,) * rank, dilations or (1,) * rank, pads[:rank], pads[rank:], strict=True)
    for length, taps, stride, dilation, before, after in settings:
        require(min(taps, stride, dilation) > 0, "its kernel, stride and dilation must be positive")
        span = (taps - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            total = max((length - 1) // stride * stride + span - length, 0)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        count = (length + before + after - span + (stride - 1 if ceil_mode else 0)) // stride + 1
        if ceil_mode and (count - 1) * stride >= length + before:  # A last window must start inside the input.
            count -= 1
        require(count > 0, f"its window does not fit {format_shape(plane)}")
        axes.append(_Axis(length, taps, stride, dilation, before, after, count))
    return axes


def _padded(x: Array, axes: Sequence[_Axis], fill: float) -> Array:
    pads = [(0, 0), (0, 0), *((axis.before, axis.after + axis.beyond) for axis in axes)]
    require_shape([length + sum(pair) for length, pair in zip(x.shape, pads, strict=True)])
    return np.pad(x, pads, constant_values=fill)


def _taps(padded: Array, axes: Sequence[_Axis]) -> Iterator[Array]:
    """For each place in the window, a view of what it meets."""
    for tap in np.ndindex(*(axis.size for axis in axes)):
        starts = (at * axis.dilation for at, axis in zip(tap, axes, strict=True))
        met = (slice(s, s + (a.count - 1) * a.stride + 1, a.stride) for s, a in zip(starts, axes, strict=True))
        yield padded[(slice(None),) * (padded.ndim - len(axes)) + tuple(met)]


def _with_bias(result: Array, bias: Array | None) -> Array:
    return result if bias is None else result + bias.reshape(-1, *[1] * (result.ndim - 2))


@onnx_op("Conv")
def convolve(
    x: Array,
    weights: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "",
    dilations: Numbers = (),
    group: int = 1,
    kernel_shape: Numbers = (),
    pads: Numbers = (),
    strides: Numbers = (),
) -> Array:
    axes = _axes(x.shape[2:], weights.shape[2:], strides, dilations, pads, auto_pad)
    filters = weights.reshape(group, len(weights) // group, weights.shape[1], -1)
    taps = enumerate(_taps(_padded(x, axes, 0), axes))
    shape = (len(x), group, x.shape[1] // group, math.prod(axis.count for axis in axes))
    total = sum(np.ascontiguousarray(filters[..., tap]) @ met.reshape(shape) for tap, met in taps)
    return _with_bias(np.reshape(total, (len(x), len(weights), *(axis.count for axis in axes))), bias)


@onnx_op("ConvTranspose")
def deconvolve(
    x: Array,
    weights: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "",
    dilations: Numbers = (),
    group: int = 1,
    kernel_shape: Numbers = (),
    output_padding: Numbers = (),
    pads: Numbers = (),
    strides: Numbers = (),
) -> Array:
    require(not auto_pad.startswith("SAME"), "SAME padding is not supported in this form")
    rank = x.ndim - 2
    settings = zip(x.shape[2:], weights.shape[2:], strides or (1,) * rank, dilations or (1,) * rank, strict=True)
    axes = [_Axis(0, size, stride, dilation, 0, 0, count) for count, size, stride, dilation in settings]
    plane = [axis.beyond + extra for axis, extra in zip(axes, output_padding or (0,) * rank, strict=True)]
    shape = (len(x), weights.shape[1] * group, *plane)
    require_shape(shape)
    result, filters = np.zeros(shape, x.dtype), weights.reshape(group, len(weights) // group, weights.shape[1], -1)
    for tap, met in enumerate(_taps(result, axes)):
        met += (filters[..., tap].mT.copy() @ x.reshape(len(x), *filters.shape[:2], -1)).reshape(met.shape)
    pads = pads or (0,) * 2 * rank
    kept = (slice(pads[axis], plane[axis] - pads[rank + axis]) for axis in range(rank))
    return _with_bias(result[(slice(None), slice(None), *kept)], bias)


@onnx_op("MaxPool")
def max_pool(
    x: Array,
    *,
    kernel_shape: Numbers,
    auto_pad: str = "",
    ceil_mode: int = 0,
    dilations: Numbers = (),
    pads: Numbers = (),
    storage_order: int = 0,
    strides: Numbers = (),
) -> tuple[Array, Array]:
    """Each window's largest value, and its place in the whole tensor."""
    axes = _axes(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    within = np.arange(math.prod(x.shape[2:])).reshape(x.shape[2:], order="F" if storage_order else "C")
    places = np.add.outer(np.arange(math.prod(x.shape[:2])).reshape(x.shape[:2]) * within.size, within)
    lowest = -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    taps = zip(_taps(_padded(x, axes, lowest), axes), _taps(_padded(places, axes, -1), axes), strict=True)
    best, winners = next(taps)
    for values, at in taps:
        winners = np.where((values > best) | (winners < 0), at, winners)
        best = np.maximum(best, values)
    return best, winners


@onnx_op("AveragePool")
def average_pool(
    x: Array,
    *,
    kernel_shape: Numbers,
    auto_pad: str = "",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Numbers = (),
    pads: Numbers = (),
    strides: Numbers = (),
) -> Array:
    axes = _axes(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    # onnxruntime and ONNX's own tests divide such a window by different counts.
    disputed = count_include_pad and any(axis.beyond and axis.dilation > 1 for axis in axes)
    require(not disputed, "a dilated window that counts its padding and passes its end is not supported")
    total = sum(_taps(_padded(x, axes, 0), axes))
    counted = np.ones(x.shape[2:], x.dtype)
    counted = np.pad(counted, [(axis.before, axis.after) for axis in axes], constant_values=count_include_pad)
    return np.asarray(total / sum(_taps(np.pad(counted, [(0, axis.beyond) for axis in axes]), axes)))


@onnx_op("LpPool")
def lp_pool(
    x: Array,
    *,
    kernel_shape: Numbers,
    auto_pad: str = "",
    ceil_mode: int = 0,
    dilations: Numbers = (),
    p: int = 2,
    pads: Numbers = (),
    strides: Numbers = (),
) -> Array:
    axes = _axes(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    return np.asarray(sum(_taps(_padded(np.abs(x) ** p, axes, 0), axes)) ** (1 / p))


@onnx_op("GlobalLpPool")
def global_lp_pool(x: Array, *, p: int = 2) -> Array:
    return np.asarray((np.abs(x) ** p).sum(tuple(range(2, x.ndim)), keepdims=True) ** (1 / p))
