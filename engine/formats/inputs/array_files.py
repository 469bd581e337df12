"""Arrays in files, read a sample at a time. No file is mapped: one that shrinks under a map kills the process."""

import io
import math
import threading
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.graph import Array, Shape
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

_SMALL_FILE = 2**20
_PARSING = threading.RLock()
"""NumPy reads a header with `ast`, which early releases of Python 3.11 cannot run on two threads at once."""


@dataclass(frozen=True)
class Stamp:
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        try:
            status = path.stat()
        except OSError:
            raise changed(path) from None
        return cls(status.st_size, status.st_mtime_ns)


def changed(path: Path) -> RuyiError:
    return RuyiError("the file has changed since it was opened", "Open it again.", path)


def checked_stamp(path: Path) -> Stamp:
    """Refuses what `read_bytes` does, without reading a large file."""
    if not path.is_file() or path.stat().st_size < _SMALL_FILE:
        read_bytes(path)
    return Stamp.of(path)


@dataclass(frozen=True)
class StoredArray:
    """An array in C order that stays in its file."""

    path: Path
    stamp: Stamp
    dtype: np.dtype[Any]
    shape: Shape
    offset: int = 0
    pitch: int = 0
    """Bytes from one entry of the first axis to the next, where something else lies between them."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> Array:
        pitch = self.pitch or math.prod(self.shape[1:]) * self.dtype.itemsize
        return self._read(self.offset + index * pitch, self.shape[1:])

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        if self.pitch:
            return np.stack([self[index] for index in range(len(self))])
        return self._read(self.offset, self.shape)

    def _read(self, offset: int, shape: Shape) -> Array:
        try:
            values = np.fromfile(self.path, self.dtype, math.prod(shape), offset=offset)
        except OSError as error:
            raise RuyiError(f"cannot be read ({error.strerror})", "Check its permissions.", self.path) from None
        if values.size != math.prod(shape) or Stamp.of(self.path) != self.stamp:
            raise changed(self.path)
        return values.reshape(shape)


AnyArray = Array | StoredArray


def open_numpy(path: Path, only: str | None = None) -> dict[str, AnyArray]:
    """A `.npz`'s arrays of numbers by name, or `only` one of them; a `.npy`'s under the empty name."""
    stamp = checked_stamp(path)
    try:
        with _PARSING:
            arrays: dict[str, AnyArray] = dict(_read_npz(path, only)) if _is_zip(path) else {}
            arrays = arrays or {"": _open_npy(path, stamp)}
    except Exception as error:  # NumPy passes on whatever its header parser or zipfile raises.
        damaged = isinstance(error, ValueError | EOFError | zipfile.BadZipFile)
        cause = "it is cut off, or not a NumPy file of numbers" if damaged else f"it cannot be read ({error})"
        raise RuyiError(cause, "Save it again with numpy.save.", path) from None
    if not any(array.dtype.kind in "biufc" for array in arrays.values()):
        raise RuyiError("it holds no array of real numbers", "Save float32 values.", path)
    return {name: array for name, array in arrays.items() if array.dtype.kind in "biufc"}


def archived_names(path: Path) -> list[str]:
    """Of a `.npz`'s arrays, without reading them. A damaged one has none; `open_numpy` says why."""
    try:
        with zipfile.ZipFile(path) as archive:
            return [name.removesuffix(".npy") for name in archive.namelist()]
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return []


def load_numpy(data: bytes) -> Any:
    with _PARSING:
        return np.load(io.BytesIO(data), allow_pickle=False)


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"


def _read_npz(path: Path, only: str | None) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as loaded:
        return {name: np.asarray(loaded[name]) for name in (loaded.files if only is None else [only])}


def _open_npy(path: Path, stamp: Stamp) -> AnyArray:
    with path.open("rb") as stream:
        old = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, fortran_order, dtype = read_header(stream)
        offset = stream.tell()
    if dtype.hasobject or min(shape, default=0) < 0 or offset + math.prod(shape) * dtype.itemsize > stamp.size:
        raise EOFError
    if fortran_order:
        return np.asarray(np.load(path, allow_pickle=False))
    return StoredArray(path, stamp, dtype, tuple(shape), offset)
