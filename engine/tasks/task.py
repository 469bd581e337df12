"""What every task does: from two results for one sample to a small record."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from ruyi.engine.detection.batches import batch_size
from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.detection.outputs import as_map
from ruyi.engine.detection.recognition import input_size
from ruyi.engine.graph import Array, Graph
from ruyi.engine.kernels.routines.summaries import peaks
from ruyi.engine.tasks.blind_spots import Answer, Confidence, Decisions, Hidden, Sketch
from ruyi.engine.tasks.masked_scores import LEAST_MASK, ScoreMasks
from ruyi.engine.tasks.measures import Measure

Outputs = Sequence[Array]
"""Real values, in the order and the engine's layout of the reference's outputs."""

RUINED = 10.0
"""The loss of a result that cannot be read. Any other result has less."""
_WORST_READABLE = RUINED * 0.99
_FLOAT_NOISE = 1e-4
_WIDEST_PICTURE = 24
"""Times its height. A long line of text is narrower than that, and half a minute of sound is wider."""
_SMALLEST_PICTURE = 28
"""A narrower input is more likely a spectrogram or a sensor's window."""


@dataclass(frozen=True, slots=True)
class Tally:
    measure: Measure
    lost: float
    total: float
    part: str = ""
    """Which output, or which part of one."""
    fallback: bool = False
    """Counted because this sample does not look like the task. It matters only if most samples do not."""
    count: int = 0
    """Of a signal: its values."""
    turned: float = 0.0
    """Of what is lost: whole turns of an angle, or a quaternion's sign."""


@dataclass(frozen=True, slots=True)
class Record:
    """How two results for one sample agree."""

    tallies: tuple[Tally, ...] = ()
    loss: float = 0.0
    """Smooth, and 0 for equal results. Average it over samples to rank candidates."""
    equal: bool = False
    """To within the noise of float arithmetic."""
    blank: bool = False
    """The reference gives zeros only."""
    bad_reference: bool = False
    """The reference gives NaN or infinity, so there is nothing to agree with."""
    bad_candidate: bool = False
    """The candidate gives NaN, infinity or another shape."""
    answer: int | None = None
    """The reference's class."""
    logits: Tally | None = None
    """The noise in a classifier's logits, which a confident answer hides."""
    fault: str = ""
    """Why an application cannot use the candidate's result, however near it is."""
    misreading: str = ""
    """How a board's output seems to be read wrongly. One sample can look so by chance."""
    doubt: str = ""
    """Why the two results could not be held against each other."""
    caveat: str = ""
    """Why results that agree are no all-clear."""
    as_logits: tuple[tuple[str, Decisions], ...] = ()
    """By task, for one vector or map that is only assumed to be a signal."""
    answers: tuple[Answer, ...] = ()
    confidences: tuple[Confidence, ...] = ()
    sketches: tuple[Sketch, ...] = ()
    hidden: tuple[Hidden, ...] = ()
    source: int | None = field(default=None, compare=False)
    """A checksum of the sample, by which its copies are known."""


class Expected(list[Array]):
    """Stands for the reference's outputs where one candidate after another is held against them."""

    decoded: Any = None
    """What the task has made of them."""


class Task(ABC):
    """Made from the reference. It holds no state, and pickles."""

    name: str
    measure: Measure
    """The one that a verdict quotes, unless another is worse."""
    any_length: ClassVar[bool] = False
    """The outputs list what was found, so their shapes may differ."""
    reads_one_picture: ClassVar[bool] = False
    """Of a fixed batch, `_compare` looks at the first place only."""
    mask_margin: ClassVar[float | None] = 0.0
    """How far below the other scores a masked one is taken to lie. With None, only infinite masks are looked for."""
    state: frozenset[int] = frozenset()
    """The places of outputs that feed the next run. They are no result, and the task was made without them."""
    guessed_state: frozenset[int] = frozenset()
    """Those of them that may be results after all."""
    labels: tuple[str, ...] = ()
    """A name for each of the last values of a lone output."""

    def __init__(self, graph: Graph) -> None:
        self.tensors = tuple(graph.tensors[index] for index in graph.outputs)
        self._gives_indices = any(last_ops(graph, output) == {"ARG_MAX"} for output in graph.outputs)
        self._masks, self._batch = ScoreMasks.of(graph), batch_size(graph)
        self._size = size = input_size(graph) or (1, 1)
        self.takes_spectrograms = min(size) >= _SMALLEST_PICTURE and max(size) > _WIDEST_PICTURE * min(size)
        self.takes_images = min(size) >= _SMALLEST_PICTURE and not self.takes_spectrograms

    def expecting(self, reference: Outputs) -> Expected:
        return Expected(self._results(reference))

    def record(self, reference: Outputs, candidate: Outputs, *, only_loss: bool = False) -> Record:
        """With `only_loss`, it may tell no more than that, and whether a result is bad."""
        expected: Outputs = reference if isinstance(reference, Expected) else self._results(reference)
        if len(expected) != len(actual := self._results(candidate)):
            return Record(loss=RUINED, bad_candidate=True)
        alike = all(one.shape == other.shape for one, other in zip(expected, actual, strict=True))
        largest = list(map(peaks, expected, actual)) if alike else []
        may_mask = self.mask_margin is not None and any(level >= LEAST_MASK for level, _ in largest)
        as_given: tuple[Outputs, Outputs] | None = None
        if may_mask or any(math.isnan(error) for _, error in largest):
            lifted = [self._masks.lifted(*sides, self.mask_margin or 0) for sides in zip(expected, actual, strict=True)]
            as_given = (expected, actual) if any(one.is_doubtful for one in lifted) else None
            if any(one.expected is not old for one, old in zip(lifted, expected, strict=True)):
                expected, actual = [one.expected for one in lifted], [one.actual for one in lifted]
                largest = list(map(peaks, expected, actual))
        if not alike or any(math.isnan(error) for _, error in largest):
            if not all(np.isfinite(array).all() for array in expected):
                return Record(loss=RUINED, bad_reference=True)
            if not (alike or self.any_length) or not all(np.isfinite(array).all() for array in actual):
                return Record(loss=RUINED, bad_candidate=True)
        if not (self.any_length or any(array.size for array in expected)):
            return Record(blank=True)
        with np.errstate(all="ignore"):
            if only_loss:
                return Record(loss=min(self._loss(expected, actual), _WORST_READABLE))
            record = self._with_other_places(self._compare(expected, actual), expected, actual)
            near = alike and all(error <= 3 * _FLOAT_NOISE * level + 2e-7 for level, error in largest)
            equal = near and all(map(_equal, expected, actual))
            if as_given is not None:  # If they are quantities, their errors show against how much they vary.
                plain = self._compare(*as_given)
                record = plain if equal else replace(record, sketches=plain.sketches)
                equal = equal and all(map(_equal, *as_given))
        blank = not any(level for level, _ in largest) and not any(array.any() for array in expected)
        blank = blank and (equal or not self._gives_indices)  # Class 0 is an answer, and can be lost.
        return replace(record, loss=min(record.loss, _WORST_READABLE), equal=equal, blank=blank)

    def loss(self, reference: Outputs, candidate: Outputs) -> float:
        return self.record(reference, candidate, only_loss=True).loss

    def losses(self, records: Sequence[Record]) -> list[float]:
        """Each sample's smooth loss, among these others."""
        return [record.loss for record in records]

    def _loss(self, reference: Outputs, candidate: Outputs) -> float:
        """That of `_compare`, for a task that has a shorter way to it."""
        return self._compare(reference, candidate).loss

    def _with_other_places(self, first: Record, reference: Outputs, candidate: Outputs) -> Record:
        """Where one sample fills the batch, they are mostly copies of the first."""
        arrays = (*reference, *candidate)
        if self._batch == 1 or not self.reads_one_picture or any(one.shape[:1] != (self._batch,) for one in arrays):
            return first
        places = (at for at in range(1, self._batch) if not all(np.array_equal(one[at], one[0]) for one in arrays))
        rolled = ([[np.roll(one, -at, axis=0) for one in side] for side in (reference, candidate)] for at in places)
        records = [first, *(self._compare(*sides) for sides in rolled)]
        return replace(
            first,
            tallies=tuple(tally for record in records for tally in record.tallies),
            answers=tuple(answer for record in records for answer in record.answers),
            loss=sum(record.loss for record in records) / len(records),
        )

    def _pixels(self, array: Array, place: int) -> Array:
        """A row of channels for each pixel of this output. What is no map has one channel."""
        if array.ndim != 4:
            return array.reshape(-1, 1)
        values = as_map(array, self.tensors[place], self._size)
        return values.reshape(-1, values.shape[-1])

    def _results(self, outputs: Outputs) -> list[Array]:
        return [np.asarray(array, np.float32) for place, array in enumerate(outputs) if place not in self.state]

    @abstractmethod
    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        """Both are finite."""


def _equal(one: Array, other: Array) -> bool:
    sizes = np.abs(one)
    needed = (float((np.abs(other - one) - _FLOAT_NOISE * sizes).max(initial=0)) - 2e-7) / _FLOAT_NOISE / 2
    if 2 * np.count_nonzero(sizes >= needed) < one.size:
        return False  # The median is too small, and finding it would take a sort.
    typical = float(np.median(sizes)) if one.size else 0.0
    return bool(np.allclose(other, one, rtol=_FLOAT_NOISE, atol=_FLOAT_NOISE * typical + 1e-7))
