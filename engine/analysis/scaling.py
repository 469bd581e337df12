"""Doubts about what the samples show a model, above all about how pictures are scaled.

A candidate that was calibrated on wrongly scaled pictures follows the reference well on such pictures. So where the
scaling is read from the candidate itself, only the reference can say whether it is the right one.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import numpy as np

from ruyi.engine.analysis.first_layers import Response, response_to
from ruyi.engine.analysis.steadiness import Answers, answers_to
from ruyi.engine.analysis.verdict import Verdict, inconclusive
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.detection.readings import choice_output
from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.inputs.conventions import IMAGENET
from ruyi.engine.formats.inputs.preprocessing import SCALING, ImageSlot, as_flags
from ruyi.engine.graph import Model
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.runners import InterpreterRunner, Runner
from ruyi.engine.support.errors import Doubt, Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Task
from ruyi.engine.tasks.boxes import Boxes
from ruyi.engine.tasks.measures import FIFTH

_BY_IMAGENET = phrase("pixels normalized as for ImageNet")
_UNIT, _RAW = phrase("pixels from 0 to 1"), phrase("pixels from 0 to 255")
_USUAL = {
    _UNIT: ((0.0,), (1 / 255,)),
    phrase("pixels from -1 to 1"): ((127.5,), (1 / 127.5,)),
    _BY_IMAGENET: IMAGENET,
    _RAW: ((0.0,), (1.0,)),
}
_PICTURES, _FEWEST_PICTURES = 32, 8
_FEWEST_CLASSES = 3
"""With two, saturated nonsense is as steady as the truth."""
_CLEARLY = 1.5
"""Standard errors."""
_COLLAPSED = 0.1
"""A steadiness under which all pictures get much the same answer."""
_DRIVES = 0.03, 12.0
"""Beyond these, the pixels are some hundred times smaller or larger than in training."""
_MUCH_LARGER = 30
_BALANCED, _MORE_BALANCED = 0.93, 0.15
_NOISE_ENDS = 3.5, 7.0
"""How far normal noise reaches on both sides. Standardized pictures reach less far on at least one."""


@dataclass(eq=False)
class Scaling:
    reference: Runner
    task: Task
    samples: SampleSet | None

    def qualified(self, verdict: Verdict) -> Verdict:
        """A guess is examined only for a sound verdict, since that runs the reference."""
        samples = self.samples
        misread = [one for one in samples.findings if isinstance(one, Doubt)] if samples else []
        if misread and verdict.status == "sound":
            summary = inconclusive(misread[0].message).summary
            return replace(verdict, status="inconclusive", summary=summary, doubts_samples=True)
        if samples is None or not samples.has_images or verdict.status == "inconclusive":
            return verdict
        doubt = samples.preprocessing.slip or (self.doubt if verdict.status == "sound" else None)
        if doubt is None:
            if verdict.status != "sound" or verdict.labelled or verdict.assumes_scaling or not self._is_guessed:
                return verdict
            summary = phrase("{0}, if the model takes {1}", verdict.summary, _in_words(samples.preprocessing))
            return replace(verdict, summary=summary, assumes_scaling=True)
        return replace(verdict, status="inconclusive", summary=inconclusive(doubt.message).summary, doubts_scaling=True)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Of a guess that has been examined."""
        return (doubt,) if (doubt := vars(self).get("doubt")) else ()

    @cached_property
    def doubt(self) -> Problem | None:
        samples, reference = self.samples, self.reference
        return _doubt_in(reference, self.task, samples) if samples and self._is_guessed else None

    @property
    def _is_guessed(self) -> bool:
        samples, reference = self.samples, self.reference
        is_float = not (reference.recorded or reference.model.is_quantized)
        return bool(is_float and samples and samples.preprocessing.is_guessed and samples.has_images)


def _doubt_in(reference: Runner, task: Task, samples: SampleSet) -> Problem | None:
    steps = samples.preprocessing
    black, white = _ends(steps)
    if all(_NOISE_ENDS[0] < end < _NOISE_ENDS[1] for end in (-black, white)):
        found: tuple[str, str] | None = "", phrase("that looks like the range of random numbers")
    else:
        found = _Hearing(reference, task, samples, _in_words(steps)).objection()
    if found is None:
        return None
    rival, reason = found
    hint = phrase("Set the mean and the scale that it was trained with.")
    if rival:
        hint = phrase("{0} These would be {1}.", hint, as_flags(*_USUAL[rival]))
    message = phrase("Ruyi guessed that the model takes {0}, but {1}", _in_words(steps), reason)
    return Problem("warning", message, hint, cause=SCALING)


@dataclass(eq=False)
class _Hearing:
    """Shows the reference a few of the pictures with each usual scaling."""

    reference: Runner
    task: Task
    samples: SampleSet
    guess: str
    _heard: dict[str, Answers] = field(default_factory=dict)

    def objection(self) -> tuple[str, str] | None:
        """The scaling that seems more likely, and why."""
        if rival := self._better_fitting():
            return rival, phrase("the reference's first layers suit {0}", rival)
        leads = self._leads()
        if leads.get(rival := max(leads, key=leads.__getitem__, default=""), 0) > _CLEARLY:
            return rival, phrase("the reference's answers are steadier on {0}", rival)
        if self._may_follow_pytorchs_custom() and leads.get(_BY_IMAGENET, 0) > -_CLEARLY:
            return _BY_IMAGENET, phrase("most models from PyTorch take {0}", _BY_IMAGENET)
        if self._is_overdriven():
            return "", phrase("the reference's first layer suits much smaller values")
        return None

    @cached_property
    def _pictures(self) -> list[Stimulus]:
        samples = self.samples
        if samples.timeline is not None or not self.reference.simulation.can_run:
            return []
        chosen = np.linspace(0, len(samples) - 1, min(len(samples), _PICTURES)).astype(int)
        return [one for one in samples.subset(chosen).readable([], "") if one.image is not None]

    @cached_property
    def _rivals(self) -> list[str]:
        unfit = {self.guess, "" if _takes_colours(self.reference.model) else _BY_IMAGENET}
        return [name for name in _USUAL if name not in unfit]

    @cached_property
    def _classes(self) -> int:
        """0 where there are no answers to go by."""
        graph = self.reference.model.graph
        shape = squeezed(graph.tensors[graph.outputs[0]].shape)
        gives_scores = self.task.name == "classes" and len(shape) <= 1 and choice_output(graph) is None
        is_asked = gives_scores and len(self._pictures) >= _FEWEST_PICTURES
        return max((*shape, 2)) if is_asked else 0

    @cached_property
    def _responses(self) -> dict[str, Response]:
        """To the guess and to each rival, or to none."""
        # A stride would take one class only from a folder whose classes take turns.
        pictures = Random(0).sample(self._pictures, min(len(self._pictures), _FEWEST_PICTURES))
        shown = {name: [_scaled(one, name) for one in pictures] for name in (self.guess, *self._rivals) if pictures}
        crew, first = Crew[InterpreterRunner](InterpreterRunner.fresh), self.reference.simulation
        responses = crew.map(first, lambda own, name: response_to(shown[name], own), list(shown))
        return {name: found for name, found in zip(shown, responses, strict=True) if found}

    def _better_fitting(self) -> str | None:
        if not (responses := self._responses):
            return None
        better = [name for name, one in responses.items() if _fits_better(one, responses[self.guess])]
        return max(better, key=lambda name: responses[name].balance, default=None)

    def _may_follow_pytorchs_custom(self) -> bool:
        if self.guess == _BY_IMAGENET or isinstance(self.task, Boxes) or not _has_pytorchs_custom(self.reference.model):
            return False
        return not (self._responses and _fits_better(self._responses[self.guess], self._responses[_BY_IMAGENET]))

    def _is_overdriven(self) -> bool:
        """Caffe's models, and a classifier that cannot do with less, were trained on such large sums."""
        if not self._responses or self.reference.model.format == "caffe":
            return False
        if not self._responses[self.guess].drive > _DRIVES[1] > self._responses[_UNIT].drive:
            return False
        if not self._classes:
            return True
        own = self._answers(self.guess)
        # Bare logits only grow with the pixels, so with the same answers the model works either way.
        if own.are_logits and not self._changes_answers(_UNIT):
            return False
        return any(self._answers(name).steadiness.mean() >= _COLLAPSED * own.steadiness.mean() for name in self._rivals)

    def _leads(self) -> dict[str, float]:
        """By how many standard errors a classifier is steadier with each other scaling than with the guess."""
        if not self._classes:
            return {}
        steadiness = self._answers(self.guess).steadiness
        # Raw pixels saturate a model that does not want them, and that can look steady.
        if self._classes >= _FEWEST_CLASSES:
            rivals = [name for name in self._rivals if name != _RAW or steadiness.mean() <= _COLLAPSED]
        else:
            rivals = self._rivals if steadiness.mean() <= _COLLAPSED**2 else []
        leads = {}
        for rival in rivals:
            gain = self._answers(rival).steadiness - steadiness
            lead = float(gain.mean() * len(gain) ** 0.5 / (gain.std() + 1e-9))
            leads[rival] = lead if self._changes_answers(rival) else 0.0
        return leads

    def _changes_answers(self, rival: str) -> bool:
        return bool(np.mean(self._answers(rival).classes != self._answers(self.guess).classes) >= FIFTH)

    def _answers(self, scaling: str) -> Answers:
        if scaling not in self._heard:
            self._heard[scaling] = answers_to([_scaled(one, scaling) for one in self._pictures], self.reference)
        return self._heard[scaling]


def _fits_better(one: Response, other: Response) -> bool:
    is_balanced = one.balance > max(_BALANCED, other.balance + _MORE_BALANCED)
    return is_balanced or (other.drive < _DRIVES[0] < one.drive and one.drive > _MUCH_LARGER * other.drive)


def _scaled(picture: Stimulus, scaling: str) -> Stimulus:
    """One that is not usual is the guess, which the picture has."""
    mean, scale = _USUAL.get(scaling, (picture.preprocessing.mean, picture.preprocessing.scale))
    return replace(picture, preprocessing=replace(picture.preprocessing, mean=mean, scale=scale))


def _ends(steps: Preprocessing) -> tuple[float, float]:
    return -steps.mean[0] * steps.scale[0], (255 - steps.mean[0]) * steps.scale[0]


def _in_words(steps: Preprocessing) -> str:
    names = (name for name, usual in _USUAL.items() if _is_near(steps, *usual))
    return next(names, phrase("pixels from {0:.3g} to {1:.3g}", *_ends(steps)))


def _is_near(steps: Preprocessing, mean: tuple[float, ...], scale: tuple[float, ...]) -> bool:
    return bool(np.allclose(steps.mean, mean, atol=8) and np.allclose(steps.scale, scale, rtol=0.1))


def _has_pytorchs_custom(model: Model) -> bool:
    """It takes colour pictures straight into a convolution. One that also gives a picture mostly takes 0 to 1."""
    graph = model.graph
    if not str(model.extras.get("producer")).startswith("pytorch") or not _takes_colours(model):
        return False
    pictures = (index for index in graph.inputs if ImageSlot.of(graph.tensors[index]))
    is_direct = all(graph.nodes[node].op in {"CONV_2D", "PAD"} for index in pictures for node in graph.consumers[index])
    return is_direct and not any(len(tensor.shape) == 4 and tensor.shape[3] == 3 for tensor in model.outputs)


def _takes_colours(model: Model) -> bool:
    return any(slot and slot.channels == 3 for slot in map(ImageSlot.of, model.inputs))
