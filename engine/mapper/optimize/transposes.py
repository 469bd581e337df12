"""Shortening runs of transposes and reshapes, which changes of layout leave behind."""

from dataclasses import replace

import numpy as np

from ruyi.engine.graph import Model, Node
from ruyi.engine.graph.traits import RESHAPING
from ruyi.engine.mapper.rewriter import NOTHING, Keep, Rewriter, joined_sources, rewrite

_POINTWISE = frozenset(
    {"ABS", "ELU", "EXP", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "NEG", "RELU", "RELU6", "RELU_N1_TO_1", "TANH"}
)


def merge_transposes(model: Model, keep: Keep = NOTHING) -> Model:
    """Pairs that cancel are left as reshapes that change nothing, for `drop_no_ops`."""
    return rewrite(model, keep, _transpose, _reshape, _into_weights)


def _order(graph: Rewriter, node: Node | None) -> list[int] | None:
    order = graph.value(node.inputs[1]) if node and node.op == "TRANSPOSE" and not graph.is_kept(node) else None
    return None if order is None else [axis % order.size for axis in order.tolist()]


def _transpose(graph: Rewriter, node: Node) -> bool:
    order = _order(graph, node)
    if order is None:
        return False
    source = node.inputs[0]
    before = graph.producer(source)
    if before and (earlier := _order(graph, before)):
        order = [earlier[axis] for axis in order]
        node = _skipping(graph, before, node)
    elif (between := graph.sole_producer(source)) and between.op in _POINTWISE:
        before = graph.sole_producer(between.inputs[0])
        if before and (earlier := _order(graph, before)) and [earlier[axis] for axis in order] == sorted(order):
            graph.merge(between, node, inputs=before.inputs[:1])
            return True
    shape = graph.tensors[node.inputs[0]].shape
    if len(shape) != len(order):
        return False
    moved = [axis for axis in order if shape[axis] != 1]
    if moved == sorted(moved):
        node = _as_reshape(graph, node)
        if _reshape(graph, node):
            return True
    elif node.inputs[0] != source:
        node = replace(node, inputs=(node.inputs[0], graph.indices(node, "order", order)))
    graph.emit(node)
    return True


def _reshape(graph: Rewriter, node: Node) -> bool:
    before = graph.producer(node.inputs[0]) if node.op in RESHAPING else None
    if before is None or before.op not in RESHAPING or graph.is_kept(before):
        return False
    if not graph.tensors[node.outputs[0]].shape or any(graph.value(tensor) is None for tensor in node.inputs[1:]):
        return False
    graph.emit(_as_reshape(graph, _skipping(graph, before, node)))
    return True


def _into_weights(graph: Rewriter, node: Node) -> bool:
    """A fully connected layer can take its input in any order, as when it follows a channels-first flattening."""
    flatten = graph.sole_producer(node.inputs[0]) if node.op == "FULLY_CONNECTED" else None
    transpose = graph.sole_producer(flatten.inputs[0]) if flatten and flatten.op == "RESHAPE" else None
    order = _order(graph, transpose)
    if flatten is None or transpose is None or not order or order[0] != 0:
        return False
    weights, turned = graph.value(node.inputs[1]), graph.tensors[transpose.outputs[0]].shape
    if weights is None or weights.ndim != 2 or weights.shape[1] != np.prod(turned[1:]):
        return False
    reordered = weights.reshape(-1, *turned[1:]).transpose(np.argsort(order)).reshape(weights.shape)
    graph.change(flatten, inputs=(transpose.inputs[0], *flatten.inputs[1:]))
    graph.disown(node.inputs[0])
    inputs = (node.inputs[0], graph.constant(f"{node.name}/weights", reordered), *node.inputs[2:])
    graph.emit(replace(node, inputs=inputs))
    return True


def _skipping(graph: Rewriter, before: Node, node: Node) -> Node:
    sources = joined_sources(before, node) if graph.sole_producer(node.inputs[0]) else node.sources
    graph.read_instead(node.inputs[0], before.inputs[0])
    return replace(node, inputs=(before.inputs[0], *node.inputs[1:]), sources=sources)


def _as_reshape(graph: Rewriter, node: Node) -> Node:
    shape = graph.indices(node, "shape", graph.tensors[node.outputs[0]].shape)
    return replace(node, op="RESHAPE", inputs=(node.inputs[0], shape), attrs={}, version=1)
