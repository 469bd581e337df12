"""Calling a library that has the vendor's `HI_NodePlugin_Compute`, which `hi_plugin.h` declares."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array, Node, Shape
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.kernels.regions import anchor_sizes
from ruyi.engine.simulator.errors import PluginFailure

_ELEMENT_32_BITS = 2
_NET_TYPE_ROI = 1
_TYPE_BYTES = 256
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

    @classmethod
    def of(cls, content: "ctypes.Structure | ctypes.Array[ctypes.c_char]", size: int) -> "_Settings":
        block = cls(ctypes.addressof(content), size)
        block.kept = content
        return block


class _Memory(ctypes.Structure):
    _fields_ = (("physical", ctypes.c_uint64), ("address", ctypes.c_uint64), ("size", ctypes.c_uint32))


class _ProposalSettings(ctypes.Structure):
    """`HI_PROPOSAL_Param_S`, which the vendor's Proposal plugin takes from its application."""

    _fields_ = (
        ("anchors", _Memory),
        *((name, ctypes.c_uint32) for name in ("width", "height", "net_type", "ratio_count", "scale_count")),
        *((name, ctypes.POINTER(ctypes.c_float)) for name in ("ratios", "scales")),
        *((name, ctypes.c_uint32) for name in ("max_regions", "min_size")),
        *((name, ctypes.c_float) for name in ("spatial_scale", "nms_threshold", "least_score")),
        ("top_k", ctypes.c_uint32),
        *((name, ctypes.c_float) for name in ("detection_score", "detection_overlap")),
        ("classes", ctypes.c_uint32),
    )

    @classmethod
    def of(cls, node: Node, scores: Array, image: Array) -> "_ProposalSettings":
        """From the layer's own settings. `image` holds the height and width."""
        attrs = node.attrs
        reach = (anchor_sizes(attrs["base_size"], attrs["ratios"], attrs["scales"]) - 1) / 2
        cells = np.moveaxis(np.indices(scores.shape[2:])[::-1], 0, -1)[:, :, None]
        centres = cells * attrs["stride"] + (attrs["base_size"] - 1) / 2
        anchors = np.ascontiguousarray(np.concatenate([centres - reach, centres + reach], -1), np.int32)
        settings = cls(
            anchors=_Memory(anchors.ctypes.data, anchors.ctypes.data, anchors.nbytes),
            height=int(image.flat[0]),
            width=int(image.flat[1]),
            net_type=_NET_TYPE_ROI,
            ratio_count=len(attrs["ratios"]),
            scale_count=len(attrs["scales"]),
            **{name: (ctypes.c_float * len(attrs[name]))(*attrs[name]) for name in ("ratios", "scales")},
            **{name: max(int(attrs[name]), 0) for name in ("max_regions", "min_size")},
            top_k=attrs["top_k"] if attrs["top_k"] > 0 else anchors.size // 4,
            spatial_scale=1 / attrs["stride"],
            nms_threshold=attrs["nms_threshold"],
        )
        settings.kept = anchors  # The structure holds only its address.
        return settings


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
        self._ask = getattr(loaded, "ruyi_node_parameters", None)
        self._asked: dict[str, tuple[_Settings, _Settings]] = {}
        name = ctypes.create_string_buffer(_TYPE_BYTES)
        if hasattr(loaded, "HI_NodePlugin_getNodeType"):
            loaded.HI_NodePlugin_getNodeType(name, _TYPE_BYTES - 1)  # Only some versions of the SDK take the length.
        self._type = name.value.decode("utf-8", "replace")

    def _blocks(self, node: Node, given: Sequence[Array]) -> tuple[_Settings, _Settings]:
        """The settings and the weights, which on the board the application supplies."""
        if self._ask is not None:
            if node.name not in self._asked:
                blocks = _Settings(), _Settings()
                if status := self._ask(node.name.encode("utf-8", "replace"), *map(ctypes.byref, blocks)):
                    raise PluginFailure(f"ruyi_node_parameters returned {status & 0xFFFFFFFF:#x}")
                self._asked[node.name] = blocks
            return self._asked[node.name]
        # A plugin that reads an empty block regardless finds zeros.
        empty = _Settings.of(ctypes.create_string_buffer(_SETTINGS_BYTES), 0)
        if self._type != "Proposal":
            return empty, empty
        if node.op != "PROPOSAL":
            cause = "its plugin is of type Proposal, and the layer has no anchors to give it"
            raise PluginFailure(f"{cause}: define ruyi_node_parameters, as hi_plugin.h describes")
        settings = _ProposalSettings.of(node, given[0], given[2])
        return _Settings.of(settings, ctypes.sizeof(settings)), empty

    def bound(self, node: Node, shapes: Sequence[Shape]) -> Callable[..., list[Array]]:
        """The plugin as a function of one layer's inputs. `shapes` are those of its outputs."""
        # The vendor's boxes are one plane of four corners to a row; Caffe's have the image's number before those.
        proposes = "Proposal" in {node.source_op, self._type} and shapes[0][1:] == (5,)
        layouts = [(1, 1, shapes[0][0], 4), *shapes[1:]] if proposes else shapes

        def compute(*given: Array) -> list[Array]:
            blocks = self._blocks(node, given)
            given = given[:2] if node.op == "PROPOSAL" else given  # The image's size is no operand on the board.
            spare = max([_SPARE, *(array.size for array in given)])
            inputs = [_Buffer.of(array.shape, _SPARE) for array in given]
            for buffer, array in zip(inputs, given, strict=True):
                buffer.rows[:] = FIXED_20_12.quantize(array, np.dtype(np.int32)).reshape(buffer.rows.shape)
            outputs = [_Buffer.of(shape, spare) for shape in layouts]
            sources, ends = ((_Operand * len(side))(*(each.operand for each in side)) for side in (inputs, outputs))
            if status := self._compute(sources, len(inputs), ends, len(outputs), *map(ctypes.byref, blocks)):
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
