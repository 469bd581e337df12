"""Tensors as selections from blobs.

Ops that only move values write no layer: they rearrange a view's indices. A layer is written once something computes on
the view, and does the whole movement at once. So a channel shuffle or YOLO's Focus becomes one convolution, however
its exporter spelled it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.mapper.nnie.caffe.net import Axis, Blob, Lacking, Net

ZERO = -1
"""The index of padding."""

CHANNELS_LAST = (0, 2, 3, 1)
_LARGEST_KERNEL = 16


@lru_cache(maxsize=64)
def _counted(shape: Shape) -> Array:
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)


@dataclass(frozen=True, eq=False)
class View:
    blobs: tuple[Blob, ...]
    index: Array
    """For each value of the tensor, its place among the values of all the blobs, one blob after another."""

    @classmethod
    def of(cls, blob: Blob) -> "View":
        return cls((blob,), _counted(blob.shape))

    @classmethod
    def of_map(cls, blob: Blob, shape: Shape | None = None) -> "View":
        """With its channels last, and then in `shape`."""
        index = _counted(blob.shape).transpose(CHANNELS_LAST)
        return cls((blob,), index.reshape(shape or index.shape))

    @property
    def starts(self) -> Array:
        return np.cumsum([0, *(math.prod(blob.shape) for blob in self.blobs)])

    @property
    def is_whole(self) -> bool:
        """It is one blob's values, each once, in whatever order."""
        if self.blobs[1:] or self.index.size != self.starts[-1] or self.index.min() == ZERO:
            return False
        return bool(np.bincount(self.index.reshape(-1)).max() == 1)

    def is_blob(self, axes: Sequence[int]) -> bool:
        """Whether it is a blob as it lies, once its axes are in this order."""
        return len(self.blobs) == 1 and np.array_equal(self.index.transpose(axes), _counted(self.blobs[0].shape))

    def with_index(self, index: Array) -> "View":
        """Without the blobs that these indices leave out."""
        starts, owners = self.starts, self.owners(index)
        used = np.flatnonzero(np.bincount(owners[index != ZERO], minlength=1))
        if not len(used):
            raise Lacking("layer that gives only zeros")
        shifts = np.zeros(len(self.blobs), np.int32)
        shifts[used] = starts[used] - np.cumsum([0, *np.diff(starts)[used][:-1]])
        return View(tuple(self.blobs[slot] for slot in used), np.where(index == ZERO, ZERO, index - shifts[owners]))

    def owners(self, index: Array) -> Array:
        return np.searchsorted(self.starts[1:], index, side="right")


def in_common(views: Sequence[View]) -> list[View]:
    """The same views, over one list of blobs."""
    blobs = tuple(dict.fromkeys(blob for view in views for blob in view.blobs))
    starts, shared = View(blobs, np.empty(0)).starts, []
    for view in views:
        shifts = (starts[[blobs.index(blob) for blob in view.blobs]] - view.starts[:-1]).astype(np.int32)
        shared.append(View(blobs, np.where(view.index == ZERO, ZERO, view.index + shifts[view.owners(view.index)])))
    return shared


def fitted_axis(length: int, before: int, span: int, stride: int, count: int) -> Axis:
    """The least window that is padded alike at both ends, and holds `count` windows of `span` from -`before` on.

    The caller's window starts at `pad - before` within it.
    """
    pad = max(before, 0)
    while (room := length + 2 * pad - (count - 1) * stride) < pad - before + span:
        pad += 1
    return Axis(max(pad - before + span, room - stride + 1), stride, pad)


@dataclass(frozen=True)
class Gathering:
    """A feature map whose every channel is one of `source`'s, read from an offset in steps that all share."""

    source: Blob
    channels: Array
    """ZERO for a channel of padding."""
    offsets: Array
    """Channels x (row, column)."""
    steps: tuple[int, int]
    plane: tuple[int, int]

    @property
    def keeps_plane(self) -> bool:
        return self.plane == self.source.shape[2:] and self.steps == (1, 1) and not self.offsets.any()

    @property
    def keeps_channels(self) -> bool:
        return np.array_equal(self.channels, np.arange(self.source.shape[1]))

    def spread(self, weights: Array) -> Array:
        """Weights over the channels of `source`, from weights over these, on axis 1."""
        spread = np.zeros((len(weights), self.source.shape[1], *weights.shape[2:]), np.float32)
        real = self.channels != ZERO
        np.add.at(spread.swapaxes(0, 1), self.channels[real], weights.swapaxes(0, 1)[real])
        return spread

    def gather(self, net: Net) -> Blob:
        """By a convolution whose weights are ones and zeros."""
        if self.keeps_plane and self.keeps_channels:
            return self.source
        first, last = self.offsets.min(axis=0), self.offsets.max(axis=0)
        rows, columns = (
            fitted_axis(
                self.source.shape[2 + a], int(-first[a]), int(last[a] - first[a] + 1), self.steps[a], self.plane[a]
            )
            for a in (0, 1)
        )
        if max(rows.size, columns.size) > _LARGEST_KERNEL:
            raise Lacking("crop or padding of this size")
        depth = 1 if self.keeps_channels else self.source.shape[1]
        weights = np.zeros((len(self.channels), depth, rows.size, columns.size), np.float32)
        real = np.flatnonzero(self.channels != ZERO)
        down, across = (self.offsets[real] + (rows.pad, columns.pad)).T
        weights[real, self.channels[real] % depth, down, across] = 1
        return net.convolve(self.source, weights, None, rows, columns)


def as_frames(shape: Shape) -> Shape:
    """1 x rows x columns x channels."""
    if math.prod(shape[:-3]) != 1 or not shape:
        raise Lacking(f"layer on values of {format_shape(shape)}")
    return (1, 1, 1, *shape)[-4:]


def gathering(net: Net, view: View) -> Gathering:
    """Of a view with its channels last. It joins the view's blobs, if it has several."""
    index = view.index.reshape(as_frames(view.index.shape))[0]
    maps = [net.reshape(blob, (*blob.shape, 1, 1)) if len(blob.shape) == 2 else blob for blob in view.blobs]
    if len({blob.shape[2:] for blob in maps}) > 1 or len(maps[0].shape) != 4:
        return _from_any_layout(net, view)
    height, width = maps[0].shape[2:]
    # Side by side on the channel axis, the blobs' values keep their places.
    cells = index.reshape(-1, index.shape[2])
    firsts = (cells != ZERO).argmax(axis=0)
    known = cells[firsts, np.arange(cells.shape[1])]
    channels, places = np.where(known == ZERO, ZERO, known // (height * width)), np.maximum(known, 0) % (height * width)
    steps = _step(index[..., channels.argmax()].T, width), _step(index[..., channels.argmax()], 1)
    offsets = np.stack(np.divmod(places, width), 1) - np.stack(np.divmod(firsts, index.shape[1]), 1) * steps
    down, across = (np.arange(index.shape[a])[:, None] * steps[a] + offsets[:, a] for a in (0, 1))
    inside = ((down >= 0) & (down < height))[:, None] & ((across >= 0) & (across < width)) & (channels != ZERO)
    if not np.array_equal(index, np.where(inside, (channels * height + down[:, None]) * width + across, ZERO)):
        return _from_any_layout(net, view)
    return Gathering(net.concat(maps, 1), channels, offsets, steps, (index.shape[0], index.shape[1]))


def _step(lines: Array, unit: int) -> int:
    """How far the source moves from one value of a line to the next."""
    gaps = np.diff(lines, axis=1)[(lines[:, 1:] != ZERO) & (lines[:, :-1] != ZERO)]
    return max(int(gaps[0]) // unit, 1) if gaps.size else 1


def _from_any_layout(net: Net, view: View) -> Gathering:
    index = view.index.reshape(as_frames(view.index.shape))
    owners = view.owners(index.max(axis=(0, 1, 2)))
    ends = [0, *(np.flatnonzero(np.diff(owners)) + 1), len(owners)]
    if len(ends) > 2:
        parts = [view.with_index(index[..., start:end]) for start, end in pairwise(ends)]
        blob = net.concat([feature_map(net, part) for part in parts], 1)
    else:
        blob = laid_out(net, View(view.blobs, index.transpose(0, 3, 1, 2)))
    _, depth, height, width = blob.shape
    return Gathering(blob, np.arange(depth), np.zeros((depth, 2), int), (1, 1), (height, width))


def feature_map(net: Net, view: View) -> Blob:
    """1 x channels x rows x columns, of a view with its channels last."""
    if view.index.ndim == 4 and view.is_blob((0, 3, 1, 2)):
        return view.blobs[0]
    return gathering(net, view).gather(net)


def laid_out(net: Net, view: View) -> Blob:
    """A blob with the view's own shape and order, by Permute, Reshape and Concat."""
    index, blob = view.index, view.blobs[0]
    if not 2 <= index.ndim <= 4 or index.shape[0] != 1:
        raise Lacking(f"blob of {format_shape(index.shape)}")
    if view.blobs[1:]:
        owners = view.owners(index)
        for axis in range(1, index.ndim):
            line = np.moveaxis(owners, axis, 0).reshape(index.shape[axis], -1)
            if (line == line[:, :1]).all():
                ends = [0, *(np.flatnonzero(np.diff(line[:, 0])) + 1), len(line)]
                parts = [view.with_index(index.take(range(start, end), axis)) for start, end in pairwise(ends)]
                return net.concat([laid_out(net, part) for part in parts], axis)
    elif np.array_equal(index.reshape(-1), _counted(blob.shape).reshape(-1)):
        return net.reshape(blob, index.shape)
    elif len(blob.shape) == 4 and np.array_equal(index.reshape(-1), View.of_map(blob).index.reshape(-1)):
        shape = tuple(blob.shape[axis] for axis in CHANNELS_LAST)
        permuted = net.add("Permute", [blob], shape, "permute_param { order: 0 order: 2 order: 3 order: 1 }")
        return net.reshape(permuted, index.shape)
    raise Lacking("layer that rearranges values in this way")
