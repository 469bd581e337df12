"""Plain values. Each part of each output is judged by itself, so that large values cannot hide small ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ruyi.engine.detection.heads.maths import last_ops
from ruyi.engine.detection.readings import mask_output
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.graph import Array, Graph
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.graph.traits import LINEAR, PROBABILITIES
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks.blind_spots import (
    Answer,
    Confidence,
    Decisions,
    Hidden,
    Sketch,
    confidences,
    errors_in_contrast,
    relative_errors,
    separate_answers,
    sketch,
)
from ruyi.engine.tasks.measures import SIGNAL, SMALL_SIGNAL
from ruyi.engine.tasks.parts import parts_of
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_FAINTEST_CHANCE = 0.25
"""Chances near 0 are judged against one of this size: an error in 0.001 changes no decision."""
_LEAST_VARIATION = 0.1
"""Of a part's power. What is nearly constant is not judged by its ripple."""
_FEWEST_VALUES = 16
_FAINT = 0.01
"""A channel with less than this share of the average channel's power is another quantity."""
_QUATERNION, _UNIT_SLACK = 4, 0.05
_MOST_COLUMNS = 8
"""A row of so few values holds separate quantities."""


class Signal(Task):
    name = "signal"
    measure = SIGNAL

    def __init__(self, graph: Graph, *, is_assumed: bool = False) -> None:
        """It `is_assumed` where nobody has chosen it, and the graph does not tell."""
        super().__init__(graph)
        self._is_map = is_assumed and mask_output(graph) is not None
        self._may_be_logits = is_assumed and len(graph.outputs) == 1 and last_ops(graph, graph.outputs[0]) <= LINEAR
        self._parts = [parts_of(graph, output) for output in graph.outputs]
        sources = {*graph.outputs, *(source for parts in self._parts if parts for source in parts.sources)}
        self._chances = {source for source in sources if (ops := last_ops(graph, source)) and ops <= PROBABILITIES}
        self._outputs = graph.outputs
        self._names = {source: graph.tensors[source].name for source in sources}

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        record = self.record_of(range(len(reference)), reference, candidate)
        if self._may_be_logits and reference[0].size and (self._is_map or len(squeezed(reference[0].shape)) <= 1):
            rows = (
                self._pixels(side[0], 0) if self._is_map else side[0].reshape(1, -1) for side in (reference, candidate)
            )
            return replace(record, as_logits=tuple(Decisions.by_task(*rows, is_map=self._is_map).items()))
        return record

    def losses(self, records: Sequence[Record]) -> list[float]:
        """A few values may all be near zero, where any error would seem huge. So they go by all the samples' power."""
        if any(tensor.size >= _FEWEST_VALUES for tensor in self.tensors):
            return super().losses(records)
        counted = [[tally for tally in record.tallies if not tally.fallback] for record in records]
        powers = defaultdict[str, float](float)
        for tally in chain.from_iterable(counted):
            powers[tally.part] += tally.total / len(records)
        ratios = [sum(one.lost / (powers[one.part] or math.inf) for one in own) / max(len(own), 1) for own in counted]
        if not all(powers.values()) or not 0 < (mean := sum(ratios) / max(len(ratios), 1)) < math.inf:
            return super().losses(records)
        damping = math.log1p(math.log1p(mean)) / mean
        rows = zip(ratios, counted, records, strict=True)
        return [ratio * damping if own else record.loss for ratio, own, record in rows]

    def _loss(self, reference: Outputs, candidate: Outputs) -> float:
        return signal_loss(self._all_tallies(range(len(reference)), reference, candidate))

    def record_of(self, places: Sequence[int], reference: Outputs, candidate: Outputs) -> Record:
        """For the outputs at these places."""
        answers, sketches, hidden = list[Answer](), list[Sketch](), list[Hidden]()
        sure = list[Confidence]()
        for place in (place for place in places if reference[place].size):
            tensor, sides = self.tensors[place], (reference[place], candidate[place])
            are_chances = self._outputs[place] in self._chances
            sketches.append(sketch(tensor.name, *sides, by_value=not are_chances))
            hidden += relative_errors(tensor.name, *sides)
            if are_chances:
                one, other = (self._by_channel(side, place) for side in sides)
                answers += separate_answers(tensor.name, one, other)
                sure += confidences(tensor.name, one[0], other[0]) if len(one) == 1 else ()
            else:
                hidden += errors_in_contrast(tensor.name, *sides)
        tallies = self._all_tallies(places, reference, candidate)
        record = Record(tuple(tallies), signal_loss(tallies), confidences=tuple(sure))
        return replace(record, answers=tuple(answers), sketches=tuple(sketches), hidden=tuple(hidden))

    def _by_channel(self, array: Array, place: int) -> Array:
        """A vector is one row."""
        return array.reshape(1, -1) if array.ndim != 4 and array.size in array.shape else self._pixels(array, place)

    def _channels_last(self, array: Array, place: int) -> Array:
        """A TFLite file from PyTorch gives its pictures with the channels first."""
        slot = ImageSlot.of(self.tensors[place])
        if array.ndim != 4 or slot is None or not slot.planar:
            return array
        return np.concatenate([self._pixels(picture[None], place) for picture in array])

    def _all_tallies(self, places: Sequence[int], reference: Outputs, candidate: Outputs) -> list[Tally]:
        return [tally for place in places for tally in self._tallies(place, reference[place], candidate[place])]

    def _tallies(self, place: int, expected: Array, actual: Array) -> Iterator[Tally]:
        output, parts, tensor = self._outputs[place], self._parts[place], self.tensors[place]
        name = phrase("the output '{0}'", tensor.name)
        if not expected.size:
            return
        if parts is not None and parts.numbers.size == expected.size:
            for number, source in enumerate(parts.sources):
                own, part = parts.numbers == number, phrase("part {0} of {1}", number + 1, name)
                yield noise_tally(expected.ravel()[own], actual.ravel()[own], part, chances=source in self._chances)
            return
        yield noise_tally(expected, actual, name, chances=output in self._chances)
        if output not in self._chances:
            one, other = (self._channels_last(side, place) for side in (expected, actual))
            yield from (replace(tally, measure=SMALL_SIGNAL) for tally in _faint_channels(one, other, name))


def noise_tally(expected: Array, actual: Array, part: str, *, chances: bool = False, fallback: bool = False) -> Tally:
    """Against the variation about the mean, since an offset carries no information and would hide the error."""
    values = expected.astype(np.float64).ravel()
    power = float(values @ values)
    if chances:
        power = max(power, _FAINTEST_CHANCE**2)
    elif values.size >= _FEWEST_VALUES:
        power = max(float(values.var()) * values.size, _LEAST_VARIATION * power)
    lost = float(np.square(actual.ravel() - values).sum())
    return Tally(SIGNAL, lost, power, part, fallback, values.size, _turned(values, actual.ravel(), lost))


def _turned(expected: Array, actual: Array, lost: float) -> float:
    """The part of the error that is none if the values are angles in radians, or one quaternion."""
    if expected.size == _QUATERNION and abs(expected @ expected - 1) < _UNIT_SLACK:
        return max(lost - float(np.square(actual + expected).sum()), 0.0)
    if lost > math.pi**2 and np.abs(expected).max() <= math.tau:
        return lost - float(np.square((actual - expected + math.pi) % math.tau - math.pi).sum())
    return 0.0


def _faint_channels(expected: Array, actual: Array, name: str) -> Iterator[Tally]:
    """Quantities in other units that one layer computes side by side."""
    if expected.ndim < 1 or expected.shape[-1] < 2:
        return
    one, other = (array.reshape(-1, array.shape[-1]).astype(np.float64) for array in (expected, actual))
    if len(one) >= _FEWEST_VALUES:
        powers = np.square(one).mean(axis=0)
        # A channel that is mostly zero is only resting after a ReLU.
        faint = (powers < _FAINT * powers.mean()) & ((one != 0).mean(axis=0) > 0.5)
        if faint.any():
            yield noise_tally(one[:, faint], other[:, faint], phrase("the group of small channels in {0}", name))
    elif one.shape[1] <= _MOST_COLUMNS:
        for column in range(one.shape[1]):
            part = phrase("value {0} of {1}", column, name)
            yield noise_tally(one[:, column], other[:, column], part, fallback=True)


def signal_loss(tallies: Sequence[Tally]) -> float:
    """The mean ratio of error to signal. Large ratios grow slowly, so that one sample cannot drown the others."""
    counted = [tally for tally in tallies if not tally.fallback and (tally.total or tally.lost)]
    ratios = [tally.lost / tally.total if tally.total else 1.0 for tally in counted]
    return sum(math.log1p(math.log1p(ratio)) for ratio in ratios) / max(len(ratios), 1)
