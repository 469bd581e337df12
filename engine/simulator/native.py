"""Calling a shared library that was built against `resources/include/ruyi_plugin.h`."""

import ctypes
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ruyi.engine.graph import Array, Node, Shape
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.node_plugin import NodePlugin
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

LIBRARY_SUFFIXES = frozenset({".so", ".dll", ".dylib"})
VERSION = 1

_MAX_RANK = 8
_MARK = np.float32(-1.2345678e-33)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int32 * _MAX_RANK),
    )


class _Layer(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("parameters", ctypes.c_char_p),
        ("inputs", ctypes.POINTER(_Tensor)),
        ("outputs", ctypes.POINTER(_Tensor)),
        ("input_count", ctypes.c_int32),
        ("output_count", ctypes.c_int32),
        ("error", ctypes.c_char * 256),
    )


def load_library(library: Path, source: Path) -> "NativePlugin | NodePlugin":
    """`source` is the file that messages name."""
    read_bytes(library)
    try:
        loaded = ctypes.CDLL(str(library.resolve()))
        return NodePlugin(loaded) if hasattr(loaded, "HI_NodePlugin_Compute") else NativePlugin(loaded, source)
    except OSError as error:
        raise RuyiError(f"it cannot be loaded ({error})", "Build it for this machine.", source) from None
    except AttributeError:
        hint = "Include ruyi_plugin.h and define RUYI_PLUGIN(layer) { ... }."
        raise RuyiError("it defines no plugin", hint, source) from None


class NativePlugin:
    def __init__(self, loaded: ctypes.CDLL, source: Path) -> None:
        version, self._compute = loaded.ruyi_plugin_version(), loaded.ruyi_plugin_compute
        if version > VERSION:
            cause = f"it is a plugin of version {version}, and this Ruyi runs up to version {VERSION}"
            raise RuyiError(cause, "Upgrade Ruyi.", source)

    def bound(self, node: Node, shapes: Sequence[Shape]) -> Callable[..., list[Array]]:
        """The plugin as a function of one layer's inputs. `shapes` are those of its outputs."""
        parameters = json.dumps(dict(node.attrs), default=lambda value: np.asarray(value).tolist())
        texts = [text.encode("utf-8", "replace") for text in (node.name, node.source_op or node.op, parameters)]

        def compute(*given: Array | None) -> list[Array]:
            inputs = [np.array([] if array is None else array, np.float32, order="C") for array in given]
            # A plugin that takes its output for as large as its input writes into the marked rest, and is caught.
            spare = max([1024, *(array.size for array in inputs)])
            rooms = [np.full(int(np.prod(shape)) + spare, _MARK) for shape in shapes]
            outputs = [room[:-spare].reshape(shape) for room, shape in zip(rooms, shapes, strict=True)]
            for output in outputs:
                output[...] = 0
            layer = _Layer(*texts, _described(inputs), _described(outputs), len(inputs), len(outputs))
            if status := self._compute(ctypes.byref(layer)):
                raise PluginFailure(layer.error.decode("utf-8", "replace") or f"it returned {status}")
            for slot, room in enumerate(rooms):
                if (room[-spare:] != _MARK).any():
                    raise PluginFailure(f"it wrote past the {outputs[slot].size:,} values of its output {slot}")
            return outputs

        return compute


def _described(arrays: Sequence[Array]) -> "ctypes.Array[_Tensor]":
    if any(array.ndim > _MAX_RANK for array in arrays):
        raise PluginFailure(f"a C plugin takes at most {_MAX_RANK} dimensions")
    return (_Tensor * len(arrays))(*(_Tensor(each.ctypes.data, each.size, each.ndim, each.shape) for each in arrays))
