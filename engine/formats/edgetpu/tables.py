"""Reading FlatBuffer tables by slot number, since the schema has no Python bindings."""

import struct
from typing import Any

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from ruyi.engine.graph import Array

DAMAGE = (struct.error, IndexError, ValueError, TypeError, KeyError, OverflowError)
"""What is raised when an offset or a length leads outside the buffer."""

U8, I16, I32 = number_types.Uint8Flags, number_types.Int16Flags, number_types.Int32Flags
I64, U64, F32 = number_types.Int64Flags, number_types.Uint64Flags, number_types.Float32Flags


class _Allowance:
    """Offsets may point at the same bytes again and again; reading a sound buffer takes about its own size."""

    def __init__(self, size: int) -> None:
        self._left = 4 * size + 4096

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise ValueError("more content than the buffer has room for")


class Slots:
    """One table. What is absent reads as zero or as empty."""

    def __init__(self, data: bytes, position: int, allowance: _Allowance) -> None:
        self._table = Table(data, position)
        self._data = data
        self._allowance = allowance

    @classmethod
    def root(cls, data: bytes) -> "Slots":
        return cls(data, struct.unpack_from("<I", data)[0], _Allowance(len(data)))

    def number(self, slot: int, kind: Any = I32, default: int = 0) -> int:
        return int(self._table.GetSlot(4 + 2 * slot, default, kind))

    def real(self, slot: int) -> float:
        return float(self._table.GetSlot(4 + 2 * slot, 0.0, F32))

    def blob(self, slot: int) -> bytes:
        start, count = self._vector(slot, 1)
        return self._data[start : start + count]

    def text(self, slot: int) -> str:
        return self.blob(slot).decode("utf-8", "replace")

    def integers(self, slot: int, per_item: int = 1) -> Array:
        start, count = self._vector(slot, 4 * per_item)
        return np.frombuffer(self._data, "<i4", count * per_item, start).astype(np.int64)

    def table(self, slot: int) -> "Slots | None":
        offset = self._table.Offset(4 + 2 * slot)
        return self._at(self._table.Pos + offset) if offset else None

    def required(self, slot: int) -> "Slots":
        if (table := self.table(slot)) is None:
            raise ValueError("a table is missing")
        return table

    def tables(self, slot: int) -> list["Slots"]:
        start, count = self._vector(slot, 4)
        return [self._at(start + 4 * index) for index in range(count)]

    def blobs(self, slot: int) -> list[bytes]:
        start, count = self._vector(slot, 4)
        spans = [self._span(start + 4 * index, 1) for index in range(count)]
        return [self._data[first : first + length] for first, length in spans]

    def _at(self, pointer: int) -> "Slots":
        return Slots(self._data, self._table.Indirect(pointer), self._allowance)

    def _vector(self, slot: int, item_size: int) -> tuple[int, int]:
        offset = self._table.Offset(4 + 2 * slot)
        return self._span(self._table.Pos + offset, item_size) if offset else (0, 0)

    def _span(self, pointer: int, item_size: int) -> tuple[int, int]:
        position = self._table.Indirect(pointer)
        start, count = position + 4, self._table.Get(number_types.Uint32Flags, position)
        if start + count * item_size > len(self._data):
            raise IndexError("a vector runs past the end")
        self._allowance.spend(count * item_size)
        return start, count
