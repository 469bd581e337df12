"""What the graph view draws: a card for each layer, input and output, and where it goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruyi.engine.graph import Graph, Shape, Tensor
from ruyi.engine.graph.layers import Layer, layers_of
from ruyi.engine.graph.layout import Layout, Net, lay_out
from ruyi.engine.support.names import printable, short_labels
from ruyi.engine.support.progress import Progress, no_progress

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
    "dense": ("FULLY_CONNECTED", "MATMUL", "LSTM", "RNN", "SVDF", "EMBEDDING"),
    "pooling": ("POOL", "MEAN", "REDUCE", "SUM", "RESIZE", "ARG_"),
    "activation": ("ELU", "LOGISTIC", "TANH", "SOFTMAX", "SWISH", "NORM"),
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


@dataclass(frozen=True, eq=False)
class Diagram:
    graph: Graph
    cards: tuple[Card, ...]
    """The inputs, the layers in running order, the outputs."""
    nets: tuple[Net, ...]
    net_labels: tuple[str, ...]
    layout: Layout

    def card_of(self, layer: int) -> int:
        return len(self.graph.inputs) + layer

    def card_at(self, x: float, y: float) -> int | None:
        left, top, width, height = self.layout.boxes.T
        hits = np.flatnonzero((left <= x) & (x <= left + width) & (top <= y) & (y <= top + height))
        return int(hits[0]) if hits.size else None

    def neighbour(self, layer: int, direction: Direction) -> int | None:
        """The nearest layer along an edge upwards or downwards, or sideways in the same row."""
        card, boxes = self.card_of(layer), self.layout.boxes
        across = boxes[:, 0] + boxes[:, 2] / 2 - (boxes[card, 0] + boxes[card, 2] / 2)
        along = np.abs(boxes[:, 1] - boxes[card, 1])
        if direction == "up":
            options = [net.source for net in self.nets if card in net.targets]
        elif direction == "down":
            options = [target for net in self.nets if net.source == card for target in net.targets]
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
    found = []
    for layer in layers_of(graph).layers:
        outputs = (graph.tensors[tensor].name for tensor in layer.outputs)
        text = " ".join((layer.label, layer.name, layer.op, op_title(graph, layer), *outputs)).casefold()
        if all(word in text for word in words):
            found.append(layer.index)
    return found


def diagram_of(graph: Graph, progress: Progress = no_progress) -> Diagram:
    layers = layers_of(graph)
    first = len(graph.inputs)
    sources = {tensor: card for card, tensor in enumerate(graph.inputs)}
    sources |= {tensor: first + layer.index for tensor, layer in layers.of_tensor.items()}
    readers: dict[int, list[int]] = {}
    for layer in layers.layers:
        for tensor in layer.inputs:
            readers.setdefault(tensor, []).append(first + layer.index)
    ends = list(dict.fromkeys((*graph.inputs, *graph.outputs)))
    names = dict(zip(ends, short_labels([graph.tensors[tensor].name for tensor in ends]), strict=True))

    def terminal(tensor: int, card: int | None) -> Card:
        layer = None if card is None or card < first else card - first
        return Card(_one_line(names[tensor]), (graph.tensors[tensor].type_name,), "terminal", layer, tensor)

    cards = [terminal(tensor, min(readers.get(tensor, ()), default=None)) for tensor in graph.inputs]
    cards += [_layer_card(graph, layer) for layer in layers.layers]
    for tensor in graph.outputs:
        readers.setdefault(tensor, []).append(len(cards))
        cards.append(terminal(tensor, sources.get(tensor)))
    drawn = [tensor for tensor in readers if tensor in sources]
    nets = tuple(Net(sources[t], tuple(card for card in readers[t] if card > sources[t])) for t in drawn)
    labels = tuple(shape_text(graph.tensors[tensor].source_shape) for tensor in drawn)
    return Diagram(graph, tuple(cards), nets, labels, lay_out([_size(card) for card in cards], nets, progress))


def _layer_card(graph: Graph, layer: Layer) -> Card:
    lines = [_one_line(layer.label)]
    # Shapes, axes and paddings are constants too, but no one thinks of them as weights.
    weights = [
        t for t in (stored_form(graph, index) for index in layer.weights) if t.quantization or t.dtype.kind == "f"
    ]
    if weights:
        lines.append("  ".join(f"⟨{shape_text(tensor.source_shape)}⟩" for tensor in weights[:3]))
        lines[-1] += f"  +{len(weights) - 3}" if len(weights) > 3 else f"  {weights[0].type_name}"
    return Card(_one_line(op_title(graph, layer)), tuple(lines), op_family(layer.op), layer.index)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _size(card: Card) -> tuple[float, float]:
    title = len(card.title) * _CHARACTER_WIDTH * 1.1 + 24
    if card.tensor is not None:
        return min(round(title + (len(card.lines[0]) + 2) * _CHARACTER_WIDTH), _WIDEST), HEADER_HEIGHT + 4
    lines = [len(line) * _CHARACTER_WIDTH + 20 for line in card.lines]
    lines[-1] += _BADGE_WIDTH
    width = min(max(title, *lines, _NARROWEST), _WIDEST)
    return 2 * round(width / 2), HEADER_HEIGHT + LINE_HEIGHT * len(card.lines) + 7
