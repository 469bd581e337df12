"""What a prototxt declares: its inputs, and the layers that run at test time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ruyi.engine.formats.prototext import Message, Span
from ruyi.engine.graph import Shape
from ruyi.engine.support.errors import RuyiError

DATA_TYPES = frozenset({"AnnotatedData", "Data", "DenseImageData", "HDF5Data", "ImageData", "MemoryData", "WindowData"})

# V1 files name types in upper case. These are the ones that are not simply the words capitalized.
_V1_TYPES = {
    "ABSVAL": "AbsVal",
    "ARGMAX": "ArgMax",
    "BNLL": "BNLL",
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "LRN": "LRN",
    "MVN": "MVN",
    "RELU": "ReLU",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
    "TANH": "TanH",
}


@dataclass(frozen=True, eq=False)
class CaffeLayer:
    """One layer as the prototxt has it."""

    name: str
    """Unique in its network: a repeated name gets a number."""
    type: str
    """In today's spelling, for V1 files too."""
    bottoms: tuple[str, ...]
    tops: tuple[str, ...]
    message: Message
    """The whole block: `message.message("pooling_param")` gives its parameters."""
    span: Span
    """From the word `layer` to the closing brace."""

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def only_trains(self) -> bool:
        return self.type.endswith("Loss") or self.type in {"Accuracy", "DetectionEvaluate", "HDF5Output"}


@dataclass(frozen=True)
class DeclaredInput:
    name: str
    shape: Shape | None
    line: int
    layer: CaffeLayer | None = None


def unmarked(name: str) -> str:
    """A layer's name without the endings that speak to the NNIE mapper."""
    return re.sub(r"(?:_cpu|_hp){1,4}$", "", name)


def deployed_layers(net: Message) -> list[CaffeLayer]:
    layers: list[CaffeLayer] = []
    counts: dict[str, int] = {}
    state = net.message("state")
    for keyword in ("layers", "layer"):
        for field, block in zip(net.find(keyword), net.messages(keyword), strict=True):
            if not _runs_in_test(block, state):
                continue
            kind, tops = block.text("type"), tuple(block.texts("top"))
            if not kind:
                hint = "Give it one. Files in Caffe's oldest format need its upgrade_net_proto_text tool."
                raise RuyiError("this layer has no type", hint, net.path, field.span.line)
            if keyword == "layers" and kind.isupper():
                kind = _V1_TYPES.get(kind, kind.title().replace("_", ""))
            name = block.text("name") or (tops[0] if tops else kind)
            counts[name] = counts.get(name, 0) + 1
            name = name if counts[name] == 1 else f"{name}#{counts[name]}"
            layers.append(CaffeLayer(name, kind, tuple(block.texts("bottom")), tops, block, field.span))
    if not layers:
        solver = "net" in net or "base_lr" in net
        hint = "This is a solver: open the network that it names." if solver else "Open the network's deploy prototxt."
        raise RuyiError("the file describes no layers", hint, net.path)
    return sorted(layers, key=lambda layer: layer.span.start)


def _runs_in_test(layer: Message, state: Message) -> bool:
    stages, level = set(state.texts("stage")), state.integer("level", 0)

    def applies(rule: Message) -> bool:
        return (
            rule.choice("phase", ("TRAIN", "TEST"), "TEST") == "TEST"
            and rule.integer("min_level", level) <= level <= rule.integer("max_level", level)
            and stages.issuperset(rule.texts("stage"))
            and stages.isdisjoint(rule.texts("not_stage"))
        )

    if "include" in layer:
        return any(map(applies, layer.messages("include")))
    return not any(map(applies, layer.messages("exclude")))


def shapes_in(message: Message, name: str = "shape") -> list[Shape]:
    return [tuple(shape.integers("dim")) for shape in message.messages(name)]


def declared_inputs(net: Message, layers: Sequence[CaffeLayer]) -> list[DeclaredInput]:
    """From all three spellings, and from the data layers of a training file."""
    shapes, lengths = shapes_in(net, "input_shape"), net.integers("input_dim")
    if len(lengths) % 4:
        cause = f"there are {len(lengths)} input_dim lines"
        raise RuyiError(cause, "Give four for each input.", net.path, net.find("input_dim")[0].span.line)
    shapes += [tuple(lengths[start : start + 4]) for start in range(0, len(lengths), 4)]
    inputs = [
        DeclaredInput(name, shapes[slot] if slot < len(shapes) else None, field.span.line)
        for slot, (name, field) in enumerate(zip(net.texts("input"), net.find("input"), strict=True))
    ]
    read = {bottom for layer in layers if not layer.only_trains for bottom in layer.bottoms}
    for layer in layers:
        if layer.type == "Input":
            shapes = shapes_in(layer.message.message("input_param"))
            shapes *= len(layer.tops) if len(shapes) == 1 else 1
        elif layer.type in DATA_TYPES:
            shapes = _data_shapes(layer.message)
        else:
            continue
        inputs += [
            DeclaredInput(top, shapes[slot] if slot < len(shapes) else None, layer.line, layer)
            for slot, top in enumerate(layer.tops)
            if layer.type == "Input" or top in read
        ]
    return inputs


def _data_shapes(layer: Message) -> list[Shape]:
    memory, images, transform = (layer.message(f"{name}_param") for name in ("memory_data", "image_data", "transform"))
    crop, resize = transform.integer("crop_size", 0), transform.message("resize_param")
    channels = memory.integer("channels", 3 if images.flag("is_color", True) else 1)
    plane = [
        crop or memory.integer(side, 0) or images.integer(f"new_{side}", 0) or resize.integer(side, 0)
        for side in ("height", "width")
    ]
    return [(1, channels, *plane)] if all(plane) else []


def treats_samples_alike(layer: CaffeLayer) -> bool:
    """Whether the layer still means the same when the batch size changes."""
    block = layer.message.message
    if layer.type == "Reshape":
        lengths = block("reshape_param").message("shape").integers("dim")
        return block("reshape_param").integer("axis", 0) != 0 or lengths[:1] in ([0], [-1])
    if layer.type == "Permute":
        return block("permute_param").integers("order")[:1] in ([], [0])
    if layer.type in {"Concat", "Slice"}:
        param = block(f"{layer.type.lower()}_param")
        return param.integer("axis", param.integer(f"{layer.type.lower()}_dim", 1)) != 0
    return layer.type not in {"LSTM", "RNN", "Custom"}
