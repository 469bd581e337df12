"""Combining the values of each window of an image, or of each row of a matrix."""

from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.native.flow import Memory, Number, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.processor import processor
from ruyi.engine.kernels.native.routine import Address, Call, routine
from ruyi.engine.kernels.routines.conversions import Dequantize, Quantize

_POSITIONS = 2**16


class Largest(NamedTuple):
    """Like each way of combining: where it starts, what it takes of a value, how two meet, and what comes of it."""

    lowest: Number
    low: Number
    high: Number

    def start(self, dtype: np.dtype[Any], lanes: int) -> Value:
        return Value.of(self.lowest, dtype, lanes)

    def take(self, values: Value, position: Value) -> Value:
        return values

    def combine(self, one: Value, other: Value) -> Value:
        if one.dtype.kind != "f":
            return one.maximum(other)
        return other.equals(other).choose(one.maximum(other), other)

    def finish(self, total: Value, pixel: Value, dtype: np.dtype[Any]) -> Value:
        return total.clamp(self.low, self.high)


class FloatMean(NamedTuple):
    divisors: Any
    """For each pixel."""
    low: Number
    high: Number
    source: Dequantize | None = None
    result: Quantize | None = None

    def start(self, dtype: np.dtype[Any], lanes: int) -> Value:
        return Value.of(0, np.float32, lanes)

    def take(self, values: Value, position: Value) -> Value:
        return self.source(values) if self.source else values

    def combine(self, one: Value, other: Value) -> Value:
        return one + other

    def finish(self, total: Value, pixel: Value, dtype: np.dtype[Any]) -> Value:
        mean = (total / self.divisors[pixel]).clamp(self.low, self.high)
        return self.result(mean) if self.result else mean


class RoundedMean(NamedTuple):
    """Of fewer than 2**15 bytes, whose quotient float32 then truncates rightly."""

    divisors: Any
    addends: Any
    low: Number
    high: Number

    def __call__(self, total: Value, pixel: Value) -> Value:
        total, divisor = total + Value.of(self.addends[pixel], np.int32), Value.of(self.divisors[pixel], np.int32)
        mean = ((abs(total) + (divisor >> 1)).astype(np.float32) / divisor).astype(np.int32)
        return (total < 0).choose(-mean, mean).clamp(self.low, self.high)


class ScaledSum(NamedTuple):
    """`scale_double`, with a multiplier that need not be normalized."""

    addend: Number
    multiplier: Number
    shift: Number
    zero_point: Number
    low: Number
    high: Number

    def __call__(self, total: Value, pixel: Value) -> Value:
        lifted, right = (total + self.addend) << (self.shift.maximum(0) & 31), (-self.shift).maximum(0)
        high = (lifted.astype(np.int64) * self.multiplier + 2**30) >> 31
        below = (high < 0).choose(high.like(right.minimum(1)), 0)
        codes: Value = ((high + (Value.of(1) << right >> 1) - below) >> right) + self.zero_point
        return codes.clamp(self.low, self.high)


class IntegerSum(NamedTuple):
    then: RoundedMean | ScaledSum

    def start(self, dtype: np.dtype[Any], lanes: int) -> Value:
        return Value.of(0, np.int32, lanes)

    def take(self, values: Value, position: Value) -> Value:
        return values.astype(np.int32)

    def combine(self, one: Value, other: Value) -> Value:
        return one + other

    def finish(self, total: Value, pixel: Value, dtype: np.dtype[Any]) -> Value:
        return self.then(total, pixel).astype(dtype)


class FirstLargest(NamedTuple):
    """The position of the largest of fewer than 2**16 bytes in a row. Each carries its own in its low bits."""

    def start(self, dtype: np.dtype[Any], lanes: int) -> Value:
        return Value.of(-(2**30), np.int32, lanes)

    def take(self, values: Value, position: Value) -> Value:
        return values.astype(np.int32) * _POSITIONS - (Value.counting(values.lanes) + position)

    def combine(self, one: Value, other: Value) -> Value:
        return one.maximum(other)

    def finish(self, total: Value, pixel: Value, dtype: np.dtype[Any]) -> Value:
        return (-total & _POSITIONS - 1).astype(dtype)


Combination = Largest | FloatMean | IntegerSum | FirstLargest


class _Axis(NamedTuple):
    """For each of `count` windows, the offsets of its first value inside the image and of the end."""

    length: Number
    spans: Any
    step: Number


def pool_windows(image: Address, shape: Shape, window: Window, how: Combination, result: Address) -> Call:
    batch, height, width, channels = shape
    axes = _axis(window, 0, height, width * channels), _axis(window, 1, width, channels)
    wide = isinstance(how, Largest) and image.dtype.itemsize == 1
    lanes = processor().widest_bytes if wide else LANES
    return _pool(image, result, how, batch, height * width * channels, *axes, channels, lanes=lanes)


def pool_axis(source: Address, outer: int, length: int, inner: int, how: Combination, result: Address) -> Call:
    """Along the middle of three axes. It counts as one pixel."""
    if inner == 1:
        return _pool_rows(source, result, how, outer, length)
    window = Window((length, 1), (1, 1), (1, 1), (0, 0), (0, 0), (1, 1))
    return pool_windows(source, (outer, length, 1, inner), window, how, result)


def _axis(window: Window, axis: int, length: int, stride: int) -> _Axis:
    step = window.dilations[axis]
    first: Array = np.arange(window.output[axis], dtype=np.int64) * window.strides[axis] - window.before[axis]
    end = np.minimum(first + (window.size[axis] - 1) * step + 1, length)
    spans = np.stack([np.where(first < 0, first % step, first), end], axis=1).clip(0, length)
    return _Axis(window.output[axis], spans * stride, min(step, length) * stride)


@routine
def _pool(
    images: Memory, result: Memory, how: Combination, batch: Value, size: Value, down: _Axis, across: _Axis,
    channels: Value, *, lanes: int,
) -> None:  # fmt: skip
    """Down each column and then along the row, which is the order in which the plain kernel adds."""
    for index in loop(batch):
        for row in loop(down.length):
            top, bottom = down.spans[row * 2], down.spans[row * 2 + 1]
            for column in loop(across.length):
                pixel, left, right = (
                    row * across.length + column,
                    across.spans[column * 2],
                    across.spans[column * 2 + 1],
                )
                for part in vectors(channels, lanes):
                    total = Variable(how.start(images.dtype, lanes))
                    for x in loop(right, start=left, step=across.step):
                        line = Variable(how.start(images.dtype, lanes))
                        for y in loop(bottom, start=top, step=down.step):
                            line.value = how.combine(line.value, how.take(part.load(images + index * size + x + y), y))
                        total.value = how.combine(total.value, line.value)
                    target = result + (index * down.length * across.length + pixel) * channels
                    part.store(target, how.finish(total.value, pixel, result.dtype))


@routine
def _pool_rows(source: Memory, result: Memory, how: Combination, rows: Value, length: Value) -> None:
    start = how.start(source.dtype, LANES)
    for row in loop(rows):
        total = Variable(start)
        for part in vectors(length):
            total.value = how.combine(
                total.value, part.only(how.take(part.load(source + row * length), part.at), start)
            )
        result[row] = how.finish(total.value.fold(how.combine), Value.of(0), result.dtype)
