"""From real ranges and weights to scales and codes."""

import math
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Quantization, Tensor
from ruyi.engine.mapper.distribution import Distribution, Range
from ruyi.engine.mapper.job import Precision

LARGEST_WEIGHT = 127

# Half of what fits, which leaves room for rounding and bias correction. 16-bit kernels use 48 of their 64 bits.
_ACCUMULATOR_LIMITS = {"int8": 2.0**30, "int16": 2.0**46}
_BIAS_TYPES = {"int8": "int32", "int16": "int64"}
_INPUT_STEPS = {"int8": 255, "int16": 32768}
_SMALLEST_MULTIPLIER = 2.0**-30
_NARROWEST = 1e-12
"""A tensor with less than this between its ends is dead, and any scale will do."""


@dataclass(frozen=True)
class Grid:
    """What an NPU's compiler may ask of every scale and zero point. Quantizations stay in signed terms."""

    unsigned: bool = False
    symmetric: bool = False
    power_of_two: bool = False

    def fitted(self, quantization: Quantization, precision: Precision) -> Quantization:
        """The finest that reaches as far as this one."""
        scale, zero_point = quantization.scale, quantization.zero_point
        if self.symmetric and zero_point:
            scale, zero_point = scale * max(128 + zero_point, 127 - zero_point) / 127, 0
        wider = float(self.raised(np.array(scale)))
        if precision == "int8" and not self.symmetric:
            zero_point = round((128 + zero_point) * scale / wider) - 128
        return Quantization.of(wider, zero_point)

    def raised(self, scales: Array) -> Array:
        return np.asarray(2.0 ** np.ceil(np.log2(scales))) if self.power_of_two else scales


def activation_quantization(limits: Range, precision: Precision) -> Quantization:
    """Zero always has a code of its own. 16-bit codes are symmetric, as TFLite demands."""
    low, high = min(limits[0], 0.0), max(limits[1], 0.0)
    if high - low < _NARROWEST:
        low, high = 0.0, 1.0
    if precision == "int16":
        return Quantization.of(max(-low, high) / 32767)
    scale = (high - low) / 255
    return Quantization.of(scale, round(-128 - low / scale))


def roomy_quantization(limits: Range, precision: Precision, headroom: float = 1.0) -> Quantization:
    """16-bit scales become powers of two. Ratios of those are exact, however a runtime's build works them out."""
    quantization = activation_quantization((limits[0] * headroom, limits[1] * headroom), precision)
    return Quantization.of(2.0 ** math.ceil(math.log2(quantization.scale))) if precision == "int16" else quantization


def symmetric_constant(tensor: Tensor) -> Tensor:
    """int8 without a zero point, as weights are."""
    assert tensor.data is not None
    return quantized_constant(
        tensor, "int8", Quantization.of(np.abs(tensor.data).max(initial=0) / LARGEST_WEIGHT or 1.0)
    )


def quantized_constant(tensor: Tensor, precision: Precision, quantization: Quantization | None = None) -> Tensor:
    """By default with the range of its own values."""
    assert tensor.data is not None
    quantization = quantization or roomy_quantization(Distribution.of(tensor.data, histogram=False).range(), precision)
    return tensor.with_data(quantization.quantize(tensor.data, np.dtype(precision)), quantization)


def weight_scales(weights: Array, axis: int, per_channel: bool = True) -> Array:
    """The scales that give the largest weight the largest code."""
    largest = np.abs(_by_channel(weights, axis)).max(axis=1, initial=0).astype(np.float64)
    return np.asarray((largest if per_channel else largest.max(keepdims=True)) / LARGEST_WEIGHT)


def safe_scales(
    scales: Array, weights: Array, axis: int, bias: Array, source: float, result: float, precision: Precision
) -> Array:
    """Raised where need be, so that no input can overflow the accumulator, bias included.

    `source` and `result` are the scales of the layer's input and output.
    """
    reach = np.abs(_by_channel(weights, axis)).sum(axis=1, dtype=np.float64) * _INPUT_STEPS[precision]
    lowest = (reach + np.abs(bias.astype(np.float64)) / source) / _ACCUMULATOR_LIMITS[precision]
    lowest = np.maximum(lowest, _SMALLEST_MULTIPLIER * result / source)
    return np.asarray(np.maximum(scales, lowest if scales.size > 1 else lowest.max()), np.float32)


def weight_codes(weights: Array, quantization: Quantization) -> Array:
    shape = [-1 if axis == quantization.axis else 1 for axis in range(weights.ndim)]
    steps = weights / quantization.scales.reshape(shape)
    return np.asarray(np.clip(np.rint(steps), -LARGEST_WEIGHT, LARGEST_WEIGHT), np.int8)


def quantized_bias(tensor: Tensor, bias: Array, source: float, weights: Quantization, precision: Precision) -> Tensor:
    quantization = Quantization.of(source * weights.scales.astype(np.float64))
    return tensor.with_data(quantization.quantize(bias, np.dtype(_BIAS_TYPES[precision])), quantization)


def _by_channel(weights: Array, axis: int) -> Array:
    return np.moveaxis(weights, axis, 0).reshape(weights.shape[axis], -1)
