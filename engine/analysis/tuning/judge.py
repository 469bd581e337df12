"""How close a candidate's results are to the float model's."""

from collections.abc import Sequence
from dataclasses import replace

from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.result import Quality, ResultMeter, results_of
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.mapper.plugins import resolver_of
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress


class Judge:
    """Holds the float model's results on some samples, and measures mapped models against them."""

    def __init__(self, model: Model, stimuli: Sequence[Stimulus], progress: Progress) -> None:
        self._reference, self._stimuli, self._progress = runner_for(model), stimuli, progress
        if not results_of(model.graph):
            raise RuyiError("it has no real-valued output to measure", "Cut it before its last layer.", model.path)
        self._meter = ResultMeter(self._reference)
        self._expected = []
        for done, stimulus in enumerate(stimuli):
            progress(phrase("Running the float model"), done, len(stimuli))
            arrays = self._reference.run(stimulus).arrays
            self._expected.append(Trace(model.graph, {tensor: arrays[tensor] for tensor in self._meter.tensors}))

    def measure(self, candidate: Model) -> Quality:
        pair = Pair.of(self._reference, replace(self._reference, model=candidate, profile="litert"), meter=self._meter)
        parts: list[Quality] = []
        for stimulus, expected in zip(self._stimuli, self._expected, strict=True):
            self._progress(phrase("Measuring on held-out samples"), len(parts), len(self._stimuli))
            parts.append(pair.measure(expected, pair.candidate.run(stimulus)))
        return sum(parts[1:], parts[0])


def runner_for(model: Model) -> InterpreterRunner:
    return InterpreterRunner(model, resolver=resolver_of(model))
