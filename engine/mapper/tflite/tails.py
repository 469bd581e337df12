"""Cutting a detector before a last stage that TFLite lacks."""

from dataclasses import replace

from ruyi.engine.graph import OMITTED, Model
from ruyi.engine.mapper.rewriter import Rewriter
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.phrases import phrase


def tail_nodes(model: Model, target: Target) -> set[int]:
    """The nodes that the model is cut before, and all that depend on them."""
    nodes: set[int] = set()
    lost: set[int] = set()
    for index, node in enumerate(model.graph.nodes):
        if node.op in target.settings["cut_before"] or not lost.isdisjoint(node.inputs):
            nodes.add(index)
            lost.update(node.outputs)
    return nodes


def tail_warnings(model: Model, target: Target) -> list[Problem]:
    graph, tail = model.graph, tail_nodes(model, target)
    if not tail:
        return []
    first = graph.nodes[min(tail)]
    results = ", ".join(f"'{graph.tensors[tensor].name}'" for tensor in _outputs(model, tail))
    message = phrase("TFLite has no {0}, so the model is cut before '{1}'", first.source_op or first.op, first.name)
    hint = phrase("The outputs are now {0}; the application has to do the rest.", results)
    return [Problem("warning", message, hint, model.path, first.line, min(tail), "unsupported-op")]


def cut_tails(model: Model, target: Target) -> tuple[Model, list[Problem]]:
    tail = tail_nodes(model, target)
    if not tail:
        return model, []
    graph = Rewriter(model)
    for index, node in enumerate(graph):
        if index not in tail:
            graph.emit(node)
    graph.outputs[:] = _outputs(model, tail)
    for tensor in graph.outputs:
        graph.tensors[tensor] = replace(graph.tensors[tensor], internal=False)
    return graph.finish(), tail_warnings(model, target)


def _outputs(model: Model, tail: set[int]) -> list[int]:
    """The old outputs that remain, and what the tail read from the rest of the model."""
    graph = model.graph
    wanted = (*graph.outputs, *(tensor for index in sorted(tail) for tensor in graph.nodes[index].inputs))
    computed = (tensor for tensor in wanted if tensor != OMITTED and tensor in graph.producers)
    return list(dict.fromkeys(tensor for tensor in computed if graph.producers[tensor] not in tail))
