"""Running model groups. The most urgent group that has work takes the next free core, between any two members."""

import itertools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.formats.package.deployment import Port
from ruyi.engine.graph import Array, format_shape
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.simulator.device import Device
from ruyi.engine.simulator.driver import run_model
from ruyi.engine.simulator.errors import DeviceError, ErrorCode
from ruyi.engine.simulator.group_file import GroupFile, Member, Top, read_group
from ruyi.engine.simulator.model import LoadedModel
from ruyi.engine.support.errors import RuyiError

Blobs = dict[str, Array]
Connector = Callable[..., Any]


@dataclass(eq=False)
class _Frame:
    number: int
    steps: Generator[None, int, Blobs]
    """Is sent a core, and runs one member on it."""
    result: Future[Blobs] = field(default_factory=Future)


class ModelGroup:
    """Its frames run in the order that they were given, since one may read the one before."""

    def __init__(
        self,
        runtime: "Runtime",
        file: GroupFile,
        models: Mapping[str, LoadedModel],
        connectors: Mapping[str, Connector],
    ) -> None:
        self.name, self.priority, self.inputs, self.outputs = file.name, file.priority, file.inputs, tuple(file.outputs)
        self._runtime, self._file, self._models, self._connectors = runtime, file, dict(models), dict(connectors)
        delays = [bottom.delay for member in file.members for bottom in member.bottoms]
        self._earlier: deque[Blobs] = deque(maxlen=max(delays, default=0))
        self._frames: deque[_Frame] = deque()
        self._running = False
        for member in file.members:
            self._check(member)

    def run(self, *inputs: ArrayLike) -> Blobs:
        """One array for each of `inputs`. Gives `outputs` by name."""
        return self.submit(*inputs).result()

    def submit(self, *inputs: ArrayLike) -> Future[Blobs]:
        """Returns at once. The arrays are copied."""
        if len(inputs) != len(self.inputs):
            raise self._error(f"{len(inputs)} arrays are given for the inputs {', '.join(self.inputs)}")
        steps = self._steps({name: np.array(array) for name, array in zip(self.inputs, inputs, strict=True)})
        next(steps)
        return self._runtime._enqueue(self, steps)

    def _steps(self, blobs: Blobs) -> Generator[None, int, Blobs]:
        for member in self._file.members:
            core = yield
            frames = [blobs, *self._earlier]
            given = [frames[b.delay][b.name] if b.delay < len(frames) else None for b in member.bottoms]
            results = self._infer(member, given, core) if member.kind == "model" else self._connect(member, given)
            blobs.update(zip(member.blobs, results, strict=True))
        self._earlier.appendleft(blobs)
        return {name: blobs[name].copy() for name in self.outputs}

    def _infer(self, member: Member, given: list[Array | None], core: int) -> list[Array]:
        model = self._models[member.name]
        ports = [_ports(model)[top.name] for top in member.tops]
        arrays = [array for array in given if array is not None and array.size]
        if len(arrays) < len(given):  # A detector that found nothing leaves its classifier nothing to do.
            shapes = [
                (p.width,) if p.type in {"VEC_S32", "SEQ_S32"} else (p.channels, p.height, p.width) for p in ports
            ]
            return [np.zeros((0, *shape), np.float32) for shape in shapes]
        if len(arrays) < len(model.inputs):
            arrays.append(np.array([model.inputs[0].height, model.inputs[0].width, 1]))
        try:
            results = run_model(self._runtime._device, model, *arrays, core=core)
        except RuyiError as error:
            raise self._error(f"model '{member.name}' failed: {error}", ErrorCode.RUNTIME_SDK_ERROR) from error
        return [results[port.name] for port in ports]

    def _connect(self, member: Member, given: list[Array | None]) -> list[Array]:
        try:
            returned = self._connectors[member.name](*(None if array is None else array.copy() for array in given))
            results = [np.array(each) for each in (returned if isinstance(returned, tuple) else [returned])]
        except Exception as error:
            raise self._error(f"connector '{member.name}' raised {type(error).__name__}: {error}") from error
        if len(results) != len(member.tops):
            raise self._error(f"connector '{member.name}' returned {len(results)} arrays for {len(member.tops)} tops")
        for top, array in zip(member.tops, results, strict=True):
            if not _fits(top, array):
                wanted = f"{top.type or 'numbers'} {format_shape(top.shape) if top.shape else ''}".strip()
                found = f"{format_shape(array.shape)} {array.dtype}"
                raise self._error(f"connector '{member.name}' returned {found} for '{top.name}', which holds {wanted}")
        return results

    def _check(self, member: Member) -> None:
        if member.kind == "connector":
            if not callable(self._connectors.get(member.name)):
                raise self._error(f"connector '{member.name}' has no function", ErrorCode.RUNTIME_NULL_PTR)
            return
        model = self._models.get(member.name)
        if model is None or model not in self._runtime._device._models:
            raise self._error(f"model '{member.name}' is not loaded", ErrorCode.RUNTIME_MODEL_NOT_LOADED)
        # The vendor's groups never give Faster R-CNN its image size.
        names = [port.name for port in model.inputs]
        if len(member.bottoms) not in {len(names), len(names) - (names[1:] == ["im_info"])}:
            raise self._error(f"model '{member.name}' has {len(member.bottoms)} bottoms, but takes {', '.join(names)}")
        on_cpu = [layer for segment in model.segments if segment.on_cpu for layer in segment.layers]
        for what, named, known in (
            ("blob", [top.name for top in member.tops], [*_ports(model)]),
            ("CPU layer", member.cpu_layers, on_cpu),
        ):
            if unknown := [name for name in named if name not in known]:
                has = ", ".join(known) or "none"
                raise self._error(f"model '{member.name}' has no {what} '{unknown[0]}': it has {has}")
        if (limit := self._file.max_temp_mb) and model.temp_buffer_size > limit * 2**20:
            cause = f"model '{member.name}' needs {model.temp_buffer_size:,} bytes, more than max_tmpbuf_size_mb"
            raise self._error(cause, ErrorCode.RUNTIME_NOMEM)

    def _error(self, cause: str, code: ErrorCode = ErrorCode.RUNTIME_ILLEGAL_PARAM) -> DeviceError:
        return DeviceError(code, cause, path=self._file.path)


def _ports(model: LoadedModel) -> dict[str, Port]:
    """What leaves a segment, under its own name and those of its Caffe blob and layer."""
    ports = [port for segment in model.segments for port in segment.outputs]
    aliases = {alias: port for port in ports for alias in model._model.graph.tensors[port.tensor].aliases}
    return aliases | {port.name: port for port in ports}


def _fits(top: Top, array: Array) -> bool:
    if array.dtype.kind not in "biuf" or (
        array.size and top.type in {"U8", "YVU420SP", "YVU422SP"} and array.dtype != "u1"
    ):
        return False
    if not top.shape or not array.size:
        return True
    frame, found = squeezed(top.shape[1:]), squeezed(array.shape)
    return (not frame or found[-len(frame) :] == frame) and array.size <= math.prod(top.shape)


class Runtime:
    """Schedules model groups over a device's cores. Close it before the device."""

    def __init__(self, device: Device) -> None:
        self._device, self._numbers, self._open = device, itertools.count(), True
        self._groups: list[ModelGroup] = []
        self._changed = threading.Condition()
        self._threads = [
            threading.Thread(target=self._serve, args=(core,), name=f"nnie-groups-{core}", daemon=True)
            for core in range(device.cores)
        ]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for the frames that were submitted."""
        with self._changed:
            self._open = False
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def load_group(
        self,
        path: str | os.PathLike[str],
        models: Mapping[str, LoadedModel],
        connectors: Mapping[str, Connector] | None = None,
    ) -> ModelGroup:
        """A connector takes an array for each bottom and returns one for each top, several as a tuple."""
        group = ModelGroup(self, read_group(Path(path)), models, connectors or {})
        with self._changed:
            self._groups.append(group)
            self._require_loaded(group)
        return group

    def unload_group(self, group: ModelGroup) -> None:
        with self._changed:
            self._require_loaded(group)
            if group._frames:
                raise group._error("the group still has frames to run", ErrorCode.RUNTIME_BAD_STATE)
            self._groups.remove(group)

    def _require_loaded(self, group: ModelGroup) -> None:
        if not self._open:
            raise group._error("the runtime is closed", ErrorCode.RUNTIME_BAD_STATE)
        if group not in self._groups:
            raise group._error("the group is not loaded", ErrorCode.RUNTIME_MODEL_NOT_LOADED)

    def _enqueue(self, group: ModelGroup, steps: Generator[None, int, Blobs]) -> Future[Blobs]:
        with self._changed:
            self._require_loaded(group)
            group._frames.append(frame := _Frame(next(self._numbers), steps))
            frame.result.set_running_or_notify_cancel()  # The next frame may depend on it, so it cannot be cancelled.
            self._changed.notify_all()
        return frame.result

    def _take(self) -> ModelGroup | None:
        with self._changed:
            while not (ready := [group for group in self._groups if group._frames and not group._running]):
                if not self._open:
                    return None
                self._changed.wait()
            group = min(ready, key=lambda group: (group.priority, group._frames[0].number))
            group._running = True
            return group

    def _serve(self, core: int) -> None:
        while group := self._take():
            frame, ending = group._frames[0], None
            try:
                frame.steps.send(core)
            except BaseException as error:  # Whatever a connector raises must reach the caller, who is waiting.
                ending = error
            with self._changed:
                if ending is not None:
                    group._frames.popleft()
                group._running = False
                self._changed.notify_all()
            if isinstance(ending, StopIteration):
                frame.result.set_result(ending.value)
            elif ending is not None:
                frame.result.set_exception(ending)
