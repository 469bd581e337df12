"""How much is lost over all samples, by each measure and in each part of the result, with an interval of 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.tasks import Record
from ruyi.engine.tasks.measures import FEWEST_SAMPLES, Measure

_Z = 1.96
_WIDEST = 20.0


@dataclass(frozen=True)
class Estimate:
    measure: Measure
    part: str
    lost: float
    low: float
    high: float
    units: float
    fallback: bool = False
    turned: float = 0.0


def estimates_of(records: Sequence[Record]) -> list[Estimate]:
    sums: dict[tuple[Measure, str, bool], Array] = {}
    for at, record in enumerate(records):
        for tally in record.tallies:
            key = tally.measure, tally.part, tally.fallback
            if key not in sums:
                sums[key] = np.zeros((3, len(records)))
            sums[key][:, at] += tally.lost, tally.total, tally.turned
    estimates = []
    for (measure, part, fallback), (lost, total, turned) in sums.items():
        counted = int(np.count_nonzero(total))
        if fallback and counted < max(FEWEST_SAMPLES, len(records) / 2):
            continue
        if counted:
            found = _estimate(measure, part, lost, total)
            estimates.append(replace(found, fallback=fallback, turned=float(turned.sum() / total.sum())))
        elif lost.any():
            estimates.append(Estimate(measure, part, 1, 1, 1, 0))
    return estimates


def _estimate(measure: Measure, part: str, lost: Array, total: Array) -> Estimate:
    """A ratio of sums. Its variance is taken between samples, since the boxes of one image fail together."""
    units, count = float(total.sum()), int(np.count_nonzero(lost + total))
    share = float(lost.sum()) / units
    variance = float(np.square((lost - share * total) / units).sum()) * count / max(count - 1, 1)
    spread = _Z + 2.5 / max(count - 1, 1)  # Near Student's t.
    if measure.scale != "share":  # Every sample has some noise, where a share comes from rare events.
        factor = math.exp(min(spread * math.sqrt(variance) / share, _WIDEST)) if share else 1.0
        high = min(share * factor, 1) if measure.scale == "cosine" else share * factor
        return Estimate(measure, part, share, share / factor, high, units)
    # Wilson's interval, for as many trials as would have this variance. A few samples can agree by chance.
    share = min(share, 1)
    trials = share * (1 - share) / variance if variance > 1e-18 else math.inf
    trials = min(trials, units * count)
    weight = _Z**2 / trials
    centre, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = (centre - half) / (1 + weight), (centre + half) / (1 + weight)
    return Estimate(measure, part, share, min(max(low, 0), share), max(min(high, 1), share), units)
