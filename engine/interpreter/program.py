"""One graph made ready to run: constants folded and a kernel prepared for each node."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ruyi.engine.graph import OMITTED, Array, Model, Shape, Tensor
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.ops.context import Kernel, OpContext, OpError, Runtime, variable_key
from ruyi.engine.ops.registry import REGISTERED
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.ops.tuned import plan_in_use, tuned_plan
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.heap import share_one_heap
from ruyi.engine.support.phrases import phrase

# NumPy's own complaints about a damaged model's shapes and indices are as good as an op's.
_OP_FAILURES = (OpError, ValueError, IndexError, TypeError, KeyError, ArithmeticError, MemoryError)
_HINT = "Check the model in its own runtime, or convert it again."

_Signature = list[tuple[Shape, np.dtype[Any]] | None]

_SOUND: "WeakValueDictionary[Hashable, Program]" = WeakValueDictionary()
_PREPARING: "WeakValueDictionary[Hashable, threading.RLock]" = WeakValueDictionary()
"""Threads that begin on a model together would otherwise each check every node."""


def unsupported_ops(model: Model, resolver: MutableOpResolver) -> list[Problem]:
    """One problem for each op that the resolver lacks."""
    users: dict[str, list[tuple[int, int]]] = {}
    for graph_index, graph in enumerate(model.graphs):
        for index, node in enumerate(graph.nodes):
            if resolver.find(node.op) is None:
                users.setdefault(node.op, []).append((graph_index, index))
    problems = []
    for name, places in users.items():
        graph_index, index = places[0]
        first = model.graphs[graph_index].nodes[index]
        others = phrase(" and {0} more", len(places) - 1) if len(places) > 1 else ""
        problems.append(
            Problem(
                "error",
                phrase("op {0} is not supported (layer '{1}'{2})", name, first.name, others),
                phrase("Cut the model before it, or register it as a custom op."),
                line=first.line,
                node=index if graph_index == 0 else None,
                cause="unsupported-op",
            )
        )
    return problems


class _Sources(NamedTuple):
    """Where a node's inputs come from."""

    constants: list[Array | None]
    """One entry for each slot."""
    others: list[tuple[int, int]]
    """The slot and tensor of each input that is neither constant nor omitted."""


@dataclass(frozen=True)
class _Prepared:
    kernel: Kernel
    context: OpContext
    expected: list[tuple[int, Shape, np.dtype[Any]]]
    """The slot, shape and type of each input that may change between runs."""
    only_output: np.dtype[Any] | None
    """The type of the node's output, when it has just one."""
    tunable: bool

    @cached_property
    def plan(self) -> Plan | None:
        """Made when the node first runs, so that a model which is only checked compiles nothing."""
        return tuned_plan(self.context, self.kernel) if self.tunable else None


class Program:
    """A kernel only ever sees the shapes and types it was prepared for: others prepare it again."""

    def __init__(self, model: Model, graph_index: int, resolver: MutableOpResolver, runtime: Runtime) -> None:
        _keep_freed_memory()
        self.model = model
        self.graph = graph = model.graphs[graph_index]
        self.graph_index = graph_index
        self._runtime = runtime
        self._registrations = [found for node in graph.nodes if (found := resolver.find(node.op))]
        self.stateful = [registration.stateful for registration in self._registrations]
        self._prepared: list[_Prepared | None] = [None] * len(graph.nodes)
        self.constants: dict[int, Array] = {
            index: np.asarray(data, order="C")
            for index in graph.constants
            if (data := graph.tensors[index].data) is not None and index not in graph.producers
        }
        self._sources: list[_Sources | None] = [None] * len(graph.nodes)
        self.folded = [graph.is_constant(node) for node in graph.nodes]
        self.tables: dict[tuple[int, Form], Plan | None] = {}
        """What `tables.py` has worked out, by the first node and its input."""
        self._plans: dict[int, tuple[list[Form], Plan | None]] = {}
        """By node: the last, and the forms that it is for."""

    @cached_property
    def identity(self) -> Hashable:
        """Equal for programs that compute alike, for as long as either lives."""
        return id(self.graph), self.arithmetic

    @cached_property
    def arithmetic(self) -> Hashable:
        """Equal for programs in which a node would compute alike."""
        ops = frozenset(zip((node.op for node in self.graph.nodes), map(id, self._registrations), strict=True))
        return self._runtime.profile.name, self._runtime.threads, ops

    def prepare(self) -> list[Problem]:
        """Fold constants and prepare every node for its declared shapes. Returns every failure.

        Where another program has shown that a node can run, it is prepared only if it comes to run alone.
        """
        with _PREPARING.setdefault(self.identity, threading.RLock()):
            return self._prepare_all()

    def _prepare_all(self) -> list[Problem]:
        problems: list[Problem] = []
        if is_known := (sound := _SOUND.get(self.identity)) is not None:
            self.tables, self._plans = sound.tables, sound._plans
        for index, node in enumerate(self.graph.nodes):
            try:
                if self.folded[index]:
                    if self.constants.keys() >= set(node.inputs) - {OMITTED}:
                        results = self.invoke(index, self.gather(index, self.constants))
                        self.constants.update(zip(node.outputs, results, strict=True))
                    continue
                if is_known or self._borrow(index):
                    continue
                if all(self._has_known_shape(tensor) for tensor in self.graph.activation_inputs(node)):
                    self._prepare(index, self._declared(index))
            except RuyiError as error:
                problems.extend(replace(problem, path=None) for problem in error.problems)
        if not problems:
            _SOUND.setdefault(self.identity, self)
        return problems

    def gather(self, index: int, arrays: Mapping[int, Array]) -> list[Array | None]:
        """The node's inputs: constants, variables, and activations from `arrays`."""
        constants, others = self._sources[index] or self._find_sources(index)
        inputs = constants.copy()
        for slot, tensor in others:
            inputs[slot] = self.value(tensor, arrays)
        return inputs

    def invoke(self, index: int, inputs: Sequence[Array | None]) -> list[Array]:
        """Takes what `gather` gave."""
        prepared = self._prepared[index]
        for slot, shape, dtype in prepared.expected if prepared else ():
            array = inputs[slot]
            if array is None or array.shape != shape or array.dtype != dtype:
                prepared = None
        if prepared is None:
            prepared = self._prepare(index, [None if array is None else (array.shape, array.dtype) for array in inputs])
        try:
            result = (prepared.plan or prepared.kernel)(*inputs)
        except _OP_FAILURES as error:
            raise self._failure(index, error) from error
        except AttributeError as error:
            if error.obj is not None or OMITTED not in self.graph.nodes[index].inputs:
                raise
            raise self._failure(index, OpError("an input that it needs is missing")) from error
        if type(result) is np.ndarray and result.dtype is prepared.only_output and result.flags.c_contiguous:
            return [result]
        if isinstance(result, np.ndarray | np.generic):
            results = [np.asarray(result, order="C")]
        else:
            results = [np.asarray(array, order="C") for array in result]
        outputs = self.graph.nodes[index].outputs
        if len(results) != len(outputs):
            raise self._failure(index, OpError(f"it gives {len(results)} outputs, but the model lists {len(outputs)}"))
        for tensor, array in zip(outputs, results, strict=True):
            if array.dtype != self.graph.tensors[tensor].dtype:
                declared = self.graph.tensors[tensor].type_name
                raise self._failure(index, OpError(f"it gives {array.dtype}, but the model says {declared}"))
        return results

    def varying_inputs(self, index: int) -> list[int]:
        """The node's inputs that are neither constant nor omitted."""
        return [tensor for _, tensor in (self._sources[index] or self._find_sources(index)).others]

    def plan(self, index: int, forms: list[Form]) -> Plan | None:
        """The node's tuned kernel, if it has one for `varying_inputs` of these shapes and types.

        A node that cannot run has none, and says why when it is invoked.
        """
        if (known := self._plans.get(index)) is not None and known[0] == forms:
            return known[1]
        constants, others = self._sources[index] or self._find_sources(index)
        expected = [(slot, *form) for (slot, _), form in zip(others, forms, strict=True)]
        try:
            prepared = self._prepared[index] or _SOUND.get(self.identity, self)._prepared[index]
            if prepared is None or prepared.expected != expected:
                signature: _Signature = [None if array is None else (array.shape, array.dtype) for array in constants]
                for slot, shape, dtype in expected:
                    signature[slot] = shape, dtype
                prepared = self._prepare(index, signature)
            self._plans[index] = list(forms), prepared.plan
            return prepared.plan
        except (RuyiError, *_OP_FAILURES):
            return None

    def plain_kernel(self, index: int) -> Kernel | None:
        """Of a builtin op that can run on its declared shapes."""
        try:
            prepared = self._prepared[index] or self._prepare(index, self._declared(index))
        except RuyiError:
            return None
        return prepared.kernel if prepared.tunable else None

    def check_call(self, inputs: Sequence[Array]) -> None:
        if len(inputs) != len(self.graph.inputs):
            raise OpError(f"subgraph {self.graph_index} takes {len(self.graph.inputs)} inputs, not {len(inputs)}")

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """The whole graph, keeping only its outputs: how a control-flow op calls a subgraph."""
        self.check_call(inputs)
        arrays = dict(zip(self.graph.inputs, inputs, strict=True))
        for index, node in enumerate(self.graph.nodes):
            if not self.folded[index]:
                arrays.update(zip(node.outputs, self.invoke(index, self.gather(index, arrays)), strict=True))
        return [self.value(tensor, arrays) for tensor in self.graph.outputs]

    def value(self, tensor: int, arrays: Mapping[int, Array]) -> Array:
        described = self.graph.tensors[tensor]
        if described.is_variable:
            kept: Array | None = self._runtime.state.get(variable_key(self.graph_index, tensor))
            return _initial_value(described) if kept is None else kept
        try:
            return arrays[tensor]
        except KeyError:
            if tensor in self.constants:
                return self.constants[tensor]
            if described.size == 0:
                return np.zeros(described.shape, described.dtype)
            cause = f"tensor '{described.name}' has no value: it is not an input, a constant or a layer's output"
            raise RuyiError(cause, _HINT, self.model.path) from None

    def _declared(self, index: int) -> _Signature:
        tensors, inputs = self.graph.tensors, self.graph.nodes[index].inputs
        return [None if at == OMITTED else (tensors[at].shape, tensors[at].dtype) for at in inputs]

    def _borrow(self, index: int) -> bool:
        """The plan of a model that has the node in common, which shows that the node can run."""
        node, tensors = self.graph.nodes[index], self.graph.tensors
        ends = (None if tensor == OMITTED else tensors[tensor] for tensor in (*node.inputs, *node.outputs))
        is_builtin = self._registrations[index] is REGISTERED.get(node.op)
        if not is_builtin or (plan := plan_in_use(self._runtime, node, ends)) is None:
            return False
        self._plans[index] = [Form(tensors[at].shape, tensors[at].dtype) for at in self.varying_inputs(index)], plan
        return True

    def _has_known_shape(self, tensor: int) -> bool:
        """Files leave a shape empty where only a run can tell it. The model's own inputs are what they say."""
        described = self.graph.tensors[tensor]
        if self.graph_index:  # An open size may change with each turn of a loop.
            return bool(described.shape) and -1 not in described.extras.get("shape_signature", ())
        return bool(described.shape) or tensor in self.graph.inputs

    def _find_sources(self, index: int) -> _Sources:
        """Nodes come in running order, so the constants that this one reads have been folded by now."""
        tensors = self.graph.nodes[index].inputs
        others = [(slot, t) for slot, t in enumerate(tensors) if t != OMITTED and t not in self.constants]
        sources = self._sources[index] = _Sources([self.constants.get(tensor) for tensor in tensors], others)
        return sources

    def _prepare(self, index: int, signature: _Signature) -> _Prepared:
        node, tensors = self.graph.nodes[index], self.graph.tensors
        inputs = tuple(
            None if given is None else self._as_given(tensor, *given)
            for tensor, given in zip(node.inputs, signature, strict=True)
        )
        outputs = tuple(tensors[tensor] for tensor in node.outputs)
        intermediates = tuple(tensors[tensor] for tensor in node.intermediates)
        context = OpContext(node, inputs, outputs, intermediates, self._runtime, self.graph_index, index)
        try:
            kernel = self._registrations[index].prepare(context)
            if isinstance(kernel, np.ufunc) and len(inputs) != kernel.nin:  # It would write into one more.
                raise OpError(f"it has {len(inputs)} inputs, not {kernel.nin}")
        except _OP_FAILURES as error:
            raise self._failure(index, error) from error
        expected = [
            (slot, *given) for slot, given in enumerate(signature) if given and node.inputs[slot] not in self.constants
        ]
        tunable = not self.folded[index] and self._registrations[index] is REGISTERED.get(node.op)
        only_output = outputs[0].dtype if len(outputs) == 1 else None
        prepared = self._prepared[index] = _Prepared(kernel, context, expected, only_output, tunable)
        return prepared

    def _as_given(self, index: int, shape: Shape, dtype: np.dtype[Any]) -> Tensor:
        tensor, data = self.graph.tensors[index], self.constants.get(index)
        if data is not None:
            shape, dtype = data.shape, data.dtype
        if tensor.data is data and tensor.shape == shape and tensor.dtype == dtype:
            return tensor
        source_axes = tensor.source_axes if len(shape) == len(tensor.shape) else None
        return replace(tensor, shape=shape, dtype=dtype, data=data, source_axes=source_axes)

    def _failure(self, index: int, error: Exception) -> RuyiError:
        node = self.graph.nodes[index]
        reason = "there is not enough memory for it" if isinstance(error, MemoryError) else str(error)
        cause = f"{node.op} '{node.name}' cannot run: {reason}"
        problem = Problem("error", cause, _HINT, self.model.path, node.line, None if self.graph_index else index)
        return RuyiError(cause, _HINT, self.model.path, node.line, [problem])


@cache
def _keep_freed_memory() -> None:
    """Otherwise glibc hands each run's tensors back to the system, and faulting them in again outlasts the run.

    It keeps twice the largest block that it has seen freed, up to 32 MiB. This one is never touched, so it is free.
    """
    np.empty(31 * 2**20, np.uint8)
    share_one_heap()


def _initial_value(tensor: Tensor) -> Array:
    # As in both runtimes, only int8 state starts at its zero point.
    start = tensor.quantization.zero_point if tensor.quantization and tensor.dtype == np.int8 else 0
    return np.full(tensor.shape, start).astype(tensor.dtype)
