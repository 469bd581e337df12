"""A graph cut into the pieces that survive conversion: a layer with the scaling and activation that fuse into it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Graph, Quantization, Tensor
from ruyi.engine.graph.curves import limits_of
from ruyi.engine.graph.gains import row_gains
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.traits import ARITHMETIC, CLAMPS, CONVERSIONS, PADDING, RESHAPING, SLICING, WEIGHTED

# Converters turn each of these into the other.
_KIND_OF_OP = {
    **dict.fromkeys(WEIGHTED, "weighted"),
    **dict.fromkeys(CONVERSIONS | {"CAST"}, "conversion"),
    **dict.fromkeys(RESHAPING, "reshape"),
    **dict.fromkeys(PADDING, "pad"),
    **dict.fromkeys(("ADD", "SUB"), "add"),
    **dict.fromkeys(("DIV", "MUL"), "multiply"),
    **dict.fromkeys(("AVERAGE_POOL_2D", "MEAN"), "average"),
    **dict.fromkeys(SLICING, "slice"),
    **dict.fromkeys(CLAMPS, "relu"),
    "APPROXIMATE_GELU": "GELU",
}
_PASSING_KINDS = frozenset({"conversion", "pad", "reshape", "TRANSPOSE"})
_UNFUSING_KINDS = frozenset({"pad", "reshape", "slice"})
_SAMPLED_CHANNELS = 48
_SAMPLED_WEIGHTS = 256
_QUANTILES = 64
_FEWEST_TO_TELL = 8
_FEWEST_UNPRUNED = 24
_CLEARLY_NEAREST = 0.4
"""A filter's distance from its counterpart, over that from the next nearest filter."""


@dataclass(frozen=True, eq=False)
class Unit:
    graph: Graph
    chain: tuple[Layer, ...]

    @property
    def kind(self) -> str:
        return _KIND_OF_OP.get(self.chain[0].op, self.chain[0].op)

    @property
    def passes_values_on(self) -> bool:
        """It only moves or converts values, so one converter may emit it where another does not."""
        return self.kind in _PASSING_KINDS

    @property
    def inputs(self) -> tuple[int, ...]:
        return self.chain[0].inputs

    @property
    def outputs(self) -> tuple[int, ...]:
        return self.chain[-1].outputs

    @cached_property
    def filters(self) -> Array | None:
        """A sample of the real weights, one row for each output channel."""
        rows = self._rows(sampled=True)
        return None if rows is None else _finite(rows)

    @cached_property
    def fingerprints(self) -> Array | None:
        """For every filter, what its weights' magnitudes are like, whatever their order and its gain."""
        if (rows := self._rows()) is None or rows.shape[1] < _FEWEST_TO_TELL or len(rows) < 2:
            return None
        ranks = np.unique(np.linspace(0, rows.shape[1] - 1, _QUANTILES).astype(int))
        marks = _finite(np.sort(np.abs(rows))[:, ranks])
        return np.asarray(marks / np.maximum(np.linalg.norm(marks, axis=1, keepdims=True), 1e-30))

    def _rows(self, *, sampled: bool = False) -> Array | None:
        node = self.graph.nodes[self.chain[0].node]
        stored = _stored(self.graph, node.inputs[1]) if node.op in WEIGHTED and len(node.inputs) > 1 else None
        if stored is None or stored.data is None or not stored.size or not stored.shape:
            return None
        depthwise, steps = node.op == "DEPTHWISE_CONV_2D", stored.quantization

        def by_channel(values: Array) -> Array:
            return values.reshape(-1, values.shape[-1]).T if depthwise else values.reshape(len(values), -1)

        # Only the weights that are taken are dequantized, where each row has one scale.
        own_axis = len(stored.shape) - 1 if depthwise else 0
        later = steps is not None and type(steps) is Quantization and (not steps.per_channel or steps.axis == own_axis)
        rows = by_channel(stored.data if later else stored.to_real(stored.data))
        gains, (height, width) = row_gains(self.graph, node, rows.shape), rows.shape
        down, across = (-(-height // _SAMPLED_CHANNELS), -(-width // _SAMPLED_WEIGHTS)) if sampled else (1, 1)
        taken = rows[::down, ::across]
        if steps is not None and later:
            taken = Quantization(steps.scales[::down], steps.zero_points[::down]).dequantize(taken)
        return taken / np.broadcast_to(gains[0], rows.shape)[::down, ::across] if gains else taken


def _finite(values: Array) -> Array:
    wide = values.astype(np.float64)
    return wide if np.isfinite(wide).all() else np.nan_to_num(wide)


def units_of(graph: Graph) -> list[Unit]:
    absorbed: set[int] = set()
    units = []
    for layer in layers_of(graph).layers:
        if layer.index not in absorbed:
            units.append(unit := unit_from(graph, layer))
            absorbed.update(follower.index for follower in unit.chain)
    return units


def unit_from(graph: Graph, layer: Layer) -> Unit:
    """The layer may be a composite's whole."""
    chain = [layer]
    while follower := _only_reader(graph, chain[-1]):
        # A matrix product that was made two-dimensional gets its shape back before it is scaled.
        is_between = follower.op in RESHAPING and (layer.op == "FULLY_CONNECTED" or _is_idle(graph, follower))
        between = [follower] if is_between else []
        follower = _only_reader(graph, follower) if between and _keeps_channels(graph, follower) else follower
        if follower is None or not _fuses(graph, chain, follower):
            break
        chain += [*between, follower]
    return Unit(graph, tuple(chain))


def _only_reader(graph: Graph, layer: Layer) -> Layer | None:
    if len(layer.outputs) != 1 or layer.outputs[0] in graph.outputs:
        return None
    layers = layers_of(graph)
    readers = {layers.of_node[node].index for node in graph.consumers[layer.outputs[0]]}
    return layers.layers[readers.pop()] if len(readers) == 1 else None


def _is_idle(graph: Graph, reshape: Layer) -> bool:
    """As is the cast that PyTorch's exporter puts after each quantizer."""
    ends = [graph.tensors[tensor] for tensor in (*reshape.inputs, *reshape.outputs)]
    return len(reshape.nodes) == 1 and len({(tensor.shape, tensor.source_shape) for tensor in ends}) == 1


def _keeps_channels(graph: Graph, layer: Layer) -> bool:
    return len({graph.tensors[tensor].shape[-1:] for tensor in (*layer.inputs, *layer.outputs)}) == 1


def clamp_in_range(unit: Unit, twin: Unit) -> Layer | None:
    """The ReLU after the counterpart of a reshape or a slice, where a quantizer has left it to the tensor's range."""
    shape = twin.graph.tensors[twin.outputs[0]].shape if twin.outputs else ()
    clamp, own = _only_reader(twin.graph, twin.chain[-1]), _only_reader(unit.graph, unit.chain[-1])
    while clamp is not None and clamp.op in RESHAPING and twin.graph.tensors[clamp.outputs[0]].shape == shape:
        clamp = _only_reader(twin.graph, clamp)
    if unit.kind not in _UNFUSING_KINDS or clamp is None or clamp.op not in CLAMPS or (own and own.op in CLAMPS):
        return None
    low, high = limits_of(unit.graph.tensors[unit.outputs[0]])
    return clamp if low >= CLAMPS[clamp.op][0] and high <= CLAMPS[clamp.op][1] * 1.001 else None


def continued_like(unit: Unit, twin: Unit) -> Unit:
    """With the bias or scale that follows both. A range that begins at zero by chance has kept it out of the unit."""
    follower = _only_reader(unit.graph, unit.chain[-1]) if len(unit.chain) == 1 < len(twin.chain) else None
    if (
        follower
        and follower.op in ARITHMETIC
        and follower.weights
        and is_same_step(unit, follower, twin, twin.chain[1])
    ):
        return Unit(unit.graph, (*unit.chain, *unit_from(unit.graph, follower).chain))
    return unit


def is_same_step(one: Unit, ours: Layer, other: Unit, theirs: Layer) -> bool:
    """Two layers of these units' chains do the same, so if their results agree then their inputs do."""

    left, right = [_stored(one.graph, at) for at in ours.weights], [_stored(other.graph, at) for at in theirs.weights]
    return ours.op == theirs.op and len(left) == len(right) and all(map(_is_same_constant, left, right))


def _is_same_constant(one: Tensor | None, other: Tensor | None) -> bool:
    """Real values may have been rounded to 8 bits; offsets and axes are exact."""
    if one is None or other is None or one.data is None or other.data is None or one.size != other.size:
        return False
    if one.quantization is None and one.dtype.kind != "f":
        return np.array_equal(one.data.ravel(), other.data.ravel())
    left, right = one.to_real(one.data).ravel(), other.to_real(other.data).ravel()
    return np.allclose(left, right, rtol=0, atol=np.nan_to_num(np.abs(right)).max(initial=0) / 64)


def reordering(one: Unit, other: Unit) -> Literal["filters", "weights"] | None:
    """For weights that are unlike as they stand: whether the filters are reordered, or only the weights in each."""
    ours, theirs = one.fingerprints, other.fingerprints
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return None
    tried = np.flatnonzero(ours.any(axis=1))[:: -(-len(ours) // _SAMPLED_CHANNELS)]
    distances = np.sqrt(np.maximum(2 - 2 * ours[tried] @ theirs.T, 0))
    nearest, second = np.sort(distances)[:, :2].T
    clear = nearest < _CLEARLY_NEAREST * second
    if np.count_nonzero(clear) <= len(tried) / 2:
        return None
    return "weights" if (distances.argmin(axis=1) == tried)[clear].all() else "filters"


def weight_likeness(one: Unit, other: Unit) -> float | None:
    """1 for the same filters, whatever gain each channel was given; near 0 for unrelated ones."""
    if one.filters is None or other.filters is None or one.filters.shape != other.filters.shape:
        return None
    # Rows of one or two weights are nearly parallel by chance.
    left, right = (f.reshape(1, -1) if f.shape[1] < 4 else f for f in (one.filters, other.filters))
    lengths = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    alive = lengths > 0
    if not alive.any():
        return None
    likeness = float(np.median(np.abs((left * right).sum(axis=1))[alive] / lengths[alive]))
    kept = left != 0
    if _FEWEST_UNPRUNED <= np.count_nonzero(kept) <= kept.size / 2 and (size := np.linalg.norm(right[kept])):
        # Pruning leaves the largest weights, and the others tell nothing.
        return max(likeness, float(left[kept] @ right[kept] / (np.linalg.norm(left) * size)))
    return likeness


def _fuses(graph: Graph, chain: list[Layer], follower: Layer) -> bool:
    last = graph.nodes[chain[-1].node]
    if len(follower.inputs) != 1 or last.op in CLAMPS:
        return False
    if last.attrs.get("fused_activation_function", "NONE") != "NONE":
        return False
    if follower.op in CLAMPS:
        return _KIND_OF_OP.get(chain[0].op) not in _UNFUSING_KINDS
    if limits_of(graph.tensors[chain[-1].outputs[0]])[0] == 0:
        return False  # Its range does a ReLU's work, and nothing folds across that.
    per_channel = all(sum(length > 1 for length in graph.tensors[t].shape) <= 1 for t in follower.weights)
    return chain[0].op in WEIGHTED and follower.op in ARITHMETIC and bool(follower.weights) and per_channel


def _stored(graph: Graph, index: int) -> Tensor | None:
    """The constant in the file behind a weight that may be unpacked from fp16 or sparse form first."""
    while index in graph.producers:
        node = graph.nodes[graph.producers[index]]
        if node.op not in {"DENSIFY", "DEQUANTIZE"} or not node.inputs:
            return None
        index = node.inputs[0]
    return graph.tensors[index] if index >= 0 else None
