"""Parting the samples into those that tuning learns from, those that judge each step, and those for the report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ruyi.engine.analysis.tuning.judge import on_each
from ruyi.engine.analysis.work import run_work
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

FEWEST_SAMPLES = 4
_ONE_IN = 4
_VIEWS = (12, 256)
_WORK_ON_VIEWS = 1.8e9
_VALUES_IN_MEMORY = 14e6
_MOST_CROPS = 12
_CROP_SIZES = (0.35, 1.0)
_CLOSE_UP_SIZES = (0.2, 0.4)
_FEWEST_CLOSE_UPS = 32
_STRIP = 3
_BRIGHTNESS, _TINT = (0.8, 1.1), 0.1
_SMALLEST_PICTURE = 32
_RARE_ONE_IN = 10
_WILD = 20
"""A sample that takes layers this many times further than the others would cost them over four bits."""


@dataclass(frozen=True, eq=False)
class Views(SampleSet):
    """Samples in memory. Where there are few pictures, crops of them add to their number."""

    stimuli: Sequence[Stimulus] = field(kw_only=True)

    def read(self, index: int) -> Stimulus:
        return self.stimuli[index]


@dataclass(frozen=True, eq=False)
class Split:
    fitting: SampleSet
    """Every sample that neither judges nor is held out."""
    views: Views
    """As many of those as there is time for."""
    judging: Views
    """Crops count with the picture that they come from, so none is on two sides."""
    held_out: Views
    """They choose nothing, and have no crops."""
    usable: SampleSet
    """All but the wild ones."""
    warnings: tuple[Problem, ...]

    @property
    def held_count(self) -> int:
        return len(self.held_out)

    @property
    def calibrating(self) -> SampleSet:
        """Whichever shows more."""
        return max(self.fitting, self.views, key=len)


def split_samples(model: Model, samples: SampleSet, progress: Progress) -> Split:
    graph = model.graph
    largest = max(graph.tensors[tensor].size for tensor in (*graph.inputs, *graph.producers))
    count = int(np.clip(min(_WORK_ON_VIEWS / run_work(model), _VALUES_IN_MEMORY / max(largest, 1)), *_VIEWS))
    held = _spread(range(_ONE_IN - 1, len(samples), _ONE_IN), 2 * count)
    judges = min(3 * count // 2, _VIEWS[1])  # They are cheaper to run, and need no memory for their layers.
    judged = _spread(range(1, len(samples), _ONE_IN), judges)
    rest = sorted(set(range(len(samples))) - {*held, *judged})
    found: dict[int, Stimulus] = {}
    for index in (wanted := sorted((*_spread(rest, count), *judged, *held))):
        progress(phrase("Reading samples"), len(found), len(wanted))
        if isinstance(stimulus := samples.read_or_error(index), Stimulus):
            found[index] = _shrunk(stimulus, model)
    flags = _are_wild(_peaks(model, found.__getitem__, list(found), progress))
    wild = {index: found.pop(index) for index, flag in zip(list(found), flags, strict=True) if flag}
    if len(found) < FEWEST_SAMPLES:
        cause = phrase(
            "tuning holds samples out, so it needs at least {0}, and it can use only {1}", FEWEST_SAMPLES, len(found)
        )
        raise RuyiError(cause, "Give 20 to 100 readable samples like those that the model will meet.", model.path)
    held = [index for index in held if index in found][: len(found) - 2] or [max(found)]
    reporting = [found.pop(index) for index in held]
    judged = [index for index in judged if index in found][: len(found) - 1] or [max(found)]
    judging = [found.pop(index) for index in judged]
    usable = [index for index in range(len(samples)) if index not in wild]
    return Split(
        samples.subset(sorted(set(usable) - {*held, *judged})),
        _with_crops(model, samples, list(found.values()), count, progress),
        _with_crops(model, samples, judging, judges, progress),
        _with_crops(model, samples, reporting, 0, progress),
        samples.subset(usable),
        tuple(map(_warning, wild.values())),
    )


def _warning(wild: Stimulus) -> Problem:
    message = phrase(
        "'{0}' takes layers over {1} times as far as the other samples, so tuning set it aside", wild.name, _WILD
    )
    hint = phrase("The tuned model may clip on such inputs. If it need not handle them, remove this one.")
    return Problem("warning", message, hint, wild.path, cause="outliers")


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
    if wanted > 0 and (pictures := [stimulus for stimulus in stimuli if _is_picture(stimulus, model)]):
        # Close-ups show plain sky or grass, which is where a channel that is nearly always silent often fires.
        sizes = [
            *random.uniform(*_CROP_SIZES, wanted),
            *random.uniform(*_CLOSE_UP_SIZES, max(wanted, _FEWEST_CLOSE_UPS)),
        ]

        def crop(place: int) -> Stimulus:
            return _cropped(pictures[place % len(pictures)], model, sizes[place], np.random.default_rng(place))

        peaks = _peaks(model, crop, range(len(sizes)), progress)
        tame = np.flatnonzero(~_are_wild(peaks))
        rare = [int(tame[place]) for place in _rarest(peaks[tame])[: math.ceil(wanted / _RARE_ONE_IN)]]
        views += [crop(place) for place in tame.tolist() if place < wanted - len(rare) and place not in rare]
        for number, place in enumerate(rare):
            views.insert(number * _RARE_ONE_IN + _RARE_ONE_IN // 2, crop(place))
    listed = tuple(Sample(view.name, view.path) for view in views)
    return Views(listed, samples.preprocessing, samples.models, stimuli=views)


def _is_picture(stimulus: Stimulus, model: Model) -> bool:
    """An array counts if it has three channels: one of a single channel may be a spectrogram."""
    if stimulus.image is not None:
        return True
    slot = ImageSlot.of(model.inputs[0]) if len(model.inputs) == len(stimulus.arrays) == 1 else None
    in_colour = slot is not None and slot.channels == 3 and min(slot.height, slot.width) >= _SMALLEST_PICTURE
    return in_colour and stimulus.arrays[0].size == model.inputs[0].size


def _cropped(stimulus: Stimulus, model: Model, share: float, random: np.random.Generator) -> Stimulus:
    def window(size: Array) -> tuple[slice, slice]:
        # A strip, such as a line of text, is never seen cut lengthwise, or stretched far.
        shares = np.where(size == size.min(), 1, share**0.25) if size.max() > _STRIP * size.min() else share
        part = np.ceil(size * shares).astype(int)
        top, left = random.integers(0, size - part + 1)
        return slice(top, top + part[0]), slice(left, left + part[1])

    if stimulus.image is not None:
        return replace(stimulus, image=_tinted(stimulus.image[window(np.array(stimulus.image.shape[:2]))], random))
    tensor = model.inputs[0]
    values, slot = tensor.from_source(stimulus.inputs(model)[0]), ImageSlot.of(tensor)
    assert slot is not None
    first = values.ndim - (2 if slot.planar else 3)
    for axis, kept in enumerate(window(np.array([slot.height, slot.width])), first):
        places = np.linspace(kept.start, kept.stop - 1, values.shape[axis])
        below, above = (values.take(ends(places).astype(int), axis) for ends in (np.floor, np.ceil))
        weights = (places % 1).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1 - axis))
        values = below * (1 - weights) + above * weights
    return replace(stimulus, arrays=(tensor.to_source(values).astype(tensor.dtype),), stored_as=model.inputs)


def _tinted(image: Array, random: np.random.Generator) -> Array:
    """In another light. Pictures that were taken together share theirs, and what is fitted to it fails in others."""
    if image.dtype != np.uint8 or image.ndim != 3:
        return image
    gains = np.multiply(random.uniform(*_BRIGHTNESS), random.uniform(1 - _TINT, 1 + _TINT, image.shape[2]))
    return np.asarray((image * gains.astype(np.float32)).clip(0, 255), np.uint8)


def _peaks(model: Model, make: Callable[[int], Stimulus], places: Sequence[int], progress: Progress) -> Array:
    """Samples by layers with weights: the largest magnitude."""
    tensors = [node.outputs[0] for node in model.graph.nodes if node.op in WEIGHTED]

    def peaks(runner: InterpreterRunner, place: int) -> list[float]:
        arrays = runner.run_for(make(place), tensors)
        return [max(values.max(initial=0), -values.min(initial=0)) for values in map(arrays.__getitem__, tensors)]

    found = on_each(model, peaks, places, phrase("Looking for rare inputs"), progress)
    return np.array(found, np.float64).reshape(len(places), len(tensors))


def _are_wild(peaks: Array) -> Array:
    """At most a tenth are. One layer alone may just be nearly dead, so it takes two."""
    if len(peaks) < FEWEST_SAMPLES:
        return np.zeros(len(peaks), bool)
    usual = np.sort(peaks, axis=0)[-1 - max(len(peaks) // 10, 1)]
    return np.asarray(((peaks > _WILD * usual) & (usual > 0)).sum(axis=1) >= 2)


def _rarest(peaks: Array) -> list[int]:
    """The samples' places, by how far they take any layer beyond its usual peak."""
    excess = np.nan_to_num(peaks / (np.median(peaks, axis=0) + 1e-30)).max(axis=1, initial=0)
    return list(np.argsort(-excess, kind="stable").tolist())
