"""How far a candidate tensor is from its reference. Statistics merge across samples, threads and machines."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from ruyi.engine.graph import Array, Shape, Tensor
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.routines.conversions import Convention, Dequantize
from ruyi.engine.kernels.routines.elementwise import plan_of_floats
from ruyi.engine.kernels.routines.statistics import AT_ENDS, Coding, channel_sums
from ruyi.engine.ops.tuned.formats import dequantizer, is_affine, is_float, quantizer

Condition = Literal[
    "", "empty", "NaN", "all zero", "reference all zero", "candidate all zero", "checksum differs", "indices differ"
]

_MOST_CHANNELS = 4096
_PLANS_KEPT = 4096
_FLOAT = np.dtype(np.float32)


@dataclass(frozen=True)
class Channel:
    """One channel's share of a `Stats`."""

    index: int
    sqnr_db: float
    rms_error: float
    reference_mean: float
    candidate_mean: float


@dataclass(frozen=True, eq=False)
class Stats:
    """Over all values of all samples. A metric that the values do not define is None, never a perfect score."""

    table: Array
    """Seven rows in the order of `kernels/routines/statistics.py`: a column for each channel, then one for all."""
    size: int
    saturated: int | None = None
    """How many candidate values sit at an end of the range; None where it is not quantized."""
    unknown: bool = False
    """Only a checksum is known, and it differs."""
    unequal: int = 0
    """How many indices differ. A near tie gives quite another index, so how far they differ is not scored."""

    @classmethod
    def of_checksum(cls) -> "Stats":
        return cls(np.zeros((7, 2)), 0, unknown=True)

    @classmethod
    def of(cls, reference: Array, candidate: Array, saturated: int | None = None) -> "Stats":
        """Real values of one shape, with channels on the last axis."""
        sums = _summing_plan(_common_shape(reference, candidate), _FLOAT, None)(_floats(reference), _floats(candidate))
        return cls(sums[:AT_ENDS], reference.size, saturated)

    @classmethod
    def of_indices(cls, reference: Array, candidate: Array) -> "Stats":
        return replace(cls.of(reference, candidate), unequal=int(np.count_nonzero(reference != _floats(candidate))))

    @classmethod
    def of_stored(cls, reference: Array, tensor: Tensor, stored: Array) -> "Stats":
        """Against a tensor's stored values, with those that are saturated counted."""
        steps = tensor.quantization
        if steps is None:
            return cls.of(reference, tensor.to_real(stored))
        if stored.dtype != tensor.dtype or (plan := summing_plan(_common_shape(reference, stored), tensor)) is None:
            return cls.of(reference, tensor.to_real(stored), int(np.count_nonzero(steps.saturated(stored))))
        return cls.of_sums(plan(_floats(reference), stored), reference.size, quantized=True)

    @classmethod
    def of_sums(cls, sums: Array, size: int, *, quantized: bool) -> "Stats":
        """From the result of a `summing_plan`."""
        return cls(sums[:AT_ENDS], size, int(sums.item(AT_ENDS, -1)) if quantized else None)

    def __add__(self, other: "Stats") -> "Stats":
        # A tensor's size may change with the sample; then its channels no longer line up.
        one, two = self.table, other.table
        if one.shape != two.shape:
            one, two = one[:, [-1, -1]], two[:, [-1, -1]]
        table = one + two
        np.maximum(one[-1], two[-1], out=table[-1])
        saturated = None if self.saturated is None or other.saturated is None else self.saturated + other.saturated
        return Stats(table, self.size + other.size, saturated, unequal=self.unequal + other.unequal)

    @property
    def sums(self) -> Array:
        """By channel."""
        return self.table[:, :-1]

    def _total(self, row: int) -> float:
        total: float = self.table.item(row, -1)
        return total

    @property
    def _energies(self) -> tuple[float, float, float]:
        """The sums of squares of the reference, the candidate and their difference."""
        return self._total(3), self._total(4), self._total(5)

    @property
    def not_finite(self) -> int:
        """Positions with NaN or infinity on either side."""
        return self.size - int(self._total(0))

    @property
    def condition(self) -> Condition:
        """Why the numbers do not tell the whole story, if so."""
        reference, candidate, _ = self._energies
        if not self.size:
            return "checksum differs" if self.unknown else "empty"
        if self.not_finite:
            return "NaN"
        if self.unequal:
            return "indices differ"
        if not reference:
            return "reference all zero" if candidate else "all zero"
        return "" if candidate else "candidate all zero"

    @property
    def cosine(self) -> float | None:
        reference, candidate, error = self._energies
        if self.condition:
            return None
        return max(-1.0, min(1.0, (reference + candidate - error) / (2 * math.sqrt(reference * candidate))))

    @property
    def relative_distance(self) -> float | None:
        reference = self._total(3)
        return math.sqrt(self._total(5) / reference) if reference and not self.not_finite and not self.unequal else None

    @cached_property
    def sqnr_db(self) -> float | None:
        """Infinite when the two are equal."""
        distance = self.relative_distance
        if distance is None:
            return None
        return -20 * math.log10(distance) + 0.0 if distance else math.inf

    @property
    def max_abs_error(self) -> float | None:
        return None if self.not_finite or not self.size else self._total(-1)

    @property
    def rms_error(self) -> float | None:
        return None if self.not_finite or not self.size else math.sqrt(self._energies[2] / self.size)

    @property
    def reference_mean(self) -> float | None:
        return self._mean(1)

    @property
    def candidate_mean(self) -> float | None:
        return self._mean(2)

    @property
    def reference_std(self) -> float | None:
        return self._deviation(1)

    @property
    def candidate_std(self) -> float | None:
        return self._deviation(2)

    @property
    def saturated_share(self) -> float | None:
        return None if self.saturated is None or not self.size else self.saturated / self.size

    @property
    def channels(self) -> int:
        return int(self.sums.shape[1])

    def channel_errors(self) -> Array:
        """Each channel's root mean square error."""
        return np.asarray(np.sqrt(self.sums[5] / np.maximum(self.sums[0], 1)))

    def channel_levels(self) -> Array:
        """Each reference channel's root mean square."""
        return np.asarray(np.sqrt(self.sums[3] / np.maximum(self.sums[0], 1)))

    def channel(self, index: int) -> Channel:
        count, reference, candidate, signal, _, noise, _ = self.sums[:, index].tolist()
        count = max(count, 1)
        sqnr = math.inf
        if noise:
            sqnr = 10 * math.log10(signal / noise) if signal else -math.inf
        return Channel(index, sqnr, math.sqrt(noise / count), reference / count, candidate / count)

    def _mean(self, row: int) -> float | None:
        return self._total(row) / self._total(0) if self._total(0) else None

    def _deviation(self, row: int) -> float | None:
        mean = self._mean(row)
        return None if mean is None else math.sqrt(max(self._total(row + 2) / self._total(0) - mean * mean, 0))


def ranks(reference: Array, candidate: Array, error: Array) -> Array:
    """SQNRs from sums of squares. Where the reference is all zero, it is infinite: positive only if both are."""
    with np.errstate(all="ignore"):
        sqnrs = -20 * np.log10(np.sqrt(error / reference)) + 0.0
    return np.where(reference > 0, sqnrs, np.where(candidate > 0, -np.inf, np.inf))


def as_stored(tensor: Tensor, real: Array) -> Array:
    """`Tensor.from_real`, in one pass for the usual case."""
    plan = quantizing_plan(real.shape, tensor) if real.dtype == np.float32 and real.size else None
    stored: Array = tensor.from_real(real) if plan is None else plan(real)
    return stored


def quantizing_plan(shape: Shape, tensor: Tensor) -> Plan | None:
    return plan_of_floats(quantizer(tensor, Convention.NEAREST), shape, tensor.dtype) if is_affine(tensor) else None


def summing_plan(shape: Shape, tensor: Tensor, count: int = 1, floor: float | None = None) -> Plan | None:
    """From a float32 reference and so many versions of the tensor's stored values."""
    if is_float(tensor):
        return _summing_plan(shape, _FLOAT, None, count, floor)
    return _summing_plan(shape, tensor.dtype, dequantizer(tensor), count, floor) if is_affine(tensor) else None


@lru_cache(maxsize=_PLANS_KEPT)
def _summing_plan(
    shape: Shape, dtype: np.dtype[Any], real: Dequantize | None, count: int = 1, floor: float | None = None
) -> Plan:
    channels = shape[-1] if shape and 0 < shape[-1] <= _MOST_CHANNELS else 1
    if real is None:
        return channel_sums(shape, channels, dtype, None, count, floor)
    # An end that means zero, as after a ReLU, does not count as saturated.
    ends = (math.nan if end == real.zero_point else float(end) for end in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    return channel_sums(shape, channels, dtype, Coding(real, *ends), count, floor)


def _common_shape(reference: Array, candidate: Array) -> Shape:
    if reference.shape != candidate.shape:
        raise ValueError(f"cannot compare {reference.shape} with {candidate.shape}")
    return reference.shape


def _floats(values: Array) -> Array:
    return np.asarray(values, np.float32)
