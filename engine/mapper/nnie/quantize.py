"""Putting the engine's number formats around each of its layers.

A layer reads logarithmically quantized values, multiplies decoded values in float, and writes 20.12:

    20.12 -> encode -> codes -> decode -> the float op, with decoded weights -> encode -> 20.12
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.formats.nnie.naming import same_blob
from ruyi.engine.graph import Array, Graph, Model, Node, Quantization, Tensor
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.logarithmic import FIXED_20_12, LogQuantization
from ruyi.engine.graph.traits import JOINING, RESHAPING, ROI_OPS, SLICING, WEIGHTED
from ruyi.engine.mapper.nnie.placement import RECURRENT_OPS, Placement, nodes_of
from ruyi.engine.mapper.nnie.segment import inputs_reaching
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.target import Target

ENCODE, DECODE = "NNIE_ENCODE", "NNIE_DECODE"

_MOVES = RESHAPING | {"TRANSPOSE"}
_JOINS = _MOVES | JOINING | SLICING | {"UNPACK"}
_EXACT_SLOTS = {**dict.fromkeys(ROI_OPS, 1), "MAX_UNPOOL": 1, "SEQUENCE_LSTM": 4, "SEQUENCE_RNN": 4}
"""Boxes, positions and flags, which no logarithm may blur."""


@dataclass(frozen=True)
class Choices:
    placement: Placement
    peaks: Mapping[int, float]
    """By tensor."""
    bits: Callable[[Layer], int]
    images: Collection[int] = ()
    """The inputs that reach the engine as pixels, not as 20.12."""
    sparse_rate: float = 0.0


def quantize(model: Model, target: Target, choices: Choices) -> Model:
    return _Quantizer(model, target, choices).run()


def bias_codes(bias: Array, source: LogQuantization | None, weights: LogQuantization) -> tuple[Array, Quantization]:
    """In units of the smallest product. Where that would overflow, the unit doubles until it does not."""
    unit = max(2.0 ** (((source.delta if source else 0) + weights.delta) / 128), 2.0**-120)
    excess = float(np.abs(bias[np.isfinite(bias)]).max(initial=0)) / unit / 2**30
    quantization = Quantization.of(unit * 2.0 ** np.ceil(np.log2(max(excess, 1))))
    return quantization.quantize(bias, np.dtype(np.int32)), quantization


def sparsified(weights: Array, rate: float) -> Array:
    """With the smallest `rate` of them set to zero."""
    flat = weights.flatten()
    flat[np.argsort(np.abs(flat), kind="stable")[: int(rate * flat.size)]] = 0
    return flat.reshape(weights.shape)


def _coded_inputs(model: Model, target: Target, placement: Placement) -> dict[int, list[int]]:
    """For each layer on the engine, the inputs that it reads as codes. It reads the others as they are."""
    graph, table = model.graph, target.settings["layers"]
    wide, coded = set(graph.outputs), {}
    for layer in reversed(layers_of(graph).layers):
        if placement.on_cpu(graph, layer):
            wide.update(layer.inputs)
            continue
        nodes = nodes_of(graph, layer)
        ops = {node.op for node in nodes}
        reads_wide = any(node.op in table["wide_inputs"] or node.source_op in table["wide_inputs"] for node in nodes)
        passes_wide = ops <= _JOINS and not wide.isdisjoint(layer.outputs)
        exact = layer.inputs if reads_wide or passes_wide else inputs_reaching(graph, layer, _EXACT_SLOTS)
        wide.update(exact)
        merged = ops <= set(table["activations"]) and _merges_backwards(model, layer, placement)
        coded[layer.index] = [] if ops <= _MOVES or merged else [t for t in layer.inputs if t not in exact]
    return coded


def _merges_backwards(model: Model, activation: Layer, placement: Placement) -> bool:
    graph, source = model.graph, activation.inputs[0]
    before = layers_of(graph).of_tensor.get(source)
    if before is None or placement.on_cpu(graph, before) or len(graph.consumers[source]) > 1:
        return False
    return model.format != "caffe" or same_blob(graph.tensors[source], graph.tensors[activation.outputs[0]])


class _Quantizer:
    def __init__(self, model: Model, target: Target, choices: Choices) -> None:
        self._graph: Graph = model.graph
        self._choices = choices
        self._coded = _coded_inputs(model, target, choices.placement)
        self._out = Rewriter(model)
        self._read: dict[tuple[int, int], int] = {}
        """(layer, tensor) -> the float tensor that the layer's nodes read for it."""

    def run(self) -> Model:
        layers = layers_of(self._graph).of_node
        for index, node in enumerate(self._graph.nodes):
            if index in layers:
                self._rewrite(node, layers[index])
            else:
                self._out.emit(node)
        return self._out.finish()

    def _rewrite(self, node: Node, layer: Layer) -> None:
        inputs = [self._input(node, layer, tensor) for tensor in node.inputs]
        if layer.index not in self._coded:
            self._out.emit(replace(node, inputs=tuple(inputs)))
            return
        self._code_weights(node, layer, inputs)
        tensors = self._out.tensors
        results = [t for t in node.outputs if t in layer.outputs and not tensors[t].internal]
        # A pooling mask counts positions, of which there may be more than 20.12 holds.
        results = [t for t in results if node.op != "MAX_POOL_WITH_MASK" or t == node.outputs[0]]
        sums = {tensor: self._helper(tensor, f"{tensors[tensor].name}/sum") for tensor in results}
        self._out.emit(replace(node, inputs=tuple(inputs), outputs=tuple(sums.get(t, t) for t in node.outputs)))
        for tensor, exact in sums.items():
            tensors[tensor] = replace(tensors[tensor], dtype=np.dtype(np.int32), quantization=FIXED_20_12)
            self._read[layer.index, tensor] = exact
            self._convert(node, ENCODE, exact, tensor)

    def _input(self, node: Node, layer: Layer, tensor: int) -> int:
        if tensor in layer.inputs and (layer.index, tensor) not in self._read:
            current, stem = tensor, f"{layer.name}:input{layer.inputs.index(tensor)}"
            if tensor in self._coded.get(layer.index, ()):
                if self._arrives_as_float(tensor):
                    current = self._convert(node, ENCODE, current, self._helper(tensor, f"{stem}/blob", FIXED_20_12))
                codes = self._input_format(layer, tensor)
                current = self._convert(node, ENCODE, current, self._helper(tensor, stem, codes))
            if self._out.tensors[current].quantization is not None:
                current = self._convert(node, DECODE, current, self._helper(tensor, f"{stem}/decoded"))
            self._read[layer.index, tensor] = current
        return self._read.get((layer.index, tensor), tensor)

    def _arrives_as_float(self, tensor: int) -> bool:
        """From the board's program, which has to write it as 20.12."""
        producer = layers_of(self._graph).of_tensor.get(tensor)
        return producer.index not in self._coded if producer else tensor not in self._choices.images

    def _input_format(self, layer: Layer, tensor: int) -> LogQuantization:
        return LogQuantization.covering(self._choices.peaks.get(tensor, 0.0), self._choices.bits(layer))

    def _code_weights(self, node: Node, layer: Layer, inputs: list[int]) -> None:
        stored = {
            slot: data
            for slot, tensor in enumerate(node.inputs)
            if (data := self._out.value(tensor)) is not None and data.dtype == np.float32 and data.size
        }
        if node.op in WEIGHTED and (slots := WEIGHTED[node.op]).weights in stored:
            weights = stored[slots.weights]
            if node.op == "FULLY_CONNECTED" and self._choices.sparse_rate:
                weights = sparsified(weights, self._choices.sparse_rate)
            inputs[slots.weights], codes = self._log_constant(node, layer, node.inputs[slots.weights], weights)
            if slots.bias in stored:
                read = inputs_reaching(self._graph, layer, {node.op: slots.source})
                source = self._input_format(layer, read[0]) if read else None
                bias = bias_codes(stored[slots.bias], source, codes)
                inputs[slots.bias] = self._constant(node, node.inputs[slots.bias], *bias)
        elif node.op in {*RECURRENT_OPS, "BATCH_MATMUL"}:
            # Their matrices have more dimensions than their biases.
            for slot, data in stored.items():
                if data.ndim == max(other.ndim for other in stored.values()):
                    inputs[slot], _ = self._log_constant(node, layer, node.inputs[slot], data)

    def _log_constant(self, node: Node, layer: Layer, tensor: int, values: Array) -> tuple[int, LogQuantization]:
        codes = LogQuantization.covering(float(np.abs(values).max()), self._choices.bits(layer))
        return self._constant(node, tensor, codes.quantize(values, codes.dtype), codes), codes

    def _constant(self, node: Node, tensor: int, data: Array, quantization: Quantization) -> int:
        """The codes are stored, and a decoded tensor stands for the float one."""
        old = self._graph.tensors[tensor]
        codes = replace(old.with_data(data, quantization), name=f"{old.name}/codes", origin=None, aliases=())
        decoded = replace(old, data=None, extras={})
        # Layers may share a constant, but each has its own codes.
        if len(self._graph.consumers[tensor]) == 1 and node.inputs.count(tensor) == 1:
            self._out.tensors[tensor] = decoded
        else:
            tensor = self._out.add(decoded)
        return self._convert(node, DECODE, self._out.add(codes), tensor)

    def _helper(self, like: int, name: str, quantization: Quantization | None = None) -> int:
        linear = "i4" if quantization else "f4"
        dtype = quantization.dtype if isinstance(quantization, LogQuantization) else linear
        old = self._graph.tensors[like]
        return self._out.add(
            Tensor(name, old.shape, np.dtype(dtype), quantization, None, old.source_axes, internal=True)
        )

    def _convert(self, node: Node, op: str, source: int, result: int) -> int:
        return self._out.emit_part(node, op, [source], result)


def input_codes(graph: Graph, layer: Layer) -> list[int]:
    """The tensors of a mapped graph that hold a layer's inputs as logarithmic codes."""
    written = (tensor for node in nodes_of(graph, layer) for tensor in node.outputs)
    return [tensor for tensor in written if isinstance(graph.tensors[tensor].quantization, LogQuantization)]
