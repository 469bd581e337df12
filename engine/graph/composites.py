"""Layers as their author wrote them: a GELU, a normalization or an attention that the file spells out in several."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from ruyi.engine.graph.layers import Layer, layer_of_nodes, layers_of
from ruyi.engine.graph.model import Graph
from ruyi.engine.graph.spellings import Spelling, spellings_in
from ruyi.engine.graph.traits import CONVERSIONS, WEIGHTED
from ruyi.engine.support.names import shared_scope, short_labels

_TITLES = {
    "APPROXIMATE_GELU": "GELU",
    "ATTENTION": "Attention",
    "DYNAMIC_PRODUCT": "DynamicQuantizeMatMul",
    "DYNAMIC_QUANTIZE": "DynamicQuantizeLinear",
    "GELU": "GELU",
    "HARD_SWISH": "HardSwish",
    "LAYER_NORM": "LayerNorm",
    "QUICK_GELU": "QuickGELU",
    "RMS_NORM": "RMSNorm",
    "SILU": "SiLU",
}


@dataclass(frozen=True, eq=False)
class Composite:
    title: str
    whole: Layer
    """As one layer, with the index of its last part."""
    parts: tuple[Layer, ...]
    """The file's own layers, which can still be run, compared and blamed one by one. There may be just one."""


@dataclass(frozen=True)
class Composites:
    composites: tuple[Composite, ...]
    """In running order."""
    of_layer: Mapping[int, Composite]
    of_output: Mapping[int, Composite]
    of_inner: Mapping[int, Composite]
    """A tensor that one part gives to another -> their composite."""


@lru_cache(maxsize=8)
def composites_of(graph: Graph) -> Composites:
    found, taken = [], set[Layer]()
    for spelling in spellings_in(graph):
        if (composite := _composite(graph, spelling)) and taken.isdisjoint(composite.parts):
            found.append(composite)
            taken.update(composite.parts)
    composites = tuple(_labelled(sorted(found, key=lambda each: each.whole.index)))
    of_layer = {part.index: each for each in composites for part in each.parts}
    of_output = {tensor: each for each in composites for tensor in each.whole.outputs}
    written = {tensor: each for each in composites for part in each.parts for tensor in part.outputs}
    of_inner = {tensor: each for tensor, each in written.items() if tensor not in of_output}
    return Composites(composites, of_layer, of_output, of_inner)


def shown_layer(graph: Graph, tensor: int) -> Layer | None:
    """The one that computes it. A dynamically quantized product counts as one, since its last step only rescales."""
    composite = composites_of(graph).of_output.get(tensor)
    return composite.whole if composite and composite.whole.op in WEIGHTED else layers_of(graph).of_tensor.get(tensor)


def _composite(graph: Graph, spelling: Spelling) -> Composite | None:
    """None where its layers do more than that, or give others more than its result."""
    of_node = layers_of(graph).of_node
    working = (index for index in spelling.nodes if graph.nodes[index].op not in CONVERSIONS)
    parts = sorted({of_node[index] for index in working}, key=lambda layer: layer.index)
    if not parts or any(part.node not in spelling.nodes for part in parts):
        return None
    nodes = sorted(node for part in parts for node in part.nodes)
    title, whole = _TITLES[spelling.op], layer_of_nodes(graph, parts[-1].index, "", "", spelling.main, nodes)
    if len(whole.outputs) != 1 and spelling.op != "DYNAMIC_QUANTIZE":
        return None
    if spelling.op != "DYNAMIC_PRODUCT" or spelling.source is None:
        return Composite(title, replace(whole, name=_shared_name(parts), op=spelling.op), tuple(parts))
    # It stands for the float layer, whose input it reads, though by way of a quantizer that it may share.
    product = of_node[spelling.main]
    whole = replace(whole, name=product.name, inputs=(spelling.source,))
    return Composite(title if whole.op == "FULLY_CONNECTED" else "DynamicQuantizeConv", whole, tuple(parts))


def _shared_name(parts: list[Layer]) -> str:
    """The scope that all are in, which is the author's name for them. Otherwise the last one's name."""
    names = sorted({part.name for part in parts})
    scope = shared_scope(names)
    return scope if len(names) > 1 and scope.count("/") > 1 else parts[-1].name


def _labelled(composites: list[Composite]) -> list[Composite]:
    """One that is named after a scope needs a label of its own, unless several are in that scope."""
    names = Counter(each.whole.name for each in composites)
    labels = short_labels([each.whole.name for each in composites])
    labelled = []
    for place, each in enumerate(composites):
        label = labels[place].replace(f" #{place}", f" #{each.whole.index}")
        named = next((part for part in reversed(each.parts) if part.name == each.whole.name), None)
        named = each.parts[-1] if named is None and names[each.whole.name] > 1 else named
        whole = replace(each.whole, name=named.name, label=named.label) if named else replace(each.whole, label=label)
        labelled.append(replace(each, whole=whole))
    return labelled
