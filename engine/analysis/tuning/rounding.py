"""Rounding a layer's weights so that the errors cancel in its output.

Weights are rounded one input at a time, and those still to come make up for each error as far as their inputs
resemble the one just rounded (GPTQ: Frantar and others, 2022).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.dataset.cores import Crew, map_on_cores
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.traits import DOT_PRODUCTS, WEIGHTED
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.mapper.tflite import Plan, WeightCodes
from ruyi.engine.mapper.tflite.codes import LARGEST_WEIGHT
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.mapper.tflite.weights import usable_scales
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.support.heap import release_freed_memory
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

Rounder = Callable[[Array], Array]
"""Takes one weight for each group and output, and gives the nearest real values that codes can hold."""

_MOST_INPUTS = 2400
_FEWEST_ROWS, _ROWS_FOR_AN_INPUT = 2000, 8
_VALUES_OF_A_LAYER = 8_000_000
_VALUES_IN_MEMORY = 16e6
_DAMPING = 0.01
_BLOCK = 48
"""Inputs whose errors are passed on to the later ones in one matrix product."""
_NARROWER = (1.0, 0.96, 0.9)
"""Shares of a channel's scale to try."""
_MUCH_NARROWER = 2 ** (-np.arange(29) / 4)
"""For a layer with one scale, which a few weights that hardly matter may have stretched."""


def with_rounded_weights(model: Model, plan: Plan, stimuli: Sequence[Stimulus], progress: Progress) -> Plan:
    """Each layer goes by the float model's inputs, and so by itself.

    Fitting the weights to the quantized inputs instead would shrink them, and with them a detector's rare high scores.
    """
    graph, runner, scales = model.graph, runner_for(model), Scales(model.graph, plan)
    layers = [
        i for i, node in enumerate(graph.nodes) if can_fit(graph, node) and plan.precision_of(graph, node) != "float"
    ]
    crew, weights = Crew[InterpreterRunner](InterpreterRunner.fresh), dict[int, WeightCodes]()

    def inputs_of(batch: list[int], own: InterpreterRunner, stimulus: Stimulus) -> dict[int, Array]:
        return own.run_for(stimulus, {graph.nodes[index].inputs[0] for index in batch})

    def rounded(samples: list[dict[int, Array]], index: int) -> WeightCodes:
        node = graph.nodes[index]
        return _rounded_layer(graph, plan, scales, node, [arrays[node.inputs[0]] for arrays in samples])

    def report(counting: bool, _: str, done: int, __: int) -> None:
        progress(phrase("Rounding weights"), len(weights) + done * counting, len(layers))

    def rounded_batch(batch: list[int]) -> list[WeightCodes]:
        release_freed_memory()
        work = partial(rounded, crew.map(runner, partial(inputs_of, batch), stimuli, partial(report, False)))
        return map_on_cores(lambda: work, batch, progress=partial(report, True))

    for batch in _batches(graph, layers, len(stimuli)):
        # The widest layers take longest. With them first, the cores finish together.
        batch.sort(key=lambda index: -_width(graph.nodes[index], graph.tensors[graph.nodes[index].inputs[1]].shape))
        weights.update(zip(batch, rounded_batch(batch), strict=True))
    return replace(plan, weights=weights, biases={})


def _batches(graph: Graph, layers: list[int], samples: int) -> Iterator[list[int]]:
    """Runs of layers whose inputs fit in memory together."""
    batch, values = list[int](), 0
    for index in layers:
        size = samples * graph.tensors[graph.nodes[index].inputs[0]].size
        if batch and values + size > _VALUES_IN_MEMORY:
            yield batch
            batch, values = [], 0
        batch.append(index)
        values += size
    if batch:
        yield batch


def _rounded_layer(graph: Graph, plan: Plan, scales: Scales, node: Node, inputs: list[Array]) -> WeightCodes:
    precision = plan.precision_of(graph, node)
    ends = scales.of(node.inputs[0], precision).scale, scales.of(node.outputs[0], precision).scale
    weights, bias = (np.asarray(graph.tensors[tensor].data) for tensor in node.inputs[1:3])
    rows = as_rows(node, weights)

    def safe(steps: Array) -> Array:
        # With room for the bias to move, since the mapper would raise a scale under the finished integers.
        flat = rows.reshape(-1, rows.shape[2])
        return usable_scales(plan, steps.ravel(), 2 * flat, 0, 2 * bias.ravel(), ends, precision).reshape(steps.shape)

    rounded, steps = best_rounding(rows, covariance_of(node, weights.shape, inputs, ends[0]), plan.per_channel, safe)
    codes = np.rint(rounded / steps[..., None]).astype(np.int8)
    return WeightCodes(from_rows(node, codes, weights.shape), steps.ravel())


def can_fit(graph: Graph, node: Node) -> bool:
    if node.op not in DOT_PRODUCTS:
        return False
    source, weights = (graph.tensors[tensor] for tensor in node.inputs[:2])
    bias = WEIGHTED[node.op].bias_of(node)
    if weights.data is None or bias < 0 or graph.tensors[bias].data is None or not weights.size:
        return False
    grouped = node.op == "CONV_2D" and source.shape[-1] != weights.shape[-1]
    return not grouped and _width(node, weights.shape) <= _MOST_INPUTS


def _width(node: Node, shape: tuple[int, ...]) -> int:
    """How many inputs each output has, by the shape of the weights."""
    return math.prod(shape) // shape[WEIGHTED[node.op].channel_axis]


def as_rows(node: Node, weights: Array) -> Array:
    """Groups by outputs by inputs. Each channel of a depthwise layer is a group of its own."""
    if node.op == "DEPTHWISE_CONV_2D":
        return weights.reshape(-1, weights.shape[-1]).T[:, None, :]
    return weights.reshape(1, len(weights), -1)


def from_rows(node: Node, rows: Array, shape: tuple[int, ...]) -> Array:
    return np.ascontiguousarray((rows[:, 0].T if node.op == "DEPTHWISE_CONV_2D" else rows).reshape(shape))


def _patches(node: Node, shape: tuple[int, ...], values: Array, count: int, seed: int) -> Array:
    """Groups by places by inputs: what the layer multiplies at up to `count` places of its output."""
    if node.op == "FULLY_CONNECTED":
        return values.reshape(1, -1, shape[1])[:, :count]
    window = sliding_window(node.attrs, (values.shape[1], values.shape[2]), (shape[1], shape[2]))
    if any(window.before + window.after):
        values = np.pad(values, ((0, 0), *zip(window.before, window.after, strict=True), (0, 0)))
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window.size, window.dilations, strict=True)]
    windows = sliding_window_view(values, spans, axis=(1, 2))[..., :: window.dilations[0], :: window.dilations[1]]
    places = (len(values), *window.output)
    chosen = np.sort(np.random.default_rng(seed).permutation(np.prod(places))[:count])
    batch, rows, columns = np.unravel_index(chosen, places)
    taken = windows[batch, rows * window.strides[0], columns * window.strides[1]].reshape(
        len(chosen), values.shape[3], -1
    )
    if node.op == "DEPTHWISE_CONV_2D":
        return np.repeat(taken.swapaxes(0, 1), shape[3] // values.shape[3], axis=0)
    return np.asarray(taken.swapaxes(1, 2).reshape(1, len(chosen), -1))


def covariance_of(node: Node, shape: tuple[int, ...], inputs: Sequence[Array], step: float = 0) -> Array:
    """Groups by inputs by inputs. It leans towards its diagonal, the more so the fewer the samples.

    `step` is that of the layer's input, whose rounding adds noise that no other input shares.
    """
    width = _width(node, shape)
    count = -(-min(_ROWS_FOR_AN_INPUT * width + _FEWEST_ROWS, _VALUES_OF_A_LAYER // width) // len(inputs))
    rows = np.concatenate([_patches(node, shape, values, count, seed) for seed, values in enumerate(inputs)], axis=1)
    with np.errstate(all="ignore"):
        rows -= rows.mean(axis=1, keepdims=True)
        covariance = np.nan_to_num(rows.swapaxes(1, 2) @ rows, copy=False, posinf=0, neginf=0) / np.float32(
            rows.shape[1]
        )
    diagonal = np.einsum("gii->gi", covariance)
    floor = 1e-3 * diagonal.mean(axis=1, keepdims=True) + 1e-6 * diagonal.mean() + step**2 / 12 + 1e-30
    diagonal += diagonal * (_DAMPING + 2 * width / rows.shape[1]) + floor
    return np.asarray(covariance)


def _error(difference: Array, covariance: Array) -> Array:
    """The power that a change of the weights adds to each output."""
    return np.asarray(((difference @ covariance) * difference).sum(axis=2))


def round_compensating(rows: Array, covariance: Array, nearest: Rounder) -> Array:
    """The inputs with the most power go first, while there are the most weights left to make up for them."""
    order = np.argsort(-np.einsum("gii->i", covariance), kind="stable")
    # The factor of the covariance itself gives what that of its inverse does (LDLQ: Chee and others, 2023).
    backwards = np.linalg.cholesky(covariance.take(order[::-1], axis=1).take(order[::-1], axis=2))
    backwards /= np.einsum("gii->gi", backwards)[:, None].copy()
    shares = np.ascontiguousarray(backwards[:, ::-1, ::-1].swapaxes(1, 2))
    wanted = np.array(rows[:, :, order].swapaxes(1, 2), order="C")
    rounded, errors = np.empty_like(wanted), np.empty_like(wanted)
    for start in range(0, len(order), _BLOCK):
        block = slice(start, start + _BLOCK)
        aimed = wanted[:, block] + shares[:, block, :start] @ errors[:, :start]
        for place in range(len(order))[block]:
            values = aimed[:, place - start] + (shares[:, None, place, start:place] @ errors[:, start:place])[:, 0]
            rounded[:, place] = nearest(values)
            errors[:, place] = wanted[:, place] - rounded[:, place]
    return rounded.swapaxes(1, 2)[:, :, np.argsort(order)]


def best_rounding(
    rows: Array, covariance: Array, per_channel: bool, safe: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The rounded weights and their scales. `safe` raises scales as far as the mapper would."""
    largest = np.abs(rows).max(axis=2)
    widest = (largest if per_channel else largest.max(keepdims=True)) / LARGEST_WEIGHT
    if not per_channel:
        errors = [_error(_nearest(rows, safe(widest * share)) - rows, covariance).sum() for share in _MUCH_NARROWER]
        widest = widest * min(_MUCH_NARROWER[np.argmin(errors)] * 1.1, 1)
    # All choices of scale are rounded in one go, as if they were further outputs.
    scales = np.stack([np.broadcast_to(safe(widest * share), rows.shape[:2]) for share in _NARROWER], axis=1)
    stacked, flat = np.tile(rows, (1, len(_NARROWER), 1)), scales.reshape(len(rows), -1)
    rounded = round_compensating(stacked, covariance, lambda values: _nearest(values, flat))
    error = _error(rounded - stacked, covariance).reshape(scales.shape)
    best = error.argmin(axis=1) if per_channel else np.full(rows.shape[:2], error.sum(axis=(0, 2)).argmin())
    groups, outputs = np.indices(best.shape)
    chosen = scales[groups, best, outputs]
    return rounded.reshape(*scales.shape, -1)[groups, best, outputs], chosen if per_channel else chosen[:1, :1]


def _nearest(values: Array, scales: Array) -> Array:
    return np.asarray(np.rint(values / scales).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT) * scales)
