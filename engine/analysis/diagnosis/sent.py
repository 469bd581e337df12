"""The bytes that an application really gave its model, in whatever order and with whatever padding they have."""

from pathlib import Path

import numpy as np

from ruyi.engine.formats.dumps.entries import npy_entry
from ruyi.engine.formats.dumps.readings import are_floats
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

_MOST_TIMES_LARGER = 64
_HINT = "Save the input buffer just before the model runs, as raw bytes or with numpy.save."


def read_sent(path: Path, tensor: Tensor) -> Array:
    """Flat and in the tensor's type. An array's shape is ignored, as the model ignores it."""
    if path.suffix.lower() in IMAGE_SUFFIXES | {".npz"}:
        raise RuyiError("this is not an input buffer", _HINT, path)
    if path.is_file() and path.stat().st_size > _MOST_TIMES_LARGER * 8 * tensor.size + 4096:
        raise RuyiError(f"it is far larger than the input '{tensor.name}' ({tensor.describe()})", _HINT, path)
    values = (
        npy_entry(path).read().reshape(-1) if path.suffix.lower() == ".npy" else _from_bytes(read_bytes(path), tensor)
    )
    if values.size < tensor.size or values.dtype.kind == "c":
        cause = (
            f"it holds {values.size:,} values, but the input '{tensor.name}' ({tensor.describe()}) has {tensor.size:,}"
        )
        raise RuyiError(cause, _HINT, path)
    if values.dtype.kind == "f":
        return tensor.from_real(values)
    return values.astype(tensor.dtype)


def _from_bytes(data: bytes, tensor: Tensor) -> Array:
    def viewed(dtype: np.dtype[np.generic]) -> Array:
        return np.frombuffer(data, dtype, len(data) // dtype.itemsize)

    if tensor.dtype.kind == "f" and len(data) < tensor.nbytes:
        return viewed(np.dtype(np.float16 if len(data) == 2 * tensor.size else np.uint8))
    if tensor.dtype.kind != "f" and len(data) == 4 * tensor.size:
        floats = viewed(np.dtype(np.float32))
        return floats if are_floats(floats) else viewed(tensor.dtype)
    return viewed(tensor.dtype)
