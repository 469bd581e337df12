"""What a task's mean would hide, as one sample shows it. `analysis/second_look.py` weighs it over all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.routines.summaries import energies

_CLEAR_MARGIN = 0.2
"""Between the reference's chances for its answer and for the next best."""
_SURE = 0.8
"""A chance from which applications often act, as on a wake word."""
_SILENT = 0.25
"""A score under the usual thresholds."""
_STRAY_PIXELS = 0.001
"""Of a map. Any rounding leaves a few pixels of some class along an edge."""
_SKETCH_SIZE = 16
_FAR_OFF = 0.25
_MASKING = -1e4
_MORE_THAN_A_CHANCE = 1.5
_SMALL_CHANGE = 0.1
"""Of an output's variance. One that is nearer than this to the input is that input, corrected."""

Fate = Literal["kept", "lost", "new"]
Kind = Literal["relative", "change", "residual", "contrast", "sum", "beside", "state", "ceiling"]


@dataclass(frozen=True, slots=True)
class Answer:
    """A class that one side clearly finds in a sample."""

    output: str
    """Its name, where each channel is a question of its own."""
    number: int
    fate: Fate


@dataclass(frozen=True, slots=True)
class Confidence:
    """Both sides' chances for a class of which the reference is sure."""

    output: str
    number: int
    expected: float
    actual: float


@dataclass(frozen=True, slots=True)
class Decisions:
    """What an output would decide if it held logits."""

    answer: int
    """Tells one decision from another."""
    changed: float
    size: float
    is_signed: bool

    @classmethod
    def by_task(cls, expected: Array, actual: Array, *, is_map: bool) -> dict[str, "Decisions"]:
        """Each is a row of scores, or a row for each pixel."""
        rest = float(np.abs(expected).max()), bool(expected.min() < 0)
        is_lone = expected.shape[1] == 1
        wanted, found = (side[:, 0] > 0 if is_lone else side.argmax(axis=1) for side in (expected, actual))
        if is_map:
            background = np.bincount(wanted).argmax()
            objects = int(np.count_nonzero((wanted != background) | (found != background)))
            # Most changed pixels are near ties at an edge, and count for half.
            return {"masks": cls(int(wanted.sum()), int((wanted != found).sum()) / max(2 * objects, 1), *rest)}
        tasks = {"classes": cls(int(wanted[0]), float(wanted[0] != found[0]), *rest)}
        if not is_lone:
            tasks["multilabel"] = cls(int((expected > 0).sum()), float(np.mean((expected > 0) != (actual > 0))), *rest)
        return tasks


@dataclass(frozen=True, slots=True)
class Sketch:
    """An output and its error, each folded into a few numbers that keep its sums of squares on average."""

    output: str
    numbers: bytes
    is_by_value: bool
    """They are the output's own few values, and each is a quantity of its own."""


@dataclass(frozen=True, slots=True)
class Hidden:
    """An error by another yardstick than the output's size."""

    kind: Kind
    output: str
    lost: float
    total: float


def chosen_answers(expected: Array, actual: Array) -> tuple[Answer, ...]:
    """From rows of chances, in each of which one class wins."""
    wanted, found = expected.argmax(axis=1), actual.argmax(axis=1)
    second, best = np.partition(expected, -2, axis=1)[:, -2:].T
    clear = best - second >= _CLEAR_MARGIN
    same, changed = clear & (wanted == found), clear & (wanted != found)
    classes = wanted[same], wanted[changed], found[changed]
    return _answers("", len(expected), *(np.bincount(some, minlength=expected.shape[1]) for some in classes))


def separate_answers(output: str, expected: Array, actual: Array) -> tuple[Answer, ...]:
    """From rows of chances, of which any number may be over a half."""
    yes, no, said = expected >= (1 + _CLEAR_MARGIN) / 2, expected <= (1 - _CLEAR_MARGIN) / 2, actual >= 0.5
    return _answers(output, len(expected), *(some.sum(axis=0) for some in (yes & said, yes & ~said, no & said)))


def confidences(output: str, expected: Array, actual: Array, first: int = 0) -> tuple[Confidence, ...]:
    """From one vector of chances, which begins at the `first` class."""
    sure = np.flatnonzero(expected >= _SURE).tolist()
    return tuple(Confidence(output, first + at, float(expected[at]), float(actual[at])) for at in sure)


def _answers(output: str, rows: int, kept: Array, lost: Array, new: Array) -> tuple[Answer, ...]:
    """From counts of rows, by class."""
    is_new = new > np.maximum(kept, _STRAY_PIXELS * rows)
    fates: dict[Fate, Array] = {"kept": kept >= np.maximum(lost, 1), "lost": lost > kept, "new": is_new}
    return tuple(Answer(output, at, fate) for fate, has in fates.items() for at in np.flatnonzero(has).tolist())


def sketch(output: str, expected: Array, actual: Array, *, by_value: bool = False) -> Sketch:
    is_by_value = by_value and expected.size <= _SKETCH_SIZE
    return Sketch(output, _folded(expected.ravel()) + _folded((actual - expected).ravel()), is_by_value)


def unpacked(sketches: Sequence[Sketch]) -> Array:
    """The values and the errors, each with a row for each sample."""
    return np.frombuffer(b"".join(one.numbers for one in sketches)).reshape(len(sketches), 2, -1).swapaxes(0, 1)


def _folded(values: Array) -> bytes:
    if values.size <= _SKETCH_SIZE:
        return values.astype(np.float64).tobytes()
    signed, whole = values * _signs(values.size), values.size // _SKETCH_SIZE * _SKETCH_SIZE
    sums: Array = signed[:whole].reshape(-1, _SKETCH_SIZE).sum(axis=0, dtype=np.float64)
    sums[: values.size - whole] += signed[whole:]
    return sums.tobytes()


@lru_cache(maxsize=16)
def _signs(size: int) -> Array:
    return np.asarray(2 * np.random.default_rng(0).integers(0, 2, size, np.int8) - 1)


def relative_errors(output: str, expected: Array, actual: Array) -> Iterator[Hidden]:
    """A quantity that is always positive, such as a depth or a spectrum, may matter as much where it is small."""
    if expected.size > _SKETCH_SIZE:
        yield from far_off(output, expected, actual)
        # A density map is summed to a count, and an error too small to see adds up over its empty places.
        if (total := float(expected.sum(dtype=np.float64))) > float(np.abs(expected).sum(dtype=np.float64)) / 2:
            yield Hidden("sum", output, abs(float(actual.sum(dtype=np.float64)) - total), total)


def errors_in_contrast(output: str, expected: Array, actual: Array) -> Iterator[Hidden]:
    """Action values and forecasts share a large level, and their result is in how they differ from it."""
    if expected.size in expected.shape and (contrast := float(expected.var(dtype=np.float64))) > 0:
        yield Hidden("contrast", output, float((actual - expected).var(dtype=np.float64)), contrast)


def far_off(output: str, expected: Array, actual: Array) -> Iterator[Hidden]:
    if expected.min() > 0 and expected.max() > _MORE_THAN_A_CHANCE:
        far = np.count_nonzero(np.abs(actual - expected) > _FAR_OFF * expected)
        yield Hidden("relative", output, int(far), expected.size)


def errors_in_unread(kind: Kind, output: str, expected: Array, actual: Array) -> Iterator[Hidden]:
    """Of an output that the task does not read."""
    if expected.shape == actual.shape and expected.size:
        power, error = energies(np.asarray(expected, np.float32), np.asarray(actual, np.float32))
        if power:
            yield Hidden(kind, output, error, power)


def lost_peaks(output: str, expected: Array, actual: Array) -> Iterator[Hidden]:
    """Of one of a detector's maps of scores. If it is clipped, no object of that size can be found."""
    if expected.size and actual.size and _SURE <= expected.max() <= 1 and expected.min() >= 0:
        yield Hidden("ceiling", output, float(actual.max() < _SILENT), 1)


@np.errstate(all="ignore")
def errors_in_change(output: str, given: Array, expected: Array, actual: Array) -> list[Hidden]:
    """A denoiser that hands its input on is close to the reference, and of no use. An autoencoder's result is how far
    its output is from its input.
    """
    if given.shape != expected.shape or actual.shape != expected.shape or expected.min(initial=0) <= _MASKING:
        return []
    wanted, *others = (np.asarray(side, np.float32) for side in (expected, given, actual))
    change, error = (energies(wanted, side)[1] for side in others)
    if expected.size <= _SKETCH_SIZE:  # A few values are near their input by chance, so every sample counts.
        return [Hidden("change", output, error, change)] if 0 < change < np.inf else []
    if not 0 < change < _SMALL_CHANGE * expected.size * float(expected.var()):
        return []
    is_far_off = abs(energies(*others)[1] - change) > _FAR_OFF * change
    return [Hidden("change", output, error, change), Hidden("residual", output, is_far_off, 1)]
