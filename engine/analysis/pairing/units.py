"""A graph cut into the pieces that survive conversion: a layer with the scaling and activation that fuse into it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ruyi.engine.graph import Array, Graph, Tensor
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
}
_PASSING_KINDS = frozenset({"conversion", "pad", "reshape", "TRANSPOSE"})
_SAMPLED_CHANNELS = 48
_SAMPLED_WEIGHTS = 256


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
        node = self.graph.nodes[self.chain[0].node]
        stored = _stored(self.graph, node.inputs[1]) if node.op in WEIGHTED and len(node.inputs) > 1 else None
        if stored is None or stored.data is None or not stored.size or not stored.shape:
            return None
        real = stored.to_real(stored.data)
        depthwise = node.op == "DEPTHWISE_CONV_2D"
        rows: Array = real.reshape(-1, real.shape[-1]).T if depthwise else real.reshape(len(real), -1)
        if gains := row_gains(self.graph, node, rows.shape):
            rows = rows / gains[0]
        steps = (-(-rows.shape[0] // _SAMPLED_CHANNELS), -(-rows.shape[1] // _SAMPLED_WEIGHTS))
        return np.nan_to_num(rows[:: steps[0], :: steps[1]].astype(np.float64))


def units_of(graph: Graph) -> list[Unit]:
    layers = layers_of(graph)
    absorbed: set[int] = set()
    units = []
    for layer in layers.layers:
        if layer.index in absorbed:
            continue
        chain = [layer]
        while len(outputs := chain[-1].outputs) == 1 and outputs[0] not in graph.outputs:
            readers = {layers.of_node[node].index for node in graph.consumers[outputs[0]]}
            if len(readers) != 1 or not _fuses(graph, chain, follower := layers.layers[readers.pop()]):
                break
            chain.append(follower)
            absorbed.add(follower.index)
        units.append(Unit(graph, tuple(chain)))
    return units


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
    return float(np.median(np.abs((left * right).sum(axis=1))[alive] / lengths[alive]))


def _fuses(graph: Graph, chain: list[Layer], follower: Layer) -> bool:
    last = graph.nodes[chain[-1].node]
    if len(follower.inputs) != 1 or last.op in CLAMPS:
        return False
    if last.attrs.get("fused_activation_function", "NONE") != "NONE":
        return False
    if follower.op in CLAMPS:
        return _KIND_OF_OP.get(chain[0].op) not in {"reshape", "pad", "slice"}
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
