"""Choosing the layers to put in 16-bit: those that remove the most noise for their MACs."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ruyi.engine.graph import Graph
from ruyi.engine.graph.cost import node_macs

_SHARES_SHOWN = (0.05, 0.1, 0.25, 1.0)
_WORTH_A_LAYER = 0.002
"""The least share of the noise that a layer must remove."""


@dataclass(frozen=True)
class Noisy:
    """A source of noise, which goes when all these nodes are 16-bit."""

    nodes: frozenset[int]
    cost: float


def share_of(graph: Graph, nodes: frozenset[int]) -> float:
    macs = [node_macs(graph, node) for node in graph.nodes]
    return sum(macs[node] for node in nodes) / max(sum(macs), 1)


def widening_order(
    graph: Graph, sources: Sequence[Noisy], wide: frozenset[int], share: float, worth_a_layer: float = _WORTH_A_LAYER
) -> list[frozenset[int]]:
    """Ever larger sets of nodes, beginning after `wide`, the last being the most that `share` of the MACs allows."""
    macs = [node_macs(graph, node) for node in graph.nodes]
    # A layer without MACs is not free: it moves twice the bytes.
    prices = {i: macs[i] + sum(graph.tensors[t].size for t in node.outputs) + 1 for i, node in enumerate(graph.nodes)}
    least = worth_a_layer * sum(source.cost for source in sources)
    order: list[frozenset[int]] = []
    while True:
        left = [Noisy(source.nodes - wide, source.cost) for source in sources if source.nodes - wide]
        room = share * sum(macs) - sum(macs[node] for node in wide)
        affordable = [source.nodes for source in left if sum(macs[node] for node in source.nodes) <= room]
        gains = {nodes: sum(other.cost for other in left if other.nodes <= nodes) for nodes in affordable}
        least = min(least, worth_a_layer * sum(source.cost for source in left))
        if not (worthwhile := [nodes for nodes, gain in gains.items() if gain > least]):
            return order
        wide |= max(worthwhile, key=lambda nodes: gains[nodes] / _price(nodes, prices))
        order.append(wide)


def spread_orders(graph: Graph, order: Sequence[frozenset[int]], chosen: float) -> list[frozenset[int]]:
    """Of ever larger sets, the last within each of a few shares. None has about the `chosen` share."""
    shares = [share_of(graph, nodes) for nodes in order]
    places = {0, *(max(bisect_right(shares, limit) - 1, 0) for limit in _SHARES_SHOWN)}
    return [order[place] for place in sorted(places) if abs(shares[place] - chosen) > _SHARES_SHOWN[0] / 4]


def _price(nodes: frozenset[int], prices: Mapping[int, int]) -> int:
    return sum(prices[node] for node in nodes)
