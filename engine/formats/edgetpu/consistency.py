"""The rules that a package obeys, so that nothing later has to check them."""

from collections.abc import Iterator

from ruyi.engine.formats.edgetpu.package import FIELD_BITS, BufferRef, Chunk, DeviceLayer, Executable, Package
from ruyi.engine.graph import format_shape


def package_faults(package: Package) -> Iterator[str]:
    types = sorted(executable.type for executable in package.executables)
    if not types:
        yield "it holds no executable"
    if len(set(types)) < len(types) or (len(types) == 2 and "STAND_ALONE" in types):
        yield f"its executables are {' and '.join(types)}, which do not go together"
    for executable in package.executables:
        yield from (f"in {executable.type}, {fault}" for fault in _executable_faults(executable))


def field_faults(chunk: Chunk, index: int) -> Iterator[str]:
    for field in chunk.fields:
        if not 0 <= field.offset_bit <= 8 * len(chunk.data) - FIELD_BITS:
            yield f"{field} lies outside chunk {index}, which has {8 * len(chunk.data):,} bits"


def _executable_faults(executable: Executable) -> Iterator[str]:
    if executable.batch_size < 1:
        yield f"the batch size is {executable.batch_size}"
    if executable.scratch_bytes < 0:
        yield f"the scratch size is {executable.scratch_bytes}"
    if not executable.chunks or not all(chunk.data for chunk in executable.chunks):
        yield "instructions are missing"
    for layer in (*executable.inputs, *executable.outputs):
        yield from _layer_faults(layer)
    for index, chunk in enumerate(executable.chunks):
        yield from field_faults(chunk, index)
        for field in chunk.fields:
            if not _exists(executable, field.buffer):
                yield f"{field} is for a buffer that it does not have"
    for hint in executable.hints:
        if hint.buffer and (min(hint.offset, hint.size) < 0 or not _exists(executable, hint.buffer)):
            yield f"a DMA hint names {hint}, which it does not have"


def _exists(executable: Executable, buffer: BufferRef) -> bool:
    if buffer.kind in {"PARAMETER", "SCRATCH"}:
        return buffer.kind == "PARAMETER" or buffer.batch == 0
    layers = executable.inputs if buffer.kind == "INPUT" else executable.outputs
    return 0 <= buffer.batch < executable.batch_size and any(layer.name == buffer.name for layer in layers)


def _layer_faults(layer: DeviceLayer) -> Iterator[str]:
    dense = layer.elements * layer.data_type.dtype.itemsize
    if min(*layer.shape, layer.execution_count, 1) < 1 or dense > layer.size_bytes:
        yield f"'{layer.name}' is {format_shape(layer.shape)} {layer.data_type.name} in {layer.size_bytes:,} bytes"
    for part in layer.slices:
        if not len(part.ranges) == len(part.strides) == len(layer.ranges) or not all(
            whole[0] <= first <= last <= whole[1]
            for (first, last), whole in zip(part.ranges, layer.ranges, strict=True)
        ):
            yield f"a slice of '{layer.name}' lies outside its shape"
    if (tiling := layer.tiling) is None or layer.slices or layer.yxz[:2] == (1, 1):
        return
    rows, columns, _ = layer.yxz
    short = min(map(len, (tiling.tile_of_y, tiling.row))) < rows
    if short or min(map(len, (tiling.tile_of_x, tiling.column, tiling.row_size))) < columns:
        yield f"the tile layout of '{layer.name}' does not cover its {rows}x{columns} positions"
