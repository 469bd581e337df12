"""Putting the ops of each STABLEHLO_COMPOSITE in its place, so that they can be quantized."""

from dataclasses import replace

from ruyi.engine.graph import OMITTED, Graph, Model, Node
from ruyi.engine.interpreter.calls import called_graphs
from ruyi.engine.mapper.rewriter import Rewriter

_COMPOSITE = "STABLEHLO_COMPOSITE"
_DEEPEST = 8


def inline_decompositions(model: Model) -> Model:
    """The ops keep the composite's name. Decompositions that nothing calls any more are dropped."""
    if not any(node.op == _COMPOSITE for node in model.graph.nodes):
        return model
    graph = Rewriter(model)
    for node in graph:
        _emit(graph, model, node, 0)
    model = graph.finish()
    entries = (signature.graph for signature in model.extras.get("signatures", ()))
    if not any(entries) and not any(called_graphs(model, node) for node in model.graph.nodes):
        return replace(model, graphs=model.graphs[:1])
    return model


def _emit(graph: Rewriter, model: Model, node: Node, depth: int) -> None:
    called = called_graphs(model, node).get("decomposition")
    if called is None or depth == _DEEPEST or not _fits(inner := model.graphs[called], node):
        graph.emit(node)
        return
    places = {OMITTED: OMITTED} | dict(zip(inner.inputs + inner.outputs, node.inputs + node.outputs, strict=True))
    for index, tensor in enumerate(inner.tensors):
        if index not in places:
            places[index] = graph.add(replace(tensor, name=f"{node.name}/{tensor.name}", internal=tensor.data is None))
    for part in inner.nodes:
        _emit(graph, model, replace(part.renumbered(places), name=node.name, sources=node.sources), depth + 1)


def _fits(inner: Graph, node: Node) -> bool:
    """Each output must be some op's own, and none of its tensors may be state that two callers share."""
    counts = (len(inner.inputs), len(set(inner.outputs) & inner.producers.keys()), len(inner.outputs))
    shared = any(tensor.is_variable for tensor in inner.tensors)
    return counts == (len(node.inputs), len(node.outputs), len(node.outputs)) and not shared
