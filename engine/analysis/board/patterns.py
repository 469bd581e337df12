"""Where a wrong layer's error lies, and what form it has."""

from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.analysis.board.checks import LayerCheck
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

_MOST_NAMED = 6
_FEWEST_IN_A_SERIES = 3


def pattern_of(check: LayerCheck) -> str:
    """A clause; empty if the error has no pattern."""
    if not np.isfinite(check.values).all() or not np.isfinite(check.expected).all():
        return ""
    if check.values.size > 1 and not np.ptp(check.actual):
        return phrase("every value is {0:.4g}, as if the layer had not run", float(check.values.flat[0]))
    if check.values.size < limits.FEW_VALUES:
        return ""
    places = next(_places(check), "")
    with np.errstate(all="ignore"):
        form = next((words for words, real in _forms(check) if check.is_explained_by(real)), "")
    return phrase("{0}; {1}", places, form) if places and form else places or form


def _places(check: LayerCheck) -> Iterator[str]:
    # One step is rounding, and lies everywhere.
    noise = np.maximum(1.001 * check.step, limits.NOTICEABLE * np.abs(check.expected))
    power = np.where(check.error > noise, check.error, 0).astype(np.float64) ** 2
    if not power.any():
        return
    if power.ndim == 4:
        yield from _at_the_border(power.sum(axis=(0, 3)))
    by_channel = power.reshape(-1, power.shape[-1]).sum(axis=0)
    wrong = np.flatnonzero(by_channel > (1 - limits.CONFINED) * by_channel.max() / by_channel.size)
    if wrong.size <= limits.MOST_OF_A_TENSOR * by_channel.size:
        yield _channels(wrong, by_channel.size)
    flat = check.tensor.to_source(power).reshape(-1)
    if (first := int(np.flatnonzero(flat)[0])) >= (1 - limits.MOST_OF_A_TENSOR) * flat.size:
        yield phrase("the first {0:,} of its {1:,} values are right, and the error lies in the rest", first, flat.size)


def _at_the_border(power: Array) -> Iterator[str]:
    total = power.sum()
    for width in range(1, limits.WIDEST_BORDER + 1):
        near, far, between, whole = slice(width), slice(-width, None), slice(width, -width), slice(None)
        inner, covered, named = power[between, between], np.zeros(power.shape, bool), []
        # A side counts by its middle, since each corner is on two.
        for name, side, middle in (
            (phrase("top"), (near, whole), (near, between)),
            (phrase("bottom"), (far, whole), (far, between)),
            (phrase("left"), (whole, near), (between, near)),
            (phrase("right"), (whole, far), (between, far)),
        ):
            if power[middle].any():
                covered[side] = True
                named.append(name)
        is_narrow = covered.mean() <= limits.MOST_OF_A_TENSOR or (inner.size and not inner.any())
        if named and is_narrow and power[covered].sum() >= limits.CONFINED * total:
            yield phrase("only the border is wrong, to a depth of {0}: {1}", width, ", ".join(named))


def _channels(wrong: Array, count: int) -> str:
    first, last = int(wrong[0]), int(wrong[-1])
    if wrong.size == 1:
        return phrase("only channel {0} of {1} is wrong", first, count)
    # A channel of the series may be right by chance, as when it is all zero.
    period = int(np.gcd.reduce(np.diff(wrong)))
    is_dense = 2 * wrong.size > (last - first) // period + 1
    spans_all = 2 * wrong.size > count // period
    if period > 1 and spans_all and (wrong.size >= _FEWEST_IN_A_SERIES or 2 * period == count):
        return phrase("one channel in every {0} is wrong, from channel {1} on", period, first % period)
    if period == 1 and is_dense and last - first < limits.MOST_OF_A_TENSOR * count:
        return phrase("only channels {0} to {1} of {2} are wrong", first, last, count)
    named = ", ".join(map(str, wrong[:_MOST_NAMED]))
    return phrase("only {0} of {1} channels are wrong, beginning with {2}", wrong.size, count, named)


def _forms(check: LayerCheck) -> Iterator[tuple[str, Array]]:
    """Each with the values that the board would have if it held."""
    expected, values = check.expected.astype(np.float64), check.values.astype(np.float64)
    low, high = float(values.min()), float(values.max())
    for end, reach in ((high, float(expected.max())), (low, float(expected.min()))):
        if np.mean(values == end) >= limits.PILED_UP and not low <= reach <= high:
            yield phrase("it saturates at {0:.4g}, where it should reach {1:.4g}", end, reach), expected.clip(low, high)
    for axis, name in ((1, phrase("rows")), (2, phrase("columns"))) if values.ndim == 4 else ():
        for shift in (1, -1) if values.shape[axis] > limits.WIDEST_BORDER else ():
            moved = np.roll(expected, shift, axis)
            edge = (slice(None),) * axis + (min(shift, 0),)
            moved[edge] = values[edge]
            yield phrase("its {0} are shifted by {1:+}", name, shift), moved
    free = (values > low) & (values < high) & (expected > expected.min()) & (expected < expected.max())
    if not free.any():
        return
    x, y = np.where(free, expected, 0), np.where(free, values, 0)

    def within(real: Array) -> Array:
        # Values that the layer clamped say nothing about the form.
        return np.where((expected == expected.min()) | (expected == expected.max()), values, real.clip(low, high))

    offset, gain = float((y - x).sum() / free.sum()), float((x * y).sum() / (x * x).sum())
    yield phrase("every value is off by {0:+.4g}", offset), within(expected + offset)
    yield phrase("every value is {0:.4g} times what it should be", gain), within(expected * gain)
    if values.size >= limits.FEWEST_TO_FIT * values.shape[-1]:
        axes = tuple(range(values.ndim - 1))
        offsets = np.nan_to_num((y - x).sum(axes) / free.sum(axes))
        yield phrase("each channel is off by a constant, as with a wrong bias"), within(expected + offsets)
        gains = np.nan_to_num((x * y).sum(axes) / (x * x).sum(axes), nan=1)
        yield phrase("each channel is off by a factor, as with wrong scales"), within(expected * gains)
