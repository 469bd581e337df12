"""`cnn_net_tree.dot`: the mapper's final graph, which gives the simulator's numbered dumps their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.graph import Shape
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text, write_text

DOT_NAME = "cnn_net_tree.dot"

_NODE = re.compile(r'label\s*=\s*"([^"]*)"')
_EDGE = re.compile(r'^[ \t]*"?([^\s"]+)"?[ \t]*->[ \t]*"?([^\s";]+)', re.MULTILINE)
_ID = re.compile(r"segment id: *(\d{1,9})\s+id: *(\d{1,9})\s+type: *(-?\d{1,9})")


@dataclass(frozen=True)
class DotLayer:
    name: str
    segment: int
    id: int
    type: int
    type_name: str
    input_shape: Shape
    output_shape: Shape
    """Channels, height and width."""
    bit_mode: int = 0
    """Of its input: 0 is 8-bit, 1 is 16-bit and 2 is 20.12."""
    deltas: tuple[int, ...] = ()
    """One for each input."""
    sources: tuple[str, ...] = ()
    """The layers that it reads."""


def read_dot(path: Path) -> list[DotLayer]:
    text = read_text(path)
    sources: dict[str, list[str]] = {}
    for source, reader in _EDGE.findall(text):
        sources.setdefault(reader, []).append(source)
    layers = []
    for match in _NODE.finditer(text):
        label = match[1].replace("\\n", "\n")
        if numbers := _ID.search(label):
            name = label.partition("\n")[0].strip()
            segment, layer_id, kind = map(int, numbers.groups())
            shapes = _numbers(label, "input size"), _numbers(label, "output size")
            bit_mode, deltas = (*_numbers(label, "data_bit_mode"), 0)[0], _numbers(label, "data_delta")
            read = tuple(sources.get(name, ()))
            layers.append(
                DotLayer(name, segment, layer_id, kind, _field(label, "type name"), *shapes, bit_mode, deltas, read)
            )
    if not layers:
        raise RuyiError("it gives no layer ids", f"Use the {DOT_NAME} that the mapper wrote with the model.", path)
    if not text.rstrip().endswith("}"):
        raise RuyiError("the graph is cut off", "Copy it again.", path, text.rstrip().count("\n") + 1)
    return layers


def write_dot(path: Path, layers: Sequence[DotLayer]) -> None:
    """Names must hold no quotes or white space."""
    lines = ["digraph cnn_tree {"]
    for layer in layers:
        deltas = ", ".join(map(str, layer.deltas)) or "0"
        label = [
            layer.name,
            f" net segment id: {layer.segment}",
            f" id: {layer.id}  type: {layer.type}",
            f"type name: {layer.type_name}",
            f" input size: {'*'.join(map(str, layer.input_shape))}",
            f" output size: {'*'.join(map(str, layer.output_shape))}",
            f" data_bit_mode: {layer.bit_mode}",
            f" data_delta: ({deltas})" if len(layer.deltas) > 1 else f" data_delta: {deltas}",
        ]
        lines.append('"{}" [shape=box, label="{}"];'.format(layer.name, "\\n".join(label)))
        lines += [f'"{source}" -> "{layer.name}";' for source in layer.sources]
    write_text(path, "\n".join([*lines, "}", ""]))


def _field(label: str, key: str) -> str:
    return label.partition(f"{key}:")[2].partition("\n")[0].strip()


def _numbers(label: str, key: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"-?\d{1,10}", _field(label, key))))
