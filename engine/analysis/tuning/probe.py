"""What some tensors' errors cost the result: they are put into the float model at those places alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.result import ResultMeter
from ruyi.engine.analysis.tuning.judge import output_noise
from ruyi.engine.analysis.work import run_work, sharing_for
from ruyi.engine.dataset.cores import Crew
from ruyi.engine.dataset.trials import map_trials
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Quantization
from ruyi.engine.graph.spans import span_from
from ruyi.engine.interpreter.interpreter import Standing, drop_tensors, stand_as, standing_of
from ruyi.engine.interpreter.store import SMALL_TRACE_BYTES, trace_bytes
from ruyi.engine.kernels.routines.conversions import Convention, Quantize, Stored
from ruyi.engine.kernels.routines.elementwise import plan_of_floats
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks import Expected, Task

_WORK = 36e9
_FEWEST_SAMPLES = 2

Change = Callable[[Mapping[int, Array], Array], Array]
"""From the float run's tensors and a tensor's values in this run, to what it is to hold. Any thread may call it."""
Perturbation = Mapping[int, Change]
"""By tensor."""


class _Run(NamedTuple):
    arrays: Mapping[int, Array]
    standing: Standing


class _Stretch(NamedTuple):
    nodes: tuple[int, ...]
    read: set[int]
    kept: frozenset[int]
    changed: set[int]


def rounding(quantization: Quantization) -> Change:
    rounded = through_codes(quantization, np.dtype(np.int8))
    return lambda _, values: rounded(values)


def through_codes(quantization: Quantization, dtype: np.dtype[np.integer]) -> Callable[[Array], Array]:
    formula = Stored(Quantize(quantization.scale, quantization.zero_point, dtype, Convention.ONNX))

    def rounded(values: Array) -> Array:
        real = np.asarray(values, np.float32)
        return np.asarray(plan_of_floats(formula, real.shape)(real)) if real.size else real

    return rounded


def affordable_samples(model: Model, perturbations: int, effort: float) -> int:
    return int(effort * _WORK / (run_work(model) / 2 * max(perturbations, 1)))


def probe(
    runner: InterpreterRunner,
    task: Task,
    perturbations: Sequence[Perturbation],
    stimuli: Sequence[Stimulus],
    what: str,
    progress: Progress,
    effort: float = 1.0,
) -> Array:
    """The cost of each one in the runner's float model, on as many samples as it can afford.

    That is the geometric mean of the task's loss, which a few objects rule, and of the noise in all output values.
    """
    if not perturbations:
        return np.zeros(0)
    model, outputs = runner.model, runner.model.graph.outputs
    stimuli = stimuli[: max(affordable_samples(model, len(perturbations), effort), _FEWEST_SAMPLES)]
    totals, count = np.zeros((len(perturbations), 2)), len(perturbations)
    meter = ResultMeter(runner)
    crew, sharing = Crew[InterpreterRunner](InterpreterRunner.fresh), sharing_for(model)
    wanted = {*outputs, *meter.tensors}
    trial_at = cache(lambda place: _Trial(model.graph, perturbations[place], wanted))
    coming: list[_Run] = []

    def perturbed(run: _Run, own: InterpreterRunner, item: int | Stimulus) -> dict[int, Array] | None:
        if isinstance(item, Stimulus):
            coming.append(_whole_run(own, item))
            return None
        stand_as(own.interpreter, run.standing)
        return trial_at(item).run(own, run.arrays)

    def cost(
        arrays: dict[int, Array], expected: Expected, _: object, __: object, changed: dict[int, Array] | None
    ) -> Array:
        if changed is None:
            return np.zeros(2)
        record = task.record(expected, [changed.get(t, arrays[t]) for t in outputs], only_loss=True)
        if record.bad_reference:
            return np.zeros(2)
        return np.array([record.loss, output_noise(meter.quality(arrays, changed))])

    def report(before: int, _: str, done: int, __: int) -> None:
        progress(what, before + min(done, count), len(stimuli) * count)

    # The next sample runs beside this one's trials, if two runs' tensors take little memory and it needs no replay.
    ahead = trace_bytes(model.graph) <= SMALL_TRACE_BYTES and not any(one.past for one in stimuli)
    for done, stimulus in enumerate(stimuli):
        run = coming.pop() if coming else _whole_run(runner, stimulus)
        results = {tensor: run.arrays[tensor] for tensor in wanted}
        work = partial(perturbed, run), partial(cost, results, task.expecting([results[t] for t in outputs]))
        following = stimuli[done + 1 : done + 1 + ahead]
        items: list[int | Stimulus] = [*following, *range(count)]
        totals += map_trials(crew, runner, *work, items, sharing, partial(report, done * count))[len(following) :]
        del run, results, work  # The next run needs their memory.
    losses, noises = totals.T / len(stimuli)
    return np.asarray(np.sqrt(losses * noises) if losses.any() else noises)


def _whole_run(runner: InterpreterRunner, stimulus: Stimulus) -> _Run:
    arrays = runner.run(stimulus).arrays
    drop_tensors(runner.interpreter)
    return _Run(arrays, standing_of(runner.interpreter))


class _Trial:
    """A perturbation, and the stretches of nodes between its changes, which are the same for every sample."""

    def __init__(self, graph: Graph, changes: Perturbation, wanted: set[int]) -> None:
        span, waiting = span_from(graph, changes), list[int]()
        nodes, self._sources, self._wanted = span.nodes, span.sources, wanted
        computed = {tensor for index in nodes for tensor in graph.nodes[index].outputs}
        last_reader = {tensor: index for index in nodes for tensor in graph.nodes[index].inputs}
        self._changes, self._at_the_start, self._stretches = changes, changes.keys() - computed, list[_Stretch]()
        for index in nodes:
            waiting.append(index)
            changed = changes.keys() & set(graph.nodes[index].outputs)
            if changed or index == nodes[-1]:
                written = {tensor for node in waiting for tensor in graph.nodes[node].outputs}
                read = {tensor for node in waiting for tensor in graph.nodes[node].inputs} - written
                later = (tensor for tensor in written if last_reader.get(tensor, index) > index)
                self._stretches.append(_Stretch(tuple(waiting), read, frozenset({*changed, *later, *wanted}), changed))
                waiting = []

    def run(self, runner: InterpreterRunner, arrays: Mapping[int, Array]) -> dict[int, Array]:
        values = {source: arrays[source] for source in self._sources if source in arrays}
        values |= {tensor: self._changes[tensor](arrays, arrays[tensor]) for tensor in self._at_the_start}
        for nodes, read, kept, changed in self._stretches:
            values |= runner.run_span(nodes, {tensor: values[tensor] for tensor in read if tensor in values}, kept)
            values |= {tensor: self._changes[tensor](arrays, values[tensor]) for tensor in changed}
        return {tensor: values[tensor] for tensor in self._wanted if tensor in values}
