"""The calls of `mpi_nnie.h`, on a `Device`.

A forward call is computed at once, but the program gets the results only when a query finds it finished. So reading
them too early fails on every run, as it does on some runs on the board.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.formats.package.deployment import BLOB_TYPES, Port
from ruyi.engine.formats.package.rwk import parse_package
from ruyi.engine.formats.package.tables import IDENTIFIER
from ruyi.engine.graph import Model
from ruyi.engine.mapper.nnie.configured import DEFAULT_CHIP
from ruyi.engine.simulator.blobs import Blob
from ruyi.engine.simulator.device import Device, Handle
from ruyi.engine.simulator.errors import DeviceError, ErrorCode, require_parameter
from ruyi.engine.simulator.memory import Memory
from ruyi.engine.simulator.model import LoadedModel, Segment
from ruyi.engine.simulator.sdk.describing import model_info
from ruyi.engine.simulator.sdk.journal import Journal
from ruyi.engine.simulator.sdk.library import CHIP_VARIABLE
from ruyi.engine.simulator.sdk.link import Link, Request, require_pointers
from ruyi.engine.simulator.sdk.mistakes import content_mistake
from ruyi.engine.simulator.sdk.mmz import Block, Mmz, Span
from ruyi.engine.simulator.sdk.recording import Recorder
from ruyi.engine.simulator.sdk.structs import BlobInfo, BoxControl, Control, MemInfo, ModelInfo
from ruyi.engine.simulator.sdk.system import Calls
from ruyi.engine.support.errors import Problem, RuyiError, Severity

_INI = Path("nnie_sim.ini")
_ALIGNMENT = 16
_MOST_SEQUENCES = 256
_FLUSH = "Call HI_MPI_SYS_MmzFlushCache on all of it after writing it."


@dataclass(frozen=True)
class _Package:
    number: int
    model: LoadedModel
    data: bytes
    span: Span


@dataclass(frozen=True)
class _Placed:
    """A blob of a call, and where the program keeps it."""

    what: str
    blob: Blob
    span: Span


@dataclass(frozen=True)
class _Task:
    handle: Handle
    inputs: tuple[_Placed, ...]
    """Those that the program has to leave alone: no task is still writing them."""
    outputs: tuple[_Placed, ...]
    buffers: tuple[Span, ...]


class Engine:
    def __init__(self, link: Link, mmz: Mmz, journal: Journal, request: Callable[[], Request]) -> None:
        """`request` gives the call that is being served."""
        self._link, self._mmz, self._journal, self._request = link, mmz, journal, request
        self._recorder = Recorder(journal)
        self._device: Device | None = None
        self._packages: dict[int, _Package] = {}
        self._loaded = self._started = 0
        self._tasks: list[_Task] = []
        self._buffers: dict[int, Memory] = {}
        """Task and temp buffers by physical address, since the device tells them apart by identity."""
        self._added: dict[int, Span] = {}

    def calls(self) -> Calls:
        return {
            "HI_MPI_SVP_NNIE_LoadModel": self._load,
            "HI_MPI_SVP_NNIE_UnloadModel": self._unload,
            "HI_MPI_SVP_NNIE_GetTskBufSize": self._task_sizes,
            "HI_MPI_SVP_NNIE_AddTskBuf": self._add_task_buffer,
            "HI_MPI_SVP_NNIE_RemoveTskBuf": self._remove_task_buffer,
            "HI_MPI_SVP_NNIE_Forward": lambda handle, inputs, model, outputs, control, instant: self._forward(
                handle, inputs, None, model, outputs, control
            ),
            "HI_MPI_SVP_NNIE_ForwardWithBbox": lambda handle, inputs, boxes, model, outputs, control, instant: (
                self._forward(handle, inputs, boxes, model, outputs, control)
            ),
            "HI_MPI_SVP_NNIE_Query": lambda core, handle, finished, wait: self._query(core, handle, -1, finished),
            "HI_MPI_SVP_NNIE_Query_Timeout": self._query,
        }

    def before_free(self, block: Block) -> None:
        for task in self._tasks:
            if any(span.block is block for span in (*task.buffers, *(p.span for p in task.inputs + task.outputs))):
                self._warn("use-after-free", f"task {task.handle.id} may still be using this block. Query it first.")
        if any(span.block is block for span in self._added.values()):
            self._warn("use-after-free", "this block holds a task buffer. Call HI_MPI_SVP_NNIE_RemoveTskBuf first.")

    def _warn(self, cause: str, message: str, severity: Severity = "warning") -> None:
        request = self._request()
        text = f"{request.function}: {message}"
        self._journal.report(Problem(severity, text, path=request.file, line=request.line, cause=cause))

    def _device_for(self, model: Model | None = None) -> Device:
        """Unless a chip is named, it is the one that the first package was mapped for."""
        if self._device is None or (model is not None and not self._loaded):
            chip = os.environ.get(CHIP_VARIABLE) or (model and model.notes.get("target")) or DEFAULT_CHIP
            self._device = Device(chip, ini=_INI if _INI.is_file() else None)
            for physical in self._added:
                self._device.add_task_buffer(self._buffers[physical])
        return self._device

    def _span(self, what: str, info: MemInfo | BlobInfo, size: int) -> Span:
        span = self._mmz.span(what, info.physical, info.address, size)
        if span.block is None:
            message = "the program uses memory that is not from MMZ, so its sizes and flushes cannot be checked"
            hint = "The board needs HI_MPI_SYS_MmzAlloc."
            self._journal.report(Problem("note", message, hint, cause="not-mmz"))
        elif span.physical % _ALIGNMENT:
            raise DeviceError(ErrorCode.ILLEGAL_PARAM, f"the address of {what} is no multiple of {_ALIGNMENT}")
        elif info.address not in {0, span.address}:
            message = f"the two addresses of {what} are of different memory. The engine uses the physical one."
            self._warn("address-mismatch", message)
        return span

    def _load(self, package: int, result: int) -> None:
        require_pointers(package=package, model=result)
        info = self._link.load(MemInfo, package)
        require_parameter(info.size, "the model's buffer has a u32Size of 0")
        span = self._span("the model's buffer", info, info.size)
        data = self._mmz.program_view(span).tobytes()
        if data[4:8] != IDENTIFIER:
            hint = "The vendor's .wk cannot be simulated: map the model with Ruyi, and load the .rwk."
            raise DeviceError(ErrorCode.NOT_SUPPORT, "these are not the bytes of a .rwk", hint)
        try:
            model = parse_package(data)
        except RuyiError as error:
            raise DeviceError(ErrorCode.READ_FILE, error.cause, "Give all of the file, and its exact size.") from None
        loaded = self._device_for(model).load_model(model)
        self._loaded += 1
        self._packages[self._loaded] = _Package(self._loaded, loaded, data, span)
        self._link.write(result, bytes(model_info(model, self._loaded, loaded.temp_buffer_size, info)))

    def _package(self, model: int) -> _Package:
        require_pointers(model=model)
        if package := self._packages.get(self._link.load(ModelInfo, model).segments[0].model_number):
            return package
        raise DeviceError(ErrorCode.UNEXIST, "this model is not loaded", "Call HI_MPI_SVP_NNIE_LoadModel.")

    def _unload(self, model: int) -> None:
        package = self._package(model)
        self._device_for().unload_model(package.model)
        del self._packages[package.number]

    def _task_sizes(self, frames: int, boxes: int, model: int, result: int, segments: int) -> None:
        sizes = self._package(model).model.task_buffer_sizes(frames, boxes)
        require_parameter(segments == len(sizes), f"the model has {len(sizes)} segments, not {segments}")
        self._link.write(result, np.array(sizes, "<u4").tobytes())

    def _buffer(self, what: str, info: MemInfo) -> tuple[Memory, Span]:
        require_parameter(info.size, f"{what} has a u32Size of 0")
        span = self._span(what, info, info.size)
        memory = self._buffers.setdefault(info.physical, Memory(1, cached=False))
        memory.size = info.size  # The device only asks for its size.
        return memory, span

    def _add_task_buffer(self, buffer: int) -> None:
        memory, span = self._buffer("the task buffer", self._link.load(MemInfo, buffer))
        self._device_for().add_task_buffer(memory)
        self._added[span.physical] = span

    def _remove_task_buffer(self, buffer: int) -> None:
        physical = self._link.load(MemInfo, buffer).physical
        self._device_for().remove_task_buffer(self._buffers.get(physical, Memory(1)))
        del self._added[physical]

    def _forward(self, handle: int, inputs: int, boxes: int | None, model: int, outputs: int, control: int) -> None:
        require_pointers(handle=handle, inputs=inputs, outputs=outputs, control=control, boxes=boxes != 0)
        package, device = self._package(model), self._device_for()
        given = self._link.load(Control, control) if boxes is None else self._link.load(BoxControl, control)
        segment = _segment(package.model, given)
        self._check_package(package)
        sent = self._blobs("the input", inputs, segment.inputs) + self._blobs("the boxes", boxes or 0, segment.boxes)
        results = self._blobs("the output", outputs, segment.outputs)
        task, task_span = self._buffer("the task buffer", given.task)
        temp, temp_span = self._buffer("the temp buffer", given.temp)
        buffers = {"the task buffer": task_span, "the temp buffer": temp_span}
        _require_apart({**{placed.what: placed.span for placed in results}, **buffers}, sent)
        settled = tuple(placed for placed in sent if self._fill(placed, given.core))
        for placed in results:
            placed.blob.bytes[:] = self._mmz.engine_view(placed.span)
        for what, span in (*((placed.what, placed.span) for placed in results), *buffers.items()):
            if self._mmz.unflushed_bytes(span):
                message = f"{what} was written but not flushed, so the cache may overwrite the engine's work. {_FLUSH}"
                self._warn("missed-flush", message)
        blobs, ends = [placed.blob for placed in sent], [placed.blob for placed in results]
        maps, regions = blobs[: len(segment.inputs)], blobs[len(segment.inputs) :]
        if regions:
            started = device.forward_with_boxes(segment, maps, regions, ends, task=task, temp=temp, core=given.core)
        else:
            started = device.forward(segment, maps, ends, task=task, temp=temp, core=given.core)
        if started._done.exception():
            device.query(started)  # It raises the failure, and frees the buffers.
        self._tasks.append(_Task(started, settled, results, (task_span, temp_span)))
        self._started = started.id + 1
        self._link.write_number(handle, started.id)
        try:
            self._recorder.record(self._request(), package.number, package.data, given.segment, started._binding)
        except RuyiError as error:
            self._journal.report(error.as_skipped())

    def _check_package(self, package: _Package) -> None:
        """The board's engine reads its instructions and weights from there."""
        if (block := package.span.block) is None:
            return
        if block.freed or self._mmz.program_view(package.span).tobytes() != package.data:
            cause = f"the model's buffer has been {'freed' if block.freed else 'written to'} since it was loaded"
            raise DeviceError(ErrorCode.BADADDR, cause, "Keep it as it is until HI_MPI_SVP_NNIE_UnloadModel.")
        if self._mmz.unflushed_bytes(package.span):
            self._warn("missed-flush", f"the model's buffer was not flushed, and the engine reads it. {_FLUSH}")

    def _blobs(self, side: str, address: int, ports: Sequence[Port]) -> tuple[_Placed, ...]:
        placed = []
        for slot, port in enumerate(ports):
            what = f"{side} '{port.name}'"
            info = self._link.load(BlobInfo, address + slot * ctypes.sizeof(BlobInfo))
            try:
                blob = self._blob(info)
            except DeviceError as error:
                raise DeviceError(error.code, f"{what}: {error.misuse}", error.hint) from None
            placed.append(_Placed(what, blob, self._span(what, info, blob.size)))
        return tuple(placed)

    def _blob(self, info: BlobInfo) -> Blob:
        require_parameter(info.type < len(BLOB_TYPES), f"there is no blob type {info.type}")
        kind, frame, sequence = BLOB_TYPES[info.type], info.shape.frame, info.shape.sequence
        if kind != "SEQ_S32":
            shape = {"count": info.count, "channels": frame.channels, "height": frame.height, "width": frame.width}
            return Blob(kind, **shape, stride=info.stride, cached=False)
        require_parameter(1 <= info.count <= _MOST_SEQUENCES, f"a blob cannot hold {info.count} sequences")
        require_pointers(u64VirAddrStep=sequence.steps_address)
        steps = np.frombuffer(self._link.read(sequence.steps_address, 4 * info.count), "<u4").tolist()
        return Blob(kind, width=sequence.width, steps=steps, stride=info.stride, cached=False)

    def _fill(self, placed: _Placed, core: int) -> bool:
        """With what the engine would read. False if an earlier task is still to write some of that."""
        blob, span, settled = placed.blob, placed.span, True
        blob.bytes[:] = self._mmz.engine_view(span)
        for task in self._tasks:
            for result in (result for result in task.outputs if result.span.overlaps(span)):
                offset, settled = result.span.address - span.address, False
                room, data = blob.bytes[max(offset, 0) :], result.blob.bytes[max(-offset, 0) :]
                room[: len(data)] = data[: len(room)]
                if task.handle.core != core:
                    self._warn("race", f"task {task.handle.id} may still be writing {placed.what}. Query it first.")
        if self._mmz.unflushed_bytes(span):
            self._warn(
                "missed-flush", f"{placed.what} was written but not flushed, so the engine reads old bytes. {_FLUSH}"
            )
        elif settled and (mistake := content_mistake(blob)):
            self._warn("blob-content", f"{placed.what} {mistake}")
        return settled

    def _query(self, core: int, handle: int, milliseconds: int, finished: int) -> None:
        require_pointers(finished=finished)
        self._link.write_number(finished, 0)
        require_parameter((wait := ctypes.c_int32(milliseconds).value) >= -1, f"a timeout cannot be {wait} ms")
        require_parameter(
            handle < self._started, f"no forward call has returned the handle {ctypes.c_int32(handle).value}"
        )
        if core >= self._device_for().cores:
            raise DeviceError(ErrorCode.INVALID_DEVID, f"the chip has no core {core}")
        if asked := next((task.handle for task in self._tasks if task.handle.id == handle), None):
            require_parameter(asked.core == core, f"task {handle} is on core {asked.core}, not {core}")
            self._device_for().query(asked)
            for task in [task for task in self._tasks if task.handle.core == core and task.handle.id <= handle]:
                self._tasks.remove(task)
                self._finish(task)
        self._link.write_number(finished, 1)

    def _finish(self, task: _Task) -> None:
        for placed in task.inputs:
            if _exists(placed.span) and not np.array_equal(self._mmz.engine_view(placed.span), placed.blob.bytes):
                self._warn("race", f"{placed.what} was changed while the engine may have been reading it")
        for placed in task.outputs:
            if _exists(placed.span):
                self._mmz.deliver(placed.span, placed.blob.bytes)


def _exists(span: Span) -> bool:
    return span.block is None or not span.block.freed


def _segment(model: LoadedModel, control: Control | BoxControl) -> Segment:
    segments = [segment for segment in model.segments if not segment.on_cpu]
    cause = f"u32NetSegId is {control.segment}, and the model's segments are 0 to {len(segments) - 1}"
    require_parameter(control.segment < len(segments), cause)
    segment: Segment = segments[control.segment]
    call = "HI_MPI_SVP_NNIE_ForwardWithBbox" if segment.boxes else "HI_MPI_SVP_NNIE_Forward"
    require_parameter(bool(segment.boxes) == isinstance(control, BoxControl), f"segment {segment.id} takes {call}")
    for field, count, ports in (
        ("u32SrcNum", control.input_count, segment.inputs),
        ("u32DstNum", control.output_count, segment.outputs),
        ("u32ProposalNum", control.box_count if segment.boxes else 0, segment.boxes),
    ):
        require_parameter(count == len(ports), f"{field} is {count}, and segment {segment.id} has {len(ports)}")
    return segment


def _require_apart(written: dict[str, Span], read: Sequence[_Placed]) -> None:
    others = {placed.what: placed.span for placed in read}
    for what, span in written.items():
        for other, taken in others.items():
            hint = "Give each its own memory: a blob takes its stride times its rows."
            require_parameter(not span.overlaps(taken), f"{what} overlaps {other}", hint)
        others[what] = span
