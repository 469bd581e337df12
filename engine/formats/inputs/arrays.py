"""Samples that are already numbers: `.npy`, `.npz` and raw buffers."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.stimulus import fit_shape
from ruyi.engine.graph import Array, Model, Tensor, format_shape
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes

# One of these may have the size of a raw buffer by chance.
_NEVER_RAW = frozenset(
    {".avif", ".csv", ".h5", ".heic", ".json", ".mat", ".pb", ".pkl", ".pt", ".tsv", ".wav", ".xlsx", ".xml", ".zip"}
)


@dataclass(frozen=True, eq=False)
class Batch:
    """One array for each input, with samples on the first axis."""

    arrays: tuple[Array, ...]
    stored_as: tuple[Tensor, ...] = ()
    """The inputs whose stored values these are; empty for real values."""

    def __len__(self) -> int:
        return min(len(array) for array in self.arrays)


def read_numpy(path: Path, models: Sequence[Model]) -> Batch:
    """Real values, unless their type is exactly that of a model's quantized inputs."""
    loaded = _load(path)
    for model in models:
        arrays = [_samples_for(loaded, tensor, len(model.inputs) == 1) for tensor in model.inputs]
        found = tuple(array for array in arrays if array is not None)
        if found and len(found) == len(arrays):
            if not min(map(len, found)):
                raise RuyiError("it holds no samples", "Put the samples on the array's first axis.", path)
            types = [array.dtype for array in found]
            owners = (m.inputs for m in models if [t.dtype for t in m.inputs if t.dtype.kind in "iu"] == types)
            return Batch(found, next(owners, ()))
    held = ", ".join(f"{name} {format_shape(array.shape)}".strip() for name, array in loaded.items())
    wanted = ", ".join(f"'{tensor.name}' {format_shape(tensor.source_shape)}" for tensor in models[0].inputs)
    hint = "Put the samples on the first axis; for several inputs, use a .npz with an array under each name."
    raise RuyiError(f"it holds {held}, but {models[0].name} takes {wanted}", hint, path)


def read_raw(path: Path, models: Sequence[Model]) -> Batch:
    """The bytes of one or more inputs as a model stores them. The file's size tells which model."""
    size = _size(path)
    if path.suffix.lower() in _NEVER_RAW:
        hint = "Save its numbers with numpy.save. A list of images must end in .txt, .lst or .list."
        raise RuyiError(f"a {path.suffix} file cannot be an input", hint, path)
    sizes = {model: total for model in models if (total := sum(tensor.nbytes for tensor in model.inputs))}
    fitting = sorted((model for model in sizes if size % sizes[model] == 0), key=lambda m: (sizes[m] != size, sizes[m]))
    if not fitting:
        wanted = " or ".join(dict.fromkeys(f"{total:,}" for total in sizes.values()))
        hint = "Give an image, a folder, a list of images, a .npy file, or a raw buffer of that size."
        raise RuyiError(f"it is not an image, and as a raw input it has {size:,} bytes, not {wanted}", hint, path)
    inputs = fitting[0].inputs
    record = np.dtype([(str(slot), tensor.dtype, tensor.source_shape) for slot, tensor in enumerate(inputs)])
    records = np.memmap(path, record, "r")
    return Batch(tuple(records[str(slot)] for slot in range(len(inputs))), inputs)


def _size(path: Path) -> int:
    small = not path.is_file() or path.stat().st_size < 2**20
    return len(read_bytes(path)) if small else path.stat().st_size


def _load(path: Path) -> dict[str, Array]:
    _size(path)
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            arrays = {"": loaded}
        else:
            with loaded:
                arrays = {name: np.asarray(loaded[name]) for name in loaded.files}
    except Exception as error:  # NumPy passes on whatever its header parser or zipfile raises.
        damaged = isinstance(error, ValueError | EOFError | zipfile.BadZipFile)
        cause = "it is cut off, or not a NumPy file of numbers" if damaged else f"it cannot be read ({error})"
        raise RuyiError(cause, "Save it again with numpy.save.", path) from None
    if not any(array.dtype.kind in "biuf" for array in arrays.values()):
        raise RuyiError("it holds no array of real numbers", "Save float32 values.", path)
    return {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}


def _samples_for(loaded: dict[str, Array], tensor: Tensor, only_input: bool) -> Array | None:
    choices = [loaded[tensor.name]] if tensor.name in loaded else list(loaded.values()) if only_input else []
    for array in choices:
        if array.ndim and fit_shape(np.broadcast_to(False, array.shape[1:]), tensor.source_shape) is not None:
            return array
        if fit_shape(np.broadcast_to(False, array.shape), tensor.source_shape) is not None:
            return array[None]
    return None
