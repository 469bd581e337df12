"""The routine of a tuned convolution.

The image is taken in bands of rows. Each band is staged, with its padding, in a buffer small enough to stay in the
cache. There every window is the same list of offsets (`taps`) from its pixel's own (`starts`), so nothing is copied
out of windows and no loop tests for an edge.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import (
    Memory,
    Number,
    Variable,
    first_lanes,
    loop,
    repeat_while,
    subnormals_as_zero,
    when,
)
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.routines.rescaling import Scaler, Scaling
from ruyi.engine.kernels.routines.staging import Staging, stage_columns, stage_rows
from ruyi.engine.kernels.routines.tiles import Tile, sum_tile

_FEW_PIXELS = 2
"""No more than these are left to be done one at a time. Otherwise a last tile overlaps the one before."""


class Walk(NamedTuple):
    """The order in which the result is made."""

    band: Number
    """How many rows of the output are made from one staging."""
    block: Number
    """How many pixels meet a panel of weights before the next panel's turn: a whole number of tiles."""
    height: Number
    width: Number
    row_length: Number
    image_length: Number
    starts: Any
    """Where each pixel of a band begins in the staged values."""
    targets: Any
    """And in the result."""
    taps: Any
    tap_count: Number


class Weights(NamedTuple):
    panels: Any
    """By tile of channels, then by tap, then by lane."""
    panel_count: Number
    sources: Any
    """For each panel, where its inputs begin in a staged pixel."""
    columns: Any
    """For each vector, its first channel."""
    used_lanes: Number
    bias: Any


class Offsets(NamedTuple):
    """For weights that would not fit a byte: what was taken off each channel's, and ones to sum each window with."""

    amounts: Any
    ones: Any
    window_sums: Any


class Bounds(NamedTuple):
    low: Number
    high: Number


class DynamicRange(NamedTuple):
    """The way from integer sums to floats."""

    filter_scales: Any
    bias: Any
    image_scales: Any
    by_pixel: Number
    """1 where every pixel is an image of its own."""
    bounds: Bounds


Finish = Scaling | Bounds | DynamicRange | None
"""What becomes of the sums. None leaves them as they are."""


@routine
def convolve(
    image: Memory, result: Memory, staged: Memory | None, staging: Staging, walk: Walk, weights: Weights,
    offsets: Offsets | None, finish: Finish, first_row: Value, stop: Value,
    *, tile: Tile, depthwise: bool, stacked: int, narrow: bool,
) -> None:  # fmt: skip
    """Fill these rows of the result, counted through the whole batch. With no `staged`, the image is read in place."""
    row = Variable(first_row)
    for _ in repeat_while(lambda: row.value < stop):
        batch = row.value / walk.height
        top = row.value - batch * walk.height
        rows = walk.band.minimum(walk.height - top).minimum(stop - row.value)
        source = image + batch * staging.height * staging.row_length
        if staged is None:
            source += top * staging.stride * staging.row_length
        elif stacked:
            stage_columns(source, top, rows, staging, staged, stacked)
        else:
            stage_rows(source, top, rows, staging, staged)
        target = result + batch * walk.image_length + top * walk.row_length
        band = _Band(staged or source, target, batch, top, walk, weights, offsets, finish, depthwise, narrow)
        with subnormals_as_zero() if image.dtype.kind == "f" else nullcontext():
            band.fill(rows * walk.width, tile)
        row.value += rows


class _Band(NamedTuple):
    source: Memory
    result: Memory
    batch: Value
    top: Value
    walk: Walk
    weights: Weights
    offsets: Offsets | None
    finish: Finish
    depthwise: bool
    narrow: bool

    def fill(self, pixels: Value, tile: Tile) -> None:
        whole = pixels / tile.rows * tile.rows
        tiled = ((whole > 0) & (pixels - whole > _FEW_PIXELS)).choose(pixels, whole)

        def in_tiles(start: Value, stop: Value, rows: int, work: Callable[[Value, Value], None]) -> None:
            turn = Variable(Value.of(0))
            for pixel in loop(stop, start=start, step=rows):
                work(pixel.minimum(pixels - rows), turn.value)
                turn.value += 1

        def cover(start: Value, stop: Value, shape: Tile) -> None:
            if self.offsets is not None:
                in_tiles(start, stop, shape.rows, lambda pixel, _: self._sum_windows(pixel, shape.rows))
            for panel in loop(self.weights.panel_count):
                in_tiles(start, stop, shape.rows, lambda pixel, turn: self._make_tile(pixel, panel, turn, shape))  # noqa: B023

        for start in loop(tiled, step=self.walk.block):
            cover(start, (start + self.walk.block).minimum(tiled), tile)
        with when(tiled < pixels):
            cover(tiled, pixels, Tile(1, tile.width))

    def _sum_windows(self, pixel: Value, rows: int) -> None:
        assert self.offsets is not None
        pixels = [self.source + self.walk.starts[pixel + row] for row in range(rows)]
        zeros = [[Value.of(0, np.int32, LANES)]] * rows
        for row, sums in enumerate(sum_tile(zeros, pixels, self.walk.taps, self.walk.tap_count, self.offsets.ones)):
            self.offsets.window_sums[pixel + row] = sums[0].lane(0)

    def _make_tile(self, pixel: Value, panel: Value, turn: Value, tile: Tile) -> None:
        walk, weights = self.walk, self.weights
        rows, vectors = [pixel + row for row in range(tile.rows)], [panel * tile.width + v for v in range(tile.width)]
        first = [[(weights.bias + vector * LANES).load() for vector in vectors]] * tile.rows
        if self.offsets is not None:
            amounts = [(self.offsets.amounts + vector * LANES).load() for vector in vectors]
            sums = [self.offsets.window_sums[row] for row in rows]
            first = [[bias + amount * total for bias, amount in zip(first[0], amounts, strict=True)] for total in sums]
        length, source = walk.tap_count * LANES, self.source + weights.sources[panel]
        packed = weights.panels + vectors[0] * length
        # The first tiles of a panel fetch the next one between them.
        upcoming = None if self.depthwise else packed + (turn.minimum(tile.width - 1) + tile.width) * length
        pixels = [source + walk.starts[row] for row in rows]
        targets = [self.result + walk.targets[row] for row in rows]
        self._fetch_ahead(targets, vectors)
        totals = sum_tile(first, pixels, walk.taps, walk.tap_count, packed, depthwise=self.depthwise, upcoming=upcoming)
        mask = first_lanes(weights.used_lanes) if self.narrow else None
        for vector, column_sums in zip(vectors, zip(*totals, strict=True), strict=True):
            column = weights.columns[vector]
            for target, values in zip(targets, self._finished(list(column_sums), rows, vector), strict=True):
                (target + column).store(values, mask)

    def _fetch_ahead(self, targets: list[Memory], vectors: list[Value]) -> None:
        """Every tensor is kept, so a result goes to memory that is in no cache. It arrives while the sums are made."""
        size = self.result.dtype.itemsize
        ahead = 512 if self.depthwise or size == 1 else 0
        for target in targets:
            for vector in vectors if size > 1 else vectors[:1]:
                (target + self.weights.columns[vector] + ahead).prefetch()

    def _finished(self, sums: list[Value], rows: list[Value], vector: Value) -> list[Value]:
        finish = self.finish
        if isinstance(finish, Scaling):
            return Scaler(finish, vector).codes(sums, self.result.dtype)
        if isinstance(finish, DynamicRange):
            scales, bias = ((table + vector * LANES).load() for table in (finish.filter_scales, finish.bias))
            own = [finish.image_scales[self.batch + (self.top + row) * finish.by_pixel] for row in rows]
            sums = [total.astype(np.float32) * scales * scale + bias for total, scale in zip(sums, own, strict=True)]
            finish = finish.bounds
        return [total.clamp(*finish) for total in sums] if isinstance(finish, Bounds) else sums
