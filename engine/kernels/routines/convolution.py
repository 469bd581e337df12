"""Planning a tuned convolution: the choice of tile, the packing of weights, and the walk over the image."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.graph.windows import Window
from ruyi.engine.kernels.layer import Convolution
from ruyi.engine.kernels.native.lanes import LANES
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.native.routine import Address, aligned
from ruyi.engine.kernels.routines.staging import Staging
from ruyi.engine.kernels.routines.tiled import Finish, Offsets, Walk, Weights, convolve
from ruyi.engine.kernels.routines.tiles import Tile, tile_costs

_NEAR_BYTES, _FAR_BYTES = 24 * 2**10, 384 * 2**10
"""What can be counted on to stay in the first-level cache, and in the second."""
_SLACK = 256
"""Staged values that may be written or read past the last."""
_STEPS_WORTH_A_THREAD = 125_000
"""Vector instructions, roughly: waking a thread takes as long as these."""


@dataclass(frozen=True)
class Target:
    """Where the pixels of a result go. Steps count values."""

    place: Address
    pixel_step: int
    row_step: int
    image_step: int

    @classmethod
    def whole(cls, place: Address, shape: tuple[int, ...]) -> "Target":
        return cls(place, shape[3], math.prod(shape[2:]), math.prod(shape[1:]))


@dataclass(frozen=True, eq=False)
class Tiling:
    """How one convolution is cut into tiles. A depthwise one must have as many input channels as filters."""

    convolution: Convolution
    staged: np.dtype[Any]
    """The type in which the image's values are multiplied: float32, int16 or a byte."""
    width: int | None = None
    """Of a tile, where the filters are packed already."""

    @cached_property
    def groups(self) -> int:
        return int(self.convolution.input_shape[3] // self.convolution.filters.shape[3])

    @cached_property
    def depthwise(self) -> bool:
        return self.groups == len(self.convolution.filters) == self.convolution.input_shape[3] > 1

    @property
    def shared(self) -> int:
        """How many values share a tap."""
        return 4 // self.staged.itemsize

    @property
    def stacked(self) -> bool:
        return self.depthwise and self.shared > 1

    @cached_property
    def group_channels(self) -> int:
        """The channels that tiles can take together."""
        return len(self.convolution.filters) // (1 if self.depthwise else self.groups)

    @cached_property
    def tile(self) -> Tile:
        vectors, pixels = math.ceil(self.group_channels / LANES), math.prod(self.convolution.output_shape[:3])

        def cost(tile: Tile) -> float:
            # A lone pixel waits for its sums' latency, however few they are.
            rows = _round_up(pixels, tile.rows) if pixels >= tile.rows else pixels * 8 / tile.width
            return tile_costs()[tile] * _round_up(vectors, tile.width) * rows

        width = 1 if self.depthwise else self.width
        return min((tile for tile in tile_costs() if width in {None, tile.width}), key=cost)

    @cached_property
    def columns(self) -> Array:
        """Each vector's first channel. Those that would reach past their group's end are moved back to end there."""
        count = self.group_channels
        starts = np.arange(_round_up(math.ceil(count / LANES), self.tile.width)) * LANES
        groups = np.arange(0, len(self.convolution.filters), count)
        return np.add.outer(groups, np.minimum(starts, max(count - LANES, 0))).ravel()

    @cached_property
    def lanes(self) -> Array:
        """Each lane's channel."""
        return np.add.outer(self.columns, np.minimum(np.arange(LANES), self.group_channels - 1)).ravel()

    @cached_property
    def run_length(self) -> int:
        """How many of a window's values lie side by side in the image."""
        _, _, width, depth = self.convolution.filters.shape
        return int(width * depth if self.convolution.window.dilations[1] == 1 and self.groups == 1 else depth)

    def pack(self, filters: Array) -> Array:
        """(channel, tap) in words of 32 bits."""
        runs = filters.reshape(len(filters), -1, self.run_length)
        if self.shared == 1:
            return runs.reshape(len(filters), -1)
        if self.stacked:
            runs = filters[..., 0].swapaxes(1, 2)
        whole = np.zeros((*runs.shape[:2], _round_up(runs.shape[2], self.shared)), f"int{8 * self.staged.itemsize}")
        whole[..., : runs.shape[2]] = runs
        return whole.reshape(len(filters), -1).view(np.int32)

    def panels(self, packed: Array) -> Array:
        """In the order that tiles read it."""
        return aligned(packed[self.lanes].reshape(-1, self.tile.width * LANES, packed.shape[1]).swapaxes(1, 2))


@dataclass(frozen=True, eq=False)
class Operands:
    """What a tiling works on."""

    panels: Array | Address
    bias: Array
    """By channel."""
    finish: Finish
    zero_point: int = 0
    shift: int = 0
    """Added to each of the image's integers as it is staged."""
    offsets: Array | None = None
    """What each channel's packed weights lack."""
    repeats: int = 1
    """The panels hold this many sets of taps, which add up to the filters."""


def add_convolution(plan: Plan, tiling: Tiling, image: Address, target: Target, operands: Operands) -> None:
    convolution, staged_type, tile = tiling.convolution, tiling.staged, tiling.tile
    (batch, height, width, depth), window = convolution.input_shape, convolution.window
    if is_pointwise(tiling, target):
        # Pixels that need no neighbours are one tall column, which fills every tile whatever the image's size.
        batch, height, width = 1, batch * height * width, 1
        window, target = replace(window, output=(height, 1)), replace(target, row_step=target.pixel_step)
    staged_row = (window.before[1] + width + window.after[1]) * depth
    padding = np.full(width * depth if tiling.stacked else 1, operands.zero_point, image.dtype)
    staging = Staging(
        height, width * depth, window.before[0], window.before[1] * depth, staged_row, window.strides[0],
        window.dilations[0], window.size[0], operands.shift, padding,
    )  # fmt: skip
    layout = _Layout.of(tiling, window, staged_row, depth)
    taps = np.tile(layout.taps, operands.repeats)
    weight_bytes = 4 * len(taps) * len(tiling.lanes)
    band, block = _band_and_block(tiling, window, layout, weight_bytes)
    walk = Walk(
        band, block, *window.output, target.row_step, target.image_step,
        _grid((band, window.output[1]), (layout.row_step, layout.pixel_step)),
        _grid((band, window.output[1]), (target.row_step, target.pixel_step)), taps, len(taps),
    )  # fmt: skip
    firsts = tiling.columns[:: tile.width]
    sources = firsts * tiling.shared if tiling.depthwise else firsts // tiling.group_channels * (depth // tiling.groups)
    bias = aligned(operands.bias[tiling.lanes].astype(np.float32 if staged_type.kind == "f" else np.int32))
    weights = Weights(operands.panels, len(firsts), sources, tiling.columns, tiling.group_channels, bias)
    narrow = tiling.group_channels < LANES
    reads_past_the_end = narrow if tiling.depthwise else tiling.run_length % tiling.shared
    in_place = image.dtype == staged_type and not (
        operands.shift or tiling.stacked or reads_past_the_end or any(window.before + window.after)
    )
    with plan.reusing_scratch():
        staged = None if in_place else plan.scratch(layout.length(band) + _SLACK, staged_type)
        offsets = None
        if operands.offsets is not None:
            ones = tiling.pack(np.ones_like(convolution.filters[:1])).repeat(LANES)
            amounts = aligned(operands.offsets[tiling.lanes].astype(np.int32))
            offsets = Offsets(amounts, aligned(ones), plan.scratch(band * window.output[1], np.int32))
    rows = batch * window.output[0]
    steps = rows * window.output[1] * len(tiling.columns) * (len(taps) + 10)
    threads = max(min(convolution.threads, steps // _STEPS_WORTH_A_THREAD, rows), 1)
    parts = 1 if threads == 1 else min(2 * threads, rows)
    calls = (
        convolve(
            image, target.place, staged, staging, walk, weights, offsets, operands.finish, *span, tile=tile,
            depthwise=tiling.depthwise, stacked=min(tiling.shared, window.size[0]) if tiling.stacked else 0,
            narrow=narrow,
        )
        for span in pairwise(rows * part // parts for part in range(parts + 1))
    )  # fmt: skip
    plan.add(*calls, threads=threads)


def is_pointwise(tiling: Tiling, target: Target) -> bool:
    window, shape = tiling.convolution.window, tiling.convolution.output_shape
    in_order = (target.row_step, target.image_step) == (shape[2] * target.pixel_step, shape[1] * target.row_step)
    return in_order and window.size == window.strides == (1, 1) and window.output == tiling.convolution.input_shape[1:3]


@dataclass(frozen=True, eq=False)
class _Layout:
    """Of a staged band, in staged values."""

    row_step: int
    """From one row of the output to the next."""
    pixel_step: int
    last_row: int
    """What one row of the output sees."""
    taps: Array

    @classmethod
    def of(cls, tiling: Tiling, window: Window, staged_row: int, depth: int) -> "_Layout":
        (height, width), (down, across), shared = window.size, window.dilations, tiling.shared
        if tiling.stacked:
            stacks = math.ceil(height / shared)
            taps = _grid((width, stacks), (across * depth, staged_row)) * shared
            return cls(
                stacks * staged_row * shared, window.strides[1] * depth * shared, stacks * staged_row * shared, taps
            )
        taps = _grid(window.size, (down * staged_row, across * depth))
        runs = taps[:: tiling.run_length // tiling.convolution.filters.shape[3]]
        taps = np.add.outer(runs, np.arange(0, tiling.run_length, shared)).ravel()
        return cls(
            window.strides[0] * staged_row, window.strides[1] * depth, ((height - 1) * down + 1) * staged_row, taps
        )

    def length(self, rows: int) -> int:
        return (rows - 1) * self.row_step + self.last_row


def _band_and_block(tiling: Tiling, window: Window, layout: _Layout, weight_bytes: int) -> tuple[int, int]:
    """Few weights stay near while pixels stream past. Many are read once for as many pixels as the cache holds."""
    (height, width), rows = window.output, tiling.tile.rows
    few_weights = tiling.depthwise or weight_bytes <= _NEAR_BYTES
    fitting = (_NEAR_BYTES if few_weights else _FAR_BYTES) // max(layout.row_step * tiling.staged.itemsize, 1)
    # The rows that two bands both stage must not outweigh the rest.
    wanted = max(fitting, 2 * (layout.last_row // max(layout.row_step, 1) - 1), 1)
    bands = math.ceil(height / _round_up(wanted, rows // math.gcd(rows, width)))
    band = min(_round_up(math.ceil(height / bands), rows // math.gcd(rows, width)), height)
    if few_weights:
        return band, rows
    return band, _round_up(band * width if weight_bytes > _FAR_BYTES else 48, rows)


def _grid(counts: tuple[int, int], steps: tuple[int, int]) -> Array:
    rows, columns = (np.arange(count, dtype=np.int64) * step for count, step in zip(counts, steps, strict=True))
    return np.add.outer(rows, columns).ravel()


def _round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
