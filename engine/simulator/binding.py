"""Holding a call's blobs against a segment's ports, and moving values between blobs and the graph's tensors.

The graph has fixed shapes, so a call is a number of runs: one for each frame, sequence or group of boxes. What a run
lacks of its declared rows is zero, and is dropped from the results.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ImageSlot, Preprocessing
from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.formats.package.deployment import DeviceSegment, Port, deployment_of
from ruyi.engine.graph import Array, Model, format_shape
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.simulator.blobs import PICTURE_TYPES, Blob, stored_rows, values_in
from ruyi.engine.simulator.errors import DeviceError, ErrorCode, require_parameter


@dataclass(frozen=True)
class Binding:
    """Checked on creation."""

    model: Model
    segment: DeviceSegment
    inputs: tuple[Blob, ...]
    outputs: tuple[Blob, ...]
    boxes: tuple[Blob, ...] = ()

    def __post_init__(self) -> None:
        segment, deployment = self.segment, deployment_of(self.model)
        _check_side("input", segment.inputs, self.inputs)
        _check_side("output", segment.outputs, self.outputs)
        _check_side("box", segment.boxes, self.boxes)
        apart = len(set(self.outputs)) == len(self.outputs) and set(self.outputs).isdisjoint(self.inputs + self.boxes)
        require_parameter(apart, "an output blob is given twice", "Give each output a blob of its own.")
        for port, blob in self._ports:
            most = min(port.count, deployment.max_steps)
            fits = max(blob.steps, default=0) <= most
            require_parameter(fits, f"a sequence of '{port.name}' is longer than the model's {most} steps")
        if self.boxes:
            self._check_regions(deployment.max_rois)
            return
        first, model_blob = self._ports[0]
        if segment.device == "nnie" and self.runs > deployment.batch:
            cause = f"'{first.name}' has {model_blob.count} frames, but the model was mapped for {deployment.batch}"
            require_parameter(False, cause, "Raise [batch_num], or make several calls.")
        for port, blob in self._ports:
            alike = (port.type == "SEQ_S32", port.count) == (first.type == "SEQ_S32", first.count)
            same = (blob.count, blob.steps) == (model_blob.count, model_blob.steps)
            cause = f"'{port.name}' is {blob!r}, whose count or steps do not go with {model_blob!r} of '{first.name}'"
            require_parameter(same if alike else _runs(port, blob) == self.runs, cause)

    @property
    def runs(self) -> int:
        if self.boxes:
            return math.ceil(self.boxes[0].height / self.segment.boxes[0].height)
        return _runs(*self._ports[0])

    def feeds(self, views: Sequence[Array]) -> Iterator[dict[int, Array]]:
        """Each run's tensors. `views` are the bytes of the inputs and then of the boxes."""
        model, segment = self.model, self.segment
        sides = zip((*segment.inputs, *segment.boxes), self.inputs + self.boxes, views, strict=True)
        given = [(port, blob, _frames(blob, view)) for port, blob, view in sides]
        for run in range(self.runs):
            feed = {}
            for port, blob, frames in given:
                if port in segment.boxes:
                    corners = _padded(frames.reshape(-1, 4)[run * port.height :][: port.height], port.height)
                    values = np.pad(corners, ((0, 0), (1, 0)))
                else:
                    values = _padded(frames if self.boxes else frames[self._part(port, blob, run)], port.count)
                feed[port.tensor] = _to_tensor(model, port, values)
            yield feed

    def store(self, run: int, arrays: dict[int, Array], views: Sequence[Array]) -> None:
        """`views` are the bytes of the outputs."""
        graph = self.model.graph
        for port, blob, view in zip(self.segment.outputs, self.outputs, views, strict=True):
            tensor, array = graph.tensors[port.tensor], arrays[port.tensor]
            if array.shape != tensor.shape:
                cause = f"'{port.name}' came out as {format_shape(array.shape)}, not {format_shape(tensor.shape)}"
                raise DeviceError(ErrorCode.CFG_ERR, cause, "The engine takes only fixed shapes.", self.model.path)
            if not FIXED_20_12.same_as(tensor.quantization):
                array = FIXED_20_12.quantize(tensor.to_real(array), np.dtype(np.int32))
            frames = array.transpose(planar_axes(graph, tensor)).reshape(port.count, -1, port.width)
            room = stored_rows(blob, view).reshape(-1, *frames.shape[1:])[self._part(port, blob, run)]
            room[:] = frames[: len(room)]

    def stored(self, run: int) -> dict[int, Array]:
        """The tensors that `store` was given, as the output blobs hold them."""
        arrays = {}
        for port, blob in zip(self.segment.outputs, self.outputs, strict=True):
            frames = _frames(blob, blob.bytes)[self._part(port, blob, run)]
            arrays[port.tensor] = _to_tensor(self.model, port, _padded(frames, port.count))
        return arrays

    @property
    def _ports(self) -> list[tuple[Port, Blob]]:
        return list(zip(self.segment.inputs + self.segment.outputs, self.inputs + self.outputs, strict=True))

    def _is_by_region(self, port: Port) -> bool:
        return port.count == self.segment.boxes[0].height

    def _part(self, port: Port, blob: Blob, run: int) -> slice:
        """The blob's frames or steps that belong to a run."""
        if blob.steps:
            return slice(sum(blob.steps[:run]), sum(blob.steps[: run + 1]))
        if self.boxes and not self._is_by_region(port):
            return slice(port.count)
        return slice(run * port.count, min((run + 1) * port.count, self.boxes[0].height if self.boxes else blob.count))

    def _check_regions(self, most: int) -> None:
        regions = self.boxes[0].height
        require_parameter(all(blob.height == regions for blob in self.boxes), "the box blobs differ in their rows")
        hint = "Raise [max_roi_frame_cnt]."
        require_parameter(regions <= most, f"there are {regions} boxes, but the model was mapped for {most}", hint)
        for port, blob in zip(self.segment.inputs, self.inputs, strict=True):
            require_parameter(blob.count == port.count, f"'{port.name}' has {blob.count} frames, and boxes go with one")
        for port, blob in zip(self.segment.outputs, self.outputs, strict=True):
            needed = regions if self._is_by_region(port) else port.count
            require_parameter(blob.count >= needed, f"'{port.name}' has room for {blob.count} of {needed} frames")


def _runs(port: Port, blob: Blob) -> int:
    return blob.count if blob.steps else math.ceil(blob.count / port.count)


def _check_side(side: str, ports: Sequence[Port], blobs: Sequence[Blob]) -> None:
    names = ", ".join(f"'{port.name}'" for port in ports) or "none"
    require_parameter(len(blobs) == len(ports), f"{len(blobs)} {side} blobs are given, and the segment has {names}")
    for port, blob in zip(ports, blobs, strict=True):
        if not isinstance(blob, Blob):
            raise DeviceError(ErrorCode.NULL_PTR, f"the {side} '{port.name}' is {type(blob).__name__}, not a Blob")
        height = blob.height if side == "box" and blob.count == 1 else port.height
        wanted = f"{port.type} {format_shape((port.channels, port.height, port.width))}"
        fits = (blob.type, blob.channels, blob.height, blob.width) == (port.type, port.channels, height, port.width)
        hint = f"Give the blobs in the order {names}." if ports[1:] else "Take its type and shape from the segment."
        require_parameter(fits, f"the {side} '{port.name}' has frames of {wanted}, but is given {blob!r}", hint)


def _frames(blob: Blob, view: Array) -> Array:
    """Pixels, or 20.12 as stored: float32 would round the large values."""
    if blob.type in PICTURE_TYPES:
        return values_in(blob, view)
    return np.array(stored_rows(blob, view)).reshape(blob.shape)


def _padded(frames: Array, count: int) -> Array:
    return np.pad(frames, [(0, count - len(frames))] + [(0, 0)] * (frames.ndim - 1))


def _to_tensor(model: Model, port: Port, frames: Array) -> Array:
    tensor = model.graph.tensors[port.tensor]
    if port.type in PICTURE_TYPES:
        return tensor.from_real(_preprocessed(model, port, frames).reshape(tensor.shape))
    axes = planar_axes(model.graph, tensor)
    stored = frames.reshape([tensor.shape[axis] for axis in axes]).transpose(np.argsort(axes))
    return stored if FIXED_20_12.same_as(tensor.quantization) else tensor.from_real(FIXED_20_12.dequantize(stored))


def _preprocessed(model: Model, port: Port, planes: Array) -> Array:
    """The engine's own input stage. The blob is always BGR, whichever order the net wants."""
    stage = next(stage for stage in deployment_of(model).stages if stage.tensor == port.tensor)
    pixels = (planes[:, ::-1] if stage.order == "rgb" else planes).transpose(0, 2, 3, 1)
    if len(levels := model.notes.get("pixel_levels", ())) == 256:
        pixels = np.array(levels, np.float32)[pixels]
    mean_image = None if stage.mean_image is None else stage.mean_image.reshape(pixels.shape[1:])
    steps = Preprocessing(mean=stage.mean, scale=stage.scale, mean_image=mean_image)
    real, slot = np.stack([steps.normalize(frame) for frame in pixels]), ImageSlot.of(model.graph.tensors[port.tensor])
    return real.transpose(0, 3, 1, 2) if slot and slot.planar else real
