"""What differs between two models: layers, attributes, wiring, shapes, scales and weights."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal

import numpy as np

from ruyi.engine.analysis.comparison.comparison import INPUT_OP
from ruyi.engine.analysis.pairing.pairing import pair_graphs
from ruyi.engine.graph import Array, Graph, Model, Node, Quantization, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import DOT_PRODUCTS
from ruyi.engine.support.names import short_labels
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

Status = Literal["same", "changed", "added", "removed"]
Aspect = Literal["name", "op", "attribute", "wiring", "type", "shape", "scale", "weights"]

# Converters write these out or leave them away as they please.
_DEFAULTS = {"fused_activation_function": "NONE", "dilation_h_factor": 1, "dilation_w_factor": 1}
_MOST_ALIGNED = 4_000_000
_NOTHING = "-"


@dataclass(frozen=True)
class Change:
    aspect: Aspect
    what: str
    old: str
    new: str
    detail: str = ""


@dataclass(frozen=True, eq=False)
class LayerDiff:
    status: Status
    graph: int
    """0, or the subgraph that it is in."""
    name: str
    label: str
    op: str
    layer: int | None
    """In the new model; None for an input, and for a layer that was removed."""
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True, eq=False)
class _Item:
    """A layer or a graph's input."""

    graph: Graph
    name: str
    label: str
    node: Node
    layer: int | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    weights: tuple[int, ...] = ()
    folded: tuple[str, ...] = ()

    @property
    def outline(self) -> Hashable:
        return self.node.op, tuple(self.graph.tensors[tensor].shape for tensor in self.outputs)


def diff_models(old: Model, new: Model, progress: Progress = no_progress) -> list[LayerDiff]:
    """Every input and layer of both, in the new model's order, with each removed one where it stood."""
    nothing = Graph((), (), (), ())
    graphs = enumerate(zip_longest(old.graphs, new.graphs, fillvalue=nothing))
    return [row for index, (before, after) in graphs for row in _diff_graphs(index, before, after, progress)]


def _diff_graphs(index: int, old: Graph, new: Graph, progress: Progress) -> Iterator[LayerDiff]:
    progress(phrase("Pairing the layers"), 0, 0)
    before, after = _items(old), _items(new)
    sources = {(item.graph, tensor): item for item in (*before, *after) for tensor in item.outputs}

    def misfits(pairs: dict[_Item, _Item]) -> int:
        rewired = sum(any(_rewiring(twin, item, sources, pairs)) for item, twin in pairs.items())
        return len(before) + len(after) - 2 * len(pairs) + rewired

    twins = _pair(old, new, before, after, trust_names=True)
    if misfits(twins):  # A converter that numbers its layers may give an old name to another layer.
        twins = min(twins, _pair(old, new, before, after, trust_names=False), key=misfits)
    kept, removed_after, last = set(twins.values()), dict[_Item | None, list[LayerDiff]](), None
    for item in before:
        if item in kept:
            last = item
        else:
            removed = LayerDiff("removed", index, item.name, item.label, item.node.op, None)
            removed_after.setdefault(last, []).append(removed)
    yield from removed_after.get(None, ())
    for done, item in enumerate(after):
        progress(phrase("Comparing the layers"), done, len(after))
        twin = twins.get(item)
        changes = (*_changes(twin, item), *_rewiring(twin, item, sources, twins)) if twin else ()
        status: Status = "changed" if changes else "same"
        if twin is None:
            status = "added"
        yield LayerDiff(status, index, item.name, item.label, item.node.op, item.layer, changes)
        yield from removed_after.get(twin, ()) if twin else ()


def _items(graph: Graph) -> list[_Item]:
    names = [graph.tensors[tensor].name for tensor in graph.inputs]
    items = [
        _Item(graph, name, label, Node(INPUT_OP, (), ()), None, (), (tensor,))
        for tensor, name, label in zip(graph.inputs, names, short_labels(names), strict=True)
    ]
    for layer in layers_of(graph).layers:
        folded = tuple(graph.nodes[node].op for node in layer.nodes if node != layer.node)
        ends = layer.inputs, layer.outputs, layer.weights
        items.append(_Item(graph, layer.name, layer.label, graph.nodes[layer.node], layer.index, *ends, folded))
    return items


def _pair(old: Graph, new: Graph, before: list[_Item], after: list[_Item], *, trust_names: bool) -> dict[_Item, _Item]:
    """New -> old, by the surest sign first: name and op; provenance and weights; the name alone; the order."""
    twins: dict[_Item, _Item] = {}

    def free() -> tuple[list[_Item], list[_Item]]:
        taken = set(twins.values())
        return [item for item in before if item not in taken], [item for item in after if item not in twins]

    def by_key(old_key: Callable[[_Item], Hashable], new_key: Callable[[_Item], Hashable]) -> None:
        theirs, ours = free()
        counts = Counter(map(old_key, theirs)), Counter(map(new_key, ours))
        found = {old_key(item): item for item in theirs}
        twins.update((item, found[key]) for item in ours if counts[0][key := new_key(item)] == counts[1][key] == 1)

    if trust_names:
        by_key(*[lambda item: (item.name, item.node.op)] * 2)
    if all(free()) and old.nodes and new.nodes:
        values = pair_graphs(old, new).reference_of
        by_key(
            lambda item: (item.outputs, item.node.op),
            lambda item: (tuple(values.get(tensor) for tensor in item.outputs), item.node.op),
        )
    if trust_names:
        by_key(*[lambda item: item.name] * 2)
    for key in (lambda item: item.outline, lambda item: item.node.op):
        _align(before, after, twins, key)
    return twins


def _align(
    before: list[_Item], after: list[_Item], twins: dict[_Item, _Item], key: Callable[[_Item], Hashable]
) -> None:
    """Pair what is left between the same two paired layers, as a text diff would."""

    def gaps(items: list[_Item], anchors: Mapping[_Item, _Item]) -> dict[_Item | None, list[_Item]]:
        found, last = dict[_Item | None, list[_Item]](), None
        for item in items:
            if item in anchors:
                last = anchors[item]
            else:
                found.setdefault(last, []).append(item)
        return found

    old_gaps = gaps(before, {item: item for item in twins.values()})
    for anchor, ours in gaps(after, dict(twins)).items():
        theirs = old_gaps.get(anchor, [])
        if len(ours) * len(theirs) > _MOST_ALIGNED:
            twins.update((one, other) for one, other in zip(ours, theirs, strict=False) if key(one) == key(other))
            continue
        matcher = SequenceMatcher(None, list(map(key, ours)), list(map(key, theirs)), autojunk=False)
        for here, there, length in matcher.get_matching_blocks():
            twins.update(zip(ours[here : here + length], theirs[there : there + length], strict=True))


def _changes(old: _Item, new: _Item) -> Iterator[Change]:
    if old.name != new.name:
        yield Change("name", phrase("name"), old.name, new.name)
    if old.node.op != new.node.op:
        yield Change("op", phrase("op"), old.node.op, new.node.op)
    if old.folded != new.folded:
        yield Change("op", phrase("folded in"), ", ".join(old.folded) or _NOTHING, ", ".join(new.folded) or _NOTHING)
    for name in dict.fromkeys([*old.node.attrs, *new.node.attrs]):
        was, now = (item.node.attrs.get(name, _DEFAULTS.get(name)) for item in (old, new))
        if not _same_value(was, now):
            texts = [_NOTHING if value is None else str(value)[:200] for value in (was, now)]
            yield Change("attribute", name, texts[0], texts[1])
    if old.node.custom_options != new.node.custom_options and old.node.attrs.keys() == new.node.attrs.keys() == set():
        was, now = ((item.node.custom_options or b"") for item in (old, new))
        yield Change(
            "attribute",
            phrase("custom options"),
            phrase("{0:,} bytes", len(was)),
            phrase("{0:,} bytes", len(now)),
            phrase("the bytes differ"),
        )
    for role, theirs, ours in (
        (phrase("constant"), old.weights, new.weights),
        (phrase("output"), old.outputs, new.outputs),
    ):
        for slot, (one, other) in enumerate(zip_longest(theirs, ours)):
            what = _role(role, slot, new, max(len(theirs), len(ours)))
            before, after = (None if t is None else _stored(item.graph, t) for item, t in ((old, one), (new, other)))
            if before and after:
                yield from _tensor_changes(what, before, after)
            else:
                yield Change(
                    "shape", what, before.describe() if before else _NOTHING, after.describe() if after else _NOTHING
                )


def _role(role: str, slot: int, item: _Item, count: int) -> str:
    if role == "constant" and slot < 2 and item.node.op in DOT_PRODUCTS:
        return phrase("bias") if slot else phrase("weights")
    return role + f" {slot}" if count > 1 else role


def _same_value(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return bool(np.array_equal(one, other))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same_value, one, other))
    # A flag that is off is the same as none.
    return bool(one == other or (one is None and not other) or (other is None and not one) or str(one) == str(other))


def _rewiring(
    old: _Item, new: _Item, sources: Mapping[tuple[Graph, int], _Item], twins: Mapping[_Item, _Item]
) -> Iterator[Change]:
    def feeders(item: _Item) -> list[tuple[_Item, int]]:
        found = ((sources.get((item.graph, tensor)), tensor) for tensor in item.inputs)
        return [(source, source.outputs.index(tensor)) for source, tensor in found if source]

    was, now = feeders(old), feeders(new)
    if old.graph is not new.graph and was != [(twins.get(source), slot) for source, slot in now]:
        before, after = (
            ", ".join(f"{s.label} [{slot}]" if s.outputs[1:] else s.label for s, slot in side) or _NOTHING
            for side in (was, now)
        )
        yield Change("wiring", phrase("reads"), before, after)


def _stored(graph: Graph, index: int) -> Tensor:
    """A weight before the nodes that unpack it."""
    while index in graph.constants and index in graph.producers:
        index = graph.nodes[graph.producers[index]].inputs[0]
    return graph.tensors[index]


def _tensor_changes(what: str, old: Tensor, new: Tensor) -> Iterator[Change]:
    if old.shape != new.shape or old.type_name != new.type_name:
        yield Change("shape" if old.shape != new.shape else "type", what, old.describe(), new.describe())
    was, now = old.quantization, new.quantization
    if not (was.same_as(now) if was else now is None):
        before, after = (each.describe() if each else _NOTHING for each in (was, now))
        yield Change("scale", phrase("{0} scale", what), before, after, _scale_detail(was, now) if was and now else "")
    if old.data is not None and new.data is not None and old.shape == new.shape:
        yield from _value_changes(
            what, *(t.to_real(d) if t.quantization else d for t, d in ((old, old.data), (new, new.data)))
        )


def _scale_detail(old: Quantization, new: Quantization) -> str:
    if old.scales.shape != new.scales.shape or not old.scales.all() or np.array_equal(old.scales, new.scales):
        return ""
    shifts = new.scales.astype(np.float64) / old.scales - 1
    worst = int(np.argmax(np.abs(shifts)))
    if not old.per_channel:
        return f"{100 * shifts[0]:+.3g}%"
    return phrase(
        "{0} of {1} differ, channel {2} by {3:+.3g}%", np.count_nonzero(shifts), shifts.size, worst, 100 * shifts[worst]
    )


def _value_changes(what: str, old: Array, new: Array) -> Iterator[Change]:
    if old.dtype.kind not in "biuf" or new.dtype.kind not in "biuf":
        if not np.array_equal(old, new):
            yield Change("weights", phrase("{0} values", what), "", "", phrase("they differ"))
        return
    differs = np.asarray((old != new) & ((old == old) | (new == new)))
    if not (count := np.count_nonzero(differs)):
        return
    with np.errstate(all="ignore"):
        gaps = np.abs(new[differs].astype(np.float64) - old[differs])
        distance = np.linalg.norm(gaps) / np.linalg.norm(old.reshape(-1).astype(np.float64))
    detail = phrase("{0:,} of {1:,} differ, by up to {2:.3g}", count, old.size, gaps.max())
    detail += phrase(" ({0:.3g}% overall)", 100 * distance) if np.isfinite(distance) else ""
    yield Change("weights", phrase("{0} values", what), _extent(old), _extent(new), detail)


def _extent(values: Array) -> str:
    if values.size <= 4:
        return ", ".join(f"{value:.6g}" for value in values.reshape(-1).tolist())
    return phrase("{0:.4g} to {1:.4g}", float(values.min()), float(values.max()))
