"""Resizing feature maps. Quantized ones keep their codes' meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.kernels.rounding import round_half_away, rounding_shift_right
from ruyi.engine.kernels.tables import Unary
from ruyi.engine.ops.context import Kernel, OpContext, require, require_shape
from ruyi.engine.ops.operands import common_type, float_or_quantized, planned
from ruyi.engine.ops.registry import op

_ONE = 1 << 10


@dataclass(frozen=True)
class Axis:
    length: int
    new_length: int
    align_corners: bool
    half_pixel_centers: bool

    @classmethod
    def of(cls, context: OpContext, length: int, new_length: int) -> "Axis":
        attrs = context.attrs
        return cls(length, new_length, bool(attrs.get("align_corners")), bool(attrs.get("half_pixel_centers")))

    @property
    def ratio(self) -> tuple[int, int]:
        ends = self.align_corners and self.new_length > 1
        return self.length - ends, self.new_length - ends

    def centres(self) -> Array:
        places = np.arange(self.new_length, dtype=np.float32) + (0.5 if self.half_pixel_centers else 0)
        return places * (np.float32(self.ratio[0]) / self.ratio[1])

    def inside(self, places: Array) -> Array:
        return np.asarray(places.clip(0, self.length - 1), np.intp)

    def nearest(self) -> Array:
        return self.inside(round_half_away(self.centres()) if self.align_corners else self.centres())

    def neighbours(self) -> tuple[Array, Array, Array]:
        """The places before and after each new one, and the weight of the one after."""
        places = self.centres() - (0.5 if self.half_pixel_centers else 0)
        before = self.inside(np.floor(places))
        return before, self.inside(np.ceil(places)), places - before.astype(np.float32)

    def fixed_point_neighbours(self) -> tuple[Array, Array, Array]:
        step = (_ONE * self.ratio[0] + self.ratio[1] // 2) // self.ratio[1]
        places = np.arange(self.new_length) * step + (step // 2 - _ONE // 2 if self.half_pixel_centers else 0)
        before = self.inside(places // _ONE)
        return before, self.inside(-(-places // _ONE)), places - before * _ONE


def _resize(context: OpContext, method: Callable[[Axis, Axis], Unary]) -> Kernel:
    batch, rows, columns, depth = context.input(0, 4).shape

    def prepare(size: list[int]) -> Unary:
        sound = len(size) == 2 and min(rows, columns, *size) > 0
        require(sound, f"{rows}x{columns} cannot be resized to {format_shape(size)}")
        require_shape([batch, *size, depth])
        require_shape([batch, rows, size[1], depth])
        return method(Axis.of(context, rows, size[0]), Axis.of(context, columns, size[1]))

    plan = planned(context, [1], prepare)
    return lambda *inputs: plan(inputs)(inputs[0])


@op("RESIZE_NEAREST_NEIGHBOR")
def resize_nearest(context: OpContext) -> Kernel:
    common_type(context, 0)

    def method(down: Axis, across: Axis) -> Unary:
        rows, columns = down.nearest(), across.nearest()
        return lambda values: values.take(columns, 2).take(rows, 1)

    return _resize(context, method)


@op("RESIZE_BILINEAR")
def resize_bilinear(context: OpContext) -> Kernel:
    if not float_or_quantized(context, 0):
        return _resize(context, lambda down, across: _blend(down.neighbours(), across.neighbours(), 1))
    return _resize(context, _bilinear_uint8 if context.output.dtype == np.uint8 else _bilinear_signed)


def _blend(down: tuple[Array, Array, Array], across: tuple[Array, Array, Array], one: int) -> Unary:
    (top, bottom, lower_weight), (left, right, right_weight) = down, across
    lower_weight, right_weight = lower_weight[:, None, None], right_weight[:, None]

    def blend(values: Array) -> Array:
        wide = values.take(left, 2) * (one - right_weight) + values.take(right, 2) * right_weight
        return np.asarray(wide.take(top, 1) * (one - lower_weight) + wide.take(bottom, 1) * lower_weight)

    return blend


def _bilinear_signed(down: Axis, across: Axis) -> Unary:
    blend = _blend(down.fixed_point_neighbours(), across.fixed_point_neighbours(), _ONE)
    return lambda codes: rounding_shift_right(blend(codes), 20).astype(codes.dtype)


def _bilinear_uint8(down: Axis, across: Axis) -> Unary:
    """In float32, with the four corners added in LiteRT's order, which decides the ties."""
    (top, bottom, lower_weight), (left, right, right_weight) = down.neighbours(), across.neighbours()
    rows = [(top, 1 - lower_weight), (bottom, lower_weight)]
    columns = [(left, 1 - right_weight), (right, right_weight)]

    def resize(codes: Array) -> Array:
        batch, _, _, depth = codes.shape
        result = np.empty((batch, down.new_length, across.new_length * depth), np.uint8)
        sides = [
            (codes.take(places, 2).reshape(batch, down.length, -1).astype(np.float32), weight.repeat(depth))
            for places, weight in columns
        ]
        # Row by row, which keeps a large map's sums in the processor's cache.
        for row in range(down.new_length):
            corners = (side[:, at[row]] * share[row] * weight for side, weight in sides for at, share in rows)
            result[:, row] = reduce(np.add, corners) + 0.5
        return result.reshape(batch, down.new_length, across.new_length, depth)

    return resize
