"""A convolution's or fully connected layer's weights and bias in real values, however the model stores them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakValueDictionary, finalize

import numpy as np

from ruyi.engine.analysis.pairing.pairing import Pairing
from ruyi.engine.analysis.pairing.units import Unit, units_of
from ruyi.engine.graph import OMITTED, Array, Graph, Node, Tensor
from ruyi.engine.graph.gains import row_gains
from ruyi.engine.graph.tensor import fits_four_bits
from ruyi.engine.graph.traits import ARITHMETIC, CONVERSIONS, PADDING, WEIGHTED, Slots

_IN_USE: WeakValueDictionary[int, Array] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Parameters:
    weights: Array
    """Output channels first, then the other axes as stored."""
    bias: Array

    @property
    def rows(self) -> Array:
        return self.weights.reshape(len(self.weights), -1)


@dataclass(frozen=True, eq=False)
class WeightedLayer:
    graph: Graph
    index: int
    """Of its node."""
    weights: Tensor
    """As the file stores it, before any unpacking; so is `bias`."""
    bias: Tensor | None

    @classmethod
    def at(cls, graph: Graph, index: int) -> "WeightedLayer | None":
        """None unless the node has constant weights, and a bias that fits them."""
        node = graph.nodes[index]
        slots = WEIGHTED.get(node.op)
        if slots is None or len(node.inputs) <= max(slots.weights, slots.source) or not node.outputs:
            return None
        weights, bias = stored_constant(graph, node.inputs[slots.weights]), stored_constant(graph, slots.bias_of(node))
        if weights is None or not weights.size or len(weights.shape) <= slots.channel_axis:
            return None
        channels, quantization = weights.shape[slots.channel_axis], weights.quantization
        if slots.bias_of(node) != OMITTED and (bias is None or bias.size != channels):
            return None
        if quantization is not None and quantization.scales.size not in {1, channels}:
            return None
        return cls(graph, index, weights, bias)

    @property
    def node(self) -> Node:
        return self.graph.nodes[self.index]

    @property
    def slots(self) -> Slots:
        return WEIGHTED[self.node.op]

    @property
    def source(self) -> Tensor:
        return self.graph.tensors[self.node.inputs[self.slots.source]]

    @property
    def output(self) -> Tensor:
        return self.graph.tensors[self.node.outputs[0]]

    @property
    def channels(self) -> int:
        return self.weights.shape[self.slots.channel_axis]

    @cached_property
    def bits(self) -> int:
        """Of each weight in the file. ONNX's narrow types are held in a byte, so there the codes tell."""
        weights = self.weights
        if weights.rounding:
            return weights.rounding.bits
        if weights.storage is None and weights.quantization and weights.data is not None:
            return 4 if fits_four_bits(weights.data) else weights.bits
        return weights.bits

    @cached_property
    def accumulator_scales(self) -> Array | None:
        """Input scale times weight scale, by channel. Integer kernels count the bias in these, whatever it claims."""
        source, weights = self.source.quantization, self.weights.quantization
        if source is None or weights is None:
            return None
        return np.broadcast_to(source.scale * weights.scales.astype(np.float64), self.channels)

    @cached_property
    def parameters(self) -> Parameters:
        """What the kernel computes with."""
        weights = np.moveaxis(real_values(self.weights), self.slots.channel_axis, 0)
        if self.bias is None or self.bias.data is None:
            return Parameters(weights, np.zeros(self.channels))
        if self.accumulator_scales is not None and self.bias.dtype.kind == "i":
            return Parameters(weights, self.bias.data.reshape(-1) * self.accumulator_scales)
        return Parameters(weights, self.bias.to_real(self.bias.data).reshape(-1).astype(np.float64))


def real_values(constant: Tensor) -> Array:
    """Not to be changed: all who want them at one time share them, since in float they are as large as the model."""
    assert constant.data is not None
    if (values := _IN_USE.get(id(constant))) is None:
        values = np.asarray(constant.to_real(constant.data))
        if not np.may_share_memory(values, constant.data):
            values = _IN_USE[id(constant)] = np.require(values, requirements="O")
            finalize(values, id, constant)  # Holds it, so that no other comes to have its id.
    return values


def stored_constant(graph: Graph, index: int) -> Tensor | None:
    """The constant in the file that a tensor is, or is converted from."""
    while index in graph.producers:
        node = graph.nodes[graph.producers[index]]
        if node.op not in CONVERSIONS | {"DENSIFY"} or not node.inputs:
            return None
        index = node.inputs[0]
    return graph.tensors[index] if index >= 0 and graph.tensors[index].data is not None else None


def weighted_layers(graph: Graph) -> list[WeightedLayer]:
    return [layer for index in range(len(graph.nodes)) if (layer := WeightedLayer.at(graph, index))]


def twin_parameters(reference: Graph, candidate: Graph, pairing: Pairing) -> dict[int, Parameters]:
    """Candidate node -> the reference's parameters for it, with the scaling folded in that the converter folded."""
    makers = {tensor: unit for unit in units_of(reference) for layer in unit.chain for tensor in layer.outputs}
    twins = {}
    for unit in units_of(candidate) if pairing.related else ():
        ours = WeightedLayer.at(candidate, unit.chain[0].node)
        results = (tensor for layer in unit.chain for tensor in layer.outputs)
        own = next((tensor for tensor in results if pairing.reference_of.get(tensor) in makers), None)
        if ours is None or own is None or _reads_another_order(ours, pairing):
            continue
        tensor = pairing.reference_of[own]
        if (theirs := WeightedLayer.at(reference, makers[tensor].chain[0].node)) is None:
            continue
        following = (layer for layer in unit.chain[1:] if layer.node <= candidate.producers[own])
        scales_itself = any(layer.weights and layer.op in ARITHMETIC for layer in following)
        parameters = theirs.parameters if scales_itself else _folded(makers[tensor], theirs.parameters, tensor)
        if parameters is not None and parameters.weights.shape == ours.parameters.weights.shape:
            if gains := row_gains(candidate, ours.node, parameters.rows.shape):
                weights = (parameters.rows * gains[0]).reshape(parameters.weights.shape)
                parameters = Parameters(weights, parameters.bias * gains[1])
            twins[ours.index] = parameters
    return twins


def made_with(reference: Graph, tensors: Collection[int]) -> dict[int, Parameters]:
    """For those of these tensors that one layer with weights gives: its parameters, with its scaling folded in."""
    found: dict[int, Parameters] = {}
    for unit in units_of(reference):
        results = [tensor for layer in unit.chain for tensor in layer.outputs if tensor in tensors]
        if results and (maker := WeightedLayer.at(reference, unit.chain[0].node)):
            found |= {at: folded for at in results if (folded := _folded(unit, maker.parameters, at))}
    return found


def _reads_another_order(layer: WeightedLayer, pairing: Pairing) -> bool:
    """Its weights are reordered and so may its input be, as after flattening channels last in place of first."""
    graph, source = layer.graph, layer.node.inputs[layer.slots.source]
    while source not in pairing.reference_of and source in graph.producers:
        if (node := graph.nodes[graph.producers[source]]).op not in CONVERSIONS | PADDING:
            return layer.index in pairing.reordered
        source = node.inputs[0]
    return False


def _folded(unit: Unit, parameters: Parameters, last: int) -> Parameters | None:
    """With the unit's per-channel arithmetic, such as a batch norm, up to the tensor `last`."""
    graph = unit.graph
    end = graph.producers[last]
    following = (index for layer in unit.chain for index in layer.nodes if unit.chain[0].node < index <= end)
    for node in (graph.nodes[index] for index in following):
        if node.op not in ARITHMETIC:
            continue
        constant = stored_constant(graph, node.inputs[1])
        if constant is None and node.op in {"ADD", "MUL"}:
            constant = stored_constant(graph, node.inputs[0])
        if constant is None or constant.data is None or constant.size not in {1, len(parameters.bias)}:
            return None
        values = constant.to_real(constant.data).reshape(-1)
        if node.op in {"ADD", "SUB"}:
            parameters = replace(parameters, bias=parameters.bias + (values if node.op == "ADD" else -values))
            continue
        with np.errstate(all="ignore"):
            gains = values if node.op == "MUL" else 1 / values
            weights = parameters.weights * gains.reshape(-1, *[1] * (parameters.weights.ndim - 1))
            parameters = Parameters(weights, parameters.bias * gains)
    return parameters
