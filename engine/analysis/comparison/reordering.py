"""Telling the same values in another order from other values.

Alike means and deviations prove nothing: another image gives those too. So either a known reordering must bring the two
together, or their sorted values must be equal.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.graph import Array
from ruyi.engine.support.phrases import phrase

_APART = 0.25
"""A relative distance under which two tensors are taken to be in the same order."""
_ALIKE = 0.1
_FEWEST_DISTINCT = 8
_STEP_20_12 = 1 / 4096
REVERSED = phrase("with the channels reversed")


def reordering(expected: Array, found: Array, stats: Stats) -> str:
    """How `found` holds the values of `expected`, in words; nothing if it does not. Both have their channels last."""
    distance, deviation = stats.relative_distance, stats.reference_std
    if not distance or distance < _APART or not deviation:
        return ""
    drift = abs((stats.candidate_mean or 0) - (stats.reference_mean or 0)) + abs((stats.candidate_std or 0) - deviation)
    if drift > _ALIKE * deviation:
        return ""
    ranked = np.sort(expected, axis=None)
    # A one-hot output for another class is no layout.
    if len(np.unique(np.rint(ranked / np.ptp(ranked) * 256))) < _FEWEST_DISTINCT:
        return ""
    near = min(_ALIKE * 2, distance / 3) * np.linalg.norm(expected)
    for words, moved in other_orders(expected):
        if np.linalg.norm(moved.reshape(-1) - found.reshape(-1)) < near:
            return phrase("the same values {0}", words)
    peak = float(np.abs(ranked).max())
    tolerance = 1e-5 * peak + _STEP_20_12 * (peak > 1)
    return (
        phrase("the same values in another order")
        if np.abs(np.sort(found, axis=None) - ranked).max() <= tolerance
        else ""
    )


def other_orders(values: Array) -> Iterator[tuple[str, Array]]:
    """The array as it reads back after each mistake that a board's program or dump commonly makes."""
    if values.ndim == 4:
        sizes = dict(zip("HWC", values.shape[1:], strict=True))
        for written, read in itertools.product(("HWC", "CHW", "CWH", "WHC", "HCW", "WCH"), ("CHW", "HWC")):
            if written != read:
                stored = values.transpose(0, *(1 + "HWC".index(axis) for axis in written))
                misread = stored.reshape(-1, *(sizes[axis] for axis in read))
                words = phrase("in {0} order instead of {1}", "-".join(written), "-".join(read))
                yield words, misread.transpose(0, *(1 + read.index(axis) for axis in "HWC"))
    elif values.ndim > 1:
        yield phrase("with the last two axes swapped"), values.swapaxes(-1, -2)
        yield phrase("with the last two axes swapped"), values.reshape(-1, *values.shape[:-3:-1]).swapaxes(-1, -2)
    if values.ndim:
        yield REVERSED, values[..., ::-1]
