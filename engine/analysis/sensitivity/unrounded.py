"""A quantized model's own graph and weights, computing in float, so that each quantizer can be tried alone."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ruyi.engine.analysis.pairing.parameters import Parameters, real_values, weighted_layers
from ruyi.engine.analysis.sensitivity.dynamic import gives_bare_codes
from ruyi.engine.graph import Array, Graph, Model, Quantization, Tensor
from ruyi.engine.graph.sizes import Variant
from ruyi.engine.graph.traits import CONVERSIONS, MOVING
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.kernels.routines.conversions import Convention, Rounded, Stored
from ruyi.engine.kernels.routines.elementwise import plan_of_floats
from ruyi.engine.ops.tuned.formats import is_affine, quantizer
from ruyi.engine.runners import InterpreterRunner, Runner
from ruyi.engine.support.errors import RuyiError

_MOST_SIZES = 8

Hook = Callable[[int, Array], Array]
"""Given a quantized tensor's index and its real values, returns the values to go on with."""


class Unrounded:
    """Tensors and nodes keep their indices."""

    def __init__(self, runner: Runner, parameters: Mapping[int, Parameters] | None = None) -> None:
        """`parameters` replace the weights and bias of these nodes."""
        self.graph = runner.model.graph
        self._source, self._parameters = runner.simulation, parameters or {}
        self._runner = self._runner_for(runner.model)
        self._resized: dict[Variant[Model], InterpreterRunner] = {}

    def _runner_for(self, model: Model) -> InterpreterRunner:
        graphs = (_in_float(graph, self._parameters if graph is model.graph else {}) for graph in model.graphs)
        return self._source.with_model(replace(model, graphs=tuple(graphs), problems=(), extras={}))

    def _at_size(self, given: Mapping[int, Array]) -> InterpreterRunner:
        """For a model with open sizes, at those of an earlier run in which these tensors had these shapes."""
        model, shapes = self._source.model, {self.graph.tensors[at].name: one.shape for at, one in given.items()}
        last = next(reversed(self._resized), None)
        if not model.open_sizes or (variant := model.open_sizes.for_tensors(shapes, last)) is None:
            return self._runner
        runner = self._resized.pop(variant) if variant in self._resized else self._runner_for(variant(model))
        self._resized[variant] = runner
        if len(self._resized) > _MOST_SIZES:
            del self._resized[next(iter(self._resized))]
        return self._resized[variant]

    def fresh(self) -> "Unrounded":
        """For another thread."""
        other = copy.copy(self)
        other._source, other._runner, other._resized = self._source.fresh(), self._runner.fresh(), {}
        return other

    @property
    def float_graph(self) -> Graph:
        return self._runner.model.graph

    @property
    def interpreter(self) -> Interpreter:
        return self._runner.interpreter

    @property
    def obstacle(self) -> RuyiError | None:
        """Set where an op has no float form."""
        return self._runner.obstacle

    def evaluate(self, nodes: Iterable[int], given: Mapping[int, Array], hook: Hook) -> dict[int, Array]:
        """Run these nodes on real values."""
        graph, tensors, runner = self.graph, self.float_graph.tensors, self._at_size(given)
        values = {tensor: array.astype(tensors[tensor].dtype, copy=False) for tensor, array in given.items()}
        for index in nodes:
            node = graph.nodes[index]
            if graph.is_constant(node):
                continue
            read = {tensor: values[tensor] for tensor in graph.activation_inputs(node) if tensor in values}
            if gives_bare_codes(graph, node):
                codes = self._source.run_span([index], read)
                results = {tensor: graph.tensors[tensor].to_real(codes[tensor]) for tensor in node.outputs}
            else:
                results = runner.run_span([index], read)
            for tensor in node.outputs:
                values[tensor] = (
                    hook(tensor, results[tensor]) if graph.tensors[tensor].quantization else results[tensor]
                )
        return values


def limits_of(tensor: Tensor) -> tuple[float, float]:
    return _limits(tensor.quantization, tensor.dtype) if tensor.quantization else (-np.inf, np.inf)


@lru_cache(maxsize=4096)
def _limits(steps: Quantization, dtype: np.dtype[Any]) -> tuple[float, float]:
    return steps.limits(dtype)


def quantized(tensor: Tensor, real: Array) -> Array:
    """The real values that storing these in the tensor leaves."""
    if _has_formula(tensor, real):
        return np.asarray(plan_of_floats(Stored(quantizer(tensor, Convention.NEAREST)), real.shape)(real))
    return tensor.to_real(tensor.from_real(real)) if tensor.quantization else real


def clipped(tensor: Tensor, real: Array) -> Array:
    """Only what the range cuts off, without the rounding."""
    low, high = np.clip(limits_of(tensor), -3e38, 3e38).astype(np.float32)
    return np.asarray(np.clip(real, low, high))


def rounded(tensor: Tensor, real: Array) -> Array:
    """Only the rounding, as if the range had no ends."""
    if _has_formula(tensor, real) and (formula := rounding_formula(tensor)):
        return np.asarray(plan_of_floats(formula, real.shape)(real))
    return np.asarray(real + (quantized(tensor, real) - clipped(tensor, real)))


def rounding_formula(tensor: Tensor) -> Rounded | None:
    return Rounded(Stored(quantizer(tensor, Convention.NEAREST)), *limits_of(tensor)) if _is_plain(tensor) else None


def _has_formula(tensor: Tensor, real: Array) -> bool:
    return _is_plain(tensor) and real.dtype == np.float32 and real.size > 0


def _is_plain(tensor: Tensor) -> bool:
    return is_affine(tensor) and max(map(abs, limits_of(tensor))) < 3e38


def rectified(tensor: Tensor, real: Array) -> Array:
    """Converters drop a ReLU or ReLU6 whose work the range does anyway. This puts it back."""
    low, high = rectifying(tensor)
    return real if low else np.asarray(np.clip(real, low, high))


def rectifying(tensor: Tensor) -> tuple[float, float]:
    low, high = limits_of(tensor)
    if low:
        return -np.inf, np.inf
    return 0.0, next((end for end in (1.0, 6.0) if abs(high - end) < end / 600), np.inf)


def may_hide_a_relu(graph: Graph, tensor: int) -> bool:
    """Not so an input that is only quantized or moved: its range may start at 0 because calibration saw no less."""
    while tensor in graph.producers:
        node = graph.nodes[graph.producers[tensor]]
        if node.op not in CONVERSIONS | MOVING or not (sources := graph.activation_inputs(node)):
            return True
        tensor = sources[0]
    return False


def _in_float(graph: Graph, parameters: Mapping[int, Parameters]) -> Graph:
    tensors = [_real_tensor(tensor) for tensor in graph.tensors]
    nodes = [replace(node, op="CAST", attrs={}) if node.op in CONVERSIONS else node for node in graph.nodes]
    for layer in weighted_layers(graph):
        inputs, given = list(layer.node.inputs), parameters.get(layer.index)
        if given is not None:
            weights = np.moveaxis(given.weights, 0, layer.slots.channel_axis)
            inputs[layer.slots.weights] = len(tensors)
            tensors.append(layer.weights.with_data(np.ascontiguousarray(weights, np.float32)))
        if layer.bias is not None and (given is not None or layer.accumulator_scales is not None):
            inputs[layer.slots.bias] = len(tensors)
            with np.errstate(over="ignore"):
                tensors.append(layer.bias.with_data((given or layer.parameters).bias.astype(np.float32)))
        nodes[layer.index] = replace(layer.node, inputs=tuple(inputs))
    return replace(graph, tensors=tuple(tensors), nodes=tuple(nodes))


def _real_tensor(tensor: Tensor) -> Tensor:
    if tensor.quantization is None and tensor.dtype != np.float16:
        return tensor
    if tensor.data is not None:
        return tensor.with_data(real_values(tensor))
    return replace(tensor, dtype=np.dtype(np.float32), quantization=None, storage=None)
