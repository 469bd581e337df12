"""What convolutions and fully connected layers share: their types, quantization and choice of kernel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ruyi.engine.graph import Array, Shape, Tensor
from ruyi.engine.graph.tensor import name_of
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.layer import Codes, Convolution, Layer, dynamic_range_layer, float_layer, quantized_layer
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.rounding import Requantization, Rounding
from ruyi.engine.kernels.routines.layers import tuned_dynamic_range_layer, tuned_float_layer, tuned_quantized_layer
from ruyi.engine.ops.activation import float_range, quantized_range, zero_point_of
from ruyi.engine.ops.context import OpContext, OpError, Planned, per_tensor, require, require_shape

_FLOATS = ("float32", "float16")
_BYTES = ("int8", "uint8")
_CODES = (*_BYTES, "int16")


@dataclass(frozen=True)
class _Layers:
    """How to make the op's layer of a convolution."""

    plain: Callable[[Convolution], Layer]
    tuned: Callable[[Convolution], Plan | None]


@dataclass(frozen=True)
class Weighted:
    """An op, told as a convolution."""

    source: Tensor
    weights: Tensor
    bias: Tensor | None
    input_shape: Shape
    window: Window
    rule: Rounding
    channel_axis: int = 0
    """The axis of the stored weights that counts output channels."""
    transposed: bool = False
    asymmetric: bool = True
    """How a float input is quantized for integer weights."""
    leftover: int = 0
    """See `Requantization.leftover`."""

    @property
    def channels(self) -> int:
        return self.weights.shape[self.channel_axis]

    @property
    def output_shape(self) -> Shape:
        return self.input_shape[0], *self.window.output, self.channels


def has_wide_accumulator(source: Tensor, bias: Tensor | None) -> bool:
    return source.dtype == np.int16 and (bias is None or bias.dtype == np.int64)


def prepare_weighted(ctx: OpContext, op: Weighted) -> Planned:
    """The kernel takes the NHWC image, the weights as stored, and the bias if there is one."""
    _check_shapes(op)
    layers = _choose_layers(ctx, op)
    if 0 in op.output_shape:
        return Planned(lambda *_: np.zeros(op.output_shape, ctx.output.dtype), lambda: None)
    floats = op.weights.dtype.kind == "f"
    zero_points = 0 if floats else weight_quantization(op.weights, op.channel_axis)[1].reshape(-1, 1, 1, 1)
    bias_type = np.float32 if op.source.dtype.kind == "f" else np.int64

    def build(weights: Array, bias: Array | None) -> Convolution:
        filters = weights.swapaxes(0, op.channel_axis).reshape(op.channels, *op.window.size, -1)
        filters = np.ascontiguousarray(filters, np.float32) if floats else filters.astype(np.int16) - zero_points
        bias = np.zeros(op.channels, bias_type) if bias is None else bias.reshape(-1).astype(bias_type)
        return Convolution(op.input_shape, op.window, filters, bias, op.transposed, ctx.runtime.threads)

    def with_any_weights(image: Array, weights: Array, bias: Array | None = None) -> Array:
        convolution = build(weights, bias)
        return (layers.tuned(convolution) or layers.plain(convolution))(image)

    if op.weights.data is None or (op.bias is not None and op.bias.data is None):
        return Planned(with_any_weights, lambda: None)
    # Packing waits for the first run, so that a model which is only checked costs nothing.
    convolution = partial(build, op.weights.data, None if op.bias is None else op.bias.data)
    layer = cache(lambda: layers.plain(convolution()))
    return Planned(lambda image, weights, bias=None: layer()(image), lambda: layers.tuned(convolution()))


def rebound(kernel: Planned, slot: int, source: Shape, result: Shape) -> Plan | None:
    """The plan of an op that takes its image at this slot, and has these shapes for it and for the result."""
    if (plan := kernel.plan()) is not None:
        plan.rebind(slot, source, result)
    return plan


def weight_quantization(weights: Tensor, axis: int) -> tuple[Array, Array]:
    """A float32 scale and an int16 zero point for each output channel."""
    quantization, channels, limits = weights.quantization, weights.shape[axis], np.iinfo(weights.dtype)
    if quantization is None:
        raise OpError(f"its {weights.type_name} weights '{weights.name}' have no scale")
    require(
        not quantization.per_channel or (quantization.axis == axis and quantization.scales.size == channels),
        f"its weights '{weights.name}' need one scale, or one for each of the {channels} channels of axis {axis}",
    )
    zero_points = quantization.zero_points
    require(
        limits.min <= zero_points.min() and zero_points.max() <= limits.max,
        f"a zero point of its weights '{weights.name}' does not fit {weights.type_name}",
    )
    return np.broadcast_to(quantization.scales, channels), np.broadcast_to(zero_points.astype(np.int16), channels)


def requantization(ctx: OpContext, source: Tensor, weight_scales: Array, rule: Rounding) -> Requantization:
    scales: Array = weight_scales.astype(np.float32 if rule is Rounding.F32 else np.float64)
    real = scales * per_tensor(source).scale / per_tensor(ctx.output).scale
    low, high = quantized_range(ctx.attrs, ctx.output)
    return Requantization(rule, real.astype(np.float64), zero_point_of(ctx.output), low, high)


def _check_shapes(op: Weighted) -> None:
    require(op.weights.size, f"its weights '{op.weights.name}' are empty")
    if op.bias is not None:
        require(op.bias.size == op.channels, f"its bias has {op.bias.size} values for {op.channels} channels")
    require_shape(op.output_shape)
    if not op.transposed:
        batch, height, width, depth = op.input_shape
        (top, left), (bottom, right) = op.window.before, op.window.after
        depth = op.channels if op.channel_axis else depth
        require_shape((batch, top + height + bottom, left + width + right, depth))


def _choose_layers(ctx: OpContext, op: Weighted) -> _Layers:
    source, weights, result = (name_of(one.dtype) for one in (op.source, op.weights, ctx.output))
    bias = None if op.bias is None else name_of(op.bias.dtype)
    if source == result == "float32" and bias in (None, *_FLOATS):
        bounds = float_range(ctx.attrs)
        if weights in _FLOATS:
            return _Layers(partial(float_layer, bounds=bounds), partial(tuned_float_layer, bounds=bounds))
        if weights in _BYTES:
            scales, _ = weight_quantization(op.weights, op.channel_axis)
            return _Layers(
                lambda convolution: dynamic_range_layer(convolution, scales, bounds, op.asymmetric),
                lambda convolution: tuned_dynamic_range_layer(convolution, scales, bounds, op.asymmetric),
            )
    if source in _CODES and weights in _BYTES and result in _CODES and bias in (None, "int32", "int64"):
        scales, _ = weight_quantization(op.weights, op.channel_axis)
        codes = Codes(
            op.source.dtype,
            zero_point_of(op.source),
            ctx.output.dtype,
            replace(requantization(ctx, op.source, scales, op.rule), leftover=op.leftover),
            has_wide_accumulator(op.source, op.bias),
        )
        return _Layers(partial(quantized_layer, codes=codes), partial(tuned_quantized_layer, codes=codes))
    raise ctx.unsupported_types()
