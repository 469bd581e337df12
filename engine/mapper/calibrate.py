"""Running a float model over samples to learn what values its tensors take. Memory does not grow with the samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from ruyi.engine.dataset import reduce_samples
from ruyi.engine.dataset.batches import run_batch
from ruyi.engine.dataset.job import Batching
from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.graph.model import OPEN_SIZES
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.interpreter import run_in_stretches
from ruyi.engine.interpreter.stretches import Stretch, stretches_of
from ruyi.engine.mapper.distribution import Distributions
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

ENOUGH_SAMPLES = 10
_BLANK_SPREAD = 2
"""Grey levels that compression may leave in a picture of one colour."""
_CAUSE = "calibration-range"
_MUCH_TO_ADD = 2**21


@dataclass(frozen=True, eq=False)
class _ChannelMeans:
    """For each node with weights: the average of each channel of its input, added up over the samples."""

    channels: Mapping[int, int]
    """How many, by node."""
    sums: Array
    """One node's after another."""

    @classmethod
    def of(cls, sums: Mapping[int, Array], places: Sequence[int]) -> "_ChannelMeans":
        """From samples x channels for each node, which are sums of so many values."""
        if not sums:
            return cls({}, np.zeros(0))
        channels = {node: own.shape[1] for node, own in sums.items()}
        counts = np.repeat(places, list(channels.values()))
        with np.errstate(all="ignore"):
            means = np.divide(np.concatenate(list(sums.values()), axis=1), counts, dtype=np.float64)
            return cls(channels, means.sum(axis=0))

    def merged(self, other: "_ChannelMeans") -> "_ChannelMeans":
        if not (self.channels and other.channels):
            return self if self.channels else other
        with np.errstate(invalid="ignore"):
            return _ChannelMeans(self.channels, self.sums + other.sums)

    def over(self, samples: int) -> dict[int, Array]:
        each = zip(self.channels, np.split(self.sums, list(accumulate(self.channels.values()))), strict=False)
        return {node: sums / samples for node, sums in each if np.isfinite(sums).all()}


@dataclass(frozen=True, eq=False)
class Calibration:
    """Parts that were measured apart merge into what one pass would give."""

    distributions: Distributions = field(default_factory=lambda: Distributions.of((), (), histograms=False))
    """By tensor index: the float inputs, and every float tensor that is computed from them."""
    samples: int = 0
    blank: int = 0
    first_blank: str = ""
    skipped: tuple[Problem, ...] = ()
    channel_means: _ChannelMeans = field(default_factory=lambda: _ChannelMeans.of({}, ()))

    @property
    def input_means(self) -> dict[int, Array]:
        """By node with weights: the average of each channel of its input."""
        return self.channel_means.over(self.samples)

    def merged(self, other: "Calibration") -> "Calibration":
        return Calibration(
            self.distributions.merged(other.distributions),
            self.samples + other.samples,
            self.blank + other.blank,
            self.first_blank or other.first_blank,
            self.skipped + other.skipped,
            self.channel_means.merged(other.channel_means),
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
        parts = [_Part.of(self.model.graph, stretch) for stretch in stretches]

        def one(stimulus: Stimulus) -> Calibration:
            return self._measure(
                [stimulus], parts, run_in_stretches(interpreter, stimulus.prepare(interpreter), stretches)
            )

        def many(stimuli: Sequence[Stimulus]) -> Calibration | None:
            batch = run_batch(interpreter, stimuli)
            return None if batch is None else self._measure(stimuli, parts, [batch.stacked] * len(parts))

        return Batching(one, many)

    def _measure(
        self, stimuli: Sequence[Stimulus], parts: Sequence["_Part"], runs: Iterable[Callable[[int], Array]]
    ) -> Calibration:
        """Each of the `runs` gives the values of its part's tensors, one sample after another."""
        count, inputs, found = len(stimuli), list[Array](), list[Distributions]()
        sums, places = dict[int, Array](), dict[int, int]()
        for part, values_of in zip(parts, runs, strict=True):
            inputs += (values_of(tensor).reshape(count, -1) for tensor in part.inputs)
            values = list(map(values_of, part.real))
            found.append(Distributions.of(part.real, values, histograms=self.histograms))
            with np.errstate(all="ignore"):
                for node, source, width in part.weighted:
                    rows = values[source].reshape(count, -1, width or values[source].shape[-1])
                    sums[node] = _column_sums(rows)
                    places[node] = rows.shape[1]
        blank = [one.name for at, one in enumerate(stimuli) if _is_blank(one, (values[at] for values in inputs))]
        means = _ChannelMeans.of(sums, list(places.values()))
        return Calibration(Distributions.joined(found), count, len(blank), blank[0] if blank else "", (), means)


class _Part(NamedTuple):
    """What is measured of a stretch."""

    inputs: list[int]
    real: list[int]
    weighted: list[tuple[int, int, int]]
    """A node, its input's place in `real`, and the width to which it flattens that by itself, if it does."""

    @classmethod
    def of(cls, graph: Graph, stretch: Stretch) -> "_Part":
        real, weighted = [at for at in stretch.written if graph.tensors[at].dtype == np.float32], []
        for place, tensor in enumerate(real):
            for index in dict.fromkeys(graph.consumers[tensor]):
                if (slots := WEIGHTED.get((node := graph.nodes[index]).op)) and node.inputs[slots.source] == tensor:
                    weights = graph.tensors[node.inputs[slots.weights]].shape
                    weighted.append((index, place, weights[1] if len(weights) == 2 else 0))
        return cls([tensor for tensor in graph.inputs if tensor in stretch.written], real, weighted)


def _column_sums(rows: Array) -> Array:
    """For each sample."""
    ones = _ones(rows.shape[1])
    # With so few results `@` keeps the GIL, which is quicker than handing it over unless there is much to add.
    sums: Array = np.dot(ones, rows[0])[None] if len(rows) == 1 and rows.nbytes > _MUCH_TO_ADD else ones @ rows
    return sums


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
