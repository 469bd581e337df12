"""What one tensor's error costs the result: it is put into the float model at that place alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.tuning.judge import Quality, Yardstick
from ruyi.engine.analysis.tuning.samples import run_work
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Model, Quantization
from ruyi.engine.graph.spans import span_from
from ruyi.engine.support.progress import Progress

_WORK = 25e9
_FEWEST_SAMPLES = 2


@dataclass(frozen=True, eq=False)
class Trial:
    tensor: int
    values: Callable[[Mapping[int, Array]], Array]
    """From the float run's tensors to what this one is to hold."""


def rounding_trial(tensor: int, quantization: Quantization) -> Trial:
    return Trial(tensor, lambda arrays: through_codes(arrays[tensor], quantization, np.dtype(np.int8)))


def through_codes(values: Array, quantization: Quantization, dtype: np.dtype[np.integer]) -> Array:
    limits, scale = np.iinfo(dtype), np.float32(quantization.scale)
    with np.errstate(all="ignore"):
        steps = np.rint(values / scale).clip(limits.min - quantization.zero_point, limits.max - quantization.zero_point)
        return np.asarray(steps * scale, np.float32)


def probe(
    model: Model,
    trials: Sequence[Trial],
    stimuli: Sequence[Stimulus],
    now: Quality,
    what: str,
    progress: Progress,
    effort: float = 1.0,
) -> Array:
    """Each trial's noise, as a share of the noise that the candidate has `now`. It uses as many samples as it can."""
    yardstick, graph = Yardstick(model), model.graph
    end = max(graph.producers.get(tensor, -1) for tensor in yardstick.tensors)
    spans = {trial.tensor: span_from(graph, [trial.tensor]) for trial in trials}
    affordable = int(effort * _WORK / (run_work(model) / 2 * max(len(trials), 1)))
    stimuli = stimuli[: max(affordable, _FEWEST_SAMPLES)]
    totals: dict[int, Quality] = {}
    for done, stimulus in enumerate(stimuli):
        arrays = yardstick.run(stimulus)
        for place, trial in enumerate(trials):
            progress(what, done * len(trials) + place, len(stimuli) * len(trials))
            span = spans[trial.tensor]
            given = {source: arrays[source] for source in span.sources} | {trial.tensor: trial.values(arrays)}
            changed = yardstick.interpreter.evaluate((node for node in span.nodes if node <= end), given)
            quality = yardstick.quality(arrays, changed)
            totals[place] = totals[place] + quality if done else quality
    return np.array([np.mean(total.ratios / now.ratios) for total in totals.values()])
