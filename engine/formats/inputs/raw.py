"""Raw buffers: the bytes of a model's inputs, with nothing to say what they are."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.array_files import Stamp, StoredArray, checked_stamp
from ruyi.engine.formats.inputs.arrays import Batch, Request, doubting_order, read_text_numbers
from ruyi.engine.formats.inputs.tables import holds_text_numbers
from ruyi.engine.graph import Array, Model, Tensor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

# One of these may have the size of a raw buffer by chance.
_NEVER_RAW = frozenset(
    {".avif", ".flac", ".h5", ".heic", ".json", ".m4a", ".mat", ".mp3", ".ogg", ".pb", ".pkl", ".pt", ".xlsx", ".xml"}
    | {".pth", ".safetensors", ".zip"}
)
_BYTES_JUDGED = 2**16
_FEWEST_JUDGED = 16
_WIDEST_EXPONENTS = 64


def read_raw(path: Path, models: Sequence[Model], request: Request) -> Batch:
    """The bytes of one or more inputs as a model stores them. The file's size tells which model."""
    stamp = checked_stamp(path)
    if path.suffix.lower() in _NEVER_RAW:
        hint = "Save its numbers with numpy.save. A list of images must end in .txt, .lst or .list."
        raise RuyiError(f"a {path.suffix} file cannot be an input", hint, path)
    try:
        if holds_text_numbers(path):
            return read_text_numbers(path, models, request)
        head = np.fromfile(path, np.uint8, _BYTES_JUDGED)
    except OSError as error:
        raise RuyiError(f"cannot be read ({error.strerror})", "Check its permissions.", path) from None
    size = stamp.size
    sizes = {model: total for model in models if (total := sum(tensor.nbytes for tensor in model.inputs))}
    fitting = sorted((model for model in sizes if size % sizes[model] == 0), key=lambda m: (sizes[m] != size, sizes[m]))
    if not fitting:
        wanted = " or ".join(dict.fromkeys(f"{total:,}" for total in sizes.values()))
        hint = "Give an image, a folder, a list of images, a .npy file, or a raw buffer of that size."
        raise RuyiError(f"it is not an image, and as a raw input it has {size:,} bytes, not {wanted}", hint, path)
    inputs, pitch = fitting[0].inputs, sizes[fitting[0]]
    if len(inputs) == 1 and (floats := _as_floats(path, stamp, head, inputs[0], models)) is not None:
        return doubting_order(floats, inputs[0], path)
    offsets = np.cumsum([0, *(tensor.nbytes for tensor in inputs)]).tolist()
    arrays = (
        StoredArray(path, stamp, tensor.dtype, (size // pitch, *tensor.source_shape), offset, pitch)
        for tensor, offset in zip(inputs, offsets, strict=False)
    )
    batch = Batch(tuple(arrays), inputs)
    if [tensor.dtype for tensor in inputs] == [np.float32] and not _may_be_floats(head):
        hint = phrase("Save a .npy of their own type, or a WAV file if they are sound.")
        return batch.doubting(phrase("its bytes are read as float32, which they do not look like"), hint, path)
    return doubting_order(batch, inputs[0], path)


def _may_be_floats(data: Array) -> bool:
    """Other bytes have any exponent."""
    values = data[: len(data) // 4 * 4].view("<u4")
    exponents = (values[values != 0] >> 23) & 0xFF
    return len(exponents) < _FEWEST_JUDGED or np.ptp(np.percentile(exponents, [25, 75])) < _WIDEST_EXPONENTS


def _as_floats(path: Path, stamp: Stamp, head: Array, tensor: Tensor, models: Sequence[Model]) -> Batch | None:
    """Where the bytes are plainly wider floats than the input holds, as `ndarray.tofile` writes NumPy's default."""
    if tensor.dtype.kind != "f" and tensor.quantization is None:
        return None
    for dtype in (np.dtype(np.float64), np.dtype(np.float32)):
        count, spare = divmod(stamp.size, tensor.size * dtype.itemsize)
        if dtype.itemsize > tensor.dtype.itemsize and not spare and _are_floats(head, dtype.itemsize):
            batch = Batch((StoredArray(path, stamp, dtype, (count, *tensor.source_shape)),))
            if any(other.dtype == dtype for model in models for other in model.inputs):
                return batch
            message = phrase(
                "its bytes are read as {0}, which they look like, not as {1}", dtype.name, tensor.type_name
            )
            return batch.saying("warning", message, phrase("Save a .npy to leave no doubt."), path)
    return None


def _are_floats(data: Array, width: int) -> bool:
    """Read in step, floats are all of a usual size. Read half a float late, few are."""
    whole = data[: len(data) // width * width].view(f"<f{width}")
    judged = whole != 0
    if judged.sum() < _FEWEST_JUDGED or _usual(whole[judged]).mean() < 0.99:
        return False
    if width == 8:
        return bool(_usual(whole.view("<f4")[::2][judged]).mean() < 0.6)
    return bool(_usual(np.roll(whole.view(np.uint8), 2).view("<f4")[judged]).mean() < 0.6)


def _usual(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return (np.abs(values) > 1e-8) & (np.abs(values) < 1e7)
