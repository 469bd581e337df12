"""The recording that the current sample belongs to."""

from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.drift import Drift, measure_drift
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.stimulus import Sound
from ruyi.engine.graph import Array
from ruyi.engine.session.session import Session
from ruyi.engine.support.progress import Progress

__all__ = ["Drift", "Recording", "drift_of", "has_timeline", "recording_of"]

_MOST_COLUMNS = 4000


@dataclass(frozen=True, eq=False)
class Recording:
    samples: range
    """Their indices in the sample set."""
    name: str
    sound: Sound | None
    times: Array
    """Of each sample: the second at which its frame ends, or its step."""
    outline: Array
    """Rows of second and level, which trace the waveform's peaks."""

    def sample_at(self, time: float) -> int:
        middles = self.times - (self.sound.length / self.sound.rate / 2 if self.sound else 0)
        return self.samples[int(np.abs(middles - time).argmin())]

    def span(self, sample: int) -> tuple[float, float]:
        step = sample - self.samples.start
        return self.sound.seconds(step) if self.sound else (step - 0.5, step + 0.5)


def has_timeline(samples: SampleSet | None) -> bool:
    return samples is not None and (samples.timeline is not None or samples.has_sound)


def samples_around(samples: SampleSet, index: int) -> range:
    """Those of the same sequence, or of the same file."""
    starts = samples.timeline.starts if samples.timeline else [i - s.index for i, s in enumerate(samples.samples)]
    start = starts[index]
    return range(start, next((i for i in range(index, len(samples)) if starts[i] != start), len(samples)))


def recording_of(samples: SampleSet, index: int) -> Recording:
    own, stimulus = samples_around(samples, index), samples.read(index)
    one_file = samples.samples[own[0]].path == samples.samples[own[-1]].path
    name, sound = (stimulus.path if one_file else stimulus.path.parent).name, stimulus.sound
    if sound is None:
        return Recording(own, name, None, np.arange(len(own), dtype=np.float64), np.zeros((0, 2)))
    starts = np.arange(0, len(sound.waveform), -(-len(sound.waveform) // _MOST_COLUMNS))
    peaks = np.column_stack([ends.reduceat(sound.waveform, starts) for ends in (np.minimum, np.maximum)])
    outline = np.column_stack([starts.repeat(2) / sound.rate, peaks.ravel()])
    return Recording(own, name, sound, np.array([sound.seconds(step)[1] for step in range(len(own))]), outline)


def drift_of(session: Session, samples: SampleSet, recording: Recording, progress: Progress) -> Drift | None:
    """A lone model is followed against itself, which shows its result."""
    if any(side.recorded or not side.can_run for side in session.sides):
        return None
    pair = session.pair or Pair.of(session.reference, session.reference)
    return measure_drift(pair, samples.subset(recording.samples), progress)
