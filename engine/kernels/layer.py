"""A convolution with its bias and activation, as a function from image to image. These are the plain ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.convolution import convolve, convolve_transposed, exact_type
from ruyi.engine.kernels.dynamic_range import quantize_rows
from ruyi.engine.kernels.rounding import Requantization, wrap_int32

Layer = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Convolution:
    input_shape: Shape
    window: Window
    filters: Array
    """OHWI. Integer filters have had their zero points taken off."""
    bias: Array
    transposed: bool = False
    threads: int = 1

    @property
    def output_shape(self) -> Shape:
        return self.input_shape[0], *self.window.output, len(self.filters)

    def sums(self, image: Array, filters: Array) -> Array:
        return (convolve_transposed if self.transposed else convolve)(image, filters, self.window, self.threads)


@dataclass(frozen=True, eq=False)
class Codes:
    """What a quantized layer takes and gives."""

    input_type: np.dtype[np.integer]
    input_zero_point: int
    output_type: np.dtype[np.integer]
    requantization: Requantization
    wide: bool = False
    """The accumulator has 64 bits. Otherwise it wraps at 32."""


def clamp(values: Array, bounds: tuple[float, float]) -> Array:
    """In place. NaN stays NaN."""
    if bounds[0] > -np.inf:
        np.maximum(values, bounds[0], out=values)
    if bounds[1] < np.inf:
        np.minimum(values, bounds[1], out=values)
    return values


def float_layer(convolution: Convolution, bounds: tuple[float, float]) -> Layer:
    def run(image: Array) -> Array:
        sums = convolution.sums(image, convolution.filters)
        sums += convolution.bias
        return clamp(sums, bounds)

    return run


def exact_sums(convolution: Convolution, largest_input: int = 255) -> Layer:
    """The sums of products of integers, without the bias, as floats."""
    filters = convolution.filters.astype(exact_type(convolution.filters, largest_input))
    return lambda image: convolution.sums(image.astype(filters.dtype, copy=False), filters)


def integer_sums(convolution: Convolution, codes: Codes) -> Layer:
    """`exact_sums` of codes less their zero point."""
    limits, zero_point = np.iinfo(codes.input_type), codes.input_zero_point
    sums = exact_sums(convolution, max(limits.max - zero_point, zero_point - limits.min))
    return lambda image: sums(np.subtract(image, zero_point, dtype=np.float32))


def quantized_layer(convolution: Convolution, codes: Codes) -> Layer:
    sums = integer_sums(convolution, codes)

    def run(image: Array) -> Array:
        accumulators = sums(image).astype(np.int64) + convolution.bias
        result = codes.requantization.apply(accumulators if codes.wide else wrap_int32(accumulators))
        return result.astype(codes.output_type)

    return run


def dynamic_range_layer(
    convolution: Convolution,
    filter_scales: Array,
    bounds: tuple[float, float],
    asymmetric: bool,
) -> Layer:
    """Float in and out around integer filters. Each image of the batch is quantized by its own range."""
    sums = exact_sums(convolution)

    def run(image: Array) -> Array:
        steps, scales = quantize_rows(image, asymmetric=asymmetric)
        return clamp(sums(steps).astype(np.float32, copy=False) * filter_scales * scales + convolution.bias, bounds)

    return run
