"""One op in place of a GELU that the exporter spelled out. TFLite has no Erf, and each step would round."""

from dataclasses import replace

from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.spellings import Spelling, spellings_in
from ruyi.engine.mapper.rewriter import Keep, Rewriter

_SAME_CURVE = 1e-4


def join_gelus(model: Model, keep: Keep, *, approximate: bool) -> Model:
    """Without `approximate`, one that is spelled with tanh stays so."""
    ops = {"GELU", "APPROXIMATE_GELU"} if approximate else {"GELU"}
    graph, out = model.graph, Rewriter(model, keep)
    found = {each.main: each for each in spellings_in(graph) if each.op in ops and _can_join(graph, each, out, keep)}
    if not found:
        return model
    for index, node in enumerate(out):
        out.emit(_joined(graph, found[index], node) if index in found else node)
    return out.finish()


def _can_join(graph: Graph, spelling: Spelling, out: Rewriter, keep: Keep) -> bool:
    if spelling.error > _SAME_CURVE:
        return False
    nodes = [graph.nodes[index] for index in sorted(spelling.nodes)]
    tensors = [graph.tensors[tensor] for node in nodes for tensor in (*graph.activation_inputs(node), *node.outputs)]
    steps = (graph.tensors[node.outputs[0]].name for node in nodes[:-1])
    is_float = all(tensor.dtype == "float32" and tensor.shape == tensors[0].shape for tensor in tensors)
    return is_float and not any(map(out.is_kept, nodes)) and keep.tensors.isdisjoint(steps)


def _joined(graph: Graph, spelling: Spelling, last: Node) -> Node:
    assert spelling.source is not None
    nodes = (graph.nodes[index] for index in sorted(spelling.nodes))
    sources = tuple(dict.fromkeys(name for node in nodes for name in node.sources or (node.name,)))
    attrs = {"approximate": spelling.op == "APPROXIMATE_GELU"}
    source_op = "Gelu" if last.source_op else ""
    return replace(last, op="GELU", inputs=(spelling.source,), attrs=attrs, sources=sources, source_op=source_op)
