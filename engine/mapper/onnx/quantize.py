"""Putting the quantizers and weights of a plan into the source's own ONNX graph."""

from dataclasses import replace

import numpy as np
from onnx import NodeProto

from ruyi.engine.formats.onnx import qdq
from ruyi.engine.formats.onnx.editable import EditableGraph, layer_name
from ruyi.engine.formats.onnx.notes import MERGED
from ruyi.engine.formats.onnx.quantizers import Codes
from ruyi.engine.formats.onnx.writer import file_of, is_flat, read_back
from ruyi.engine.graph import Array, Model, Node, Quantization
from ruyi.engine.graph.gains import SMOOTHED
from ruyi.engine.graph.traits import ARITHMETIC, JOINING, WEIGHTED
from ruyi.engine.mapper.distribution import Distribution
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.onnx.prepare import layers_by_name, writable_layers
from ruyi.engine.mapper.tflite.codes import activation_quantization
from ruyi.engine.mapper.tflite.integer_ops import floats, shares_scale
from ruyi.engine.mapper.tflite.plan import Plan
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.mapper.tflite.weights import finite_data, rounded_parameters
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


def quantize(model: Model, plan: Plan, progress: Progress = no_progress) -> Model:
    """`model` is the prepared float model that the plan was made for. The result is what reading its file will give."""
    return _Quantizer(model, plan).run(progress)


class _Quantizer:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._source, self._plan = model, model.graph, plan
        self._scales, file = Scales(model.graph, plan), file_of(model)
        self._graph = EditableGraph(file.proto, file.path)
        if any(plan.precision_of(model.graph, node) == "int16" for node in model.graph.nodes):
            self._graph.require_opset(qdq.INT16_OPSET)
        self._nodes = {layer_name(node): node for node in self._graph.nodes}
        self._writable = writable_layers(model)
        self._places = {node: index for index, node in enumerate(model.graph.nodes)}
        self._written: dict[str, str] = {}
        """A tensor -> its values as they were rounded when it was written."""
        self._forms: dict[tuple[str, str, float, int], str] = {}

    def run(self, progress: Progress) -> Model:
        graph, layers = self._graph, layers_by_name(self._source)
        merged = {name: list(nodes[-1].sources) for name, nodes in layers.items() if len(nodes[-1].sources) > 1}
        for done, (name, nodes) in enumerate(layers.items()):
            progress(phrase("Quantizing"), done, len(layers))
            if name in self._nodes:
                self._quantize_layer(self._nodes[name], nodes)
            elif name.endswith(SMOOTHED):
                self._add_gains(nodes[0])
        for node in [node for node in self._nodes.values() if node.op_type in qdq.WITH_WEIGHTS]:
            if graph.is_stored(node.input[1]):
                qdq.guard_float_weights(graph, node)
        for output in graph.outputs:
            qdq.make_output(graph, output, self._written.get(output, output))
        return read_back(graph, replace(self._model, notes={**self._model.notes, MERGED: merged}))

    def _quantize_layer(self, proto: NodeProto, nodes: list[Node]) -> None:
        graph, source = self._graph, self._source
        inner = {tensor for node in nodes for tensor in node.outputs}
        for node in nodes:
            for tensor in set(floats(source, source.activation_inputs(node))) - inner:
                name = source.tensors[tensor].name
                graph.redirect(self._written.get(name, name), self._read(node, tensor), [proto])
            if node.op in WEIGHTED and node.name in self._writable:
                self._set_parameters(proto, node)
            elif (precision := self._plan.precision_of(source, node)) != "float":
                self._quantize_constants(proto, node, precision)
        for tensor in sorted(inner):
            precision, name = self._plan.written_in(source, tensor), source.tensors[tensor].name
            if precision != "float" and not source.tensors[tensor].internal:
                readers = graph.readers(name)
                self._written[name] = self._rounded(name, self._scales.of(tensor, precision), precision)
                graph.redirect(name, self._written[name], readers)

    def _add_gains(self, node: Node) -> None:
        given, gains, result = (self._source.tensors[tensor] for tensor in (*node.inputs, *node.outputs))
        factors = given.to_source(np.reshape(np.asarray(gains.data), (*[1] * (len(given.shape) - 1), -1)))
        values = self._written.get(given.name, given.name)
        self._graph.add("Mul", [values, self._graph.constant(gains.name, factors)], [result.name], node.name)
        readers = (self._source.nodes[index].name for index in self._source.consumers[node.outputs[0]])
        self._graph.redirect(values, result.name, [self._nodes[name] for name in readers])

    def _read(self, node: Node, tensor: int) -> str:
        name, precision = self._source.tensors[tensor].name, self._plan.precision_of(self._source, node)
        shared = precision != "float" and shares_scale(node, self._plan.target)
        # A runtime's concatenation rescales its inputs by itself.
        if precision == "float" or (shared and self._plan.written_in(self._source, tensor) == precision):
            return self._written.get(name, name)
        scaled = node.outputs[0] if shared and node.outputs[0] in self._plan.tensors else tensor
        return self._rounded(name, self._scales.of(scaled, precision), precision)

    def _rounded(self, name: str, quantization: Quantization, precision: Precision) -> str:
        form = name, precision, quantization.scale, quantization.zero_point
        if form not in self._forms:
            codes = self._codes(quantization, precision)
            self._forms[form] = qdq.add_quantizer(self._graph, self._written.get(name, name), codes)
        return self._forms[form]

    def _codes(self, signed: Quantization, precision: Precision) -> Codes:
        dtype = np.dtype(precision)
        if not self._plan.grid.unsigned:
            return Codes(signed, dtype)
        return Codes(Quantization.of(signed.scale, signed.zero_point - np.iinfo(dtype).min), np.dtype(f"u{precision}"))

    def _set_parameters(self, proto: NodeProto, node: Node) -> None:
        source, slots, precision = self._source, WEIGHTED[node.op], self._plan.precision_of(self._source, node)
        weights, bias = source.tensors[node.inputs[slots.weights]], finite_data(self._model, slots.bias_of(node))
        if precision != "float":
            ends = (self._scales.of(t, precision).scale for t in (node.inputs[slots.source], node.outputs[0]))
            weights, bias = rounded_parameters(self._model, self._plan, self._places[node], *ends)
        self._drop_folded(proto, node)
        qdq.set_weights(self._graph, proto, weights, node.op == "DEPTHWISE_CONV_2D", is_flat(source, node))
        qdq.set_bias(self._graph, proto, bias)

    def _drop_folded(self, proto: NodeProto, node: Node) -> None:
        """The weights do the work of the batch norm or bias that followed, so the layer writes what that wrote."""
        folded = [self._nodes[name] for name in node.sources[1:] if self._nodes[name].op_type not in qdq.CLAMP_OPS]
        if folded:
            proto.name = layer_name(proto)  # A node with no name goes by its output's.
            self._graph.set_output(proto, proto.output[0], folded[-1].output[0])

    def _quantize_constants(self, proto: NodeProto, node: Node, precision: Precision) -> None:
        if node.op not in ARITHMETIC | JOINING | {"BATCH_MATMUL", "GATHER", "PRELU"}:
            return
        for slot, name in enumerate(proto.input):
            if (constant := self._graph.value(name)) is not None and constant.dtype == np.float32:
                self._graph.set_input(proto, slot, self._stored(name, constant, node, precision))

    def _stored(self, name: str, constant: Array, node: Node, precision: Precision) -> str:
        own = activation_quantization(Distribution.of(constant, histogram=False).range(), precision)
        shared = shares_scale(node, self._plan.target)
        signed = self._scales.of(node.outputs[0], precision) if shared else self._plan.grid.fitted(own, precision)
        codes = self._codes(signed, precision)
        return qdq.add_integers(
            self._graph, name, codes.quantization.quantize(constant, codes.dtype), codes.quantization
        )
