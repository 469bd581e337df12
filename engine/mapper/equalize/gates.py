"""Letting gains past an activation that would stop them, at the price of one multiplication that takes them back.

A SiLU is x times sigmoid(x). Only the sigmoid needs the true x, so the gains go on to the next layer, all in 8 bits.
An activation that is computed in float gets the true x altogether, and the gains serve its input alone.
"""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.curves import FUNCTIONS
from ruyi.engine.graph.gains import SMOOTHED
from ruyi.engine.graph.traits import DOT_PRODUCTS
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.tflite import Plan

_GATE = f"/gate{SMOOTHED}"
_ACTIVATING = FUNCTIONS.keys() | {"ABS", "ELU"}  # A softplus begins with ABS.


def is_gate(node: Node) -> bool:
    return node.name.endswith(_GATE)


def with_gates(model: Model, plan: Plan) -> Model:
    """Each gate multiplies by one. Equalizing gives it its factors, or drops it."""
    graph, out = model.graph, Rewriter(model)
    layers = (node for node in graph.nodes if node.op in DOT_PRODUCTS)
    stopping = {node.outputs[0]: _stopping(graph, plan, node.outputs[0]) for node in layers}
    gates: dict[int, int] = {}
    for index, node in enumerate(out):
        for tensor in node.inputs:
            if index in stopping.get(tensor, ()):
                if tensor not in gates:
                    gates[tensor] = emit_factors(out, tensor, np.ones(graph.tensors[tensor].shape[-1]), _GATE)
                node = replace(node, inputs=tuple(gates[tensor] if one == tensor else one for one in node.inputs))
        out.emit(node)
    return out.finish() if gates else model


def emit_factors(out: Rewriter, tensor: int, factors: Array, suffix: str = SMOOTHED) -> int:
    """The tensor times one factor for each channel."""
    source = out.tensors[tensor]
    name = f"{source.name}{suffix}"
    result = out.add(replace(source, name=name, origin=None, aliases=(), internal=True))
    constant = out.constant(f"{name}/factors", factors.astype(np.float32))
    out.emit(Node("MUL", (tensor, constant), (result,), name=name, source_op="Mul"))
    return result


def _stopping(graph: Graph, plan: Plan, tensor: int) -> set[int]:
    """The readers that a gate would serve."""
    if graph.tensors[tensor].internal or tensor in graph.outputs or plan.written_in(graph, tensor) != "int8":
        return set()
    readers = {index: graph.nodes[index] for index in graph.consumers[tensor]}
    sigmoids = {index for index, node in readers.items() if node.op == "LOGISTIC"}
    gating = {graph.nodes[index].outputs[0] for index in sigmoids}
    if any(node.op == "MUL" and not gating.isdisjoint(node.inputs) for node in readers.values()):
        return sigmoids
    in_float = all(node.op in _ACTIVATING and plan.precision_of(graph, node) == "float" for node in readers.values())
    return set(readers) if in_float and not sigmoids else set()
