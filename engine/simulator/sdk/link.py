"""The simulator's end of the pipe to a C program. `resources/sdk/src/ruyi_link.c` is the other."""

import ctypes
import struct
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO, TypeVar

from ruyi.engine.simulator.errors import DeviceError, ErrorCode

PROTOCOL = 1

Value = TypeVar("Value", bound="ctypes.Structure | ctypes.Array[ctypes.c_uint32] | ctypes.c_uint32")


class _Order(IntEnum):
    RETURN = 0
    READ = 1
    WRITE = 2
    ALLOCATE = 3
    FREE = 4


@dataclass(frozen=True)
class Request:
    function: str
    file: Path | None
    line: int | None
    arguments: tuple[int, ...]
    """Each as 64 bits without a sign. Pointers are addresses in the program."""


class Link:
    """Raises EOFError or BrokenPipeError once the program has ended."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self.pointer_bytes = 8

    def next_request(self) -> Request:
        name_length, file_length, line, count = self._numbers(4)
        function, file = (self._take(length).decode("utf-8", "replace") for length in (name_length, file_length))
        return Request(function, Path(file) if file else None, line or None, self._numbers(count))

    def answer(self, value: int) -> None:
        self._order(_Order.RETURN, value)

    def read(self, address: int, size: int) -> bytes:
        self._order(_Order.READ, _not_null(address), size)
        return self._take(size)

    def write(self, address: int, data: bytes) -> None:
        self._order(_Order.WRITE, _not_null(address), len(data), data)

    def allocate(self, size: int) -> int:
        """Zeroed; 0 if there is no room."""
        self._order(_Order.ALLOCATE, 0, size)
        return self._numbers(1)[0]

    def free(self, address: int) -> None:
        self._order(_Order.FREE, address)

    def load(self, kind: type[Value], address: int) -> Value:
        value = kind()
        ctypes.memmove(ctypes.addressof(value), self.read(address, ctypes.sizeof(value)), ctypes.sizeof(value))
        return value

    def write_number(self, address: int, value: int, size: int = 4) -> None:
        self.write(address, value.to_bytes(size, "little"))

    def _order(self, order: _Order, first: int, size: int = 0, data: bytes = b"") -> None:
        self._outgoing.write(struct.pack("<3Q", order, first, size))
        self._outgoing.write(data)
        self._outgoing.flush()

    def _take(self, size: int) -> bytes:
        if len(data := self._incoming.read(size)) < size:
            raise EOFError
        return data

    def _numbers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self._take(8 * count))


def require_pointers(**addresses: int) -> None:
    for name, address in addresses.items():
        if not address:
            raise DeviceError(ErrorCode.NULL_PTR, f"the pointer '{name}' is null")


def _not_null(address: int) -> int:
    if not address:
        raise DeviceError(ErrorCode.NULL_PTR, "a pointer is null")
    return address
