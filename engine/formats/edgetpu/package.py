"""What a compiled op holds. The instruction set is not public, so chunks are only bytes with fields to patch."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Model

CUSTOM_OP = "edgetpu-custom-op"
FIELD_BITS = 32
STATE_SUFFIX = "_variable_output"

BufferKind = Literal["OUTPUT", "INPUT", "PARAMETER", "SCRATCH"]
ExecutableType = Literal["STAND_ALONE", "PARAMETER_CACHING", "EXECUTION_ONLY"]
HintKind = Literal["DMA", "INSTRUCTION", "INTERRUPT", "FENCE"]

# The file's numbers are positions in these.
BUFFER_KINDS: tuple[BufferKind, ...] = ("OUTPUT", "INPUT", "PARAMETER", "SCRATCH")
EXECUTABLE_TYPES: tuple[ExecutableType, ...] = ("STAND_ALONE", "PARAMETER_CACHING", "EXECUTION_ONLY")
HINT_KINDS: tuple[HintKind, ...] = ("DMA", "INSTRUCTION", "INTERRUPT", "FENCE")


@dataclass(frozen=True)
class DataType:
    name: str
    dtype: np.dtype[np.generic]
    flipped: bool = False
    """The chip holds it with the top bit inverted."""


DATA_TYPES = {
    0: DataType("FIXED_POINT8", np.dtype("u1")),
    1: DataType("FIXED_POINT16", np.dtype("<u2")),
    2: DataType("SIGNED_FIXED_POINT32", np.dtype("<i4")),
    3: DataType("BFLOAT", np.dtype("<u2")),
    4: DataType("HALF", np.dtype("<f2")),
    5: DataType("SINGLE", np.dtype("<f4")),
    8: DataType("SIGNED_FIXED_POINT8", np.dtype("i1"), flipped=True),
    9: DataType("SIGNED_FIXED_POINT16", np.dtype("<i2"), flipped=True),
}


@dataclass(frozen=True)
class BufferRef:
    """A buffer that the host provides. Inputs and outputs have a name, and one buffer for each batch item."""

    kind: BufferKind
    name: str = ""
    batch: int = 0

    def __str__(self) -> str:
        if self.kind in {"PARAMETER", "SCRATCH"}:
            return "parameters" if self.kind == "PARAMETER" else "scratch"
        return f"{self.kind.lower()} '{self.name}'" + (f", batch item {self.batch}" if self.batch else "")


@dataclass(frozen=True)
class Field:
    """Where half of a buffer's 64-bit address goes in a chunk."""

    buffer: BufferRef
    upper: bool
    offset_bit: int

    @property
    def half(self) -> str:
        return "UPPER" if self.upper else "LOWER"

    def __str__(self) -> str:
        return f"the {self.half.lower()} half of {self.buffer} at bit {self.offset_bit:,}"


@dataclass(frozen=True)
class Chunk:
    data: bytes
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Hint:
    """One step of the transfers that the device expects."""

    kind: HintKind
    to_device: bool
    buffer: BufferRef | None = None
    offset: int = 0
    size: int = 0
    """Of a DMA range or an instruction chunk."""
    index: int = 0
    """Of an instruction chunk or an interrupt."""

    @property
    def direction(self) -> str:
        return "INFEED" if self.to_device else "OUTFEED"

    def __str__(self) -> str:
        if self.kind == "DMA":
            return f"{self.buffer}, {self.size:,} bytes from {self.offset:,}"
        if self.kind == "INSTRUCTION":
            return f"chunk {self.index}, {self.size:,} bytes"
        return "fence" if self.kind == "FENCE" else f"interrupt {self.index}"


Ranges = tuple[tuple[int, int], ...]
"""A first and a last index for each axis."""


@dataclass(frozen=True)
class Slice:
    """A block of an output, at a byte offset, with strides in elements."""

    ranges: Ranges
    strides: tuple[int, ...]
    offset: int


@dataclass(frozen=True, eq=False)
class Tiling:
    """Element (y, x, z) is at tile_start[tile_of_y[y] + tile_of_x[x]] + row[y] * row_size[x] + column[x] + z."""

    tile_of_y: Array
    tile_of_x: Array
    tile_start: Array
    column: Array
    row: Array
    row_size: Array


@dataclass(frozen=True, eq=False)
class DeviceLayer:
    """An input or an output as the device holds it."""

    name: str
    size_bytes: int
    """With padding, for one execution of one batch item."""
    yxz: tuple[int, int, int]
    data_type: DataType
    zero_point: int
    scale: float
    execution_count: int
    ranges: Ranges
    tiling: Tiling | None = None
    slices: tuple[Slice, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(last - first + 1 for first, last in self.ranges) if self.slices else self.yxz

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Executable:
    type: ExecutableType
    name: str
    chip: str
    file_bytes: int
    batch_size: int
    scratch_bytes: int
    parameters: bytes
    caching_token: int
    chunks: tuple[Chunk, ...]
    inputs: tuple[DeviceLayer, ...]
    outputs: tuple[DeviceLayer, ...]
    hints: tuple[Hint, ...]
    hints_complete: bool
    serialized_model_bytes: int
    narrow_memory_per_tile: int
    estimated_cycles: int
    estimated_cycles_64bit: int

    @property
    def buffers(self) -> tuple[BufferRef, ...]:
        """Those that its fields name, each once."""
        return tuple(dict.fromkeys(field.buffer for chunk in self.chunks for field in chunk.fields))

    def size_of(self, buffer: BufferRef) -> int:
        if buffer.kind in {"PARAMETER", "SCRATCH"}:
            return len(self.parameters) if buffer.kind == "PARAMETER" else self.scratch_bytes
        layers = self.inputs if buffer.kind == "INPUT" else self.outputs
        return next(layer.size_bytes * layer.execution_count for layer in layers if layer.name == buffer.name)


@dataclass(frozen=True, eq=False)
class Package:
    node: int
    """The compiled op, in the model's main graph."""
    path: Path | None
    file_bytes: int
    options: dict[str, int | list[int]]
    """The op's other FlexBuffer entries; text and bytes by their length."""
    min_runtime_version: int
    compiler_version: str
    model_identifier: str
    signature_bytes: int
    keypair_version: int
    virtual_chip_id: int
    executables: tuple[Executable, ...]

    @property
    def main(self) -> Executable:
        """The one that runs each inference. Where all three types are present, the driver takes STAND_ALONE."""
        preference = ("STAND_ALONE", "EXECUTION_ONLY", "PARAMETER_CACHING")
        return min(self.executables, key=lambda executable: preference.index(executable.type))

    @property
    def cached_bytes(self) -> int:
        """Parameters that are sent once and stay on the chip."""
        others = (executable for executable in self.executables if executable is not self.main)
        return sum(len(executable.parameters) for executable in others) if len(self.executables) == 2 else 0

    @property
    def streamed_bytes(self) -> int:
        """Parameters that are sent on every inference."""
        return len(self.main.parameters)

    def shares_token(self, other: "Package") -> bool:
        """Whether the two can take turns on a device without evicting each other's parameters."""
        return self.main.caching_token == other.main.caching_token != 0


def is_compiled(model: Model) -> bool:
    return any(node.op == CUSTOM_OP for node in model.graph.nodes)


def cpu_ops(model: Model) -> dict[str, int]:
    """Op -> how many of it the compiler left on the CPU."""
    return dict(Counter(node.op for node in model.graph.nodes if node.op != CUSTOM_OP))
