"""Patching device addresses into instruction chunks, as a driver does for each request.

A chunk is one little-endian number, and a field is 32 bits of it at any bit offset.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ruyi.engine.formats.edgetpu.consistency import field_faults
from ruyi.engine.formats.edgetpu.package import FIELD_BITS, BufferKind, BufferRef, Executable, Field
from ruyi.engine.support.errors import Problem, RuyiError

_HALF = (1 << FIELD_BITS) - 1


@dataclass(frozen=True)
class Addresses:
    """64-bit device addresses. An input or an output has one, or a list with one for each batch item."""

    parameters: int | None = None
    scratch: int | None = None
    inputs: Mapping[str, int | Sequence[int | None]] = field(default_factory=dict)
    outputs: Mapping[str, int | Sequence[int | None]] = field(default_factory=dict)

    @classmethod
    def by_buffer(cls, given: Mapping[BufferRef, int]) -> "Addresses":
        def named(kind: BufferKind) -> dict[str, list[int | None]]:
            last = {buffer.name: buffer.batch for buffer in sorted(given, key=lambda b: b.batch) if buffer.kind == kind}
            return {name: [given.get(BufferRef(kind, name, item)) for item in range(last[name] + 1)] for name in last}

        single = {buffer.kind: address for buffer, address in given.items()}
        return cls(single.get("PARAMETER"), single.get("SCRATCH"), named("INPUT"), named("OUTPUT"))

    def of(self, buffer: BufferRef) -> int | None:
        if buffer.kind in {"PARAMETER", "SCRATCH"}:
            return self.parameters if buffer.kind == "PARAMETER" else self.scratch
        given = (self.inputs if buffer.kind == "INPUT" else self.outputs).get(buffer.name, ())
        items = given if isinstance(given, Sequence) else (given,)
        return items[buffer.batch] if buffer.batch < len(items) else None


def parse_address(text: str) -> int:
    """Hexadecimal with 0x, or decimal."""
    try:
        address = int(text, 0)
    except ValueError:
        address = -1
    if not 0 <= address < 2**64:
        raise RuyiError(f"'{text}' is not a 64-bit address", "Write it as 0x80001000, or in decimal.")
    return address


def bytes_of(field: Field) -> slice:
    """The four or five bytes that the field touches."""
    return slice(field.offset_bit // 8, (field.offset_bit + FIELD_BITS + 7) // 8)


def read_field(data: bytes, field: Field) -> int:
    return int.from_bytes(data[bytes_of(field)], "little") >> field.offset_bit % 8 & _HALF


def write_field(data: bytearray, field: Field, address: int) -> None:
    """Puts in the field's half of the address."""
    span, shift = bytes_of(field), field.offset_bit % 8
    half = address >> FIELD_BITS if field.upper else address & _HALF
    neighbours = int.from_bytes(data[span], "little") & ~(_HALF << shift)
    data[span] = (neighbours | half << shift).to_bytes(span.stop - span.start, "little")


def link(executable: Executable, addresses: Addresses, path: Path | None = None) -> list[bytes]:
    """Patched copies of the chunks. Parameters or scratch of no size need no address: their fields then stay."""
    problems, linked = [], []
    for index, chunk in enumerate(executable.chunks):
        data = bytearray(chunk.data)
        faults = list(field_faults(chunk, index))
        for site in () if faults else chunk.fields:
            address = addresses.of(site.buffer)
            if address is not None and 0 <= address < 2**64:
                write_field(data, site, int(address))
            elif address is not None:
                faults.append(f"the address {address:#x} for {site} of chunk {index} does not fit in 64 bits")
            elif executable.size_of(site.buffer):
                faults.append(f"no address was given for {site} of chunk {index}")
        problems += [Problem("error", fault) for fault in faults]
        linked.append(bytes(data))
    if problems:
        raise RuyiError.from_problems(f"{executable.type} cannot be linked", problems, path)
    return linked
