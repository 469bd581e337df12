"""What one tensor's error costs the result: it is put into the float model at that place alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.result import Quality, ResultMeter
from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.samples import run_work
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Model, Quantization
from ruyi.engine.support.progress import Progress

_WORK = 25e9
_FEWEST_SAMPLES = 2


@dataclass(frozen=True, eq=False)
class Perturbation:
    tensor: int
    values: Callable[[Mapping[int, Array]], Array]
    """From the float run's tensors to what this one is to hold."""


def rounding_perturbation(tensor: int, quantization: Quantization) -> Perturbation:
    return Perturbation(tensor, lambda arrays: through_codes(arrays[tensor], quantization, np.dtype(np.int8)))


def through_codes(values: Array, quantization: Quantization, dtype: np.dtype[np.integer]) -> Array:
    limits, scale = np.iinfo(dtype), np.float32(quantization.scale)
    with np.errstate(all="ignore"):
        steps = np.rint(values / scale).clip(limits.min - quantization.zero_point, limits.max - quantization.zero_point)
        return np.asarray(steps * scale, np.float32)


def probe(
    model: Model,
    perturbations: Sequence[Perturbation],
    stimuli: Sequence[Stimulus],
    now: Quality,
    what: str,
    progress: Progress,
    effort: float = 1.0,
) -> Array:
    """Each one's noise, as a share of the noise that the candidate has `now`. It uses as many samples as it can."""
    runner = runner_for(model)
    meter = ResultMeter(runner)
    affordable = int(effort * _WORK / (run_work(model) / 2 * max(len(perturbations), 1)))
    stimuli = stimuli[: max(affordable, _FEWEST_SAMPLES)]
    totals: dict[int, Quality] = {}
    for done, stimulus in enumerate(stimuli):
        arrays = runner.run(stimulus).arrays
        for place, perturbation in enumerate(perturbations):
            progress(what, done * len(perturbations) + place, len(stimuli) * len(perturbations))
            changed = runner.run_on(arrays, {perturbation.tensor: perturbation.values(arrays)}, meter.tensors)
            quality = meter.quality(arrays, changed)
            totals[place] = totals[place] + quality if done else quality
    return np.array([np.mean(total.ratios / now.ratios) for total in totals.values()])
