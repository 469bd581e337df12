"""Breaches of ONNX's own rules. Ruyi reads what such a file means, but onnxruntime refuses to load it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx.defs import OpSchema

from ruyi.engine.formats.onnx.file import STANDARD_DOMAINS, text
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase

_TYPE_NAMES = {code: name.lower() for name, code in onnx.TensorProto.DataType.items() if code}


class _Rules(NamedTuple):
    """Of an op at one opset. Each end has its type's variable, or None where a list may mix types."""

    attributes: frozenset[str]
    required: frozenset[str]
    counts: range
    inputs: tuple[str | None, ...]
    outputs: tuple[str | None, ...]


def nonconformities(graph: onnx.GraphProto, opset: int, path: Path) -> Iterator[Problem]:
    """The first in the main graph. ONNX's checker would also refuse onnxruntime's own ops, and harmless shapes."""
    if fault := next(_faults(graph, opset), None):
        message = phrase("onnxruntime will not load the file, since {0}", fault[0])
        yield Problem("warning", message, fault[1], path, cause="invalid-onnx")


def _faults(graph: onnx.GraphProto, opset: int) -> Iterator[tuple[str, str]]:
    other_opset = phrase("Convert the float model to the opset that it needs, with onnx.version_converter.")
    types = _Types()
    yield from types.declare((one.name, one.data_type) for one in graph.initializer)
    # A description counts for nothing beside any other.
    counts = Counter(one.name for one in chain(graph.initializer, graph.input, graph.value_info, graph.output))
    ends = (*graph.input, *(one for one in graph.value_info if counts[one.name] == 1), *graph.output)
    yield from types.declare((one.name, one.type.tensor_type.elem_type) for one in ends)
    for node in graph.node:
        if node.domain not in STANDARD_DOMAINS or (rules := _rules(text(node.op_type), opset)) is None:
            continue
        op, given = node.op_type, {text(one.name) for one in node.attribute}
        for name in sorted(name for name in given - rules.attributes if not name.startswith("__")):
            yield phrase("{0} has no attribute '{1}' at opset {2}", op, name, opset), other_opset
        for name in sorted(rules.required - given):
            yield phrase("{0} needs the attribute '{1}' at opset {2}", op, name, opset), other_opset
        if len(node.input) not in rules.counts:
            yield phrase("{0} does not take {1} inputs at opset {2}", op, len(node.input), opset), other_opset
        yield from types.follow(node, rules)


class _Types:
    """Of the tensors, as far as the file declares them or an op hands them on."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._hint = phrase("Convert it again. For float16, onnxruntime.transformers.float16 keeps the types in step.")

    def declare(self, found: Iterable[tuple[str, int]]) -> Iterator[tuple[str, str]]:
        for name, code in found:
            if name and code in _TYPE_NAMES and (known := self._known.setdefault(name, code)) != code:
                names = _TYPE_NAMES[known], _TYPE_NAMES[code]
                yield phrase("'{0}' is both {1} and {2}", text(name), *names), self._hint

    def follow(self, node: onnx.NodeProto, rules: _Rules) -> Iterator[tuple[str, str]]:
        bound: dict[str | None, int] = {}
        for name, variable in _with_variables(node.input, rules.inputs):
            if (code := self._known.get(name)) and (first := bound.setdefault(variable, code)) != code:
                names = _TYPE_NAMES[first], _TYPE_NAMES[code]
                yield phrase("the {0} that reads '{1}' mixes {2} and {3}", node.op_type, text(name), *names), self._hint
        results = [(name, bound.get(variable, 0)) for name, variable in _with_variables(node.output, rules.outputs)]
        for one in node.attribute if node.op_type in {"Cast", "Constant"} else ():
            results += [(name, {"to": one.i, "value": one.t.data_type}.get(one.name, 0)) for name in node.output]
        yield from self.declare(results)


def _with_variables(names: Iterable[str], variables: tuple[str | None, ...]) -> Iterator[tuple[str, str]]:
    for place, name in enumerate(names) if variables else ():
        if variable := variables[min(place, len(variables) - 1)]:
            yield name, variable


@lru_cache(maxsize=1024)
def _rules(op: str, opset: int) -> _Rules | None:
    """None for an op that a runtime may have added."""
    if not onnx.defs.has(op, opset) or (schema := onnx.defs.get_schema(op, opset)).deprecated:
        return None

    def variables(ends: Iterable[OpSchema.FormalParameter]) -> tuple[str | None, ...]:
        return tuple(end.type_str if end.is_homogeneous else None for end in ends)

    required = frozenset(name for name, one in schema.attributes.items() if one.required)
    counts = range(schema.min_input, schema.max_input + 1)
    return _Rules(frozenset(schema.attributes), required, counts, variables(schema.inputs), variables(schema.outputs))
