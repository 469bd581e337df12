"""Doubts about how pictures are scaled.

A candidate that was calibrated on wrongly scaled pictures follows the reference well on such pictures. So where the
scaling is read from the candidate itself, only the reference can say whether it is the right one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.verdict import Verdict, inconclusive
from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.inputs.conventions import IMAGENET
from ruyi.engine.formats.inputs.preprocessing import SCALING, ImageSlot, as_flags
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.runners import Runner
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Task
from ruyi.engine.tasks.boxes import Boxes
from ruyi.engine.tasks.classes import are_logits, chances
from ruyi.engine.tasks.measures import FIFTH

_BY_IMAGENET = phrase("pixels normalized as for ImageNet")
_RAW = phrase("pixels from 0 to 255")
_USUAL = {
    phrase("pixels from 0 to 1"): ((0.0,), (1 / 255,)),
    phrase("pixels from -1 to 1"): ((127.5,), (1 / 127.5,)),
    _BY_IMAGENET: IMAGENET,
    _RAW: ((0.0,), (1.0,)),
}
_PICTURES, _FEWEST_PICTURES = 32, 8
_FEWEST_CLASSES = 3
"""With two, saturated nonsense is as steady as the truth."""
_TRIMMED = 12
"""One row and one column in so many are cut off for a second view."""
_CLEARLY = 1.5
"""Standard errors."""
_COLLAPSED = 0.1
"""A steadiness under which all pictures get much the same answer."""


@dataclass(eq=False)
class Scaling:
    reference: Runner
    task: Task
    samples: SampleSet | None

    def qualified(self, verdict: Verdict) -> Verdict:
        """A guess is examined only for a sound verdict, since that runs the reference."""
        samples = self.samples
        if samples is None or not samples.has_images or verdict.status == "inconclusive":
            return verdict
        doubt = samples.preprocessing.slip or (self.doubt if verdict.status == "sound" else None)
        if doubt is None:
            return verdict
        return replace(verdict, status="inconclusive", summary=inconclusive(doubt.message).summary, doubts_scaling=True)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Of a guess that has been examined."""
        return (doubt,) if (doubt := vars(self).get("doubt")) else ()

    @cached_property
    def doubt(self) -> Problem | None:
        samples, reference = self.samples, self.reference
        if not (samples and samples.preprocessing.is_guessed and samples.has_images) or isinstance(self.task, Boxes):
            return None
        return None if reference.recorded or reference.model.is_quantized else _doubt_in(reference, self.task, samples)


def _doubt_in(reference: Runner, task: Task, samples: SampleSet) -> Problem | None:
    steps = samples.preprocessing
    guess = next((name for name, usual in _USUAL.items() if _is_near(steps, *usual)), None)
    if guess is None:
        return None
    leads = _leads_over(guess, reference, task, samples)
    if leads.get(rival := max(leads, key=leads.__getitem__, default=""), 0) > _CLEARLY:
        reason = phrase("the reference's answers are steadier on {0}", rival)
    elif _has_pytorchs_custom(reference.model) and leads.get(rival := _BY_IMAGENET, 0) > -_CLEARLY:
        reason = phrase("most models from PyTorch take {0}", rival)
    else:
        return None
    hint = phrase("Set the mean and the scale that it was trained with. These would be {0}.", as_flags(*_USUAL[rival]))
    return Problem(
        "warning", phrase("Ruyi guessed that the model takes {0}, but {1}", guess, reason), hint, cause=SCALING
    )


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


def _leads_over(guess: str, reference: Runner, task: Task, samples: SampleSet) -> dict[str, float]:
    """By how many standard errors a classifier is steadier with each other scaling than with the guess."""
    model = reference.model
    shape = squeezed(model.outputs[0].shape)
    if task.name != "classes" or len(shape) != 1 or shape[0] < _FEWEST_CLASSES or samples.timeline is not None:
        return {}
    chosen = np.linspace(0, len(samples) - 1, min(len(samples), _PICTURES)).astype(int)
    pictures = [one for one in samples.subset(chosen).readable([], "") if one.image is not None]
    if len(pictures) < _FEWEST_PICTURES or not reference.simulation.can_run:
        return {}
    answers, steadiness = _steadiness(reference, pictures, guess)
    # Raw pixels saturate a model that does not want them, and that can look steady.
    unfit = {guess, _RAW if steadiness.mean() > _COLLAPSED else "", "" if _takes_colours(model) else _BY_IMAGENET}
    leads = {}
    for rival in (name for name in _USUAL if name not in unfit):
        theirs, own = _steadiness(reference, pictures, rival)
        gain = own - steadiness
        is_another_result = np.mean(theirs != answers) >= FIFTH
        leads[rival] = float(gain.mean() * len(gain) ** 0.5 / (gain.std() + 1e-9)) if is_another_result else 0.0
    return leads


def _steadiness(reference: Runner, pictures: list[Stimulus], scaling: str) -> tuple[Array, Array]:
    """Each picture's answer, and how far beyond chance a second view of it gets the same one."""
    graph, (mean, scale) = reference.model.graph, _USUAL[scaling]
    output = graph.outputs[0]

    def chances_of(picture: Stimulus, *, is_trimmed: bool) -> Array:
        image = np.asarray(picture.image)
        if is_trimmed:
            image = np.ascontiguousarray(image[image.shape[0] // _TRIMMED :, image.shape[1] // _TRIMMED :])
        shown = replace(picture, image=image, preprocessing=replace(picture.preprocessing, mean=mean, scale=scale))
        scores = np.nan_to_num(reference.simulation.run_for(shown, [output])[output].reshape(-1))
        return chances(scores, are_logits(scores, last_ops(graph, output)))

    whole, trimmed = (np.array([chances_of(one, is_trimmed=cut) for one in pictures]) for cut in (False, True))
    return whole.argmax(axis=1), (whole * (trimmed - trimmed.mean(axis=0))).sum(axis=1)
