"""Building the integer model that a plan describes."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import OMITTED, Model, Node, Quantization, Tensor
from ruyi.engine.graph.traits import WEIGHTED
from ruyi.engine.mapper.job import Precision
from ruyi.engine.mapper.optimize.spelled import join_hard_swishes
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.tflite import codes
from ruyi.engine.mapper.tflite.integer_ops import LSTM, floats, shares_scale
from ruyi.engine.mapper.tflite.lstm import quantized_lstm
from ruyi.engine.mapper.tflite.plan import Plan
from ruyi.engine.mapper.tflite.scales import Scales
from ruyi.engine.mapper.tflite.versions import op_version
from ruyi.engine.mapper.tflite.weights import finite_data, rounded_parameters
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


class _Form(NamedTuple):
    dtype: str
    scale: float
    zero_point: int


def quantize(model: Model, plan: Plan, progress: Progress = no_progress) -> Model:
    """`model` is the prepared float model that the plan was made for. No sample is run."""
    return _Quantizer(model, plan).run(progress)


class _Quantizer:
    """An activation keeps its place in the form that its layer writes. Other forms are made for the first reader."""

    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._source, self._plan = model, model.graph, plan
        self._scales = Scales(model.graph, plan)
        self._graph = Rewriter(model)
        self._forms: dict[tuple[int, _Form], int] = {}
        self._stored: dict[int, int] = {}

    def run(self, progress: Progress) -> Model:
        graph, source, plan = self._graph, self._source, self._plan
        graph.tensors[:] = [replace(tensor, source_axes=None) for tensor in graph.tensors]
        for tensor in floats(source, source.inputs):
            self._write_as(tensor, plan.tensors[tensor].precision)
        for index, node in enumerate(source.nodes):
            progress(phrase("Quantizing"), index, len(source.nodes))
            self._emit(self._quantized(index, node))
        graph.outputs[:] = [self._output(tensor) for tensor in source.outputs]
        progress(phrase("Quantizing"), len(source.nodes), len(source.nodes))
        quantized = replace(graph.finish(), format="tflite", problems=())
        return join_hard_swishes(quantized) if plan.whole_activations else quantized

    def _emit(self, node: Node) -> None:
        self._graph.emit(replace(node, version=op_version(node, self._graph.tensors, self._plan.target)))

    def _quantization(self, tensor: int, precision: Precision) -> Quantization | None:
        return None if precision == "float" else self._scales.of(tensor, precision)

    def _write_as(self, tensor: int, precision: Precision) -> None:
        written = _in_form(self._graph.tensors[tensor], precision, self._quantization(tensor, precision))
        self._graph.tensors[tensor] = written
        self._forms[tensor, _form(written)] = tensor

    def _read_as(self, tensor: int, precision: Precision, scale: Quantization | None = None) -> int:
        """The tensor at this precision, with its own scale unless one is given."""
        if tensor == OMITTED or self._source.tensors[tensor].dtype != np.float32:
            return tensor
        if tensor not in self._plan.tensors:
            constant = self._source.tensors[tensor]
            return (
                tensor
                if precision == "float"
                else self._store(tensor, codes.quantized_constant(constant, precision, scale))
            )
        written = self._graph.tensors[tensor]
        wanted = _in_form(written, precision, scale or self._quantization(tensor, precision))
        if (tensor, _form(wanted)) not in self._forms:
            name = f"{written.name}/{precision}"
            copy = self._graph.add(replace(wanted, name=name, origin=None, aliases=(), internal=True))
            self._emit(Node("DEQUANTIZE" if precision == "float" else "QUANTIZE", (tensor,), (copy,), name=name))
            self._forms[tensor, _form(wanted)] = copy
        return self._forms[tensor, _form(wanted)]

    def _operand(self, node: Node, tensor: int, precision: Precision, scale: Quantization | None) -> int:
        like_weights = (node.op, precision) in {("BATCH_MATMUL", "int8"), ("PRELU", "int16")}
        if like_weights and tensor not in self._plan.tensors:
            return self._store(tensor, codes.symmetric_constant(self._source.tensors[tensor]))
        return self._read_as(tensor, precision, scale)

    def _store(self, old: int, constant: Tensor) -> int:
        """A quantized constant. It takes the float one's place and name if nothing else reads that."""
        constant = replace(constant, source_axes=None)
        if (earlier := self._stored.get(old)) is not None and _equal(self._graph.tensors[earlier], constant):
            return earlier
        if earlier is not None or len(self._source.consumers[old]) > 1 or old in self._source.outputs:
            self._stored[old] = self._graph.add(constant)
        else:
            self._stored[old], self._graph.tensors[old] = old, constant
        return self._stored[old]

    def _quantized(self, index: int, node: Node) -> Node:
        precision = self._plan.precision_of(self._source, node)
        for tensor in node.outputs:
            if tensor in self._plan.tensors:
                self._write_as(tensor, precision)
        if precision != "float" and node.op in WEIGHTED:
            return self._weighted(index, node, precision)
        if precision != "float" and node.op == LSTM:
            inputs = (self._read_as(node.inputs[0], precision), *node.inputs[1:])
            return quantized_lstm(
                self._graph, replace(node, inputs=inputs), partial(finite_data, self._model), self._store
            )
        shared = precision != "float" and shares_scale(node, self._plan.target)
        scale = self._graph.tensors[node.outputs[0]].quantization if shared else None
        attrs = node.attrs
        if precision == "int16" and node.op in {"ADD", "SUB"}:
            attrs = {**attrs, "pot_scale_int16": False}
        inputs = tuple(self._operand(node, tensor, precision, scale) for tensor in node.inputs)
        return replace(node, inputs=inputs, attrs=attrs)

    def _weighted(self, index: int, node: Node, precision: Precision) -> Node:
        slots, inputs = WEIGHTED[node.op], list(node.inputs)
        kernel, offsets = node.inputs[slots.weights], slots.bias_of(node)
        inputs[slots.source] = self._read_as(node.inputs[slots.source], precision)
        source, result = (_form(self._graph.tensors[end]).scale for end in (inputs[slots.source], node.outputs[0]))
        weights, bias = rounded_parameters(self._model, self._plan, index, source, result)
        assert weights.quantization is not None
        inputs[slots.weights] = self._store(kernel, weights)
        inputs[slots.bias] = self._store(
            offsets, codes.quantized_bias(self._source.tensors[offsets], bias, source, weights.quantization, precision)
        )
        return replace(node, inputs=tuple(inputs))

    def _output(self, tensor: int) -> int:
        """A result that a float layer wrote leaves as integers, under its own name."""
        if tensor not in self._plan.tensors:
            return tensor
        result = self._read_as(tensor, self._plan.tensors[tensor].precision)
        tensors = self._graph.tensors
        if result != tensor and tensors[result].internal:
            written = tensors[tensor]
            tensors[result] = replace(written, dtype=tensors[result].dtype, quantization=tensors[result].quantization)
            self._graph.disown(tensor)
        return result


def _in_form(tensor: Tensor, precision: Precision, quantization: Quantization | None) -> Tensor:
    return replace(tensor, dtype=np.dtype("float32" if precision == "float" else precision), quantization=quantization)


def _form(tensor: Tensor) -> _Form:
    quantization = tensor.quantization or Quantization.of(0.0)
    return _Form(tensor.dtype.name, quantization.scale, quantization.zero_point)


def _equal(one: Tensor, other: Tensor) -> bool:
    same_steps = (
        one.dtype == other.dtype and one.quantization is not None and one.quantization.same_as(other.quantization)
    )
    return same_steps and np.array_equal(np.asarray(one.data), np.asarray(other.data))
