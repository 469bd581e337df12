"""What a driver needs, as files: chunks, parameters, and the tables as JSON and as a C header."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruyi.engine.formats.c_array import c_bytes, c_identifier, c_string
from ruyi.engine.formats.edgetpu.package import (
    BUFFER_KINDS,
    HINT_KINDS,
    BufferRef,
    DeviceLayer,
    Executable,
    Hint,
    Package,
)
from ruyi.engine.support.files import write_together

VERSION = 1

Linked = Mapping[Executable, Sequence[bytes]]

_C_TYPES = f"""\
#ifndef RUYI_EDGETPU_TYPES_V{VERSION}
#define RUYI_EDGETPU_TYPES_V{VERSION}
enum {{ {", ".join(f"EDGETPU_{kind}" for kind in BUFFER_KINDS)} }};
enum {{ {", ".join(f"EDGETPU_{kind}" for kind in HINT_KINDS)} }};

/* Bit j of the address's lower or upper half goes to bit (offset_bit + j) % 8 of byte (offset_bit + j) / 8.
   `layer` indexes the inputs or the outputs, and is -1 for parameters and scratch. */
typedef struct {{ int32_t chunk, offset_bit, buffer, layer, batch, upper; }} edgetpu_relocation;
/* `index` is the chunk or the interrupt. */
typedef struct {{ int32_t kind, to_device, buffer, layer, batch, offset, size, index; }} edgetpu_transfer;
typedef struct {{ const uint8_t *data; uint32_t size; }} edgetpu_chunk;
typedef struct {{ const char *name; int32_t size, y, x, z, element_size, sign_flipped, zero_point; }} edgetpu_layer;
#endif
"""


def describe_executable(executable: Executable, linked: Sequence[bytes] = ()) -> dict[str, Any]:
    chunks: list[dict[str, Any]] = [
        {"bytes": len(chunk.data), "fields": len(chunk.fields), "sha256": hashlib.sha256(chunk.data).hexdigest()}
        for chunk in executable.chunks
    ]
    for record, data in zip(chunks, linked, strict=False):
        record["linked_sha256"] = hashlib.sha256(data).hexdigest()
    return {
        "type": executable.type,
        "chip": executable.chip,
        "batch_size": executable.batch_size,
        "parameter_bytes": len(executable.parameters),
        "scratch_bytes": executable.scratch_bytes,
        "caching_token": f"{executable.caching_token:#018x}",
        "chunks": chunks,
        "inputs": [_layer_record(layer) for layer in executable.inputs],
        "outputs": [_layer_record(layer) for layer in executable.outputs],
        "relocations": [
            {"chunk": index, "offset_bit": field.offset_bit, **_buffer_record(field.buffer), "half": field.half}
            for index, chunk in enumerate(executable.chunks)
            for field in chunk.fields
        ],
        "dma": [_hint_record(hint) for hint in executable.hints],
        "dma_complete": executable.hints_complete,
    }


def _buffer_record(buffer: BufferRef) -> dict[str, Any]:
    return {"buffer": buffer.kind, "name": buffer.name, "batch": buffer.batch}


def _layer_record(layer: DeviceLayer) -> dict[str, Any]:
    return {
        "name": layer.name,
        "bytes": layer.size_bytes,
        "yxz": list(layer.yxz),
        "type": layer.data_type.name,
        "zero_point": layer.zero_point,
        "scale": layer.scale if abs(layer.scale) < float("inf") else None,
        "execution_count": layer.execution_count,
    }


def _hint_record(hint: Hint) -> dict[str, Any]:
    record: dict[str, Any] = {"kind": hint.kind, "direction": hint.direction}
    if hint.buffer is not None:
        return record | _buffer_record(hint.buffer) | {"offset": hint.offset, "bytes": hint.size}
    return record if hint.kind == "FENCE" else record | {"index": hint.index}


def export_packages(packages: Sequence[Package], folder: Path, name: str, linked: Linked | None = None) -> list[Path]:
    """Returns the files that it wrote. Linked chunks go beside the unlinked ones, and the header holds the unlinked."""
    symbol, linked = c_identifier(name), linked or {}
    files: dict[str, bytes] = {}
    records: list[dict[str, Any]] = []
    tables: list[str] = []
    for number, package in enumerate(packages):
        for executable in package.executables:
            stem = (f"op{number}_" if len(packages) > 1 else "") + executable.type.lower()
            record = describe_executable(executable, linked.get(executable, ()))
            record["node"] = package.node
            for index, (chunk, entry) in enumerate(zip(executable.chunks, record["chunks"], strict=True)):
                entry["file"] = f"{stem}.chunk{index}.bin"
                files[entry["file"]] = chunk.data
                if executable in linked:
                    entry["linked_file"] = f"{stem}.chunk{index}.linked.bin"
                    files[entry["linked_file"]] = linked[executable][index]
            if executable.parameters:
                record["parameter_file"] = f"{stem}.parameters.bin"
                files[record["parameter_file"]] = executable.parameters
            records.append(record)
            tables += _c_executable(executable, f"{symbol}_{stem}")
    guard = f"{symbol.upper()}_EDGETPU_H_"
    header = [f"#ifndef {guard}", f"#define {guard}", "", "#include <stdint.h>", "", _C_TYPES, *tables, "#endif", ""]
    files["package.h"] = "\n".join(header).encode()
    files["package.json"] = (json.dumps({"version": VERSION, "executables": records}, indent=1) + "\n").encode()
    write_together({folder / file: data for file, data in files.items()})
    return [folder / file for file in files]


def _c_executable(executable: Executable, prefix: str) -> Iterator[str]:
    macro = f"#define {prefix.upper()}"
    yield f"{macro}_BATCH_SIZE {executable.batch_size}"
    yield f"{macro}_SCRATCH_BYTES {executable.scratch_bytes}"
    yield f"{macro}_PARAMETER_BYTES {len(executable.parameters)}"
    yield f"{macro}_CACHING_TOKEN UINT64_C({executable.caching_token:#018x})"
    yield f"{macro}_TRANSFERS_COMPLETE {int(executable.hints_complete)}"
    blobs = {f"chunk{index}": chunk.data for index, chunk in enumerate(executable.chunks)}
    for suffix, data in (blobs | {"parameters": executable.parameters}).items():
        if data:
            yield f"static const uint8_t {prefix}_{suffix}[] = {{\n{c_bytes(data)}\n}};"
    yield from _c_table(
        prefix, "chunk", "chunks", ((f"{prefix}_{suffix}", len(data)) for suffix, data in blobs.items())
    )
    yield from _c_table(prefix, "layer", "inputs", map(_c_layer, executable.inputs))
    yield from _c_table(prefix, "layer", "outputs", map(_c_layer, executable.outputs))
    relocations = (
        (index, field.offset_bit, *_c_buffer(executable, field.buffer), int(field.upper))
        for index, chunk in enumerate(executable.chunks)
        for field in chunk.fields
    )
    yield from _c_table(prefix, "relocation", "relocations", relocations)
    transfers = (
        (f"EDGETPU_{h.kind}", int(h.to_device), *_c_buffer(executable, h.buffer), h.offset, h.size, h.index)
        for h in executable.hints
    )
    yield from _c_table(prefix, "transfer", "transfers", transfers)
    yield ""


def _c_table(prefix: str, kind: str, plural: str, rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """C has no empty arrays, so an empty table is only its count."""
    lines = [f"  {{{', '.join(map(str, row))}}}," for row in rows]
    yield f"#define {prefix.upper()}_{plural.upper()} {len(lines)}"
    if lines:
        yield "\n".join([f"static const edgetpu_{kind} {prefix}_{plural}[] = {{", *lines, "};"])


def _c_layer(layer: DeviceLayer) -> Sequence[object]:
    kind = layer.data_type
    return c_string(layer.name), layer.size_bytes, *layer.yxz, kind.dtype.itemsize, int(kind.flipped), layer.zero_point


def _c_buffer(executable: Executable, buffer: BufferRef | None) -> Sequence[object]:
    if buffer is None:
        return -1, -1, 0
    names = [layer.name for layer in {"INPUT": executable.inputs, "OUTPUT": executable.outputs}.get(buffer.kind, ())]
    return f"EDGETPU_{buffer.kind}", names.index(buffer.name) if names else -1, buffer.batch
