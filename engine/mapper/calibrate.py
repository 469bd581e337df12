"""Running a float model over samples to learn what values its tensors take. Memory does not grow with the samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from ruyi.engine.dataset import reduce_samples
from ruyi.engine.dataset.batches import run_batch
from ruyi.engine.dataset.job import Batching
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.graph import Array, Model, Shape
from ruyi.engine.graph.model import OPEN_SIZES
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.interpreter import run_in_stretches
from ruyi.engine.interpreter.stretches import stretches_of
from ruyi.engine.mapper.distribution import Distribution
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

ENOUGH_SAMPLES = 10
_BLANK_SPREAD = 2
"""Grey levels that compression may leave in a picture of one colour."""
_CAUSE = "calibration-range"


@dataclass(frozen=True, eq=False)
class Calibration:
    """Parts that were measured apart merge into what one pass would give."""

    distributions: Mapping[int, Distribution] = field(default_factory=dict)
    """By tensor index: the float inputs, and every float tensor that is computed from them."""
    samples: int = 0
    blank: int = 0
    first_blank: str = ""
    skipped: tuple[Problem, ...] = ()
    channel_sums: Mapping[int, Array] = field(default_factory=dict)
    """By node with weights: the average of each channel of its input, added up over the samples."""

    @property
    def input_means(self) -> dict[int, Array]:
        return {node: sums / self.samples for node, sums in self.channel_sums.items() if np.isfinite(sums).all()}

    def merged(self, other: "Calibration") -> "Calibration":
        distributions = dict(self.distributions)
        for tensor, found in other.distributions.items():
            distributions[tensor] = distributions[tensor].merged(found) if tensor in distributions else found
        sums = dict(self.channel_sums)
        with np.errstate(invalid="ignore"):
            sums.update({node: added + sums.get(node, 0) for node, added in other.channel_sums.items()})
        return Calibration(
            distributions,
            self.samples + other.samples,
            self.blank + other.blank,
            self.first_blank or other.first_blank,
            self.skipped + other.skipped,
            sums,
        )

    __add__ = merged

    def warnings(self, model: Model) -> list[Problem]:
        found = []
        if self.samples < ENOUGH_SAMPLES:
            message = f"calibrated on only {self.samples} sample{'s' * (self.samples != 1)}, so other inputs may clip"
            found.append((message, "Give 20 to 100 samples like those that the model will meet."))
        if self.blank:
            message = f"{self.blank} of {self.samples} calibration samples are blank, '{self.first_blank}' the first"
            found.append((message, "They say nothing about real inputs: replace them."))
        if broken := [tensor for tensor, values in sorted(self.distributions.items()) if values.not_finite]:
            first = min(broken, key=lambda tensor: model.graph.producers.get(tensor, -1))
            message = f"'{model.graph.tensors[first].name}' took infinite or NaN values, which its range leaves out"
            found.append((message, "Check the samples, their mean and scale, and the float model's results."))
        return [*self.skipped, *(Problem("warning", message, hint, cause=_CAUSE) for message, hint in found)]


class Calibrator(Protocol):
    def __call__(
        self, model: Model, samples: SampleSet, progress: Progress = ..., *, histograms: bool = ...
    ) -> Calibration: ...


def calibrate(
    model: Model, samples: SampleSet, progress: Progress = no_progress, *, histograms: bool = True
) -> Calibration:
    """On every core, or on the samples' cluster, with the model's plugins. Unreadable samples are skipped.

    Without histograms it is faster, and only min-max ranges can be had.
    """
    if not len(samples):
        raise RuyiError("there are no samples to calibrate on", "Give a folder of images, a list or a .npy file.")
    job = _Job(replace(model, extras={OPEN_SIZES: model.open_sizes}), histograms, resolver_of(model))
    reduced = reduce_samples(job, samples, phrase("Calibrating"), progress)
    progress(phrase("Calibrating"), len(samples), len(samples))
    return (reduced.total or Calibration()).merged(Calibration(skipped=reduced.skipped))


class Remembering:
    """A calibrator for mapping one model with the same samples many times: it runs them once for each graph."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, bool], Calibration] = {}

    def __call__(
        self, model: Model, samples: SampleSet, progress: Progress = no_progress, *, histograms: bool = True
    ) -> Calibration:
        graph = model.graph
        wiring = tuple((node.op, node.name, node.inputs, node.outputs) for node in graph.nodes)
        known = self._known.get((wiring, True)) or self._known.get((wiring, histograms))
        if known is None:
            known = self._known[wiring, histograms] = calibrate(model, samples, progress, histograms=histograms)
        return known


@dataclass(frozen=True)
class _Job:
    model: Model
    histograms: bool
    resolver: MutableOpResolver | None

    def start(self) -> Callable[[Stimulus], Calibration]:
        interpreter, stretches = Interpreter(self.model, resolver=self.resolver), stretches_of(self.model.graph)

        def one(stimulus: Stimulus) -> Calibration:
            lots = run_in_stretches(interpreter, stimulus.prepare(interpreter), stretches)
            return self._measure([stimulus], ({tensor: array[None] for tensor, array in lot.items()} for lot in lots))

        def many(stimuli: Sequence[Stimulus]) -> Calibration | None:
            if (batch := run_batch(interpreter, stimuli)) is None:
                return None
            return self._measure(stimuli, ({at: batch.stacked(at) for at in part.written} for part in stretches))

        return Batching(one, many)

    def _measure(self, stimuli: Sequence[Stimulus], lots: Iterable[Mapping[int, Array]]) -> Calibration:
        """Each of the `lots` has some tensors' values, with an axis for the samples."""
        graph, inputs = self.model.graph, list[Array]()
        distributions, means = dict[int, Distribution](), dict[int, Array]()
        for lot in lots:
            inputs += [lot[tensor] for tensor in graph.inputs if tensor in lot]
            real = {tensor: values for tensor, values in lot.items() if graph.tensors[tensor].dtype == np.float32}
            found = Distribution.of_each(list(real.values()), histogram=self.histograms)
            distributions.update(zip(real, found, strict=True))
            with np.errstate(all="ignore"):
                means |= {
                    index: _channel_means(values, graph.tensors[node.inputs[slots.weights]].shape)
                    for tensor, values in real.items()
                    for index in graph.consumers[tensor]
                    if (slots := WEIGHTED.get((node := graph.nodes[index]).op)) and node.inputs[slots.source] == tensor
                }
        blank = [one.name for at, one in enumerate(stimuli) if _is_blank(one, (values[at] for values in inputs))]
        return Calibration(distributions, len(stimuli), len(blank), blank[0] if blank else "", (), means)


def _channel_means(values: Array, weights: Shape) -> Array:
    """Added up over the samples. A fully connected layer flattens its input by itself."""
    rows = values.reshape(len(values), -1, weights[1] if len(weights) == 2 else values.shape[-1])
    ones = _ones(places := rows.shape[1])
    if len(rows) == 1:  # With so few results, `@` would keep the GIL.
        return np.asarray(np.divide(np.dot(ones, rows[0]), places, dtype=np.float64))
    return np.asarray(np.divide(ones @ rows, places, dtype=np.float64).sum(axis=0))


@lru_cache(maxsize=32)
def _ones(count: int) -> Array:
    return np.ones(count, np.float32)


def _is_blank(stimulus: Stimulus, inputs: Iterable[Array]) -> bool:
    if (image := stimulus.image) is not None:
        # Most pictures are told from a blank one by a few of their pixels.
        return all(_colour_spread(pixels) <= _BLANK_SPREAD for pixels in (image[::16, ::16], image))
    return all(array.size > 1 and array.min() == array.max() for array in inputs)


def _colour_spread(pixels: Array) -> float:
    return float(np.ptp(pixels, axis=(0, 1)).max())
