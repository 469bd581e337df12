"""Calling a library that has the vendor's `HI_NodePlugin_Compute`, which `hi_plugin.h` declares."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Node, Shape
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.simulator.errors import PluginFailure

_ELEMENT_32_BITS = 2
_MARK, _SPARE = 0x5A5A5A5A, 1024
_SETTINGS_BYTES = 4096


class _Operand(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_uint64),
        ("name", ctypes.c_char * 65),
        *((name, ctypes.c_uint32) for name in ("element", "count", "stride", "height", "width", "channels")),
    )


class _Settings(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_uint32))


@dataclass(frozen=True)
class _Buffer:
    operand: _Operand
    memory: Array
    """With marked values after the blob, which a plugin that overruns it spoils."""
    rows: Array
    """A view without the padding."""

    @classmethod
    def of(cls, shape: Shape, spare: int) -> "_Buffer":
        """Laid out as the engine's blobs are: a frame without height and width is one row."""
        count, *frame = shape if len(shape) > 1 else (1, *shape)
        channels, height, *rest = frame if math.prod(frame[1:]) > 1 else (1, 1, math.prod(frame))
        width, row_count = math.prod(rest), count * channels * height
        pitch = aligned(4 * width) // 4
        memory = np.full(row_count * pitch + spare, _MARK, np.int32)
        memory[:-spare] = 0
        operand = _Operand(memory.ctypes.data, b"", _ELEMENT_32_BITS, count, 4 * pitch, height, width, channels)
        return cls(operand, memory, memory[:-spare].reshape(row_count, pitch)[:, :width])


class NodePlugin:
    def __init__(self, loaded: ctypes.CDLL) -> None:
        self._compute = loaded.HI_NodePlugin_Compute

    def bound(self, node: Node, shapes: Sequence[Shape]) -> Callable[..., list[Array]]:
        """The plugin as a function of one layer's inputs. `shapes` are those of its outputs."""
        # The vendor's boxes are one plane of four corners to a row; Caffe's have the image's number before those.
        proposes = node.source_op == "Proposal" and shapes[0][1:] == (5,)
        layouts = [(1, 1, shapes[0][0], 4), *shapes[1:]] if proposes else shapes

        def compute(*given: Array) -> list[Array]:
            spare = max([_SPARE, *(array.size for array in given)])
            inputs = [_Buffer.of(array.shape, _SPARE) for array in given]
            for buffer, array in zip(inputs, given, strict=True):
                buffer.rows[:] = FIXED_20_12.quantize(array, np.dtype(np.int32)).reshape(buffer.rows.shape)
            outputs = [_Buffer.of(shape, spare) for shape in layouts]
            sources, ends = ((_Operand * len(side))(*(each.operand for each in side)) for side in (inputs, outputs))
            # On the board the application supplies these. A plugin that reads them regardless finds zeros.
            zeros = ctypes.create_string_buffer(_SETTINGS_BYTES)
            settings = ctypes.byref(_Settings(ctypes.addressof(zeros), 0))
            if status := self._compute(sources, len(inputs), ends, len(outputs), settings, settings):
                raise PluginFailure(f"HI_NodePlugin_Compute returned {status & 0xFFFFFFFF:#x}")
            for slot, buffer in enumerate(outputs):
                if (buffer.memory[-spare:] != _MARK).any():
                    raise PluginFailure(f"it wrote past the end of its output {slot}")
            results = [FIXED_20_12.dequantize(np.array(buffer.rows)) for buffer in outputs]
            if proposes:
                results[0][ends[0].height :] = 0
                results[0] = np.pad(results[0], ((0, 0), (1, 0)))
            return [result.reshape(shape) for result, shape in zip(results, shapes, strict=True)]

        return compute
