"""What is known of the vendor's compiled model. Its weights and instructions are not decoded."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.package.deployment import BLOB_TYPES
from ruyi.engine.graph import Shape
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes

CHIPS = {"1.1": ("hi3559a",), "1.2": ("hi3519a", "hi3516dv300", "hi3516cv500")}
LAYER_TYPES = {
    0: "Convolution",
    3: "PoolingMax",
    18: "Normalize",
    27: "Eltwise",
    31: "Permute",
    35: "Slice",
    37: "Concat",
    44: "Preprocess",
    45: "Report",
}
LIKELY_LAYER_TYPES = {1: "Deconvolution", 4: "DepthwiseConv", 5: "InnerProduct", 6: "LRN", 16: "Softmax", 39: "Reshape"}

_CHIP_HEADER, _FUNCTIONAL_HEADER, _OLD_FUNCTIONAL_HEADER = 192, 64, 48
_MOST_SEGMENTS = 8
_LAYER_TABLE = 176
_LAYER = struct.Struct("<BBH2xHII4xI2xH4xiI8x")
_CHIP_NODE = struct.Struct("<IIIBxBx32s16x")
_FUNCTIONAL_NODE = struct.Struct("<IIIBxH32s")
_HINT = "Copy it again, or compile it again with the vendor's mapper."


@dataclass(frozen=True)
class WkNode:
    """An input or an output of a segment."""

    name: str
    shape: Shape
    """Channels, height and width, as the board's API gives them: a vector's length is its width."""
    blob_type: str


@dataclass(frozen=True)
class WkSegment:
    net_type: int
    inputs: tuple[WkNode, ...]
    outputs: tuple[WkNode, ...]
    roi_layers: int
    max_steps: int = 0
    instruction_bytes: int = 0

    @property
    def kind(self) -> str:
        return {0: "plain", 1: "with ROI layers", 2: "recurrent"}.get(self.net_type, f"type {self.net_type}")


@dataclass(frozen=True)
class WkLayer:
    """A row of the layer table. `offset` and `size` place its output in the temp buffer."""

    segment: int
    id: int
    type: int
    shape: Shape
    value_bytes: int
    offset: int
    size: int
    stride: int
    delta: int

    @property
    def type_name(self) -> str:
        """Ends in a question mark where the number's meaning is inferred."""
        if self.type in LIKELY_LAYER_TYPES:
            return f"{LIKELY_LAYER_TYPES[self.type]}?"
        return LAYER_TYPES.get(self.type, f"type {self.type}")


@dataclass(frozen=True)
class Wk:
    path: Path
    crc_ok: bool
    functional: bool
    """For the functional simulator only. Such a file has no layer table."""
    nnie_version: str
    """Empty where the file does not say."""
    mapper_version: str
    mapper_build: str
    """The mapper's own build stamp, not the time of conversion."""
    alignment: int
    temp_buffer_bytes: int
    segments: tuple[WkSegment, ...]
    layers: tuple[WkLayer, ...]
    problems: tuple[Problem, ...] = ()

    @property
    def chips(self) -> tuple[str, ...]:
        """The targets that load it."""
        return () if self.functional else CHIPS.get(self.nnie_version, ())

    @property
    def memory_map(self) -> tuple[WkLayer, ...]:
        """The layers that take room in the temp buffer, in running order."""
        return tuple(layer for layer in self.layers if layer.size)


def read_wk(path: Path) -> Wk:
    """A bad checksum, or a cut after the node tables, is among the problems; the rest is still read."""
    data = read_bytes(path)
    try:
        return _parse(data, path)
    except struct.error:
        raise RuyiError(f"it is cut off: it ends at byte {len(data):,}, inside its tables", _HINT, path) from None


def _parse(data: bytes, path: Path) -> Wk:
    crc, header_size, temp_size = struct.unpack_from("<I4xII", data)
    if header_size not in {_CHIP_HEADER, _FUNCTIONAL_HEADER, _OLD_FUNCTIONAL_HEADER}:
        raise RuyiError("this is not an NNIE .wk file", "Give the file that the vendor's mapper wrote.", path)
    functional = header_size != _CHIP_HEADER
    # The oldest header has no version block.
    stamp = 16 if header_size == _OLD_FUNCTIONAL_HEADER else 32
    build, count, alignment, base, length = struct.unpack_from("<16sxBBxII", data, stamp)
    if not 1 <= count <= _MOST_SEGMENTS:
        raise RuyiError(f"byte {stamp + 17} gives it {count} segments, and 1 to 8 are possible", _HINT, path)
    segments = _segments(data, header_size, count)
    problems: list[Problem] = []
    end = len(data) if functional else base + length
    needed = struct.unpack_from("<I", data, stamp + 28)[0] if functional else end
    actual = zlib.crc32(memoryview(data)[4:end], 0xFFFFFFFF)
    if actual != crc:
        cut = f"it is cut off at byte {len(data):,} of {needed:,}"
        wrong = f"its checksum is {crc:08x}, but bytes 4 to {end:,} give {actual:08x}"
        problems.append(Problem("error", cut if len(data) < needed else wrong, _HINT, path, cause="bad-checksum"))
    layers = () if functional else _layers(data, base, path, problems)
    nnie, mapper = _versions(data[16:32]) if stamp == 32 else ("", "")
    return Wk(
        path, actual == crc, functional, nnie, mapper, _text(build), alignment, temp_size, segments, layers,
        tuple(problems),
    )  # fmt: skip


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("utf-8", "replace")


def _versions(block: bytes) -> tuple[str, str]:
    if block.startswith(b"V"):
        return "", _text(block)
    build = int.from_bytes(block[12:], "little")
    return f"{block[2]}.{block[3]}", f"{'.'.join(map(str, block[8:12]))}_B{build:03d}"


def _segments(data: bytes, header_size: int, count: int) -> tuple[WkSegment, ...]:
    on_chip = header_size == _CHIP_HEADER
    node_format = _CHIP_NODE if on_chip else _FUNCTIONAL_NODE
    segments, position = [], header_size
    for _ in range(count):
        net_type, inputs, outputs, roi_layers, steps, code = struct.unpack_from("<4BH6xI", data, position)
        position += 16 if on_chip else 32
        nodes = []
        for slot in range(inputs + outputs):
            height, width, channels, flag, kind, name = node_format.unpack_from(data, position)
            position += node_format.size
            if slot < inputs:
                kind = kind if on_chip else flag
                blob_type = BLOB_TYPES[kind] if kind < len(BLOB_TYPES) else f"type {kind}"
            else:
                blob_type = "VEC_S32" if (height, width) == (1, 1) and not (on_chip and flag) else "S32"
            vector = blob_type == "VEC_S32" and width == 1
            nodes.append(WkNode(_text(name), (1, 1, channels) if vector else (channels, height, width), blob_type))
        details = (steps, code) if on_chip else (0, 0)
        segments.append(WkSegment(net_type, tuple(nodes[:inputs]), tuple(nodes[inputs:]), roi_layers, *details))
    return tuple(segments)


def _layers(data: bytes, base: int, path: Path, problems: list[Problem]) -> tuple[WkLayer, ...]:
    start, length = struct.unpack_from("<II", data, _LAYER_TABLE)
    table = data[base + start : base + start + length]
    if len(table) < length:
        message = f"its layer table is cut off: the file ends at byte {len(data):,} of {base + start + length:,}"
        problems.append(Problem("warning", message, _HINT, path))
    layers: list[WkLayer] = []
    for row in _LAYER.iter_unpack(table[: len(table) - len(table) % _LAYER.size]):
        kind, value_bytes, width, height, channels, offset, stride, layer_id, delta, size = row
        # Ids start again in each segment.
        segment = layers[-1].segment + (layer_id <= layers[-1].id) if layers else 0
        shape = (channels, height, width)
        layers.append(WkLayer(segment, layer_id, kind, shape, value_bytes, offset, size, stride, delta))
    return tuple(layers)
