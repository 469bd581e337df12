"""What an application did to its input, worked out from the values that it sent and those that it should have.

Signedness, arrangement, channel order and resizing are searched together, by a correlation that no gain or offset can
disturb. A straight line through what is left gives the mean and scale.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.board import arrangements
from ruyi.engine.analysis.board.arrangements import ABSENT, Arrangement
from ruyi.engine.analysis.board.resizes import Resizing, resizings
from ruyi.engine.analysis.comparison.noise import decibels
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Tensor

SAME_DB = 36.0
"""Two JPEG decoders, or two ways to round, agree at least this well."""
HARMLESS_DB = 28.0
_NOISE_FLOOR = 1e-4
_PRICE_OF_A_FAULT = 2.0
"""A further fault is believed only if it divides the misfit by this."""
_WORST_EXPLANATION = 0.35
_FEWEST_VALUES = 8
_SATURATING_GAINS = (255.0, 127.5)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One account of the buffer."""

    arrangement: Arrangement
    flipped: bool = False
    """The top bit of each byte: uint8 for int8, or the reverse."""
    swapped: bool = False
    resizing: Resizing | None = None

    @property
    def faults(self) -> int:
        return sum(map(bool, (self.arrangement.cause, self.flipped, self.swapped, self.resizing)))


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
        return self.sqnr_db >= SAME_DB or bool(np.abs(self.sent - self.expected).max() <= 1.001 * step)

    @property
    def matters(self) -> bool:
        """It differs by more than another decoder's or resizer's noise would make it."""
        if self.agrees:
            return False
        found = self.hypothesis
        other_filter = found.resizing is not None and found.resizing.interpolation_only
        return self.sqnr_db < HARMLESS_DB or found.faults > other_filter or self.rescaled or self.unquantized

    @cached_property
    def hypothesis(self) -> Hypothesis:
        shape = self.tensor.source_shape
        best = start = Hypothesis(arrangements.plain(shape))
        if self.agrees or self.overflowed or self.unquantized:
            return start
        best = self._best(self._variants([start]))
        if self._misfit(best) > 10 * _NOISE_FLOOR:
            found = [
                *arrangements.layouts(shape),
                *arrangements.strides(self._real(self.wanted), self._real(self.buffer)),
            ]
            if self.slot:
                found += arrangements.turned(shape, self._row_axis(self.slot))
            best = self._best([best, *self._variants(map(Hypothesis, found))])
        if self.slot and self._misfit(best) > 2 * _NOISE_FLOOR:
            others = list(resizings(self.stimulus, self.expected, np.nan_to_num(self.arranged(best))))
            places = dict.fromkeys((start.arrangement, best.arrangement))
            best = self._best(
                [best, *self._variants(Hypothesis(p, resizing=other) for p in places for other in others)]
            )
        return best if self._misfit(best) <= _WORST_EXPLANATION else start

    @cached_property
    def overflowed(self) -> float | None:
        """A gain so large that every value hit the end code or wrapped round, and no line can be fitted."""
        if self.tensor.quantization is None or self.agrees:
            return None
        quantization, real = self.tensor.quantization, self._real(self.wanted)
        for gain in _SATURATING_GAINS:
            wrapped = np.rint(real * gain / quantization.scale + quantization.zero_point).astype(np.int64)
            for codes in (self.tensor.from_real(real * gain), wrapped.astype(self.tensor.dtype)):
                if np.mean(codes == self.as_read) > 0.97 and np.mean(codes == self.wanted) < 0.97:
                    return gain
        return None

    @cached_property
    def unquantized(self) -> bool:
        """Real values were cast to the input's type, without scale or zero point."""
        quantization = self.tensor.quantization
        if quantization is None or self.agrees or quantization.scale > 0.5:
            return False
        return bool(np.abs(self.as_read - self._real(self.wanted)).max() <= 1.001)

    @cached_property
    def line(self) -> tuple[Array, Array]:
        """By channel, gain and offset: arranged = gain * expected + offset."""
        if self.overflowed:
            return np.full(self.expected.shape[2], self.overflowed), np.zeros(self.expected.shape[2])
        gains, offsets = [], []
        for x, y in self._channels(self.hypothesis):
            fits = x.size >= _FEWEST_VALUES and x.std() > 0
            gains.append(float(np.mean((x - x.mean()) * (y - y.mean())) / x.var()) if fits else 1.0)
            offsets.append(float(y.mean() - gains[-1] * x.mean()) if x.size else 0.0)
        return np.array(gains), np.array(offsets)

    @cached_property
    def misfit(self) -> float:
        """The share of the sent values' variance that nothing explains."""
        return 0.0 if self.agrees or self.overflowed or self.unquantized else self._misfit(self.hypothesis)

    @property
    def explained(self) -> bool:
        return self.misfit <= _WORST_EXPLANATION

    @cached_property
    def is_shuffled(self) -> bool:
        """It holds the right values, in an order that no arrangement accounts for."""
        return not self.explained and arrangements.is_shuffle(self.expected, self.sent)

    @cached_property
    def rescaled(self) -> bool:
        """The line is off by more than noise, and by more than what it leaves unexplained."""
        if self.agrees or self.unquantized or not self.explained:
            return False
        sqnr = self._sqnr(self.expected * self.line[0] + self.line[1])
        return sqnr < min(SAME_DB - 6, decibels(self.misfit) - 3)

    @cached_property
    def undone(self) -> Array:
        """The buffer with every fault reversed, as stored values. What a fault destroyed is taken from the sample."""
        values = self.expected
        if self.explained and not (self.hypothesis.resizing or self.overflowed or self.unquantized):
            values = self.arranged(self.hypothesis)
            if self.rescaled:
                with np.errstate(all="ignore"):
                    values = np.where(self._usable(values), (values - self.line[1]) / self.line[0], np.nan)
            values = np.where(np.isfinite(values), values, self.expected)
        planes = values.transpose(2, 0, 1) if self.slot and self.slot.planar else values
        return self.tensor.to_source(self.tensor.from_real(planes.reshape(self.tensor.shape)))

    def arranged(self, hypothesis: Hypothesis) -> Array:
        """The buffer's real values in the order of `expected`; NaN for those that it lacks."""
        places = self._picture(hypothesis.arrangement.places)
        values = (self._flipped_values if hypothesis.flipped else self._values)[places]
        values[places == ABSENT] = np.nan
        return values[..., ::-1] if hypothesis.swapped else values

    @cached_property
    def _values(self) -> Array:
        return self._real(self.buffer)

    @cached_property
    def _flipped_values(self) -> Array:
        return self._real(arrangements.flip_sign(self.buffer))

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
        axis = 2 if slot.planar else 0 if self.tensor.shape == (slot.height, slot.width, 3) else 1
        return self.tensor.source_axes.index(axis) if self.tensor.source_axes else axis

    def _variants(self, hypotheses: Iterable[Hypothesis]) -> Iterator[Hypothesis]:
        flips = (False, True) if self.buffer.dtype.itemsize == 1 else (False,)
        swaps = (False, True) if self.slot and self.slot.channels == 3 else (False,)
        return (replace(one, flipped=flip, swapped=swap) for one in hypotheses for flip in flips for swap in swaps)

    def _best(self, hypotheses: Iterable[Hypothesis]) -> Hypothesis:
        return min(hypotheses, key=lambda one: (self._misfit(one) + _NOISE_FLOOR) * _PRICE_OF_A_FAULT**one.faults)

    def _usable(self, values: Array) -> Array:
        """End codes may have been clamped, so they say nothing about the line."""
        if self.tensor.quantization is None:
            return np.asarray(np.isfinite(values))
        low, high = self.tensor.quantization.limits(self.tensor.dtype)
        margin = self.tensor.quantization.scale / 2
        inside = (values > low + margin) & (values < high - margin)
        return np.asarray(inside if inside.mean() > 0.02 else np.isfinite(values))

    def _channels(self, hypothesis: Hypothesis) -> Iterator[tuple[Array, Array]]:
        """Expected and sent values where both are known, thinned to a few thousand."""
        expected = hypothesis.resizing.values if hypothesis.resizing else self.expected
        thin = np.s_[:: max(expected.shape[0] // (48 if self.slot else 4096), 1), :: max(expected.shape[1] // 48, 1)]
        expected, values = expected[thin], self.arranged(hypothesis)[thin]
        usable = self._usable(values) & np.isfinite(expected)
        for channel in range(expected.shape[2]):
            known = usable[..., channel]
            yield expected[..., channel][known].astype(np.float64), values[..., channel][known].astype(np.float64)

    def _misfit(self, hypothesis: Hypothesis) -> float:
        misfits = []
        for x, y in self._channels(hypothesis):
            spread = float(x.var() * y.var()) if x.size >= _FEWEST_VALUES else 0.0
            misfits.append(1 - float(np.mean((x - x.mean()) * (y - y.mean()))) ** 2 / spread if spread else 1.0)
        return max(float(np.mean(misfits)), 0.0)
