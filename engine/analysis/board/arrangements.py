"""The ways in which the right values end up in the wrong places of a buffer."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.formats.dumps.packing import ALIGNMENTS, BLOCKS
from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.phrases import phrase

ABSENT = -1
_MOST_PERMUTED_AXES = 4
_MOST_PERMUTED_CHANNELS = 4


@dataclass(frozen=True, eq=False)
class Arrangement:
    cause: str
    """`layout`, `stride` or `channel-order`; empty for the tensor's own order."""
    description: str
    places: Array
    """In the tensor's shape: where in the buffer each value is, or `ABSENT`."""
    numbers: Mapping[str, float] = field(default_factory=dict)


def plain(shape: Shape) -> Arrangement:
    return Arrangement("", "", np.arange(math.prod(shape)).reshape(shape))


def is_shuffle(expected: Array, actual: Array) -> bool:
    in_place = Noise.of([expected], [actual]).sqnr_db
    ranked = Noise.of([np.sort(expected, None)], [np.sort(actual, None)]).sqnr_db
    return ranked > max(limits.SHUFFLED_DB, in_place + limits.SHUFFLED_GAIN_DB)


def layouts(shape: Shape) -> Iterator[Arrangement]:
    axes = squeezed(shape)
    if not 1 < len(axes) <= _MOST_PERMUTED_AXES:
        return
    count = np.arange(math.prod(axes))
    orders = list(itertools.permutations(range(len(axes))))[1:]
    for order in orders:
        stored = tuple(axes[axis] for axis in order)
        places = count.reshape(stored).transpose(np.argsort(order)).reshape(shape)
        words = phrase(
            "stored as {0} (axes {1}) where {2} is expected", format_shape(stored), order, format_shape(axes)
        )
        yield Arrangement("layout", words, places)
    for order in orders:
        stored = tuple(axes[axis] for axis in order)
        moved = count.reshape(stored).transpose(np.argsort(order)).reshape(-1)
        words = phrase("reshaped to {0} and then transposed, though the order was right already", format_shape(stored))
        yield Arrangement("layout", words, np.argsort(moved).reshape(shape))
    for block in BLOCKS if len(axes) == 3 else ():
        words = phrase("stored in blocks of {0} channels", block) + " (NC1HWC2)"
        if axes[2] > block and axes[2] % block == 0:
            yield Arrangement("layout", words, count.reshape(-1, *axes[:2], block).transpose(1, 2, 0, 3).reshape(shape))
        if axes[0] > block and axes[0] % block == 0:
            yield Arrangement("layout", words, count.reshape(-1, *axes[1:], block).transpose(0, 3, 1, 2).reshape(shape))


def turned(shape: Shape, rows: int) -> Iterator[Arrangement]:
    """For a picture whose rows are this axis, and whose columns are the next."""
    places = plain(shape).places
    yield Arrangement("layout", phrase("upside down"), np.flip(places, rows))
    yield Arrangement("layout", phrase("mirrored"), np.flip(places, rows + 1))
    for turns in (1, 2, 3) if shape[rows] == shape[rows + 1] else (2,):
        yield Arrangement(
            "layout", phrase("turned by {0} degrees", 90 * turns), np.rot90(places, turns, (rows, rows + 1))
        )


def channel_orders(shape: Shape, axis: int, *, is_picture: bool) -> Iterator[Arrangement]:
    """Of a few channels, such as a sensor's axes."""
    if 1 < shape[axis] <= _MOST_PERMUTED_CHANNELS:
        # Reversed colours are tried beside every other arrangement.
        for order in list(itertools.permutations(range(shape[axis])))[1 : -1 if is_picture else None]:
            words = phrase("with its channels in the order {0}", ", ".join(map(str, order)))
            yield Arrangement("channel-order", words, plain(shape).places.take(np.argsort(order), axis))


def offsets(expected: Array, buffer: Array, pixel: int) -> Iterator[Arrangement]:
    """Values that start elsewhere: after a header, in a ring buffer, or behind a fourth channel."""
    shape, count = expected.shape, np.arange(expected.size)
    if (times := buffer.size // expected.size) > 1:
        for first in range(min(times, _MOST_PERMUTED_CHANNELS)):
            words = phrase("one value in every {0}, as of interleaved channels", times)
            yield Arrangement("stride", words, (count * times + first).reshape(shape))
    if pixel > 1:
        words = phrase("in pixels of {0} values, of which the first is alpha", pixel + 1)
        places = count // pixel * (pixel + 1) + count % pixel + 1
        yield Arrangement("stride", words, np.where(places < buffer.size, places, ABSENT).reshape(shape))
    one, other = (np.fft.rfft(side.reshape(-1) - side.mean(), buffer.size) for side in (expected, buffer))
    cross = other * one.conj()
    start = int(np.fft.irfft(cross / (np.abs(cross) + 1e-30), buffer.size).argmax())
    if start and (pixel == 0 or start % pixel or buffer.size > expected.size):
        late = start if 2 * start <= buffer.size else start - buffer.size
        words = phrase("moved by {0:+,} values", late)
        yield Arrangement("layout", words, ((count + start) % buffer.size).reshape(shape))
        places = np.where((count + late >= 0) & (count + late < buffer.size), count + late, ABSENT)
        yield Arrangement("layout", words, places.reshape(shape))


def strides(expected: Array, buffer: Array) -> Iterator[Arrangement]:
    """Padding after each pixel, row or plane; or a reader that skips padding which is not there."""
    shape = expected.shape
    axes = squeezed(shape)
    count = np.arange(expected.size)
    for split in range(1, len(axes)):
        length = math.prod(axes[split:])
        rows, columns = np.divmod(count, length)
        for pitch in _pitches(expected.reshape(-1), buffer, length, math.prod(axes[split + 1 :])):
            numbers = {"row_values": length, "stride_values": pitch}
            places = rows * pitch + columns
            words = phrase("in runs of {0:,} values that start {1:,} apart", length, pitch)
            yield Arrangement("stride", words, np.where(places < buffer.size, places, ABSENT).reshape(shape), numbers)
            if buffer.size == expected.size:
                read_rows, read_columns = np.divmod(count, pitch)
                places = np.where(read_columns < length, read_rows * length + read_columns, ABSENT)
                words = phrase(
                    "copied as if its runs of {0:,} values started {1:,} apart, which they do not", length, pitch
                )
                yield Arrangement("stride", words, places.reshape(shape), numbers)


def _pitches(expected: Array, buffer: Array, length: int, pixel: int) -> list[int]:
    aligned = {-(-length // (unit * size)) * unit * size for size in ALIGNMENTS for unit in {1, pixel}}
    found = {pitch for pitch in aligned if pitch <= max(2 * length, max(BLOCKS))} | {
        buffer.size * length // expected.size
    }
    if length >= limits.FEW_VALUES:
        # Any other padding shows in where the next few rows begin, whichever side has it.
        found |= {_likeliest_pitch(expected, buffer, length), _likeliest_pitch(buffer, expected, length)}
    return sorted(pitch for pitch in found if pitch > length)


def _likeliest_pitch(tight: Array, padded: Array, length: int) -> int:
    pitches = np.arange(length, min(2 * length, length + 1024) + 1)
    last = min(tight.size // length - 1, (padded.size - length) // int(pitches[-1]))
    if last < 1:
        return length
    rows, columns = np.unique(np.linspace(1, last, 6).astype(int))[:, None], np.arange(0, length, -(-length // 64))
    wanted = tight[rows * length + columns].reshape(-1).astype(np.float64)
    tried = padded[pitches[:, None, None] * rows + columns].reshape(len(pitches), -1).astype(np.float64)
    tried -= tried.mean(axis=1, keepdims=True)
    return int(pitches[np.argmax(tried @ (wanted - wanted.mean()) / (np.linalg.norm(tried, axis=1) + 1e-30))])
