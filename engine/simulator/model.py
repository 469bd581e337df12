"""A package that a device has loaded, and the running of its segments."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

from ruyi.engine.formats.package.deployment import DeviceSegment, Port, deployment_of
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.mapper.nnie.segment import NNIE
from ruyi.engine.mapper.target import Target
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.simulator.cost import Chip, Estimate, scheduled_cost
from ruyi.engine.simulator.errors import DeviceError, ErrorCode, require_parameter
from ruyi.engine.simulator.schedule import Schedule

_TASK_HEADER_BYTES, _ADDRESS_BYTES, _BOX_BYTES = 128, 8, 16


@dataclass(frozen=True, eq=False)
class Segment:
    """A run of layers on one device."""

    id: int | None
    """The SDK's number, which counts only the engine's segments. None on the CPU."""
    layers: tuple[str, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    boxes: tuple[Port, ...]
    """One for each ROI layer. A segment that has any takes `forward_with_boxes`."""
    model: "LoadedModel" = field(repr=False)
    _part: DeviceSegment = field(repr=False)

    @property
    def on_cpu(self) -> bool:
        return self.id is None


class LoadedModel:
    def __init__(self, model: Model, target: Target, resolver: MutableOpResolver) -> None:
        self._model, self._resolver, self._deployment = model, resolver, deployment_of(model)
        self._schedule = Schedule.of(model, target)
        self._interpreters = threading.local()
        parts = self._deployment.segments
        engine = [part for part in parts if part.device == NNIE]
        self.segments = tuple(
            Segment(engine.index(p) if p in engine else None, p.layers, p.inputs, p.outputs, p.boxes, self, p)
            for p in parts
        )
        """Those of the engine and of the CPU, in running order."""

    @property
    def name(self) -> str:
        return self._model.name

    @cached_property
    def inputs(self) -> tuple[Port, ...]:
        ports = {port.tensor: port for segment in self.segments[::-1] for port in segment.boxes + segment.inputs}
        return tuple(ports[tensor] for tensor in self._model.graph.inputs if tensor in ports)

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        ports = {port.tensor: port for segment in self.segments for port in segment.outputs}
        return tuple(ports[tensor] for tensor in self._model.graph.outputs if tensor in ports)

    @cached_property
    def temp_buffer_size(self) -> int:
        """By Ruyi's own plan, so the vendor's `.wk` asks for another."""
        sizes = (self._schedule.temp_bytes(cut) for cut in self._schedule.cuts if cut.device == NNIE)
        return max(self._deployment.stride, *sizes, 0)

    def task_buffer_sizes(self, batch: int = 1, boxes: int | None = None) -> list[int]:
        """By segment id. `boxes` is by default the most that the model was mapped for."""
        most = self._deployment.max_rois
        boxes = most if boxes is None else boxes
        require_parameter(1 <= batch <= 256, f"a batch has 1 to 256 frames, not {batch}")
        require_parameter(0 <= boxes <= most, f"the model was mapped for up to {most} boxes, not {boxes}")
        return [task_bytes(segment, batch, boxes) for segment in self.segments if not segment.on_cpu]

    @cached_property
    def cost(self) -> Estimate:
        """For one frame. Its `parts` go with `segments`."""
        return scheduled_cost(self._schedule, self.name, Chip.of(self._schedule.target))

    def __repr__(self) -> str:
        return f"<LoadedModel {self.name}: {len(self.segments)} segments>"


def task_bytes(segment: Segment, frames: int, boxes: int) -> int:
    """Room for a header, each frame's addresses and the boxes. The vendor's own formula is not public."""
    addresses = (len(segment.inputs) + len(segment.outputs)) * aligned(frames * _ADDRESS_BYTES)
    return _TASK_HEADER_BYTES + addresses + len(segment.boxes) * boxes * _BOX_BYTES


def evaluate(segment: Segment, given: dict[int, Array]) -> dict[int, Array]:
    """Every tensor of one run. Each thread has interpreters of its own."""
    prepared = vars(segment.model._interpreters).setdefault("by_segment", {})
    if segment._part not in prepared:
        prepared[segment._part] = _interpreter(segment)
    interpreter: Interpreter = prepared[segment._part]
    interpreter.reset()
    return interpreter.evaluate(range(len(interpreter.model.graph.nodes)), given)


def _interpreter(segment: Segment) -> Interpreter:
    """Of this segment alone, so that the others run without the plugins that it may lack."""
    model, resolver = segment.model._model, segment.model._resolver
    graph, wanted = model.graph, set(segment._part.nodes)
    for index in reversed(range(len(graph.nodes))):
        if index in wanted:
            read = graph.constants.intersection(graph.nodes[index].inputs)
            wanted.update(graph.producers[tensor] for tensor in read if tensor in graph.producers)
    nodes = tuple(graph.nodes[index] for index in sorted(wanted))
    if missing := next((node for node in nodes if resolver.find(node.op) is None), None):
        hint = f"Pass plugins={{{missing.name!r}: ...}} to load_model, or fill its output blobs yourself."
        raise DeviceError(ErrorCode.NOT_CONFIG, f"{missing.op} layer '{missing.name}' has no plugin", hint, model.path)
    inputs, outputs = (tuple(p.tensor for p in side) for side in (segment.inputs + segment.boxes, segment.outputs))
    return Interpreter(model.with_graph(replace(graph, nodes=nodes, inputs=inputs, outputs=outputs)), resolver=resolver)
