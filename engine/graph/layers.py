"""The graph as users think of it: conversions, weight unpacking and helper nodes folded into their layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ruyi.engine.graph.gains import SMOOTHED
from ruyi.engine.graph.model import OMITTED, Graph
from ruyi.engine.graph.traits import CONVERSIONS, PADDING
from ruyi.engine.support.names import short_labels


@dataclass(frozen=True)
class Layer:
    index: int
    name: str
    label: str
    """Short, and unique in its graph."""
    op: str
    node: int
    """The node that does the layer's work."""
    nodes: tuple[int, ...]
    """That node and the ones folded into it, in running order. Nodes that only unpack constants are left out."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    weights: tuple[int, ...]
    """The constants that it reads, those of `node` first. A trace holds their values."""


@dataclass(frozen=True)
class Layers:
    """A graph's layers in running order."""

    layers: tuple[Layer, ...]
    of_node: Mapping[int, Layer]
    of_tensor: Mapping[int, Layer]
    """Tensor -> the layer that computes it."""


@lru_cache(maxsize=8)
def layers_of(graph: Graph) -> Layers:
    owners = _owners(graph)
    members: dict[int, list[int]] = {}
    for node in sorted(owners):
        members.setdefault(owners[node], []).append(node)
    groups = sorted(members.values(), key=lambda nodes: owners[nodes[0]])
    mains = [_main_node(graph, nodes) for nodes in groups]
    names = [graph.nodes[owners[nodes[0]]].name for nodes in groups]
    labels = short_labels(names)
    layers = tuple(
        layer_of_nodes(graph, index, names[index], labels[index], mains[index], nodes)
        for index, nodes in enumerate(groups)
    )
    of_node = {node: layer for layer in layers for node in layer.nodes}
    of_tensor = {tensor: of_node[node] for tensor, node in graph.producers.items() if node in of_node}
    return Layers(layers, of_node, of_tensor)


def _owners(graph: Graph) -> dict[int, int]:
    """Node -> the node whose layer it belongs to."""
    results = set(graph.outputs)
    running = [index for index, node in enumerate(graph.nodes) if not graph.is_constant(node)]
    owners: dict[int, int] = {}
    trailing: dict[int, int] = {}
    for index in running:
        node = graph.nodes[index]
        if node.op in CONVERSIONS and len(node.inputs) == 1 and (source := node.inputs[0]) in graph.producers:
            only_reader = graph.consumers[source] == (index,) and source not in results
            if only_reader and not all(graph.tensors[tensor].internal for tensor in node.outputs):
                trailing[index] = graph.producers[source]
    for index in reversed(running):
        node = graph.nodes[index]
        if index in trailing:
            continue
        helper = node.op in CONVERSIONS or all(graph.tensors[tensor].internal for tensor in node.outputs)
        readers = {owners.get(reader, index) for tensor in node.outputs for reader in graph.consumers[tensor]}
        leads_in = helper and len(readers) == 1 and results.isdisjoint(node.outputs)
        owners[index] = readers.pop() if leads_in else index
    for index, producer in trailing.items():
        owners[index] = owners[producer]
    return owners


def _main_node(graph: Graph, nodes: list[int]) -> int:
    def rank(index: int) -> tuple[bool, bool, int, int]:
        node = graph.nodes[index]
        weights = sum(graph.tensors[tensor].size for tensor in node.inputs if tensor in graph.constants)
        moves_data = node.op in PADDING | {"RESHAPE", "TRANSPOSE"}
        return node.op not in CONVERSIONS and not node.name.endswith(SMOOTHED), not moves_data, weights, index

    return max(nodes, key=rank)


def layer_of_nodes(graph: Graph, index: int, name: str, label: str, main: int, nodes: list[int]) -> Layer:
    inside = set(nodes)
    written = [tensor for node in nodes for tensor in graph.nodes[node].outputs]
    read = [tensor for node in nodes for tensor in graph.activation_inputs(graph.nodes[node])]
    given = [tensor for node in (main, *nodes) for tensor in graph.nodes[node].inputs if tensor != OMITTED]
    outputs = [
        tensor
        for tensor in written
        if tensor in graph.outputs or not graph.consumers[tensor] or not inside.issuperset(graph.consumers[tensor])
    ]

    def place(tensor: int) -> int:
        """A split's results keep their order, in whichever order they are converted."""
        maker = graph.nodes[graph.producers[tensor]]
        is_converted = maker.op in CONVERSIONS and bool(maker.inputs) and maker.inputs[0] in written
        return place(maker.inputs[0]) if is_converted else written.index(tensor)

    return Layer(
        index=index,
        name=name,
        label=label,
        op=graph.nodes[main].op,
        node=main,
        nodes=tuple(nodes),
        inputs=tuple(dict.fromkeys(tensor for tensor in read if tensor not in written)),
        outputs=tuple(sorted(outputs, key=place) if outputs[1:] else outputs),
        weights=tuple(dict.fromkeys(tensor for tensor in given if tensor in graph.constants)),
    )
