"""The simulated chip. Each core is a thread that works through its queue in order."""

import itertools
import os
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from ruyi.engine.formats.nnie.sim_ini import SimulatorSettings, read_sim_ini
from ruyi.engine.formats.package import deployment_of, read_package
from ruyi.engine.graph import Model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.simulator.binding import Binding
from ruyi.engine.simulator.blobs import Blob
from ruyi.engine.simulator.cost import Chip, Estimate
from ruyi.engine.simulator.errors import CacheWarning, DeviceError, ErrorCode, require_parameter
from ruyi.engine.simulator.layer_dumps import write_layer_dumps
from ruyi.engine.simulator.memory import Memory, engine_view
from ruyi.engine.simulator.model import LoadedModel, Segment, evaluate, task_bytes
from ruyi.engine.simulator.plugins import Plugins, plugin_resolver, served_nodes
from ruyi.engine.support.errors import RuyiError

Mode = Literal["functional", "instruction"]

_MOST_TASK_BUFFERS = 32


@dataclass(eq=False)
class Handle:
    id: int
    core: int
    segment: Segment
    cost: Estimate | None
    """In instruction mode, the segment's for one frame."""
    _held: tuple[Memory, Memory] = field(repr=False)
    """The task buffer and the temp buffer."""
    _binding: Binding = field(repr=False)
    _done: Future[None] = field(repr=False)


class Device:
    """`target` is a chip's name. `ini` is an `nnie_sim.ini`, which sets the mode unless `mode` does."""

    def __init__(self, target: str, mode: Mode | None = None, *, ini: str | os.PathLike[str] | None = None) -> None:
        self._target = load_target(target)
        self.cores = Chip.of(self._target).cores
        settings = SimulatorSettings() if ini is None else read_sim_ini(Path(ini))
        self.mode = mode or ("instruction" if settings.instructions or settings.performance else "functional")
        hint = "Choose functional or instruction."
        require_parameter(self.mode in {"functional", "instruction"}, f"there is no mode {mode!r}", hint)
        self._dump_beside = Path(ini).resolve().parent if ini is not None and settings.dump_layers else None
        self._queues = [ThreadPoolExecutor(1, f"nnie-{core}") for core in range(self.cores)]
        self._lock, self._ids, self._open = threading.RLock(), itertools.count(), True
        self._models: list[LoadedModel] = []
        self._task_buffers: list[Memory] = []
        self._pending: list[Handle] = []
        """Until a query finds them finished. A program cannot know sooner, so misuse shows on every run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for what has been queued."""
        self._open = False
        for queue in self._queues:
            queue.shutdown()

    def load_model(self, package: str | os.PathLike[str] | Model, plugins: Plugins | None = None) -> LoadedModel:
        """`plugins` compute CPU layers, by name or by type: each is a function, or a Python, C or library file."""
        self._require_open()
        if not isinstance(package, str | os.PathLike | Model):
            raise DeviceError(ErrorCode.NULL_PTR, f"{type(package).__name__} is no package", "Give a .rwk's path.")
        model = package if isinstance(package, Model) else _read(Path(package))
        made_for, own = deployment_of(model).nnie_version, self._target.settings["nnie_version"]
        if made_for != own:
            cause = f"it was mapped for NNIE {made_for}, and {self._target.name} has NNIE {own}"
            raise DeviceError(ErrorCode.NOT_SUPPORT, cause, f"Map it for {self._target.name}.", model.path)
        _check_plugins(model, plugins or {})
        loaded = LoadedModel(model, self._target, plugin_resolver(plugins or {}, [model.graph]))
        self._models.append(loaded)
        return loaded

    def unload_model(self, model: LoadedModel) -> None:
        with self._lock:
            self._require_loaded(model)
            self._require_idle(model.name, [task for task in self._pending if task.segment.model is model])
            self._models.remove(model)

    def add_task_buffer(self, buffer: Memory) -> None:
        with self._lock:
            self._require_open()
            _require_memory("task", buffer, 1)
            if buffer in self._task_buffers:
                raise DeviceError(ErrorCode.EXIST, "this task buffer has been added already")
            if len(self._task_buffers) == _MOST_TASK_BUFFERS:
                raise DeviceError(ErrorCode.BUF_FULL, f"{_MOST_TASK_BUFFERS} task buffers are added", "Remove one.")
            self._task_buffers.append(buffer)

    def remove_task_buffer(self, buffer: Memory) -> None:
        with self._lock:
            if buffer not in self._task_buffers:
                raise DeviceError(ErrorCode.UNEXIST, "this task buffer has not been added")
            self._require_idle("the task buffer", [task for task in self._pending if buffer in task._held])
            self._task_buffers.remove(buffer)

    def forward(
        self,
        segment: Segment,
        inputs: Sequence[Blob],
        outputs: Sequence[Blob],
        *,
        task: Memory,
        temp: Memory,
        core: int = 0,
    ) -> Handle:
        """Queues the segment and returns at once. The blobs are in the order of its ports."""
        self._require_segment(segment, "forward")
        return self._queue(segment, _bind(segment, inputs, outputs), task, temp, core)

    def forward_with_boxes(
        self,
        segment: Segment,
        inputs: Sequence[Blob],
        boxes: Sequence[Blob],
        outputs: Sequence[Blob],
        *,
        task: Memory,
        temp: Memory,
        core: int = 0,
    ) -> Handle:
        """For a segment with ROI layers. The outputs get one frame for each box."""
        self._require_segment(segment, "forward_with_boxes")
        return self._queue(segment, _bind(segment, inputs, outputs, boxes), task, temp, core)

    def query(self, handle: Handle, timeout_ms: float = -1) -> bool:
        """Whether the task has finished. -1 waits and 0 polls; any other time raises QUERY_TIMEOUT when it is over."""
        if not isinstance(handle, Handle):
            raise DeviceError(ErrorCode.NULL_PTR, f"{handle!r} is not a handle", "Give what forward returned.")
        require_parameter(timeout_ms >= 0 or timeout_ms == -1, f"a timeout cannot be {timeout_ms} ms")
        if not wait([handle._done], None if timeout_ms == -1 else timeout_ms / 1000).done:
            if timeout_ms:
                cause = f"task {handle.id} has not finished within {timeout_ms:g} ms"
                raise DeviceError(ErrorCode.QUERY_TIMEOUT, cause, "Query it again.")
            return False
        with self._lock:
            if handle in self._pending:
                self._pending = [task for task in self._pending if task.core != handle.core or task.id > handle.id]
        handle._done.result()
        return True

    def run_on_cpu(self, segment: Segment, inputs: Sequence[Blob], outputs: Sequence[Blob]) -> None:
        """Runs a CPU segment on the calling thread. It writes to the cache: flush what the engine reads next."""
        self._require_segment(segment, "run_on_cpu")
        binding = _bind(segment, inputs, outputs)
        self._warn_of_races(binding, None)
        for run, given in enumerate(binding.feeds([blob.bytes for blob in inputs])):
            binding.store(run, evaluate(segment, given), [blob.bytes for blob in outputs])

    def _queue(self, segment: Segment, binding: Binding, task: Memory, temp: Memory, core: int) -> Handle:
        if core not in range(self.cores):
            cause = f"{self._target.name} has no core {core}"
            raise DeviceError(ErrorCode.INVALID_DEVID, cause, f"It has {self.cores}, counted from 0.")
        model, boxes = segment.model, binding.boxes[0].height if binding.boxes else 0
        _require_memory("task", task, task_bytes(segment, 1 if boxes else binding.runs, boxes))
        _require_memory("temp", temp, model.temp_buffer_size)
        require_parameter(task is not temp, "the task buffer is also the temp buffer")
        cost = model.cost.parts[model.segments.index(segment)] if self.mode == "instruction" else None
        with self._lock:
            self._require_idle("the task buffer", [other for other in self._pending if task in other._held])
            elsewhere = [other for other in self._pending if temp in other._held and other.core != core]
            self._require_idle("the temp buffer", elsewhere)
            self._warn_of_races(binding, core)
            done = self._queues[core].submit(self._execute, segment, binding)
            self._pending.append(Handle(next(self._ids), core, segment, cost, (task, temp), binding, done))
            return self._pending[-1]

    def _execute(self, segment: Segment, binding: Binding) -> None:
        sources, results = binding.inputs + binding.boxes, [engine_view(blob) for blob in binding.outputs]
        for run, given in enumerate(binding.feeds([engine_view(blob) for blob in sources])):
            arrays = evaluate(segment, given)
            binding.store(run, arrays, results)
        for blob, result in zip(binding.outputs, results, strict=True):
            blob.bytes[:] = result
        if self._dump_beside is not None:
            write_layer_dumps(binding.model, segment, arrays, self._dump_beside, self.mode)

    def _warn_of_races(self, binding: Binding, core: int | None) -> None:
        """`core` is None for the CPU, which sees its own cache."""
        part = binding.segment
        writers = {blob: task for task in self._pending for blob in task._binding.outputs}
        ports, blobs = part.inputs + part.boxes + part.outputs, binding.inputs + binding.boxes + binding.outputs
        for port, blob in zip(ports, blobs, strict=True):
            if blob in writers and writers[blob].core != core:
                message = f"task {writers[blob].id} may still be writing '{port.name}'. Query it first."
            elif blob not in writers and core is not None and blob.needs_flush:
                harm = "may overwrite the result" if blob in binding.outputs else "is not what the engine reads"
                message = f"'{port.name}' was written but not flushed, so its content {harm}. Call its flush()."
            else:
                continue
            warnings.warn(message, CacheWarning, stacklevel=3 if core is None else 4)

    def _require_open(self) -> None:
        if not self._open:
            raise DeviceError(ErrorCode.NOTREADY, "the device is closed")

    def _require_loaded(self, model: LoadedModel) -> None:
        self._require_open()
        if model not in self._models:
            raise DeviceError(ErrorCode.UNEXIST, f"{model!r} is not loaded on this device", "Call load_model.")

    def _require_segment(self, segment: Segment, call: str) -> None:
        if not isinstance(segment, Segment):
            raise DeviceError(ErrorCode.NULL_PTR, f"{segment!r} is not a segment", "Give one of model.segments.")
        self._require_loaded(segment.model)
        on_device = "forward_with_boxes" if segment.boxes else "forward"
        right = "run_on_cpu" if segment.on_cpu else on_device
        require_parameter(call == right, f"the segment that starts at '{segment.layers[0]}' takes {right}, not {call}")

    def _require_idle(self, what: str, users: Sequence[Handle]) -> None:
        if users:
            raise DeviceError(ErrorCode.BUSY, f"{what} is in use by task {users[0].id}", "Query that task first.")


def _bind(segment: Segment, *sides: Sequence[Blob]) -> Binding:
    require_parameter(all(isinstance(side, Sequence) for side in sides), "blobs are given in lists, even a single one")
    return Binding(segment.model._model, segment._part, *map(tuple, sides))


def _require_memory(role: str, memory: Memory, needed: int) -> None:
    if not isinstance(memory, Memory):
        raise DeviceError(ErrorCode.NULL_PTR, f"the {role} buffer is {memory!r}, not a Memory")
    require_parameter(memory.size >= needed, f"the {role} buffer has {memory.size:,} bytes, and needs {needed:,}")


def _read(path: Path) -> Model:
    if path.suffix.lower() == ".wk":
        hint = "Map the model with Ruyi, and load the .rwk. `ruyi info` describes a .wk."
        raise DeviceError(ErrorCode.NOT_SUPPORT, "the vendor's instructions cannot be simulated", hint, path)
    try:
        return read_package(path)
    except RuyiError as error:
        code = ErrorCode.READ_FILE if path.is_file() else ErrorCode.OPEN_FILE
        raise DeviceError(code, error.cause, error.hint, path) from None


def _check_plugins(model: Model, plugins: Plugins) -> None:
    on_cpu = {node for part in deployment_of(model).segments if part.device == "cpu" for node in part.nodes}
    served = served_nodes(plugins, model.graph)
    for key in plugins:
        nodes = {node for node, name in served.items() if name == key}
        hint = "End a layer's name with _cpu, or make it a Custom layer, to compute it yourself."
        require_parameter(nodes and nodes <= on_cpu, f"the plugin for '{key}' names no CPU layer of {model.name}", hint)
