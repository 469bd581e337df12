"""The padded and blocked forms in which accelerators keep a tensor."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import NCHW, Array, Shape, Tensor
from ruyi.engine.support.phrases import phrase

ALIGNMENTS = (2, 4, 8, 16, 32, 64, 128, 256)
BLOCKS = (4, 8, 16, 32)
_LONGEST_TAIL = 64


@dataclass(frozen=True)
class Packing:
    words: str
    """As in "stored with its 2 channels padded to 16"."""
    stored: Shape
    """Of the whole buffer, with its padding."""
    held: Shape
    """Of the part that holds values."""
    shape: Shape
    """Of those values, before their axes move."""
    axes: tuple[int, ...]
    """Of the tensor, in the order in which they are stored."""
    in_blocks: bool = False
    """`stored` is N x C1 x H x W x C2."""

    @property
    def is_padded(self) -> bool:
        return math.prod(self.stored) > math.prod(self.shape)

    def unpack(self, flat: Array) -> Array:
        """In the engine's layout."""
        values = flat.reshape(self.stored)
        if self.in_blocks:
            values = values.transpose(0, 2, 3, 1, 4).reshape(self.stored[0], *self.stored[2:4], -1)
        values = values[tuple(map(slice, self.held))].reshape(self.shape)
        return np.asarray(values.transpose(np.argsort(self.axes)), order="C")


def packings(tensor: Tensor, count: int) -> Iterator[Packing]:
    """Each way, but its own, in which a buffer of `count` values may hold the tensor."""
    if count < tensor.size or not tensor.size or not tensor.shape:
        return
    own = tuple(range(len(tensor.shape)))
    is_map = len(own) == len(NCHW)
    orders = dict.fromkeys([own, tensor.source_axes or own, NCHW if is_map else own])
    found = itertools.chain(
        _of_a_map(tensor.shape) if is_map else (), *(_in_runs(tensor.shape, axes, count) for axes in orders)
    )
    yield from (packing for packing in found if math.prod(packing.stored) == count)
    if count == tensor.size and is_map and tensor.shape[3] > 1:
        for axes in (axes for axes in orders if axes != (tensor.source_axes or own)):
            shape = tuple(tensor.shape[axis] for axis in axes)
            words = phrase("with its channels last") if axes == own else phrase("with its channels first")
            yield Packing(words, shape, shape, shape, axes)


def _aligned(length: int, unit: int = 1) -> list[int]:
    return sorted({-(-length // (unit * size)) * unit * size for size in ALIGNMENTS} - {length})


def _of_a_map(shape: Shape) -> Iterator[Packing]:
    frames, height, width, channels = shape
    for pitch in (width, *_aligned(width)):
        rows = phrase(", and its rows of {0} pixels padded to {1}", width, pitch) if pitch > width else ""
        for padded in _aligned(channels):
            words = phrase("with its {0} channels padded to {1} for each pixel", channels, padded) + rows
            yield Packing(words, (frames, height, pitch, padded), shape, shape, (0, 1, 2, 3))
        for block in (block for block in BLOCKS if block < channels):
            words = phrase("in blocks of {0} channels (NC1HWC2)", block) + rows
            stored = frames, -(-channels // block), height, pitch, block
            yield Packing(words, stored, shape, shape, (0, 1, 2, 3), in_blocks=True)


def _in_runs(own: Shape, axes: tuple[int, ...], count: int) -> Iterator[Packing]:
    """Padding after each row, after each plane, or only after the last value."""
    shape = tuple(own[axis] for axis in axes)
    for split in reversed(range(len(shape))):
        runs, length = math.prod(shape[:split]), math.prod(shape[split:])
        pitch = count // runs
        is_aligned = pitch in {*_aligned(length), *_aligned(length, math.prod(shape[split + 1 :]))}
        if length == 1 or not is_aligned or (runs == 1 and pitch - length >= _LONGEST_TAIL):
            continue
        words = phrase("with each run of {0:,} values padded to {1:,}", length, pitch)
        if runs == 1:
            words = phrase("with its {0:,} values padded to {1:,}", length, pitch)
        yield Packing(words, (runs, pitch), (runs, length), shape, axes)
