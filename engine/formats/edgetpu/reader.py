"""From the custom op's FlexBuffer through Package and MultiExecutable to each Executable."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from flatbuffers import flexbuffers

from ruyi.engine.formats.edgetpu.consistency import package_faults
from ruyi.engine.formats.edgetpu.package import (
    BUFFER_KINDS,
    CUSTOM_OP,
    DATA_TYPES,
    EXECUTABLE_TYPES,
    HINT_KINDS,
    BufferRef,
    Chunk,
    DeviceLayer,
    Executable,
    Field,
    Hint,
    Package,
    Ranges,
    Slice,
    Tiling,
)
from ruyi.engine.formats.edgetpu.tables import DAMAGE, I16, I64, U8, U64, Slots
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError

_IDENTIFIER = b"DWN1"
_PACKAGE_KEY = "4"
_OTHER_KEYS = ("1", "2", "3", "5", "6", "7")
_MOST_CHIPS = 64
_OUTPUT_LAYER_TAG = 1
_AGAIN = "Copy it again, or compile it again with edgetpu_compiler."

Member = TypeVar("Member")


class _Unreadable(Exception):
    """The bytes are whole, but they say something that Ruyi cannot follow."""


def read_packages(model: Model) -> list[Package]:
    """One for each compiled op, of which there is usually one."""
    packages = [
        parse_package(node.custom_options or b"", index, model.path)
        for index, node in enumerate(model.graph.nodes)
        if node.op == CUSTOM_OP
    ]
    if not packages:
        hint = "Give the file that edgetpu_compiler wrote, or check this one with `ruyi info --target edgetpu`."
        raise RuyiError("this model is not compiled for the Edge TPU", hint, model.path)
    return packages


def parse_package(options: bytes, node: int = 0, path: Path | None = None) -> Package:
    """Takes the op's custom options."""
    try:
        package = _package(options, node, path)
    except _Unreadable as error:
        raise RuyiError(f"its Edge TPU package {error}", _AGAIN, path) from None
    except DAMAGE:
        raise RuyiError(f"its Edge TPU package is cut off or damaged ({len(options):,} bytes)", _AGAIN, path) from None
    for fault in package_faults(package):
        raise RuyiError(f"its Edge TPU package is inconsistent: {fault}", _AGAIN, path)
    return package


def _package(options: bytes, node: int, path: Path | None) -> Package:
    entries = flexbuffers.GetRoot(options).AsMap
    # It has the string type but is binary.
    data = _flex_bytes(entries[_PACKAGE_KEY])
    if data[4:8] != _IDENTIFIER:
        raise _Unreadable(f"lacks the {_IDENTIFIER.decode()} mark")
    root = Slots.root(data)
    if root.tables(6) and not root.blob(1):
        raise _Unreadable("is for several chips at once, which Ruyi does not read")
    return Package(
        node=node,
        path=path,
        file_bytes=len(data),
        options={key: value for key in _OTHER_KEYS if (value := _option(entries, key)) is not None},
        min_runtime_version=root.number(0),
        compiler_version=root.text(4),
        model_identifier=root.text(7),
        signature_bytes=len(root.blob(2)),
        keypair_version=root.number(3),
        virtual_chip_id=root.number(5),
        executables=tuple(map(_executable, Slots.root(root.blob(1)).blobs(0))),
    )


def _flex_bytes(value: flexbuffers.Ref) -> bytes:
    return bytes(value.AsBlob if value.IsBlob else value.AsStringBytes)


def _option(entries: flexbuffers.Map, key: str) -> int | list[int] | None:
    try:
        value = entries[key]
    except KeyError:
        return None
    if value.IsString or value.IsBlob:
        return len(_flex_bytes(value))
    if value.IsNumeric:
        return int(value.AsInt)
    items = value.AsTypedVector if value.IsTypedVector else value.AsVector
    return [int(items[index].AsInt) for index in range(min(len(items), _MOST_CHIPS)) if items[index].IsNumeric]


def _member(members: Sequence[Member], number: int, what: str) -> Member:
    if not 0 <= number < len(members):
        raise _Unreadable(f"has {what} that Ruyi does not know")
    return members[number]


def _executable(data: bytes) -> Executable:
    root = Slots.root(data)
    chunks = tuple(Chunk(table.blob(0), tuple(map(_field, table.tables(1)))) for table in root.tables(5))
    hints = root.table(7)
    return Executable(
        type=_member(EXECUTABLE_TYPES, root.number(13, I16), "a type of executable"),
        name=root.text(1),
        chip=root.text(10),
        file_bytes=len(data),
        batch_size=root.number(3),
        scratch_bytes=root.number(4),
        parameters=root.blob(6),
        caching_token=root.number(14, U64),
        chunks=chunks,
        inputs=tuple(map(_layer, root.tables(8))),
        outputs=tuple(map(_layer, root.tables(9))),
        hints=tuple(_hint(table, chunks) for table in hints.tables(0)) if hints else (),
        hints_complete=bool(hints and hints.number(1, U8)),
        serialized_model_bytes=len(root.blob(2)),
        narrow_memory_per_tile=root.number(12),
        estimated_cycles=root.number(11),
        estimated_cycles_64bit=root.number(16, I64),
    )


def _buffer(meta: Slots) -> BufferRef:
    return BufferRef(_member(BUFFER_KINDS, meta.number(0, I16), "a kind of buffer"), meta.text(2), meta.number(1))


def _field(table: Slots) -> Field:
    meta = table.required(0)
    return Field(_buffer(meta), _member((False, True), meta.number(3, I16), "a field position"), table.number(1))


def _hint(table: Slots, chunks: Sequence[Chunk]) -> Hint:
    kind = _member(HINT_KINDS, table.number(0, U8) - 1, "a kind of DMA hint")
    to_device = _member((True, False), table.number(2, I16), "a DMA direction")
    if kind == "FENCE":
        return Hint(kind, to_device)
    detail = table.required(1)
    if kind == "DMA":
        return Hint(kind, to_device, _buffer(detail.required(0)), detail.number(1), detail.number(2))
    if kind == "INTERRUPT":
        return Hint(kind, to_device, index=detail.number(0, I16))
    if not 0 <= (index := detail.number(0)) < len(chunks):
        raise _Unreadable(f"is inconsistent: a DMA hint sends chunk {index}, but there are {len(chunks)}")
    return Hint(kind, to_device, size=len(chunks[index].data), index=index)


def _ranges(shape: Slots | None) -> Ranges:
    return tuple((first, last) for first, last in shape.integers(0, 2).reshape(-1, 2).tolist()) if shape else ()


def _layer(table: Slots) -> DeviceLayer:
    name, type_number, numerics = table.text(0), table.number(6, I16), table.table(5)
    if type_number not in DATA_TYPES:
        raise _Unreadable(f"gives '{name}' the data type {type_number}, which Ruyi does not know")
    output = table.table(8) if table.number(7, U8) == _OUTPUT_LAYER_TAG else None
    layout, shape_info = (output.table(0), output.table(2)) if output else (None, None)
    slices = zip(shape_info.tables(0), shape_info.integers(1).tolist(), strict=True) if shape_info else ()
    return DeviceLayer(
        name=name,
        size_bytes=table.number(1),
        yxz=(table.number(2), table.number(3), table.number(4)),
        data_type=DATA_TYPES[type_number],
        zero_point=numerics.number(0) if numerics else 0,
        scale=numerics.real(1) if numerics else 0.0,
        execution_count=table.number(9, default=1),
        ranges=_ranges(table.table(11)),
        tiling=Tiling(*(layout.integers(slot) for slot in range(6))) if layout else None,
        slices=tuple(Slice(_ranges(part.table(0)), tuple(part.integers(1).tolist()), at) for part, at in slices),
    )
