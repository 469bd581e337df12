"""A whole board program in one call: blobs, flushes, each segment in turn, and queries."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ruyi.engine.formats.package.deployment import Port
from ruyi.engine.graph import Array, format_shape
from ruyi.engine.simulator.blobs import Blob
from ruyi.engine.simulator.device import Device
from ruyi.engine.simulator.errors import require_parameter
from ruyi.engine.simulator.memory import Memory
from ruyi.engine.simulator.model import LoadedModel, Segment


def run_model(device: Device, model: LoadedModel, *inputs: ArrayLike, core: int = 0) -> dict[str, Array]:
    """Takes for each of `model.inputs` what `Blob.write` takes. Gives every blob that leaves a segment, by name.

    A picture may also be rows x columns x colours, in the order of the model's planes. A batch may have any length:
    it is cut into calls that the model takes.
    """
    names = ", ".join(f"'{port.name}'" for port in model.inputs)
    require_parameter(len(inputs) == len(model.inputs), f"{len(inputs)} arrays are given for the inputs {names}")
    boxes = {port for segment in model.segments for port in segment.boxes}
    given = [
        _as_frames(port, np.asarray(array), port in boxes) for port, array in zip(model.inputs, inputs, strict=True)
    ]
    first, frames = model.inputs[0], len(given[0])
    by_frame = all(port.count == first.count and port.type != "SEQ_S32" for port in model.inputs) and not boxes
    by_frame &= all(port.count == first.count for segment in model.segments for port in segment.outputs)
    step = min(model._deployment.batch * first.count, 256) if by_frame else first.count
    if frames <= step or first.type == "SEQ_S32":
        return _run(device, model, dict(zip(model.inputs, given, strict=True)), core)
    parts = []
    for start in range(0, frames, step):
        cut = [array[start : start + step] if len(array) == frames else array for array in given]
        parts.append(_run(device, model, dict(zip(model.inputs, cut, strict=True)), core))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _as_frames(port: Port, array: Array, is_boxes: bool) -> Array:
    if is_boxes:
        return array
    frame = (port.channels, port.height, port.width)
    whole = array.size and not array.size % math.prod(frame)
    # Checked before reshaping, which would take rows x columns x channels for planes.
    ending = tuple(length for length in frame if length > 1)
    lengths = tuple(length for length in array.shape if length > 1)
    fits = whole and (len(ending) < 2 or array.ndim == 1 or lengths[-len(ending) :] == ending)
    if not fits and port.type == "U8" and array.ndim in {3, 4} and array.shape[-3:] == (*frame[1:], frame[0]):
        return np.moveaxis(array, -1, -3).reshape(-1, *frame)
    require_parameter(fits, f"'{port.name}' takes frames of {format_shape(frame)}, not {format_shape(array.shape)}")
    return array.reshape(-1, *frame)


def _run(device: Device, model: LoadedModel, given: Mapping[Port, Array], core: int) -> dict[str, Array]:
    blobs: dict[int, Blob] = {}
    for port, array in given.items():
        if any(port in segment.boxes for segment in model.segments):
            blobs[port.tensor] = Blob.of_boxes(array)
        else:
            blobs[port.tensor] = Blob.for_port(port, len(array), steps=[len(array)] * (port.type == "SEQ_S32"))
            blobs[port.tensor].write(array)
    temp, results = Memory(model.temp_buffer_size, cached=False), {}
    for segment in model.segments:
        inputs = [_for_reader(port, blobs[port.tensor]) for port in segment.inputs]
        boxes = [Blob.of_boxes(_box_rows(blobs[port.tensor])) for port in segment.boxes]
        outputs = [_output(segment, port, inputs, boxes) for port in segment.outputs]
        if segment.id is None:
            device.run_on_cpu(segment, inputs, outputs)
        else:
            for blob in inputs + boxes:
                blob.flush()
            task = Memory(model.task_buffer_sizes(256)[segment.id], cached=False)
            if boxes:
                handle = device.forward_with_boxes(segment, inputs, boxes, outputs, task=task, temp=temp, core=core)
            else:
                handle = device.forward(segment, inputs, outputs, task=task, temp=temp, core=core)
            device.query(handle)
        for port, blob in zip(segment.outputs, outputs, strict=True):
            blobs[port.tensor], results[port.name] = blob, blob.read()
    return results


def _box_rows(blob: Blob) -> Array:
    return blob.read().reshape(-1, 4 if blob.width == 4 else 5)


def _for_reader(port: Port, blob: Blob) -> Blob:
    """A recurrent segment has as a sequence what other segments have as frames."""
    if blob.type == port.type:
        return blob
    frames = blob.read().reshape(-1, port.channels, port.height, port.width)
    copy = Blob.for_port(port, len(frames), steps=[len(frames)] * (port.type == "SEQ_S32"))
    copy.write(frames)
    return copy


def _output(segment: Segment, port: Port, inputs: list[Blob], boxes: list[Blob]) -> Blob:
    if boxes or not inputs:
        by_region = boxes and port.count == segment.boxes[0].height
        return Blob.for_port(port, boxes[0].height if by_region else None)
    first, blob = segment.inputs[0], inputs[0]
    if (port.type == "SEQ_S32", port.count) == (first.type == "SEQ_S32", first.count):
        return Blob.for_port(port, blob.count, steps=blob.steps)
    runs = blob.count if blob.steps else math.ceil(blob.count / first.count)
    return Blob.for_port(port, runs if port.type == "SEQ_S32" else runs * port.count)
