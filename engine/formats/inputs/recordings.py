"""A recording that is longer than a model's input, cut into windows."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ruyi.engine.graph import Array, Shape
from ruyi.engine.graph.tensor import squeezed

_MOST_CHANNELS = 16


@dataclass(frozen=True)
class Cut:
    """How a recording becomes windows."""

    steps: int
    channels: int
    time_first: bool
    """In the recording."""
    wanted_time_first: bool
    """In the model's input."""

    def windows(self, recording: Array, hop: int | None) -> Array:
        series = recording.reshape(-1, self.channels) if self.time_first else recording.reshape(self.channels, -1).T
        found = sliding_window_view(series, self.steps, axis=0)[:: hop or self.steps]
        return found.transpose(0, 2, 1) if self.wanted_time_first else found


def find_cut(recording: Shape, wanted: Shape, *, asked: bool = False) -> Cut | None:
    """Unless a cut is `asked` for, a picture is not taken for a window, nor a few spare values for a recording."""
    have, want = squeezed(recording), squeezed(wanted)
    if len(have) == len(want) == 1:
        shortest = want[0] if asked else 2 * want[0]
        return Cut(want[0], 1, True, True) if have[0] >= shortest else None
    if len(have) != 2 or len(want) != 2 or not (asked or min(want) <= _MOST_CHANNELS):
        return None
    for time in (0, 1) if want[0] >= want[1] else (1, 0):
        steps, channels = want[time], want[1 - time]
        for own_time in (0, 1):
            if have[1 - own_time] == channels and have[own_time] >= steps:
                return Cut(steps, channels, own_time == 0, time == 0)
    return None


def roughness(windows: Array) -> float:
    """The mean step in time, which is the longer axis of each window. A scrambled recording has larger steps."""
    values = np.nan_to_num(windows.astype(np.float64), posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        return float(np.abs(np.diff(values, axis=1 if values.shape[1] >= values.shape[2] else 2)).mean())
