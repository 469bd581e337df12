"""Rounding a layer's weights so that the errors cancel in its output.

Weights are rounded one input at a time, and those still to come make up for each error as far as their inputs
resemble the one just rounded (GPTQ: Frantar and others, 2022).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.traits import DOT_PRODUCTS, WEIGHTED
from ruyi.engine.graph.windows import sliding_window
from ruyi.engine.mapper.tflite.codes import LARGEST_WEIGHT

Rounder = Callable[[Array], Array]
"""Takes one weight for each group and output, and gives the nearest real values that codes can hold."""

_MOST_INPUTS = 2400
_ROWS = 12_000
_DAMPING = 0.01
_BLOCK = 48
"""Inputs whose errors are passed on to the later ones in one matrix product."""
_NARROWER = (1.0, 0.96, 0.9)
"""Shares of a channel's scale to try."""
_MUCH_NARROWER = 2 ** (-np.arange(29) / 4)
"""For a layer with one scale, which a few weights that hardly matter may have stretched."""


def can_fit(graph: Graph, node: Node) -> bool:
    if node.op not in DOT_PRODUCTS:
        return False
    source, weights = (graph.tensors[tensor] for tensor in node.inputs[:2])
    bias = WEIGHTED[node.op].bias_of(node)
    if weights.data is None or bias < 0 or graph.tensors[bias].data is None or not weights.size:
        return False
    grouped = node.op == "CONV_2D" and source.shape[-1] != weights.shape[-1]
    return not grouped and weights.size // weights.shape[WEIGHTED[node.op].channel_axis] <= _MOST_INPUTS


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


@dataclass(frozen=True, eq=False)
class Moments:
    """Of what a layer reads in the quantized model, and of how far the float model's values lie from that."""

    mean: Array
    missing_mean: Array
    covariance: Array
    """Leaning towards its diagonal, the more so the fewer the samples."""
    missing_covariance: Array

    @classmethod
    def of(cls, node: Node, shape: tuple[int, ...], exact: Sequence[Array], actual: Sequence[Array]) -> "Moments":
        count = -(-_ROWS // len(exact))
        wanted, rows = (
            np.concatenate([_patches(node, shape, values, count, seed) for seed, values in enumerate(side)], axis=1)
            for side in (exact, actual)
        )
        missing = np.nan_to_num(wanted - rows)
        mean, missing_mean = rows.mean(axis=1, dtype=np.float64), missing.mean(axis=1, dtype=np.float64)
        rows = rows - mean[:, None].astype(np.float32)
        _, places, inputs = rows.shape
        covariance, shared = ((side.swapaxes(1, 2) @ rows).astype(np.float64) / places for side in (rows, missing))
        diagonal = np.einsum("gii->gi", covariance)
        floor = 1e-3 * diagonal.mean(axis=1, keepdims=True) + 1e-6 * diagonal.mean() + 1e-30
        diagonal += diagonal * (_DAMPING + 2 * inputs / places) + floor
        return cls(mean, missing_mean, covariance, shared)

    def aimed(self, rows: Array) -> Array:
        """The weights that best give the float layer's output from the inputs that the quantized one really gets."""
        return np.asarray(
            rows + np.linalg.solve(self.covariance, (rows @ self.missing_covariance).swapaxes(1, 2)).swapaxes(1, 2)
        )

    def error(self, difference: Array) -> Array:
        """The power that a change of the weights adds to each output."""
        return np.asarray(((difference @ self.covariance) * difference).sum(axis=2))

    def bias_shift(self, rows: Array, rounded: Array) -> Array:
        """What the bias must gain for the layer's average output to be the float layer's."""
        return np.asarray(rows @ (self.mean + self.missing_mean)[..., None] - rounded @ self.mean[..., None]).ravel()


def round_compensating(rows: Array, moments: Moments, nearest: Rounder) -> Array:
    """The inputs with the most power go first, while there are the most weights left to make up for them."""
    order = np.argsort(-np.einsum("gii->i", moments.covariance), kind="stable")
    upper = np.linalg.cholesky(np.linalg.inv(moments.covariance[:, order][:, :, order])).swapaxes(1, 2)
    wanted = np.array(rows[:, :, order].swapaxes(1, 2), order="C")
    rounded, errors = np.empty_like(wanted), np.empty_like(wanted)
    for start in range(0, len(order), _BLOCK):
        block = slice(start, start + _BLOCK)
        wanted[:, block] -= upper[:, :start, block].swapaxes(1, 2) @ errors[:, :start]
        for place in range(len(order))[block]:
            values = wanted[:, place] - (upper[:, None, start:place, place] @ errors[:, start:place])[:, 0]
            rounded[:, place] = nearest(values)
            errors[:, place] = (values - rounded[:, place]) / upper[:, place, place, None]
    return rounded.swapaxes(1, 2)[:, :, np.argsort(order)]


def best_rounding(
    rows: Array, moments: Moments, per_channel: bool, safe: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The rounded weights and their scales. `safe` raises scales as far as the mapper would."""
    largest = np.abs(rows).max(axis=2)
    widest = (largest if per_channel else largest.max(keepdims=True)) / LARGEST_WEIGHT
    if not per_channel:
        errors = [moments.error(_nearest(rows, safe(widest * share)) - rows).sum() for share in _MUCH_NARROWER]
        widest = widest * min(_MUCH_NARROWER[np.argmin(errors)] * 1.1, 1)
    # All choices of scale are rounded in one go, as if they were further outputs.
    scales = np.stack([np.broadcast_to(safe(widest * share), rows.shape[:2]) for share in _NARROWER], axis=1)
    stacked, flat = np.tile(rows, (1, len(_NARROWER), 1)), scales.reshape(len(rows), -1)
    rounded = round_compensating(stacked, moments, lambda values: _nearest(values, flat))
    error = moments.error(rounded - stacked).reshape(scales.shape)
    best = error.argmin(axis=1) if per_channel else np.full(rows.shape[:2], error.sum(axis=(0, 2)).argmin())
    groups, outputs = np.indices(best.shape)
    chosen = scales[groups, best, outputs]
    return rounded.reshape(*scales.shape, -1)[groups, best, outputs], chosen if per_channel else chosen[:1, :1]


def _nearest(values: Array, scales: Array) -> Array:
    return np.asarray(np.rint(values / scales).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT) * scales)
