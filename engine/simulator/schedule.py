"""How the engine would hold a net: its segments, the layers that cost nothing, and the bytes of each blob."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.formats.package.deployment import DEPLOYMENT, deployment_of
from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import LogQuantization
from ruyi.engine.graph.traits import CONVERSIONS, RESHAPING, SLICING
from ruyi.engine.interpreter.arena.planner import Buffer, aligned, greedy_offsets, height
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.mapping import layer_bits
from ruyi.engine.mapper.nnie.placement import nodes_of, place, source_names
from ruyi.engine.mapper.nnie.quantize import input_codes
from ruyi.engine.mapper.nnie.segment import NNIE, Cut, cut
from ruyi.engine.mapper.nnie.settings import settings_of
from ruyi.engine.mapper.target import Target

_RENAMES = CONVERSIONS | RESHAPING
_JOINS = _RENAMES | SLICING | {"CONCATENATION"}
_FOLDED_TYPES = frozenset({"BatchNorm", "BatchNormalization", "Bias", "Dropout", "Scale"})


@dataclass(frozen=True, eq=False)
class Schedule:
    graph: Graph
    target: Target
    cuts: tuple[Cut, ...]
    bits: Mapping[int, int]
    """By layer: the width of what it reads, and of its weights."""
    stride: int

    @classmethod
    def of(cls, model: Model, target: Target, options: MapOptions | None = None) -> "Schedule":
        """A mapped model as it is; any other as the mapper would place it. That needs no weights."""
        graph, layers = model.graph, layers_of(model.graph)
        if DEPLOYMENT not in model.extras:
            options, settings = options or MapOptions(), settings_of(model)
            bits = {layer.index: layer_bits(source_names(graph, layer), options, settings) for layer in layers.layers}
            return cls(graph, target, tuple(cut(graph, place(model, target, options))), bits, settings.stride)
        deployment = deployment_of(model)
        cuts = tuple(
            Cut(
                part.device,
                tuple(dict.fromkeys(layers.of_node[node] for node in part.nodes if node in layers.of_node)),
                *(tuple(port.tensor for port in ports) for ports in (part.inputs, part.outputs, part.boxes)),
            )
            for part in deployment.segments
        )
        bits = {layer.index: _coded_bits(graph, layer) for layer in layers.layers}
        return cls(graph, target, cuts, bits, deployment.stride)

    def is_free(self, layer: Layer) -> bool:
        """It is part of the layer before it, or only says where other layers read and write."""
        return layer.index in self._in_place or (self._ops(layer) <= _JOINS and not self._permutes(layer))

    def blob_bytes(self, tensor: int) -> int:
        """With the padding of its rows."""
        described = self.graph.tensors[tensor]
        shape = [described.shape[axis] for axis in planar_axes(self.graph, described)]
        row = math.prod(shape[1:]) if math.prod(shape[2:]) == 1 else shape[-1]
        return described.size // max(row, 1) * aligned(row * self._value_bytes(tensor), self.stride)

    def temp_bytes(self, segment: Cut) -> int:
        """What one frame's intermediate blobs take, each placed as low as its lifetime allows."""
        spans: dict[int, list[int]] = {}
        for time, layer in enumerate(segment.layers):
            for tensor in layer.outputs:
                spans.setdefault(self._homes.get(tensor, tensor), []).append(time)
            for tensor in layer.inputs:
                spans.get(self._homes.get(tensor, tensor), []).append(time)
        buffers = [
            Buffer(aligned(self.blob_bytes(tensor), self.stride), times[0], times[-1])
            for tensor, times in spans.items()
            if tensor not in self._edges
        ]
        return height(buffers, greedy_offsets(buffers))

    def _ops(self, layer: Layer) -> set[str]:
        return {node.op for node in nodes_of(self.graph, layer)}

    def _permutes(self, layer: Layer) -> bool:
        """These may move nothing in Ruyi's layout, but do in the chip's."""
        return self.graph.nodes[layer.node].source_op in {"Permute", "Transpose"}

    @cached_property
    def _in_place(self) -> dict[int, Layer]:
        graph, found = self.graph, {}
        activations = _RENAMES | set(self.target.settings["layers"]["activations"])
        for segment in self.cuts:
            written = {tensor for layer in segment.layers for tensor in layer.outputs if segment.device == NNIE}
            for layer in segment.layers:
                merges = self._ops(layer) <= activations or graph.nodes[layer.node].source_op in _FOLDED_TYPES
                follows = len(layer.inputs) == len(layer.outputs) == 1 and layer.inputs[0] in written
                alone = follows and set(graph.consumers[layer.inputs[0]]) <= set(layer.nodes)
                if merges and alone and not self._permutes(layer):
                    found[layer.index] = layer
        return found

    @cached_property
    def _homes(self) -> dict[int, int]:
        """An in-place layer's output -> the blob that it overwrites."""
        homes: dict[int, int] = {}
        for layer in self._in_place.values():
            homes[layer.outputs[0]] = homes.get(layer.inputs[0], layer.inputs[0])
        return homes

    @cached_property
    def _edges(self) -> set[int]:
        """The blobs that the board's program owns."""
        ends = (tensor for segment in self.cuts for tensor in (*segment.inputs, *segment.outputs, *segment.boxes))
        return {self._homes.get(tensor, tensor) for tensor in ends}

    @cached_property
    def _widths(self) -> dict[int, int]:
        widths: dict[int, int] = {}
        wide = set(self.target.settings["layers"]["wide_inputs"])
        for layer in layers_of(self.graph).layers:
            reads_wide = layer.op in wide or self.graph.nodes[layer.node].source_op in wide
            for tensor in layer.inputs:
                home = self._homes.get(tensor, tensor)
                widths[home] = max(widths.get(home, 1), 4 if reads_wide else self.bits[layer.index] // 8)
        return widths

    def _value_bytes(self, tensor: int) -> int:
        home = self._homes.get(tensor, tensor)
        is_picture = tensor in self.graph.inputs and self.graph.tensors[tensor].shape[3:] in {(1,), (3,)}
        if is_picture:
            return 1
        return 4 if home in self._edges else self._widths.get(home, 1)


def _coded_bits(graph: Graph, layer: Layer) -> int:
    formats = (graph.tensors[tensor].quantization for tensor in input_codes(graph, layer))
    return max((codes.bits for codes in formats if isinstance(codes, LogQuantization)), default=8)
