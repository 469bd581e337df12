"""What the graph view draws: a card for each layer, input and output, and where it goes."""

import heapq
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph import Graph, Node, Shape, Tensor
from ruyi.engine.graph.composites import composites_of
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.layout import Layout, Net, lay_out
from ruyi.engine.support.names import printable, short_labels
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.views.groups import Group, outermost, spelled_out

Direction = Literal["up", "down", "left", "right"]

LINE_HEIGHT = 17
HEADER_HEIGHT = 22
_CHARACTER_WIDTH = 7.2
_BADGE_WIDTH = 84
_NARROWEST, _WIDEST = 216, 330

# The first family with a word that is in the op's name. The theme has a colour for each.
_FAMILIES = {
    "depthwise": ("DEPTHWISE",),
    "convolution": ("CONV",),
    "dense": ("FULLY_CONNECTED", "MATMUL", "LSTM", "RNN", "SVDF", "EMBEDDING", "ATTENTION", "MLP"),
    "pooling": ("POOL", "MEAN", "REDUCE", "SUM", "RESIZE", "ARG_"),
    "activation": ("ELU", "LOGISTIC", "TANH", "SOFTMAX", "SWISH", "NORM", "SILU"),
    "shape": ("SHAPE", "TRANSPOSE", "CONCAT", "PAD", "SLICE", "SPLIT", "PACK", "SQUEEZE", "EXPAND", "TILE", "GATHER",
              "_TO_", "QUANTIZE", "CAST"),
    "arithmetic": ("ADD", "SUB", "MUL", "DIV", "POW", "SQRT", "SQUARE", "EXP", "LOG", "ABS", "NEG", "IMUM"),
}  # fmt: skip
FAMILIES = (*_FAMILIES, "other", "terminal")


@dataclass(frozen=True)
class Card:
    title: str
    lines: tuple[str, ...]
    family: str
    layer: int | None
    """The layer that it shows. For an input or output, the one that reads or writes it, if any."""
    tensor: int | None = None
    """Set on inputs and outputs only."""
    group: Group | None = None
    members: tuple[int, ...] = ()
    """The layers of a collapsed group that the card stands for. `layer` is the last of them."""
    window: str = ""
    """A pooling's size, and any stride or dilation."""


@dataclass(frozen=True, eq=False)
class Diagram:
    graph: Graph
    cards: tuple[Card, ...]
    """The inputs, the layers in running order, the outputs."""
    nets: tuple[Net, ...]
    net_labels: tuple[str, ...]
    layout: Layout
    layer_cards: NDArray[np.intp]
    """The card that shows each layer."""
    collapsed: frozenset[Group] = frozenset()
    """With those that lie inside another."""

    def card_of(self, layer: int) -> int:
        return int(self.layer_cards[layer])

    @cached_property
    def families(self) -> NDArray[np.int64]:
        """Each card's place in `FAMILIES`."""
        return np.array([FAMILIES.index(card.family) for card in self.cards], np.int64)

    @cached_property
    def net_sources(self) -> NDArray[np.int64]:
        return np.array([net.source for net in self.nets], np.int64)

    @cached_property
    def links(self) -> NDArray[np.int64]:
        """Rows of net, source card and target card, by source."""
        rows = sorted((net.source, index, card) for index, net in enumerate(self.nets) for card in net.targets)
        return np.array(rows, np.int64).reshape(-1, 3)[:, [1, 0, 2]]

    def reach(self, layer: int, direction: Direction) -> NDArray[np.bool_]:
        """For each card: whether the layer depends on it (`up`), or it on the layer (`down`)."""
        reached, links = [False] * len(self.cards), self.links[:, 1:]
        reached[self.card_of(layer)] = True
        for near, far in (links if direction == "down" else links[::-1, ::-1]).tolist():
            reached[far] = reached[far] or reached[near]
        return np.array(reached)

    def card_at(self, x: float, y: float) -> int | None:
        left, top, width, height = self.layout.boxes.T
        hits = np.flatnonzero((left <= x) & (x <= left + width) & (top <= y) & (y <= top + height))
        return int(hits[0]) if hits.size else None

    def neighbour(self, layer: int, direction: Direction) -> int | None:
        """The nearest layer along an edge upwards or downwards, or sideways in the same row."""
        card, boxes = self.card_of(layer), self.layout.boxes
        across = boxes[:, 0] + boxes[:, 2] / 2 - (boxes[card, 0] + boxes[card, 2] / 2)
        along = np.abs(boxes[:, 1] - boxes[card, 1])
        _, sources, targets = self.links.T
        if direction == "up":
            options = sources[targets == card].tolist()
        elif direction == "down":
            options = targets[sources == card].tolist()
        else:
            options = np.flatnonzero((along == 0) & (across < 0 if direction == "left" else across > 0)).tolist()
        options = [option for option in options if self.cards[option].tensor is None]
        return self.cards[min(options, key=lambda o: (along[o], abs(across[o])))].layer if options else None


@dataclass(frozen=True)
class Mark:
    level: float
    """From 0, which is drawn without colour, to 1."""
    text: str


@dataclass(frozen=True, eq=False)
class Overlay:
    """A value for each layer, drawn on the graph: error, time, memory, device."""

    title: str
    marks: Mapping[int, Mark]
    legend: tuple[Mark, ...]
    ramp: str = "trouble"
    """One of the theme's ramps."""


def shape_text(shape: Shape) -> str:
    return "×".join(map(str, shape)) or "()"


def op_family(op: str) -> str:
    return next((family for family, words in _FAMILIES.items() if any(w in op.upper() for w in words)), "other")


def op_title(graph: Graph, layer: Layer) -> str:
    """The op in its source format's word, with its fused activation."""
    node = graph.nodes[layer.node]
    activation = node.attrs.get("fused_activation_function", "NONE")
    return (node.source_op or layer.op) + ("" if activation == "NONE" else f" + {activation}")


def stored_form(graph: Graph, index: int) -> Tensor:
    """A weight as the file holds it, before the node that unpacks it from fp16, sparse or logarithmic codes."""
    while index in graph.constants and index in graph.producers:
        source = graph.nodes[graph.producers[index]].inputs[0]
        if graph.tensors[source].shape != graph.tensors[index].shape:
            break
        index = source
    return graph.tensors[index]


def find_layers(graph: Graph, query: str) -> list[int]:
    """The layers whose name, op or output names hold every word of the query."""
    words = query.casefold().split()
    found, wholes = [], {each.whole.index: each.title for each in composites_of(graph).composites}
    for layer in layers_of(graph).layers:
        outputs = (graph.tensors[tensor].name for tensor in layer.outputs)
        text = " ".join(
            (layer.label, layer.name, layer.op, op_title(graph, layer), wholes.get(layer.index, ""), *outputs)
        )
        if all(word in text.casefold() for word in words):
            found.append(layer.index)
    return found


def diagram_of(graph: Graph, progress: Progress = no_progress, collapsed: frozenset[Group] | None = None) -> Diagram:
    """By default each spelled-out layer is one card."""
    collapsed = spelled_out(graph) if collapsed is None else collapsed
    layers, groups = layers_of(graph), outermost(collapsed)
    first, pieces = len(graph.inputs), _pieces(graph, groups)
    layer_cards = np.zeros(len(layers.layers), np.intp)
    for card, piece in enumerate(pieces, first):
        layer_cards[piece] = card
    places = layer_cards.tolist()
    sources = {tensor: card for card, tensor in enumerate(graph.inputs)}
    sources |= {tensor: places[layer.index] for tensor, layer in layers.of_tensor.items()}
    readers: dict[int, list[int]] = {}
    for layer in layers.layers:
        for tensor in layer.inputs:
            if sources.get(tensor) != places[layer.index]:
                readers.setdefault(tensor, []).append(places[layer.index])
    ends = list(dict.fromkeys((*graph.inputs, *graph.outputs)))
    names = dict(zip(ends, short_labels([graph.tensors[tensor].name for tensor in ends]), strict=True))

    def terminal(tensor: int, card: int | None) -> Card:
        layer = None if card is None or card < first else pieces[card - first][-1]
        return Card(_one_line(names[tensor]), (graph.tensors[tensor].type_name,), "terminal", layer, tensor)

    cards = [terminal(tensor, min(readers.get(tensor, ()), default=None)) for tensor in graph.inputs]
    for piece in pieces:
        group = groups.get(piece[0])
        alone = group is None or (len(piece) == 1 and group.kind == "scope")
        cards.append(
            _layer_card(graph, layers.layers[piece[0]]) if alone or not group else _group_card(graph, group, piece)
        )
    for tensor in graph.outputs:
        readers.setdefault(tensor, []).append(len(cards))
        cards.append(terminal(tensor, sources.get(tensor)))
    drawn = [tensor for tensor in readers if tensor in sources]
    nets = tuple(Net(sources[t], tuple(dict.fromkeys(card for card in readers[t] if card > sources[t]))) for t in drawn)
    labels = tuple(shape_text(graph.tensors[tensor].source_shape) for tensor in drawn)
    layout = lay_out([_size(card) for card in cards], nets, progress)
    diagram = Diagram(graph, tuple(cards), nets, labels, layout, layer_cards, collapsed)
    _ = diagram.families, diagram.net_sources, diagram.links  # Worked out here, so that the first frame need not.
    return diagram


def _pieces(graph: Graph, groups: Mapping[int, Group]) -> list[list[int]]:
    """The layers of each card, in an order in which they could run.

    Where a path leaves a group and comes back, one card would make a cycle. Such a group falls into unbroken runs.
    """
    layers = layers_of(graph)
    if not groups:
        return [[layer.index] for layer in layers.layers]
    feeders = [[layers.of_tensor[t].index for t in layer.inputs if t in layers.of_tensor] for layer in layers.layers]
    names = {layer: (group.kind, group.name, group.layers[0]) for layer, group in groups.items()}
    followers: list[list[int]] = [[] for _ in feeders]
    left: dict[object, list[int]] = {}
    keys: list[object] = [names.get(layer, layer) for layer in range(len(feeders))]
    for layer, key in enumerate(keys):
        left.setdefault(key, []).append(layer)
        for feeder in feeders[layer]:
            followers[feeder].append(layer)
    waits = Counter(keys[layer] for layer, some in enumerate(feeders) for other in some if keys[other] != keys[layer])
    ready = [members[0] for key, members in left.items() if not waits[key]]
    done: set[int] = set()
    pieces = []
    while left:
        # With no group ready as a whole, the earliest one gives up those of its layers that are.
        key = keys[heapq.heappop(ready)] if ready else min(left, key=lambda each: left[each][0])
        piece = []
        for layer in left[key]:
            if done.issuperset(feeders[layer]):
                done.add(layer)
                piece.append(layer)
        left[key] = [layer for layer in left[key] if layer not in done]
        if not left[key]:
            del left[key]
        pieces.append(piece)
        for other in (keys[follower] for layer in piece for follower in followers[layer] if keys[follower] != key):
            waits[other] -= 1
            if not waits[other]:
                heapq.heappush(ready, left[other][0])
    return pieces


def _group_card(graph: Graph, group: Group, members: list[int]) -> Card:
    if group.title:
        lines, family = (_one_line(group.label), ""), op_family(group.title)
        return Card(group.title, lines, family, members[-1], None, group, tuple(members))
    layers = layers_of(graph).layers
    ops = Counter(graph.nodes[layers[layer].node].source_op or layers[layer].op for layer in members).most_common()
    summary = ", ".join(f"{count} {op}" for op, count in ops[:2]) + (", …" if ops[2:] else "")
    return Card(_one_line(group.label), (_one_line(summary), ""), "other", members[-1], None, group, tuple(members))


def _layer_card(graph: Graph, layer: Layer) -> Card:
    lines = [_one_line(layer.label)]
    # Shapes, axes and paddings are constants too, but no one thinks of them as weights.
    weights = [
        t for t in (stored_form(graph, index) for index in layer.weights) if t.quantization or t.dtype.kind == "f"
    ]
    if weights:
        lines.append("  ".join(f"⟨{shape_text(tensor.source_shape)}⟩" for tensor in weights[:3]))
        lines[-1] += f"  +{len(weights) - 3}" if len(weights) > 3 else f"  {weights[0].type_name}"
    title, window = _one_line(op_title(graph, layer)), window_text(graph.nodes[layer.node])
    return Card(title, tuple(lines), op_family(layer.op), layer.index, window=window)


def window_text(node: Node) -> str:
    """Size, `s` for stride and `d` for dilation. A convolution's size is in its weights' shape."""
    parts = []
    if "filter_height" in node.attrs:
        if node.source_op == "Pooling":  # Caffe has one word for both.
            parts.append("max" if "MAX" in node.op else "avg")
        parts.append(f"{node.attrs['filter_height']}×{node.attrs.get('filter_width')}")
    for letter, names in (("s", ("stride_h", "stride_w")), ("d", ("dilation_h_factor", "dilation_w_factor"))):
        steps = [str(node.attrs.get(name, 1)) for name in names]
        if steps != ["1", "1"]:
            parts.append(letter + "×".join(dict.fromkeys(steps)))
    return " ".join(parts)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _size(card: Card) -> tuple[float, float]:
    title = len(card.title) * _CHARACTER_WIDTH * 1.1 + len(card.window) * _CHARACTER_WIDTH + 24
    if card.tensor is not None:
        return min(round(title + (len(card.lines[0]) + 2) * _CHARACTER_WIDTH), _WIDEST), HEADER_HEIGHT + 4
    lines = [len(line) * _CHARACTER_WIDTH + 20 for line in card.lines]
    lines[-1] += _BADGE_WIDTH
    width = min(max(title, *lines, _NARROWEST), _WIDEST)
    return 2 * round(width / 2), HEADER_HEIGHT + LINE_HEIGHT * len(card.lines) + 7
