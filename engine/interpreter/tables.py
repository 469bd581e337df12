"""A function of bytes that a file spells out in float, as one look-up: dequantize, the function, quantize."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.interpreter.program import Program
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.ops.tuned.elementwise import UNARY, by_table, every_code
from ruyi.engine.ops.tuned.formats import is_affine, is_float

NODES = 3


class Table(NamedTuple):
    plan: Plan
    source: int
    output: int
    skipped: Mapping[int, Array]
    """For each float tensor on the way, its value for each pattern of the source's bits."""


class _Origin(NamedTuple):
    parts: Sequence[object]
    columns: Sequence[Array]


_IN_USE: WeakValueDictionary[Hashable, Plan] = WeakValueDictionary()


def table_at(program: Program, nodes: Sequence[int], forms: Mapping[int, Form]) -> Table | None:
    """For the first of these nodes. Their kernels fill it, so it gives what stepping through them gives."""
    graph = program.graph
    if len(nodes) < NODES or graph.nodes[nodes[0]].op != "DEQUANTIZE":
        return None
    first, middle, last = (graph.nodes[index] for index in nodes[:NODES])
    if (
        middle.op not in UNARY
        or last.op != "QUANTIZE"
        or (first.outputs, middle.outputs) != (middle.inputs, last.inputs)
    ):
        return None
    skipped, form = (*first.outputs, *middle.outputs), forms.get(first.inputs[0])
    if form is None or form.dtype.itemsize > 1 or not form.nbytes:
        return None
    source, *inner, output = (graph.tensors[tensor] for tensor in (first.inputs[0], *skipped, last.outputs[0]))
    if not (is_affine(source, output) and is_float(*inner)) or form.dtype != source.dtype:
        return None
    if any(len(graph.consumers[tensor]) > 1 or tensor in graph.outputs for tensor in skipped):
        return None
    if (nodes[0], form) not in program.tables:
        program.tables[nodes[0], form] = _shared_plan(program, nodes[:NODES], form)
    if (plan := program.tables[nodes[0], form]) is None:
        return None
    return Table(plan, first.inputs[0], last.outputs[0], dict(zip(skipped, plan.made_from.columns, strict=False)))


def looked_up(column: Array, source: Array) -> Array:
    return np.asarray(column[source.view(np.uint8)])


def _shared_plan(program: Program, nodes: Sequence[int], form: Form) -> Plan | None:
    """Models that have the nodes in common share it, as they do those nodes' own plans."""
    graph = program.graph
    steps = [graph.nodes[index] for index in nodes]
    parts = [*steps, *(graph.tensors[tensor] for step in steps for tensor in (*step.inputs, *step.outputs))]
    key = program.arithmetic, form, *map(id, parts)
    if (plan := _IN_USE.get(key)) is None and (columns := _columns(program, nodes, form.dtype)):
        plan = _IN_USE[key] = by_table(form, columns[-1])
        plan.made_from = _Origin(parts, columns)
    return plan


def _columns(program: Program, nodes: Sequence[int], dtype: np.dtype[Any]) -> list[Array]:
    """A conversion's plain kernel gives the very values of its tuned one, and needs no planning."""
    dequantize, quantize = (program.plain_kernel(index) for index in (nodes[0], nodes[2]))
    if dequantize is None or quantize is None:
        return []
    with np.errstate(all="ignore"):
        real = np.asarray(dequantize(every_code(dtype)))
        if (plan := program.plan(nodes[1], [Form(real.shape, real.dtype)])) is None:
            return []
        return [real, values := plan(real), np.asarray(quantize(values))]
