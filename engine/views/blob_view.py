"""From two blobs and the view settings to what the inspector shows. No painting happens here."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph import Array, Shape
from ruyi.engine.interpreter import Blob

Side = Literal["reference", "candidate", "board", "difference", "board_difference"]
DIFFERENCES: tuple[Side, ...] = ("difference", "board_difference")
"""The candidate less the reference; the board less its simulation."""
Notation = Literal["real", "stored", "hex"]
Condition = Literal["empty", "invalid", "zero", "constant"]
Cell = tuple[int, int, int]
"""Channel, row, column."""

SHADES = 253
"""Pixels below this are values, lowest to highest. An odd count gives a difference of zero a shade of its own."""
CLIPPED = 253
INVALID = 254
BLANK = 255
WHOLE_RANGE = (0.0, 1.0)
CALM_SHARE = 0.1
"""The least of the values' range that a scale for errors spans, so that rounding noise looks as small as it is."""

_MOST_POINTS = 20_000


@dataclass(frozen=True)
class Arrangement:
    """Any tensor as a stack of planes, one for each channel. What has no plane of its own is folded into rows."""

    shape: Shape
    axis: int | None
    """The channel axis. A vector has none: it is one plane."""
    rows: int
    columns: int

    @classmethod
    def of(cls, shape: Shape, axis: int = -1) -> "Arrangement":
        if sum(length > 1 for length in shape) <= 1 or 0 in shape:
            return cls(shape, None, math.prod(shape), 1)
        axis %= len(shape)
        rest = [length for index, length in enumerate(shape) if index != axis and length > 1]
        size = math.prod(rest)
        has_plane = len(rest) > 1 and 1 / 8 <= size / rest[-1] ** 2 <= 8
        is_feature_map = len(shape) == 4 and axis == 3 and len(rest) > 1
        columns = rest[-1] if has_plane or is_feature_map else math.isqrt(size - 1) + 1
        return cls(shape, axis, -(-size // columns), columns)

    @property
    def channels(self) -> int:
        return 1 if self.axis is None else self.shape[self.axis]

    def by_channel(self, array: Array) -> Array:
        return (array if self.axis is None else np.moveaxis(array, self.axis, 0)).reshape(self.channels, -1)

    def index(self, cell: Cell) -> tuple[int, ...] | None:
        """Where the cell is in the tensor; None in the unused end of a folded plane."""
        channel, row, column = cell
        rest = [length for axis, length in enumerate(self.shape) if axis != self.axis]
        flat = row * self.columns + column
        if not (0 <= channel < self.channels and 0 <= column < self.columns and 0 <= flat < math.prod(rest)):
            return None
        index = [int(place) for place in np.unravel_index(flat, rest)]
        if self.axis is not None:
            index.insert(self.axis, channel)
        return tuple(index)

    def cell(self, index: tuple[int, ...]) -> Cell:
        """The inverse of `index`."""
        flat = 0
        for axis, (place, length) in enumerate(zip(index, self.shape, strict=True)):
            flat = flat if axis == self.axis else flat * length + place
        return (0 if self.axis is None else index[self.axis], *divmod(flat, self.columns))


@dataclass(frozen=True, eq=False)
class ChannelErrors:
    rms: Array
    """For each channel. One with NaN in it has an infinite error."""
    level: float
    """The root mean square of the whole tensor that they are measured from."""


class BlobPair:
    """The same value in both models. Either may be missing; a reference of another size cannot be set beside it."""

    def __init__(
        self,
        reference: Blob | None,
        candidate: Blob | None,
        channel_axis: int = -1,
        board: Blob | None = None,
        *,
        floor: float | None = None,
    ) -> None:
        """The next activation discards what is below `floor`, so nothing is lost by clipping there."""
        self.floor = floor
        lead = candidate or reference
        if lead is None:
            raise ValueError("there is no blob to show")
        self.lead = lead
        self.arrangement = Arrangement.of(lead.array.shape, channel_axis)
        self.blobs: dict[Side, Blob] = {}
        if reference and reference.array.size == lead.array.size:
            self.blobs["reference"] = reference
        if candidate:
            self.blobs["candidate"] = candidate
        if board and board.array.size == lead.array.size:
            self.blobs["board"] = board
        self.values = values = {side: blob.values.reshape(lead.array.shape) for side, blob in self.blobs.items()}
        with np.errstate(all="ignore"):
            if candidate and "reference" in values:
                values["difference"] = values["candidate"] - values["reference"]
            if "board" in values:
                values["board_difference"] = values["board"] - values["candidate" if candidate else "reference"]

    @property
    def is_vector(self) -> bool:
        return self.arrangement.axis is None

    @property
    def is_series(self) -> bool:
        """Each channel is one row of values, such as a sensor's signal."""
        plan = self.arrangement
        return not self.is_vector and sum(n > 1 for axis, n in enumerate(plan.shape) if axis != plan.axis) == 1

    @cached_property
    def larger_difference(self) -> Side | None:
        """A calm simulation must not hide a board that is wrong."""
        sides = [side for side in DIFFERENCES if side in self.values]
        if len(sides) < 2:
            return next(iter(sides), None)
        return max(sides, key=lambda side: np.nan_to_num(np.linalg.norm(self.values[side].ravel()), nan=np.inf))

    @cached_property
    def channel_errors(self) -> ChannelErrors | None:
        if (side := self.larger_difference) is None or not self.lead.array.size:
            return None
        difference = self.values[side]
        first = next(iter(self.values.values())).ravel()
        if self.floor is not None and side == "difference":
            difference = self.values["candidate"] - np.maximum(self.values["reference"], self.floor)
        errors = self.arrangement.by_channel(difference)
        with np.errstate(all="ignore"):
            rms = np.sqrt(np.einsum("ij,ij->i", errors, errors, dtype=np.float64) / errors.shape[1])
            level = math.sqrt(np.einsum("i,i", first, first, dtype=np.float64) / first.size)
        return ChannelErrors(np.where(np.isnan(rms), np.inf, rms), level if math.isfinite(level) else 0.0)

    @cached_property
    def worst_channels(self) -> list[int]:
        if self.channel_errors is None:
            return list(range(self.arrangement.channels))
        return list(np.argsort(-self.channel_errors.rms, kind="stable").tolist())

    @cached_property
    def clipped(self) -> dict[Side, NDArray[np.bool_]]:
        """For each quantized side: saturated values whose reference lies further out.

        A ReLU6's ceiling and a SiLU's floor are at an end of the range by design, and lose nothing there.
        """
        found = {}
        for side, blob in self.blobs.items():
            if (quantization := blob.tensor.quantization) is None or blob.array.dtype.kind not in "iu":
                continue
            found[side] = marks = np.array(quantization.saturated(blob.array)).reshape(self.arrangement.shape)
            if side != "reference" and "reference" in self.values and marks.any():
                own = self.values[side][marks]
                beyond = (self.values["reference"][marks] - own) * np.sign(own) > quantization.scales.max()
                marks[marks] = beyond if self.floor is None else beyond & (own > 0)
        return found

    def clipped_share(self, channel: int | None) -> float:
        """Of the side that is examined."""
        marks, axis = self.clipped.get("candidate", self.clipped.get("reference")), self.arrangement.axis
        if marks is None:
            return 0.0
        own = marks if channel is None or axis is None else marks.take(channel, axis)
        return int(np.count_nonzero(own)) / max(own.size, 1)

    def select(self, side: Side, channel: int | None) -> Array:
        values = self.values[side]
        axis = self.arrangement.axis
        return (values if channel is None or axis is None else values.take(channel, axis)).reshape(-1)

    def limits(self) -> tuple[float, float] | None:
        """Where the quantized side clips."""
        tensor = self.lead.tensor
        return tensor.quantization.limits(tensor.dtype) if tensor.quantization else None

    def position(self, cell: Cell) -> tuple[int, ...] | None:
        """The cell's index in the layout that the user knows."""
        index, axes = self.arrangement.index(cell), self.lead.tensor.source_axes
        return index if index is None or axes is None else tuple(index[axis] for axis in axes)

    def text(self, side: Side, cell: Cell, notation: Notation = "real", digits: int = 6) -> str:
        index = self.arrangement.index(cell)
        if index is None:
            return ""
        if notation == "real" or side in DIFFERENCES:
            quantization = self.lead.tensor.quantization
            if notation != "real" and quantization and quantization.scales.all():
                scale = quantization.scales[index[quantization.axis] if quantization.per_channel else 0]
                return f"{float(self.values[side][index]) / float(scale):+.2f}"
            return f"{float(self.values[side][index]):.{digits}g}"
        stored = self.blobs[side].array.reshape(self.arrangement.shape)[index]
        if notation == "hex":
            return "0x" + np.array(stored, stored.dtype.newbyteorder(">")).tobytes().hex().upper()
        return str(stored)

    def is_saturated(self, side: Side, cell: Cell) -> bool:
        index, blob = self.arrangement.index(cell), self.blobs.get(side)
        if index is None or blob is None or (quantization := blob.tensor.quantization) is None:
            return False
        code, ends = blob.array.reshape(self.arrangement.shape)[index], np.iinfo(blob.array.dtype)
        return bool(code in (ends.min, ends.max) and code != quantization.zero_point)

    def condition(self, side: Side, channel: int | None = None) -> Condition | None:
        """What a picture alone would not make plain."""
        values = self.select(side, channel)
        if not values.size:
            return "empty"
        low, high = float(values.min()), float(values.max())
        if not (math.isfinite(low) and math.isfinite(high)):
            return "invalid"
        if low == high == 0:
            return "zero"
        return "constant" if low == high and values.size > 1 else None


@dataclass(frozen=True)
class MosaicSettings:
    channel: int | None = None
    """One channel, or all."""
    worst_first: bool = True
    each_channel_scaled: bool = False
    aspect: float = 1.0
    """Width over height of the space for one side."""
    value_range: tuple[float, float] = WHOLE_RANGE
    """The part of the values' range that the shades span, as shares of it."""
    difference_range: tuple[float, float] = WHOLE_RANGE
    marks_clipped: bool = False

    def range_of(self, side: Side) -> tuple[float, float]:
        return self.difference_range if side in DIFFERENCES else self.value_range


@dataclass(frozen=True, eq=False)
class Mosaic:
    pair: BlobPair
    channels: list[int]
    """In the order of the tiles."""
    across: int
    pixels: dict[Side, NDArray[np.uint8]]
    levels: dict[Side, tuple[float, float]]
    """The values of the first and last shade. Empty when each channel has its own."""

    @property
    def pitch(self) -> tuple[int, int]:
        """From one tile to the next: columns, rows."""
        return self.pair.arrangement.columns + 1, self.pair.arrangement.rows + 1

    def cell_at(self, x: float, y: float) -> Cell | None:
        (right, column), (down, row) = divmod(math.floor(x), self.pitch[0]), divmod(math.floor(y), self.pitch[1])
        tile = down * self.across + right
        if not (0 <= right < self.across and 0 <= tile < len(self.channels)):
            return None
        cell = (self.channels[tile], row, column)
        return None if self.pair.arrangement.index(cell) is None else cell

    def corner(self, tile: int) -> tuple[int, int]:
        return tile % self.across * self.pitch[0], tile // self.across * self.pitch[1]


def mosaic_of(pair: BlobPair, settings: MosaicSettings) -> Mosaic:
    plan = pair.arrangement
    if settings.channel is not None:
        channels = [min(settings.channel, plan.channels - 1)]
    else:
        channels = pair.worst_channels if settings.worst_first else list(range(plan.channels))
    ideal = math.sqrt(len(channels) * settings.aspect * (plan.rows + 1) / (plan.columns + 1))
    across = min(max(round(ideal), 1), len(channels))
    planes = {side: plan.by_channel(values)[channels] for side, values in pair.values.items()}
    low, high = _span([planes[side] for side in pair.blobs], settings.each_channel_scaled)
    spans = dict.fromkeys(planes, (low, high))
    for side in planes.keys() & {*DIFFERENCES}:
        largest = np.abs(_span([planes[side]], settings.each_channel_scaled)).max(axis=0)
        reach = np.maximum(largest, (high - low) * CALM_SHARE)
        spans[side] = (0 - reach, reach)  # Not -reach, which would label a scale "-0".
    pixels = {}
    for side, (first, last) in spans.items():
        lower, upper = settings.range_of(side)
        spans[side] = first + lower * (last - first), last - (1 - upper) * (last - first)
        shades = shade(planes[side], *spans[side])
        if settings.marks_clipped and side in pair.clipped and pair.clipped[side].any():
            shades[plan.by_channel(pair.clipped[side])[channels]] = CLIPPED
        pixels[side] = _tile(shades, plan, across)
    levels = {} if settings.each_channel_scaled else {side: (a.item(), b.item()) for side, (a, b) in spans.items()}
    return Mosaic(pair, channels, across, pixels, levels)


def _span(stacks: list[Array], each: bool) -> tuple[Array, Array]:
    """The lowest and highest finite value, of each channel or of all, as columns."""
    finite = [True if (mask := np.isfinite(stack)).all() else mask for stack in stacks]  # A mask is slow.
    masked = list(zip(stacks, finite, strict=True))
    lows = np.min([s.min(axis=1, where=own, initial=np.inf) for s, own in masked], axis=0).astype(np.float64)
    highs = np.max([s.max(axis=1, where=own, initial=-np.inf) for s, own in masked], axis=0).astype(np.float64)
    if not each:
        lows, highs = lows.min(keepdims=True), highs.max(keepdims=True)
    known = lows <= highs
    return np.where(known, lows, 0)[:, None], np.where(known, highs, 0)[:, None]


def shade(planes: Array, low: Array, high: Array) -> NDArray[np.uint8]:
    with np.errstate(all="ignore"):
        gain = np.where(high > low, (SHADES - 1) / (high - low), 0).astype(np.float32)
        shades = planes - ((low + high) / 2).astype(np.float32)
        shades *= gain
        shades += SHADES / 2
        found: NDArray[np.uint8] = shades.clip(0, SHADES - 1, out=shades).astype(np.uint8)
        found[~np.isfinite(planes)] = INVALID
        return found


def _tile(shades: NDArray[np.uint8], plan: Arrangement, across: int) -> NDArray[np.uint8]:
    count, down = len(shades), -(-len(shades) // across)
    planes = np.full((count, plan.rows * plan.columns), BLANK, np.uint8)
    planes[:, : shades.shape[1]] = shades
    tiles = np.full((down * across, plan.rows + 1, plan.columns + 1), BLANK, np.uint8)
    tiles[:count, :-1, :-1] = planes.reshape(count, plan.rows, plan.columns)
    sheet = tiles.reshape(down, across, plan.rows + 1, -1).swapaxes(1, 2).reshape(down * (plan.rows + 1), -1)
    return np.ascontiguousarray(sheet[:-1, :-1])


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Array
    counts: dict[Side, Array]


def histogram_of(pair: BlobPair, channel: int | None, bins: int = 80) -> Histogram:
    """Bins hold a whole number of quantization steps: otherwise the candidate's bars would beat like a comb."""
    sides = {side: pair.select(side, channel) for side in pair.blobs}
    low, high = (bound.item() for bound in _span([values[None] for values in sides.values()], each=False))
    width = max((high - low) / bins, abs(high) * 1e-5) or 1.0
    quantization = pair.lead.tensor.quantization
    if quantization and not quantization.per_channel and 0 < (step := quantization.scale) < math.inf:
        width = math.ceil(width / step) * step
        low = (math.floor(low / step) - 0.5) * step
    edges = low + width * np.arange(math.floor((high - low) / width) + 2)
    counts = {
        side: np.histogram(values[np.isfinite(values)].astype(np.float64), len(edges) - 1, (edges[0], edges[-1]))[0]
        for side, values in sides.items()
    }
    return Histogram(edges, counts)


def scatter_of(pair: BlobPair, channel: int | None) -> tuple[Array, Array]:
    """Reference and candidate values. A large tensor is sampled, but its worst values are always among them."""
    reference, candidate = pair.select("reference", channel), pair.select("candidate", channel)
    errors = np.abs(pair.select("difference", channel))
    kept = np.flatnonzero(np.isfinite(errors))
    if len(kept) > _MOST_POINTS:
        worst = kept[np.argpartition(errors[kept], -_MOST_POINTS // 10)[-_MOST_POINTS // 10 :]]
        kept = np.union1d(worst, np.random.default_rng(0).choice(kept, _MOST_POINTS - len(worst)))
    return reference[kept], candidate[kept]


def top_entries(pair: BlobPair, count: int = 5, channel: int | None = None) -> list[int]:
    """The places of a vector's highest values in either model, the reference's first."""
    sides = [np.nan_to_num(pair.select(side, channel), nan=-np.inf) for side in pair.blobs]
    return list(dict.fromkeys(int(place) for side in sides for place in np.argsort(-side, kind="stable")[:count]))
