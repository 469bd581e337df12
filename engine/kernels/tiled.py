"""The compiled loops of a tuned convolution.

The image is taken in bands of rows. Each band is staged, with its padding, in a buffer small enough to stay in the
cache. There every window is the same list of offsets (`taps`) from its pixel's own (`starts`), so nothing is copied
out of windows and no loop tests for an edge.
"""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from ruyi.engine.graph import Array
from ruyi.engine.kernels.compiled import compiled
from ruyi.engine.kernels.lanes import LANES
from ruyi.engine.kernels.tiles import CODES_PER_TAP, COLUMNS, ROWS, add_offsets, finish_vector, sum_tile


class Plan(NamedTuple):
    """It travels as an array, which numba takes in faster than a tuple. Lengths count values, not pixels."""

    height: int
    row_length: int
    top: int
    left_length: int
    staged_row_length: int
    stride: int
    span: int
    """How many rows of the input one row of the output sees."""
    band: int
    """How many rows of the output are made from one staging."""
    output_height: int
    output_width: int
    channels: int
    depthwise: int
    rule: int
    flip: int
    """Staged codes are unsigned: this is 128 for int8."""


STAGED_CODE = np.dtype(f"uint{32 // CODES_PER_TAP}")

_PLAN_LENGTH = len(Plan._fields)
_ALIGNMENT = 64
_BLOCK = 48
"""How many pixels are summed before they are finished: a whole number of tiles."""


@compiled()
def _aligned(count: int, like: Array) -> Array:
    """A vector that straddles two cache lines takes twice as long to load."""
    spare = np.empty(count + _ALIGNMENT, like.dtype)
    return spare[(_ALIGNMENT - np.int64(spare.ctypes.data) % _ALIGNMENT) // spare.itemsize :]


@compiled()
def _fill(target: Array, start: int, stop: int, value: int) -> None:
    for index in range(np.uint64(start), np.uint64(stop)):
        target[index] = value


@compiled()
def _stage(image: Array, image_at: int, first_row: int, rows: int, plan: Plan, fill: int, staged: Array) -> None:
    length, row, end = plan.row_length, max(first_row, 0), min(first_row + rows, plan.height)
    # Rows with no padding between them are copied as one.
    together = max(end - row, 1) if length == plan.staged_row_length else 1
    filled = 0
    while row < end:
        start = (row - first_row) * plan.staged_row_length + plan.left_length
        _fill(staged, filled, start, fill)
        # Unsigned indices spare numba its test for negative ones, so that the loop is vectorized.
        source, target = np.uint64(image_at + row * length), np.uint64(start)
        for index in range(np.uint64(together * length)):
            value = image[source + index]
            staged[target + index] = value if isinstance(value, np.float32) else np.uint8(value ^ plan.flip)
        filled = start + together * length
        row += together
    _fill(staged, filled, rows * plan.staged_row_length, fill)


@compiled(
    *(
        f"void(const({value}[:, :, :, ::1]), {value}[:, :, :, ::1], int64[::1], int64[::1], int64[::1], "
        f"{total}[::1], {total}[::1], {total}[::1], {staged}[::1], int64, int64)"
        for value, total, staged in (("uint8", "int32", STAGED_CODE), ("float32", "float32", "float32"))
    )
)
def convolve_rows(
    image: Array, result: Array, packed_plan: Array, starts: Array, taps: Array, weights: Array, offsets: Array,
    tables: Array, fill: Array, row: int, stop: int,
) -> None:  # fmt: skip
    """Fill these rows of the result, counted through the whole batch.

    `offsets`, unless empty, is what each channel's packed weights lack. A vector of ones follows the weights then, to
    sum each window's inputs. `fill` holds the value that pads, in the type that is staged.
    """
    plan = Plan(*to_fixed_tuple(packed_plan, _PLAN_LENGTH))
    values, channels, count, rule = image.reshape(image.size), plan.channels, len(taps), plan.rule
    staged = _aligned(((plan.band - 1) * plan.stride + plan.span) * plan.staged_row_length + COLUMNS, fill)
    sums = _aligned(2 * _BLOCK * COLUMNS, weights)
    inputs = sums[_BLOCK * COLUMNS :]
    while row < stop:
        batch, top = divmod(row, plan.output_height)
        rows = min(plan.band, plan.output_height - top, stop - row)
        first_row, needed = top * plan.stride - plan.top, (rows - 1) * plan.stride + plan.span
        _stage(values, batch * plan.height * plan.row_length, first_row, needed, plan, fill[0], staged)
        for pixel in range(0, rows * plan.output_width, _BLOCK):
            pixels = min(_BLOCK, rows * plan.output_width - pixel)
            result_at = (row * plan.output_width + pixel) * channels
            if len(offsets):
                ones = len(weights) - count * LANES
                for at in range(0, pixels, ROWS):
                    sum_tile(0, 1, staged, 0, starts, pixel + at, taps, count, weights, ones, inputs, at * COLUMNS)
            for column in range(0, channels, COLUMNS):
                width = (min(COLUMNS, channels - column) + LANES - 1) // LANES
                for at in range(0, pixels, ROWS):
                    sum_tile(
                        plan.depthwise, width, staged, column * plan.depthwise, starts, pixel + at, taps, count,
                        weights, column * count, sums, at * COLUMNS,
                    )  # fmt: skip
                for at in range(0, width * LANES, LANES):
                    if len(offsets):
                        add_offsets(sums, at, pixels, inputs, offsets, column + at)
                    finish_vector(rule, sums, at, COLUMNS, pixels, tables, column + at, result, result_at, channels)
        row += rows


@compiled("void(int32[::1], int64, int64, int64, int32[::1], uint8[:, :, :, ::1])")
def finish_rows(sums: Array, pixels: int, channels: int, rule: int, tables: Array, result: Array) -> None:
    """Turn sums that BLAS made into codes. One spare vector must follow the sums."""
    for pixel in range(0, pixels, _BLOCK):
        at, rows = pixel * channels, min(_BLOCK, pixels - pixel)
        for column in range(0, channels, LANES):
            finish_vector(rule, sums, at + column, channels, rows, tables, column, result, at, channels)
