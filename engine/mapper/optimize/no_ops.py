"""Dropping nodes whose result is their input."""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Model, Node, Tensor
from ruyi.engine.mapper.optimize.activations import has_activation
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter, rewrite

_IDLE_WHEN_SHAPE_STAYS = frozenset(
    {
        "BROADCAST_TO", "CAST", "EXPAND_DIMS", "MEAN", "MIRROR_PAD", "PAD", "PADV2", "REDUCE_MAX", "REDUCE_MIN",
        "RESHAPE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SLICE", "SPLIT_V", "SQUEEZE", "SUM", "TILE",
    }
)  # fmt: skip
_NEUTRAL = {"ADD": 0, "SUB": 0, "MUL": 1, "DIV": 1, "POW": 1}
_COMMUTATIVE = frozenset({"ADD", "MUL"})


def drop_no_ops(model: Model, keep: Keep = NOTHING) -> Model:
    return rewrite(model, keep, _drop)


def without_half_rounding(model: Model) -> Model:
    """A half-precision model is mapped as the float32 model that it was made from. Nodes keep their indices."""
    graph = model.graph
    tensors, nodes = list(graph.tensors), list(graph.nodes)
    for index, node in enumerate(graph.nodes):
        if node.op == "NARROW" and node.attrs["to"] in {"float16", "bfloat16"}:
            result = graph.tensors[node.outputs[0]]
            shape = np.array(result.shape, np.int32)
            nodes[index] = replace(node, op="RESHAPE", inputs=(node.inputs[0], len(tensors)), attrs={})
            tensors.append(Tensor(f"{result.name}/shape", shape.shape, shape.dtype, data=shape, internal=True))
    if len(tensors) == len(graph.tensors):
        return model
    return model.with_graph(replace(graph, tensors=tuple(tensors), nodes=tuple(nodes)))


def _drop(graph: Rewriter, node: Node) -> bool:
    source = None if has_activation(node) or len(node.outputs) != 1 else _passed_on(graph, node)
    if source is None:
        return False
    given, result = graph.tensors[source], graph.tensors[node.outputs[0]]
    same = bool(given.shape) and (given.shape, given.dtype) == (result.shape, result.dtype)
    return same and not given.is_variable and graph.bypass(node, source)


def _passed_on(graph: Rewriter, node: Node) -> int | None:
    """The input that the node leaves as it is, provided that its shape and type stay."""
    first = node.inputs[0]
    if node.op in _NEUTRAL:
        for source, other in (node.inputs, node.inputs[::-1]) if node.op in _COMMUTATIVE else (node.inputs,):
            if (value := graph.value(other)) is not None and (value == _NEUTRAL[node.op]).all():
                return source
        return None
    if node.op == "TRANSPOSE":
        order = graph.value(node.inputs[1])
        return first if order is not None and np.array_equal(order, np.arange(order.size)) else None
    if node.op == "STRIDED_SLICE":
        strides = graph.value(node.inputs[3])
        return first if strides is not None and (strides == 1).all() else None
    if node.op in {"AVERAGE_POOL_2D", "MAX_POOL_2D"}:
        idle = all(node.attrs.get(name, 1) == 1 for name in ("filter_height", "filter_width", "stride_h", "stride_w"))
        return first if idle else None
    if node.op in {"CONCATENATION", "ADD_N"}:
        return first if len(node.inputs) == 1 else None
    return first if node.op in _IDLE_WHEN_SHAPE_STAYS else None
