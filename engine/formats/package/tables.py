"""FlatBuffer tables to and from dictionaries, as the schema's text describes them. No generated code is needed."""

import re
import struct
from collections.abc import Mapping
from functools import cache
from typing import Any

import flatbuffers
import numpy as np

from ruyi.engine.support.shipped import resource

Record = dict[str, Any]

IDENTIFIER = b"RWKP"
_NUMBERS = {"int": "<i4", "float": "<f4", "ubyte": "u1"}


@cache
def schema() -> dict[str, list[tuple[str, str]]]:
    """Table -> the name and type of each field."""
    text = resource("schemas", "rwk.fbs").read_text("utf-8")
    tables = re.findall(r"table (\w+) \{(.*?)\}", re.sub(r"//.*", "", text), re.DOTALL)
    return {name: re.findall(r"(\w+): (\S+);", body) for name, body in tables}


def encode(table: str, record: Mapping[str, Any]) -> bytes:
    """Fields that are None or absent are left out."""
    builder = flatbuffers.Builder(1 << 16)
    builder.Finish(_build(builder, table, record), IDENTIFIER)
    return bytes(builder.Output())


def _build(builder: Any, kind: str, value: Any) -> Any:
    if kind == "string":
        return builder.CreateString(value, errors="replace")
    if kind.startswith("["):
        element = kind[1:-1]
        if element in _NUMBERS:
            numbers = np.frombuffer(value, "u1") if element == "ubyte" else np.asarray(value, _NUMBERS[element])
            return builder.CreateNumpyVector(numbers.reshape(-1))
        members = [_build(builder, element, member) for member in value]
        builder.StartVector(4, len(members), 4)
        for member in reversed(members):
            builder.PrependUOffsetTRelative(member)
        return builder.EndVector()
    fields = schema()[kind]
    given = [(slot, type_, value[name]) for slot, (name, type_) in enumerate(fields) if value.get(name) is not None]
    offsets = {slot: _build(builder, type_, field) for slot, type_, field in given if type_ not in {"int", "bool"}}
    builder.StartObject(len(fields))
    for slot, type_, field in given:
        if slot in offsets:
            builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
        else:
            (builder.PrependInt32Slot if type_ == "int" else builder.PrependBoolSlot)(slot, field, 0)
    return builder.EndObject()


class Decoder:
    """Raises ValueError or struct.error on a damaged buffer."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        # Offsets may point at one another, so a small file could otherwise unfold into a huge one.
        self._budget = 2 * len(data)

    def root(self, table: str, only: str | None = None) -> Record:
        """Absent numbers are 0, and other absent fields None. With `only`, no other field is looked at."""
        return self._table(table, self._follow(0), only)

    def _number(self, code: str, position: int) -> int:
        if position < 0:
            raise ValueError("an offset leads out of the file")
        return int(struct.unpack_from(code, self._data, position)[0])

    def _follow(self, position: int) -> int:
        return position + self._number("<I", position)

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise ValueError("its tables hold more than the file does")

    def _table(self, table: str, position: int, only: str | None = None) -> Record:
        self._spend(4)
        slots = position - self._number("<i", position)
        count = self._number("<H", slots) // 2 - 2
        record: Record = {}
        for slot, (name, kind) in enumerate(schema()[table]):
            offset = self._number("<H", slots + 4 + 2 * slot) if slot < count and only in {None, name} else 0
            if kind == "int":
                record[name] = self._number("<i", position + offset) if offset else 0
            elif kind == "bool":
                record[name] = bool(offset and self._number("B", position + offset))
            else:
                record[name] = self._value(kind, self._follow(position + offset)) if offset else None
        return record

    def _value(self, kind: str, position: int) -> Any:
        if kind in schema():
            return self._table(kind, position)
        length, element = self._number("<I", position), "ubyte" if kind == "string" else kind[1:-1]
        self._spend(length)
        if element not in _NUMBERS:
            return tuple(self._value(element, self._follow(position + 4 + 4 * index)) for index in range(length))
        numbers = np.frombuffer(self._data, _NUMBERS[element], length, position + 4)
        if kind == "string":
            return numbers.tobytes().decode("utf-8")
        return tuple(numbers.tolist()) if element == "int" else numbers
