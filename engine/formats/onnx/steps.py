"""A graph's nodes as plain records, in running order, with QOperator nodes spelt out in the QDQ form."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from ruyi.engine.formats.onnx.file import DAMAGED, STANDARD_DOMAINS, read_tensor, text
from ruyi.engine.graph import Array
from ruyi.engine.graph.validity import MAX_RANK, sparse_fault
from ruyi.engine.interpreter.store import Loader
from ruyi.engine.support.errors import RuyiError

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
MADE_UP = "\0"
"""Marks the names that the file does not have."""
FLOAT_GUARD = "/stays_float"
"""Ends the name of a node that Ruyi's writer puts before a float layer, and that only hands its input on."""

_MICROSOFT = "com.microsoft"
_ALSO_STANDARD = frozenset({QUANTIZE, DEQUANTIZE, "Gelu"})
_QLINEAR_UNARY = ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")


class _QOperator(NamedTuple):
    float_op: str
    operand_slots: Sequence[int]
    """Each operand is followed by its scale and zero point."""
    output_scale_slot: int
    bias_slot: int | None


_QOPERATORS = {
    "QLinearConv": _QOperator("Conv", (0, 3), 6, 8),
    "QLinearMatMul": _QOperator("MatMul", (0, 3), 6, None),
    f"{_MICROSOFT}.QLinearConv": _QOperator("Conv", (0, 3), 6, 8),
    f"{_MICROSOFT}.QLinearAdd": _QOperator("Add", (0, 3), 6, None),
    f"{_MICROSOFT}.QLinearMul": _QOperator("Mul", (0, 3), 6, None),
    f"{_MICROSOFT}.QGemm": _QOperator("Gemm", (0, 3), 7, 6),
    f"{_MICROSOFT}.QLinearWhere": _QOperator("Where", (1, 4), 7, None),
    f"{_MICROSOFT}.QLinearConcat": _QOperator("Concat", (), 0, None),
    **{f"{_MICROSOFT}.QLinear{op}": _QOperator(op, (0,), 3, None) for op in _QLINEAR_UNARY},
}


@dataclass(frozen=True, eq=False)
class SourceNode:
    op: str
    """With its domain in front, unless that is the standard one."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    node: onnx.NodeProto | None = None
    """What the file has in its place."""
    captured: tuple[str, ...] = ()
    """The names that its subgraphs read."""

    @property
    def source_op(self) -> str:
        return text(self.node.op_type) if self.node else self.op

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset({*self.inputs, *self.captured} - {""})

    def input(self, slot: int) -> str:
        return self.inputs[slot] if slot < len(self.inputs) else ""


def read_initializers(
    graph: onnx.GraphProto, path: Path, loaders: Mapping[str, Loader] | None = None
) -> dict[str, Array]:
    """`loaders` give those whose values are held elsewhere."""
    if fault := sparse_fault(sum(abs(math.prod(tensor.dims[:MAX_RANK])) for tensor in graph.sparse_initializer)):
        raise RuyiError(fault, DAMAGED, path)
    named = ((text(tensor.name), tensor) for tensor in graph.initializer)
    dense = {
        name: loaders[name]() if loaders and name in loaders else read_tensor(tensor, path) for name, tensor in named
    }
    return dense | {text(tensor.values.name): read_tensor(tensor, path) for tensor in graph.sparse_initializer}


def read_steps(graph: onnx.GraphProto, path: Path, types: dict[str, int]) -> list[SourceNode]:
    """`types` has the element types of the names in scope, as the file states them, and gains this graph's."""
    types |= {text(entry.name): entry.type.tensor_type.elem_type for entry in (*graph.input, *graph.value_info)}
    types |= {text(tensor.name): tensor.data_type for tensor in graph.initializer}
    steps = _without_guards([_step(node, path) for node in graph.node])
    steps = [_typed(step, types) for step in _in_running_order(steps, path)]
    return [part for step in steps for part in (_spelt_out(step) if step.op in _QOPERATORS else [step])]


def _typed(step: SourceNode, types: dict[str, int]) -> SourceNode:
    """Arrays forget a narrow type, so a step that takes its type from another value is told it."""
    if step.op == "CastLike" and types.get(step.input(1)):
        step = replace(step, op="Cast", inputs=step.inputs[:1], attrs={**step.attrs, "to": types[step.input(1)]})
    if step.op == QUANTIZE and types.get(step.input(2)):
        step = replace(step, attrs={**step.attrs, "output_dtype": types[step.input(2)]})
    if step.op.endswith(".GatherBlockQuantized"):
        step = replace(step, attrs={**step.attrs, "is_packed": types.get(step.input(0)) == onnx.TensorProto.UINT8})
    if step.op == "Log1p" and types.get(step.input(0)) == onnx.TensorProto.DOUBLE:
        step = replace(step, op="Log1p of doubles")  # Refused: in float32, those near -1 would give infinity.
    if step.op == "Constant" and step.node and step.node.attribute:
        types[step.outputs[0]] = step.node.attribute[0].t.data_type
    elif step.op in {"Cast", QUANTIZE} and isinstance(
        code := step.attrs.get("to", step.attrs.get("output_dtype")), int
    ):
        types[step.outputs[0]] = code
    elif step.op in {"Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"} and step.input(0) in types:
        types[step.outputs[0]] = types[step.input(0)]
    return step


def qdq_steps(node: onnx.NodeProto, path: Path) -> list[SourceNode]:
    """Just one, unless it is a QOperator node."""
    step = _step(node, path)
    return _spelt_out(step) if step.op in _QOPERATORS else [step]


def _without_guards(steps: list[SourceNode]) -> list[SourceNode]:
    guards = (step for step in steps if step.op == "Sum" and len(step.inputs) == 1 and step.name.endswith(FLOAT_GUARD))
    passed = {step.outputs[0]: step.inputs[0] for step in guards}
    if not passed:
        return steps
    kept = (step for step in steps if step.outputs[0] not in passed)
    return [replace(step, inputs=tuple(passed.get(name, name) for name in step.inputs)) for step in kept]


def _step(node: onnx.NodeProto, path: Path) -> SourceNode:
    op = text(node.op_type)
    if node.domain not in STANDARD_DOMAINS and not (node.domain == _MICROSOFT and op in _ALSO_STANDARD):
        op = f"{text(node.domain)}.{op}"
    if not any(node.output):
        raise RuyiError(f"{op} node '{text(node.name)}' has no output", DAMAGED, path)
    attrs = {text(attribute.name): _attribute(attribute, path) for attribute in node.attribute}
    inputs, outputs = tuple(map(text, node.input)), tuple(map(text, node.output))
    captured = tuple(dict.fromkeys(filter(None, captured_names(node)))) if attrs else ()
    return SourceNode(op, inputs, outputs, attrs, text(node.name), node, captured)


def _attribute(attribute: onnx.AttributeProto, path: Path) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, onnx.TensorProto | onnx.SparseTensorProto):
            return read_tensor(value, path)
        return text(value) if isinstance(value, bytes) else value

    try:
        value = onnx.helper.get_attribute_value(attribute)
    except ValueError:
        raise RuyiError(f"attribute '{text(attribute.name)}' has no value", DAMAGED, path) from None
    return tuple(map(plain, value)) if isinstance(value, list) else plain(value)


def captured_names(node: onnx.NodeProto) -> Iterator[str]:
    # Protobuf's own limit on nesting bounds this recursion.
    for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        local = {*(entry.name for entry in graph.input), *(entry.name for entry in graph.initializer)}
        local |= {name for inner in graph.node for name in inner.output}
        read = [name for inner in graph.node for name in (*inner.input, *captured_names(inner))]
        yield from (text(name) for name in (*read, *(entry.name for entry in graph.output)) if name not in local)


def _in_running_order(steps: list[SourceNode], path: Path) -> list[SourceNode]:
    """The file's own order wherever that is valid: some tools append nodes without sorting."""
    writers: dict[str, int] = {}
    for index, step in enumerate(steps):
        for name in filter(None, step.outputs):
            if writers.setdefault(name, index) != index:
                raise RuyiError(f"tensor '{name}' is written twice", DAMAGED, path)
    waits_for = [{writers[name] for name in step.reads if name in writers} for step in steps]
    followers: list[list[int]] = [[] for _ in steps]
    for index, earlier in enumerate(waits_for):
        for writer in earlier:
            followers[writer].append(index)
    ready, ordered = [index for index, earlier in enumerate(waits_for) if not earlier], []
    while ready:
        done = heapq.heappop(ready)
        ordered.append(steps[done])
        for index in followers[done]:
            waits_for[index].remove(done)
            if not waits_for[index]:
                heapq.heappush(ready, index)
    for step, earlier in zip(steps, waits_for, strict=True):
        if earlier:
            raise RuyiError(f"the graph has a cycle before '{step.outputs[0]}'", DAMAGED, path)
    return ordered


def _spelt_out(step: SourceNode) -> list[SourceNode]:
    """Dequantize each operand, do the float op, quantize the result."""
    if step.attrs.get("channels_last"):
        return [step]
    op, slots, output_slot, bias_slot = _QOPERATORS[step.op]
    stem = step.outputs[0] + MADE_UP
    weight_axis = 0 if op == "Conv" or step.attrs.get("transB") else -1
    parts = [
        SourceNode(DEQUANTIZE, step.inputs[slot : slot + 3], (f"{stem}{slot}",), {"axis": weight_axis})
        for slot in slots or range(2, len(step.inputs), 3)
    ]
    operands = [*step.inputs[: slots[0] if slots else 0], *(part.outputs[0] for part in parts)]
    attrs = dict(step.attrs)
    if bias_slot is not None and step.input(bias_slot):
        scale = onnx.helper.make_node("Mul", ["a", "b"], ["scale"])
        parts.append(SourceNode("Mul", (step.input(1), step.input(4)), (f"{stem}scale",), node=scale))
        parts.append(SourceNode(DEQUANTIZE, (step.input(bias_slot), f"{stem}scale"), (f"{stem}bias",), {"axis": -1}))
        operands.append(f"{stem}bias")
        attrs["beta"] = attrs.get("alpha", 1.0)
    if not step.input(output_slot):
        return [*parts, replace(step, op=op, inputs=tuple(operands), attrs=attrs)]
    main = replace(step, op=op, inputs=tuple(operands), outputs=(stem,), attrs=attrs)
    return [*parts, main, SourceNode(QUANTIZE, (stem, *step.inputs[output_slot : output_slot + 2]), step.outputs)]
