"""A tensor's description, and the conversions between our layout and its source's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruyi.engine.graph.quantization import Quantization

Array = NDArray[Any]
Shape = tuple[int, ...]

NCHW = (0, 3, 1, 2)
"""The `source_axes` of a feature map that its source file keeps channels first."""
PACKED_BITS = {"INT2": 2, "INT4": 4, "UINT4": 4}
"""The storages that have several values in a byte."""
BLOCKS = "blocks"
"""The entry of a blockwise tensor's extras that holds its integers and scales."""


class Rounding(NamedTuple):
    """How a file stores a constant that its reader has turned into floats."""

    bits: int
    mean_square_step: float


def squeezed(shape: Sequence[int]) -> Shape:
    """Without its axes of length 1."""
    return tuple(length for length in shape if length != 1)


def fits_four_bits(codes: Array) -> bool:
    """Most arrays show that they do not in their first values."""
    low = -8 if codes.dtype.kind == "i" else 0
    parts = codes.flat[:64], codes
    return all(low <= part.min() and part.max() < low + 16 for part in parts) and bool(codes.any())


def format_shape(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "scalar"


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works it out anew each time, in Python."""
    return dtype.name


@cache
def _inverse(axes: tuple[int, ...]) -> list[int]:
    return sorted(range(len(axes)), key=axes.__getitem__)


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    shape: Shape
    """In our layout: feature maps have their channels last."""
    dtype: np.dtype[Any]
    quantization: Quantization | None = None
    data: Array | None = None
    """The value of a constant, dense and unpacked. Never written to."""
    source_axes: tuple[int, ...] | None = None
    """`array.transpose(source_axes)` is the layout that the user knows; None when it is ours."""
    aliases: tuple[str, ...] = ()
    """Other names that find this tensor in a trace, such as its Caffe blob."""
    origin: str | None = None
    """Provenance: the name of the tensor that this one stands for in the model it was mapped from."""
    internal: bool = False
    """Made up by a reader or a pass. Users never see it: its producer folds into the layer that reads it."""
    is_variable: bool = False
    """State that an op keeps between runs."""
    storage: str | None = None
    """The file's type where NumPy has none: INT4 (held unpacked in int8), RESOURCE, STRING and so on."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What only its file format cares about, kept so that it round-trips."""
    is_open: bool = False
    """Only a run can tell its shape, as for the boxes that pass a threshold. `shape` has 1 for each such size."""
    rounding: Rounding | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        if self.is_blockwise:
            return int(self.extras[BLOCKS].integers.nbytes)
        return (self.size * self.bits + 7) // 8

    @property
    def bits(self) -> int:
        return PACKED_BITS.get(self.storage or "", 8 * self.dtype.itemsize)

    @property
    def is_blockwise(self) -> bool:
        """Its file has integers with a scale for each block. `data` is their real values, and `storage` their type."""
        return self.storage is not None and BLOCKS in self.extras

    @property
    def type_name(self) -> str:
        return self.storage.lower() if self.storage else name_of(self.dtype)

    @property
    def source_shape(self) -> Shape:
        return self.shape if self.source_axes is None else tuple(self.shape[axis] for axis in self.source_axes)

    def to_source(self, array: Array) -> Array:
        return array if self.source_axes is None else array.transpose(self.source_axes)

    def from_source(self, array: Array) -> Array:
        return array if self.source_axes is None else array.transpose(_inverse(self.source_axes))

    def with_source_shape(self, shape: Shape) -> "Tensor":
        return replace(self, shape=self.from_source(np.broadcast_to(False, shape)).shape)

    def to_real(self, array: Array) -> NDArray[np.float32]:
        """Of complex values, the real parts."""
        if self.quantization is not None:
            return self.quantization.dequantize(array)
        if array.dtype == np.float32:
            return array
        with np.errstate(over="ignore"):
            return array.real.astype(np.float32, copy=False)

    def from_real(self, real: Array) -> Array:
        """The stored values nearest to `real`."""
        if self.quantization is not None:
            return self.quantization.quantize(real, self.dtype)
        if self.dtype.kind in "iu":
            return Quantization.of(1.0).quantize(real, self.dtype)
        with np.errstate(over="ignore"):
            return real.astype(self.dtype, copy=False)

    def with_data(self, data: Array, quantization: Quantization | None = None) -> "Tensor":
        """This constant with another value. How the old one was stored no longer applies."""
        return replace(
            self,
            shape=data.shape,
            dtype=data.dtype,
            data=data,
            quantization=quantization,
            storage=None,
            extras={},
            rounding=None,
        )

    def describe(self) -> str:
        return f"{format_shape(self.source_shape)} {self.type_name}"
