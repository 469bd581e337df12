"""One op in place of an activation that the exporter spelled out. Each step would round, and TFLite has no Erf."""

from dataclasses import replace

from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.spellings import Spelling, spellings_in
from ruyi.engine.mapper.rewriter import Rewriter

_SAME_CURVE = 1e-4
_MOST_GAIN = 64
"""From a hard swish's input to its output, in steps. The runtimes refuse 128."""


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
    return _with_joined(model, gelus_in(model, approximate=approximate))


def hard_swish_results(model: Model) -> frozenset[str]:
    """If optimizing keeps these tensors, it folds no sixth away, and the spellings can still be joined afterwards."""
    graph = model.graph
    ends = (graph.nodes[each.main].outputs[0] for each in spellings_in(graph) if each.op == "HARD_SWISH")
    return frozenset(graph.tensors[tensor].name for tensor in ends)


def join_hard_swishes(model: Model) -> Model:
    """In a quantized model, where they are all in 8 bits: TFLite's op has no wider form."""
    graph = model.graph

    def fits(spelling: Spelling) -> bool:
        assert spelling.source is not None
        tensors = [
            graph.tensors[at] for at in (spelling.source, *(graph.nodes[i].outputs[0] for i in sorted(spelling.nodes)))
        ]
        scales = [one.quantization.scale for one in tensors if one.quantization and one.dtype == "int8"]
        alike = len(scales) == len(tensors) and tensors[0].shape == tensors[-1].shape
        return alike and scales[0] < _MOST_GAIN * scales[-1]

    return _with_joined(model, [each for each in spellings_in(graph) if each.op == "HARD_SWISH" and fits(each)])


def _with_joined(model: Model, spellings: list[Spelling]) -> Model:
    if not (found := {each.main: each for each in spellings}):
        return model
    out = Rewriter(model)
    for index, node in enumerate(out):
        out.emit(_joined(model.graph, found[index], node) if index in found else node)
    return out.finish()


def _joined(graph: Graph, spelling: Spelling, last: Node) -> Node:
    assert spelling.source is not None
    nodes = (graph.nodes[index] for index in sorted(spelling.nodes))
    sources = tuple(dict.fromkeys(name for node in nodes for name in node.sources or (node.name,)))
    one = replace(last, inputs=(spelling.source,), sources=sources, version=1)
    if spelling.op == "HARD_SWISH":
        return replace(one, op=spelling.op, attrs={}, source_op=last.source_op and "HardSwish")
    attrs = {"approximate": spelling.op == "APPROXIMATE_GELU"}
    return replace(one, op="GELU", attrs=attrs, source_op=last.source_op and "Gelu")
