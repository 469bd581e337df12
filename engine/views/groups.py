"""Sets of layers that the graph can show as one card: spelled-out layers, blocks, name scopes and segments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ruyi.engine.graph import Graph, Model
from ruyi.engine.graph.blocks import blocks_of
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.names import short_labels

_LARGEST_SHARE = 0.8
"""A scope with more of the layers than this is only the model's own name."""
_DEEPEST = 12
_MOST_RETURNS = 2
# The last splits names such as `res2a_branch2b` and `conv2_1`, for formats without scopes.
_SEPARATORS = ("/", r"\.", "[_-]")


@dataclass(frozen=True)
class Group:
    kind: Literal["block", "composite", "scope", "segment"]
    name: str
    label: str
    layers: tuple[int, ...]
    """In running order."""
    title: str = ""
    """What a spelled-out layer or a block is."""


def spelled_out(graph: Graph) -> frozenset[Group]:
    """These start collapsed."""
    return frozenset(
        Group("composite", each.whole.name, each.whole.label, tuple(part.index for part in each.parts), each.title)
        for each in composites_of(graph).composites
        if len(each.parts) > 1
    )


def transformer_blocks(graph: Graph) -> frozenset[Group]:
    blocks = blocks_of(graph)
    labelled = zip(blocks, short_labels([block.name for block in blocks]), strict=True)
    return frozenset(Group("block", block.name, label, block.layers, block.title) for block, label in labelled)


@lru_cache(maxsize=8)
def scopes_of(graph: Graph) -> tuple[Group, ...]:
    """Every prefix that two or more layers' names share, at the first separator that groups most of them."""
    # Converters join the names of fused ops with semicolons.
    names = [layer.name.split(";")[0] for layer in layers_of(graph).layers]
    best: dict[tuple[int, ...], str] = {}
    for separator in _SEPARATORS:
        scopes = {
            layers: name for layers, name in _scopes(names, separator).items() if not _is_scattered(graph, layers)
        }
        if _covered(scopes) > 2 * _covered(best):
            best = scopes
    labels = short_labels(list(best.values()))
    return tuple(
        Group("scope", name, label, layers) for (layers, name), label in zip(best.items(), labels, strict=True)
    )


def _scopes(names: list[str], separator: str) -> dict[tuple[int, ...], str]:
    members: dict[str, list[int]] = {}
    for layer, name in enumerate(names):
        for match in list(re.finditer(separator, name))[:_DEEPEST]:
            members.setdefault(name[: match.start()], []).append(layer)
    scopes: dict[tuple[int, ...], str] = {}
    for name, layers in members.items():
        if name and 1 < len(layers) <= _LARGEST_SHARE * len(names):
            scopes.setdefault(tuple(layers), name)
    return scopes


def _is_scattered(graph: Graph, members: tuple[int, ...]) -> bool:
    """A path leaves it and comes back again and again, as with `tf.math`: that names a kind of op, not a block."""
    layers, inside, returns = layers_of(graph), set(members), dict[int, int]()
    for layer in layers.layers[members[0] : members[-1] + 1] if members[-1] - members[0] >= len(members) else ():
        feeders = (layers.of_tensor[tensor].index for tensor in layer.inputs if tensor in layers.of_tensor)
        counts = [returns[f] + (layer.index in inside and f not in inside) for f in feeders if f in returns]
        if counts or layer.index in inside:
            returns[layer.index] = max(counts, default=0)
            if returns[layer.index] > _MOST_RETURNS:
                return True
    return False


def _covered(scopes: Iterable[tuple[int, ...]]) -> int:
    return len({layer for layers in scopes for layer in layers})


def segments_of(model: Model) -> tuple[Group, ...]:
    """Empty unless the model was mapped for NNIE."""
    if model.format != "rwk":
        return ()
    from ruyi.engine.formats.package import deployment_of

    try:
        segments = deployment_of(model).segments
    except RuyiError:
        return ()
    place = {node: index for index, segment in enumerate(segments) for node in segment.nodes}
    members: dict[int, list[int]] = {}
    for layer in layers_of(model.graph).layers:
        if layer.node in place:
            members.setdefault(place[layer.node], []).append(layer.index)
    names = {index: f"{segments[index].device.upper()} {index}" for index in members}
    return tuple(Group("segment", names[index], names[index], tuple(members[index])) for index in sorted(members))


def enclosing(model: Model, layer: int, collapsed: frozenset[Group]) -> Group | None:
    """The smallest open group around the layer, or around the collapsed group that hides it."""
    groups = (*spelled_out(model.graph), *transformer_blocks(model.graph), *scopes_of(model.graph), *segments_of(model))
    around = [group for group in groups if layer in group.layers]
    hidden = max((len(group.layers) for group in around if group in collapsed), default=0)
    return min((g for g in around if len(g.layers) > hidden), key=lambda group: len(group.layers), default=None)


def outermost(groups: Iterable[Group]) -> dict[int, Group]:
    """Layer -> the largest of the groups that it is in."""
    ordered = sorted(groups, key=lambda group: (len(group.layers), group.kind, group.name))
    return {layer: group for group in ordered for layer in group.layers}
