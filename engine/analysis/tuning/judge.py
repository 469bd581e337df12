"""How close a candidate's results are to the float model's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise, decibels
from ruyi.engine.analysis.tuning.outputs import logits_of, part_numbers, results_of
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

_LEAST_GAIN_DB = 0.05
_EXACT = 1e-20
_WORST = 1e30


@dataclass(frozen=True, eq=False)
class Quality:
    """Adding merges samples."""

    noises: tuple[Noise, ...]
    """Of the outputs; of their parts, since boxes drown the scores beside them; and of the logits."""

    def __add__(self, other: "Quality") -> "Quality":
        return Quality(tuple(one + two for one, two in zip(self.noises, other.noises, strict=True)))

    @property
    def ratios(self) -> Array:
        return np.array([noise.ratio + _EXACT for noise in self.noises])

    @property
    def sqnr_db(self) -> float:
        return decibels(self.ratios[0])

    def gain_over(self, other: "Quality") -> float:
        """In dB, averaged over the three ways of looking."""
        return float(np.mean(10 * np.log10(other.ratios / self.ratios)))

    def beats(self, other: "Quality") -> bool:
        return self.sqnr_db >= other.sqnr_db and self.gain_over(other) >= _LEAST_GAIN_DB


class Yardstick:
    """Which tensors of a float model are measured, and how."""

    def __init__(self, model: Model) -> None:
        self.resolver = resolver_of(model)
        self.model, self.interpreter = model, Interpreter(model, resolver=self.resolver)
        graph = model.graph
        self._results = results_of(graph)
        if not self._results:
            raise RuyiError("it has no real-valued output to measure", "Cut it before its last layer.", model.path)
        self._logits = [tensor for tensor in logits_of(graph) if not graph.tensors[tensor].internal]
        self._parts = {result: part_numbers(model, self.interpreter, result) for result in self._results}
        self.tensors = list(dict.fromkeys(self._results + self._logits))

    def run(self, stimulus: Stimulus) -> Mapping[int, Array]:
        self.interpreter.reset()
        return self.interpreter.run(*stimulus.inputs(self.model)).arrays

    def quality(self, expected: Mapping[int, Array], actual: Mapping[int, Array]) -> Quality:
        """A tensor that `actual` lacks counts as exact."""

        def noise(tensors: list[int]) -> Noise:
            return Noise.of(
                (expected[t].ravel() for t in tensors), (actual.get(t, expected[t]).ravel() for t in tensors)
            )

        noises = [noise(self._results)]
        if any(numbers is not None for numbers in self._parts.values()):
            sums = [self._part_sums(t, expected[t].ravel(), actual.get(t, expected[t]).ravel()) for t in self._results]
            noises.append(Noise(*np.concatenate(sums, axis=1)))
        return Quality((*noises, noise(self._logits)) if self._logits else tuple(noises))

    def _part_sums(self, result: int, expected: Array, actual: Array) -> Array:
        numbers = self._parts[result]
        numbers = np.zeros(expected.size, np.intp) if numbers is None else numbers
        with np.errstate(all="ignore"):
            sums = [
                np.bincount(numbers, np.square(values, dtype=np.float64)) for values in (expected, actual - expected)
            ]
        return np.nan_to_num(np.array(sums), nan=_WORST, posinf=_WORST)


class Judge:
    """Holds the float model's results on some samples, and measures mapped models against them."""

    def __init__(self, model: Model, stimuli: Sequence[Stimulus], progress: Progress) -> None:
        self._yardstick = yardstick = Yardstick(model)
        self._stimuli, self._progress = stimuli, progress
        self._expected = []
        for done, stimulus in enumerate(stimuli):
            progress(phrase("Running the float model"), done, len(stimuli))
            arrays = yardstick.run(stimulus)
            self._expected.append({tensor: arrays[tensor] for tensor in yardstick.tensors})

    def measure(self, candidate: Model) -> Quality:
        interpreter = Interpreter(candidate, "litert", resolver=self._yardstick.resolver)
        places = self._places(candidate.graph)
        parts: list[Quality] = []
        for stimulus, expected in zip(self._stimuli, self._expected, strict=True):
            self._progress(phrase("Measuring on held-out samples"), len(parts), len(self._stimuli))
            interpreter.reset()
            trace = interpreter.run(*stimulus.inputs(candidate))
            parts.append(self._yardstick.quality(expected, {t: trace[place].values for t, place in places.items()}))
        return sum(parts[1:], parts[0])

    def _places(self, candidate: Graph) -> dict[int, int]:
        graph = self._yardstick.model.graph
        origins = {tensor.origin: index for index, tensor in enumerate(candidate.tensors) if tensor.origin}
        places = dict(zip(graph.outputs, candidate.outputs, strict=False))
        for tensor in self._yardstick.tensors:
            wanted = graph.tensors[tensor]
            if (place := origins.get(wanted.origin or wanted.name, candidate.names.get(wanted.name))) is not None:
                places.setdefault(tensor, place)
        return {tensor: places[tensor] for tensor in self._yardstick.tensors if tensor in places}
