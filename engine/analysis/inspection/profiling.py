"""What each layer costs, and what the whole model needs of a microcontroller's memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.formats.edgetpu.package import CUSTOM_OP, is_compiled
from ruyi.engine.formats.edgetpu.reader import read_packages
from ruyi.engine.graph import Array, Model, Tensor
from ruyi.engine.graph.cost import Cost, graph_cost, layer_cost
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.arena import ArenaEstimate, ArenaPlan, best_plan, estimate_arena, plan_problems, tflm_plan
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_MOST_RUNS = 10
_ENOUGH_SECONDS = 1.0


@dataclass(frozen=True)
class Figure:
    """One number for each layer, None where it is not known. The table and the JSON show whichever there are."""

    key: str
    title: str
    values: Sequence[float | None]
    total: float | None = None
    decimals: int = 0

    def text(self, value: float | None) -> str:
        return "" if value is None else f"{value:,.{self.decimals}f}"


@dataclass(frozen=True)
class MemoryProfile:
    current: ArenaPlan
    """What TFLite Micro does with the file as it is."""
    best: ArenaPlan
    estimate: ArenaEstimate
    best_estimate: ArenaEstimate
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class ModelProfile:
    layers: tuple[Layer, ...]
    figures: tuple[Figure, ...]
    cost: Cost
    memory: MemoryProfile
    problems: tuple[Problem, ...]


def profile_memory(model: Model, progress: Progress = no_progress) -> MemoryProfile:
    current, best = tflm_plan(model), best_plan(model, progress)
    problems = tuple(plan_problems(model, current))
    return MemoryProfile(current, best, estimate_arena(model, current), estimate_arena(model, best), problems)


def profile_model(runner: InterpreterRunner, progress: Progress = no_progress) -> ModelProfile:
    """A model that cannot run has every figure but the times."""
    model = runner.model
    layers, memory = layers_of(model.graph).layers, profile_memory(model, progress)
    costs, total = [layer_cost(model.graph, layer) for layer in layers], graph_cost(model.graph)
    problems = list(memory.problems)
    try:
        times = [1000 * seconds for seconds in layer_seconds(runner, None, progress)]
        timing = Figure("time_ms", "ms here", times, sum(times), decimals=3)
    except RuyiError as error:
        timing = Figure("time_ms", "ms here", [None] * len(layers))
        reason = error.problems[0]
        problems.append(Problem("note", f"there are no times, since {reason.message}", reason.hint, model.path))
    figures: tuple[Figure, ...] = (
        Figure("macs", "MACs", [cost.macs for cost in costs], total.macs),
        Figure("parameters", "parameters", [cost.parameters for cost in costs], total.parameters),
        Figure("parameter_bytes", "their bytes", [cost.parameter_bytes for cost in costs], total.parameter_bytes),
        Figure("live_bytes", "live bytes", layer_live_bytes(memory.current, layers)),
        timing,
    )
    if is_compiled(model):
        figures = tuple(_as_compiled(model, layers, figure) for figure in figures)
        message = phrase("a compiled Edge TPU op does not state its MACs and parameters")
        problems.append(Problem("note", message, phrase("Profile the model that it was compiled from."), model.path))
    return ModelProfile(layers, figures, total, memory, tuple(problems))


def _as_compiled(model: Model, layers: Sequence[Layer], figure: Figure) -> Figure:
    """Of a compiled op, only the bytes of its parameters are known."""
    if figure.key not in {"macs", "parameters", "parameter_bytes"}:
        return figure
    known: dict[int, float] = {}
    if figure.key == "parameter_bytes":
        with skipping("the compiled packages", RuyiError):
            known = {package.node: package.cached_bytes + package.streamed_bytes for package in read_packages(model)}
    values = [
        known.get(layer.node) if layer.op == CUSTOM_OP else value
        for layer, value in zip(layers, figure.values, strict=True)
    ]
    return replace(figure, values=values, total=None if None in values else sum(filter(None, values)))


def layer_live_bytes(plan: ArenaPlan, layers: Sequence[Layer]) -> list[int]:
    """The most that the arena holds while each layer runs."""
    peaks: dict[int | None, int] = {}
    for moment, node in enumerate(plan.clock):
        peaks[node] = max(peaks.get(node, 0), plan.live_bytes.get(moment, 0))
    return [max(peaks[node] for node in layer.nodes) for layer in layers]


def layer_seconds(runner: InterpreterRunner, trace: Trace | None, progress: Progress = no_progress) -> list[float]:
    """Each layer's best of several runs, on the inputs of `trace` or else on noise.

    The first run, which compiles kernels, is never the only one.
    """
    interpreter, model = runner.interpreter, runner.model
    inputs = [_noise(tensor) for tensor in model.inputs] if trace is None else [blob.raw for blob in trace.inputs]
    best, spent = [float("inf")] * len(model.graph.nodes), 0.0
    for run in range(_MOST_RUNS):
        interpreter.reset()
        interpreter.start(*inputs)
        for node in range(len(best)):
            progress(phrase("Timing the layers"), run * len(best) + node, _MOST_RUNS * len(best))
            started = time.perf_counter()
            interpreter.step()
            took = time.perf_counter() - started
            best[node], spent = min(best[node], took), spent + took * bool(run)
        if spent > _ENOUGH_SECONDS:
            break
    return [sum(best[node] for node in layer.nodes) for layer in layers_of(model.graph).layers]


def _noise(tensor: Tensor) -> Array:
    """Plain integers may be indices, so they stay zero."""
    if tensor.quantization is None and tensor.dtype.kind != "f":
        return np.zeros(tensor.source_shape, tensor.dtype)
    return tensor.to_source(tensor.from_real(np.random.default_rng(0).random(tensor.shape, np.float32)))
