"""An ONNX file's messages as plain values. Floats of every width become float32."""

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from ruyi.engine.graph import Array, format_shape
from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.writes import note_read

DAMAGED = "The file is damaged: export or download it again."
OLDEST_OPSET = 7
MAX_INLINED_NODES = 200_000
STANDARD_DOMAINS = ("", "ai.onnx")

_DEEPEST_CALL = 200
_NARROW_INTEGERS = {"int4": np.int8, "uint4": np.uint8, "int2": np.int8, "uint2": np.uint8}


def text(value: str | bytes) -> str:
    """Protobuf hands over a name that is not UTF-8 as bytes."""
    return value if isinstance(value, str) else value.decode("utf-8", "replace")


def load_model(path: Path) -> tuple[onnx.ModelProto, int]:
    """The model, with its own functions expanded, and its opset."""
    model = onnx.ModelProto()
    try:
        model.ParseFromString(read_bytes(path))
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise RuyiError("its graphs are nested too deep", DAMAGED, path) from None
        model.Clear()
    opsets = [opset.version for opset in model.opset_import if opset.domain in STANDARD_DOMAINS]
    if not model.graph.output or (not model.opset_import and model.ir_version > 2):
        raise RuyiError("this is not an ONNX model, or it is cut short", "Export or download it again.", path)
    opset = max(opsets, default=onnx.defs.onnx_opset_version() if model.opset_import else 1)
    if opset < OLDEST_OPSET:
        cause = f"it uses opset {opset}, and the oldest that Ruyi reads is {OLDEST_OPSET}"
        raise RuyiError(cause, "Export it again, or upgrade it with onnx.version_converter.", path)
    return _inlined(model, path) if model.functions else model, min(opset, onnx.defs.onnx_opset_version())


def _inlined(model: onnx.ModelProto, path: Path) -> onnx.ModelProto:
    from onnx.inliner import inline_local_functions

    if _expanded_size(model) > MAX_INLINED_NODES:
        raise RuyiError(f"its functions expand to more than {MAX_INLINED_NODES:,} nodes", DAMAGED, path)
    try:
        return inline_local_functions(model)
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise RuyiError(f"its functions cannot be expanded ({error})", DAMAGED, path) from None


def _expanded_size(model: onnx.ModelProto) -> int:
    """Forty functions that each call the next twice would fill any memory. Cycles are left to the inliner."""
    bodies = {(function.domain, function.name, function.overload): function.node for function in model.functions}
    sizes: dict[tuple[str, str, str], int] = {}

    def size(nodes: Iterable[onnx.NodeProto], depth: int) -> int:
        total = 0
        for node in nodes if depth <= _DEEPEST_CALL else ():
            if (key := (node.domain, node.op_type, node.overload)) in bodies and key not in sizes:
                sizes[key] = 1
                sizes[key] = size(bodies[key], depth + 1)
            total += sizes.get(key, 1)
            total += sum(size(attribute.g.node, depth + 1) for attribute in node.attribute if attribute.HasField("g"))
        return total

    return size(model.graph.node, 0)


@cache
def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Raises TypeError for strings and complex numbers."""
    if "float" in dtype.name:
        return np.dtype(np.float32)
    if dtype.kind not in "iub" and dtype.name not in _NARROW_INTEGERS:
        raise TypeError(f"values of type {'string' if dtype.kind == 'O' else dtype.name} are not supported")
    return np.dtype(_NARROW_INTEGERS.get(dtype.name, dtype))


def stored_type(code: int) -> np.dtype[Any]:
    try:
        return onnx.helper.tensor_dtype_to_np_dtype(code)
    except KeyError:
        raise TypeError(f"element type {code} is not known") from None


@cache
def is_narrow(dtype: np.dtype[Any]) -> bool:
    """Whether the type that holds its values can hold others too."""
    return dtype.name in _NARROW_INTEGERS or ("float" in dtype.name and dtype.itemsize < 4)


def element_type(code: int) -> np.dtype[Any]:
    return working_type(stored_type(code))


def working_array(array: Any) -> Array:
    return np.asarray(array).astype(working_type(np.asarray(array).dtype), copy=False)


def read_tensor(tensor: onnx.TensorProto | onnx.SparseTensorProto, path: Path) -> Array:
    name = text(tensor.name if isinstance(tensor, onnx.TensorProto) else tensor.values.name)
    if fault := shape_fault(tensor.dims):
        raise RuyiError(f"tensor '{name}' {fault}", DAMAGED, path)
    try:
        if isinstance(tensor, onnx.SparseTensorProto):
            return _densified(tensor, path)
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            raw = external_bytes(tensor, path)
            tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=raw)
        element_type(tensor.data_type)
        return working_array(onnx.numpy_helper.to_array(tensor))
    except (ValueError, TypeError, IndexError, onnx.checker.ValidationError) as error:
        cause = f"tensor '{name}' ({format_shape(tensor.dims)}) cannot be read: {error}"
        raise RuyiError(cause, "Export the model again, with numeric tensors only.", path) from None


def _densified(sparse: onnx.SparseTensorProto, path: Path) -> Array:
    values, indices = read_tensor(sparse.values, path), read_tensor(sparse.indices, path)
    dense = np.zeros(tuple(sparse.dims), values.dtype)
    dense.reshape(-1)[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), dense.shape)] = values
    return dense


def external_bytes(tensor: onnx.TensorProto, path: Path) -> bytes:
    entries = {text(entry.key): text(entry.value) for entry in tensor.external_data}
    location, folder = entries.get("location", ""), path.parent.resolve()
    try:
        target = (folder / location.replace("\\", "/")).resolve()
        if not target.is_relative_to(folder):
            cause = f"it keeps weights in '{location}', which is outside its folder"
            raise RuyiError(cause, "Save the model again, with its data file beside it.", path)
        if not target.is_file():
            raise RuyiError(f"its weights file '{location}' is missing", "Copy it into the model's folder.", path)
        offset = int(entries.get("offset") or 0)
        length = int(entries.get("length") or math.prod(tensor.dims) * stored_type(tensor.data_type).itemsize)
        if min(offset, length) < 0 or offset + length > target.stat().st_size:
            hint = "Copy it again; if it came from Git, run `git lfs pull`."
            raise RuyiError(f"its weights file '{location}' is too short", hint, path)
        note_read(target)
        with target.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)
    except OSError as error:
        cause = f"its weights file '{location}' cannot be read ({error.strerror})"
        raise RuyiError(cause, "Check its permissions.", path) from None


def declared_shape(info: onnx.TypeProto) -> list[int | str] | None:
    """A size that is not fixed is its name, or `?`. None where even the rank is unknown."""
    if not info.tensor_type.HasField("shape"):
        return None
    sizes = info.tensor_type.shape.dim
    return [size.dim_value if size.dim_value > 0 else text(size.dim_param) or "?" for size in sizes]
