"""Which preprocessing a model wants, when the user has not said."""

import io
import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from ruyi.engine.formats.inputs.array_files import load_numpy
from ruyi.engine.formats.inputs.preprocessing import ORDERS, RESIZES, ImageOptions, ImageSlot, Preprocessing
from ruyi.engine.graph import Graph, Model, Tensor
from ruyi.engine.support.errors import log_skipped
from ruyi.engine.support.phrases import phrase

_NOTE = "preprocessing"
_MEAN_IMAGE = "ruyi.mean_image"
_NORMALIZATION_OPTIONS = 1
IMAGENET = (123.675, 116.28, 103.53), (1 / 58.395, 1 / 57.12, 1 / 57.375)
"""The mean and the scale of torchvision's models."""
_IMAGENET_RANGE = (-2.118, 2.64)


def choose_preprocessing(models: Sequence[Model], options: ImageOptions) -> Preprocessing:
    """The options first, then what any of the models says, then the custom of the first one's format."""
    said = (found for ask in (_from_notes, _from_metadata, _from_input_codes) for m in models if (found := ask(m)))
    chosen = next(said, None) or (Preprocessing(scale=(1.0,)) if models[0].format == "caffe" else Preprocessing())
    if models[0].format == "caffe" and not any(_NOTE in model.notes for model in models):
        chosen = replace(chosen, order="bgr")
    if options.mean or options.scale:
        # Half of one convention and half of another is never what was meant.
        mean, scale = options.mean or (0.0,), options.scale or (1.0,)
        chosen = replace(chosen, mean=mean, scale=scale, mean_image=None, source=phrase("as given"), is_guessed=False)
    return replace(chosen, order=options.order or chosen.order, resize=options.resize or chosen.resize)


def with_preprocessing(model: Model, preprocessing: Preprocessing) -> Model:
    """Record in a mapped model the preprocessing that it was calibrated with."""
    note = {
        "order": preprocessing.order,
        "mean": list(preprocessing.mean),
        "scale": list(preprocessing.scale),
        "resize": preprocessing.resize,
        **({"in_corner": True} if preprocessing.in_corner else {}),
        **({"guessed": True} if preprocessing.is_guessed or preprocessing.source == Preprocessing.source else {}),
    }
    metadata = {name: data for name, data in model.metadata.items() if name != _MEAN_IMAGE}
    if preprocessing.mean_image is not None:
        stream = io.BytesIO()
        np.save(stream, preprocessing.mean_image.astype(np.float32))
        metadata[_MEAN_IMAGE] = stream.getvalue()
    return replace(model, notes={**model.notes, _NOTE: note}, metadata=metadata)


def _from_notes(model: Model) -> Preprocessing | None:
    if _NOTE not in model.notes:
        return None
    try:
        note = model.notes[_NOTE]
        order, resize = ORDERS[ORDERS.index(note["order"])], RESIZES[RESIZES.index(note["resize"])]
        mean, scale = tuple(map(float, note["mean"])), tuple(map(float, note["scale"]))
        image = load_numpy(model.metadata[_MEAN_IMAGE]) if _MEAN_IMAGE in model.metadata else None
    except (KeyError, ValueError, TypeError, EOFError) as error:
        log_skipped(f"the preprocessing recorded in {model.name}", error)
        return None
    source = f"as {model.name} was mapped"
    return Preprocessing(
        order, mean, scale, resize, image, source, bool(note.get("in_corner")), bool(note.get("guessed"))
    )


def _from_metadata(model: Model) -> Preprocessing | None:
    """The first input's NormalizationOptions in TFLite's metadata FlatBuffer."""
    data = model.metadata.get("TFLITE_METADATA")
    if not data:
        return None
    try:
        root = Table(data, struct.unpack_from("<I", data)[0])
        first_input = _tables(_tables(root, 3)[0], 2)[0]
        for unit in _tables(first_input, 4):
            if unit.GetSlot(4, 0, number_types.Uint8Flags) == _NORMALIZATION_OPTIONS:
                options = Table(data, unit.Indirect(unit.Pos + unit.Offset(6)))
                mean, deviation = (
                    options.GetVectorAsNumpy(number_types.Float32Flags, options.Offset(slot)).tolist()
                    for slot in (4, 6)
                )
                scale = tuple(1 / value for value in deviation)
                return Preprocessing(
                    mean=tuple(mean), scale=scale, source=phrase("from the metadata of {0}", model.name)
                )
    except (struct.error, IndexError, ValueError, TypeError, ZeroDivisionError) as error:
        log_skipped(f"the normalization in the metadata of {model.name}", error)
    return None


def _tables(parent: Table, field: int) -> list[Table]:
    offset = parent.Offset(4 + 2 * field)
    count = min(parent.VectorLen(offset), 64) if offset else 0
    return [Table(parent.Bytes, parent.Indirect(parent.Vector(offset) + 4 * index)) for index in range(count)]


def _as_coded(graph: Graph, index: int) -> Tensor:
    """A float input's codes, where the model begins by quantizing it; otherwise the input itself."""
    tensor = graph.tensors[index]
    while tensor.dtype.kind == "f" and len(graph.consumers[index]) == 1:
        reader = graph.nodes[graph.consumers[index][0]]
        if reader.op not in {"QUANTIZE", "RESHAPE", "TRANSPOSE"} or not reader.outputs or tensor.is_variable:
            break
        tensor = graph.tensors[index := reader.outputs[0]]
    return tensor


def _from_input_codes(model: Model) -> Preprocessing | None:
    """An 8-bit image input was usually calibrated so that black and white are its end codes."""
    graph = model.graph
    index = next((index for index in graph.inputs if ImageSlot.of(graph.tensors[index])), None)
    tensor = None if index is None else _as_coded(graph, index)
    if tensor is None or tensor.dtype.kind not in "iu" or tensor.dtype.itemsize != 1:
        return None
    scale, zero_point = (tensor.quantization.scale, tensor.quantization.zero_point) if tensor.quantization else (1, 0)
    mean = float(zero_point - np.iinfo(tensor.dtype).min)
    source, slot = phrase("from the input range of {0}", model.name), ImageSlot.of(tensor)
    if slot and slot.channels == 3 and np.allclose((-mean * scale, (255 - mean) * scale), _IMAGENET_RANGE, atol=0.03):
        return Preprocessing(mean=IMAGENET[0], scale=IMAGENET[1], source=source, is_guessed=True)
    if not mean and tensor.quantization:
        # Calibration may have seen more or less than white, but a range from zero means 0..1 or 0..255.
        scale = 1 if scale > 1 / 16 else 1 / 255
    return Preprocessing(mean=(mean,), scale=(scale,), source=source, is_guessed=True)
