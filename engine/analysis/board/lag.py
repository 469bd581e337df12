"""Whether a board's results belong to the neighbouring samples, as when it is read before it has finished."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

_FEWEST, _MOST = 3, 8
_NEARER = 0.1
"""Of the loss against its own sample. Neighbouring frames of a video are alike, so a small gain shows nothing."""


class Lag(NamedTuple):
    samples: int
    """1 where each result is that of the sample before, and -1 for the next."""
    tried: int
    own_loss: float
    loss: float


def lag_of(loss: Callable[[int, int], float], indices: Sequence[int]) -> Lag | None:
    """`loss` holds the board's result at its first place against the simulation of the sample at its second."""
    held = set(indices)
    inner = [index for index in indices if {index - 1, index + 1} <= held]
    chosen = inner[:: max(len(inner) // _MOST, 1)][:_MOST]
    if len(chosen) < _FEWEST:
        return None
    own = [loss(index, index) for index in chosen]
    for lag in (1, -1):
        moved = [loss(index, index - lag) for index in chosen]
        nearer = sum(one < _NEARER * other for one, other in zip(moved, own, strict=True))
        if sum(moved) < _NEARER * sum(own) and nearer >= max(_FEWEST, len(chosen) / 2):
            return Lag(lag, len(chosen), sum(own) / len(own), sum(moved) / len(moved))
    return None
