"""What an application did to its input, worked out from the values that it sent and those that it should have.

Signedness, arrangement, channel order and resizing are searched together, by a correlation that no gain or offset can
disturb. A straight line through what is left gives the mean and scale.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board import arrangements, limits
from ruyi.engine.analysis.board.arrangements import ABSENT, Arrangement
from ruyi.engine.analysis.board.pixel_formats import (
    BYTES_SWAPPED,
    Levels,
    pixel_formats,
    range_mistake,
    with_bytes_swapped,
)
from ruyi.engine.analysis.board.resizes import Rendering, other_sharpness, resizings
from ruyi.engine.analysis.board.storing import Stored, storing_mistake
from ruyi.engine.analysis.comparison.noise import decibels
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.quantization import flip_sign
from ruyi.engine.support.phrases import phrase

_THINNED_SIDE, _THINNED_LENGTH = 48, 4096


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One account of the buffer."""

    arrangement: Arrangement
    flipped: bool = False
    """The top bit of each byte: uint8 for int8, or the reverse."""
    swapped: bool = False
    rendering: Rendering | None = None
    repacked: bool = False
    """As RGB565, in the other byte order."""

    @property
    def faults(self) -> int:
        return sum(map(bool, (self.arrangement.cause, self.flipped, self.swapped, self.rendering, self.repacked)))

    @property
    def resizing(self) -> Rendering | None:
        return self.rendering if self.rendering and self.rendering.cause == "resize" else None


@dataclass(frozen=True, eq=False)
class InputFit:
    """Real values are rows x columns x channels for a picture, and otherwise one column of one channel."""

    tensor: Tensor
    index: int
    buffer: Array
    """Flat, in the tensor's type, and no shorter than the tensor."""
    wanted: Array
    """The stored values that the model should have been given, in its source's layout."""
    stimulus: Stimulus | None
    is_inferred: bool = False
    """The board did not dump it. With this one, the simulation gives what the board did dump."""
    is_state: bool = False
    """It is what the model hands from one run to the next."""
    is_fitted: bool = False
    """The board dumped bare integers, which were given the sample's mean and spread."""

    @cached_property
    def levels(self) -> Levels:
        return Levels.of(self.stimulus, self.expected)

    @cached_property
    def slot(self) -> ImageSlot | None:
        slot = ImageSlot.of(self.tensor)
        return slot if slot and slot.height * slot.width * slot.channels == self.tensor.size else None

    @cached_property
    def as_read(self) -> Array:
        """The stored values that the model takes from the buffer."""
        return self.buffer[: self.tensor.size].reshape(self.tensor.source_shape)

    @cached_property
    def expected(self) -> Array:
        return self._picture(self._real(self.wanted))

    @cached_property
    def sent(self) -> Array:
        return self._picture(self._real(self.as_read))

    @cached_property
    def sqnr_db(self) -> float:
        return self._sqnr(self.sent)

    @cached_property
    def agrees(self) -> bool:
        step = self.tensor.quantization.scale if self.tensor.quantization else 0
        return self.sqnr_db >= limits.SAME_DB or bool(np.abs(self.sent - self.expected).max() <= 1.001 * step)

    @property
    def matters(self) -> bool:
        """It differs by more than another decoder's or resizer's noise would make it."""
        if self.agrees:
            return False
        found = self.hypothesis
        if found.rendering and found.rendering.is_right:
            return found.faults > 1 or self.rescaled
        other_filter = found.resizing is not None and found.resizing.interpolation_only
        return self.sqnr_db < limits.HARMLESS_DB or found.faults > other_filter or self.rescaled or bool(self.misstored)

    @cached_property
    def hypothesis(self) -> Hypothesis:
        start = Hypothesis(arrangements.plain(self.tensor.source_shape))
        if self.agrees or self.misstored or self.is_state:
            return start
        best = self._best(self._variants([start]))
        if self._misfit(best) > 10 * limits.NOISE_FLOOR:
            best = self._best([best, *self._variants(map(Hypothesis, self._arrangements()))])
        if self.slot and self._misfit(best) > 2 * limits.NOISE_FLOOR:
            others = [
                *resizings(self.stimulus, self.expected, np.nan_to_num(self.arranged(best))),
                *pixel_formats(self.stimulus, self.expected, self.levels),
            ]
            places = dict.fromkeys((start.arrangement, best.arrangement))
            tried = [Hypothesis(place, rendering=other) for place in places for other in others]
            tried += [Hypothesis(place, repacked=True) for place in places if self.slot.channels == 3]
            best = self._best([best, *self._variants(tried)])
            if best.resizing and self._misfit(best) > 10 * limits.NOISE_FLOOR:
                # Another resizer hides how well a pixel format fits.
                both = (one for one in pixel_formats(None, best.resizing.values, self.levels) if not one.is_right)
                tried = list(self._variants(Hypothesis(best.arrangement, rendering=one) for one in both))
                other = self._best(tried or [best])
                best = other if self._misfit(other) * limits.PRICE_OF_A_FAULT < self._misfit(best) else best
        return best if self._misfit(best) <= limits.WORST_EXPLANATION else start

    def _arrangements(self) -> Iterator[Arrangement]:
        shape, wanted, slot = self.tensor.source_shape, self._real(self.wanted), self.slot
        yield from arrangements.layouts(shape)
        yield from arrangements.strides(wanted, self._values)
        yield from arrangements.offsets(wanted, self._values, slot.channels if slot else 0)
        if slot:
            yield from arrangements.turned(shape, self._row_axis(slot))
        for axis in range(len(shape)):
            yield from arrangements.channel_orders(shape, axis, is_picture=bool(slot and slot.channels == 3))

    @cached_property
    def misstored(self) -> Stored | None:
        """A mistake that leaves too little of the values for a line to be fitted."""
        if self.agrees:
            return None
        return storing_mistake(self.tensor, self.wanted, self.as_read) or self._signed_pixels()

    def _signed_pixels(self) -> Stored | None:
        pixels, sent = self.levels.pixels(self.expected), self.levels.pixels(self.sent)
        bright = pixels > limits.LEVELS / 2 - 0.5
        if not self.slot or bright.mean() < limits.FEWEST_UNCLAMPED or bright.all():
            return None
        signed = self._picture(self._real(self.stored(self.levels.real(pixels - limits.LEVELS * bright))))
        is_near = np.abs(self.levels.pixels(signed) - sent) < limits.NEAR_PIXEL
        if min(is_near[bright].mean(), is_near[~bright].mean()) < limits.NEAR_SHARE:
            return None
        # A clamping input turns them black, and so does a dark picture that has nothing to do with this one.
        if not np.ptp(sent) or np.corrcoef(signed.reshape(-1), self.sent.reshape(-1))[0, 1] < limits.NEAR_SHARE:
            return None
        said = phrase("Pixels above 127 are 256 too low: the bytes were read as signed, as Java's are without & 0xFF.")
        return Stored("zero-point", said)

    @cached_property
    def line(self) -> tuple[Array, Array]:
        """By channel, gain and offset: arranged = gain * expected + offset."""
        if self.misstored:
            channels = self.expected.shape[2]
            return np.full(channels, self.misstored.gain), np.full(channels, self.misstored.offset)
        lines = list(self._channels(self.hypothesis))
        return np.array([line.gain for line in lines]), np.array([line.offset for line in lines])

    @cached_property
    def misfit(self) -> float:
        """The share of the sent values' variance that nothing explains."""
        return 0.0 if self.agrees or self.misstored else self._misfit(self.hypothesis)

    @property
    def explained(self) -> bool:
        return self.misfit <= limits.WORST_EXPLANATION and not self.is_state

    @cached_property
    def is_shuffled(self) -> bool:
        """It holds the right values, in an order that no arrangement accounts for."""
        return not self.explained and arrangements.is_shuffle(self.expected, self.sent)

    @cached_property
    def rescaled(self) -> bool:
        """The line is off by more than noise, and by more than what it leaves unexplained."""
        if self.misstored:
            return self.misstored.cause == "input-scale"
        if self.agrees or not self.explained:
            return False
        gain, offset = self.line
        if self.is_fitted and gain.mean() > 0:  # Only how the channels differ tells anything.
            gain, offset = gain / gain.mean(), (offset - offset.mean()) / gain.mean()
        sqnr = self._sqnr(self.expected * gain + offset)
        found = self.hypothesis
        if found.rendering and found.rendering.is_right:
            return sqnr < min(limits.GRAVE_DB, decibels(self.misfit) - limits.ABOVE_THE_MISFIT_DB)
        if found.repacked or (found.rendering and not found.resizing):
            # Decoders differ in their ranges and in how they fill the low bits.
            return sqnr < min(limits.HOPELESS_DB, decibels(self.misfit))
        return sqnr < min(limits.RESCALED_DB, decibels(self.misfit) - limits.ABOVE_THE_MISFIT_DB)

    @cached_property
    def pixel_format(self) -> str:
        """What the picture is, if it was decoded wrongly."""
        found = self.hypothesis
        if found.repacked:
            return BYTES_SWAPPED
        if found.rendering and not found.resizing and not (found.rendering.is_right and self.wrong_range):
            return found.rendering.description
        return self.wrong_range

    @cached_property
    def wrong_range(self) -> str:
        """The pixel format that accounts for the line, if one does."""
        return range_mistake(self.levels, *self.line) if self.slot and self.rescaled else ""

    @cached_property
    def other_sharpness(self) -> str:
        """Where nothing else is wrong, and no filter could be tried on the original."""
        is_plain = self.slot and not (self.agrees or self.misstored or self.hypothesis.faults or self.rescaled)
        return other_sharpness(self.expected, self.sent) if is_plain else ""

    @property
    def is_unexplained(self) -> bool:
        known = self.hypothesis.faults or self.rescaled or self.misstored or self.is_shuffled or self.other_sharpness
        return not (self.agrees or known or self.is_state)

    @cached_property
    def undone(self) -> Array:
        """The buffer with every fault reversed, as stored values. What a fault destroyed is taken from the sample."""
        values = self.expected
        is_reversible = self.hypothesis.faults or self.rescaled
        if self.explained and is_reversible and not (self.hypothesis.rendering or self.misstored):
            values = self.arranged(self.hypothesis)
            if self.rescaled:
                with np.errstate(all="ignore"):
                    values = np.where(self._usable(values), (values - self.line[1]) / self.line[0], np.nan)
            values = np.where(np.isfinite(values), values, self.expected)
        return self.stored(values)

    def stored(self, values: Array) -> Array:
        """From real values in the order of `expected`, to the input in its source's layout."""
        planes = values.transpose(2, 0, 1) if self.slot and self.slot.planar else values
        return self.tensor.to_source(self.tensor.from_real(planes.reshape(self.tensor.shape)))

    def arranged(self, hypothesis: Hypothesis, part: tuple[slice, ...] = ()) -> Array:
        """The buffer's real values in the order of `expected`; NaN for those that it lacks."""
        places = self._picture(hypothesis.arrangement.places)[part]
        values = (self._flipped_values if hypothesis.flipped else self._values)[places]
        values[places == ABSENT] = np.nan
        values = values[..., ::-1] if hypothesis.swapped else values
        return self.levels.through(with_bytes_swapped, values) if hypothesis.repacked else values

    @cached_property
    def _values(self) -> Array:
        return self._real(self.buffer)

    @cached_property
    def _flipped_values(self) -> Array:
        return self._real(flip_sign(self.buffer))

    def _real(self, stored: Array) -> Array:
        return np.clip(np.nan_to_num(self.tensor.to_real(stored)), -1e15, 1e15)

    def _sqnr(self, values: Array) -> float:
        # Against the variance, since a picture's mean says nothing about it.
        signal = float(self.expected.var(dtype=np.float64)) or float(np.mean(self.expected**2)) or 1.0
        return decibels(float(np.mean(np.square(values - self.expected, dtype=np.float64))) / signal)

    def _picture(self, array: Array) -> Array:
        values, slot = self.tensor.from_source(array), self.slot
        if slot is None:
            return values.reshape(-1, 1, 1)
        if slot.planar:
            return values.reshape(slot.channels, slot.height, slot.width).transpose(1, 2, 0)
        return values.reshape(slot.height, slot.width, slot.channels)

    def _row_axis(self, slot: ImageSlot) -> int:
        rows = 0 if self.tensor.shape == (slot.height, slot.width, 3) else 1
        axis = 2 if slot.planar else rows
        return self.tensor.source_axes.index(axis) if self.tensor.source_axes else axis

    def _variants(self, hypotheses: Iterable[Hypothesis]) -> Iterator[Hypothesis]:
        flips = (False, True) if self.buffer.dtype.itemsize == 1 else (False,)
        swaps = (False, True) if self.slot and self.slot.channels == 3 else (False,)
        return (replace(one, flipped=flip, swapped=swap) for one in hypotheses for flip in flips for swap in swaps)

    def _best(self, hypotheses: Iterable[Hypothesis]) -> Hypothesis:
        return min(
            hypotheses, key=lambda one: (self._misfit(one) + limits.NOISE_FLOOR) * limits.PRICE_OF_A_FAULT**one.faults
        )

    def _usable(self, values: Array) -> Array:
        """End codes may have been clamped, so they say nothing about the line."""
        if self.tensor.quantization is None:
            return np.asarray(np.isfinite(values))
        low, high = self.tensor.quantization.limits(self.tensor.dtype)
        margin = self.tensor.quantization.scale / 2
        inside = (values > low + margin) & (values < high - margin)
        return np.asarray(inside if inside.mean() > limits.FEWEST_UNCLAMPED else np.isfinite(values))

    def _channels(self, hypothesis: Hypothesis) -> Iterator["_Line"]:
        """From expected and sent values where both are known, thinned to a few thousand."""
        expected = hypothesis.rendering.values if hypothesis.rendering else self.expected
        rows = _THINNED_SIDE if self.slot else _THINNED_LENGTH
        # By odd strides, since chroma comes in pairs of pixels.
        thin = np.s_[:: expected.shape[0] // rows | 1, :: expected.shape[1] // _THINNED_SIDE | 1]
        expected, values = expected[thin].astype(np.float64), self.arranged(hypothesis, thin).astype(np.float64)
        known, usable = np.isfinite(expected) & np.isfinite(values), self._usable(values)
        for channel in range(expected.shape[2]):
            at = known[..., channel]
            yield _Line.through(expected[..., channel][at], values[..., channel][at], usable[..., channel][at])

    def _misfit(self, hypothesis: Hypothesis) -> float:
        return float(np.mean([line.misfit for line in self._channels(hypothesis)]))


@dataclass(frozen=True)
class _Line:
    gain: float
    offset: float
    misfit: float

    @classmethod
    def through(cls, x: Array, y: Array, unclamped: Array) -> "_Line":
        """Clamped values do not move it, but count against it where it does not reach them."""
        inner_x, inner_y = x[unclamped], y[unclamped]
        if inner_x.size < limits.FEWEST_TO_FIT or not inner_x.var():
            return cls(1.0, float(np.mean(y - x)) if x.size else 0.0, 1.0)
        gain = float(np.mean((inner_x - inner_x.mean()) * (inner_y - inner_y.mean())) / inner_x.var())
        offset = float(inner_y.mean() - gain * inner_x.mean())
        error = np.clip(gain * x + offset, y.min(), y.max()) - y
        return cls(gain, offset, min(float(np.mean(error**2) / y.var()), 1.0) if y.var() else 1.0)
