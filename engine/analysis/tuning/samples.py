"""Parting the samples into those that tuning learns from and those that judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.graph import Model
from ruyi.engine.graph.cost import graph_cost
from ruyi.engine.mapper.plugins import interpreter_for
from ruyi.engine.mapper.weighted import WEIGHTED
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Progress

FEWEST_SAMPLES = 4
_ONE_IN = 4
_VIEWS = (12, 256)
_WORK_ON_VIEWS = 0.8e9
_VALUES_IN_MEMORY = 50e6
_MOST_CROPS = 12
_SMALLEST_CROP = 0.35
_CROPS_TRIED = 4
"""For each view that is wanted."""
_RARE_ONE_IN = 10


@dataclass(frozen=True, eq=False)
class Views(SampleSet):
    """Samples in memory. Where there are few pictures, crops of them add to their number."""

    stimuli: Sequence[Stimulus] = field(kw_only=True)

    def read(self, index: int) -> Stimulus:
        return self.stimuli[index]


@dataclass(frozen=True, eq=False)
class Split:
    fitting: SampleSet
    """Every sample that is not held out."""
    views: Views
    """As many of those as there is time for."""
    held_out: Views
    """Crops count with the picture that they come from, so none is on both sides."""
    held_count: int


def run_work(model: Model) -> float:
    """About the nanoseconds of one run. Budgets count in this and never in time, so every machine does the same."""
    graph = model.graph
    values = sum(graph.tensors[tensor].size for tensor in graph.producers if tensor not in graph.constants)
    return graph_cost(graph).macs / 20 + values + 10_000 * (len(graph.nodes) + 10)


def split_samples(model: Model, samples: SampleSet, progress: Progress) -> Split:
    graph = model.graph
    largest = max(graph.tensors[tensor].size for tensor in (*graph.inputs, *graph.producers))
    count = int(np.clip(min(_WORK_ON_VIEWS / run_work(model), _VALUES_IN_MEMORY / max(largest, 1)), *_VIEWS))
    held = _spread(range(_ONE_IN - 1, len(samples), _ONE_IN), count)
    rest = sorted(set(range(len(samples))) - set(held))
    if len(samples) < FEWEST_SAMPLES:
        cause = f"tuning holds samples out, so it needs at least {FEWEST_SAMPLES}, and there are {len(samples)}"
        raise RuyiError(cause, "Give 20 to 100 samples like those that the model will meet.", model.path)

    def read(indices: Sequence[int]) -> list[Stimulus]:
        return [_shrunk(one, model) for one in samples.subset(indices).readable([], "Reading samples", progress)]

    fitted, judging = read(_spread(rest, count)), read(held)
    views = (_with_crops(model, samples, stimuli, count, progress) for stimuli in (fitted, judging))
    return Split(samples.subset(rest), next(views), next(views), len(judging))


def _spread(indices: Sequence[int], count: int) -> list[int]:
    taken = min(count, len(indices))
    return [indices[place * len(indices) // taken] for place in range(taken)]


def _shrunk(stimulus: Stimulus, model: Model) -> Stimulus:
    """A camera's picture would take far more memory than the model ever sees of it."""
    slot = next(filter(None, map(ImageSlot.of, model.inputs)), None)
    if stimulus.image is None or slot is None:
        return stimulus
    step = min(stimulus.image.shape[:2]) // max(2 * slot.height, 2 * slot.width, 512)
    return replace(stimulus, image=stimulus.image[::step, ::step].copy()) if step > 1 else stimulus


def _with_crops(model: Model, samples: SampleSet, stimuli: list[Stimulus], count: int, progress: Progress) -> Views:
    """A few pictures miss what makes a rare channel fire, so the crops that go furthest are spread among the views."""
    views, random = list(stimuli), np.random.default_rng(0)
    wanted = min(count - len(stimuli), _MOST_CROPS * len(stimuli))
    if wanted > 0 and (pictures := [stimulus for stimulus in stimuli if stimulus.image is not None]):
        crops = [_cropped(pictures[place % len(pictures)], random) for place in range(_CROPS_TRIED * wanted)]
        rare = _rarest(model, crops, progress)[: wanted // _RARE_ONE_IN]
        views += [crop for place, crop in enumerate(crops) if place not in rare][: wanted - len(rare)]
        for number, place in enumerate(rare):
            views.insert(number * _RARE_ONE_IN + _RARE_ONE_IN // 2, crops[place])
    listed = tuple(Sample(view.name, view.path) for view in views)
    return Views(listed, samples.preprocessing, samples.models, stimuli=views)


def _cropped(stimulus: Stimulus, random: np.random.Generator) -> Stimulus:
    assert stimulus.image is not None
    size = np.array(stimulus.image.shape[:2])
    part = np.ceil(size * random.uniform(_SMALLEST_CROP, 1)).astype(int)
    top, left = random.integers(0, size - part + 1)
    return replace(stimulus, image=stimulus.image[top : top + part[0], left : left + part[1]])


def _rarest(model: Model, stimuli: Sequence[Stimulus], progress: Progress) -> list[int]:
    """Their places, by how far they take any layer beyond its usual peak."""
    interpreter = interpreter_for(model)
    tensors = [node.outputs[0] for node in model.graph.nodes if node.op in WEIGHTED]
    peaks = np.zeros((len(stimuli), len(tensors)))
    for place, stimulus in enumerate(stimuli):
        progress("Looking for rare inputs", place, len(stimuli))
        interpreter.reset()
        arrays = interpreter.run(*stimulus.inputs(model)).arrays
        peaks[place] = [max(arrays[tensor].max(initial=0), -arrays[tensor].min(initial=0)) for tensor in tensors]
    excess = np.nan_to_num(peaks / (np.median(peaks, axis=0) + 1e-30)).max(axis=1, initial=0)
    return list(np.argsort(-excess, kind="stable").tolist())
