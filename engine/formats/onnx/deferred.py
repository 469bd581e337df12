"""Nodes that wait for a run: control flow, and whatever has a shape that depends on values.

Once its inputs are known such a node is translated as any other is, into a model of its own, and that model is run.
"""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from ruyi.engine.formats.onnx import folding
from ruyi.engine.formats.onnx.context import TRANSLATIONS, NodeContext, RunTimeValueError
from ruyi.engine.formats.onnx.control_flow import CONTROL_FLOW, Body, Inputs
from ruyi.engine.formats.onnx.inference import SMALL
from ruyi.engine.formats.onnx.steps import SourceNode
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import (
    LAYER_FAILURES,
    Emitter,
    Operand,
    Origin,
    UnsupportedError,
    Value,
    plain_order,
    require,
    require_support,
)
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter.interpreter import Interpreter, drop_tensors
from ruyi.engine.ops.builtin.control_flow import MAX_SUBGRAPH_RUNS
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS, Computation
from ruyi.engine.ops.context import OpError
from ruyi.engine.support.errors import RuyiError

_FOLDED = frozenset({"Constant", "Identity", "Shape", "Size"})
_MOST_KEPT = 4
"""Translations of one node."""


def can_defer(op: str) -> bool:
    return any(op in known for known in (TRANSLATIONS, ONNX_OPS, CONTROL_FLOW, _FOLDED))


@dataclass(frozen=True)
class Deferred:
    """What a DEFERRED op runs. It takes the node's inputs, and then what its subgraphs capture."""

    source_op: str
    opset: int
    step: SourceNode = field(repr=False, compare=False)
    bodies: Mapping[SourceNode, Mapping[str, Body]] = field(repr=False, compare=False)

    @classmethod
    def of(cls, step: SourceNode, opset: int, path: Path, types: Mapping[str, int]) -> "Deferred":
        """Raises UnsupportedError for what no run could do."""
        bodies, waiting = {}, [step]
        while waiting:
            inner = waiting.pop()
            require_support(can_defer(inner.op), f"op {inner.op} inside it")
            require_support(inner.op != "Scan" or opset > 8, "the form of opset 8")
            graphs = {name: graph for name, graph in inner.attrs.items() if isinstance(graph, onnx.GraphProto)}
            bodies[inner] = {name: Body.read(graph, path, types) for name, graph in graphs.items()}
            waiting += [part for body in bodies[inner].values() for part in body.steps]
        return cls(step.source_op, opset, step, bodies)

    def prepare(self, profile: str) -> Computation:
        return _Evaluator(self, profile).run


@dataclass(frozen=True)
class _Translation:
    interpreter: Interpreter | None
    """None where the node goes to its ONNX op."""
    fixed: Sequence[Array | None]
    """Large constants are told apart by identity, so they must outlive it."""


class _Evaluator:
    def __init__(self, deferred: Deferred, profile: str) -> None:
        self._deferred, self._profile = deferred, profile
        self._fixed: dict[SourceNode, set[int]] = {}
        """The slots whose values a node's translation depends on."""
        self._translations: dict[SourceNode, dict[Hashable, _Translation]] = {}
        self._calls_left: Iterator[int] = iter(())

    def run(self, arrays: Inputs) -> list[Array]:
        step = self._deferred.step
        self._calls_left = iter(range(MAX_SUBGRAPH_RUNS, 0, -1))
        scope = {name: x for name, x in zip(step.inputs + step.captured, arrays, strict=True) if x is not None}
        return self._step(step, scope)

    def _call(self, outer: Mapping[str, Array], body: Body, inputs: Sequence[Array]) -> list[Array]:
        require(next(self._calls_left, 0), f"it has not ended after running subgraphs {MAX_SUBGRAPH_RUNS:,} times")
        own = {**body.constants, **dict(zip(body.inputs, inputs, strict=True))}
        scope = ChainMap(own, outer)  # type: ignore[arg-type]
        for step in body.steps:
            own.update(zip(step.outputs, self._step(step, scope), strict=False))
        return [scope[name] for name in body.outputs]

    def _step(self, step: SourceNode, scope: Mapping[str, Array]) -> list[Array]:
        try:
            inputs = [scope[name] if name else None for name in step.inputs]
            if step.op in CONTROL_FLOW:
                return CONTROL_FLOW[step.op](step, inputs, self._deferred.bodies[step], partial(self._call, scope))
            if step.op in _FOLDED:
                return folding.fold(step, inputs, self._deferred.opset) or []
            return self._computed(step, inputs)
        except (*LAYER_FAILURES, RuyiError) as error:
            reason = error.cause if isinstance(error, RuyiError) else str(error)
            reason = f"it is not supported with {reason}" if isinstance(error, UnsupportedError) else reason
            inner = "" if step is self._deferred.step else f"in its {step.source_op} node '{step.outputs[0]}', "
            raise OpError(inner + reason) from None

    def _computed(self, step: SourceNode, inputs: Inputs) -> list[Array]:
        fixed, kept = self._fixed.setdefault(step, set()), self._translations.setdefault(step, {})
        while (key := tuple(_key(x, slot in fixed) for slot, x in enumerate(inputs))) not in kept:
            if len(kept) >= _MOST_KEPT:
                kept.clear()
            try:
                kept[key] = _Translation(self._translated(step, inputs, fixed), [inputs[slot] for slot in fixed])
            except RunTimeValueError as error:
                fixed.add(error.slot)
        interpreter = kept[key].interpreter
        if interpreter is None:
            return folding.computed(step, inputs, self._deferred.opset)
        if not any(tensor.size for tensor in interpreter.model.outputs):
            return [np.zeros(tensor.shape, tensor.dtype) for tensor in interpreter.model.outputs]
        trace = interpreter.run([np.asarray(x) for slot, x in enumerate(inputs) if x is not None and slot not in fixed])
        drop_tensors(interpreter)
        return [blob.raw for blob in trace.outputs]

    def _translated(self, step: SourceNode, inputs: Inputs, fixed: set[int]) -> Interpreter | None:
        if step.op not in TRANSLATIONS:
            return None
        out = Emitter()
        operands: list[Operand | None] = [
            x if x is None or slot in fixed else out.source(f"input {slot}", x.shape, plain_order(x.ndim), x.dtype)
            for slot, x in enumerate(inputs)
        ]
        out.begin(Origin(step.name or step.outputs[0], step.source_op))
        wanted = max(slot for slot, name in enumerate(step.outputs) if name) + 1
        try:
            made = TRANSLATIONS[step.op](NodeContext(out, step, operands, self._deferred.opset, wanted))
            results = [made] if isinstance(made, Value) else list(made)
            require_support(len(results) >= wanted, f"its output {wanted - 1}")
        except UnsupportedError as error:
            if isinstance(error, RunTimeValueError) or step.op not in ONNX_OPS:
                raise
            return None
        ends = [out.publish(layout.as_in_source(out, x), f"output {slot}").tensor for slot, x in enumerate(results)]
        return Interpreter(Model((out.build(ends),), "onnx"), self._profile)


def _key(x: Array | None, by_value: bool) -> Hashable:
    if x is None:
        return None
    if by_value:
        return x.shape, x.dtype, x.tobytes() if x.size <= SMALL else id(x)
    return x.shape, x.dtype
