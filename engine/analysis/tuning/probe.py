"""What some tensors' errors cost the result: they are put into the float model at those places alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ruyi.engine.analysis.result import ResultMeter
from ruyi.engine.analysis.tuning.judge import output_noise
from ruyi.engine.analysis.work import run_work, sharing_for
from ruyi.engine.dataset import cores
from ruyi.engine.dataset.cores import MOST_THREADS, Crew
from ruyi.engine.dataset.trials import map_trials
from ruyi.engine.dataset.workers import map_with_workers, pack
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Quantization
from ruyi.engine.graph.spans import span_from
from ruyi.engine.interpreter.interpreter import Standing, drop_tensors, stand_as, standing_of
from ruyi.engine.interpreter.store import SMALL_TRACE_BYTES, trace_bytes
from ruyi.engine.kernels.routines.conversions import Convention, Quantize, Stored
from ruyi.engine.kernels.routines.elementwise import plan_of_floats
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Expected, Task

_WORK = 36e9
_FEWEST_SAMPLES = 2
_SAMPLES_WORTH_WORKERS = 12
"""Only a small model affords so many. Each worker process takes whole samples."""
_WORTH_WORKERS, _WORK_OF_A_LOT = 0.7e9, 0.05e9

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
    return partial(_changed_by, through_codes(quantization, np.dtype(np.int8)))


def _changed_by(function: Callable[[Array], Array], _: object, values: Array) -> Array:
    return function(values)


def through_codes(quantization: Quantization, dtype: np.dtype[np.integer]) -> Callable[[Array], Array]:
    return partial(_applied, Stored(Quantize(quantization.scale, quantization.zero_point, dtype, Convention.ONNX)))


def _applied(formula: Stored, values: Array) -> Array:
    real = np.asarray(values, np.float32)
    return np.asarray(plan_of_floats(formula, real.shape)(real)) if real.size else real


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
    model, count = runner.model, len(perturbations)
    stimuli = stimuli[: max(affordable_samples(model, count, effort), _FEWEST_SAMPLES)]
    start, work = partial(_Prober, runner.fresh(), task, perturbations), run_work(model) / 2 * count
    is_long = len(stimuli) >= _SAMPLES_WORTH_WORKERS and work * len(stimuli) >= _WORTH_WORKERS
    if is_long and cores.core_count() > 1 and not any(one.past for one in stimuli) and (job := pack(start)):
        size = max(int(_WORK_OF_A_LOT / work), 1)
        # A picture is far larger than what the model sees of it.
        bare = [Stimulus.from_inputs(model, one.inputs(model)) for one in stimuli]
        lots = [bare[first : first + size] for first in range(0, len(bare), size)]
        costs = np.concatenate(map_with_workers(job, start(), lots, lambda _, *done: progress(what, *done)))
    else:
        costs = _Prober(runner, task, perturbations)(stimuli, MOST_THREADS, lambda _, *done: progress(what, *done))
    losses, noises = costs.mean(axis=0).T
    return np.asarray(np.sqrt(losses * noises) if losses.any() else noises)


class _Prober:
    def __init__(self, runner: InterpreterRunner, task: Task, perturbations: Sequence[Perturbation]) -> None:
        graph = runner.model.graph
        self._runner, self._task, self._meter, self._count = runner, task, ResultMeter(runner), len(perturbations)
        self._crew, self._sharing = Crew[InterpreterRunner](InterpreterRunner.fresh), sharing_for(runner.model)
        self._outputs, self._is_small = graph.outputs, trace_bytes(graph) <= SMALL_TRACE_BYTES
        self._wanted = wanted = {*graph.outputs, *self._meter.tensors}
        self._trial_at = cache(lambda place: _Trial(graph, perturbations[place], wanted))

    def __call__(self, stimuli: Sequence[Stimulus], threads: int = 1, progress: Progress = no_progress) -> Array:
        """Samples by perturbations by the loss and the noise."""
        count, found, coming = self._count, [], list[_Run]()
        sharing = self._sharing._replace(most_threads=min(threads, self._sharing.most_threads))

        def perturbed(run: _Run, own: InterpreterRunner, item: int | Stimulus) -> dict[int, Array] | None:
            if isinstance(item, Stimulus):
                coming.append(_whole_run(own, item))
                return None
            stand_as(own.interpreter, run.standing)
            return self._trial_at(item).run(own, run.arrays)

        def report(before: int, _: str, done: int, __: int) -> None:
            progress("", before + min(done, count), len(stimuli) * count)

        # The next sample runs beside this one's trials, if two runs take little memory and it needs no replay.
        ahead = self._is_small and not any(one.past for one in stimuli)
        for done, stimulus in enumerate(stimuli):
            run = coming.pop() if coming else _whole_run(self._runner, stimulus)
            results = {tensor: run.arrays[tensor] for tensor in self._wanted}
            expected = self._task.expecting([results[tensor] for tensor in self._outputs])
            work = partial(perturbed, run), partial(self._cost, results, expected)
            following = stimuli[done + 1 : done + 1 + ahead]
            items: list[int | Stimulus] = [*following, *range(count)]
            costs = map_trials(self._crew, self._runner, *work, items, sharing, partial(report, done * count))
            found.append(costs[len(following) :])
            del run, results, expected, work  # The next run needs their memory.
        return np.array(found)

    def _cost(
        self, arrays: dict[int, Array], expected: Expected, _: object, __: object, changed: dict[int, Array] | None
    ) -> tuple[float, float]:
        if changed is None:
            return 0, 0
        record = self._task.record(expected, [changed.get(t, arrays[t]) for t in self._outputs], only_loss=True)
        return (0, 0) if record.bad_reference else (record.loss, output_noise(self._meter.quality(arrays, changed)))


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
