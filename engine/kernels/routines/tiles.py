"""Summing a tile of a convolution's outputs in registers: a few pixels by a few vectors of channels.

Every tap takes 32 bits of a pixel: one float, two integers that were widened to 16 bits, or four bytes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.kernels.native.flow import Memory, Variable, loop
from ruyi.engine.kernels.native.lanes import LANES, Value, instruction, joined, pieces
from ruyi.engine.kernels.native.processor import processor


class Tile(NamedTuple):
    rows: int
    width: int
    """In vectors."""


def tile_costs() -> dict[Tile, float]:
    """The tiles whose sums and operands the registers hold, and the relative time that each takes for one sum."""
    if processor().avx512:
        return {Tile(8, 1): 1.3, Tile(8, 2): 1.06, Tile(8, 3): 1.01, Tile(6, 4): 1.0, Tile(4, 5): 1.04}
    return {Tile(6, 1): 1.0}


def byte_type() -> np.dtype[np.integer] | None:
    """What the processor multiplies by signed bytes, four at a time, if it can."""
    if processor().vnni:
        return np.dtype(np.uint8)
    return np.dtype(np.int8) if processor().arm_dot else None


def sum_tile(
    first: Sequence[Sequence[Value]], pixels: Sequence[Memory], taps: Memory, count: Value, weights: Memory,
    *, depthwise: bool = False, upcoming: Memory | None = None,
) -> list[list[Value]]:  # fmt: skip
    """first[row][vector] + the sum over `count` taps of pixels[row][taps[tap]] * weights[tap, vector].

    In a dense layer a tap of the pixel meets every channel's weight; in a depthwise one each channel has its own tap.
    A line of `upcoming` is fetched on each tap.
    """
    totals, width = [[Variable(vector) for vector in row] for row in first], len(first[0])
    for tap in loop(count):
        factors = [(weights + (tap * width + vector) * LANES).load() for vector in range(width)]
        offset = taps[tap]
        if upcoming is not None:
            (upcoming + tap * LANES).prefetch()
        for pixel, row in zip(pixels, totals, strict=True):
            source = (pixel + offset).view(weights.dtype)
            values = source.load() if depthwise else source[0].spread()
            for total, factor in zip(row, factors, strict=True):
                total.value = _multiply_add(total.value, values, factor, pixel.dtype)
    return [[total.value for total in row] for row in totals]


def _multiply_add(total: Value, values: Value, weights: Value, staged: np.dtype[np.generic]) -> Value:
    if staged.kind == "f":
        return values.times_plus(weights, total)
    if processor().vnni:
        name = "x86.avx512.vpdpbusd.512" if staged.itemsize == 1 else "x86.avx512.vpdpwssd.512"
        return instruction(name, np.int32, LANES, total, values, weights)
    if staged.itemsize == 1:
        quarters = zip(
            pieces(total, 4), pieces(values.view(np.int8), 16), pieces(weights.view(np.int8), 16), strict=True
        )
        return joined([instruction("aarch64.neon.sdot.v4i32.v16i8", np.int32, 4, *quarter) for quarter in quarters])
    # LLVM knows this as x86's pmaddwd.
    products = values.view(np.int16).astype(np.int32) * weights.view(np.int16)
    return total + (products.pick(range(0, 2 * LANES, 2)) + products.pick(range(1, 2 * LANES, 2)))
