"""One op in place of a GELU that the exporter spelled out. TFLite has no Erf, and each step would round."""

from dataclasses import replace

from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.spellings import Spelling, spellings_in
from ruyi.engine.mapper.rewriter import Rewriter

_SAME_CURVE = 1e-4


def gelus_in(model: Model, *, approximate: bool = False) -> list[Spelling]:
    """Those that TFLite's op computes. Only with `approximate` are those counted that are spelled with tanh."""
    graph, ops = model.graph, {"GELU", "APPROXIMATE_GELU"} if approximate else {"GELU"}

    def is_plain_float(spelling: Spelling) -> bool:
        nodes = [graph.nodes[index] for index in spelling.nodes]
        tensors = [graph.tensors[at] for node in nodes for at in (*graph.activation_inputs(node), *node.outputs)]
        return all(tensor.dtype == "float32" and tensor.shape == tensors[0].shape for tensor in tensors)

    return [
        each for each in spellings_in(graph) if each.op in ops and each.error < _SAME_CURVE and is_plain_float(each)
    ]


def join_gelus(model: Model, *, approximate: bool) -> Model:
    found = {each.main: each for each in gelus_in(model, approximate=approximate)}
    if not found:
        return model
    out = Rewriter(model)
    for index, node in enumerate(out):
        out.emit(_joined(model.graph, found[index], node) if index in found else node)
    return out.finish()


def _joined(graph: Graph, spelling: Spelling, last: Node) -> Node:
    assert spelling.source is not None
    nodes = (graph.nodes[index] for index in sorted(spelling.nodes))
    sources = tuple(dict.fromkeys(name for node in nodes for name in node.sources or (node.name,)))
    attrs = {"approximate": spelling.op == "APPROXIMATE_GELU"}
    source_op = "Gelu" if last.source_op else ""
    return replace(last, op="GELU", inputs=(spelling.source,), attrs=attrs, sources=sources, source_op=source_op)
