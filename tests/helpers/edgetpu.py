"""A small Edge TPU package, written slot by slot from the driver's schema, with a model around it and its twin."""

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers

from ruyi.engine.graph import GraphBuilder, Model, Node, Quantization

OUTPUT, INPUT, PARAMETER, SCRATCH = range(4)
STAND_ALONE, CACHING, EXECUTION = range(3)
SHAPE = (1, 2, 3, 3)
# Two tiles of one row each, the second first in memory, with z padded to 4.
TILING = ([0, 1], [0, 0, 0], [12, 0], [0, 4, 8], [0, 0], [12, 12, 12])


def _write(builder, value):
    """A dict is a table by slot, a list a vector of tables or strings, and a NumPy scalar has its own type."""
    if isinstance(value, bytes | str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return builder.CreateNumpyVector(value)
    if isinstance(value, np.ndarray):  # A vector of structs.
        builder.StartVector(4 * value.shape[1], len(value), 4)
        for number in value.ravel()[::-1].tolist():
            builder.PrependInt32(number)
        return builder.EndVector()
    if isinstance(value, list):
        items = [_write(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    children = {slot: _write(builder, item) for slot, item in value.items() if not isinstance(item, int | np.generic)}
    builder.StartObject(max(value, default=0) + 1)
    for slot, item in value.items():
        if slot in children:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
        else:
            item = np.int32(item) if isinstance(item, int) else item
            getattr(builder, f"Prepend{item.dtype.name.title()}Slot")(slot, item.item(), None)
    return builder.EndObject()


def _finish(table, identifier=None):
    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, table), identifier)
    return bytes(builder.Output())


def meta(kind, name="", batch=0, upper=False):
    return {0: np.int16(kind), 1: batch, 2: name, 3: np.int16(upper)}


def layer(name, size=24, yxz=(2, 3, 3), data_type=8, output=None, ranges=None):
    table = {0: name, 1: size, 2: yxz[0], 3: yxz[1], 4: yxz[2], 5: {0: 128, 1: np.float32(0.5)}, 6: np.int16(data_type)}
    table |= {7: np.uint8(2), 8: {}} if output is None else {7: np.uint8(1), 8: output}
    return table | ({} if ranges is None else {11: {0: np.int32(ranges)}})


def tiled(vectors=TILING):
    return {0: {slot: np.int32(vector) for slot, vector in enumerate(vectors)}}


def executable(kind=STAND_ALONE, batch=1, token=7, name="y", first_bit=6, size=256, slots=None):
    """Its fields follow each other 37 bits apart, so that they meet every alignment. `slots` overrides the table's."""
    buffers = [(PARAMETER, "", 0)]
    if kind != CACHING:
        buffers += [(SCRATCH, "", 0), *((k, n, b) for k, n in ((INPUT, "x"), (OUTPUT, name)) for b in range(batch))]
    halves = [meta(*buffer, upper) for buffer in buffers for upper in (False, True)]
    fields = [{0: half, 1: first_bit + 37 * index} for index, half in enumerate(halves)]
    hints = [{0: np.uint8(2), 1: {0: 0}}, {0: np.uint8(1), 1: {0: meta(PARAMETER), 2: 40}}, {0: np.uint8(4), 1: {}}]
    table = {3: batch, 5: [{0: np.random.default_rng(1).bytes(size), 1: fields}], 10: "beagle", 13: np.int16(kind)}
    table |= {6: bytes(range(200 if kind == CACHING else 40)), 14: np.uint64(token)}
    if kind != CACHING:
        hints += [{0: np.uint8(1), 1: {0: meta(OUTPUT, name), 2: 24}, 2: np.int16(1)}]
        table |= {4: 64, 8: [layer("x")], 9: [layer(name, output=tiled())]}
    hints += [{0: np.uint8(3), 1: {0: np.int16(0)}, 2: np.int16(1)}]
    return table | {7: {0: hints, 1: np.uint8(1)}} | (slots or {})


def package_bytes(*executables):
    return _finish({0: 14, 1: _finish({0: [_finish(table) for table in executables]}), 4: "test"}, b"DWN1")


def options_of(package):
    builder = flexbuffers.Builder()
    with builder.Map():
        builder.Int("1", 0)
        builder.Key("4")
        builder._WriteBlob(package, append_zero=True, type_=flexbuffers.Type.STRING)  # String() takes only text.
    return bytes(builder.Finish())


def _model(middle):
    builder, steps = GraphBuilder(), Quantization.of(0.5)
    real = builder.input("real", SHAPE)
    x, y = (builder.tensor(name, SHAPE, np.int8, steps) for name in "xy")
    builder.node("QUANTIZE", [real], [x])
    middle(builder, x, y, steps)
    best = builder.tensor("best", SHAPE[:3], np.int32)
    builder.node("ARG_MAX", [y, builder.constant("axis", np.int32([3]))], [best], output_type="INT32")
    return Model((builder.build([y, best]),), "tflite")


def compiled_model(*executables, options=None):
    """QUANTIZE, the compiled op, ARG_MAX."""
    options = options_of(package_bytes(*executables or [executable()])) if options is None else options

    def middle(builder, x, y, steps):
        builder.nodes.append(Node("edgetpu-custom-op", (x,), (y,), name="y", custom_options=options))

    return _model(middle)


def twin_model():
    def middle(builder, x, y, steps):
        shifted = builder.tensor("shifted", SHAPE, np.int8, steps)
        builder.node("ADD", [x, builder.constant("bias", np.int8([-9, 0, 9]), steps)], [shifted])
        builder.node("RELU", [shifted], [y])

    return _model(middle)


def as_the_device_sends(y):
    """The layout of TILING, spelt out."""
    padded = np.pad(y[0].view(np.uint8) ^ 0x80, ((0, 0), (0, 0), (0, 1)))
    return padded[::-1].tobytes()
