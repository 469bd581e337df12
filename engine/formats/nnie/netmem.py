"""`netmem_info.data`: where the vendor's mapper put each layer's output in the temp buffer."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes, write_bytes

_RECORD = struct.Struct("<4I")
_OUTSIDE = 0xAABBCCDD


class Allocation(NamedTuple):
    id: int
    type: int
    offset: int | None
    """None for a Report node, which writes to the caller's blob."""
    size: int


def read_netmem(path: Path) -> list[Allocation]:
    data = read_bytes(path)
    if len(data) % _RECORD.size:
        cause = f"it is cut off at byte {len(data):,}, inside record {len(data) // _RECORD.size}"
        raise RuyiError(cause, "Copy it again.", path)
    rows = map(Allocation._make, _RECORD.iter_unpack(data))
    return [row._replace(offset=None) if row.offset == _OUTSIDE else row for row in rows]


def write_netmem(path: Path, allocations: Iterable[Allocation]) -> None:
    rows = (row._replace(offset=_OUTSIDE) if row.offset is None else row for row in allocations)
    write_bytes(path, b"".join(_RECORD.pack(*row) for row in rows))
