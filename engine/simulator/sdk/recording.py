"""Keeping what a forward call sent and got, as a dump and a sample that the debugger opens."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.formats.dumps import write_dump
from ruyi.engine.formats.inputs.buffers import FORMATS_BY_SUFFIX, named_for
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace
from ruyi.engine.simulator.binding import Binding
from ruyi.engine.simulator.blobs import PICTURE_TYPES, picture_layout
from ruyi.engine.simulator.sdk.journal import CALL_PREFIX, PACKAGE_PREFIX, Call, Journal
from ruyi.engine.simulator.sdk.link import Request
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.files import write_bytes

MOST_FRAMES = 200


@dataclass
class _Frame:
    """What the engine has seen of one frame, over the segments so far."""

    arrays: dict[int, Array] = field(default_factory=dict)
    sample: Path | None = None


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._calls = self._written = 0
        self._frames: dict[int, list[_Frame]] = {}
        """By model number."""

    def record(self, request: Request, model_number: int, package: bytes, segment: int, binding: Binding) -> None:
        self._calls += 1
        if (folder := self._journal.folder) is None:
            return
        if self._written >= MOST_FRAMES:
            self._journal.report(Problem("note", f"only the first {MOST_FRAMES} frames are recorded"))
            return
        package_file = folder / f"{PACKAGE_PREFIX}{model_number}.rwk"
        if not package_file.exists():
            write_bytes(package_file, package)
        sent, graph = binding.inputs + binding.boxes, binding.model.graph
        # A call with boxes has one frame, however many runs its boxes take.
        count = 1 if binding.boxes else min(binding.runs, MOST_FRAMES - self._written)
        if segment == 0 or len(self._frames.get(model_number, ())) != count:
            self._frames[model_number] = [_Frame() for _ in range(count)]
        feeds = binding.feeds([blob.bytes for blob in sent])
        for run, (frame, feed) in enumerate(zip(self._frames[model_number], feeds, strict=False)):
            frame.arrays |= feed | binding.stored(run)
            dump = folder / f"{CALL_PREFIX}{self._calls:04d}{f'-{run}' * (count > 1)}"
            write_dump(Trace(graph, frame.arrays), dump)
            if frame.sample is None and frame.arrays.keys() >= set(graph.inputs):
                frame.sample = _write_sample(binding, run, Trace(graph, frame.arrays), dump / "sent")
            inputs = ", ".join(repr(blob).removeprefix("<Blob ").removesuffix(">") for blob in sent)
            place = request.file, request.line
            self._journal.add(
                Call(self._calls, request.function, segment, run, inputs, package_file, dump, frame.sample, *place)
            )
            self._written += 1


def _write_sample(binding: Binding, run: int, trace: Trace, folder: Path) -> Path:
    """A lone picture keeps its very bytes; anything else is saved as real values."""
    blob, port = binding.inputs[0], binding.segment.inputs[0]
    if trace.graph.inputs == (port.tensor,) and blob.type in PICTURE_TYPES and port.count == 1:
        layout = picture_layout(blob)
        suffix = next(suffix for suffix, formats in FORMATS_BY_SUFFIX.items() if layout.format in formats)
        # A reader would guess the chip's own YUV from the content unless the name states it.
        stem = folder.parent.name + "_nv21" * (layout.format == "yvu420sp")
        path, data = named_for(folder / f"{stem}{suffix}", layout), blob.bytes.reshape(blob.count, -1)[run].tobytes()
    else:
        stream = io.BytesIO()
        arrays: dict[str, Any] = {given.name: given.real for given in trace.inputs}
        np.savez(stream, **arrays)
        path, data = folder / f"{folder.parent.name}.npz", stream.getvalue()
    write_bytes(path, data)
    return path
