"""A model that was compiled for the Edge TPU: its packages, and linking them at addresses that the user types."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ruyi.engine.formats.edgetpu import Addresses, Executable, Package, compiled_of, device_nodes, link, read_packages
from ruyi.engine.formats.edgetpu.linking import bytes_of, parse_address, read_field, write_field
from ruyi.engine.formats.edgetpu.package import FIELD_BITS, BufferRef, Field, Hint
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.views.state import State

__all__ = [
    "FIELD_BITS", "BufferRef", "Executable", "Field", "Hint", "Package", "bytes_of", "compiled_of", "device_nodes",
    "read_field", "read_packages",
]  # fmt: skip


def compiled_models(state: State) -> list[Model]:
    """Those among the session's, the shown one first."""
    sides = state.session.sides[::-1] if state.session else ()
    return [compiled for side in sides if (compiled := compiled_of(side.model))]


def left_on_cpu(model: Model, compiled: Model) -> tuple[Problem, ...]:
    from ruyi.engine.mapper.edgetpu import cpu_fallback

    return tuple(cpu_fallback(model, compiled))


def package_in(path: Path) -> Package:
    return read_packages(load_model(path))[0]


def valid_addresses(typed: Mapping[BufferRef, str]) -> dict[BufferRef, int]:
    """Without those that are still being typed."""
    addresses = {}
    for buffer, text in typed.items():
        with suppress(RuyiError):
            addresses[buffer] = parse_address(text)
    return addresses


def patched_chunks(executable: Executable, addresses: Mapping[BufferRef, int]) -> list[bytes]:
    """A field whose buffer has no address stays as it is."""
    chunks = []
    for chunk in executable.chunks:
        data = bytearray(chunk.data)
        for field in chunk.fields:
            if field.buffer in addresses:
                write_field(data, field, addresses[field.buffer])
        chunks.append(bytes(data))
    return chunks


def write_linked(packages: list[Package], typed: Mapping[Executable, Mapping[BufferRef, str]], folder: Path) -> None:
    """The files for a driver. The executables in `typed` are linked, so each of their buffers needs an address."""
    from ruyi.engine.formats.edgetpu.export import export_packages

    path, linked = packages[0].path, {}
    for executable, texts in typed.items():
        addresses = {buffer: parse_address(text) for buffer, text in texts.items() if text}
        linked[executable] = link(executable, Addresses.by_buffer(addresses), path)
    export_packages(packages, folder, path.stem if path else "model", linked)
